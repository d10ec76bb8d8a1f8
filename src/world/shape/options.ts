// Shapes as callers describe them.
import { MAX_FIXED_WIDTH } from '../../engine/constants.js';
import { heightFieldOf, hullOf, meshOf, primitiveOf } from '../../engine/shapes/build.js';
import { HEIGHTS_START, MAX_HEIGHTS } from '../../engine/shapes/definitions/height-field.js';
import { MAX_MESH_VERTICES, MAX_TRIANGLES, splitMeshData } from '../../engine/shapes/definitions/mesh.js';
import { BOX, CAPSULE, CYLINDER, HULL, MESH, type Shape, SPHERE } from '../../engine/shapes/shape.js';
import { CairnError } from '../../errors.js';
import { FIXED_ONE } from '../../fixed/rounding.js';
import { load, Vector, vector } from '../../fixed/vector.js';
import {
  invalid,
  readChoice,
  readComponents,
  readInteger,
  readNumber,
  readOptions,
  readRounded,
  toFixed,
  toVec3,
} from '../input.js';
import type { ShapeOptions } from './types.js';

const SHAPE_KEYS = {
  sphere: ['type', 'radius'],
  box: ['type', 'halfExtents'],
  capsule: ['type', 'radius', 'halfHeight'],
  cylinder: ['type', 'radius', 'halfHeight'],
  hull: ['type', 'points'],
  mesh: ['type', 'vertices', 'indices'],
  heightfield: ['type', 'rows', 'columns', 'heights', 'cellSize'],
};
const SHAPE_TYPES = Object.keys(SHAPE_KEYS) as (keyof typeof SHAPE_KEYS)[];
/** m. The limits for each type of body are checked when the body is known. */
const MIN_HALF_EXTENT = 0.0005;
const MAX_DISTANCE = MAX_FIXED_WIDTH / FIXED_ONE;
const MAX_HALF_EXTENT = MAX_DISTANCE / 2;

/** A shape with data has one frozen description, so reading or building that again costs nothing. */
const descriptions = new WeakMap<Shape, ShapeOptions>();
const describedShapes = new WeakMap<object, Shape>();

type Options = Record<string, unknown>;

function readList(field: string, value: unknown): ArrayLike<unknown> {
  if (Array.isArray(value) || (ArrayBuffer.isView(value) && 'length' in value)) return value as ArrayLike<unknown>;
  throw invalid(field, value, 'a plain or typed array of numbers');
}

function readTriples(field: string, value: unknown, what: string, least: number, most: number): ArrayLike<unknown> {
  const list = readList(field, value);
  if (list.length % 3 === 0 && list.length >= 3 * least && list.length <= 3 * most) return list;
  throw new CairnError(
    list.length > 3 * most ? 'out-of-range' : 'invalid-argument',
    `${field} must be a flat array with three numbers for each of ${least} to ${most} ${what}, but its length is ${list.length}.`,
  );
}

function readCoordinates(out: Float64Array, field: string, list: ArrayLike<unknown>): Float64Array {
  for (let index = 0; index < list.length; index++) {
    const value = list[index];
    // Naming a million fields would take longer than reading them.
    const isSound = typeof value === 'number' && Math.abs(value) <= MAX_DISTANCE;
    out[index] = toFixed(isSound ? value : readNumber(`${field}[${index}]`, value, -MAX_DISTANCE, MAX_DISTANCE));
  }
  return out;
}

function readHull(field: string, options: Options): Shape {
  const points = readTriples(`${field}.points`, options.points, 'points', 4, MAX_MESH_VERTICES);
  const shape = hullOf(readCoordinates(new Float64Array(points.length), `${field}.points`, points));
  if (shape) return shape;
  throw new CairnError('invalid-argument', `${field}.points must enclose a volume, but they all lie in one plane.`);
}

function readMesh(field: string, options: Options): Shape {
  const givenVertices = readTriples(`${field}.vertices`, options.vertices, 'vertices', 3, MAX_MESH_VERTICES);
  const givenIndices = readTriples(`${field}.indices`, options.indices, 'triangles', 1, MAX_TRIANGLES);
  const data = new Float64Array(1 + givenVertices.length + givenIndices.length);
  data[0] = givenVertices.length / 3;
  const { vertices, indices } = splitMeshData(data);
  readCoordinates(vertices, `${field}.vertices`, givenVertices);
  for (let at = 0; at < indices.length; at++) {
    const index = givenIndices[at];
    const isSound = typeof index === 'number' && index >>> 0 === index && index < data[0];
    indices[at] = isSound ? index + 0 : readInteger(`${field}.indices[${at}]`, index, 0, data[0] - 1);
  }
  const shape = meshOf(data);
  if (shape) return shape;
  throw new CairnError('invalid-argument', `${field}.indices must make a triangle with an area, but none has one.`);
}

