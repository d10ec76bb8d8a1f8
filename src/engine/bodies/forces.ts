// What impulses and forces do to a root.
import { loadQuaternion, Quaternion } from '../../fixed/quaternion.js';
import { bitLength, twoTo } from '../../fixed/rounding.js';
import { add, largestComponent, scaleByRatio, set, shiftBy, subtract, Vector } from '../../fixed/vector.js';
import { multiplyDivide } from '../../fixed/wide.js';
import { MASS_BITS, VELOCITY_BITS } from '../constants.js';
import type { Engine } from '../engine.js';
import { BODY, FORCE } from '../tables.js';
import { writeInverseInertia } from './dynamics.js';
import { centerOf, clearLocked, type Twist, totalCenterOf } from './motion.js';
import { Scaled } from './scaled.js';

/** A force and a torque, or an impulse and an angular impulse, about some body's own centre of mass. */
export class Wrench {
  readonly linear = new Scaled();
  readonly angular = new Scaled();
}

/** A change past 2^18 m/s is cut down to that, keeping its direction. The speed caps do the rest. */
const MAX_CHANGE_BITS = 50;

const inverseInertia = new Float64Array(9);
const rotation = new Quaternion();
const arm = new Vector();
const rootCenter = new Vector();
const torque = new Scaled();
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

/** Adds to `twist` what an impulse on `body`, divided by `divisor`, does to the dynamic root that it belongs to. */
export function addResponse(twist: Twist, engine: Engine, body: number, impulse: Wrench, divisor: number): Twist {
  const root = engine.rootOf(body);
  const { data } = engine.bodies;
  const exponent = VELOCITY_BITS + MASS_BITS - data[root + BODY.massExponent];
  // Twelve more bits make up for those that the divisor takes.
  shiftBy(change, impulse.linear.mantissa, 12);
  scaleByRatio(change, change, twoTo(data[root + BODY.massExponent]), data[root + BODY.totalMass]);
  clearLocked(scaleByRatio(change, change, 1, divisor), data[root + BODY.locks]);
  addSaturated(twist.linear, change, impulse.linear.exponent - 12 + exponent);

  subtract(arm, centerOf(arm, engine, body), totalCenterOf(rootCenter, engine, root));
  const { mantissa } = torque.setMoment(arm, impulse.linear).add(impulse.angular);
  writeInverseInertia(inverseInertia, 0, data, root, loadQuaternion(rotation, data, root + BODY.rotation));
  set(change, inertiaRow(0, mantissa), inertiaRow(3, mantissa), inertiaRow(6, mantissa));
  const inertiaExponent = VELOCITY_BITS - 12 + data[root + BODY.inertiaExponent] - 2 * data[root + BODY.sizeExponent];
  addSaturated(twist.angular, scaleByRatio(change, change, 1, divisor), torque.exponent + inertiaExponent + exponent);
  return twist;
}

const sum = new Wrench();

export function loadForce(out: Wrench, { forces }: Engine, row: number): Wrench {
  out.linear.load(forces.data, row + FORCE.force);
  out.angular.load(forces.data, row + FORCE.torque);
  return out;
}

/** Adds to what pushes a body in the next step. */
export function addForce(engine: Engine, body: number, force: Wrench): void {
  const { forces } = engine;
  const row = forces.find(engine.idOf(body)) || forces.add(engine.idOf(body));
  engine.pendingForces.add(row);
  loadForce(sum, engine, row);
  sum.linear.add(force.linear).store(forces.edit(row), row + FORCE.force);
  sum.angular.add(force.angular).store(forces.data, row + FORCE.torque);
}

export function hasForce(engine: Engine, body: number): boolean {
  return engine.forces.count > 0 && engine.forces.find(engine.idOf(body)) !== 0;
}

export function dropForce(engine: Engine, row: number): void {
  engine.pendingForces.delete(row);
  engine.forces.remove(row);
}

export function dropForces(engine: Engine): void {
  const pending = engine.pendingForces.current();
  for (let index = 0; index < pending.length; index++) dropForce(engine, pending.items[index]);
}
