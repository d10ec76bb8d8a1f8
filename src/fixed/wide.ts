// Exact operations whose intermediates pass 53 bits. Each splits its operands into high and low digits, so that every
// partial product is exact, as in Dekker's product. Where `/` or `Math.sqrt` only guesses, an exact remainder corrects the result.
import { bigDivide } from './big.js';
import { exact, nearest, roundUnit, shift } from './rounding.js';

const TWO_20 = 0x10_0000;
const TWO_25 = 0x200_0000;
const TWO_26 = 0x400_0000;
const TWO_50 = 0x4_0000_0000_0000;
const TWO_52 = 0x10_0000_0000_0000;
/** A little under 2^29, because rounding can leave a unit factor a few steps past 2^24. */
const NARROW = 0x1fff_0000;

/** Moves a guess that is off by at most one to the nearest quotient. remainder = dividend − guess × divisor. */
function correctQuotient(guess: number, remainder: number, divisor: number): number {
  const excess = 2 * Math.abs(remainder) - Math.abs(divisor);
  return excess < 0 || (excess === 0 && guess % 2 === 0) ? guess : guess + Math.sign(remainder) * Math.sign(divisor);
}

/**
 * dividend ÷ divisor, for a dividend up to 2^52 and a quotient under 2^51. A quotient that is no tie is at least
 * 1 ÷ (2 × divisor) from one, which is more than the error of `/`, so rounding it twice gives the nearest integer.
 * @inline
 */
export function divide(dividend: number, divisor: number): number {
  return exact(nearest(exact(dividend) / divisor));
}

/** a × b − c × d, for operands under 2^52 and a result under 2^53. */
function productDifference(a: number, b: number, c: number, d: number): number {
  const aHigh = shift(a, 1 / TWO_26);
  const bHigh = shift(b, 1 / TWO_26);
  const cHigh = shift(c, 1 / TWO_26);
  const dHigh = shift(d, 1 / TWO_26);
  const aLow = a - aHigh * TWO_26;
  const bLow = b - bHigh * TWO_26;
  const cLow = c - cHigh * TWO_26;
  const dLow = d - dHigh * TWO_26;
  const middle = aHigh * bLow + aLow * bHigh - cHigh * dLow - cLow * dHigh;
  return ((aHigh * bHigh - cHigh * dHigh) * TWO_26 + middle) * TWO_26 + (aLow * bLow - cLow * dLow);
}

/** a × b ÷ divisor with one rounding, for any safe integers. A result past 2^53 is not a safe integer. */
export function multiplyDivide(a: number, b: number, divisor: number): number {
  return Math.abs(a * b) < 2 * TWO_50 ? divide(a * b, divisor) : multiplyDivideWide(a, b, divisor);
}

export function multiplyDivideByBigInt(a: number, b: number, divisor: number): number {
  return Number(bigDivide(BigInt(a) * BigInt(b), BigInt(divisor)));
}

/** @cold */
export function multiplyDivideWide(a: number, b: number, divisor: number): number {
  const estimate = (exact(a) * exact(b)) / exact(divisor);
  if (Math.abs(estimate) >= TWO_50 || Math.max(Math.abs(a), Math.abs(b), Math.abs(divisor)) >= TWO_52) {
    return multiplyDivideByBigInt(a, b, divisor);
  }
  const guess = nearest(estimate);
  return correctQuotient(guess, productDifference(a, b, guess, divisor), divisor);
}

/** a × b ÷ 2^20, for a result under 2^53. */
export function multiplyFixed(a: number, b: number): number {
  const product = a * b;
  return Math.abs(product) < TWO_52 ? shift(product, 1 / TWO_20) : multiplyDivideWide(a, b, TWO_20);
}

/** a × b × scale, where scale is zero or a power of two from 2^-52 to 1, for a result under 2^53. */
export function multiplyShift(a: number, b: number, scale: number): number {
  const product = a * b;
  return Math.abs(product) < 2 * TWO_50 ? shift(product, scale) : multiplyDivideWide(a, b, 1 / scale);
}

/** (x, y, z) · (unitX, unitY, unitZ) ÷ 2^24, for |x| + |y| + |z| under 2^51 and factors within about ±2^24. */
export function sumUnitProducts(x: number, y: number, z: number, unitX: number, unitY: number, unitZ: number): number {
  const isNarrow = Math.abs(x) + Math.abs(y) + Math.abs(z) < NARROW;
  return isNarrow ? roundUnit(x * unitX + y * unitY + z * unitZ) : sumWideUnitProducts(x, y, z, unitX, unitY, unitZ);
}

/** @cold */
function sumWideUnitProducts(x: number, y: number, z: number, unitX: number, unitY: number, unitZ: number): number {
  // Splitting at 2^25 makes the high part even, so a tie in the low part still goes to even.
  const xHigh = shift(x, 1 / TWO_25);
  const yHigh = shift(y, 1 / TWO_25);
  const zHigh = shift(z, 1 / TWO_25);
  const low = (x - xHigh * TWO_25) * unitX + (y - yHigh * TWO_25) * unitY + (z - zHigh * TWO_25) * unitZ;
  return exact(2 * (xHigh * unitX + yHigh * unitY + zHigh * unitZ) + roundUnit(low));
}

/**
 * Moves a guess that is off by at most one to the nearest root. remainder = square − guess².
 * @inline
 */
function correctRoot(guess: number, remainder: number): number {
  return remainder > guess ? guess + 1 : guess > 0 && remainder <= -guess ? guess - 1 : guess;
}

/** The integer nearest to the square root of a non-negative integer up to 2^52. */
export function squareRoot(square: number): number {
  return wideSquareRoot(square);
}

/**
 * The same up to 1.5 × 2^52.
 * @inline
 */
export function wideSquareRoot(square: number): number {
  const guess = nearest(Math.sqrt(exact(square)));
  return correctRoot(guess, square - guess * guess);
}

/** The integer nearest to √(x² + y² + z²), for a result under 2^49. */
export function hypotenuse(x: number, y: number, z: number): number {
  const square = x * x + y * y + z * z;
  return square < TWO_52 ? squareRoot(square) : wideHypotenuse(x, y, z);
}

/** @cold */
export function wideHypotenuse(x: number, y: number, z: number): number {
  const guess = nearest(Math.sqrt(x * x + y * y + z * z));
  return correctRoot(guess, wideSquareRemainder(x, y, z, guess));
}

/** x² + y² + z² − root², for a root that is nearly right. */
function wideSquareRemainder(x: number, y: number, z: number, root: number): number {
  const xHigh = shift(x, 1 / TWO_25);
  const yHigh = shift(y, 1 / TWO_25);
  const zHigh = shift(z, 1 / TWO_25);
  const rootHigh = shift(root, 1 / TWO_25);
  const xLow = x - xHigh * TWO_25;
  const yLow = y - yHigh * TWO_25;
  const zLow = z - zHigh * TWO_25;
  const rootLow = root - rootHigh * TWO_25;
  const high = exact(xHigh * xHigh + yHigh * yHigh + zHigh * zHigh) - rootHigh * rootHigh;
  const middle = 2 * (xHigh * xLow + yHigh * yLow + zHigh * zLow - rootHigh * rootLow);
  return (high * TWO_25 + middle) * TWO_25 + (xLow * xLow + yLow * yLow + zLow * zLow - rootLow * rootLow);
}
