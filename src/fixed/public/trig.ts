// Circular functions and their inverses. Every rounding is symmetric about 0, so odd and even symmetry are exact.
import { bigDivide, bigShift } from '../big.js';
import { FIXED_ONE, shift } from '../rounding.js';
import { divide, multiplyDivide, squareRoot } from '../wide.js';
import { checkFixed, checkResult, outsideDomain } from './checks.js';
import {
  BIG_BITS,
  BIG_EXTRA_BITS,
  BIG_ONE,
  multiplyPrecise,
  oddSeries,
  PRECISE_ONE,
  PRECISE_STEP,
  roundPrecise,
  toBig,
} from './precise.js';
import type { Fixed } from './types.js';

/** π, to the nearest 2^-20. */
export const PI = 0x32_43f7 as Fixed;

const BIG_PI = 0x3_243f_6a88_85a3_08d3_1319_8a2e_0370_7345n;
const PRECISE_HALF_PI = 0x1_921f_b544_42d2;
const PRECISE_TAN_EIGHTH_PI = 0x6a09_e667_f3bd;

// 4π in three digits, with 20, 48 and 76 fractional bits, and 2^28 ÷ 4π.
const PERIOD_HIGH = 0xc9_0fda;
const PERIOD_MIDDLE = 0xa22_168c;
const PERIOD_LOW = 0x234_c4c6;
const INVERSE_PERIOD = 0x145_f307;
/** 2^20 rad. Under it, a count of periods times a digit is far from 2^53. */
const NARROW_ANGLE = 0x100_0000_0000;

/**
 * Cody–Waite range reduction: a `Fixed` angle as a precise one within about ±2π. The period is 4π so that the half angle
 * stays right too.
 */
export function wrapAngle(angle: number): number {
  if (Math.abs(angle) >= NARROW_ANGLE) {
    const big = toBig(angle);
    return Number(bigShift(big - bigDivide(big, 4n * BIG_PI) * 4n * BIG_PI, 48 - Number(BIG_BITS)));
  }
  const periods = multiplyPrecise(angle, INVERSE_PERIOD);
  const rest = periods * PERIOD_MIDDLE + roundPrecise(periods * PERIOD_LOW);
  return (angle - periods * PERIOD_HIGH) * PRECISE_STEP - rest;
}

/** The sine of a precise angle of a few turns at most. */
export function preciseSin(angle: number): number {
  const quadrant = divide(angle, PRECISE_HALF_PI);
  const rest = angle - quadrant * PRECISE_HALF_PI;
  const square = multiplyPrecise(rest, rest);
  // Horner's rule for cos r in odd quadrants and sin r ÷ r in even ones. For |r| ≤ π/4 the next term is under 2^-49.
  const isCosine = (quadrant & 1) === 1;
  let sum = PRECISE_ONE;
  for (let order = isCosine ? 14 : 15; order > 1; order -= 2) {
    sum = PRECISE_ONE - multiplyPrecise(divide(square, order * (order - 1)), sum);
  }
  const value = isCosine ? sum : multiplyPrecise(rest, sum);
  return (quadrant & 2) === 0 ? value : 0 - value;
}

export function preciseCos(angle: number): number {
  return preciseSin(PRECISE_HALF_PI - Math.abs(angle));
}

/** The precise angle of (x, y) within 2^-36, for integers in any one format. */
export function preciseAtan2(y: number, x: number): number {
  if (y === 0) return x < 0 ? 2 * PRECISE_HALF_PI : 0;
  const rise = Math.abs(y);
  const run = Math.abs(x);
  const slope = multiplyDivide(Math.min(rise, run), PRECISE_ONE, Math.max(rise, run));
  // atan t = π/4 + atan((t − 1) ÷ (t + 1)) keeps the argument of the series within tan(π/8).
  const isFolded = slope > PRECISE_TAN_EIGHTH_PI;
  const z = isFolded ? multiplyDivide(slope - PRECISE_ONE, PRECISE_ONE, slope + PRECISE_ONE) : slope;
  let angle = oddSeries(z, 0 - multiplyPrecise(z, z));
  if (isFolded) angle += shift(PRECISE_HALF_PI, 1 / 2);
  if (rise > run) angle = PRECISE_HALF_PI - angle;
  if (x < 0) angle = 2 * PRECISE_HALF_PI - angle;
  return y < 0 ? 0 - angle : angle;
}

/** The sine of any angle in radians, within 0.51 × 2^-20. */
export function sin(angle: Fixed): Fixed {
  return roundPrecise(preciseSin(wrapAngle(checkFixed('sin: angle', angle))));
}

/** The cosine of any angle in radians, within 0.51 × 2^-20. */
export function cos(angle: Fixed): Fixed {
  return roundPrecise(preciseCos(wrapAngle(checkFixed('cos: angle', angle))));
}

/** The tangent of any angle in radians, within 0.51 × 2^-20. Throws within 2^-33 of a pole, where it overflows. */
export function tan(angle: Fixed): Fixed {
  const wrapped = wrapAngle(checkFixed('tan: angle', angle));
  const cosine = preciseCos(wrapped);
  // An error in the angle grows by 1 ÷ cos², which soon uses up the spare bits.
  if (Math.abs(cosine) < PRECISE_ONE / 256) return checkResult('tan', tanNearPole(angle));
  return multiplyDivide(preciseSin(wrapped), FIXED_ONE, cosine) as Fixed;
}

/** tan(pole − r) = 1/r − r/3 − r³/45 − …, where the next term is under 2^-48 for |r| < 2^-8. */
function tanNearPole(angle: number): number {
  const big = toBig(angle);
  const gap = (bigDivide(2n * big, BIG_PI) * BIG_PI) / 2n - big;
  const cube = (gap * gap * gap) / (BIG_ONE * BIG_ONE);
  return Number(bigShift((BIG_ONE * BIG_ONE) / gap - gap / 3n - cube / 45n, -BIG_EXTRA_BITS));
}

/** Takes a `Fixed` to 26 fractional bits, the most whose square fits in a number. */
const LEG_SCALE = 64;

/** Steps by which rounding may put the dot product of two unit vectors past 1, even after several turns of each. */
const DOT_ROUNDING = 16;

/** √(1 − value²) with 26 fractional bits, and 0 for a value that rounding has put past 1. */
function otherLeg(field: string, value: Fixed): number {
  if (Math.abs(checkFixed(field, value)) > FIXED_ONE + DOT_ROUNDING) throw outsideDomain(field, value, 'from -1 to 1');
  return squareRoot(Math.max(FIXED_ONE * FIXED_ONE - value * value, 0) * LEG_SCALE * LEG_SCALE);
}

/** The angle from -π/2 to π/2 radians whose sine is `value`, within 0.51 × 2^-20. Throws over 2^-16 past ±1. */
export function asin(value: Fixed): Fixed {
  const cosine = otherLeg('asin: value', value);
  return roundPrecise(preciseAtan2(value * LEG_SCALE, cosine));
}

/** The angle from 0 to π radians whose cosine is `value`, within 0.51 × 2^-20. Throws over 2^-16 past ±1. */
export function acos(value: Fixed): Fixed {
  const sine = otherLeg('acos: value', value);
  return roundPrecise(preciseAtan2(sine, value * LEG_SCALE));
}

/** The angle from the X axis to (x, y), from -π to π radians, within 0.51 × 2^-20. It is 0 for (0, 0). */
export function atan2(y: Fixed, x: Fixed): Fixed {
  return roundPrecise(preciseAtan2(checkFixed('atan2: y', y), checkFixed('atan2: x', x)));
}
