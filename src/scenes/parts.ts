// Pieces that the scenes share.

import type { GeometryOptions } from '../world/body/options.js';
import { math } from '../world/math.js';
import type { World } from '../world/world.js';

interface BoxGeometry {
  readonly shape: { readonly type: 'box'; readonly halfExtents: readonly number[] };
  readonly position: readonly number[];
}

const HALF_THICKNESS = 0.25;

export function slab(halfExtents: readonly number[], position: readonly number[]): BoxGeometry {
  return { shape: { type: 'box', halfExtents }, position };
}

/** A plate across Z whose face runs from one x, y to another. Its thickness lies on the right of that line. */
export function plate(
  from: readonly number[],
  to: readonly number[],
  width: number,
  thickness: number,
): GeometryOptions {
  const [x, y] = [to[0] - from[0], to[1] - from[1]];
  const length = math.length([x, y, 0]);
  const inward = thickness / 2 / length;
  return {
    ...slab([length / 2, thickness / 2, width / 2], [from[0] + x / 2 + y * inward, from[1] + y / 2 - x * inward, 0]),
    rotation: math.fromAxisAngle([0, 0, 1], math.atan2(y, x)),
  };
}

/** Two walls with a convex outline of x, y points, and `width` between them. */
export function sideWalls(
  outline: readonly (readonly number[])[],
  width: number,
  thickness: number,
): GeometryOptions[] {
  const points = outline.flatMap(([x, y]) => [x, y, -thickness / 2, x, y, thickness / 2]);
  return [-1, 1].map((side) => ({
    shape: { type: 'hull', points },
    position: [0, 0, (side * (width + thickness)) / 2],
  }));
}

export function clamp(value: number, limit: number): number {
  return Math.max(-limit, Math.min(value, limit));
}

/** A floor with its top at y = 0, and four walls around a space of the given half sizes and height. */
export function tray(halfLength: number, halfWidth: number, height: number): BoxGeometry[] {
  const [outerLength, outerWidth] = [halfLength + 2 * HALF_THICKNESS, halfWidth + 2 * HALF_THICKNESS];
  const halfHeight = height / 2;
  return [
    slab([outerLength, HALF_THICKNESS, outerWidth], [0, -HALF_THICKNESS, 0]),
    ...[-1, 1].flatMap((side) => [
      slab([HALF_THICKNESS, halfHeight, outerWidth], [side * (halfLength + HALF_THICKNESS), halfHeight, 0]),
      slab([halfLength, halfHeight, HALF_THICKNESS], [0, halfHeight, side * (halfWidth + HALF_THICKNESS)]),
    ]),
  ];
}

export function randomRotation({ random }: World): number[] {
  return [random.int(-64, 64), random.int(-64, 64), random.int(-64, 64), random.int(1, 64)];
}
