// A ball joint with no limits, motor or spring, on compact bodies: the link of a chain, a net or a cloth. It asks the
// same as three rigid rows along the world's axes, but its couplings are small enough to be inverted outright, with no
// wide product. docs/numbers.md gives the bounds.
import { bitLength, clamp, FIXED_ONE, roundFixed, shift, twoTo } from '../../../fixed/rounding.js';
import { length, load, set, shiftBy, taxicabLength, Vector } from '../../../fixed/vector.js';
import { divide } from '../../../fixed/wide.js';
import { JOINT_PULL_SPEED, SLOW_MENDING_BITS } from '../../constants.js';
import { BALL, JOINT } from '../../joint-table.js';
import { addJointPush, round18, SLOT } from '../solver-body.js';
import type { SolverMemory } from '../solver-memory.js';
import { powerOf } from './arithmetic.js';
import type { JointFrames } from './frames.js';
import { IMPULSE_ONE, LINKAGE, PIVOT, PLACEMENT, TO_VELOCITY } from './layout.js';

/** The longest arm, in units of the body's L and of its smallest radius of gyration; and the most that L is of that. */
const MAX_ARM_PER_SIZE = 4;
const MAX_ARM_PER_GYRATION = 32;
const MAX_SIZE_PER_GYRATION = 64;
/** 2048 m/s, as an impulse and as a speed. */
export const MAX_PIVOT_IMPULSE = 0x80_0000_0000;
const MAX_PIVOT_SPEED = 0x8000_0000;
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
const gain = new Vector();
const couplings = new Float64Array(6);

/** Whether a joint, whose header is written, can be solved as a pivot. */
export function fitsPivot(rows: Float64Array, linkage: number, slots: Float64Array, jointData: Float64Array): boolean {
  const joint = rows[linkage + LINKAGE.joint] | 0;
  const controls =
    jointData[joint + JOINT.hasLimits] +
    jointData[joint + JOINT.hasSecondLimits] +
    jointData[joint + JOINT.motorMode] +
    jointData[joint + JOINT.springHertz];
  if (jointData[joint + JOINT.type] !== BALL || controls !== 0) return false;
  return isCompact(rows, linkage, slots, 0) && isCompact(rows, linkage, slots, 1);
}

function isCompact(rows: Float64Array, linkage: number, slots: Float64Array, side: number): boolean {
  const slot = rows[linkage + LINKAGE.slotA + side] | 0;
  if (slot === 0) return true;
  const size = FIXED_ONE / slots[slot + SLOT.sizeScale];
  const gyration = slots[slot + SLOT.gyrationRadius];
  const reach = length(load(arm, rows, linkage + LINKAGE.localArms + 3 * side));
  return (
    slots[slot + SLOT.locks] === 0 &&
    size <= MAX_SIZE_PER_GYRATION * gyration &&
    reach <= Math.min(MAX_ARM_PER_SIZE * size, MAX_ARM_PER_GYRATION * gyration)
  );
}

/** Writes all but the impulse, for the places that the anchors have now. */
export function writePivot({ rows, slots, substepRate }: SolverMemory, linkage: number, frames: JointFrames): void {
  for (let entry = 0; entry < 6; entry++) couplings[entry] = 0;
  writeLever(rows, linkage, slots, 0, frames.a.arm);
  writeLever(rows, linkage, slots, 1, frames.b.arm);
  invertCouplings(rows, linkage + PIVOT.mass);
  const { x, y, z } = frames.gap;
  const bias = rows[linkage + LINKAGE.bias];
  rows[linkage + PIVOT.pull] = pullOf(x, substepRate, bias);
  rows[linkage + PIVOT.pull + 1] = pullOf(y, substepRate, bias);
  rows[linkage + PIVOT.pull + 2] = pullOf(z, substepRate, bias);
}

/** @inline */
function pullOf(gap: number, substepRate: number, bias: number): number {
  return clamp(shift(gap * substepRate, bias), -JOINT_PULL_SPEED, JOINT_PULL_SPEED);
}

