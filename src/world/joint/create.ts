// Makes joints from options that have been read.

import { linkJoint } from '../../engine/bodies/joint-links.js';
import { centerOf, poseOf } from '../../engine/bodies/motion.js';
import { FIXED_BITS, MAX_FIXED_WIDTH, MAX_MOVING_WIDTH } from '../../engine/constants.js';
import type { Engine } from '../../engine/engine.js';
import { JOINT, JOINT_TYPE } from '../../engine/joint-table.js';
import { nextId } from '../../engine/lifecycle/bodies.js';
import { setJointEnabled } from '../../engine/lifecycle/joints.js';
import type { BodyRow, JointRow } from '../../engine/tables.js';
import { BODY, DYNAMIC, STATIC, WORLD, WORLD_ROW } from '../../engine/tables.js';
import { CairnError } from '../../errors.js';
import { Axes, Pose, relativePose, rotationOfAxes, storePose } from '../../fixed/pose.js';
import { FIXED_ONE, twoTo, UNIT_ONE } from '../../fixed/rounding.js';
import {
  copy,
  crossUnit,
  dotUnit,
  length,
  normalize,
  perpendicular,
  subtract,
  Vector,
  vector,
} from '../../fixed/vector.js';
import { split } from '../../mergesplit/groups/welds.js';
import { digestOfText } from '../../state/digest.js';
import type { Core } from '../core.js';
import { toFixed, toVector } from '../input.js';
import {
  limitsWriter,
  motorWriter,
  refuse,
  springWriter,
  steeringWriter,
  writeAmount,
  writeControls,
} from './controls.js';
import { JOINT_DEFINITIONS } from './definitions.js';
import type { JointData } from './options.js';

/** An anchor may lie this many radii of gyration from a dynamic body's centre, which keeps K under 2^53. */
const MAX_LEVER = 8192;
/** A needle's radius of gyration about its length counts as at least its size ÷ this. */
const MAX_SLENDERNESS = 1024;
/** The sine of 3°: how far a suspension may lean from a right angle with its axle. */
const MAX_LEAN = UNIT_ONE / 19;

export function toDirection(parts: readonly number[]): Vector {
  const direction = toVector(parts.map((part) => part * 64));
  normalize(direction, direction);
  return direction;
}

function axesOf(engine: Engine, { type, axis, suspensionAxis }: JointData, anchor: Vector, bodyB: BodyRow): Axes {
  const { defaultAxis, hasSuspension } = JOINT_DEFINITIONS[type];
  const axes = new Axes();
  if (axis) copy(axes.x, toDirection(axis));
  else if (defaultAxis === 'towardB')
    normalize(axes.x, subtract(new Vector(), centerOf(new Vector(), engine, bodyB), anchor));
  else if (defaultAxis === 'none') {
    throw new CairnError('invalid-argument', `A ${type} joint needs an axis.`);
  }
  if (!hasSuspension) perpendicular(axes.y, axes.x);
  else {
    const up = suspensionAxis ? toDirection(suspensionAxis) : vector(0, UNIT_ONE, 0);
    if (Math.abs(dotUnit(up, axes.x)) > MAX_LEAN) {
      throw new CairnError(
        'invalid-argument',
        "A wheel's suspensionAxis must be within 3° of a right angle to its axis.",
      );
    }
    normalize(axes.z, crossUnit(axes.z, axes.x, up));
    crossUnit(axes.y, axes.z, axes.x);
  }
  crossUnit(axes.z, axes.x, axes.y);
  return axes;
}

