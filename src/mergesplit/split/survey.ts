// What a child lies on and how much it bears, as its contacts show. It is worked out when it is first needed.

import { contactOfEdge, firstContactEdge, nextContactEdge } from '../../engine/bodies/contact-edges.js';
import { pairFriction } from '../../engine/bodies/materials.js';
import { poseOf } from '../../engine/bodies/motion.js';
import { otherBody } from '../../engine/collision/contacts.js';
import { type Manifold, newManifolds } from '../../engine/collision/manifold/manifold.js';
import { firstPatch, nextPatch } from '../../engine/collision/manifold/warm-start.js';
import { recallManifold } from '../../engine/collision/recall.js';
import { ShapePair } from '../../engine/collision/shape-pair.js';
import { constraintOf, massExponentOf, normalImpulseOf } from '../../engine/constraints/contact/store.js';
import type { Engine } from '../../engine/engine.js';
import {
  BODY,
  type BodyRow,
  CONTACT,
  type ContactRow,
  DYNAMIC,
  MAX_POINTS,
  PATCH,
  type PatchRow,
} from '../../engine/tables.js';
import { Pose, unrotate, unrotateShort } from '../../fixed/pose.js';
import { bitLength, clamp, FIXED_ONE, shift, twoTo, UNIT_ONE } from '../../fixed/rounding.js';
import { capLength, copy, largestComponent, moveAlong, store, Vector, ZERO } from '../../fixed/vector.js';
import { IntList } from '../../state/arrays.js';
import { type MergeState, RUBBLE, SHADOW, type ShadowRow, STACKED, WELD } from '../state.js';
import { MAX_REPOSE, MAX_RUBBLE_REACH } from '../tuning.js';

/** A node's mass is that to which its load would give 2^this units of speed in a sub-step: 7.5 m/s². */
export const LOAD_BITS = 15;
/** m/s in a sub-step on a body's own mass. */
export const MAX_LOAD = twoTo(48);
/** The same, for what is summed over a group: some 30,000 times its weight. */
const MAX_SUPPORT = twoTo(30);
/** A larger coefficient would overflow, and holds no more. */
export const MAX_FRICTION = 64 * FIXED_ONE;

/** Of 2.5°. */
const SQUARE_COSINE = UNIT_ONE - UNIT_ONE / 1024;

const members = new IntList<BodyRow>();
const contacts = new IntList<ContactRow>();
const recalled = newManifolds();
const pair = new ShapePair();
const pose = new Pose();
const support = new Vector();
const normal = new Vector();

/** value × 2^exponent, within ±limit. */
export function rescaled(value: number, exponent: number, limit: number): number {
  return clamp(exponent >= 0 ? value * twoTo(exponent) : shift(value, twoTo(exponent)), -limit, limit);
}

/** log₂ of a cluster's mass, rounded down. */
export function ownExponentOf({ bodies }: Engine, head: BodyRow): number {
  return bitLength(bodies.get(head, BODY.clusterMass)) - 1;
}

/** The normal impulse that a patch has kept from the last step, on a mass of 2^own. */
export function keptImpulseOf({ patches }: Engine, patch: PatchRow, own: number): number {
  let impulse = 0;
  for (let at = 0; at < MAX_POINTS; at++) impulse += patches.data[patch + PATCH.normalImpulses + at];
  return rescaled(impulse, patches.link(patch, PATCH.massExponent) - own, MAX_LOAD);
}

/** The same as this pass has solved it. */
export function solvedImpulseOf(engine: Engine, constraint: number, own: number): number {
  return rescaled(normalImpulseOf(engine, constraint), massExponentOf(engine, constraint) - own, MAX_LOAD);
}

export function frictionOf(engine: Engine, contact: ContactRow): number {
  const geometryA = engine.contacts.link(contact, CONTACT.geometryA);
  return Math.min(pairFriction(engine, geometryA, engine.contacts.link(contact, CONTACT.geometryB)), MAX_FRICTION);
}

/** The radius on which a contact's dynamic sides roll; 0 if neither is round. */
export function roundnessOf(engine: Engine, contact: ContactRow, { shapeA, shapeB }: ShapePair): number {
  return Math.max(
    engine.typeOf(engine.bodyA(contact)) === DYNAMIC ? shapeA.rollingRadius : 0,
    engine.typeOf(engine.bodyB(contact)) === DYNAMIC ? shapeB.rollingRadius : 0,
  );
}

/** A cluster's bodies. Their order depends on history, but for the head, which is first. */
export function membersOfCluster({ engine, welds, weldsOfParent }: MergeState, head: BodyRow): IntList<BodyRow> {
  members.length = 0;
  members.push(head);
  for (let index = 0; index < members.length; index++)
    for (let weld = weldsOfParent.first(members.items[index]); weld !== 0; weld = weldsOfParent.next(weld))
      members.push(engine.bodies.find(welds.get(weld, WELD.childId)));
  return members;
}

