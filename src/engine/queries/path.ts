import { localPoint, type Pose, unrotate } from '../../fixed/pose.js';
import { bitLength, FIXED_ONE, twoTo, UNIT_ONE } from '../../fixed/rounding.js';
import { add, copy, extentAlong, length, normalize, scaleByRatio, set, Vector, vector } from '../../fixed/vector.js';
import type { Region } from '../collision/broadphase/bvh.js';
import type { AABB } from '../shapes/aabb.js';

/** In place of a distance. */
export const MISS = -1;
/** Longer than any line through the world. */
export const ENDLESS = 0x2000_0000_0000;
/** 2 mm: more than rounding can put a hit outside its shape's bounds, at short range. */
export const BOUNDS_SLACK = FIXED_ONE / 512;
/** An AABB is scaled down to this many bits, so that its products with a direction are exact. */
const AABB_BITS = 26;

const step = new Vector();

/** What a query sweeps: an AABB that moves in a straight line. A ray has no width, and an overlap no length. */
export class Path implements Region {
  readonly origin = new Vector();
  readonly direction = vector(UNIT_ONE, 0, 0);
  readonly halfExtents = new Vector();
  /** How far it is still worth searching. A query for the nearest hit shortens this as it goes. */
  reach = 0;
  /** The direction with as many bits as it was given, so that a long ray stays on its line. */
  private readonly heading = vector(UNIT_ONE, 0, 0);
  private headingLength = UNIT_ONE;

  /** `heading` is in any format under 2^48, and not zero. */
  aim(origin: Vector, heading: Vector, reach: number): this {
    copy(this.origin, origin);
    this.headingLength = length(copy(this.heading, heading));
    normalize(this.direction, heading);
    set(this.halfExtents, 0, 0, 0);
    this.reach = reach;
    return this;
  }

  /** Stands still, and covers an AABB. */
  cover(aabb: AABB): this {
    aabb.enclose(this.origin, this.halfExtents);
    this.reach = 0;
    return this;
  }

  /** Takes in all of another path, as seen from `frame`. Only for searching. */
  setLocal(source: Path, frame: Pose): this {
    const { halfExtents } = source;
    const { x, y, z } = frame.axes;
    localPoint(this.origin, frame, source.origin);
    unrotate(this.direction, frame.axes, source.direction);
    set(this.halfExtents, extentAlong(halfExtents, x), extentAlong(halfExtents, y), extentAlong(halfExtents, z));
    this.reach = source.reach;
    return this;
  }

  pointAt(out: Vector, distance: number): Vector {
    return add(out, this.origin, scaleByRatio(step, this.heading, distance, this.headingLength));
  }

  /** SAT for a segment and an AABB. It errs only towards true, by more the farther the AABB is. */
  overlaps(data: ArrayLike<number>, at: number): boolean {
    const { origin, direction, halfExtents } = this;
    // All lengths are doubled, which spares halving the AABB.
    let x = data[at] + data[at + 3] - 2 * origin.x;
    let y = data[at + 1] + data[at + 4] - 2 * origin.y;
    let z = data[at + 2] + data[at + 5] - 2 * origin.z;
    let halfX = data[at + 3] - data[at] + 2 * halfExtents.x;
    let halfY = data[at + 4] - data[at + 1] + 2 * halfExtents.y;
    let halfZ = data[at + 5] - data[at + 2] + 2 * halfExtents.z;
    const span = Math.abs(x) + Math.abs(y) + Math.abs(z) + halfX + halfY + halfZ;
    const slack = 2 * BOUNDS_SLACK + Math.floor(span / 0x8_0000);
    const scale = span < 1 << AABB_BITS ? 1 : twoTo(AABB_BITS - bitLength(span));
    x = Math.floor(x * scale);
    y = Math.floor(y * scale);
    z = Math.floor(z * scale);
    halfX = Math.ceil((halfX + slack) * scale);
    halfY = Math.ceil((halfY + slack) * scale);
    halfZ = Math.ceil((halfZ + slack) * scale);
    const reach = Math.min(Math.ceil(2 * this.reach * scale), 2 << AABB_BITS);
    const { x: alongX, y: alongY, z: alongZ } = direction;
    return (
      Math.abs(2 * UNIT_ONE * x - reach * alongX) <= 2 * UNIT_ONE * halfX + reach * Math.abs(alongX) &&
      Math.abs(2 * UNIT_ONE * z - reach * alongZ) <= 2 * UNIT_ONE * halfZ + reach * Math.abs(alongZ) &&
      Math.abs(2 * UNIT_ONE * y - reach * alongY) <= 2 * UNIT_ONE * halfY + reach * Math.abs(alongY) &&
      Math.abs(y * alongZ - z * alongY) <= halfY * Math.abs(alongZ) + halfZ * Math.abs(alongY) &&
      Math.abs(z * alongX - x * alongZ) <= halfZ * Math.abs(alongX) + halfX * Math.abs(alongZ) &&
      Math.abs(x * alongY - y * alongX) <= halfX * Math.abs(alongY) + halfY * Math.abs(alongX)
    );
  }

  /** Whether the AABB at `first` seems to come before that at `second`. It orders the search, and affects no result. */
  meetsSooner(data: ArrayLike<number>, first: number, second: number): boolean {
    const { x, y, z } = this.direction;
    const axis = Math.abs(x) >= Math.max(Math.abs(y), Math.abs(z)) ? 0 : Math.abs(y) >= Math.abs(z) ? 1 : 2;
    const isBefore = data[first + axis] + data[first + axis + 3] < data[second + axis] + data[second + axis + 3];
    return isBefore === (axis === 0 ? x : axis === 1 ? y : z) > 0;
  }
}
