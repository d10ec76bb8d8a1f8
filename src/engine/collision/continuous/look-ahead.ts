// A speculative contact is a plane without edges, so it would stop a body that only passes a corner, or slides over
// the seam between two boxes. Before one acts, it is worked out again at the time of impact.

import type { Pose } from '../../../fixed/pose.js';
import { clamp, UNIT_ONE } from '../../../fixed/rounding.js';
import {
  add,
  copy,
  dotUnit,
  length,
  moveAlong,
  negate,
  normalize,
  scaleByRatio,
  subtract,
  Vector,
  ZERO,
} from '../../../fixed/vector.js';
import { multiplyDivide } from '../../../fixed/wide.js';
import { SPECULATIVE_SLOPS } from '../../constants.js';
import { CYLINDER, type Shape } from '../../shapes/shape.js';
import { SAME_COSINE } from '../convex/feature.js';
import { collideShapes } from '../dispatch.js';
import { type Manifold, POINT_WIDTH, SEPARATION } from '../manifold/manifold.js';
import { grazeOf, type ShapePair } from '../shape-pair.js';

/** A round shape that barely hits halves the way that is left at each step. */
const MAX_STEPS = 24;
/** A normal within about 1° of square to a cylinder's axis is that of its side. */
const SIDE_SINE = UNIT_ONE / 64;

/** In place of a distance. */
const NO_IMPACT = -1;

const firstNormal = new Vector();
const way = new Vector();
const ahead = new Vector();

/** Whether a manifold would stop some of `travel`: more than rounding, and more than a resting contact does. */
export function wouldStop(manifold: Manifold, pair: ShapePair, travel: Vector): boolean {
  return -dotUnit(travel, manifold.normal) > Math.max(manifold.minSeparation(), pair.slop >> 5);
}

/** A shift that turns the normal of two round shapes by 0.06° at most. */
function finestShift({ shapeA, shapeB }: ShapePair): number {
  return (shapeA.radius + shapeB.radius) >> 10;
}

/**
 * Replaces the one manifold of a convex pair by that at the first real hit, or else at the end of `travel`, with its
 * separations taken back to now. Gives 0 if none is left. `lead` is set to how far B has gone across the normal by
 * then. A hit is real if it would go deeper than `graze`.
 */
export function lookAhead(
  found: readonly Manifold[],
  pair: ShapePair,
  travel: Vector,
  graze: number,
  lead: Vector,
): number {
  const manifold = found[0];
  const separation = manifold.minSeparation();
  if (!wouldStop(manifold, pair, travel) || !normalize(way, travel)) negate(way, manifold.normal);
  // Going a little further than the tick will shows which face an overlap that has only just begun belongs to.
  moveAlong(way, ZERO, way, Math.max(length(travel), separation) + SPECULATIVE_SLOPS * pair.slop);
  copy(firstNormal, manifold.normal);
  const gone = advanceToImpact(found, pair, graze);
  const isHit = gone !== NO_IMPACT;
  if (isHit && needsFirstTouch(manifold, pair) && !backToFirstTouch(found, pair, gone)) return 0;
  if (!isHit && collideAhead(found, pair, copy(ahead, way)) === 0) return 0;
  takeBack(manifold, ahead);
  moveAlong(lead, ahead, manifold.normal, -dotUnit(ahead, manifold.normal));
  if (isHit || dotUnit(firstNormal, manifold.normal) >= SAME_COSINE) return 1;
  return isHarmless(manifold, pair, travel, separation) ? 1 : 0;
}

/**
 * Conservative advancement, as in `sweepConvex`: moves B along `way` until it overlaps by more than a graze, and
 * returns how far that is. The place is left in `ahead`, and the manifold there in `found`. Flat features need one
 * step.
 */
function advanceToImpact(found: readonly Manifold[], pair: ShapePair, graze: number): number {
  const manifold = found[0];
  const span = length(way);
  const overshoot = 2 + (graze >> 4);
  let gone = 0;
  copy(ahead, ZERO);
  for (let steps = 0; steps < MAX_STEPS; steps++) {
    const closing = -dotUnit(way, manifold.normal);
    const room = manifold.minSeparation() + graze;
    if (closing <= 0 || room + overshoot > multiplyDivide(closing, span - gone, span)) return NO_IMPACT;
    if (room <= 0) break;
    gone += multiplyDivide(room + overshoot, span, closing);
    if (collideAhead(found, pair, scaleByRatio(ahead, way, gone, span)) === 0) return NO_IMPACT;
  }
  return gone;
}

/**
 * Whether a hit is between smooth curves, and its normal has turned on the way there. An edge may be part of a seam,
 * where the deeper normal is nearer to that of the floor.
 */
function needsFirstTouch({ normal }: Manifold, { shapeA, shapeB, poseA, poseB }: ShapePair): boolean {
  return (
    dotUnit(firstNormal, normal) < SAME_COSINE && isSmooth(shapeA, poseA, normal) && isSmooth(shapeB, poseB, normal)
  );
}

/** Whether a shape is curved without an edge where it has this normal. */
export function isSmooth(shape: Shape, { axes }: Pose, normal: Vector): boolean {
  return shape.radius > 0 || (shape.type === CYLINDER && Math.abs(dotUnit(normal, axes.y)) < SIDE_SINE);
}

/** Takes `ahead` and the found manifold from a hit back to where it began, by Newton's method. False if it is lost. */
function backToFirstTouch(found: readonly Manifold[], pair: ShapePair, impact: number): boolean {
  const manifold = found[0];
  const span = length(way);
  let gone = impact;
  for (let steps = 0; steps < MAX_STEPS; steps++) {
    const closing = -dotUnit(way, manifold.normal);
    const separation = manifold.minSeparation();
    if (closing <= 0 || Math.abs(separation) <= 1) break;
    // No step is longer than the way, which also bounds the quotient.
    const step = multiplyDivide(clamp(separation, -closing, closing), span, closing);
    const next = clamp(gone + step, 0, span);
    if (Math.abs(next - gone) <= finestShift(pair)) break;
    gone = next;
    if (collideAhead(found, pair, scaleByRatio(ahead, way, gone, span)) === 0) return false;
  }
  return true;
}

/** As `collideShapes`, with B moved by `move`. */
export function collideAhead(found: readonly Manifold[], pair: ShapePair, move: Vector): number {
  add(pair.poseB.position, pair.poseB.position, move);
  const count = collideShapes(found, pair.set(pair.shapeA, pair.shapeB));
  subtract(pair.poseB.position, pair.poseB.position, move);
  pair.set(pair.shapeA, pair.shapeB);
  return count;
}

/** Makes the separations of a manifold that was found after `move` those of now. */
export function takeBack(manifold: Manifold, move: Vector): void {
  const rise = dotUnit(move, manifold.normal);
  for (let at = SEPARATION; at < manifold.count * POINT_WIDTH; at += POINT_WIDTH) manifold.points[at] -= rise;
}

/** What is not hit must neither push B out nor slow it: once past a corner, B faces a plane that it is behind. */
export function isHarmless(manifold: Manifold, pair: ShapePair, travel: Vector, separation: number): boolean {
  if (manifold.minSeparation() < Math.min(separation, 0) - grazeOf(pair)) return false;
  const isSlight = !pair.isRound && -2 * dotUnit(travel, manifold.normal) <= grazeOf(pair);
  return (isSlight && skims(manifold, travel)) || !wouldStop(manifold, pair, travel);
}

/** Whether a way runs along a manifold's plane, to within 2°. */
export function skims({ normal }: Manifold, travel: Vector): boolean {
  return -32 * dotUnit(travel, normal) < length(travel);
}
