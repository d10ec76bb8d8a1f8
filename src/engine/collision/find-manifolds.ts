// Finds one contact's manifolds afresh, and caches them, or what shows that it has none.

import { unrotate } from '../../fixed/pose.js';
import { copy, dotUnit, equals, load, moveAlong, store, taxicabLength, Vector, ZERO } from '../../fixed/vector.js';
import { hasEitherVector, stopsAlong } from '../bodies/materials.js';
import { SPECULATIVE_SLOPS } from '../constants.js';
import type { Engine } from '../engine.js';
import { reachAlong } from '../shapes/support.js';
import type { ContactRow } from '../tables.js';
import { CACHED_MANIFOLD, CONTACT, MATERIAL, PATCH } from '../tables.js';
import { allowedGraze, findSweep, mayBeGhost } from './continuous/ghosts.js';
import { lookAhead, takeBack, wouldStop } from './continuous/look-ahead.js';
import { lookAheadOnSurface } from './continuous/look-ahead-surface.js';
import { isClearOnCenterAxis } from './convex/clearance.js';
import { collideShapes } from './dispatch.js';
import {
  cacheManifold,
  facesAsBefore,
  loadCachedNormal,
  SAME_FACING_COSINE,
  usesManifoldCache,
} from './manifold/cache.js';
import { Manifold, newManifolds } from './manifold/manifold.js';
import { matchPatches } from './manifold/matching.js';
import { firstPatch, nextPatch, resizePatches } from './manifold/warm-start.js';
import { isThrough } from './one-way.js';
import { smoothSeam } from './seams.js';
import type { ShapePair } from './shape-pair.js';

const found = newManifolds();
const sweep = new Vector();
const lead = new Vector();
const present = new Manifold();
const NO_POINTS = new Manifold();
const normal = new Vector();

/**
 * Collides a contact's placed pair afresh, adds its manifolds to the pool, and returns how many there are. With none, its
 * patches stay, and `pair.cachedAxis` is one that parts the shapes, or zero.
 */
export function findManifolds(engine: Engine, contact: ContactRow, pair: ShapePair): number {
  const first = firstPatch(engine, contact);
  const { cachedAxis, isOnScenery, hasSurface } = pair;
  const usesCache = usesManifoldCache(pair);
  if (usesCache && first === 0 && !hasSurface) {
    if (isClearOnCenterAxis(cachedAxis, pair)) return 0;
    load(cachedAxis, engine.contacts.data, contact + CONTACT.separatingAxis);
  } else if (usesCache) loadCachedNormal(cachedAxis, engine, first);
  // At a seam in the scenery, the previous features may be just those of a ghost.
  if (!usesCache || isOnScenery) copy(cachedAxis, ZERO);
  let count = collideShapes(found, pair);
  if (count > 0 && !isOnScenery && found[0].minSeparation() > pair.marginAlong(found[0].normal)) count = 0;
  copy(lead, ZERO);
  if (count === 0) {
    if (usesCache && !hasSurface) unrotate(cachedAxis, pair.poseA.axes, found[0].normal);
    return 0;
  }
  const { margin } = pair;
  if (hasSurface) for (let index = 0; index < count; index++) smoothSeam(engine, contact, pair, found[index], ZERO);
  else if (isOnScenery || pair.isAtImpact) present.copy(found[0]);
  if (findSweep(sweep, engine, pair)) count = dropGhosts(engine, contact, pair, count);
  if (isOnScenery && !hasSurface) count = passSeam(engine, contact, pair, count, margin);
  if (engine.materials.count > 0) count = dropPassing(engine, contact, pair, count);
  if (count === 0) return 0;
  if (hasSurface) matchPatches(engine, contact, pair, found, count);
  else if (first === 0) resizePatches(engine, contact, 1);
  for (let patch = firstPatch(engine, contact), index = 0; patch !== 0; patch = nextPatch(engine, patch), index++) {
    const manifold = found[index];
    // The cache keeps all of its points, and the solver gets the first few: those that can be reached.
    if (pair.isInLargeIsland) manifold.sort(pair.slop);
    if (usesCache) cacheManifold(engine, patch, manifold, pair);
    while (manifold.count > 1 && pair.staysApart(manifold.separation(manifold.count - 1))) manifold.count--;
    engine.manifolds.add(manifold, patch, pair.poseB.position, lead);
  }
  return count;
}

