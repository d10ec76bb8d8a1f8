// The options that callers pass. Units are metres, kilograms, seconds and radians.

import type { Real } from '../fixed/types.js';
import type { QuatLike, Vec3Like } from './input.js';
import type { ShapeOptions } from './shape-types.js';

/** A dynamic body is moved by forces and contacts, a kinematic one by the velocity that it is given, a static one not at all. */
export type BodyType = 'dynamic' | 'kinematic' | 'static';

/** What a body may merge with: anything, only static bodies, or nothing. */
export type MergeOption = 'any' | 'static' | 'never';

export type { ShapeOptions };

/** For each world axis, whether it is locked. `true` locks all three. */
export type AxisLocks =
  boolean | readonly boolean[] | { readonly x?: boolean; readonly y?: boolean; readonly z?: boolean };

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

export interface GeometryOptions extends MaterialOptions {
  readonly shape: ShapeOptions;
  /** m, in the body's frame. Default its origin. */
  readonly position?: Vec3Like;
  /** In the body's frame. Default none. */
  readonly rotation?: QuatLike;
}

/** Give either `geometries`, or one geometry's `shape` and material inline. */
export interface BodyOptions extends MaterialOptions {
  /** Default 'dynamic'. */
  readonly type?: BodyType;
  readonly shape?: ShapeOptions;
  readonly geometries?: readonly GeometryOptions[];
  /** m. Default the origin. */
  readonly position?: Vec3Like;
  /** Default none. */
  readonly rotation?: QuatLike;
  /** m/s, of the centre of mass. Default 0. */
  readonly velocity?: Vec3Like;
  /** rad/s. Default 0. */
  readonly angularVelocity?: Vec3Like;
  /** kg. Overrides density, and scales the inertia. */
  readonly mass?: Real;
  /** m, in the body's frame. It moves the centre and leaves the inertia as it is. Default that of the geometries. */
  readonly centerOfMass?: Vec3Like;
  /** 1/s. Default 0. */
  readonly linearDamping?: Real;
  /** 1/s. Default 0. */
  readonly angularDamping?: Real;
  /** Default 1. */
  readonly gravityScale?: Real;
  /** Default none. */
  readonly lockRotation?: AxisLocks;
  /** Default none. */
  readonly lockTranslation?: AxisLocks;
  /** Default the world's `bodyDefault`. */
  readonly merge?: MergeOption;
  /** An integer of the caller's. Default 0. */
  readonly tag?: number;
}

export interface MergeSplitOptions {
  /** m/s. Bodies merge only while no point of one moves faster than this against the other. Default 0.02. */
  readonly velocityThreshold?: Real;
  /** m/s². The same for acceleration; also the change of load that lets cargo go. Default 0.1. */
  readonly accelerationThreshold?: Real;
  /** m/s. A contact that closes faster than this is an impact. Default 0.5. */
  readonly impactThreshold?: Real;
  /** The `merge` option of a body that gives none. Default 'any'. */
  readonly bodyDefault?: MergeOption;
}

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
