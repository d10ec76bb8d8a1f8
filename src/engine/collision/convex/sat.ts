// SAT, the separating axis test, for two polytopes: the axis of least overlap among their faces and those pairs of
// edges whose arcs cross on the Gauss map (Gregorius, 2013). Heights are kept unrounded, with 44 fractional bits, so
// both shapes must be within NARROW_RADIUS.

import { unrotateShort } from '../../../fixed/pose.js';
import { roundUnit, UNIT_ONE } from '../../../fixed/rounding.js';
import {
  copy,
  crossShort,
  dotShort,
  dotUnit,
  load,
  negate,
  normalize,
  set,
  store,
  subtract,
  taxicabLength,
  Vector,
} from '../../../fixed/vector.js';
import { EDGE_WIDTH, PLANE_WIDTH, type Polytope } from '../../shapes/polytope.js';
import { NARROW_RADIUS, supportHeight, supportVertex } from '../../shapes/support.js';
import type { Separation } from './closest-points.js';
import type { ConvexFrame, PlacedConvex } from './convex-frame.js';
import type { FeaturePair } from './feature.js';

/** The cost grows as the square of this, and that of GJK and EPA only in proportion. */
const MAX_VERTICES = 40;
const MAX_FACES = 2 * MAX_VERTICES;
const MAX_EDGES = 3 * MAX_VERTICES;
/** A face wins over what is better only by rounding. */
const FACE_BIAS = 2;
/** With 48 fractional bits. Edges that are more nearly parallel than this give no axis that can be trusted. */
const MIN_SINE = 0x10_0000_0000;
/** A direction, the normals of the two faces, and a vertex. */
const ARC_WIDTH = 12;

/** Edges that are more nearly parallel than this are left to the full search. */
const MIN_CACHED_SINE = UNIT_ONE / 16;

const backward = new Vector();
const otherEdge = new Vector();

/** What is worked out for one of the two polytopes. */
class Workspace {
  /** The other's vertices, in this one's coordinates. */
  readonly otherVertices = new Float64Array(3 * MAX_VERTICES);
  /** For each face, where in `otherVertices` the vertex is that showed it to be no better than the best. */
  readonly witnesses = new Int32Array(MAX_FACES);
  /**
   * For each face, the height over it of the vertex that lies deepest along the best axis. It rules out most of them.
   */
  readonly firstHeights = new Float64Array(MAX_FACES);
  /** The edges that may still give a better axis, in the frame's coordinates. */
  readonly arcs = new Float64Array(ARC_WIDTH * MAX_EDGES);
  arcsEnd = 0;
}

const ofLarge = new Workspace();
const ofSmall = new Workspace();
const point = new Vector();
const otherPoint = new Vector();
const axis = new Vector();

export function suitsSAT({ large, small }: ConvexFrame): boolean {
  return (
    large.shape.polytope.vertexCount <= MAX_VERTICES &&
    small.shape.polytope.vertexCount <= MAX_VERTICES &&
    taxicabLength(large.center) + large.shape.outerRadius < NARROW_RADIUS
  );
}

/**
 * Improves on the axis and the distance that `best` holds. If the shapes overlap, the result is their depth. Otherwise
 * it is only a bound: the search ends at the first axis that parts them by more than `enough`.
 */
export function findSeparatingAxis(best: Separation, { large, small }: ConvexFrame, enough: number): void {
  const largeFace = findFace(best, ofLarge, large, small);
  if (largeFace >= 0) large.faceNormal(best.normal, largeFace);
  if (best.distance > enough) return;
  const smallFace = findFace(best, ofSmall, small, large);
  if (smallFace >= 0) negate(best.normal, small.faceNormal(best.normal, smallFace));
  if (best.distance > enough) return;
  const maxHeight = Math.min(best.distance + FACE_BIAS, 0);
  collectArcs(ofLarge, large, maxHeight);
  collectArcs(ofSmall, small, maxHeight);
  findEdges(best);
}

