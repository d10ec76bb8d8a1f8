// The joints' part in a solve. Unlike a contact's, their rows are written again after every sub-step.

import { loadQuaternion, Quaternion } from '../../fixed/quaternion.js';
import { clamp, shift, twoTo } from '../../fixed/rounding.js';
import { add, divideBy, length, load, moveAlong, store, Vector } from '../../fixed/vector.js';
import { divide } from '../../fixed/wide.js';
import { FIXED_BITS, JOINT_GRADES, MASS_BITS } from '../constants.js';
import type { Engine } from '../engine.js';
import { addEvent, JOINT_BREAK } from '../events.js';
import { SLOT, type SolverMemory } from '../solver/memory.js';
import { lighterSlot } from '../solver/rows.js';
import { slotOf } from '../solver/slots.js';
import { BODY, EVENT } from '../tables.js';
import { type JointEnd, JointFrames } from './frames.js';
import { writeRows } from './kinds.js';
import { setJointEnabled } from './lifecycle.js';
import { applyImpulses, factorize, linkageWidth, solveLinkage } from './linkage.js';
import { gradeOf } from './load.js';
import { DRIVE, LINKAGE, ROW, rowAt } from './memory.js';
import { cappedShift, JointParts } from './parts.js';
import { HINGE, JOINT, JOINT_IMPULSE_BITS, ROLE_COUNT, SPRING_ROLE } from './table.js';

/** m/s, with 20 fractional bits. A motor that aims for more, and is not stalled, keeps its bodies awake. */
const LEAST_DRIVE = 64;

/** A body that is a thousand million times the heavier does not feel the joint. */
const MOST_RATIO_BITS = 30;

const frames = new JointFrames();
const parts = new JointParts();
const center = new Vector();
const travel = new Vector();
const rotation = new Quaternion();

export function setUpJoints(engine: Engine): void {
  const { joints, solver } = engine;
  const active = engine.activeJoints.current();
  for (let index = 0; index < active.length; index++) {
    const joint = active.items[index];
    const slotA = slotOf(engine, joints.link(joint, JOINT.bodyA));
    const slotB = slotOf(engine, joints.link(joint, JOINT.bodyB));
    if (solver.slots[slotA + SLOT.isDynamic] + solver.slots[slotB + SLOT.isDynamic] > 0)
      setUpJoint(engine, joint, slotA, slotB);
  }
}

function setUpJoint(engine: Engine, joint: number, slotA: number, slotB: number): void {
  const { joints, solver } = engine;
  const linkage = solver.claim(linkageWidth());
  const { rows, slots } = solver;
  const lighter = lighterSlot(slots, slotA, slotB);
  const massExponent = slots[lighter + SLOT.massExponent] | 0;
  const sizeExponent = engine.bodies.link(slots[lighter + SLOT.body] | 0, BODY.sizeExponent);
  solver.linkages.push(linkage);
  for (let at = 0; at < LINKAGE.stride; at++) rows[linkage + at] = 0;
  const { bias, softness, sweeps } = JOINT_GRADES[gradeOf(engine, lighter)];
  rows[linkage + LINKAGE.joint] = joint;
  rows[linkage + LINKAGE.bias] = bias;
  rows[linkage + LINKAGE.softness] = softness;
  rows[linkage + LINKAGE.sweeps] = sweeps;
  rows[linkage + LINKAGE.massExponent] = massExponent;
  rows[linkage + LINKAGE.sizeExponent] = sizeExponent;
  rows[linkage + LINKAGE.angle] = joints.get(joint, JOINT.angle);
  for (let side = 0; side < 2; side++) {
    const slot = side === 0 ? slotA : slotB;
    rows[linkage + LINKAGE.slotA + side] = slot;
    const ratioBits = (slots[slot + SLOT.massExponent] | 0) - massExponent;
    rows[linkage + LINKAGE.scaleA + side] =
      ratioBits > MOST_RATIO_BITS ? 0 : slots[slot + SLOT.isDynamic] * twoTo(-ratioBits);
    if (slot !== 0) slots[slot + SLOT.isJointed] = 1;
  }
  rewrite(engine, linkage);
  const count = rows[linkage + LINKAGE.rowCount] | 0;
  solver.rowsEnd = linkage + linkageWidth(count);
  for (let row = rowAt(linkage, 0); row < rowAt(linkage, count); row += ROW.stride) {
    const leverChange = rows[row + ROW.isAngular] * (joints.get(joint, JOINT.sizeExponent) - sizeExponent);
    const stored = joints.get(joint, JOINT.impulses + (rows[row + ROW.role] | 0));
    const exponent = joints.get(joint, JOINT.massExponent) - massExponent + leverChange;
    rows[row + ROW.impulse] = Math.sign(stored) * cappedShift(Math.abs(stored), exponent, rows[row + ROW.effort]);
  }
}

