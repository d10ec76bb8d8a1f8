import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import * as pose from '../../src/fixed/pose.js';
import * as quaternion from '../../src/fixed/quaternion.js';
import * as tensor from '../../src/fixed/tensor.js';
import { dotUnit, moveAlong, Vector, vector, ZERO } from '../../src/fixed/vector.js';
import * as oracle from '../support/oracle.js';
import {
  between,
  expectExact,
  expectWithin,
  forAll,
  list,
  nonZeroList,
  quaternionOf,
  rotations,
  useChecking,
  xyz,
  xyzw,
} from './support.js';

useChecking();
const of = ([x, y, z]: number[]) => vector(x, y, z);
const dropBits = (bits: bigint) => (product: bigint) => oracle.rounded(product, 2n ** bits);
const axesOf = (q: number[]) => pose.setAxes(new pose.Axes(), quaternionOf(q));
const columnsOf = (axes: pose.Axes) => [0, 1, 2].map((index) => xyz(pose.axisOf(axes, index)));

describe('quaternions', () => {
  test('normalize any format, and a second time change nothing', () => {
    forAll([fc.oneof(nonZeroList(4), nonZeroList(4, 27))], (entries) => {
      const q = quaternion.normalizeQuaternion(quaternionOf(entries));
      expectWithin(xyzw(q), oracle.direction(entries), 3, 26);
      expect(quaternion.isUnitQuaternion(q)).toBe(true);
      expect(quaternion.normalizeQuaternion(quaternionOf(xyzw(q)))).toEqual(q);
    });
  });

  test('products round once, in place', () => {
    forAll([rotations, rotations], (a, b) => {
      const [p, q] = [quaternionOf(a), quaternionOf(b)];
      const relative = oracle.hamilton(oracle.conjugate(a), b).map(dropBits(26n));
      expectExact(() => xyzw(quaternion.multiplyQuaternions(p, p, q)), oracle.hamilton(a, b).map(dropBits(26n)));
      expectExact(() => xyzw(quaternion.relativeRotation(q, quaternionOf(a), q)), relative);
      const turn = oracle.hamilton(b, oracle.conjugate(a));
      const shorter = turn.slice(0, 3).map((part) => (turn[3] < 0n ? -part : part));
      const halfTurn = () => xyz(quaternion.halfTurnBetween(new Vector(), quaternionOf(a), quaternionOf(b)));
      expectExact(halfTurn, shorter.map(dropBits(26n)));
    });
  });

  test('sameRotation ignores only the sign', () => {
    forAll([rotations], (a) => {
      const same = (b: number[]) => quaternion.sameRotation(quaternionOf(a), quaternionOf(b));
      expect([same(a), same(a.map((entry) => -entry)), same([a[0] + 1, ...a.slice(1)])]).toEqual([true, true, false]);
    });
  });

  test('integrateRotation follows the exact turn up to 1.2 rad', () => {
    const large = between(-0.69 * 2 ** 25, 0.69 * 2 ** 25);
    forAll([rotations, fc.oneof(nonZeroList(3, 25), fc.tuple(large, large, large))], (q, angle) => {
      fc.pre(Math.hypot(...angle) <= 1.2 * 2 ** 25);
      const half = oracle.real(oracle.root(oracle.dot(angle, angle) << 64n), 58);
      const sine = oracle.sin(half);
      const turn = [...oracle.direction(angle).map((entry) => oracle.times(entry, sine)), oracle.cos(half)];
      const truth = oracle.direction(oracle.hamilton(turn.map(dropBits(140n)), q));
      expectWithin(xyzw(quaternion.integrateRotation(quaternionOf(q), of(angle))), truth, 4, 26);
    });
  });
});

