// EPA, the expanding polytope algorithm (van den Bergen, 2001): the penetration depth and normal of two cores that
// overlap. It grows GJK's simplex toward the nearest face of the Minkowski difference.
import { UNIT_ONE } from '../../../fixed/rounding.js';
import { copy, dotUnit, isZero, normalize, perpendicular, set, subtract, Vector } from '../../../fixed/vector.js';
import type { ConvexFrame } from './convex-frame.js';
import { GJK_TOLERANCE, type Simplex, SupportPoint } from './gjk.js';
import { dotSign, wideCross } from './predicates.js';

const MAX_VERTICES = 96;
const MAX_FACETS = 2 * MAX_VERTICES;

class Facet {
  /** Clockwise from outside. */
  readonly vertices = new Int32Array(3);
  /** Inward, at any scale. */
  readonly exactNormal = new Vector();
  /** Inward: the way that the small shape must go to leave through this facet. */
  readonly normal = new Vector();
  depth = 0;
}

const vertices = Array.from({ length: MAX_VERTICES }, () => new SupportPoint());
const facets = Array.from({ length: MAX_FACETS }, () => new Facet());
let facetCount = 0;
/** The edges around the facets that a new vertex sees, each as first vertex × MAX_CORNERS + second. */
const horizon = new Int32Array(3 * MAX_FACETS);
const edge = new Vector();
const otherEdge = new Vector();

/** Takes a simplex that holds the origin. Sets `normal`, and leaves in the simplex the vertices that lie that way. */
export function epa(normal: Vector, simplex: Simplex, frame: ConvexFrame): void {
  if (!growToTetrahedron(normal, simplex, frame)) return;
  for (let index = 0; index < 4; index++) vertices[index].copy(simplex.vertices[index]);
  facetCount = 0;
  addFacet(0, 1, 2);
  const second = dotSign(facets[0].exactNormal, subtract(edge, vertices[3].point, vertices[0].point)) > 0 ? 1 : 2;
  const third = 3 - second;
  facetCount = 0;
  let isSound = addFacet(0, second, third) && addFacet(second, 0, 3);
  isSound = isSound && addFacet(third, second, 3) && addFacet(0, third, 3);
  let minDepth = 0;
  simplex.count = 3;
  for (let count = 4; isSound && count < MAX_VERTICES; count++) {
    const facet = shallowestFacet();
    const { point } = vertices[count].setLowest(frame, facet.normal);
    const gain = heightBeyond(facet, point);
    if (count === 4 || facet.depth + gain <= minDepth + GJK_TOLERANCE) {
      minDepth = facet.depth + gain;
      copy(normal, facet.normal);
      takeVertices(simplex, facet);
    }
    if (gain <= GJK_TOLERANCE || !sees(point, facet)) break;
    isSound = addVertex(count);
  }
  // A flat side is made of several facets, and the way out may pass through any of them.
  for (let index = 0; isSound && index < facetCount; index++) {
    if (isPierced(facets[index], normal)) takeVertices(simplex, facets[index]);
  }
}

/** Gives false, with the normal set, if the shapes turn out only to touch. */
function growToTetrahedron(normal: Vector, simplex: Simplex, frame: ConvexFrame): boolean {
  const known = simplex.vertices;
  const touchingCount = simplex.count;
  for (; simplex.count < 4; simplex.count++) {
    subtract(edge, known[1].point, known[0].point);
    if (simplex.count === 3) wideCross(edge, edge, subtract(otherEdge, known[2].point, known[0].point));
    if (simplex.count === 1 || !normalize(normal, edge)) set(normal, 0, UNIT_ONE, 0);
    else if (simplex.count === 2) perpendicular(normal, normal);
    const { point } = known[simplex.count].setLowest(frame, normal);
    subtract(otherEdge, point, known[0].point);
    if (simplex.count === 2) wideCross(edge, edge, otherEdge);
    const isFlat = simplex.count === 3 ? dotSign(edge, otherEdge) >= 0 : simplex.count === 2 && isZero(edge);
    if (isFlat || dotUnit(point, normal) >= -GJK_TOLERANCE) {
      simplex.count = touchingCount;
      return false;
    }
  }
  return true;
}

function addFacet(first: number, second: number, third: number): boolean {
  if (facetCount === MAX_FACETS) return false;
  const facet = facets[facetCount++];
  const { point } = vertices[first];
  facet.vertices[0] = first;
  facet.vertices[1] = second;
  facet.vertices[2] = third;
  subtract(edge, vertices[second].point, point);
  wideCross(facet.exactNormal, edge, subtract(otherEdge, vertices[third].point, point));
  if (!normalize(facet.normal, facet.exactNormal)) return false;
  facet.depth = -dotUnit(point, facet.normal);
  return true;
}

function shallowestFacet(): Facet {
  let best = facets[0];
  for (let index = 1; index < facetCount; index++) if (facets[index].depth < best.depth) best = facets[index];
  return best;
}

function heightBeyond(facet: Facet, point: Vector): number {
  return -dotUnit(point, facet.normal) - facet.depth;
}

function sees(point: Vector, facet: Facet): boolean {
  return dotSign(facet.exactNormal, subtract(edge, point, vertices[facet.vertices[0]].point)) < 0;
}

function takeVertices(simplex: Simplex, facet: Facet): void {
  for (let index = 0; index < 3; index++) simplex.vertices[index].copy(vertices[facet.vertices[index]]);
}

/** Replaces the facets that a vertex sees by a cone from it. */
function addVertex(vertex: number): boolean {
  let horizonCount = 0;
  for (let index = facetCount - 1; index >= 0; index--) {
    const facet = facets[index];
    if (!sees(vertices[vertex].point, facet)) continue;
    for (let side = 0; side < 3; side++)
      horizonCount = toggleEdge(horizonCount, facet.vertices[side], facet.vertices[(side + 1) % 3]);
    facets[index] = facets[--facetCount];
    facets[facetCount] = facet;
  }
  for (let index = 0; index < horizonCount; index++) {
    if (!addFacet((horizon[index] / MAX_VERTICES) | 0, horizon[index] % MAX_VERTICES, vertex)) return false;
  }
  return horizonCount > 0;
}

/**
 * An edge between two seen facets comes once in each direction, and is no part of the horizon. Returns its new length.
 */
function toggleEdge(count: number, from: number, to: number): number {
  for (let index = 0; index < count; index++) {
    if (horizon[index] !== to * MAX_VERTICES + from) continue;
    horizon[index] = horizon[count - 1];
    return count - 1;
  }
  horizon[count] = from * MAX_VERTICES + to;
  return count + 1;
}

/** Whether the ray from the origin against `normal` leaves through a facet. */
function isPierced(facet: Facet, normal: Vector): boolean {
  if (dotUnit(facet.normal, normal) < UNIT_ONE / 2) return false;
  for (let side = 0; side < 3; side++) {
    wideCross(edge, vertices[facet.vertices[side]].point, vertices[facet.vertices[(side + 1) % 3]].point);
    if (dotSign(edge, normal) < 0) return false;
  }
  return true;
}
