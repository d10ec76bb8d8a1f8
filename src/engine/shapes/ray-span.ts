// A ray against a convex shape, by Cyrus–Beck clipping (1978): the ray is cut down to its span inside each bounding
// plane or round surface in turn. All is in the shape's own coordinates.
import { bitLength, twoTo, UNIT_ONE } from '../../fixed/rounding.js';
import {
  component,
  copy,
  dotUnit,
  length,
  moveAlong,
  negate,
  normalize,
  set,
  setComponent,
  Vector,
} from '../../fixed/vector.js';
import { hypotenuse, multiplyDivide, squareRoot } from '../../fixed/wide.js';

/** Past the far side of every shape, for a ray that starts near it. */
const FAR = 0x100_0000_0000;

const slabNormal = new Vector();
const offset = new Vector();
const across = new Vector();
const nearest = new Vector();

/** gap ÷ rate, held to ±FAR. `rate` is a component of a unit, and not 0. */
function distanceToCover(gap: number, rate: number): number {
  if (Math.abs(gap) >= Math.abs(rate) * (FAR / UNIT_ONE)) return gap > 0 === rate > 0 ? FAR : -FAR;
  return multiplyDivide(gap, UNIT_ONE, rate);
}

/** √(radius² − distance²): half the chord that passes a circle's centre at this distance. */
function halfChord(radius: number, distance: number): number {
  const scale = twoTo(Math.max(0, bitLength(radius) - 26));
  return squareRoot(multiplyDivide(radius - distance, radius + distance, scale * scale)) * scale;
}

export class RaySpan {
  readonly origin = new Vector();
  readonly direction = new Vector();
  /** The distances between which the ray is inside all that has clipped it. */
  enter = 0;
  exit = 0;
  /** Of the surface where it enters. */
  readonly normal = new Vector();

  get isEmpty(): boolean {
    return this.enter > this.exit;
  }

  set(origin: Vector, direction: Vector): this {
    copy(this.origin, origin);
    copy(this.direction, direction);
    return this.reset();
  }

  /** Undoes all clipping. */
  reset(): this {
    this.enter = -FAR;
    this.exit = FAR;
    return this;
  }

  /** Keeps normal · p ≤ level. */
  clipToPlane(normal: Vector, level: number): void {
    this.clipByHeight(normal, dotUnit(this.origin, normal) - level, dotUnit(this.direction, normal));
  }

  /** Keeps |p[axis]| ≤ half. */
  clipToSlab(axis: number, half: number): void {
    for (let side = -1; side <= 1; side += 2) {
      setComponent(set(slabNormal, 0, 0, 0), axis, side * UNIT_ONE);
      this.clipByHeight(slabNormal, side * component(this.origin, axis) - half, side * component(this.direction, axis));
    }
  }

  /** Keeps |p − (0, centerY, 0)| ≤ radius. */
  clipToSphere(centerY: number, radius: number): void {
    const { x, y, z } = this.origin;
    this.clipToRound(set(offset, x, y - centerY, z), this.direction, UNIT_ONE, radius);
  }

  /** Keeps x² + z² ≤ radius²: an endless cylinder along Y. */
  clipToTube(radius: number): void {
    const { origin, direction } = this;
    set(offset, origin.x, 0, origin.z);
    if (normalize(across, set(across, direction.x, 0, direction.z))) {
      this.clipToRound(offset, across, hypotenuse(direction.x, direction.z, 0), radius);
    } else if (length(offset) > radius) this.makeEmpty();
  }

  private makeEmpty(): void {
    this.exit = -FAR - 1;
  }

  /** `height` is that of the origin above a plane, and `rate` how the ray gains height. */
  private clipByHeight(normal: Vector, height: number, rate: number): void {
    if (rate === 0) {
      if (height > 0) this.makeEmpty();
      return;
    }
    const distance = distanceToCover(-height, rate);
    if (rate > 0) this.exit = Math.min(this.exit, distance);
    else if (distance > this.enter) {
      this.enter = distance;
      copy(this.normal, normal);
    }
  }

  /** To a sphere about 0, for a ray from `start` that covers `rate` along the unit `direction`. */
  private clipToRound(start: Vector, direction: Vector, rate: number, radius: number): void {
    const middle = -dotUnit(start, direction);
    const missedBy = length(moveAlong(nearest, start, direction, middle));
    if (missedBy > radius) {
      this.makeEmpty();
      return;
    }
    const half = halfChord(radius, missedBy);
    const enter = distanceToCover(middle - half, rate);
    this.exit = Math.min(this.exit, distanceToCover(middle + half, rate));
    if (enter <= this.enter) return;
    this.enter = enter;
    if (!normalize(this.normal, moveAlong(nearest, nearest, direction, -half))) negate(this.normal, direction);
  }
}
