// A box (A) against a sphere or a capsule (B). The work is done in the box's frame.
import { axisOf, rotate, unrotate } from '../../fixed/pose.js';
import { clamp, UNIT_ONE } from '../../fixed/rounding.js';
import {
  component,
  copy,
  crossUnit,
  dotUnit,
  extentAlong,
  length,
  moveAlong,
  negate,
  normalize,
  set,
  setComponent,
  Vector,
  ZERO,
} from '../../fixed/vector.js';
import { multiplyDivide } from '../../fixed/wide.js';
import type { Manifold } from './manifold.js';
import { addRoundPoint, PARALLEL_SINE } from './round-pairs.js';
import type { ShapePair } from './shape-pair.js';

/** The cosine of 1°. A normal this near to a face's is taken as the face's. */
const FACE_COSINE = UNIT_ONE - 2555;
/** A gap of a few units is only rounding, and gives no direction. */
const LEAST_GAP = 16;

const center = new Vector();
const direction = new Vector();
const gap = new Vector();
const normal = new Vector();
const candidate = new Vector();
/** The stretch of B's segment that is still in question. */
const stretch = { from: 0, to: 0 };

/** From the box to the place `along` the segment; zero if that is inside. */
function gapAt(half: Vector, along: number): Vector {
  const { x, y, z } = moveAlong(gap, center, direction, along);
  return set(gap, x - clamp(x, -half.x, half.x), y - clamp(y, -half.y, half.y), z - clamp(z, -half.z, half.z));
}

/** Where the segment's line reaches `level` on an axis, or a place beyond the segment's end. */
function crossing(axis: number, level: number, halfHeight: number): number {
  const rise = level - component(center, axis);
  const slope = component(direction, axis);
  if (Math.abs(rise) > halfHeight || slope === 0) return rise > 0 === slope >= 0 ? 2 * halfHeight : -2 * halfHeight;
  return multiplyDivide(rise, UNIT_ONE, slope);
}

/**
 * The place on the segment that is nearest to the box. The slope of the squared distance rises along the segment, and
 * is linear between the places where it crosses the planes of the faces. So those places bracket its zero.
 */
function nearestAlong(half: Vector, halfHeight: number): number {
  let low = -halfHeight;
  let lowSlope = dotUnit(gapAt(half, low), direction);
  if (lowSlope >= 0) return low;
  let high = halfHeight;
  let highSlope = dotUnit(gapAt(half, high), direction);
  if (highSlope <= 0) return high;
  for (let face = 0; face < 6; face++) {
    const along = crossing(face >> 1, component(half, face >> 1) * (face & 1 ? 1 : -1), halfHeight);
    if (along <= low || along >= high) continue;
    const slope = dotUnit(gapAt(half, along), direction);
    if (slope === 0) return along;
    if (slope < 0) {
      low = along;
      lowSlope = slope;
    } else {
      high = along;
      highSlope = slope;
    }
  }
  return low + multiplyDivide(high - low, -lowSlope, highSlope - lowSlope);
}

/** How far the segment lies beyond the box along `unit`, which is first turned to face the segment. */
function separationAlong(unit: Vector, half: Vector, halfHeight: number): number {
  if (dotUnit(center, unit) < 0) negate(unit, unit);
  const nearEnd = multiplyDivide(Math.abs(dotUnit(direction, unit)), halfHeight, UNIT_ONE);
  return dotUnit(center, unit) - nearEnd - extentAlong(half, unit);
}

/** Sets `normal` to the shortest way out for a segment that enters the box, and returns the separation along it. */
function shortestWayOut(half: Vector, halfHeight: number, slop: number): number {
  let best = 0;
  for (let index = 0; index < (halfHeight > 0 ? 6 : 3); index++) {
    setComponent(copy(candidate, ZERO), index % 3, UNIT_ONE);
    if (index >= 3 && !normalize(candidate, crossUnit(candidate, candidate, direction))) continue;
    const separation = separationAlong(candidate, half, halfHeight);
    // A face gives two points, so it wins a near tie with an edge.
    if (index > 0 && separation <= best + (index >= 3 ? slop / 4 : 0)) continue;
    best = separation;
    copy(normal, candidate);
  }
  return best;
}

