// Lists of triangles, and their way on to the library's grid.
import { FIXED_ONE } from '../fixed/rounding.js';
import { fault } from './gltf-file.js';
import { cross, isMirrored, type Matrix, transform } from './matrix.js';

export interface Triangles {
  /** x, y, z for each vertex. */
  readonly positions: Float64Array;
  /** Three vertices for each triangle, counter-clockwise from its front. */
  readonly corners: Uint32Array;
}

/** Keeps only the vertices that are used. */
export function joined(parts: readonly Triangles[]): Triangles {
  const positions: number[] = [];
  const corners = new Uint32Array(parts.reduce((sum, part) => sum + part.corners.length, 0));
  let at = 0;
  for (const { positions: given, corners: used } of parts) {
    // Each vertex's new number, from 1. A part may use a few of a great many.
    const numbers: Record<number, number> = given.length > 16 * used.length ? {} : new Int32Array(given.length / 3);
    for (const vertex of used) {
      numbers[vertex] ||= positions.push(given[3 * vertex], given[3 * vertex + 1], given[3 * vertex + 2]) / 3;
      corners[at++] = numbers[vertex] - 1;
    }
  }
  if (!positions.every(Number.isFinite)) throw fault('A vertex has a coordinate that is not a finite number.');
  return { positions: new Float64Array(positions), corners };
}

/** A mirror would turn the fronts inwards, so it reverses the winding too. */
export function moved(matrix: Matrix, { positions, corners }: Triangles): Triangles {
  return { positions: transform(matrix, positions), corners: isMirrored(matrix) ? corners.slice().reverse() : corners };
}

export function twoSided({ positions, corners }: Triangles): Triangles {
  const both = new Uint32Array(2 * corners.length);
  both.set(corners);
  both.set(corners.slice().reverse(), corners.length);
  return { positions, corners: both };
}

export function onGrid(metres: number): number {
  return Math.round(metres * FIXED_ONE) / FIXED_ONE + 0;
}

/** Rounds to the grid, makes one vertex of those that meet there, and drops triangles that repeat or have no area. */
export function welded({ positions: given, corners }: Triangles): Triangles {
  const positions = given.map(onGrid);
  const firsts = new Map<string, number>();
  const same = new Uint32Array(positions.length / 3).map((_, vertex) => {
    const at = 3 * vertex;
    const key = `${positions[at] * FIXED_ONE} ${positions[at + 1] * FIXED_ONE} ${positions[at + 2] * FIXED_ONE}`;
    if (!firsts.has(key)) firsts.set(key, vertex);
    return firsts.get(key) as number;
  });
  const edge = (from: number, to: number): number[] =>
    [0, 1, 2].map((axis) => positions[3 * to + axis] - positions[3 * from + axis]);
  const seen = new Set<string>();
  const kept: number[] = [];
  for (let at = 0; at < corners.length; at += 3) {
    let [a, b, c] = [same[corners[at]], same[corners[at + 1]], same[corners[at + 2]]];
    while (a > b || a > c) [a, b, c] = [b, c, a];
    const key = `${a} ${b} ${c}`;
    if (seen.has(key) || cross(edge(a, b), edge(a, c)).every((part) => part === 0)) continue;
    seen.add(key);
    kept.push(a, b, c);
  }
  return joined([{ positions, corners: new Uint32Array(kept) }]);
}
