// A joint's limits, motor, steering and spring. Each function checks its part against the type of joint, and returns
// the function that writes it, so that a caller can check everything before changing anything.
import { AREA_BITS, ownProperties } from '../../engine/bodies/mass.js';
import { poseOf } from '../../engine/bodies/motion.js';
import { MASS_BITS } from '../../engine/constants.js';
import { JointFrames } from '../../engine/constraints/joint/frames.js';
import type { Engine } from '../../engine/engine.js';
import {
  BALL,
  DISTANCE,
  HINGE,
  JOINT,
  LOCK,
  NO_MOTOR,
  SERVO,
  SLIDER,
  SPEED_MOTOR,
  WHEEL,
} from '../../engine/joint-table.js';
import { BODY, DYNAMIC } from '../../engine/tables.js';
import { CairnError } from '../../errors.js';
import { bigBitLength, bigDivide, bigMax, bigShift } from '../../fixed/big.js';
import { localPoint, Pose, unrotate } from '../../fixed/pose.js';
import { addScaled, applyTensor, bigDot, pointInertia, toBigVector } from '../../fixed/tensor.js';
import { subtract, Vector } from '../../fixed/vector.js';
import { toFixed, toMantissas } from '../input.js';
import {
  AMOUNT_BITS,
  JOINT_TYPES,
  type LimitsData,
  type MotorData,
  OPEN_LIMIT,
  type RangeData,
  type SpringData,
  UNLIMITED,
} from './options.js';

/** Writes a part into a copy of a joint's row. */
export type Writer = (row: Float64Array, engine: Engine, joint: number) => void;

/** m/s or rad/s: a servo that is given no speed goes as fast as any body can. */
const MAX_SERVO_SPEED = 400;

export function refuse(type: number, option: string, hint = ''): never {
  throw new CairnError('invalid-argument', `A ${JOINT_TYPES[type]} joint takes no ${option}.${hint && ` ${hint}`}`);
}

export function writeAmount(row: Float64Array, column: number, amount = UNLIMITED): void {
  const { mantissas, exponent } = toMantissas([amount], AMOUNT_BITS);
  row.set([mantissas[0], exponent], column);
}

function writeRange(row: Float64Array, column: number, range: RangeData | undefined | null): void {
  row.set(range ? [1, toFixed(range.min ?? -OPEN_LIMIT), toFixed(range.max ?? OPEN_LIMIT)] : [0, 0, 0], column);
}

export function limitsWriter(type: number, limits: LimitsData | null): Writer {
  if (limits && type === LOCK) refuse(type, 'limits');
  if (type !== BALL) {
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

export function motorWriter(type: number, motor: MotorData | null): Writer {
  if (!motor) return (row) => row.fill(0, JOINT.motorMode, JOINT.steeringMode);
  const isLinear = type === SLIDER || type === DISTANCE;
  if (type === LOCK) refuse(type, 'motor');
  if (isLinear && motor.maxTorque !== undefined) refuse(type, 'motor.maxTorque', 'Give maxForce.');
  if (!isLinear && motor.maxForce !== undefined) refuse(type, 'motor.maxForce', 'Give maxTorque.');
  if (type === WHEEL && motor.target !== undefined) refuse(type, 'motor.target', 'A speed of 0 is a brake.');
  const { speed = MAX_SERVO_SPEED, target } = motor;
  return (row) => {
    row.set(
      target === undefined ? [SPEED_MOTOR, toFixed(speed), 0] : [SERVO, toFixed(Math.abs(speed)), toFixed(target)],
      JOINT.motorMode,
    );
    writeAmount(row, JOINT.motorEffort, motor.maxForce ?? motor.maxTorque);
  };
}

export function steeringWriter(type: number, steering: MotorData | null): Writer {
  if (type !== WHEEL) return steering ? refuse(type, 'steering') : () => undefined;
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

export function springWriter(type: number, spring: SpringData | null): Writer {
  if (!spring) return (row) => row.fill(0, JOINT.springHertz, JOINT.breakForce);
  if (type === LOCK) refuse(type, 'spring');
  if (type === BALL && spring.target !== undefined) refuse(type, 'spring.target');
  return (row, engine, joint) => {
    const target = spring.target === undefined ? row[JOINT.length] : toFixed(spring.target);
    row.set([toFixed(spring.hertz ?? 0), toFixed(spring.dampingRatio ?? 1), target], JOINT.springHertz);
    row.set(swingingInertia(engine, joint, type), JOINT.springInertia);
  };
}

/** The reduced mass of the two bodies, or their reduced inertia about the joint, as a mantissa and an exponent. */
function swingingInertia(engine: Engine, joint: number, type: number): number[] {
  const parts = [0, 1].flatMap((side) => {
    const body = engine.joints.link(joint, JOINT.bodyA + side);
    if (engine.typeOf(body) !== DYNAMIC) return [];
    const mass = BigInt(
      engine.bodies.get(engine.bodies.link(body, BODY.cluster), BODY.clusterMass) || engine.bodies.get(body, BODY.mass),
    );
    return [
      mass * (type === HINGE || type === BALL ? gyrationAbout(engine, joint, body, type) : 1n << BigInt(AREA_BITS)),
    ];
  });
  const [first = 1n << BigInt(MASS_BITS + AREA_BITS), second] = parts;
  let reduced = second === undefined ? first : bigDivide(first * second, first + second);
  // A suspension is there to bear the chassis, not to swing the wheel.
  const hasFreeChassis = type === WHEEL && engine.typeOf(engine.joints.link(joint, JOINT.bodyA)) === DYNAMIC;
  if (hasFreeChassis) reduced = bigMax(reduced, first / 4n);
  const spareBits = bigBitLength(reduced) - AMOUNT_BITS;
  return [Number(bigShift(reduced, -spareBits)), spareBits - MASS_BITS - AREA_BITS];
}

/** A body's inertia per unit mass about a hinge's axis, or across a ball joint's. */
function gyrationAbout(engine: Engine, joint: number, body: number, type: number): bigint {
  const frames = new JointFrames().setAtRest(engine, joint);
  const end = body === engine.joints.link(joint, JOINT.bodyA) ? frames.a : frames.b;
  const pose = poseOf(new Pose(), engine, body);
  const { center, gyration } = ownProperties(engine, body);
  const arm = subtract(new Vector(), localPoint(new Vector(), pose, end.anchor), center);
  const axis = toBigVector(unrotate(new Vector(), pose.axes, type === HINGE ? end.axes.x : end.axes.y));
  return bigDivide(
    bigDot(axis, applyTensor(addScaled(gyration, pointInertia(toBigVector(arm)), 1n), axis)),
    bigDot(axis, axis),
  );
}

/** Runs writers on a joint, and says whether they changed it. */
export function writeControls(engine: Engine, joint: number, writers: readonly Writer[]): boolean {
  const { joints } = engine;
  const row = joints.data.slice(joint, joint + JOINT.birth);
  for (const write of writers) write(row, engine, joint);
  if (row.every((value, column) => value === joints.get(joint, column))) return false;
  joints.edit(joint).set(row, joint);
  return true;
}
