import type { Vector } from '../../fixed/vector.js';
import type { IntList } from '../../state/arrays.js';
import type { AABB } from './aabb.js';

/** The triangles of a mesh or a height field, in the shape's own coordinates. None of those it finds is degenerate. */
export interface Surface {
  /** Fills an empty list with the triangles whose bounds meet a region, in ascending order. */
  find(out: IntList, region: AABB): void;
  /** Corners 0, 1 and 2 run counter-clockwise from the front. */
  loadCorner(out: Vector, triangle: number, corner: number): Vector;
  /** The far corner of the neighbour across the edge from corner `edge` to the next. False for an open edge. */
  loadOppositeVertex(out: Vector, triangle: number, edge: number): boolean;
}
