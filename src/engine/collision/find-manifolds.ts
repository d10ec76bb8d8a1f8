// One contact's manifolds: from its cached manifolds if they still fit, and otherwise afresh.
import { copy, taxicabLength, Vector, ZERO } from '../../fixed/vector.js';
import type { Engine } from '../engine.js';
import { DYNAMIC, PATCH } from '../tables.js';
import { allowedGraze, course, dropGrazes, mayBeGhost, mayHaveGhosts, mayTurnIntoGhost } from './continuous/ghosts.js';
import { lookAhead } from './continuous/look-ahead.js';
import { lookAheadOnSurface } from './continuous/look-ahead-surface.js';
import { isSeparatedOnCenterAxis, marginAlong } from './convex/clearance.js';
import { collideShapes, foundManifolds } from './dispatch.js';
import {
  cacheManifold,
  facesAsBefore,
  isCacheValid,
  loadCachedManifold,
  loadCachedNormal,
  measurePair,
  SAME_FACING_COSINE,
  usesManifoldCache,
} from './manifold/cache.js';
import { matchPatches } from './manifold/matching.js';
import { firstPatch, nextPatch, resizePatches } from './manifold/warm-start.js';
import type { ShapePair } from './shape-pair.js';

const lead = new Vector();

/** Adds the manifolds of a contact's placed pair to the pool, and returns how many there are. */
export function findManifolds(engine: Engine, contact: number, pair: ShapePair): number {
  const first = firstPatch(engine, contact);
  const hasScenery =
    pair.hasSurface ||
    engine.typeOf(engine.bodyA(contact)) !== DYNAMIC ||
    engine.typeOf(engine.bodyB(contact)) !== DYNAMIC;
  const keepsPoints = usesManifoldCache(pair);
  if (first === 0 && keepsPoints && !pair.hasSurface && isSeparatedOnCenterAxis(pair, !hasScenery)) return 0;
  const isWary = mayHaveGhosts(engine, contact, pair, hasScenery);
  if (keepsPoints && first !== 0) {
    measurePair(pair);
    const reused = reuseManifolds(engine, first, pair, isWary);
    if (reused > 0) return reused;
  }
  // At a seam in the scenery, the previous features may be just those of a ghost.
  if (keepsPoints && first !== 0 && !hasScenery) loadCachedNormal(pair.cachedAxis, engine, first);
  else copy(pair.cachedAxis, ZERO);
  let count = collideShapes(pair);
  if (count > 0 && !hasScenery && foundManifolds[0].minSeparation() > marginAlong(pair, foundManifolds[0].normal))
    count = 0;
  copy(lead, ZERO);
  if (count > 0 && isWary) count = dropGhosts(engine, contact, pair, count);
  if (count === 0 && first === 0) return 0;
  if (keepsPoints && first === 0) measurePair(pair);
  if (pair.hasSurface) matchPatches(engine, contact, pair, count);
  else resizePatches(engine, contact, count);
  for (let patch = firstPatch(engine, contact), index = 0; patch !== 0; patch = nextPatch(engine, patch), index++) {
    if (keepsPoints) cacheManifold(engine, patch, foundManifolds[index], pair);
    engine.manifolds.add(foundManifolds[index], patch, lead);
  }
  return count;
}

/** Adds the manifolds that the cached manifolds give, and returns how many; 0 if they do not fit, or one is in doubt. */
function reuseManifolds(engine: Engine, first: number, pair: ShapePair, isWary: boolean): number {
  const { manifolds, patches } = engine;
  if (!isCacheValid(engine, patches.link(first, PATCH.cachedManifold), pair)) return 0;
  const start = manifolds.next;
  const manifold = foundManifolds[0];
  let count = 0;
  for (let patch = first; patch !== 0; patch = nextPatch(engine, patch), count++) {
    loadCachedManifold(manifold, engine, patches.link(patch, PATCH.cachedManifold), pair);
    if (isWary && (mayTurnIntoGhost(engine, first, manifold, pair) || mayBeGhost(engine, first, manifold, pair))) {
      manifolds.rewindTo(start);
      return 0;
    }
    manifolds.add(manifold, patch, ZERO);
  }
  return count;
}

/**
 * Puts right the found manifolds that are in doubt, sets `lead`, and returns the new count. If the result holds only
 * for this tick's course, the pair is left with no margin, so that its cached manifolds are never used again.
 */
function dropGhosts(engine: Engine, contact: number, pair: ShapePair, foundCount: number): number {
  const first = firstPatch(engine, contact);
  const solidCount = dropGrazes(engine, first, pair, foundCount);
  let count = solidCount;
  let doubts = 0;
  for (let index = 0; index < count; index++)
    if (mayBeGhost(engine, first, foundManifolds[index], pair)) doubts |= 1 << index;
  if (doubts !== 0 && pair.hasSurface) count = lookAheadOnSurface(pair, course, count, doubts, lead);
  else if (doubts !== 0) {
    count = lookAhead(pair, course, allowedGraze(engine, first, pair), lead);
    if (count > 0) engine.near.foreseen.push(contact);
    if (taxicabLength(lead) > pair.slop || !facesAsBefore(engine, first, foundManifolds[0], pair, SAME_FACING_COSINE))
      pair.margin = 0;
  }
  if (solidCount < foundCount) pair.margin = 0;
  return count;
}
