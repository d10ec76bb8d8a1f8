// The mechanism of merging: a body that a parent carries. What to merge, and the books, are not decided here.
import { loadPose, Pose, rotate, storePose, unrotate } from '../../fixed/pose.js';
import { load, store, Vector } from '../../fixed/vector.js';
import { isCarried, poseOf, storeTwist, Twist, twistOf } from '../bodies/motion.js';
import { removeProxy, resetProxies } from '../collision/broadphase/proxies.js';
import { activateContacts, contactsOf, otherBody } from '../collision/contacts.js';
import { firstPatch, nextPatch } from '../collision/manifold/warm-start.js';
import type { Engine } from '../engine.js';
import type { BodyRow } from '../tables.js';
import { BODY, PATCH, STATIC } from '../tables.js';

/** Zeroes the columns that only a root uses. A child's are worked out from its parent's. */
function clearMotion(data: Float64Array, body: BodyRow): void {
  data.fill(0, body + BODY.velocity, body + BODY.velocity + 6);
  data.fill(0, body + BODY.previousPosition, body + BODY.travelRemainder + 3);
  data[body + BODY.restTicks] = 0;
}

const rootPose = new Pose();
const impulse = new Vector();

/** Lets the impulses between a child and the rest of its group turn with the group, so that a split finds them right. */
function turnInnerImpulses(engine: Engine, child: BodyRow, isJoining: boolean): void {
  const root = engine.rootOf(child);
  const { axes } = poseOf(rootPose, engine, root);
  for (const contact of contactsOf(engine, child)) {
    if (engine.rootOf(otherBody(engine, contact, child)) !== root) continue;
    for (let patch = firstPatch(engine, contact); patch !== 0; patch = nextPatch(engine, patch)) {
      const data = engine.patches.edit(patch);
      if (data[patch + PATCH.isInner] === Number(isJoining)) continue;
      data[patch + PATCH.isInner] = Number(isJoining);
      for (const at of [patch + PATCH.frictionImpulse, patch + PATCH.rollingImpulse]) {
        store(data, at, (isJoining ? unrotate : rotate)(impulse, axes, load(impulse, data, at)));
      }
    }
  }
}

export function linkChild(engine: Engine, child: BodyRow, parent: BodyRow): void {
  engine.bodies.set(child, BODY.root, parent);
  engine.childrenOfBody.insert(parent, child);
  if (engine.typeOf(parent) !== STATIC) engine.bodies.data.fill(0, child + BODY.position, child + BODY.position + 7);
}

/**
 * Takes a root with no children out of the simulation. `pose` is in the parent's frame, or in the world's if the parent
 * is static. The caller mends the parent's dynamics afterwards.
 */
export function attach(engine: Engine, child: BodyRow, parent: BodyRow, pose: Pose): void {
  engine.beforeRegroup?.(parent, child);
  const data = engine.bodies.edit(child);
  const isGrounded = engine.typeOf(parent) === STATIC;
  engine.awakeBodies.delete(child);
  clearMotion(data, child);
  data[child + BODY.parentId] = engine.idOf(parent);
  storePose(data, child + (isGrounded ? BODY.position : BODY.localPosition), pose);
  if (isGrounded) storePose(data, child + BODY.previousPosition, pose);
  linkChild(engine, child, parent);
  if (!isGrounded) turnInnerImpulses(engine, child, true);
  resetProxies(engine, child);
}

const pose = new Pose();
const previousPose = new Pose();
const twist = new Twist();
const steppedTwist = new Twist();

/** Makes a child an awake root, with its parent's velocity at its place. It is in no tree until `rejoinScene`. */
export function detach(engine: Engine, child: BodyRow): void {
  engine.beforeRegroup?.(engine.rootOf(child), child);
  poseOf(pose, engine, child);
  poseOf(previousPose, engine, child, BODY.previousPosition);
  twistOf(twist, engine, child);
  twistOf(steppedTwist, engine, child, BODY.steppedVelocity);
  if (isCarried(engine, child)) turnInnerImpulses(engine, child, false);
  engine.childrenOfBody.remove(engine.rootOf(child), child);
  for (const geometry of engine.geometriesOfBody.sorted(child)) removeProxy(engine, geometry);
  const data = engine.bodies.edit(child);
  data.fill(0, child + BODY.parentId, child + BODY.localPosition + 7);
  data[child + BODY.root] = child;
  storePose(data, child + BODY.position, pose);
  storePose(data, child + BODY.previousPosition, previousPose);
  storeTwist(data, child + BODY.velocity, twist);
  storeTwist(data, child + BODY.steppedVelocity, steppedTwist);
  engine.awakeBodies.add(child);
}

/** Call this when a body has its new parent, or none, and its root has its new dynamics. */
export function rejoinScene(engine: Engine, body: BodyRow): void {
  if (engine.rootOf(body) === body) resetProxies(engine, body);
  activateContacts(engine, body);
}

/** A child's pose in the frame of a parent that is not static. */
export function localPoseOf(engine: Engine, child: BodyRow): Pose {
  return loadPose(new Pose(), engine.bodies.data, child + BODY.localPosition);
}
