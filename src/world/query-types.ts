import type { Real } from '../fixed/types.js';
import type { Body, ReadonlyBody } from './body.js';
import type { Geometry } from './geometry.js';
import type { Vec3, Vec3Like } from './input.js';

/** Which geometries a query sees. */
export interface QueryFilter {
  /** 32 bits. A geometry is seen if its category is in the mask. Default all. */
  readonly mask?: number;
  /** A body, or a list of them, that is not seen. Bodies that are merged with it still are. Default none. */
  readonly ignore?: ReadonlyBody | readonly ReadonlyBody[];
  /** Whether sensors are seen too. Default false. */
  readonly includeSensors?: boolean;
}

export interface RayQuery extends QueryFilter {
  /** m. */
  readonly origin: Vec3Like;
  /** Of any length but 0. */
  readonly direction: Vec3Like;
  /** m, whatever the direction's length. Default Infinity. */
  readonly maxDistance?: Real;
}

/** A geometry that a query found, and its original body, merged or not. */
export interface Overlap<BodyHandle = Body, GeometryHandle = Geometry> {
  readonly body: BodyHandle;
  readonly geometry: GeometryHandle;
}

/** Where a ray or a moving shape first meets a geometry. */
export interface Hit<BodyHandle = Body, GeometryHandle = Geometry> extends Overlap<BodyHandle, GeometryHandle> {
  /** m travelled. */
  readonly distance: number;
  /** m, in the world, on the geometry's surface. */
  readonly point: Vec3;
  /** Out of the geometry, of length 1. */
  readonly normal: Vec3;
}
