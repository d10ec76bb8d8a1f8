// An early out by one separating axis: proof that two convex shapes cannot meet in the coming tick. Most pairs in a
// heap need nothing more.
import { rotateShort, unrotate, unrotateShort } from '../../../fixed/pose.js';
import { clampTo, copy, dotUnit, isZero, negate, normalize, set, subtract, Vector } from '../../../fixed/vector.js';
import { HULL } from '../../shapes/shape.js';
import { reachAlong } from '../../shapes/support.js';
import type { ShapePair } from '../shape-pair.js';

const center = new Vector();
const local = new Vector();
const axis = new Vector();

/** `own` is a unit in A's axes. */
function isClearAlong(own: Vector, pair: ShapePair): boolean {
  rotateShort(axis, pair.poseA.axes, own);
  negate(local, unrotateShort(local, pair.poseB.axes, axis));
  return (
    dotUnit(pair.offset, axis) - reachAlong(pair.shapeA, own) - reachAlong(pair.shapeB, local) > pair.marginAlong(axis)
  );
}

/**
 * Tries the axis in `kept`, which is in A's axes, unless it is zero. Then tries that to B's centre from the nearest place
 * in A's core, or from its centre if it is a hull, and keeps it if it holds.
 */
export function findClearAxis(kept: Vector, pair: ShapePair): boolean {
  if (!isZero(kept) && isClearAlong(kept, pair)) return true;
  unrotate(center, pair.poseA.axes, pair.offset);
  const { halfExtents: half, radius, type } = pair.shapeA;
  if (type !== HULL)
    subtract(center, center, clampTo(local, center, set(local, half.x - radius, half.y - radius, half.z - radius)));
  if (!normalize(center, center) || !isClearAlong(center, pair)) return false;
  copy(kept, center);
  return true;
}
