// Checks on the operands and results of the public functions. Messages show a `Fixed` as the number it stands for.
import { CairnError, describe } from '../../errors.js';
import { FIXED_ONE } from '../rounding.js';
import type { Fixed } from './types.js';

/** The largest `Fixed` as an ordinary number: 2^33 − 2^-20. */
export const MAX_NUMBER = 8589934591.999999;

/** The error for a value that is not `kind`, or is but lies outside ±limit. */
export function refusal(field: string, value: unknown, kind: string, isKind: boolean, limit: number): CairnError {
  return new CairnError(
    isKind ? 'out-of-range' : 'invalid-argument',
    `${field} must be ${kind} from ${-limit} to ${limit}, but is ${describe(value)}.`,
  );
}

/** `member` is apart from `field` so that no string is built unless there is an error. */
export function checkFixed(field: string, value: unknown, member = ''): Fixed {
  if (Number.isSafeInteger(value)) return ((value as number) + 0) as Fixed;
  throw refusal(field + member, value, 'a Fixed: an integer', Number.isInteger(value), Number.MAX_SAFE_INTEGER);
}

export function checkObject(field: string, value: unknown, shape: string): void {
  if (typeof value === 'object' && value !== null && !Array.isArray(value)) return;
  throw new CairnError('invalid-argument', `${field} must be ${shape}, but is ${describe(value)}.`);
}

export function outsideDomain(field: string, value: number, domain: string): CairnError {
  return new CairnError('out-of-range', `${field} must be ${domain}, but is ${value / FIXED_ONE}.`);
}

/** `outcome` completes "The result must be in range, but …". */
export function overflow(operation: string, outcome: string): CairnError {
  const range = `from ${-MAX_NUMBER} to ${MAX_NUMBER}`;
  return new CairnError('overflow', `The result of ${operation} must be ${range}, but ${outcome}.`);
}

/** An integer past 2^53 − 1 never rounds back to a safe one, so the result may be checked after the fact. */
export function checkResult(operation: string, result: number): Fixed {
  if (Number.isSafeInteger(result)) return (result + 0) as Fixed;
  throw overflow(operation, `is ${result / FIXED_ONE}`);
}
