// Finds the joints of a body.
import type { Engine } from '../engine.js';
import { JOINT } from '../joint-table.js';
import type { BodyRow, JointRow } from '../tables.js';

/** A joint's entry in the list of its body B is its row plus this. */
const ENTRY_B = 2;

export function linkJoint({ joints, jointsOfBody }: Engine, joint: JointRow, bodyA: BodyRow, bodyB: BodyRow): void {
  joints.set(joint, JOINT.bodyA, bodyA);
  joints.set(joint, JOINT.bodyB, bodyB);
  jointsOfBody.insert(bodyA, joint);
  jointsOfBody.insert(bodyB, joint + ENTRY_B);
}

export function unlinkJoint({ joints, jointsOfBody }: Engine, joint: JointRow): void {
  jointsOfBody.remove(joints.link(joint, JOINT.bodyA), joint);
  jointsOfBody.remove(joints.link(joint, JOINT.bodyB), joint + ENTRY_B);
}

export function otherJointedBody({ joints }: Engine, joint: JointRow, body: BodyRow): BodyRow {
  const bodyA = joints.link(joint, JOINT.bodyA);
  return bodyA === body ? joints.link(joint, JOINT.bodyB) : bodyA;
}

/** Whether a joint is enabled, and so are both of its bodies. */
export function isHolding(engine: Engine, joint: JointRow): boolean {
  const { joints } = engine;
  const isCutOff =
    engine.isDisabled(joints.link(joint, JOINT.bodyA)) || engine.isDisabled(joints.link(joint, JOINT.bodyB));
  return joints.get(joint, JOINT.isEnabled) !== 0 && !isCutOff;
}

/** In id order. */
export function enabledJointsOf({ joints, jointsOfBody }: Engine, body: BodyRow): JointRow[] {
  return jointsOfBody.sorted(body).filter((joint) => joints.get(joint, JOINT.isEnabled) !== 0);
}

export function hasEnabledJoint({ joints, jointsOfBody }: Engine, body: BodyRow): boolean {
  for (let entry = jointsOfBody.first(body); entry !== 0; entry = jointsOfBody.next(entry)) {
    if (joints.get(jointsOfBody.rowOf(entry), JOINT.isEnabled) !== 0) return true;
  }
  return false;
}

/** Whether a joint keeps two bodies from colliding. `first` should be the one with fewer joints. */
export function isFilteredByJoint(engine: Engine, first: BodyRow, second: BodyRow): boolean {
  const { joints, jointsOfBody } = engine;
  if (jointsOfBody.first(second) === 0) return false;
  for (let entry = jointsOfBody.first(first); entry !== 0; entry = jointsOfBody.next(entry)) {
    const joint = jointsOfBody.rowOf(entry);
    const shields = joints.get(joint, JOINT.isEnabled) !== 0 && joints.get(joint, JOINT.collides) === 0;
    if (shields && otherJointedBody(engine, joint, first) === second) return true;
  }
  return false;
}