/** A cluster's contacts that have a patch. Their order depends on history. */
export function contactsOfCluster(state: MergeState, head: BodyRow): IntList<ContactRow> {
  const { engine } = state;
  membersOfCluster(state, head);
  contacts.length = 0;
  for (let index = 0; index < members.length; index++)
    for (let edge = firstContactEdge(engine, members.items[index]); edge !== 0; edge = nextContactEdge(engine, edge))
      if (firstPatch(engine, contactOfEdge(engine, edge)) !== 0) contacts.push(contactOfEdge(engine, edge));
  return contacts;
}

/** Whether a corner or an edge bears: fewer than three points touch. Boxes that meet edge to edge in a stack do not count. */
export function isSharp(manifold: Manifold, { poseA, poseB, slop }: ShapePair): boolean {
  const level = Math.max(manifold.minSeparation(), 0) + (slop >> 3);
  let touchingCount = 0;
  for (let index = 0; index < manifold.count; index++) if (manifold.separation(index) <= level) touchingCount++;
  return (
    touchingCount < 3 &&
    Math.min(
      largestComponent(unrotateShort(normal, poseA.axes, manifold.normal)),
      largestComponent(unrotateShort(normal, poseB.axes, manifold.normal)),
    ) < SQUARE_COSINE
  );
}

/**
 * Sets a shadow's `bearing`, `isSharp` and `smoothness`.
 * @cold
 */
export function survey(state: MergeState, shadow: ShadowRow): void {
  const { engine, shadows } = state;
  const head = shadows.link(shadow, SHADOW.child);
  const own = ownExponentOf(engine, head);
  let [load, sharpLoad, friction, rolls] = [0, 0, MAX_REPOSE, false];
  const root = engine.rootOf(head);
  copy(support, ZERO);
  contactsOfCluster(state, head);
  for (let index = 0; index < contacts.length; index++) {
    const contact = contacts.items[index];
    const isOnA = engine.bodies.link(engine.bodyA(contact), BODY.cluster) === root;
    const sign = isOnA ? 1 : engine.bodies.link(engine.bodyB(contact), BODY.cluster) === root ? -1 : 0;
    for (let patch = firstPatch(engine, contact), place = 0; patch !== 0; patch = nextPatch(engine, patch), place++) {
      const constraint = constraintOf(engine, contact, place);
      const impulse = constraint === 0 ? keptImpulseOf(engine, patch, own) : solvedImpulseOf(engine, constraint, own);
      if (impulse === 0) continue;
      const manifold = recallManifold(recalled, pair, engine, contact, patch);
      if (roundnessOf(engine, contact, pair) > 0) rolls = true;
      else if (isSharp(manifold, pair)) sharpLoad = Math.min(sharpLoad + impulse, MAX_LOAD);
      moveAlong(support, support, manifold.normal, sign * Math.min(impulse, MAX_SUPPORT));
      load = Math.min(load + impulse, MAX_LOAD);
      friction = Math.min(friction, frictionOf(engine, contact));
    }
  }
  const data = shadows.edit(shadow);
  data[shadow + SHADOW.isSurveyed] = 1;
  store(
    data,
    shadow + SHADOW.support,
    unrotate(support, poseOf(pose, engine, root).axes, capLength(support, MAX_SUPPORT)),
  );
  if (rolls) data[shadow + SHADOW.texture] = STACKED;
  // Half of that load comes in, and half goes out.
  data[shadow + SHADOW.bearing] = Math.max(bitLength(load) - 2 - LOAD_BITS, 0);
  data[shadow + SHADOW.isSharp] = 5 * sharpLoad > load ? 1 : 0;
  data[shadow + SHADOW.smoothness] = MAX_REPOSE - friction;
}

export function ensureSurveyed(state: MergeState, shadow: ShadowRow): void {
  if (state.shadows.data[shadow + SHADOW.isSurveyed] === 0) survey(state, shadow);
}

/**
 * A stout body lies in rubble if it stands on corners and edges, or a quarter of its siblings nearby do. Call this once all
 * of those have been surveyed.
 * @cold
 */
export function findTexture({ engine, shadows }: MergeState, shadow: ShadowRow): void {
  const { bodies } = engine;
  const head = shadows.link(shadow, SHADOW.child);
  const isOnCorners = shadows.get(shadow, SHADOW.isSharp) !== 0;
  let vote = 0;
  for (let edge = firstContactEdge(engine, head); edge !== 0 && !isOnCorners; edge = nextContactEdge(engine, edge)) {
    const other = otherBody(engine, contactOfEdge(engine, edge), head);
    const sibling = engine.rootOf(other) === engine.rootOf(head) ? bodies.link(other, BODY.shadow) : 0;
    if (sibling !== 0) vote += 4 * shadows.get(sibling, SHADOW.isSharp) - 1;
  }
  const isStout = bodies.get(head, BODY.reach) <= MAX_RUBBLE_REACH * bodies.get(head, BODY.smallestGyrationRadius);
  const isRubble = isStout && bodies.link(head, BODY.firstWeld) === 0 && (isOnCorners || vote > 0);
  shadows.set(shadow, SHADOW.texture, isRubble ? RUBBLE : STACKED);
}
