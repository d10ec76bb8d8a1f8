// Arithmetic for the joints' K and impulses, which span a wider range than a contact's.
import { clamp, exact, nearest, shift, twoTo } from '../../../fixed/rounding.js';
import { divide, multiplyDivide, multiplyShift } from '../../../fixed/wide.js';
import { IMPULSE_ONE } from './layout.js';

/** 1024 m/s. */
export const MAX_POWER_SPEED = 0x4000_0000;
/** Speeds and impulses are held to this on the way to a solution. Only a torn or a jammed joint comes near it. */
const MAX_TRIAL = 0x2_0000_0000_0000;
const DIGIT = 0x4000;
/** Products under this are exact as they are. */
export const NARROW_PRODUCT = 0x8_0000_0000_0000;

/**
 * mantissa × 2^exponent, or `max` if that is less.
 * @inline
 */
export function cappedShift(mantissa: number, exponent: number, max: number): number {
  return nearest(Math.min(exact(mantissa) * twoTo(exponent), max));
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

/**
 * speed × impulse × scale. The speed is held to 30 bits.
 * @inline
 */
export function powerOf(speed: number, impulse: number, scale: number): number {
  return multiplyShift(clamp(speed, -MAX_POWER_SPEED, MAX_POWER_SPEED), impulse, scale);
}

/** @inline */
export function bounded(trial: number): number {
  return Math.abs(trial) <= MAX_TRIAL ? trial : Math.sign(trial) * MAX_TRIAL;
}

/**
 * K λ: the change of speed that an impulse makes.
 * @inline
 */
export function effectOf(k: number, impulse: number): number {
  const product = k * impulse;
  return Math.abs(product) < NARROW_PRODUCT ? shift(product, 1 / IMPULSE_ONE) : timesRatio(impulse, k, IMPULSE_ONE);
}

/** @inline */
export function dotAt(a: Float64Array, atA: number, b: Float64Array, atB: number): number {
  return a[atA] * b[atB] + a[atA + 1] * b[atB + 1] + a[atA + 2] * b[atB + 2];
}
