// An early out by one separating axis: proof that two convex shapes cannot meet in the coming tick. Most pairs in a
// heap need nothing more.
import { rotate, unrotate } from '../../../fixed/pose.js';
import { clamp } from '../../../fixed/rounding.js';
import { dotUnit, negate, normalize, Vector } from '../../../fixed/vector.js';
import { SPECULATIVE_SLOPS } from '../../constants.js';
import { HULL } from '../../shapes/shape.js';
import { reachAlong } from '../../shapes/support.js';
import type { ShapePair } from '../shape-pair.js';

const center = new Vector();
const local = new Vector();
const axis = new Vector();

/** The part of a pair's margin that counts along a unit from A to B: travel that does not close the gap is left out. */
export function marginAlong({ slop, swings, travel }: ShapePair, unit: Vector): number {
  return SPECULATIVE_SLOPS * slop + swings + Math.max(0 - dotUnit(travel, unit), 0);
}

/**
 * Tries one axis: to B's centre from the nearest place in A's core, or from its centre if it is a hull. The gap must be
 * over the whole margin if B may be deflected, and otherwise over the part along the axis.
 */
export function isSeparatedOnCenterAxis(pair: ShapePair, keepsDirection: boolean): boolean {
  const { shapeA, shapeB, poseA, poseB } = pair;
  const { x, y, z } = unrotate(center, poseA.axes, pair.offset);
  const { halfExtents: half, radius } = shapeA;
  const isHull = shapeA.type === HULL;
  local.x = isHull ? x : x - clamp(x, radius - half.x, half.x - radius);
  local.y = isHull ? y : y - clamp(y, radius - half.y, half.y - radius);
  local.z = isHull ? z : z - clamp(z, radius - half.z, half.z - radius);
  if (!normalize(local, local)) return false;
  rotate(axis, poseA.axes, local);
  const room =
    dotUnit(center, local) - reachAlong(shapeA, local) - (keepsDirection ? marginAlong(pair, axis) : pair.margin);
  return room > reachAlong(shapeB, negate(local, unrotate(local, poseB.axes, axis)));
}
