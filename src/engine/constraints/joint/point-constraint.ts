// The point constraint: a ball joint with no limits, motor or spring, on compact bodies, as in a chain, a net or a cloth.
//   C = (xB + rB) − (xA + rA)
//   J v = vB + ωB × rB − vA − ωA × rA
//   K = (1 ÷ mA + 1 ÷ mB) E − [rA]× WA [rA]× − [rB]× WB [rB]×, where E is the identity
//   λ ← (1 − s) (λ − K⁻¹ (J v + b))     in the biased pass; s = b = 0 in the other
// That is what three rigid equations along the world's axes ask, but this K is small enough to be inverted outright, with
// no wide product. docs/numbers.md gives the bounds.
import { bitLength, clamp, FIXED_ONE, roundFixed, shift, twoTo } from '../../../fixed/rounding.js';
import { add, length, load, set, shiftBy, taxicabLength, Vector } from '../../../fixed/vector.js';
import { divide } from '../../../fixed/wide.js';
import { MAX_JOINT_BIAS, WARM_START_BIAS_BITS } from '../../constants.js';
import { JOINT, JOINT_TYPE } from '../../joint-table.js';
import type { JointRow } from '../../tables.js';
import type { SolverBodyRow } from '../solver-body.js';
import { addNonContactVelocity, round18, SOLVER_BODY } from '../solver-body.js';
import type { SolverMemory } from '../solver-memory.js';
import { powerOf } from './arithmetic.js';
import type { JointFrames } from './frames.js';
import { BODY_POSE, IMPULSE_ONE, IMPULSE_TO_VELOCITY, JOINT_CONSTRAINT, POINT_CONSTRAINT } from './layout.js';

/** The longest arm, in units of the body's L and of its smallest radius of gyration; and the most that L is of that. */
const MAX_ARM_PER_SIZE = 4;
const MAX_ARM_PER_GYRATION = 32;
const MAX_SIZE_PER_GYRATION = 64;
/** 2048 m/s, as an impulse and as a speed. */
export const MAX_POINT_IMPULSE = 0x80_0000_0000;
const MAX_POINT_SPEED = 0x8000_0000;
/** An impulse is applied to this many significant bits. */
const APPLIED_BITS = 21;
/** The entries of a symmetric matrix. */
const XX = 0;
const XY = 1;
const XZ = 2;
const YY = 3;
const YZ = 4;
const ZZ = 5;

const arm = new Vector();
const speed = new Vector();
const change = new Vector();
const deltaVelocity = new Vector();
const k = new Float64Array(6);

/** Whether a joint, whose header is written, can be solved as a point constraint. */
export function fitsPointConstraint(
  records: Float64Array,
  constraint: number,
  solverBodies: Float64Array,
  jointData: Float64Array,
): boolean {
  const joint: JointRow = records[constraint + JOINT_CONSTRAINT.joint] | 0;
  const controls =
    jointData[joint + JOINT.hasLimits] +
    jointData[joint + JOINT.hasSecondLimits] +
    jointData[joint + JOINT.motorMode] +
    jointData[joint + JOINT.springHertz];
  if (jointData[joint + JOINT.type] !== JOINT_TYPE.ball || controls !== 0) return false;
  return isCompact(records, constraint, solverBodies, 0) && isCompact(records, constraint, solverBodies, 1);
}

function isCompact(records: Float64Array, constraint: number, solverBodies: Float64Array, side: number): boolean {
  const body: SolverBodyRow = records[constraint + JOINT_CONSTRAINT.bodyA + side] | 0;
  if (body === 0) return true;
  const size = FIXED_ONE / solverBodies[body + SOLVER_BODY.sizeScale];
  const gyration = solverBodies[body + SOLVER_BODY.gyrationRadius];
  const reach = length(load(arm, records, constraint + JOINT_CONSTRAINT.localArms + 3 * side));
  return (
    solverBodies[body + SOLVER_BODY.locks] === 0 &&
    size <= MAX_SIZE_PER_GYRATION * gyration &&
    reach <= Math.min(MAX_ARM_PER_SIZE * size, MAX_ARM_PER_GYRATION * gyration)
  );
}

