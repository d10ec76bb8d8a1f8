// Triangle meshes. The stored data is the number of vertices, then x, y, z for each, then three indices a triangle.
import { add, load, store, subtract, Vector } from '../../../fixed/vector.js';
import { grown, type IntList } from '../../../state/arrays.js';
import { AABB } from '../aabb.js';
import type { DataDefinition } from '../definition.js';
import { areCoordinates, isTriples, surfaceParts } from '../definition.js';
import { MeshAdjacency, NO_NEIGHBOR } from '../mesh-adjacency.js';
import type { Surface } from '../surface.js';

export const MAX_TRIANGLES = 0x10_0000;
export const MAX_MESH_VERTICES = 3 * MAX_TRIANGLES;
const LEAF_SIZE = 4;
const AABB_WIDTH = 6;

const point = new Vector();
const bounds = new AABB();
const nodeBounds = new AABB();

export const mesh: DataDefinition = {
  sizeField: 'vertices',

  normalize(data) {
    const { vertices, indices } = splitMeshData(data);
    const isSound =
      data[0] >= 3 &&
      isTriples(vertices, 3, MAX_MESH_VERTICES) &&
      isTriples(indices, 1, MAX_TRIANGLES) &&
      areCoordinates(vertices) &&
      indices.every((index) => index >= 0 && index < data[0]);
    return isSound ? data : undefined;
  },

  measure(data) {
    const surface = new Mesh(data);
    return surface.isEmpty ? undefined : surfaceParts(surface, surface.center, surface.halfExtents);
  },
};

export function splitMeshData(data: Float64Array): { vertices: Float64Array; indices: Float64Array } {
  return { vertices: data.subarray(1, 1 + 3 * data[0]), indices: data.subarray(1 + 3 * data[0]) };
}

/** Shell's sort, with Knuth's gaps. Unlike the built-in one, it allocates nothing. */
function sortAscending({ items, length }: IntList): void {
  let gap = 1;
  while (3 * gap < length) gap = 3 * gap + 1;
  for (; gap > 0; gap = (gap / 3) | 0) {
    for (let index = gap; index < length; index++) {
      const item = items[index];
      let place = index;
      for (; place >= gap && items[place - gap] > item; place -= gap) items[place] = items[place - gap];
      items[place] = item;
    }
  }
}

/**
 * Triangles keep the numbers that they were given. They lie in a static BVH, built top-down by midpoint splits. Its
 * nodes are in depth-first order with skip links, so a query needs no stack.
 */
export class Mesh implements Surface {
  readonly center = new Vector();
  readonly halfExtents = new Vector();
  private readonly vertices: Float64Array;
  private readonly corners: Int32Array;
  private readonly oppositeVertices: Int32Array;
  /** The triangles, leaf by leaf. */
  private readonly order: Int32Array;
  private nodeCount = 0;
  private aabbs = new Float64Array(AABB_WIDTH);
  /** For each node, the next one that is not under it. */
  private skips = new Int32Array(1);
  /** Where each node's triangles start in `order`, and where the last one's end. */
  private starts = new Int32Array(2);

  constructor(data: Float64Array) {
    const { vertices, indices } = splitMeshData(data);
    const { corners, oppositeVertices, kept } = new MeshAdjacency(vertices, indices);
    this.vertices = vertices.slice();
    this.corners = corners;
    this.oppositeVertices = oppositeVertices;
    this.order = kept;
    if (kept.length === 0) return;
    // Twice the middle of each triangle's bounds, in the order of `order`.
    const middles = new Float64Array(3 * kept.length);
    nodeBounds.setEmpty();
    kept.forEach((triangle, place) => {
      const { min, max } = this.boundsOf(triangle);
      store(middles, 3 * place, add(point, min, max));
      nodeBounds.include(bounds);
    });
    nodeBounds.enclose(this.center, this.halfExtents);
    for (let at = 0; at < vertices.length; at += 3) {
      store(this.vertices, at, subtract(point, load(point, vertices, at), this.center));
    }
    this.addNode(middles, 0, kept.length);
    this.starts[this.nodeCount] = kept.length;
  }

  get isEmpty(): boolean {
    return this.order.length === 0;
  }

  private boundsOf(triangle: number): AABB {
    bounds.setEmpty();
    for (let corner = 0; corner < 3; corner++) bounds.includePoint(this.loadCorner(point, triangle, corner));
    return bounds;
  }

  private addNode(middles: Float64Array, from: number, to: number): number {
    const node = this.nodeCount++;
    this.aabbs = grown(this.aabbs, AABB_WIDTH * this.nodeCount);
    this.skips = grown(this.skips, this.nodeCount);
    this.starts = grown(this.starts, this.nodeCount + 1);
    this.starts[node] = from;
    if (to - from <= LEAF_SIZE) {
      nodeBounds.setEmpty();
      for (let place = from; place < to; place++) nodeBounds.include(this.boundsOf(this.order[place]));
    } else {
      const cut = this.partition(middles, from, to);
      const left = this.addNode(middles, from, cut);
      // The second call leaves its own AABB in `nodeBounds`.
      this.addNode(middles, cut, to);
      nodeBounds.include(bounds.load(this.aabbs, AABB_WIDTH * left));
    }
    nodeBounds.store(this.aabbs, AABB_WIDTH * node);
    this.skips[node] = this.nodeCount;
    return node;
  }

  /** Splits some triangles halfway along the axis on which their middles spread most. Returns the place of the cut. */
  private partition(middles: Float64Array, from: number, to: number): number {
    const { order } = this;
    let [axis, spread, limit] = [0, 0, 0];
    for (let candidate = 0; candidate < 3; candidate++) {
      let min = middles[3 * from + candidate];
      let max = min;
      for (let at = 3 * from + candidate; at < 3 * to; at += 3) {
        if (middles[at] < min) min = middles[at];
        else if (middles[at] > max) max = middles[at];
      }
      if (max - min > spread) [axis, spread, limit] = [candidate, max - min, min + max];
    }
    if (spread === 0) return (from + to) >> 1;
    let cut = from;
    for (let place = from; place < to; place++) {
      if (2 * middles[3 * place + axis] > limit) continue;
      const triangle = order[place];
      order[place] = order[cut];
      order[cut] = triangle;
      for (let part = 0; part < 3; part++) {
        const middle = middles[3 * place + part];
        middles[3 * place + part] = middles[3 * cut + part];
        middles[3 * cut + part] = middle;
      }
      cut++;
    }
    return cut;
  }

  find(out: IntList, region: AABB): void {
    const { aabbs, skips, starts, order } = this;
    for (let node = 0; node < this.nodeCount; ) {
      if (region.overlaps(aabbs, AABB_WIDTH * node)) {
        // A branch starts where its first child does, so this is empty for all but leaves.
        for (let place = starts[node]; place < starts[node + 1]; place++) {
          if (region.meets(this.boundsOf(order[place]))) out.push(order[place]);
        }
        node++;
      } else node = skips[node];
    }
    sortAscending(out);
  }

  loadCorner(out: Vector, triangle: number, corner: number): Vector {
    return load(out, this.vertices, 3 * this.corners[3 * triangle + corner]);
  }

  loadOppositeVertex(out: Vector, triangle: number, edge: number): boolean {
    const vertex = this.oppositeVertices[3 * triangle + edge];
    if (vertex !== NO_NEIGHBOR) load(out, this.vertices, 3 * vertex);
    return vertex !== NO_NEIGHBOR;
  }
}
