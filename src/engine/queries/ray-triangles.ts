// Rays against meshes and height fields, in the shape's own coordinates. The test is watertight (Woop, Benthin and
// Wald, 2013): each vertex is projected along the ray in the same way for all its triangles, so no ray slips between.
import { bitLength, twoTo } from '../../fixed/rounding.js';
import { crossUnit, dotUnit, perpendicular, set, subtract, Vector } from '../../fixed/vector.js';
import { multiplyDivide } from '../../fixed/wide.js';
import { crossDirection } from '../shapes/polytope.js';
import type { Shape } from '../shapes/shape.js';
import type { Surface } from '../shapes/surface.js';
import type { Path } from './path.js';
import { MISS } from './path.js';
import { rimToleranceOf, walkSurface } from './surface-walk.js';

/** A near miss gives way to a true hit that is up to this many tolerances farther. */
const NEAR_MISS_HANDICAP = 16;

const sideways = new Vector();
const upward = new Vector();
const corner = new Vector();
/** The corners as the ray sees them: across it in x and y, and along it in z. */
const first = new Vector();
const second = new Vector();
const third = new Vector();

/** Where a ray crosses a triangle's plane, and whether that is just outside the triangle. */
class Crossing {
  distance = 0;
  isNearMiss = false;
}

const crossing = new Crossing();

function project(out: Vector, surface: Surface, triangle: number, index: number, { origin, direction }: Path): void {
  subtract(corner, surface.loadCorner(corner, triangle, index), origin);
  set(out, dotUnit(corner, sideways), dotUnit(corner, upward), dotUnit(corner, direction));
}

/** Twice the area between the ray and an edge, ÷ scale. Rounding may make it 0, but never gives it the wrong sign. */
function areaBeside(from: Vector, to: Vector, scale: number): number {
  if (scale === 1) return from.y * to.x - from.x * to.y;
  return multiplyDivide(from.y, to.x, scale) - multiplyDivide(from.x, to.y, scale);
}

function isWithin(area: number, from: Vector, to: Vector, tolerance: number, scale: number): boolean {
  return area >= 0 || -area <= multiplyDivide(Math.abs(to.x - from.x) + Math.abs(to.y - from.y), tolerance, scale);
}

/** Whether the ray meets the front of the projected triangle. */
function findCrossing(out: Crossing, tolerance: number): boolean {
  const left = Math.min(first.x, second.x, third.x);
  const right = Math.max(first.x, second.x, third.x);
  const low = Math.min(first.y, second.y, third.y);
  const high = Math.max(first.y, second.y, third.y);
  if (Math.max(left, -right, low, -high) > tolerance) return false;
  const scale = twoTo(Math.max(0, 2 * bitLength(Math.max(-left, right, -low, high)) - 48));
  const areaA = areaBeside(second, third, scale);
  const areaB = areaBeside(third, first, scale);
  const areaC = areaBeside(first, second, scale);
  if (areaA + areaB + areaC <= 0) return false;
  out.isNearMiss = Math.min(areaA, areaB, areaC) < 0;
  const isNear =
    isWithin(areaA, second, third, tolerance, scale) &&
    isWithin(areaB, third, first, tolerance, scale) &&
    isWithin(areaC, first, second, tolerance, scale);
  if (!isNear) return false;
  const weightB = Math.max(areaB, 0);
  const weightC = Math.max(areaC, 0);
  const total = Math.max(areaA, 0) + weightB + weightC;
  const distance =
    first.z + multiplyDivide(second.z - first.z, weightB, total) + multiplyDivide(third.z - first.z, weightC, total);
  // A ray that starts on the surface may seem to start just behind it.
  out.distance = Math.max(distance, 0);
  return distance >= -2;
}

/**
 * The distance at which a ray first meets the front of a triangle, or MISS. It uses up the path's reach. A ray that
 * passes the rim by no more than the rounding of the corners counts as a hit.
 */
export function rayAgainstTriangles(outNormal: Vector, shape: Shape, path: Path): number {
  const surface = shape.surface as Surface;
  const tolerance = rimToleranceOf(shape);
  const handicap = NEAR_MISS_HANDICAP * tolerance;
  crossUnit(upward, path.direction, perpendicular(sideways, path.direction));
  let bestTriangle = -1;
  let bestDistance = MISS;
  path.reach += handicap;
  set(path.halfExtents, tolerance, tolerance, tolerance);
  walkSurface(shape, path, (triangle) => {
    project(first, surface, triangle, 0, path);
    project(second, surface, triangle, 1, path);
    project(third, surface, triangle, 2, path);
    if (!findCrossing(crossing, tolerance)) return;
    const { distance, isNearMiss } = crossing;
    const rank = isNearMiss ? distance + handicap : distance;
    if (rank > path.reach) return;
    if (rank === path.reach && bestTriangle >= 0 && bestTriangle < triangle) return;
    path.reach = rank;
    bestTriangle = triangle;
    bestDistance = distance;
  });
  if (bestDistance !== MISS) frontOf(outNormal, surface, bestTriangle);
  return bestDistance;
}

function frontOf(out: Vector, surface: Surface, triangle: number): void {
  surface.loadCorner(first, triangle, 0);
  subtract(second, surface.loadCorner(second, triangle, 1), first);
  subtract(third, surface.loadCorner(third, triangle, 2), first);
  crossDirection(out, second, third);
}
