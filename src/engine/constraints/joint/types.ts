// The rows of each type of joint. d is the gap between the anchors, and x, y, z are the axes of the frames A and B.

import { Axes, axisOf } from '../../../fixed/pose.js';
import { shift } from '../../../fixed/rounding.js';
import { add, component, crossUnit, dotUnit, length, normalize, Vector } from '../../../fixed/vector.js';
import {
  BALL,
  DISTANCE,
  HINGE,
  JOINT,
  LIMIT_ROLE,
  LOCK,
  MOTOR_ROLE,
  NO_MOTOR,
  SECOND_LIMIT_ROLE,
  SLIDER,
  SPRING_ROLE,
} from '../../joint-table.js';
import type { JointParts } from './equation-writer.js';
import type { JointFrames } from './frames.js';

const WORLD_AXES = new Axes();
const direction = new Vector();
const across = new Vector();
const kingpin = new Vector();
const error = new Vector();
const reachOfA = new Vector();

/** d = 0. World axes keep the impulses steady while a wheel or a link spins under a steady load. */
function holdPoint(parts: JointParts, { a, b, gap }: JointFrames): void {
  for (let index = 0; index < 3; index++)
    parts.along(axisOf(WORLD_AXES, index), a.arm, b.arm).hold(component(gap, index));
}

/** The two frames have one rotation. */
function holdRotation(parts: JointParts, frames: JointFrames): void {
  frames.misalignment(error);
  for (let index = 0; index < 3; index++) parts.about(axisOf(WORLD_AXES, index)).hold(component(error, index));
}

/** ofA · ofB = 0, whose rate is (ωB − ωA) · (ofB × ofA). */
function holdSquare(parts: JointParts, ofA: Vector, ofB: Vector): void {
  parts.about(crossUnit(direction, ofB, ofA)).hold(shift(dotUnit(ofA, ofB), 1 / 16));
}

/** A row along one of A's axes. The axis turns with A, so A is pushed where B's anchor is. */
function alongAxisOfA(parts: JointParts, { a, b, gap }: JointFrames, axis: Vector): JointParts {
  return parts.along(axis, add(reachOfA, a.arm, gap), b.arm);
}

/** Starts a row on the one coordinate that a hinge, a slider or a distance joint leaves free. */
function startFreeRow(parts: JointParts, frames: JointFrames, type: number): JointParts {
  if (type === HINGE) return parts.about(frames.a.axes.x);
  if (type === SLIDER) return alongAxisOfA(parts, frames, frames.a.axes.x);
  return parts.along(frames.line(direction), frames.a.arm, frames.b.arm);
}

/** The limits, motor and spring on that coordinate, as far as the joint has them. */
function addControls(parts: JointParts, frames: JointFrames, joint: number, position: number): void {
  const data = parts.jointData;
  const type = data[joint + JOINT.type];
  if (data[joint + JOINT.springHertz] !== 0)
    startFreeRow(parts, frames, type).spring(SPRING_ROLE, position - data[joint + JOINT.springTarget]);
  if (data[joint + JOINT.motorMode] !== NO_MOTOR)
    startFreeRow(parts, frames, type).drive(MOTOR_ROLE, JOINT.motorMode, position);
  if (data[joint + JOINT.hasLimits] !== 0)
    startFreeRow(parts, frames, type).limit(LIMIT_ROLE, JOINT.hasLimits, position);
}

/** Writes a joint's rows. `angle` is that of a hinge. */
export function writeRows(parts: JointParts, frames: JointFrames, joint: number, angle: number): void {
  const type = parts.jointData[joint + JOINT.type];
  const { a, b, gap } = frames;
  if (type === HINGE) {
    holdPoint(parts, frames);
    holdSquare(parts, a.axes.y, b.axes.x);
    holdSquare(parts, a.axes.z, b.axes.x);
    addControls(parts, frames, joint, angle);
  } else if (type === SLIDER) {
    holdRotation(parts, frames);
    alongAxisOfA(parts, frames, a.axes.y).hold(dotUnit(gap, a.axes.y));
    alongAxisOfA(parts, frames, a.axes.z).hold(dotUnit(gap, a.axes.z));
    addControls(parts, frames, joint, dotUnit(gap, a.axes.x));
  } else if (type === LOCK) {
    holdRotation(parts, frames);
    holdPoint(parts, frames);
  } else if (type === DISTANCE) writeDistance(parts, frames, joint);
  else if (type === BALL) writeBall(parts, frames, joint);
  else writeWheel(parts, frames, joint);
}

