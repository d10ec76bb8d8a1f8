// Finds how the triangles of a mesh join, whatever their indices say: vertices at the same place are one vertex.
import { bitLength, UNIT_ONE } from '../../fixed/rounding.js';
import { crossUnit, dotUnit, load, normalize, subtract, Vector } from '../../fixed/vector.js';
import { digestNumbers } from '../../state/digest.js';
import { crossDirection } from './polytope.js';

export const NO_NEIGHBOR = -1;
/** Of the triangles that share one edge, only so many are compared. */
const MAX_SHARERS = 32;

const origin = new Vector();
const along = new Vector();
const arm = new Vector();
const normal = new Vector();
const outward = new Vector();

/** An open-addressed table with room for `count` entries. −1 is a free bucket. */
function emptyBuckets(count: number): Int32Array {
  return new Int32Array(2 << bitLength(count)).fill(-1);
}

/** For each vertex, the first one at the same place. */
function weld(vertices: Float64Array): Int32Array {
  const firsts = new Int32Array(vertices.length / 3);
  const buckets = emptyBuckets(firsts.length);
  const digest = new Int32Array(2);
  const coincide = (a: number, b: number): boolean =>
    vertices[a] === vertices[b] && vertices[a + 1] === vertices[b + 1] && vertices[a + 2] === vertices[b + 2];
  for (let vertex = 0; vertex < firsts.length; vertex++) {
    digestNumbers(digest, 0, vertices, 3 * vertex, 3 * vertex + 3);
    let bucket = digest[0] & (buckets.length - 1);
    while (buckets[bucket] >= 0 && !coincide(3 * buckets[bucket], 3 * vertex))
      bucket = (bucket + 1) & (buckets.length - 1);
    if (buckets[bucket] < 0) buckets[bucket] = vertex;
    firsts[vertex] = buckets[bucket];
  }
  return firsts;
}

/**
 * A half-edge is one edge of one triangle. It has the number of the corner at which it starts: 3 × triangle + 0, 1 or
 * 2.
 */
function nextHalfEdge(halfEdge: number): number {
  return halfEdge % 3 === 2 ? halfEdge - 2 : halfEdge + 1;
}

export class MeshAdjacency {
  /** Three welded vertices a triangle. */
  readonly corners: Int32Array;
  /** The triangles that have an area and repeat no earlier one. */
  readonly kept: Int32Array;
  /** For each half-edge, the far vertex of the neighbour, or NO_WING. */
  readonly oppositeVertices: Int32Array;
  private readonly vertices: Float64Array;
  private readonly buckets: Int32Array;
  /** Chains the half-edges that have the same two ends. */
  private readonly sharers: Int32Array;

  constructor(vertices: Float64Array, indices: Float64Array) {
    const firsts = weld(vertices);
    this.vertices = vertices;
    this.corners = new Int32Array(indices).map((index) => firsts[index]);
    this.buckets = emptyBuckets(indices.length);
    this.sharers = new Int32Array(indices.length);
    this.oppositeVertices = new Int32Array(indices.length);
    const kept: number[] = [];
    for (let first = 0; first < indices.length; first += 3) {
      if (!this.loadHalfEdge(first) || this.isRepeat(first)) continue;
      kept.push(first / 3);
      for (let halfEdge = first; halfEdge < first + 3; halfEdge++) {
        const bucket = this.bucketOf(this.corners[halfEdge], this.corners[nextHalfEdge(halfEdge)]);
        this.sharers[halfEdge] = this.buckets[bucket];
        this.buckets[bucket] = halfEdge;
      }
    }
    this.kept = Int32Array.from(kept);
    for (const triangle of kept) {
      for (let halfEdge = 3 * triangle; halfEdge < 3 * triangle + 3; halfEdge++)
        this.oppositeVertices[halfEdge] = this.oppositeVertexOf(halfEdge);
    }
  }

  private bucketOf(from: number, to: number): number {
    const { buckets, corners } = this;
    const mixed = Math.imul(Math.imul(from, 0x9e3779b1) ^ to, 0x85ebca6b);
    let bucket = (mixed ^ (mixed >>> 15)) & (buckets.length - 1);
    while (
      buckets[bucket] >= 0 &&
      (corners[buckets[bucket]] !== from || corners[nextHalfEdge(buckets[bucket])] !== to)
    ) {
      bucket = (bucket + 1) & (buckets.length - 1);
    }
    return bucket;
  }

  private farVertex(halfEdge: number): number {
    return this.corners[nextHalfEdge(nextHalfEdge(halfEdge))];
  }

  /** Sets `origin`, `along` and `normal` for a half-edge. Gives false if its triangle has no area. */
  private loadHalfEdge(halfEdge: number): boolean {
    const { vertices, corners } = this;
    load(origin, vertices, 3 * corners[halfEdge]);
    subtract(along, load(along, vertices, 3 * corners[nextHalfEdge(halfEdge)]), origin);
    return crossDirection(normal, along, subtract(arm, load(arm, vertices, 3 * this.farVertex(halfEdge)), origin));
  }

  private isRepeat(halfEdge: number): boolean {
    let other = this.buckets[this.bucketOf(this.corners[halfEdge], this.corners[halfEdge + 1])];
    for (let count = 0; other >= 0 && count < MAX_SHARERS; other = this.sharers[other], count++) {
      if (this.farVertex(other) === this.farVertex(halfEdge)) return true;
    }
    return false;
  }

  /** Where several triangles meet at an edge, the neighbour is the one that folds farthest towards the front. */
  private oppositeVertexOf(halfEdge: number): number {
    let other = this.buckets[this.bucketOf(this.corners[nextHalfEdge(halfEdge)], this.corners[halfEdge])];
    if (other < 0) return NO_NEIGHBOR;
    let opposite = this.farVertex(other);
    if (this.sharers[other] < 0) return opposite;
    this.loadHalfEdge(halfEdge);
    normalize(along, along);
    crossUnit(outward, along, normal);
    for (let count = 0; other >= 0 && count < MAX_SHARERS; other = this.sharers[other], count++) {
      if (this.foldOf(halfEdge, this.farVertex(other)) > this.foldOf(halfEdge, opposite))
        opposite = this.farVertex(other);
    }
    return opposite;
  }

  /** Grows with the angle of the fold: 0 for flat, and least for the back of the same triangle. */
  private foldOf(halfEdge: number, opposite: number): number {
    if (opposite === this.farVertex(halfEdge)) return -3 * UNIT_ONE;
    subtract(arm, load(arm, this.vertices, 3 * opposite), origin);
    // Crossing with the edge leaves what is square to it, turned by a right angle.
    normalize(arm, crossUnit(arm, arm, along));
    return (dotUnit(arm, outward) < 0 ? 1 : -1) * (UNIT_ONE - dotUnit(arm, normal));
  }
}
