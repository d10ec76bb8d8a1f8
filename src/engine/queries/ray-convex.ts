// Rays against convex shapes, in the shape's own coordinates. The ray is cut down to its span inside each bounding
// plane or round surface (Cyrus and Beck, 1978).
import { bitLength, clamp, shift, twoTo, UNIT_ONE } from '../../fixed/rounding.js';
import {
  component,
  copy,
  dotUnit,
  length,
  load,
  moveAlong,
  negate,
  normalize,
  set,
  setComponent,
  Vector,
} from '../../fixed/vector.js';
import { hypotenuse, multiplyDivide, squareRoot } from '../../fixed/wide.js';
import { PLANE_WIDTH } from '../shapes/polytope.js';
import { BOX, CYLINDER, HULL, type Shape } from '../shapes/shape.js';

/** In place of a distance. */
export const MISS = -1;
/** Past the far side of every shape, for a ray that starts near it. */
const FAR = 0x100_0000_0000;

/** Where the ray is inside all that it has been cut by, and the normal where it enters. */
const span = { enter: 0, exit: 0, normal: new Vector() };
const normal = new Vector();
const offset = new Vector();
const across = new Vector();
const nearest = new Vector();

/** The distance at which a ray has covered `gap`, if it covers `rate` (a unit's component, not 0) in each unit. */
function distanceToCover(gap: number, rate: number): number {
  if (Math.abs(gap) >= Math.abs(rate) * (FAR / UNIT_ONE)) return gap > 0 === rate > 0 ? FAR : -FAR;
  return multiplyDivide(gap, UNIT_ONE, rate);
}

function openSpan(): void {
  span.enter = -FAR;
  span.exit = FAR;
}

function closeSpan(): void {
  span.exit = -FAR - 1;
}

/** `height` is that of the ray's origin above the plane with `normal`, and `rate` how the ray gains height. */
function cutByPlane(height: number, rate: number): void {
  if (rate === 0) {
    if (height > 0) closeSpan();
    return;
  }
  const distance = distanceToCover(-height, rate);
  if (rate > 0) span.exit = Math.min(span.exit, distance);
  else if (distance > span.enter) {
    span.enter = distance;
    copy(span.normal, normal);
  }
}

function cutBySlab(origin: Vector, direction: Vector, axis: number, half: number): void {
  for (let side = -1; side <= 1; side += 2) {
    setComponent(set(normal, 0, 0, 0), axis, side * UNIT_ONE);
    cutByPlane(side * component(origin, axis) - half, side * component(direction, axis));
  }
}

/** √(radius² − distance²): half the chord that passes a circle's centre at this distance. */
function halfChord(radius: number, distance: number): number {
  const scale = twoTo(Math.max(0, bitLength(radius) - 26));
  return squareRoot(multiplyDivide(radius - distance, radius + distance, scale * scale)) * scale;
}

/** Cuts by a sphere about 0, for a ray from `offset` that covers `rate` along the unit `direction`. */
function cutByRound(direction: Vector, rate: number, radius: number): void {
  const middle = -dotUnit(offset, direction);
  const missedBy = length(moveAlong(nearest, offset, direction, middle));
  if (missedBy > radius) {
    closeSpan();
    return;
  }
  const half = halfChord(radius, missedBy);
  const enter = distanceToCover(middle - half, rate);
  span.exit = Math.min(span.exit, distanceToCover(middle + half, rate));
  if (enter <= span.enter) return;
  span.enter = enter;
  if (!normalize(span.normal, moveAlong(nearest, nearest, direction, -half))) negate(span.normal, direction);
}

/** Cuts by an endless cylinder along Y: a circle, seen from above. */
function cutByTube(origin: Vector, direction: Vector, radius: number): void {
  set(offset, origin.x, 0, origin.z);
  if (normalize(across, set(across, direction.x, 0, direction.z))) {
    cutByRound(across, hypotenuse(direction.x, direction.z, 0), radius);
  } else if (length(offset) > radius) closeSpan();
}

/** A capsule is two spheres and the tube between them. Its span begins where the first of theirs does. */
function cutByCapsule({ radius, halfHeight }: Shape, origin: Vector, direction: Vector): void {
  if (halfHeight > 0) {
    cutByTube(origin, direction, radius);
    if (span.enter > span.exit) return;
  }
  // The ray meets the end that lies on the side where it enters the tube, if it does not meet the tube between them.
  const height = halfHeight === 0 ? 0 : origin.y + multiplyDivide(span.enter, direction.y, UNIT_ONE);
  if (Math.abs(height) < halfHeight) return;
  openSpan();
  set(offset, origin.x, origin.y - Math.sign(height) * halfHeight, origin.z);
  cutByRound(direction, UNIT_ONE, radius);
}

/** The distance at which a ray enters a shape, or MISS, as also if it starts inside. It must start within 100 km. */
export function rayAgainstConvex(outNormal: Vector, shape: Shape, origin: Vector, direction: Vector): number {
  openSpan();
  if (shape.type === CYLINDER) {
    cutBySlab(origin, direction, 1, shape.halfHeight);
    cutByTube(origin, direction, shape.rollingRadius);
  } else if (shape.type === BOX || shape.type === HULL) {
    if (shape.type === HULL) {
      const { planes } = shape.polytope;
      for (let at = 0; at < planes.length && span.enter <= span.exit; at += PLANE_WIDTH) {
        cutByPlane(dotUnit(origin, load(normal, planes, at)) - planes[at + 3], dotUnit(direction, normal));
      }
    }
    // Rounded planes can meet well past the sharp tip of a hull, so its box cuts too, a little way out.
    const spare = shape.type === HULL ? 16 + shift(shape.outerRadius, 1 / 0x20_0000) : 0;
    for (let axis = 0; axis < 3; axis++) cutBySlab(origin, direction, axis, component(shape.halfExtents, axis) + spare);
  } else cutByCapsule(shape, origin, direction);
  if (span.enter < 0 || span.enter > span.exit) return MISS;
  copy(outNormal, span.normal);
  return span.enter;
}

/** Whether a point lies in a shape or on its surface. A mesh or a height field has no inside. */
export function containsPoint(shape: Shape, point: Vector): boolean {
  const { x, y, z } = point;
  const { type, halfExtents, halfHeight } = shape;
  if (shape.surface || Math.abs(x) > halfExtents.x || Math.abs(y) > halfExtents.y || Math.abs(z) > halfExtents.z) {
    return false;
  }
  if (type === BOX) return true;
  if (type !== HULL) return hypotenuse(x, y - clamp(y, -halfHeight, halfHeight), z) <= shape.rollingRadius;
  const { planes } = shape.polytope;
  for (let at = 0; at < planes.length; at += PLANE_WIDTH) {
    if (dotUnit(point, load(normal, planes, at)) > planes[at + 3]) return false;
  }
  return true;
}
