// Tests for ghost contacts: speculative contacts that would act where the shapes do not really meet. A time of impact
// (look-ahead.ts) settles that, but is costly, so these tests keep it for the few manifolds that are suspect.

import type { Pose } from '../../../fixed/pose.js';
import { shift } from '../../../fixed/rounding.js';
import {
  add,
  copy,
  dotShort,
  dotUnit,
  length,
  load,
  moveAlong,
  scaleByRatio,
  taxicabLength,
  Vector,
} from '../../../fixed/vector.js';
import { TO_VELOCITY } from '../../bodies/motion.js';
import { SPECULATIVE_SLOPS } from '../../constants.js';
import type { Engine } from '../../engine.js';
import type { Shape } from '../../shapes/shape.js';
import { CYLINDER } from '../../shapes/shape.js';
import type { ContactRow, PatchRow } from '../../tables.js';
import { SAME_COSINE } from '../convex/feature.js';
import { facesAsBefore, loadCachedNormal, SAME_FACING_COSINE, usesManifoldCache } from '../manifold/cache.js';
import { type Manifold, POINT_WIDTH } from '../manifold/manifold.js';
import { MANIFOLD } from '../manifold/pool.js';
import { isLoaded, nextPatch } from '../manifold/warm-start.js';
import { grazeOf, type ShapePair } from '../shape-pair.js';
import { relativeVelocityAt } from '../touching.js';
import { isOnlyGrazed, isSmooth, skims, wouldStop } from './look-ahead.js';

/** A shape turns gently if its rim strays by less than its radius divided by this in a tick: about 10°. */
const GENTLE_TURN = 6;

const place = new Vector();
const pointSweep = new Vector();

/** Whether a pair is fast enough to have ghosts. Round shapes have no seams, so in a large island theirs matter only at speed. */
function isFastEnough({ travel, slop, isOnScenery, isInLargeIsland }: ShapePair, isRound: boolean): boolean {
  const maxTravel = !isRound ? shift(slop, 1 / 2) : isInLargeIsland ? SPECULATIVE_SLOPS * slop : 0;
  const isFast = taxicabLength(travel) > maxTravel;
  return isOnScenery || isFast;
}

/** A quick bound, from a pair's motion: false if a manifold can stop no sweep. The longest is twice the travel. */
export function mayStop(pair: ShapePair, normal: Vector, separation: number, isRound: boolean): boolean {
  const { travel, swings, slop, isOnScenery } = pair;
  const closing = (isOnScenery && swings > slop ? swings : 0) - 2 * dotShort(travel, normal);
  const stops = Math.min(closing - separation, 32 * closing - slop) > 0;
  const isFast = isFastEnough(pair, isRound);
  return stops && isFast;
}

/** Whether a manifold from the cache, which may stop a sweep, must be found afresh and tested in full. */
export function isCacheSuspect(engine: Engine, first: PatchRow, manifold: number, pair: ShapePair): boolean {
  const { manifolds } = engine;
  const patch: PatchRow = manifolds.data[manifold + MANIFOLD.patch] | 0;
  const separation = manifolds.separation(manifold);
  if (!pair.isOnScenery) return true;
  if (separation <= pair.slop && isLoaded(engine, patch)) return false;
  const closing = -2 * dotShort(pair.travel, load(place, manifolds.data, manifold + MANIFOLD.normal));
  if (closing > separation && 32 * closing > pair.slop) return true;
  // Only turning can bring it into play, and that is no ghost beside a patch that bears the body.
  loadCachedNormal(place, engine, patch);
  for (let other = first; other !== 0; other = nextPatch(engine, other)) {
    const facesAlike = dotShort(loadCachedNormal(pointSweep, engine, other), place) > SAME_FACING_COSINE;
    if (facesAlike && isLoaded(engine, other)) return false;
  }
  return separation >= -grazeOf(pair);
}

/** What the functions below know of the contact that they test. */
export class GhostTest {
  contact: ContactRow = 0;
  /** Looking ahead leaves rotation out, so the centre's sweep is no guide to a body that mostly turns. */
  mostlyTurns = false;
  /** The pair's travel with one more sub-step: the solver slows a body as soon as it would touch in the next. */
  readonly centerSweep = new Vector();
  /** The same for the part of B that comes to the manifold that `mayBeGhost` was last asked about. */
  readonly sweep = new Vector();

  /** Gives false if none of the contact's manifolds can be a ghost. */
  set(engine: Engine, contact: ContactRow, pair: ShapePair): boolean {
    if (!isFastEnough(pair, pair.isRound)) return false;
    // Blunt edges hide no seam, and a slow body is stopped by a plane only just past its triangle.
    const isBlunt = pair.hasSurface && !pair.isNearSharpEdge;
    if (isBlunt && length(pair.travel) <= SPECULATIVE_SLOPS * pair.slop) return false;
    this.contact = contact;
    this.mostlyTurns = pair.swings > length(pair.travel) + 2 * pair.slop;
    if (!pair.isOnScenery && this.mostlyTurns) return false;
    const { substeps } = engine;
    scaleByRatio(this.centerSweep, pair.travel, substeps + 1, substeps);
    return true;
  }
}

