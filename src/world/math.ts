// Deterministic mathematics for game code: `cairn-physics/fixed` behind ordinary numbers.

import * as fixed from '../fixed/index.js';
import { checkResult } from '../fixed/public/checks.js';
import { checkAxis, rotateBy, slerp, turnOf, unitRotation } from '../fixed/public/rotation.js';
import { roundNumber, toNumber } from '../fixed/public/scalar.js';
import type { Real } from '../fixed/public/types.js';
import { crossWith, dotOf, lengthOf, scaleBy, sumProducts, toUnitLength } from '../fixed/public/vector.js';
import { conjugate, multiplyQuaternions, normalizeQuaternion, Quaternion } from '../fixed/quaternion.js';
import { FIXED_ONE, nearest } from '../fixed/rounding.js';
import { add, set, subtract, Vector } from '../fixed/vector.js';
import {
  type Quat,
  type QuatLike,
  readComponents,
  readRotation,
  toMantissas,
  toQuat,
  toVec3,
  type Vec3,
  type Vec3Like,
} from './input.js';

// A caller's getter may itself call `math`, so these are filled only once every argument has been read.
const [first, second] = [new Vector(), new Vector()];
const [firstRotation, secondRotation] = [new Quaternion(), new Quaternion()];

/** Under this size `nearest` can round a number to a `Fixed`. */
const NARROW_NUMBER = 0x8000_0000;

/** Three `Fixed` components. */
function readVector(field: string, value: Vec3Like): number[] {
  const parts = readComponents(field, value, 3);
  for (let axis = 0; axis < 3; axis++) {
    const part = parts[axis];
    parts[axis] =
      Math.abs(part) < NARROW_NUMBER ? nearest(part * FIXED_ONE) : roundNumber(field, part, `.${'xyz'[axis]}`);
  }
  return parts;
}

/** Only the direction counts, so the vector is scaled before it is rounded and a short one loses nothing. */
function readDirection(field: string, value: Vec3Like): number[] {
  return toMantissas(readComponents(field, value, 3), 30).mantissas;
}

function fill(out: Vector, parts: readonly number[]): Vector {
  return set(out, parts[0], parts[1], parts[2]);
}

/** Reads two vectors into `first` and `second`. */
function readPair(fieldA: string, a: Vec3Like, fieldB: string, b: Vec3Like): void {
  const parts = readVector(fieldA, a);
  fill(second, readVector(fieldB, b));
  fill(first, parts);
}

function checkComponents(operation: string, vector: Vector): Vector {
  checkResult(operation, vector.x);
  checkResult(operation, vector.y);
  checkResult(operation, vector.z);
  return vector;
}

function vectorResult(operation: string, vector: Vector): Vec3 {
  return toVec3(checkComponents(operation, vector));
}

function mix(start: number, end: number, share: number): number {
  return sumProducts(start, fixed.ONE, end, share, -start, share);
}

/**
 * Functions that give the same result on every machine, which those of `Math` do not. Numbers are rounded to steps
 * of 2^-20 on the way in, and must be under 2^33 in size. Bad input and overflow throw a `CairnError`.
 */
