// Impulses and forces from outside: what they do to a root, and those that wait for the next step.
// They span some thirty orders of magnitude, so each carries a power of two of its own.

import { loadQuaternion, Quaternion } from '../../fixed/quaternion.js';
import { bitLength, twoTo } from '../../fixed/rounding.js';
import {
  add,
  copy,
  crossFixed,
  isZero,
  largestComponent,
  load,
  scaleByRatio,
  set,
  shiftBy,
  store,
  subtract,
  Vector,
} from '../../fixed/vector.js';
import { multiplyDivide } from '../../fixed/wide.js';
import { MASS_BITS, VELOCITY_BITS } from '../constants.js';
import type { Engine } from '../engine.js';
import type { BodyRow, ForceRow } from '../tables.js';
import { BODY, FORCE } from '../tables.js';
import { writeInverseInertia } from './dynamics.js';
import { centerOf, clearLocked, isAtTotalCenter, type Twist, totalCenterOf } from './motion.js';

/** Bits of a mantissa's largest component. */
const MANTISSA_BITS = 34;

/** mantissa × 2^exponent, in SI units. */
export class ScaledVector {
  readonly mantissa = new Vector();
  exponent = 0;

  set(mantissa: Vector, exponent: number): this {
    const spareBits = MANTISSA_BITS - bitLength(largestComponent(mantissa));
    this.exponent = isZero(mantissa) ? 0 : exponent - spareBits;
    shiftBy(this.mantissa, mantissa, spareBits);
    return this;
  }

  load(data: Float64Array, at: number): this {
    load(this.mantissa, data, at);
    this.exponent = data[at + 3];
    return this;
  }

  store(data: Float64Array, at: number): void {
    store(data, at, this.mantissa);
    data[at + 3] = this.exponent;
  }

  add(other: ScaledVector): this {
    if (isZero(other.mantissa)) return this;
    if (isZero(this.mantissa)) return this.set(other.mantissa, other.exponent);
    const exponent = Math.max(this.exponent, other.exponent);
    shiftBy(aligned, other.mantissa, other.exponent - exponent);
    return this.set(add(aligned, aligned, shiftBy(this.mantissa, this.mantissa, this.exponent - exponent)), exponent);
  }

  /** arm × force, for an arm with 20 fractional bits. */
  setMoment(arm: Vector, force: ScaledVector): this {
    const spareBits = MANTISSA_BITS - bitLength(largestComponent(arm));
    return this.set(crossFixed(aligned, shiftBy(aligned, arm, spareBits), force.mantissa), force.exponent - spareBits);
  }

  copy(source: ScaledVector): this {
    copy(this.mantissa, source.mantissa);
    this.exponent = source.exponent;
    return this;
  }
}

const aligned = new Vector();

/** A force and a torque, or an impulse and an angular impulse, about some body's own centre of mass. */
export class Wrench {
  readonly linear = new ScaledVector();
  readonly angular = new ScaledVector();
}

/** A change past 2^18 m/s is cut down to that, keeping its direction. The speed caps do the rest. */
const MAX_CHANGE_BITS = 50;

const inverseInertia = new Float64Array(9);
const rotation = new Quaternion();
const arm = new Vector();
const rootCenter = new Vector();
const torque = new ScaledVector();
const change = new Vector();

function addSaturated(sum: Vector, mantissa: Vector, exponent: number): void {
  const room = MAX_CHANGE_BITS - bitLength(largestComponent(mantissa));
  add(sum, sum, shiftBy(mantissa, mantissa, Math.min(exponent, room)));
}

function inertiaRow(at: number, { x, y, z }: Vector): number {
  const one = twoTo(VELOCITY_BITS - 12);
  return (
    multiplyDivide(inverseInertia[at], x, one) +
    multiplyDivide(inverseInertia[at + 1], y, one) +
    multiplyDivide(inverseInertia[at + 2], z, one)
  );
}

/**
 * Adds to `twist` what an impulse (P, L) on `body`, divided by `divisor`, does to its dynamic root:
 * Δv = P ÷ m and Δω = I⁻¹ (L + r × P), with r from the root's centre of mass to the body's.
 */
export function addImpulse(twist: Twist, engine: Engine, body: BodyRow, impulse: Wrench, divisor: number): Twist {
  const root = engine.rootOf(body);
  const { data } = engine.bodies;
  const exponent = VELOCITY_BITS + MASS_BITS - data[root + BODY.massExponent];
  // Twelve more bits make up for those that the divisor takes.
  shiftBy(change, impulse.linear.mantissa, 12);
  scaleByRatio(change, change, twoTo(data[root + BODY.massExponent]), data[root + BODY.totalMass]);
  clearLocked(scaleByRatio(change, change, 1, divisor), data[root + BODY.locks]);
  addSaturated(twist.linear, change, impulse.linear.exponent - 12 + exponent);

  if (isAtTotalCenter(engine, body)) torque.copy(impulse.angular);
  else {
    subtract(arm, centerOf(arm, engine, body), totalCenterOf(rootCenter, engine, root));
    torque.setMoment(arm, impulse.linear).add(impulse.angular);
  }
  const { mantissa } = torque;
  if (isZero(mantissa)) return twist;
  writeInverseInertia(inverseInertia, 0, data, root, loadQuaternion(rotation, data, root + BODY.rotation));
  set(change, inertiaRow(0, mantissa), inertiaRow(3, mantissa), inertiaRow(6, mantissa));
  const inertiaExponent = VELOCITY_BITS - 12 + data[root + BODY.inertiaExponent] - 2 * data[root + BODY.sizeExponent];
  addSaturated(twist.angular, scaleByRatio(change, change, 1, divisor), torque.exponent + inertiaExponent + exponent);
  return twist;
}

const sum = new Wrench();

export function loadForce(out: Wrench, { forces }: Engine, row: ForceRow): Wrench {
  out.linear.load(forces.data, row + FORCE.force);
  out.angular.load(forces.data, row + FORCE.torque);
  return out;
}

/** Adds to what pushes a body in the next step. */
export function addForce(engine: Engine, body: BodyRow, force: Wrench, isSupport = false): void {
  const { forces } = engine;
  const known = forces.find(engine.idOf(body));
  const row = known || forces.add(engine.idOf(body));
  if (known === 0 || !isSupport) forces.set(row, FORCE.isSupport, isSupport ? 1 : 0);
  engine.pendingForces.add(row);
  loadForce(sum, engine, row);
  sum.linear.add(force.linear).store(forces.edit(row), row + FORCE.force);
  sum.angular.add(force.angular).store(forces.data, row + FORCE.torque);
}

export function hasForce(engine: Engine, body: BodyRow): boolean {
  return engine.forces.count > 0 && engine.forces.find(engine.idOf(body)) !== 0;
}

/** Whether a body has a force that must keep it awake. */
export function isForced(engine: Engine, body: BodyRow): boolean {
  return hasForce(engine, body) && engine.forces.get(engine.forces.find(engine.idOf(body)), FORCE.isSupport) === 0;
}

export function dropForce(engine: Engine, row: ForceRow): void {
  engine.pendingForces.delete(row);
  engine.forces.remove(row);
}

export function dropForces(engine: Engine): void {
  const pending = engine.pendingForces.current();
  for (let index = 0; index < pending.length; index++) dropForce(engine, pending.items[index]);
}
