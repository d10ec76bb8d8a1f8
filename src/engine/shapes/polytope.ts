// The corners, faces and edges of a convex shape with flat sides, as flat arrays in the shape's own coordinates.
import { shift } from '../../fixed/rounding.js';
import { largestComponent, load, normalize, set, store, subtract, Vector } from '../../fixed/vector.js';

/** A normal, then an offset. */
export const PLANE_WIDTH = 4;
/** Two vertices, then two faces. */
export const EDGE_WIDTH = 4;
export const MAX_FACE_VERTICES = 64;

const start = new Vector();
const direction = new Vector();

/** The origin is the middle of the AABB, which can lie outside a hull: an offset may be negative. */
export class Polytope {
  readonly vertexCount: number;
  /** x, y, z. */
  readonly vertices: Float64Array;
  readonly faceCount: number;
  /** A unit normal, then an offset: n · p ≤ offset inside. */
  readonly planes: Float64Array;
  /** Where each face begins in `faceVertices`, and where the last one ends. */
  readonly faceStarts: Int32Array;
  /** Counter-clockwise from outside. */
  readonly faceVertices: Int32Array;
  readonly edgeCount: number;
  /** Vertex, vertex, face, face. The edge runs counter-clockwise in the first face. */
  readonly edges: Int32Array;
  /** Where each vertex begins in `vertexEdges`, and where the last one ends. */
  readonly vertexStarts: Int32Array;
  /** The edges that meet at each vertex, in ascending order. */
  readonly vertexEdges: Int32Array;
  /** Beside each of those, the face in which it leaves the vertex. */
  readonly vertexFaces: Int32Array;
  /** Units, from an edge's first vertex to its second. */
  readonly edgeDirections: Float64Array;

  /** The faces must close: each edge is in two of them, once in each direction. */
  constructor(vertices: ArrayLike<number>, faces: readonly (readonly number[])[], planes: ArrayLike<number>) {
    this.vertexCount = (vertices.length / 3) | 0;
    this.faceCount = faces.length;
    const edges = pairEdges(faces, this.vertexCount);
    this.edgeCount = (edges.length / EDGE_WIDTH) | 0;
    // All in one buffer, since the collector pays for each.
    const doubleCount = vertices.length + planes.length + 3 * this.edgeCount;
    const wordCount = this.faceCount + this.vertexCount + 2 + (6 + EDGE_WIDTH) * this.edgeCount;
    const buffer = new ArrayBuffer(8 * doubleCount + 4 * wordCount);
    let used = 0;
    const place = <Kind extends Float64Array | Int32Array>(
      kind: new (buffer: ArrayBuffer, byteOffset: number, length: number) => Kind,
      values: ArrayLike<number>,
    ): Kind => {
      const array = new kind(buffer, used, values.length);
      array.set(values);
      used += array.byteLength;
      return array;
    };
    this.vertices = place(Float64Array, vertices);
    this.planes = place(Float64Array, planes);
    this.edgeDirections = place(Float64Array, new Array<number>(3 * this.edgeCount).fill(0));
    this.faceStarts = place(Int32Array, startsOf(faces));
    this.faceVertices = place(Int32Array, faces.flat());
    this.edges = place(Int32Array, edges);
    const fans = Array.from({ length: this.vertexCount }, (): number[] => []);
    for (let edge = 0; edge < this.edgeCount; edge++) {
      for (let end = 0; end < 2; end++) fans[edges[EDGE_WIDTH * edge + end]].push(edge);
    }
    this.vertexStarts = place(Int32Array, startsOf(fans));
    this.vertexEdges = place(Int32Array, fans.flat());
    const faceLeaving = (edge: number, vertex: number): number =>
      edges[EDGE_WIDTH * edge + (edges[EDGE_WIDTH * edge] === vertex ? 2 : 3)];
    this.vertexFaces = place(
      Int32Array,
      fans.flatMap((fan, vertex) => fan.map((edge) => faceLeaving(edge, vertex))),
    );
    this.updateEdgeDirections();
  }

  /** Works out `edgeDirections` from the vertices. */
  updateEdgeDirections(): void {
    const { vertices, edges } = this;
    for (let edge = 0; edge < this.edgeCount; edge++) {
      load(start, vertices, 3 * edges[EDGE_WIDTH * edge]);
      subtract(direction, load(direction, vertices, 3 * edges[EDGE_WIDTH * edge + 1]), start);
      normalize(direction, direction);
      store(this.edgeDirections, 3 * edge, direction);
    }
  }
}

function startsOf(lists: readonly (readonly number[])[]): number[] {
  const starts = [0];
  for (let index = 0; index < lists.length; index++) starts.push(starts[index] + lists[index].length);
  return starts;
}

function pairEdges(faces: readonly (readonly number[])[], vertexCount: number): number[] {
  const edges: number[] = [];
  const placeByEnds = new Map<number, number>();
  faces.forEach((corners, face) => {
    corners.forEach((from, index) => {
      const to = corners[(index + 1) % corners.length];
      const twin = placeByEnds.get(to * vertexCount + from);
      if (twin === undefined) placeByEnds.set(from * vertexCount + to, edges.push(from, to, face, face) - EDGE_WIDTH);
      else edges[twin + 3] = face;
    });
  });
  return edges;
}

const DIGIT = 0x2_0000;

/**
 * The direction of a × b, however thin the angle, for vectors up to 16 km. Gives false if they are exactly parallel.
 */
export function crossDirection(out: Vector, a: Vector, b: Vector): boolean {
  if (largestComponent(a) * largestComponent(b) < 0x8_0000_0000_0000) {
    return normalize(out, set(out, a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x));
  }
  // a = high × DIGIT + low, so that both cross products are exact.
  const xHigh = shift(a.x, 1 / DIGIT);
  const yHigh = shift(a.y, 1 / DIGIT);
  const zHigh = shift(a.z, 1 / DIGIT);
  const xLow = a.x - xHigh * DIGIT;
  const yLow = a.y - yHigh * DIGIT;
  const zLow = a.z - zHigh * DIGIT;
  const x = yLow * b.z - zLow * b.y;
  const y = zLow * b.x - xLow * b.z;
  const z = xLow * b.y - yLow * b.x;
  set(out, yHigh * b.z - zHigh * b.y, zHigh * b.x - xHigh * b.z, xHigh * b.y - yHigh * b.x);
  if (largestComponent(out) < 0x8_0000_0000) set(out, out.x * DIGIT + x, out.y * DIGIT + y, out.z * DIGIT + z);
  else set(out, out.x + shift(x, 1 / DIGIT), out.y + shift(y, 1 / DIGIT), out.z + shift(z, 1 / DIGIT));
  return normalize(out, out);
}
