// Shapes as callers describe them.

import { MAX_FIXED_WIDTH } from '../../engine/constants.js';
import { dataShapeOf, primitiveOf } from '../../engine/shapes/build.js';
import { HEIGHTS_START, MAX_HEIGHTS } from '../../engine/shapes/definitions/height-field.js';
import { MAX_MESH_VERTICES, MAX_TRIANGLES, splitMeshData } from '../../engine/shapes/definitions/mesh.js';
import type { PrimitiveType, StoredShapeType } from '../../engine/shapes/shape.js';
import { BOX, CAPSULE, CYLINDER, HEIGHTFIELD, HULL, MESH, type Shape, SPHERE } from '../../engine/shapes/shape.js';
import { CairnError } from '../../errors.js';
import type { Real } from '../../fixed/public/types.js';
import { FIXED_ONE } from '../../fixed/rounding.js';
import { vector } from '../../fixed/vector.js';
import type { Reals, Vec3Like } from '../input.js';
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
  toVector,
} from '../input.js';
import { polytopeOutline, roundOutline, surfaceOutline } from './outline.js';

/** A plain or typed array of numbers. */
type Numbers = Reals | ArrayLike<Real>;

/** A shape in its geometry's frame, in metres. Meshes and height fields are for static and kinematic bodies. */
export type ShapeOptions =
  | {
      /** A ball about the origin. */
      readonly type: 'sphere';
      /** m. */
      readonly radius: Real;
    }
  | {
      /** A box about the origin. */
      readonly type: 'box';
      /** m: half of its size along X, Y and Z. */
      readonly halfExtents: Vec3Like;
    }
  | {
      /** A cylinder along Y, with a half sphere on each end. */
      readonly type: 'capsule';
      /** m. */
      readonly radius: Real;
      /** m: half of its height, without the caps. */
      readonly halfHeight: Real;
    }
  | {
      /** A cylinder along Y. */
      readonly type: 'cylinder';
      /** m. */
      readonly radius: Real;
      /** m: half of its height. */
      readonly halfHeight: Real;
    }
  | {
      /** The convex hull of some points. One with more than 256 corners is simplified. */
      readonly type: 'hull';
      /** m: x, y, z for each point. */
      readonly points: Numbers;
    }
  | {
      /** A surface of triangles. Each faces the side from which it winds counter-clockwise. */
      readonly type: 'mesh';
      /** m: x, y, z for each vertex. */
      readonly vertices: Numbers;
      /** Three vertices for each triangle, counted from 0. */
      readonly indices: Numbers;
    }
  | {
      /** A grid of heights that faces up, centred on the origin in X and Z. */
      readonly type: 'heightfield';
      /** How many heights lie along Z: at least 2. */
      readonly rows: number;
      /** How many heights lie along X: at least 2. */
      readonly columns: number;
      /** m: the Y coordinates, as `heights[row * columns + column]`. */
      readonly heights: Numbers;
      /** m between neighbouring heights. */
      readonly cellSize: Real;
    };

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

