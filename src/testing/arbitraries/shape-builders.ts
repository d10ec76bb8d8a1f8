// Hulls, height fields and meshes from a few numbers.
import type { ShapeOptions } from '../../world/shape/options.js';

type ShapeOf<Type> = Extract<ShapeOptions, { type: Type }>;

/** Gives a number between two limits, -1 and 1 by default. */
export type Draw = (low?: number, high?: number) => number;

export function boxCorners(x: number, y = x, z = x): number[][] {
  return Array.from({ length: 8 }, (_, bits) => [bits & 1 ? x : -x, bits & 2 ? y : -y, bits & 4 ? z : -z]);
}

export function pointsOnSphere(draw: Draw, count: number, radius = 1): number[][] {
  return Array.from({ length: count }, () => {
    const [y, angle] = [draw(), draw(0, 2 * Math.PI)];
    const across = Math.sqrt(1 - y * y);
    return [across * Math.cos(angle), y, across * Math.sin(angle)].map((part) => part * radius);
  });
}

/** How many numbers `rock` draws. */
export const ROCK_DRAWS = 8 * 3 + 6 * 2;

/** A battered box with bumps, which is never flat. */
export function rock(draw: Draw, radius = 0.4): ShapeOf<'hull'> {
  const corners = boxCorners(0.55 * radius).flat();
  const battered = corners.map((part) => part * draw(0.7, 1.1));
  return { type: 'hull', points: [...battered, ...pointsOnSphere(draw, 6, radius).flat()] };
}

/** A square height field of `cells` cells each way. */
export function field(
  cells: number,
  cellSize: number,
  heightAt = (_x: number, _z: number) => 0,
): ShapeOf<'heightfield'> {
  const count = cells + 1;
  const place = (index: number): number => (index - cells / 2) * cellSize;
  const heights = Array.from({ length: count * count }, (_, at) =>
    heightAt(place(at % count), place(Math.floor(at / count))),
  );
  return { type: 'heightfield', rows: count, columns: count, cellSize, heights };
}

/** The three corners of each triangle of a height field. */
export function trianglesOf({ rows, columns, cellSize, heights }: ShapeOf<'heightfield'>): number[][][] {
  const at = (row: number, column: number): number[] => [
    (column - (columns - 1) / 2) * cellSize,
    heights[row * columns + column],
    (row - (rows - 1) / 2) * cellSize,
  ];
  const triangles: number[][][] = [];
  for (let row = 0; row < rows - 1; row++) {
    for (let column = 0; column < columns - 1; column++) {
      triangles.push([at(row, column), at(row + 1, column), at(row, column + 1)]);
      triangles.push([at(row + 1, column + 1), at(row, column + 1), at(row + 1, column)]);
    }
  }
  return triangles;
}

/** A mesh in which no two triangles share an index. */
export function soup(triangles: number[][][]): ShapeOf<'mesh'> {
  return { type: 'mesh', vertices: triangles.flat(2), indices: triangles.flat().map((_, index) => index) };
}
