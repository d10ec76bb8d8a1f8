// K = J M⁻¹ Jᵀ for the equations of one joint. Gaussian elimination of its leading block gives L D Lᵀ, and leaves the
// Schur complement in the rest. So a motor or a limit feels the body as the joint holds it, however long its arm.
import { bitLength, clamp, FIXED_ONE, shift, twoTo } from '../../../fixed/rounding.js';
import { multiplyFixed, multiplyShift, squareRoot } from '../../../fixed/wide.js';
import { FIXED_BITS, SERVO_GAIN } from '../../constants.js';
import { JOINT_IMPULSE_BITS } from '../../joint-table.js';
import { dotAt, effectOf, NARROW_PRODUCT, timesRatio } from './arithmetic.js';
import { DRIVE, EQUATION, equationAt, FAR, IMPULSE_ONE, JOINT_CONSTRAINT, SERVO_DRIVE } from './layout.js';

const MAX_K = 0x4_0000_0000_0000;
/** An equation that is left with a smaller K repeats another, or lies on a locked axis. */
export const MIN_PIVOT = 32;
/** An impulse is at most 2^12 m/s, and at most 2^20 m/s once it is multiplied by its arm ÷ L. */
const MAX_IMPULSE_BITS = 12 + JOINT_IMPULSE_BITS;
const MAX_MOMENT_BITS = 20 + JOINT_IMPULSE_BITS + FIXED_BITS;
/** Times its compliance, it is a speed of at most 49 bits. */
const MAX_YIELD_BITS = 49 + JOINT_IMPULSE_BITS;

export const SERVO_ARRIVAL_SPEED = FIXED_ONE / 256;

/** Where the row `index` of K starts. Only the upper triangle is kept. */
export function kRowAt(records: Float64Array, constraint: number, index: number): number {
  const count = records[constraint + JOINT_CONSTRAINT.equationCount] | 0;
  return equationAt(constraint, count) + index * count;
}

/** The room that a joint with this many equations takes. */
export function constraintWidth(equationCount: number): number {
  return equationAt(0, equationCount) + equationCount * equationCount;
}

/** Works out K for freshly written equations, and eliminates the block. */
export function factorize(records: Float64Array, constraint: number): void {
  const count = records[constraint + JOINT_CONSTRAINT.equationCount] | 0;
  const matrix = kRowAt(records, constraint, 0);
  for (let index = 0; index < count; index++) {
    const equation = equationAt(constraint, index);
    const impulseBits = Math.min(
      MAX_IMPULSE_BITS,
      MAX_MOMENT_BITS - bitLength(records[equation + EQUATION.maxJacobian]),
      MAX_YIELD_BITS - bitLength(records[equation + EQUATION.compliance]),
    );
    records[equation + EQUATION.maxImpulse] = Math.min(records[equation + EQUATION.maxImpulse], twoTo(impulseBits));
    for (let other = index; other < count; other++)
      writeK(records, constraint, equationAt(constraint, other), equation, matrix + index * count + other);
  }

  const blockCount = records[constraint + JOINT_CONSTRAINT.blockCount] | 0;
  for (let pivot = 0; pivot < blockCount; pivot++) {
    records[matrix + pivot * count + pivot] += records[equationAt(constraint, pivot) + EQUATION.compliance];
    eliminate(records, matrix, count, pivot);
    if (pivot < records[constraint + JOINT_CONSTRAINT.rigidCount]) eliminateError(records, constraint, pivot);
  }
  for (let index = blockCount; index < count; index++) {
    if (records[equationAt(constraint, index) + EQUATION.kind] === SERVO_DRIVE)
      aimServo(
        records,
        equationAt(constraint, index),
        matrix + index * count + index,
        records[constraint + JOINT_CONSTRAINT.level] | 0,
      );
  }
}

