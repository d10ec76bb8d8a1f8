// K = J M⁻¹ Jᵀ for the equations of one joint. Gaussian elimination of its leading block gives L D Lᵀ, and leaves the
// Schur complement in the rest. So a motor or a limit feels the body as the joint holds it, however long its arm.
import { clamp, FIXED_ONE, shift, twoTo } from '../../../fixed/rounding.js';
import { divide, multiplyDivide, multiplyFixed, squareRoot } from '../../../fixed/wide.js';
import { SERVO_GAIN } from '../../constants.js';
import { SOLVER_BODY } from '../solver-body.js';
import { effectOf } from './arithmetic.js';
import { writeK } from './jacobian.js';
import { DRIVE, EQUATION, equationAt, IMPULSE_ONE, JOINT_CONSTRAINT, SERVO_DRIVE } from './layout.js';

const MAX_K = 0x4_0000_0000_0000;
/** Two entries up to this can be multiplied directly. */
const MAX_NARROW_K = 0x400_0000;
/** An equation that is left with a smaller K repeats another, or lies on a locked axis. */
export const MIN_PIVOT = 32;
/** 2048 m/s: the most that a servo is taken to brake by in a sub-step. */
const MAX_BRAKING = 0x8000_0000;

/** Far more than any one error, since the terms that are passed on may all but cancel. */
const MAX_PASSED_ERROR = 0x100_0000_0000;

export const SERVO_ARRIVAL_SPEED = FIXED_ONE / 256;

/** Works out K for freshly written equations, and eliminates the block. */
export function factorize(records: Float64Array, constraint: number, solverBodies: Float64Array): void {
  const count = records[constraint + JOINT_CONSTRAINT.equationCount] | 0;
  const blockCount = records[constraint + JOINT_CONSTRAINT.blockCount] | 0;
  const matrix = equationAt(constraint, 0) + EQUATION.k;
  writeK(records, constraint, solverBodies);
  const minPivot = minPivotOf(records, constraint, solverBodies);
  for (let pivot = 0; pivot < blockCount; pivot++) {
    const equation = equationAt(constraint, pivot);
    const diagonal = records[equation + EQUATION.k + pivot] + records[equation + EQUATION.compliance];
    records[equation + EQUATION.k + pivot] = diagonal < MIN_PIVOT ? diagonal : Math.max(diagonal, minPivot);
    eliminate(records, matrix, EQUATION.stride, count, pivot);
  }
  for (let index = 0; index < count; index++) {
    const equation = equationAt(constraint, index);
    if (records[equation + EQUATION.biasRate] !== 0) eliminateErrors(records, constraint, index);
    if (records[equation + EQUATION.kind] === SERVO_DRIVE)
      aimServo(records, equation, equation + EQUATION.k + index, records[constraint + JOINT_CONSTRAINT.level] | 0);
  }
}

/**
 * Where axis locks and a joint hold the same motion, the least give leaves a small pivot, whose impulse would grow without
 * end. So with locks, a pivot is raised to 1/32 of the heavier body's inverse mass (a modified Cholesky factorization).
 */
function minPivotOf(records: Float64Array, constraint: number, solverBodies: Float64Array): number {
  let [locks, scale] = [0, 1];
  for (let side = 0; side < 2; side++) {
    locks += solverBodies[(records[constraint + JOINT_CONSTRAINT.bodyA + side] | 0) + SOLVER_BODY.locks];
    scale *= records[constraint + JOINT_CONSTRAINT.scaleA + side] || 1;
  }
  return locks === 0 ? 0 : shift(FIXED_ONE / 32, scale);
}

/**
 * One step of Gaussian elimination on the upper triangle of a symmetric matrix: Kᵢⱼ ← Kᵢⱼ − Kₚᵢ Kₚⱼ ÷ Kₚₚ. It takes two
 * columns at a time, so each row must be followed by a zero.
 */
export function eliminate(data: Float64Array, matrix: number, stride: number, count: number, pivot: number): void {
  const pivotRow = matrix + pivot * stride;
  const diagonal = data[pivotRow + pivot];
  if (diagonal < MIN_PIVOT) return;
  let largest = 0;
  for (let index = pivot + 1; index < count; index++) largest = Math.max(largest, Math.abs(data[pivotRow + index]));
  if (largest > MAX_NARROW_K) {
    eliminateWide(data, pivotRow, stride, count, pivot);
    return;
  }
  for (let index = pivot + 1, row = pivotRow + stride; index < count; index++, row += stride) {
    const factor = data[pivotRow + index];
    for (let other = index; other < count; other += 2)
      for (let lane = 0; lane < 2; lane++)
        data[row + other + lane] -= divide(factor * data[pivotRow + other + lane], diagonal);
  }
}

/** @cold */
function eliminateWide(data: Float64Array, pivotRow: number, stride: number, count: number, pivot: number): void {
  for (let index = pivot + 1, row = pivotRow + stride; index < count; index++, row += stride) {
    for (let other = index; other < count; other++) {
      const passed = multiplyDivide(data[pivotRow + index], data[pivotRow + other], data[pivotRow + pivot]);
      // Rounding can leave a tiny pivot beside large entries, and their quotient without meaning.
      data[row + other] = clamp(data[row + other] - passed, -MAX_K, MAX_K);
    }
  }
}

/**
 * Takes out of an equation's error what correcting the rigid ones ahead of it will do. Their bias rates differ, so on a
 * long arm they would otherwise work against each other, and gain energy.
 */
function eliminateErrors(records: Float64Array, constraint: number, index: number): void {
  const end = Math.min(index, records[constraint + JOINT_CONSTRAINT.rigidCount] | 0);
  let passed = 0;
  for (let pivot = 0, rigid = equationAt(constraint, 0); pivot < end; pivot++, rigid += EQUATION.stride) {
    const diagonal = records[rigid + EQUATION.k + pivot];
    if (diagonal < MIN_PIVOT) continue;
    passed += clamp(
      multiplyDivide(records[rigid + EQUATION.low], records[rigid + EQUATION.k + index], diagonal),
      -MAX_PASSED_ERROR,
      MAX_PASSED_ERROR,
    );
  }
  const equation = equationAt(constraint, index);
  const change = multiplyFixed(passed, records[equation + EQUATION.biasRate]);
  records[equation + EQUATION.low] -= change;
  if (records[equation + EQUATION.kind] !== SERVO_DRIVE) records[equation + EQUATION.high] -= change;
  // The second half of a sub-step goes by a spring's last error, less what the rigid ones of that time explain.
  if (records[equation + EQUATION.kind] === DRIVE) records[equation + EQUATION.error] -= change;
}

/** A servo closes a share of its error in each sub-step, but never faster than it can brake: v² ≤ a × distance. */
function aimServo(records: Float64Array, equation: number, diagonal: number, level: number): void {
  const gain = SERVO_GAIN * twoTo(-level);
  const distance = Math.abs(records[equation + EQUATION.low]);
  const k = Math.max(records[diagonal], 1);
  const effort = records[equation + EQUATION.maxImpulse];
  const braking =
    squareRoot(k * effort < MAX_BRAKING * IMPULSE_ONE ? effectOf(k, effort) : MAX_BRAKING) * squareRoot(distance);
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
