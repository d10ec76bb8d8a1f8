// An early out by one separating axis: proof that two convex shapes cannot meet in the coming tick. Most pairs in a
// heap need nothing more.

import type { Axes } from '../../../fixed/pose.js';
import { rotateShort, unrotate, unrotateShort } from '../../../fixed/pose.js';
import { clampTo, dotUnit, negate, normalize, set, subtract, Vector } from '../../../fixed/vector.js';
import type { Shape } from '../../shapes/shape.js';
import { HULL } from '../../shapes/shape.js';
import { reachAlong } from '../../shapes/support.js';
import type { ShapePair } from '../shape-pair.js';

const local = new Vector();
const axis = new Vector();

/**
 * Whether B stays clear of a plane of A: that square to `own`, a unit in A's axes, at `reach`. Of the pair, only the
 * motion and the margin need be set.
 */
export function isClearAlong(
  own: Vector,
  reach: number,
  axesA: Axes,
  axesB: Axes,
  shapeB: Shape,
  pair: ShapePair,
): boolean {
  rotateShort(axis, axesA, own);
  const room = dotUnit(pair.offset, axis) - reach - pair.marginAlong(axis);
  return (
    room > shapeB.outerRadius + pair.slop || room > reachAlong(shapeB, negate(local, unrotateShort(local, axesB, axis)))
  );
}

/** Tries one axis, which it leaves in `out`: to B's centre from the nearest place in A's core, or from its centre if it is a hull. */
export function isClearOnCenterAxis(out: Vector, pair: ShapePair): boolean {
  const { shapeA, poseA } = pair;
  const { halfExtents: half, radius } = shapeA;
  unrotate(out, poseA.axes, pair.offset);
  if (shapeA.type !== HULL)
    subtract(out, out, clampTo(local, out, set(local, half.x - radius, half.y - radius, half.z - radius)));
  return (
    normalize(out, out) && isClearAlong(out, reachAlong(shapeA, out), poseA.axes, pair.poseB.axes, pair.shapeB, pair)
  );
}
