// The working formats of the transcendental functions. A "precise" value is an integer with 48 fractional bits, which
// leaves 28 to absorb the errors of a series. A "big" one is a BigInt with 128, for results too large for that.
import { roundUnit, shift, UNIT_ONE } from '../rounding.js';
import { divide } from '../wide.js';
import type { Fixed } from './types.js';

export const PRECISE_ONE = 0x1_0000_0000_0000;
/** One step of a `Fixed`, as a precise value. */
export const PRECISE_STEP = 0x1000_0000;

export const BIG_BITS = 128n;
export const BIG_ONE = 0x1_0000_0000_0000_0000_0000_0000_0000_0000n;
/** The fractional bits that a big value has beyond those of a `Fixed`. */
export const BIG_EXTRA_BITS = 108;

export function roundPrecise(value: number): Fixed {
  return shift(value, 1 / PRECISE_STEP) as Fixed;
}

export function toBig(value: number): bigint {
  return BigInt(value) << BigInt(BIG_EXTRA_BITS);
}

/** a × b ÷ 2^48 within 0.51, for operands up to 2^50. It spares the division that `multiplyDivide` makes. */
export function multiplyPrecise(a: number, b: number): number {
  const aHigh = roundUnit(a);
  const bHigh = roundUnit(b);
  const aLow = a - aHigh * UNIT_ONE;
  const bLow = b - bHigh * UNIT_ONE;
  return aHigh * bHigh + roundUnit(aHigh * bLow + aLow * bHigh + roundUnit(aLow * bLow));
}

/** z × (1 + s/3 + s²/5 + … + s^11/23): atanh z for s = z², and atan z for s = −z². */
export function oddSeries(z: number, signedSquare: number): number {
  let sum = 0;
  for (let order = 23; order > 0; order -= 2) sum = divide(PRECISE_ONE, order) + multiplyPrecise(signedSquare, sum);
  return multiplyPrecise(z, sum);
}
