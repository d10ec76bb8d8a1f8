// Rotation matrices and poses for the engine. `out` vectors may be operands; `out` matrices and poses may not.

import { anyLane } from './lanes.js';
import {
  copyQuaternion,
  loadQuaternion,
  multiplyQuaternions,
  normalizeQuaternion,
  Quaternion,
  relativeRotation,
  storeQuaternion,
} from './quaternion.js';
import { exact, roundUnit, shift, UNIT_ONE } from './rounding.js';
import { add, copy, load, set, store, subtract, taxicabLength, Vector, vector } from './vector.js';
import { sumUnitProducts } from './wide.js';

/** A rotation matrix as its columns: where the local axes point, with 24 fractional bits. */
export class Axes {
  readonly x = vector(UNIT_ONE, 0, 0);
  readonly y = vector(0, UNIT_ONE, 0);
  readonly z = vector(0, 0, UNIT_ONE);
}

export function axisOf(axes: Axes, index: number): Vector {
  return index === 0 ? axes.x : index === 1 ? axes.y : axes.z;
}

export function loadAxes(out: Axes, data: ArrayLike<number>, at: number): Axes {
  load(out.x, data, at);
  load(out.y, data, at + 3);
  load(out.z, data, at + 6);
  return out;
}

/** Twice a product of two quaternion components, brought to 24 fractional bits. */
const DOUBLED_PRODUCT_SCALE = 1 / 0x800_0000;

export function setAxes(out: Axes, { x, y, z, w }: Quaternion): Axes {
  out.x.x = UNIT_ONE - shift(y * y + z * z, DOUBLED_PRODUCT_SCALE);
  out.x.y = shift(x * y + z * w, DOUBLED_PRODUCT_SCALE);
  out.x.z = shift(x * z - y * w, DOUBLED_PRODUCT_SCALE);
  out.y.x = shift(x * y - z * w, DOUBLED_PRODUCT_SCALE);
  out.y.y = UNIT_ONE - shift(x * x + z * z, DOUBLED_PRODUCT_SCALE);
  out.y.z = shift(y * z + x * w, DOUBLED_PRODUCT_SCALE);
  out.z.x = shift(x * z + y * w, DOUBLED_PRODUCT_SCALE);
  out.z.y = shift(y * z - x * w, DOUBLED_PRODUCT_SCALE);
  out.z.z = UNIT_ONE - shift(x * x + y * y, DOUBLED_PRODUCT_SCALE);
  return out;
}

/** Vectors shorter than this can be multiplied by a unit directly: a little under 512 m, as an axis may pass 1. */
const NARROW = 0x1fff_0000;

const high = new Vector();

/**
 * Splits a long vector into `high` × 2^24 and `low`. The high digits are even, so that a tie in the low ones still goes to
 * even.
 */
function splitDigits(low: Vector, { x, y, z }: Vector): Vector {
  set(high, 2 * shift(x, 1 / (2 * UNIT_ONE)), 2 * shift(y, 1 / (2 * UNIT_ONE)), 2 * shift(z, 1 / (2 * UNIT_ONE)));
  return set(low, x - high.x * UNIT_ONE, y - high.y * UNIT_ONE, z - high.z * UNIT_ONE);
}

/** From local axes to the outer ones. */
export function rotate(out: Vector, axes: Axes, source: Vector): Vector {
  if (!anyLane(taxicabLength(source) >= NARROW)) return rotateShort(out, axes, source);
  rotateShort(out, axes, splitDigits(out, source));
  out.x += exact(high.x * axes.x.x + high.y * axes.y.x + high.z * axes.z.x);
  out.y += exact(high.x * axes.x.y + high.y * axes.y.y + high.z * axes.z.y);
  out.z += exact(high.x * axes.x.z + high.y * axes.y.z + high.z * axes.z.z);
  return out;
}

/** `rotate`, for a direction, or a vector that is known to be under 512 m long. */
export function rotateShort(out: Vector, axes: Axes, { x, y, z }: Vector): Vector {
  out.x = roundUnit(x * axes.x.x + y * axes.y.x + z * axes.z.x);
  out.y = roundUnit(x * axes.x.y + y * axes.y.y + z * axes.z.y);
  out.z = roundUnit(x * axes.x.z + y * axes.y.z + z * axes.z.z);
  return out;
}

