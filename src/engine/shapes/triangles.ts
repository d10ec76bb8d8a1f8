// The triangles of meshes and height fields, one at a time, as convex shapes.
import { dotUnit, length, load, negate, store, subtract, Vector } from '../../fixed/vector.js';
import type { IntList } from '../../state/arrays.js';
import { AABB } from './aabb.js';
import { crossDirection, PLANE_WIDTH, Polytope } from './polytope.js';
import { Shape, TRIANGLE } from './shape.js';
import type { Surface } from './surface.js';

const FRONT_AND_BACK = [
  [0, 1, 2],
  [0, 2, 1],
];

const polytope = new Polytope(new Float64Array(9), FRONT_AND_BACK, new Float64Array(2 * PLANE_WIDTH));
/** The one shape that changes. */
const triangle: Shape & { outerRadius: number; slop: number } = new Shape(TRIANGLE, new Vector(), {
  center: new Vector(),
  halfExtents: new Vector(),
  outerRadius: 0,
  thickness: 0,
  hasFaces: true,
  polytope,
});
const bounds = new AABB();
const first = new Vector();
const second = new Vector();
const third = new Vector();
const normal = new Vector();

/**
 * The triangles of a mesh or a height field whose bounds meet an AABB in the shape's coordinates, in ascending order.
 */
export function findTriangles(out: IntList, shape: Shape, region: AABB): IntList {
  out.length = 0;
  shape.surface?.find(out, region);
  return out;
}

/** Fills and returns one reused shape. Its `center` is its place in `shape`, and it has the same axes. */
export function loadTriangle(shape: Shape, index: number): Shape {
  const surface = shape.surface as Surface;
  surface.loadCorner(first, index, 0);
  surface.loadCorner(second, index, 1);
  surface.loadCorner(third, index, 2);
  bounds.setEmpty().includePoint(first).includePoint(second).includePoint(third);
  bounds.enclose(triangle.center, triangle.halfExtents);
  triangle.outerRadius = length(triangle.halfExtents) + 1;
  triangle.slop = shape.slop;

  const { vertices, planes } = polytope;
  store(vertices, 0, subtract(first, first, triangle.center));
  store(vertices, 3, subtract(second, second, triangle.center));
  store(vertices, 6, subtract(third, third, triangle.center));
  crossDirection(normal, subtract(second, second, first), subtract(third, third, first));
  store(planes, 0, normal);
  planes[3] = dotUnit(load(first, vertices, 0), normal);
  store(planes, PLANE_WIDTH, negate(normal, normal));
  planes[PLANE_WIDTH + 3] = 0 - planes[3];
  polytope.updateEdgeDirections();
  return triangle;
}
