// A convex body against a mesh or a height field. Each triangle can touch in two ways: its face meets the body's
// supporting face, and its active edges, the convex and open ones, meet the body anywhere. Flat and concave edges touch
// nothing, so they cause no bumps. The contacts of all triangles are gathered into one manifold for each normal.

import { rotate } from '../../../fixed/pose.js';
import { clamp, UNIT_ONE } from '../../../fixed/rounding.js';
import {
  add,
  copy,
  dotUnit,
  length,
  load,
  moveAlong,
  negate,
  normalize,
  scaleByRatio,
  subtract,
  taxicabLength,
  Vector,
  ZERO,
} from '../../../fixed/vector.js';
import { IntList } from '../../../state/arrays.js';
import { AABB } from '../../shapes/aabb.js';
import { CYLINDER, SPHERE } from '../../shapes/shape.js';
import { findTriangles } from '../../shapes/triangles.js';
import { ClosestPoints, closestPoints } from '../convex/closest-points.js';
import { collideConvex } from '../convex/collide-convex.js';
import { SupportingFace } from '../convex/feature.js';
import { MAX_MANIFOLDS, Manifold, newManifolds, POINT_WIDTH, SEPARATION } from '../manifold/manifold.js';
import { grazeOf, type ShapePair } from '../shape-pair.js';
import { isEdgeNormal, isExposed, mayTouchEdge } from './active-edges.js';
import { findFacePoints } from './face-contact.js';
import { SurfaceFrame } from './surface-frame.js';
import { NearTriangle } from './triangle.js';

/** Normals within about half a degree share a manifold. */
const SAME_GROUP_NORMAL = UNIT_ONE / 96;
/** A group is reduced when it has this many points. */
const MAX_GROUP_POINTS = 64;

const groupPoint = new Vector();
const other = new Vector();

function between(first: Manifold, firstIndex: number, second: Manifold, secondIndex: number): Vector {
  load(other, second.points, secondIndex * POINT_WIDTH);
  return subtract(other, other, load(groupPoint, first.points, firstIndex * POINT_WIDTH));
}

/** Adds a point, unless the group has one at nearly that place: then it keeps the deeper. */
function mergePoint(group: Manifold, source: Manifold, index: number, slop: number): void {
  for (let known = 0; known < group.count; known++) {
    if (taxicabLength(between(source, index, group, known)) > slop) continue;
    if (source.separation(index) >= group.separation(known) - 2) return;
    for (let at = 0; at <= SEPARATION; at++) {
      group.points[known * POINT_WIDTH + at] = source.points[index * POINT_WIDTH + at];
    }
    return;
  }
  if (group.count === MAX_GROUP_POINTS) group.reduce(slop, frame.swings);
  group.add(load(groupPoint, source.points, index * POINT_WIDTH), source.separation(index));
}

/** Groups stay in the order of their first triangles. If there are too many, the nearest are kept. */
class ManifoldGroups {
  count = 0;
  private readonly groups = [...newManifolds()];

  add(source: Manifold, slop: number): void {
    if (source.count === 0) return;
    const group = this.groupFor(source, slop);
    if (!group) return;
    group.isOnRidge ||= source === onEdge;
    for (let index = 0; index < source.count; index++) mergePoint(group, source, index, slop);
  }

  private groupFor(source: Manifold, slop: number): Manifold | undefined {
    const { groups } = this;
    const separation = source.minSeparation();
    for (let index = 0; index < this.count; index++) {
      const group = groups[index];
      if (taxicabLength(subtract(groupPoint, group.normal, source.normal)) > SAME_GROUP_NORMAL) continue;
      if (separation < group.minSeparation() - (slop >> 6)) copy(group.normal, source.normal);
      return group;
    }
    if (this.count === MAX_MANIFOLDS && !this.dropFartherThan(separation)) return undefined;
    const group = groups[this.count++];
    group.count = 0;
    group.isReduced = group.isOnRidge = false;
    copy(group.normal, source.normal);
    return group;
  }

