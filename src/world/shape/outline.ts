// The outline of each shape: x, y, z for both ends of each line, in metres from the shape's centre.
import { AABB } from '../../engine/shapes/aabb.js';
import { EDGE_WIDTH } from '../../engine/shapes/polytope.js';
import { BOX, CYLINDER, HULL, type Shape, SPHERE } from '../../engine/shapes/shape.js';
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

const outlines = new WeakMap<Shape, Float32Array>();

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

function roundOutline({ type, rollingRadius: radius, halfHeight }: Shape): number[] {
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

function polytopeOutline({ polytope: { edges, vertices } }: Shape): number[] {
  const ends: number[] = [];
  for (let at = 0; at < edges.length; at += EDGE_WIDTH) {
    for (const vertex of [edges[at], edges[at + 1]]) ends.push(...vertices.subarray(3 * vertex, 3 * vertex + 3));
  }
  return ends;
}

function surfaceOutline(shape: Shape, surface: Surface): number[] {
  const ends: number[] = [];
  const [from, to, wing] = [new Vector(), new Vector(), new Vector()];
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
      if (isForward || !surface.loadOppositeVertex(wing, triangle, edge))
        ends.push(from.x, from.y, from.z, to.x, to.y, to.z);
    }
  }
  return ends;
}

function traceOutline(shape: Shape): number[] {
  if (shape.surface) return surfaceOutline(shape, shape.surface);
  return shape.type === BOX || shape.type === HULL ? polytopeOutline(shape) : roundOutline(shape);
}

export function outlineOf(shape: Shape): Float32Array {
  const outline = outlines.get(shape) ?? new Float32Array(traceOutline(shape)).map((value) => value / FIXED_ONE);
  outlines.set(shape, outline);
  return outline;
}
