// Puts a root's mass properties in the form that the solver uses, which is free of both mass and size.
//
// Its mass m is split as 2^massExponent ÷ inverseMass, with inverseMass in (½, 1]. Its spin is taken times
// L = 2^sizeExponent, the power of two at or above its reach, so that it is a speed. Its inverse inertia is then
// W = inverseMass × L² ÷ gyration: a plain ratio, near 10 for any compact body from a pebble to a ship.
import { bigAbs, bigBitLength, bigDivide, bigMax, bigShift, bigSqrt } from '../../fixed/big.js';
import { Axes, axisOf, setAxes } from '../../fixed/pose.js';
import { loadQuaternion, multiplyQuaternions, Quaternion, storeQuaternion } from '../../fixed/quaternion.js';
import { bitLength, FIXED_ONE, roundFixed, twoTo, UNIT_ONE } from '../../fixed/rounding.js';
import { type BigVector, fromBigVector, mapEntries, principalAxes, type Tensor } from '../../fixed/tensor.js';
import { crossUnit, length, load, moveAlong, shiftBy, store, subtract, Vector, ZERO } from '../../fixed/vector.js';
import { multiplyDivide } from '../../fixed/wide.js';
import { FIXED_BITS } from '../constants.js';
import type { Engine } from '../engine.js';
import type { BodyRow } from '../tables.js';
import { BODY, DYNAMIC } from '../tables.js';
import { extentOf, reachOf } from './extent.js';
import { AREA_BITS, type MassProperties, ownProperties } from './mass.js';

/** A root with all that it carries. Damping and gravity scale are means by mass, with 20 fractional bits. */
export interface Dynamics extends MassProperties, Unevenness {
  readonly linearDamping: number;
  readonly angularDamping: number;
  readonly gravityScale: number;
}

// The solver's products stay under 2^53 if no radius of gyration is under these shares of a body's size. Only needles
// and bodies with long weightless arms are affected: they turn as if a little thicker.
const MIN_GYRATION_PER_SIZE = 4096n;
const MIN_GYRATION_PER_WIDTH = 32n;
/** The bits of the largest entry of `sqrtInverseInertia`. */
const SQRT_BITS = 26;

export function ownDynamics(engine: Engine, body: BodyRow): Dynamics {
  const data = engine.bodies.data;
  const { mass, center, gyration } = ownProperties(engine, body);
  return {
    mass,
    center,
    gyration,
    linearDamping: data[body + BODY.linearDamping],
    angularDamping: data[body + BODY.angularDamping],
    gravityScale: data[body + BODY.gravityScale],
  };
}

/** Call this when a root's mass properties, geometries or children have changed. Its velocity is left alone. */
export function setDynamics(engine: Engine, root: BodyRow, dynamics: Dynamics): void {
  const data = engine.bodies.edit(root);
  data.fill(0, root + BODY.totalMass, root + BODY.gravityMomentExponent + 1);
  store(data, root + BODY.totalCenter, dynamics.center);
  // A centre of mass that was given may lie outside the geometries, and must keep to the speed cap too.
  const ownCenter = load(new Vector(), data, root + BODY.localCenterOfMass);
  let reach = Math.max(
    reachOf(engine, root, dynamics.center),
    length(subtract(ownCenter, ownCenter, dynamics.center)),
    length(dynamics.dragArm ?? ZERO),
  );
  // So may the mass that a given inertia stands for: half the trace of the gyration is its mean square distance.
  const spread = (dynamics.gyration[0] + dynamics.gyration[1] + dynamics.gyration[2]) / 2n;
  if (spread > BigInt(reach) * BigInt(reach)) reach = Number(bigSqrt(spread));
  data[root + BODY.reach] = reach;
  // What is not dynamic is taken as at least 1 m, since a joint or a larger body may act on it from afar.
  const minSize = engine.typeOf(root) === DYNAMIC ? FIXED_ONE / 256 : FIXED_ONE - 1;
  data[root + BODY.sizeExponent] = bitLength(Math.max(reach - 1, minSize)) - FIXED_BITS;
  if (engine.typeOf(root) !== DYNAMIC) return;
  const massExponent = bitLength(dynamics.mass) - 1;
  data[root + BODY.totalMass] = dynamics.mass;
  data[root + BODY.massExponent] = massExponent;
  data[root + BODY.inverseMass] = multiplyDivide(twoTo(massExponent), FIXED_ONE, dynamics.mass);
  data[root + BODY.totalLinearDamping] = dynamics.linearDamping;
  data[root + BODY.totalAngularDamping] = dynamics.angularDamping;
  data[root + BODY.totalGravityScale] = dynamics.gravityScale;
  setInertia(engine, root, dynamics);
  setUnevenness(engine, root, dynamics);
}

