// Where a body is and how it moves, whether it is simulated itself or carried by a parent.
import { composePoses, loadPose, Pose, rotate, transformPoint } from '../../fixed/pose.js';
import { FIXED_ONE, roundFixed, twoTo } from '../../fixed/rounding.js';
import {
  add,
  capLength,
  copy,
  crossFixed,
  isZero,
  load,
  shiftBy,
  store,
  subtract,
  taxicabLength,
  Vector,
} from '../../fixed/vector.js';
import { divide } from '../../fixed/wide.js';
import { FIXED_BITS, MAX_ANGULAR_SPEED, MAX_SPEED, VELOCITY_BITS } from '../constants.js';
import type { Engine } from '../engine.js';
import type { BodyRow } from '../tables.js';
import { BODY, STATIC, TARGET } from '../tables.js';

/** From 20 fractional bits to those of a stored velocity. */
export const TO_VELOCITY = twoTo(VELOCITY_BITS - FIXED_BITS);

/** A spatial velocity: that of a point, and the angular velocity, with VELOCITY_BITS. */
export class Twist {
  readonly linear = new Vector();
  readonly angular = new Vector();
}

export function loadTwist(out: Twist, data: ArrayLike<number>, at: number): Twist {
  load(out.linear, data, at);
  load(out.angular, data, at + 3);
  return out;
}

export function storeTwist(data: Float64Array, at: number, twist: Twist): void {
  store(data, at, twist.linear);
  store(data, at + 3, twist.angular);
}

const tangential = new Vector();

/** The same rigid motion, seen at a point `offset` away: v + ω × r. Far past the rim whose speed is capped, ω × r stops at 2^15 m/s. */
export function shiftTwist(twist: Twist, offset: Vector): Twist {
  if (isZero(twist.angular)) return twist;
  capLength(copy(tangential, twist.angular), divide(twoTo(VELOCITY_BITS + 15), 2 + roundFixed(taxicabLength(offset))));
  add(twist.linear, twist.linear, crossFixed(tangential, tangential, offset));
  return twist;
}

/** Whether a parent that can move carries this body. A child of a static parent just keeps its pose. */
export function isCarried(engine: Engine, body: BodyRow): boolean {
  const root = engine.rootOf(body);
  return root !== body && engine.typeOf(root) !== STATIC;
}

const parentPose = new Pose();
const localPose = new Pose();

/** `column` is BODY.position, or BODY.previousPosition for the pose one tick ago. */
export function poseOf(out: Pose, engine: Engine, body: BodyRow, column = BODY.position): Pose {
  const data = engine.bodies.data;
  if (!isCarried(engine, body)) return loadPose(out, data, body + column);
  loadPose(parentPose, data, engine.rootOf(body) + column);
  return composePoses(out, parentPose, loadPose(localPose, data, body + BODY.localPosition));
}

const centerPose = new Pose();

/** The body's own centre of mass, in the world. */
export function centerOf(out: Vector, engine: Engine, body: BodyRow): Vector {
  load(out, engine.bodies.data, body + BODY.localCenterOfMass);
  return transformPoint(out, poseOf(centerPose, engine, body), out);
}

/** The centre of mass of a root and all that it carries, in the world. */
export function totalCenterOf(out: Vector, engine: Engine, root: BodyRow): Vector {
  const data = engine.bodies.data;
  if (isZero(load(out, data, root + BODY.totalCenter))) return load(out, data, root + BODY.position);
  loadPose(centerPose, data, root + BODY.position);
  return add(out, rotate(out, centerPose.axes, out), centerPose.position);
}

const arm = new Vector();

/** A root's motion at a point of the world. `column` is BODY.velocity or BODY.steppedVelocity. */
export function twistAt(out: Twist, engine: Engine, root: BodyRow, point: Vector, column = BODY.velocity): Twist {
  loadTwist(out, engine.bodies.data, root + column);
  return isZero(out.angular) ? out : shiftTwist(out, subtract(arm, point, totalCenterOf(arm, engine, root)));
}

/** Whether a body is a root whose own centre of mass is that of all that it carries, as it is if it carries nothing. */
export function isAtTotalCenter({ bodies: { data } }: Engine, body: BodyRow): boolean {
  return (
    data[body + BODY.root] === body &&
    data[body + BODY.localCenterOfMass] === data[body + BODY.totalCenter] &&
    data[body + BODY.localCenterOfMass + 1] === data[body + BODY.totalCenter + 1] &&
    data[body + BODY.localCenterOfMass + 2] === data[body + BODY.totalCenter + 2]
  );
}

const ownCenter = new Vector();

/** The body's motion at its own centre of mass. */
export function twistOf(out: Twist, engine: Engine, body: BodyRow, column = BODY.velocity): Twist {
  const root = engine.rootOf(body);
  if (!isZero(loadTwist(out, engine.bodies.data, root + column).angular) && !isAtTotalCenter(engine, body))
    shiftTwist(out, subtract(arm, centerOf(ownCenter, engine, body), totalCenterOf(arm, engine, root)));
  capLength(out.linear, 3 * MAX_SPEED * TO_VELOCITY);
  return out;
}

export function copyTwist(out: Twist, source: Twist): Twist {
  copy(out.linear, source.linear);
  copy(out.angular, source.angular);
  return out;
}

/** rad/s, with 20 fractional bits: what keeps the rim under the top speed, and spin × L within the solver's format. */
export function maxAngularSpeedOf({ bodies: { data } }: Engine, root: BodyRow): number {
  const radius = Math.max(data[root + BODY.reach], twoTo((data[root + BODY.sizeExponent] | 0) + FIXED_BITS - 1));
  return Math.min(MAX_ANGULAR_SPEED, divide(MAX_SPEED * FIXED_ONE, radius));
}

/** Holds a root's motion to its axis locks and to the speed caps. */
export function clampVelocity(twist: Twist, engine: Engine, root: BodyRow): Twist {
  const locks = engine.bodies.link(root, BODY.locks);
  if (locks !== 0) {
    clearLocked(twist.linear, locks);
    clearLocked(twist.angular, locks >> 3);
  }
  capLength(twist.linear, MAX_SPEED * TO_VELOCITY);
  if (!isZero(twist.angular)) capLength(twist.angular, maxAngularSpeedOf(engine, root) * TO_VELOCITY);
  return twist;
}

/** Zeroes the components whose bits are set: 1 for X, 2 for Y, 4 for Z. */
export function clearLocked(out: Vector, locks: number): Vector {
  if (locks & 1) out.x = 0;
  if (locks & 2) out.y = 0;
  if (locks & 4) out.z = 0;
  return out;
}

/** Whether a body has got to where `moveTo` sent it, so that its velocity lasts only until the next step begins. */
export function hasArrived(engine: Engine, body: BodyRow): boolean {
  const { targets } = engine;
  return targets.count > 0 && targets.get(targets.find(engine.idOf(body)), TARGET.hasArrived) !== 0;
}

/** m/s, with 20 fractional bits, of the part of a body that is at a point of the world. */
export function velocityAt(engine: Engine, body: BodyRow, point: Vector): Vector {
  if (hasArrived(engine, engine.bodies.link(body, BODY.cluster))) return new Vector();
  const { linear } = twistAt(new Twist(), engine, engine.rootOf(body), point);
  return shiftBy(linear, linear, FIXED_BITS - VELOCITY_BITS);
}
