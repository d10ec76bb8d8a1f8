// GJK (Gilbert, Johnson and Keerthi, 1988): the point of the Minkowski difference, small shape less large, that is
// nearest to the origin. The simplex is reduced by its Voronoi regions, with exact predicates.
import { UNIT_ONE } from '../../../fixed/rounding.js';
import {
  copy,
  dotUnit,
  negate,
  normalize,
  set,
  setComponent,
  shiftBy,
  subtract,
  Vector,
} from '../../../fixed/vector.js';
import { divide, sumUnitProducts } from '../../../fixed/wide.js';
import type { ConvexFrame } from './convex-frame.js';
import { componentBits, dotSign, rescale, wideCross } from './predicates.js';

/** Zoomed units. A search ends when it can gain no more than this. */
export const GJK_TOLERANCE = 2;
/** Only a cylinder kilometres across needs half as many. */
const MAX_STEPS = 64;

const backward = new Vector();
const step = new Vector();

/** A support point of the Minkowski difference, zoomed, with the point of each shape that it comes from. */
export class SupportPoint {
  readonly point = new Vector();
  readonly onLarge = new Vector();
  readonly onSmall = new Vector();

  /** Becomes the difference that is least along a unit. */
  setLowest({ large, small, zoom }: ConvexFrame, normal: Vector): this {
    large.support(this.onLarge, normal, zoom);
    subtract(this.point, small.support(this.onSmall, negate(backward, normal), zoom), this.onLarge);
    return this;
  }

  copy(source: SupportPoint): void {
    copy(this.point, source.point);
    copy(this.onLarge, source.onLarge);
    copy(this.onSmall, source.onSmall);
  }
}

/** From the newest vertex to each older one. */
const edges = [new Vector(), new Vector(), new Vector()];
/** Newest vertex × edge. */
const moments = [new Vector(), new Vector(), new Vector()];
/** Edge × next edge. */
const normals = [new Vector(), new Vector(), new Vector()];
const scratch = new Vector();
const unit = new Vector();
/** One for each vertex. */
const weights = new Vector();
const exponents = new Int32Array(3);

/** Turns the last two weights into shares of the sum, with 24 fractional bits. */
function normalizeWeights(): void {
  const { x, y, z } = rescale(weights, weights, 26);
  const total = Math.max(x + y + z, 1);
  weights.y = divide(y * UNIT_ONE, total);
  weights.z = divide(z * UNIT_ONE, total);
}

function blend(out: Vector, first: Vector, second: Vector, third: Vector): void {
  out.x = first.x + sumUnitProducts(second.x - first.x, third.x - first.x, 0, weights.y, weights.z, 0);
  out.y = first.y + sumUnitProducts(second.y - first.y, third.y - first.y, 0, weights.y, weights.z, 0);
  out.z = first.z + sumUnitProducts(second.z - first.z, third.z - first.z, 0, weights.y, weights.z, 0);
}

export class Simplex {
  readonly vertices = [new SupportPoint(), new SupportPoint(), new SupportPoint(), new SupportPoint()];
  count = 0;
  /** From the origin to the nearest point, at any scale; zero if that is the origin. */
  readonly direction = new Vector();

  /**
   * Keeps the vertices around the point nearest to the origin, which the newest is among. All four stay if they hold
   * it.
   */
  reduce(): void {
    const older = this.count - 1;
    const newest = this.vertices[older].point;
    let leadsNearer = 0;
    for (let index = 0; index < older; index++) {
      subtract(edges[index], this.vertices[index].point, newest);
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
    const newest = this.vertices[this.count - 1].point;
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

  /** Keeps the newest vertex, and the older ones whose bits are set. */
  private keep(mask: number): void {
    const { vertices, count } = this;
    this.count = 0;
    for (let index = 0; index < count; index++) {
      if (index < count - 1 && ((mask >> index) & 1) === 0) continue;
      const kept = vertices[index];
      vertices[index] = vertices[this.count];
      vertices[this.count++] = kept;
    }
  }

  /**
   * The shapes' points, by the barycentric weights of the place where the line along `normal` meets up to three
   * vertices.
   */
  findWitnessPoints(onLarge: Vector, onSmall: Vector, normal: Vector): void {
    const { vertices, count } = this;
    const first = vertices[0];
    const second = vertices[Math.min(1, count - 1)];
    const third = vertices[count - 1];
    if (count === 3) this.setBarycentricWeights(normal);
    else if (normalize(unit, subtract(scratch, second.point, first.point))) {
      set(weights, Math.max(dotUnit(second.point, unit), 0), Math.max(0 - dotUnit(first.point, unit), 0), 0);
    } else set(weights, 1, 0, 0);
    normalizeWeights();
    blend(onLarge, first.onLarge, second.onLarge, third.onLarge);
    blend(onSmall, first.onSmall, second.onSmall, third.onSmall);
  }

  /** Each vertex's weight is the area, seen along `normal`, that the origin makes with the other two. */
  private setBarycentricWeights(normal: Vector): void {
    const { vertices } = this;
    let bits = 0;
    for (let index = 0; index < 3; index++) {
      exponents[index] = wideCross(moments[index], vertices[(index + 1) % 3].point, vertices[(index + 2) % 3].point);
      bits = Math.max(bits, exponents[index] + componentBits(moments[index]));
    }
    for (let index = 0; index < 3; index++) {
      setComponent(weights, index, dotUnit(shiftBy(scratch, moments[index], exponents[index] + 27 - bits), normal));
    }
    if (weights.x + weights.y + weights.z < 0) negate(weights, weights);
    set(weights, Math.max(weights.x, 0), Math.max(weights.y, 0), Math.max(weights.z, 0));
  }
}

/** Gives true, and sets the normal, if the cores are apart. Otherwise the simplex holds the origin. */
export function gjk(normal: Vector, simplex: Simplex, frame: ConvexFrame): boolean {
  const { vertices, direction } = simplex;
  if (!normalize(normal, negate(normal, frame.large.center))) set(normal, 0, UNIT_ONE, 0);
  copy(direction, vertices[0].setLowest(frame, normal).point);
  simplex.count = 1;
  for (let steps = 0; normalize(normal, direction); steps++) {
    const { point } = vertices[simplex.count].setLowest(frame, normal);
    for (let index = 0; index < simplex.count; index++) {
      if (dotUnit(subtract(step, point, vertices[index].point), normal) >= -GJK_TOLERANCE) return true;
    }
    if (steps === MAX_STEPS || dotSign(direction, step) >= 0) return true;
    simplex.count++;
    simplex.reduce();
    if (simplex.count === 4) break;
  }
  return false;
}
