// Checks on what callers pass, its rounding to integers, and the way back. `field` is the name that an error gives the value.
import { CairnError, describe } from '../errors.js';
import { loadPose, Pose } from '../fixed/pose.js';
import type { Real } from '../fixed/public/types.js';
import {
  isUnitQuaternion,
  loadQuaternion,
  normalizeQuaternion,
  QUATERNION_ONE,
  Quaternion,
} from '../fixed/quaternion.js';
import { bitLength, FIXED_ONE, nearest, twoTo } from '../fixed/rounding.js';
import { Vector } from '../fixed/vector.js';

/** A vector as the library gives it out. */
export interface Vec3 {
  readonly x: number;
  readonly y: number;
  readonly z: number;
}

/** A rotation as the library gives it out: a unit quaternion. */
export interface Quat extends Vec3 {
  readonly w: number;
}

/** An array of ordinary numbers. The tuple makes the compiler check a literal item by item, so no `Fixed` slips in. */
export type Reals = readonly [Real, ...Real[]] | readonly Real[];

/** `{x, y, z}` or `[x, y, z]`. */
export type Vec3Like = { readonly x: Real; readonly y: Real; readonly z: Real } | Reals;

/** `{x, y, z, w}` or `[x, y, z, w]`. It is scaled to length 1. */
export type QuatLike = { readonly x: Real; readonly y: Real; readonly z: Real; readonly w: Real } | Reals;

const COMPONENTS = ['x', 'y', 'z', 'w'];

export function invalid(field: string, value: unknown, expected: string): CairnError {
  return new CairnError('invalid-argument', `${field} must be ${expected}, but is ${describe(value)}.`);
}

export function readNumber(field: string, value: unknown, min = -Number.MAX_VALUE, max = Number.MAX_VALUE): number {
  if (typeof value === 'number' && value >= min && value <= max) return value + 0;
  const range = max === Number.MAX_VALUE ? '' : ` from ${min} to ${max}`;
  if (typeof value !== 'number' || !Number.isFinite(value)) throw invalid(field, value, `a finite number${range}`);
  throw new CairnError('out-of-range', `${field} must be${range || ` at least ${min}`}, but is ${value}.`);
}

export function readInteger(field: string, value: unknown, min: number, max: number): number {
  if (!Number.isInteger(value)) throw invalid(field, value, `an integer from ${min} to ${max}`);
  return readNumber(field, value, min, max);
}

export function readBoolean(field: string, value: unknown): boolean {
  if (typeof value !== 'boolean') throw invalid(field, value, 'true or false');
  return value;
}

export function readChoice<Choice extends string>(field: string, value: unknown, choices: readonly Choice[]): Choice {
  if (choices.includes(value as Choice)) return value as Choice;
  throw invalid(field, value, `one of ${choices.map((choice) => `'${choice}'`).join(', ')}`);
}

/** An object with none but the known keys. */
export function readOptions(field: string, value: unknown, known: readonly string[]): Record<string, unknown> {
  if (typeof value !== 'object' || value === null || Array.isArray(value)) throw invalid(field, value, 'an object');
  const keys = Object.keys(value);
  for (let index = 0; index < keys.length; index++) {
    if (known.includes(keys[index])) continue;
    const message = `${field} has no option ${describe(keys[index])}. It takes: ${known.join(', ')}.`;
    throw new CairnError('unknown-option', message);
  }
  return value as Record<string, unknown>;
}

/** The 3 or 4 numbers of a vector or rotation, in either form, not yet rounded. */
export function readComponents(
  field: string,
  value: unknown,
  count: 3 | 4,
  min = -Number.MAX_VALUE,
  max = Number.MAX_VALUE,
): number[] {
  const isList = Array.isArray(value) || ArrayBuffer.isView(value);
  if (typeof value !== 'object' || value === null || (isList && (value as unknown[]).length !== count)) {
    const names = COMPONENTS.slice(0, count).join(', ');
    throw invalid(field, value, `{${names}} or [${names}]`);
  }
  const given = value as Quat & number[];
  const x = isList ? given[0] : given.x;
  const y = isList ? given[1] : given.y;
  const z = isList ? given[2] : given.z;
  const parts = count === 3 ? [x, y, z] : [x, y, z, isList ? given[3] : given.w];
  for (let index = 0; index < count; index++) {
    const part = parts[index];
    // Naming a component would take longer than reading it.
    const isSound = typeof part === 'number' && part >= min && part <= max;
    if (!isSound) readNumber(`${field}.${COMPONENTS[index]}`, part, min, max);
    if (part === 0) parts[index] = 0;
  }
  return parts;
}

/** Rounds a number under 2^31 to 20 fractional bits. */
export function toFixed(value: number): number {
  return nearest(value * FIXED_ONE);
}

/** A number rounded to a multiple of 1 ÷ `one`. The limits are rounded too, so a rounded value is always read again. */
export function readRounded(field: string, value: unknown, min: number, max: number, one = FIXED_ONE): number {
  if (typeof value === 'number' && value >= min && value <= max) return nearest(value * one) / one;
  const rounded = typeof value === 'number' && value >= min - 1 && value <= max + 1 ? nearest(value * one) : Number.NaN;
  return rounded >= nearest(min * one) && rounded <= nearest(max * one)
    ? rounded / one
    : readNumber(field, value, min, max);
}

