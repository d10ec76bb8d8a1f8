// Solves the equations of one joint. With K = L D Lᵀ from factorize.ts, its block is solved directly:
//   λ ← (1 − s) (λ − K⁻¹ (J v + b))     in the biased pass; s = b = 0 in the other
// Between the forward and the back substitution, motors, springs and limits are solved against the Schur complement.
import { clamp, shift, twoTo } from '../../../fixed/rounding.js';
import { divide, multiplyDivide } from '../../../fixed/wide.js';
import { JOINT_SPRING, MAX_JOINT_BIAS, WARM_START_BIAS_BITS } from '../../constants.js';
import { SPRING_ROLE } from '../../joint-table.js';
import { bounded, effectOf, NARROW_PRODUCT, powerOf } from './arithmetic.js';
import { eliminate, MIN_PIVOT } from './factorize.js';
import { applyImpulses, readMotion, writeSpeeds } from './jacobian.js';
import { EQUATION, equationAt, equationsEnd, IMPULSE_ONE, JOINT_CONSTRAINT, LIMIT, RIGID } from './layout.js';

/** A ball joint's motor, or a wheel's spring, motor and steering. */
const MAX_DRIVES = 3;
const DRIVE_STRIDE = MAX_DRIVES + 1;

const matrix = new Float64Array(MAX_DRIVES * DRIVE_STRIDE);
const shortfalls = new Float64Array(MAX_DRIVES);
const changes = new Float64Array(MAX_DRIVES);

/** With `useBias` the joint is a soft constraint that corrects its errors; without, it only stops motion. */
export function solveEquations(
  records: Float64Array,
  constraint: number,
  solverBodies: Float64Array,
  useBias: boolean,
): void {
  const count = records[constraint + JOINT_CONSTRAINT.equationCount] | 0;
  readMotion(records, constraint, solverBodies, JOINT_CONSTRAINT.bodyA);
  writeSpeeds(records, constraint);
  forwardSubstitute(records, constraint, useBias);
  for (let index = solveDriveBlock(records, constraint); index < count; index++)
    solveSingle(records, constraint, index, useBias);
  backSubstitute(records, constraint);
  const end = equationAt(constraint, count);
  for (let equation = equationAt(constraint, 0); equation < end; equation += EQUATION.stride)
    records[equation + EQUATION.impulse] += records[equation + EQUATION.change];
  applyImpulses(records, constraint, solverBodies, EQUATION.change, 1);
}

/** Sets the half of each impulse that is applied on either side of the move. */
export function halveImpulses(records: Float64Array, constraint: number): void {
  const end = equationsEnd(records, constraint);
  for (let equation = equationAt(constraint, 0); equation < end; equation += EQUATION.stride)
    records[equation + EQUATION.halfImpulse] = shift(records[equation + EQUATION.impulse], 1 / 2);
  aimSprings(records, constraint, false);
}

/**
 * An equation's impulse is that of the whole sub-step, but a spring's law holds for each half. So its aim makes up for
 * the impulse of the other half; and the second half, like the first, goes by the stretch before the move.
 */
export function aimSprings(records: Float64Array, constraint: number, isSecondHalf: boolean): void {
  const end = equationsEnd(records, constraint);
  for (let equation = equationAt(constraint, 0); equation < end; equation += EQUATION.stride) {
    if (records[equation + EQUATION.role] < SPRING_ROLE) continue;
    const half = records[equation + EQUATION.halfImpulse];
    const otherHalf = isSecondHalf ? records[equation + EQUATION.impulse] - half : half;
    let offset = bounded(effectOf(records[equation + EQUATION.compliance], otherHalf));
    if (isSecondHalf) offset += records[equation + EQUATION.previousError] - records[equation + EQUATION.error];
    records[equation + EQUATION.low] += offset - records[equation + EQUATION.offset];
    records[equation + EQUATION.high] = records[equation + EQUATION.low];
    records[equation + EQUATION.offset] = offset;
  }
}

