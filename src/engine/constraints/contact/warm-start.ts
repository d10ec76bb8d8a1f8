// Warm starting: a contact constraint begins a step with the impulses λ that it ended the last with, v ← v + M⁻¹Jᵀ λ.
// It is done as each is prepared, while its record is in the cache. `integrateVelocities` does it for later sub-steps.
import { dotUnit, load, Vector } from '../../../fixed/vector.js';
import type { Engine } from '../../engine.js';
import { PATCH } from '../../tables.js';
import type { ContactContext } from './context.js';
import { CONTACT_CONSTRAINT, FRICTION, firstPointOf, POINT, TWIST } from './layout.js';

const stored = new Vector();

export function warmStartContact({ patches: { data } }: Engine, context: ContactContext, constraint: number): void {
  const { writer, patch } = context;
  const { records } = writer;
  const pointsEnd = records[constraint + CONTACT_CONSTRAINT.pointsEnd] | 0;
  let source = patch + PATCH.normalImpulses;
  for (let point = firstPointOf(constraint); point < pointsEnd; point += POINT.stride, source++) {
    const impulse = records[point + POINT.effectiveMass] === 0 ? 0 : context.fromStored(constraint, data[source]);
    records[point + POINT.impulse] = impulse;
    writer.applyImpulse(constraint, constraint + CONTACT_CONSTRAINT.linear, point, impulse);
  }
  const friction = records[constraint + CONTACT_CONSTRAINT.friction] | 0;
  const twist = records[constraint + CONTACT_CONSTRAINT.twist] | 0;
  const rolling = records[constraint + CONTACT_CONSTRAINT.rolling] | 0;
  if (friction !== 0) warmStartFriction(context, friction, load(stored, data, patch + PATCH.frictionImpulse));
  if (twist !== 0) warmStartTwist(context, twist, data[patch + PATCH.twistImpulse]);
  if (rolling !== 0) warmStartFriction(context, rolling, load(stored, data, patch + PATCH.rollingImpulse));
}

/** The impulse is stored in world axes, since the tangents change from step to step. */
function warmStartFriction(context: ContactContext, friction: number, storedImpulse: Vector): void {
  const { writer } = context;
  const impulse1 = context.fromStored(friction, dotUnit(storedImpulse, context.tangent1));
  const impulse2 = context.fromStored(friction, dotUnit(storedImpulse, context.tangent2));
  writer.records[friction + FRICTION.impulse1] = impulse1;
  writer.records[friction + FRICTION.impulse2] = impulse2;
  writer.applyImpulse(friction, friction + FRICTION.linear1, friction + FRICTION.angular1, impulse1);
  writer.applyImpulse(friction, friction + FRICTION.linear2, friction + FRICTION.angular2, impulse2);
}

function warmStartTwist(context: ContactContext, twist: number, storedImpulse: number): void {
  const { writer } = context;
  const impulse = writer.records[twist + TWIST.effectiveMass] === 0 ? 0 : context.fromStored(twist, storedImpulse);
  writer.records[twist + TWIST.impulse] = impulse;
  writer.applyImpulse(twist, 0, twist + TWIST.angular, impulse);
}
