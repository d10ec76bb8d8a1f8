// What each file of definitions/ says about its type of shape. Lengths have 20 fractional bits, and are in the shape's
// own coordinates, which are centred on its AABB.
import { length, type Vector } from '../../fixed/vector.js';
import { MAX_FIXED_WIDTH } from '../constants.js';
import type { Polytope } from './polytope.js';
import type { RaySpan } from './ray-span.js';
import type { Solid } from './solid.js';
import type { Surface } from './surface.js';

/** What a definition measures once, for the Shape to keep. That class describes each field. */
export interface ShapeParts {
  readonly halfExtents: Vector;
  readonly outerRadius: number;
  readonly thickness: number;
  readonly hasFaces: boolean;
  readonly center?: Vector;
  readonly innerRadius?: number;
  readonly radius?: number;
  readonly halfHeight?: number;
  readonly rollingRadius?: number;
  readonly leverage?: number;
  readonly polytope?: Polytope;
  readonly surface?: Surface;
  readonly solid?: Solid;
}

/** The part of a Shape that its definition is asked about. */
export interface MeasuredShape {
  readonly size: Vector;
  readonly halfExtents: Vector;
  readonly outerRadius: number;
  readonly polytope: Polytope;
  readonly solid: Solid | undefined;
}

interface Definition {
  /** The option that sets the shape's size, for messages. */
  readonly sizeField: string;
}

/** A shape that is stored as up to three lengths. */
export interface PrimitiveDefinition extends Definition {
  /** How many components of the size it uses. The rest are zero. */
  readonly sizeCount: 1 | 2 | 3;
  measure(size: Vector): ShapeParts;
}

/** A shape that is stored as a list of integers. */
export interface DataDefinition extends Definition {
  /** The data as it is stored, or undefined if it is not sound. Given its own result, it gives the same. */
  normalize(data: Float64Array): Float64Array | undefined;
  /** Takes normalized data. Undefined if that leaves nothing to collide with. */
  measure(data: Float64Array): ShapeParts | undefined;
}

/** A shape with an inside. Any other has a `surface` of triangles. */
export interface ConvexDefinition extends Definition {
  solidOf(shape: MeasuredShape): Solid;
  /** Cuts a ray down to the part that is inside the shape. */
  clipRay(span: RaySpan, shape: MeasuredShape): void;
  /** Whether a point of the shape's AABB lies in the shape or on its surface. */
  contains(shape: MeasuredShape, point: Vector): boolean;
}

export function areCoordinates(values: Float64Array): boolean {
  return values.every((value) => Math.abs(value) <= MAX_FIXED_WIDTH);
}

export function isTriples({ length }: Float64Array, min: number, max: number): boolean {
  return length % 3 === 0 && length >= 3 * min && length <= 3 * max;
}

export function surfaceParts(surface: Surface, center: Vector, halfExtents: Vector): ShapeParts {
  return { center, halfExtents, outerRadius: length(halfExtents) + 1, thickness: 0, hasFaces: false, surface };
}
