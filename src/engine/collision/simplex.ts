// Up to four points of the set of differences, small shape less large, and the part of them nearest to the origin.
import { bitLength, shift, twoTo } from '../../fixed/rounding.js';
import {
  add,
  copy,
  dotUnit,
  largestComponent,
  negate,
  normalize,
  scaleByRatio,
  shiftBy,
  subtract,
  Vector,
} from '../../fixed/vector.js';
import type { ConvexFrame } from './placed-convex.js';
import { dotSign, wideCross } from './predicates.js';

const backward = new Vector();

/** A difference of two support points, zoomed. */
export class Corner {
  readonly point = new Vector();
  readonly onLarge = new Vector();
  readonly onSmall = new Vector();

  /** Becomes the difference that is least along a unit. */
  setLowest({ large, small, zoom }: ConvexFrame, normal: Vector): this {
    large.support(this.onLarge, normal, zoom);
    subtract(this.point, small.support(this.onSmall, negate(backward, normal), zoom), this.onLarge);
    return this;
  }

  copy(source: Corner): void {
    copy(this.point, source.point);
    copy(this.onLarge, source.onLarge);
    copy(this.onSmall, source.onSmall);
  }
}

/** From the newest corner to each older one. */
const edges = [new Vector(), new Vector(), new Vector()];
/** Newest corner × edge. */
const moments = [new Vector(), new Vector(), new Vector()];
/** Edge × next edge. */
const normals = [new Vector(), new Vector(), new Vector()];
const scratch = new Vector();
const unit = new Vector();
/** One for each corner, then their sum. */
const weights = new Float64Array(4);
const TOTAL = 3;
const exponents = new Int32Array(3);

function addShare(out: Vector, span: Vector, corner: number): void {
  // As many digits as the span needs, and no more, so that the products are mostly narrow.
  const scale = twoTo(Math.min(0, bitLength(largestComponent(span)) + 2 - bitLength(weights[TOTAL])));
  add(out, out, scaleByRatio(span, span, shift(weights[corner], scale), shift(weights[TOTAL], scale)));
}

export class Simplex {
  readonly corners = [new Corner(), new Corner(), new Corner(), new Corner()];
  count = 0;
  /** From the origin to the nearest point, at any scale; zero if that is the origin. */
  readonly direction = new Vector();

  /** Keeps the corners around the point nearest to the origin, which the newest is among. All four stay if they hold it. */
  reduce(): void {
    const older = this.count - 1;
    const newest = this.corners[older].point;
    let leadsNearer = 0;
    for (let index = 0; index < older; index++) {
      subtract(edges[index], this.corners[index].point, newest);
      if (dotSign(newest, edges[index]) < 0) leadsNearer |= 1 << index;
    }
    if (leadsNearer === 0) {
      copy(this.direction, newest);
      this.keep(0);
      return;
    }
    for (let index = 0; index < older; index++) wideCross(moments[index], newest, edges[index]);
    // A bit for each edge that has the origin on the side of a triangle that it borders.
    let facesOwn = 0;
    let facesPrevious = 0;
    for (let index = 0; index < (older === 3 ? 3 : older - 1); index++) {
      const next = (index + 1) % 3;
      wideCross(normals[index], edges[index], edges[next]);
      if (dotSign(normals[index], moments[index]) > 0) facesOwn |= 1 << index;
      if (dotSign(normals[index], moments[next]) < 0) facesPrevious |= 1 << next;
    }
    const nearestEdges = leadsNearer & ~facesOwn & ~facesPrevious;
    if (nearestEdges === 0) this.keepTriangle(facesOwn & ((facesPrevious >> 1) | (facesPrevious << 2)));
    else {
      const index = 31 - Math.clz32(nearestEdges);
      wideCross(this.direction, edges[index], moments[index]);
      this.keep(1 << index);
    }
  }

  /** `overOrigin` has a bit for each triangle that the origin lies straight above or below. */
  private keepTriangle(overOrigin: number): void {
    const newest = this.corners[this.count - 1].point;
    let chosen = this.count === 3 ? 0 : -1;
    const inward = this.count === 3 ? 0 : dotSign(normals[0], edges[2]);
    for (let index = 0; index < 3 && this.count === 4; index++) {
      if (dotSign(normals[index], newest) * inward < 0) continue;
      if (chosen < 0 || (overOrigin >> index) & 1) chosen = index;
    }
    if (chosen < 0) return;
    const side = dotSign(normals[chosen], newest);
    this.direction.x = side * normals[chosen].x;
    this.direction.y = side * normals[chosen].y;
    this.direction.z = side * normals[chosen].z;
    this.keep((1 << chosen) | (1 << ((chosen + 1) % 3)));
  }

  /** Keeps the newest corner, and the older ones whose bits are set. */
  private keep(mask: number): void {
    const { corners, count } = this;
    this.count = 0;
    for (let index = 0; index < count; index++) {
      if (index < count - 1 && ((mask >> index) & 1) === 0) continue;
      const kept = corners[index];
      corners[index] = corners[this.count];
      corners[this.count++] = kept;
    }
  }

  /** The shapes' points that go with the place where the line along `normal` meets up to three corners. */
  findPoints(onLarge: Vector, onSmall: Vector, normal: Vector): void {
    const { corners, count } = this;
    if (count === 2) {
      normalize(unit, subtract(scratch, corners[1].point, corners[0].point));
      weights[0] = Math.max(dotUnit(corners[1].point, unit), 0);
      weights[1] = Math.max(-dotUnit(corners[0].point, unit), 0);
    } else if (count === 3) this.weighTriangle(normal);
    weights[TOTAL] = count === 1 ? 0 : weights[0] + weights[1] + (count === 3 ? weights[2] : 0);
    copy(onLarge, corners[0].onLarge);
    copy(onSmall, corners[0].onSmall);
    for (let index = 1; index < count && weights[TOTAL] > 0; index++) {
      addShare(onLarge, subtract(scratch, corners[index].onLarge, corners[0].onLarge), index);
      addShare(onSmall, subtract(scratch, corners[index].onSmall, corners[0].onSmall), index);
    }
  }

  /** Each corner's weight is the area, seen along `normal`, that the origin makes with the other two. */
  private weighTriangle(normal: Vector): void {
    const { corners } = this;
    for (let index = 0; index < 3; index++) {
      exponents[index] = wideCross(moments[index], corners[(index + 1) % 3].point, corners[(index + 2) % 3].point);
    }
    const exponent = Math.max(exponents[0], exponents[1], exponents[2]) + 1;
    for (let index = 0; index < 3; index++) {
      weights[index] = dotUnit(shiftBy(scratch, moments[index], exponents[index] - exponent), normal);
    }
    const winding = weights[0] + weights[1] + weights[2] < 0 ? -1 : 1;
    for (let index = 0; index < 3; index++) weights[index] = Math.max(winding * weights[index], 0);
  }
}
