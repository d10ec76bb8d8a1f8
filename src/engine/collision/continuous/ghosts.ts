// Tests for ghost contacts: speculative contacts that would act where the shapes do not really meet. A time of impact
// (look-ahead.ts) settles that, but is costly, so these tests keep it for the few manifolds that are suspect.

import type { Pose } from '../../../fixed/pose.js';
import { shift } from '../../../fixed/rounding.js';
import { dotShort, dotUnit, length, scaleByRatio, taxicabLength, type Vector } from '../../../fixed/vector.js';
import { SPECULATIVE_SLOPS } from '../../constants.js';
import type { Engine } from '../../engine.js';
import type { Shape } from '../../shapes/shape.js';
import type { PatchRow } from '../../tables.js';
import { SAME_COSINE } from '../convex/feature.js';
import { facesAsBefore, SAME_FACING_COSINE, usesManifoldCache } from '../manifold/cache.js';
import type { Manifold } from '../manifold/manifold.js';
import { MANIFOLD } from '../manifold/pool.js';
import { isLoaded, nextPatch } from '../manifold/warm-start.js';
import { grazeOf, type ShapePair } from '../shape-pair.js';
import { isSmooth, skims, wouldStop } from './look-ahead.js';

/** Whether a pair is fast enough to have ghosts. Round shapes have no seams, so in a large island theirs matter only at speed. */
function isFastEnough({ travel, slop, isOnScenery, isInLargeIsland }: ShapePair, isRound: boolean): boolean {
  const maxTravel = !isRound ? shift(slop, 1 / 2) : isInLargeIsland ? SPECULATIVE_SLOPS * slop : 0;
  const isFast = taxicabLength(travel) > maxTravel;
  return isOnScenery || isFast;
}

/** A quick bound, from a pair's motion: false if a manifold can stop no sweep. The longest is twice the travel. */
export function mayStop(pair: ShapePair, normal: Vector, separation: number, isRound: boolean): boolean {
  const { travel, slop } = pair;
  const closing = -2 * dotShort(travel, normal);
  const stops = Math.min(closing - separation, 32 * closing - slop) > 0;
  const isFast = isFastEnough(pair, isRound);
  return stops && isFast;
}

/** Looking ahead leaves rotation out, so it is no guide to such a pair. */
function mostlyTurns({ swings, travel, slop }: ShapePair): boolean {
  return swings > length(travel) + 2 * slop;
}

/**
 * Whether a manifold from the cache must be found afresh and tested in full. One that bears a load need not be, on scenery
 * or in a large island.
 */
export function isCacheSuspect(engine: Engine, manifold: number, pair: ShapePair): boolean {
  const { manifolds } = engine;
  const patch: PatchRow = manifolds.data[manifold + MANIFOLD.patch] | 0;
  const bears = manifolds.separation(manifold) <= pair.slop && isLoaded(engine, patch);
  return !(bears && (pair.isOnScenery || pair.isInLargeIsland)) && !mostlyTurns(pair);
}

/**
 * Sets `sweep` to a pair's travel with one more sub-step, since the solver slows a body as soon as it would touch in the next.
 * Gives false instead if none of its manifolds can be a ghost.
 */
export function findSweep(sweep: Vector, { substeps }: Engine, pair: ShapePair): boolean {
  if (!isFastEnough(pair, pair.isRound)) return false;
  // Blunt edges hide no seam, and a slow body is stopped by a plane only just past its triangle.
  const isBlunt = pair.hasSurface && !pair.isNearSharpEdge;
  if (isBlunt && length(pair.travel) <= SPECULATIVE_SLOPS * pair.slop) return false;
  if (mostlyTurns(pair)) return false;
  scaleByRatio(sweep, pair.travel, substeps + 1, substeps);
  return true;
}

/**
 * The overlap that a contact may pass through, since it may be at a seam. Smooth shapes are at none if both move, if their
 * hit has begun, or if the way does not run along either of them, as it does on a rail.
 */
export function allowedGraze(
  sweep: Vector,
  engine: Engine,
  first: PatchRow,
  { normal }: Manifold,
  pair: ShapePair,
): number {
  const { shapeA, shapeB, poseA, poseB } = pair;
  if (!isSmooth(shapeA, poseA, normal) || !isSmooth(shapeB, poseB, normal)) return grazeOf(pair);
  const hasBegun = first !== 0 && isLoaded(engine, first);
  const isRail = runsAlong(sweep, shapeA, poseA) || runsAlong(sweep, shapeB, poseB);
  return pair.isOnScenery && !hasBegun && isRail ? grazeOf(pair) : 0;
}

function runsAlong(sweep: Vector, { halfHeight }: Shape, { axes }: Pose): boolean {
  return halfHeight > 0 && 2 * Math.abs(dotUnit(sweep, axes.y)) > length(sweep);
}

/** Whether a manifold is about to act where the shapes may not really meet. `first` is the contact's first patch. */
export function mayBeGhost(
  sweep: Vector,
  engine: Engine,
  first: PatchRow,
  manifold: Manifold,
  pair: ShapePair,
): boolean {
  const isStopping = wouldStop(manifold, pair, sweep);
  if (manifold.minSeparation() > pair.slop) return isStopping;
  if (!pair.hasSurface && !usesManifoldCache(pair)) return isStopping;
  // Even at a crawl, the side of the next box of a floor must not catch a body that sags into this one. What already
  // bears the body is real, and so is what it skims.
  for (let patch = first; patch !== 0; patch = nextPatch(engine, patch)) {
    if (isStopping && !skims(manifold, sweep) && !isLoaded(engine, patch)) continue;
    if (facesAsBefore(engine, patch, manifold, pair, isStopping ? SAME_COSINE : SAME_FACING_COSINE)) return false;
  }
  return true;
}
