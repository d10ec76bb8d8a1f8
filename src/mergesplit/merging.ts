// Merges what has come to move as one.
import { loadTwist, Twist } from '../engine/bodies/motion.js';
import { membersOf } from '../engine/bodies/sleep.js';
import { contactsOf, isSolidTouch } from '../engine/collision/contacts.js';
import { firstPatch, nextPatch } from '../engine/collision/patches.js';
import type { Engine } from '../engine/engine.js';
import { addEvent, MERGE } from '../engine/events.js';
import { BODY, MOST_POINTS, PATCH } from '../engine/tables.js';
import { length, load, Vector } from '../fixed/vector.js';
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

/** Remembers what each of a body's contacts bears now, to tell later whether that has changed. */
function noteImpulses(engine: Engine, body: number): void {
  for (const contact of contactsOf(engine, body)) {
    for (let patch = firstPatch(engine, contact); patch !== 0; patch = nextPatch(engine, patch)) {
      const data = engine.patches.edit(patch);
      let normal = 0;
      for (let point = 0; point < MOST_POINTS; point++) normal += data[patch + PATCH.normalImpulses + point];
      // 0 is kept for a contact that did not touch.
      data[patch + PATCH.mergedNormalImpulse] = Math.max(normal, isSolidTouch(engine, contact) ? 1 : 0);
      data[patch + PATCH.mergedFrictionImpulse] = length(load(new Vector(), data, patch + PATCH.frictionImpulse));
    }
  }
}
