// The one rounding of the library: to nearest, ties to even.
//
// Adding 1.5 × 2^52 leaves a number no bits for a fraction, so the addition rounds and the subtraction is exact.
// That holds for results under 2^51, and never gives -0. The build writes out each call of a helper marked @inline.
import { CairnError } from '../errors.js';

/** 1 in the format of lengths, speeds and ratios: 20 fractional bits. */
export const FIXED_ONE = 0x10_0000;
/** 1 in the format of directions and rotation matrices: 24 fractional bits. */
export const UNIT_ONE = 0x100_0000;

const ROUNDER = 0x18_0000_0000_0000;

// Each read of a `let` would first test that it has been set.
var checking = false;

/** Turns overflow checks on or off for the work that follows, and returns the previous setting. */
export function setChecking(enabled: boolean): boolean {
  const previous = checking;
  checking = enabled;
  return previous;
}

export function isChecking(): boolean {
  return checking;
}

function assertExact(value: number): number {
  if (Number.isSafeInteger(value)) return value;
  throw new CairnError('overflow', `An intermediate value, ${value}, is not an integer under 2^53.`);
}

/**
 * Marks a value that must be an exact integer. Checked mode throws if it is not.
 * @inline
 */
export function exact(value: number): number {
  return checking ? assertExact(value) : value;
}

/**
 * product ÷ 2^20.
 * @inline
 */
export function roundFixed(product: number): number {
  return shift(product, 1 / FIXED_ONE);
}

/**
 * product ÷ 2^24.
 * @inline
 */
export function roundUnit(product: number): number {
  return shift(product, 1 / UNIT_ONE);
}

/**
 * value × scale, where scale is zero or a power of two: a shift in either direction.
 * @inline
 */
export function shift(value: number, scale: number): number {
  return exact(value) * scale + ROUNDER - ROUNDER;
}

/**
 * `shift`, where clamps or limits keep the result under 2^51 whatever the input. The kernel then rounds in one instruction.
 * @inline
 */
export function shiftBounded(value: number, scale: number): number {
  return shift(value, scale);
}

/**
 * The multiple of a power of two that is nearest to an integer.
 * @inline
 */
export function roundToMultiple(value: number, unit: number): number {
  return exact(value) + ROUNDER * unit - ROUNDER * unit;
}

/**
 * The integer nearest to a caller's number or to a guess.
 * @inline
 */
export function nearest(value: number): number {
  return value + ROUNDER - ROUNDER;
}

/**
 * An integer of at most `size`, rounded so that only the leading `bits` (up to 30) of `size` are left, give or take one: adding
 * size × 2^(53 − bits) leaves no room for the others. Those that share a `size` become multiples of one power of two,
 * which is at least size ÷ 2^bits, so a sum of their products is as exact as if they were that much smaller.
 * @inline
 */
export function leadingBits(value: number, size: number, bits: number): number {
  const rounder = size * (0x20_0000_0000_0000 / (1 << bits));
  return exact(value) + rounder - rounder;
}

const MAX_EXPONENT = 300;
const POWERS_OF_TWO = new Float64Array(2 * MAX_EXPONENT + 1).fill(1);
for (let exponent = 1; exponent <= MAX_EXPONENT; exponent++) {
  POWERS_OF_TWO[MAX_EXPONENT + exponent] = POWERS_OF_TWO[MAX_EXPONENT + exponent - 1] * 2;
  POWERS_OF_TWO[MAX_EXPONENT - exponent] = POWERS_OF_TWO[MAX_EXPONENT - exponent + 1] / 2;
}

/**
 * 2^exponent for an integer within ±300. The language does not promise that `**` is exact.
 * @inline
 */
export function twoTo(exponent: number): number {
  return POWERS_OF_TWO[exponent + MAX_EXPONENT];
}

/**
 * The number of binary digits of a non-negative integer under 2^64; 0 for 0.
 * @inline
 */
export function bitLength(value: number): number {
  return value < 0x1_0000_0000 ? 32 - Math.clz32(value) : 64 - Math.clz32(value / 0x1_0000_0000);
}

/** @inline */
export function clamp(value: number, low: number, high: number): number {
  return Math.min(Math.max(value, low), high);
}
