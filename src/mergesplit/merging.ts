// Merges what has come to move as one.

import { loadTwist, Twist } from '../engine/bodies/motion.js';
import { membersOf } from '../engine/bodies/sleep.js';
import { contactsOf, isSolidTouch } from '../engine/collision/contacts.js';
import { MANIFOLD } from '../engine/collision/manifold-pool.js';
import type { Engine } from '../engine/engine.js';
import { addEvent, MERGE } from '../engine/events.js';
import { frictionImpulseOf, normalImpulseOf } from '../engine/solver/results.js';
import { BODY, CONTACT, PATCH } from '../engine/tables.js';
import { measureCalm } from './calm.js';
import { absorb } from './groups.js';
import { Load, measureLoad, setReferenceLoad } from './load.js';
import { MergePlan, mayMergeAny } from './plan.js';
import { type MergeState, SETTINGS } from './state.js';

/** Call this once the bodies have moved. */
export function mergeCalmBodies(state: MergeState): void {
  if (state.setting(SETTINGS.isEnabled) === 0) return;
  const calm = measureCalm(state);
  if (!mayMergeAny(state, calm)) return;
  for (const [parent, children] of new MergePlan(state, calm).merges()) mergeInto(state, parent, children);
}

function mergeInto(state: MergeState, parent: number, children: readonly number[]): void {
  const { engine } = state;
  const hadCargo = state.hasAutomaticChildren(parent);
  const twist = loadTwist(new Twist(), engine.bodies.data, parent + BODY.velocity);
  const presentLoad = measureLoad(new Load(), engine, parent, twist, BODY.formerRotation);
  for (const child of children) {
    for (const member of membersOf(engine, child)) noteImpulses(engine, member);
    addEvent(engine, MERGE, child, parent);
  }
  absorb(state, parent, children);
  if (!hadCargo) setReferenceLoad(state, parent, presentLoad);
}

/** Remembers what each of a body's contacts bore in this step, to tell later whether that has changed. */
function noteImpulses(engine: Engine, body: number): void {
  const { contacts, manifolds } = engine;
  for (const contact of contactsOf(engine, body)) {
    if (contacts.get(contact, CONTACT.collidedAt) !== engine.pass) continue;
    const first = contacts.link(contact, CONTACT.firstManifold);
    for (let index = 0; index < contacts.link(contact, CONTACT.manifoldCount); index++) {
      const manifold = first + index * MANIFOLD.stride;
      const [patch, constraint] = [MANIFOLD.patch, MANIFOLD.constraint].map(
        (field) => manifolds.data[manifold + field],
      );
      if (constraint === 0) continue;
      const data = engine.patches.edit(patch);
      // 0 is kept for a contact that did not touch.
      data[patch + PATCH.mergedNormalImpulse] = Math.max(
        normalImpulseOf(engine, constraint),
        isSolidTouch(engine, contact) ? 1 : 0,
      );
      data[patch + PATCH.mergedFrictionImpulse] = frictionImpulseOf(engine, constraint);
    }
  }
}
