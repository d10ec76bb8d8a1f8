// The parts from which constraints are built. A row is an axis and a lever; its speed is
//   direction · (vB − vA) + armA · spinA + armB · spinB
// and A's arm and responses carry the minus sign, so that everything else is a sum.
import { bitLength, FIXED_ONE, roundFixed, shift, twoTo } from '../../../fixed/rounding.js';
import { length, load, store, Vector } from '../../../fixed/vector.js';
import { divide } from '../../../fixed/wide.js';
import { NO_NUMBERS } from '../../../state/arrays.js';
import { lighterSlot, MASS_ONE, SLOT, saturate } from '../solver-body.js';
import type { SolverMemory } from '../solver-memory.js';
import { AXIS, BLOCK, LEVER } from './layout.js';

/** A row that is weaker than this is solved as if it were this strong, which is safe and only slower. */
const MIN_COUPLING = FIXED_ONE / 4;
/** A row this weak can move nothing: its axis is locked. */
const NO_COUPLING = FIXED_ONE / 4096;
/** 2048 m/s. */
const MAX_IMPULSE = 0x8000_0000;
/** From response × impulse (40 fractional bits) to a solver velocity (38). */
const TO_SUM = 1 / 4;

const response = new Vector();

function lengthAt(rows: Float64Array, at: number): number {
  return length(load(response, rows, at));
}

/** Two slots, and the arrays in which their rows are written. */
export class RowWriter {
  rows = new Float64Array(0);
  slots = new Float64Array(0);
  slotA = 0;
  slotB = 0;
  /** The mass, as a power of two, on which impulses are measured: that of the lighter body. */
  massExponent = 0;
  /** The largest response of each body's spin that has been written since the block began. */
  private largestA = 0;
  private largestB = 0;

  bind({ rows, slots }: SolverMemory): void {
    this.rows = rows;
    this.slots = slots;
  }

  unbind(): void {
    this.rows = this.slots = NO_NUMBERS;
  }

  setPair(slotA: number, slotB: number): void {
    const { slots } = this;
    this.slotA = slotA;
    this.slotB = slotB;
    this.massExponent = slots[lighterSlot(slots, slotA, slotB) + SLOT.massExponent] | 0;
  }

  beginBlock(block: number): void {
    const { rows, slots, slotA, slotB, massExponent } = this;
    rows[block + BLOCK.scaleA] =
      slots[slotA + SLOT.isDynamic] * TO_SUM * twoTo(massExponent - (slots[slotA + SLOT.massExponent] | 0));
    rows[block + BLOCK.scaleB] =
      slots[slotB + SLOT.isDynamic] * TO_SUM * twoTo(massExponent - (slots[slotB + SLOT.massExponent] | 0));
    rows[block + BLOCK.boost] = 1;
    this.largestA = 0;
    this.largestB = 0;
  }

  get hasLocks(): boolean {
    return this.slots[this.slotA + SLOT.locks] + this.slots[this.slotB + SLOT.locks] !== 0;
  }

  /** A locked axis can make the lighter body act as the heavier. Then impulses are measured on a larger mass. */
  boostBlock(block: number, strongestCoupling: number): void {
    const { rows } = this;
    const [scaleA, scaleB] = [rows[block + BLOCK.scaleA], rows[block + BLOCK.scaleB]];
    const massRatio = scaleA * scaleB === 0 ? 1 : TO_SUM / Math.min(scaleA, scaleB);
    const boost = Math.min(twoTo(Math.max(0, 20 - bitLength(strongestCoupling))), Math.max(massRatio, 16));
    rows[block + BLOCK.boost] = boost;
    rows[block + BLOCK.scaleA] = scaleA * boost;
    rows[block + BLOCK.scaleB] = scaleB * boost;
  }

