// The joints' part in a solve. Unlike a contact's, their rows are written again after every sub-step.

import { loadQuaternion, Quaternion } from '../../../fixed/quaternion.js';
import { bitLength, clamp, FIXED_ONE, shift, twoTo } from '../../../fixed/rounding.js';
import { isZero, largestComponent, length, load, moveAlong, store, subtract, Vector } from '../../../fixed/vector.js';
import { divide } from '../../../fixed/wide.js';
import { NO_NUMBERS } from '../../../state/arrays.js';
import { FIXED_BITS, JOINT_GRADES, MASS_BITS } from '../../constants.js';
import type { Engine } from '../../engine.js';
import { addEvent, JOINT_BREAK } from '../../events.js';
import { DISTANCE, HINGE, JOINT, JOINT_IMPULSE_BITS, ROLE_COUNT, SPRING_ROLE } from '../../joint-table.js';
import { BODY, EVENT } from '../../tables.js';
import { lighterSlot, SLOT, slotOf } from '../solver-body.js';
import type { SolverMemory } from '../solver-memory.js';
import { cappedShift } from './arithmetic.js';
import { solveLinkage } from './block-solver.js';
import { followSlots, placementOf } from './body-poses.js';
import { JointParts } from './equation-writer.js';
import { factorize, linkageWidth } from './factorize.js';
import { JointFrames } from './frames.js';
import { gradeOf } from './joint-islands.js';
import { DRIVE, LINKAGE, MAX_ARM, MAX_ROWS, PIVOT, PLACEMENT, ROW, rowAt } from './layout.js';
import { setJointEnabled } from './lifecycle.js';
import { fitsPivot, MAX_PIVOT_IMPULSE, solvePivot, writePivot } from './point-constraint.js';
import { writeRows } from './types.js';

/** m/s, with 20 fractional bits. A motor that aims for more, and is not stalled, keeps its bodies awake. */
const MIN_DRIVE = 64;

/** A body that is a thousand million times the heavier does not feel the joint. */
const MAX_RATIO_BITS = 30;

/** A power of two. */
const SWEEPS_EACH_WAY = 4;

const frames = new JointFrames();
const parts = new JointParts();
const arm = new Vector();
const center = new Vector();
const direction = new Vector();
const sum = new Vector();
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
  const linkage = writeHeader(engine, joint, slotA, slotB);
  const { rows, slots } = solver;
  const isPivot = fitsPivot(rows, linkage, slots, joints.data);
  rows[linkage + LINKAGE.isPivot] = isPivot ? 1 : 0;
  rewrite(engine, linkage);
  const count = rows[linkage + LINKAGE.rowCount] | 0;
  solver.rowsEnd = linkage + (isPivot ? PIVOT.stride : linkageWidth(count));
  solver.linkages.push(linkage);
  const massChange = joints.link(joint, JOINT.massExponent) - (rows[linkage + LINKAGE.massExponent] | 0);
  const leverChange = joints.link(joint, JOINT.sizeExponent) - (rows[linkage + LINKAGE.sizeExponent] | 0);
  for (let axis = 0; axis < 3 && isPivot; axis++) {
    const stored = joints.data[joint + JOINT.impulses + axis];
    rows[linkage + PIVOT.impulse + axis] = carriedOver(stored, massChange, MAX_PIVOT_IMPULSE);
  }
  for (let row = rowAt(linkage, 0); row < rowAt(linkage, count); row += ROW.stride) {
    const stored = joints.data[joint + JOINT.impulses + (rows[row + ROW.role] | 0)];
    const exponent = rows[row + ROW.isAngular] === 0 ? massChange : massChange + leverChange;
    rows[row + ROW.impulse] = carriedOver(stored, exponent, rows[row + ROW.effort]);
  }
}

/** @inline */
function carriedOver(impulse: number, exponent: number, most: number): number {
  return Math.sign(impulse) * cappedShift(Math.abs(impulse), exponent, most);
}

