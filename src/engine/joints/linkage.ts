// Solves the rows of one joint together. The rigid rows are eliminated from the coupling matrix, so that a motor or a
// limit feels the body as the joint holds it, however long its lever; the others are then solved one by one.
import { bitLength, clamp, FIXED_ONE, roundFixed, shift, twoTo } from '../../fixed/rounding.js';
import { multiplyDivide, multiplyShift, squareRoot } from '../../fixed/wide.js';
import { FIXED_BITS, JOINT_PULL_SPEED, SERVO_GAIN } from '../constants.js';
import { round18, SLOT } from '../solver/memory.js';
import { NARROW_PRODUCT, timesRatio } from './arithmetic.js';
import { applyChanges } from './impulses.js';
import { DRIVE, FREEDOMS, IMPULSE_ONE, LIMIT, LINKAGE, ROW, rowAt, SERVO_DRIVE } from './memory.js';
import { JOINT_IMPULSE_BITS } from './table.js';

const MOST_COUPLING = 0x4_0000_0000_0000;
/** Speeds and impulses are held to this on the way to a solution. Only a torn or a jammed joint comes near it. */
const MOST_TRIAL = 0x2_0000_0000_0000;
/** A row that is left with less coupling than this repeats another, or lies on a locked axis. */
const LEAST_PIVOT = 32;
/** An impulse is at most 2^12 m/s, and at most 2^20 m/s once it is multiplied by its arm ÷ L. */
const MOST_IMPULSE_BITS = 12 + JOINT_IMPULSE_BITS;
const MOST_MOMENT_BITS = 20 + JOINT_IMPULSE_BITS + FIXED_BITS;

const SERVO_ARRIVAL_SPEED = FIXED_ONE / 256;

const velocities = new Float64Array(FREEDOMS);

/** @inline */
function bounded(trial: number): number {
  return Math.abs(trial) <= MOST_TRIAL ? trial : Math.sign(trial) * MOST_TRIAL;
}

/**
 * The change of speed that an impulse makes through a coupling.
 * @inline
 */
function effectOf(coupling: number, impulse: number): number {
  const product = coupling * impulse;
  return Math.abs(product) < NARROW_PRODUCT
    ? shift(product, 1 / IMPULSE_ONE)
    : timesRatio(impulse, coupling, IMPULSE_ONE);
}

/** Where the row `index` of the coupling matrix starts. Only the part from the diagonal rightward is kept. */
function couplingsAt(rows: Float64Array, linkage: number, index: number): number {
  const count = rows[linkage + LINKAGE.rowCount] | 0;
  return rowAt(linkage, count) + index * count;
}

/** The room that a joint with this many rows takes. */
export function linkageWidth(rowCount: number): number {
  return rowAt(0, rowCount) + rowCount * rowCount;
}

/** Works out the couplings of freshly written rows, and eliminates the rigid ones. */
export function factorize(rows: Float64Array, linkage: number): void {
  const count = rows[linkage + LINKAGE.rowCount] | 0;
  const matrix = couplingsAt(rows, linkage, 0);
  for (let index = 0; index < count; index++) {
    const row = rowAt(linkage, index);
    const effortBits = Math.min(MOST_IMPULSE_BITS, MOST_MOMENT_BITS - bitLength(rows[row + ROW.largestJacobian]));
    rows[row + ROW.effort] = Math.min(rows[row + ROW.effort], twoTo(effortBits));
    for (let other = index; other < count; other++)
      couple(rows, linkage, rowAt(linkage, other), row, matrix + index * count + other);
  }

  for (let pivot = 0; pivot < rows[linkage + LINKAGE.rigidCount]; pivot++) eliminate(rows, matrix, count, pivot);
  for (let index = rows[linkage + LINKAGE.rigidCount] | 0; index < count; index++) {
    if (rows[rowAt(linkage, index) + ROW.kind] === SERVO_DRIVE)
      aimServo(rows, rowAt(linkage, index), matrix + index * count + index);
  }
}

/** @inline */
function dotAt(a: Float64Array, atA: number, b: Float64Array, atB: number): number {
  return a[atA] * b[atB] + a[atA + 1] * b[atB + 1] + a[atA + 2] * b[atB + 2];
}

/** Writes to `out` how much a unit impulse on the row `pushed` changes the speed of `row`. */
function couple(rows: Float64Array, linkage: number, row: number, pushed: number, out: number): void {
  const isNarrow = rows[row + ROW.largestJacobian] * rows[pushed + ROW.largestResponse] < 2 * NARROW_PRODUCT;
  const isLinear = rows[row + ROW.isAngular] + rows[pushed + ROW.isAngular] === 0;
  let coupling = 0;
  for (let side = 0; side < 2; side++) {
    const scale = rows[linkage + LINKAGE.scaleA + side] / FIXED_ONE;
    if (scale === 0) continue;
    const jacobian = row + ROW.jacobian + 6 * side;
    const response = pushed + ROW.response + 6 * side;
    const linear = isLinear ? dotAt(rows, jacobian, rows, response) : 0;
    coupling += isNarrow
      ? shift(linear + dotAt(rows, jacobian + 3, rows, response + 3), scale)
      : wideCoupling(rows, jacobian, response, scale);
  }
  rows[out] = clamp(coupling, -MOST_COUPLING, MOST_COUPLING);
}

