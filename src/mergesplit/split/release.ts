// Ends automatic merges. What is let go merges again once it is calm.

import { boundsMeet, place } from '../../engine/bodies/placement.js';
import { contactsOf, otherBody, touchingContactsOf } from '../../engine/collision/contacts.js';
import { addEvent, SPLIT } from '../../engine/events.js';
import type { BodyRow, ContactRow } from '../../engine/tables.js';
import { BODY, CONTACT, EVENT } from '../../engine/tables.js';
import { automaticChildrenOf, clusterOf, headOf, isAutomaticChild, touchedBy } from '../groups/clusters.js';
import { letGo } from '../groups/groups.js';
import { type MergeState, SPLIT_REASONS, type SplitReason } from '../state.js';
import { dropShadow } from './shadows.js';

export function reportSplit({ engine }: MergeState, child: BodyRow, parent: BodyRow, reason: SplitReason): void {
  engine.events.set(addEvent(engine, SPLIT, child, parent), EVENT.reason, SPLIT_REASONS.indexOf(reason));
}

/** Makes a cluster wait out the calm ticks again, so that nothing flickers. */
export function restartCalm(state: MergeState, head: BodyRow): void {
  const { engine } = state;
  for (const member of clusterOf(state, head)) {
    for (const contact of touchingContactsOf(engine, member)) {
      engine.contacts.set(contact, CONTACT.calmTicks, 0);
      engine.contacts.set(contact, CONTACT.slowTicks, 0);
    }
  }
}

/** Lets these automatic children of a root go, and no others. */
export function release(state: MergeState, root: BodyRow, heads: readonly BodyRow[], reason: SplitReason): void {
  if (heads.length === 0) return;
  letGo(state, root, heads);
  for (const head of heads) {
    reportSplit(state, head, root, reason);
    restartCalm(state, head);
    dropShadow(state, head);
    // For the gate of pushes.ts.
    state.engine.bodies.data[head + BODY.mark] = state.engine.pass;
  }
}

export function releaseAll(state: MergeState, root: BodyRow, reason: SplitReason): void {
  release(state, root, automaticChildrenOf(state, root), reason);
}

/** The bodies that a cluster touches or nearly does. A blow crosses such gaps within a tick. */
function bodiesNear(state: MergeState, head: BodyRow): BodyRow[] {
  const { engine } = state;
  const { contacts, geometries } = engine;
  const isNear = (contact: ContactRow): boolean => {
    const [geometryA, geometryB] = [
      contacts.link(contact, CONTACT.geometryA),
      contacts.link(contact, CONTACT.geometryB),
    ];
    place(engine, geometryA);
    place(engine, geometryB);
    return boundsMeet(geometries.data, geometryA, geometryB);
  };
  return clusterOf(state, head).flatMap((member) =>
    contactsOf(engine, member)
      .filter(isNear)
      .map((contact) => otherBody(engine, contact, member)),
  );
}

/**
 * The heads of those of `bodies` that are automatic children, and of whole layers of their parents' others around them,
 * until there are `growth` times as many. With no limit on that, it takes only what touches: a pile.
 */
function surroundingsOf(state: MergeState, bodies: readonly BodyRow[], growth: number): BodyRow[] {
  const { engine } = state;
  const neighborsOf = Number.isFinite(growth) ? bodiesNear : touchedBy;
  const heads = new Set(bodies.filter((body) => isAutomaticChild(state, body)).map((body) => headOf(state, body)));
  const enough = growth * heads.size;
  let [index, layerEnd] = [0, 0];
  for (const head of heads) {
    if (index++ === layerEnd) {
      if (heads.size >= enough) break;
      layerEnd = heads.size;
    }
    for (const neighbor of neighborsOf(state, head)) {
      const isSibling = engine.rootOf(neighbor) === engine.rootOf(head) && isAutomaticChild(state, neighbor);
      if (isSibling) heads.add(headOf(state, neighbor));
    }
  }
  return engine.bodies.sorted([...heads]);
}

export function releaseAround(
  state: MergeState,
  bodies: readonly BodyRow[],
  growth: number,
  reason: SplitReason,
): void {
  const { engine } = state;
  const heads = surroundingsOf(state, bodies, growth);
  for (const root of new Set(heads.map((head) => engine.rootOf(head)))) {
    release(
      state,
      root,
      heads.filter((head) => engine.rootOf(head) === root),
      reason,
    );
  }
}

/** Lets go an automatic child, and all the others of its parent that it touches, near or far. */
export function releasePile(state: MergeState, body: BodyRow, reason: SplitReason): void {
  if (isAutomaticChild(state, body)) releaseAround(state, [body], Number.POSITIVE_INFINITY, reason);
}

/** Every root that has children, in id order. */
export function parentsOf({ engine, groups }: MergeState): BodyRow[] {
  return groups.rows().map((group) => engine.bodies.find(groups.data[group]));
}
