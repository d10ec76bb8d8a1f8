// Convex hulls. The stored data is x, y, z for each corner, in the geometry's frame, sorted.

import { bigDivide } from '../../../fixed/big.js';
import { clamp, shift } from '../../../fixed/rounding.js';
import type { BigVector } from '../../../fixed/tensor.js';
import {
  addScaled,
  bigCross,
  bigDot,
  fromBigVector,
  mapEntries,
  pointInertia,
  toBigVector,
  ZERO_TENSOR,
} from '../../../fixed/tensor.js';
import { component, dotUnit, length, load, subtract, Vector } from '../../../fixed/vector.js';
import { divide } from '../../../fixed/wide.js';
import { MAX_SLOP } from '../../constants.js';
import { AABB } from '../aabb.js';
import type { ConvexDefinition, DataDefinition, ShapeParts } from '../definition.js';
import { areCoordinates, isTriples } from '../definition.js';
import { polytopeOfHull } from '../hull-faces.js';
import { PLANE_WIDTH } from '../polytope.js';
import { cornersOf, type Facet, farCorner, quickhull } from '../quickhull.js';
import type { Solid } from '../solid.js';
import { MAX_MESH_VERTICES } from './mesh.js';

/** A cloud with more corners is simplified, because collision costs more with each one. */
const MAX_HULL_VERTICES = 256;
/** Triangles join into a face if they are flat to within the hull's least width divided by this. */
const WIDTH_PER_TOLERANCE = 500;

const normal = new Vector();

export const hull: DataDefinition & ConvexDefinition = {
  sizeField: 'points',
  normalize: (cloud) =>
    isTriples(cloud, 4, MAX_MESH_VERTICES) && areCoordinates(cloud) ? hullCorners(cloud) : undefined,
  measure: measureHull,
  solidOf: ({ solid }) => solid as Solid,

  clipRay(span, { polytope: { planes }, halfExtents, outerRadius }) {
    for (let at = 0; at < planes.length && !span.isEmpty; at += PLANE_WIDTH) {
      span.clipToPlane(load(normal, planes, at), planes[at + 3]);
    }
    // Rounded planes can meet well past a sharp tip, so the AABB clips too, a little way out.
    const spare = 16 + shift(outerRadius, 1 / 0x20_0000);
    for (let axis = 0; axis < 3; axis++) span.clipToSlab(axis, component(halfExtents, axis) + spare);
  },

  contains({ polytope: { planes } }, point) {
    for (let at = 0; at < planes.length; at += PLANE_WIDTH) {
      if (dotUnit(point, load(normal, planes, at)) > planes[at + 3]) return false;
    }
    return true;
  },
};

function toPoints(coordinates: Float64Array): Vector[] {
  return Array.from({ length: coordinates.length / 3 }, (_, index) => load(new Vector(), coordinates, 3 * index));
}

/** The stored data for a cloud of points, or undefined if they lie in one plane. Given such data, it gives the same. */
function hullCorners(cloud: Float64Array): Float64Array | undefined {
  const facets = quickhull(toPoints(cloud), MAX_HULL_VERTICES);
  if (!facets) return undefined;
  const corners = cornersOf(facets, (facet, neighbor) => facet.sideOf(farCorner(facet, neighbor)) !== 0);
  return Float64Array.from(corners.flatMap(({ x, y, z }) => [x, y, z]));
}

/** `corners` must come from `hullCorners`. */
function measureHull(corners: Float64Array): ShapeParts {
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
    hasFaces: true,
    innerRadius: Math.min(...facets.map((facet) => 0 - facet.heightOf(solid.centroid))),
    polytope: polytopeOfHull(facets, clamp(divide(width, WIDTH_PER_TOLERANCE), 2, MAX_SLOP >> 2)),
    solid,
  };
}

/**
 * Sums the tetrahedra between the origin and each triangle of a closed surface. With corners a, b, c and s = a + b + c,
 * one has its centroid at s ÷ 4, and the inertia of a twentieth of its mass at each of a, b, c and s.
 */
function hullSolid(triangles: readonly (readonly Vector[])[]): Solid {
  let sixVolumes = 0n;
  let first: BigVector = [0n, 0n, 0n];
  /** Six times the volume of the tetrahedra that meet at each corner. */
  const weights = new Map<Vector, bigint>();
  let second = ZERO_TENSOR;
  for (const triangle of triangles) {
    const [a, b, c] = triangle.map(toBigVector);
    const weight = bigDot(a, bigCross(b, c));
    const sum: BigVector = [a[0] + b[0] + c[0], a[1] + b[1] + c[1], a[2] + b[2] + c[2]];
    sixVolumes += weight;
    second = addScaled(second, pointInertia(sum), weight);
    for (const corner of triangle) weights.set(corner, (weights.get(corner) ?? 0n) + weight);
  }
  for (const [corner, weight] of weights) {
    first = addScaled(first, toBigVector(corner), weight);
    second = addScaled(second, pointInertia(toBigVector(corner)), weight);
  }
  const shiftedOut = pointInertia(first);
  return {
    volume: bigDivide(sixVolumes, 6n),
    centroid: fromBigVector(mapEntries(first, (entry) => bigDivide(entry, 4n * sixVolumes))),
    gyration: mapEntries(second, (entry, index) =>
      bigDivide(4n * entry * sixVolumes - 5n * shiftedOut[index], 80n * sixVolumes * sixVolumes),
    ),
  };
}