/** Diagonalises the inertia tensor, and stores √W along its principal axes. */
function setInertia(engine: Engine, root: BodyRow, { mass, center, gyration }: Dynamics): void {
  const data = engine.bodies.data;
  const { moments: trueMoments, rotation } = principalAxes(gyration);
  const size = BigInt(twoTo(data[root + BODY.sizeExponent] + FIXED_BITS));
  // No width reaches twice the size, so a compact body is far from both floors.
  const safeRadius = (2n * size) / MIN_GYRATION_PER_WIDTH;
  const moments = mapEntries(trueMoments, (moment, index) => {
    if (moment >= safeRadius * safeRadius) return moment;
    const axis = axisOf(setAxes(new Axes(), rotation), index);
    const width = BigInt(farthestFromAxis(extentOf(engine, root).corners(), center, axis));
    const minRadius = bigMax(size / MIN_GYRATION_PER_SIZE, width / MIN_GYRATION_PER_WIDTH);
    return bigMax(moment, minRadius * minRadius);
  });
  // √W along each principal axis, first with 40 fractional bits, then with as many as SQRT_BITS leaves.
  const numerator = bigShift(size * size, 80 + data[root + BODY.massExponent]);
  const squareRoots = mapEntries(moments, (moment) => bigSqrt(bigDivide(numerator, moment * BigInt(mass))));
  const droppedBits = bigBitLength(squareRoots.reduce(bigMax)) - SQRT_BITS;
  storeQuaternion(data, root + BODY.principalRotation, rotation);
  data[root + BODY.inertiaExponent] = FIXED_BITS - 2 * (40 - droppedBits);
  data[root + BODY.smallestGyrationRadius] = Number(bigSqrt(-bigMax(-moments[0], bigMax(-moments[1], -moments[2]))));
  data.set(eulerFactorsOf(moments), root + BODY.eulerFactors);
  for (let axis = 0; axis < 3; axis++) {
    data[root + BODY.sqrtInverseInertia + axis] = Number(bigShift(squareRoots[axis], -droppedBits));
  }
}

export function farthestFromAxis(points: readonly Vector[], center: Vector, axis: Vector): number {
  const offset = new Vector();
  return Math.max(...points.map((point) => length(crossUnit(offset, subtract(offset, point, center), axis))));
}

/**
 * The gyroscopic factors in Euler's equations, dω₁/dt = (I₂ − I₃) ÷ I₁ × ω₂ ω₃. For any real body they are within ±1. Those of
 * a given inertia may not be, and are then scaled down together, which keeps the energy.
 */
function eulerFactorsOf(moments: BigVector): number[] {
  const one = BigInt(UNIT_ONE);
  const factors = moments.map((moment, axis) =>
    bigDivide((moments[(axis + 1) % 3] - moments[(axis + 2) % 3]) * one, moment),
  );
  const largest = factors.map(bigAbs).reduce(bigMax, one);
  return factors.map((factor) => Number(bigDivide(factor * one, largest)));
}

/** Whether a body's inertia is the same about every axis, as a sphere's or a cube's is. */
export function isIsotropic(bodyData: Float64Array, root: BodyRow): boolean {
  const at = root + BODY.eulerFactors;
  return bodyData[at] === 0 && bodyData[at + 1] === 0 && bodyData[at + 2] === 0;
}

const principalRotation = new Quaternion();

/** A root's principal axes in the world, if it has this rotation. */
export function principalAxesAt(out: Axes, bodyData: Float64Array, root: BodyRow, rotation: Quaternion): Axes {
  loadQuaternion(principalRotation, bodyData, root + BODY.principalRotation);
  return setAxes(out, multiplyQuaternions(principalRotation, rotation, principalRotation));
}

const worldAxes = new Axes();
const ownSqrtInverse = new Vector();
const first = new Vector();
const second = new Vector();
const third = new Vector();

/**
 * The inverse inertia tensor in world axes, W = (R √W)(R √W)ᵀ with R the principal axes of a root that has this rotation.
 * Writes W ÷ 2^inertiaExponent as a full 3×3 matrix of entries up to 2^32.
 */
export function writeInverseInertia(
  out: Float64Array,
  at: number,
  bodyData: Float64Array,
  root: BodyRow,
  rotation: Quaternion,
  sqrtInverse = load(ownSqrtInverse, bodyData, root + BODY.sqrtInverseInertia),
): void {
  if (isIsotropic(bodyData, root)) {
    for (let entry = 1; entry < 8; entry++) out[at + entry] = 0;
    out[at] = out[at + 4] = out[at + 8] = roundFixed(sqrtInverse.x * sqrtInverse.x);
  } else {
    principalAxesAt(worldAxes, bodyData, root, rotation);
    moveAlong(first, ZERO, worldAxes.x, sqrtInverse.x);
    moveAlong(second, ZERO, worldAxes.y, sqrtInverse.y);
    moveAlong(third, ZERO, worldAxes.z, sqrtInverse.z);
    out[at] = roundFixed(first.x * first.x + second.x * second.x + third.x * third.x);
    out[at + 4] = roundFixed(first.y * first.y + second.y * second.y + third.y * third.y);
    out[at + 8] = roundFixed(first.z * first.z + second.z * second.z + third.z * third.z);
    out[at + 1] = out[at + 3] = roundFixed(first.x * first.y + second.x * second.y + third.x * third.y);
    out[at + 2] = out[at + 6] = roundFixed(first.x * first.z + second.x * second.z + third.x * third.z);
    out[at + 5] = out[at + 7] = roundFixed(first.y * first.z + second.y * second.z + third.y * third.z);
  }
  const rotationLocks = bodyData[root + BODY.locks] >> 3;
  for (let axis = 0; rotationLocks >> axis !== 0; axis++) if ((rotationLocks >> axis) & 1) lockAxis(out, at, axis);
}

