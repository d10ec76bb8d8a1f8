// Reads the options of joints into rounded plain data, which reads again unchanged. null takes a part away.

import { CairnError } from '../../errors.js';
import { nearest, twoTo } from '../../fixed/rounding.js';
import { readPosition } from '../body/options.js';
import {
  exponentOf,
  invalid,
  readBoolean,
  readChoice,
  readDirection,
  readInteger,
  readNumber,
  readOptions,
  readRounded,
} from '../input.js';
import { JOINT_TYPES } from './definitions.js';

/** m or rad: where an open side of a range lies. */
export const OPEN_LIMIT = 1_000_000_000;
/** N or N·m: stands for no limit. */
export const UNLIMITED = twoTo(80);
export const AMOUNT_BITS = 29;

export interface RangeData {
  min?: number;
  max?: number;
}
export interface LimitsData extends RangeData {
  cone?: number;
  twist?: RangeData;
}
export interface MotorData {
  speed?: number;
  target?: number;
  maxForce?: number;
  maxTorque?: number;
  limits?: RangeData;
}
export interface SpringData {
  hertz?: number;
  dampingRatio?: number;
  target?: number;
}

type Readers<Data> = { [Name in keyof Data]-?: (field: string, value: unknown) => Data[Name] };

function readParts<Data>(field: string, value: unknown, readers: Readers<Data>, prefix = `${field}.`): Data {
  const options = readOptions(field, value, Object.keys(readers));
  const data: Partial<Data> = {};
  for (const name in readers) if (options[name] !== undefined) data[name] = readers[name](prefix + name, options[name]);
  return data as Data;
}

function refuseInfinity(field: string, value: unknown): void {
  if (value === Number.POSITIVE_INFINITY || value === Number.NEGATIVE_INFINITY)
    throw invalid(field, value, 'a finite number, or left out for no limit');
}

function readPlace(field: string, value: unknown): number {
  refuseInfinity(field, value);
  return readRounded(field, value, -OPEN_LIMIT, OPEN_LIMIT);
}

function readAmount(field: string, value: unknown): number {
  refuseInfinity(field, value);
  const amount = readNumber(field, value, 0, UNLIMITED);
  if (amount < 1 / UNLIMITED) return 0;
  const unit = twoTo(exponentOf(amount, AMOUNT_BITS));
  return nearest(amount / unit) * unit;
}

const RANGE_READERS = { min: readPlace, max: readPlace };

function readRange<Data extends RangeData>(
  field: string,
  value: unknown,
  readers = RANGE_READERS as Readers<Data>,
): Data {
  if (Array.isArray(value) && value.length !== 2) throw invalid(field, value, '[min, max] or {min, max}');
  const range = readParts(field, Array.isArray(value) ? { min: value[0], max: value[1] } : value, readers);
  if ((range.min ?? -OPEN_LIMIT) <= (range.max ?? OPEN_LIMIT)) return range;
  throw new CairnError(
    'out-of-range',
    `${field}.min must be at most ${field}.max, but they are ${range.min} and ${range.max}.`,
  );
}

export function readLimits(field: string, value: unknown): LimitsData | null {
  if (value === null) return null;
  const cone = (name: string, angle: unknown): number => readRounded(name, angle, 0, Math.PI);
  return readRange<LimitsData>(field, value, {
    ...RANGE_READERS,
    cone,
    twist: (name, range) => readRange(name, range),
  });
}

const DRIVE_READERS = {
  speed: (field: string, value: unknown): number => readRounded(field, value, -400, 400),
  target: readPlace,
  maxTorque: readAmount,
};

const MOTOR_READERS = { ...DRIVE_READERS, maxForce: readAmount };
const STEERING_READERS = { ...DRIVE_READERS, limits: (field: string, value: unknown) => readRange(field, value) };

export function readMotor(field: string, value: unknown): MotorData | null {
  if (value === null) return null;
  const motor = readParts<Omit<MotorData, 'limits'>>(field, value, MOTOR_READERS);
  if (motor.speed === undefined && motor.target === undefined)
    throw new CairnError('invalid-argument', `${field} needs a speed or a target.`);
  return motor;
}

/** What is left out stays as it is. A number is a target. */
export function readSteering(field: string, value: unknown): MotorData | null {
  if (value === null || value === false) return null;
  if (value === true) return {};
  if (typeof value === 'number') return { target: readPlace(field, value) };
  return readParts<Omit<MotorData, 'maxForce'>>(field, value, STEERING_READERS);
}

export function readSpring(field: string, value: unknown): SpringData | null {
  if (value === null) return null;
  const hertz = (name: string, frequency: unknown): number => readRounded(name, frequency, 0.01, 1000);
  const spring = readParts<SpringData>(field, value, {
    hertz,
    dampingRatio: (name, ratio) => readRounded(name, ratio, 0, 1000),
    target: readPlace,
  });
  return { ...spring, hertz: hertz(`${field}.hertz`, spring.hertz) };
}

function readBodyId(field: string, value: unknown): number {
  return readInteger(field, value, 1, Number.MAX_SAFE_INTEGER);
}

const JOINT_READERS = {
  type: (field: string, value: unknown) => readChoice(field, value, JOINT_TYPES),
  bodyA: readBodyId,
  bodyB: readBodyId,
  anchor: readPosition,
  anchorB: readPosition,
  length: (field: string, value: unknown) => readRounded(field, value, 0, 10_000),
  axis: readDirection,
  suspensionAxis: readDirection,
  steering: readSteering,
  limits: readLimits,
  motor: readMotor,
  spring: readSpring,
  breakForce: readAmount,
  breakTorque: readAmount,
  collide: readBoolean,
};

type GivenJointData = { [Name in keyof typeof JOINT_READERS]?: ReturnType<(typeof JOINT_READERS)[Name]> };
export type JointData = GivenJointData & Required<Pick<GivenJointData, 'type' | 'bodyA' | 'bodyB'>>;

export const JOINT_KEYS = Object.keys(JOINT_READERS);

export function readJoint(value: unknown): JointData {
  const data = readParts<GivenJointData>('A joint', value, JOINT_READERS, '');
  return {
    ...data,
    type: JOINT_READERS.type('type', data.type),
    bodyA: readBodyId('bodyA', data.bodyA),
    bodyB: readBodyId('bodyB', data.bodyB),
  };
}
