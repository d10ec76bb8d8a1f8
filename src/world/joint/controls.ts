// A joint's limits, motor, steering and spring. Each function checks its part against the type of joint, and returns
// the function that writes it, so that a caller can check everything before changing anything.
import { AREA_BITS, ownProperties } from '../../engine/bodies/mass.js';
import { poseOf } from '../../engine/bodies/motion.js';
import { MASS_BITS } from '../../engine/constants.js';
import { JointFrames } from '../../engine/constraints/joint/frames.js';
import type { Engine } from '../../engine/engine.js';
import { JOINT, NO_MOTOR, SERVO, SPEED_MOTOR } from '../../engine/joint-table.js';
import type { BodyRow, JointRow } from '../../engine/tables.js';
import { BODY, DYNAMIC } from '../../engine/tables.js';
import { CairnError } from '../../errors.js';
import { bigBitLength, bigDivide, bigMax, bigShift } from '../../fixed/big.js';
import { localPoint, Pose, unrotate } from '../../fixed/pose.js';
import { twoTo } from '../../fixed/rounding.js';
import { addScaled, applyTensor, bigDot, pointInertia, toBigVector } from '../../fixed/tensor.js';
import { subtract, Vector } from '../../fixed/vector.js';
import { exponentOf, toFixed } from '../input.js';
import type { JointType } from './definitions.js';
import { JOINT_DEFINITIONS } from './definitions.js';
import {
  AMOUNT_BITS,
  type LimitsData,
  type MotorData,
  OPEN_LIMIT,
  type RangeData,
  type SpringData,
  UNLIMITED,
} from './options.js';

/** Writes a part into a copy of a joint's row. */
export type Writer = (row: Float64Array, engine: Engine, joint: JointRow) => void;

/** m/s or rad/s: a servo that is given no speed goes as fast as any body can. */
const MAX_SERVO_SPEED = 400;

export function refuse(type: JointType, option: string, hint = ''): never {
  throw new CairnError('invalid-argument', `A ${type} joint takes no ${option}.${hint && ` ${hint}`}`);
}

/** `amount` has been read, so it has no more bits than its mantissa. */
export function writeAmount(row: Float64Array, column: number, amount = UNLIMITED): void {
  const exponent = exponentOf(amount, AMOUNT_BITS);
  row[column] = amount * twoTo(-exponent);
  row[column + 1] = exponent;
}

function writeRange(row: Float64Array, column: number, range: RangeData | undefined | null): void {
  row.set(range ? [1, toFixed(range.min ?? -OPEN_LIMIT), toFixed(range.max ?? OPEN_LIMIT)] : [0, 0, 0], column);
}

export function limitsWriter(type: JointType, limits: LimitsData | null): Writer {
  const form = JOINT_DEFINITIONS[type].limits;
  if (limits && !form) refuse(type, 'limits');
  if (form !== 'cone') {
    if (limits?.cone !== undefined || limits?.twist) refuse(type, 'limits.cone or limits.twist', 'Give min and max.');
    return (row) => writeRange(row, JOINT.hasLimits, limits);
  }
  if (limits?.min !== undefined || limits?.max !== undefined)
    refuse(type, 'limits.min or limits.max', 'Give cone and twist.');
  return (row) => {
    writeRange(row, JOINT.hasLimits, limits?.twist);
    writeRange(row, JOINT.hasSecondLimits, limits?.cone === undefined ? null : { max: limits.cone });
  };
}

export function motorWriter(type: JointType, motor: MotorData | null): Writer {
  if (!motor) return (row) => row.fill(0, JOINT.motorMode, JOINT.steeringMode);
  const { motion, takesTarget } = JOINT_DEFINITIONS[type].motor ?? refuse(type, 'motor');
  const isLinear = motion === 'linear';
  if (isLinear && motor.maxTorque !== undefined) refuse(type, 'motor.maxTorque', 'Give maxForce.');
  if (!isLinear && motor.maxForce !== undefined) refuse(type, 'motor.maxForce', 'Give maxTorque.');
  if (!takesTarget && motor.target !== undefined) refuse(type, 'motor.target', 'A speed of 0 is a brake.');
  const { speed = MAX_SERVO_SPEED, target } = motor;
  return (row) => {
    row[JOINT.motorMode] = target === undefined ? SPEED_MOTOR : SERVO;
    row[JOINT.motor] = toFixed(target === undefined ? speed : Math.abs(speed));
    row[JOINT.motor + 1] = toFixed(target ?? 0);
    writeAmount(row, JOINT.motorEffort, motor.maxForce ?? motor.maxTorque);
  };
}