function wideCoupling(rows: Float64Array, jacobian: number, response: number, scale: number): number {
  let sum = 0;
  for (let freedom = 0; freedom < 6; freedom++)
    sum += multiplyShift(rows[jacobian + freedom], rows[response + freedom], scale);
  return sum;
}

function eliminate(rows: Float64Array, matrix: number, count: number, pivot: number): void {
  const pivotRow = matrix + pivot * count;
  const diagonal = rows[pivotRow + pivot];
  if (diagonal < LEAST_PIVOT) return;
  for (let index = pivot + 1; index < count; index++) {
    const factor = rows[pivotRow + index];
    for (let other = index; other < count && factor !== 0; other++) {
      const at = matrix + index * count + other;
      // Rounding can leave a tiny pivot beside large couplings, and their quotient without meaning.
      rows[at] = clamp(rows[at] - timesRatio(factor, rows[pivotRow + other], diagonal), -MOST_COUPLING, MOST_COUPLING);
    }
  }
}

/** A servo closes a share of its error in each sub-step, but never faster than it can brake: v² ≤ a × distance. */
function aimServo(rows: Float64Array, row: number, diagonal: number): void {
  const distance = Math.abs(rows[row + ROW.low]);
  const coupling = Math.max(rows[diagonal], 1);
  const effort = Math.min(rows[row + ROW.effort], timesRatio(twoTo(31), IMPULSE_ONE, coupling));
  const braking = squareRoot(effectOf(coupling, effort)) * squareRoot(distance);
  const speed = Math.sign(rows[row + ROW.low]) * Math.min(shift(distance, SERVO_GAIN), braking, rows[row + ROW.high]);
  // One that has all but arrived no longer keeps its bodies awake.
  if (Math.abs(speed) === rows[row + ROW.high] || Math.abs(speed) > SERVO_ARRIVAL_SPEED) rows[row + ROW.kind] = DRIVE;
  rows[row + ROW.low] = rows[row + ROW.high] = speed;
}

function readSpeeds(rows: Float64Array, linkage: number, slots: Float64Array): void {
  const slotA = rows[linkage + LINKAGE.slotA] | 0;
  const slotB = rows[linkage + LINKAGE.slotB] | 0;
  let fastest = 0;
  for (let axis = 0; axis < 3; axis++) {
    // The linear parts of A and B differ only in sign, so B's serves for both.
    const spinA = round18(slots[slotA + SLOT.spin + axis]);
    const velocity = round18(slots[slotB + axis] - slots[slotA + axis]);
    const spinB = round18(slots[slotB + SLOT.spin + axis]);
    velocities[3 + axis] = spinA;
    velocities[6 + axis] = velocity;
    velocities[9 + axis] = spinB;
    fastest += Math.abs(spinA) + Math.abs(velocity) + Math.abs(spinB);
  }
  const end = rowAt(linkage, rows[linkage + LINKAGE.rowCount] | 0);
  for (let row = rowAt(linkage, 0); row < end; row += ROW.stride) {
    const at = row + ROW.jacobian;
    rows[row + ROW.speed] =
      rows[row + ROW.largestJacobian] * fastest < 2 * NARROW_PRODUCT
        ? roundFixed(
            dotAt(rows, at + 3, velocities, 3) +
              dotAt(rows, at + 6, velocities, 6) +
              dotAt(rows, at + 9, velocities, 9),
          )
        : wideSpeed(rows, row);
  }
}

function wideSpeed(rows: Float64Array, row: number): number {
  let sum = 0;
  for (let freedom = 3; freedom < FREEDOMS; freedom++)
    sum += multiplyShift(rows[row + freedom], velocities[freedom], 1 / FIXED_ONE);
  return sum;
}

/** With `pullsBack` the joint is a stiff damped spring that mends its errors; without, it only stops motion. */
export function solveLinkage(rows: Float64Array, linkage: number, slots: Float64Array, pullsBack: boolean): void {
  const count = rows[linkage + LINKAGE.rowCount] | 0;
  const rigidCount = rows[linkage + LINKAGE.rigidCount] | 0;
  readSpeeds(rows, linkage, slots);
  for (let index = 0; index < rigidCount; index++) passOn(rows, linkage, index, pullsBack);
  for (let index = rigidCount; index < count; index++) solveLooseRow(rows, linkage, index, pullsBack);
  for (let index = rigidCount - 1; index >= 0; index--) solveRigidRow(rows, linkage, index);
  for (let row = rowAt(linkage, 0); row < rowAt(linkage, rigidCount); row += ROW.stride) {
    if (Math.abs(rows[row + ROW.impulse] + rows[row + ROW.change]) > rows[row + ROW.effort]) weaken(rows, linkage, row);
  }
  for (let row = rowAt(linkage, 0); row < rowAt(linkage, count); row += ROW.stride)
    rows[row + ROW.impulse] += rows[row + ROW.change];
  applyChanges(rows, linkage, slots);
}