/** From the outer axes to local ones. */
export function unrotate(out: Vector, axes: Axes, source: Vector): Vector {
  if (!anyLane(taxicabLength(source) >= NARROW)) return unrotateShort(out, axes, source);
  unrotateShort(out, axes, splitDigits(out, source));
  out.x += exact(high.x * axes.x.x + high.y * axes.x.y + high.z * axes.x.z);
  out.y += exact(high.x * axes.y.x + high.y * axes.y.y + high.z * axes.y.z);
  out.z += exact(high.x * axes.z.x + high.y * axes.z.y + high.z * axes.z.z);
  return out;
}

/** `unrotate`, for a direction, or a vector that is known to be under 512 m long. */
export function unrotateShort(out: Vector, axes: Axes, { x, y, z }: Vector): Vector {
  out.x = roundUnit(x * axes.x.x + y * axes.x.y + z * axes.x.z);
  out.y = roundUnit(x * axes.y.x + y * axes.y.y + z * axes.y.z);
  out.z = roundUnit(x * axes.z.x + y * axes.z.y + z * axes.z.z);
  return out;
}

/** The half extents of the AABB around a rotated box: |R| e. */
export function rotateExtents(out: Vector, axes: Axes, { x, y, z }: Vector): Vector {
  out.x = sumUnitProducts(x, y, z, Math.abs(axes.x.x), Math.abs(axes.y.x), Math.abs(axes.z.x));
  out.y = sumUnitProducts(x, y, z, Math.abs(axes.x.y), Math.abs(axes.y.y), Math.abs(axes.z.y));
  out.z = sumUnitProducts(x, y, z, Math.abs(axes.x.z), Math.abs(axes.y.z), Math.abs(axes.z.z));
  return out;
}

/** The axes of `inner` as seen from `frame`. */
export function relativeAxes(out: Axes, frame: Axes, inner: Axes): Axes {
  unrotateShort(out.x, frame, inner.x);
  unrotateShort(out.y, frame, inner.y);
  unrotateShort(out.z, frame, inner.z);
  return out;
}

/** A position and a rotation. `axes` is always the matrix of `rotation`. */
export class Pose {
  readonly position = new Vector();
  readonly rotation = new Quaternion();
  readonly axes = new Axes();
}

/** Reads three numbers of position and four of rotation. */
export function loadPose(out: Pose, data: ArrayLike<number>, at: number): Pose {
  load(out.position, data, at);
  setAxes(out.axes, loadQuaternion(out.rotation, data, at + 3));
  return out;
}

export function storePose(data: Float64Array, at: number, pose: Pose): void {
  store(data, at, pose.position);
  storeQuaternion(data, at + 3, pose.rotation);
}

export function copyPose(out: Pose, source: Pose): Pose {
  copy(out.position, source.position);
  copyQuaternion(out.rotation, source.rotation);
  copy(out.axes.x, source.axes.x);
  copy(out.axes.y, source.axes.y);
  copy(out.axes.z, source.axes.z);
  return out;
}

export function transformPoint(out: Vector, pose: Pose, local: Vector): Vector {
  return add(out, rotate(out, pose.axes, local), pose.position);
}

export function localPoint(out: Vector, pose: Pose, point: Vector): Vector {
  return unrotate(out, pose.axes, subtract(out, point, pose.position));
}

/** Where a pose given in `frame` lies outside it. */
export function composePoses(out: Pose, frame: Pose, local: Pose): Pose {
  transformPoint(out.position, frame, local.position);
  setAxes(out.axes, normalizeQuaternion(multiplyQuaternions(out.rotation, frame.rotation, local.rotation)));
  return out;
}

/** A pose as seen from `frame`. */
export function relativePose(out: Pose, frame: Pose, pose: Pose): Pose {
  localPoint(out.position, frame, pose.position);
  setAxes(out.axes, normalizeQuaternion(relativeRotation(out.rotation, frame.rotation, pose.rotation)));
  return out;
}

/** The rotation that has these axes (Shepperd's method). */
export function rotationOfAxes(out: Quaternion, { x, y, z }: Axes): Quaternion {
  // Each row is the quaternion times four times one of its components. The largest of those is the most precise.
  const rows = [
    [UNIT_ONE + x.x - y.y - z.z, x.y + y.x, z.x + x.z, y.z - z.y],
    [x.y + y.x, UNIT_ONE - x.x + y.y - z.z, y.z + z.y, z.x - x.z],
    [z.x + x.z, y.z + z.y, UNIT_ONE - x.x - y.y + z.z, x.y - y.x],
    [y.z - z.y, z.x - x.z, x.y - y.x, UNIT_ONE + x.x + y.y + z.z],
  ];
  const best = rows.reduce((leader, row, index) => (row[index] > rows[leader][leader] ? index : leader), 0);
  return normalizeQuaternion(loadQuaternion(out, rows[best], 0));
}
