// Immutable, checked rotations, in the engine's format.
import { CairnError } from '../../errors.js';
import { bigShift } from '../big.js';
import { Axes, rotate, setAxes } from '../pose.js';
import {
  conjugate,
  multiplyQuaternions,
  normalizeQuaternion,
  QUATERNION_ONE,
  Quaternion,
  relativeRotation,
  setQuaternion,
} from '../quaternion.js';
import { FIXED_ONE, shift } from '../rounding.js';
import { bigDot, toBigVector } from '../tensor.js';
import { isZero, length, taxicabLength, type Vector, vector as vectorOf } from '../vector.js';
import { multiplyFixed } from '../wide.js';
import { checkFixed, checkObject, outsideDomain } from './checks.js';
import { PRECISE_ONE } from './precise.js';
import { checkUnit } from './scalar.js';
import { preciseAtan2, preciseCos, preciseSin, wrapAngle } from './trig.js';
import type { Fixed, Unit } from './types.js';
import { checkVector, type FixedVector, resize, vectorResult } from './vector.js';

/** A quaternion of `Unit` components. One that is passed in is scaled to length 1; one that comes out has it. */
export interface FixedRotation {
  readonly x: Unit;
  readonly y: Unit;
  readonly z: Unit;
  readonly w: Unit;
}

/** The kernel `rotate` takes vectors whose |x| + |y| + |z| is under 2^51. */
const NARROW_VECTOR = 0x8_0000_0000_0000;

const axes = new Axes();
const turn = new Quaternion();

/** A checked copy of length 1. */
function checkRotation(field: string, value: FixedRotation): Quaternion {
  checkObject(field, value, '{x, y, z, w}');
  return unitRotation(new Quaternion(), field, [value.x, value.y, value.z, value.w]);
}

/** Checks four components, and scales them to length 1. */
export function unitRotation(out: Quaternion, field: string, given: readonly unknown[]): Quaternion {
  const x = checkUnit(field, given[0], '.x');
  const y = checkUnit(field, given[1], '.y');
  const z = checkUnit(field, given[2], '.z');
  const w = checkUnit(field, given[3], '.w');
  if (x === 0 && y === 0 && z === 0 && w === 0) {
    throw new CairnError('invalid-argument', `${field} must be a quaternion of non-zero length, but is all zeros.`);
  }
  return normalizeQuaternion(setQuaternion(out, x, y, z, w));
}

function rotationResult({ x, y, z, w }: Quaternion): FixedRotation {
  return Object.freeze({ x, y, z, w }) as FixedRotation;
}

/** (axis × sin h, cos h) for a precise half angle h. Overwrites `axis`, and its last result. */
function turnAbout(axis: Vector, halfAngle: number): Quaternion {
  const { x, y, z } = resize(axis, preciseSin(halfAngle));
  const scale = QUATERNION_ONE / PRECISE_ONE;
  const w = shift(preciseCos(halfAngle), scale);
  return setQuaternion(turn, shift(x, scale), shift(y, scale), shift(z, scale), w);
}

// The next three take operands that have been checked, and may write over them.

export function turnOf(axis: Vector, angle: number): Quaternion {
  return turnAbout(axis, shift(wrapAngle(angle), 1 / 2));
}

export function rotateBy(rotation: Quaternion, out: Vector): Vector {
  setAxes(axes, rotation);
  return taxicabLength(out) < NARROW_VECTOR ? rotate(out, axes, out) : rotateByBigInt(out);
}

/** from × (from⁻¹ × to)^fraction, the shorter way round, for a fraction from 0 to 1. */
export function slerp(start: Quaternion, end: Quaternion, fraction: Fixed): Quaternion {
  if (fraction < 0 || fraction > FIXED_ONE) throw outsideDomain('slerp: fraction', fraction, 'from 0 to 1');
  if (fraction === FIXED_ONE) return end;
  const { x, y, z, w } = relativeRotation(end, start, end);
  // The extra bits keep the rounding of the axis's length out of the angle.
  const scale = w < 0 ? -FIXED_ONE : FIXED_ONE;
  const axis = vectorOf(x * scale, y * scale, z * scale);
  if (isZero(axis)) return start;
  const halfAngle = multiplyFixed(preciseAtan2(length(axis), w * scale), fraction);
  return normalizeQuaternion(multiplyQuaternions(start, start, turnAbout(axis, halfAngle)));
}

function rotateByBigInt(source: Vector): Vector {
  const [x, y, z] = (['x', 'y', 'z'] as const).map((row) => {
    const factors = toBigVector(vectorOf(axes.x[row], axes.y[row], axes.z[row]));
    return Number(bigShift(bigDot(factors, toBigVector(source)), -24));
  });
  return vectorOf(x, y, z);
}

export function checkAxis(axis: Vector): Vector {
  if (!isZero(axis)) return axis;
  throw new CairnError('invalid-argument', 'fromAxisAngle: axis must have a non-zero length, but is all zeros.');
}

/** The right-handed turn by `angle` radians about an axis of any length but 0. Components are within 0.51 × 2^-26. */
export function fromAxisAngle(axis: FixedVector, angle: Fixed): FixedRotation {
  const direction = checkAxis(checkVector('fromAxisAngle: axis', axis));
  return rotationResult(turnOf(direction, checkFixed('fromAxisAngle: angle', angle)));
}

/** a × b: the rotation `b`, then `a`. The result has length 1, so a long chain of products does not drift in size. */
export function multiplyRotations(a: FixedRotation, b: FixedRotation): FixedRotation {
  const product = checkRotation('multiplyRotations: a', a);
  multiplyQuaternions(product, product, checkRotation('multiplyRotations: b', b));
  return rotationResult(normalizeQuaternion(product));
}

/** The rotation that undoes this one, exactly. */
export function invertRotation(rotation: FixedRotation): FixedRotation {
  const source = checkRotation('invertRotation: rotation', rotation);
  return rotationResult(conjugate(source, source));
}

/** Turns a vector as the engine does. Each component is within 2^-21 + 2^-22 × the vector's length. */
export function rotateVector(rotation: FixedRotation, vector: FixedVector): FixedVector {
  const turned = checkRotation('rotateVector: rotation', rotation);
  const { x, y, z } = rotateBy(turned, checkVector('rotateVector: vector', vector));
  return vectorResult('rotateVector', x, y, z);
}
