// The time of impact of a convex body in linear motion with the front of a mesh or a height field.
import { rotate, unrotate } from '../../../fixed/pose.js';
import { clamp, shift, UNIT_ONE } from '../../../fixed/rounding.js';
import {
  add,
  copy,
  dotUnit,
  length,
  moveAlong,
  negate,
  scaleByRatio,
  subtract,
  Vector,
} from '../../../fixed/vector.js';
import { divide, multiplyDivide } from '../../../fixed/wide.js';
import { IntList } from '../../../state/arrays.js';
import { AABB } from '../../shapes/aabb.js';
import { findTriangles } from '../../shapes/triangles.js';
import { SweepHit, sweepConvex } from '../continuous/time-of-impact.js';
import type { ShapePair } from '../shape-pair.js';
import { isEdgeNormal, isExposed } from './active-edges.js';
import { SurfaceFrame } from './surface-frame.js';
import { NearTriangle } from './triangle.js';

/** A long sweep is searched a stretch at a time, so that its AABB stays small and it can stop early. */
const MAX_STRETCHES = 1024;
/** Lengths under this are rounding. */
const ROUNDING = 16;
const NO_HIT = 2 * UNIT_ONE;

const frame = new SurfaceFrame();
const triangle = new NearTriangle();
const hit = new SweepHit();
const region = new AABB();
const stretchEnd = new AABB();
const motion = new Vector();
const useful = new Vector();
const place = new Vector();
let candidates = new IntList();
let previousCandidates = new IntList();

/** As `sweepConvex`, for a pair of which exactly one shape has a surface. */
export function sweepSurface(out: SweepHit, pair: ShapePair, travel: Vector, gap: number): boolean {
  frame.set(pair);
  unrotate(motion, frame.terrainPose.axes, travel);
  if (!frame.isSurfaceA) negate(motion, motion);
  const stretches = clamp(divide(length(motion), 4 * (frame.body.outerRadius + Math.abs(gap))), 1, MAX_STRETCHES);
  out.startDistance = gap + 1;
  out.fraction = 0;
  candidates.length = 0;
  let best = NO_HIT;
  for (let stretch = 0; stretch < stretches && best * stretches > stretch * UNIT_ONE; stretch++) {
    findCandidates(stretch, stretches, gap);
    for (let at = 0, previous = 0; at < candidates.length; at++) {
      const index = candidates.items[at];
      while (previous < previousCandidates.length && previousCandidates.items[previous] < index) previous++;
      if (previous < previousCandidates.length && previousCandidates.items[previous] === index) continue;
      best = sweepTriangle(out, index, gap, best);
    }
  }
  if (best === NO_HIT && out.startDistance > gap) return false;
  rotate(out.normal, frame.terrainPose.axes, out.normal);
  if (frame.isSurfaceA) rotate(out.point, frame.terrainPose.axes, out.point);
  else {
    // From the surface to the body, and from the body's centre at the time of the hit.
    subtract(out.point, out.point, add(place, frame.origin, scaleByRatio(place, motion, out.fraction, UNIT_ONE)));
    rotate(out.point, frame.terrainPose.axes, out.point);
    moveAlong(out.point, out.point, out.normal, out.fraction > 0 ? gap : Math.min(gap, out.startDistance));
    negate(out.normal, out.normal);
  }
  return best !== NO_HIT;
}

function findCandidates(stretch: number, stretches: number, gap: number): void {
  const spare = previousCandidates;
  previousCandidates = candidates;
  candidates = spare;
  frame.boundsAt(region, add(place, frame.origin, scaleByRatio(place, motion, stretch, stretches)));
  frame.boundsAt(stretchEnd, add(place, frame.origin, scaleByRatio(place, motion, stretch + 1, stretches)));
  findTriangles(candidates, frame.terrain, region.include(stretchEnd).grow(Math.max(gap, 0) + ROUNDING));
}

/** Whether the body is above a plane of the triangle all along the useful part of its motion. */
function staysAbove(unit: Vector, level: number): boolean {
  return frame.liesAbove(unit, level + triangle.roundingError + ROUNDING - Math.min(dotUnit(useful, unit), 0));
}

/** Takes a triangle's hit if it ranks before `best`, and returns the better rank: a fraction, or nearly one. */
function sweepTriangle(out: SweepHit, index: number, gap: number, best: number): number {
  triangle.load(frame, index);
  const rise = dotUnit(motion, triangle.normal);
  // What is only reached after the best hit so far cannot win.
  scaleByRatio(useful, motion, Math.min(best + 1, UNIT_ONE), UNIT_ONE);
  if (staysAbove(triangle.normal, triangle.level + gap)) return best;
  if (!triangle.faces(frame, Math.max(rise, 0)) || !triangle.setEdges()) return best;
  for (let at = 0; at < 3; at++)
    if (staysAbove(triangle.edges[at].outward, triangle.edges[at].limit + gap)) return best;
  const pair = frame.pairWith(index);
  const isHit = sweepConvex(hit, pair, motion, gap);
  const startsNearest = hit.startDistance < out.startDistance && triangle.faces(frame, 0);
  if (startsNearest) out.startDistance = hit.startDistance;
  const mayWin = isHit && hit.fraction < best && triangle.faces(frame, multiplyDivide(rise, hit.fraction, UNIT_ONE));
  if (!mayWin && !(startsNearest && best === NO_HIT)) return best;
  add(hit.point, hit.point, pair.shapeA.center);
  const isOnActiveEdge = isEdgeNormal(triangle, hit.normal) && isExposed(frame, triangle, hit.point, hit.normal, false);
  // At an inner edge the face stands in, but only if the body moves into it, and after any true hit at the same place.
  const way = length(motion);
  const counts = mayWin && (isOnActiveEdge || -rise > shift(way, 1 / 0x10_0000) + ROUNDING / 2);
  const isTrue = isOnActiveEdge || dotUnit(hit.normal, triangle.normal) > UNIT_ONE - 256;
  const rank = !counts ? NO_HIT : hit.fraction + (isTrue ? 0 : 1 + divide(ROUNDING * UNIT_ONE, Math.max(way, 256)));
  if (counts ? rank >= best : !startsNearest || best !== NO_HIT) return best;
  out.fraction = counts ? hit.fraction : 0;
  copy(out.normal, isOnActiveEdge ? hit.normal : triangle.normal);
  copy(out.point, hit.point);
  return rank;
}
