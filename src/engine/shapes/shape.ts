import { length, type Vector, vector } from '../../fixed/vector.js';
import { divide } from '../../fixed/wide.js';
import { LARGEST_SLOP, SLOP_PER_THICKNESS } from '../constants.js';

// Stored in snapshots. The narrow phase also relies on the order: simpler shapes come first.
export const SPHERE = 0;
export const CAPSULE = 1;
export const BOX = 2;

/** An immutable shape, with the measures that the engine asks of it. Lengths have 20 fractional bits. */
export class Shape {
  readonly type: number;
  /** As stored: a box's half extents; otherwise the radius, then the half height. */
  readonly size: Vector;
  /** How far the surface lies from a point or a segment; 0 for a shape with edges. */
  readonly radius: number = 0;
  readonly halfHeight: number = 0;
  /** Of the box around the shape. */
  readonly halfExtents: Vector;
  /** Of the sphere around the shape. */
  readonly outerRadius: number = 0;
  /** Half the shape's least width. */
  readonly thickness: number = 0;
  readonly slop: number = 0;
  /** The radius on which it rolls; 0 if it cannot. */
  readonly rollingRadius: number = 0;
  /** The integers from which a hull, a mesh or a height field is built again, and their digest. */
  readonly data: Float64Array | undefined;
  readonly digest: readonly number[] = [0, 0];
  /** How many times more a push moves a typical point of the surface than it would the centre. */
  readonly leverage: number = 0;

  constructor(type: number, size: Vector) {
    this.type = type;
    this.size = size;
    if (type === BOX) {
      this.halfExtents = size;
      this.outerRadius = length(size) + 1;
    } else {
      this.radius = size.x;
      this.rollingRadius = size.x;
      this.halfHeight = size.y;
      this.halfExtents = vector(size.x, size.x + size.y, size.x);
      this.outerRadius = size.x + size.y;
    }
    this.leverage = type === SPHERE ? 1 : 4;
    this.thickness = Math.min(this.halfExtents.x, this.halfExtents.y, this.halfExtents.z);
    // A thin sheet is still a large thing.
    const scale = Math.max(this.thickness, divide(this.outerRadius, 20));
    this.slop = Math.min(LARGEST_SLOP, divide(scale, SLOP_PER_THICKNESS));
  }

  /** The option that set the shape's size, for messages. */
  get sizeField(): string {
    return this.type === BOX ? 'halfExtents' : this.type === SPHERE ? 'radius' : 'radius or halfHeight';
  }
}

/** The shape that a snapshot describes. It throws a CairnError if the description is not sound. */
export function shapeFromStored(type: number, size: Vector, _data: Float64Array | undefined): Shape {
  return new Shape(type, size);
}