/** The power Σ λ (J v − target speed) × `scale`, for the equations' speeds after the warm start or before it. */
export function equationsPower(records: Float64Array, constraint: number, isWarm: boolean, scale: number): number {
  const biasRate = JOINT_SPRING.biasRate * twoTo(-WARM_START_BIAS_BITS);
  let power = 0;
  const end = equationsEnd(records, constraint);
  for (let equation = equationAt(constraint, 0); equation < end; equation += EQUATION.stride) {
    const impulse = records[equation + EQUATION.impulse];
    const kind = records[equation + EQUATION.kind];
    let aim = kind === RIGID ? shift(records[equation + EQUATION.error], biasRate) : records[equation + EQUATION.low];
    if (kind === LIMIT)
      aim = impulse > 0 ? minSpeed(aim, biasRate) : -minSpeed(-records[equation + EQUATION.high], biasRate);
    // A spring yields only once its impulse is applied.
    aim -= isWarm ? effectOf(records[equation + EQUATION.compliance], impulse) : records[equation + EQUATION.offset];
    power += powerOf(records[equation + EQUATION.speed] - aim, impulse, scale);
  }
  return power;
}

/** Scales all the new impulses so that one equation's is within its range. They cancel each other, so none is cut alone. */
function scaleImpulsesDown(records: Float64Array, constraint: number, strained: number): void {
  const max = records[strained + EQUATION.maxImpulse];
  const wanted = Math.abs(records[strained + EQUATION.impulse] + records[strained + EQUATION.change]);
  if (wanted <= max) return;
  const end = equationsEnd(records, constraint);
  for (let equation = equationAt(constraint, 0); equation < end; equation += EQUATION.stride) {
    const previous = records[equation + EQUATION.impulse];
    records[equation + EQUATION.change] =
      multiplyDivide(previous + records[equation + EQUATION.change], max, wanted) - previous;
  }
}

/** Settles how much of each block equation's speed to stop, and takes what that will do out of the later ones' speeds. */
function forwardSubstitute(records: Float64Array, constraint: number, useBias: boolean): void {
  const rigidCount = records[constraint + JOINT_CONSTRAINT.rigidCount] | 0;
  const blockCount = records[constraint + JOINT_CONSTRAINT.blockCount] | 0;
  const end = equationsEnd(records, constraint);
  for (let index = 0, equation = equationAt(constraint, 0); index < blockCount; index++, equation += EQUATION.stride) {
    const pivot = records[equation + EQUATION.k + index];
    if (pivot < MIN_PIVOT) continue;
    let speed = bounded(records[equation + EQUATION.speed]);
    if (index >= rigidCount) {
      const yielded = effectOf(records[equation + EQUATION.compliance], records[equation + EQUATION.impulse]);
      speed = bounded(speed + yielded - records[equation + EQUATION.low]);
    }
    passOn(records, equation, index, end, -speed, pivot);
    if (useBias && index < rigidCount) {
      const bias = shift(records[equation + EQUATION.low], records[constraint + JOINT_CONSTRAINT.biasRate]);
      speed -= clamp(bias, -MAX_JOINT_BIAS, MAX_JOINT_BIAS);
      // The spring gives up a share of what all the impulses do here: speed ← (1 − s) speed + s K λ, in eliminated
      // form. What it bears only to cancel a motor's or a limit's side effects must not stretch it.
      speed += shift(loadOn(records, constraint, index) - speed, records[constraint + JOINT_CONSTRAINT.softness]);
    }
    records[equation + EQUATION.speed] = speed;
  }
}

/** K λ for one equation, in eliminated form: the speed that the joint's impulses give it. */
export function loadOn(records: Float64Array, constraint: number, index: number): number {
  const equation = equationAt(constraint, index);
  const end = equationsEnd(records, constraint);
  const divisor = Math.max(records[equation + EQUATION.k + index], IMPULSE_ONE);
  const load = sumEffects(records, 0, equation + EQUATION.k + index, equation + EQUATION.impulse, end, divisor);
  return divisor === IMPULSE_ONE ? load : bounded(effectOf(divisor, load));
}

