// The options of bodies and geometries: what callers may pass, in SI units, and the tables that declare each one.
// They are read into plain data of ordinary numbers, already rounded to their formats. Reading such data again changes
// nothing, so a caller's options and a replay's commands go through the same checks.

import { KILOGRAM } from '../../engine/bodies/limits.js';
import {
  MAX_ANGULAR_SPEED,
  MAX_BODY_KG,
  MAX_FIXED_WIDTH,
  MAX_SPEED,
  MAX_SUBSTEPS,
  MIN_BODY_KG,
  WORLD_LIMIT,
} from '../../engine/constants.js';
import { BODY, GEOMETRY, ROTATION_LOCKS, TRANSLATION_LOCKS } from '../../engine/tables.js';
import { CairnError } from '../../errors.js';
import type { Real } from '../../fixed/public/types.js';
import { QUATERNION_ONE } from '../../fixed/quaternion.js';
import { FIXED_ONE } from '../../fixed/rounding.js';
import type { QuatLike, Reals, Vec3Like } from '../input.js';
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
import type { ShapeOptions } from '../shape/options.js';
import { readShape } from '../shape/options.js';
import {
  type Attribute,
  attribute,
  axisFlags,
  choice,
  flag,
  integer,
  type Reader,
  readBits,
  readersOf,
  readSafeInteger,
  real,
} from './attribute.js';
import { readInertia } from './inertia.js';
import { type CombineRule, RARE_MATERIALS, type RareMaterialName } from './materials.js';

/** A dynamic body is moved by forces and contacts, a kinematic one by the velocity that it is given, a static one not at all. */
export type BodyType = 'dynamic' | 'kinematic' | 'static';

/** What a body may merge with: anything, only static bodies, or nothing. */
export type MergeOption = 'any' | 'static' | 'never';

/** For each world axis, whether it is locked. `true` locks all three. */
export type AxisLocks =
  boolean | readonly boolean[] | { readonly x?: boolean; readonly y?: boolean; readonly z?: boolean };

/** What a geometry is made of, and what it meets. */
export interface MaterialOptions {
  /** kg/m³. Default 1000. */
  readonly density?: Real;
  /** 0 to 100; a pair uses the geometric mean. Default 0.5. */
  readonly friction?: Real;
  /** 0 to 1; a pair uses the larger. Default 0. */
  readonly restitution?: Real;
  /** 0 to 1: the torque against rolling, over normal force × radius. A pair uses the larger. Default 0. */
  readonly rollingResistance?: Real;
  /** A sensor reports what enters it, and stops nothing. Default false. */
  readonly sensor?: boolean;
  /** 32 bits. A pair collides when each one's category is in the other's mask. Default 1. */
  readonly category?: number;
  /** 32 bits. Default all. */
  readonly mask?: number;
  /** How its friction combines with another's. It wins over a geometry that gives none. Default `null`. */
  readonly frictionRule?: CombineRule | null;
  /** The same for restitution. Default `null`. */
  readonly restitutionRule?: CombineRule | null;
  /** m/s, in the geometry's frame: a conveyor, whose surface moves while it stays where it is. Default 0. */
  readonly surfaceVelocity?: Vec3Like;
  /** A direction in the geometry's frame. It stops only what comes from that side. Default `null`. */
  readonly oneWay?: Vec3Like | null;
}

/** A shape, its place in a body, and its material. */
export interface GeometryOptions extends MaterialOptions {
  /** In the geometry's own frame. */
  readonly shape: ShapeOptions;
  /** m, in the body's frame. Default its origin. */
  readonly position?: Vec3Like;
  /** In the body's frame. Default none. */
  readonly rotation?: QuatLike;
}

