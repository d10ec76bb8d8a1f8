// The convex hull of integer points, as triangles, by Quickhull (Barber, Dobkin and Huhdanpaa, 1996). Whether a point
// lies above a triangle is decided exactly, so duplicate, collinear and coplanar points need no special care.
import { type BigVector, bigCross, bigDot, toBigVector } from '../../fixed/tensor.js';
import { dotUnit, equals, length, subtract, taxicabLength, Vector } from '../../fixed/vector.js';
import { crossDirection } from './polytope.js';

const offset = new Vector();
const otherOffset = new Vector();

/** A triangle of a hull. */
export class Facet {
  /** Counter-clockwise from outside. */
  readonly corners: readonly Vector[];
  /** Across the edge from each corner to the next. */
  readonly neighbors: Facet[] = [];
  readonly normal = new Vector();
  /** The points above it that no other facet has taken, and the highest of them. */
  readonly outside: Vector[] = [];
  farthest: Vector | undefined;
  farthestHeight = 0;
  private knownExactNormal: BigVector | undefined;

  constructor(first: Vector, second: Vector, third: Vector) {
    this.corners = [first, second, third];
    crossDirection(this.normal, subtract(offset, second, first), subtract(otherOffset, third, first));
  }

  /** The normal, as long as twice the area. */
  exactNormal(): BigVector {
    const { corners } = this;
    this.knownExactNormal ??= bigCross(
      toBigVector(subtract(otherOffset, corners[1], corners[0])),
      toBigVector(subtract(otherOffset, corners[2], corners[0])),
    );
    return this.knownExactNormal;
  }

  heightOf(point: Vector): number {
    return dotUnit(subtract(offset, point, this.corners[0]), this.normal);
  }

  /** 1 for a point above the plane, 0 for one in it, and −1 for one below. */
  sideOf(point: Vector): number {
    const height = this.heightOf(point);
    // Each component of the normal is within 2^-22 of the truth.
    if ((Math.abs(height) - 1) * 0x40_0000 > taxicabLength(offset)) return Math.sign(height);
    if (this.corners.includes(point)) return 0;
    return Math.sign(Number(bigDot(this.exactNormal(), toBigVector(offset))));
  }

  take(point: Vector): void {
    const height = this.heightOf(point);
    this.outside.push(point);
    if (this.farthest && height <= this.farthestHeight) return;
    this.farthest = point;
    this.farthestHeight = height;
  }
}

/** The first item with the highest score. */
function bestOf<Item>(items: Iterable<Item>, scoreOf: (item: Item) => number): Item {
  let best: Item | undefined;
  let bestScore = 0;
  for (const item of items) {
    const score = scoreOf(item);
    if (best === undefined || score > bestScore) [best, bestScore] = [item, score];
  }
  return best as Item;
}

function firstTetrahedron(points: readonly Vector[]): Facet[] | undefined {
  const first = bestOf(points, (point) => length(subtract(offset, point, points[0])));
  const second = bestOf(points, (point) => length(subtract(offset, point, first)));
  if (equals(first, second)) return undefined;
  const line = toBigVector(subtract(offset, second, first));
  const areaWith = (point: Vector): number =>
    Math.max(...bigCross(line, toBigVector(subtract(offset, point, first))).map((part) => Math.abs(Number(part))));
  const third = bestOf(points, areaWith);
  const base = new Facet(first, second, third);
  const apex = bestOf(points, (point) => Math.abs(base.sideOf(point)) * (1 + Math.abs(base.heightOf(point))));
  if (areaWith(third) === 0 || base.sideOf(apex) === 0) return undefined;
  const floor = base.sideOf(apex) < 0 ? base : new Facet(first, third, second);
  const horizon = [0, 1, 2].map((edge) => ({ facet: floor, edge }));
  return [floor, ...raiseCone(horizon, apex)];
}

/** Joins a point to a closed loop of edges, each of a facet that stays. */
function raiseCone(horizon: readonly { facet: Facet; edge: number }[], apex: Vector): Facet[] {
  const byStart = new Map<Vector, Facet>();
  for (const { facet, edge } of horizon) {
    const side = new Facet(facet.corners[(edge + 1) % 3], facet.corners[edge], apex);
    side.neighbors[0] = facet;
    facet.neighbors[edge] = side;
    byStart.set(side.corners[0], side);
  }
  for (const side of byStart.values()) {
    const next = byStart.get(side.corners[1]) as Facet;
    side.neighbors[1] = next;
    next.neighbors[2] = side;
  }
  return [...byStart.values()];
}

function assignOutsidePoints(points: readonly Vector[], facets: readonly Facet[]): void {
  for (const point of points) facets.find((facet) => facet.sideOf(point) > 0)?.take(point);
}

/**
 * The hull's triangles, or undefined if the points lie in one plane. The point that stands out most is always added
 * next, so stopping at `maxVertices` leaves a good simplification.
 */
export function quickhull(points: readonly Vector[], maxVertices = points.length): Facet[] | undefined {
  const start = firstTetrahedron(points);
  if (!start) return undefined;
  assignOutsidePoints(points, start);
  const facets = new Set(start);
  // By Euler's formula, V vertices make 2 V − 4 triangles.
  while (facets.size < 2 * maxVertices - 4) {
    const highest = bestOf(facets, (facet) => (facet.farthest ? facet.farthestHeight : -Number.MAX_SAFE_INTEGER));
    const apex = highest.farthest;
    if (!apex) break;
    const seen = new Set([highest]);
    const horizon: { facet: Facet; edge: number }[] = [];
    for (const facet of seen) {
      facets.delete(facet);
      for (const neighbor of facet.neighbors) {
        if (seen.has(neighbor) || neighbor.sideOf(apex) > 0) seen.add(neighbor);
        else horizon.push({ facet: neighbor, edge: neighbor.neighbors.indexOf(facet) });
      }
    }
    const cone = raiseCone(horizon, apex);
    for (const side of cone) facets.add(side);
    for (const facet of seen) assignOutsidePoints(facet.outside, cone);
  }
  return [...facets];
}

/** The vertices at which at least three faces meet. `isCrease` tells whether an edge lies between two faces. */
export function cornersOf(facets: readonly Facet[], isCrease: (facet: Facet, neighbor: Facet) => boolean): Vector[] {
  const creaseCounts = new Map<Vector, number>();
  for (const facet of facets) {
    facet.corners.forEach((corner, edge) => {
      if (isCrease(facet, facet.neighbors[edge])) creaseCounts.set(corner, (creaseCounts.get(corner) ?? 0) + 1);
    });
  }
  const corners = [...creaseCounts].filter(([, count]) => count >= 3).map(([corner]) => corner);
  return corners.sort((a, b) => a.x - b.x || a.y - b.y || a.z - b.z);
}

/** The corner of `neighbor` that is not on the edge that it shares with `facet`. */
export function farCorner(facet: Facet, neighbor: Facet): Vector {
  return neighbor.corners[(neighbor.neighbors.indexOf(facet) + 2) % 3];
}