function placeEnd(engine: Engine, end: JointEnd, at: number, body: number, slot: number): void {
  const { slots, substepRate } = engine.solver;
  if (slot === 0) {
    end.setAtRest(engine, at, body);
    return;
  }
  divideBy(travel, load(travel, slots, slot + SLOT.velocitySum), substepRate * 0x4_0000);
  add(center, load(center, slots, slot + SLOT.center), travel);
  end.set(engine, at, body, center, loadQuaternion(rotation, slots, slot + SLOT.rotation));
}

/** Writes a joint's rows for the poses that its bodies have now. The impulses stay. */
function rewrite(engine: Engine, linkage: number): void {
  const { joints, solver } = engine;
  const { rows } = solver;
  const joint = rows[linkage + LINKAGE.joint] | 0;
  placeEnd(engine, frames.a, joint + JOINT.anchorA, joints.link(joint, JOINT.bodyA), rows[linkage + LINKAGE.slotA] | 0);
  placeEnd(engine, frames.b, joint + JOINT.anchorB, joints.link(joint, JOINT.bodyB), rows[linkage + LINKAGE.slotB] | 0);
  frames.measureGap();
  if (joints.get(joint, JOINT.type) === HINGE)
    rows[linkage + LINKAGE.angle] = frames.hingeAngle(rows[linkage + LINKAGE.angle]);
  parts.rows = rows;
  parts.slots = solver.slots;
  parts.jointData = joints.data;
  parts.substepRate = solver.substepRate;
  parts.begin(linkage);
  writeRows(parts, frames, joint, rows[linkage + LINKAGE.angle]);
  factorize(rows, linkage);
}

export function warmStartJoints({ linkages, rows, slots }: SolverMemory): void {
  for (let index = 0; index < linkages.length; index++) applyImpulses(rows, linkages.items[index], slots, ROW.impulse);
}

/** Sweeps go forth and back in turn, so that a load travels a chain from either end. */
export function pullJointsTogether({ linkages, rows, slots }: SolverMemory): void {
  for (let sweep = 0, isDone = false; !isDone; sweep++) {
    isDone = true;
    for (let index = 0; index < linkages.length; index++) {
      const linkage = linkages.items[sweep & 1 ? linkages.length - 1 - index : index];
      if (sweep < rows[linkage + LINKAGE.sweeps]) solveLinkage(rows, linkage, slots, true);
      isDone &&= sweep + 1 >= rows[linkage + LINKAGE.sweeps];
    }
  }
}

export function relaxJoints(engine: Engine): void {
  const { linkages, rows, slots } = engine.solver;
  for (let index = 0; index < linkages.length; index++) {
    const linkage = linkages.items[index];
    rewrite(engine, linkage);
    solveLinkage(rows, linkage, slots, false);
    for (let row = rowAt(linkage, 0); row < rowAt(linkage, rows[linkage + LINKAGE.rowCount] | 0); row += ROW.stride) {
      const sum = linkage + (rows[row + ROW.isAngular] === 0 ? LINKAGE.force : LINKAGE.torque);
      const impulse = shift(rows[row + ROW.impulse], twoTo(FIXED_BITS - JOINT_IMPULSE_BITS));
      store(rows, sum, moveAlong(center, load(center, rows, sum), load(travel, rows, row + ROW.direction), impulse));
    }
  }
}