/** Writes to `out` the entry of K between two equations. */
function writeK(records: Float64Array, constraint: number, equation: number, other: number, out: number): void {
  const isNarrow =
    records[equation + EQUATION.maxJacobian] * records[other + EQUATION.maxInvMassJt] < 2 * NARROW_PRODUCT;
  const isLinear = records[equation + EQUATION.isAngular] + records[other + EQUATION.isAngular] === 0;
  let k = 0;
  for (let side = 0; side < 2; side++) {
    const scale = records[constraint + JOINT_CONSTRAINT.scaleA + side] / FIXED_ONE;
    if (scale === 0) continue;
    const jacobian = equation + EQUATION.jacobian + 6 * side;
    const invMassJt = other + EQUATION.invMassJt + 6 * side;
    const linear = isLinear ? dotAt(records, jacobian, records, invMassJt) : 0;
    k += isNarrow
      ? shift(linear + dotAt(records, jacobian + 3, records, invMassJt + 3), scale)
      : wideK(records, jacobian, invMassJt, scale);
  }
  records[out] = clamp(k, -MAX_K, MAX_K);
}

function wideK(records: Float64Array, jacobian: number, invMassJt: number, scale: number): number {
  let sum = 0;
  for (let freedom = 0; freedom < 6; freedom++)
    sum += multiplyShift(records[jacobian + freedom], records[invMassJt + freedom], scale);
  return sum;
}

/** One step of Gaussian elimination on a symmetric matrix: Kᵢⱼ ← Kᵢⱼ − Kₚᵢ Kₚⱼ ÷ Kₚₚ. */
export function eliminate(records: Float64Array, matrix: number, count: number, pivot: number): void {
  const pivotRow = matrix + pivot * count;
  const diagonal = records[pivotRow + pivot];
  if (diagonal < MIN_PIVOT) return;
  for (let index = pivot + 1; index < count; index++) {
    const factor = records[pivotRow + index];
    for (let other = index; other < count && factor !== 0; other++) {
      const at = matrix + index * count + other;
      // Rounding can leave a tiny pivot beside large entries, and their quotient without meaning.
      records[at] = clamp(records[at] - timesRatio(factor, records[pivotRow + other], diagonal), -MAX_K, MAX_K);
    }
  }
}

/**
 * Takes out of the later equations' errors what correcting a rigid one's will do to them. Their bias rates differ, so on
 * a long arm they would otherwise work against each other, and gain energy.
 */
function eliminateError(records: Float64Array, constraint: number, index: number): void {
  const kRow = kRowAt(records, constraint, index);
  const error = records[equationAt(constraint, index) + EQUATION.low];
  if (records[kRow + index] < MIN_PIVOT) return;
  for (let other = index + 1; other < records[constraint + JOINT_CONSTRAINT.equationCount]; other++) {
    const equation = equationAt(constraint, other);
    const passed = clamp(timesRatio(error, records[kRow + other], records[kRow + index]), -FAR, FAR);
    const change = multiplyFixed(passed, records[equation + EQUATION.biasRate]);
    records[equation + EQUATION.low] -= change;
    if (records[equation + EQUATION.kind] !== SERVO_DRIVE) records[equation + EQUATION.high] -= change;
  }
}

/** A servo closes a share of its error in each sub-step, but never faster than it can brake: v² ≤ a × distance. */
function aimServo(records: Float64Array, equation: number, diagonal: number, level: number): void {
  const gain = SERVO_GAIN * twoTo(-level);
  const distance = Math.abs(records[equation + EQUATION.low]);
  const k = Math.max(records[diagonal], 1);
  const effort = Math.min(records[equation + EQUATION.maxImpulse], timesRatio(twoTo(31), IMPULSE_ONE, k));
  const braking = squareRoot(effectOf(k, effort)) * squareRoot(distance);
  const speed =
    Math.sign(records[equation + EQUATION.low]) *
    Math.min(shift(distance, gain), braking, records[equation + EQUATION.high]);
  // One that has all but arrived no longer keeps its bodies awake.
  if (Math.abs(speed) === records[equation + EQUATION.high] || Math.abs(speed) > SERVO_ARRIVAL_SPEED)
    records[equation + EQUATION.kind] = DRIVE;
  records[equation + EQUATION.low] = records[equation + EQUATION.high] = speed;
  // With more sub-steps it is part of a chain, and gives way as a contact does. A rigid one would hunt about its target.
  if (level > 0 && Math.abs(speed) === shift(distance, gain))
    records[equation + EQUATION.compliance] = shift(k, gain / 2);
}
