// A capsule along Y. Its size is the radius, then half the length of its segment.

import { bigDivide } from '../../../fixed/big.js';
import { clamp, UNIT_ONE } from '../../../fixed/rounding.js';
import { vector, ZERO } from '../../../fixed/vector.js';
import { hypotenuse, multiplyDivide } from '../../../fixed/wide.js';
import type { ConvexDefinition, PrimitiveDefinition } from '../definition.js';
import type { Solid } from '../solid.js';
import { BIG_PI, BIG_PI_ONE, diagonalTensor } from '../solid.js';

export const capsule: PrimitiveDefinition & ConvexDefinition = {
  sizeField: 'radius or halfHeight',
  sizeCount: 2,

  measure: ({ x: radius, y: halfHeight }) => ({
    halfExtents: vector(radius, radius + halfHeight, radius),
    outerRadius: radius + halfHeight,
    thickness: radius,
    hasFaces: false,
    radius,
    halfHeight,
    rollingRadius: radius,
  }),

  solidOf: ({ size }) => capsuleSolid(BigInt(size.x), BigInt(size.y)),

  clipRay(span, { size: { x: radius, y: halfHeight } }) {
    if (halfHeight > 0) {
      span.clipToTube(radius);
      if (span.isEmpty) return;
    }
    // A ray that enters the tube beyond one end of the segment can only enter the capsule by the sphere at that end.
    const height = halfHeight === 0 ? 0 : span.origin.y + multiplyDivide(span.enter, span.direction.y, UNIT_ONE);
    if (Math.abs(height) >= halfHeight) span.reset().clipToSphere(Math.sign(height) * halfHeight, radius);
  },

  contains: ({ size }, { x, y, z }) => hypotenuse(x, y - clamp(y, -size.y, size.y), z) <= size.x,
};

/** A cylinder and two half spheres, whose volumes are as 6 h to 4 r. A sphere has h = 0. */
function capsuleSolid(radius: bigint, halfHeight: bigint): Solid {
  const [middle, caps] = [6n * halfHeight, 4n * radius];
  const [radiusSquared, heightSquared] = [radius * radius, halfHeight * halfHeight];
  // Sixty times the moments. Across: r²/4 + h²/3 for the middle, and 2r²/5 + h² + 3hr/4 for the caps.
  const along = middle * 30n * radiusSquared + caps * 24n * radiusSquared;
  const across =
    middle * (15n * radiusSquared + 20n * heightSquared) +
    caps * (24n * radiusSquared + 60n * heightSquared + 45n * halfHeight * radius);
  return {
    volume: bigDivide(BIG_PI * radiusSquared * (middle + caps), 3n * BIG_PI_ONE),
    centroid: ZERO,
    gyration: diagonalTensor(across, along, across, 60n * (middle + caps)),
  };
}
