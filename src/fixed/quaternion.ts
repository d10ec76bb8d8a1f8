// Rotations for the engine, as unit quaternions with 26 fractional bits. `out` may be one of the operands.
import { bitLength, shift, twoTo } from './rounding.js';
import type { Vector } from './vector.js';
import { divide, wideSquareRoot } from './wide.js';

export const QUATERNION_ONE = 0x400_0000;
const PRODUCT_SCALE = 1 / QUATERNION_ONE;
/** Rounding four components can move the squared length this far from 1, so normalising again would gain nothing. */
const SQUARED_LENGTH_SLACK = 4 * QUATERNION_ONE;

export class Quaternion {
  x = 0;
  y = 0;
  z = 0;
  w = QUATERNION_ONE;
}

export function setQuaternion(out: Quaternion, x: number, y: number, z: number, w: number): Quaternion {
  out.x = x;
  out.y = y;
  out.z = z;
  out.w = w;
  return out;
}

export function loadQuaternion(out: Quaternion, data: ArrayLike<number>, at: number): Quaternion {
  return setQuaternion(out, data[at], data[at + 1], data[at + 2], data[at + 3]);
}

export function storeQuaternion(data: Float64Array, at: number, source: Quaternion): void {
  data[at] = source.x;
  data[at + 1] = source.y;
  data[at + 2] = source.z;
  data[at + 3] = source.w;
}

export function copyQuaternion(out: Quaternion, source: Quaternion): Quaternion {
  return setQuaternion(out, source.x, source.y, source.z, source.w);
}

/** Whether two quaternions are the same rotation: equal, or equal but for sign. */
export function sameRotation(a: Quaternion, b: Quaternion): boolean {
  const sign = a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w < 0 ? -1 : 1;
  return a.x === sign * b.x && a.y === sign * b.y && a.z === sign * b.z && a.w === sign * b.w;
}

export function isUnitQuaternion({ x, y, z, w }: Quaternion): boolean {
  return Math.abs(x * x + y * y + z * z + w * w - QUATERNION_ONE * QUATERNION_ONE) <= SQUARED_LENGTH_SLACK;
}

/** Scales a non-zero quaternion in any format to length 1. One that is already of that length keeps its bits. */
export function normalizeQuaternion(out: Quaternion): Quaternion {
  const largest = Math.max(Math.abs(out.x), Math.abs(out.y), Math.abs(out.z), Math.abs(out.w));
  if (largest <= QUATERNION_ONE && isUnitQuaternion(out)) return out;
  let scale = twoTo(26 - bitLength(largest));
  let square = scaledSquare(out, scale / 4);
  // The longest form whose square fits in 53 bits keeps the most digits.
  if (12 * square > QUATERNION_ONE * QUATERNION_ONE) scale /= 2;
  else if (48 * square < QUATERNION_ONE * QUATERNION_ONE) scale *= 2;
  square = scaledSquare(out, scale);
  const size = wideSquareRoot(square);
  out.x = divide(shift(out.x, scale) * QUATERNION_ONE, size);
  out.y = divide(shift(out.y, scale) * QUATERNION_ONE, size);
  out.z = divide(shift(out.z, scale) * QUATERNION_ONE, size);
  out.w = divide(shift(out.w, scale) * QUATERNION_ONE, size);
  return out;
}

/** @inline */
function scaledSquare(source: Quaternion, scale: number): number {
  const x = shift(source.x, scale);
  const y = shift(source.y, scale);
  const z = shift(source.z, scale);
  const w = shift(source.w, scale);
  return x * x + y * y + z * z + w * w;
}

/** The Hamilton product a × b: the rotation b, then a. Not normalised. */
export function multiplyQuaternions(out: Quaternion, a: Quaternion, b: Quaternion): Quaternion {
  const x = shift(a.w * b.x + a.x * b.w + a.y * b.z - a.z * b.y, PRODUCT_SCALE);
  const y = shift(a.w * b.y - a.x * b.z + a.y * b.w + a.z * b.x, PRODUCT_SCALE);
  const z = shift(a.w * b.z + a.x * b.y - a.y * b.x + a.z * b.w, PRODUCT_SCALE);
  const w = shift(a.w * b.w - a.x * b.x - a.y * b.y - a.z * b.z, PRODUCT_SCALE);
  return setQuaternion(out, x, y, z, w);
}

