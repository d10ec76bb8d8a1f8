// Conversions to and from `Fixed` and `Unit`, and arithmetic on `Fixed`: the exact result, rounded once to nearest with
// ties to even, over the whole range.

import { CairnError } from '../../errors.js';
import { QUATERNION_ONE } from '../quaternion.js';
import { FIXED_ONE, nearest, roundFixed } from '../rounding.js';
import { multiplyDivide, multiplyFixed } from '../wide.js';
import { checkFixed, checkResult, MAX_NUMBER, outsideDomain, refusal } from './checks.js';
import type { Fixed, Real, Unit } from './types.js';

const TWO_52 = 0x10_0000_0000_0000;

/** Rounds a caller's number to a `Fixed`, over the whole range. `field` is the name that an error gives it. */
export function roundNumber(field: string, value: unknown, member = ''): Fixed {
  if (typeof value !== 'number' || !(Math.abs(value) <= MAX_NUMBER)) {
    throw refusal(field + member, value, 'a finite number', Number.isFinite(value), MAX_NUMBER);
  }
  // `nearest` stops at 2^51. On a magnitude the same addition holds to 2^52, and from there no fraction is left.
  const scaled = Math.abs(value) * FIXED_ONE;
  const magnitude = scaled < TWO_52 ? scaled + TWO_52 - TWO_52 : scaled;
  return (value < 0 ? 0 - magnitude : magnitude) as Fixed;
}

export function checkUnit(field: string, value: unknown, member = ''): Unit {
  if (Number.isInteger(value) && Math.abs(value as number) <= QUATERNION_ONE) return ((value as number) + 0) as Unit;
  throw refusal(field + member, value, 'a Unit: an integer', Number.isInteger(value), QUATERNION_ONE);
}

/** The `Fixed` nearest to an ordinary number under 2^33 in size. Ties go to even. */
export function fromNumber(value: Real): Fixed {
  return roundNumber('fromNumber: value', value);
}

/** The ordinary number that a `Fixed` stands for, exactly. */
export function toNumber(value: Fixed): number {
  return checkFixed('toNumber: value', value) / FIXED_ONE;
}

/** The `Fixed` that is `raw` steps of 2^-20, for any safe integer. */
export function fromRaw(raw: number): Fixed {
  return checkFixed('fromRaw: raw', raw);
}

/** A `Fixed` as a plain count of steps of 2^-20, to store or send. */
export function toRaw(value: Fixed): number {
  return checkFixed('toRaw: value', value);
}

/** The `Unit` nearest to an ordinary number from -1 to 1. Ties go to even. */
export function unitFromNumber(value: Real): Unit {
  if (typeof value === 'number' && Math.abs(value) <= 1) return nearest(value * QUATERNION_ONE) as Unit;
  throw refusal('unitFromNumber: value', value, 'a finite number', Number.isFinite(value), 1);
}

/** The ordinary number that a `Unit` stands for, exactly. */
export function unitToNumber(value: Unit): number {
  return checkUnit('unitToNumber: value', value) / QUATERNION_ONE;
}

/** 1, which is 2^20 steps. */
export const ONE = FIXED_ONE as Fixed;

/** a + b, exactly. */
export function add(a: Fixed, b: Fixed): Fixed {
  return checkResult('add', checkFixed('add: a', a) + checkFixed('add: b', b));
}

/** a − b, exactly. */
export function subtract(a: Fixed, b: Fixed): Fixed {
  return checkResult('subtract', checkFixed('subtract: a', a) - checkFixed('subtract: b', b));
}

/** a × b, to the nearest 2^-20. */
export function multiply(a: Fixed, b: Fixed): Fixed {
  return checkResult('multiply', multiplyFixed(checkFixed('multiply: a', a), checkFixed('multiply: b', b)));
}

/** dividend ÷ divisor, to the nearest 2^-20. Throws if the divisor is 0. */
export function divide(dividend: Fixed, divisor: Fixed): Fixed {
  checkFixed('divide: dividend', dividend);
  if (checkFixed('divide: divisor', divisor) === 0) {
    throw new CairnError('invalid-argument', 'divide: divisor must be above or below 0, but is 0.');
  }
  return checkResult('divide', multiplyDivide(dividend, FIXED_ONE, divisor));
}

/** √value, to the nearest 2^-20. Throws if the value is negative. */
export function sqrt(value: Fixed): Fixed {
  if (checkFixed('sqrt: value', value) < 0) throw outsideDomain('sqrt: value', value, 'at least 0');
  const guess = nearest(Math.sqrt(value * FIXED_ONE));
  // value × 2^20 − guess². The square has up to 73 bits, so it is taken in two digits.
  const high = roundFixed(guess);
  const low = guess - high * FIXED_ONE;
  const remainder = (value - high * high * FIXED_ONE - 2 * high * low) * FIXED_ONE - low * low;
  if (remainder > guess) return (guess + 1) as Fixed;
  return (guess > 0 && remainder <= -guess ? guess - 1 : guess) as Fixed;
}
