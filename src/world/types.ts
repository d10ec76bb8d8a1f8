// The options that callers pass. Units are metres, kilograms, seconds and radians.

import type { Real } from '../fixed/public/types.js';
import type { QuatLike, Vec3Like } from './input.js';
import type { ShapeOptions } from './shape/types.js';

/** A dynamic body is moved by forces and contacts, a kinematic one by the velocity that it is given, a static one not at all. */
export type BodyType = 'dynamic' | 'kinematic' | 'static';

/** What a body may merge with: anything, only static bodies, or nothing. */
export type MergeOption = 'any' | 'static' | 'never';

export type { ShapeOptions };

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
}

/** When bodies merge by themselves, and when they split. */
export interface MergeSplitOptions {
  /** m/s. Bodies merge only while no point of one moves faster than this against the other. Default 0.02. */
  readonly velocityThreshold?: Real;
  /** m/s². The same for acceleration; also the change of load that lets cargo go. Default 0.1. */
  readonly accelerationThreshold?: Real;
  /** m/s. A contact that closes faster than this is an impact. Default 0.5. */
  readonly impactThreshold?: Real;
  /** The `merge` option of a dynamic or kinematic body that gives none. Default `'any'`. */
  readonly bodyDefault?: MergeOption;
}

/** Options of a `World`. */
export interface WorldOptions {
  /** m/s². Default [0, -9.81, 0]. */
  readonly gravity?: Vec3Like;
  /** Steps a second, an integer from 10 to 240. Default 60. */
  readonly tickRate?: number;
  /** For `world.random`. Default ''. */
  readonly seed?: string;
  /** Whether bodies at rest stop being simulated. Default true. */
  readonly sleep?: boolean;
  /** Whether bodies that move as one merge by themselves. Default false. */
  readonly mergeSplit?: boolean | MergeSplitOptions;
  /** Checks for overflow and broken invariants. It is slower, and gives the same results. Default false. */
  readonly checked?: boolean;
}
