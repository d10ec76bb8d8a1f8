import type { Real } from '../../fixed/public/types.js';
import type { Body, ReadonlyBody } from '../body/body.js';
import type { Geometry } from '../body/geometry.js';
import type { QuatLike, Vec3, Vec3Like } from '../input.js';
import type { ShapeOptions } from '../shape/options.js';

/** Which geometries a query sees. */
export interface QueryFilter {
  /** 32 bits. A geometry is seen if its category is in the mask. Default all. */
  readonly mask?: number;
  /** A body, or a list of them, that is not seen. Bodies that are merged with it still are. Default none. */
  readonly ignore?: ReadonlyBody | readonly ReadonlyBody[];
  /** Whether sensors are seen too. Default false. */
  readonly includeSensors?: boolean;
}

/** A ray, for `castRay` and `castRayAll`. */
export interface RayQuery extends QueryFilter {
  /** m, in the world. */
  readonly origin: Vec3Like;
  /** Of any length but 0. */
  readonly direction: Vec3Like;
  /** m, whatever the direction's length. Default Infinity. */
  readonly maxDistance?: Real;
}

/** A geometry that a query found. */
export interface Overlap<BodyHandle = Body, GeometryHandle = Geometry> {
  /** The geometry's original body, merged or not. */
  readonly body: BodyHandle;
  /** The geometry that was found. */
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

/** How a shape overlaps a geometry. */
export interface Penetration<BodyHandle = Body, GeometryHandle = Geometry> extends Overlap<BodyHandle, GeometryHandle> {
  /** m that the shape must go along the normal to come free. */
  readonly depth: number;
  /** m, in the world, on the geometry's surface. */
  readonly point: Vec3;
  /** Out of the geometry, of length 1. */
  readonly normal: Vec3;
}

/** A point, for `overlapPoint`. */
export interface PointQuery extends QueryFilter {
  /** m, in the world. */
  readonly point: Vec3Like;
}

/** A shape in the world, for `overlapShape` and `collideShape`. */
export interface ShapeQuery extends QueryFilter {
  /** Any but a mesh or a height field. */
  readonly shape: ShapeOptions;
  /** m, in the world. */
  readonly position: Vec3Like;
  /** Of the shape, in the world. Default none. */
  readonly rotation?: QuatLike;
}

/** For `castShape`. The shape starts at `position`, and moves without turning. */
export interface ShapeCastQuery extends ShapeQuery, Pick<RayQuery, 'direction' | 'maxDistance'> {}

/** One area in which a body touches another. */
export interface Contact<BodyHandle = Body, GeometryHandle = Geometry> {
  /** The body's own geometry. */
  readonly geometry: GeometryHandle;
  /** The original body of `otherGeometry`, merged or not. */
  readonly otherBody: BodyHandle;
  /** The geometry that it touches. */
  readonly otherGeometry: GeometryHandle;
  /** Out of the other geometry, of length 1. */
  readonly normal: Vec3;
  /** m, in the world: one to four. */
  readonly points: readonly Vec3[];
  /** N, on this body, friction included: as the last step ended, or as the pair fell asleep or merged. */
  readonly force: Vec3;
}
