// Arithmetic for the joints' K and impulses, which span a wider range than a contact's.
import { clamp, exact, FIXED_ONE, leadingBits, nearest, shift, twoTo } from '../../../fixed/rounding.js';
import { multiplyDivideWide, multiplyShift } from '../../../fixed/wide.js';
import { IMPULSE_ONE } from './layout.js';

/** 1024 m/s. */
export const MAX_POWER_SPEED = 0x4000_0000;
/** Speeds and impulses are held to this on the way to a solution. Only a torn or a jammed joint comes near it. */
const MAX_TRIAL = 0x2_0000_0000_0000;
/** Products under this are exact as they are. */
export const NARROW_PRODUCT = 0x20_0000_0000_0000;

/** mantissa × 2^exponent, or `max` if that is less. */
export function cappedShift(mantissa: number, exponent: number, max: number): number {
  return nearest(Math.min(exact(mantissa) * twoTo(exponent), max));
}

/**
 * speed × impulse × scale. The speed is held to 30 bits.
 * @inline
 */
export function powerOf(speed: number, impulse: number, scale: number): number {
  return multiplyShift(clamp(speed, -MAX_POWER_SPEED, MAX_POWER_SPEED), impulse, scale);
}

/**
 * value × share ÷ 2^20, for a share up to 1, to 30 significant bits.
 * @inline
 */
export function shareOf(value: number, share: number): number {
  return nearest(leadingBits(value, Math.abs(value), 30) * share * (1 / FIXED_ONE));
}

/** @inline */
export function bounded(trial: number): number {
  return clamp(trial, -MAX_TRIAL, MAX_TRIAL);
}

/**
 * K λ: the change of speed that an impulse makes.
 * @inline
 */
export function effectOf(k: number, impulse: number): number {
  const product = k * impulse;
  return Math.abs(product) < NARROW_PRODUCT
    ? shift(product, 1 / IMPULSE_ONE)
    : multiplyDivideWide(impulse, k, IMPULSE_ONE);
}

/** @inline */
export function dotAt(a: Float64Array, atA: number, b: Float64Array, atB: number): number {
  return a[atA] * b[atB] + a[atA + 1] * b[atB + 1] + a[atA + 2] * b[atB + 2];
}
