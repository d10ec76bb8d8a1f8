// Solves the equations of one joint. With K = L D Lᵀ from factorize.ts, its block is solved directly:
//   λ ← (1 − s) (λ − K⁻¹ (J v + b))     in the biased pass; s = b = 0 in the other
// Between the forward and the back substitution, motors, springs and limits are solved against the Schur complement.
import { bitLength, clamp, FIXED_ONE, roundFixed, shift, twoTo } from '../../../fixed/rounding.js';
import { isZero, set, Vector } from '../../../fixed/vector.js';
import { multiplyDivide, multiplyShift } from '../../../fixed/wide.js';
import { FIXED_BITS, JOINT_SPRING, MAX_JOINT_BIAS, WARM_START_BIAS_BITS } from '../../constants.js';
import { SPRING_ROLE } from '../../joint-table.js';
import type { SolverBodyRow } from '../solver-body.js';
import { addNonContactVelocity, round18, SOLVER_BODY } from '../solver-body.js';
import { bounded, dotAt, effectOf, NARROW_PRODUCT, powerOf, timesRatio } from './arithmetic.js';
import { eliminate, kRowAt, MIN_PIVOT } from './factorize.js';
import {
  DEGREES_OF_FREEDOM,
  EQUATION,
  equationAt,
  equationsEnd,
  IMPULSE_ONE,
  IMPULSE_TO_VELOCITY,
  JOINT_CONSTRAINT,
  LIMIT,
  RIGID,
} from './layout.js';

/** A ball joint's motor, or a wheel's spring, motor and steering. */
const MAX_DRIVES = 3;

const matrix = new Float64Array(MAX_DRIVES * MAX_DRIVES);
const shortfalls = new Float64Array(MAX_DRIVES);
const changes = new Float64Array(MAX_DRIVES);
const velocities = new Float64Array(DEGREES_OF_FREEDOM);
const linearSum = new Vector();
const deltaVelocity = new Vector();
const angularSumA = new Vector();
const angularSumB = new Vector();

