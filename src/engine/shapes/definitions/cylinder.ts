// A cylinder along Y. Its size is the radius, then half its height.

import { bigDivide } from '../../../fixed/big.js';
import { vector, ZERO } from '../../../fixed/vector.js';
import { hypotenuse } from '../../../fixed/wide.js';
import type { ConvexDefinition, PrimitiveDefinition } from '../definition.js';
import type { Solid } from '../solid.js';
import { BIG_PI, BIG_PI_ONE, diagonalTensor } from '../solid.js';

export const cylinder: PrimitiveDefinition & ConvexDefinition = {
  sizeField: 'radius or halfHeight',
  sizeCount: 2,

  measure: ({ x: radius, y: halfHeight }) => ({
    halfExtents: vector(radius, halfHeight, radius),
    outerRadius: hypotenuse(radius, halfHeight, 0) + 1,
    thickness: Math.min(radius, halfHeight),
    hasFaces: false,
    halfHeight,
    rollingRadius: radius,
  }),

  solidOf: ({ size }) => cylinderSolid(BigInt(size.x), BigInt(size.y)),

  clipRay(span, { size }) {
    span.clipToSlab(1, size.y);
    span.clipToTube(size.x);
  },

  contains: ({ size }, { x, z }) => hypotenuse(x, 0, z) <= size.x,
};

/** r²/2 along the axis, and r²/4 + h²/3 across it. */
function cylinderSolid(radius: bigint, halfHeight: bigint): Solid {
  const across = 3n * radius * radius + 4n * halfHeight * halfHeight;
  return {
    volume: bigDivide(2n * BIG_PI * radius * radius * halfHeight, BIG_PI_ONE),
    centroid: ZERO,
    gyration: diagonalTensor(across, 6n * radius * radius, across, 12n),
  };
}