export function conjugate(out: Quaternion, source: Quaternion): Quaternion {
  return setQuaternion(out, 0 - source.x, 0 - source.y, 0 - source.z, source.w);
}

/** a⁻¹ × b: the rotation b as seen from a. Not normalised. */
export function relativeRotation(out: Quaternion, a: Quaternion, b: Quaternion): Quaternion {
  const { x, y, z, w } = a;
  const { x: toX, y: toY, z: toZ, w: toW } = b;
  out.x = shift(w * toX - x * toW - y * toZ + z * toY, PRODUCT_SCALE);
  out.y = shift(w * toY + x * toZ - y * toW - z * toX, PRODUCT_SCALE);
  out.z = shift(w * toZ - x * toY + y * toX - z * toW, PRODUCT_SCALE);
  out.w = shift(w * toW + x * toX + y * toY + z * toZ, PRODUCT_SCALE);
  return out;
}

/** The vector part of b × a⁻¹, by the shorter way round: for a small turn from a to b, its axis times half its angle. */
export function halfTurnBetween(out: Vector, a: Quaternion, b: Quaternion): Vector {
  const { x, y, z, w } = a;
  const { x: toX, y: toY, z: toZ, w: toW } = b;
  const scale = w * toW + x * toX + y * toY + z * toZ < 0 ? -PRODUCT_SCALE : PRODUCT_SCALE;
  out.x = shift(w * toX - x * toW + y * toZ - z * toY, scale);
  out.y = shift(w * toY - x * toZ - y * toW + z * toX, scale);
  out.z = shift(w * toZ + x * toY - y * toX - z * toW, scale);
  return out;
}

/** One step of Horner's rule for the series of sine and cosine: 1 − square × inner ÷ divisor. */
function seriesStep(square: number, inner: number, divisor: number): number {
  return QUATERNION_ONE - divide(square * inner, divisor * QUATERNION_ONE);
}

const turn = new Quaternion();

/** q ← exp(θ ÷ 2) q, for a rotation vector θ in world axes. */
export function integrateRotation(out: Quaternion, angle: Vector): Quaternion {
  return turnBy(out, exponentialMap(turn, angle));
}

/** exp(θ ÷ 2). `angle` is θ with 25 fractional bits, and is at most 1.2 rad long. */
export function exponentialMap(out: Quaternion, angle: Vector): Quaternion {
  // With 26 fractional bits the same integers are the half angle.
  const square = shift(angle.x * angle.x + angle.y * angle.y + angle.z * angle.z, PRODUCT_SCALE);
  let sineRatio = QUATERNION_ONE;
  let cosine = QUATERNION_ONE;
  for (let order = square < 0x4000 ? 2 : square < 0x10_0000 ? 4 : 8; order > 0; order -= 2) {
    sineRatio = seriesStep(square, sineRatio, order * (order + 1));
    cosine = seriesStep(square, cosine, order * (order - 1));
  }
  out.x = shift(angle.x * sineRatio, PRODUCT_SCALE);
  out.y = shift(angle.y * sineRatio, PRODUCT_SCALE);
  out.z = shift(angle.z * sineRatio, PRODUCT_SCALE);
  out.w = cosine;
  return out;
}

/** q ← by × q, for two of unit length. */
export function turnBy(out: Quaternion, by: Quaternion): Quaternion {
  const { x, y, z, w } = multiplyQuaternions(out, by, out);
  // Only rounding has changed the length, so one step of Newton's method restores it: q ← q − q (|q|² − 1) ÷ 2.
  const excess = shift(x * x + y * y + z * z + w * w - QUATERNION_ONE * QUATERNION_ONE, 1 / 256);
  const scale = (128 * PRODUCT_SCALE) / QUATERNION_ONE;
  return setQuaternion(
    out,
    x - shift(x * excess, scale),
    y - shift(y * excess, scale),
    z - shift(z * excess, scale),
    w - shift(w * excess, scale),
  );
}
