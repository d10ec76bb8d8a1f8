// A lock or a slider lets nothing turn, so it asks the same of its bodies wherever its anchor is. Far from them, its force and
// torque all but cancel, and the least turn upsets that. So its equations are written at a point on or between its bodies.
import { Axes, rotate, setAxes, unrotate } from '../../../fixed/pose.js';
import { loadQuaternion, Quaternion } from '../../../fixed/quaternion.js';
import { clamp } from '../../../fixed/rounding.js';
import { add, load, set, subtract, Vector } from '../../../fixed/vector.js';
import type { Engine } from '../../engine.js';
import { JOINT, JOINT_TYPE } from '../../joint-table.js';
import { AABB } from '../../shapes/aabb.js';
import type { JointRow } from '../../tables.js';
import { BODY, DYNAMIC } from '../../tables.js';

const bounds = new AABB();
const point = new Vector();
const offset = new Vector();
const rotation = new Quaternion();
const axes = new Axes();

export function locksRotation(code: number): boolean {
  return code === JOINT_TYPE.lock || code === JOINT_TYPE.slider;
}

/** Whether a slider's rail is taken to be B, so that its equations act at A's anchor, however far that has travelled. */
export function slidesOnB(engine: Engine, joint: JointRow): boolean {
  const { joints } = engine;
  return (
    joints.get(joint, JOINT.type) === JOINT_TYPE.slider && engine.typeOf(joints.link(joint, JOINT.bodyB)) !== DYNAMIC
  );
}

function anchorOn(joint: JointRow, side: number): number {
  return joint + JOINT.anchorA + side * (JOINT.anchorB - JOINT.anchorA);
}

/** In the joint's axes: from its anchor to the nearest point of a box around its dynamic bodies. One must be dynamic. */
export function anchorOffsetOf(out: Vector, engine: Engine, joint: JointRow): Vector {
  const { joints, bodies } = engine;
  if (!locksRotation(joints.get(joint, JOINT.type))) return set(out, 0, 0, 0);
  let reach = 0;
  bounds.setEmpty();
  for (let side = 0; side < 2; side++) {
    const body = joints.link(joint, JOINT.bodyA + side);
    if (engine.typeOf(body) !== DYNAMIC) continue;
    subtract(point, load(point, bodies.data, body + BODY.totalCenter), load(out, joints.data, anchorOn(joint, side)));
    setAxes(axes, loadQuaternion(rotation, joints.data, anchorOn(joint, side) + 3));
    bounds.includePoint(unrotate(point, axes, point));
    reach = Math.max(reach, bodies.get(body, BODY.reach));
  }
  const { min, max } = bounds.grow(reach);
  return set(out, clamp(0, min.x, max.x), clamp(0, min.y, max.y), clamp(0, min.z, max.z));
}

/** Adds that offset to an arm in one body's axes. */
export function addAnchorOffset(arm: Vector, engine: Engine, joint: JointRow, side: number): void {
  anchorOffsetOf(offset, engine, joint);
  setAxes(axes, loadQuaternion(rotation, engine.joints.data, anchorOn(joint, side) + 3));
  add(arm, arm, rotate(offset, axes, offset));
}
