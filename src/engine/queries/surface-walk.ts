// Finds the triangles along a path: down a mesh's BVH, or across a height field's grid from near to far.
import { dotUnit, moveAlong, taxicabLength, Vector, ZERO } from '../../fixed/vector.js';
import { IntList } from '../../state/arrays.js';
import { AABB } from '../shapes/aabb.js';
import { HEIGHTFIELD, type Shape } from '../shapes/shape.js';
import type { Surface } from '../shapes/surface.js';
import { findTriangles } from '../shapes/triangles.js';
import { BOUNDS_SLACK, Path } from './path.js';

/** A stretch over a height field is halved until it spans no more cells than this. */
const CELLS_A_STRETCH = 2;

const triangles = new IntList();
const point = new Vector();
const shapeBounds = new AABB();
const triangleBounds = new AABB();
const stored = new Float64Array(6);

/** The AABB around a stretch of a path, which lets a search of a BVH into only the nodes that the path itself meets. */
class Stretch extends AABB {
  path = new Path();

  span(from: number, to: number): this {
    const { origin, direction, halfExtents } = this.path;
    this.setCentered(moveAlong(point, origin, direction, from), halfExtents);
    return this.sweep(moveAlong(point, ZERO, direction, to - from)).grow(BOUNDS_SLACK + Math.floor(to / 0x8_0000));
  }

  override overlaps(data: ArrayLike<number>, at: number): boolean {
    return this.path.overlaps(data, at);
  }
}

const stretch = new Stretch();

/** How far rounding may have moved the rim of a shape. That of a height field's cell size adds up across the grid. */
export function rimToleranceOf({ type, outerRadius, data }: Shape): number {
  const pointsAcross = type === HEIGHTFIELD && data ? Math.max(data[0], data[1]) : 0;
  return 4 + Math.floor(outerRadius / 0x20_0000) + Math.min(pointsAcross >> 1, BOUNDS_SLACK / 4);
}

function visitStretch(shape: Shape, visit: (triangle: number) => void): void {
  const surface = shape.surface as Surface;
  findTriangles(triangles, shape, stretch);
  for (let index = 0; index < triangles.length && stretch.path.reach >= 0; index++) {
    const triangle = triangles.items[index];
    triangleBounds.setEmpty();
    for (let corner = 0; corner < 3; corner++) triangleBounds.includePoint(surface.loadCorner(point, triangle, corner));
    triangleBounds.store(stored, 0);
    if (stretch.overlaps(stored, 0)) visit(triangle);
  }
}

function walkGrid(shape: Shape, from: number, to: number, visit: (triangle: number) => void): void {
  const { reach, halfExtents, direction } = stretch.path;
  if (from > reach || !stretch.span(from, to).meets(shapeBounds)) return;
  const { x, z } = moveAlong(point, ZERO, direction, to - from);
  const cellSize = (shape.data as Float64Array)[2];
  if (Math.max(Math.abs(x), Math.abs(z)) <= CELLS_A_STRETCH * cellSize + 2 * Math.max(halfExtents.x, halfExtents.z)) {
    visitStretch(shape, visit);
    return;
  }
  const middle = Math.floor((from + to) / 2);
  walkGrid(shape, from, middle, visit);
  walkGrid(shape, middle, to, visit);
}

/**
 * Visits each triangle that a path in the shape's coordinates may meet; some twice. `visit` may shorten the path's
 * reach, or end the walk by making it negative.
 */
export function walkSurface(shape: Shape, path: Path, visit: (triangle: number) => void): void {
  const middle = -dotUnit(path.origin, path.direction);
  const slack = BOUNDS_SLACK + Math.floor(Math.abs(middle) / 0x8_0000);
  const half = shape.outerRadius + taxicabLength(path.halfExtents) + slack;
  const from = Math.max(0, middle - half);
  const to = Math.min(path.reach, middle + half);
  if (from > to) return;
  stretch.path = path;
  shapeBounds.setCentered(ZERO, shape.halfExtents);
  if (shape.type === HEIGHTFIELD) walkGrid(shape, from, to, visit);
  else if (stretch.span(from, to).meets(shapeBounds)) visitStretch(shape, visit);
}