/** Cuts `stretch` to the part that lies between the box's two faces on an axis. */
function clipStretch(half: Vector, axis: number, halfHeight: number): void {
  const first = crossing(axis, -component(half, axis), halfHeight);
  const second = crossing(axis, component(half, axis), halfHeight);
  stretch.from = Math.max(stretch.from, Math.min(first, second));
  stretch.to = Math.min(stretch.to, Math.max(first, second));
}

/** Sets `stretch` to the part of the segment that lies along the face or the edge that `normal` leaves from. */
function findRestingStretch(half: Vector, halfHeight: number): boolean {
  stretch.from = -halfHeight;
  stretch.to = halfHeight;
  for (let axis = 0; axis < 3; axis++) {
    if (Math.abs(component(normal, axis)) < FACE_COSINE) continue;
    clipStretch(half, (axis + 1) % 3, halfHeight);
    clipStretch(half, (axis + 2) % 3, halfHeight);
    return true;
  }
  for (let axis = 0; axis < 3; axis++) {
    const slant = Math.abs(component(direction, (axis + 1) % 3)) + Math.abs(component(direction, (axis + 2) % 3));
    if (slant > PARALLEL_SINE || Math.abs(component(normal, axis)) > PARALLEL_SINE) continue;
    clipStretch(half, axis, halfHeight);
    return true;
  }
  return false;
}

/** The distance from the box to the place `along` the segment; negative inside. */
function distanceAt(half: Vector, along: number, isInside: boolean): number {
  if (!isInside) return length(gapAt(half, along));
  return dotUnit(moveAlong(gap, center, direction, along), normal) - extentAlong(half, normal);
}

/** Where the segment passes the edge of the box that `normal` leaves from. */
function alongAtEdge(half: Vector, halfHeight: number): number {
  set(
    gap,
    Math.sign(normal.x) * half.x - center.x,
    Math.sign(normal.y) * half.y - center.y,
    Math.sign(normal.z) * half.z - center.z,
  );
  const edgeAxis = normal.x === 0 ? 0 : normal.y === 0 ? 1 : 2;
  crossUnit(candidate, setComponent(copy(candidate, ZERO), edgeAxis, UNIT_ONE), normal);
  const slope = dotUnit(direction, candidate);
  if (Math.abs(slope) < UNIT_ONE / 1024) return 0;
  return clamp(multiplyDivide(dotUnit(gap, candidate), UNIT_ONE, slope), -halfHeight, halfHeight);
}

export function collideBoxWithRound(out: Manifold, pair: ShapePair): void {
  const { halfExtents: half } = pair.shapeA;
  const { radius, halfHeight } = pair.shapeB;
  const { axes } = pair.poseA;
  unrotate(center, axes, pair.offset);
  if (halfHeight > 0) unrotate(direction, axes, axisOf(pair.poseB.axes, 1));
  let along = halfHeight > 0 ? nearestAlong(half, halfHeight) : 0;
  let distance = length(gapAt(half, along));
  if (distance - radius > pair.margin) return;
  const isInside = distance < LEAST_GAP;
  if (isInside) distance = shortestWayOut(half, halfHeight, pair.slop);
  else normalize(normal, gap);
  rotate(out.normal, axes, normal);
  if (halfHeight > 0 && findRestingStretch(half, halfHeight) && stretch.to - stretch.from > pair.slop) {
    const fromDistance = distanceAt(half, stretch.from, isInside);
    const toDistance = distanceAt(half, stretch.to, isInside);
    addRoundPoint(out, pair, stretch.from, fromDistance - radius);
    addRoundPoint(out, pair, stretch.to, toDistance - radius);
    if (isInside || distance > Math.min(fromDistance, toDistance) - LEAST_GAP) return;
  } else if (isInside && halfHeight > 0) {
    const slope = dotUnit(direction, normal);
    along = Math.abs(slope) > LEAST_GAP ? -Math.sign(slope) * halfHeight : alongAtEdge(half, halfHeight);
  }
  addRoundPoint(out, pair, along, distance - radius);
}