  /** Limits the impulses of a block so that four responses times impulses add up to less than 2^53. */
  endBlock(block: number): void {
    const { rows } = this;
    const scale = Math.max(rows[block + BLOCK.scaleA], rows[block + BLOCK.scaleB], TO_SUM) / TO_SUM;
    const byProduct =
      twoTo(51 - bitLength(Math.max(this.largestA, this.largestB, FIXED_ONE))) / Math.max(scale / 16, 1);
    // A boost multiplies what an impulse does, and a needle on a locked axis turns at a touch.
    const turning = Math.max(this.largestA * rows[block + BLOCK.scaleA], this.largestB * rows[block + BLOCK.scaleB]);
    const limit = Math.min(byProduct, twoTo(51 - bitLength(Math.min(turning / TO_SUM, twoTo(51)))));
    rows[block + BLOCK.limit] = Math.min(MAX_IMPULSE, Math.max(limit, 1), twoTo(40) / rows[block + BLOCK.boost]);
  }

  /** `direction` has 20 fractional bits. */
  writeAxis(axis: number, direction: Vector): void {
    const { rows, slots, slotA, slotB } = this;
    store(rows, axis + AXIS.direction, direction);
    for (let index = 0; index < 3; index++) {
      const part = rows[axis + AXIS.direction + index];
      rows[axis + AXIS.responseA + index] = roundFixed(-part * slots[slotA + SLOT.inverseMass + index]);
      rows[axis + AXIS.responseB + index] = roundFixed(part * slots[slotB + SLOT.inverseMass + index]);
    }
  }

  /** For a push along `direction` at these offsets from the two centres of mass, in metres. */
  writeLever(lever: number, offsetA: Vector, offsetB: Vector, direction: Vector): void {
    this.writeArm(lever + LEVER.armA, this.slotA, offsetA, direction, -1);
    this.writeArm(lever + LEVER.armB, this.slotB, offsetB, direction, 1);
  }

  /** For a pure torque about `direction`, measured as a push at `radius`. */
  writeCouple(lever: number, direction: Vector, radius: number): void {
    const { rows, slots } = this;
    for (let side = 0; side < 2; side++) {
      const slot = side === 0 ? this.slotA : this.slotB;
      const at = lever + (side === 0 ? LEVER.armA : LEVER.armB);
      const arm = shift(side === 0 ? -radius : radius, slots[slot + SLOT.sizeScale]);
      rows[at] = roundFixed(direction.x * arm);
      rows[at + 1] = roundFixed(direction.y * arm);
      rows[at + 2] = roundFixed(direction.z * arm);
      this.writeResponse(at, slot);
    }
  }

  private writeArm(at: number, slot: number, offset: Vector, direction: Vector, sign: number): void {
    const { rows } = this;
    const scale = sign * this.slots[slot + SLOT.sizeScale];
    const x = shift(offset.x, scale);
    const y = shift(offset.y, scale);
    const z = shift(offset.z, scale);
    rows[at] = roundFixed(y * direction.z - z * direction.y);
    rows[at + 1] = roundFixed(z * direction.x - x * direction.z);
    rows[at + 2] = roundFixed(x * direction.y - y * direction.x);
    this.writeResponse(at, slot);
  }

  private writeResponse(at: number, slot: number): void {
    const { rows, slots } = this;
    const inertia = slot + SLOT.inverseInertia;
    const scale = slots[slot + SLOT.inertiaScale];
    const x = rows[at];
    const y = rows[at + 1];
    const z = rows[at + 2];
    const responseX = shift(slots[inertia] * x + slots[inertia + 1] * y + slots[inertia + 2] * z, scale);
    const responseY = shift(slots[inertia + 3] * x + slots[inertia + 4] * y + slots[inertia + 5] * z, scale);
    const responseZ = shift(slots[inertia + 6] * x + slots[inertia + 7] * y + slots[inertia + 8] * z, scale);
    rows[at + 3] = responseX;
    rows[at + 4] = responseY;
    rows[at + 5] = responseZ;
    // A slender body's response will swing, so any one component may come to have all of its length.
    const largest =
      slots[slot + SLOT.slender] === 0
        ? Math.max(Math.abs(responseX), Math.abs(responseY), Math.abs(responseZ))
        : lengthAt(rows, at + 3);
    if (slot === this.slotA) this.largestA = Math.max(this.largestA, largest);
    else this.largestB = Math.max(this.largestB, largest);
  }

