import { expect, test } from 'vitest';
import * as fixed from '../../src/fixed/index.js';
import { math } from '../../src/world/math.js';
import {
  between,
  expectError,
  expectExact,
  expectWithin,
  forAll,
  list,
  positive,
  rotations,
  signed,
  useChecking,
  vectorOf,
  xyz,
  xyzw,
} from '../fixed/support.js';
import * as oracle from '../support/oracle.js';

useChecking();
const { ONE, toNumber } = fixed;
const numbers = (raws: number[], one: number = ONE) => raws.map((raw) => raw / one);
const raws = (values: number[], one: number = ONE) => values.map((value) => value * one);
const UNIT = 2 ** 26;
const IDENTITY = [0, 0, 0, 1];

test('scalar functions are those of the fixed entry', () => {
  const twins = { ...fixed };
  forAll([signed(), signed(20), positive(), signed(24)], (any, small, above, power) => {
    const cases = { sin: any, cos: any, tan: power, asin: small, acos: small, sqrt: above, log: above, exp: power };
    for (const name of Object.keys(cases) as (keyof typeof cases)[]) {
      expect(math[name](toNumber(cases[name]))).toBe(toNumber(twins[name](cases[name])));
    }
    expect(math.atan2(toNumber(any), toNumber(power))).toBe(toNumber(fixed.atan2(any, power)));
    expect(math.pow(toNumber(above), toNumber(small))).toBe(toNumber(fixed.pow(above, small)));
  });
});

test('a unit vector is at no angle to itself, and at π to its opposite, though rounding puts the dot product past 1', () => {
  const turn = math.fromAxisAngle([1, 2, 3], 1);
  const units = Array.from({ length: 200 }, (_, x) => math.normalize([x, 7, 3]));
  const past = [...units, ...units.map((unit) => math.rotate(turn, math.rotate(turn, unit)))]
    .map((unit) => math.dot(unit, unit))
    .filter((dot) => dot > 1);
  expect(past.length).toBeGreaterThan(50);
  for (const dot of [...past, 1 + 2 ** -16]) {
    const angles = [math.acos(dot), math.acos(-dot), math.asin(dot), math.asin(-dot)];
    expect(angles).toEqual([0, 1, 1 / 2, -1 / 2].map((share) => Math.round(share * Math.PI * ONE) / ONE));
  }
});

test('everyday values come out clean, and never -0', () => {
  const { PI } = math;
  expect([math.sin(PI), math.cos(PI / 2), math.sin(-100 * PI), math.sin(-0), math.sqrt(-1e-12)]).toEqual([
    0, 0, 0, 0, 0,
  ]);
  expect([math.cos(PI), math.pow(2, 10), math.sqrt(1e8), math.acos(1 + 1e-12)]).toEqual([-1, 1024, 1e4, 0]);
  expect(math.scale([0, -1, 1], -0)).toEqual({ x: 0, y: 0, z: 0 });
  expect(math.invert(IDENTITY)).toEqual({ x: 0, y: 0, z: 0, w: 1 });
  expect(math.rotate(math.fromAxisAngle([0, 1, 0], PI / 2), [1, 0, 0])).toEqual({ x: 0, y: 0, z: -1 });
});

test('vector helpers round once, in either form', () => {
  const rescale = (product: bigint) => oracle.rounded(product, BigInt(ONE));
  forAll([list(3, 51), list(3, 51), signed(30)], (a, b, factor) => {
    const [p, q] = [numbers(a), vectorOf(numbers(b))];
    const mix = (ofA: number, ofB: number) => a.map((entry, i) => rescale(oracle.dot([entry, b[i]], [ofA, ofB])));
    const gap = mix(ONE, -ONE);
    expectExact(() => raws(xyz(math.add(p, q))), mix(ONE, ONE));
    expectExact(() => raws(xyz(math.subtract(p, q))), gap);
    expectExact(() => raws(xyz(math.scale(p, factor / ONE))), mix(factor, 0));
    expectExact(() => raws(xyz(math.lerp(p, q, factor / ONE))), mix(ONE - factor, factor));
    expectExact(() => raws(xyz(math.cross(p, q))), oracle.cross(a, b).map(rescale));
    expectExact(() => math.dot(p, q) * ONE, rescale(oracle.dot(a, b)));
    expectExact(() => math.length(p) * ONE, oracle.root(oracle.dot(a, a)));
    expectExact(() => math.distance(p, q) * ONE, oracle.root(oracle.dot(gap, gap)));
  });
});

