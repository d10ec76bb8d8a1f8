import { type Mesh, type Object3D, Vector3 } from 'three';
import { CairnError, type GeometryOptions, type ShapeOptions } from '../index.js';
import { meshesUnder, nameOf, type PlacedMesh } from './meshes.js';

/** What a mesh becomes: its triangles, for a static or kinematic body; its convex hull; or nothing. */
export type MeshShape = 'mesh' | 'hull' | null;

/** The library's own step, in m. Vertices that round to the same place are joined. */
const STEPS = 2 ** 20;

/**
 * One geometry for each mesh and instance under `object`, hidden ones too, as plain data. They fit a body that has the
 * object's position and rotation in the world. All scales are baked in.
 * @param shape The same for all meshes, or a function that chooses for each. Default `'mesh'`.
 */
export function geometriesOf(
  object: Object3D,
  shape: MeshShape | ((mesh: Mesh) => MeshShape) = 'mesh',
): GeometryOptions[] {
  const geometries = meshesUnder('object', object, 'traverse').flatMap((placed): GeometryOptions[] => {
    const type = typeof shape === 'function' ? shape(placed.mesh) : shape;
    if (type === null) return [];
    if (type !== 'mesh' && type !== 'hull')
      throw new CairnError('invalid-argument', `shape must be, or give, 'mesh', 'hull' or null, not ${String(type)}.`);
    const { vertices, indices } = trianglesOf(placed);
    if (indices.length === 0) return [];
    const options: ShapeOptions = type === 'hull' ? { type, points: vertices } : { type, vertices, indices };
    return [{ shape: options }];
  });
  if (geometries.length === 0)
    throw new CairnError('invalid-argument', `${nameOf(object)} has no triangles to make a geometry from.`);
  return geometries;
}

/** Those that are drawn, as they are morphed and skinned now. */
function trianglesOf({ mesh, matrix }: PlacedMesh): { vertices: number[]; indices: number[] } {
  const { index, attributes, drawRange } = mesh.geometry;
  const end = Math.min((index ?? attributes.position)?.count ?? 0, drawRange.start + drawRange.count);
  // A mirror turns the winding round, and with it the side that a triangle faces.
  const order = matrix.determinant() < 0 ? [0, 2, 1] : [0, 1, 2];
  const vertices: number[] = [];
  const indices: number[] = [];
  const byPlace = new Map<string, number>();
  const byVertex: number[] = [];
  const point = new Vector3();
  const add = (vertex: number): number => {
    mesh.getVertexPosition(vertex, point).applyMatrix4(matrix);
    const place = point.toArray().map((value) => Math.round(value * STEPS) / STEPS + 0);
    if (!place.every(Number.isFinite))
      throw new CairnError('invalid-argument', `${nameOf(mesh)} has a vertex, ${vertex}, that is not finite.`);
    const key = place.join();
    if (!byPlace.has(key)) byPlace.set(key, vertices.push(...place) / 3 - 1);
    return byPlace.get(key) as number;
  };
  for (let first = drawRange.start; first + 3 <= end; first += 3) {
    for (const corner of order) {
      const vertex = index ? index.getX(first + corner) : first + corner;
      byVertex[vertex] ??= add(vertex);
      indices.push(byVertex[vertex]);
    }
  }
  return { vertices, indices };
}
