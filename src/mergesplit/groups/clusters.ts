// Finds the way around trees of welds. Automatic merging treats each such cluster as one body, known by its head.

import { otherBody, touchingContactsOf } from '../../engine/collision/contacts.js';
import type { BodyRow, ContactRow } from '../../engine/tables.js';
import { BODY, DYNAMIC } from '../../engine/tables.js';
import { loadPose, Pose } from '../../fixed/pose.js';
import type { WeldRow } from '../state.js';
import { type MergeState, SETTINGS, SETTINGS_ROW, WELD } from '../state.js';

/** The weld that holds a body to its parent, or 0. */
export function weldOf({ welds, engine }: MergeState, body: BodyRow): WeldRow {
  return welds.count === 0 ? 0 : welds.find(engine.idOf(body));
}

export function weldParent({ welds, engine }: MergeState, weld: WeldRow): BodyRow {
  return engine.bodies.find(welds.get(weld, WELD.parentId));
}

/** The child's pose in the frame of the body that it is welded to. */
export function weldPose({ welds }: MergeState, weld: WeldRow): Pose {
  return loadPose(new Pose(), welds.data, weld + WELD.position);
}

/** The bodies that are welded straight to this one, in id order. */
export function weldedTo({ welds, engine, weldsOfParent }: MergeState, body: BodyRow): BodyRow[] {
  return weldsOfParent.sorted(body).map((weld) => engine.bodies.find(welds.get(weld, WELD.childId)));
}

/** Enters a weld in the count of those that a load can break, or strikes it out. */
export function countFragile({ welds, settings }: MergeState, weld: WeldRow, sign: number): void {
  if (welds.get(weld, WELD.breakImpulse) === 0) return;
  settings.set(SETTINGS_ROW, SETTINGS.fragileCount, settings.get(SETTINGS_ROW, SETTINGS.fragileCount) + sign);
}

/** @cold */
export function hangsOnFragileWeld(state: MergeState, body: BodyRow): boolean {
  let weld = weldOf(state, body);
  while (weld !== 0 && state.welds.get(weld, WELD.breakImpulse) === 0) weld = weldOf(state, weldParent(state, weld));
  return weld !== 0;
}

/**
 * Such a contact does not merge, or the weld would no longer feel its force.
 * @cold
 */
export function loadsFragileWeld(state: MergeState, contact: ContactRow): boolean {
  const { engine } = state;
  return hangsOnFragileWeld(state, engine.bodyA(contact)) || hangsOnFragileWeld(state, engine.bodyB(contact));
}

export function headOf({ engine }: MergeState, body: BodyRow): BodyRow {
  return engine.bodies.link(body, BODY.cluster);
}

/** Moves a body, and all that hangs on it by welds, from its present cluster to that of `head`. */
export function moveToCluster(state: MergeState, body: BodyRow, head: BodyRow): void {
  const { bodies } = state.engine;
  const addMass = (target: BodyRow, mass: number): void => {
    if (state.engine.typeOf(target) === DYNAMIC)
      bodies.set(target, BODY.clusterMass, bodies.get(target, BODY.clusterMass) + mass);
  };
  for (const member of clusterOf(state, body)) {
    addMass(headOf(state, member), -bodies.get(member, BODY.mass));
    addMass(head, bodies.get(member, BODY.mass));
    bodies.set(member, BODY.cluster, head);
  }
}

/** A body and all that hangs on it by welds, each after its weld's parent. */
export function clusterOf(state: MergeState, body: BodyRow): BodyRow[] {
  const members = [body];
  for (let index = 0; index < members.length; index++) {
    for (const child of weldedTo(state, members[index])) members.push(child);
  }
  return members;
}

/** The bodies that touch a body or what is welded to it. */
export function touchedBy(state: MergeState, body: BodyRow): BodyRow[] {
  const { engine } = state;
  return clusterOf(state, body).flatMap((member) =>
    touchingContactsOf(engine, member).map((contact) => otherBody(engine, contact, member)),
  );
}

/** Whether a body is in a group because it, or the head of its cluster, merged by itself. */
export function isAutomaticChild(state: MergeState, body: BodyRow): boolean {
  const root = state.engine.rootOf(body);
  return root !== body && headOf(state, body) !== root;
}

/** The heads of the clusters that merged into a root by themselves, in id order. */
export function automaticChildrenOf(state: MergeState, root: BodyRow): BodyRow[] {
  if (!state.hasAutomaticChildren(root)) return [];
  return state.engine.childrenOfBody.sorted(root).filter((child) => weldOf(state, child) === 0);
}

/** The strictest `merge` option in a cluster. */
export function mergeOptionOf(state: MergeState, head: BodyRow): number {
  const { bodies } = state.engine;
  if (bodies.link(head, BODY.firstWeld) === 0) return bodies.link(head, BODY.merge);
  return clusterOf(state, head).reduce((strictest, member) => Math.max(strictest, bodies.link(member, BODY.merge)), 0);
}
