// A speculative contact is a plane without edges, so it would stop a body that only passes a corner, or slides over
// the seam between two boxes. Before one acts, it is worked out again where the shapes will really meet.
import { UNIT_ONE } from '../../fixed/rounding.js';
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
  taxicabLength,
  Vector,
  ZERO,
} from '../../fixed/vector.js';
import { SPECULATIVE_SLOPS } from '../constants.js';
import { collideShapes, foundManifolds, sweepShapes } from './collide.js';
import { type Manifold, POINT_WIDTH, SEPARATION } from './manifold.js';
import { grazeOf, type ShapePair } from './shape-pair.js';
import { SweepHit, sweepConvex } from './sweep.js';

/** The cosine of 0.04°. */
export const SAME_PLANE = UNIT_ONE - 4;

const firstNormal = new Vector();
const hit = new SweepHit();
const way = new Vector();
const sideways = new Vector();

/** Whether a manifold would stop some of `travel`: more than rounding, and more than a resting contact does. */
export function wouldStop(manifold: Manifold, pair: ShapePair, travel: Vector): boolean {
  return -dotUnit(travel, manifold.normal) > Math.max(manifold.leastSeparation(), pair.slop >> 5);
}

/** Whether B travels across a manifold's normal, so that it may meet A somewhere else than it faces now. */
export function travelsAcross({ normal }: Manifold, pair: ShapePair, travel: Vector): boolean {
  return taxicabLength(moveAlong(sideways, travel, normal, -dotUnit(travel, normal))) > pair.slop;
}

/**
 * Replaces the one manifold of a convex pair by that at the first real hit, or else at the end of `travel`, with its
 * separations taken back to now. Gives 0 if none is left. `lead` is set to how far B has gone across the normal by then.
 */
export function lookAhead(pair: ShapePair, travel: Vector, lead: Vector): number {
  const manifold = foundManifolds[0];
  const separation = manifold.leastSeparation();
  if (!wouldStop(manifold, pair, travel) || !normalize(way, travel)) negate(way, manifold.normal);
  // Going a little further than the tick will shows which face an overlap that has only just begun belongs to.
  moveAlong(way, ZERO, way, Math.max(length(travel), separation) + SPECULATIVE_SLOPS * pair.slop);
  copy(firstNormal, manifold.normal);
  const isHit = sweepConvex(hit, pair, way, -grazeOf(pair));
  if (isHit) scaleByRatio(way, way, hit.fraction, UNIT_ONE);
  if (collideAhead(pair, way) === 0) return 0;
  takeBack(manifold, way);
  moveAlong(lead, way, manifold.normal, -dotUnit(way, manifold.normal));
  if (isHit || dotUnit(firstNormal, manifold.normal) >= SAME_PLANE) return 1;
  return isHarmless(manifold, pair, travel, separation) ? 1 : 0;
}

/** Whether B, pushed straight at a manifold, would slide past with no more than a graze. */
export function isOnlyGrazed(manifold: Manifold, pair: ShapePair): boolean {
  moveAlong(way, ZERO, manifold.normal, -Math.max(manifold.leastSeparation(), 0) - SPECULATIVE_SLOPS * pair.slop);
  return !sweepShapes(hit, pair, way, -grazeOf(pair));
}

/** As `collideShapes`, with B moved by `move`. */
export function collideAhead(pair: ShapePair, move: Vector): number {
  add(pair.poseB.position, pair.poseB.position, move);
  const count = collideShapes(pair.set(pair.shapeA, pair.shapeB));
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
  return manifold.leastSeparation() >= Math.min(separation, 0) - grazeOf(pair) && !wouldStop(manifold, pair, travel);
}
