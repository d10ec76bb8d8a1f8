// A box or a cylinder (A) against a sphere (B), in closed form. The work is done in A's frame.
import { rotate, unrotate } from '../../fixed/pose.js';
import { clamp, UNIT_ONE } from '../../fixed/rounding.js';
import { length, normalize, set, Vector } from '../../fixed/vector.js';
import { hypotenuse } from '../../fixed/wide.js';
import { BOX, CYLINDER, type Shape } from '../shapes/shape.js';
import { moveToRim } from './convex/convex-frame.js';
import { addRoundPoint } from './convex/round-pairs.js';
import type { Manifold } from './manifold/manifold.js';
import type { ShapePair } from './shape-pair.js';

const center = new Vector();
const normal = new Vector();

export function isSimpleForSphere(type: number): boolean {
  return type === BOX || type === CYLINDER;
}

export function collideWithSphere(out: Manifold, pair: ShapePair): void {
  const { shapeA, poseA } = pair;
  unrotate(center, poseA.axes, pair.offset);
  const separation = (shapeA.type === BOX ? leaveBox(shapeA.halfExtents) : leaveCylinder(shapeA)) - pair.shapeB.radius;
  if (separation > pair.margin) return;
  rotate(out.normal, poseA.axes, normal);
  addRoundPoint(out, pair, 0, separation);
}

function unitToward(coordinate: number): number {
  return coordinate < 0 ? -UNIT_ONE : UNIT_ONE;
}

/** Sets `normal`, and gives the distance from the surface to `center`; negative inside. */
function leaveBox(half: Vector): number {
  const { x, y, z } = center;
  const beyondX = Math.abs(x) - half.x;
  const beyondY = Math.abs(y) - half.y;
  const beyondZ = Math.abs(z) - half.z;
  if ((beyondX > 0 ? 1 : 0) + (beyondY > 0 ? 1 : 0) + (beyondZ > 0 ? 1 : 0) > 1) {
    set(center, x - clamp(x, -half.x, half.x), y - clamp(y, -half.y, half.y), z - clamp(z, -half.z, half.z));
    normalize(normal, center);
    return length(center);
  }
  const beyond = Math.max(beyondX, beyondY, beyondZ);
  if (beyond === beyondY) set(normal, 0, unitToward(y), 0);
  else if (beyond === beyondX) set(normal, unitToward(x), 0, 0);
  else set(normal, 0, 0, unitToward(z));
  return beyond;
}

function leaveCylinder({ rollingRadius, halfHeight }: Shape): number {
  const beyondSide = hypotenuse(center.x, 0, center.z) - rollingRadius;
  const beyondCap = Math.abs(center.y) - halfHeight;
  if (beyondSide > 0 && beyondCap > 0) {
    // Magnified, so that a centre very near the rim still has a fine direction.
    moveToRim(set(normal, 0, Math.sign(center.y) * beyondCap * 16, 0), center, beyondSide * 16);
    normalize(normal, normal);
    return hypotenuse(beyondSide, beyondCap, 0);
  }
  if (beyondCap >= beyondSide) set(normal, 0, unitToward(center.y), 0);
  else if (!normalize(normal, set(normal, center.x, 0, center.z))) set(normal, UNIT_ONE, 0, 0);
  return Math.max(beyondSide, beyondCap);
}
