// Solves the rows of one joint together. The rigid rows are eliminated from the coupling matrix, so that a motor or a
// limit feels the body as the joint holds it, however long its lever; the others are then solved one by one.
import { bitLength, clamp, FIXED_ONE, shift, twoTo } from '../../fixed/rounding.js';
import { multiplyDivide, multiplyShift, squareRoot } from '../../fixed/wide.js';
import { JOINT_PULL_SPEED, SERVO_GAIN } from '../constants.js';
import { round18, SLOT, SUM_BITS, saturated } from '../solver/memory.js';
import { DRIVE, FREEDOMS, LIMIT, LINKAGE, MOST_ROWS, ROW, rowAt, SERVO_DRIVE } from './memory.js';
import { JOINT_IMPULSE_BITS } from './table.js';

const MOST_COUPLING = 0x4_0000_0000_0000;
const IMPULSE_ONE = twoTo(JOINT_IMPULSE_BITS);
/** From response × impulse to a solver velocity. */
const TO_VELOCITY = twoTo(SUM_BITS - 20 - JOINT_IMPULSE_BITS);
/** A row that is left with less coupling than this repeats another, or lies on a locked axis. */
const LEAST_PIVOT = 32;
/** 2^12 m/s: the most that one impulse may be, or may do. */
const MOST_EFFECT_BITS = 12;

const SERVO_ARRIVAL_SPEED = FIXED_ONE / 256;

const velocities = new Float64Array(FREEDOMS);

/** Where the row `index` of the coupling matrix starts. Only the part from the diagonal rightward is kept. */
function couplingsAt(rows: Float64Array, linkage: number, index: number): number {
  const count = rows[linkage + LINKAGE.rowCount] | 0;
  return rowAt(linkage, count) + index * count;
}

/** The room that a joint with this many rows takes. */
export function linkageWidth(rowCount = MOST_ROWS): number {
  return rowAt(0, rowCount) + rowCount * rowCount;
}

/** Works out the couplings of freshly written rows, and eliminates the rigid ones. */
export function factorize(rows: Float64Array, linkage: number): void {
  const count = rows[linkage + LINKAGE.rowCount] | 0;
  const matrix = couplingsAt(rows, linkage, 0);
  for (let index = 0; index < count; index++) {
    const response = rowAt(linkage, index) + ROW.response;
    limitEffort(rows, rowAt(linkage, index));

    for (let other = index; other < count; other++)
      couple(rows, linkage, rowAt(linkage, other), response, matrix + index * count + other);
  }

  for (let pivot = 0; pivot < rows[linkage + LINKAGE.rigidCount]; pivot++) eliminate(rows, matrix, count, pivot);
  for (let index = rows[linkage + LINKAGE.rigidCount] | 0; index < count; index++) {
    if (rows[rowAt(linkage, index) + ROW.kind] === SERVO_DRIVE)
      aimServo(rows, rowAt(linkage, index), matrix + index * count + index);
  }
}

function limitEffort(rows: Float64Array, row: number): void {
  let largest = FIXED_ONE;
  for (let freedom = 0; freedom < FREEDOMS; freedom++)
    largest = Math.max(largest, Math.abs(rows[row + ROW.response + freedom]));
  rows[row + ROW.effort] = Math.min(
    rows[row + ROW.effort],
    twoTo(MOST_EFFECT_BITS + JOINT_IMPULSE_BITS + 21 - bitLength(largest)),
  );
}

function couple(rows: Float64Array, linkage: number, row: number, response: number, out: number): void {
  let coupling = 0;
  for (let side = 0; side < 2; side++) {
    const scale = rows[linkage + LINKAGE.scaleA + side] / FIXED_ONE;
    if (scale === 0) continue;
    let sum = 0;
    let bound = 0;
    for (let freedom = 6 * side; freedom < 6 * side + 6; freedom++) {
      const product = rows[row + freedom] * rows[response + freedom];
      sum += product;
      bound += Math.abs(product);
    }
    coupling +=
      bound < 0x10_0000_0000_0000 ? shift(sum, scale) : wideCoupling(rows, row + 6 * side, response + 6 * side, scale);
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
      rows[at] = clamp(
        rows[at] - multiplyDivide(factor, rows[pivotRow + other], diagonal),
        -MOST_COUPLING,
        MOST_COUPLING,
      );
    }
  }
}

/** A servo closes a share of its error in each sub-step, but never faster than it can brake: v² ≤ a × distance. */
function aimServo(rows: Float64Array, row: number, diagonal: number): void {
  const distance = Math.abs(rows[row + ROW.low]);
  const coupling = Math.max(rows[diagonal], 1);
  const effort = Math.min(rows[row + ROW.effort], multiplyDivide(IMPULSE_ONE, twoTo(31), coupling));
  const braking = squareRoot(multiplyShift(effort, coupling, 1 / IMPULSE_ONE)) * squareRoot(distance);
  const speed = Math.sign(rows[row + ROW.low]) * Math.min(shift(distance, SERVO_GAIN), braking, rows[row + ROW.high]);
  // One that has all but arrived no longer keeps its bodies awake.
  if (Math.abs(speed) === rows[row + ROW.high] || Math.abs(speed) > SERVO_ARRIVAL_SPEED) rows[row + ROW.kind] = DRIVE;
  rows[row + ROW.low] = rows[row + ROW.high] = speed;
}