  private dropFartherThan(separation: number): boolean {
    const { groups } = this;
    let farthest = 0;
    for (let index = 1; index < this.count; index++) {
      if (groups[index].minSeparation() >= groups[farthest].minSeparation()) farthest = index;
    }
    const dropped = groups[farthest];
    if (dropped.minSeparation() <= separation) return false;
    for (let index = farthest + 1; index < this.count; index++) groups[index - 1] = groups[index];
    groups[--this.count] = dropped;
    return true;
  }

  /** Copies one group, with at most four points. */
  copyTo(out: Manifold, index: number, slop: number): void {
    this.groups[index].reduce(slop, frame.swings);
    out.copy(this.groups[index]);
  }
}

/**
 * A body whose way out over an active edge is this many times shorter than that along the normal only grazes the
 * triangle.
 */
const GRAZE_RATIO = 4;

const frame = new SurfaceFrame();
const triangle = new NearTriangle();
const supportingFace = new SupportingFace();
const groups = new ManifoldGroups();
const onFace = new Manifold();
const onEdge = new Manifold();
const closest = new ClosestPoints();
const candidates = new IntList();
const region = new AABB();
const point = new Vector();
const nearestPoint = new Vector();

/** Exactly one shape of the pair must have a surface. Fills `out`, and returns how many manifolds there are. */
export function collideSurface(out: readonly Manifold[], pair: ShapePair): number {
  frame.set(pair);
  findTriangles(candidates, frame.terrain, frame.boundsAt(region, frame.origin).grow(pair.margin));
  groups.count = 0;
  pair.isNearSharpEdge = false;
  for (let at = 0; at < candidates.length; at++) if (isNear(candidates.items[at])) collideTriangle(pair);
  for (let index = 0; index < groups.count; index++) {
    const manifold = out[index];
    groups.copyTo(manifold, index, pair.slop);
    rotate(manifold.normal, frame.terrainPose.axes, manifold.normal);
    manifold.rotatePoints(frame.terrainPose.axes);
    if (!frame.isSurfaceA) manifold.swapSides(pair.offset);
  }
  return groups.count;
}

/** Loads a triangle, and gives false if the body is behind it or plainly clear of it. */
function isNear(index: number): boolean {
  triangle.load(frame, index);
  if (!triangle.refineLevel(frame) || !triangle.faces(frame, 0)) return false;
  if (frame.liesAbove(triangle.normal, triangle.level + frame.margin) || !triangle.setEdges()) return false;
  for (let at = 0; at < 3; at++) {
    const { outward, limit } = triangle.edges[at];
    if (frame.liesAbove(outward, limit + frame.margin + triangle.roundingError)) return false;
  }
  return true;
}

function collideTriangle(pair: ShapePair): void {
  supportingFace.set(frame.body, frame.axes, triangle.normal);
  const height = dotUnit(supportingFace.lowest, triangle.normal) - triangle.level;
  if (height > frame.margin) return;
  let isOverFace = true;
  for (let at = 0; at < 3; at++)
    isOverFace &&= dotUnit(supportingFace.lowest, triangle.edges[at].outward) <= triangle.edges[at].limit;
  const graze = grazeOf(frame);
  const isSunk = height < -(isOverFace ? graze : frame.slop);
  const enters = isSunk && isOverFace && entersSurface();
  triangle.classifyEdges(frame);
  for (let at = 0; at < 3; at++) pair.isNearSharpEdge ||= triangle.edges[at].isSharp;
  let nearsEdge = false;
  // If the lowest point lies on or above the face, nothing else of the triangle is nearer.
  for (let at = 0; at < 3 && !nearsEdge && (!isOverFace || (isSunk && frame.body.type !== SPHERE)); at++)
    nearsEdge = triangle.edges[at].isActive && mayTouchEdge(frame, triangle, triangle.edges[at], supportingFace);
  copy(onFace.normal, triangle.normal);
  let deepest = height - frame.slop;
  if (!nearsEdge) {
    findFacePoints(onFace, supportingFace, frame, triangle, deepest, true);
    if (!isSunk || (isOverFace ? enters : onFace.count === 0 || onFace.minSeparation() >= -graze)) {
      groups.add(onFace, frame.slop);
      return;
    }
  }
  onEdge.count = 0;
  if (frame.body.type === SPHERE) collideSphereWithEdges();
  else collideConvex(onEdge, frame.pairWith(triangle.index));
  if (onEdge.count === 0) return;
  // A body that only grazes a triangle's rim can reach far behind its plane, and must not be thrown out that way.
  const depth = Math.min(onEdge.minSeparation(), 0);
  const isAtRim = !isOverFace || GRAZE_RATIO * depth > height || (isSunk && !enters);
  if (isAtRim) deepest = depth - (depth >= -graze ? graze : frame.slop);
  const touchesEdge = isAtRim && nearsEdge && isEdgeContactReal();
  findFacePoints(onFace, supportingFace, frame, triangle, deepest, !touchesEdge);
  groups.add(onFace, frame.slop);
  if (touchesEdge) groups.add(onEdge, frame.slop);
}

