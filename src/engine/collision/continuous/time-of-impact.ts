// The time of impact of two convex shapes in linear motion, by conservative advancement (Mirtich, 1996). The distance
// d(t) is convex, so a step along its tangent, Δt = (d − gap) ÷ (−travel · normal), cannot pass a hit.
import { shift, UNIT_ONE } from '../../../fixed/rounding.js';
import { add, copy, dotUnit, length, scaleByRatio, Vector } from '../../../fixed/vector.js';
import { multiplyDivide } from '../../../fixed/wide.js';
import { ClosestPoints, closestPoints } from '../convex/closest-points.js';
import type { ShapePair } from '../shape-pair.js';

/** A graze halves the way that is left at each step, and all else is far quicker. */
const MAX_STEPS = 48;
/** Coming nearer than the gap by less than this, in units of 2^-20 m, is only rounding and no hit. */
const MIN_INTRUSION = 4;
/** A direction has 24 bits, so a length along it may be off by this share. */
const DIRECTION_ERROR = 1 / 0x40_0000;

export class SweepHit {
  /** The time of impact, as a share of the travel with 24 fractional bits, rounded down. */
  fraction = 0;
  /** From A to B, in world axes. */
  readonly normal = new Vector();
  /** On A's surface, from A's centre, in world axes. */
  readonly point = new Vector();
  /** How far apart the shapes start; negative if they overlap. Under the gap, they start within it. */
  startDistance = 0;
}

const closest = new ClosestPoints();
const offset = new Vector();
const lastNormal = new Vector();

/**
 * Moves B by `travel` against A, and gives whether it comes nearer than `gap`. Sliding along at the gap is no hit.
 * Shapes that start within the gap hit at fraction 0 if they come nearer still, and otherwise not at all; in both cases
 * `out` tells how they start.
 */
export function sweepConvex(out: SweepHit, pair: ShapePair, travel: Vector, gap: number): boolean {
  const way = length(travel);
  closestPoints(closest, pair, copy(offset, pair.offset));
  out.startDistance = closest.distance;
  out.fraction = 0;
  copy(out.normal, closest.normal);
  add(out.point, closest.pointA, offset);
  const level = Math.min(gap, closest.distance);
  const tolerance = MIN_INTRUSION + shift(Math.min(pair.shapeA.outerRadius, pair.shapeB.outerRadius), DIRECTION_ERROR);
  let gone = 0;
  let clear = 0;
  for (let steps = 0; steps < MAX_STEPS; steps++) {
    const closing = -dotUnit(travel, closest.normal);
    if (closing <= shift(way, DIRECTION_ERROR)) return false;
    const room = closest.distance - level - shift(Math.abs(closest.distance), DIRECTION_ERROR);
    // Aiming a little past the gap tells a hit from a graze, which never gets there.
    const aim = room + 2 * tolerance;
    if (aim > multiplyDivide(closing, way - gone, way)) return false;
    if (room > 0) clear = gone + multiplyDivide(room, way, closing);
    gone = Math.min(way, gone + Math.max(1, multiplyDivide(aim, way, closing)));
    copy(lastNormal, closest.normal);
    closestPoints(closest, pair, add(offset, pair.offset, scaleByRatio(offset, travel, gone, way)));
    if (closest.distance <= level - tolerance) break;
  }
  if (out.startDistance <= gap) return true;
  add(out.point, closest.pointA, offset);
  // Just past a hit, the shortest way out may be a sideways one, which would not stop the travel.
  copy(out.normal, dotUnit(travel, closest.normal) < -shift(way, DIRECTION_ERROR) ? closest.normal : lastNormal);
  out.fraction = multiplyDivide(clear, UNIT_ONE, way);
  if (out.fraction > 0 && multiplyDivide(out.fraction, way, UNIT_ONE) > clear) out.fraction--;
  return true;
}
