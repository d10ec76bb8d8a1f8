// The equations of each type of joint. d is the gap from A's anchor to B's, θ is the turn from A's frame to B's, and
// xA, yA, zA and xB, yB, zB are the frames' axes. Rigid equations come first, then springs and motors, then limits.
import { shift } from '../../../fixed/rounding.js';
import { component, crossUnit, dotUnit, length, normalize, Vector } from '../../../fixed/vector.js';
import type { JointTypeCode } from '../../joint-table.js';
import {
  JOINT,
  JOINT_TYPE,
  LIMIT_ROLE,
  MOTOR_ROLE,
  NO_MOTOR,
  SECOND_LIMIT_ROLE,
  SERVO,
  SPRING_ROLE,
} from '../../joint-table.js';
import type { JointRow } from '../../tables.js';
import type { EquationWriter } from './equation-writer.js';
import type { JointFrames } from './frames.js';

const direction = new Vector();
const across = new Vector();
const third = new Vector();
const kingpin = new Vector();
const error = new Vector();

/** Whether a joint's linear equations are along axes of A. Those turn with A, so A's arm is rA + d. */
export function slidesOnA(code: number): boolean {
  return code === JOINT_TYPE.slider || code === JOINT_TYPE.wheel;
}

export function writeEquations(
  writer: EquationWriter,
  frames: JointFrames,
  joint: JointRow,
  code: JointTypeCode,
): void {
  switch (code) {
    case JOINT_TYPE.hinge:
      writeHinge(writer, frames, joint);
      break;
    case JOINT_TYPE.slider:
      writeSlider(writer, frames, joint);
      break;
    case JOINT_TYPE.ball:
      writeBall(writer, frames, joint);
      break;
    case JOINT_TYPE.lock:
      writeLock(writer, frames);
      break;
    case JOINT_TYPE.distance:
      writeDistance(writer, frames, joint);
      break;
    case JOINT_TYPE.wheel:
      writeWheel(writer, frames, joint);
      break;
    default:
      code satisfies never;
  }
}

/**
 * C = d, with J v = vB + ωB × rB − vA − ωA × rA. World axes keep the impulses steady while a wheel or a link spins
 * under a steady load.
 */
function holdPoint(writer: EquationWriter, { gap }: JointFrames): void {
  for (let index = 0; index < 3; index++) writer.alongAxis(index).hold(component(gap, index));
}

/** C = θ, with J v = ωB − ωA. */
function holdRotation(writer: EquationWriter, frames: JointFrames): void {
  frames.misalignment(error);
  for (let index = 0; index < 3; index++) writer.aboutAxis(index).hold(component(error, index));
}

/** C = ofA · ofB, with J v = (ofB × ofA) · (ωB − ωA). */
function holdPerpendicular(writer: EquationWriter, ofA: Vector, ofB: Vector): void {
  writer.about(crossUnit(direction, ofB, ofA)).hold(shift(dotUnit(ofA, ofB), 1 / 16));
}

/** The types that leave one coordinate free. */
type OneFreedom = (typeof JOINT_TYPE)['hinge' | 'slider' | 'distance'];

/** Starts an equation on that coordinate. */
function startFreeEquation(writer: EquationWriter, frames: JointFrames, type: OneFreedom): EquationWriter {
  switch (type) {
    case JOINT_TYPE.hinge:
      return writer.about(frames.a.axes.x);
    case JOINT_TYPE.slider:
      return writer.along(frames.a.axes.x);
    case JOINT_TYPE.distance:
      return writer.along(frames.line(direction));
  }
}

/** The limits, motor and spring on that coordinate, as far as the joint has them. */
function addControls(
  writer: EquationWriter,
  frames: JointFrames,
  joint: JointRow,
  type: OneFreedom,
  position: number,
): void {
  const data = writer.jointData;
  if (data[joint + JOINT.springHertz] !== 0)
    startFreeEquation(writer, frames, type).spring(SPRING_ROLE, position - data[joint + JOINT.springTarget]);
  if (data[joint + JOINT.motorMode] !== NO_MOTOR)
    startFreeEquation(writer, frames, type).drive(MOTOR_ROLE, JOINT.motorMode, position);
  if (data[joint + JOINT.hasLimits] !== 0)
    startFreeEquation(writer, frames, type).limit(LIMIT_ROLE, JOINT.hasLimits, position);
}

/** C = (d, yA · xB, zA · xB). The angle about x is free. */
function writeHinge(writer: EquationWriter, frames: JointFrames, joint: JointRow): void {
  const { a, b } = frames;
  holdPoint(writer, frames);
  holdPerpendicular(writer, a.axes.y, b.axes.x);
  holdPerpendicular(writer, a.axes.z, b.axes.x);
  addControls(writer, frames, joint, JOINT_TYPE.hinge, writer.trackAngle(frames));
}

/** C = (θ, d · yA, d · zA). The travel d · xA is free. */
function writeSlider(writer: EquationWriter, frames: JointFrames, joint: JointRow): void {
  const { a, gap } = frames;
  holdRotation(writer, frames);
  writer.along(a.axes.y).hold(dotUnit(gap, a.axes.y));
  writer.along(a.axes.z).hold(dotUnit(gap, a.axes.z));
  addControls(writer, frames, joint, JOINT_TYPE.slider, dotUnit(gap, a.axes.x));
}

