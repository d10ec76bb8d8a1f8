// The triangles of hulls, meshes and height fields, in their geometry's frame.
import { Vector3 } from 'three';
import { ConvexHull } from 'three/addons/math/ConvexHull.js';
import type { ShapeOptions } from '../../src/index.js';
import type { Triangles } from '../protocol.js';

export type MeshShape = Extract<ShapeOptions, { type: 'hull' | 'mesh' | 'heightfield' }>;

/** Names shapes by their contents, so that one that is made again, as a tick is run again, is not sent again. */
export class MeshNames {
  /** The engine has one description of each such shape. */
  private readonly byShape = new WeakMap<MeshShape, string>();
  private readonly sent = new Set<string>();

  of(shape: MeshShape, newMeshes: Map<string, Triangles>): string {
    const name = this.byShape.get(shape) ?? `${shape.type}/${digestOf(JSON.stringify(shape))}`;
    this.byShape.set(shape, name);
    if (!this.sent.has(name)) newMeshes.set(name, trianglesOf(shape));
    this.sent.add(name);
    return name;
  }
}

/** Two lanes of FNV-1a, with different multipliers. */
function digestOf(text: string): string {
  let [a, b] = [0x811c_9dc5, 0x811c_9dc5];
  for (let at = 0; at < text.length; at++) {
    a = Math.imul(a ^ text.charCodeAt(at), 0x0100_0193);
    b = Math.imul(b ^ text.charCodeAt(at), 0x9e37_79b1);
  }
  return `${a}/${b}`;
}

function trianglesOf(shape: MeshShape): Triangles {
  if (shape.type === 'heightfield') return heightFieldTriangles(shape);
  if (shape.type === 'hull') return flatTriangles(hullCorners(shape.points));
  const { vertices, indices } = shape;
  return flatTriangles(
    new Float32Array(3 * indices.length).map((_, at) => vertices[3 * indices[(at / 3) | 0] + (at % 3)]),
  );
}

/** Each triangle has corners of its own, so that it is shaded flat. */
function flatTriangles(positions: Float32Array): Triangles {
  return withNormals(
    positions,
    new Uint32Array(positions.length / 3).map((_, at) => at),
  );
}

/** A hull's `points` are the corners that the engine kept, so one that it simplified is drawn as it collides. */
function hullCorners(points: ArrayLike<number>): Float32Array {
  const corners = Array.from({ length: points.length / 3 }, (_, at) => new Vector3().fromArray(points, 3 * at));
  const { faces } = new ConvexHull().setFromPoints(corners);
  const positions = new Float32Array(9 * faces.length);
  faces.forEach((face, at) => {
    for (let corner = 0; corner < 3; corner++)
      face
        .getEdge(corner - 1)
        .head()
        .point.toArray(positions, 9 * at + 3 * corner);
  });
  return positions;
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
