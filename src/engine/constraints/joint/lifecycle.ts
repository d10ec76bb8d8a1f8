// Switches joints on and off, and removes them. Both bodies of an enabled joint must be roots.

import { unlinkJoint } from '../../bodies/joint-links.js';
import { resetProxies } from '../../collision/broadphase/proxies.js';
import { contactsOf, endContact, isSensorContact, otherBody } from '../../collision/contacts.js';
import type { Engine } from '../../engine.js';
import { JOINT } from '../../joint-table.js';
import { wake } from '../../solver/sleep.js';

/** Wakes the bodies of a joint that has changed. */
export function wakeJoint(engine: Engine, joint: number): void {
  const { joints } = engine;
  wake(engine, joints.link(joint, JOINT.bodyA));
  wake(engine, joints.link(joint, JOINT.bodyB));
  if (joints.get(joint, JOINT.isEnabled) !== 0) engine.activeJoints.add(joint);
}

function clearImpulses({ joints }: Engine, joint: number): void {
  joints.edit(joint).fill(0, joint + JOINT.impulses, joint + JOINT.torque + 1);
}

export function setJointEnabled(engine: Engine, joint: number, isEnabled: boolean): void {
  const { joints } = engine;
  const [bodyA, bodyB] = [joints.link(joint, JOINT.bodyA), joints.link(joint, JOINT.bodyB)];
  joints.set(joint, JOINT.isEnabled, isEnabled ? 1 : 0);
  engine.activeJoints.delete(joint);
  clearImpulses(engine, joint);
  wakeJoint(engine, joint);
  if (joints.get(joint, JOINT.collides) !== 0) return;
  if (!isEnabled) resetProxies(engine, bodyB);
  for (const contact of isEnabled ? contactsOf(engine, bodyB) : []) {
    if (otherBody(engine, contact, bodyB) === bodyA && !isSensorContact(engine, contact)) endContact(engine, contact);
  }
}

export function removeJointRow(engine: Engine, joint: number): void {
  if (engine.joints.get(joint, JOINT.isEnabled) !== 0) setJointEnabled(engine, joint, false);
  unlinkJoint(engine, joint);
  engine.joints.remove(joint);
}
