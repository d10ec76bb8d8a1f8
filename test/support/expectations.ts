import { CairnError } from 'cairn-physics';
import { expect } from 'vitest';

const numbersOf = (value): number[] => (typeof value === 'number' ? [value] : Object.values(value));

/** Each component of a number, a vector or an array is within `tolerance` of the expected one. */
export function expectNear(actual, expected, tolerance: number) {
  const [found, wanted] = [numbersOf(actual), numbersOf(expected)];
  expect(found).toHaveLength(wanted.length);
  const error = Math.max(...found.map((value, index) => Math.abs(value - wanted[index])));
  expect(error, `${found} against ${wanted}`).toBeLessThanOrEqual(tolerance);
}

/** A number is within a share of the expected one. */
export function expectWithin(actual: number, expected: number, share: number) {
  expectNear(actual, expected, Math.abs(expected) * share);
}

/** A call throws a CairnError with this code and message, and leaves the world as it was. */
export function expectRefusal(world, call, code: string, message: RegExp) {
  const [hash, bytes] = [world.hash(), world.snapshot()];
  let error: CairnError;
  try {
    call();
  } catch (thrown) {
    error = thrown;
  }
  expect(error).toBeInstanceOf(CairnError);
  expect(error.message).toMatch(message);
  expect(error.code).toBe(code);
  expect(world.hash()).toBe(hash);
  expect(Buffer.compare(world.snapshot(), bytes)).toBe(0);
}
