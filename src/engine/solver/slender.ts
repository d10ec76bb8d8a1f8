// A contact's levers, and the body's responses to them, are written once for a step. That will not do for a rod: its spin
// about its length is cheap, and once the rod has swung, the same spin is partly end over end, and dear. So all that
// was written for a slender body swings with its long axis. Couplings do not change, and an impulse costs what it should.
import { Axes, axisOf, rotate, setAxes } from '../../fixed/pose.js';
import {
  loadQuaternion,
  normalizeQuaternion,
  Quaternion,
  setQuaternion,
  storeQuaternion,
} from '../../fixed/quaternion.js';
import { UNIT_ONE } from '../../fixed/rounding.js';
import {
  copy,
  crossUnit,
  dotUnit,
  largestComponent,
  load,
  store,
  subtract,
  taxicabLength,
  Vector,
} from '../../fixed/vector.js';
import { divide } from '../../fixed/wide.js';
import { layout } from '../../state/schema.js';
import { principalAxesAt } from '../bodies/dynamics.js';
import { CONSTRAINT, DISC, LEVER, POINT, TWIST } from '../constraints/contact/layout.js';
import { SLOT } from '../constraints/solver-body.js';
import type { SolverMemory } from '../constraints/solver-memory.js';
import type { Engine } from '../engine.js';
import { BODY, ROTATION_LOCKS } from '../tables.js';

/** The ratio of its radii of gyration from which a body is slender: a rod of two and a half diameters. */
const MIN_SLENDERNESS = 2;
/** rad × slenderness, which is about the share by which an impulse's energy can be wrong. */
const MAX_LAG = UNIT_ONE / 16;

const SLENDER = layout({
  /** Which principal axis is the long one, and the direction that it has in all that is written. */
  axisIndex: 1,
  axis: 3,
  slenderness: 1,
  /** The last swing, and the sub-step's `age` when it was made. */
  swing: 4,
  swungAt: 1,
});

const rotation = new Quaternion();
const axes = new Axes();
const previous = new Vector();
const longAxis = new Vector();
const part = new Vector();
const turned = new Vector();

/** Gives a dynamic slot a record if it is slender. */
export function loadSlender({ solver, bodies: { data } }: Engine, root: number, slot: number): void {
  const most = largestComponent(load(part, data, root + BODY.rootInverseInertia));
  const least = Math.min(part.x, part.y, part.z);
  if (most < MIN_SLENDERNESS * least || (data[root + BODY.locks] & ROTATION_LOCKS) !== 0) return;
  const record = solver.claim(SLENDER.stride);
  const { slots, rows } = solver;
  const axisIndex = part.x === most ? 0 : part.y === most ? 1 : 2;
  slots[slot + SLOT.slender] = record;
  rows[record + SLENDER.axisIndex] = axisIndex;
  rows[record + SLENDER.slenderness] = divide(most, least);
  rows[record + SLENDER.swungAt] = 0;
  principalAxesAt(axes, data, root, loadQuaternion(rotation, slots, slot + SLOT.rotation));
  store(rows, record + SLENDER.axis, axisOf(axes, axisIndex));
}

function swingVector(data: Float64Array, at: number): void {
  store(data, at, rotate(turned, axes, load(part, data, at)));
}

/** Call this once a slender slot has turned. If it gives true, `swingLevers` must follow. */
export function swingSlot({ solver, bodies: { data } }: Engine, slot: number, age: number): boolean {
  const { slots, rows } = solver;
  const record = slots[slot + SLOT.slender] | 0;
  principalAxesAt(axes, data, slots[slot + SLOT.body] | 0, loadQuaternion(rotation, slots, slot + SLOT.rotation));
  copy(longAxis, axisOf(axes, rows[record + SLENDER.axisIndex] | 0));
  crossUnit(part, load(previous, rows, record + SLENDER.axis), longAxis);
  if (taxicabLength(part) * rows[record + SLENDER.slenderness] < MAX_LAG) return false;
  // The shortest turn from a to b is (a × b, 1 + a · b).
  normalizeQuaternion(setQuaternion(rotation, part.x, part.y, part.z, UNIT_ONE + dotUnit(previous, longAxis)));
  setAxes(axes, rotation);
  storeQuaternion(rows, record + SLENDER.swing, rotation);
  store(rows, record + SLENDER.axis, longAxis);
  rows[record + SLENDER.swungAt] = age;

  swingVector(slots, slot + SLOT.moved + SLOT.spin);
  swingVector(slots, slot + SLOT.gain + SLOT.spin);
  // The spin itself is already right. What the warm start will add to it again is not.
  const unpushed = slot + SLOT.unpushed + SLOT.spin;
  subtract(part, load(previous, slots, slot + SLOT.spin), load(part, slots, unpushed));
  store(slots, unpushed, subtract(turned, previous, rotate(turned, axes, part)));
  return true;
}

/** Swings the contacts' levers on each slot that has swung in this sub-step. */
export function swingLevers({ constraints, rows, slots }: SolverMemory, age: number): void {
  for (let index = 0; index < constraints.length; index++) {
    const constraint = constraints.items[index];
    for (let side = 0; side < 2; side++) {
      const record = slots[(rows[constraint + CONSTRAINT.slotA + side] | 0) + SLOT.slender] | 0;
      if (record === 0 || rows[record + SLENDER.swungAt] !== age) continue;
      setAxes(axes, loadQuaternion(rotation, rows, record + SLENDER.swing));
      swingSide(rows, constraint, side === 0 ? LEVER.armA : LEVER.armB);
    }
  }
}

function swingSide(rows: Float64Array, constraint: number, arm: number): void {
  const pointsEnd = rows[constraint + CONSTRAINT.pointsEnd] | 0;
  for (let point = constraint + CONSTRAINT.stride; point < pointsEnd; point += POINT.stride)
    swingArm(rows, point + arm);
  const twist = rows[constraint + CONSTRAINT.twist] | 0;
  if (twist !== 0) swingArm(rows, twist + TWIST.lever + arm);
  for (let kind = 0; kind < 2; kind++) {
    const disc = rows[constraint + (kind === 0 ? CONSTRAINT.friction : CONSTRAINT.rolling)] | 0;
    if (disc === 0) continue;
    swingArm(rows, disc + DISC.lever1 + arm);
    swingArm(rows, disc + DISC.lever2 + arm);
  }
}

/** An arm, and the response that follows it. */
function swingArm(rows: Float64Array, arm: number): void {
  swingVector(rows, arm);
  swingVector(rows, arm + 3);
}
