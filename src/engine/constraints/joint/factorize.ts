// The matrix that couples the rows of one joint. Its block of leading rows is eliminated, so that a motor or a limit feels
// the body as the joint holds it, however long its lever.
import { bitLength, clamp, FIXED_ONE, shift, twoTo } from '../../../fixed/rounding.js';
import { multiplyFixed, multiplyShift, squareRoot } from '../../../fixed/wide.js';
import { FIXED_BITS, SERVO_GAIN } from '../../constants.js';
import { JOINT_IMPULSE_BITS } from '../../joint-table.js';
import { dotAt, effectOf, NARROW_PRODUCT, timesRatio } from './arithmetic.js';
import { DRIVE, FAR, IMPULSE_ONE, LINKAGE, ROW, rowAt, SERVO_DRIVE } from './layout.js';

const MAX_COUPLING = 0x4_0000_0000_0000;
/** A row that is left with less coupling than this repeats another, or lies on a locked axis. */
export const MIN_PIVOT = 32;
/** An impulse is at most 2^12 m/s, and at most 2^20 m/s once it is multiplied by its arm ÷ L. */
const MAX_IMPULSE_BITS = 12 + JOINT_IMPULSE_BITS;
const MAX_MOMENT_BITS = 20 + JOINT_IMPULSE_BITS + FIXED_BITS;
/** Times its compliance, it is a speed of at most 49 bits. */
const MAX_YIELD_BITS = 49 + JOINT_IMPULSE_BITS;

const SERVO_ARRIVAL_SPEED = FIXED_ONE / 256;

/** Where the row `index` of the coupling matrix starts. Only the part from the diagonal rightward is kept. */
export function couplingsAt(rows: Float64Array, linkage: number, index: number): number {
  const count = rows[linkage + LINKAGE.rowCount] | 0;
  return rowAt(linkage, count) + index * count;
}

/** The room that a joint with this many rows takes. */
export function linkageWidth(rowCount: number): number {
  return rowAt(0, rowCount) + rowCount * rowCount;
}

/** Works out the couplings of freshly written rows, and eliminates the block. */
export function factorize(rows: Float64Array, linkage: number): void {
  const count = rows[linkage + LINKAGE.rowCount] | 0;
  const matrix = couplingsAt(rows, linkage, 0);
  for (let index = 0; index < count; index++) {
    const row = rowAt(linkage, index);
    const effortBits = Math.min(
      MAX_IMPULSE_BITS,
      MAX_MOMENT_BITS - bitLength(rows[row + ROW.largestJacobian]),
      MAX_YIELD_BITS - bitLength(rows[row + ROW.compliance]),
    );
    rows[row + ROW.effort] = Math.min(rows[row + ROW.effort], twoTo(effortBits));
    for (let other = index; other < count; other++)
      couple(rows, linkage, rowAt(linkage, other), row, matrix + index * count + other);
  }

  const blockCount = rows[linkage + LINKAGE.blockCount] | 0;
  for (let pivot = 0; pivot < blockCount; pivot++) {
    rows[matrix + pivot * count + pivot] += rows[rowAt(linkage, pivot) + ROW.compliance];
    eliminate(rows, matrix, count, pivot);
    if (pivot < rows[linkage + LINKAGE.rigidCount]) passOnError(rows, linkage, pivot);
  }
  for (let index = blockCount; index < count; index++) {
    if (rows[rowAt(linkage, index) + ROW.kind] === SERVO_DRIVE)
      aimServo(rows, rowAt(linkage, index), matrix + index * count + index);
  }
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
  rows[out] = clamp(coupling, -MAX_COUPLING, MAX_COUPLING);
}

function wideCoupling(rows: Float64Array, jacobian: number, response: number, scale: number): number {
  let sum = 0;
  for (let freedom = 0; freedom < 6; freedom++)
    sum += multiplyShift(rows[jacobian + freedom], rows[response + freedom], scale);
  return sum;
}

export function eliminate(rows: Float64Array, matrix: number, count: number, pivot: number): void {
  const pivotRow = matrix + pivot * count;
  const diagonal = rows[pivotRow + pivot];
  if (diagonal < MIN_PIVOT) return;
  for (let index = pivot + 1; index < count; index++) {
    const factor = rows[pivotRow + index];
    for (let other = index; other < count && factor !== 0; other++) {
      const at = matrix + index * count + other;
      // Rounding can leave a tiny pivot beside large couplings, and their quotient without meaning.
      rows[at] = clamp(rows[at] - timesRatio(factor, rows[pivotRow + other], diagonal), -MAX_COUPLING, MAX_COUPLING);
    }
  }
}

/**
 * Takes out of the later rows' errors what the mending of a rigid row's will do to them. Rows mend at different rates, so
 * on a long lever they would otherwise work against each other, and gain energy.
 */
function passOnError(rows: Float64Array, linkage: number, index: number): void {
  const couplings = couplingsAt(rows, linkage, index);
  const error = rows[rowAt(linkage, index) + ROW.low];
  if (rows[couplings + index] < MIN_PIVOT) return;
  for (let other = index + 1; other < rows[linkage + LINKAGE.rowCount]; other++) {
    const row = rowAt(linkage, other);
    const passed = clamp(timesRatio(error, rows[couplings + other], rows[couplings + index]), -FAR, FAR);
    const change = multiplyFixed(passed, rows[row + ROW.gain]);
    rows[row + ROW.low] -= change;
    if (rows[row + ROW.kind] !== SERVO_DRIVE) rows[row + ROW.high] -= change;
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