/** With `useBias` the joint is a soft constraint that corrects its errors; without, it only stops motion. */
export function solveEquations(
  records: Float64Array,
  constraint: number,
  solverBodies: Float64Array,
  useBias: boolean,
): void {
  const count = records[constraint + JOINT_CONSTRAINT.equationCount] | 0;
  const blockCount = records[constraint + JOINT_CONSTRAINT.blockCount] | 0;
  readSpeeds(records, constraint, solverBodies, JOINT_CONSTRAINT.bodyA);
  for (let index = 0; index < blockCount; index++) forwardSubstitute(records, constraint, index, useBias);
  for (let index = solveDriveBlock(records, constraint); index < count; index++)
    solveSingle(records, constraint, index, useBias);
  for (let index = blockCount - 1; index >= 0; index--) backSubstitute(records, constraint, index);
  const blockEnd = equationAt(constraint, blockCount);
  for (let equation = equationAt(constraint, 0); equation < blockEnd; equation += EQUATION.stride) {
    if (
      Math.abs(records[equation + EQUATION.impulse] + records[equation + EQUATION.change]) >
      records[equation + EQUATION.maxImpulse]
    )
      scaleImpulsesDown(records, constraint, equation);
  }
  const end = equationAt(constraint, count);
  for (let equation = equationAt(constraint, 0); equation < end; equation += EQUATION.stride)
    records[equation + EQUATION.impulse] += records[equation + EQUATION.change];
  applyImpulses(records, constraint, solverBodies, EQUATION.change);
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

/** Sets each equation's `speed` to J v. The constraint's field `ends` says where in `motions` its bodies' velocities are. */
function readSpeeds(records: Float64Array, constraint: number, motions: Float64Array, ends: number): void {
  const bodyA = records[constraint + ends] | 0;
  const bodyB = records[constraint + ends + 1] | 0;
  let fastest = 0;
  for (let axis = 0; axis < 3; axis++) {
    // The linear parts of A and B differ only in sign, so B's serves for both.
    const spinA = round18(motions[bodyA + SOLVER_BODY.spin + axis]);
    const velocity =
      round18(motions[bodyB + axis] - motions[bodyA + axis]) +
      records[constraint + JOINT_CONSTRAINT.centripetal + axis];
    const spinB = round18(motions[bodyB + SOLVER_BODY.spin + axis]);
    velocities[3 + axis] = spinA;
    velocities[6 + axis] = velocity;
    velocities[9 + axis] = spinB;
    fastest += Math.abs(spinA) + Math.abs(velocity) + Math.abs(spinB);
  }
  const end = equationsEnd(records, constraint);
  for (let equation = equationAt(constraint, 0); equation < end; equation += EQUATION.stride) {
    const at = equation + EQUATION.jacobian;
    records[equation + EQUATION.speed] =
      records[equation + EQUATION.maxJacobian] * fastest < 2 * NARROW_PRODUCT
        ? roundFixed(
            dotAt(records, at + 3, velocities, 3) +
              dotAt(records, at + 6, velocities, 6) +
              dotAt(records, at + 9, velocities, 9),
          )
        : wideSpeed(records, equation, velocities);
  }
}

function wideSpeed(records: Float64Array, equation: number, velocities: Float64Array): number {
  let sum = 0;
  for (let freedom = 3; freedom < DEGREES_OF_FREEDOM; freedom++)
    sum += multiplyShift(records[equation + freedom], velocities[freedom], 1 / FIXED_ONE);
  return sum;
}

/** The power Σ λ (J v − target speed) × `scale`, for the velocities after the warm start or before it. */
export function equationsPower(
  records: Float64Array,
  constraint: number,
  solverBodies: Float64Array,
  isWarm: boolean,
  scale: number,
): number {
  const biasRate = JOINT_SPRING.biasRate * twoTo(-WARM_START_BIAS_BITS);
  let power = 0;
  readSpeeds(
    records,
    constraint,
    isWarm ? solverBodies : records,
    isWarm ? JOINT_CONSTRAINT.bodyA : JOINT_CONSTRAINT.jointedBodies,
  );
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
  const end = equationsEnd(records, constraint);
  for (let equation = equationAt(constraint, 0); equation < end; equation += EQUATION.stride) {
    const previous = records[equation + EQUATION.impulse];
    records[equation + EQUATION.change] =
      multiplyDivide(previous + records[equation + EQUATION.change], max, wanted) - previous;
  }
}

/** Settles how much of a block equation's speed to stop, and takes what that will do out of the later ones' speeds. */
function forwardSubstitute(records: Float64Array, constraint: number, index: number, useBias: boolean): void {
  const equation = equationAt(constraint, index);
  const kRow = kRowAt(records, constraint, index);
  const rigidCount = records[constraint + JOINT_CONSTRAINT.rigidCount] | 0;
  if (records[kRow + index] < MIN_PIVOT) return;
  const speed = bounded(records[equation + EQUATION.speed]);
  let softened = speed;
  if (index >= rigidCount) {
    const yielded = effectOf(records[equation + EQUATION.compliance], records[equation + EQUATION.impulse]);
    softened = bounded(speed + yielded - records[equation + EQUATION.low]);
  } else if (useBias) {
    softened -= clamp(
      shift(records[equation + EQUATION.low], records[constraint + JOINT_CONSTRAINT.biasRate]),
      -MAX_JOINT_BIAS,
      MAX_JOINT_BIAS,
    );
    // The spring gives up a share of what all the impulses do here: speed ← (1 − s) speed + s K λ, in eliminated
    // form. What it bears only to cancel a motor's or a limit's side effects must not stretch it.
    softened += shift(loadOn(records, constraint, index) - softened, records[constraint + JOINT_CONSTRAINT.softness]);
  }
  records[equation + EQUATION.speed] = softened;
  for (let other = index + 1; other < records[constraint + JOINT_CONSTRAINT.equationCount]; other++) {
    const passed = index < rigidCount ? speed : softened;
    records[equationAt(constraint, other) + EQUATION.speed] -= timesRatio(
      passed,
      records[kRow + other],
      records[kRow + index],
    );
  }
}

/** K λ for one equation, in eliminated form: the speed that the joint's impulses give it. */
export function loadOn(records: Float64Array, constraint: number, index: number): number {
  const kRow = kRowAt(records, constraint, index);
  let speed = 0;
  for (let other = index; other < records[constraint + JOINT_CONSTRAINT.equationCount]; other++)
    speed += effectOf(records[kRow + other], records[equationAt(constraint, other) + EQUATION.impulse]);
  return bounded(speed);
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
  const kRow = kRowAt(records, constraint, index);
  const k = records[kRow + index];
  const previous = records[equation + EQUATION.impulse];
  records[equation + EQUATION.change] = -previous;
  if (k < MIN_PIVOT) return;
  const isLimit = records[equation + EQUATION.kind] === LIMIT;
  const biasRate = useBias ? records[constraint + JOINT_CONSTRAINT.biasRate] : 0;
  const low = isLimit ? minSpeed(records[equation + EQUATION.low], biasRate) : records[equation + EQUATION.low];
  const high = isLimit ? -minSpeed(-records[equation + EQUATION.high], biasRate) : records[equation + EQUATION.high];
  const freeSpeed = bounded(records[equation + EQUATION.speed] - effectOf(k, previous));
  const shortfall = clamp(freeSpeed, low, high) - freeSpeed;
  const isPastStop = isLimit && useBias && (shortfall > 0 ? low > 0 : high < 0);
  const compliance = isPastStop
    ? shift(k, records[constraint + JOINT_CONSTRAINT.softness])
    : records[equation + EQUATION.compliance];
  const max = records[equation + EQUATION.maxImpulse];
  const change = clamp(timesRatio(shortfall, IMPULSE_ONE, k + compliance), -max, max) - previous;
  records[equation + EQUATION.change] = change;
  for (let other = index + 1; other < records[constraint + JOINT_CONSTRAINT.equationCount] && change !== 0; other++) {
    records[equationAt(constraint, other) + EQUATION.speed] += effectOf(records[kRow + other], change);
  }
}

function backSubstitute(records: Float64Array, constraint: number, index: number): void {
  const equation = equationAt(constraint, index);
  const kRow = kRowAt(records, constraint, index);
  const diagonal = records[kRow + index];
  records[equation + EQUATION.change] = -records[equation + EQUATION.impulse];
  if (diagonal < MIN_PIVOT) return;
  let speed = records[equation + EQUATION.speed];
  for (let other = index + 1; other < records[constraint + JOINT_CONSTRAINT.equationCount]; other++) {
    speed += effectOf(records[kRow + other], records[equationAt(constraint, other) + EQUATION.change]);
  }
  records[equation + EQUATION.change] = bounded(timesRatio(bounded(-speed), IMPULSE_ONE, diagonal));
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
    const kRow = kRowAt(records, constraint, index);
    const change = changes[index - first];
    records[equationAt(constraint, index) + EQUATION.change] = change;
    for (let limit = end; limit < equationCount; limit++)
      records[equationAt(constraint, limit) + EQUATION.speed] += effectOf(records[kRow + limit], change);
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
    const kRow = kRowAt(records, constraint, first + index) + first;
    if (records[kRow + index] < MIN_PIVOT) return false;
    for (let other = index; other < count; other++) matrix[index * count + other] = records[kRow + other];
    matrix[index * count + index] += records[equation + EQUATION.compliance];
    const yielded = effectOf(records[equation + EQUATION.compliance], records[equation + EQUATION.impulse]);
    shortfalls[index] = records[equation + EQUATION.low] - yielded - bounded(records[equation + EQUATION.speed]);
  }
  for (let index = 0; index < count; index++) {
    const diagonal = matrix[index * count + index];
    if (diagonal < MIN_PIVOT) return false;
    eliminate(matrix, 0, count, index);
    for (let other = index + 1; other < count; other++)
      shortfalls[other] -= bounded(timesRatio(shortfalls[index], matrix[index * count + other], diagonal));
  }
  for (let index = count - 1; index >= 0; index--) {
    const equation = equationAt(constraint, first + index);
    let shortfall = shortfalls[index];
    for (let other = index + 1; other < count; other++)
      shortfall -= bounded(effectOf(matrix[index * count + other], changes[other]));
    changes[index] = bounded(timesRatio(shortfall, IMPULSE_ONE, matrix[index * count + index]));
    if (Math.abs(records[equation + EQUATION.impulse] + changes[index]) > records[equation + EQUATION.maxImpulse])
      return false;
  }
  return true;
}