/** Gives the face of `side` that beats `best.distance`, which it raises, or -1. */
function findFace(
  best: Separation,
  { otherVertices, witnesses, firstHeights }: Workspace,
  side: PlacedConvex,
  other: PlacedConvex,
): number {
  const { planes, faceCount } = side.shape.polytope;
  const end = 3 * other.shape.polytope.vertexCount;
  for (let index = 0; 3 * index < end; index++)
    store(otherVertices, 3 * index, side.toOwnPoint(point, other.vertex(point, index)));
  let bestFace = -1;
  other.toOwnAxes(axis, best.normal);
  const first = 3 * supportVertex(other.shape, other.isLarge ? axis : negate(axis, axis));
  let witness = first;
  for (let face = 0, plane = 0; face < faceCount; face++, plane += PLANE_WIDTH) {
    const x = planes[plane];
    const y = planes[plane + 1];
    const z = planes[plane + 2];
    const bar = (planes[plane + 3] + best.distance + (bestFace < 0 ? FACE_BIAS : 0)) * UNIT_ONE;
    const firstHeight = otherVertices[first] * x + otherVertices[first + 1] * y + otherVertices[first + 2] * z;
    firstHeights[face] = firstHeight - planes[plane + 3] * UNIT_ONE;
    witnesses[face] = first;
    if (firstHeight < bar) continue;
    // The vertex that ruled out the last face mostly rules out this one too.
    let lowest = otherVertices[witness] * x + otherVertices[witness + 1] * y + otherVertices[witness + 2] * z;
    for (let at = lowest < bar ? end : 0; at < end; at += 3) {
      const height = otherVertices[at] * x + otherVertices[at + 1] * y + otherVertices[at + 2] * z;
      if (height >= lowest) continue;
      lowest = height;
      witness = at;
    }
    witnesses[face] = witness;
    if (lowest < bar) continue;
    bestFace = face;
    best.distance = roundUnit(lowest) - planes[plane + 3];
  }
  return bestFace;
}

function isBelow(
  { planes }: Polytope,
  face: number,
  otherVertices: Float64Array,
  at: number,
  maxHeight: number,
): boolean {
  const plane = PLANE_WIDTH * face;
  const height =
    otherVertices[at] * planes[plane] +
    otherVertices[at + 1] * planes[plane + 1] +
    otherVertices[at + 2] * planes[plane + 2];
  return height < (planes[plane + 3] + maxHeight) * UNIT_ONE;
}

/** An edge's axes lie between its faces' normals. So a vertex that is deep below both faces rules all of them out. */
function collectArcs(workings: Workspace, side: PlacedConvex, maxHeight: number): void {
  const { polytope } = side.shape;
  const { edges, edgeCount, edgeDirections } = polytope;
  const { otherVertices, witnesses, firstHeights, arcs } = workings;
  let end = 0;
  for (let edge = 0, at = 0; edge < edgeCount; edge++, at += EDGE_WIDTH) {
    const first = edges[at + 2];
    const second = edges[at + 3];
    let isRuledOut = Math.max(firstHeights[first], firstHeights[second]) < maxHeight * UNIT_ONE;
    for (let place = at + 2; place < at + EDGE_WIDTH && !isRuledOut; place++) {
      const witness = witnesses[edges[place]];
      isRuledOut =
        isBelow(polytope, first, otherVertices, witness, maxHeight) &&
        isBelow(polytope, second, otherVertices, witness, maxHeight);
    }
    if (isRuledOut) continue;
    store(arcs, end, side.fromOwnAxes(point, load(point, edgeDirections, 3 * edge)));
    store(arcs, end + 3, side.faceNormal(point, first));
    store(arcs, end + 6, side.faceNormal(point, second));
    store(arcs, end + 9, side.vertex(point, edges[at]));
    end += ARC_WIDTH;
  }
  workings.arcsEnd = end;
}

