// A contact's angular Jacobians and M⁻¹Jᵀ are written once for a step. A rod's inertia about its length is far less than
// across it, so once it has turned, an impulse through the old M⁻¹Jᵀ gives it the wrong energy. So all that was written
// for a slender body swings with its long axis, which leaves K as it is.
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
import { ANGULAR, CONTACT_CONSTRAINT, FRICTION, firstPointOf, POINT, TWIST } from '../constraints/contact/layout.js';
import type { SolverBodyRow } from '../constraints/solver-body.js';
import { SOLVER_BODY } from '../constraints/solver-body.js';
import type { SolverMemory } from '../constraints/solver-memory.js';
import type { Engine } from '../engine.js';
import type { BodyRow } from '../tables.js';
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

/** Gives a dynamic solver body a record if it is slender. */
export function prepareSlender({ solver, bodies: { data } }: Engine, root: BodyRow, body: SolverBodyRow): void {
  const most = largestComponent(load(part, data, root + BODY.sqrtInverseInertia));
  const least = Math.min(part.x, part.y, part.z);
  if (most < MIN_SLENDERNESS * least || (data[root + BODY.locks] & ROTATION_LOCKS) !== 0) return;
  const record = solver.claim(SLENDER.stride);
  const { solverBodies, records } = solver;
  const axisIndex = part.x === most ? 0 : part.y === most ? 1 : 2;
  solverBodies[body + SOLVER_BODY.slender] = record;
  records[record + SLENDER.axisIndex] = axisIndex;
  records[record + SLENDER.slenderness] = divide(most, least);
  records[record + SLENDER.swungAt] = 0;
  principalAxesAt(axes, data, root, loadQuaternion(rotation, solverBodies, body + SOLVER_BODY.rotation));
  store(records, record + SLENDER.axis, axisOf(axes, axisIndex));
}

function swingVector(data: Float64Array, at: number): void {
  store(data, at, rotate(turned, axes, load(part, data, at)));
}

/** Call this once a slender body has turned. If it gives true, `swingJacobians` must follow. */
export function swingBody({ solver, bodies: { data } }: Engine, body: SolverBodyRow, age: number): boolean {
  const { solverBodies, records } = solver;
  const record = solverBodies[body + SOLVER_BODY.slender] | 0;
  principalAxesAt(
    axes,
    data,
    solverBodies[body + SOLVER_BODY.root] | 0,
    loadQuaternion(rotation, solverBodies, body + SOLVER_BODY.rotation),
  );
  copy(longAxis, axisOf(axes, records[record + SLENDER.axisIndex] | 0));
  crossUnit(part, load(previous, records, record + SLENDER.axis), longAxis);
  if (taxicabLength(part) * records[record + SLENDER.slenderness] < MAX_LAG) return false;
  // The shortest turn from a to b is (a × b, 1 + a · b).
  normalizeQuaternion(setQuaternion(rotation, part.x, part.y, part.z, UNIT_ONE + dotUnit(previous, longAxis)));
  setAxes(axes, rotation);
  storeQuaternion(records, record + SLENDER.swing, rotation);
  store(records, record + SLENDER.axis, longAxis);
  records[record + SLENDER.swungAt] = age;

  swingVector(solverBodies, body + SOLVER_BODY.moved + SOLVER_BODY.spin);
  swingVector(solverBodies, body + SOLVER_BODY.acceleration + SOLVER_BODY.spin);
  // The spin itself is already right. What the warm start will add to it again is not.
  const withoutContacts = body + SOLVER_BODY.withoutContacts + SOLVER_BODY.spin;
  subtract(part, load(previous, solverBodies, body + SOLVER_BODY.spin), load(part, solverBodies, withoutContacts));
  store(solverBodies, withoutContacts, subtract(turned, previous, rotate(turned, axes, part)));
  return true;
}

/** Swings the contacts' angular Jacobians on each body that has swung in this sub-step. */
export function swingJacobians({ contactConstraints, records, solverBodies }: SolverMemory, age: number): void {
  for (let index = 0; index < contactConstraints.length; index++) {
    const constraint = contactConstraints.items[index];
    for (let side = 0; side < 2; side++) {
      const record =
        solverBodies[(records[constraint + CONTACT_CONSTRAINT.bodyA + side] | 0) + SOLVER_BODY.slender] | 0;
      if (record === 0 || records[record + SLENDER.swungAt] !== age) continue;
      setAxes(axes, loadQuaternion(rotation, records, record + SLENDER.swing));
      swingSide(records, constraint, side === 0 ? ANGULAR.jacobianA : ANGULAR.jacobianB);
    }
  }
}

function swingSide(records: Float64Array, constraint: number, jacobian: number): void {
  const pointsEnd = records[constraint + CONTACT_CONSTRAINT.pointsEnd] | 0;
  for (let point = firstPointOf(constraint); point < pointsEnd; point += POINT.stride)
    swingJacobian(records, point + jacobian);
  const twist = records[constraint + CONTACT_CONSTRAINT.twist] | 0;
  if (twist !== 0) swingJacobian(records, twist + TWIST.angular + jacobian);
  for (let kind = 0; kind < 2; kind++) {
    const friction = records[constraint + (kind === 0 ? CONTACT_CONSTRAINT.friction : CONTACT_CONSTRAINT.rolling)] | 0;
    if (friction === 0) continue;
    swingJacobian(records, friction + FRICTION.angular1 + jacobian);
    swingJacobian(records, friction + FRICTION.angular2 + jacobian);
  }
}

/** An angular Jacobian, and the M⁻¹Jᵀ that follows it. */
function swingJacobian(records: Float64Array, jacobian: number): void {
  swingVector(records, jacobian);
  swingVector(records, jacobian + 3);
}
