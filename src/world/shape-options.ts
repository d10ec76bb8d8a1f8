// Shapes as callers describe them.
import { BOX, CAPSULE, Shape, SPHERE } from '../engine/shapes/shape.js';
import { FIXED_ONE } from '../fixed/rounding.js';
import { load, Vector, vector } from '../fixed/vector.js';
import { readChoice, readComponents, readOptions, readRounded, toFixed, toVec3 } from './input.js';
import type { ShapeOptions } from './types.js';

const SHAPE_KEYS = {
  sphere: ['type', 'radius'],
  box: ['type', 'halfExtents'],
  capsule: ['type', 'radius', 'halfHeight'],
};
const SHAPE_TYPES = Object.keys(SHAPE_KEYS) as (keyof typeof SHAPE_KEYS)[];
/** m. The limits for each type of body are checked when the body is known. */
const SMALLEST_HALF = 0.0005;
const LARGEST_HALF = 5000;

export function readShape(field: string, value: unknown): ShapeOptions {
  const given = typeof value === 'object' && value !== null ? value : readOptions(field, value, []);
  const type = readChoice(`${field}.type`, (given as { type?: unknown }).type, SHAPE_TYPES);
  const options = readOptions(field, value, SHAPE_KEYS[type]);
  const readHalf = (name: string, least = SMALLEST_HALF): number =>
    readRounded(`${field}.${name}`, options[name], least, LARGEST_HALF);
  if (type === 'sphere') return { type, radius: readHalf('radius') };
  if (type === 'capsule') return { type, radius: readHalf('radius'), halfHeight: readHalf('halfHeight', 0) };
  const halves = readComponents(`${field}.halfExtents`, options.halfExtents, 3);
  return {
    type,
    halfExtents: halves.map((half, axis) =>
      readRounded(`${field}.halfExtents.${'xyz'[axis]}`, half, SMALLEST_HALF, LARGEST_HALF),
    ),
  };
}

/** `options` must come from `readShape`. */
export function buildShape(options: ShapeOptions): Shape {
  if (options.type === 'box')
    return new Shape(BOX, load(new Vector(), (options.halfExtents as number[]).map(toFixed), 0));
  if (options.type === 'sphere') return new Shape(SPHERE, vector(toFixed(options.radius), 0, 0));
  return new Shape(CAPSULE, vector(toFixed(options.radius), toFixed(options.halfHeight), 0));
}

export function describeShape({ type, size }: Shape): ShapeOptions {
  if (type === BOX) return Object.freeze({ type: 'box', halfExtents: toVec3(size) });
  const radius = size.x / FIXED_ONE;
  return Object.freeze(
    type === SPHERE ? { type: 'sphere', radius } : { type: 'capsule', radius, halfHeight: size.y / FIXED_ONE },
  );
}