/** Undoes a look ahead. */
function restorePresent(): void {
  found[0].copy(present);
  copy(lead, ZERO);
}

/** For convex scenery: gives the new count. Where a ghost was dropped, the face must be there for a body that turns into it. */
function passSeam(engine: Engine, contact: ContactRow, pair: ShapePair, count: number, margin: number): number {
  const cachedMargin = pair.margin;
  pair.margin = margin;
  if (count === 0) restorePresent();
  const isSeam = smoothSeam(engine, contact, pair, found[0], lead);
  pair.margin = cachedMargin;
  if (!isSeam) return count;
  if (count === 0) return wouldStop(found[0], pair, sweep) ? 0 : 1;
  takeBack(found[0], lead);
  moveAlong(lead, lead, found[0].normal, -dotUnit(lead, found[0].normal));
  return 1;
}

/**
 * Takes out the found manifolds that a one-way geometry lets pass, and returns the new count. Those are the ones that do not
 * face its way, and those that are deep when they are first found: what has come from behind is held only once it is through.
 * @cold
 */
function dropPassing(engine: Engine, contact: ContactRow, pair: ShapePair, count: number): number {
  if (!hasEitherVector(engine, contact, MATERIAL.oneWay)) return count;
  const { contacts, patches, cachedManifolds } = engine;
  const first = firstPatch(engine, contact);
  const cached = patches.link(first, PATCH.cachedManifold);
  const wasHeld = first !== 0 && (cached === 0 || cachedManifolds.get(cached, CACHED_MANIFOLD.pointCount) > 0);
  const geometryA = contacts.link(contact, CONTACT.geometryA);
  const geometryB = contacts.link(contact, CONTACT.geometryB);
  let kept = 0;
  for (let index = 0; index < count; index++) {
    const manifold = found[index];
    const way = manifold.normal;
    let stops = stopsAlong(engine, geometryA, way, 1) && stopsAlong(engine, geometryB, way, -1);
    if (stops && !wasHeld)
      stops =
        manifold.minSeparation() >= -SPECULATIVE_SLOPS * pair.slop &&
        isThrough(engine, geometryA, geometryB, way, 1) &&
        isThrough(engine, geometryB, geometryA, way, -1);
    if (stops && kept < index) found[kept].copy(manifold);
    if (stops) kept++;
  }
  // Nothing here shows that the pair is clear.
  if (kept < count) pair.margin = 0;
  copy(pair.cachedAxis, ZERO);
  return kept;
}

/**
 * Gives a contact a separating axis, or zero for none. A pair that is out of reach must keep none: how long its contact lasts
 * depends on the padding of its bounds, which no result may.
 */
export function keepAxis({ contacts }: Engine, contact: ContactRow, axis: Vector, reachOfA: number): void {
  if (equals(axis, load(normal, contacts.data, contact + CONTACT.separatingAxis))) return;
  store(contacts.edit(contact), contact + CONTACT.separatingAxis, axis);
  contacts.data[contact + CONTACT.reachOfA] = reachOfA;
}

/** Keeps what `findManifolds` has learnt of a pair that has none, so that the next ticks need not search again. */
export function cacheClearance(engine: Engine, contact: ContactRow, pair: ShapePair): void {
  if (firstPatch(engine, contact) !== 0) resizePatches(engine, contact, 0);
  if (!pair.hasSurface) {
    keepAxis(engine, contact, pair.cachedAxis, reachAlong(pair.shapeA, pair.cachedAxis));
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
  let count = foundCount;
  let suspects = 0;
  for (let index = 0; index < count; index++)
    if (mayBeGhost(sweep, engine, first, found[index], pair)) suspects |= 1 << index;
  if (suspects !== 0 && pair.hasSurface)
    count = lookAheadOnSurface(engine, contact, found, pair, sweep, count, suspects, lead);
  else if (suspects !== 0) {
    const keepsPresent = pair.isAtImpact && wouldStop(found[0], pair, sweep);
    count = lookAhead(found, pair, sweep, allowedGraze(sweep, engine, first, found[0], pair), lead);
    if (keepsPresent && count > 0 && wouldStop(found[0], pair, sweep)) restorePresent();
    if (taxicabLength(lead) > pair.slop || !facesAsBefore(engine, first, found[0], pair, SAME_FACING_COSINE))
      pair.margin = 0;
  }
  return count;
}
