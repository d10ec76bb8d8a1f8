import fc from 'fast-check';
import { expect, test } from 'vitest';
import * as kernel from '../../src/fixed/vector.js';
import * as oracle from '../support/oracle.js';
import {
  expectExact,
  expectWithin,
  forAll,
  list,
  nonZero,
  nonZeroList,
  positive,
  signed,
  useChecking,
  xyz,
} from './support.js';

useChecking();
const of = ([x, y, z]: number[]) => kernel.vector(x, y, z);
const byUnit = (product: bigint) => oracle.rounded(product, 2n ** 24n);
const ratio = (a: number[], top: number, bottom: number) =>
  a.map((entry) => oracle.rounded(BigInt(entry) * BigInt(top), BigInt(bottom)));
const units = nonZeroList(3, 30).map((a) => oracle.direction(a).map((entry) => Number(byUnit(entry >> 152n))));

/** Runs a kernel with `out` as its first operand, which is the harder case. */
function inPlace<Rest extends unknown[]>(
  action: (out: kernel.Vector, source: kernel.Vector, ...rest: Rest) => kernel.Vector,
  source: number[],
  ...rest: Rest
): () => number[] {
  const out = of(source);
  return () => xyz(action(out, out, ...rest));
}

test('storage and comparison', () => {
  const data = new Float64Array(5);
  kernel.store(data, 1, of([3, -7, 5]));
  const loaded = kernel.copy(new kernel.Vector(), kernel.load(new kernel.Vector(), data, 1));
  expect([0, 1, 2].map((axis) => kernel.component(loaded, axis))).toEqual([3, -7, 5]);
  expect([kernel.largestComponent(loaded), kernel.taxicabLength(loaded)]).toEqual([7, 15]);
  for (const axis of [0, 1, 2]) {
    const single = kernel.setComponent(new kernel.Vector(), axis, 1);
    expect(xyz(single)).toEqual(oracle.BASIS[axis]);
    expect([kernel.isZero(single), kernel.equals(single, kernel.ZERO)]).toEqual([false, false]);
  }
  expect([kernel.isZero(kernel.ZERO), kernel.equals(loaded, of([3, -7, 5]))]).toEqual([true, true]);
});

test('sums, shifts and ratios', () => {
  forAll([list(3, 48), list(3, 48), nonZero(48), fc.integer({ min: -50, max: 3 })], (a, b, divisor, exponent) => {
    const sum = (sign: number) => a.map((entry, i) => oracle.dot([entry, b[i]], [1, sign]));
    const numerator = Math.trunc(divisor / 3);
    expectExact(inPlace(kernel.add, a, of(b)), sum(1));
    expectExact(inPlace(kernel.subtract, a, of(b)), sum(-1));
    expectExact(inPlace(kernel.negate, a), ratio(a, -1, 1));
    expectExact(inPlace(kernel.shiftBy, a, exponent), ratio(a, 8, 2 ** (3 - exponent)));
    expectExact(inPlace(kernel.divideBy, a, divisor), ratio(a, 1, divisor));
    expectExact(inPlace(kernel.scaleByRatio, a, numerator, divisor), ratio(a, numerator, divisor));
  });
});

test('length and capLength', () => {
  forAll([list(3, 48), positive(48)], (a, limit) => {
    const size = oracle.root(oracle.dot(a, a));
    expectExact(() => kernel.length(of(a)), size);
    const capped = size > limit ? ratio(a, limit, Number(size)) : a.map(BigInt);
    expectExact(() => xyz(kernel.capLength(of(a), limit)), capped);
  });
});

test('products with a unit round once', () => {
  forAll([list(3, 49), units, signed(51)], (a, unit, distance) => {
    const extents = a.map(Math.abs);
    const moved = ratio(unit, distance, 2 ** 24).map((entry, i) => entry + BigInt(a[i]));
    expectExact(() => kernel.dotUnit(of(a), of(unit)), byUnit(oracle.dot(a, unit)));
    expectExact(() => kernel.extentAlong(of(extents), of(unit)), byUnit(oracle.dot(extents, unit.map(Math.abs))));
    expectExact(inPlace(kernel.crossUnit, a, of(unit)), oracle.cross(a, unit).map(byUnit));
    expectExact(inPlace(kernel.moveAlong, a, of(unit), distance), moved);
  });
});

test('crossFixed is within a step', () => {
  forAll([list(3, 40), list(3, 31)], (a, b) => {
    const truth = oracle.cross(a, b).map((entry) => oracle.real(entry, 40));
    expectWithin(inPlace(kernel.crossFixed, a, of(b))(), truth, 1);
  });
});

test('normalize is within 2 steps, and leaves `out` for zero', () => {
  forAll([nonZeroList(3)], (a) => {
    const out = of(a);
    expect(kernel.normalize(out, out)).toBe(true);
    expectWithin(xyz(out), oracle.direction(a), 2, 24);
  });
  const kept = of([1, 2, 3]);
  expect([kernel.normalize(kept, kernel.ZERO), xyz(kept)]).toEqual([false, [1, 2, 3]]);
});

test('a direction and a length at once are each within 2 steps', () => {
  forAll([nonZeroList(3, 24)], (a) => {
    for (const split of [kernel.splitLength, kernel.splitShortLength]) {
      const out = of(a);
      expect(Math.abs(split(out, out) - Math.hypot(...a))).toBeLessThanOrEqual(2);
      expectWithin(xyz(out), oracle.direction(a), 2, 24);
    }
  });
});

test('perpendicular gives a direction at a right angle', () => {
  forAll([units], (unit) => {
    const side = inPlace(kernel.perpendicular, unit)();
    expect(oracle.abs(byUnit(oracle.dot(side, unit)))).toBeLessThanOrEqual(2n);
    expect(Math.abs(Math.hypot(...side) - 2 ** 24)).toBeLessThanOrEqual(2);
  });
});
