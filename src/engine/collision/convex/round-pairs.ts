// Closed forms for round shapes. Spheres and capsules meet by the closest points of two segments, a sphere's being a
// point. A sphere meets a box or a cylinder by the closest point to its centre, in the other's frame. A capsule over the
// face of a box meets it with its two ends.
import { axisOf, rotate, unrotate } from '../../../fixed/pose.js';
import { clamp, UNIT_ONE } from '../../../fixed/rounding.js';
import {
  clampTo,
  component,
  copy,
  crossUnit,
  dotUnit,
  length,
  moveAlong,
  negate,
  normalize,
  perpendicular,
  set,
  splitLength,
  subtract,
  Vector,
  ZERO,
} from '../../../fixed/vector.js';
import { hypotenuse, multiplyDivide } from '../../../fixed/wide.js';
import { BOX, CAPSULE, CYLINDER, type Shape, SPHERE } from '../../shapes/shape.js';
import type { Manifold } from '../manifold/manifold.js';
import type { ShapePair } from '../shape-pair.js';
import { moveToRim } from './convex-frame.js';

/** Segments within about 3° of each other get a point at each end of the stretch that they share. */
const PARALLEL_SINE = UNIT_ONE / 20;

const onA = new Vector();
const onB = new Vector();
const gap = new Vector();
const across = new Vector();
const sideways = new Vector();
const center = new Vector();
const sphereNormal = new Vector();

export function isRound(type: number): boolean {
  return type === SPHERE || type === CAPSULE;
}

/** Adds the point of B's surface that faces A from the place `along` its segment. */
function addRoundPoint(out: Manifold, pair: ShapePair, along: number, separation: number): void {
  if (separation > pair.margin) return;
  const onCore = along === 0 ? ZERO : moveAlong(onB, ZERO, pair.poseB.axes.y, along);
  out.add(moveAlong(onB, onCore, out.normal, -pair.shapeB.radius), separation);
}

/** From A's segment to the place `along` B's. */
function gapAt({ shapeA, poseA, poseB, offset }: ShapePair, along: number): Vector {
  if (along === 0) copy(gap, offset);
  else moveAlong(gap, offset, poseB.axes.y, along);
  if (shapeA.halfHeight === 0) return gap;
  return moveAlong(gap, gap, poseA.axes.y, -clamp(dotUnit(gap, poseA.axes.y), -shapeA.halfHeight, shapeA.halfHeight));
}

/** The place along B's segment that is nearest to A's. `across` must hold the cross product of their directions. */
function nearestAlongB({ shapeA, shapeB, poseA, poseB, offset }: ShapePair, sine: number): number {
  let alongA = dotUnit(offset, poseA.axes.y);
  if (sine > UNIT_ONE / 0x1_0000 && normalize(sideways, across)) {
    // Where the two lines pass each other: A's line meets the plane that holds B's line and their common normal.
    crossUnit(sideways, poseB.axes.y, sideways);
    alongA = multiplyDivide(dotUnit(offset, sideways), UNIT_ONE, sine);
  }
  moveAlong(onA, negate(onA, offset), poseA.axes.y, clamp(alongA, -shapeA.halfHeight, shapeA.halfHeight));
  return clamp(dotUnit(onA, poseB.axes.y), -shapeB.halfHeight, shapeB.halfHeight);
}

export function collideRounds(out: Manifold, pair: ShapePair): void {
  const { shapeA, shapeB, poseA, poseB } = pair;
  const radii = shapeA.radius + shapeB.radius;
  const hasTwoSegments = shapeA.halfHeight > 0 && shapeB.halfHeight > 0;
  const sine = hasTwoSegments ? length(crossUnit(across, poseA.axes.y, poseB.axes.y)) : 0;
  const along = shapeB.halfHeight > 0 ? nearestAlongB(pair, sine) : 0;
  const distance = splitLength(out.normal, gapAt(pair, along));
  if (distance - radii > pair.margin) return;
  // Where the segments cross, the gap is only rounding and gives no direction.
  if (distance <= 4 && (sine === 0 || !normalize(out.normal, across)))
    perpendicular(out.normal, (shapeA.halfHeight > 0 ? poseA : poseB).axes.y);
  const isSideOn =
    hasTwoSegments && sine < PARALLEL_SINE && Math.abs(dotUnit(out.normal, poseA.axes.y)) < PARALLEL_SINE;
  if (!isSideOn || !addParallelEnds(out, pair, along, distance - radii))
    addRoundPoint(out, pair, along, distance - radii);
}

