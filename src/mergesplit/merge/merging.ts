// Merges what has come to move as one.

import { loadTwist, Twist } from '../../engine/bodies/motion.js';
import { addEvent, MERGE } from '../../engine/events.js';
import { delaySleep, restContactsOf } from '../../engine/solver/sleep.js';
import type { BodyRow } from '../../engine/tables.js';
import { BODY, DYNAMIC, STATIC } from '../../engine/tables.js';
import { automaticChildrenOf, clusterOf, touchedBy } from '../groups/clusters.js';
import { absorb } from '../groups/groups.js';
import { FrameMotion } from '../split/frame-motion.js';
import { forgetOutsideForces, openShadow } from '../split/shadows.js';
import { GROUP, type MergeState } from '../state.js';
import { MergePlan, mayMergeAny } from './plan.js';

/** Call this after `measureCalm`. */
export function mergeCalmBodies(state: MergeState): void {
  if (!mayMergeAny(state, state.calm)) return;
  for (const [parent, children] of new MergePlan(state, state.calm).merges()) mergeInto(state, parent, children);
}

function mergeInto(state: MergeState, parent: BodyRow, children: readonly BodyRow[]): void {
  const { engine } = state;
  const hadCargo = state.hasAutomaticChildren(parent);
  const twist = loadTwist(new Twist(), engine.bodies.data, parent + BODY.velocity);
  const presentMotion = new FrameMotion().measure(engine, parent, twist, BODY.previousRotation).findGradient();
  const heads = children.flatMap((child) => [child, ...automaticChildrenOf(state, child)]);
  for (const child of children) addEvent(engine, MERGE, child, parent);
  const { mayHaveIdleContacts } = engine;
  absorb(state, parent, children);
  // Only the newcomers' contacts can have come to rest, so the step need not look through all.
  for (const member of heads.flatMap((head) => clusterOf(state, head))) restContactsOf(engine, member);
  engine.mayHaveIdleContacts = mayHaveIdleContacts;
  for (const head of heads) {
    openShadow(state, head, presentMotion);
    for (const neighbor of touchedBy(state, head)) {
      forgetOutsideForces(state, neighbor);
      // Cut off from the rest of its island, it could fall asleep just before it would merge.
      if (engine.typeOf(neighbor) === DYNAMIC) delaySleep(engine, neighbor);
    }
  }
  const group = state.groupOf(parent);
  if (!hadCargo) presentMotion.store(state, group);
  // The gate surveys the newcomers now, a few at a time, and not all at once when the parent first moves.
  if (engine.typeOf(parent) === STATIC) return;
  state.groups.set(group, GROUP.unseen, state.groups.get(group, GROUP.unseen) || 1);
  state.groups.set(group, GROUP.stackedCount, state.groups.get(group, GROUP.stackedCount) + heads.length);
}
