// A long lever couples a joint's motors and springs so tightly that, solved one by one, they would never settle.
import { bounded, effectOf, timesRatio } from './arithmetic.js';
import { couplingsAt, eliminate, MIN_PIVOT } from './couplings.js';
import { IMPULSE_ONE, LIMIT, LINKAGE, ROW, rowAt } from './memory.js';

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