/** Writes one body's arm r and its responses W (r × e), and adds its part to `couplings`. A's carry the minus sign. */
function writeLever(rows: Float64Array, linkage: number, slots: Float64Array, side: number, offset: Vector): void {
  const slot = rows[linkage + LINKAGE.slotA + side] | 0;
  const armScale = (2 * side - 1) * slots[slot + SLOT.sizeScale];
  const x = shift(offset.x, armScale);
  const y = shift(offset.y, armScale);
  const z = shift(offset.z, armScale);
  const armAt = linkage + PIVOT.arms + 3 * side;
  rows[armAt] = x;
  rows[armAt + 1] = y;
  rows[armAt + 2] = z;
  const scale = rows[linkage + LINKAGE.scaleA + side] / FIXED_ONE;
  if (scale === 0) return;
  const inertia = (rows[linkage + LINKAGE.placements + side] | 0) + PLACEMENT.inverseInertia;
  const at = linkage + PIVOT.responses + 9 * side;
  for (let entry = 0; entry < 9; entry += 3) {
    const aboutX = rows[inertia + entry];
    const aboutY = rows[inertia + entry + 1];
    const aboutZ = rows[inertia + entry + 2];
    rows[at + entry] = roundFixed(aboutY * z - aboutZ * y);
    rows[at + entry + 1] = roundFixed(aboutZ * x - aboutX * z);
    rows[at + entry + 2] = roundFixed(aboutX * y - aboutY * x);
  }
  const linear = slots[slot + SLOT.inverseMass] * FIXED_ONE;
  couplings[XX] += shift(z * rows[at + 3] - y * rows[at + 6] + linear, scale);
  couplings[XY] += shift(z * rows[at + 4] - y * rows[at + 7], scale);
  couplings[XZ] += shift(z * rows[at + 5] - y * rows[at + 8], scale);
  couplings[YY] += shift(x * rows[at + 7] - z * rows[at + 1] + linear, scale);
  couplings[YZ] += shift(x * rows[at + 8] - z * rows[at + 2], scale);
  couplings[ZZ] += shift(y * rows[at + 2] - x * rows[at + 5] + linear, scale);
}

/** By K = L D Lᵀ: the inverse is the sum of n nᵀ ÷ d over the rows n of L⁻¹. No d is under ½. */
function invertCouplings(rows: Float64Array, mass: number): void {
  const massX = divide(FIXED_ONE * FIXED_ONE, couplings[XX]);
  const yOnX = divide(-couplings[XY] * FIXED_ONE, couplings[XX]);
  const zOnXAlone = divide(-couplings[XZ] * FIXED_ONE, couplings[XX]);
  const pivotY = couplings[YY] + roundFixed(yOnX * couplings[XY]);
  const across = couplings[YZ] + roundFixed(yOnX * couplings[XZ]);
  const zOnY = divide(-across * FIXED_ONE, pivotY);
  const zOnX = zOnXAlone + roundFixed(zOnY * yOnX);
  const pivotZ = couplings[ZZ] + roundFixed(zOnXAlone * couplings[XZ] + zOnY * across);
  const massY = divide(FIXED_ONE * FIXED_ONE, pivotY);
  const massZ = divide(FIXED_ONE * FIXED_ONE, pivotZ);
  const massXY = roundFixed(yOnX * massY);
  const massXZ = roundFixed(zOnX * massZ);
  const massYZ = roundFixed(zOnY * massZ);
  rows[mass + XX] = massX + roundFixed(yOnX * massXY + zOnX * massXZ);
  rows[mass + XY] = massXY + roundFixed(zOnY * massXZ);
  rows[mass + XZ] = massXZ;
  rows[mass + YY] = massY + roundFixed(zOnY * massYZ);
  rows[mass + YZ] = massYZ;
  rows[mass + ZZ] = massZ;
}

export function warmStartPivot(rows: Float64Array, linkage: number, slots: Float64Array): void {
  load(change, rows, linkage + PIVOT.impulse);
  applyChange(rows, linkage, slots);
}

/** Its impulse × its speed beyond a slow mending × `scale`, in the `motion` of the slots. */
export function pivotPower(
  rows: Float64Array,
  linkage: number,
  slots: Float64Array,
  motion: number,
  scale: number,
): number {
  shiftBy(speed, load(speed, rows, linkage + PIVOT.pull), -SLOW_MENDING_BITS);
  addSpeed(rows, linkage, slots, motion, 0);
  addSpeed(rows, linkage, slots, motion, 1);
  const at = linkage + PIVOT.impulse;
  return (
    powerOf(speed.x, rows[at], scale) + powerOf(speed.y, rows[at + 1], scale) + powerOf(speed.z, rows[at + 2], scale)
  );
}