test('a direction may have any length', () => {
  for (const size of [2 ** -1000, 2 ** -30, 1, 2 ** 1000]) {
    expectWithin(raws(xyz(math.normalize([3 * size, 0, -4 * size]))), oracle.direction([3, 0, -4]), 0.51);
    expect(math.fromAxisAngle([size, size, 0], 1)).toEqual(math.fromAxisAngle([1, 1, 0], 1));
  }
  expect(math.normalize([0, 0, 0])).toEqual({ x: 0, y: 0, z: 0 });
});

test('rotations multiply right to left, and keep their bits', () => {
  forAll([rotations, rotations], (a, b) => {
    const [p, q] = [numbers(a, UNIT), numbers(b, UNIT)];
    expectWithin(raws(xyzw(math.multiply(p, q)), UNIT), oracle.direction(oracle.hamilton(a, b)), 3, 26);
    expect(xyzw(math.invert(math.invert(p)))).toEqual(p);
  });
});

test('slerp goes the shorter way at an even speed', () => {
  forAll([rotations, rotations, between(0, ONE - 1)], (a, b, fraction) => {
    const [p, q] = [numbers(a, UNIT), numbers(b, UNIT)];
    expect([xyzw(math.slerp(p, q, 0)), xyzw(math.slerp(p, q, 1)), xyzw(math.slerp(p, p, 0.3))]).toEqual([p, q, p]);

    // At a half turn apart, both ways are as short.
    const cosine = oracle.dot(a, b);
    if (oracle.abs(cosine) <= UNIT) return;
    const sine = oracle.root((oracle.dot(a, a) * oracle.dot(b, b) - cosine * cosine) << 64n);
    const angle = oracle.atan2(sine, oracle.abs(cosine) << 32n);
    if (angle === 0n) return;
    const [ofA, ofB] = [ONE - fraction, fraction].map((share) => oracle.sin(oracle.times(angle, oracle.real(share))));
    const [from, to] = [oracle.direction(a), oracle.direction(b)];
    const sum = from.map((entry, i) => (entry * ofA + to[i] * (cosine < 0n ? -ofB : ofB)) >> 300n);
    expectWithin(raws(xyzw(math.slerp(p, q, fraction / ONE)), UNIT), oracle.direction(sum), 5, 26);
  });
});

test('math and its results are frozen', () => {
  expect([math, math.add([1, 2, 3], [1, 2, 3]), math.invert(IDENTITY)].every(Object.isFrozen)).toBe(true);
});

test('bad input is refused by name', () => {
  expectError('invalid-argument', () => math.sin(NaN), /sin: angle must be a finite number .* but is NaN/);
  expectError('invalid-argument', () => math.pow(2, '3' as never), /pow: exponent .* but is "3"/);
  expectError('out-of-range', () => math.cos(1e10), /cos: angle .* to 8589934591.999999, but is 10000000000/);
  expectError('out-of-range', () => math.acos(1.5), /acos: value must be from -1 to 1, but is 1.5/);
  expectError('out-of-range', () => math.log(1e-9), /at least 2\^-20/);
  expectError('overflow', () => math.exp(23));
  expectError('invalid-argument', () => math.add([1, 2], [1, 2, 3]), /add: a must be \{x, y, z\}/);
  expectError('out-of-range', () => math.length([0, 1e10, 0]), /length: vector\.y/);
  expectError('invalid-argument', () => math.rotate([0, 0, 0, 0], [1, 0, 0]), /rotate: rotation/);
  expectError('invalid-argument', () => math.fromAxisAngle([0, 0, 0], 1), /axis/);
  expectError('out-of-range', () => math.slerp(IDENTITY, IDENTITY, 2), /fraction must be from 0 to 1, but is 2/);
});