/** Three numbers, each rounded to a multiple of 2^-20. */
export function readRoundedVector(field: string, value: unknown, limit: number): number[] {
  const parts = readComponents(field, value, 3, -limit, limit);
  for (let axis = 0; axis < 3; axis++) parts[axis] = nearest(parts[axis] * FIXED_ONE) / FIXED_ONE;
  return parts;
}

/** The exponent that leaves a size a mantissa in (2^(bits − 1), 2^bits], for 16 to 30 bits; 0 for 0. */
export function exponentOf(size: number, bits: number): number {
  if (size === 0) return 0;
  let scaled = size;
  let exponent = 0;
  for (; scaled > 1 << bits; scaled /= 0x1_0000) exponent += 16;
  for (; scaled <= 1; scaled *= 0x1_0000) exponent -= 16;
  return exponent + bitLength(Math.ceil(scaled) - 1) - bits;
}

/** Scales numbers by the power of two that `exponentOf` gives for the largest, which is exact; then rounds. */
export function toMantissas(values: readonly number[], bits: number): { mantissas: number[]; exponent: number } {
  let largest = 0;
  for (let index = 0; index < values.length; index++) largest = Math.max(largest, Math.abs(values[index]));
  const exponent = exponentOf(largest, bits);
  // The whole factor may be past the range of a number, and a quarter of its exponent never is.
  const quarter = twoTo(-(exponent >> 2));
  const rest = twoTo(-(exponent & 3));
  const mantissas = values.slice();
  for (let index = 0; index < values.length; index++)
    mantissas[index] = nearest(values[index] * quarter * quarter * quarter * quarter * rest);
  return { mantissas, exponent };
}

/** A vector of any length but 0, scaled by a power of two so that its largest part is over ½ and up to 1. */
export function readDirection(field: string, value: unknown): number[] {
  const { mantissas } = toMantissas(readComponents(field, value, 3), 26);
  if (mantissas.every((part) => part === 0))
    throw new CairnError('invalid-argument', `${field} must have a direction, but is all zeros.`);
  return mantissas.map((part) => part * twoTo(-26));
}

const rotation = new Quaternion();

/** A unit quaternion as four integers with 26 fractional bits. One that the library gave out keeps its bits. */
export function readRotation(field: string, value: unknown): number[] {
  const parts = readComponents(field, value, 4);
  if (parts[3] === 1 && parts[0] === 0 && parts[1] === 0 && parts[2] === 0) return [0, 0, 0, QUATERNION_ONE];
  rotation.x = nearest(parts[0] * QUATERNION_ONE);
  rotation.y = nearest(parts[1] * QUATERNION_ONE);
  rotation.z = nearest(parts[2] * QUATERNION_ONE);
  rotation.w = nearest(parts[3] * QUATERNION_ONE);
  if (isUnitQuaternion(rotation)) return [rotation.x, rotation.y, rotation.z, rotation.w];
  const { mantissas } = toMantissas(parts, 26);
  if (mantissas.every((part) => part === 0)) {
    throw new CairnError('invalid-argument', `${field} must be a quaternion of non-zero length, but is all zeros.`);
  }
  normalizeQuaternion(loadQuaternion(rotation, mantissas, 0));
  return [rotation.x, rotation.y, rotation.z, rotation.w];
}

export function toVector(parts: readonly number[], out = new Vector()): Vector {
  out.x = nearest(parts[0] * FIXED_ONE);
  out.y = nearest(parts[1] * FIXED_ONE);
  out.z = nearest(parts[2] * FIXED_ONE);
  return out;
}

const NO_OFFSET = [0, 0, 0];
const NO_TURN = [0, 0, 0, 1];

/** Writes the seven numbers of a pose that has been read. */
export function writePose(
  data: Float64Array,
  at: number,
  position: readonly number[] = NO_OFFSET,
  turn: readonly number[] = NO_TURN,
): void {
  for (let index = 0; index < 3; index++) data[at + index] = position[index] * FIXED_ONE;
  for (let index = 0; index < 4; index++) data[at + 3 + index] = turn[index] * QUATERNION_ONE;
}

const poseNumbers = new Float64Array(7);

export function toPose(position?: readonly number[], turn?: readonly number[]): Pose {
  writePose(poseNumbers, 0, position, turn);
  return loadPose(new Pose(), poseNumbers, 0);
}

/** `one` is what stands for 1 in the vector's format. Adding 0 turns -0 into 0. */
export function toVec3({ x, y, z }: Vector, one = FIXED_ONE): Vec3 {
  return Object.freeze({ x: x / one + 0, y: y / one + 0, z: z / one + 0 });
}

export function toQuat({ x, y, z, w }: Quaternion): Quat {
  const one = QUATERNION_ONE;
  return Object.freeze({ x: x / one + 0, y: y / one + 0, z: z / one + 0, w: w / one + 0 });
}
