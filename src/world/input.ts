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
  setQuaternion,
} from '../fixed/quaternion.js';
import { FIXED_ONE, nearest } from '../fixed/rounding.js';
import { load, Vector } from '../fixed/vector.js';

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
  for (const key of Object.keys(value)) {
    if (known.includes(key)) continue;
    throw new CairnError('unknown-option', `${field} has no option ${describe(key)}. It takes: ${known.join(', ')}.`);
  }
  return value as Record<string, unknown>;
}

/** The 3 or 4 numbers of a vector or rotation, in either form, not yet rounded. */
export function readComponents(field: string, value: unknown, count: 3 | 4, min?: number, max?: number): number[] {
  const names = COMPONENTS.slice(0, count);
  const isList = Array.isArray(value) || ArrayBuffer.isView(value);
  if (typeof value !== 'object' || value === null || (isList && (value as unknown[]).length !== count)) {
    throw invalid(field, value, `{${names.join(', ')}} or [${names.join(', ')}]`);
  }
  const source = value as Record<string | number, unknown>;
  return names.map((name, index) => readNumber(`${field}.${name}`, source[isList ? index : name], min, max));
}

/** Rounds a number under 2^31 to 20 fractional bits. */
export function toFixed(value: number): number {
  return nearest(value * FIXED_ONE);
}

/** A number rounded to a multiple of 1 ÷ `one`. The limits are rounded too, so a rounded value is always read again. */
export function readRounded(field: string, value: unknown, min: number, max: number, one = FIXED_ONE): number {
  const rounded = typeof value === 'number' && value >= min - 1 && value <= max + 1 ? nearest(value * one) : Number.NaN;
  return rounded >= nearest(min * one) && rounded <= nearest(max * one)
    ? rounded / one
    : readNumber(field, value, min, max);
}

/** Three numbers, each rounded to a multiple of 2^-20. */
export function readRoundedVector(field: string, value: unknown, limit: number): number[] {
  return readComponents(field, value, 3, -limit, limit).map((part) => toFixed(part) / FIXED_ONE);
}

/** Scales numbers by a power of two, which is exact, until the largest is in (2^(bits − 1), 2^bits]; then rounds. */
export function toMantissas(values: readonly number[], bits: number): { mantissas: number[]; exponent: number } {
  let scaled = values;
  let exponent = 0;
  const ceiling = 1 << bits;
  for (
    let largest = Math.max(...values.map(Math.abs));
    largest > 0 && (largest > ceiling || largest <= ceiling / 2);
  ) {
    const step = largest > ceiling ? -1 : largest < ceiling / 0x2_0000 ? 16 : 1;
    const factor = step < 0 ? 0.5 : 1 << step;
    scaled = scaled.map((value) => value * factor);
    largest *= factor;
    exponent -= step;
  }
  return { mantissas: scaled.map(nearest), exponent };
}

/** A unit quaternion as four integers with 26 fractional bits. One that the library gave out keeps its bits. */
export function readRotation(field: string, value: unknown): number[] {
  const parts = readComponents(field, value, 4);
  const asGiven = parts.map((part) => nearest(part * QUATERNION_ONE));
  if (isUnitQuaternion(loadQuaternion(new Quaternion(), asGiven, 0))) return asGiven;
  const [x, y, z, w] = toMantissas(parts, 26).mantissas;
  if (x === 0 && y === 0 && z === 0 && w === 0) {
    throw new CairnError('invalid-argument', `${field} must be a quaternion of non-zero length, but is all zeros.`);
  }
  const rotation = normalizeQuaternion(setQuaternion(new Quaternion(), x, y, z, w));
  return [rotation.x, rotation.y, rotation.z, rotation.w];
}

export function toVector(parts: readonly number[]): Vector {
  return load(new Vector(), parts.map(toFixed), 0);
}

export function toPose(position: readonly number[] = [0, 0, 0], rotation: readonly number[] = [0, 0, 0, 1]): Pose {
  return loadPose(new Pose(), [...position.map(toFixed), ...rotation.map((part) => part * QUATERNION_ONE)], 0);
}

/** `one` is what stands for 1 in the vector's format. Adding 0 turns -0 into 0. */
export function toVec3({ x, y, z }: Vector, one = FIXED_ONE): Vec3 {
  return Object.freeze({ x: x / one + 0, y: y / one + 0, z: z / one + 0 });
}

export function toQuat(rotation: Quaternion): Quat {
  return Object.freeze({ ...toVec3(rotation, QUATERNION_ONE), w: rotation.w / QUATERNION_ONE + 0 });
}