/** |d| = length, unless limits, a motor or a spring say otherwise. */
function writeDistance(parts: JointParts, frames: JointFrames, joint: number): void {
  const data = parts.jointData;
  const distance = length(frames.gap);
  const isRod = data[joint + JOINT.hasLimits] + data[joint + JOINT.motorMode] + data[joint + JOINT.springHertz] === 0;
  if (isRod) startFreeRow(parts, frames, DISTANCE).hold(distance - data[joint + JOINT.length]);
  else addControls(parts, frames, joint, distance);
}

/** Its spring pulls toward the first pose. Its motor twists it, and resists swinging with the same torque. */
function writeBall(parts: JointParts, frames: JointFrames, joint: number): void {
  const data = parts.jointData;
  holdPoint(parts, frames);
  if (data[joint + JOINT.springHertz] !== 0) {
    frames.misalignment(error);
    for (let index = 0; index < 3; index++)
      parts.about(axisOf(WORLD_AXES, index)).spring(SPRING_ROLE + index, component(error, index));
    // A long lever couples the three so tightly that, solved one by one, they would drive each other.
    parts.closeBlock();
  }
  if (data[joint + JOINT.motorMode] !== NO_MOTOR) {
    parts.about(frames.twistAxis(direction)).drive(MOTOR_ROLE, JOINT.motorMode, frames.twistAngle());
    if (!normalize(across, crossUnit(across, direction, frames.a.axes.y)))
      crossUnit(across, direction, frames.a.axes.z);
    parts.about(across).brake(MOTOR_ROLE + 1, JOINT.motorMode);
    parts.about(crossUnit(across, across, direction)).brake(MOTOR_ROLE + 2, JOINT.motorMode);
  }
  if (data[joint + JOINT.hasLimits] !== 0) {
    parts.about(frames.twistAxis(direction));
    // The twist changes by the turn about that axis ÷ cos(swing ÷ 2), so without bound near a swing of half a turn.
    parts.limit(LIMIT_ROLE, JOINT.hasLimits, frames.twistAngle(), Math.abs(dotUnit(direction, frames.a.axes.x)));
  }
  if (data[joint + JOINT.hasSecondLimits] !== 0) {
    const swing = frames.swingAngle(direction);
    parts.about(direction).limit(SECOND_LIMIT_ROLE, JOINT.hasSecondLimits, swing);
  }
}

/** B slides along A's y, steers about it, and spins about its own x. Without a spring or steering, those are rigid. */
function writeWheel(parts: JointParts, frames: JointFrames, joint: number): void {
  const data = parts.jointData;
  const { a, b, gap } = frames;
  const travel = dotUnit(gap, a.axes.y);
  const hasSpring = data[joint + JOINT.springHertz] !== 0;
  const hasLimits = data[joint + JOINT.hasLimits] !== 0;
  const steers = data[joint + JOINT.steeringMode] !== NO_MOTOR;
  // Square to the axle itself, so that the wheel's spin does not count as steering when a load tilts it a little.
  crossUnit(kingpin, b.axes.x, crossUnit(kingpin, a.axes.y, b.axes.x));
  holdSquare(parts, a.axes.y, b.axes.x);
  alongAxisOfA(parts, frames, a.axes.x).hold(dotUnit(gap, a.axes.x));
  alongAxisOfA(parts, frames, a.axes.z).hold(dotUnit(gap, a.axes.z));
  if (!hasSpring && !hasLimits) alongAxisOfA(parts, frames, a.axes.y).hold(travel);
  if (hasSpring) alongAxisOfA(parts, frames, a.axes.y).spring(SPRING_ROLE, travel - data[joint + JOINT.springTarget]);
  if (data[joint + JOINT.motorMode] !== NO_MOTOR) parts.about(b.axes.x).drive(MOTOR_ROLE, JOINT.motorMode, 0);
  if (steers) parts.about(kingpin).drive(MOTOR_ROLE + 1, JOINT.steeringMode, frames.steeringAngle());
  // A tyre's scrub would turn a wheel that is held by a spring, however stiff, and the vehicle would veer.
  else parts.about(kingpin).holdByServo(MOTOR_ROLE + 1, frames.steeringAngle());
  if (steers && data[joint + JOINT.hasSecondLimits] !== 0)
    parts.about(kingpin).limit(SECOND_LIMIT_ROLE, JOINT.hasSecondLimits, frames.steeringAngle());
  if (hasLimits) alongAxisOfA(parts, frames, a.axes.y).limit(LIMIT_ROLE, JOINT.hasLimits, travel);
}
