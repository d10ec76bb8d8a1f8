// Arithmetic for the joints' couplings and impulses, which span a wider range than a contact's.
import { bitLength, shift, twoTo } from '../../fixed/rounding.js';
import { divide, multiplyDivide } from '../../fixed/wide.js';

const DIGIT = 0x4000;
/** Products under this are exact as they are. */
export const NARROW_PRODUCT = 0x8_0000_0000_0000;

/**
 * mantissa × 2^exponent, or `most` if that is less.
 * @inline
 */
export function cappedShift(mantissa: number, exponent: number, most: number): number {
  return mantissa > 0 && bitLength(mantissa) + exponent > 50 ? most : Math.min(shift(mantissa, twoTo(exponent)), most);
}

/**
 * The same as `multiplyDivide`, for a positive divisor. A heavy load makes products of up to 65 bits, which this takes
 * without the call that would box them.
 * @inline
 */
export function timesRatio(value: number, numerator: number, divisor: number): number {
  const size = Math.abs(value * numerator);
  const isTwoDigits =
    size >= NARROW_PRODUCT && size < NARROW_PRODUCT * DIGIT && Math.abs(numerator) + divisor < 0x40_0000_0000;
  return isTwoDigits ? longDivide(value, numerator, divisor) : multiplyDivide(value, numerator, divisor);
}

/** @inline */
function longDivide(value: number, numerator: number, divisor: number): number {
  const high = shift(value, 1 / DIGIT);
  const quotient = divide(high * numerator, divisor);
  const rest = (high * numerator - quotient * divisor) * DIGIT + (value - high * DIGIT) * numerator;
  return quotient * DIGIT + divide(rest, divisor);
}