/** Claims room for the widest joint, and returns where it starts. */
function writeHeader(engine: Engine, joint: number, slotA: number, slotB: number): number {
  const { joints, solver } = engine;
  const placementA = placementOf(engine, joints.link(joint, JOINT.bodyA), slotA);
  const placementB = placementOf(engine, joints.link(joint, JOINT.bodyB), slotB);
  const linkage = solver.claim(linkageWidth(MAX_ROWS));
  const { rows, slots } = solver;
  const lighter = lighterSlot(slots, slotA, slotB);
  const massExponent = slots[lighter + SLOT.massExponent] | 0;
  for (let at = 0; at < LINKAGE.stride; at++) rows[linkage + at] = 0;
  const assembly = slots[lighter + SLOT.assembly] | 0;
  const { bias, softness, sweeps } = JOINT_GRADES[gradeOf(slots, assembly)];
  rows[linkage + LINKAGE.joint] = joint;
  rows[linkage + LINKAGE.assembly] = assembly;
  rows[linkage + LINKAGE.bias] = bias;
  rows[linkage + LINKAGE.softness] = softness;
  rows[linkage + LINKAGE.sweeps] = sweeps;
  rows[linkage + LINKAGE.massExponent] = massExponent;
  rows[linkage + LINKAGE.angle] = joints.get(joint, JOINT.angle);
  for (let side = 0; side < 2; side++) {
    const slot = side === 0 ? slotA : slotB;
    rows[linkage + LINKAGE.slotA + side] = slot;
    const ratioBits = (slots[slot + SLOT.massExponent] | 0) - massExponent;
    rows[linkage + LINKAGE.scaleA + side] =
      ratioBits > MAX_RATIO_BITS ? 0 : slots[slot + SLOT.isDynamic] * twoTo(-ratioBits);
    rows[linkage + LINKAGE.placements + side] = side === 0 ? placementA : placementB;
    load(arm, joints.data, joint + (side === 0 ? JOINT.anchorA : JOINT.anchorB));
    load(center, engine.bodies.data, joints.link(joint, JOINT.bodyA + side) + BODY.totalCenter);
    store(rows, linkage + LINKAGE.localArms + 3 * side, subtract(arm, arm, center));
  }
  rows[linkage + LINKAGE.sizeExponent] = leverExponent(rows, linkage, slots, lighter === slotA ? 0 : 1);
  return linkage;
}

/**
 * Angles are taken at a lever as long as the lighter body, or as its arm, so that a turn about the joint has a coupling
 * near 1. For a much smaller body at the other end, the lever is cut to what its rows can hold.
 */
function leverExponent(rows: Float64Array, linkage: number, slots: Float64Array, lighterSide: number): number {
  const size = FIXED_ONE / slots[(rows[linkage + LINKAGE.slotA + lighterSide] | 0) + SLOT.sizeScale];
  let lever = Math.max(size, largestComponent(load(arm, rows, linkage + LINKAGE.localArms + 3 * lighterSide)));
  for (let side = 0; side < 2; side++) {
    const slot = rows[linkage + LINKAGE.slotA + side] | 0;
    if (slot !== 0) lever = Math.min(lever, MAX_ARM * slots[slot + SLOT.gyrationRadius]);
  }
  return bitLength(lever) - 1 - FIXED_BITS;
}

/** Writes a joint again for the poses that its bodies have now. The impulses stay. */
function rewrite(engine: Engine, linkage: number): void {
  const { rows } = engine.solver;
  frames.a.follow(rows, linkage, 0);
  frames.b.follow(rows, linkage, 1);
  frames.measureGap();
  if (rows[linkage + LINKAGE.isPivot] !== 0) writePivot(engine.solver, linkage, frames);
  else rewriteRows(engine, linkage);
}

function rewriteRows({ joints, solver }: Engine, linkage: number): void {
  const { rows } = solver;
  const joint = rows[linkage + LINKAGE.joint] | 0;
  const type = joints.link(joint, JOINT.type);
  if (type !== DISTANCE || isZero(frames.gap)) {
    loadQuaternion(rotation, rows, (rows[linkage + LINKAGE.placements] | 0) + PLACEMENT.rotation);
    frames.a.orient(joints.data, joint + JOINT.anchorA, rotation);
    loadQuaternion(rotation, rows, (rows[linkage + LINKAGE.placements + 1] | 0) + PLACEMENT.rotation);
    frames.b.orient(joints.data, joint + JOINT.anchorB, rotation);
  }
  if (type === HINGE) rows[linkage + LINKAGE.angle] = frames.hingeAngle(rows[linkage + LINKAGE.angle]);
  parts.rows = rows;
  parts.slots = solver.slots;
  parts.jointData = joints.data;
  parts.substepRate = solver.substepRate;
  parts.begin(linkage);
  writeRows(parts, frames, joint, rows[linkage + LINKAGE.angle]);
  factorize(rows, linkage);
}

