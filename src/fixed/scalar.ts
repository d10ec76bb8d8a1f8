// Arithmetic on `Fixed`: the exact result, rounded once to nearest with ties to even, over the whole range.
import { CairnError } from '../errors.js';
import { checkFixed, checkResult, outsideDomain } from './checks.js';
import { FIXED_ONE, nearest, roundFixed } from './rounding.js';
import type { Fixed } from './types.js';
import { multiplyDivide, multiplyFixed } from './wide.js';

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