/**
 * The overlap that a contact may pass through, since it may be at a seam. Smooth shapes are at none if both move, if their
 * hit has begun, or if the way does not run along either of them, as it does on a rail.
 */
export function allowedGraze(
  test: GhostTest,
  engine: Engine,
  first: PatchRow,
  { normal }: Manifold,
  pair: ShapePair,
): number {
  const { shapeA, shapeB, poseA, poseB } = pair;
  if (!isSmooth(shapeA, poseA, normal) || !isSmooth(shapeB, poseB, normal)) return grazeOf(pair);
  const hasBegun = first !== 0 && isLoaded(engine, first);
  const isRail = runsAlong(test.sweep, shapeA, poseA) || runsAlong(test.sweep, shapeB, poseB);
  return pair.isOnScenery && !hasBegun && isRail ? grazeOf(pair) : 0;
}

function runsAlong(sweep: Vector, { halfHeight }: Shape, { axes }: Pose): boolean {
  return halfHeight > 0 && 2 * Math.abs(dotUnit(sweep, axes.y)) > length(sweep);
}

/**
 * Sets `test.sweep`, and gives whether it is a guide. The foot of a body that topples may cross a seam as its centre
 * falls.
 */
function findSweep(test: GhostTest, engine: Engine, manifold: Manifold, pair: ShapePair): boolean {
  const { shapeA, shapeB, swings } = pair;
  copy(test.sweep, test.centerSweep);
  const turnsGently = swings > pair.slop && GENTLE_TURN * swings < shapeB.outerRadius;
  // The surface of a wheel moves without the wheel going anywhere.
  const hasWheel = shapeA.rollingRadius > 0 || shapeB.type === CYLINDER;
  if (!pair.isOnScenery || !turnsGently || hasWheel || pair.hasSurface) return !test.mostlyTurns;
  const { substeps } = engine;
  let minGap = 0;
  for (let index = 0; index < manifold.count; index++) {
    add(place, pair.poseB.position, load(place, manifold.points, index * POINT_WIDTH));
    relativeVelocityAt(pointSweep, engine, test.contact, moveAlong(place, place, manifold.normal, shapeB.radius));
    scaleByRatio(pointSweep, pointSweep, substeps + 1, engine.substepRate * TO_VELOCITY);
    const gap = manifold.separation(index) + dotUnit(pointSweep, manifold.normal);
    if (index > 0 && gap >= minGap) continue;
    minGap = gap;
    copy(test.sweep, pointSweep);
  }
  return true;
}

/** Whether a body's turning may bring a manifold that bears nothing yet into play, unseen by looking ahead. */
export function mayTurnIntoGhost(
  test: GhostTest,
  engine: Engine,
  first: PatchRow,
  manifold: Manifold,
  pair: ShapePair,
): boolean {
  if (pair.swings <= pair.slop || !pair.isOnScenery) return false;
  const separation = manifold.minSeparation();
  if (separation < -grazeOf(pair) || separation > pair.swings - dotUnit(test.centerSweep, manifold.normal))
    return false;
  if (wouldStop(manifold, pair, test.centerSweep) && !test.mostlyTurns) return false;
  for (let patch = first; patch !== 0; patch = nextPatch(engine, patch)) {
    if (isLoaded(engine, patch) && facesAsBefore(engine, patch, manifold, pair, SAME_FACING_COSINE)) return false;
  }
  return true;
}

/** Takes out the found manifolds that would catch a spinning body on a seam, and returns how many are left. */
export function dropGrazes(
  test: GhostTest,
  engine: Engine,
  first: PatchRow,
  pair: ShapePair,
  found: readonly Manifold[],
  count: number,
): number {
  let kept = 0;
  for (let index = 0; index < count; index++) {
    const manifold = found[index];
    if (mayTurnIntoGhost(test, engine, first, manifold, pair) && isOnlyGrazed(manifold, pair)) continue;
    if (kept < index) found[kept].copy(manifold);
    kept++;
  }
  return kept;
}

/** Whether a manifold is about to act where the shapes may not really meet. `first` is the contact's first patch. */
export function mayBeGhost(
  test: GhostTest,
  engine: Engine,
  first: PatchRow,
  manifold: Manifold,
  pair: ShapePair,
): boolean {
  if (!findSweep(test, engine, manifold, pair)) return false;
  const isStopping = wouldStop(manifold, pair, test.sweep);
  if (manifold.minSeparation() > pair.slop) return isStopping;
  if (!pair.hasSurface && !usesManifoldCache(pair)) return isStopping;
  // Even at a crawl, the side of the next box of a floor must not catch a body that sags into this one. What already
  // bears the body is real, and so is what it skims.
  for (let patch = first; patch !== 0; patch = nextPatch(engine, patch)) {
    if (isStopping && !skims(manifold, test.sweep) && !isLoaded(engine, patch)) continue;
    if (facesAsBefore(engine, patch, manifold, pair, isStopping ? SAME_COSINE : SAME_FACING_COSINE)) return false;
  }
  return true;
}
