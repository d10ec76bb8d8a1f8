// Outlines of shapes: x, y, z for both ends of each line, from the shape's centre, with 20 fractional bits.
import { AABB } from '../../engine/shapes/aabb.js';
import { EDGE_WIDTH } from '../../engine/shapes/polytope.js';
import { CYLINDER, type Shape, SPHERE } from '../../engine/shapes/shape.js';
import type { Surface } from '../../engine/shapes/surface.js';
import { findTriangles } from '../../engine/shapes/triangles.js';
import { cos, PI, sin } from '../../fixed/public/trig.js';
import type { Fixed } from '../../fixed/public/types.js';
import { FIXED_ONE } from '../../fixed/rounding.js';
import { Vector, ZERO } from '../../fixed/vector.js';
import { divide } from '../../fixed/wide.js';
import { IntList } from '../../state/arrays.js';

const LINES_A_CIRCLE = 24;
const HALF_CIRCLE = LINES_A_CIRCLE / 2;

/** Adds lines round a circle. `pointAt` takes the cosine and the sine times the radius. */
function addArc(
  ends: number[],
  radius: number,
  lineCount: number,
  pointAt: (across: number, up: number) => number[],
): void {
  for (let end = 1; end <= 2 * lineCount; end++) {
    const angle = divide(PI * (end >> 1), HALF_CIRCLE) as Fixed;
    ends.push(...pointAt((radius * cos(angle)) / FIXED_ONE, (radius * sin(angle)) / FIXED_ONE));
  }
}

/** Of a sphere, a capsule or a cylinder. */
export function roundOutline({ type, rollingRadius: radius, halfHeight }: Shape): number[] {
  const ends: number[] = [];
  for (const height of type === SPHERE ? [0] : [halfHeight, -halfHeight]) {
    addArc(ends, radius, LINES_A_CIRCLE, (x, z) => [x, height, z]);
  }
  for (const side of [1, -1]) {
    if (type !== CYLINDER) {
      addArc(ends, radius, HALF_CIRCLE, (x, y) => [x, side * (halfHeight + y), 0]);
      addArc(ends, radius, HALF_CIRCLE, (z, y) => [0, side * (halfHeight + y), z]);
    }
    if (type === SPHERE) continue;
    ends.push(side * radius, -halfHeight, 0, side * radius, halfHeight, 0);
    ends.push(0, -halfHeight, side * radius, 0, halfHeight, side * radius);
  }
  return ends;
}

export function polytopeOutline({ polytope: { edges, vertices } }: Shape): number[] {
  const ends: number[] = [];
  for (let at = 0; at < edges.length; at += EDGE_WIDTH) {
    for (const vertex of [edges[at], edges[at + 1]]) ends.push(...vertices.subarray(3 * vertex, 3 * vertex + 3));
  }
  return ends;
}

export function surfaceOutline(shape: Shape): number[] {
  const surface = shape.surface as Surface;
  const ends: number[] = [];
  const [from, to, opposite] = [new Vector(), new Vector(), new Vector()];
  for (const triangle of findTriangles(
    new IntList(),
    shape,
    new AABB().setCentered(ZERO, shape.halfExtents),
  ).toArray()) {
    for (let edge = 0; edge < 3; edge++) {
      surface.loadCorner(from, triangle, edge);
      surface.loadCorner(to, triangle, (edge + 1) % 3);
      // A neighbour has the same edge the other way round, and only one of the two draws it.
      const isForward = (to.x - from.x || to.y - from.y || to.z - from.z) > 0;
      if (isForward || !surface.loadOppositeVertex(opposite, triangle, edge))
        ends.push(from.x, from.y, from.z, to.x, to.y, to.z);
    }
  }
  return ends;
}