/** With `pullsBack` the joint is a stiff damped spring that mends its errors; without, it only stops motion. */
export function solvePivot(rows: Float64Array, linkage: number, slots: Float64Array, pullsBack: boolean): void {
  if (pullsBack) load(speed, rows, linkage + PIVOT.pull);
  else set(speed, 0, 0, 0);
  addSpeed(rows, linkage, slots, SLOT.velocity, 0);
  addSpeed(rows, linkage, slots, SLOT.velocity, 1);
  const x = clamp(speed.x, -MAX_PIVOT_SPEED, MAX_PIVOT_SPEED);
  const y = clamp(speed.y, -MAX_PIVOT_SPEED, MAX_PIVOT_SPEED);
  const z = clamp(speed.z, -MAX_PIVOT_SPEED, MAX_PIVOT_SPEED);
  const mass = linkage + PIVOT.mass;
  const at = linkage + PIVOT.impulse;
  const softness = pullsBack ? rows[linkage + LINKAGE.softness] : 0;
  change.x = changeOf(rows[at], rows[mass + XX] * x + rows[mass + XY] * y + rows[mass + XZ] * z, softness);
  change.y = changeOf(rows[at + 1], rows[mass + XY] * x + rows[mass + YY] * y + rows[mass + YZ] * z, softness);
  change.z = changeOf(rows[at + 2], rows[mass + XZ] * x + rows[mass + YZ] * y + rows[mass + ZZ] * z, softness);
  rows[at] += change.x;
  rows[at + 1] += change.y;
  rows[at + 2] += change.z;
  applyChange(rows, linkage, slots);
}

/**
 * The spring gives up a share of the whole impulse that a rigid joint would reach. `momentum` is mass × speed.
 * @inline
 */
function changeOf(impulse: number, momentum: number, softness: number): number {
  const rigid = impulse - shift(momentum, IMPULSE_ONE / (FIXED_ONE * FIXED_ONE));
  return clamp(rigid - shift(rigid, softness), -MAX_PIVOT_IMPULSE, MAX_PIVOT_IMPULSE) - impulse;
}

/** Adds ±(v + ω × r) of one body to `speed`. */
function addSpeed(rows: Float64Array, linkage: number, slots: Float64Array, motion: number, side: number): void {
  const slot = (rows[linkage + LINKAGE.slotA + side] | 0) + motion;
  const at = linkage + PIVOT.arms + 3 * side;
  const sign = 2 * side - 1;
  const spinX = round18(slots[slot + SLOT.spin]);
  const spinY = round18(slots[slot + SLOT.spin + 1]);
  const spinZ = round18(slots[slot + SLOT.spin + 2]);
  speed.x += roundFixed(spinY * rows[at + 2] - spinZ * rows[at + 1]) + sign * round18(slots[slot]);
  speed.y += roundFixed(spinZ * rows[at] - spinX * rows[at + 2]) + sign * round18(slots[slot + 1]);
  speed.z += roundFixed(spinX * rows[at + 1] - spinY * rows[at]) + sign * round18(slots[slot + 2]);
}

/** Applies `change` to both bodies. */
function applyChange(rows: Float64Array, linkage: number, slots: Float64Array): void {
  const droppedBits = Math.max(bitLength(taxicabLength(change)) - APPLIED_BITS, 0);
  const coarseness = twoTo(-droppedBits);
  const x = shift(change.x, coarseness);
  const y = shift(change.y, coarseness);
  const z = shift(change.z, coarseness);
  for (let side = 0; side < 2; side++) {
    const scale = rows[linkage + LINKAGE.scaleA + side] * TO_VELOCITY * twoTo(droppedBits);
    if (scale === 0) continue;
    const slot = rows[linkage + LINKAGE.slotA + side] | 0;
    const inverseMass = (2 * side - 1) * slots[slot + SLOT.inverseMass];
    const at = linkage + PIVOT.responses + 9 * side;
    gain.x = shift(inverseMass * x, scale);
    gain.y = shift(inverseMass * y, scale);
    gain.z = shift(inverseMass * z, scale);
    addJointPush(slots, slot + SLOT.velocity, gain);
    gain.x = shift(rows[at] * x + rows[at + 1] * y + rows[at + 2] * z, scale);
    gain.y = shift(rows[at + 3] * x + rows[at + 4] * y + rows[at + 5] * z, scale);
    gain.z = shift(rows[at + 6] * x + rows[at + 7] * y + rows[at + 8] * z, scale);
    addJointPush(slots, slot + SLOT.spin, gain);
  }
}
