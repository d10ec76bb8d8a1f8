// The hash of a world is the sum of the digests of its rows, so one row can be taken out and put in again.
//
// A row's digest starts from three exact sums of residues of its values times random 21-bit keys: a multilinear hash
// (Carter and Wegman), whose three lists of keys are one list, shifted (Toeplitz). That takes only sums and products, which
// run in lanes. One sum has the residues by MODULUS − 1 and the others those by MODULUS, and no two safe integers have both
// alike. The sums are then mixed into 64 bits.
import { anyLane } from '../fixed/lanes.js';
import { nearest } from '../fixed/rounding.js';
import { finish } from './digest.js';

/** The most state columns that a table may have. A test holds the sums of so many under 2^53. */
export const MAX_STATE_WIDTH = 96;

/** A little over 2^27, and far from any round number. */
const MODULUS = 0x8d1_3b67;
const WORD_ONE = 0x1_0000_0000;
/** Taking multiples of this odd number from a sum folds its high bits into its low 32. */
const FOLD_MODULUS = 0xc391_0c8d;

const ROW_LANES = 4;
/** Filled when they are first needed. Random numbers in the kernel's first memory would not compress. */
const keys = new Float64Array(MAX_STATE_WIDTH + 2);

/** The indices of the rows that are being summed. Spare lanes repeat the last. */
const laneIndices = new Int32Array(ROW_LANES);
const sums = new Float64Array(3 * ROW_LANES);

/** Two lanes of 32 bits. */
export class DigestSum {
  first = 0;
  second = 0;
}

/** In place of the first of a row's settled sums, once those are out of date. It is past any sum. */
export const UNKNOWN_SUM = 0x20_0000_0000_0000;

/** @cold */
export function digestKeys(): Float64Array {
  for (let index = 0; index < keys.length; index++) keys[index] = finish(Math.imul(index + 1, 0x9e3779b1)) >> 11;
  return keys;
}

/** @inline */
function folded(sum: number): number {
  return sum - nearest(sum * (1 / WORD_ONE)) * FOLD_MODULUS;
}

/** Adds some columns of the first `count` of those rows to their three `sums`. */
function sumRows(data: Float64Array, stride: number, count: number, from: number, to: number): void {
  for (let lane = 0; lane < ROW_LANES; lane++) {
    if (!anyLane(lane < count)) continue;
    const row = laneIndices[lane] * stride;
    let a = sums[lane];
    let b = sums[ROW_LANES + lane];
    let c = sums[2 * ROW_LANES + lane];
    let keyA = keys[from];
    let keyB = keys[from + 1];
    for (let column = from; column < to; column++) {
      const value = data[row + column];
      const quotient = nearest(value * (1 / MODULUS));
      const residue = value - quotient * MODULUS;
      const keyC = keys[column + 2];
      a += (residue + quotient) * keyA;
      b += residue * keyB;
      c += residue * keyC;
      keyA = keyB;
      keyB = keyC;
    }
    sums[lane] = a;
    sums[ROW_LANES + lane] = b;
    sums[2 * ROW_LANES + lane] = c;
  }
}

/** Sets `sums` to those of the settled columns, and of all before them. */
function startSums(
  data: Float64Array,
  stride: number,
  count: number,
  values: Float64Array,
  start: number,
  end: number,
): void {
  for (let lane = 0; lane < 3 * ROW_LANES; lane++) sums[lane] = 0;
  if (end === 0) return;
  let isStale = false;
  for (let place = 0; place < ROW_LANES; place++) isStale ||= values[3 * laneIndices[place]] === UNKNOWN_SUM;
  if (isStale) sumRows(data, stride, count, start, end);
  for (let lane = 0; lane < ROW_LANES; lane++) {
    if (!anyLane(lane < count)) continue;
    const row = 3 * laneIndices[lane];
    for (let sum = 0; sum < 3; sum++) {
      if (isStale) values[row + sum] = sums[sum * ROW_LANES + lane];
      else sums[sum * ROW_LANES + lane] = values[row + sum];
    }
  }
  sumRows(data, stride, count, 0, start);
}

/**
 * Digests again the rows whose indices are listed, and puts the change in `total`. `digests` has two words for each row,
 * which are 0 for a row that is not in use. `seed` tells one table from another. `settledSums` keeps three sums for each row,
 * of a run of columns that seldom change. It takes no table, or the kernel would have a copy of it for each.
 */
export function digestRows(
  total: DigestSum,
  digests: Int32Array,
  data: Float64Array,
  indices: Int32Array,
  count: number,
  stride: number,
  width: number,
  seed: number,
  settledSums: Float64Array,
  settledStart: number,
  settledEnd: number,
): void {
  if (keys[0] === 0) digestKeys();
  let firstTotal = total.first | 0;
  let secondTotal = total.second | 0;
  for (let place = 0; place < count; place++) {
    const index = indices[place];
    const side = place & (ROW_LANES - 1);
    if (side === 0) {
      for (let next = 0; next < ROW_LANES; next++) laneIndices[next] = indices[Math.min(place + next, count - 1)];
      startSums(data, stride, count - place, settledSums, settledStart, settledEnd);
      sumRows(data, stride, count - place, settledEnd, width);
      for (let lane = 0; lane < 3 * ROW_LANES; lane++) sums[lane] = folded(sums[lane]);
    }
    const third = sums[2 * ROW_LANES + side] | 0;
    const mask = data[index * stride] === 0 ? 0 : -1;
    const first = finish((sums[side] | 0) ^ Math.imul(third ^ seed, 0x9e3779b1)) & mask;
    const second = finish((sums[ROW_LANES + side] | 0) ^ Math.imul(third, 0x85ebca77) ^ first) & mask;
    firstTotal = (firstTotal + ((first - digests[2 * index]) | 0)) | 0;
    secondTotal = (secondTotal + ((second - digests[2 * index + 1]) | 0)) | 0;
    digests[2 * index] = first;
    digests[2 * index + 1] = second;
  }
  total.first = firstTotal;
  total.second = secondTotal;
}
