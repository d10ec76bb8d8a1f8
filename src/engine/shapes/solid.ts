// Volume and inertia of a shape of uniform density, in BigInt.
import { bigDivide } from '../../fixed/big.js';
import { mapEntries, type Tensor } from '../../fixed/tensor.js';
import type { Vector } from '../../fixed/vector.js';

/** π with 60 fractional bits. */
export const BIG_PI = 0x3243_f6a8_885a_308dn;
export const BIG_PI_ONE = 1n << 60n;

/** A shape of uniform density. */
export interface Solid {
  /** m³, with 60 fractional bits. */
  readonly volume: bigint;
  /** In the shape's own coordinates. */
  readonly centroid: Vector;
  /** Inertia per unit mass about the centroid: m², with 40 fractional bits. */
  readonly gyration: Tensor;
}

/** A tensor with these moments ÷ `divisor` about X, Y and Z, and no products of inertia. */
export function diagonalTensor(xx: bigint, yy: bigint, zz: bigint, divisor: bigint): Tensor {
  return mapEntries<Tensor>([xx, yy, zz, 0n, 0n, 0n], (entry) => bigDivide(entry, divisor));
}