/**
 * Whether the body goes in through the surface on its way from its centre to its lowest point. If not, that point only lies
 * behind the triangle, as the end of a plank on a ridge does for the ridge's underside. It may load `triangle` again, so
 * call it before the edges are classified.
 * @cold
 */
function entersSurface(): boolean {
  const { index } = triangle;
  let enters = isPierced();
  if (enters) return true;
  for (let at = 0; at < candidates.length && !enters; at++) enters = isNear(candidates.items[at]) && isPierced();
  isNear(index);
  return enters;
}

function isPierced(): boolean {
  const { centroid } = frame;
  const height = Math.max(dotUnit(centroid, triangle.normal) - triangle.level, 0);
  const depth = triangle.level - dotUnit(supportingFace.lowest, triangle.normal);
  if (depth <= 0) return false;
  scaleByRatio(point, subtract(point, supportingFace.lowest, centroid), height, height + depth);
  return triangle.holds(add(point, point, centroid));
}

function isEdgeContactReal(): boolean {
  if (!isEdgeNormal(triangle, onEdge.normal)) return false;
  const isLine = onEdge.count > 1;
  const nearest = onEdge.deepestIndex();
  // The points of a level line or of a round side need not include the very nearest one.
  if (frame.body.type === CYLINDER || (isLine && (!frame.body.hasFaces || isLevel(nearest))))
    copy(point, closestPoints(closest, frame.pairWith(triangle.index)).pointA);
  else moveAlong(point, load(point, onEdge.points, nearest * POINT_WIDTH), onEdge.normal, -onEdge.separation(nearest));
  return isExposed(frame, triangle, add(point, point, frame.origin), onEdge.normal, isLine);
}

/** Whether another point on the edge is about as near as the nearest. */
function isLevel(nearest: number): boolean {
  const level = onEdge.separation(nearest) + (frame.slop >> 5);
  for (let index = 0; index < onEdge.count; index++)
    if (index !== nearest && onEdge.separation(index) <= level) return true;
  return false;
}

/** For a sphere whose centre lies beyond some edge. */
function collideSphereWithEdges(): void {
  const { edges } = triangle;
  const { radius } = frame.body;
  let distance = radius + frame.margin + 1;
  for (let at = 0; at < 3; at++) {
    const { start, direction, limit } = edges[at];
    if (limit > 2) continue;
    const from = dotUnit(start, direction);
    moveAlong(point, start, direction, clamp(0, from, dotUnit(edges[(at + 1) % 3].start, direction)) - from);
    if (length(point) >= distance) continue;
    distance = length(copy(nearestPoint, point));
  }
  if (distance > radius + frame.margin) return;
  if (!normalize(onEdge.normal, negate(point, nearestPoint))) copy(onEdge.normal, triangle.normal);
  onEdge.add(moveAlong(point, ZERO, onEdge.normal, -radius), distance - radius);
}
