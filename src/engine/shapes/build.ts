// Shapes from the integers that snapshots hold. Callers' options are turned into the same integers first, so a
// restored shape is the very shape that was made.
import { copy, equals, isZero, Vector } from '../../fixed/vector.js';
import { damagedSnapshot } from '../../state/bytes.js';
import { Cache, sameNumbers } from './cache.js';
import type { DataDefinition } from './definition.js';
import type { DataType, PrimitiveType, StoredShapeType } from './shape.js';
import { SHAPE_DEFINITIONS, Shape } from './shape.js';

const dataShapes = new Map<number, Cache<Shape | undefined>>();

function buildDataShape(type: DataType, given: Float64Array): Shape | undefined {
  const definition: DataDefinition = SHAPE_DEFINITIONS[type];
  const data = definition.normalize(given);
  if (!data) return undefined;
  // Inputs that come to the same data share a shape.
  if (data !== given && !sameNumbers(data, given)) return dataShapeOf(type, data);
  const parts = definition.measure(data);
  return parts && new Shape(type, new Vector(), parts, data);
}

/** Undefined if the data is not sound, or describes nothing to collide with. It must not change afterwards. */
export function dataShapeOf(type: DataType, data: Float64Array): Shape | undefined {
  const cache = dataShapes.get(type) ?? new Cache((given) => buildDataShape(type, given));
  dataShapes.set(type, cache);
  return cache.resultOf(data);
}

/** Spares building these again, for a snapshot that is likely to hold them. */
export function expectShapes(shapes: readonly (Shape | undefined)[]): void {
  for (const shape of shapes)
    if (shape?.data) dataShapes.get(shape.type)?.keep(shape.digest[0], shape.data, shape, false);
}

/** So many are remembered, by a hash of their type and size, before all are forgotten. */
const MAX_SHARED_PRIMITIVES = 8192;
const sharedPrimitives = new Map<number, Shape>();

/** Bodies of one size share a shape. */
export function primitiveOf(type: PrimitiveType, size: Vector): Shape {
  const key =
    (Math.imul(size.x, 0x9e3779b1) + Math.imul(size.y, 0x85ebca77) + Math.imul(size.z, 0xc2b2ae3d) + type) | 0;
  const known = sharedPrimitives.get(key);
  if (known?.type === type && equals(known.size, size)) return known;
  if (sharedPrimitives.size >= MAX_SHARED_PRIMITIVES) sharedPrimitives.clear();
  const shape = new Shape(type, copy(new Vector(), size));
  sharedPrimitives.set(key, shape);
  return shape;
}

function isPrimitive(type: StoredShapeType): type is PrimitiveType {
  return 'sizeCount' in SHAPE_DEFINITIONS[type];
}

function buildStored(type: StoredShapeType, size: Vector, data: Float64Array | undefined): Shape | undefined {
  if (!isPrimitive(type)) return data && isZero(size) ? dataShapeOf(type, data) : undefined;
  const unused = [size.x, size.y, size.z].slice(SHAPE_DEFINITIONS[type].sizeCount);
  return unused.every((part) => part === 0) ? primitiveOf(type, size) : undefined;
}

/** The shape that a snapshot describes. It throws a CairnError if the description is not sound. */
export function shapeFromStored(type: number, size: Vector, data: Float64Array | undefined): Shape {
  const shape = type in SHAPE_DEFINITIONS ? buildStored((type | 0) as StoredShapeType, size, data) : undefined;
  if (shape && (data && shape.data ? sameNumbers(shape.data, data) : data === shape.data)) return shape;
  throw damagedSnapshot('the data of a shape is missing or malformed');
}
