// Exact predicates: cross and dot products that keep their sign and direction however much cancels, for
// components under 2^50.
import { bitLength, shift } from '../../../fixed/rounding.js';
import { add, largestComponent, set, shiftBy, taxicabLength, Vector } from '../../../fixed/vector.js';

const DIGIT_BITS = 25;
const DIGIT = 0x200_0000;
const CROSS_BITS = 49;
const TWO_40 = 0x100_0000_0000;
const TWO_49 = 0x2_0000_0000_0000;
/** A cross product that was rounded is at least this long. */
const TWO_46 = 0x4000_0000_0000;

const highA = new Vector();
const lowA = new Vector();
const highB = new Vector();
const lowB = new Vector();
const high = new Vector();
const middle = new Vector();
const low = new Vector();
const part = new Vector();

function narrowCross(out: Vector, a: Vector, b: Vector): Vector {
  return set(out, a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x);
}

/** source = upper × DIGIT + lower. `lower` may be `source`. */
function splitDigits(upper: Vector, lower: Vector, source: Vector): void {
  upper.x = shift(source.x, 1 / DIGIT);
  upper.y = shift(source.y, 1 / DIGIT);
  upper.z = shift(source.z, 1 / DIGIT);
  lower.x = source.x - upper.x * DIGIT;
  lower.y = source.y - upper.y * DIGIT;
  lower.z = source.z - upper.z * DIGIT;
}

/** a × b ÷ 2^exponent, and returns the exponent. That is 0, and the result exact, unless it would pass 49 bits. */
export function wideCross(out: Vector, a: Vector, b: Vector): number {
  if (largestComponent(a) * largestComponent(b) >= TWO_49) return crossByDigits(out, a, b);
  narrowCross(out, a, b);
  return 0;
}

function crossByDigits(out: Vector, a: Vector, b: Vector): number {
  splitDigits(highA, lowA, a);
  splitDigits(highB, lowB, b);
  add(middle, narrowCross(middle, highA, lowB), narrowCross(part, lowA, highB));
  splitDigits(part, low, narrowCross(low, lowA, lowB));
  splitDigits(part, middle, add(middle, middle, part));
  add(high, narrowCross(high, highA, highB), part);
  const exponent = largestComponent(high) > 0 ? bitLength(largestComponent(high)) + 2 * DIGIT_BITS - CROSS_BITS : 0;
  add(out, shiftBy(high, high, 2 * DIGIT_BITS - exponent), shiftBy(middle, middle, DIGIT_BITS - exponent));
  add(out, out, shiftBy(low, low, -exponent));
  return exponent;
}

/** The sign of a · b. `a` may come from `wideCross`: a product that its rounding could explain counts as 0. */
export function dotSign(a: Vector, b: Vector): number {
  const largest = largestComponent(a);
  const bound = largest * largestComponent(b);
  const guess = a.x * b.x + a.y * b.y + a.z * b.z;
  // A guess that is exact, or far larger than its own rounding and that of `a`, has the sign that the digits would
  // give.
  if ((largest < TWO_46 && bound < TWO_49) || Math.abs(guess) * TWO_40 > bound)
    return guess > 0 ? 1 : guess < 0 ? -1 : 0;
  return dotSignByDigits(a, b);
}

function dotSignByDigits(a: Vector, b: Vector): number {
  splitDigits(highA, lowA, a);
  splitDigits(highB, lowB, b);
  const top = highA.x * highB.x + highA.y * highB.y + highA.z * highB.z;
  if (Math.abs(top) > 4 * DIGIT) return top > 0 ? 1 : -1;
  const mixed =
    highA.x * lowB.x + highA.y * lowB.y + highA.z * lowB.z + lowA.x * highB.x + lowA.y * highB.y + lowA.z * highB.z;
  const upper = top * DIGIT + mixed;
  if (Math.abs(upper) > 6 * DIGIT) return upper > 0 ? 1 : -1;
  const product = upper * DIGIT + (lowA.x * lowB.x + lowA.y * lowB.y + lowA.z * lowB.z);
  const roundingError = largestComponent(a) < TWO_46 ? 0 : taxicabLength(b);
  return product > roundingError ? 1 : product < -roundingError ? -1 : 0;
}

/** The number of binary digits of the largest component. */
export function componentBits(source: Vector): number {
  return bitLength(largestComponent(source));
}

/**
 * The same direction, with a largest component of `bits` binary digits. Cheaper than a unit where length is no matter.
 */
export function rescale(out: Vector, source: Vector, bits: number): Vector {
  return shiftBy(out, source, bits - componentBits(source));
}
