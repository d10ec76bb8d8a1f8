import { type Pose, rotateExtents, transformPoint } from '../../fixed/pose.js';
import { add, load, set, shiftBy, store, subtract, Vector, vector } from '../../fixed/vector.js';

/** Past every coordinate, so that an empty AABB takes on whatever it first includes. */
const BEYOND = 0x4000_0000_0000;
const center = new Vector();
const halfExtents = new Vector();

interface ShapeBounds {
  readonly halfExtents: Vector;
  readonly radius: number;
  readonly outerRadius: number;
}

/** An axis-aligned bounding box. In a table it is six columns: `min`, then `max`. */
export class AABB {
  readonly min = new Vector();
  readonly max = new Vector();

  load(data: ArrayLike<number>, at: number): this {
    load(this.min, data, at);
    load(this.max, data, at + 3);
    return this;
  }

  store(data: Float64Array, at: number): void {
    store(data, at, this.min);
    store(data, at + 3, this.max);
  }

  setEmpty(): this {
    set(this.min, BEYOND, BEYOND, BEYOND);
    set(this.max, -BEYOND, -BEYOND, -BEYOND);
    return this;
  }

  setCentered(middle: Vector, half: Vector): this {
    subtract(this.min, middle, half);
    add(this.max, middle, half);
    return this;
  }

  setAroundShape({ halfExtents: half, radius, outerRadius }: ShapeBounds, pose: Pose): this {
    // The rounded part of a shape is as wide at every angle, so only its core is turned.
    const { x, y, z } = rotateExtents(
      halfExtents,
      pose.axes,
      set(halfExtents, half.x - radius, half.y - radius, half.z - radius),
    );
    set(
      halfExtents,
      Math.min(x + radius, outerRadius),
      Math.min(y + radius, outerRadius),
      Math.min(z + radius, outerRadius),
    );
    return this.setCentered(pose.position, halfExtents);
  }

  /** Around an AABB that is given in the frame `pose`. */
  setAroundAABB(local: AABB, pose: Pose): this {
    local.split(center, halfExtents);
    transformPoint(center, pose, center);
    return this.setCentered(center, rotateExtents(halfExtents, pose.axes, halfExtents));
  }

  /** Gives the centre and the half extents. Rounding depends on the size alone, so it is the same at any place. */
  split(middle: Vector, half: Vector): void {
    shiftBy(half, subtract(half, this.max, this.min), -1);
    add(middle, this.min, half);
  }

  /** Like `split`, but the half extents are rounded up, so that they reach every side. */
  enclose(middle: Vector, half: Vector): void {
    const { min, max } = this;
    set(half, Math.ceil((max.x - min.x) / 2), Math.ceil((max.y - min.y) / 2), Math.ceil((max.z - min.z) / 2));
    add(middle, min, half);
  }

  grow(margin: number): this {
    const { min, max } = this;
    set(min, min.x - margin, min.y - margin, min.z - margin);
    set(max, max.x + margin, max.y + margin, max.z + margin);
    return this;
  }

  /** Takes in all that the AABB passes through as it moves by `travel`. */
  sweep({ x, y, z }: Vector): this {
    const { min, max } = this;
    set(min, min.x + Math.min(x, 0), min.y + Math.min(y, 0), min.z + Math.min(z, 0));
    set(max, max.x + Math.max(x, 0), max.y + Math.max(y, 0), max.z + Math.max(z, 0));
    return this;
  }

  include(other: AABB): this {
    const { min, max } = this;
    set(min, Math.min(min.x, other.min.x), Math.min(min.y, other.min.y), Math.min(min.z, other.min.z));
    set(max, Math.max(max.x, other.max.x), Math.max(max.y, other.max.y), Math.max(max.z, other.max.z));
    return this;
  }

  includePoint({ x, y, z }: Vector): this {
    const { min, max } = this;
    set(min, Math.min(min.x, x), Math.min(min.y, y), Math.min(min.z, z));
    set(max, Math.max(max.x, x), Math.max(max.y, y), Math.max(max.z, z));
    return this;
  }

  overlaps(data: ArrayLike<number>, at: number): boolean {
    const { min, max } = this;
    // One branch is mispredicted less often than six.
    const gapX = Math.max(data[at] - max.x, min.x - data[at + 3]);
    const gapY = Math.max(data[at + 1] - max.y, min.y - data[at + 4]);
    const gapZ = Math.max(data[at + 2] - max.z, min.z - data[at + 5]);
    return Math.max(gapX, gapY, gapZ) <= 0;
  }

  meets({ min, max }: AABB): boolean {
    const isPast = min.x > this.max.x || min.y > this.max.y || min.z > this.max.z;
    return !isPast && max.x >= this.min.x && max.y >= this.min.y && max.z >= this.min.z;
  }

  /** Whether the AABB at `at` holds this one, and is nowhere more than `slack` larger. */
  fitsIn(data: Float64Array, at: number, slack: number): boolean {
    const { min, max } = this;
    return (
      isWithin(min.x - data[at], slack) &&
      isWithin(min.y - data[at + 1], slack) &&
      isWithin(min.z - data[at + 2], slack) &&
      isWithin(data[at + 3] - max.x, slack) &&
      isWithin(data[at + 4] - max.y, slack) &&
      isWithin(data[at + 5] - max.z, slack)
    );
  }

  corners(): Vector[] {
    const { min, max } = this;
    return Array.from({ length: 8 }, (_, bits) =>
      vector(bits & 1 ? max.x : min.x, bits & 2 ? max.y : min.y, bits & 4 ? max.z : min.z),
    );
  }
}

function isWithin(gap: number, slack: number): boolean {
  return gap >= 0 && gap <= slack;
}

export function aabbsOverlap(data: Float64Array, a: number, b: number): boolean {
  const gapX = Math.max(data[a] - data[b + 3], data[b] - data[a + 3]);
  const gapY = Math.max(data[a + 1] - data[b + 4], data[b + 1] - data[a + 4]);
  const gapZ = Math.max(data[a + 2] - data[b + 5], data[b + 2] - data[a + 5]);
  return Math.max(gapX, gapY, gapZ) <= 0;
}
