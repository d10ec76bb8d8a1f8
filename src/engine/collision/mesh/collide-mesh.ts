// A convex body against a mesh or a height field. Each triangle can touch in two ways: its face meets the body's
// underside, and its ridges meet the body anywhere. Flat and concave edges touch nothing, so they cause no bumps.
import { rotate } from '../../../fixed/pose.js';
import { clamp } from '../../../fixed/rounding.js';
import { add, copy, dotUnit, length, load, moveAlong, negate, normalize, Vector, ZERO } from '../../../fixed/vector.js';
import { IntList } from '../../../state/arrays.js';
import { AABB } from '../../shapes/aabb.js';
import { CYLINDER, SPHERE } from '../../shapes/shape.js';
import { hasFaces } from '../../shapes/support.js';
import { findTriangles } from '../../shapes/triangles.js';
import { ClosestPoints, closestPoints } from '../convex/closest-points.js';
import { collideConvex } from '../convex/collide-convex.js';
import { Manifold, POINT_WIDTH } from '../manifold/manifold.js';
import { grazeOf, type ShapePair } from '../shape-pair.js';
import { isEdgeNormal, isExposed } from '../triangles-edges.js';
import { SurfaceFrame } from '../triangles-frame.js';
import { ManifoldGroups } from '../triangles-groups.js';
import { Underside } from './face-contact.js';
import { NearTriangle } from './triangle.js';

/** A body whose way out over a ridge is this many times shorter than that along the normal only grazes the triangle. */
const GRAZE_RATIO = 4;

const frame = new SurfaceFrame();
const triangle = new NearTriangle();
const underside = new Underside();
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
  findTriangles(candidates, frame.ground, frame.boundsAt(region, frame.origin).grow(pair.margin));
  groups.count = 0;
  for (let at = 0; at < candidates.length; at++) if (isNear(candidates.items[at])) collideTriangle();
  for (let index = 0; index < groups.count; index++) {
    const manifold = out[index];
    groups.copyTo(manifold, index, pair.slop);
    rotate(manifold.normal, frame.groundPose.axes, manifold.normal);
    manifold.rotatePoints(frame.groundPose.axes);
    if (!frame.isSurfaceA) manifold.swapSides(pair.offset);
  }
  return groups.count;
}

/** Loads a triangle, and gives false if the body is behind it or plainly clear of it. */
function isNear(index: number): boolean {
  triangle.load(frame, index);
  if (!triangle.refineLevel(frame) || !triangle.faces(frame, 0)) return false;
  if (frame.liesAbove(triangle.normal, triangle.level + frame.margin) || !triangle.aimEdges()) return false;
  for (let at = 0; at < 3; at++) {
    const { outward, limit } = triangle.edges[at];
    if (frame.liesAbove(outward, limit + frame.margin + triangle.doubt)) return false;
  }
  return true;
}

function collideTriangle(): void {
  underside.set(frame, triangle.normal);
  const height = dotUnit(underside.lowest, triangle.normal) - triangle.level;
  if (height > frame.margin) return;
  triangle.classifyEdges(frame);
  let isOverFace = true;
  let passesRidge = false;
  for (let at = 0; at < 3; at++) {
    const { outward, limit, isRidge } = triangle.edges[at];
    isOverFace &&= dotUnit(underside.lowest, outward) <= limit;
    passesRidge ||= isRidge && frame.reachesPast(outward, limit);
  }
  let deepest = height - frame.slop;
  let touchesRidge = false;
  const graze = grazeOf(frame);
  const isSunk = height < -(isOverFace ? graze : frame.slop);
  // If the lowest point lies on or above the face, nothing else of the triangle is nearer.
  if (isOverFace ? isSunk && passesRidge && frame.body.type !== SPHERE : isSunk || passesRidge) {
    onEdge.count = 0;
    if (frame.body.type === SPHERE) collideSphereWithRim();
    else collideConvex(onEdge, frame.pairWith(triangle.index));
    if (onEdge.count === 0) return;
    // A body that only grazes a triangle's rim can reach far behind its plane, and must not be thrown out that way.
    const depth = Math.min(onEdge.leastSeparation(), 0);
    if (!isOverFace || GRAZE_RATIO * depth > height) {
      deepest = depth - (depth >= -graze ? graze : frame.slop);
      touchesRidge = passesRidge && isEdgeContactReal();
    }
  }
  copy(onFace.normal, triangle.normal);
  onFace.count = 0;
  underside.addPoints(onFace, frame, triangle, deepest, !touchesRidge);
  groups.add(onFace, frame.slop);
  if (touchesRidge) groups.add(onEdge, frame.slop);
}

function isEdgeContactReal(): boolean {
  if (!isEdgeNormal(triangle, onEdge.normal)) return false;
  const isLine = onEdge.count > 1;
  const nearest = onEdge.deepestIndex();
  // The points of a level line or of a round side need not include the very nearest one.
  if (frame.body.type === CYLINDER || (isLine && (!hasFaces(frame.body) || isLevel(nearest))))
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
function collideSphereWithRim(): void {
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