/** C = (θ, d). */
function writeLock(writer: EquationWriter, frames: JointFrames): void {
  holdRotation(writer, frames);
  holdPoint(writer, frames);
}

/** C = |d| − length. With limits, a motor or a spring, |d| is free instead. */
function writeDistance(writer: EquationWriter, frames: JointFrames, joint: JointRow): void {
  const data = writer.jointData;
  const distance = length(frames.gap);
  const isRod = data[joint + JOINT.hasLimits] + data[joint + JOINT.motorMode] + data[joint + JOINT.springHertz] === 0;
  if (isRod) startFreeEquation(writer, frames, JOINT_TYPE.distance).hold(distance - data[joint + JOINT.length]);
  else addControls(writer, frames, joint, JOINT_TYPE.distance, distance);
}

/** C = d. Its spring pulls θ to zero. Its motor twists it, and resists swinging with the same torque. */
function writeBall(writer: EquationWriter, frames: JointFrames, joint: JointRow): void {
  const data = writer.jointData;
  holdPoint(writer, frames);
  const hasSpring = data[joint + JOINT.springHertz] !== 0;
  const hasMotor = data[joint + JOINT.motorMode] !== NO_MOTOR;
  const hasLimits = data[joint + JOINT.hasLimits] !== 0;
  const twist = hasLimits || data[joint + JOINT.motorMode] === SERVO ? frames.twistAngle() : 0;
  if (hasSpring || hasMotor || hasLimits) frames.twistAxis(direction);
  if (hasSpring || hasMotor) {
    if (!normalize(across, crossUnit(across, direction, frames.a.axes.y)))
      crossUnit(across, direction, frames.a.axes.z);
    crossUnit(third, across, direction);
  }
  if (hasSpring) {
    // Impulses are carried over the move along their axes. These turn with the joint, as the stretch does, and are the
    // motor's, so what the two hold against each other still cancels.
    frames.misalignment(error);
    writer.about(direction).spring(SPRING_ROLE, dotUnit(error, direction));
    writer.about(across).spring(SPRING_ROLE + 1, dotUnit(error, across));
    writer.about(third).spring(SPRING_ROLE + 2, dotUnit(error, third));
    // A long arm couples the three so tightly that, solved one by one, they would drive each other.
    writer.closeBlock();
  }
  if (hasMotor) {
    writer.about(direction).drive(MOTOR_ROLE, JOINT.motorMode, twist);
    writer.about(across).brake(MOTOR_ROLE + 1, JOINT.motorMode);
    writer.about(third).brake(MOTOR_ROLE + 2, JOINT.motorMode);
  }
  if (hasLimits) {
    writer.about(direction);
    // The twist changes by the turn about that axis ÷ cos(swing ÷ 2), so without bound near a swing of half a turn.
    writer.limit(LIMIT_ROLE, JOINT.hasLimits, twist, Math.abs(dotUnit(direction, frames.a.axes.x)));
  }
  if (data[joint + JOINT.hasSecondLimits] !== 0) {
    const swing = frames.swingAngle(direction);
    writer.about(direction).limit(SECOND_LIMIT_ROLE, JOINT.hasSecondLimits, swing);
  }
}

/**
 * C = (yA · xB, d · xA, d · zA). B slides along yA, steers about it, and spins about xB. Without a spring or limits the
 * slide is rigid, and without steering a servo holds it straight.
 */
function writeWheel(writer: EquationWriter, frames: JointFrames, joint: JointRow): void {
  const data = writer.jointData;
  const { a, b, gap } = frames;
  const travel = dotUnit(gap, a.axes.y);
  const hasSpring = data[joint + JOINT.springHertz] !== 0;
  const hasLimits = data[joint + JOINT.hasLimits] !== 0;
  const steering = frames.steeringAngle();
  const steers = data[joint + JOINT.steeringMode] !== NO_MOTOR;
  // Perpendicular to the axle itself, so that the wheel's spin does not count as steering when a load tilts it a little.
  crossUnit(kingpin, b.axes.x, crossUnit(kingpin, a.axes.y, b.axes.x));
  holdPerpendicular(writer, a.axes.y, b.axes.x);
  writer.along(a.axes.x).hold(dotUnit(gap, a.axes.x));
  writer.along(a.axes.z).hold(dotUnit(gap, a.axes.z));
  if (!hasSpring && !hasLimits) writer.along(a.axes.y).hold(travel);
  if (hasSpring) writer.along(a.axes.y).spring(SPRING_ROLE, travel - data[joint + JOINT.springTarget]);
  if (data[joint + JOINT.motorMode] !== NO_MOTOR) writer.about(b.axes.x).drive(MOTOR_ROLE, JOINT.motorMode, 0);
  if (steers) writer.about(kingpin).drive(MOTOR_ROLE + 1, JOINT.steeringMode, steering);
  // A tyre's scrub would turn a wheel that is held by a spring, however stiff, and the vehicle would veer.
  else writer.about(kingpin).holdByServo(MOTOR_ROLE + 1, steering);
  if (steers && data[joint + JOINT.hasSecondLimits] !== 0)
    writer.about(kingpin).limit(SECOND_LIMIT_ROLE, JOINT.hasSecondLimits, steering);
  if (hasLimits) writer.along(a.axes.y).limit(LIMIT_ROLE, JOINT.hasLimits, travel);
}
