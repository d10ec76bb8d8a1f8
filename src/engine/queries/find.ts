// The queries. Each gives its results in an order that distances and ids define, whatever the BVHs look like.
import { localPoint, Pose } from '../../fixed/pose.js';
import { Vector, ZERO } from '../../fixed/vector.js';
import { loadPlacement, place } from '../bodies/placement.js';
import type { Engine } from '../engine.js';
import { AABB } from '../shapes/aabb.js';
import type { Shape } from '../shapes/shape.js';
import type { GeometryRow } from '../tables.js';
import type { Path } from './path.js';
import { containsPoint, Impact } from './ray.js';
import type { Filter, Search } from './search.js';
import { penetrationOf } from './shape-cast.js';

export interface Found {
  readonly geometry: GeometryRow;
  readonly impact: Impact;
}

/** Whether what moves along a path meets a placed shape within the path's reach. */
export type Cast = (out: Impact, path: Path, shape: Shape, pose: Pose, geometry: GeometryRow) => boolean;

const placed = new Pose();
const local = new Vector();
const bounds = new AABB();

/** Where a geometry's shape is now. */
export function placementOf(out: Pose, engine: Engine, geometry: GeometryRow): Pose {
  place(engine, geometry);
  return loadPlacement(out, engine.geometries.data, geometry);
}

/**
 * The first hit on each geometry, by distance and then by id. With `isNearestOnly`, all but the first may be left out.
 */
export function findHits(search: Search, path: Path, filter: Filter, cast: Cast, isNearestOnly: boolean): Found[] {
  const { engine } = search;
  const { geometries } = engine;
  const found: Found[] = [];
  let impact = new Impact();
  search.along(path, filter, (geometry) => {
    if (!cast(impact, path, geometries.attachment(geometry), placementOf(placed, engine, geometry), geometry)) return;
    if (isNearestOnly) path.reach = impact.distance;
    found.push({ geometry, impact });
    impact = new Impact();
  });
  if (found.length < 2) return found;
  return found
    .sort((a, b) => a.impact.distance - b.impact.distance || geometries.compare(a.geometry, b.geometry))
    .filter(({ geometry }, index) => index === 0 || geometry !== found[index - 1].geometry);
}

/** The geometries that hold a point, in id order. */
export function findAtPoint(search: Search, point: Vector, filter: Filter): GeometryRow[] {
  const { engine } = search;
  return search
    .within(bounds.setCentered(point, ZERO), filter)
    .filter((geometry) =>
      containsPoint(
        engine.geometries.attachment(geometry),
        localPoint(local, placementOf(placed, engine, geometry), point),
      ),
    );
}

/** The geometries that a placed convex shape overlaps, in id order, each with its deepest overlap unless it `takesAny`. */
export function findOverlaps(search: Search, shape: Shape, pose: Pose, filter: Filter, takesAny: boolean): Found[] {
  const { engine } = search;
  return search.within(bounds.setAroundShape(shape, pose), filter).flatMap((geometry) => {
    const other = engine.geometries.attachment(geometry);
    const impact = penetrationOf(shape, pose, other, placementOf(placed, engine, geometry), takesAny);
    return impact ? [{ geometry, impact }] : [];
  });
}
