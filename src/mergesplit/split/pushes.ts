// The gate for pushes. It sums the forces that the solve has put on each child from outside its group, and stirs those whose
// sum has changed.

import { centerOf, poseOf } from '../../engine/bodies/motion.js';
import { POINT_WIDTH } from '../../engine/collision/manifold/manifold.js';
import { MANIFOLD } from '../../engine/collision/manifold/pool.js';
import { nextPatch } from '../../engine/collision/manifold/warm-start.js';
import { NEAR } from '../../engine/collision/near-contacts.js';
import { manifoldCountOf } from '../../engine/collision/touching.js';
import { massExponentOf, meanFrictionOf, pointImpulseOf } from '../../engine/constraints/contact/store.js';
import { ISLAND } from '../../engine/constraints/solver-body.js';
import type { Engine } from '../../engine/engine.js';
import { CONTACT_END } from '../../engine/events.js';
import { firstKeptPatch } from '../../engine/solver/revert.js';
import { BODY, type BodyRow, CONTACT, type ContactRow, DYNAMIC, EVENT, PATCH, STATIC } from '../../engine/tables.js';
import { Pose, unrotate } from '../../fixed/pose.js';
import { FIXED_ONE, shift, twoTo } from '../../fixed/rounding.js';
import {
  add,
  component,
  copy,
  crossFixed,
  isZero,
  load,
  moveAlong,
  scaleByRatio,
  shiftBy,
  store,
  subtract,
  Vector,
  ZERO,
} from '../../fixed/vector.js';
import { divide } from '../../fixed/wide.js';
import { grown } from '../../state/arrays.js';
import { layout } from '../../state/schema.js';
import { type MergeState, PARTED, PUSHED, SETTINGS, SHADOW } from '../state.js';
import { PUSH_TOLERANCE, RUBBLE_STICTION } from '../tuning.js';
import { forceScaleOf, isBusy, shadowOf, stictionOf, stir } from './shadows.js';
import { ensureSurveyed, keptImpulseOf, ownExponentOf, rescaled, solvedImpulseOf } from './survey.js';
import { FREEDOMS, sizeAt } from './sweep.js';

/** Keeps a sum over many contacts, and its product with an arm, under 2^53. */
const MAX_PUSH = twoTo(34);

/** The force, and the torque over the child's size, are in m/s in a sub-step on its own mass. */
const PUSH = layout({
  forces: FREEDOMS,
  head: 1,
  /** By how much the solve has more than doubled the impulse of a contact. */
  blow: 1,
  /** Of the lightest island that meets it. */
  mass: 1,
  /** Whether a body that this step has freed meets it. */
  isReached: 1,
});

const pose = new Pose();
const center = new Vector();
const normal = new Vector();
const force = new Vector();
const torque = new Vector();
const term = new Vector();
const change = new Float64Array(FREEDOMS);

export function checkPushes(state: MergeState): void {
  const { engine, search } = state;
  const { events, bodies, near } = engine;
  search.pushesEnd = PUSH.stride;
  for (let at = 0; at < near.end; at += NEAR.stride)
    for (let side = 0; side < 2 && near.data[at + NEAR.isSensor] === 0; side++) {
      const push = pushOn(state, near.data[at + NEAR.bodyA + side], near.data[at + NEAR.bodyB - side]);
      if (push !== 0) addContact(state, push, near.data[at + NEAR.contact], 2 * side - 1);
    }
  for (let event = events.stride; event <= events.count * events.stride; event += events.stride)
    for (let side = 0; side < 2 && events.get(event, EVENT.type) === CONTACT_END; side++)
      pushOn(
        state,
        bodies.find(events.data[event + EVENT.bodyA + side]),
        bodies.find(events.data[event + EVENT.bodyB - side]),
      );
  for (let push = PUSH.stride; push < search.pushesEnd; push += PUSH.stride) checkPush(state, push);
}

/** The record of a child that meets a body of another group, which is made if it has none; 0 for any other body. */
function pushOn(state: MergeState, body: BodyRow, other: BodyRow): number {
  const { engine, search } = state;
  const head = engine.bodies.link(body, BODY.cluster);
  if (shadowOf(state, head) === 0) return 0;
  const [root, otherRoot] = [engine.rootOf(head), engine.rootOf(other)];
  if (root === otherRoot) return 0;
  let push = engine.bodies.link(head, BODY.searchIndex) * PUSH.stride;
  if (push === 0 || push >= search.pushesEnd || search.pushes[push + PUSH.head] !== head) {
    push = search.pushesEnd;
    search.pushesEnd += PUSH.stride;
    search.pushes = grown(search.pushes, search.pushesEnd);
    for (let at = 0; at < PUSH.stride; at++) search.pushes[push + at] = 0;
    search.pushes[push + PUSH.head] = head;
    search.pushes[push + PUSH.mass] = twoTo(52);
    engine.bodies.data[head + BODY.searchIndex] = push / PUSH.stride;
  }
  const mass = Math.max(islandMassOf(engine, root), islandMassOf(engine, otherRoot));
  if (engine.bodies.get(otherRoot, BODY.mark) === engine.pass) search.pushes[push + PUSH.isReached] = 1;
  search.pushes[push + PUSH.mass] = Math.min(search.pushes[push + PUSH.mass], mass);
  return push;
}

