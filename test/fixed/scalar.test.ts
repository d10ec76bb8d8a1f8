import fc from 'fast-check';
import { expect, test } from 'vitest';
import * as fixed from '../../src/fixed/index.js';
import { root, rounded } from '../support/oracle.js';
import { expectError, expectExact, forAll, MAX, nonZero, odd, positive, signed, useChecking } from './support.js';

useChecking();
const { fromNumber, fromRaw, ONE } = fixed;
const STEPS = 2n ** 20n;

test('conversions lose nothing, and round once with ties to even', () => {
  forAll([signed(), fc.nat(40)], (raw, extraBits) => {
    expect(fromNumber(fixed.toNumber(raw))).toBe(raw);
    expect(fixed.toRaw(fromRaw(raw))).toBe(raw);
    expectExact(() => fromNumber(raw / 2 ** (20 + extraBits)), rounded(BigInt(raw), 2n ** BigInt(extraBits)));
  });
  forAll([odd(53)], (halves) => expectExact(() => fromNumber(halves / 2 ** 21), rounded(BigInt(halves), 2n)));
  forAll([signed(30)], (raw) => {
    const unit = fixed.unitFromNumber(raw / 2 ** 30);
    expectExact(() => fixed.unitToNumber(unit) * 2 ** 26, rounded(BigInt(raw), 16n));
  });
  expect(fromNumber(MAX / 2 ** 20)).toBe(MAX);
});

test('add, subtract, multiply and divide are exact or overflow', () => {
  forAll([signed(), signed(), nonZero()], (a, b, divisor) => {
    expectExact(() => fixed.add(a, b), BigInt(a) + BigInt(b));
    expectExact(() => fixed.subtract(a, b), BigInt(a) - BigInt(b));
    expectExact(() => fixed.multiply(a, b), rounded(BigInt(a) * BigInt(b), STEPS));
    expectExact(() => fixed.divide(a, divisor), rounded(BigInt(a) * STEPS, BigInt(divisor)));
  });
});

test('ties go to even at every size', () => {
  forAll([odd(43), odd(30)], (a, b) => {
    expectExact(() => fixed.multiply(fromRaw(a * 2 ** 10), fromRaw(b * 2 ** 9)), rounded(BigInt(a) * BigInt(b), 2n));
  });
  forAll([odd(33), nonZero(20)], (halves, factor) => {
    expectExact(() => fixed.divide(fromRaw(halves * factor), fromRaw(factor * 2 ** 21)), rounded(BigInt(halves), 2n));
  });
});

test('the largest value is reached and not passed', () => {
  const largest = fromRaw(MAX);
  expect([fixed.multiply(largest, ONE), fixed.divide(largest, ONE)]).toEqual([MAX, MAX]);
  expectError('overflow', () => fixed.add(largest, fromRaw(1)), /add must be from -8589934591.* but is 8589934592/);
  expectError('overflow', () => fixed.subtract(fromRaw(-1), largest));
});

test('sqrt is the nearest, also on both sides of a half', () => {
  const check = (raw: number) => expectExact(() => fixed.sqrt(fromRaw(raw)), root(BigInt(raw) * STEPS));
  forAll([positive()], check);
  // (k × 2^20)² ± k × 2^20 is as close to a half as a square gets, and floating point takes it for one.
  forAll([positive(16)], (k) => [k * k * 2 ** 20 + k, k * k * 2 ** 20 - k].forEach(check));
  [0, MAX].forEach(check);
});

test('-0 never comes out', () => {
  const zero = -0 as fixed.Fixed;
  const results = [fromNumber(-0), fromNumber(-1e-9), fromRaw(-0), fixed.toNumber(zero), fixed.unitFromNumber(-0)];
  results.push(fixed.add(zero, zero), fixed.multiply(zero, ONE), fixed.divide(zero, ONE), fixed.sqrt(zero));
  results.push(fixed.sin(zero), fixed.tan(zero), fixed.asin(zero), fixed.atan2(zero, ONE), fixed.pow(zero, ONE));
  expect(results).toEqual(results.map(() => 0));
});

test('every operand of every scalar function is checked', () => {
  const { add, subtract, multiply, divide, sqrt, sin, cos, tan, asin, acos, atan2, exp, log, pow } = fixed;
  for (const action of [add, subtract, multiply, divide, sqrt, sin, cos, tan, asin, acos, atan2, exp, log, pow]) {
    for (let index = 0; index < action.length; index++) {
      const call = (bad: unknown) => () => action((index ? ONE : bad) as never, (index ? bad : ONE) as never);
      const named = new RegExp(`^${action.name}: \\w+ must be a Fixed`);
      for (const bad of [1.5, NaN, Infinity, '1', 1n, null, undefined])
        expectError('invalid-argument', call(bad), named);
      expectError('out-of-range', call(2 ** 53), named);
    }
  }
});

test('errors name the field, the value and the range', () => {
  expectError('invalid-argument', () => fixed.divide(ONE, fromRaw(0)), /divisor .* but is 0/);
  expectError('out-of-range', () => fixed.sqrt(fromNumber(-2)), /sqrt: value must be at least 0, but is -2/);
  expectError('out-of-range', () => fromNumber(2 ** 33), /value .* to 8589934591.999999, but is 8589934592/);
  expectError('invalid-argument', () => fromNumber(NaN));
  expectError('invalid-argument', () => fromNumber('1' as never));
  expectError('out-of-range', () => fixed.unitFromNumber(1.01), /from -1 to 1, but is 1.01/);
  expectError('out-of-range', () => fixed.unitToNumber((2 ** 26 + 1) as never));
});
