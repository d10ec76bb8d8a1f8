// Joins a hull's nearly coplanar triangles into faces, so that a flat side rests on one steady manifold.
import { bigAbs, bigBitLength, bigShift } from '../../fixed/big.js';
import {
  addScaled,
  type BigVector,
  bigCross,
  bigDot,
  fromBigVector,
  mapEntries,
  toBigVector,
} from '../../fixed/tensor.js';
import { dotUnit, normalize, subtract, Vector } from '../../fixed/vector.js';
import { MAX_FACE_VERTICES, Polytope } from './polytope.js';
import { cornersOf, type Facet, farCorner, quickhull } from './quickhull.js';

const MAX_PRUNINGS = 4;

/** A large triangle has the truest normal, so faces grow from the largest. */
function largestFirst(facets: readonly Facet[]): Facet[] {
  const sized = facets.map((facet) => ({ facet, size: bigDot(facet.exactNormal(), facet.exactNormal()) }));
  return sized.sort((a, b) => Number(b.size - a.size)).map(({ facet }) => facet);
}

/** The vertices that do more than roughen a face or an edge. */
function distinctCorners(facets: readonly Facet[], tolerance: number): Vector[] {
  const seedOf = new Map<Facet, Facet>();
  for (const seed of largestFirst(facets)) {
    const pending = [seed];
    for (const facet of pending) {
      if (seedOf.has(facet) || facet.corners.some((corner) => seed.heightOf(corner) < -tolerance)) continue;
      seedOf.set(facet, seed);
      pending.push(...facet.neighbors);
    }
    if (!seedOf.has(seed)) seedOf.set(seed, seed);
  }
  return cornersOf(facets, (facet, neighbor) => seedOf.get(facet) !== seedOf.get(neighbor));
}

function verticesOf(facets: readonly Facet[]): Vector[] {
  return cornersOf(facets, () => true);
}

/** The hull without its roughness, as long as no vertex is left far outside. */
function pruned(exact: readonly Facet[], tolerance: number): readonly Facet[] {
  const vertices = verticesOf(exact);
  let facets = exact;
  for (let round = 0; round < MAX_PRUNINGS; round++) {
    const corners = distinctCorners(facets, tolerance);
    const simpler = corners.length >= 4 && corners.length < facets.length / 2 + 2 ? quickhull(corners) : undefined;
    if (!simpler?.every((facet) => vertices.every((vertex) => facet.heightOf(vertex) <= 2 * tolerance))) break;
    facets = simpler;
  }
  return facets;
}

function turnsLeft(from: Vector, via: Vector, to: Vector, normal: BigVector): boolean {
  const [inward, outward] = [subtract(new Vector(), via, from), subtract(new Vector(), to, via)];
  return bigDot(bigCross(toBigVector(inward), toBigVector(outward)), normal) > 0n;
}

/** Takes in free neighbours, a corner at a time, while the outline stays flat and convex. */
function growFace(seed: Facet, taken: Set<Facet>, tolerance: number): { outline: Vector[]; normal: Vector } {
  const outline = [...seed.corners];
  /** The triangle inside each edge of the outline. */
  const owners = [seed, seed, seed];
  const seedNormal = seed.exactNormal();
  let sum = seedNormal;
  taken.add(seed);
  for (let edge = 0; edge < outline.length && outline.length < MAX_FACE_VERTICES; ) {
    const around = (step: number): Vector => outline[(edge + step + outline.length) % outline.length];
    const neighbor = owners[edge].neighbors[owners[edge].corners.indexOf(outline[edge])];
    const corner = farCorner(owners[edge], neighbor);
    const path = [around(-1), around(0), corner, around(1), around(2)];
    const fits =
      !taken.has(neighbor) &&
      !outline.includes(corner) &&
      seed.heightOf(corner) >= -tolerance &&
      [0, 1, 2].every((at) => turnsLeft(path[at], path[at + 1], path[at + 2], seedNormal));
    if (fits) {
      outline.splice(edge + 1, 0, corner);
      owners.splice(edge, 1, neighbor, neighbor);
      taken.add(neighbor);
      sum = addScaled(sum, neighbor.exactNormal(), 1n);
    } else edge++;
  }
  const excessBits = bigBitLength(bigAbs(sum[0]) + bigAbs(sum[1]) + bigAbs(sum[2])) - 40;
  const normal = fromBigVector(mapEntries(sum, (part) => bigShift(part, -excessBits)));
  normalize(normal, normal);
  return { outline, normal };
}

/** Triangles within `tolerance` of one plane become one face. */
export function polytopeOfHull(exact: readonly Facet[], tolerance: number): Polytope {
  const facets = pruned(exact, tolerance);
  const vertices = verticesOf(facets);
  const taken = new Set<Facet>();
  const faces: number[][] = [];
  const planes: number[] = [];
  for (const seed of largestFirst(facets)) {
    if (taken.has(seed)) continue;
    const { outline, normal } = growFace(seed, taken, tolerance);
    faces.push(outline.map((corner) => vertices.indexOf(corner)));
    planes.push(normal.x, normal.y, normal.z, Math.max(...vertices.map((vertex) => dotUnit(vertex, normal))));
  }
  return new Polytope(
    vertices.flatMap(({ x, y, z }) => [x, y, z]),
    faces,
    planes,
  );
}
