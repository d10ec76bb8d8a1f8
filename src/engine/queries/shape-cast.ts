// Overlaps and casts of a convex shape, the probe, against a shape of any type.
// A convex shape is one piece, and a mesh or a height field has one for each triangle.
import { copyPose, Pose, relativePose, rotate, transformPoint, unrotate } from '../../fixed/pose.js';
import { FIXED_ONE, UNIT_ONE } from '../../fixed/rounding.js';
import { add, copy, dotUnit, load, negate, subtract, Vector } from '../../fixed/vector.js';
import { multiplyDivide } from '../../fixed/wide.js';
import { SweepHit, sweepConvex } from '../collision/continuous/time-of-impact.js';
import { ClosestPoints, closestPoints } from '../collision/convex/closest-points.js';
import { ShapePair } from '../collision/shape-pair.js';
import { AABB } from '../shapes/aabb.js';
import type { Shape } from '../shapes/shape.js';
import { reachAlong } from '../shapes/support.js';
import { loadTriangle } from '../shapes/triangles.js';
import { MISS, Path } from './path.js';
import { Impact, skipToSphere } from './ray.js';
import { walkSurface } from './surface-walk.js';

/** Up to this length, a sweep's 24-bit fraction is as fine as a position. */
const SHORT_SWEEP = 16 * FIXED_ONE;

const pair = new ShapePair();
const closest = new ClosestPoints();
const hit = new SweepHit();
const impact = new Impact();
const localPath = new Path();
const localPose = new Pose();
const bounds = new AABB();
const travel = new Vector();
const front = new Vector();

/** In place of a triangle's index. */
export const WHOLE = -1;

/** Makes a piece of a placed shape side A of a pair, and `probe` side B. B's pose must be in place. */
export function pairWithPiece(pair: ShapePair, probe: Shape, shape: Shape, pose: Pose, piece: number): ShapePair {
  copyPose(pair.poseA, pose);
  if (piece === WHOLE) return pair.set(shape, probe);
  const triangle = loadTriangle(shape, piece);
  transformPoint(pair.poseA.position, pose, triangle.center);
  return pair.set(triangle, probe);
}

/** The deepest overlap of two placed shapes, or with `takesAny` the first found, with its depth as the distance. */
export function penetrationOf(
  probe: Shape,
  probePose: Pose,
  shape: Shape,
  pose: Pose,
  takesAny: boolean,
): Impact | undefined {
  let deepest: Impact | undefined;
  const measure = (piece: number): void => {
    const { normal, pointA } = closestPoints(closest, pairWithPiece(pair, probe, shape, pose, piece));
    let depth = -closest.distance;
    if (depth < 0) return;
    if (takesAny) localPath.reach = MISS;
    const { planes } = piece === WHOLE ? { planes: undefined } : pair.shapeA.polytope;
    // The way out of a triangle is to its front, even if that through its back is shorter.
    if (planes && dotUnit(normal, rotate(front, pose.axes, load(front, planes, 0))) < 0) {
      const reach = reachAlong(probe, unrotate(travel, probePose.axes, negate(travel, copy(normal, front))));
      depth = reach + planes[3] - dotUnit(pair.offset, front);
    }
    if (deepest && depth <= deepest.distance) return;
    deepest ??= new Impact();
    deepest.distance = depth;
    copy(deepest.normal, normal);
    add(deepest.point, pointA, probePose.position);
  };
  copyPose(pair.poseB, probePose);
  if (!shape.surface) measure(WHOLE);
  else
    walkSurface(
      shape,
      localPath.cover(bounds.setAroundShape(probe, relativePose(localPose, pose, probePose))),
      measure,
    );
  return deepest;
}

/** Sweeps side B of the pair over a stretch of the path, and sets `impact` if it hits. */
function sweepStretch(path: Path, from: number, length: number): boolean {
  path.pointAt(pair.poseB.position, from);
  subtract(travel, path.pointAt(travel, from + length), pair.poseB.position);
  if (!sweepConvex(hit, pair.set(pair.shapeA, pair.shapeB), travel, 0)) return false;
  impact.distance = from + multiplyDivide(length, hit.fraction, UNIT_ONE);
  add(impact.point, pair.poseA.position, hit.point);
  copy(impact.normal, hit.normal);
  return true;
}

/** The stretch depends on the pair alone, so that the path's reach cannot affect the rounding. */
function sweepPair(path: Path): boolean {
  const radius = pair.shapeA.outerRadius + pair.shapeB.outerRadius;
  const skipped = skipToSphere(path, pair.poseA.position, radius);
  if (skipped === MISS || skipped > path.reach) return false;
  subtract(travel, pair.poseA.position, path.pointAt(travel, skipped));
  const length = dotUnit(travel, path.direction) + radius + FIXED_ONE / 64;
  if (length <= 0 || !sweepStretch(path, skipped, length)) return false;
  if (length > SHORT_SWEEP && impact.distance > 0) sweepStretch(path, impact.distance, SHORT_SWEEP);
  return impact.distance <= path.reach;
}

function takeImpact(out: Impact): void {
  out.distance = impact.distance;
  copy(out.point, impact.point);
  copy(out.normal, impact.normal);
}

/** Whether a probe that starts at `probePose` and moves along a path meets a placed shape within the path's reach. */
export function castShapeAt(out: Impact, path: Path, probe: Shape, probePose: Pose, shape: Shape, pose: Pose): boolean {
  copyPose(pair.poseB, probePose);
  if (!shape.surface) {
    pairWithPiece(pair, probe, shape, pose, WHOLE);
    const isHit = sweepPair(path);
    if (isHit) takeImpact(out);
    return isHit;
  }
  let bestTriangle = -1;
  walkSurface(shape, localPath.setLocal(path, pose), (triangle) => {
    pairWithPiece(pair, probe, shape, pose, triangle);
    // As for rays, a triangle stops only what does not come from behind it.
    if (dotUnit(localPath.direction, load(front, pair.shapeA.polytope.planes, 0)) > 0 || !sweepPair(path)) return;
    if (bestTriangle >= 0 && (impact.distance - out.distance || triangle - bestTriangle) > 0) return;
    bestTriangle = triangle;
    localPath.reach = impact.distance;
    takeImpact(out);
  });
  return bestTriangle >= 0;
}
