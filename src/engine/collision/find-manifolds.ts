// One contact's manifolds: from the cache while that is valid, and otherwise afresh.
import { copy, taxicabLength, Vector, ZERO } from '../../fixed/vector.js';
import { SPECULATIVE_SLOPS } from '../constants.js';
import type { Engine } from '../engine.js';
import type { ContactRow, PatchRow } from '../tables.js';
import { DYNAMIC, PATCH } from '../tables.js';
import { allowedGraze, dropGrazes, GhostTest, mayBeGhost, mayTurnIntoGhost } from './continuous/ghosts.js';
import { lookAhead, wouldStop } from './continuous/look-ahead.js';
import { lookAheadOnSurface } from './continuous/look-ahead-surface.js';
import { isSeparatedOnCenterAxis, marginAlong } from './convex/clearance.js';
import { collideShapes } from './dispatch.js';
import {
  cacheManifold,
  facesAsBefore,
  isCacheValid,
  loadCachedManifold,
  loadCachedNormal,
  PairDrift,
  SAME_FACING_COSINE,
  usesManifoldCache,
} from './manifold/cache.js';
import { Manifold, newManifolds } from './manifold/manifold.js';
import { matchPatches } from './manifold/matching.js';
import { firstPatch, nextPatch, resizePatches } from './manifold/warm-start.js';
import type { ShapePair } from './shape-pair.js';

const found = newManifolds();
const drift = new PairDrift();
const ghosts = new GhostTest();
const lead = new Vector();
const present = new Manifold();

/** Adds the manifolds of a contact's placed pair to the pool, and returns how many there are. With none, its patches stay. */
export function findManifolds(engine: Engine, contact: ContactRow, pair: ShapePair): number {
  const first = firstPatch(engine, contact);
  const hasScenery =
    pair.hasSurface ||
    engine.typeOf(engine.bodyA(contact)) !== DYNAMIC ||
    engine.typeOf(engine.bodyB(contact)) !== DYNAMIC;
  const usesCache = usesManifoldCache(pair);
  if (first === 0 && usesCache && !pair.hasSurface && isSeparatedOnCenterAxis(pair, !hasScenery)) return 0;
  const mayHaveGhosts = ghosts.set(engine, contact, pair, hasScenery);
  if (usesCache && first !== 0) {
    drift.setPose(pair);
    // Which triangles a fast body meets depends on its heading too.
    const isCacheable = !pair.hasSurface || taxicabLength(pair.travel) <= SPECULATIVE_SLOPS * pair.slop;
    const reused = isCacheable ? reuseManifolds(engine, first, pair, mayHaveGhosts) : 0;
    if (reused > 0) return reused;
  }
  // At a seam in the scenery, the previous features may be just those of a ghost.
  if (usesCache && first !== 0 && !hasScenery) loadCachedNormal(pair.cachedAxis, engine, first);
  else copy(pair.cachedAxis, ZERO);
  let count = collideShapes(found, pair);
  if (count > 0 && !hasScenery && found[0].minSeparation() > marginAlong(pair, found[0].normal)) count = 0;
  copy(lead, ZERO);
  if (count > 0 && mayHaveGhosts) count = dropGhosts(engine, contact, pair, count);
  if (count === 0) return 0;
  if (usesCache && first === 0) drift.setPose(pair);
  if (pair.hasSurface) matchPatches(engine, contact, pair, found, count);
  else resizePatches(engine, contact, count);
  for (let patch = firstPatch(engine, contact), index = 0; patch !== 0; patch = nextPatch(engine, patch), index++) {
    if (usesCache) cacheManifold(engine, patch, found[index], pair, drift);
    engine.manifolds.add(found[index], patch, pair.poseB.position, lead);
  }
  return count;
}

/** Adds the manifolds that the cache gives, and returns how many; 0 if it is not valid, or one may be a ghost. */
function reuseManifolds(engine: Engine, first: PatchRow, pair: ShapePair, mayHaveGhosts: boolean): number {
  const { manifolds, patches } = engine;
  if (!isCacheValid(engine, patches.link(first, PATCH.cachedManifold), pair, drift)) return 0;
  const start = manifolds.next;
  const manifold = found[0];
  let count = 0;
  for (let patch = first; patch !== 0; patch = nextPatch(engine, patch), count++) {
    loadCachedManifold(manifold, engine, patches.link(patch, PATCH.cachedManifold), pair, drift);
    if (
      mayHaveGhosts &&
      (mayTurnIntoGhost(ghosts, engine, first, manifold, pair) || mayBeGhost(ghosts, engine, first, manifold, pair))
    ) {
      manifolds.rewindTo(start);
      return 0;
    }
    manifolds.add(manifold, patch, pair.poseB.position, ZERO);
  }
  return count;
}

/**
 * Corrects the found manifolds that may be ghosts, sets `lead`, and returns the new count. If the result holds only
 * for this tick's sweep, the pair is left with no margin, so that its cached manifolds are never used again.
 */
function dropGhosts(engine: Engine, contact: ContactRow, pair: ShapePair, foundCount: number): number {
  const first = firstPatch(engine, contact);
  const solidCount = dropGrazes(ghosts, engine, first, pair, found, foundCount);
  let count = solidCount;
  let suspects = 0;
  for (let index = 0; index < count; index++)
    if (mayBeGhost(ghosts, engine, first, found[index], pair)) suspects |= 1 << index;
  if (suspects !== 0 && pair.hasSurface) count = lookAheadOnSurface(found, pair, ghosts.sweep, count, suspects, lead);
  else if (suspects !== 0) {
    const keepsPresent = pair.isAtImpact && wouldStop(found[0], pair, ghosts.sweep);
    if (keepsPresent) present.copy(found[0]);
    count = lookAhead(found, pair, ghosts.sweep, allowedGraze(ghosts, engine, first, found[0], pair), lead);
    if (keepsPresent && count > 0 && wouldStop(found[0], pair, ghosts.sweep)) {
      found[0].copy(present);
      copy(lead, ZERO);
    }

    if (taxicabLength(lead) > pair.slop || !facesAsBefore(engine, first, found[0], pair, SAME_FACING_COSINE))
      pair.margin = 0;
  }
  if (solidCount < foundCount) pair.margin = 0;
  return count;
}