export function steeringWriter(type: JointType, steering: MotorData | null): Writer {
  if (!JOINT_DEFINITIONS[type].hasSuspension) return steering ? refuse(type, 'steering') : () => undefined;
  return (row) => {
    if (!steering) {
      row.fill(0, JOINT.steeringMode, JOINT.springHertz);
      writeRange(row, JOINT.hasSecondLimits, null);
      return;
    }
    const { speed, target, maxTorque, limits } = steering;
    if (row[JOINT.steeringMode] === NO_MOTOR) {
      row.set([SERVO, toFixed(MAX_SERVO_SPEED), 0], JOINT.steeringMode);
      writeAmount(row, JOINT.steeringEffort);
    }
    if (speed !== undefined) row[JOINT.steering] = toFixed(Math.abs(speed));
    if (target !== undefined) row[JOINT.steering + 1] = toFixed(target);
    if (maxTorque !== undefined) writeAmount(row, JOINT.steeringEffort, maxTorque);
    if (limits) writeRange(row, JOINT.hasSecondLimits, limits);
  };
}

export function springWriter(type: JointType, spring: SpringData | null): Writer {
  if (!spring) return (row) => row.fill(0, JOINT.springHertz, JOINT.breakForce);
  const { inertia, takesTarget } = JOINT_DEFINITIONS[type].spring ?? refuse(type, 'spring');
  if (!takesTarget && spring.target !== undefined) refuse(type, 'spring.target');
  return (row, engine, joint) => {
    const target = spring.target === undefined ? row[JOINT.length] : toFixed(spring.target);
    row.set([toFixed(spring.hertz ?? 0), toFixed(spring.dampingRatio ?? 1), target], JOINT.springHertz);
    row.set(swingingInertia(engine, joint, inertia, JOINT_DEFINITIONS[type].hasSuspension), JOINT.springInertia);
  };
}

/** The reduced mass of the two bodies, or their reduced inertia about the joint, as a mantissa and an exponent. */
function swingingInertia(
  engine: Engine,
  joint: JointRow,
  inertia: 'mass' | 'x' | 'y',
  isSuspension: boolean,
): number[] {
  const parts = [0, 1].flatMap((side) => {
    const body = engine.joints.link(joint, JOINT.bodyA + side);
    if (engine.typeOf(body) !== DYNAMIC) return [];
    const mass = BigInt(
      engine.bodies.get(engine.bodies.link(body, BODY.cluster), BODY.clusterMass) || engine.bodies.get(body, BODY.mass),
    );
    return [mass * (inertia === 'mass' ? 1n << BigInt(AREA_BITS) : gyrationAbout(engine, joint, body, inertia))];
  });
  const [first = 1n << BigInt(MASS_BITS + AREA_BITS), second] = parts;
  let reduced = second === undefined ? first : bigDivide(first * second, first + second);
  // A suspension is there to bear the chassis, not to swing the wheel.
  const hasFreeChassis = isSuspension && engine.typeOf(engine.joints.link(joint, JOINT.bodyA)) === DYNAMIC;
  if (hasFreeChassis) reduced = bigMax(reduced, first / 4n);
  const spareBits = bigBitLength(reduced) - AMOUNT_BITS;
  return [Number(bigShift(reduced, -spareBits)), spareBits - MASS_BITS - AREA_BITS];
}

/** A body's inertia per unit mass about an axis of the joint's frame. */
function gyrationAbout(engine: Engine, joint: JointRow, body: BodyRow, axisName: 'x' | 'y'): bigint {
  const frames = new JointFrames().setAtRest(engine, joint);
  const end = body === engine.joints.link(joint, JOINT.bodyA) ? frames.a : frames.b;
  const pose = poseOf(new Pose(), engine, body);
  const { center, gyration } = ownProperties(engine, body);
  const arm = subtract(new Vector(), localPoint(new Vector(), pose, end.anchor), center);
  const axis = toBigVector(unrotate(new Vector(), pose.axes, end.axes[axisName]));
  return bigDivide(
    bigDot(axis, applyTensor(addScaled(gyration, pointInertia(toBigVector(arm)), 1n), axis)),
    bigDot(axis, axis),
  );
}

const draft = new Float64Array(JOINT.birth);

/** Runs writers on a joint, and says whether they changed it. */
export function writeControls(engine: Engine, joint: JointRow, writers: readonly Writer[]): boolean {
  const { joints } = engine;
  const { data } = joints;
  for (let column = 0; column < draft.length; column++) draft[column] = data[joint + column];
  for (let index = 0; index < writers.length; index++) writers[index](draft, engine, joint);
  let column = 0;
  while (column < draft.length && draft[column] === data[joint + column]) column++;
  if (column === draft.length) return false;
  joints.edit(joint).set(draft, joint);
  return true;
}