/** Writes all but the impulse, for the places that the anchors have now. */
export function preparePoint(
  { records, solverBodies, substepRate }: SolverMemory,
  constraint: number,
  frames: JointFrames,
): void {
  for (let entry = 0; entry < 6; entry++) k[entry] = 0;
  writePointSide(k, records, constraint, solverBodies, 0, frames.a.arm);
  writePointSide(k, records, constraint, solverBodies, 1, frames.b.arm);
  invertK(records, constraint + POINT_CONSTRAINT.effectiveMass, k);
  const { x, y, z } = frames.gap;
  const biasRate = records[constraint + JOINT_CONSTRAINT.biasRate];
  records[constraint + POINT_CONSTRAINT.bias] = biasOf(x, substepRate, biasRate);
  records[constraint + POINT_CONSTRAINT.bias + 1] = biasOf(y, substepRate, biasRate);
  records[constraint + POINT_CONSTRAINT.bias + 2] = biasOf(z, substepRate, biasRate);
}

/** @inline */
function biasOf(gap: number, substepRate: number, biasRate: number): number {
  return clamp(shift(gap * substepRate, biasRate), -MAX_JOINT_BIAS, MAX_JOINT_BIAS);
}

/** Writes one body's arm r and its M⁻¹Jᵀ, W (r × e) for each axis e, and adds its term to `k`. A's carry the minus sign. */
function writePointSide(
  k: Float64Array,
  records: Float64Array,
  constraint: number,
  solverBodies: Float64Array,
  side: number,
  offset: Vector,
): void {
  const body: SolverBodyRow = records[constraint + JOINT_CONSTRAINT.bodyA + side] | 0;
  const armScale = (2 * side - 1) * solverBodies[body + SOLVER_BODY.sizeScale];
  const x = shift(offset.x, armScale);
  const y = shift(offset.y, armScale);
  const z = shift(offset.z, armScale);
  const armAt = constraint + POINT_CONSTRAINT.arms + 3 * side;
  records[armAt] = x;
  records[armAt + 1] = y;
  records[armAt + 2] = z;
  const scale = records[constraint + JOINT_CONSTRAINT.scaleA + side] / FIXED_ONE;
  if (scale === 0) return;
  const inertia = (records[constraint + JOINT_CONSTRAINT.bodyPoses + side] | 0) + BODY_POSE.inverseInertia;
  const at = constraint + POINT_CONSTRAINT.invMassJt + 9 * side;
  for (let entry = 0; entry < 9; entry += 3) {
    const aboutX = records[inertia + entry];
    const aboutY = records[inertia + entry + 1];
    const aboutZ = records[inertia + entry + 2];
    records[at + entry] = roundFixed(aboutY * z - aboutZ * y);
    records[at + entry + 1] = roundFixed(aboutZ * x - aboutX * z);
    records[at + entry + 2] = roundFixed(aboutX * y - aboutY * x);
  }
  const linear = solverBodies[body + SOLVER_BODY.inverseMass] * FIXED_ONE;
  k[XX] += shift(z * records[at + 3] - y * records[at + 6] + linear, scale);
  k[XY] += shift(z * records[at + 4] - y * records[at + 7], scale);
  k[XZ] += shift(z * records[at + 5] - y * records[at + 8], scale);
  k[YY] += shift(x * records[at + 7] - z * records[at + 1] + linear, scale);
  k[YZ] += shift(x * records[at + 8] - z * records[at + 2], scale);
  k[ZZ] += shift(y * records[at + 2] - x * records[at + 5] + linear, scale);
}

