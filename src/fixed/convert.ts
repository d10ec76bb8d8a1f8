// The ways into and out of `Fixed` and `Unit`.
import { checkFixed, MAX_NUMBER, refusal } from './checks.js';
import { QUATERNION_ONE } from './quaternion.js';
import { FIXED_ONE, nearest } from './rounding.js';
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
