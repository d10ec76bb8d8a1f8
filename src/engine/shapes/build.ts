// Shapes from the integers that snapshots hold. Callers' options are turned into the same integers first, so a
// restored shape is the very shape that was made.
import { equals, isZero, length, Vector, vector } from '../../fixed/vector.js';
import { damagedSnapshot } from '../../state/bytes.js';
import { digestOf } from '../../state/digest.js';
import { MAX_FIXED_WIDTH } from '../constants.js';
import { cached, sameNumbers } from './cache.js';
import { HEIGHTS_START, HeightField, MAX_HEIGHTS } from './definitions/height-field.js';
import { hullCorners, measureHull } from './definitions/hull.js';
import { MAX_MESH_VERTICES, MAX_TRIANGLES, Mesh, splitMeshData } from './definitions/mesh.js';
import { BOX, HEIGHTFIELD, HULL, MESH, Shape, type ShapeParts, SPHERE } from './shape.js';

function shapeWithData(type: number, data: Float64Array, parts: ShapeParts): Shape {
  return new Shape(type, new Vector(), { ...parts, data, digest: digestOf(data) });
}

function surfaceShape(type: number, data: Float64Array, surface: Mesh | HeightField): Shape {
  const { center, halfExtents } = surface;
  return shapeWithData(type, data, {
    center,
    halfExtents,
    outerRadius: length(halfExtents) + 1,
    thickness: 0,
    surface,
  });
}

function areCoordinates(values: Float64Array): boolean {
  return values.every((value) => Math.abs(value) <= MAX_FIXED_WIDTH);
}

function isTriples({ length }: Float64Array, least: number, most: number): boolean {
  return length % 3 === 0 && length >= 3 * least && length <= 3 * most;
}

/** The hull of x, y, z triples; undefined unless they are in range and span a volume. */
export const hullOf: (cloud: Float64Array) => Shape | undefined = cached((cloud) => {
  const corners = isTriples(cloud, 4, MAX_MESH_VERTICES) && areCoordinates(cloud) ? hullCorners(cloud) : undefined;
  if (!corners) return undefined;
  return sameNumbers(corners, cloud) ? shapeWithData(HULL, corners, measureHull(corners)) : hullOf(corners);
});

/** Undefined if the data is not sound, or if no triangle has an area. */
export const meshOf: (data: Float64Array) => Shape | undefined = cached((data) => {
  const { vertices, indices } = splitMeshData(data);
  const isSound =
    data[0] >= 3 &&
    isTriples(vertices, 3, MAX_MESH_VERTICES) &&
    isTriples(indices, 1, MAX_TRIANGLES) &&
    areCoordinates(vertices) &&
    indices.every((index) => index >= 0 && index < data[0]);
  const mesh = isSound ? new Mesh(data) : undefined;
  return mesh && !mesh.isEmpty ? surfaceShape(MESH, data, mesh) : undefined;
});

/** Undefined if the data is not sound. */
export const heightFieldOf: (data: Float64Array) => Shape | undefined = cached((data) => {
  const [rows, columns, cellSize] = data;
  const count = data.length - HEIGHTS_START;
  const isGrid = rows >= 2 && columns >= 2 && rows * columns === count && count <= MAX_HEIGHTS;
  const isSound = isGrid && cellSize > 0 && areCoordinates(data);
  return isSound ? surfaceShape(HEIGHTFIELD, data, new HeightField(data)) : undefined;
});

const sharedPrimitive = cached(([type, x, y, z]) => new Shape(type | 0, vector(x, y, z)));

/** Bodies of one size share a shape. */
export function primitiveOf(type: number, { x, y, z }: Vector): Shape {
  return sharedPrimitive(Float64Array.of(type, x, y, z));
}

function storedPrimitive(type: number, size: Vector): Shape | undefined {
  const used = type === BOX ? size : vector(size.x, type === SPHERE ? 0 : size.y, 0);
  return equals(size, used) ? primitiveOf(type, size) : undefined;
}

/** The shape that a snapshot describes. It throws a CairnError if the description is not sound. */
export function shapeFromStored(type: number, size: Vector, data: Float64Array | undefined): Shape {
  const build = type === HULL ? hullOf : type === MESH ? meshOf : heightFieldOf;
  const shape = type < HULL ? storedPrimitive(type, size) : data && isZero(size) ? build(data) : undefined;
  if (shape && (data && shape.data ? sameNumbers(shape.data, data) : data === shape.data)) return shape;
  throw damagedSnapshot('the data of a shape is missing or malformed');
}
