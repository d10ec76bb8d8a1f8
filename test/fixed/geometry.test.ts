import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import * as fixed from '../../src/fixed/index.js';
import { isUnitQuaternion } from '../../src/fixed/quaternion.js';
import * as oracle from '../support/oracle.js';
import {
  expectError,
  expectExact,
  expectWithin,
  forAll,
  list,
  MAX,
  nonZeroList,
  odd,
  rotationOf,
  rotations,
  signed,
  useChecking,
  vectorOf,
  xyz,
  xyzw,
} from './support.js';

useChecking();
const { ONE } = fixed;
const rescale = (product: bigint) => oracle.rounded(product, BigInt(ONE));
const sums = (a: number[], b: number[], sign = 1n) => a.map((entry, i) => BigInt(entry) + sign * BigInt(b[i]));
const scaled = (a: number[], factor: number) => a.map((entry) => rescale(BigInt(entry) * BigInt(factor)));

describe('vectors', () => {
  function checkProducts(a: number[], b: number[]): void {
    expectExact(() => fixed.dot(vectorOf(a), vectorOf(b)), rescale(oracle.dot(a, b)));
    expectExact(() => xyz(fixed.cross(vectorOf(a), vectorOf(b))), oracle.cross(a, b).map(rescale));
  }

  test('are exact or overflow', () => {
    forAll([list(3), list(3), signed()], (a, b, factor) => {
      expectExact(() => xyz(fixed.addVectors(vectorOf(a), vectorOf(b))), sums(a, b));
      expectExact(() => xyz(fixed.subtractVectors(vectorOf(a), vectorOf(b))), sums(a, b, -1n));
      expectExact(() => xyz(fixed.scaleVector(vectorOf(a), factor)), scaled(a, factor));
      expectExact(() => fixed.length(vectorOf(a)), oracle.root(oracle.dot(a, a)));
      checkProducts(a, b);
    });
    expectError('overflow', () => fixed.length(vectorOf([MAX, MAX, 0])));
  });

  test('round once, on ties and where huge products cancel', () => {
    forAll([odd(50), odd(50), odd(50), signed()], (x, y, z, huge) => {
      checkProducts([x, y, z], [ONE / 2, ONE / 2, ONE]);
      checkProducts([huge, huge, z], [huge, 0 - huge, ONE / 2]);
    });
  });

  test('normalize keeps the direction at any size', () => {
    forAll([nonZeroList(3)], (a) => expectWithin(xyz(fixed.normalize(vectorOf(a))), oracle.direction(a), 0.51));
    expect(xyz(fixed.normalize(vectorOf([0, -0, 0])))).toEqual([0, 0, 0]);
  });

  test('refuse bad input', () => {
    expectError('invalid-argument', () => fixed.length(vectorOf([0, 0.5, 0])), /length: vector\.y .* but is 0\.5/);
    expectError('invalid-argument', () => fixed.normalize(null as never), /\{x, y, z\}, but is null/);
    expectError('invalid-argument', () => fixed.scaleVector(vectorOf([1, 2, 3]), 0.5 as never), /factor/);
  });
});

describe('rotations', () => {
  test('from any axis and angle', () => {
    forAll([nonZeroList(3), signed()], (axis, angle) => {
      const half = oracle.real(angle, 21);
      const sine = oracle.sin(half);
      const truth = [...oracle.direction(axis).map((entry) => oracle.times(entry, sine)), oracle.cos(half)];
      const rotation = fixed.fromAxisAngle(vectorOf(axis), angle);
      expectWithin(xyzw(rotation), truth, 0.51, 26);
      expect(isUnitQuaternion(rotation)).toBe(true);
    });
  });

  test('multiply and invert', () => {
    forAll([rotations, rotations], (a, b) => {
      const product = fixed.multiplyRotations(rotationOf(a), rotationOf(b));
      expectWithin(xyzw(product), oracle.direction(oracle.hamilton(a, b)), 3, 26);
      expect(isUnitQuaternion(product)).toBe(true);
      expectExact(() => xyzw(fixed.invertRotation(rotationOf(a))), oracle.conjugate(a));
    });
  });

  test('turn a vector of any size', () => {
    const huge = list(3, 50).map(([x, y, z]) => [x + 2 ** 52, y, z]);
    forAll([rotations, fc.oneof(list(3, 52), huge)], (q, v) => {
      const truth = oracle.sandwich(q, v).map((entry) => oracle.real(entry) / oracle.dot(q, q));
      expectWithin(xyz(fixed.rotateVector(rotationOf(q), vectorOf(v))), truth, 0.5 + Math.hypot(...v) / 2 ** 22);
    });
    expectError('overflow', () => fixed.rotateVector(rotationOf([0, 0, 1, 2]), vectorOf([MAX, MAX, 0])));
  });

  test('are scaled to length 1, and refused if they cannot be', () => {
    expect(xyzw(fixed.invertRotation(rotationOf([0, 5, 0, 0])))).toEqual([0, -(2 ** 26), 0, 0]);
    expectError('invalid-argument', () => fixed.invertRotation(rotationOf([0, 0, 0, 0])), /all zeros/);
    expectError('out-of-range', () => fixed.invertRotation(rotationOf([0, 0, 0, 2 ** 27])), /rotation\.w/);
    expectError('invalid-argument', () => fixed.fromAxisAngle(vectorOf([0, 0, 0]), ONE), /axis/);
  });
});