/** The joint's frame as seen from a body. */
function frameIn(engine: Engine, body: BodyRow, field: string, anchor: Vector, axes: Axes): Pose {
  const distance = length(subtract(new Vector(), anchor, centerOf(new Vector(), engine, body)));

  const size = twoTo(engine.bodies.get(body, BODY.sizeExponent) + FIXED_BITS);
  const radius = Math.max(engine.bodies.get(body, BODY.smallestGyrationRadius), size / MAX_SLENDERNESS);
  const lever = Math.min(MAX_LEVER * radius, 2 * MAX_MOVING_WIDTH);
  const farthest = engine.typeOf(body) === DYNAMIC ? lever : 2 * MAX_FIXED_WIDTH;
  if (distance > farthest && engine.typeOf(body) !== STATIC) {
    const [most, found] = [farthest, distance].map((size) => Number((size / FIXED_ONE).toPrecision(4)));
    throw new CairnError(
      'out-of-range',
      `${field} must lie within ${most} m of body ${engine.idOf(body)}, but is ${found} m away. Use a distance joint for a long link.`,
    );
  }
  const frame = new Pose();
  copy(frame.position, anchor);
  rotationOfAxes(frame.rotation, axes);
  return relativePose(new Pose(), poseOf(new Pose(), engine, body), frame);
}

/** Returns the new joint's id. All that can fail is done before the first change. */
export function createJoint(core: Core, bodyA: BodyRow, bodyB: BodyRow, options: JointData): number {
  const { engine } = core;
  const { type } = options;
  const { hasTwoAnchors, hasSuspension } = JOINT_DEFINITIONS[type];
  if (bodyA === bodyB)
    throw new CairnError('invalid-argument', `bodyA and bodyB must differ, but both are body ${options.bodyA}.`);
  if (!hasTwoAnchors && (options.anchorB || options.length !== undefined)) refuse(type, 'anchorB or length');
  if (!hasSuspension && options.suspensionAxis) refuse(type, 'suspensionAxis');
  const placeOf = (given: number[] | undefined, body: BodyRow): Vector =>
    given ? toVector(given) : poseOf(new Pose(), engine, body).position;
  const anchorA = placeOf(options.anchor, hasTwoAnchors ? bodyA : bodyB);
  const anchorB = hasTwoAnchors ? placeOf(options.anchorB, bodyB) : anchorA;
  const axes = axesOf(engine, options, anchorA, bodyB);
  const frameA = frameIn(engine, bodyA, 'anchor', anchorA, axes);
  const frameB = frameIn(engine, bodyB, hasTwoAnchors ? 'anchorB' : 'anchor', anchorB, axes);
  const writers = [
    limitsWriter(type, options.limits ?? null),
    motorWriter(type, options.motor ?? null),
    steeringWriter(type, options.steering ?? null),
    springWriter(type, options.spring ?? null),
  ];

  const joint = engine.joints.add(nextId(engine, WORLD.lastJointId));
  const row = engine.joints.data.subarray(joint, joint + JOINT.stride);
  row.set([JOINT_TYPE[type], options.bodyA, options.bodyB], JOINT.type);
  storePose(row, JOINT.anchorA, frameA);
  storePose(row, JOINT.anchorB, frameB);
  row[JOINT.collides] = options.collide ? 1 : 0;
  row[JOINT.length] =
    options.length === undefined ? length(subtract(new Vector(), anchorB, anchorA)) : toFixed(options.length);
  row[JOINT.birth] = digestOfText(`${engine.world.get(WORLD_ROW, WORLD.tick)}${JSON.stringify(options)}`)[0];
  writeAmount(row, JOINT.breakForce, options.breakForce);
  writeAmount(row, JOINT.breakTorque, options.breakTorque);
  linkJoint(engine, joint, bodyA, bodyB);
  enableJoint(core, joint, true);
  writeControls(engine, joint, writers);
  return engine.joints.data[joint];
}

export function enableJoint({ engine, merging }: Core, joint: JointRow, isEnabled: boolean): void {
  if (isEnabled === (engine.joints.get(joint, JOINT.isEnabled) !== 0)) return;
  if (isEnabled)
    for (const column of [JOINT.bodyA, JOINT.bodyB]) split(merging, engine.joints.link(joint, column), 'joint');
  setJointEnabled(engine, joint, isEnabled);
}