export function solveJoint(rows: Float64Array, linkage: number, slots: Float64Array, pullsBack: boolean): void {
  if (rows[linkage + LINKAGE.isPivot] !== 0) solvePivot(rows, linkage, slots, pullsBack);
  else solveLinkage(rows, linkage, slots, pullsBack);
}

/**
 * Sweeps go forth and back, so that a load travels a chain from either end. They turn seldom, since a turn solves the end
 * joint twice running, to no effect: a chain of two joints would get half its sweeps, too few to keep its spring steady.
 */
export function pullJointsTogether({ linkages, rows, slots }: SolverMemory): void {
  for (let sweep = 0, isDone = false; !isDone; sweep++) {
    isDone = true;
    for (let index = 0; index < linkages.length; index++) {
      const linkage = linkages.items[sweep & SWEEPS_EACH_WAY ? linkages.length - 1 - index : index];
      if (sweep < rows[linkage + LINKAGE.sweeps]) solveJoint(rows, linkage, slots, true);
      isDone &&= sweep + 1 >= rows[linkage + LINKAGE.sweeps];
    }
  }
}

export function relaxJoints(engine: Engine): void {
  const { linkages, rows, slots } = engine.solver;
  if (linkages.length > 0) followSlots(engine);
  for (let index = 0; index < linkages.length; index++) {
    const linkage = linkages.items[index];
    rewrite(engine, linkage);
    solveJoint(rows, linkage, slots, false);
    addReaction(rows, linkage);
  }
}

/** Adds this sub-step's impulses to the joint's force and torque. */
function addReaction(rows: Float64Array, linkage: number): void {
  const scale = twoTo(FIXED_BITS - JOINT_IMPULSE_BITS);
  for (let axis = 0; axis < 3 && rows[linkage + LINKAGE.isPivot] !== 0; axis++)
    rows[linkage + LINKAGE.force + axis] += shift(rows[linkage + PIVOT.impulse + axis], scale);
  for (let row = rowAt(linkage, 0); row < rowAt(linkage, rows[linkage + LINKAGE.rowCount] | 0); row += ROW.stride) {
    const at = linkage + (rows[row + ROW.isAngular] === 0 ? LINKAGE.force : LINKAGE.torque);
    load(direction, rows, row + ROW.direction);
    store(rows, at, moveAlong(sum, load(sum, rows, at), direction, shift(rows[row + ROW.impulse], scale)));
  }
}

export function storeJoints(engine: Engine): void {
  const { linkages, rows } = engine.solver;
  parts.rows = parts.slots = parts.jointData = NO_NUMBERS;
  for (let index = 0; index < linkages.length; index++) {
    const linkage = linkages.items[index];
    const joint = rows[linkage + LINKAGE.joint] | 0;
    const data = engine.joints.edit(joint);
    data[joint + JOINT.massExponent] = rows[linkage + LINKAGE.massExponent];
    data[joint + JOINT.sizeExponent] = rows[linkage + LINKAGE.sizeExponent];
    data[joint + JOINT.angle] = clamp(rows[linkage + LINKAGE.angle], -twoTo(51), twoTo(51));
    data[joint + JOINT.force] = length(load(sum, rows, linkage + LINKAGE.force));
    data[joint + JOINT.torque] = length(load(sum, rows, linkage + LINKAGE.torque));
    for (let role = 0; role < ROLE_COUNT; role++) data[joint + JOINT.impulses + role] = 0;
    for (let axis = 0; axis < 3 && rows[linkage + LINKAGE.isPivot] !== 0; axis++)
      data[joint + JOINT.impulses + axis] = rows[linkage + PIVOT.impulse + axis];
    for (let row = rowAt(linkage, 0); row < rowAt(linkage, rows[linkage + LINKAGE.rowCount] | 0); row += ROW.stride) {
      data[joint + JOINT.impulses + (rows[row + ROW.role] | 0)] = rows[row + ROW.impulse];
      if (isDriving(rows, row)) keepAwake(engine, linkage);
    }
  }
}

function isDriving(rows: Float64Array, row: number): boolean {
  const isMotor = rows[row + ROW.kind] === DRIVE && rows[row + ROW.role] < SPRING_ROLE;
  return (
    isMotor && Math.abs(rows[row + ROW.low]) > MIN_DRIVE && Math.abs(rows[row + ROW.impulse]) < rows[row + ROW.effort]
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
