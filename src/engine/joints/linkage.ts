// Solves the rows of one joint: those that couplings.ts has eliminated as one, and the others one by one.
import { clamp, FIXED_ONE, roundFixed, shift, twoTo } from '../../fixed/rounding.js';
import { multiplyDivide, multiplyShift } from '../../fixed/wide.js';
import { JOINT_PULL_SPEED, SLOW_MENDING_BITS } from '../constants.js';
import { round18, SLOT } from '../solver/memory.js';
import { bounded, dotAt, effectOf, NARROW_PRODUCT, powerOf, timesRatio } from './arithmetic.js';
import { couplingsAt, MIN_PIVOT } from './couplings.js';
import { solveDrivesAsOne } from './drives.js';
import { applyImpulses } from './impulses.js';
import { FREEDOMS, IMPULSE_ONE, LIMIT, LINKAGE, RIGID, ROW, rowAt } from './memory.js';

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