/** By K = L D Lᵀ: the inverse is the sum of n nᵀ ÷ d over the rows n of L⁻¹. No d is under ½. */
function invertK(records: Float64Array, mass: number, k: Float64Array): void {
  const massX = divide(FIXED_ONE * FIXED_ONE, k[XX]);
  const yOnX = divide(-k[XY] * FIXED_ONE, k[XX]);
  const zOnXAlone = divide(-k[XZ] * FIXED_ONE, k[XX]);
  const pivotY = k[YY] + roundFixed(yOnX * k[XY]);
  const across = k[YZ] + roundFixed(yOnX * k[XZ]);
  const zOnY = divide(-across * FIXED_ONE, pivotY);
  const zOnX = zOnXAlone + roundFixed(zOnY * yOnX);
  const pivotZ = k[ZZ] + roundFixed(zOnXAlone * k[XZ] + zOnY * across);
  const massY = divide(FIXED_ONE * FIXED_ONE, pivotY);
  const massZ = divide(FIXED_ONE * FIXED_ONE, pivotZ);
  const massXY = roundFixed(yOnX * massY);
  const massXZ = roundFixed(zOnX * massZ);
  const massYZ = roundFixed(zOnY * massZ);
  records[mass + XX] = massX + roundFixed(yOnX * massXY + zOnX * massXZ);
  records[mass + XY] = massXY + roundFixed(zOnY * massXZ);
  records[mass + XZ] = massXZ;
  records[mass + YY] = massY + roundFixed(zOnY * massYZ);
  records[mass + YZ] = massYZ;
  records[mass + ZZ] = massZ;
}

/** About |K λ|, from the diagonal of K⁻¹. */
export function pointLoad(records: Float64Array, constraint: number): number {
  const mass = constraint + POINT_CONSTRAINT.effectiveMass;
  const at = constraint + POINT_CONSTRAINT.impulse;
  const scale = (FIXED_ONE * FIXED_ONE) / IMPULSE_ONE;
  return Math.max(
    divide(Math.abs(records[at]) * scale, Math.max(records[mass + XX], 1024)),
    divide(Math.abs(records[at + 1]) * scale, Math.max(records[mass + YY], 1024)),
    divide(Math.abs(records[at + 2]) * scale, Math.max(records[mass + ZZ], 1024)),
  );
}

export function warmStartPoint(records: Float64Array, constraint: number, solverBodies: Float64Array): void {
  load(change, records, constraint + POINT_CONSTRAINT.halfImpulse);
  applyImpulse(records, constraint, solverBodies, change);
}

/** The power λ · (J v + a small bias) × `scale`, for the velocities in the field `motion` of the solver bodies. */
export function pointPower(
  records: Float64Array,
  constraint: number,
  solverBodies: Float64Array,
  motion: number,
  scale: number,
): number {
  shiftBy(
    speed,
    load(speed, records, constraint + POINT_CONSTRAINT.bias),
    (records[constraint + JOINT_CONSTRAINT.level] | 0) - WARM_START_BIAS_BITS,
  );
  add(speed, speed, load(change, records, constraint + JOINT_CONSTRAINT.centripetal));
  addSpeed(speed, records, constraint, solverBodies, motion, 0);
  addSpeed(speed, records, constraint, solverBodies, motion, 1);
  const at = constraint + POINT_CONSTRAINT.impulse;
  return (
    powerOf(speed.x, records[at], scale) +
    powerOf(speed.y, records[at + 1], scale) +
    powerOf(speed.z, records[at + 2], scale)
  );
}

/** With `useBias` the joint is a soft constraint that corrects its errors; without, it only stops motion. */
export function solvePoint(
  records: Float64Array,
  constraint: number,
  solverBodies: Float64Array,
  useBias: boolean,
): void {
  if (useBias)
    add(
      speed,
      load(speed, records, constraint + POINT_CONSTRAINT.bias),
      load(change, records, constraint + JOINT_CONSTRAINT.centripetal),
    );
  else set(speed, 0, 0, 0);
  addSpeed(speed, records, constraint, solverBodies, SOLVER_BODY.velocity, 0);
  addSpeed(speed, records, constraint, solverBodies, SOLVER_BODY.velocity, 1);
  const x = clamp(speed.x, -MAX_POINT_SPEED, MAX_POINT_SPEED);
  const y = clamp(speed.y, -MAX_POINT_SPEED, MAX_POINT_SPEED);
  const z = clamp(speed.z, -MAX_POINT_SPEED, MAX_POINT_SPEED);
  const mass = constraint + POINT_CONSTRAINT.effectiveMass;
  const at = constraint + POINT_CONSTRAINT.impulse;
  const softness = useBias ? records[constraint + JOINT_CONSTRAINT.softness] : 0;
  change.x = changeOf(records[at], records[mass + XX] * x + records[mass + XY] * y + records[mass + XZ] * z, softness);
  change.y = changeOf(
    records[at + 1],
    records[mass + XY] * x + records[mass + YY] * y + records[mass + YZ] * z,
    softness,
  );
  change.z = changeOf(
    records[at + 2],
    records[mass + XZ] * x + records[mass + YZ] * y + records[mass + ZZ] * z,
    softness,
  );
  records[at] += change.x;
  records[at + 1] += change.y;
  records[at + 2] += change.z;
  applyImpulse(records, constraint, solverBodies, change);
}

