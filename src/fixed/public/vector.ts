// Immutable, checked vectors of `Fixed`, over the whole range. Products are summed exactly, then rounded once.
import { bigShift, bigSqrt } from '../big.js';
import { bitLength, FIXED_ONE, roundFixed, twoTo } from '../rounding.js';
import { bigDot, toBigVector } from '../tensor.js';
import { length as kernelLength, largestComponent, set, shiftBy, Vector } from '../vector.js';
import { multiplyDivide, multiplyFixed } from '../wide.js';
import { checkFixed, checkObject, checkResult } from './checks.js';
import type { Fixed } from './types.js';

/** Three `Fixed` components. */
export interface FixedVector {
  readonly x: Fixed;
  readonly y: Fixed;
  readonly z: Fixed;
}

/** Components under 2^48 give a length within the range of `hypotenuse`. */
const NARROW_BITS = 48;

/** A checked copy. The kernels must never see a caller's object: its hidden class would slow them for the engine. */
export function checkVector(field: string, value: FixedVector): Vector {
  checkObject(field, value, '{x, y, z}');
  const copy = new Vector();
  copy.x = checkFixed(field, value.x, '.x');
  copy.y = checkFixed(field, value.y, '.y');
  copy.z = checkFixed(field, value.z, '.z');
  return copy;
}

export function vectorResult(operation: string, x: number, y: number, z: number): FixedVector {
  return Object.freeze({ x: checkResult(operation, x), y: checkResult(operation, y), z: checkResult(operation, z) });
}

/** (a × b + c × d + e × f) ÷ 2^20, for any safe integers. A result past 2^53 is not a safe integer. */
export function sumProducts(a: number, b: number, c: number, d: number, e = 0, f = 0): number {
  if (Math.abs(a * b) + Math.abs(c * d) + Math.abs(e * f) <= Number.MAX_SAFE_INTEGER) {
    return roundFixed(a * b + c * d + e * f);
  }
  return Number(bigShift(BigInt(a) * BigInt(b) + BigInt(c) * BigInt(d) + BigInt(e) * BigInt(f), -20));
}

/** Gives a non-zero vector in any format the length `size`, up to 2^48 either way. */
export function resize(out: Vector, size: number): Vector {
  // With 48 bits in the largest component, rounding the length costs nothing that shows.
  const current = kernelLength(shiftBy(out, out, NARROW_BITS - bitLength(largestComponent(out))));
  out.x = multiplyDivide(out.x, size, current);
  out.y = multiplyDivide(out.y, size, current);
  out.z = multiplyDivide(out.z, size, current);
  return out;
}

// The next five take operands that have been checked, and may write over the first. Their results are not checked.

export function scaleBy(out: Vector, factor: number): Vector {
  return set(out, multiplyFixed(out.x, factor), multiplyFixed(out.y, factor), multiplyFixed(out.z, factor));
}

export function dotOf(p: Vector, q: Vector): number {
  return sumProducts(p.x, q.x, p.y, q.y, p.z, q.z);
}

export function crossWith(out: Vector, q: Vector): Vector {
  const { x, y, z } = out;
  return set(out, sumProducts(y, q.z, -z, q.y), sumProducts(z, q.x, -x, q.z), sumProducts(x, q.y, -y, q.x));
}

export function lengthOf(source: Vector): number {
  if (largestComponent(source) < twoTo(NARROW_BITS)) return kernelLength(source);
  const big = toBigVector(source);
  return Number(bigSqrt(bigDot(big, big)));
}

export function toUnitLength(out: Vector): Vector {
  return largestComponent(out) === 0 ? out : resize(out, FIXED_ONE);
}

/** a + b, exactly. */
export function addVectors(a: FixedVector, b: FixedVector): FixedVector {
  const p = checkVector('addVectors: a', a);
  const q = checkVector('addVectors: b', b);
  return vectorResult('addVectors', p.x + q.x, p.y + q.y, p.z + q.z);
}

/** a − b, exactly. */
export function subtractVectors(a: FixedVector, b: FixedVector): FixedVector {
  const p = checkVector('subtractVectors: a', a);
  const q = checkVector('subtractVectors: b', b);
  return vectorResult('subtractVectors', p.x - q.x, p.y - q.y, p.z - q.z);
}

/** vector × factor, to the nearest 2^-20. */
export function scaleVector(vector: FixedVector, factor: Fixed): FixedVector {
  const { x, y, z } = scaleBy(checkVector('scaleVector: vector', vector), checkFixed('scaleVector: factor', factor));
  return vectorResult('scaleVector', x, y, z);
}

/** a · b, to the nearest 2^-20. */
export function dot(a: FixedVector, b: FixedVector): Fixed {
  return checkResult('dot', dotOf(checkVector('dot: a', a), checkVector('dot: b', b)));
}

/** a × b, right-handed, to the nearest 2^-20. */
export function cross(a: FixedVector, b: FixedVector): FixedVector {
  const { x, y, z } = crossWith(checkVector('cross: a', a), checkVector('cross: b', b));
  return vectorResult('cross', x, y, z);
}

/** The length, to the nearest 2^-20. Its square need not fit in a `Fixed`. */
export function length(vector: FixedVector): Fixed {
  return checkResult('length', lengthOf(checkVector('length: vector', vector)));
}

/** The vector of length 1 in the same direction, each component within 0.51 × 2^-20. Zero stays zero. */
export function normalize(vector: FixedVector): FixedVector {
  const { x, y, z } = toUnitLength(checkVector('normalize: vector', vector));
  return vectorResult('normalize', x, y, z);
}