function readHeightField(field: string, options: Options): Shape {
  const rows = readInteger(`${field}.rows`, options.rows, 2, MAX_HEIGHTS >> 1);
  const columns = readInteger(`${field}.columns`, options.columns, 2, Math.floor(MAX_HEIGHTS / rows));
  const cellSize = readRounded(`${field}.cellSize`, options.cellSize, 2 * MIN_HALF_EXTENT, MAX_DISTANCE);
  const heights = readList(`${field}.heights`, options.heights);
  if (heights.length !== rows * columns) {
    const message = `${field}.heights must hold rows × columns = ${rows * columns} numbers, but holds ${heights.length}.`;
    throw new CairnError('invalid-argument', message);
  }
  const data = new Float64Array(HEIGHTS_START + heights.length);
  data.set([rows, columns, toFixed(cellSize)]);
  readCoordinates(data.subarray(HEIGHTS_START), `${field}.heights`, heights);
  return heightFieldOf(data) as Shape;
}

const DATA_READERS = { hull: readHull, mesh: readMesh, heightfield: readHeightField };

/** Gives plain data of rounded numbers, which reads again unchanged. A hull keeps only its corners. */
export function readShape(field: string, value: unknown): ShapeOptions {
  const given = typeof value === 'object' && value !== null ? value : readOptions(field, value, []);
  if (describedShapes.has(given)) return given as ShapeOptions;
  const type = readChoice(`${field}.type`, (given as { type?: unknown }).type, SHAPE_TYPES);
  const options = readOptions(field, value, SHAPE_KEYS[type]);
  const readHalf = (name: string, least = MIN_HALF_EXTENT): number =>
    readRounded(`${field}.${name}`, options[name], least, MAX_HALF_EXTENT);
  if (type === 'sphere') return { type, radius: readHalf('radius') };
  if (type === 'capsule') return { type, radius: readHalf('radius'), halfHeight: readHalf('halfHeight', 0) };
  if (type === 'cylinder') return { type, radius: readHalf('radius'), halfHeight: readHalf('halfHeight') };
  if (type !== 'box') return describeShape(DATA_READERS[type](field, options));
  const halves = readComponents(`${field}.halfExtents`, options.halfExtents, 3);
  return {
    type,
    halfExtents: halves.map((half, axis) =>
      readRounded(`${field}.halfExtents.${'xyz'[axis]}`, half, MIN_HALF_EXTENT, MAX_HALF_EXTENT),
    ),
  };
}

/** `options` must come from `readShape`, or be a copy of what did. */
export function buildShape(options: ShapeOptions): Shape {
  switch (options.type) {
    case 'box':
      return primitiveOf(BOX, load(new Vector(), (options.halfExtents as number[]).map(toFixed), 0));
    case 'sphere':
      return primitiveOf(SPHERE, vector(toFixed(options.radius), 0, 0));
    case 'capsule':
    case 'cylinder': {
      const size = vector(toFixed(options.radius), toFixed(options.halfHeight), 0);
      return primitiveOf(options.type === 'capsule' ? CAPSULE : CYLINDER, size);
    }
    default:
      return describedShapes.get(options) ?? DATA_READERS[options.type]('shape', options);
  }
}

function toList(values: Float64Array, one = FIXED_ONE): readonly number[] {
  const list: number[] = [];
  for (let index = 0; index < values.length; index++) list.push(values[index] / one);
  return Object.freeze(list);
}

function describeData(type: number, data: Float64Array): ShapeOptions {
  if (type === HULL) return { type: 'hull', points: toList(data) };
  if (type === MESH) {
    const { vertices, indices } = splitMeshData(data);
    return { type: 'mesh', vertices: toList(vertices), indices: toList(indices, 1) };
  }
  const [rows, columns, cellSize] = data;
  const heights = toList(data.subarray(HEIGHTS_START));
  return { type: 'heightfield', rows, columns, heights, cellSize: cellSize / FIXED_ONE };
}

export function describeShape(shape: Shape): ShapeOptions {
  const { type, size, data } = shape;
  if (data) {
    const description = descriptions.get(shape) ?? Object.freeze(describeData(type, data));
    descriptions.set(shape, description);
    describedShapes.set(description, shape);
    return description;
  }
  if (type === BOX) return Object.freeze({ type: 'box', halfExtents: toVec3(size) });
  const radius = size.x / FIXED_ONE;
  if (type === SPHERE) return Object.freeze({ type: 'sphere', radius });
  return Object.freeze({ type: type === CAPSULE ? 'capsule' : 'cylinder', radius, halfHeight: size.y / FIXED_ONE });
}