/** Options of `world.createBody`. Give either `geometries`, or one geometry's `shape` and material inline. */
export interface BodyOptions extends MaterialOptions {
  /** How it moves. Default `'dynamic'`. */
  readonly type?: BodyType;
  /** The body's one shape, at its origin. A dynamic body needs this or `geometries`. */
  readonly shape?: ShapeOptions;
  /** Its geometries, each with a place and a material of its own. Default none. */
  readonly geometries?: readonly GeometryOptions[];
  /** m, of its origin. Default that of the world. */
  readonly position?: Vec3Like;
  /** About its origin. Default none. */
  readonly rotation?: QuatLike;
  /** m/s, of the centre of mass, up to 400. Default 0. */
  readonly velocity?: Vec3Like;
  /** rad/s, in world axes. Default 0. */
  readonly angularVelocity?: Vec3Like;
  /** kg, from 0.0001 to 10,000,000. It overrides density, and scales the inertia. Default density × volume. */
  readonly mass?: Real;
  /** m, in the body's frame. It moves the centre and leaves the inertia as it is. Default that of the geometries. */
  readonly centerOfMass?: Vec3Like;
  /** kg·m²: nine numbers, about the centre of mass, in the body's frame. Default that of the geometries. */
  readonly inertia?: Reals;
  /** 1/s, from 0 to 1000: about e^(−damping × t) of a speed is left after t seconds. Default 0. */
  readonly linearDamping?: Real;
  /** 1/s: the same for spin. Default 0. */
  readonly angularDamping?: Real;
  /** The share of gravity that it feels, from -100 to 100. Default 1. */
  readonly gravityScale?: Real;
  /** The world axes about which it cannot turn. Default none. */
  readonly lockRotation?: AxisLocks;
  /** The world axes along which it cannot move. Default none. */
  readonly lockTranslation?: AxisLocks;
  /** What it may merge with. Default the world's `bodyDefault`, but `'any'` for a static body. */
  readonly merge?: MergeOption;
  /** An integer of the caller's. Default 0. */
  readonly tag?: number;
  /** The fewest sub-steps in a tick for it and all that it touches, up to 256. Default 0. */
  readonly minSubsteps?: number;
  /** A disabled body does not move, meets nothing, and is seen by no query. Default true. */
  readonly enabled?: boolean;
}

/** The options that are a body's own, and not its geometries'. */
export type BodyOptionName = Exclude<keyof BodyOptions, keyof MaterialOptions | 'shape' | 'geometries' | 'enabled'>;

// In the order of their stored codes.
export const BODY_TYPES = ['dynamic', 'kinematic', 'static'] as const;
export const MERGE_OPTIONS = ['any', 'static', 'never'] as const;

/** rad/s, on each axis. The size is checked when the body is made. */
const MAX_SPIN = MAX_ANGULAR_SPEED / FIXED_ONE + 1;

export type ReadBy<Readers extends Record<string, Reader<unknown>>> = {
  [Name in keyof Readers]?: ReturnType<Readers[Name]>;
};

export function readGravity(field: string, value: unknown): number[] {
  return readRoundedVector(field, value, 1000);
}

export function readPosition(field: string, value: unknown): number[] {
  return readRoundedVector(field, value, WORLD_LIMIT / FIXED_ONE);
}

export function readSubsteps(field: string, value: unknown): number {
  return readInteger(field, value, 0, MAX_SUBSTEPS);
}

function readOffset(field: string, value: unknown): number[] {
  return readRoundedVector(field, value, MAX_FIXED_WIDTH / FIXED_ONE);
}

export function readQuaternion(field: string, value: unknown): number[] {
  const parts = readRotation(field, value);
  return [parts[0] / QUATERNION_ONE, parts[1] / QUATERNION_ONE, parts[2] / QUATERNION_ONE, parts[3] / QUATERNION_ONE];
}

// The order of each table is that of the recorded options. Add at the end.

/** A change affects the body's `mass`, which pairs pass the `filter`, whether they are `sensor` pairs, or only `contacts`. */
export type MaterialAttribute = Attribute<unknown, 'mass' | 'filter' | 'sensor' | 'contacts'>;

export const MATERIAL_ATTRIBUTES = {
  density: attribute(real(0, 1e9), { default: 1000, column: GEOMETRY.density, affects: 'mass' }),
  friction: attribute(real(0, 100), { default: 0.5, column: GEOMETRY.friction, affects: 'contacts' }),
  restitution: attribute(real(0, 1), { default: 0, column: GEOMETRY.restitution, affects: 'contacts' }),
  rollingResistance: attribute(real(0, 1), { default: 0, column: GEOMETRY.rollingResistance, affects: 'contacts' }),
  sensor: attribute(flag(), { default: false, column: GEOMETRY.isSensor, affects: 'sensor' }),
  category: attribute(integer(readBits), { default: 1, column: GEOMETRY.category, affects: 'filter' }),
  mask: attribute(integer(readBits), { default: 0xffff_ffff, column: GEOMETRY.mask, affects: 'filter' }),
} satisfies Record<Exclude<keyof MaterialOptions, RareMaterialName>, MaterialAttribute>;

const MATERIAL_READERS = { ...readersOf(MATERIAL_ATTRIBUTES), ...readersOf(RARE_MATERIALS) };

const GEOMETRY_READERS = {
  ...MATERIAL_READERS,
  shape: readShape,
  position: readOffset,
  rotation: readQuaternion,
} satisfies Record<keyof GeometryOptions, Reader<unknown>>;