export const math = /* @__PURE__ */ Object.freeze({
  /** π. It is not rounded to a step, so that its multiples and fractions are rounded only once. */
  PI: Math.PI as number,

  /** The sine of an angle in radians. */
  sin(angle: Real): number {
    return toNumber(fixed.sin(roundNumber('sin: angle', angle)));
  },

  /** The cosine of an angle in radians. */
  cos(angle: Real): number {
    return toNumber(fixed.cos(roundNumber('cos: angle', angle)));
  },

  /** The tangent of an angle in radians. */
  tan(angle: Real): number {
    return toNumber(fixed.tan(roundNumber('tan: angle', angle)));
  },

  /** The angle from -π/2 to π/2 radians whose sine is `value`. Throws over 2^-16 past ±1. */
  asin(value: Real): number {
    return toNumber(fixed.asin(roundNumber('asin: value', value)));
  },

  /** The angle from 0 to π radians whose cosine is `value`. Throws over 2^-16 past ±1. */
  acos(value: Real): number {
    return toNumber(fixed.acos(roundNumber('acos: value', value)));
  },

  /** The angle from the X axis to (x, y), from -π to π radians. It is 0 for (0, 0). */
  atan2(y: Real, x: Real): number {
    return toNumber(fixed.atan2(roundNumber('atan2: y', y), roundNumber('atan2: x', x)));
  },

  /** The square root. Throws for a negative value. */
  sqrt(value: Real): number {
    return toNumber(fixed.sqrt(roundNumber('sqrt: value', value)));
  },

  /** e^value. Throws above 22.87, where it overflows. */
  exp(value: Real): number {
    return toNumber(fixed.exp(roundNumber('exp: value', value)));
  },

  /** The natural logarithm. Throws for a value that rounds to 0 or less. */
  log(value: Real): number {
    return toNumber(fixed.log(roundNumber('log: value', value)));
  },

  /** base^exponent. A negative base needs a whole exponent, and a base of 0 one of at least 0. */
  pow(base: Real, exponent: Real): number {
    return toNumber(fixed.pow(roundNumber('pow: base', base), roundNumber('pow: exponent', exponent)));
  },

  /** The vector a + b. */
  add(a: Vec3Like, b: Vec3Like): Vec3 {
    readPair('add: a', a, 'add: b', b);
    return vectorResult('add', add(first, first, second));
  },

  /** The vector a − b. */
  subtract(a: Vec3Like, b: Vec3Like): Vec3 {
    readPair('subtract: a', a, 'subtract: b', b);
    return vectorResult('subtract', subtract(first, first, second));
  },

  /** vector × factor. */
  scale(vector: Vec3Like, factor: Real): Vec3 {
    fill(first, readVector('scale: vector', vector));
    return vectorResult('scaleVector', scaleBy(first, roundNumber('scale: factor', factor)));
  },

  /** The dot product a · b. */
  dot(a: Vec3Like, b: Vec3Like): number {
    readPair('dot: a', a, 'dot: b', b);
    return toNumber(checkResult('dot', dotOf(first, second)));
  },

  /** The right-handed cross product a × b. */
  cross(a: Vec3Like, b: Vec3Like): Vec3 {
    readPair('cross: a', a, 'cross: b', b);
    return vectorResult('cross', crossWith(first, second));
  },

  /** The length of a vector. */
  length(vector: Vec3Like): number {
    return toNumber(checkResult('length', lengthOf(fill(first, readVector('length: vector', vector)))));
  },

  /** The distance between two points. */
  distance(a: Vec3Like, b: Vec3Like): number {
    readPair('distance: a', a, 'distance: b', b);
    return toNumber(checkResult('length', lengthOf(checkComponents('distance', subtract(first, first, second)))));
  },

  /** The vector of length 1 in the same direction. Zero stays zero. */
  normalize(vector: Vec3Like): Vec3 {
    return toVec3(toUnitLength(fill(first, readDirection('normalize: vector', vector))));
  },

  /** from + (to − from) × fraction. A fraction outside 0 to 1 goes on along the line. */
  lerp(from: Vec3Like, to: Vec3Like, fraction: Real): Vec3 {
    readPair('lerp: from', from, 'lerp: to', to);
    const share = roundNumber('lerp: fraction', fraction);
    set(first, mix(first.x, second.x, share), mix(first.y, second.y, share), mix(first.z, second.z, share));
    return vectorResult('lerp', first);
  },

  /** Turns a vector: with a body's rotation, from the body's axes to the world's. */
  rotate(rotation: QuatLike, vector: Vec3Like): Vec3 {
    const parts = readRotation('rotate: rotation', rotation);
    fill(first, readVector('rotate: vector', vector));
    return vectorResult('rotateVector', rotateBy(unitRotation(firstRotation, 'rotateVector: rotation', parts), first));
  },

  /** The right-handed turn by `angle` radians about an axis of any length but 0. */
  fromAxisAngle(axis: Vec3Like, angle: Real): Quat {
    fill(first, readDirection('fromAxisAngle: axis', axis));
    const rounded = roundNumber('fromAxisAngle: angle', angle);
    return toQuat(turnOf(checkAxis(first), rounded));
  },

  /** The product of two rotations: `b`, then `a`. */
  multiply(a: QuatLike, b: QuatLike): Quat {
    const partsA = readRotation('multiply: a', a);
    const partsB = readRotation('multiply: b', b);
    const product = unitRotation(firstRotation, 'multiplyRotations: a', partsA);
    multiplyQuaternions(product, product, unitRotation(secondRotation, 'multiplyRotations: b', partsB));
    return toQuat(normalizeQuaternion(product));
  },

  /** The rotation that undoes this one. */
  invert(rotation: QuatLike): Quat {
    unitRotation(firstRotation, 'invertRotation: rotation', readRotation('invert: rotation', rotation));
    return toQuat(conjugate(firstRotation, firstRotation));
  },

  /** The rotation a fraction, from 0 to 1, of the shorter way between two others, at an even angular speed. */
  slerp(from: QuatLike, to: QuatLike, fraction: Real): Quat {
    const start = readRotation('slerp: from', from);
    const end = readRotation('slerp: to', to);
    const share = roundNumber('slerp: fraction', fraction);
    unitRotation(firstRotation, 'slerp: from', start);
    return toQuat(slerp(firstRotation, unitRotation(secondRotation, 'slerp: to', end), share));
  },
});
