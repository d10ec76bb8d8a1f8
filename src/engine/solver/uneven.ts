// The damping and gravity of a group whose members differ: see bodies/dynamics.ts. Each damper takes an implicit
// Euler step of its own, which can only take energy away, so any damping is stable and axis locks hold.
import { Axes, axisOf, rotate, setAxes } from '../../fixed/pose.js';
import { loadQuaternion, multiplyQuaternions, Quaternion } from '../../fixed/quaternion.js';
import { bitLength, exact, FIXED_ONE, nearest, roundFixed, shift, twoTo } from '../../fixed/rounding.js';
import { load, set, shiftBy, store, Vector } from '../../fixed/vector.js';
import { divide } from '../../fixed/wide.js';
import { UNEVEN_DRAG, UNEVEN_GRAVITY, UNEVEN_SPIN_DRAG, writeInverseInertia } from '../bodies/dynamics.js';
import { FIXED_BITS } from '../constants.js';
import { cappedShift } from '../constraints/joint/arithmetic.js';
import type { SolverBodyRow } from '../constraints/solver-body.js';
import { round18, SOLVER_BODY, SUM_BITS, saturate, saturated } from '../constraints/solver-body.js';
import type { SolverMemory } from '../constraints/solver-memory.js';
import type { Engine } from '../engine.js';
import type { BodyRow } from '../tables.js';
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
const jacobian = new Vector();
const invMassJt = new Vector();

export function prepareUneven(engine: Engine, root: BodyRow, body: SolverBodyRow): void {
  const record = engine.solver.claim(GRAVITY + 3);
  const { solverBodies, records } = engine.solver;
  const { data } = engine.bodies;
  for (let at = 0; at < BODY.stride; at++) records[record + at] = data[root + at];
  store(records, record + GRAVITY, engine.gravity(gravity));
  // The row's dampers and moment are those of a whole sub-step of the longest kind.
  const { level } = engine.solver;
  records[record + BODY.gravityMomentExponent] -= level + 1;
  for (let axis = 0; axis < 4; axis++) {
    const at = record + (axis < 3 ? BODY.spinDragSoftness + axis : BODY.dragSoftness);
    records[at] = Math.max(cappedShift(records[at], level, twoTo(50)), records[at]);
  }
  solverBodies[body + SOLVER_BODY.uneven] = record;
  solverBodies[body + SOLVER_BODY.isDamped] = 1;
  if (data[root + BODY.unevenness] & UNEVEN_DRAG) solverBodies[body + SOLVER_BODY.damping] = 0;
  if (data[root + BODY.unevenness] & UNEVEN_SPIN_DRAG) solverBodies[body + SOLVER_BODY.damping + 1] = 0;
}

/** Sets `axes` and `inertia` for a body as it is now, and returns its record. */
function loadUneven({ solverBodies, records }: SolverMemory, body: SolverBodyRow): number {
  const record = solverBodies[body + SOLVER_BODY.uneven] | 0;
  setAxes(axes, loadQuaternion(rotation, solverBodies, body + SOLVER_BODY.rotation));
  // Joints may have added inertia, and must balance the torque on the body as they see it.
  if (solverBodies[body + SOLVER_BODY.jointedBody] === 0) writeInverseInertia(inertia, 0, records, record, rotation);
  else for (let entry = 0; entry < 9; entry++) inertia[entry] = solverBodies[body + SOLVER_BODY.inverseInertia + entry];
  return record;
}

/** Applies half a sub-step of gravity's torque. Each half is that of its own rotation: one that lagged would feed a swing. */
export function applyUnevenGravity(solver: SolverMemory, body: SolverBodyRow): void {
  const { solverBodies, records } = solver;
  if ((records[(solverBodies[body + SOLVER_BODY.uneven] | 0) + BODY.unevenness] & UNEVEN_GRAVITY) === 0) return;
  applyGravityTorque(solverBodies, body, records, loadUneven(solver, body), axes, inertia);
}

/** Applies one sub-step of the damping that the means leave out. */
export function dampUneven(solver: SolverMemory, body: SolverBodyRow): void {
  const { solverBodies, records } = solver;
  const record = loadUneven(solver, body);
  const unevenness = records[record + BODY.unevenness] | 0;
  if (unevenness & UNEVEN_DRAG) {
    rotate(arm, axes, load(arm, records, record + BODY.dragArm));
    for (let axis = 0; axis < 3; axis++) {
      if (axis === 0) set(jacobian, 0, arm.z, 0 - arm.y);
      else if (axis === 1) set(jacobian, 0 - arm.z, 0, arm.x);
      else set(jacobian, arm.y, 0 - arm.x, 0);
      damp(solverBodies, body, records, record + BODY.dragSoftness, inertia, jacobian, axis);
    }
  }
  if (unevenness & UNEVEN_SPIN_DRAG) {
    loadQuaternion(dragRotation, records, record + BODY.spinDragRotation);
    setAxes(axes, multiplyQuaternions(dragRotation, rotation, dragRotation));
    for (let axis = 0; axis < 3; axis++) {
      shiftBy(jacobian, axisOf(axes, axis), -4);
      damp(solverBodies, body, records, record + BODY.spinDragSoftness + axis, inertia, jacobian, NO_AXIS);
    }
  }
}

