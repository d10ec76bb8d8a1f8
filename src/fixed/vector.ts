// Vectors of integers for the engine. Results go to `out`, which may be one of the operands, so nothing is allocated.
// A "unit" operand has 24 fractional bits; the result then has the format of the other operand.
import { bitLength, clamp, nearest, roundUnit, shift, twoTo, UNIT_ONE } from './rounding.js';
import { divide, hypotenuse, multiplyDivide, multiplyFixed, squareRoot, sumUnitProducts } from './wide.js';

export class Vector {
  x = 0;
  y = 0;
  z = 0;
}

export function vector(x: number, y: number, z: number): Vector {
  return set(new Vector(), x, y, z);
}

export function set(out: Vector, x: number, y: number, z: number): Vector {
  out.x = x;
  out.y = y;
  out.z = z;
  return out;
}

export function copy(out: Vector, source: Vector): Vector {
  out.x = source.x;
  out.y = source.y;
  out.z = source.z;
  return out;
}

export function load(out: Vector, data: ArrayLike<number>, at: number): Vector {
  out.x = data[at];
  out.y = data[at + 1];
  out.z = data[at + 2];
  return out;
}

export function store(data: Float64Array, at: number, source: Vector): void {
  data[at] = source.x;
  data[at + 1] = source.y;
  data[at + 2] = source.z;
}

export function component(source: Vector, axis: number): number {
  return axis === 0 ? source.x : axis === 1 ? source.y : source.z;
}

export function setComponent(out: Vector, axis: number, value: number): Vector {
  if (axis === 0) out.x = value;
  else if (axis === 1) out.y = value;
  else out.z = value;
  return out;
}

export function add(out: Vector, a: Vector, b: Vector): Vector {
  out.x = a.x + b.x;
  out.y = a.y + b.y;
  out.z = a.z + b.z;
  return out;
}

export function subtract(out: Vector, a: Vector, b: Vector): Vector {
  out.x = a.x - b.x;
  out.y = a.y - b.y;
  out.z = a.z - b.z;
  return out;
}

export function negate(out: Vector, source: Vector): Vector {
  out.x = 0 - source.x;
  out.y = 0 - source.y;
  out.z = 0 - source.z;
  return out;
}

export function equals(a: Vector, b: Vector): boolean {
  return a.x === b.x && a.y === b.y && a.z === b.z;
}

export function isZero(source: Vector): boolean {
  return source.x === 0 && source.y === 0 && source.z === 0;
}

export function largestComponent(source: Vector): number {
  return Math.max(Math.abs(source.x), Math.abs(source.y), Math.abs(source.z));
}

/** |x| + |y| + |z|: a cheap bound on the length, at most √3 times too large. */
export function taxicabLength(source: Vector): number {
  return Math.abs(source.x) + Math.abs(source.y) + Math.abs(source.z);
}

export function length(source: Vector): number {
  return hypotenuse(source.x, source.y, source.z);
}

/** source × 2^exponent. */
export function shiftBy(out: Vector, source: Vector, exponent: number): Vector {
  const scale = twoTo(exponent);
  out.x = shift(source.x, scale);
  out.y = shift(source.y, scale);
  out.z = shift(source.z, scale);
  return out;
}

/** source × numerator ÷ denominator. */
export function scaleByRatio(out: Vector, source: Vector, numerator: number, denominator: number): Vector {
  out.x = multiplyDivide(source.x, numerator, denominator);
  out.y = multiplyDivide(source.y, numerator, denominator);
  out.z = multiplyDivide(source.z, numerator, denominator);
  return out;
}

/** source ÷ divisor, for components up to 2^52. */
export function divideBy(out: Vector, source: Vector, divisor: number): Vector {
  out.x = divide(source.x, divisor);
  out.y = divide(source.y, divisor);
  out.z = divide(source.z, divisor);
  return out;
}

/** Shortens a vector that is longer than `limit`, keeping its direction. */
export function capLength(out: Vector, limit: number): Vector {
  if (taxicabLength(out) <= limit) return out;
  const size = length(out);
  return size > limit ? scaleByRatio(out, out, limit, size) : out;
}

export const ZERO: Readonly<Vector> = new Vector();

/** origin + unit × distance. */
export function moveAlong(out: Vector, origin: Vector, unit: Vector, distance: number): Vector {
  if (Math.abs(distance) < 0x1fff_0000) {
    out.x = origin.x + shift(unit.x * distance, 1 / UNIT_ONE);
    out.y = origin.y + shift(unit.y * distance, 1 / UNIT_ONE);
    out.z = origin.z + shift(unit.z * distance, 1 / UNIT_ONE);
    return out;
  }
  out.x = origin.x + multiplyDivide(unit.x, distance, UNIT_ONE);
  out.y = origin.y + multiplyDivide(unit.y, distance, UNIT_ONE);
  out.z = origin.z + multiplyDivide(unit.z, distance, UNIT_ONE);
  return out;
}

