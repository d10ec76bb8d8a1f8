// Switches joints on and off, breaks them, and removes them. Both bodies of an enabled joint must be roots.

import { isHolding, unlinkJoint } from '../bodies/joint-links.js';
import { resetProxies } from '../collision/broadphase/proxies.js';
import { contactsOf, endContact, isSensorContact, otherBody } from '../collision/contacts.js';
import type { Engine } from '../engine.js';
import { addEvent, JOINT_BREAK } from '../events.js';
import { JOINT } from '../joint-table.js';
import { wake } from '../solver/sleep.js';
import type { JointRow } from '../tables.js';
import { DYNAMIC, EVENT } from '../tables.js';

/** Wakes the bodies of a joint that has changed. */
export function wakeJoint(engine: Engine, joint: JointRow): void {
  const { joints } = engine;
  wake(engine, joints.link(joint, JOINT.bodyA));
  wake(engine, joints.link(joint, JOINT.bodyB));
  if (isHolding(engine, joint)) engine.activeJoints.add(joint);
  // Both may be static.
  engine.mayHaveIdleContacts ||= !engine.awakeBodies.has(joints.link(joint, JOINT.bodyB));
}

/** Call this when a joint has begun or ceased to hold. */
export function restartJoint(engine: Engine, joint: JointRow): void {
  engine.activeJoints.delete(joint);
  engine.joints.edit(joint).fill(0, joint + JOINT.impulses, joint + JOINT.torque + 1);
  wakeJoint(engine, joint);
}

export function setJointEnabled(engine: Engine, joint: JointRow, isEnabled: boolean): void {
  const { joints } = engine;
  const [bodyA, bodyB] = [joints.link(joint, JOINT.bodyA), joints.link(joint, JOINT.bodyB)];
  joints.set(joint, JOINT.isEnabled, isEnabled ? 1 : 0);
  restartJoint(engine, joint);
  if (joints.get(joint, JOINT.collides) !== 0) return;
  // Either body knows every contact between the two. The ground may have thousands of others.
  const [near, far] = engine.typeOf(bodyB) === DYNAMIC ? [bodyB, bodyA] : [bodyA, bodyB];
  if (engine.typeOf(near) !== DYNAMIC) return;
  if (!isEnabled) resetProxies(engine, near);
  for (const contact of isEnabled ? contactsOf(engine, near) : []) {
    if (otherBody(engine, contact, near) === far && !isSensorContact(engine, contact)) endContact(engine, contact);
  }
}

export function removeJointRow(engine: Engine, joint: JointRow): void {
  if (engine.joints.get(joint, JOINT.isEnabled) !== 0) setJointEnabled(engine, joint, false);
  unlinkJoint(engine, joint);
  engine.joints.remove(joint);
}

/** Disables each joint that bore more in this step than it can. Call this once the bodies have moved. */
export function breakJoints(engine: Engine): void {
  const { overloadedJoints } = engine.solver;
  const { joints, events } = engine;
  for (let index = 0; index < overloadedJoints.length; index++) {
    const joint = overloadedJoints.items[index];
    const event = addEvent(engine, JOINT_BREAK, joints.link(joint, JOINT.bodyA), joints.link(joint, JOINT.bodyB));
    events.set(event, EVENT.joint, joints.get(joint, JOINT.id));
    setJointEnabled(engine, joint, false);
  }
}