export function storeJoints(engine: Engine): void {
  const { linkages, rows } = engine.solver;
  for (let index = 0; index < linkages.length; index++) {
    const linkage = linkages.items[index];
    const joint = rows[linkage + LINKAGE.joint] | 0;
    const data = engine.joints.edit(joint);
    data[joint + JOINT.massExponent] = rows[linkage + LINKAGE.massExponent];
    data[joint + JOINT.sizeExponent] = rows[linkage + LINKAGE.sizeExponent];
    data[joint + JOINT.angle] = clamp(rows[linkage + LINKAGE.angle], -twoTo(51), twoTo(51));
    data[joint + JOINT.force] = length(load(center, rows, linkage + LINKAGE.force));
    data[joint + JOINT.torque] = length(load(center, rows, linkage + LINKAGE.torque));
    for (let role = 0; role < ROLE_COUNT; role++) data[joint + JOINT.impulses + role] = 0;
    for (let row = rowAt(linkage, 0); row < rowAt(linkage, rows[linkage + LINKAGE.rowCount] | 0); row += ROW.stride) {
      data[joint + JOINT.impulses + (rows[row + ROW.role] | 0)] = rows[row + ROW.impulse];
      if (isDriving(rows, row)) keepAwake(engine, linkage);
    }
  }
}

function isDriving(rows: Float64Array, row: number): boolean {
  const isMotor = rows[row + ROW.kind] === DRIVE && rows[row + ROW.role] < SPRING_ROLE;
  return (
    isMotor && Math.abs(rows[row + ROW.low]) > LEAST_DRIVE && Math.abs(rows[row + ROW.impulse]) < rows[row + ROW.effort]
  );
}

function keepAwake({ solver: { rows, slots }, bodies }: Engine, linkage: number): void {
  for (let side = 0; side < 2; side++) {
    const slot = rows[linkage + LINKAGE.slotA + side] | 0;
    if (slots[slot + SLOT.isDynamic] !== 0) bodies.set(slots[slot + SLOT.body] | 0, BODY.restTicks, 0);
  }
}

/** The power of two that turns a joint's `force` or `torque` column, times the tick rate, into N or N·m. */
export function reactionExponent({ joints }: Engine, joint: number, column: number): number {
  const lever = column === JOINT.torque ? joints.get(joint, JOINT.sizeExponent) : 0;
  return joints.get(joint, JOINT.massExponent) - MASS_BITS - FIXED_BITS + lever;
}

function isOverloaded(engine: Engine, joint: number, column: number, strengthColumn: number): boolean {
  const { joints } = engine;
  const exponent = joints.get(joint, strengthColumn + 1) - reactionExponent(engine, joint, column);
  return (
    joints.get(joint, column) >
    cappedShift(divide(joints.get(joint, strengthColumn), engine.tickRate), exponent, twoTo(50))
  );
}

/** Disables each joint that bore more in this step than it can. Call this once the bodies have moved. */
export function breakJoints(engine: Engine): void {
  const { linkages, rows } = engine.solver;
  const { joints, events } = engine;
  for (let index = 0; index < linkages.length; index++) {
    const joint = rows[linkages.items[index] + LINKAGE.joint] | 0;
    if (
      !isOverloaded(engine, joint, JOINT.force, JOINT.breakForce) &&
      !isOverloaded(engine, joint, JOINT.torque, JOINT.breakTorque)
    )
      continue;
    const event = addEvent(engine, JOINT_BREAK, joints.link(joint, JOINT.bodyA), joints.link(joint, JOINT.bodyB));
    events.set(event, EVENT.joint, joints.get(joint, JOINT.id));
    setJointEnabled(engine, joint, false);
  }
}
