import { type Cast, type Found, findAtPoint, findHits, findOverlaps } from '../../engine/queries/find.js';
import { Path } from '../../engine/queries/path.js';
import { castRayAt } from '../../engine/queries/ray.js';
import type { Search } from '../../engine/queries/search.js';
import { castShapeAt } from '../../engine/queries/shape-cast.js';
import { AABB } from '../../engine/shapes/aabb.js';
import { Vector } from '../../fixed/vector.js';
import type { Body, ReadonlyBody } from '../body/body.js';
import type { ReadonlyGeometry } from '../body/geometry.js';
import { type Host, hostOf } from '../host.js';
import { readOptions, type Vec3Like } from '../input.js';
import { type DebugLines, drawWorld } from '../shape/debug-lines.js';
import type { ReadonlyWorld } from '../world.js';
import type { CharacterMove, CharacterOptions } from './character.js';
import { moveCharacter } from './character.js';
import { inModeOf, readFilter, readHeading, readPoint, readProbe, readReach, toHit, toOverlap } from './conversions.js';
import type { Hit, Overlap, Penetration, PointQuery, RayQuery, ShapeCastQuery, ShapeQuery } from './types.js';
import { driveVehicle, type VehicleControls, type VehicleState, type WheelOptions } from './vehicle.js';

const FILTER_KEYS = ['mask', 'ignore', 'includeSensors'];
const POINT_KEYS = ['point', ...FILTER_KEYS];
const RAY_KEYS = ['origin', 'direction', 'maxDistance', ...FILTER_KEYS];
const SHAPE_KEYS = ['shape', 'position', 'rotation', ...FILTER_KEYS];
const SHAPE_CAST_KEYS = [...SHAPE_KEYS, 'direction', 'maxDistance'];

const path = new Path();
const bounds = new AABB();
const middle = new Vector();

/** A hit whose handles can only be read. */
type ReadonlyHit = Hit<ReadonlyBody, ReadonlyGeometry>;
/** An overlap whose handles can only be read. */
type ReadonlyOverlap = Overlap<ReadonlyBody, ReadonlyGeometry>;

/** The queries of a world that can only be read. */
export interface ReadonlyQueries extends Pick<WorldQueries, 'debugLines'> {
  /** The nearest hit, or `null`. */
  castRay(query: RayQuery): ReadonlyHit | null;
  /** The first hit on each geometry, nearest first. */
  castRayAll(query: RayQuery): ReadonlyHit[];
  /** The first hit of a moving shape, or `null`. */
  castShape(query: ShapeCastQuery): ReadonlyHit | null;
  /** The geometries that a shape overlaps, in id order. */
  overlapShape(query: ShapeQuery): ReadonlyOverlap[];
  /** The same, each with how deep. */
  collideShape(query: ShapeQuery): Penetration<ReadonlyBody, ReadonlyGeometry>[];
  /** The geometries that hold a point, in id order. */
  overlapPoint(query: PointQuery): ReadonlyOverlap[];
}

/** The part of a World that asks what is where. Only `moveCharacter` and `driveVehicle` change anything. */
export abstract class WorldQueries {
  /** The nearest hit, and of equals that with the lowest geometry id. A ray passes out of a shape that it starts inside. */
  castRay(query: RayQuery): Hit | null {
    return this.#castRay('castRay', query, true)[0] ?? null;
  }

  /** The first hit on each geometry, by distance and then by geometry id. */
  castRayAll(query: RayQuery): Hit[] {
    return this.#castRay('castRayAll', query, false);
  }

  /** The first hit of a moving shape. What it overlaps at the start is hit at distance 0, but only if it moves deeper. */
  castShape(query: ShapeCastQuery): Hit | null {
    const host = this.#host;
    const options = readOptions('castShape', query, SHAPE_CAST_KEYS);
    const { shape, pose } = readProbe(options);
    const filter = readFilter(host, options);
    path.aim(pose.position, readHeading('direction', options.direction), readReach(options.maxDistance));
    bounds.setAroundShape(shape, pose).enclose(middle, path.halfExtents);
    const cast: Cast = (out, along, other, otherPose) => castShapeAt(out, along, shape, pose, other, otherPose);
    const [nearest] = inModeOf(host, () => findHits(this.#search, path, filter, cast, true));
    return nearest ? toHit(host, nearest) : null;
  }

  /** The geometries that a shape overlaps, in id order. Of a mesh or a height field, only the triangles count. */
  overlapShape(query: ShapeQuery): Overlap[] {
    return this.#overlap('overlapShape', query, true).map(({ geometry }) => toOverlap(this.#host, geometry));
  }

  /** As `overlapShape`, with the depth, point and normal of each overlap. Of a mesh's triangles, the deepest is given. */
  collideShape(query: ShapeQuery): Penetration[] {
    return this.#overlap('collideShape', query, false).map((found) => {
      const { distance, ...rest } = toHit(this.#host, found);
      return Object.freeze({ ...rest, depth: distance });
    });
  }

  /** The geometries that hold a point, in id order. A mesh or a height field holds none. */
  overlapPoint(query: PointQuery): Overlap[] {
    const host = this.#host;
    const options = readOptions('overlapPoint', query, POINT_KEYS);
    const point = readPoint('point', options.point);
    const filter = readFilter(host, options);
    return inModeOf(host, () => findAtPoint(this.#search, point, filter)).map((row) => toOverlap(host, row));
  }

  /**
   * Sets the velocity of a kinematic capsule so that the next step moves it as near as it can get to `displacement`,
   * in metres, on top of the motion of its ground. Call it once before every step. Gravity and jumps are the caller's.
   */
  moveCharacter(body: Body, displacement: Vec3Like, options: CharacterOptions = {}): CharacterMove {
    const host = this.#host;
    return inModeOf(host, () => moveCharacter(host, this.#search, body, displacement, options));
  }

  /**
   * Casts the wheels of a car, and gives its chassis and the ground their forces for the next step. Call it once before
   * every step, after any forces of your own.
   */
  driveVehicle(chassis: Body, wheels: readonly WheelOptions[], controls: VehicleControls = {}): VehicleState {
    return driveVehicle(this.#host, chassis, wheels, controls);
  }

  /** The outline of every geometry and joint, in fresh arrays. */
  debugLines(): DebugLines {
    return drawWorld(this.#host.core.engine);
  }

  #overlap(name: string, query: ShapeQuery, takesAny: boolean): Found[] {
    const host = this.#host;
    const options = readOptions(name, query, SHAPE_KEYS);
    const { shape, pose } = readProbe(options);
    const filter = readFilter(host, options);
    return inModeOf(host, () => findOverlaps(this.#search, shape, pose, filter, takesAny));
  }

  #castRay(name: string, query: RayQuery, isNearestOnly: boolean): Hit[] {
    const host = this.#host;
    const options = readOptions(name, query, RAY_KEYS);
    const filter = readFilter(host, options);
    const origin = readPoint('origin', options.origin);
    path.aim(origin, readHeading('direction', options.direction), readReach(options.maxDistance));
    const found = inModeOf(host, () => findHits(this.#search, path, filter, castRayAt, isNearestOnly));
    return (isNearestOnly ? found.slice(0, 1) : found).map((each) => toHit(host, each));
  }

  get #host(): Host {
    return hostOf(this as unknown as ReadonlyWorld);
  }

  get #search(): Search {
    return this.#host.core.search;
  }
}
