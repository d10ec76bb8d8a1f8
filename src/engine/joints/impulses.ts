// Applies the impulses of a joint's rows to its two bodies.
import { bitLength, FIXED_ONE, roundFixed, shift, twoTo } from '../../fixed/rounding.js';
import { isZero, load, set, Vector } from '../../fixed/vector.js';
import { FIXED_BITS } from '../constants.js';
import { addJointPush, SLOT } from '../solver/memory.js';
import { NARROW_PRODUCT } from './arithmetic.js';
import { LINKAGE, ROW, rowAt, TO_VELOCITY } from './memory.js';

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
