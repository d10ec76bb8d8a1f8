// Exact vectors and symmetric 3×3 matrices of BigInt, for mass properties.
import { bigAbs, bigDivide, bigShift, bigSqrt } from './big.js';
import { normalizeQuaternion, Quaternion, setQuaternion } from './quaternion.js';
import { type Vector, vector } from './vector.js';

export type BigVector = readonly [x: bigint, y: bigint, z: bigint];
export type Tensor = readonly [xx: bigint, yy: bigint, zz: bigint, xy: bigint, xz: bigint, yz: bigint];
type BigQuaternion = readonly [x: bigint, y: bigint, z: bigint, w: bigint];

export const ZERO_TENSOR: Tensor = [0n, 0n, 0n, 0n, 0n, 0n];

export function toBigVector({ x, y, z }: Vector): BigVector {
  return [BigInt(x), BigInt(y), BigInt(z)];
}

export function fromBigVector([x, y, z]: BigVector): Vector {
  return vector(Number(x), Number(y), Number(z));
}

/** Maps each entry of a vector or tensor. */
export function mapEntries<T extends BigVector | Tensor>(source: T, map: (entry: bigint, index: number) => bigint): T {
  return source.map(map) as unknown as T;
}

/** a + b × factor, for vectors or tensors. */
export function addScaled<T extends BigVector | Tensor>(a: T, b: T, factor: bigint): T {
  return mapEntries(a, (entry, index) => entry + b[index] * factor);
}

export function bigDot(a: BigVector, b: BigVector): bigint {
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

export function bigCross(a: BigVector, b: BigVector): BigVector {
  return [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]];
}

/** The inertia of a unit mass at an offset: |r|² E − r rᵀ. */
export function pointInertia([x, y, z]: BigVector): Tensor {
  return [y * y + z * z, x * x + z * z, x * x + y * y, -x * y, -x * z, -y * z];
}

export function applyTensor([xx, yy, zz, xy, xz, yz]: Tensor, [x, y, z]: BigVector): BigVector {
  return [xx * x + xy * y + xz * z, xy * x + yy * y + yz * z, xz * x + yz * y + zz * z];
}

/** The inverse of a tensor, as its adjugate and the determinant to divide it by. */
export function adjugateOf([xx, yy, zz, xy, xz, yz]: Tensor): { adjugate: Tensor; determinant: bigint } {
  const adjugate: Tensor = [
    yy * zz - yz * yz,
    xx * zz - xz * xz,
    xx * yy - xy * xy,
    xz * yz - xy * zz,
    xy * yz - xz * yy,
    xy * xz - xx * yz,
  ];
  return { adjugate, determinant: xx * adjugate[0] + xy * adjugate[3] + xz * adjugate[4] };
}

/** R T Rᵀ with one rounding. Dividing by the quaternion's length makes R exactly orthogonal. */
function rotateByBig(tensor: Tensor, [x, y, z, w]: BigQuaternion): Tensor {
  const rowX: BigVector = [w * w + x * x - y * y - z * z, 2n * (x * y - z * w), 2n * (x * z + y * w)];
  const rowY: BigVector = [2n * (x * y + z * w), w * w - x * x + y * y - z * z, 2n * (y * z - x * w)];
  const rowZ: BigVector = [2n * (x * z - y * w), 2n * (y * z + x * w), w * w - x * x - y * y + z * z];
  const squaredLength = x * x + y * y + z * z + w * w;
  const [alongX, alongY] = [applyTensor(tensor, rowX), applyTensor(tensor, rowY)];
  const turned: Tensor = [
    bigDot(alongX, rowX),
    bigDot(alongY, rowY),
    bigDot(applyTensor(tensor, rowZ), rowZ),
    bigDot(alongX, rowY),
    bigDot(alongX, rowZ),
    bigDot(alongY, rowZ),
  ];
  const divisor = squaredLength * squaredLength;
  return mapEntries(turned, (entry) => bigDivide(entry, divisor));
}

/** A tensor given in local axes, in the outer ones. */
export function rotateTensor(tensor: Tensor, { x, y, z, w }: Quaternion): Tensor {
  const isotropic = tensor[0] === tensor[1] && tensor[1] === tensor[2] && isDiagonal(tensor, 0n);
  if (isotropic || (x === 0 && y === 0 && z === 0)) return tensor;
  return rotateByBig(tensor, [BigInt(x), BigInt(y), BigInt(z), BigInt(w)]);
}

function isDiagonal(tensor: Tensor, tolerance: bigint): boolean {
  return bigAbs(tensor[3]) <= tolerance && bigAbs(tensor[4]) <= tolerance && bigAbs(tensor[5]) <= tolerance;
}

/** Bits of the rotation while the principal axes are sought. */
const JACOBI_BITS = 40;
const MAX_JACOBI_ITERATIONS = 24;

/** The Givens rotation about `axis` that clears the off-diagonal entry of the other two axes. Not normalised. */
function jacobiRotation(tensor: Tensor, axis: number): BigQuaternion {
  // tan 2θ = 2 T_pq ÷ (T_pp − T_qq). Adding a vector's length to its first component halves its angle.
  const spread = tensor[(axis + 1) % 3] - tensor[(axis + 2) % 3];
  const sine = (spread < 0n ? -2n : 2n) * tensor[5 - axis];
  let cosine = bigAbs(spread);
  for (let halving = 0; halving < 2; halving++) cosine += bigSqrt(cosine * cosine + sine * sine);
  return [axis === 0 ? sine : 0n, axis === 1 ? sine : 0n, axis === 2 ? sine : 0n, cosine];
}

function composeRotations([ax, ay, az, aw]: BigQuaternion, [bx, by, bz, bw]: BigQuaternion): BigQuaternion {
  return [
    bigDivide(aw * bx + ax * bw + ay * bz - az * by, bw),
    bigDivide(aw * by - ax * bz + ay * bw + az * bx, bw),
    bigDivide(aw * bz + ax * by - ay * bx + az * bw, bw),
    bigDivide(aw * bw - ax * bx - ay * by - az * bz, bw),
  ];
}

/** Eigenvalues of a tensor, and the rotation from their axes to the tensor's, by the Jacobi eigenvalue algorithm. */
export function principalAxes(tensor: Tensor): { moments: BigVector; rotation: Quaternion } {
  const extraBits = 16;
  const fine = mapEntries(tensor, (entry) => entry << BigInt(extraBits));
  const tolerance = (bigAbs(fine[0]) + bigAbs(fine[1]) + bigAbs(fine[2])) >> 28n;
  let turn: BigQuaternion = [0n, 0n, 0n, 1n << BigInt(JACOBI_BITS)];
  let seen = fine;
  for (let count = 0; count < MAX_JACOBI_ITERATIONS && !isDiagonal(seen, tolerance); count++) {
    const [xy, xz, yz] = [bigAbs(seen[3]), bigAbs(seen[4]), bigAbs(seen[5])];
    turn = composeRotations(turn, jacobiRotation(seen, yz >= xz && yz >= xy ? 0 : xz >= xy ? 1 : 2));
    seen = rotateByBig(fine, [-turn[0], -turn[1], -turn[2], turn[3]]);
  }
  const rotation = setQuaternion(new Quaternion(), Number(turn[0]), Number(turn[1]), Number(turn[2]), Number(turn[3]));
  return {
    moments: [bigShift(seen[0], -extraBits), bigShift(seen[1], -extraBits), bigShift(seen[2], -extraBits)],
    rotation: normalizeQuaternion(rotation),
  };
}