describe('poses', () => {
  function checkTurns(q: number[], v: number[]): void {
    const axes = axesOf(q);
    const columns = columnsOf(axes);
    const rows = [0, 1, 2].map((i) => columns.map((column) => column[i]));
    const product = (lines: number[][], by: number[]) => lines.map((line) => dropBits(24n)(oracle.dot(line, by)));
    const [turned, unturned, extents] = [of(v), of(v), of(v.map(Math.abs))];
    const absoluteRows = rows.map((row) => row.map(Math.abs));
    expectExact(() => xyz(pose.rotate(turned, axes, turned)), product(rows, v));
    expectExact(() => xyz(pose.unrotate(unturned, axes, unturned)), product(columns, v));
    expectExact(() => xyz(pose.rotateExtents(extents, axes, extents)), product(absoluteRows, v.map(Math.abs)));
  }

  test('axes are the matrix of the rotation', () => {
    forAll([rotations], (q) => {
      const truth = oracle.BASIS.flatMap((axis) => oracle.sandwich(q, axis));
      const reals = truth.map((entry) => oracle.over(entry, oracle.dot(q, q)));
      expectWithin(columnsOf(axesOf(q)).flat(), reals, 2.5, 24);
    });
  });

  test('turning a vector rounds once', () => forAll([rotations, list(3, 49)], checkTurns));

  test('an axis a little longer than 1 does not overflow just under 512 m', () => {
    const halfTurn = xyzw(quaternion.normalizeQuaternion(quaternionOf([0, 47453134, 47453134, 0])));
    const axis = axesOf(halfTurn).x;
    expect(axis.x).toBeLessThan(-(2 ** 24));
    for (let bits = 0; bits < 20; bits++) {
      const reach = 2 ** 29 - 2 ** bits - 1;
      const truth = dropBits(24n)(BigInt(reach) * BigInt(axis.x));
      checkTurns(halfTurn, [reach, 0, 0]);
      expectExact(() => dotUnit(vector(reach, 0, 0), axis), truth);
      expectExact(() => moveAlong(new Vector(), ZERO, axis, reach).x, truth);
    }
  });

  test('a pose goes into a frame and comes back', () => {
    forAll([list(3, 44), rotations, list(3, 44), rotations], (origin, q, offset, r) => {
      const frame = pose.loadPose(new pose.Pose(), [0, ...origin, ...q], 1);
      const local = pose.loadPose(new pose.Pose(), [...offset, ...r], 0);
      const outer = pose.composePoses(new pose.Pose(), frame, local);
      const slack = 0.5 + Math.hypot(...offset) / 2 ** 22;
      const point = oracle
        .sandwich(q, offset)
        .map((e, i) => oracle.real(e) / oracle.dot(q, q) + oracle.real(origin[i]));
      expectWithin(xyz(outer.position), point, slack);
      expectWithin(xyzw(outer.rotation), oracle.direction(oracle.hamilton(q, r)), 3, 26);
      expect(outer.axes).toEqual(axesOf(xyzw(outer.rotation)));

      const back = pose.relativePose(new pose.Pose(), frame, outer);
      const reals = (entries: number[], bits: number) => entries.map((entry) => oracle.real(entry, bits));
      const seen = pose.relativeAxes(new pose.Axes(), frame.axes, outer.axes);
      expectWithin(xyz(back.position), reals(offset, 20), 3 * slack);
      expectWithin(xyzw(back.rotation), oracle.direction(r), 6, 26);
      expectWithin(columnsOf(seen).flat(), reals(columnsOf(local.axes).flat(), 24), 8, 24);

      const data = new Float64Array(8);
      pose.storePose(data, 1, pose.copyPose(back, frame));
      expect([[...data], back]).toEqual([[0, ...origin, ...q], frame]);
    });
  });
});

describe('tensors', () => {
  const tensorOf = (entries: readonly (number | bigint)[]) => entries.map(BigInt) as unknown as tensor.Tensor;

  test('products are exact', () => {
    forAll([list(6), list(3), list(3), rotations], (entries, a, b, q) => {
      const [matrix, p, r] = [tensorOf(entries), tensor.toBigVector(of(a)), tensor.toBigVector(of(b))];
      expect(xyz(tensor.fromBigVector(p))).toEqual(a);
      expect([tensor.bigDot(p, r), tensor.bigCross(p, r)]).toEqual([oracle.dot(a, b), oracle.cross(a, b)]);
      expect(tensor.addScaled(p, r, -3n)).toEqual(p.map((entry, i) => entry - 3n * r[i]));
      expect(tensor.applyTensor(matrix, p)).toEqual(oracle.apply(entries, a));
      expect(oracle.apply(tensor.pointInertia(p), b)).toEqual(oracle.cross(a, oracle.cross(b, a)));
      expect(tensor.rotateTensor(matrix, quaternionOf(q))).toEqual(oracle.turnMatrix(q, entries));

      const { adjugate, determinant } = tensor.adjugateOf(matrix);
      expect(determinant).toBe(oracle.determinant(oracle.rowsOf(entries)));
      expect(oracle.apply(adjugate, oracle.apply(entries, a))).toEqual(p.map((entry) => entry * determinant));
    });
  });

  test('principal axes rebuild the tensor, also with equal or nearly equal moments', () => {
    const nearlyEqual = fc
      .tuple(list(3, 50), rotations, fc.nat(2))
      .map(([[a, b, c], q, gap]) => oracle.turnMatrix(q, [a, a + gap, gap === 2 ? a + (c % 999) : b, 0, 0, 0]));
    forAll([fc.oneof(list(6), nearlyEqual), fc.constantFrom(0n, 60n)], (entries, extraBits) => {
      const matrix = tensorOf(entries.map((entry) => BigInt(entry) << extraBits));
      const { moments, rotation } = tensor.principalAxes(matrix);
      const rebuilt = oracle.turnMatrix(xyzw(rotation), [...moments, 0, 0, 0]);
      const slack = 1n + (moments.reduce((sum, moment) => sum + oracle.abs(moment), 0n) >> 23n);
      expect(quaternion.isUnitQuaternion(rotation)).toBe(true);
      for (const [i, entry] of rebuilt.entries()) expect(oracle.abs(entry - matrix[i])).toBeLessThanOrEqual(slack);
    });
  });
});