export function dotUnit(source: Vector, unit: Vector): number {
  return sumUnitProducts(source.x, source.y, source.z, unit.x, unit.y, unit.z);
}

/** `dotUnit`, for a vector that is known to be under 512 m long. */
export function dotShort(source: Vector, unit: Vector): number {
  return roundUnit(source.x * unit.x + source.y * unit.y + source.z * unit.z);
}

/** How far a box of these half extents reaches along a direction given in the box's axes. */
export function extentAlong(halfExtents: Vector, unit: Vector): number {
  const { x, y, z } = halfExtents;
  return sumUnitProducts(x, y, z, Math.abs(unit.x), Math.abs(unit.y), Math.abs(unit.z));
}

/** source × unit. */
export function crossUnit(out: Vector, source: Vector, unit: Vector): Vector {
  const x = sumUnitProducts(source.y, -source.z, 0, unit.z, unit.y, 0);
  const y = sumUnitProducts(source.z, -source.x, 0, unit.x, unit.z, 0);
  const z = sumUnitProducts(source.x, -source.y, 0, unit.y, unit.x, 0);
  return set(out, x, y, z);
}

/** `crossUnit`, for a vector that is known to be under 512 m long. */
export function crossShort(out: Vector, { x, y, z }: Vector, unit: Vector): Vector {
  return set(
    out,
    roundUnit(y * unit.z - z * unit.y),
    roundUnit(z * unit.x - x * unit.z),
    roundUnit(x * unit.y - y * unit.x),
  );
}

/** source × fixed, where `fixed` has 20 fractional bits. Each of the two products is rounded. */
export function crossFixed(out: Vector, source: Vector, fixed: Vector): Vector {
  const x = multiplyFixed(source.y, fixed.z) - multiplyFixed(source.z, fixed.y);
  const y = multiplyFixed(source.z, fixed.x) - multiplyFixed(source.x, fixed.z);
  const z = multiplyFixed(source.x, fixed.y) - multiplyFixed(source.y, fixed.x);
  return set(out, x, y, z);
}

/** The direction of a vector in any format, within 2 units of 2^-24. Gives false, and leaves `out`, for zero. */
export function normalize(out: Vector, source: Vector): boolean {
  return splitLength(out, source) > 0;
}

/** As `normalize`, but gives the length, to within one unit or one part in 2^24. */
export function splitLength(out: Vector, source: Vector): number {
  const largest = largestComponent(source);
  if (largest === 0) return 0;
  const bits = bitLength(largest);
  const scale = twoTo(25 - bits);
  const x = shift(source.x, scale);
  const y = shift(source.y, scale);
  const z = shift(source.z, scale);
  const size = squareRoot(x * x + y * y + z * z);
  out.x = divide(x * UNIT_ONE, size);
  out.y = divide(y * UNIT_ONE, size);
  out.z = divide(z * UNIT_ONE, size);
  return nearest(size * twoTo(bits - 25));
}

/** 32 m. */
export const MAX_SHORT_COMPONENT = 0x200_0000;

/** `splitLength` with no branch, for lanes. No component may pass MAX_SHORT_COMPONENT. Zero gives zero. */
export function splitShortLength(out: Vector, source: Vector): number {
  const scale = Math.floor(MAX_SHORT_COMPONENT / Math.max(largestComponent(source), 1));
  const x = source.x * scale;
  const y = source.y * scale;
  const z = source.z * scale;
  const size = Math.max(squareRoot(x * x + y * y + z * z), 1);
  set(out, divide(x * UNIT_ONE, size), divide(y * UNIT_ONE, size), divide(z * UNIT_ONE, size));
  return divide(size, scale);
}

/** Each component within ±that of `limits`. */
export function clampTo(out: Vector, { x, y, z }: Vector, limits: Vector): Vector {
  return set(out, clamp(x, -limits.x, limits.x), clamp(y, -limits.y, limits.y), clamp(z, -limits.z, limits.z));
}

/** Some direction at a right angle to `unit`. */
export function perpendicular(out: Vector, unit: Vector): Vector {
  if (Math.abs(unit.x) > UNIT_ONE / 2) set(out, unit.y, 0 - unit.x, 0);
  else set(out, 0, unit.z, 0 - unit.y);
  normalize(out, out);
  return out;
}
