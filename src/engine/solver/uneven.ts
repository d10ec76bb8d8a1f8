// The damping and gravity of a group whose members differ: see bodies/unevenness.ts. Each damper takes an implicit
// Euler step of its own, which can only take energy away, so any damping is stable and axis locks hold.
import { Axes, axisOf, rotate, setAxes } from '../../fixed/pose.js';
import { loadQuaternion, multiplyQuaternions, Quaternion } from '../../fixed/quaternion.js';
import { bitLength, exact, FIXED_ONE, nearest, roundFixed, shift, twoTo } from '../../fixed/rounding.js';
import { load, set, shiftBy, store, Vector } from '../../fixed/vector.js';
import { divide } from '../../fixed/wide.js';
import { writeInverseInertia } from '../bodies/dynamics.js';
import { UNEVEN_DRAG, UNEVEN_GRAVITY, UNEVEN_SPIN_DRAG } from '../bodies/unevenness.js';
import { FIXED_BITS } from '../constants.js';
import { round18, SLOT, SUM_BITS, saturated } from '../constraints/solver-body.js';
import type { SolverMemory } from '../constraints/solver-memory.js';
import type { Engine } from '../engine.js';
import { BODY } from '../tables.js';

/** The solver's record is a copy of the body's row, and then gravity. */
const GRAVITY = BODY.stride;
const NO_AXIS = -1;
/** Fractional bits of a damper's speed. */
const SPEED_BITS = 2 * FIXED_BITS;

const inertia = new Float64Array(9);
const rotation = new Quaternion();
const dragRotation = new Quaternion();
const axes = new Axes();
const arm = new Vector();
const gravity = new Vector();
const lever = new Vector();
const response = new Vector();

export function loadUneven(engine: Engine, root: number, slot: number): void {
  const record = engine.solver.claim(GRAVITY + 3);
  const { slots, rows } = engine.solver;
  const { data } = engine.bodies;
  for (let at = 0; at < BODY.stride; at++) rows[record + at] = data[root + at];
  store(rows, record + GRAVITY, engine.gravity(gravity));
  slots[slot + SLOT.uneven] = record;
  if (data[root + BODY.unevenness] & UNEVEN_DRAG) slots[slot + SLOT.damping] = 0;
  if (data[root + BODY.unevenness] & UNEVEN_SPIN_DRAG) slots[slot + SLOT.damping + 1] = 0;
}

/** Applies one sub-step of what the means leave out. */
export function accelerateUneven({ slots, rows }: SolverMemory, slot: number): void {
  const record = slots[slot + SLOT.uneven] | 0;
  const unevenness = rows[record + BODY.unevenness] | 0;
  // A torque that lagged behind the rotation would feed a swing.
  setAxes(axes, loadQuaternion(rotation, slots, slot + SLOT.rotation));
  // Joints may have added inertia, and must balance the torque on the body as they see it.
  if (slots[slot + SLOT.isJointed] === 0) writeInverseInertia(inertia, 0, rows, record, rotation);
  else for (let entry = 0; entry < 9; entry++) inertia[entry] = slots[slot + SLOT.inverseInertia + entry];
  if (unevenness & UNEVEN_GRAVITY) applyGravityTorque(slots, slot, rows, record);
  if (unevenness & UNEVEN_DRAG) {
    rotate(arm, axes, load(arm, rows, record + BODY.dragArm));
    for (let axis = 0; axis < 3; axis++) {
      if (axis === 0) set(lever, 0, arm.z, 0 - arm.y);
      else if (axis === 1) set(lever, 0 - arm.z, 0, arm.x);
      else set(lever, arm.y, 0 - arm.x, 0);
      damp(slots, slot, rows, record + BODY.dragSoftness, axis);
    }
  }
  if (unevenness & UNEVEN_SPIN_DRAG) {
    loadQuaternion(dragRotation, rows, record + BODY.spinDragRotation);
    setAxes(axes, multiplyQuaternions(dragRotation, rotation, dragRotation));
    for (let axis = 0; axis < 3; axis++) {
      shiftBy(lever, axisOf(axes, axis), -4);
      damp(slots, slot, rows, record + BODY.spinDragSoftness + axis, NO_AXIS);
    }
  }
}