/**
 * Δλ. The spring gives up the share s of the whole impulse that a rigid joint would reach. `momentum` is K⁻¹ (J v + b).
 * @inline
 */
function changeOf(impulse: number, momentum: number, softness: number): number {
  const rigid = impulse - shift(momentum, IMPULSE_ONE / (FIXED_ONE * FIXED_ONE));
  return clamp(rigid - shift(rigid, softness), -MAX_POINT_IMPULSE, MAX_POINT_IMPULSE) - impulse;
}

/** Adds ±(v + ω × r) of one body to `speed`. */
function addSpeed(
  speed: Vector,
  records: Float64Array,
  constraint: number,
  solverBodies: Float64Array,
  motion: number,
  side: number,
): void {
  const body = (records[constraint + JOINT_CONSTRAINT.bodyA + side] | 0) + motion;
  const at = constraint + POINT_CONSTRAINT.arms + 3 * side;
  const sign = 2 * side - 1;
  const spinX = round18(solverBodies[body + SOLVER_BODY.spin]);
  const spinY = round18(solverBodies[body + SOLVER_BODY.spin + 1]);
  const spinZ = round18(solverBodies[body + SOLVER_BODY.spin + 2]);
  speed.x += roundFixed(spinY * records[at + 2] - spinZ * records[at + 1]) + sign * round18(solverBodies[body]);
  speed.y += roundFixed(spinZ * records[at] - spinX * records[at + 2]) + sign * round18(solverBodies[body + 1]);
  speed.z += roundFixed(spinX * records[at + 1] - spinY * records[at]) + sign * round18(solverBodies[body + 2]);
}

/** v ← v + M⁻¹Jᵀ Δλ, for both bodies. */
function applyImpulse(records: Float64Array, constraint: number, solverBodies: Float64Array, change: Vector): void {
  const droppedBits = Math.max(bitLength(taxicabLength(change)) - APPLIED_BITS, 0);
  const coarseness = twoTo(-droppedBits);
  const x = shift(change.x, coarseness);
  const y = shift(change.y, coarseness);
  const z = shift(change.z, coarseness);
  for (let side = 0; side < 2; side++) {
    const scale = records[constraint + JOINT_CONSTRAINT.scaleA + side] * IMPULSE_TO_VELOCITY * twoTo(droppedBits);
    if (scale === 0) continue;
    const body: SolverBodyRow = records[constraint + JOINT_CONSTRAINT.bodyA + side] | 0;
    const inverseMass = (2 * side - 1) * solverBodies[body + SOLVER_BODY.inverseMass];
    const at = constraint + POINT_CONSTRAINT.invMassJt + 9 * side;
    deltaVelocity.x = shift(inverseMass * x, scale);
    deltaVelocity.y = shift(inverseMass * y, scale);
    deltaVelocity.z = shift(inverseMass * z, scale);
    addNonContactVelocity(solverBodies, body + SOLVER_BODY.velocity, deltaVelocity);
    deltaVelocity.x = shift(records[at] * x + records[at + 1] * y + records[at + 2] * z, scale);
    deltaVelocity.y = shift(records[at + 3] * x + records[at + 4] * y + records[at + 5] * z, scale);
    deltaVelocity.z = shift(records[at + 6] * x + records[at + 7] * y + records[at + 8] * z, scale);
    addNonContactVelocity(solverBodies, body + SOLVER_BODY.spin, deltaVelocity);
  }
}
