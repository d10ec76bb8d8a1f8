// Merges what has come to move as one.

import { loadTwist, Twist } from '../engine/bodies/motion.js';
import { delaySleep, membersOf } from '../engine/bodies/sleep.js';
import { contactsOf, isSolidTouch } from '../engine/collision/contacts.js';
import { MANIFOLD } from '../engine/collision/manifold-pool.js';
import type { Engine } from '../engine/engine.js';
import { addEvent, MERGE } from '../engine/events.js';
import { CONSTRAINT } from '../engine/solver/memory.js';
import { constraintOf, frictionImpulseOf, normalImpulseOf, rescaled } from '../engine/solver/results.js';
import { BODY, CONTACT, DYNAMIC, PATCH } from '../engine/tables.js';
import { measureCalm } from './calm.js';
import { automaticChildrenOf, touchedBy } from './clusters.js';
import { absorb } from './groups.js';
import { Load, measureLoad, setReferenceLoad } from './load.js';
import { forgetLeans, openMargin } from './margins.js';
import { MergePlan, mayMergeAny } from './plan.js';
import { type MergeState, SETTINGS } from './state.js';

/** Call this once the bodies have moved. */
export function mergeCalmBodies(state: MergeState): void {
  if (state.engine.near.end === 0 || state.setting(SETTINGS.isEnabled) === 0) return;
  const calm = measureCalm(state);
  if (!mayMergeAny(state, calm)) return;
  for (const [parent, children] of new MergePlan(state, calm).merges()) mergeInto(state, parent, children);
}

function mergeInto(state: MergeState, parent: number, children: readonly number[]): void {
  const { engine } = state;
  const hadCargo = state.hasAutomaticChildren(parent);
  const twist = loadTwist(new Twist(), engine.bodies.data, parent + BODY.velocity);
  const presentLoad = measureLoad(new Load(), engine, parent, twist, BODY.formerRotation);
  const heads = children.flatMap((child) => [child, ...automaticChildrenOf(state, child)]);
  for (const child of children) {
    for (const member of membersOf(engine, child)) noteImpulses(engine, member);
    addEvent(engine, MERGE, child, parent);
  }
  absorb(state, parent, children);
  for (const head of heads) {
    openMargin(state, head, presentLoad);
    for (const neighbor of touchedBy(state, head)) {
      // It may now have more to carry, or one more to lean on.
      forgetLeans(state, neighbor);
      // Cut off from the rest of its island, it could fall asleep just before it would merge.
      if (engine.typeOf(neighbor) === DYNAMIC) delaySleep(engine, neighbor);
    }
  }
  if (!hadCargo) setReferenceLoad(state, parent, presentLoad);
}

/** Remembers what each of a body's contacts bore in this step, to tell later whether that has changed. */
function noteImpulses(engine: Engine, body: number): void {
  for (const contact of contactsOf(engine, body)) {
    for (let index = 0; index < engine.contacts.link(contact, CONTACT.manifoldCount); index++) {
      const constraint = constraintOf(engine, contact, index);
      if (constraint !== 0) noteImpulse(engine, constraint);
    }
  }
}

export function noteImpulse(engine: Engine, constraint: number): void {
  const { rows } = engine.solver;
  const patch = engine.manifolds.data[(rows[constraint + CONSTRAINT.manifold] | 0) + MANIFOLD.patch] | 0;
  const data = engine.patches.edit(patch);
  const exponent = rows[constraint + CONSTRAINT.massExponent] - data[patch + PATCH.massExponent];
  // 0 is kept for a contact that did not touch.
  const least = isSolidTouch(engine, rows[constraint + CONSTRAINT.contact] | 0) ? 1 : 0;
  data[patch + PATCH.mergedNormalImpulse] = Math.max(rescaled(normalImpulseOf(engine, constraint), exponent), least);
  data[patch + PATCH.mergedFrictionImpulse] = rescaled(frictionImpulseOf(engine, constraint), exponent);
}