/** Adds the ends of the stretch of B that lies beside A, and the nearest place if it is well between them. */
function addParallelEnds(out: Manifold, pair: ShapePair, nearest: number, nearestSeparation: number): boolean {
  const { shapeA, shapeB, poseA, poseB, offset } = pair;
  const middle = -dotUnit(offset, poseB.axes.y);
  const half = Math.abs(dotUnit(moveAlong(onA, ZERO, poseA.axes.y, shapeA.halfHeight), poseB.axes.y));
  const from = Math.max(middle - half, -shapeB.halfHeight);
  const to = Math.min(middle + half, shapeB.halfHeight);
  if (to - from <= pair.slop) return false;
  const radii = shapeA.radius + shapeB.radius;
  const fromSeparation = length(gapAt(pair, from)) - radii;
  const toSeparation = length(gapAt(pair, to)) - radii;
  addRoundPoint(out, pair, from, fromSeparation);
  addRoundPoint(out, pair, to, toSeparation);
  if (nearestSeparation < Math.min(fromSeparation, toSeparation) - 16)
    addRoundPoint(out, pair, nearest, nearestSeparation);
  return true;
}

export function isSimpleForSphere(type: number): boolean {
  return type === BOX || type === CYLINDER;
}

/** A is a box or a cylinder, and B a sphere. */
export function collideWithSphere(out: Manifold, pair: ShapePair): void {
  const { shapeA, poseA } = pair;
  unrotate(center, poseA.axes, pair.offset);
  const separation = (shapeA.type === BOX ? distanceToBox(shapeA) : distanceToCylinder(shapeA)) - pair.shapeB.radius;
  if (separation > pair.margin) return;
  rotate(out.normal, poseA.axes, sphereNormal);
  addRoundPoint(out, pair, 0, separation);
}

/** A is a box, and B a capsule. Gives false unless all of B's segment lies over one face. */
export function collideCapsuleOverFace(out: Manifold, pair: ShapePair): boolean {
  const { shapeA, shapeB, poseA } = pair;
  const half = shapeA.halfExtents;
  unrotate(center, poseA.axes, pair.offset);
  const { x, y, z } = moveAlong(onA, ZERO, unrotate(onA, poseA.axes, pair.poseB.axes.y), shapeB.halfHeight);
  const passesX = Math.abs(center.x) + Math.abs(x) > half.x ? 1 : 0;
  const passesY = Math.abs(center.y) + Math.abs(y) > half.y ? 1 : 0;
  const passesZ = Math.abs(center.z) + Math.abs(z) > half.z ? 1 : 0;
  const axis = passesY + 2 * passesZ;
  const sign = component(center, axis) < 0 ? -1 : 1;
  const height = sign * component(center, axis) - component(half, axis);
  const rise = sign * component(onA, axis);
  if (passesX + passesY + passesZ !== 1 || height <= Math.abs(rise)) return false;
  const normal = axisOf(poseA.axes, axis);
  set(out.normal, sign * normal.x, sign * normal.y, sign * normal.z);
  addRoundPoint(out, pair, -shapeB.halfHeight, height - rise - shapeB.radius);
  addRoundPoint(out, pair, shapeB.halfHeight, height + rise - shapeB.radius);
  return true;
}

function unitToward(coordinate: number): number {
  return coordinate < 0 ? -UNIT_ONE : UNIT_ONE;
}

/** Sets `sphereNormal`, and gives the distance from the surface to `center`; negative inside. */
function distanceToBox(box: Shape): number {
  const distance = splitLength(sphereNormal, subtract(gap, center, clampTo(gap, center, box.halfExtents)));
  if (distance > 0) return distance;
  const { x, y, z } = center;
  const beyondX = Math.abs(x) - box.halfExtents.x;
  const beyondY = Math.abs(y) - box.halfExtents.y;
  const beyondZ = Math.abs(z) - box.halfExtents.z;
  const beyond = Math.max(beyondX, beyondY, beyondZ);
  if (beyond === beyondY) set(sphereNormal, 0, unitToward(y), 0);
  else if (beyond === beyondX) set(sphereNormal, unitToward(x), 0, 0);
  else set(sphereNormal, 0, 0, unitToward(z));
  return beyond;
}

function distanceToCylinder({ rollingRadius, halfHeight }: Shape): number {
  const beyondSide = hypotenuse(center.x, 0, center.z) - rollingRadius;
  const beyondCap = Math.abs(center.y) - halfHeight;
  if (beyondSide > 0 && beyondCap > 0) {
    // Magnified, so that a centre very near the rim still has a fine direction.
    moveToRim(set(sphereNormal, 0, Math.sign(center.y) * beyondCap * 16, 0), center, beyondSide * 16);
    normalize(sphereNormal, sphereNormal);
    return hypotenuse(beyondSide, beyondCap, 0);
  }
  if (beyondCap >= beyondSide) set(sphereNormal, 0, unitToward(center.y), 0);
  else if (!normalize(sphereNormal, set(sphereNormal, center.x, 0, center.z))) set(sphereNormal, UNIT_ONE, 0, 0);
  return Math.max(beyondSide, beyondCap);
}