/** Applies the `column` of each row, its impulse or its change. The contacts' warm start must not repeat it. */
export function applyImpulses(rows: Float64Array, linkage: number, slots: Float64Array, column: number): void {
  const end = rowAt(linkage, rows[linkage + LINKAGE.rowCount] | 0);
  for (let side = 0; side < 2; side++) {
    const slot = rows[linkage + LINKAGE.slotA + side] | 0;
    const scale = rows[linkage + LINKAGE.scaleA + side] * TO_VELOCITY;
    for (let freedom = 0; freedom < 6 && scale !== 0; freedom++) {
      let change = 0;
      for (let row = rowAt(linkage, 0); row < end; row += ROW.stride) {
        change += multiplyShift(rows[row + ROW.response + 6 * side + freedom], rows[row + column], scale);
      }
      const velocity = saturated(slots[slot + freedom] + change);
      slots[slot + SLOT.unpushed + freedom] += velocity - slots[slot + freedom];
      slots[slot + freedom] = velocity;
    }
  }
}

function readSpeeds(rows: Float64Array, linkage: number, slots: Float64Array): void {
  const slotA = rows[linkage + LINKAGE.slotA] | 0;
  const slotB = rows[linkage + LINKAGE.slotB] | 0;
  for (let freedom = 0; freedom < 6; freedom++) {
    // The linear parts of A and B differ only in sign, so B's serves for both.
    velocities[freedom] = freedom < 3 ? 0 : round18(slots[slotA + freedom]);
    velocities[6 + freedom] = round18(slots[slotB + freedom] - (freedom < 3 ? slots[slotA + freedom] : 0));
  }
  const end = rowAt(linkage, rows[linkage + LINKAGE.rowCount] | 0);
  for (let row = rowAt(linkage, 0); row < end; row += ROW.stride) {
    let sum = 0;
    let bound = 0;
    for (let freedom = 3; freedom < FREEDOMS; freedom++) {
      const product = rows[row + freedom] * velocities[freedom];
      sum += product;
      bound += Math.abs(product);
    }
    rows[row + ROW.speed] = bound < 0x10_0000_0000_0000 ? shift(sum, 1 / FIXED_ONE) : wideSpeed(rows, row);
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
  for (let row = rowAt(linkage, 0); row < rowAt(linkage, count); row += ROW.stride) {
    const impulse = clamp(
      rows[row + ROW.impulse] + rows[row + ROW.change],
      -rows[row + ROW.effort],
      rows[row + ROW.effort],
    );
    rows[row + ROW.change] = impulse - rows[row + ROW.impulse];
    rows[row + ROW.impulse] = impulse;
  }
  applyImpulses(rows, linkage, slots, ROW.change);
}

/** Settles how much of a rigid row's speed to stop, and takes what that will do out of the later rows' speeds. */
function passOn(rows: Float64Array, linkage: number, index: number, pullsBack: boolean): void {
  const row = rowAt(linkage, index);
  const couplings = couplingsAt(rows, linkage, index);
  const rigidCount = rows[linkage + LINKAGE.rigidCount] | 0;
  if (rows[couplings + index] < LEAST_PIVOT) return;
  let speed = rows[row + ROW.speed];
  let softened = speed;
  if (pullsBack) {
    speed -= clamp(shift(rows[row + ROW.low], rows[linkage + LINKAGE.bias]), -JOINT_PULL_SPEED, JOINT_PULL_SPEED);
    // The spring gives up a share of its whole impulse: speed ← (1 − s) speed + s K λ, in eliminated form.
    let held = 0;
    for (let other = index; other < rigidCount; other++) {
      held += multiplyShift(rows[couplings + other], rows[rowAt(linkage, other) + ROW.impulse], 1 / IMPULSE_ONE);
    }
    softened = speed + shift(held - speed, rows[linkage + LINKAGE.softness]);
  }
  rows[row + ROW.speed] = softened;
  for (let other = index + 1; other < rows[linkage + LINKAGE.rowCount]; other++) {
    const passed = other < rigidCount ? speed : softened;
    rows[rowAt(linkage, other) + ROW.speed] -= multiplyDivide(rows[couplings + other], passed, rows[couplings + index]);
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
  const freeSpeed = rows[row + ROW.speed] - multiplyShift(coupling, former, 1 / IMPULSE_ONE);
  const shortfall = clamp(freeSpeed, low, high) - freeSpeed;
  const isPastStop = isLimit && pullsBack && (shortfall > 0 ? low > 0 : high < 0);
  const compliance = isPastStop ? shift(coupling, rows[linkage + LINKAGE.softness]) : rows[row + ROW.compliance];
  const most = rows[row + ROW.effort];
  const change = clamp(multiplyDivide(shortfall, IMPULSE_ONE, coupling + compliance), -most, most) - former;
  rows[row + ROW.change] = change;
  for (let other = index + 1; other < rows[linkage + LINKAGE.rowCount] && change !== 0; other++) {
    rows[rowAt(linkage, other) + ROW.speed] += multiplyShift(rows[couplings + other], change, 1 / IMPULSE_ONE);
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
    speed += multiplyShift(rows[couplings + other], rows[rowAt(linkage, other) + ROW.change], 1 / IMPULSE_ONE);
  }
  const most = 2 * rows[row + ROW.effort];
  rows[row + ROW.change] = clamp(multiplyDivide(-speed, IMPULSE_ONE, diagonal), -most, most);
}
