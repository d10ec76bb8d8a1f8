// Support vertices and support functions of one convex shape, in its own coordinates.
import { exact, roundUnit } from '../../fixed/rounding.js';
import { dotUnit, load, Vector } from '../../fixed/vector.js';
import { hypotenuse, sumUnitProducts } from '../../fixed/wide.js';
import type { Polytope } from './polytope.js';
import { PLANE_WIDTH } from './polytope.js';
import type { RoundType, SurfaceType } from './shape.js';
import { type BOX, CYLINDER, HULL, type Shape, TRIANGLE } from './shape.js';

/** Lengths under 256 m can be multiplied by a unit directly, and so can their differences. */
export const NARROW_RADIUS = 0xfff_0000;

// A search for the best of some vertices, edges or faces keeps the greatest rank, which takes no branch. A rank is a
// score, rounded to a multiple of RANKS, with the index in the bits that this frees. The first of equals wins.
const RANKS = 1024;
const RANK_ROUNDER = 0x18_0000_0000_0000 * RANKS;
const NO_RANK = -0x1f_0000_0000_0000;

const corner = new Vector();
const bestOfLanes = new Float64Array(2);

function rankOf(score: number, index: number): number {
  return exact(score) + RANK_ROUNDER - RANK_ROUNDER + (RANKS / 2 - 1 - index);
}

function indexOfRank(rank: number): number {
  return rank + RANK_ROUNDER - RANK_ROUNDER - rank + (RANKS / 2 - 1);
}

/** The index of the vertex that lies farthest along a unit in the shape's own axes. */
export function supportVertex(shape: Shape, unit: Vector): number {
  const { vertices } = shape.polytope;
  if (shape.outerRadius >= NARROW_RADIUS) return wideSupportVertex(vertices, unit);
  const { x, y, z } = unit;
  const count = (vertices.length / 3) | 0;
  // Each lane takes half of the vertices. Both take the middle one, if there is one.
  for (let lane = 0; lane < 2; lane++) {
    const first = lane * (count >> 1);
    let best = NO_RANK;
    for (let index = 0, at = 0; 2 * at < vertices.length; index++, at += 3)
      best = Math.max(best, rankOf(heightOfVertex(vertices, at + 3 * first, x, y, z), index));
    bestOfLanes[lane] = best - first;
  }
  return indexOfRank(Math.max(bestOfLanes[0], bestOfLanes[1]));
}

/** @inline */
function heightOfVertex(vertices: Float64Array, at: number, x: number, y: number, z: number): number {
  return vertices[at] * x + vertices[at + 1] * y + vertices[at + 2] * z;
}

function wideSupportVertex(vertices: Float64Array, unit: Vector): number {
  let best = NO_RANK;
  for (let index = 0, at = 0; at < vertices.length; index++, at += 3)
    best = Math.max(best, rankOf(dotUnit(load(corner, vertices, at), unit) * RANKS, index));
  return indexOfRank(best);
}

/** How far that vertex lies along the unit. */
export function supportHeight(shape: Shape, unit: Vector): number {
  const { vertices } = shape.polytope;
  if (shape.outerRadius >= NARROW_RADIUS)
    return dotUnit(load(corner, vertices, 3 * wideSupportVertex(vertices, unit)), unit);
  const { x, y, z } = unit;
  const count = (vertices.length / 3) | 0;
  for (let lane = 0; lane < 2; lane++) {
    const first = lane * (count >> 1);
    let best = NO_RANK;
    for (let at = 0; 2 * at < vertices.length; at += 3)
      best = Math.max(best, heightOfVertex(vertices, at + 3 * first, x, y, z));
    bestOfLanes[lane] = best;
  }
  return roundUnit(Math.max(bestOfLanes[0], bestOfLanes[1]));
}

/** The face whose normal is nearest to a unit in the shape's own axes. */
export function facingFace(shape: Shape, { x, y, z }: Vector): number {
  const { planes } = shape.polytope;
  let best = NO_RANK;
  for (let face = 0, at = 0; at < planes.length; face++, at += PLANE_WIDTH)
    best = Math.max(best, rankOf(planes[at] * x + planes[at + 1] * y + planes[at + 2] * z, face));
  return indexOfRank(best);
}

/** The same among the faces at a vertex. */
export function facingFaceAt(
  { planes, vertexStarts, vertexFaces }: Polytope,
  vertex: number,
  { x, y, z }: Vector,
): number {
  let best = NO_RANK;
  for (let spoke = vertexStarts[vertex], end = vertexStarts[vertex + 1]; spoke < end; spoke++) {
    const at = PLANE_WIDTH * vertexFaces[spoke];
    best = Math.max(best, rankOf(planes[at] * x + planes[at + 1] * y + planes[at + 2] * z, vertexFaces[spoke]));
  }
  return indexOfRank(best);
}

/** The edge at a vertex that is most nearly square to a unit. */
export function levelEdgeAt(polytope: Polytope, vertex: number, { x, y, z }: Vector): number {
  const { edgeDirections, vertexStarts, vertexEdges } = polytope;
  let best = NO_RANK;
  for (let spoke = vertexStarts[vertex], end = vertexStarts[vertex + 1]; spoke < end; spoke++) {
    const at = 3 * vertexEdges[spoke];
    const slope = Math.abs(edgeDirections[at] * x + edgeDirections[at + 1] * y + edgeDirections[at + 2] * z);
    best = Math.max(best, rankOf(0 - slope, vertexEdges[spoke]));
  }
  return indexOfRank(best);
}

/** The face whose plane a point lies highest over. */
export function faceToward(shape: Shape, point: Vector): number {
  let best = NO_RANK;
  for (let face = 0; face < shape.polytope.faceCount; face++)
    best = Math.max(best, rankOf(heightOver(shape, face, point) * RANKS, face));
  return indexOfRank(best);
}

function heightOver({ polytope: { planes } }: Shape, face: number, { x, y, z }: Vector): number {
  const at = face * PLANE_WIDTH;
  return sumUnitProducts(x, y, z, planes[at], planes[at + 1], planes[at + 2]) - planes[at + 3];
}

/** The support function: how far a shape reaches from its centre along a unit. Rounding never makes it less. */
export function reachAlong(shape: Shape, unit: Vector): number {
  const { radius, halfExtents } = shape;
  const roundingError = 2 + roundUnit(4 * shape.outerRadius);
  if (shape.type === HULL || shape.type === TRIANGLE) return supportHeight(shape, unit) + roundingError;
  shape.type satisfies RoundType | typeof BOX | typeof CYLINDER | SurfaceType;
  const alongX = shape.type === CYLINDER ? hypotenuse(unit.x, 0, unit.z) : Math.abs(unit.x);
  const alongZ = shape.type === CYLINDER ? 0 : Math.abs(unit.z);
  const { x, y, z } = halfExtents;
  return sumUnitProducts(x - radius, y - radius, z - radius, alongX, Math.abs(unit.y), alongZ) + radius + roundingError;
}