/** The Schur complement W − W e eᵀ W ÷ (eᵀ W e): the lock supplies whatever torque keeps the spin about e at zero. */
function lockAxis(matrix: Float64Array, at: number, axis: number): void {
  const pivot = matrix[at + 4 * axis];
  for (let row = 0; row < 3 && pivot > 0; row++) {
    for (let column = 0; column < 3; column++) {
      if (row === axis || column === axis) continue;
      matrix[at + 3 * row + column] -= multiplyDivide(
        matrix[at + 3 * row + axis],
        matrix[at + 3 * axis + column],
        pivot,
      );
    }
  }
  for (let other = 0; other < 3; other++) matrix[at + 3 * axis + other] = matrix[at + 3 * other + axis] = 0;
}

// What the mean damping and gravity scale of a group leave out, in the form that solver/uneven.ts uses.
//
// The members' damping forces add up to a damper at one point, the centre of drag, and three dampers of spin about
// axes at right angles. Their weights add up to the mean at the centre of mass, and a torque.

/** In the root's axes. Each is left out where the means tell all. */
export interface Unevenness {
  /** m: from the centre of mass to the centre of drag, Σ m c r ÷ Σ m c. */
  readonly dragArm?: Vector;
  /** m²/s, with SPIN_DRAG_BITS: the torque per unit of mass and spin, about the centre of drag. */
  readonly spinDrag?: Tensor;
  /** m, with AREA_BITS: Σ m s r ÷ Σ m about the centre of mass, where s is the gravity scale. */
  readonly gravityMoment?: BigVector;
}

// Bits of BODY.unevenness.
export const UNEVEN_DRAG = 1;
export const UNEVEN_SPIN_DRAG = 2;
export const UNEVEN_GRAVITY = 4;

const SPIN_DRAG_BITS = AREA_BITS + FIXED_BITS;
const MOMENT_BITS = 24;
const MAX_SOFTNESS = 1n << 51n;

/** A damper's compliance, 1 ÷ (h × drag), as numerator × 2^exponent ÷ drag; or 0, for no damper, if it is too soft to matter. */
function softnessOf(numerator: bigint, exponent: number, drag: bigint): number {
  if (drag <= 0n) return 0;
  const softness = bigDivide(bigShift(numerator, exponent), drag);
  return softness > MAX_SOFTNESS ? 0 : Number(bigMax(softness, 1n));
}

/** The root's other totals must be up to date. */
export function setUnevenness(engine: Engine, root: BodyRow, { dragArm, spinDrag, gravityMoment }: Unevenness): void {
  if (!dragArm && !spinDrag && !gravityMoment) return;
  const { data } = engine.bodies;
  const mass = BigInt(data[root + BODY.totalMass]);
  const massExponent = data[root + BODY.massExponent];
  const sizeExponent = data[root + BODY.sizeExponent];
  const rate = BigInt(engine.substepRate);
  if (dragArm) {
    const drag = mass * BigInt(data[root + BODY.totalLinearDamping]);
    data[root + BODY.unevenness] |= UNEVEN_DRAG;
    store(data, root + BODY.dragArm, shiftBy(new Vector(), dragArm, -sizeExponent));
    data[root + BODY.dragSoftness] = softnessOf(rate, massExponent + 2 * FIXED_BITS, drag);
  }
  if (spinDrag) {
    const { moments, rotation } = principalAxes(spinDrag);
    const exponent = massExponent + 2 * sizeExponent + SPIN_DRAG_BITS - data[root + BODY.inertiaExponent];
    data[root + BODY.unevenness] |= UNEVEN_SPIN_DRAG;
    storeQuaternion(data, root + BODY.spinDragRotation, rotation);
    for (let axis = 0; axis < 3; axis++)
      data[root + BODY.spinDragSoftness + axis] = softnessOf(rate, exponent, mass * moments[axis]);
  }
  if (gravityMoment) {
    const guardBits = 40;
    const moment = mapEntries(gravityMoment, (entry) => bigDivide(bigShift(entry * mass, guardBits), rate));
    const droppedBits = Math.max(...moment.map(bigBitLength)) - MOMENT_BITS;
    data[root + BODY.unevenness] |= UNEVEN_GRAVITY;
    store(data, root + BODY.gravityMoment, fromBigVector(mapEntries(moment, (entry) => bigShift(entry, -droppedBits))));
    data[root + BODY.gravityMomentExponent] = droppedBits - guardBits - AREA_BITS - massExponent - sizeExponent;
  }
}