function readTriples(field: string, value: unknown, what: string, min: number, max: number): ArrayLike<unknown> {
  const list = readList(field, value);
  if (list.length % 3 === 0 && list.length >= 3 * min && list.length <= 3 * max) return list;
  throw new CairnError(
    list.length > 3 * max ? 'out-of-range' : 'invalid-argument',
    `${field} must be a flat array with three numbers for each of ${min} to ${max} ${what}, but its length is ${list.length}.`,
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
  const shape = dataShapeOf(HULL, readCoordinates(new Float64Array(points.length), `${field}.points`, points));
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
  const shape = dataShapeOf(MESH, data);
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
  return dataShapeOf(HEIGHTFIELD, data) as Shape;
}

function readHalf(field: string, value: unknown, min = MIN_HALF_EXTENT): number {
  return readRounded(field, value, min, MAX_HALF_EXTENT);
}

function toList(values: Float64Array, one = FIXED_ONE): readonly number[] {
  const list: number[] = [];
  for (let index = 0; index < values.length; index++) list.push(values[index] / one);
  return Object.freeze(list);
}

type ShapeName = ShapeOptions['type'];
type OptionsOf<Name> = Extract<ShapeOptions, { type: Name }>;

/** How the API reads, builds, describes and draws one type of shape. */
interface ShapeFormat<Described extends ShapeOptions> {
  readonly keys: readonly (keyof Described & string)[];
  /** Checks and rounds a caller's options. */
  read(field: string, options: Options): Described;
  build(options: Described): Shape;
  describe(shape: Shape): Described;
  outline(shape: Shape): number[];
}

/** A capsule or a cylinder. */
function axialFormat<Name extends 'capsule' | 'cylinder'>(
  name: Name,
  type: PrimitiveType,
  minHalfHeight: number,
): ShapeFormat<OptionsOf<Name>> {
  const describe = (radius: number, halfHeight: number): OptionsOf<Name> =>
    ({ type: name, radius, halfHeight }) as OptionsOf<Name>;
  return {
    keys: ['type', 'radius', 'halfHeight'],
    read: (field, { radius, halfHeight }) =>
      describe(readHalf(`${field}.radius`, radius), readHalf(`${field}.halfHeight`, halfHeight, minHalfHeight)),
    build: ({ radius, halfHeight }: OptionsOf<'capsule' | 'cylinder'>) =>
      primitiveOf(type, vector(toFixed(radius), toFixed(halfHeight), 0)),
    describe: ({ size }) => describe(size.x / FIXED_ONE, size.y / FIXED_ONE),
    outline: roundOutline,
  };
}

/** A shape with data can only be checked by building it. */
function dataFormat<Described extends ShapeOptions>(
  keys: ShapeFormat<Described>['keys'],
  readData: (field: string, options: Options) => Shape,
  outline: (shape: Shape) => number[],
  describeData: (data: Float64Array) => NoInfer<Described>,
): ShapeFormat<Described> {
  return {
    keys,
    read: (field, options) => describeShape(readData(field, options)) as Described,
    build: (options) => describedShapes.get(options) ?? readData('shape', options),
    describe: ({ data }) => describeData(data as Float64Array),
    outline,
  };
}

const FORMATS: { readonly [Name in ShapeName]: ShapeFormat<OptionsOf<Name>> } = {
  sphere: {
    keys: ['type', 'radius'],
    read: (field, { radius }) => ({ type: 'sphere', radius: readHalf(`${field}.radius`, radius) }),
    build: ({ radius }) => primitiveOf(SPHERE, vector(toFixed(radius), 0, 0)),
    describe: ({ size }) => ({ type: 'sphere', radius: size.x / FIXED_ONE }),
    outline: roundOutline,
  },
  box: {
    keys: ['type', 'halfExtents'],
    read(field, options) {
      const halfExtents = readComponents(`${field}.halfExtents`, options.halfExtents, 3);
      for (let axis = 0; axis < 3; axis++)
        halfExtents[axis] = readHalf(`${field}.halfExtents.${'xyz'[axis]}`, halfExtents[axis]);
      return { type: 'box', halfExtents };
    },
    build: ({ halfExtents }) => primitiveOf(BOX, toVector(halfExtents as number[])),
    describe: ({ size }) => ({ type: 'box', halfExtents: toVec3(size) }),
    outline: polytopeOutline,
  },
  capsule: axialFormat('capsule', CAPSULE, 0),
  cylinder: axialFormat('cylinder', CYLINDER, MIN_HALF_EXTENT),
  hull: dataFormat(['type', 'points'], readHull, polytopeOutline, (data) => ({ type: 'hull', points: toList(data) })),
  mesh: dataFormat(['type', 'vertices', 'indices'], readMesh, surfaceOutline, (data) => {
    const { vertices, indices } = splitMeshData(data);
    return { type: 'mesh', vertices: toList(vertices), indices: toList(indices, 1) };
  }),
  heightfield: dataFormat(
    ['type', 'rows', 'columns', 'heights', 'cellSize'],
    readHeightField,
    surfaceOutline,
    (data) => {
      const [rows, columns, cellSize] = data;
      const heights = toList(data.subarray(HEIGHTS_START));
      return { type: 'heightfield', rows, columns, heights, cellSize: cellSize / FIXED_ONE };
    },
  ),
};

const NAME_OF_TYPE: Record<StoredShapeType, ShapeName> = {
  [SPHERE]: 'sphere',
  [CAPSULE]: 'capsule',
  [BOX]: 'box',
  [CYLINDER]: 'cylinder',
  [HULL]: 'hull',
  [MESH]: 'mesh',
  [HEIGHTFIELD]: 'heightfield',
};
const SHAPE_NAMES = Object.keys(FORMATS) as ShapeName[];

function formatOf({ type }: Shape): ShapeFormat<ShapeOptions> {
  return FORMATS[NAME_OF_TYPE[type as StoredShapeType]] as ShapeFormat<ShapeOptions>;
}

/** Gives plain data of rounded numbers, which reads again unchanged. A hull keeps only its corners. */
export function readShape(field: string, value: unknown): ShapeOptions {
  const given = typeof value === 'object' && value !== null ? value : readOptions(field, value, []);
  if (describedShapes.has(given)) return given as ShapeOptions;
  const format = FORMATS[readChoice(`${field}.type`, (given as { type?: unknown }).type, SHAPE_NAMES)];
  return format.read(field, readOptions(field, value, format.keys));
}

/** `options` must come from `readShape`, or be a copy of what did. */
export function buildShape(options: ShapeOptions): Shape {
  return (FORMATS[options.type] as ShapeFormat<ShapeOptions>).build(options);
}

export function describeShape(shape: Shape): ShapeOptions {
  const description = descriptions.get(shape) ?? Object.freeze(formatOf(shape).describe(shape));
  if (shape.data) {
    descriptions.set(shape, description);
    describedShapes.set(description, shape);
  }
  return description;
}

/** The ends of the lines that draw a shape: see outline.ts. */
export function traceShape(shape: Shape): number[] {
  return formatOf(shape).outline(shape);
}
