// The triangles of hulls, meshes and height fields, in their geometry's frame.
import type { Shape } from '../../src/engine/shapes/shape.js';
import { FIXED_ONE } from '../../src/fixed/rounding.js';
import type { ShapeOptions } from '../../src/index.js';
import { describeShape } from '../../src/world/shape/options.js';
import type { Triangles } from '../protocol.js';

export function trianglesOf(shape: Shape): Triangles {
  const options = describeShape(shape);
  if (options.type === 'heightfield') return heightFieldTriangles(options);
  if (options.type !== 'mesh') return hullTriangles(shape);
  // Each triangle gets corners of its own, so that it is shaded flat.
  const { vertices, indices } = options;
  const positions = new Float32Array(3 * indices.length).map((_, at) => vertices[3 * indices[(at / 3) | 0] + (at % 3)]);
  return withNormals(
    positions,
    new Uint32Array(indices.length).map((_, at) => at),
  );
}

/** From the engine's own faces, so that a hull that it simplified is drawn as it collides. */
function hullTriangles({ polytope: { vertices, faceVertices, faceStarts, faceCount }, center }: Shape): Triangles {
  const offset = [center.x, center.y, center.z];
  const positions = new Float32Array(3 * faceVertices.length).map(
    (_, at) => (vertices[3 * faceVertices[(at / 3) | 0] + (at % 3)] + offset[at % 3]) / FIXED_ONE,
  );
  const indices: number[] = [];
  for (let face = 0; face < faceCount; face++) {
    const first = faceStarts[face];
    for (let corner = first + 2; corner < faceStarts[face + 1]; corner++) indices.push(first, corner - 1, corner);
  }
  return withNormals(positions, Uint32Array.from(indices));
}

function heightFieldTriangles(field: Extract<ShapeOptions, { type: 'heightfield' }>): Triangles {
  const { rows, columns, heights, cellSize } = field;
  const positions = new Float32Array(3 * rows * columns);
  const indices = new Uint32Array(6 * (rows - 1) * (columns - 1));
  for (let row = 0, point = 0, at = 0; row < rows; row++) {
    for (let column = 0; column < columns; column++, point++) {
      const [x, z] = [column - (columns - 1) / 2, row - (rows - 1) / 2];
      positions.set([x * cellSize, heights[point], z * cellSize], 3 * point);
      if (row === rows - 1 || column === columns - 1) continue;
      // The diagonal is the engine's.
      indices.set([point, point + columns, point + 1, point + columns + 1, point + 1, point + columns], at);
      at += 6;
    }
  }
  return withNormals(positions, indices);
}

/** A vertex's normal is the mean of its triangles', weighted by area. */
function withNormals(positions: Float32Array, indices: Uint32Array): Triangles {
  const normals = new Float32Array(positions.length);
  for (let at = 0; at < indices.length; at += 3) {
    const [a, b, c] = [3 * indices[at], 3 * indices[at + 1], 3 * indices[at + 2]];
    for (let axis = 0; axis < 3; axis++) {
      const [u, v] = [(axis + 1) % 3, (axis + 2) % 3];
      const part =
        (positions[b + u] - positions[a + u]) * (positions[c + v] - positions[a + v]) -
        (positions[b + v] - positions[a + v]) * (positions[c + u] - positions[a + u]);
      normals[a + axis] += part;
      normals[b + axis] += part;
      normals[c + axis] += part;
    }
  }
  for (let at = 0; at < normals.length; at += 3) {
    const length = Math.hypot(normals[at], normals[at + 1], normals[at + 2]) || 1;
    for (let axis = 0; axis < 3; axis++) normals[at + axis] /= length;
  }
  return { positions, normals, indices };
}