/** Shifts a vector so that its largest component has this many bits, and gives the power of two that it lost. */
function keepBits(out: Vector, bits: number): number {
  const exponent = bitLength(Math.max(Math.abs(out.x), Math.abs(out.y), Math.abs(out.z))) - bits;
  shiftBy(out, out, -exponent);
  return exponent;
}

/** Sets `invMassJt` to the inverse inertia times `jacobian`, whose length is at most 2^20, ÷ 2^20. */
function applyInverseInertia(invMassJt: Vector, inertia: Float64Array, jacobian: Vector): void {
  invMassJt.x = roundFixed(inertia[0] * jacobian.x + inertia[1] * jacobian.y + inertia[2] * jacobian.z);
  invMassJt.y = roundFixed(inertia[3] * jacobian.x + inertia[4] * jacobian.y + inertia[5] * jacobian.z);
  invMassJt.z = roundFixed(inertia[6] * jacobian.x + inertia[7] * jacobian.y + inertia[8] * jacobian.z);
}

/** Adds `invMassJt` × factor × 2^exponent to a velocity or spin. */
function addVelocity(
  solverBodies: Float64Array,
  start: number,
  invMassJt: Vector,
  factor: number,
  exponent: number,
): void {
  for (let axis = 0; axis < 3; axis++) {
    const part = axis === 0 ? invMassJt.x : axis === 1 ? invMassJt.y : invMassJt.z;
    const change = nearest(saturated(exact(part * factor) * twoTo(exponent)));
    solverBodies[start + axis] += change;
  }
  saturate(solverBodies, start);
}

function applyGravityTorque(
  solverBodies: Float64Array,
  body: SolverBodyRow,
  records: Float64Array,
  record: number,
  axes: Axes,
  inertia: Float64Array,
): void {
  const { x, y, z } = rotate(arm, axes, load(arm, records, record + BODY.gravityMoment));
  let exponent = keepBits(load(gravity, records, record + GRAVITY), 25) - FIXED_BITS;
  jacobian.x = y * gravity.z - z * gravity.y;
  jacobian.y = z * gravity.x - x * gravity.z;
  jacobian.z = x * gravity.y - y * gravity.x;
  exponent += keepBits(jacobian, FIXED_BITS - 1) + (records[record + BODY.gravityMomentExponent] | 0);
  applyInverseInertia(invMassJt, inertia, jacobian);
  addVelocity(
    solverBodies,
    body + SOLVER_BODY.spin,
    invMassJt,
    1,
    exponent + FIXED_BITS + SUM_BITS + (records[record + BODY.inertiaExponent] | 0),
  );
}

/**
 * A component of velocity or spin, without the contacts' warm start.
 * @inline
 */
function freeSpeedAt(solverBodies: Float64Array, at: number): number {
  return round18(saturated(solverBodies[at] - solverBodies[at + SOLVER_BODY.warmStart]));
}

/** A damper on `jacobian` · spin, plus the velocity along an axis if one is given. λ = −J v ÷ (K + softness). */
function damp(
  solverBodies: Float64Array,
  body: SolverBodyRow,
  records: Float64Array,
  softnessAt: number,
  inertia: Float64Array,
  jacobian: Vector,
  axis: number,
): void {
  if (records[softnessAt] === 0) return;
  const inertiaExponent = records[(solverBodies[body + SOLVER_BODY.uneven] | 0) + BODY.inertiaExponent] | 0;
  const spin = body + SOLVER_BODY.spin;
  let speed =
    freeSpeedAt(solverBodies, spin) * jacobian.x +
    freeSpeedAt(solverBodies, spin + 1) * jacobian.y +
    freeSpeedAt(solverBodies, spin + 2) * jacobian.z;
  if (axis !== NO_AXIS) speed += freeSpeedAt(solverBodies, body + axis) * FIXED_ONE;
  if (speed === 0) return;
  applyInverseInertia(invMassJt, inertia, jacobian);
  // The power of two in which softness and K are counted.
  const unit = axis === NO_AXIS ? inertiaExponent : -FIXED_BITS;
  const turning = Math.max(invMassJt.x * jacobian.x + invMassJt.y * jacobian.y + invMassJt.z * jacobian.z, 0);
  const inverseMass = axis === NO_AXIS ? 0 : solverBodies[body + SOLVER_BODY.inverseMass + axis] | 0;
  const k = records[softnessAt] + inverseMass + shift(turning, twoTo(inertiaExponent - FIXED_BITS - unit));
  // A quotient of 44 bits by 25 leaves an impulse of 20, which any M⁻¹Jᵀ can multiply.
  const speedShift = 44 - bitLength(Math.abs(speed));
  const kShift = 25 - bitLength(k);
  const impulse = divide(shift(0 - speed, twoTo(speedShift)), shift(k, twoTo(kShift))) | 0;
  const exponent = SUM_BITS - SPEED_BITS - speedShift + kShift - unit;
  addVelocity(solverBodies, body + SOLVER_BODY.spin, invMassJt, impulse, exponent + inertiaExponent);
  if (inverseMass === 0) return;
  set(invMassJt, axis === 0 ? inverseMass : 0, axis === 1 ? inverseMass : 0, axis === 2 ? inverseMass : 0);
  addVelocity(solverBodies, body + SOLVER_BODY.velocity, invMassJt, impulse, exponent - FIXED_BITS);
}