function islandMassOf(engine: Engine, root: BodyRow): number {
  if (engine.typeOf(root) !== DYNAMIC || !engine.awakeBodies.has(root)) return 0;
  return engine.solver.records[engine.bodies.link(root, BODY.solverIsland) + ISLAND.mass];
}

/** `sign` is 1 if the child is the contact's side B. */
function addContact({ engine, search: { pushes } }: MergeState, push: number, contact: ContactRow, sign: number): void {
  const { data } = engine.manifolds;
  const head: BodyRow = pushes[push + PUSH.head] | 0;
  const own = ownExponentOf(engine, head);
  const first = engine.contacts.link(contact, CONTACT.firstManifold);
  const end = first + manifoldCountOf(engine, contact) * MANIFOLD.stride;
  let blow = 0;
  for (let patch = firstKeptPatch(engine, contact); patch !== 0; patch = nextPatch(engine, patch))
    blow -= 2 * keptImpulseOf(engine, patch, own);
  for (let manifold = first; manifold < end; manifold += MANIFOLD.stride) {
    const constraint = data[manifold + MANIFOLD.constraint] | 0;
    const impulse = constraint === 0 ? 0 : solvedImpulseOf(engine, constraint, own);
    if (impulse === 0) continue;
    const patch = data[manifold + MANIFOLD.patch] | 0;
    blow += impulse;
    const exponent = massExponentOf(engine, constraint) - own;
    subtract(center, load(term, data, manifold + MANIFOLD.origin), centerOf(center, engine, head));
    load(normal, data, manifold + MANIFOLD.normal);
    for (let index = 0; index < data[manifold + MANIFOLD.pointCount]; index++) {
      if (index === 0) meanFrictionOf(force, engine, constraint);
      else copy(force, ZERO);
      moveAlong(force, force, normal, pointImpulseOf(engine, constraint, index));
      if (isZero(force)) continue;
      force.x = rescaled(force.x, exponent, MAX_PUSH);
      force.y = rescaled(force.y, exponent, MAX_PUSH);
      force.z = rescaled(force.z, exponent, MAX_PUSH);
      add(term, load(term, data, manifold + MANIFOLD.points + index * POINT_WIDTH), center);
      crossFixed(torque, shiftBy(term, term, -engine.bodies.link(head, BODY.sizeExponent)), force);
      for (let axis = 0; axis < 3; axis++) {
        pushes[push + axis] += sign * component(force, axis);
        pushes[push + 3 + axis] += sign * component(torque, axis);
      }
    }
    const twist = rescaled(
      engine.patches.get(patch, PATCH.twistImpulse),
      engine.patches.link(patch, PATCH.massExponent) - own,
      MAX_PUSH,
    );
    store(pushes, push + 3, moveAlong(torque, load(torque, pushes, push + 3), normal, sign * twist));
  }
  pushes[push + PUSH.blow] = Math.max(pushes[push + PUSH.blow], blow);
}

function checkPush(state: MergeState, push: number): void {
  const { engine, shadows, search } = state;
  const { pushes } = search;
  const head: BodyRow = pushes[push + PUSH.head] | 0;
  const shadow = shadowOf(state, head);
  if (engine.typeOf(engine.rootOf(head)) !== STATIC) {
    const scale = forceScaleOf(state, shadow);
    poseOf(pose, engine, engine.rootOf(head));
    for (let at = push; at < push + FREEDOMS; at += 3)
      store(pushes, at, scaleByRatio(term, unrotate(term, pose.axes, load(term, pushes, at)), scale, FIXED_ONE));
  }
  for (let at = 0; at < FREEDOMS; at++)
    change[at] = pushes[push + at] - shadows.data[shadow + SHADOW.outsideForces + at];
  const [size, changeSize] = [sizeAt(pushes, push), sizeAt(change, 0)];
  // What stirs was surveyed as it was stirred, and is again by each search.
  if (!state.stirringShadows.has(shadow)) ensureSurveyed(state, shadow);
  const isSharp = shadows.get(shadow, SHADOW.isSharp) !== 0;
  // A false wall for one tick takes its impulse from the bodies that meet it. Shared among many, that is too little to matter.
  const massRatio = Math.min(divide(pushes[push + PUSH.mass], engine.bodies.get(head, BODY.clusterMass)), FIXED_ONE);
  const sharers = Math.max(massRatio, isSharp ? engine.awakeBodies.current().length : 0);
  const leeway = isBusy(engine) ? state.setting(SETTINGS.velocityThreshold) * sharers : 0;
  // But a blow that has freed one body is not shared yet, and goes on to the next.
  const maxBlow = Math.max(pushes[push + PUSH.isReached] === 0 ? leeway : 0, state.setting(SETTINGS.impactThreshold));
  if (pushes[push + PUSH.blow] * engine.substeps > maxBlow) search.leavers.push(head);
  const excess = changeSize - shift(size, PUSH_TOLERANCE);
  const hardness = isSharp ? RUBBLE_STICTION : 1;
  if (excess <= hardness * stictionOf(state) * twoTo(shadows.link(shadow, SHADOW.bearing))) return;
  if (changeSize * engine.substeps > leeway) search.urgent.push(shadow);
  stir(state, shadow);
  shadows.data[shadow + SHADOW.cause] = size === 0 ? PARTED : PUSHED;
  for (let at = 0; at < FREEDOMS; at++) shadows.data[shadow + SHADOW.outsideForces + at] = pushes[push + at];
}