function findEdges(best: Separation): void {
  const { arcs: large, arcsEnd: largeEnd } = ofLarge;
  const { arcs: small, arcsEnd: smallEnd } = ofSmall;
  let bar = best.distance + FACE_BIAS;
  for (let at = 0; at < largeEnd; at += ARC_WIDTH) {
    const x = large[at];
    const y = large[at + 1];
    const z = large[at + 2];
    for (let to = 0; to < smallEnd; to += ARC_WIDTH) {
      // The arcs cross if each edge runs out of one face of the other and into the second, in the same order.
      const isRising = x * small[to + 3] + y * small[to + 4] + z * small[to + 5] > 0;
      if (x * small[to + 6] + y * small[to + 7] + z * small[to + 8] > 0 === isRising) continue;
      const u = small[to];
      const v = small[to + 1];
      const w = small[to + 2];
      if (u * large[at + 3] + v * large[at + 4] + w * large[at + 5] > 0 !== isRising) continue;
      if (u * large[at + 6] + v * large[at + 7] + w * large[at + 8] > 0 === isRising) continue;
      if (taxicabLength(set(axis, y * w - z * v, z * u - x * w, x * v - y * u)) < MIN_SINE) continue;
      normalize(axis, isRising ? axis : negate(axis, axis));
      const distance = dotUnit(subtract(point, load(point, small, to + 9), load(otherPoint, large, at + 9)), axis);
      if (distance <= bar) continue;
      bar = distance;
      best.distance = distance;
      copy(best.normal, axis);
    }
  }
}

/**
 * The cached separating axis: two polytopes mostly meet by the features that they met by a tick ago. Sets `out` to the
 * best axis of the faces and the edges that lie toward `previous`, and the gap along it. That is never more than the
 * shapes' distance, but only contact points can show that it is no less. It leaves the features chosen for that axis.
 */
export function followCachedAxis(out: Separation, frame: ConvexFrame, features: FeaturePair, previous: Vector): void {
  const { large, small } = frame;
  features.choose(frame, previous);
  out.distance = gapAlong(frame, large.faceNormal(out.normal, features.large.face));
  const isOverSmall = takeIfWider(out, frame, negate(axis, small.faceNormal(axis, features.small.face)));
  if (crossEdges(axis, frame, features, previous) && takeIfWider(out, frame, axis)) {
    features.large.chooseBesideEdge(large, out.normal);
    features.small.chooseBesideEdge(small, negate(backward, out.normal));
  } else if (isOverSmall) {
    features.large.choose(large, out.normal);
    features.small.edge = -1;
  } else {
    features.small.choose(small, negate(backward, out.normal));
    features.large.edge = -1;
  }
}

/** The unit across the edges of two features, on the side of `toward`. False if they give none. */
function crossEdges(out: Vector, { large, small }: ConvexFrame, features: FeaturePair, toward: Vector): boolean {
  if (features.large.edge < 0 || features.small.edge < 0) return false;
  load(out, large.shape.polytope.edgeDirections, 3 * features.large.edge);
  small.fromOwnAxes(otherEdge, load(otherEdge, small.shape.polytope.edgeDirections, 3 * features.small.edge));
  if (taxicabLength(crossShort(out, out, otherEdge)) <= MIN_CACHED_SINE) return false;
  return normalize(out, dotShort(out, toward) < 0 ? negate(out, out) : out);
}

function gapAlong({ large, small }: ConvexFrame, unit: Vector): number {
  const smallHeight = supportHeight(small.shape, negate(point, unrotateShort(point, small.axes, unit)));
  return 0 - dotShort(large.center, unit) - supportHeight(large.shape, unit) - smallHeight;
}

function takeIfWider(out: Separation, frame: ConvexFrame, unit: Vector): boolean {
  const gap = gapAlong(frame, unit);
  if (gap <= out.distance + FACE_BIAS) return false;
  out.distance = gap;
  copy(out.normal, unit);
  return true;
}
