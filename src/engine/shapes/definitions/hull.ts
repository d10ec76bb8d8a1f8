// Convex hulls. The stored data is x, y, z for each corner, in the geometry's frame, sorted.
import { clamp } from '../../../fixed/rounding.js';
import { length, load, subtract, Vector } from '../../../fixed/vector.js';
import { divide } from '../../../fixed/wide.js';
import { MAX_SLOP } from '../../constants.js';
import { AABB } from '../aabb.js';
import { polytopeOfHull } from '../hull-faces.js';
import { cornersOf, type Facet, farCorner, quickhull } from '../quickhull.js';
import type { ShapeParts } from '../shape.js';
import { hullSolid } from '../solid.js';

/** A cloud with more corners is simplified, because collision costs more with each one. */
const MAX_HULL_VERTICES = 256;
/** Triangles join into a face if they are flat to within the hull's least width divided by this. */
const WIDTH_PER_TOLERANCE = 500;

function toPoints(coordinates: Float64Array): Vector[] {
  return Array.from({ length: coordinates.length / 3 }, (_, index) => load(new Vector(), coordinates, 3 * index));
}

/** The stored data for a cloud of points, or undefined if they lie in one plane. Given such data, it gives the same. */
export function hullCorners(cloud: Float64Array): Float64Array | undefined {
  const facets = quickhull(toPoints(cloud), MAX_HULL_VERTICES);
  if (!facets) return undefined;
  const corners = cornersOf(facets, (facet, neighbor) => facet.sideOf(farCorner(facet, neighbor)) !== 0);
  return Float64Array.from(corners.flatMap(({ x, y, z }) => [x, y, z]));
}

/** `corners` must come from `hullCorners`. */
export function measureHull(corners: Float64Array): ShapeParts {
  const points = toPoints(corners);
  const [center, halfExtents, bounds] = [new Vector(), new Vector(), new AABB().setEmpty()];
  for (const point of points) bounds.includePoint(point);
  bounds.enclose(center, halfExtents);
  for (const point of points) subtract(point, point, center);
  const facets = quickhull(points) as Facet[];
  let width = 2 * Math.min(halfExtents.x, halfExtents.y, halfExtents.z);
  for (const facet of facets) width = Math.min(width, Math.max(...points.map((point) => 0 - facet.heightOf(point))));
  const solid = hullSolid(facets.map((facet) => facet.corners));
  return {
    center,
    halfExtents,
    outerRadius: Math.max(...points.map(length)) + 1,
    thickness: Math.ceil(width / 2),
    innerRadius: Math.min(...facets.map((facet) => 0 - facet.heightOf(solid.centroid))),
    polytope: polytopeOfHull(facets, clamp(divide(width, WIDTH_PER_TOLERANCE), 2, MAX_SLOP >> 2)),
    solid,
  };
}
