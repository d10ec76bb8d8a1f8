import { type Axes, rotate } from '../../fixed/pose.js';
import { bitLength, shift, twoTo } from '../../fixed/rounding.js';
import { load, moveAlong, negate, store, subtract, Vector } from '../../fixed/vector.js';
import { MOST_POINTS } from '../tables.js';

/** A point is its position, then the separation there. */
export const POINT_WIDTH = 4;
export const SEPARATION = 3;
/** Room for the points of two clipped faces, before they are reduced. */
const CAPACITY = 160;

const point = new Vector();
const kept = new Float64Array(MOST_POINTS * POINT_WIDTH);
const flat = new Float64Array(2 * CAPACITY);

/**
 * Where two shapes meet or nearly do. The normal points from A to B. Each point lies on B's surface, and is given from
 * B's centre. A negative separation is an overlap.
 */
export class Manifold {
  readonly normal = new Vector();
  readonly points = new Float64Array(CAPACITY * POINT_WIDTH);
  count = 0;

  add(position: Vector, separation: number): void {
    const at = this.count++ * POINT_WIDTH;
    store(this.points, at, position);
    this.points[at + SEPARATION] = separation;
  }

  rotatePoints(axes: Axes): void {
    for (let at = 0; at < this.count * POINT_WIDTH; at += POINT_WIDTH) {
      store(this.points, at, rotate(point, axes, load(point, this.points, at)));
    }
  }

  /** Turns a manifold of (B, A) into one of (A, B). `offset` goes from A's centre to B's. */
  swapSides(offset: Vector): void {
    negate(this.normal, this.normal);
    for (let at = 0; at < this.count * POINT_WIDTH; at += POINT_WIDTH) {
      subtract(point, load(point, this.points, at), offset);
      store(this.points, at, moveAlong(point, point, this.normal, this.points[at + SEPARATION]));
    }
  }

  /** Keeps four points that span the most area, starting from a deepest one. Depths within `tolerance` count as equal. */
  reduce(tolerance: number): void {
    if (this.count <= MOST_POINTS) return;
    this.flatten();
    const first = this.outermostOfDeepest(tolerance);
    const second = this.farthestFrom(first);
    const third = this.farthestBeside(first, second, 1);
    const fourth = this.farthestBeside(first, second, -1);
    let keptCount = this.keep(0, first);
    if (third >= 0) keptCount = this.keep(keptCount, third);
    if (second !== first) keptCount = this.keep(keptCount, second);
    if (fourth >= 0) keptCount = this.keep(keptCount, fourth);
    for (let at = 0; at < keptCount * POINT_WIDTH; at++) this.points[at] = kept[at];
    this.count = keptCount;
  }

  /** Drops the coordinate nearest to the normal, and scales the others to 24 bits so that areas are exact. */
  private flatten(): void {
    const { points, normal, count } = this;
    const largest = Math.max(Math.abs(normal.x), Math.abs(normal.y), Math.abs(normal.z));
    const across = Math.abs(normal.x) === largest ? 1 : 0;
    const along = Math.abs(normal.x) === largest || Math.abs(normal.y) === largest ? 2 : 1;
    let span = 0;
    for (let index = 0, at = 0; index < count; index++, at += POINT_WIDTH) {
      flat[2 * index] = points[at + across] - points[across];
      flat[2 * index + 1] = points[at + along] - points[along];
      span = Math.max(span, Math.abs(flat[2 * index]), Math.abs(flat[2 * index + 1]));
    }
    const scale = twoTo(24 - bitLength(span));
    for (let at = 0; scale < 1 && at < 2 * count; at++) flat[at] = shift(flat[at], scale);
  }

  private outermostOfDeepest(tolerance: number): number {
    let deepest = this.points[SEPARATION];
    for (let index = 1; index < this.count; index++) deepest = Math.min(deepest, this.separation(index));
    let best = -1;
    let bestScore = 0;
    for (let index = 0; index < this.count; index++) {
      // A slanted direction, so that the sides of an upright face do not tie.
      const score = 5 * flat[2 * index] + 3 * flat[2 * index + 1];
      if (this.separation(index) > deepest + tolerance || (best >= 0 && score <= bestScore)) continue;
      best = index;
      bestScore = score;
    }
    return best;
  }

  private farthestFrom(origin: number): number {
    let best = origin;
    let bestSquare = 0;
    for (let index = 0; index < this.count; index++) {
      const x = flat[2 * index] - flat[2 * origin];
      const y = flat[2 * index + 1] - flat[2 * origin + 1];
      if (x * x + y * y <= bestSquare) continue;
      best = index;
      bestSquare = x * x + y * y;
    }
    return best;
  }

  /** The point farthest to one side of the line through two others, or -1 if none lies on that side. */
  private farthestBeside(start: number, end: number, side: number): number {
    const lineX = flat[2 * end] - flat[2 * start];
    const lineY = flat[2 * end + 1] - flat[2 * start + 1];
    let best = -1;
    let bestArea = 0;
    for (let index = 0; index < this.count; index++) {
      const area =
        side * (lineX * (flat[2 * index + 1] - flat[2 * start + 1]) - lineY * (flat[2 * index] - flat[2 * start]));
      if (area <= bestArea) continue;
      best = index;
      bestArea = area;
    }
    return best;
  }

  private keep(place: number, index: number): number {
    for (let at = 0; at < POINT_WIDTH; at++) kept[place * POINT_WIDTH + at] = this.points[index * POINT_WIDTH + at];
    return place + 1;
  }

  separation(index: number): number {
    return this.points[index * POINT_WIDTH + SEPARATION];
  }
}
