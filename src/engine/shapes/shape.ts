// The types of shape, and the one class that holds a shape of any type. The kernel has no functions as values, so the
// narrow phase branches on `type`, and each such branch ends in a `satisfies` that lists the types that are left.

import { isZero, Vector } from '../../fixed/vector.js';
import { divide } from '../../fixed/wide.js';
import { digestOf } from '../../state/digest.js';
import { MAX_SLOP, SLOP_PER_THICKNESS } from '../constants.js';
import type { ConvexDefinition, DataDefinition, PrimitiveDefinition, ShapeParts } from './definition.js';
import { box, boxPolytope } from './definitions/box.js';
import { capsule } from './definitions/capsule.js';
import { cylinder } from './definitions/cylinder.js';
import { heightField } from './definitions/height-field.js';
import { hull } from './definitions/hull.js';
import { mesh } from './definitions/mesh.js';
import { sphere } from './definitions/sphere.js';
import type { Polytope } from './polytope.js';
import type { Solid } from './solid.js';
import type { Surface } from './surface.js';

// The numbers are stored in snapshots, so a new type takes the next one.
export const SPHERE = 0;
export const CAPSULE = 1;
export const BOX = 2;
export const CYLINDER = 3;
export const HULL = 4;
export const MESH = 5;
export const HEIGHTFIELD = 6;
/** One triangle of a mesh or a height field, as the narrow phase sees it. Never stored. */
export const TRIANGLE = -1;

/** An entry here declares a type of shape. The type checker then names each place that must handle it. */
export const SHAPE_DEFINITIONS = {
  [SPHERE]: sphere,
  [CAPSULE]: capsule,
  [BOX]: box,
  [CYLINDER]: cylinder,
  [HULL]: hull,
  [MESH]: mesh,
  [HEIGHTFIELD]: heightField,
} satisfies Record<number, PrimitiveDefinition | DataDefinition>;

export const MAX_SHAPE_TYPE = Object.keys(SHAPE_DEFINITIONS).length - 1;

export type StoredShapeType = keyof typeof SHAPE_DEFINITIONS;
type TypesWith<Definition> = {
  [Type in StoredShapeType]: (typeof SHAPE_DEFINITIONS)[Type] extends Definition ? Type : never;
}[StoredShapeType];
export type PrimitiveType = TypesWith<PrimitiveDefinition>;
export type DataType = TypesWith<DataDefinition>;
type ConvexType = TypesWith<ConvexDefinition>;
/** These never reach the code for convex shapes: their triangles do. */
export type SurfaceType = Exclude<StoredShapeType, ConvexType>;
export type RoundType = typeof SPHERE | typeof CAPSULE;

const ORIGIN = new Vector();
const NO_DIGEST = [0, 0];

/**
 * An immutable shape, with the measures that the engine asks of it. Lengths have 20 fractional bits. Its own
 * coordinates are centred on its AABB.
 */
export class Shape {
  readonly type: StoredShapeType | typeof TRIANGLE;
  /** As stored: a primitive's dimensions, or zero for a shape with `data`. */
  readonly size: Vector;
  /** Whether it is a polytope: a box, a hull or a triangle. */
  readonly hasFaces: boolean;
  /** The convex radius: how far the surface lies from the core, a point or a segment. 0 for a shape with edges. */
  readonly radius: number = 0;
  /** Of a capsule's segment, or of a cylinder. */
  readonly halfHeight: number = 0;
  /** Where the centre of its AABB lies in its geometry's frame; for a triangle, in its parent shape. */
  readonly center: Vector;
  readonly isOffCenter: boolean;
  /** Of its AABB. */
  readonly halfExtents: Vector;
  /** Of its bounding sphere. */
  readonly outerRadius: number = 0;
  /** Half the shape's least width; 0 for triangles. */
  readonly thickness: number = 0;
  /** Gaps and overlaps under this do not matter. */
  readonly slop: number = 0;
  /** The radius on which it rolls; 0 if it cannot. */
  readonly rollingRadius: number = 0;
  /** The integers from which a hull, a mesh or a height field is built again, and their digest. */
  readonly data: Float64Array | undefined;
  readonly digest: readonly number[];
  /** How many times more a push moves a typical point of the surface than it would the centre. */
  readonly leverage: number = 0;
  /** The triangles of a mesh or a height field. Every shape without one is convex. */
  readonly surface: Surface | undefined;
  /** Of a hull. Those of the primitives are worked out when needed. */
  readonly solid: Solid | undefined;
  /** A point well inside a convex shape, in its own coordinates. */
  readonly centroid: Vector;
  /** Of a sphere about that point which the shape holds. */
  readonly innerRadius: number = 0;
  private builtPolytope: Polytope | undefined;

  constructor(type: PrimitiveType, size: Vector);
  constructor(type: DataType | typeof TRIANGLE, size: Vector, parts: ShapeParts, data?: Float64Array);
  constructor(
    type: Shape['type'],
    size: Vector,
    parts: ShapeParts = SHAPE_DEFINITIONS[type as PrimitiveType].measure(size),
    data?: Float64Array,
  ) {
    this.type = type;
    this.size = size;
    this.hasFaces = parts.hasFaces;
    this.radius = parts.radius ?? 0;
    this.rollingRadius = parts.rollingRadius ?? 0;
    this.halfHeight = parts.halfHeight ?? 0;
    this.center = parts.center ?? ORIGIN;
    this.isOffCenter = !isZero(this.center);
    this.halfExtents = parts.halfExtents;
    this.outerRadius = parts.outerRadius;
    this.thickness = parts.thickness;
    this.data = data;
    this.digest = data ? digestOf(data) : NO_DIGEST;
    this.surface = parts.surface;
    this.solid = parts.solid;
    this.centroid = parts.solid?.centroid ?? ORIGIN;
    this.innerRadius = parts.innerRadius ?? parts.thickness;
    this.builtPolytope = parts.polytope;
    this.leverage = parts.leverage ?? 4;
    // A thin sheet is still a large thing. Triangles have no inside to be lost in, so only their extent counts.
    const scale = Math.max(this.thickness, divide(this.outerRadius, parts.surface ? 2 : 20));
    this.slop = Math.min(MAX_SLOP, divide(scale, SLOP_PER_THICKNESS));
  }

  /** Only for a shape that has faces. All but a box come with theirs. */
  get polytope(): Polytope {
    this.builtPolytope ??= boxPolytope(this.halfExtents);
    return this.builtPolytope;
  }

  /** The option that set the shape's size, for messages. */
  get sizeField(): string {
    return SHAPE_DEFINITIONS[this.type as StoredShapeType].sizeField;
  }
}

/** Of a shape that has no surface, and is no lone triangle. */
export function convexDefinitionOf({ type }: Shape): ConvexDefinition {
  return SHAPE_DEFINITIONS[type as ConvexType];
}

/** Of a convex shape. */
export function solidOf(shape: Shape): Solid {
  return convexDefinitionOf(shape).solidOf(shape);
}
