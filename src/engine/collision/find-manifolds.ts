// One contact's manifolds. Most come from the cache, or from a sphere's closed form, for which the pair's motion and
// placements are enough. The rest are found afresh.

import { Axes, loadAxes, rotateShort, unrotate, unrotateShort } from '../../fixed/pose.js';
import { copy, equals, load, moveAlong, splitLength, store, taxicabLength, Vector, ZERO } from '../../fixed/vector.js';
import type { Engine } from '../engine.js';
import { BOX, SPHERE } from '../shapes/shape.js';
import { offsetFromCore } from '../shapes/support.js';
import type { ContactRow, GeometryRow, PatchRow } from '../tables.js';
import { CACHED_MANIFOLD, CONTACT, GEOMETRY, PATCH } from '../tables.js';
import {
  allowedGraze,
  dropGrazes,
  GhostTest,
  isCacheSuspect,
  isSphereSuspect,
  mayBeGhost,
} from './continuous/ghosts.js';
import { lookAhead, wouldStop } from './continuous/look-ahead.js';
import { lookAheadOnSurface } from './continuous/look-ahead-surface.js';
import { findClearAxis } from './convex/clearance.js';
import { isRound } from './convex/round-pairs.js';
import { collideShapes } from './dispatch.js';
import {
  cacheManifold,
  facesAsBefore,
  loadCachedNormal,
  SAME_FACING_COSINE,
  usesManifoldCache,
  writeCachedManifold,
} from './manifold/cache.js';
import { Manifold, newManifolds, SEPARATION } from './manifold/manifold.js';
import { matchPatches } from './manifold/matching.js';
import { MANIFOLD } from './manifold/pool.js';
import { firstPatch, nextPatch, resizePatches } from './manifold/warm-start.js';
import type { ShapePair } from './shape-pair.js';

const found = newManifolds();
const ghosts = new GhostTest();
const lead = new Vector();
const present = new Manifold();
const NO_POINTS = new Manifold();
const normal = new Vector();
const axes = new Axes();

/** In place of a count of manifolds. */
export const STALE = -1;

/** Adds the manifolds that a contact's valid cache gives, and returns how many; STALE if one may be a ghost. */
export function reuseManifolds(engine: Engine, first: PatchRow, geometryB: GeometryRow, pair: ShapePair): number {
  const { manifolds, patches, cachedManifolds } = engine;
  const start = manifolds.next;
  let count = 0;
  for (let patch = first; patch !== 0; patch = nextPatch(engine, patch), count++) {
    const cached = patches.link(patch, PATCH.cachedManifold);
    const pointCount = cachedManifolds.get(cached, CACHED_MANIFOLD.pointCount);
    if (pointCount === 0) break;
    const at = manifolds.claim(patch, pointCount, ZERO);
    store(manifolds.data, at + MANIFOLD.origin, load(normal, engine.geometries.data, geometryB + GEOMETRY.center));
    const separation = writeCachedManifold(manifolds.data, at, cachedManifolds.data, cached);
    if (isCacheSuspect(engine, first, patch, load(normal, manifolds.data, at + MANIFOLD.normal), separation, pair)) {
      manifolds.rewindTo(start);
      return STALE;
    }
  }
  return count;
}