/** Shifts a vector so that its largest component has this many bits, and gives the power of two that it lost. */
function keepBits(out: Vector, bits: number): number {
  const exponent = bitLength(Math.max(Math.abs(out.x), Math.abs(out.y), Math.abs(out.z))) - bits;
  shiftBy(out, out, -exponent);
  return exponent;
}

/** Sets `response` to the inverse inertia times `lever`, whose length is at most 2^20, ÷ 2^20. */
function respond(): void {
  response.x = roundFixed(inertia[0] * lever.x + inertia[1] * lever.y + inertia[2] * lever.z);
  response.y = roundFixed(inertia[3] * lever.x + inertia[4] * lever.y + inertia[5] * lever.z);
  response.z = roundFixed(inertia[6] * lever.x + inertia[7] * lever.y + inertia[8] * lever.z);
}

/** Adds `response` × factor × 2^exponent to a velocity or spin, in a way that the warm start does not repeat. */
function addResponse(slots: Float64Array, start: number, factor: number, exponent: number): void {
  for (let axis = 0; axis < 3; axis++) {
    const part = axis === 0 ? response.x : axis === 1 ? response.y : response.z;
    const change = nearest(saturated(exact(part * factor) * twoTo(exponent)));
    slots[start + axis] = saturated(slots[start + axis] + change);
    slots[start + axis + SLOT.unpushed] = saturated(slots[start + axis + SLOT.unpushed] + change);
  }
}

function applyGravityTorque(slots: Float64Array, slot: number, rows: Float64Array, record: number): void {
  const { x, y, z } = rotate(arm, axes, load(arm, rows, record + BODY.gravityMoment));
  let exponent = keepBits(load(gravity, rows, record + GRAVITY), 25) - FIXED_BITS;
  lever.x = y * gravity.z - z * gravity.y;
  lever.y = z * gravity.x - x * gravity.z;
  lever.z = x * gravity.y - y * gravity.x;
  exponent += keepBits(lever, FIXED_BITS - 1) + (rows[record + BODY.gravityMomentExponent] | 0);
  respond();
  addResponse(slots, slot + SLOT.spin, 1, exponent + FIXED_BITS + SUM_BITS + (rows[record + BODY.inertiaExponent] | 0));
}

/** A damper on `lever` · spin, plus the velocity along an axis if one is given. Its impulse is −speed ÷ (softness + coupling). */
function damp(slots: Float64Array, slot: number, rows: Float64Array, softnessAt: number, axis: number): void {
  if (rows[softnessAt] === 0) return;
  const inertiaExponent = rows[(slots[slot + SLOT.uneven] | 0) + BODY.inertiaExponent] | 0;
  const spin = slot + SLOT.unpushed + SLOT.spin;
  let speed = round18(slots[spin]) * lever.x + round18(slots[spin + 1]) * lever.y + round18(slots[spin + 2]) * lever.z;
  if (axis !== NO_AXIS) speed += round18(slots[slot + SLOT.unpushed + axis]) * FIXED_ONE;
  if (speed === 0) return;
  respond();
  // The power of two in which softness and coupling are counted.
  const unit = axis === NO_AXIS ? inertiaExponent : -FIXED_BITS;
  const turning = Math.max(response.x * lever.x + response.y * lever.y + response.z * lever.z, 0);
  const inverseMass = axis === NO_AXIS ? 0 : slots[slot + SLOT.inverseMass + axis] | 0;
  const give = rows[softnessAt] + inverseMass + shift(turning, twoTo(inertiaExponent - FIXED_BITS - unit));
  // A quotient of 44 bits by 25 leaves an impulse of 20, which any response can multiply.
  const speedShift = 44 - bitLength(Math.abs(speed));
  const giveShift = 25 - bitLength(give);
  const impulse = divide(shift(0 - speed, twoTo(speedShift)), shift(give, twoTo(giveShift))) | 0;
  const exponent = SUM_BITS - SPEED_BITS - speedShift + giveShift - unit;
  addResponse(slots, slot + SLOT.spin, impulse, exponent + inertiaExponent);
  if (inverseMass === 0) return;
  set(response, axis === 0 ? inverseMass : 0, axis === 1 ? inverseMass : 0, axis === 2 ? inverseMass : 0);
  addResponse(slots, slot + SLOT.velocity, impulse, exponent - FIXED_BITS);
}
