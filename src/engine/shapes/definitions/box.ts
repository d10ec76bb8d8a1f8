// A box. Its size is its half extents.
import { UNIT_ONE } from '../../../fixed/rounding.js';
import { toBigVector } from '../../../fixed/tensor.js';
import { component, length, type Vector, ZERO } from '../../../fixed/vector.js';
import type { ConvexDefinition, PrimitiveDefinition } from '../definition.js';
import { PLANE_WIDTH, Polytope } from '../polytope.js';
import { diagonalTensor } from '../solid.js';

export const box: PrimitiveDefinition & ConvexDefinition = {
  sizeField: 'halfExtents',
  sizeCount: 3,

  // Most boxes meet only boxes and spheres, so the Shape builds the polytope when it is first asked for.
  measure: (size) => ({
    halfExtents: size,
    outerRadius: length(size) + 1,
    thickness: Math.min(size.x, size.y, size.z),
    hasFaces: true,
  }),

  solidOf({ size }) {
    const [x, y, z] = toBigVector(size);
    const gyration = diagonalTensor(y * y + z * z, x * x + z * z, x * x + y * y, 3n);
    return { volume: 8n * x * y * z, centroid: ZERO, gyration };
  },

  clipRay(span, { size }) {
    for (let axis = 0; axis < 3; axis++) span.clipToSlab(axis, component(size, axis));
  },

  contains: () => true,
};

/**
 * Bits 0, 1 and 2 of a corner's number are set on the positive side of X, Y and Z. The order is +X, −X, +Y, and so on.
 */
const BOX_FACES = [
  [1, 3, 7, 5],
  [0, 4, 6, 2],
  [2, 6, 7, 3],
  [0, 1, 5, 4],
  [4, 5, 7, 6],
  [0, 2, 3, 1],
];

export function boxPolytope({ x, y, z }: Vector): Polytope {
  const halves = [x, y, z];
  const vertices = Array.from({ length: 24 }, (_, at) => (((at / 3) >> (at % 3)) & 1 ? 1 : -1) * halves[at % 3]);
  const planes = new Float64Array(BOX_FACES.length * PLANE_WIDTH);
  for (let face = 0; face < BOX_FACES.length; face++) {
    planes[face * PLANE_WIDTH + (face >> 1)] = face & 1 ? -UNIT_ONE : UNIT_ONE;
    planes[face * PLANE_WIDTH + 3] = halves[face >> 1];
  }
  return new Polytope(vertices, BOX_FACES, planes);
}