/** (`start` + Σ K λ) ÷ `divisor`, for a row of K from `entry` on, and one field of the equations from `first` to `end`. */
function sumEffects(
  records: Float64Array,
  start: number,
  entry: number,
  first: number,
  end: number,
  divisor: number,
): number {
  let sum = start * IMPULSE_ONE;
  let size = Math.abs(sum);
  for (let at = first, k = entry; at < end; at += EQUATION.stride, k++) {
    sum += records[k] * records[at];
    size += Math.abs(records[k] * records[at]);
  }
  return bounded(
    size < NARROW_PRODUCT / 4 ? divide(sum, divisor) : sumWideEffects(records, start, entry, first, end, divisor),
  );
}

/**
 * Each term is divided first: on a needle, K λ can pass any range though the quotient is small.
 * @cold
 */
function sumWideEffects(
  records: Float64Array,
  start: number,
  entry: number,
  first: number,
  end: number,
  divisor: number,
): number {
  let sum = bounded(multiplyDivide(start, IMPULSE_ONE, divisor));
  for (let at = first, k = entry; at < end; at += EQUATION.stride, k++)
    sum += bounded(multiplyDivide(records[k], records[at], divisor));
  return sum;
}

/** The speed at which a limit may move toward its lower stop, or must move away from it. */
function minSpeed(toStop: number, biasRate: number): number {
  if (toStop <= 0) return toStop;
  return Math.min(shift(toStop, biasRate), MAX_JOINT_BIAS);
}

/**
 * A limit or a drive, by projected Gauss-Seidel. With u = J v − K λ, the speed that it would have without its impulse,
 *   λ ← clamp((clamp(u, low, high) − u) ÷ (K + γ), ±maxImpulse)
 */
function solveSingle(records: Float64Array, constraint: number, index: number, useBias: boolean): void {
  const equation = equationAt(constraint, index);
  const k = records[equation + EQUATION.k + index];
  const previous = records[equation + EQUATION.impulse];
  records[equation + EQUATION.change] = -previous;
  if (k < MIN_PIVOT) return;
  const isLimit = records[equation + EQUATION.kind] === LIMIT;
  const biasRate = useBias ? records[constraint + JOINT_CONSTRAINT.biasRate] : 0;
  const low = isLimit ? minSpeed(records[equation + EQUATION.low], biasRate) : records[equation + EQUATION.low];
  const high = isLimit ? -minSpeed(-records[equation + EQUATION.high], biasRate) : records[equation + EQUATION.high];
  const freeSpeed = bounded(records[equation + EQUATION.speed] - effectOf(k, previous));
  const shortfall = clamp(freeSpeed, low, high) - freeSpeed;
  if (shortfall === 0 && previous === 0) return;
  const isPastStop = isLimit && useBias && (shortfall > 0 ? low > 0 : high < 0);
  const compliance = isPastStop
    ? shift(k, records[constraint + JOINT_CONSTRAINT.softness])
    : records[equation + EQUATION.compliance];
  const max = records[equation + EQUATION.maxImpulse];
  const change = clamp(multiplyDivide(shortfall, IMPULSE_ONE, k + compliance), -max, max) - previous;
  if (change !== 0) passOn(records, equation, index, equationsEnd(records, constraint), change, IMPULSE_ONE);
  records[equation + EQUATION.change] = change;
}

/** Adds what the impulse `factor` ÷ `divisor` of one equation does to the speeds of the later ones, up to `end`. */
function passOn(
  records: Float64Array,
  equation: number,
  index: number,
  end: number,
  factor: number,
  divisor: number,
): void {
  let at = equation + EQUATION.stride + EQUATION.speed;
  let k = equation + EQUATION.k + index + 1;
  // The usual loop has no call in it, which would cost its registers.
  for (; at < end && Math.abs(factor * records[k]) < NARROW_PRODUCT / 2; at += EQUATION.stride, k++)
    records[at] += divide(factor * records[k], divisor);
  for (; at < end; at += EQUATION.stride, k++) records[at] += multiplyDivide(factor, records[k], divisor);
}