/**
 * v ← v + M⁻¹Jᵀ λ, for the impulses in this `field` of each equation. Jᵀ λ is summed before it meets the inertia, since
 * each term alone could spin a needle past any range.
 */
export function applyImpulses(
  records: Float64Array,
  constraint: number,
  solverBodies: Float64Array,
  field: number,
): void {
  const end = equationsEnd(records, constraint);
  set(linearSum, 0, 0, 0);
  set(angularSumA, 0, 0, 0);
  set(angularSumB, 0, 0, 0);
  for (let equation = equationAt(constraint, 0); equation < end; equation += EQUATION.stride) {
    const at = equation + EQUATION.jacobian;
    const largest = records[equation + EQUATION.maxJacobian];
    // A large impulse goes in digits, each with as many of its bits as J can multiply.
    for (let rest = records[equation + field]; rest !== 0; ) {
      const size = Math.abs(rest);
      const unit = size * largest < NARROW_PRODUCT ? 1 : twoTo(bitLength(size) + bitLength(largest) - 52);
      const digit = shift(rest, 1 / unit);
      const scale = unit / FIXED_ONE;
      rest -= digit * unit;
      angularSumA.x += shift(records[at + 3] * digit, scale);
      angularSumA.y += shift(records[at + 4] * digit, scale);
      angularSumA.z += shift(records[at + 5] * digit, scale);
      linearSum.x += shift(records[at + 6] * digit, scale);
      linearSum.y += shift(records[at + 7] * digit, scale);
      linearSum.z += shift(records[at + 8] * digit, scale);
      angularSumB.x += shift(records[at + 9] * digit, scale);
      angularSumB.y += shift(records[at + 10] * digit, scale);
      angularSumB.z += shift(records[at + 11] * digit, scale);
    }
  }
  applyToSide(records, constraint, solverBodies, 0, linearSum, angularSumA);
  applyToSide(records, constraint, solverBodies, 1, linearSum, angularSumB);
}