/** The options that one column cannot hold. Each has code of its own in create.ts and edit.ts. */
const STATE_READERS = {
  type: (field: string, value: unknown) => readChoice(field, value, BODY_TYPES),
  position: readPosition,
  rotation: readQuaternion,
  velocity: (field: string, value: unknown) => readRoundedVector(field, value, MAX_SPEED / FIXED_ONE),
  angularVelocity: (field: string, value: unknown) => readRoundedVector(field, value, MAX_SPIN),
  mass: (field: string, value: unknown) => readRounded(field, value, MIN_BODY_KG, MAX_BODY_KG, KILOGRAM),
  centerOfMass: readOffset,
  inertia: readInertia,
};
export type BodyStateName = keyof typeof STATE_READERS;

/** A change affects the `dynamics` of the body and its group, only its `merging`, or `nothing` that is worked out ahead. */
export type BodyAttribute = Attribute<unknown, 'dynamics' | 'merging' | 'nothing'>;

const NO_AXES = [false, false, false];

export const BODY_ATTRIBUTES = {
  linearDamping: attribute(real(0, 1000), { default: 0, column: BODY.linearDamping, affects: 'dynamics' }),
  angularDamping: attribute(real(0, 1000), { default: 0, column: BODY.angularDamping, affects: 'dynamics' }),
  gravityScale: attribute(real(-100, 100), { default: 1, column: BODY.gravityScale, affects: 'dynamics' }),
  lockRotation: attribute(axisFlags(ROTATION_LOCKS), { default: NO_AXES, column: BODY.locks, affects: 'dynamics' }),
  lockTranslation: attribute(axisFlags(TRANSLATION_LOCKS), {
    default: NO_AXES,
    column: BODY.locks,
    affects: 'dynamics',
  }),
  merge: attribute(choice(MERGE_OPTIONS), { default: 'any', column: BODY.merge, affects: 'merging' }),
  tag: attribute(integer(readSafeInteger), { default: 0, column: BODY.tag, affects: 'nothing' }),
  minSubsteps: attribute(integer(readSubsteps), { default: 0, column: BODY.minSubsteps, affects: 'nothing' }),
} satisfies Record<Exclude<BodyOptionName, BodyStateName>, BodyAttribute>;

export const BODY_READERS = { ...STATE_READERS, ...readersOf(BODY_ATTRIBUTES) };

export type GeometryData = ReadBy<typeof GEOMETRY_READERS> & { shape: ShapeOptions };
const NEW_BODY_READERS = { ...BODY_READERS, enabled: readBoolean };
export type BodyData = ReadBy<typeof NEW_BODY_READERS> & { geometries: GeometryData[] };

/** Reads the options that are given, in the order of `readers`. */
export function readGiven<Readers extends Record<string, Reader<unknown>>>(
  prefix: string,
  options: Record<string, unknown>,
  readers: Readers,
): ReadBy<Readers> {
  const data: Record<string, unknown> = {};
  for (const name in readers) {
    const value = options[name];
    if (value !== undefined) data[name] = readers[name](prefix + name, value);
  }
  return data as ReadBy<Readers>;
}

const INLINE_READERS = { ...MATERIAL_READERS, shape: readShape };
const GEOMETRY_KEYS = Object.keys(GEOMETRY_READERS);
const BODY_KEYS = [...Object.keys(NEW_BODY_READERS), 'geometries', ...Object.keys(INLINE_READERS)];

export function readGeometry(field: string, value: unknown): GeometryData {
  const geometry = readGiven(`${field}.`, readOptions(field, value, GEOMETRY_KEYS), GEOMETRY_READERS);
  geometry.shape ??= readShape(`${field}.shape`, undefined);
  return geometry as GeometryData;
}

export function readBody(field: string, value: unknown): BodyData {
  const options = readOptions(field, value, BODY_KEYS);
  const body = readGiven('', options, NEW_BODY_READERS) as BodyData;
  const inline = readGiven('', options, INLINE_READERS);
  const inlineKey = Object.keys(inline)[0];
  const { geometries } = options;
  body.geometries = [];
  if (geometries === undefined) {
    if (inlineKey === undefined) return body;
    inline.shape ??= readShape('shape', undefined);
    body.geometries.push(inline as GeometryData);
    return body;
  }
  if (!Array.isArray(geometries)) throw invalid('geometries', geometries, 'an array');
  if (inlineKey !== undefined) {
    throw new CairnError(
      'invalid-argument',
      `A body with geometries cannot also have ${inlineKey}: give it to each geometry.`,
    );
  }
  for (let index = 0; index < geometries.length; index++)
    body.geometries.push(readGeometry(`geometries[${index}]`, geometries[index]));
  return body;
}
