// Where a joint's two frames are, and the coordinates that follow from that.
import { fastAtan2, unwrapAngle } from '../../../fixed/angle.js';
import { Axes, Pose, rotate, setAxes, transformPoint } from '../../../fixed/pose.js';
import {
  conjugate,
  loadQuaternion,
  multiplyQuaternions,
  Quaternion,
  relativeRotation,
} from '../../../fixed/quaternion.js';
import { shift } from '../../../fixed/rounding.js';
import {
  add,
  copy,
  crossUnit,
  dotUnit,
  length,
  load,
  normalize,
  set,
  subtract,
  Vector,
} from '../../../fixed/vector.js';
import { sumUnitProducts } from '../../../fixed/wide.js';
import { poseOf } from '../../bodies/motion.js';
import type { Engine } from '../../engine.js';
import { JOINT } from '../../joint-table.js';
import type { BodyRow, JointRow } from '../../tables.js';
import { BODY } from '../../tables.js';
import { JOINT_CONSTRAINT, JOINTED_BODY } from './layout.js';

const local = new Vector();
const turn = new Quaternion();
const pose = new Pose();

/** One body's end of a joint, in world axes. */
export class JointEnd {
  readonly rotation = new Quaternion();
  readonly axes = new Axes();
  readonly anchor = new Vector();
  /** From the centre of mass to the anchor. */
  readonly arm = new Vector();

  /** Sets the anchor and the arm during a solve. */
  follow(records: Float64Array, constraint: number, side: number): void {
    const { arm, anchor } = this;
    const jointed = records[constraint + JOINT_CONSTRAINT.jointedBodies + side] | 0;
    const axes = jointed + JOINTED_BODY.axes;
    const at = constraint + JOINT_CONSTRAINT.localArms + 3 * side;
    const x = records[at];
    const y = records[at + 1];
    const z = records[at + 2];
    arm.x = sumUnitProducts(x, y, z, records[axes], records[axes + 3], records[axes + 6]);
    arm.y = sumUnitProducts(x, y, z, records[axes + 1], records[axes + 4], records[axes + 7]);
    arm.z = sumUnitProducts(x, y, z, records[axes + 2], records[axes + 5], records[axes + 8]);
    add(anchor, load(anchor, records, jointed + JOINTED_BODY.center), arm);
  }

  /** Sets the rotation and the axes. `at` is where the end's anchor starts in the joints' data. */
  orient(jointData: Float64Array, at: number, bodyRotation: Quaternion): void {
    setAxes(this.axes, multiplyQuaternions(this.rotation, bodyRotation, loadQuaternion(turn, jointData, at + 3)));
  }

  /** Sets all four, with the body where it is between steps. */
  setAtRest(engine: Engine, at: number, body: BodyRow): void {
    const { data } = engine.joints;
    const { arm, anchor } = this;
    poseOf(pose, engine, body);
    load(local, engine.bodies.data, body + BODY.totalCenter);
    rotate(arm, pose.axes, subtract(arm, load(arm, data, at), local));
    add(anchor, transformPoint(anchor, pose, local), arm);
    this.orient(data, at, pose.rotation);
  }
}

export class JointFrames {
  readonly a = new JointEnd();
  readonly b = new JointEnd();
  /** From A's anchor to B's. */
  readonly gap = new Vector();

  /** Call this once both ends are set. */
  measureGap(): this {
    subtract(this.gap, this.b.anchor, this.a.anchor);
    return this;
  }

  /** The frames between steps. */
  setAtRest(engine: Engine, joint: JointRow): this {
    this.a.setAtRest(engine, joint + JOINT.anchorA, engine.joints.link(joint, JOINT.bodyA));
    this.b.setAtRest(engine, joint + JOINT.anchorB, engine.joints.link(joint, JOINT.bodyB));
    return this.measureGap();
  }

  /** rad that B has turned about the axis, counting whole turns from `near`. */
  hingeAngle(near: number): number {
    return unwrapAngle(fastAtan2(dotUnit(this.b.axes.y, this.a.axes.z), dotUnit(this.b.axes.y, this.a.axes.y)), near);
  }

  /** rad about the axis, within ±π, however far the axis has swung. */
  twistAngle(): number {
    const { x, w } = relativeRotation(turn, this.a.rotation, this.b.rotation);
    return 2 * (w < 0 ? fastAtan2(-x, -w) : fastAtan2(x, w));
  }

  /** The direction about which a ball joint twists: halfway between the two axes. */
  twistAxis(out: Vector): Vector {
    return normalize(out, add(out, this.a.axes.x, this.b.axes.x)) ? out : copy(out, this.a.axes.x);
  }

  /** rad between the two axes. `axis` is set to the direction about which that grows. */
  swingAngle(axis: Vector): number {
    const sine = length(crossUnit(axis, this.a.axes.x, this.b.axes.x));
    if (sine < 16 || !normalize(axis, axis)) copy(axis, this.a.axes.y);
    return fastAtan2(sine, dotUnit(this.a.axes.x, this.b.axes.x));
  }

  /** rad that a wheel's axle has turned about its suspension. */
  steeringAngle(): number {
    return fastAtan2(-dotUnit(this.b.axes.x, this.a.axes.z), dotUnit(this.b.axes.x, this.a.axes.x));
  }

  /** The turn from A's frame to B's as axis × 2 sin(angle ÷ 2), in world axes, with 20 fractional bits. */
  misalignment(out: Vector): Vector {
    const { x, y, z, w } = multiplyQuaternions(turn, this.b.rotation, conjugate(turn, this.a.rotation));
    const scale = w < 0 ? -1 / 32 : 1 / 32;
    return set(out, shift(x, scale), shift(y, scale), shift(z, scale));
  }

  /** The direction of a distance joint: its axis, while its ends are at one point. */
  line(out: Vector): Vector {
    return normalize(out, this.gap) ? out : copy(out, this.a.axes.x);
  }
}
