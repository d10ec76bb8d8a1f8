// Ground for the scenes, from a function that gives its height.
import type { ShapeOptions } from '../world/shape/options.js';

/** m, at a place on the ground. */
type HeightAt = (x: number, z: number) => number;

/** x, y, z for each point of a square grid around the origin, row by row. */
function gridPoints(cells: number, cellSize: number, heightAt: HeightAt): number[][] {
  const places = Array.from({ length: cells + 1 }, (_, index) => (index - cells / 2) * cellSize);
  return places.flatMap((z) => places.map((x) => [x, heightAt(x, z), z]));
}

/** A square height field with `cells` cells a side. */
export function heightField(cells: number, cellSize: number, heightAt: HeightAt): ShapeOptions {
  const heights = gridPoints(cells, cellSize, heightAt).map(([, y]) => y);
  return { type: 'heightfield', rows: cells + 1, columns: cells + 1, heights, cellSize };
}

/** The same as a triangle mesh. Each cell is cut from its corner of least x and z to the opposite one. */
export function groundMesh(cells: number, cellSize: number, heightAt: HeightAt): ShapeOptions {
  const indices: number[] = [];
  for (let row = 0; row < cells; row++) {
    for (let column = 0; column < cells; column++) {
      const near = row * (cells + 1) + column;
      const far = near + cells + 1;
      indices.push(near, far, far + 1, near, far + 1, near + 1);
    }
  }
  return { type: 'mesh', vertices: gridPoints(cells, cellSize, heightAt).flat(), indices };
}
