import fc from 'fast-check';
import { expect, test } from 'vitest';
import * as fixed from '../../src/fixed/index.js';
import * as oracle from '../support/oracle.js';
import { between, expectError, expectWithin, forAll, MAX, positive, signed, useChecking } from './support.js';

useChecking();
const { fromNumber, fromRaw, ONE } = fixed;
const { real, over, times } = oracle;
const BOUND = 0.51;

function expectClose(action: () => number, truth: bigint): void {
  if (oracle.abs(truth) > real(2n * BigInt(MAX) + 1n, 21)) expectError('overflow', action);
  else expectWithin(action(), truth, BOUND);
}

function checkAngle(angle: fixed.Fixed): void {
  const [sine, cosine] = [oracle.sin(real(angle)), oracle.cos(real(angle))];
  expectClose(() => fixed.sin(angle), sine);
  expectClose(() => fixed.cos(angle), cosine);
  expectClose(() => fixed.tan(angle), over(sine, cosine));
}

const angles = fc.oneof(signed(), between(-7 * ONE, 7 * ONE));

test('the oracle agrees with floating point', () => {
  const x = real(3, 2);
  const values = [oracle.PI, oracle.sin(x), oracle.cos(x), oracle.exp(x), oracle.log(x), oracle.atan2(x, -oracle.ONE)];
  const floats = [Math.PI, Math.sin(0.75), Math.cos(0.75), Math.exp(0.75), Math.log(0.75), Math.atan2(0.75, -1)];
  for (const [index, value] of values.entries()) expect(Number(value) / 2 ** 200).toBeCloseTo(floats[index], 14);
});

test('sin, cos and tan of any angle', () => {
  forAll([angles], checkAngle);
  for (const raw of [MAX, -MAX, 2 ** 40, 2 ** 40 - 1]) checkAngle(fromRaw(raw));
});

test('near multiples of a quarter turn', () => {
  forAll([signed(32), signed(14)], (quarters, offset) => {
    checkAngle(fromRaw(Number(oracle.rounded(BigInt(quarters) * oracle.PI, 2n * real(1))) + offset));
  });
});

test('tan at the closest approaches to its poles', () => {
  // The numerators of the continued fraction of π/2 are the angles nearest to its multiples.
  let [top, bottom, previous, numerator] = [oracle.PI, 2n * real(1), 0n, 1n];
  let overflows = 0;
  while (numerator <= MAX) {
    checkAngle(fromRaw(Number(numerator)));
    if (oracle.abs(oracle.cos(real(numerator))) < real(1, 33)) overflows++;
    [top, bottom, previous, numerator] = [bottom, top % bottom, numerator, (top / bottom) * numerator + previous];
  }
  expect(overflows).toBeGreaterThan(0);
});

test('asin and acos', () => {
  const nearEnds = signed(20).map((gap) => fromRaw(Math.sign(gap) * ONE - gap));
  forAll([fc.oneof(signed(20), nearEnds, between(-ONE, ONE), fc.constantFrom(ONE, fromNumber(-1)))], (value) => {
    const leg = oracle.sqrt(oracle.ONE - times(real(value), real(value)));
    expectClose(() => fixed.asin(value), oracle.atan2(real(value), leg));
    expectClose(() => fixed.acos(value), oracle.atan2(leg, real(value)));
    expect(fixed.asin(fromRaw(-value))).toBe(0 - fixed.asin(value));
  });
});

test('atan2', () => {
  const check = (y: fixed.Fixed, x: fixed.Fixed) => {
    expectClose(() => fixed.atan2(y, x), oracle.atan2(real(y), real(x)));
    if (y !== 0) expect(fixed.atan2(fromRaw(-y), x)).toBe(0 - fixed.atan2(y, x));
  };
  forAll([signed(), signed()], check);
  forAll([positive().chain((size) => fc.tuple(between(-size, size), between(-size, size)))], ([y, x]) => check(y, x));
});

test('exp and log', () => {
  forAll([fc.oneof(signed(), between(-16 * ONE, 24 * ONE)), positive()], (power, value) => {
    expectClose(() => fixed.exp(power), oracle.exp(real(power)));
    expectClose(() => fixed.log(value), oracle.log(real(value)));
  });
});

test('pow, with any exponent and with ones that keep the result in range', () => {
  const bases = fc.oneof(
    positive(),
    signed(19).map((gap) => fromRaw(ONE + gap)),
  );
  forAll([bases, signed(), between(-16 * ONE, 24 * ONE)], (base, any, target) => {
    const logarithm = oracle.log(real(base));
    const aimed = base === ONE ? any : fromRaw(Math.round(target / Math.log(base / ONE)));
    for (const exponent of [any, aimed]) {
      expectClose(() => fixed.pow(base, exponent), oracle.exp(times(logarithm, real(exponent))));
    }
  });
});

test('pow with whole exponents, for bases of either sign', () => {
  forAll([signed(30).filter((base) => base !== 0), fc.integer({ min: -9, max: 40 })], (base, whole) => {
    const [top, bottom] = whole < 0 ? [BigInt(ONE), BigInt(base)] : [BigInt(base), BigInt(ONE)];
    const count = BigInt(Math.abs(whole));
    expectClose(() => fixed.pow(base, fromNumber(whole)), over(top ** count, bottom ** count));
  });
});

test('symmetry is exact', () => {
  forAll([angles], (angle) => {
    const opposite = fromRaw(-angle);
    expect([fixed.sin(opposite), fixed.cos(opposite)]).toEqual([0 - fixed.sin(angle), fixed.cos(angle)]);
    expect(fixed.tan(opposite)).toBe(0 - fixed.tan(angle));
  });
});

test('special values are exact', () => {
  const zero = fromRaw(0);
  const pow = (base: number, exponent: number) => fixed.toNumber(fixed.pow(fromNumber(base), fromNumber(exponent)));
  expect([fixed.sin(zero), fixed.log(ONE), fixed.acos(ONE), fixed.atan2(zero, zero)]).toEqual([0, 0, 0, 0]);
  expect([fixed.cos(zero), fixed.exp(zero), fixed.acos(fromNumber(-1))]).toEqual([ONE, ONE, fixed.PI]);
  expect(fixed.PI).toBe(fromNumber(Math.PI));
  expect([pow(2, 10), pow(-3, 19), pow(1e6, 1.5), pow(2, -20)]).toEqual([1024, -1162261467, 1e9, 2 ** -20]);
  expect([pow(0, 0), pow(-7, 0), pow(0, 0.5), pow(-1, 2 ** 33 - 1), pow(-0.5, 99)]).toEqual([1, 1, 0, -1, 0]);
  forAll([signed()], (value) => void expect(fixed.pow(value, ONE)).toBe(value));
});

test('values outside a domain are refused', () => {
  expectError('out-of-range', () => fixed.asin(fromRaw(ONE + 17)), /from -1 to 1/);
  expectError('out-of-range', () => fixed.acos(fromNumber(-2)), /acos: value .* but is -2/);
  expectError('out-of-range', () => fixed.log(fromRaw(0)));
  expectError('out-of-range', () => fixed.pow(fromNumber(-2), fromNumber(0.5)), /exponent must be whole/);
  expectError('out-of-range', () => fixed.pow(fromRaw(0), fromNumber(-1)));
  expectError('overflow', () => fixed.exp(fromNumber(30)), /but is e\^30/);
  expectError('overflow', () => fixed.pow(fromNumber(2), fromNumber(33)));
});
