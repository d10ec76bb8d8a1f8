// Reads the options of bodies and geometries into plain data of ordinary numbers, already rounded to their formats.
// Reading such data again changes nothing, so a caller's options and a replay's commands go through the same checks.
import { KILOGRAM } from '../../engine/bodies/limits.js';
import { MAX_BODY_KG, MAX_FIXED_WIDTH, MAX_SPEED, MIN_BODY_KG, WORLD_LIMIT } from '../../engine/constants.js';
import { CairnError } from '../../errors.js';
import { QUATERNION_ONE } from '../../fixed/quaternion.js';
import { FIXED_ONE } from '../../fixed/rounding.js';
import {
  invalid,
  readBoolean,
  readChoice,
  readInteger,
  readOptions,
  readRotation,
  readRounded,
  readRoundedVector,
} from '../input.js';
import { readShape } from '../shape/options.js';
import type { ShapeOptions } from '../types.js';

// In the order of their stored codes.
export const BODY_TYPES = ['dynamic', 'kinematic', 'static'] as const;
export const MERGE_OPTIONS = ['any', 'static', 'never'] as const;

/** rad/s: more than 45° a sub-step at any tick rate. The exact limit is checked when the world is known. */
const MAX_SPIN = 400;

type Reader<Value> = (field: string, value: unknown) => Value;
export type ReadBy<Readers extends Record<string, Reader<unknown>>> = {
  [Name in keyof Readers]?: ReturnType<Readers[Name]>;
};

export function readGravity(field: string, value: unknown): number[] {
  return readRoundedVector(field, value, 1000);
}

export function readPosition(field: string, value: unknown): number[] {
  return readRoundedVector(field, value, WORLD_LIMIT / FIXED_ONE);
}

function readOffset(field: string, value: unknown): number[] {
  return readRoundedVector(field, value, MAX_FIXED_WIDTH / FIXED_ONE);
}

function readQuaternion(field: string, value: unknown): number[] {
  return readRotation(field, value).map((part) => part / QUATERNION_ONE + 0);
}

function readLocks(field: string, value: unknown): boolean[] {
  if (typeof value === 'boolean') return [value, value, value];
  if (typeof value !== 'object' || (Array.isArray(value) && value.length !== 3))
    throw invalid(field, value, 'true, false, or one of them for each of x, y and z');
  const {
    x = false,
    y = false,
    z = false,
  } = Array.isArray(value) ? { x: value[0], y: value[1], z: value[2] } : readOptions(field, value, ['x', 'y', 'z']);
  return [readBoolean(`${field}.x`, x), readBoolean(`${field}.y`, y), readBoolean(`${field}.z`, z)];
}

/** Takes what bit operators give, too: -1 is all 32 bits. */
export function readBits(field: string, value: unknown): number {
  return readInteger(field, value, -0x8000_0000, 0xffff_ffff) >>> 0;
}

function between(min: number, max: number, one = FIXED_ONE): Reader<number> {
  return (field, value) => readRounded(field, value, min, max, one);
}

export const MATERIAL_READERS = {
  density: between(0, 1e9),
  friction: between(0, 100),
  restitution: between(0, 1),
  rollingResistance: between(0, 1),
  sensor: readBoolean,
  category: readBits,
  mask: readBits,
};

const GEOMETRY_READERS = { ...MATERIAL_READERS, shape: readShape, position: readOffset, rotation: readQuaternion };

export const BODY_READERS = {
  type: (field: string, value: unknown) => readChoice(field, value, BODY_TYPES),
  position: readPosition,
  rotation: readQuaternion,
  velocity: (field: string, value: unknown) => readRoundedVector(field, value, MAX_SPEED / FIXED_ONE),
  angularVelocity: (field: string, value: unknown) => readRoundedVector(field, value, MAX_SPIN),
  mass: between(MIN_BODY_KG, MAX_BODY_KG, KILOGRAM),
  centerOfMass: readOffset,
  linearDamping: between(0, 1000),
  angularDamping: between(0, 1000),
  gravityScale: between(-100, 100),
  lockRotation: readLocks,
  lockTranslation: readLocks,
  merge: (field: string, value: unknown) => readChoice(field, value, MERGE_OPTIONS),
  tag: (field: string, value: unknown) => readInteger(field, value, Number.MIN_SAFE_INTEGER, Number.MAX_SAFE_INTEGER),
};

export type MaterialData = ReadBy<typeof MATERIAL_READERS>;
export type GeometryData = ReadBy<typeof GEOMETRY_READERS> & { shape: ShapeOptions };
export type BodyData = ReadBy<typeof BODY_READERS> & { geometries: GeometryData[] };

/** Reads the options that are given, in the order of `readers`. */
function readGiven<Readers extends Record<string, Reader<unknown>>>(
  prefix: string,
  options: Record<string, unknown>,
  readers: Readers,
): ReadBy<Readers> {
  const data: Record<string, unknown> = {};
  for (const name in readers) if (options[name] !== undefined) data[name] = readers[name](prefix + name, options[name]);
  return data as ReadBy<Readers>;
}

const INLINE_READERS = { ...MATERIAL_READERS, shape: readShape };
const GEOMETRY_KEYS = Object.keys(GEOMETRY_READERS);
const BODY_KEYS = [...Object.keys(BODY_READERS), 'geometries', ...Object.keys(INLINE_READERS)];

export function readGeometry(field: string, value: unknown): GeometryData {
  const geometry = readGiven(`${field}.`, readOptions(field, value, GEOMETRY_KEYS), GEOMETRY_READERS);
  return { ...geometry, shape: geometry.shape ?? readShape(`${field}.shape`, undefined) };
}

export function readBody(field: string, value: unknown): BodyData {
  const options = readOptions(field, value, BODY_KEYS);
  const body = readGiven('', options, BODY_READERS);
  const inline = readGiven('', options, INLINE_READERS);
  const [inlineKey] = Object.keys(inline);
  if (options.geometries === undefined) {
    return {
      ...body,
      geometries: inlineKey === undefined ? [] : [{ ...inline, shape: inline.shape ?? readShape('shape', undefined) }],
    };
  }
  if (!Array.isArray(options.geometries)) throw invalid('geometries', options.geometries, 'an array');
  if (inlineKey !== undefined) {
    throw new CairnError(
      'invalid-argument',
      `A body with geometries cannot also have ${inlineKey}: give it to each geometry.`,
    );
  }
  return {
    ...body,
    geometries: Array.from(options.geometries, (geometry, index) => readGeometry(`geometries[${index}]`, geometry)),
  };
}
