// Support vertices, support functions and depths of one convex shape, in its own coordinates.
import { roundUnit, shift } from '../../fixed/rounding.js';
import { dotUnit, load, Vector } from '../../fixed/vector.js';
import { hypotenuse, sumUnitProducts } from '../../fixed/wide.js';
import { EDGE_WIDTH, PLANE_WIDTH } from './polytope.js';
import type { RoundType, SurfaceType } from './shape.js';
import { BOX, CYLINDER, HULL, type Shape, TRIANGLE } from './shape.js';

/** Lengths under 256 m can be multiplied by a unit directly, and so can their differences. */
export const NARROW_RADIUS = 0xfff_0000;

// A search keeps the greatest of score × INDICES − index, which takes no branch. The first of equals wins.
const INDICES = 512;
const LOWEST = -0x1f_0000_0000_0000;

const corner = new Vector();

function indexOf(best: number): number {
  return -best & (INDICES - 1);
}

/** The index of the vertex that lies farthest along a unit in the shape's own axes. */
export function supportVertex(shape: Shape, { x, y, z }: Vector): number {
  const { vertices, vertexCount } = shape.polytope;
  const isNarrow = shape.outerRadius < NARROW_RADIUS;
  let best = LOWEST;
  for (let index = 0, at = 0; index < vertexCount; index++, at += 3) {
    const height = isNarrow
      ? shift(vertices[at] * x + vertices[at + 1] * y + vertices[at + 2] * z, 1 / INDICES)
      : sumUnitProducts(vertices[at], vertices[at + 1], vertices[at + 2], x, y, z);
    best = Math.max(best, height * INDICES - index);
  }
  return indexOf(best);
}

/** The face whose normal is nearest to a unit in the shape's own axes. */
export function facingFace(shape: Shape, { x, y, z }: Vector): number {
  const { planes, faceCount } = shape.polytope;
  let best = LOWEST;
  for (let face = 0, at = 0; face < faceCount; face++, at += PLANE_WIDTH) {
    const cosine = shift(planes[at] * x + planes[at + 1] * y + planes[at + 2] * z, 1 / INDICES);
    best = Math.max(best, cosine * INDICES - face);
  }
  return indexOf(best);
}

/** The same among the faces at a vertex. */
export function facingFaceAt(shape: Shape, vertex: number, unit: Vector): number {
  const { planes, edges, vertexStarts, vertexEdges } = shape.polytope;
  let best = LOWEST;
  for (let spoke = vertexStarts[vertex]; spoke < vertexStarts[vertex + 1]; spoke++) {
    const edge = EDGE_WIDTH * vertexEdges[spoke];
    // The face in which the edge leaves the vertex.
    const face = edges[edge + (edges[edge] === vertex ? 2 : 3)];
    const at = PLANE_WIDTH * face;
    const cosine = shift(planes[at] * unit.x + planes[at + 1] * unit.y + planes[at + 2] * unit.z, 1 / INDICES);
    best = Math.max(best, cosine * INDICES - face);
  }
  return indexOf(best);
}

/** The face whose plane a point lies highest over. */
export function faceToward(shape: Shape, point: Vector): number {
  let best = LOWEST;
  for (let face = 0; face < shape.polytope.faceCount; face++)
    best = Math.max(best, heightOver(shape, face, point) * INDICES - face);
  return indexOf(best);
}

function heightOver({ polytope: { planes } }: Shape, face: number, { x, y, z }: Vector): number {
  const at = face * PLANE_WIDTH;
  return sumUnitProducts(x, y, z, planes[at], planes[at + 1], planes[at + 2]) - planes[at + 3];
}

/** The support function: how far a shape reaches from its centre along a unit. Rounding never makes it less. */
export function reachAlong(shape: Shape, unit: Vector): number {
  const { radius, halfExtents } = shape;
  const roundingError = 2 + roundUnit(4 * shape.outerRadius);
  if (shape.type === HULL || shape.type === TRIANGLE)
    return dotUnit(load(corner, shape.polytope.vertices, 3 * supportVertex(shape, unit)), unit) + roundingError;
  shape.type satisfies RoundType | typeof BOX | typeof CYLINDER | SurfaceType;
  const alongX = shape.type === CYLINDER ? hypotenuse(unit.x, 0, unit.z) : Math.abs(unit.x);
  const alongZ = shape.type === CYLINDER ? 0 : Math.abs(unit.z);
  const { x, y, z } = halfExtents;
  return sumUnitProducts(x - radius, y - radius, z - radius, alongX, Math.abs(unit.y), alongZ) + radius + roundingError;
}

/** How far a point lies under a shape's surface; negative if it is outside. */
export function depthIn(shape: Shape, point: Vector): number {
  if (shape.type === BOX || shape.type === HULL || shape.type === TRIANGLE)
    return -heightOver(shape, faceToward(shape, point), point);
  const beyond = Math.abs(point.y) - shape.halfHeight;
  if (shape.type === CYLINDER) return Math.min(shape.rollingRadius - hypotenuse(point.x, 0, point.z), -beyond);
  shape.type satisfies RoundType | SurfaceType;
  return shape.radius - hypotenuse(point.x, Math.max(beyond, 0), point.z);
}