/** v ← v ± p ÷ m and ω ← ω + W L, for the sums p and L of the impulses. It uses up `angular`, in digits that W can multiply. */
function applyToSide(
  records: Float64Array,
  constraint: number,
  solverBodies: Float64Array,
  side: number,
  linear: Vector,
  angular: Vector,
): void {
  const scale = records[constraint + JOINT_CONSTRAINT.scaleA + side] * IMPULSE_TO_VELOCITY;
  if (scale === 0) return;
  const body: SolverBodyRow = records[constraint + JOINT_CONSTRAINT.bodyA + side] | 0;
  const sign = 2 * side - 1;
  deltaVelocity.x = deltaVelocityOf(linear.x, sign * solverBodies[body + SOLVER_BODY.inverseMass], scale);
  deltaVelocity.y = deltaVelocityOf(linear.y, sign * solverBodies[body + SOLVER_BODY.inverseMass + 1], scale);
  deltaVelocity.z = deltaVelocityOf(linear.z, sign * solverBodies[body + SOLVER_BODY.inverseMass + 2], scale);
  addNonContactVelocity(solverBodies, body + SOLVER_BODY.velocity, deltaVelocity);

  const at = body + SOLVER_BODY.inverseInertia;
  set(deltaVelocity, 0, 0, 0);
  while (!isZero(angular)) {
    const size = Math.abs(angular.x) + Math.abs(angular.y) + Math.abs(angular.z);
    const unit = twoTo(Math.max(bitLength(size) - FIXED_BITS, 0));
    const x = shift(angular.x, 1 / unit);
    const y = shift(angular.y, 1 / unit);
    const z = shift(angular.z, 1 / unit);
    const toSpin = scale * unit * solverBodies[body + SOLVER_BODY.inertiaScale] * FIXED_ONE;
    angular.x -= x * unit;
    angular.y -= y * unit;
    angular.z -= z * unit;
    deltaVelocity.x += shift(solverBodies[at] * x + solverBodies[at + 1] * y + solverBodies[at + 2] * z, toSpin);
    deltaVelocity.y += shift(solverBodies[at + 3] * x + solverBodies[at + 4] * y + solverBodies[at + 5] * z, toSpin);
    deltaVelocity.z += shift(solverBodies[at + 6] * x + solverBodies[at + 7] * y + solverBodies[at + 8] * z, toSpin);
  }
  addNonContactVelocity(solverBodies, body + SOLVER_BODY.spin, deltaVelocity);
}

/** @inline */
function deltaVelocityOf(impulse: number, inverseMass: number, scale: number): number {
  const high = roundFixed(impulse);
  return shift(inverseMass * high, scale * FIXED_ONE) + shift(inverseMass * (impulse - high * FIXED_ONE), scale);
}
