// Brings the awake roots into the solver, and their results back out.
import { Axes, rotate, setAxes } from '../../fixed/pose.js';
import { loadQuaternion, Quaternion, storeQuaternion } from '../../fixed/quaternion.js';
import { clamp, FIXED_ONE, twoTo } from '../../fixed/rounding.js';
import {
  add,
  capLength,
  copy,
  divideBy,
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
import { writeInverseInertia } from '../bodies/dynamics.js';
import { addResponse, loadForce, Wrench } from '../bodies/forces.js';
import {
  clearLocked,
  loadTwist,
  restrain,
  storeTwist,
  TO_VELOCITY,
  Twist,
  topSpinOf,
  totalCenterOf,
} from '../bodies/motion.js';
import { FIXED_BITS, MAX_SPEED, VELOCITY_BITS, WORLD_LIMIT } from '../constants.js';
import { round18, SLOT, SUM_BITS, saturate, slotOf } from '../constraints/solver-body.js';
import type { Engine } from '../engine.js';
import { addEvent, OUT_OF_BOUNDS } from '../events.js';
import { BODY, DYNAMIC, FORCE } from '../tables.js';
import { putToSleep } from './sleep.js';
import { loadSlender } from './slender.js';
import { loadUneven } from './uneven.js';

const EXTRA_BITS = SUM_BITS - VELOCITY_BITS;
export const DAMPING_ONE = 0x1_0000_0000;

const twist = new Twist();
const gravity = new Vector();
const gain = new Vector();
const position = new Vector();
const offset = new Vector();
const rotation = new Quaternion();
const axes = new Axes();
const force = new Wrench();

export function loadSlots(engine: Engine): void {
  engine.solver.clear(engine.substepRate);
  divideBy(gravity, shiftBy(gravity, engine.gravity(gravity), SUM_BITS - FIXED_BITS), engine.solver.substepRate);
  const awake = engine.awakeBodies.current();
  for (let index = 0; index < awake.length; index++) loadSlot(engine, awake.items[index]);
  const pending = engine.pendingForces.current();
  for (let index = 0; index < pending.length; index++) loadPendingForce(engine, pending.items[index]);
}

function loadSlot(engine: Engine, root: number): void {
  const slot = engine.solver.addSlot();
  const { slots } = engine.solver;
  const { data } = engine.bodies;
  const sizeExponent = data[root + BODY.sizeExponent] | 0;
  data[root + BODY.solverSlot] = slot;
  for (let at = SLOT.gain; at < SLOT.stride; at++) slots[slot + at] = 0;
  slots[slot + SLOT.body] = root;
  slots[slot + SLOT.sizeScale] = twoTo(-sizeExponent);
  slots[slot + SLOT.gyrationRadius] = twoTo(sizeExponent + FIXED_BITS);
  slots[slot + SLOT.topSpin] = topSpinOf(engine, root) * twoTo(SUM_BITS - FIXED_BITS + sizeExponent);
  store(slots, slot + SLOT.center, totalCenterOf(position, engine, root));
  storeQuaternion(slots, slot + SLOT.rotation, loadQuaternion(rotation, data, root + BODY.rotation));
  loadTwist(twist, data, root + BODY.velocity);
  store(slots, slot + SLOT.velocity, shiftBy(twist.linear, twist.linear, EXTRA_BITS));
  store(slots, slot + SLOT.spin, shiftBy(twist.angular, twist.angular, EXTRA_BITS + sizeExponent));
  for (let at = 0; at < 6; at++) {
    slots[slot + SLOT.unpushed + at] = slots[slot + at];
    slots[slot + SLOT.moved + at] = round18(slots[slot + at]);
  }
  if (engine.typeOf(root) === DYNAMIC) {
    loadDynamics(engine, root, slot);
    loadSlender(engine, root, slot);
  }
  if (data[root + BODY.unevenness] !== 0) loadUneven(engine, root, slot);
}

function loadDynamics({ bodies: { data }, solver: { slots, substepRate } }: Engine, root: number, slot: number): void {
  const locks = data[root + BODY.locks] | 0;
  const inverseMass = data[root + BODY.inverseMass];
  const gravityScale = data[root + BODY.totalGravityScale];
  slots[slot + SLOT.isDynamic] = 1;
  slots[slot + SLOT.locks] = locks;
  slots[slot + SLOT.massExponent] = data[root + BODY.massExponent];
  slots[slot + SLOT.gyrationRadius] = data[root + BODY.smallestGyrationRadius];
  slots[slot + SLOT.inertiaScale] = twoTo(data[root + BODY.inertiaExponent] | 0);
  store(slots, slot + SLOT.inverseMass, clearLocked(set(gain, inverseMass, inverseMass, inverseMass), locks));
  writeInverseInertia(
    slots,
    slot + SLOT.inverseInertia,
    data,
    root,
    loadQuaternion(rotation, data, root + BODY.rotation),
  );
  if (gravityScale === FIXED_ONE) copy(gain, gravity);
  else scaleByRatio(gain, gravity, gravityScale, FIXED_ONE);
  store(slots, slot + SLOT.gain, clearLocked(gain, locks));
  for (let kind = 0; kind < 2; kind++) {
    // Implicit Euler: v ← v ÷ (1 + h c), which is stable for any c.
    const damping = data[root + BODY.totalLinearDamping + kind];
    if (damping !== 0)
      slots[slot + SLOT.damping + kind] = multiplyDivide(damping, DAMPING_ONE, substepRate * FIXED_ONE + damping);
  }
}

function loadPendingForce(engine: Engine, row: number): void {
  const body = engine.bodies.find(engine.forces.get(row, FORCE.bodyId));
  const root = engine.rootOf(body);
  const slot = slotOf(engine, root);
  const { slots, substepRate } = engine.solver;
  if (slots[slot + SLOT.isDynamic] === 0) return;
  slots[slot + SLOT.isPushed] = 1;
  const sizeExponent = engine.bodies.link(root, BODY.sizeExponent);
  set(twist.linear, 0, 0, 0);
  set(twist.angular, 0, 0, 0);
  addResponse(twist, engine, body, loadForce(force, engine, row), substepRate);
  capLength(twist.linear, MAX_SPEED * TO_VELOCITY);
  capLength(twist.angular, topSpinOf(engine, root) * TO_VELOCITY);
  addGain(slots, slot + SLOT.gain, shiftBy(twist.linear, twist.linear, EXTRA_BITS));
  addGain(slots, slot + SLOT.gain + 3, shiftBy(twist.angular, twist.angular, EXTRA_BITS + sizeExponent));
}

function addGain(slots: Float64Array, at: number, more: Vector): void {
  store(slots, at, capLength(add(gain, load(gain, slots, at), more), 2 * MAX_SPEED * twoTo(SUM_BITS - FIXED_BITS)));
}

/** The motion that the last solve gave a slot, in the form in which bodies store it. */
export function solvedTwist(out: Twist, engine: Engine, slot: number): Twist {
  const { slots } = engine.solver;
  const root = slots[slot + SLOT.body] | 0;
  if (slots[slot + SLOT.isDynamic] === 0) return loadTwist(out, engine.bodies.data, root + BODY.velocity);
  saturate(slots, slot + SLOT.velocity);
  saturate(slots, slot + SLOT.spin);
  loadTwist(out, slots, slot);
  shiftBy(out.linear, out.linear, -EXTRA_BITS);
  shiftBy(out.angular, out.angular, -EXTRA_BITS - engine.bodies.link(root, BODY.sizeExponent));
  return restrain(out, engine, root);
}

export function storeSlots(engine: Engine): void {
  for (let slot = SLOT.stride; slot < engine.solver.slotsEnd; slot += SLOT.stride) storeSlot(engine, slot);
}

function storeSlot(engine: Engine, slot: number): void {
  const { slots, substepRate } = engine.solver;
  const root = slots[slot + SLOT.body] | 0;
  const data = engine.bodies.edit(root);
  for (let at = 0; at < 7; at++) data[root + BODY.previousPosition + at] = data[root + BODY.position + at];
  storeTwist(data, root + BODY.velocity, solvedTwist(twist, engine, slot));
  storeQuaternion(data, root + BODY.rotation, loadQuaternion(rotation, slots, slot + SLOT.rotation));
  divideBy(position, load(position, slots, slot + SLOT.velocitySum), substepRate * 0x4_0000);
  add(position, position, load(offset, slots, slot + SLOT.center));
  if (!isZero(load(offset, data, root + BODY.totalCenter)))
    subtract(position, position, rotate(offset, setAxes(axes, rotation), offset));
  store(data, root + BODY.position, position);
  if (largestComponent(position) > WORLD_LIMIT) stopAtEdge(engine, root);
}

function stopAtEdge(engine: Engine, root: number): void {
  const { data } = engine.bodies;
  for (let at = root + BODY.position; at < root + BODY.position + 3; at++)
    data[at] = clamp(data[at], -WORLD_LIMIT, WORLD_LIMIT);
  addEvent(engine, OUT_OF_BOUNDS, root, 0);
  putToSleep(engine, root);
}
