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

/** An open-addressed table with room for `count` entries. −1 is a free slot. */
function emptySlots(count: number): Int32Array {
  return new Int32Array(2 << bitLength(count)).fill(-1);
}

/** For each vertex, the first one at the same place. */
function weld(vertices: Float64Array): Int32Array {
  const firsts = new Int32Array(vertices.length / 3);
  const slots = emptySlots(firsts.length);
  const digest = new Int32Array(2);
  const coincide = (a: number, b: number): boolean =>
    vertices[a] === vertices[b] && vertices[a + 1] === vertices[b + 1] && vertices[a + 2] === vertices[b + 2];
  for (let vertex = 0; vertex < firsts.length; vertex++) {
    digestNumbers(digest, 0, vertices, 3 * vertex, 3 * vertex + 3);
    let slot = digest[0] & (slots.length - 1);
    while (slots[slot] >= 0 && !coincide(3 * slots[slot], 3 * vertex)) slot = (slot + 1) & (slots.length - 1);
    if (slots[slot] < 0) slots[slot] = vertex;
    firsts[vertex] = slots[slot];
  }
  return firsts;
}

/** A side is one edge of one triangle. It has the number of the corner at which it starts: 3 × triangle + 0, 1 or 2. */
function nextHalfEdge(side: number): number {
  return side % 3 === 2 ? side - 2 : side + 1;
}

export class MeshAdjacency {
  /** Three welded vertices a triangle. */
  readonly corners: Int32Array;
  /** The triangles that have an area and repeat no earlier one. */
  readonly kept: Int32Array;
  /** For each side, the far vertex of the neighbour, or NO_WING. */
  readonly oppositeVertices: Int32Array;
  private readonly vertices: Float64Array;
  private readonly slots: Int32Array;
  /** Chains the sides that have the same two ends. */
  private readonly sharers: Int32Array;

  constructor(vertices: Float64Array, indices: Float64Array) {
    const firsts = weld(vertices);
    this.vertices = vertices;
    this.corners = new Int32Array(indices).map((index) => firsts[index]);
    this.slots = emptySlots(indices.length);
    this.sharers = new Int32Array(indices.length);
    this.oppositeVertices = new Int32Array(indices.length);
    const kept: number[] = [];
    for (let first = 0; first < indices.length; first += 3) {
      if (!this.loadHalfEdge(first) || this.isRepeat(first)) continue;
      kept.push(first / 3);
      for (let side = first; side < first + 3; side++) {
        const slot = this.slotOf(this.corners[side], this.corners[nextHalfEdge(side)]);
        this.sharers[side] = this.slots[slot];
        this.slots[slot] = side;
      }
    }
    this.kept = Int32Array.from(kept);
    for (const triangle of kept) {
      for (let side = 3 * triangle; side < 3 * triangle + 3; side++)
        this.oppositeVertices[side] = this.oppositeVertexOf(side);
    }
  }

  private slotOf(from: number, to: number): number {
    const { slots, corners } = this;
    const mixed = Math.imul(Math.imul(from, 0x9e3779b1) ^ to, 0x85ebca6b);
    let slot = (mixed ^ (mixed >>> 15)) & (slots.length - 1);
    while (slots[slot] >= 0 && (corners[slots[slot]] !== from || corners[nextHalfEdge(slots[slot])] !== to)) {
      slot = (slot + 1) & (slots.length - 1);
    }
    return slot;
  }

  private farVertex(side: number): number {
    return this.corners[nextHalfEdge(nextHalfEdge(side))];
  }

  /** Sets `origin`, `along` and `normal` for a side. Gives false if its triangle has no area. */
  private loadHalfEdge(side: number): boolean {
    const { vertices, corners } = this;
    load(origin, vertices, 3 * corners[side]);
    subtract(along, load(along, vertices, 3 * corners[nextHalfEdge(side)]), origin);
    return crossDirection(normal, along, subtract(arm, load(arm, vertices, 3 * this.farVertex(side)), origin));
  }

  private isRepeat(side: number): boolean {
    let other = this.slots[this.slotOf(this.corners[side], this.corners[side + 1])];
    for (let count = 0; other >= 0 && count < MAX_SHARERS; other = this.sharers[other], count++) {
      if (this.farVertex(other) === this.farVertex(side)) return true;
    }
    return false;
  }

  /** Where several triangles meet at an edge, the neighbour is the one that folds farthest towards the front. */
  private oppositeVertexOf(side: number): number {
    let other = this.slots[this.slotOf(this.corners[nextHalfEdge(side)], this.corners[side])];
    if (other < 0) return NO_NEIGHBOR;
    let wing = this.farVertex(other);
    if (this.sharers[other] < 0) return wing;
    this.loadHalfEdge(side);
    normalize(along, along);
    crossUnit(outward, along, normal);
    for (let count = 0; other >= 0 && count < MAX_SHARERS; other = this.sharers[other], count++) {
      if (this.foldOf(side, this.farVertex(other)) > this.foldOf(side, wing)) wing = this.farVertex(other);
    }
    return wing;
  }

  /** Grows with the angle of the fold: 0 for flat, and least for the back of the same triangle. */
  private foldOf(side: number, wing: number): number {
    if (wing === this.farVertex(side)) return -3 * UNIT_ONE;
    subtract(arm, load(arm, this.vertices, 3 * wing), origin);
    // Crossing with the edge leaves what is square to it, turned by a right angle.
    normalize(arm, crossUnit(arm, arm, along));
    return (dotUnit(arm, outward) < 0 ? 1 : -1) * (UNIT_ONE - dotUnit(arm, normal));
  }
}
