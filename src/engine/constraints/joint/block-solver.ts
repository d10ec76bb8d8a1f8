// Solves the rows of one joint: those that couplings.ts has eliminated as one, and the others one by one.
import { bitLength, clamp, FIXED_ONE, roundFixed, shift, twoTo } from '../../../fixed/rounding.js';
import { isZero, load, set, Vector } from '../../../fixed/vector.js';
import { multiplyDivide, multiplyShift } from '../../../fixed/wide.js';
import { FIXED_BITS, JOINT_PULL_SPEED, SLOW_MENDING_BITS } from '../../constants.js';
import { addJointPush, round18, SLOT } from '../solver-body.js';
import { bounded, dotAt, effectOf, NARROW_PRODUCT, powerOf, timesRatio } from './arithmetic.js';
import { couplingsAt, eliminate, MIN_PIVOT } from './factorize.js';
import { FREEDOMS, IMPULSE_ONE, LIMIT, LINKAGE, RIGID, ROW, rowAt, TO_VELOCITY } from './layout.js';

const velocities = new Float64Array(FREEDOMS);

function readSpeeds(rows: Float64Array, linkage: number, slots: Float64Array, motion: number): void {
  const slotA = (rows[linkage + LINKAGE.slotA] | 0) + motion;
  const slotB = (rows[linkage + LINKAGE.slotB] | 0) + motion;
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

/** The sum of its impulses × their rows' speeds beyond their aims × `scale`, in the `motion` of the slots. */
export function linkagePower(
  rows: Float64Array,
  linkage: number,
  slots: Float64Array,
  motion: number,
  scale: number,
): number {
  const mending = rows[linkage + LINKAGE.bias] * twoTo(-SLOW_MENDING_BITS);
  let power = 0;
  readSpeeds(rows, linkage, slots, motion);
  for (let row = rowAt(linkage, 0); row < rowAt(linkage, rows[linkage + LINKAGE.rowCount] | 0); row += ROW.stride) {
    const impulse = rows[row + ROW.impulse];
    const kind = rows[row + ROW.kind];
    let aim = kind === RIGID ? shift(rows[row + ROW.error], mending) : rows[row + ROW.low];
    if (kind === LIMIT) aim = impulse > 0 ? leastSpeed(aim, mending) : -leastSpeed(-rows[row + ROW.high], mending);
    // A spring yields only once its impulse is applied.
    if (motion === SLOT.velocity) aim -= effectOf(rows[row + ROW.compliance], impulse);
    power += powerOf(rows[row + ROW.speed] - aim, impulse, scale);
  }
  return power;
}

/** With `pullsBack` the joint is a stiff damped spring that mends its errors; without, it only stops motion. */
export function solveLinkage(rows: Float64Array, linkage: number, slots: Float64Array, pullsBack: boolean): void {
  const count = rows[linkage + LINKAGE.rowCount] | 0;
  const blockCount = rows[linkage + LINKAGE.blockCount] | 0;
  readSpeeds(rows, linkage, slots, SLOT.velocity);
  for (let index = 0; index < blockCount; index++) passOn(rows, linkage, index, pullsBack);
  for (let index = solveDrivesAsOne(rows, linkage); index < count; index++)
    solveLooseRow(rows, linkage, index, pullsBack);
  for (let index = blockCount - 1; index >= 0; index--) solveBlockRow(rows, linkage, index);
  for (let row = rowAt(linkage, 0); row < rowAt(linkage, blockCount); row += ROW.stride) {
    if (Math.abs(rows[row + ROW.impulse] + rows[row + ROW.change]) > rows[row + ROW.effort]) weaken(rows, linkage, row);
  }
  for (let row = rowAt(linkage, 0); row < rowAt(linkage, count); row += ROW.stride)
    rows[row + ROW.impulse] += rows[row + ROW.change];
  applyImpulses(rows, linkage, slots, ROW.change);
}

/** Scales all the new impulses so that one row's is within its range. They cancel each other, so none is cut alone. */
function weaken(rows: Float64Array, linkage: number, strained: number): void {
  const most = rows[strained + ROW.effort];
  const wanted = Math.abs(rows[strained + ROW.impulse] + rows[strained + ROW.change]);
  for (let row = rowAt(linkage, 0); row < rowAt(linkage, rows[linkage + LINKAGE.rowCount] | 0); row += ROW.stride) {
    const previous = rows[row + ROW.impulse];
    rows[row + ROW.change] = multiplyDivide(previous + rows[row + ROW.change], most, wanted) - previous;
  }
}

/** Settles how much of a block row's speed to stop, and takes what that will do out of the later rows' speeds. */
function passOn(rows: Float64Array, linkage: number, index: number, pullsBack: boolean): void {
  const row = rowAt(linkage, index);
  const couplings = couplingsAt(rows, linkage, index);
  const rigidCount = rows[linkage + LINKAGE.rigidCount] | 0;
  if (rows[couplings + index] < MIN_PIVOT) return;
  const speed = bounded(rows[row + ROW.speed]);
  let softened = speed;
  if (index >= rigidCount) {
    const yielded = effectOf(rows[row + ROW.compliance], rows[row + ROW.impulse]);
    softened = bounded(speed + yielded - rows[row + ROW.low]);
  } else if (pullsBack) {
    softened -= clamp(shift(rows[row + ROW.low], rows[linkage + LINKAGE.bias]), -JOINT_PULL_SPEED, JOINT_PULL_SPEED);
    // The spring gives up a share of what all the impulses do to this row: speed ← (1 − s) speed + s K λ, in eliminated
    // form. What it bears only to cancel a motor's or a limit's side effects must not stretch it.
    let held = 0;
    for (let other = index; other < rows[linkage + LINKAGE.rowCount]; other++) {
      held += effectOf(rows[couplings + other], rows[rowAt(linkage, other) + ROW.impulse]);
    }
    softened += shift(bounded(held) - softened, rows[linkage + LINKAGE.softness]);
  }
  rows[row + ROW.speed] = softened;
  for (let other = index + 1; other < rows[linkage + LINKAGE.rowCount]; other++) {
    const passed = index < rigidCount ? speed : softened;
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
  const previous = rows[row + ROW.impulse];
  rows[row + ROW.change] = -previous;
  if (coupling < MIN_PIVOT) return;
  const isLimit = rows[row + ROW.kind] === LIMIT;
  const bias = pullsBack ? rows[linkage + LINKAGE.bias] : 0;
  const low = isLimit ? leastSpeed(rows[row + ROW.low], bias) : rows[row + ROW.low];
  const high = isLimit ? -leastSpeed(-rows[row + ROW.high], bias) : rows[row + ROW.high];
  const freeSpeed = bounded(rows[row + ROW.speed] - effectOf(coupling, previous));
  const shortfall = clamp(freeSpeed, low, high) - freeSpeed;
  const isPastStop = isLimit && pullsBack && (shortfall > 0 ? low > 0 : high < 0);
  const compliance = isPastStop ? shift(coupling, rows[linkage + LINKAGE.softness]) : rows[row + ROW.compliance];
  const most = rows[row + ROW.effort];
  const change = clamp(timesRatio(shortfall, IMPULSE_ONE, coupling + compliance), -most, most) - previous;
  rows[row + ROW.change] = change;
  for (let other = index + 1; other < rows[linkage + LINKAGE.rowCount] && change !== 0; other++) {
    rows[rowAt(linkage, other) + ROW.speed] += effectOf(rows[couplings + other], change);
  }
}

function solveBlockRow(rows: Float64Array, linkage: number, index: number): void {
  const row = rowAt(linkage, index);
  const couplings = couplingsAt(rows, linkage, index);
  const diagonal = rows[couplings + index];
  rows[row + ROW.change] = -rows[row + ROW.impulse];
  if (diagonal < MIN_PIVOT) return;
  let speed = rows[row + ROW.speed];
  for (let other = index + 1; other < rows[linkage + LINKAGE.rowCount]; other++) {
    speed += effectOf(rows[couplings + other], rows[rowAt(linkage, other) + ROW.change]);
  }
  rows[row + ROW.change] = bounded(timesRatio(bounded(-speed), IMPULSE_ONE, diagonal));
}

// A long lever couples a joint's motors and springs so tightly that, solved one by one, they would never settle.

/** A ball joint's motor, or a wheel's spring, motor and steering. */
const MAX_DRIVES = 3;

const matrix = new Float64Array(MAX_DRIVES * MAX_DRIVES);
const shortfalls = new Float64Array(MAX_DRIVES);
const changes = new Float64Array(MAX_DRIVES);

/** Solves the drives that follow a joint's block, if there are several and none lacks the strength. Gives the next row to solve. */
export function solveDrivesAsOne(rows: Float64Array, linkage: number): number {
  const first = rows[linkage + LINKAGE.blockCount] | 0;
  const rowCount = rows[linkage + LINKAGE.rowCount] | 0;
  let end = first;
  while (end < rowCount && rows[rowAt(linkage, end) + ROW.kind] !== LIMIT) end++;
  if (end - first < 2 || !findChanges(rows, linkage, first, end - first)) return first;
  for (let index = first; index < end; index++) {
    const couplings = couplingsAt(rows, linkage, index);
    const change = changes[index - first];
    rows[rowAt(linkage, index) + ROW.change] = change;
    for (let limit = end; limit < rowCount; limit++)
      rows[rowAt(linkage, limit) + ROW.speed] += effectOf(rows[couplings + limit], change);
  }
  return end;
}

/** False if some drive repeats another, or would pass its effort. */
function findChanges(rows: Float64Array, linkage: number, first: number, count: number): boolean {
  for (let index = 0; index < count; index++) {
    const row = rowAt(linkage, first + index);
    const couplings = couplingsAt(rows, linkage, first + index) + first;
    if (rows[couplings + index] < MIN_PIVOT) return false;
    for (let other = index; other < count; other++) matrix[index * count + other] = rows[couplings + other];
    matrix[index * count + index] += rows[row + ROW.compliance];
    const yielded = effectOf(rows[row + ROW.compliance], rows[row + ROW.impulse]);
    shortfalls[index] = rows[row + ROW.low] - yielded - bounded(rows[row + ROW.speed]);
  }
  for (let index = 0; index < count; index++) {
    const diagonal = matrix[index * count + index];
    if (diagonal < MIN_PIVOT) return false;
    eliminate(matrix, 0, count, index);
    for (let other = index + 1; other < count; other++)
      shortfalls[other] -= bounded(timesRatio(shortfalls[index], matrix[index * count + other], diagonal));
  }
  for (let index = count - 1; index >= 0; index--) {
    const row = rowAt(linkage, first + index);
    let shortfall = shortfalls[index];
    for (let other = index + 1; other < count; other++)
      shortfall -= bounded(effectOf(matrix[index * count + other], changes[other]));
    changes[index] = bounded(timesRatio(shortfall, IMPULSE_ONE, matrix[index * count + index]));
    if (Math.abs(rows[row + ROW.impulse] + changes[index]) > rows[row + ROW.effort]) return false;
  }
  return true;
}

// Applies the impulses of a joint's rows to its two bodies.

const force = new Vector();
const gain = new Vector();
const torqueA = new Vector();
const torqueB = new Vector();
/** The changes of A's spin, then of B's. */
const turns = new Float64Array(6);

/** Applies the impulses that are in this `column` of each row. */
export function applyImpulses(rows: Float64Array, linkage: number, slots: Float64Array, column: number): void {
  sumImpulses(rows, linkage, slots, column);
  push(rows, linkage, slots, 0);
  push(rows, linkage, slots, 1);
}

/**
 * Sets `force` and `turns` from the `column` of each row. The moments are summed before they meet the inertia, since
 * each alone could spin a needle past any range.
 */
function sumImpulses(rows: Float64Array, linkage: number, slots: Float64Array, column: number): void {
  const end = rowAt(linkage, rows[linkage + LINKAGE.rowCount] | 0);
  set(force, 0, 0, 0);
  set(torqueA, 0, 0, 0);
  set(torqueB, 0, 0, 0);
  for (let row = rowAt(linkage, 0); row < end; row += ROW.stride) {
    const at = row + ROW.jacobian;
    const largest = rows[row + ROW.largestJacobian];
    // A large impulse goes in parts, each with as many of its bits as the row can multiply.
    for (let rest = rows[row + column]; rest !== 0; ) {
      const size = Math.abs(rest);
      const unit = size * largest < NARROW_PRODUCT ? 1 : twoTo(bitLength(size) + bitLength(largest) - 52);
      const part = shift(rest, 1 / unit);
      const scale = unit / FIXED_ONE;
      rest -= part * unit;
      torqueA.x += shift(rows[at + 3] * part, scale);
      torqueA.y += shift(rows[at + 4] * part, scale);
      torqueA.z += shift(rows[at + 5] * part, scale);
      force.x += shift(rows[at + 6] * part, scale);
      force.y += shift(rows[at + 7] * part, scale);
      force.z += shift(rows[at + 8] * part, scale);
      torqueB.x += shift(rows[at + 9] * part, scale);
      torqueB.y += shift(rows[at + 10] * part, scale);
      torqueB.z += shift(rows[at + 11] * part, scale);
    }
  }
  findTurn(rows, linkage, slots, 0, torqueA);
  findTurn(rows, linkage, slots, 1, torqueB);
}

/** It uses up `torque`, in parts that W can multiply. */
function findTurn(rows: Float64Array, linkage: number, slots: Float64Array, side: number, torque: Vector): void {
  const scale = rows[linkage + LINKAGE.scaleA + side] * TO_VELOCITY;
  const slot = rows[linkage + LINKAGE.slotA + side] | 0;
  const inertia = slot + SLOT.inverseInertia;
  for (let axis = 0; axis < 3; axis++) turns[3 * side + axis] = 0;
  while (scale !== 0 && !isZero(torque)) {
    const size = Math.abs(torque.x) + Math.abs(torque.y) + Math.abs(torque.z);
    const unit = twoTo(Math.max(bitLength(size) - FIXED_BITS, 0));
    const x = shift(torque.x, 1 / unit);
    const y = shift(torque.y, 1 / unit);
    const z = shift(torque.z, 1 / unit);
    const partScale = scale * unit * slots[slot + SLOT.inertiaScale] * FIXED_ONE;
    torque.x -= x * unit;
    torque.y -= y * unit;
    torque.z -= z * unit;
    for (let axis = 0, at = inertia; axis < 3; axis++, at += 3)
      turns[3 * side + axis] += shift(slots[at] * x + slots[at + 1] * y + slots[at + 2] * z, partScale);
  }
}

function push(rows: Float64Array, linkage: number, slots: Float64Array, side: number): void {
  const scale = rows[linkage + LINKAGE.scaleA + side] * TO_VELOCITY;
  if (scale === 0) return;
  const slot = rows[linkage + LINKAGE.slotA + side] | 0;
  const sign = 2 * side - 1;
  gain.x = gainOf(force.x, sign * slots[slot + SLOT.inverseMass], scale);
  gain.y = gainOf(force.y, sign * slots[slot + SLOT.inverseMass + 1], scale);
  gain.z = gainOf(force.z, sign * slots[slot + SLOT.inverseMass + 2], scale);
  addJointPush(slots, slot + SLOT.velocity, gain);
  addJointPush(slots, slot + SLOT.spin, load(gain, turns, 3 * side));
}

/** @inline */
function gainOf(impulse: number, inverseMass: number, scale: number): number {
  const high = roundFixed(impulse);
  return shift(inverseMass * high, scale * FIXED_ONE) + shift(inverseMass * (impulse - high * FIXED_ONE), scale);
}