  /** How much a unit impulse on one lever changes the speed of another, with 20 fractional bits. */
  leverCoupling(block: number, lever: number, pushed: number): number {
    const { rows } = this;
    const armA = lever + LEVER.armA;
    const armB = lever + LEVER.armB;
    const responseA = pushed + LEVER.responseA;
    const responseB = pushed + LEVER.responseB;
    const ofA =
      rows[armA] * rows[responseA] + rows[armA + 1] * rows[responseA + 1] + rows[armA + 2] * rows[responseA + 2];
    const ofB =
      rows[armB] * rows[responseB] + rows[armB + 1] * rows[responseB + 1] + rows[armB + 2] * rows[responseB + 2];
    return shift(ofA, rows[block + BLOCK.scaleA] * TO_COUPLING) + shift(ofB, rows[block + BLOCK.scaleB] * TO_COUPLING);
  }

  /** The same for two axes. A row's coupling is the sum of the two. */
  axisCoupling(block: number, axis: number, pushed: number): number {
    const { rows } = this;
    let ofA = 0;
    let ofB = 0;
    for (let index = 0; index < 3; index++) {
      ofA -= rows[axis + AXIS.direction + index] * rows[pushed + AXIS.responseA + index];
      ofB += rows[axis + AXIS.direction + index] * rows[pushed + AXIS.responseB + index];
    }
    return shift(ofA, rows[block + BLOCK.scaleA] * TO_COUPLING) + shift(ofB, rows[block + BLOCK.scaleB] * TO_COUPLING);
  }

  /** The speed of a row, from the velocities with which the bodies last moved. */
  movedSpeed(axis: number, lever: number): number {
    const { rows, slots } = this;
    const movedA = this.slotA + SLOT.moved;
    const movedB = this.slotB + SLOT.moved;
    let speed = 0;
    for (let index = 0; index < 3; index++) {
      speed += rows[axis + AXIS.direction + index] * (slots[movedB + index] - slots[movedA + index]);
      speed += rows[lever + LEVER.armA + index] * slots[movedA + 3 + index];
      speed += rows[lever + LEVER.armB + index] * slots[movedB + 3 + index];
    }
    return roundFixed(speed);
  }

  /** Applies an impulse on one row. `axis` is 0 for a pure torque. */
  push(block: number, axis: number, lever: number, impulse: number): void {
    if (impulse === 0) return;
    const { rows, slots, slotA, slotB } = this;
    const scaleA = rows[block + BLOCK.scaleA];
    const scaleB = rows[block + BLOCK.scaleB];
    for (let index = 0; index < 3; index++) {
      slots[slotA + SLOT.spin + index] += shift(rows[lever + LEVER.responseA + index] * impulse, scaleA);
      slots[slotB + SLOT.spin + index] += shift(rows[lever + LEVER.responseB + index] * impulse, scaleB);
      if (axis === 0) continue;
      slots[slotA + index] += shift(rows[axis + AXIS.responseA + index] * impulse, scaleA);
      slots[slotB + index] += shift(rows[axis + AXIS.responseB + index] * impulse, scaleB);
    }
    for (let at = 0; at < 6; at += 3) {
      saturate(slots, slotA + at);
      saturate(slots, slotB + at);
    }
  }
}

const TO_COUPLING = 1 / (TO_SUM * FIXED_ONE);

/**
 * The effective mass of a row with this coupling to itself.
 * @inline
 */
export function massOf(coupling: number): number {
  return coupling < NO_COUPLING ? 0 : divide(FIXED_ONE * MASS_ONE, Math.max(coupling, MIN_COUPLING));
}
