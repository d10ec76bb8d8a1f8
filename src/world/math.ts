// Deterministic mathematics for game code: `cairn-physics/fixed` behind ordinary numbers.

import * as fixed from '../fixed/index.js';
import { slerp } from '../fixed/public/rotation.js';
import { roundNumber, toNumber } from '../fixed/public/scalar.js';
import type { Real } from '../fixed/public/types.js';
import { sumProducts, vectorResult } from '../fixed/public/vector.js';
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

function vectorFrom(field: string, value: Vec3Like): fixed.FixedVector {
  const [x, y, z] = readComponents(field, value, 3);
  return { x: roundNumber(field, x, '.x'), y: roundNumber(field, y, '.y'), z: roundNumber(field, z, '.z') };
}

/** Only the direction counts, so the vector is scaled before it is rounded and a short one loses nothing. */
function directionFrom(field: string, value: Vec3Like): fixed.FixedVector {
  const [x, y, z] = toMantissas(readComponents(field, value, 3), 30).mantissas;
  return { x, y, z } as fixed.FixedVector;
}

function rotationFrom(field: string, value: QuatLike): fixed.FixedRotation {
  const [x, y, z, w] = readRotation(field, value);
  return { x, y, z, w } as fixed.FixedRotation;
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

  /** The angle from -π/2 to π/2 radians whose sine is `value`. Throws outside -1 to 1. */
  asin(value: Real): number {
    return toNumber(fixed.asin(roundNumber('asin: value', value)));
  },

  /** The angle from 0 to π radians whose cosine is `value`. Throws outside -1 to 1. */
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
    const [p, q] = [vectorFrom('add: a', a), vectorFrom('add: b', b)];
    return toVec3(vectorResult('add', p.x + q.x, p.y + q.y, p.z + q.z));
  },

  /** The vector a − b. */
  subtract(a: Vec3Like, b: Vec3Like): Vec3 {
    const [p, q] = [vectorFrom('subtract: a', a), vectorFrom('subtract: b', b)];
    return toVec3(vectorResult('subtract', p.x - q.x, p.y - q.y, p.z - q.z));
  },

  /** vector × factor. */
  scale(vector: Vec3Like, factor: Real): Vec3 {
    return toVec3(fixed.scaleVector(vectorFrom('scale: vector', vector), roundNumber('scale: factor', factor)));
  },

  /** The dot product a · b. */
  dot(a: Vec3Like, b: Vec3Like): number {
    return toNumber(fixed.dot(vectorFrom('dot: a', a), vectorFrom('dot: b', b)));
  },

  /** The right-handed cross product a × b. */
  cross(a: Vec3Like, b: Vec3Like): Vec3 {
    return toVec3(fixed.cross(vectorFrom('cross: a', a), vectorFrom('cross: b', b)));
  },

  /** The length of a vector. */
  length(vector: Vec3Like): number {
    return toNumber(fixed.length(vectorFrom('length: vector', vector)));
  },

  /** The distance between two points. */
  distance(a: Vec3Like, b: Vec3Like): number {
    const [p, q] = [vectorFrom('distance: a', a), vectorFrom('distance: b', b)];
    return toNumber(fixed.length(vectorResult('distance', p.x - q.x, p.y - q.y, p.z - q.z)));
  },

  /** The vector of length 1 in the same direction. Zero stays zero. */
  normalize(vector: Vec3Like): Vec3 {
    return toVec3(fixed.normalize(directionFrom('normalize: vector', vector)));
  },

  /** from + (to − from) × fraction. A fraction outside 0 to 1 goes on along the line. */
  lerp(from: Vec3Like, to: Vec3Like, fraction: Real): Vec3 {
    const [p, q] = [vectorFrom('lerp: from', from), vectorFrom('lerp: to', to)];
    const share = roundNumber('lerp: fraction', fraction);
    const mix = (start: number, end: number): number => sumProducts(start, fixed.ONE, end, share, -start, share);
    return toVec3(vectorResult('lerp', mix(p.x, q.x), mix(p.y, q.y), mix(p.z, q.z)));
  },

  /** Turns a vector: with a body's rotation, from the body's axes to the world's. */
  rotate(rotation: QuatLike, vector: Vec3Like): Vec3 {
    return toVec3(fixed.rotateVector(rotationFrom('rotate: rotation', rotation), vectorFrom('rotate: vector', vector)));
  },

  /** The right-handed turn by `angle` radians about an axis of any length but 0. */
  fromAxisAngle(axis: Vec3Like, angle: Real): Quat {
    const direction = directionFrom('fromAxisAngle: axis', axis);
    return toQuat(fixed.fromAxisAngle(direction, roundNumber('fromAxisAngle: angle', angle)));
  },

  /** The product of two rotations: `b`, then `a`. */
  multiply(a: QuatLike, b: QuatLike): Quat {
    return toQuat(fixed.multiplyRotations(rotationFrom('multiply: a', a), rotationFrom('multiply: b', b)));
  },

  /** The rotation that undoes this one. */
  invert(rotation: QuatLike): Quat {
    return toQuat(fixed.invertRotation(rotationFrom('invert: rotation', rotation)));
  },

  /** The rotation a fraction, from 0 to 1, of the shorter way between two others, at an even angular speed. */
  slerp(from: QuatLike, to: QuatLike, fraction: Real): Quat {
    const [start, end] = [rotationFrom('slerp: from', from), rotationFrom('slerp: to', to)];
    return toQuat(slerp(start, end, roundNumber('slerp: fraction', fraction)));
  },
});