/** Finds the changes of the block's impulses, from the last to the first. */
function backSubstitute(records: Float64Array, constraint: number): void {
  const blockCount = records[constraint + JOINT_CONSTRAINT.blockCount] | 0;
  const end = equationsEnd(records, constraint);
  let isInRange = true;
  for (let index = blockCount - 1; index >= 0; index--) {
    const equation = equationAt(constraint, index);
    const pivot = records[equation + EQUATION.k + index];
    const impulse = records[equation + EQUATION.impulse];
    const later = equation + EQUATION.stride + EQUATION.change;
    const speed = records[equation + EQUATION.speed];
    const change =
      0 -
      (pivot < MIN_PIVOT ? impulse : sumEffects(records, speed, equation + EQUATION.k + index + 1, later, end, pivot));
    records[equation + EQUATION.change] = change;
    if (Math.abs(impulse + change) > records[equation + EQUATION.maxImpulse]) isInRange = false;
  }
  for (let index = 0; index < blockCount && !isInRange; index++)
    scaleImpulsesDown(records, constraint, equationAt(constraint, index));
}

/**
 * Solves (K + γ) Δλ = target − J v − γ λ for the drives that follow the block, if there are several and none would pass
 * its `maxImpulse`. A long arm couples them so tightly that one by one they would never settle. Gives the next to solve.
 */
function solveDriveBlock(records: Float64Array, constraint: number): number {
  const first = records[constraint + JOINT_CONSTRAINT.blockCount] | 0;
  const equationCount = records[constraint + JOINT_CONSTRAINT.equationCount] | 0;
  let end = first;
  while (end < equationCount && records[equationAt(constraint, end) + EQUATION.kind] !== LIMIT) end++;
  if (end - first < 2 || !findChanges(changes, records, constraint, first, end - first)) return first;
  for (let index = first; index < end; index++) {
    const equation = equationAt(constraint, index);
    records[equation + EQUATION.change] = changes[index - first];
    passOn(records, equation, index, equationsEnd(records, constraint), changes[index - first], IMPULSE_ONE);
  }
  return end;
}

/** Gaussian elimination. False if some drive repeats another, or would pass its `maxImpulse`. */
function findChanges(
  changes: Float64Array,
  records: Float64Array,
  constraint: number,
  first: number,
  count: number,
): boolean {
  for (let index = 0; index < count; index++) {
    const equation = equationAt(constraint, first + index);
    const kRow = equation + EQUATION.k + first;
    if (records[kRow + index] < MIN_PIVOT) return false;
    for (let other = index; other < count; other++) matrix[index * DRIVE_STRIDE + other] = records[kRow + other];
    matrix[index * DRIVE_STRIDE + count] = 0;
    matrix[index * DRIVE_STRIDE + index] += records[equation + EQUATION.compliance];
    const yielded = effectOf(records[equation + EQUATION.compliance], records[equation + EQUATION.impulse]);
    shortfalls[index] = records[equation + EQUATION.low] - yielded - bounded(records[equation + EQUATION.speed]);
  }
  for (let index = 0; index < count; index++) {
    const diagonal = matrix[index * DRIVE_STRIDE + index];
    if (diagonal < MIN_PIVOT) return false;
    eliminate(matrix, 0, DRIVE_STRIDE, count, index);
    for (let other = index + 1; other < count; other++)
      shortfalls[other] -= bounded(multiplyDivide(shortfalls[index], matrix[index * DRIVE_STRIDE + other], diagonal));
  }
  for (let index = count - 1; index >= 0; index--) {
    const equation = equationAt(constraint, first + index);
    let shortfall = shortfalls[index];
    for (let other = index + 1; other < count; other++)
      shortfall -= bounded(effectOf(matrix[index * DRIVE_STRIDE + other], changes[other]));
    changes[index] = bounded(multiplyDivide(shortfall, IMPULSE_ONE, matrix[index * DRIVE_STRIDE + index]));
    if (Math.abs(records[equation + EQUATION.impulse] + changes[index]) > records[equation + EQUATION.maxImpulse])
      return false;
  }
  return true;
}
