import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { bigAbs, bigBitLength, bigDivide, bigShift, bigSqrt } from '../../src/fixed/big.js';
import * as rounding from '../../src/fixed/rounding.js';
import * as wide from '../../src/fixed/wide.js';
import { abs, dot, root, rounded } from '../support/oracle.js';
import {
  between,
  expectError,
  expectExact,
  forAll,
  list,
  MAX,
  nonZero,
  odd,
  positive,
  signed,
  useChecking,
} from './support.js';

useChecking();
const digits = (value: bigint) => (value === 0n ? 0 : abs(value).toString(2).length);

describe('rounding', () => {
  test('shifts go to nearest, ties to even', () => {
    const ties = (bits: number) => odd(53 - bits).map((halves) => halves * 2 ** (bits - 1));
    forAll([fc.oneof(signed(), ties(20), ties(24)), fc.integer({ min: 2, max: 60 })], (value, bits) => {
      const truth = (by: number) => rounded(BigInt(value), 2n ** BigInt(by));
      expectExact(() => rounding.roundFixed(value), truth(20));
      expectExact(() => rounding.roundUnit(value), truth(24));
      expectExact(() => rounding.shift(value, rounding.twoTo(-bits)), truth(bits));
      expectExact(() => rounding.nearest(value * rounding.twoTo(-bits)), truth(bits));
    });
    forAll([odd(52)], (halves) => expectExact(() => rounding.shift(halves, 0.5), rounded(BigInt(halves), 2n)));
    expect([rounding.shift(-3, 0), rounding.shift(-3, 8)]).toEqual([0, -24]);
  });

  test('twoTo, bitLength and clamp', () => {
    for (let exponent = 0; exponent <= 300; exponent++) {
      const power = Number(1n << BigInt(exponent));
      expect([rounding.twoTo(exponent), rounding.twoTo(-exponent)]).toEqual([power, 1 / power]);
    }
    forAll([signed(), fc.nat(11)], (value, extra) => {
      const size = Math.abs(value) * 2 ** extra;
      expect(rounding.bitLength(size)).toBe(digits(BigInt(size)));
    });
    expect([-5, 1, 5].map((value) => rounding.clamp(value, -2, 2))).toEqual([-2, 1, 2]);
  });

  test('checking throws on an inexact intermediate, and only while it is on', () => {
    const faults = [
      () => rounding.exact(0.5),
      () => rounding.roundFixed(2 ** 53),
      () => rounding.roundUnit(-(2 ** 53)),
      () => rounding.shift(NaN, 1),
      () => wide.divide(2 ** 54, 3),
      () => wide.divide(1, 0),
      () => wide.squareRoot(2 ** 54),
    ];
    for (const fault of faults) expectError('overflow', fault);
    expect(rounding.setChecking(false)).toBe(true);
    for (const fault of faults) expect(fault).not.toThrow();
    expect(rounding.setChecking(true)).toBe(false);
  });
});

describe('wide', () => {
  test('divide', () => {
    const check = (dividend: number, divisor: number) => {
      const truth = rounded(BigInt(dividend), BigInt(divisor));
      if (abs(truth) < 2 ** 51) expectExact(() => wide.divide(dividend, divisor), truth);
    };
    forAll([signed(52), nonZero()], check);
    forAll([odd(26), nonZero(26), between(-1, 1)], (halves, half, nudge) => check(halves * half + nudge, 2 * half));
  });

  test('multiplyDivide and multiplyFixed', () => {
    const check = (a: number, b: number, divisor: number) => {
      const truth = rounded(BigInt(a) * BigInt(b), BigInt(divisor));
      const result = divisor === 2 ** 20 ? wide.multiplyFixed(a, b) : wide.multiplyDivide(a, b, divisor);
      if (abs(truth) > MAX) expect(Number.isSafeInteger(result)).toBe(false);
      else expect(result).toBe(Number(truth));
    };
    forAll([signed(), signed(), nonZero()], check);
    forAll([signed(), signed()], (a, b) => check(a, b, 2 ** 20));
    const triples = list(3).filter((entries) => entries[2] !== 0);
    forAll([triples, odd(53), nonZero(52), between(-1, 1)], ([a, b, c], halves, half, nudge) => {
      check(a, b, c);
      check(halves, half + nudge, 2 * half);
      check(halves, 2 ** 19, 2 ** 20);
    });
  });

  test('sumUnitProducts', () => {
    const factor = fc.oneof(between(-(2 ** 24), 2 ** 24), fc.constantFrom(0, 2 ** 23, 2 ** 24, -(2 ** 24)));
    forAll([list(3, 51), fc.tuple(factor, factor, factor)], ([x, y, z], unit) => {
      fc.pre(Math.abs(x) + Math.abs(y) + Math.abs(z) < 2 ** 51);
      expectExact(() => wide.sumUnitProducts(x, y, z, ...unit), rounded(dot([x, y, z], unit), 2n ** 24n));
    });
  });

  test('squareRoot and hypotenuse, also on both sides of a half', () => {
    forAll([fc.oneof(positive(52), between(0, 1.5 * 2 ** 52)), positive(26)], (any, k) => {
      for (const square of [0, any, k * k + k, k * k + k + 1]) {
        expectExact(() => wide.squareRoot(square), root(BigInt(square)));
      }
    });
    forAll([list(3, 48), positive(24), signed(48)], (any, k, top) => {
      for (const [x, y, z] of [any, [k * k, k, 0], [k * k, k, 1], [top, 2 ** 49 - 2 ** 47, 0]]) {
        expectExact(() => wide.hypotenuse(x, y, z), root(dot([x, y, z], [x, y, z])));
      }
    });
  });
});

test('big', () => {
  const bigs = fc.tuple(signed(), signed(), signed()).map(([a, b, c]) => BigInt(a) * BigInt(b) + BigInt(c));
  forAll([bigs, bigs.filter((value) => value !== 0n), fc.nat(120)], (a, b, bits) => {
    const power = 2n ** BigInt(bits);
    expect(bigDivide(a, b)).toBe(rounded(a, b));
    expect(bigDivide((2n * a + 1n) * b, 2n * b)).toBe(rounded(2n * a + 1n, 2n));
    expect([bigShift(a, -bits), bigShift(a, bits)]).toEqual([rounded(a, power), a * power]);
    expect([bigAbs(a), bigBitLength(a)]).toEqual([abs(a), digits(a)]);
    const k = abs(a);
    expect([bigSqrt(k), bigSqrt(k * k + k), bigSqrt(k * k + k + 1n)]).toEqual([root(k), k, k + 1n]);
  });
});
