// Ray casts and point tests against one shape.
import { localPoint, type Pose, rotate, unrotate } from '../../fixed/pose.js';
import { FIXED_ONE } from '../../fixed/rounding.js';
import { copy, dotUnit, largestComponent, length, subtract, Vector } from '../../fixed/vector.js';
import { RaySpan } from '../shapes/ray-span.js';
import type { Shape } from '../shapes/shape.js';
import { convexDefinitionOf } from '../shapes/shape.js';
import { MISS, Path } from './path.js';
import { rayAgainstTriangles } from './ray-triangles.js';

/** Where a ray or a moving shape meets another shape, in the world. */
export class Impact {
  distance = 0;
  readonly point = new Vector();
  /** Out of the shape that was met. */
  readonly normal = new Vector();
}

const span = new RaySpan();
const localPath = new Path();
const offset = new Vector();
const start = new Vector();

/**
 * How far along a path it is safe to skip, to come near a sphere, or MISS if the path passes far from it. Starting
 * from there keeps the numbers small, however long the path is.
 */
export function skipToSphere(path: Path, center: Vector, radius: number): number {
  let skipped = 0;
  // The first guess is only as good as the 24 bits of the direction.
  for (let round = 0; round < 2; round++) {
    subtract(offset, center, skipped === 0 ? path.origin : path.pointAt(start, skipped));
    if (largestComponent(offset) <= 2 * radius + FIXED_ONE) return skipped;
    skipped = Math.max(0, skipped + dotUnit(offset, path.direction) - radius - FIXED_ONE / 2);
  }
  return length(subtract(offset, center, path.pointAt(start, skipped))) > 2 * (radius + FIXED_ONE) ? MISS : skipped;
}

/** Whether a ray meets a placed shape within its reach. The reach does not affect where. */
export function castRayAt(out: Impact, path: Path, shape: Shape, pose: Pose): boolean {
  const skipped = skipToSphere(path, pose.position, shape.outerRadius);
  if (skipped === MISS || skipped > path.reach) return false;
  const { origin, direction } = localPath;
  localPoint(origin, pose, skipped === 0 ? path.origin : path.pointAt(start, skipped));
  unrotate(direction, pose.axes, path.direction);
  localPath.reach = path.reach - skipped;
  const distance = shape.surface
    ? rayAgainstTriangles(out.normal, shape, localPath)
    : rayAgainstConvex(out.normal, shape, origin, direction);
  if (distance === MISS || skipped + distance > path.reach) return false;
  out.distance = skipped + distance;
  path.pointAt(out.point, out.distance);
  rotate(out.normal, pose.axes, out.normal);
  return true;
}

/** The distance at which a ray enters a shape, or MISS, as also if it starts inside. It must start within 100 km. */
function rayAgainstConvex(outNormal: Vector, shape: Shape, origin: Vector, direction: Vector): number {
  convexDefinitionOf(shape).clipRay(span.set(origin, direction), shape);
  if (span.enter < 0 || span.isEmpty) return MISS;
  copy(outNormal, span.normal);
  return span.enter;
}

/** Whether a point lies in a shape or on its surface. A mesh or a height field has no inside. */
export function containsPoint(shape: Shape, point: Vector): boolean {
  const { x, y, z } = point;
  const { halfExtents } = shape;
  if (shape.surface || Math.abs(x) > halfExtents.x || Math.abs(y) > halfExtents.y || Math.abs(z) > halfExtents.z) {
    return false;
  }
  return convexDefinitionOf(shape).contains(shape, point);
}