/** Adds the point at which a sphere B meets a box or a round shape, and returns 0 or 1; STALE for any other case. */
export function collidePlacedSphere(
  engine: Engine,
  contact: ContactRow,
  geometryA: GeometryRow,
  geometryB: GeometryRow,
  pair: ShapePair,
): number {
  const { geometries, manifolds } = engine;
  const { type, radius } = geometries.attachment(geometryB);
  if (type !== SPHERE) return STALE;
  const shapeA = geometries.attachment(geometryA);
  if (shapeA.type !== BOX && !isRound(shapeA.type)) return STALE;
  const isTurned = shapeA.type !== SPHERE;
  if (isTurned) unrotate(normal, loadAxes(axes, geometries.data, geometryA + GEOMETRY.axes), pair.offset);
  const distance = splitLength(normal, isTurned ? offsetFromCore(normal, shapeA, normal) : pair.offset);
  if (distance < pair.slop) return STALE;
  const separation = distance - shapeA.radius - radius;
  if (isTurned) rotateShort(normal, axes, normal);
  if (separation > (pair.isOnScenery ? pair.speculativeMargin() : pair.marginAlong(normal))) {
    if (firstPatch(engine, contact) !== 0) resizePatches(engine, contact, 0);
    return 0;
  }
  if (isSphereSuspect(pair, normal, separation)) return STALE;
  if (firstPatch(engine, contact) === 0) resizePatches(engine, contact, 1);
  const at = manifolds.claim(firstPatch(engine, contact), 1, ZERO);
  const { data } = manifolds;
  store(data, at + MANIFOLD.normal, normal);
  store(data, at + MANIFOLD.points, moveAlong(normal, ZERO, normal, -radius));
  store(data, at + MANIFOLD.origin, load(normal, geometries.data, geometryB + GEOMETRY.center));
  data[at + MANIFOLD.points + SEPARATION] = separation;
  data[at + MANIFOLD.deepestPoint] = MANIFOLD.points;
  return 1;
}

/**
 * Collides a contact's placed pair afresh, adds its manifolds to the pool, and returns how many there are. With none, its
 * patches stay, and `pair.cachedAxis` is one that parts the shapes, or zero.
 */
export function findManifolds(engine: Engine, contact: ContactRow, pair: ShapePair): number {
  const first = firstPatch(engine, contact);
  const { cachedAxis, isOnScenery, hasSurface } = pair;
  const usesCache = usesManifoldCache(pair);
  if (usesCache && first === 0 && !hasSurface) {
    load(cachedAxis, engine.contacts.data, contact + CONTACT.separatingAxis);
    if (findClearAxis(cachedAxis, pair)) return 0;
  } else if (usesCache) loadCachedNormal(cachedAxis, engine, first);
  // At a seam in the scenery, the previous features may be just those of a ghost.
  if (!usesCache || isOnScenery) copy(cachedAxis, ZERO);
  let count = collideShapes(found, pair);
  if (count > 0 && !isOnScenery && found[0].minSeparation() > pair.marginAlong(found[0].normal)) count = 0;
  copy(lead, ZERO);
  if (count === 0) {
    if (usesCache && !hasSurface) unrotateShort(cachedAxis, pair.poseA.axes, found[0].normal);
    return 0;
  }
  if (ghosts.set(engine, contact, pair)) count = dropGhosts(engine, contact, pair, count);
  if (count === 0) return 0;
  if (hasSurface) matchPatches(engine, contact, pair, found, count);
  else if (first === 0) resizePatches(engine, contact, 1);
  for (let patch = firstPatch(engine, contact), index = 0; patch !== 0; patch = nextPatch(engine, patch), index++) {
    if (usesCache) cacheManifold(engine, patch, found[index], pair);
    engine.manifolds.add(found[index], patch, pair.poseB.position, lead);
  }
  return count;
}

/** Keeps what `findManifolds` has learnt of a pair that has none, so that the next ticks need not search again. */
export function cacheClearance(engine: Engine, contact: ContactRow, pair: ShapePair): void {
  const { contacts } = engine;
  if (firstPatch(engine, contact) !== 0) resizePatches(engine, contact, 0);
  if (!pair.hasSurface) {
    if (!equals(pair.cachedAxis, load(normal, contacts.data, contact + CONTACT.separatingAxis)))
      store(contacts.edit(contact), contact + CONTACT.separatingAxis, pair.cachedAxis);
  } else if (pair.margin > 0 && taxicabLength(pair.travel) + pair.swings <= 2 * pair.slop) {
    resizePatches(engine, contact, 1);
    cacheManifold(engine, firstPatch(engine, contact), NO_POINTS, pair);
  }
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
