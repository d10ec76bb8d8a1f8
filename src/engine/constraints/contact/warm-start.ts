// Warm starting: a contact constraint begins with the impulses that it last had. What they do to a body is the difference
// between its velocity and its `withoutContacts`, which each sub-step adds again.

import { shift } from '../../../fixed/rounding.js';
import { dotUnit, load, Vector } from '../../../fixed/vector.js';
import type { Engine } from '../../engine.js';
import { PATCH } from '../../tables.js';
import { boundedSum, SOLVER_BODY } from '../solver-body.js';
import type { SolverMemory } from '../solver-memory.js';
import type { ContactContext } from './context.js';
import { ANGULAR, CONTACT_CONSTRAINT, FRICTION, firstPointOf, LINEAR, PART, POINT, TWIST } from './layout.js';

const stored = new Vector();

export function warmStartContact(
  { patches: { data }, solver }: Engine,
  context: ContactContext,
  constraint: number,
): void {
  const { patch } = context;
  const { records } = solver;
  const pointsEnd = records[constraint + CONTACT_CONSTRAINT.pointsEnd] | 0;
  let source = patch + PATCH.normalImpulses;
  for (let point = firstPointOf(constraint); point < pointsEnd; point += POINT.stride, source++)
    records[point + POINT.impulse] =
      records[point + POINT.effectiveMass] === 0 ? 0 : context.fromStored(constraint, data[source]);
  const friction = records[constraint + CONTACT_CONSTRAINT.friction] | 0;
  const twist = records[constraint + CONTACT_CONSTRAINT.twist] | 0;
  const rolling = records[constraint + CONTACT_CONSTRAINT.rolling] | 0;
  if (friction !== 0) loadFriction(context, friction, load(stored, data, patch + PATCH.frictionImpulse));
  if (rolling !== 0) loadFriction(context, rolling, load(stored, data, patch + PATCH.rollingImpulse));
  if (twist !== 0)
    records[twist + TWIST.impulse] =
      records[twist + TWIST.effectiveMass] === 0 ? 0 : context.fromStored(twist, data[patch + PATCH.twistImpulse]);
  changeWarmStart(solver, constraint, 1);
}

/** The impulse is stored in world axes, since the tangents change from step to step. */
function loadFriction(context: ContactContext, friction: number, impulse: Vector): void {
  const { records } = context.writer;
  records[friction + FRICTION.impulse1] = context.fromStored(friction, dotUnit(impulse, context.tangent1));
  records[friction + FRICTION.impulse2] = context.fromStored(friction, dotUnit(impulse, context.tangent2));
}

/** Adds a constraint's impulses to its bodies' warm starts, or with a `sign` of −1 takes them out. */
export function changeWarmStart(solver: SolverMemory, constraint: number, sign: number): void {
  const { records } = solver;
  const pointsEnd = records[constraint + CONTACT_CONSTRAINT.pointsEnd] | 0;
  const linear = constraint + CONTACT_CONSTRAINT.linear;
  for (let point = firstPointOf(constraint); point < pointsEnd; point += POINT.stride)
    addWarmStart(solver, constraint, constraint, linear, point, sign * records[point + POINT.impulse]);
  const twist = records[constraint + CONTACT_CONSTRAINT.twist] | 0;
  if (twist !== 0)
    addWarmStart(solver, constraint, twist, 0, twist + TWIST.angular, sign * records[twist + TWIST.impulse]);
  for (let kind = 0; kind < 2; kind++) {
    const part = records[constraint + (kind === 0 ? CONTACT_CONSTRAINT.friction : CONTACT_CONSTRAINT.rolling)] | 0;
    if (part === 0) continue;
    addWarmStart(
      solver,
      constraint,
      part,
      part + FRICTION.linear1,
      part + FRICTION.angular1,
      sign * records[part + FRICTION.impulse1],
    );
    addWarmStart(
      solver,
      constraint,
      part,
      part + FRICTION.linear2,
      part + FRICTION.angular2,
      sign * records[part + FRICTION.impulse2],
    );
  }
}

/** M⁻¹Jᵀ λ, for one equation. `linear` is 0 for a pure torque. */
function addWarmStart(
  { records, solverBodies }: SolverMemory,
  constraint: number,
  part: number,
  linear: number,
  angular: number,
  impulse: number,
): void {
  if (impulse === 0) return;
  const atA = (records[constraint + CONTACT_CONSTRAINT.bodyA] | 0) + SOLVER_BODY.withoutContacts;
  const atB = (records[constraint + CONTACT_CONSTRAINT.bodyB] | 0) + SOLVER_BODY.withoutContacts;
  const scaleA = records[part + PART.scaleA];
  const scaleB = records[part + PART.scaleB];
  for (let index = 0; index < 3; index++) {
    solverBodies[atA + 3 + index] -= shift(records[angular + ANGULAR.invMassJtA + index] * impulse, scaleA);
    solverBodies[atB + 3 + index] -= shift(records[angular + ANGULAR.invMassJtB + index] * impulse, scaleB);
    if (linear === 0) continue;
    solverBodies[atA + index] -= shift(records[linear + LINEAR.invMassJtA + index] * impulse, scaleA);
    solverBodies[atB + index] -= shift(records[linear + LINEAR.invMassJtB + index] * impulse, scaleB);
  }
  for (let at = 0; at < 6; at++) {
    solverBodies[atA + at] = boundedSum(solverBodies[atA + at]);
    solverBodies[atB + at] = boundedSum(solverBodies[atB + at]);
  }
}
