// Pieces that the scenes share.
import type { World } from '../world/world.js';

interface BoxGeometry {
  readonly shape: { readonly type: 'box'; readonly halfExtents: readonly number[] };
  readonly position: readonly number[];
}

const HALF_THICKNESS = 0.25;

function slab(halfExtents: readonly number[], position: readonly number[]): BoxGeometry {
  return { shape: { type: 'box', halfExtents }, position };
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