/** Scales all the new impulses so that one row's is within its range. They cancel each other, so none is cut alone. */
function weaken(rows: Float64Array, linkage: number, strained: number): void {
  const most = rows[strained + ROW.effort];
  const wanted = Math.abs(rows[strained + ROW.impulse] + rows[strained + ROW.change]);
  for (let row = rowAt(linkage, 0); row < rowAt(linkage, rows[linkage + LINKAGE.rowCount] | 0); row += ROW.stride) {
    const former = rows[row + ROW.impulse];
    rows[row + ROW.change] = multiplyDivide(former + rows[row + ROW.change], most, wanted) - former;
  }
}

/** Settles how much of a rigid row's speed to stop, and takes what that will do out of the later rows' speeds. */
function passOn(rows: Float64Array, linkage: number, index: number, pullsBack: boolean): void {
  const row = rowAt(linkage, index);
  const couplings = couplingsAt(rows, linkage, index);
  const rigidCount = rows[linkage + LINKAGE.rigidCount] | 0;
  if (rows[couplings + index] < LEAST_PIVOT) return;
  let speed = bounded(rows[row + ROW.speed]);
  let softened = speed;
  if (pullsBack) {
    speed -= clamp(shift(rows[row + ROW.low], rows[linkage + LINKAGE.bias]), -JOINT_PULL_SPEED, JOINT_PULL_SPEED);
    // The spring gives up a share of what all the impulses do to this row: speed ← (1 − s) speed + s K λ, in eliminated
    // form. What it bears only to cancel a motor's or a limit's side effects must not stretch it.
    let held = 0;
    for (let other = index; other < rows[linkage + LINKAGE.rowCount]; other++) {
      held += effectOf(rows[couplings + other], rows[rowAt(linkage, other) + ROW.impulse]);
    }
    softened = speed + shift(bounded(held) - speed, rows[linkage + LINKAGE.softness]);
  }
  rows[row + ROW.speed] = softened;
  for (let other = index + 1; other < rows[linkage + LINKAGE.rowCount]; other++) {
    const passed = other < rigidCount ? speed : softened;
    rows[rowAt(linkage, other) + ROW.speed] -= timesRatio(passed, rows[couplings + other], rows[couplings + index]);
  }
}

/** The speed at which a row may move toward its lower stop, or must move away from it. */
function leastSpeed(toStop: number, bias: number): number {
  if (toStop <= 0) return toStop;
  return Math.min(shift(toStop, bias), JOINT_PULL_SPEED);
}

function solveLooseRow(rows: Float64Array, linkage: number, index: number, pullsBack: boolean): void {
  const row = rowAt(linkage, index);
  const couplings = couplingsAt(rows, linkage, index);
  const coupling = rows[couplings + index];
  const former = rows[row + ROW.impulse];
  rows[row + ROW.change] = -former;
  if (coupling < LEAST_PIVOT) return;
  const isLimit = rows[row + ROW.kind] === LIMIT;
  const bias = pullsBack ? rows[linkage + LINKAGE.bias] : 0;
  const low = isLimit ? leastSpeed(rows[row + ROW.low], bias) : rows[row + ROW.low];
  const high = isLimit ? -leastSpeed(-rows[row + ROW.high], bias) : rows[row + ROW.high];
  const freeSpeed = bounded(rows[row + ROW.speed] - effectOf(coupling, former));
  const shortfall = clamp(freeSpeed, low, high) - freeSpeed;
  const isPastStop = isLimit && pullsBack && (shortfall > 0 ? low > 0 : high < 0);
  const compliance = isPastStop ? shift(coupling, rows[linkage + LINKAGE.softness]) : rows[row + ROW.compliance];
  const most = rows[row + ROW.effort];
  const change = clamp(timesRatio(shortfall, IMPULSE_ONE, coupling + compliance), -most, most) - former;
  rows[row + ROW.change] = change;
  for (let other = index + 1; other < rows[linkage + LINKAGE.rowCount] && change !== 0; other++) {
    rows[rowAt(linkage, other) + ROW.speed] += effectOf(rows[couplings + other], change);
  }
}

function solveRigidRow(rows: Float64Array, linkage: number, index: number): void {
  const row = rowAt(linkage, index);
  const couplings = couplingsAt(rows, linkage, index);
  const diagonal = rows[couplings + index];
  rows[row + ROW.change] = -rows[row + ROW.impulse];
  if (diagonal < LEAST_PIVOT) return;
  let speed = rows[row + ROW.speed];
  for (let other = index + 1; other < rows[linkage + LINKAGE.rowCount]; other++) {
    speed += effectOf(rows[couplings + other], rows[rowAt(linkage, other) + ROW.change]);
  }
  rows[row + ROW.change] = bounded(timesRatio(bounded(-speed), IMPULSE_ONE, diagonal));
}
