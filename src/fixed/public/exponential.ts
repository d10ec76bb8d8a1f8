// exp, log and pow. Results up to e^9 are worked out in precise values, and larger ones in big values.
import { bigDivide, bigShift } from '../big.js';
import { bitLength, FIXED_ONE, shift, twoTo } from '../rounding.js';
import { divide, multiplyDivide, multiplyFixed } from '../wide.js';
import { checkFixed, checkResult, outsideDomain, overflow } from './checks.js';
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

const PRECISE_LN_2 = 0xb172_17f7_d1cf;
const PRECISE_SQRT_HALF = 0xb504_f333_f9de;
const BIG_LN_2 = 0xb172_17f7_d1cf_79ab_c9e3_b398_03f2_f6afn;

/** e^-15 is under half a step, so it rounds to 0. */
const VANISHING_LOG = -15;
/** e^23 is past 2^33. */
const OVERFLOWING_LOG = 23;
// Within these two the error of the precise path, which grows with the result and the exponent, is under 0.01 steps.
const MAX_PRECISE_LOG = 9;
const MAX_PRECISE_EXPONENT = 32;

/** e^power as a `Fixed`, for a precise power up to `MAX_PRECISE_LOG`. */
function expOfPrecise(power: number): Fixed {
  if (power < VANISHING_LOG * PRECISE_ONE) return 0 as Fixed;
  // e^power = 2^doublings × e^rest. For |rest| ≤ ln 2 ÷ 2 the twelfth term of its Taylor series is under 2^-47.
  const doublings = divide(power, PRECISE_LN_2);
  const rest = power - doublings * PRECISE_LN_2;
  let sum = PRECISE_ONE;
  for (let order = 11; order > 0; order--) sum = PRECISE_ONE + multiplyPrecise(divide(rest, order), sum);
  return shift(sum, twoTo(doublings) / PRECISE_STEP) as Fixed;
}

/** e^power as a `Fixed`, for any big power. */
function expOfBig(operation: string, power: bigint): Fixed {
  if (power < BigInt(VANISHING_LOG) * BIG_ONE) return 0 as Fixed;
  if (power > BigInt(OVERFLOWING_LOG) * BIG_ONE) {
    throw overflow(operation, `is e^${Number(bigShift(power, -BIG_EXTRA_BITS)) / FIXED_ONE}`);
  }
  const doublings = bigDivide(power, BIG_LN_2);
  const rest = power - doublings * BIG_LN_2;
  // The seventeenth term is under 2^-74, and a result has 53 bits.
  let sum = BIG_ONE;
  for (let order = 16n; order > 0n; order--) sum = BIG_ONE + ((rest * sum) >> BIG_BITS) / order;
  return checkResult(operation, Number(bigShift(sum, Number(doublings) - BIG_EXTRA_BITS)));
}

/** The k that puts a positive integer ÷ 2^k between √½ and √2. Values near 1 thus keep their small logarithm whole. */
function nearestDoublings(value: number): number {
  const bits = bitLength(value);
  return value * twoTo(48 - bits) < PRECISE_SQRT_HALF ? bits - 1 : bits;
}

/** ln(m × 2^k) = k ln 2 + 2 atanh((m − 1) ÷ (m + 1)), for a positive `Fixed`. */
function preciseLog(value: number): number {
  const doublings = nearestDoublings(value);
  const mantissa = shift(value, twoTo(48 - doublings));
  const z = multiplyDivide(mantissa - PRECISE_ONE, PRECISE_ONE, mantissa + PRECISE_ONE);
  return (doublings - 20) * PRECISE_LN_2 + 2 * oddSeries(z, multiplyPrecise(z, z));
}

/** The same as a big value, to a relative 2^-75. */
function bigLog(value: number): bigint {
  const doublings = nearestDoublings(value);
  const one = 1n << BigInt(doublings);
  const z = ((BigInt(value) - one) << BIG_BITS) / (BigInt(value) + one);
  const square = (z * z) >> BIG_BITS;
  let sum = 0n;
  for (let order = 27n; order > 0n; order -= 2n) sum = BIG_ONE / order + ((square * sum) >> BIG_BITS);
  return BigInt(doublings - 20) * BIG_LN_2 + 2n * ((z * sum) >> BIG_BITS);
}

/** e^value, within 0.51 × 2^-20. Throws above 33 ln 2 (22.87), where it overflows. */
export function exp(value: Fixed): Fixed {
  if (checkFixed('exp: value', value) > MAX_PRECISE_LOG * FIXED_ONE) return expOfBig('exp', toBig(value));
  return expOfPrecise(value * PRECISE_STEP);
}

/** The natural logarithm, within 0.51 × 2^-20. Throws unless the value is above 0. */
export function log(value: Fixed): Fixed {
  if (checkFixed('log: value', value) <= 0) throw outsideDomain('log: value', value, 'at least 2^-20');
  return roundPrecise(preciseLog(value));
}

function powOfPositive(base: number, exponent: number): Fixed {
  if (Math.abs(exponent) <= MAX_PRECISE_EXPONENT * FIXED_ONE) {
    const power = multiplyFixed(preciseLog(base), exponent);
    if (power <= MAX_PRECISE_LOG * PRECISE_ONE) return expOfPrecise(power);
  }
  return expOfBig('pow', bigShift(bigLog(base) * BigInt(exponent), -20));
}

/**
 * base^exponent, within 0.51 × 2^-20, and so exact wherever a `Fixed` can hold the result. 0^0 is 1.
 * Throws for a negative base with a fractional exponent, and for a base of 0 with a negative one.
 */
export function pow(base: Fixed, exponent: Fixed): Fixed {
  checkFixed('pow: base', base);
  if (checkFixed('pow: exponent', exponent) === 0) return FIXED_ONE as Fixed;
  if (base > 0) return powOfPositive(base, exponent);
  if (base === 0) {
    if (exponent < 0) throw outsideDomain('pow: exponent', exponent, 'at least 0 when the base is 0');
    return 0 as Fixed;
  }
  if (exponent % FIXED_ONE !== 0) throw outsideDomain('pow: exponent', exponent, 'whole when the base is negative');
  const magnitude = powOfPositive(0 - base, exponent);
  return exponent % (2 * FIXED_ONE) === 0 ? magnitude : ((0 - magnitude) as Fixed);
}
