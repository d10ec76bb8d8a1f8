import { isZero, length, Vector, vector } from '../../fixed/vector.js';
import { divide, hypotenuse } from '../../fixed/wide.js';
import { MAX_SLOP, SLOP_PER_THICKNESS } from '../constants.js';
import { boxPolytope, type Polytope } from './polytope.js';
import type { Solid } from './solid.js';
import type { Surface } from './surface.js';

// Stored in snapshots. The narrow phase also relies on the order: simpler shapes come first.
export const SPHERE = 0;
export const CAPSULE = 1;
export const BOX = 2;
export const CYLINDER = 3;
export const HULL = 4;
export const MESH = 5;
export const HEIGHTFIELD = 6;
/** One triangle of a mesh or a height field, as the narrow phase sees it. Never stored. */
export const TRIANGLE = 7;

const SIZE_FIELDS = [
  'radius',
  'radius or halfHeight',
  'halfExtents',
  'radius or halfHeight',
  'points',
  'vertices',
  'cellSize or heights',
];

/** What a shape that is not a primitive is made of. */
export interface ShapeParts {
  readonly center: Vector;
  readonly halfExtents: Vector;
  readonly outerRadius: number;
  readonly thickness: number;
  readonly innerRadius?: number;
  readonly data?: Float64Array;
  readonly digest?: readonly number[];
  readonly polytope?: Polytope;
  readonly surface?: Surface;
  readonly solid?: Solid;
}

const ORIGIN = new Vector();
const NO_DIGEST = [0, 0];

/**
 * An immutable shape, with the measures that the engine asks of it. Lengths have 20 fractional bits. Its own
 * coordinates are centred on its bounding box.
 */
export class Shape {
  readonly type: number;
  /** As stored: a box's half extents; a round shape's radius, then its half height; zero for a shape with `data`. */
  readonly size: Vector;
  /** How far the surface lies from a point or a segment; 0 for a shape with edges. */
  readonly radius: number = 0;
  /** Of a capsule's segment, or of a cylinder. */
  readonly halfHeight: number = 0;
  /** Where the middle of the box around the shape lies in its geometry's frame; for a triangle, in its parent shape. */
  readonly center: Vector;
  readonly isOffCenter: boolean;
  /** Of the box around the shape. */
  readonly halfExtents: Vector;
  /** Of the sphere around the shape. */
  readonly outerRadius: number = 0;
  /** Half the shape's least width; 0 for triangles. */
  readonly thickness: number = 0;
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

  constructor(type: number, size: Vector, parts: ShapeParts = measurePrimitive(type, size)) {
    this.type = type;
    this.size = size;
    if (type === SPHERE || type === CAPSULE) this.radius = size.x;
    if (type === SPHERE || type === CAPSULE || type === CYLINDER) {
      this.rollingRadius = size.x;
      this.halfHeight = size.y;
    }
    this.center = parts.center;
    this.isOffCenter = !isZero(parts.center);
    this.halfExtents = parts.halfExtents;
    this.outerRadius = parts.outerRadius;
    this.thickness = parts.thickness;
    this.data = parts.data;
    this.digest = parts.digest ?? NO_DIGEST;
    this.surface = parts.surface;
    this.solid = parts.solid;
    this.centroid = parts.solid?.centroid ?? ORIGIN;
    this.innerRadius = parts.innerRadius ?? parts.thickness;
    this.builtPolytope = parts.polytope;
    this.leverage = type === SPHERE ? 1 : 4;
    // A thin sheet is still a large thing. Triangles have no inside to be lost in, so only their extent counts.
    const scale = Math.max(this.thickness, divide(this.outerRadius, parts.surface ? 2 : 20));
    this.slop = Math.min(MAX_SLOP, divide(scale, SLOP_PER_THICKNESS));
  }

  /** Only for a box, a hull or a triangle. */
  get polytope(): Polytope {
    this.builtPolytope ??= boxPolytope(this.halfExtents);
    return this.builtPolytope;
  }

  /** The option that set the shape's size, for messages. */
  get sizeField(): string {
    return SIZE_FIELDS[this.type];
  }
}

function measurePrimitive(type: number, size: Vector): ShapeParts {
  const { x, y } = size;
  const halfExtents = type === BOX ? size : vector(x, type === CYLINDER ? y : x + y, x);
  return {
    center: ORIGIN,
    halfExtents,
    outerRadius: type === BOX ? length(size) + 1 : type === CYLINDER ? hypotenuse(x, y, 0) + 1 : x + y,
    thickness: Math.min(halfExtents.x, halfExtents.y, halfExtents.z),
  };
}
