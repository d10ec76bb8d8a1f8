// Volume and inertia of the shapes, in BigInt.
import { bigDivide } from '../../fixed/big.js';
import {
  addScaled,
  type BigVector,
  bigCross,
  bigDot,
  fromBigVector,
  mapEntries,
  pointInertia,
  type Tensor,
  toBigVector,
  ZERO_TENSOR,
} from '../../fixed/tensor.js';
import { type Vector, ZERO } from '../../fixed/vector.js';
import { BOX, CYLINDER, type Shape } from './shape.js';

/** π with 60 fractional bits. */
const PI = 0x3243_f6a8_885a_308dn;
const PI_ONE = 1n << 60n;

/** A shape of uniform density. */
export interface Solid {
  /** m³, with 60 fractional bits. */
  readonly volume: bigint;
  /** In the shape's own coordinates. */
  readonly centroid: Vector;
  /** Inertia per unit mass about the centroid: m², with 40 fractional bits. */
  readonly gyration: Tensor;
}

function diagonal(xx: bigint, yy: bigint, zz: bigint, divisor: bigint): Tensor {
  return mapEntries<Tensor>([xx, yy, zz, 0n, 0n, 0n], (entry) => bigDivide(entry, divisor));
}

/** Of a convex shape. */
export function solidOf(shape: Shape): Solid {
  if (shape.solid) return shape.solid;
  const [x, y, z] = toBigVector(shape.size);
  if (shape.type === BOX) {
    return {
      volume: 8n * x * y * z,
      centroid: ZERO,
      gyration: diagonal(y * y + z * z, x * x + z * z, x * x + y * y, 3n),
    };
  }
  return shape.type === CYLINDER ? cylinderSolid(x, y) : capsuleSolid(x, y);
}

/** r²/2 along the axis, and r²/4 + h²/3 across it. */
function cylinderSolid(radius: bigint, halfHeight: bigint): Solid {
  const across = 3n * radius * radius + 4n * halfHeight * halfHeight;
  return {
    volume: bigDivide(2n * PI * radius * radius * halfHeight, PI_ONE),
    centroid: ZERO,
    gyration: diagonal(across, 6n * radius * radius, across, 12n),
  };
}

/**
 * Sums the tetrahedra between the origin and each triangle of a closed surface. With corners a, b, c and s = a + b + c,
 * one has its centroid at s ÷ 4, and the inertia of a twentieth of its mass at each of a, b, c and s.
 */
export function hullSolid(triangles: readonly (readonly Vector[])[]): Solid {
  let sixVolumes = 0n;
  let first: BigVector = [0n, 0n, 0n];
  let second = ZERO_TENSOR;
  for (const triangle of triangles) {
    const [a, b, c] = triangle.map(toBigVector);
    const weight = bigDot(a, bigCross(b, c));
    const sum = addScaled(addScaled(a, b, 1n), c, 1n);
    sixVolumes += weight;
    first = addScaled(first, sum, weight);
    for (const point of [a, b, c, sum]) second = addScaled(second, pointInertia(point), weight);
  }
  const shiftedOut = pointInertia(first);
  return {
    volume: bigDivide(sixVolumes, 6n),
    centroid: fromBigVector(mapEntries(first, (entry) => bigDivide(entry, 4n * sixVolumes))),
    gyration: mapEntries(second, (entry, index) =>
      bigDivide(4n * entry * sixVolumes - 5n * shiftedOut[index], 80n * sixVolumes * sixVolumes),
    ),
  };
}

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
    volume: bigDivide(PI * radiusSquared * (middle + caps), 3n * PI_ONE),
    centroid: ZERO,
    gyration: diagonal(across, along, across, 60n * (middle + caps)),
  };
}
