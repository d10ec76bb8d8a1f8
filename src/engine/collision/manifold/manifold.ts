import { type Axes, rotate } from '../../../fixed/pose.js';
import { bitLength, shift, twoTo } from '../../../fixed/rounding.js';
import { copy, load, moveAlong, negate, store, subtract, Vector } from '../../../fixed/vector.js';
import { MAX_POINTS } from '../../tables.js';

/** A point is its position, then the separation there. */
export const POINT_WIDTH = 4;
export const SEPARATION = 3;
/** The most areas in which one pair can touch. Two convex shapes have one. */
export const MAX_MANIFOLDS = 8;
/** Room for the points of two clipped faces, before they are reduced. */
const CAPACITY = 164;
const TOUCHING_WEIGHT = 8;
/** The highest point's grade is less by up to 2^GRADE_BITS. */
const DEEPEST_GRADE = 24;
const GRADE_BITS = 4;

const point = new Vector();
const kept = new Float64Array(MAX_POINTS * POINT_WIDTH);
const flat = new Float64Array(2 * CAPACITY);
const weights = new Float64Array(CAPACITY);

/** Twice the area that a point makes with a line, times the point's weight; negative on the right. */
function weightedArea(start: number, end: number, index: number): number {
  const x = flat[2 * start];
  const y = flat[2 * start + 1];
  return (
    ((flat[2 * end] - x) * (flat[2 * index + 1] - y) - (flat[2 * end + 1] - y) * (flat[2 * index] - x)) * weights[index]
  );
}

/**
 * Where two shapes meet or nearly do. The normal points from A to B. Each point lies on B's surface, and is given from
 * B's centre. A negative separation is an overlap.
 */
export class Manifold {
  readonly normal = new Vector();
  readonly points = new Float64Array(CAPACITY * POINT_WIDTH);
  count = 0;
  /** Whether `reduce` has left points out. Only the groups of a mesh keep this up to date. */
  isReduced = false;
  /** Whether it is a group of a mesh that has points from an edge. */
  isOnRidge = false;

  add(position: Vector, separation: number): void {
    const at = this.count++ * POINT_WIDTH;
    store(this.points, at, position);
    this.points[at + SEPARATION] = separation;
  }

  copy(source: Manifold): this {
    copy(this.normal, source.normal);
    this.count = source.count;
    this.isReduced = source.isReduced;
    for (let at = 0; at < source.count * POINT_WIDTH; at++) this.points[at] = source.points[at];
    return this;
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

  /**
   * Manifold reduction: keeps a deepest point, the one farthest from it, and the two that add the most weighted area. The
   * second need not touch: it catches a face that lands nearly flat. But on a mesh's ridge, the points that bear lie inside
   * the outline of those that hover, so there its distance is weighted too. `swings` is that of the pair.
   */
  reduce(slop: number, swings: number): void {
    if (this.count <= MAX_POINTS) return;
    this.flatten();
    const deepest = this.minSeparation();
    this.weigh(deepest, Math.max(deepest, 0) + shift(slop + swings, 1 / 4), slop);
    const first = this.outermostBelow(deepest + 4 + (slop >> 8));
    const second = this.farthestFrom(first);
    let third = this.farthestBeside(first, second);
    let fourth = this.farthestBeside(second, first);
    let start = first;
    let end = second;
    if (third < 0) {
      third = fourth;
      fourth = -1;
      start = second;
      end = first;
    }
    if (third >= 0 && fourth < 0) {
      // The first two are a side of the outline, so the fourth lies beyond another side of the triangle.
      const one = this.farthestBeside(start, third);
      const other = this.farthestBeside(third, end);
      fourth =
        one < 0 || (other >= 0 && weightedArea(third, end, other) > weightedArea(start, third, one)) ? other : one;
    }
    let keptCount = this.keep(0, first);
    if (third >= 0) keptCount = this.keep(keptCount, third);
    if (second !== first) keptCount = this.keep(keptCount, second);
    if (fourth >= 0) keptCount = this.keep(keptCount, fourth);
    for (let at = 0; at < keptCount * POINT_WIDTH; at++) this.points[at] = kept[at];
    this.count = keptCount;
    this.isReduced = true;
  }

  /** A point counts for more the nearer it is, and for far more if it touches. */
  private weigh(deepest: number, touching: number, slop: number): void {
    let highest = deepest;
    for (let index = 0; index < this.count; index++) highest = Math.max(highest, this.separation(index));
    const scale = twoTo(GRADE_BITS - bitLength(highest - deepest + slop));
    for (let index = 0; index < this.count; index++) {
      const separation = this.separation(index);
      const grade = DEEPEST_GRADE - shift(separation - deepest, scale);
      weights[index] = separation <= touching ? TOUCHING_WEIGHT * grade : grade;
    }
  }

  /**
   * Drops the coordinate nearest to the normal, and scales the others to 12 bits so that weighted areas are small
   * integers.
   */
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
    const scale = twoTo(12 - bitLength(span));
    for (let at = 0; scale < 1 && at < 2 * count; at++) flat[at] = shift(flat[at], scale);
  }

  private outermostBelow(level: number): number {
    let best = -1;
    let bestScore = 0;
    for (let index = 0; index < this.count; index++) {
      // A slanted direction, so that the sides of an upright face do not tie.
      const score = 5 * flat[2 * index] + 3 * flat[2 * index + 1];
      if (this.separation(index) > level || (best >= 0 && score <= bestScore)) continue;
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
      const square = (x * x + y * y) * (this.isOnRidge ? weights[index] * weights[index] : 1);
      if (square <= bestSquare) continue;
      best = index;
      bestSquare = square;
    }
    return best;
  }

  /** The point farthest to the left of the line through two others, or -1 if none lies on that side. */
  private farthestBeside(start: number, end: number): number {
    let best = -1;
    let bestArea = 0;
    for (let index = 0; index < this.count; index++) {
      const area = weightedArea(start, end, index);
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

  /** Puts the points in the order of their separations. Those under `touching` keep the order that they have. */
  sort(touching: number): void {
    const { points } = this;
    for (let index = 1; index < this.count; index++) {
      for (let place = index; place > 0; place--) {
        if (this.separation(place - 1) <= Math.max(this.separation(place), touching)) break;
        for (let part = 0; part < POINT_WIDTH; part++) {
          const at = (place - 1) * POINT_WIDTH + part;
          const earlier = points[at];
          points[at] = points[at + POINT_WIDTH];
          points[at + POINT_WIDTH] = earlier;
        }
      }
    }
  }

  /** For a manifold that has points. */
  deepestIndex(): number {
    let deepest = 0;
    for (let index = 1; index < this.count; index++)
      if (this.separation(index) < this.separation(deepest)) deepest = index;
    return deepest;
  }

  minSeparation(): number {
    return this.separation(this.deepestIndex());
  }

  separation(index: number): number {
    return this.points[index * POINT_WIDTH + SEPARATION];
  }
}

/** Room for the manifolds of any pair. */
export function newManifolds(): readonly Manifold[] {
  return Array.from({ length: MAX_MANIFOLDS }, () => new Manifold());
}
