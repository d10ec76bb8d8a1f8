import fc from 'fast-check';
import { afterAll, beforeAll, expect } from 'vitest';
import { CairnError, type CairnErrorCode } from '../../src/errors.js';
import type { Fixed, FixedRotation, FixedVector } from '../../src/fixed/index.js';
import { normalizeQuaternion, Quaternion, setQuaternion } from '../../src/fixed/quaternion.js';
import { setChecking } from '../../src/fixed/rounding.js';
import { abs, stepsFrom } from '../support/oracle.js';

export const MAX = Number.MAX_SAFE_INTEGER;
const RUNS = Number(process.env.PROPERTY_RUNS ?? 400);

/** Turns overflow checks on for the tests of a file. */
export function useChecking(): void {
  beforeAll(() => void setChecking(true));
  afterAll(() => void setChecking(false));
}

export function forAll<Values extends [unknown, ...unknown[]]>(
  arbitraries: { [Index in keyof Values]: fc.Arbitrary<Values[Index]> },
  check: (...values: Values) => void,
): void {
  fc.assert(fc.property<Values>(...arbitraries, check), { numRuns: RUNS });
}

/** Integers from 1 to 2^bits − 1. Each bit length is as likely, and a quarter lie at an end of theirs. */
export function positive(bits = 53): fc.Arbitrary<Fixed> {
  const parts = fc.tuple(fc.integer({ min: 0, max: bits - 1 }), fc.bigInt(0n, 2n ** 52n - 1n), fc.nat(7));
  return fc.noBias(parts).map(([top, noise, kind]) => {
    const low = 2 ** top;
    const rest = Number(noise) % (kind < 2 ? Math.min(low, 3) : low);
    return (low + (kind === 0 ? low - 1 - rest : rest)) as Fixed;
  });
}

export function nonZero(bits = 53): fc.Arbitrary<Fixed> {
  return fc.tuple(positive(bits), fc.boolean()).map(([size, negative]) => (negative ? -size : size) as Fixed);
}

export function signed(bits = 53): fc.Arbitrary<Fixed> {
  return fc.oneof({ arbitrary: nonZero(bits), weight: 20 }, { arbitrary: fc.constant(0 as Fixed), weight: 1 });
}

export const odd = (bits: number): fc.Arbitrary<number> => signed(bits - 1).map((half) => 2 * half + 1);

/** Spread evenly, where log-uniform values would seldom fall. */
export function between(min: number, max: number): fc.Arbitrary<Fixed> {
  return fc.noBias(fc.bigInt(BigInt(Math.ceil(min)), BigInt(Math.floor(max)))).map((value) => Number(value) as Fixed);
}

/** Lists whose entries are either of unrelated sizes or all of about one size. */
export function list(count: number, bits = 53): fc.Arbitrary<number[]> {
  const of = (entry: fc.Arbitrary<number>) => fc.array(entry, { minLength: count, maxLength: count });
  return fc.oneof(
    of(signed(bits)),
    positive(bits).chain((size) => of(between(-size, size))),
  );
}

export const nonZeroList = (count: number, bits = 53): fc.Arbitrary<number[]> =>
  list(count, bits).filter((entries) => entries.some((entry) => entry !== 0));

export const xyz = ({ x, y, z }: { x: number; y: number; z: number }): number[] => [x, y, z];
export const xyzw = (q: Quaternion): number[] => [q.x, q.y, q.z, q.w];
export const vectorOf = ([x, y, z]: number[]): FixedVector => ({ x, y, z }) as FixedVector;
export const rotationOf = ([x, y, z, w]: number[]): FixedRotation => ({ x, y, z, w }) as FixedRotation;
export const quaternionOf = ([x, y, z, w]: number[]): Quaternion => setQuaternion(new Quaternion(), x, y, z, w);

/** The four integers of a quaternion of length 1. */
export const rotations = nonZeroList(4, 30).map((entries) => xyzw(normalizeQuaternion(quaternionOf(entries))));

export function expectError(code: CairnErrorCode, action: () => unknown, message: RegExp = /./): void {
  let thrown: unknown;
  try {
    action();
  } catch (error) {
    thrown = error;
  }
  expect(thrown).toBeInstanceOf(CairnError);
  expect(thrown).toMatchObject({ code, message: expect.stringMatching(message) });
}

/** The result is these integers, with no -0; or it overflows, if one of them is not safe. */
export function expectExact(action: () => number | number[], truth: bigint | bigint[]): void {
  const entries = [truth].flat();
  if (entries.some((entry) => abs(entry) > MAX)) expectError('overflow', action);
  else expect([action()].flat()).toEqual(entries.map(Number));
}

/** The result is integers, none -0, within `steps` × 2^-bits of the oracle's real numbers. */
export function expectWithin(result: number | number[], truth: bigint | bigint[], steps: number, bits = 20): void {
  const entries = [result].flat();
  expect(entries.some((entry) => Object.is(entry, -0))).toBe(false);
  const errors = [truth].flat().map((entry, index) => stepsFrom(entries[index], entry, bits));
  expect(Math.max(...errors)).toBeLessThanOrEqual(steps);
}
