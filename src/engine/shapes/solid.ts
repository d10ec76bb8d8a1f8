// Volume and inertia of the shapes, in BigInt.
import { bigDivide } from '../../fixed/big.js';
import { mapEntries, type Tensor, toBigVector } from '../../fixed/tensor.js';
import { BOX, type Shape } from './shape.js';

/** π with 60 fractional bits. */
const PI = 0x3243_f6a8_885a_308dn;
const PI_ONE = 1n << 60n;

/** A shape of uniform density. */
export interface Solid {
  /** m³, with 60 fractional bits. */
  readonly volume: bigint;
  /** Inertia per unit mass about the centroid: m², with 40 fractional bits. */
  readonly gyration: Tensor;
}

function diagonal(xx: bigint, yy: bigint, zz: bigint, divisor: bigint): Tensor {
  return mapEntries<Tensor>([xx, yy, zz, 0n, 0n, 0n], (entry) => bigDivide(entry, divisor));
}

export function solidOf(shape: Shape): Solid {
  const [x, y, z] = toBigVector(shape.size);
  if (shape.type === BOX) {
    return { volume: 8n * x * y * z, gyration: diagonal(y * y + z * z, x * x + z * z, x * x + y * y, 3n) };
  }
  return capsuleSolid(x, y);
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
    gyration: diagonal(across, along, across, 60n * (middle + caps)),
  };
}
