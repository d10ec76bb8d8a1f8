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
import { lighterBody, SOLVER_BODY, solverBodyOf } from '../solver-body.js';
import type { SolverMemory } from '../solver-memory.js';
import { cappedShift } from './arithmetic.js';
import { solveEquations } from './block-solver.js';
import { bodyPoseOf, updateBodyPoses } from './body-poses.js';
import { EquationWriter } from './equation-writer.js';
import { constraintWidth, factorize } from './factorize.js';
import { JointFrames } from './frames.js';
import { gradeOf } from './joint-islands.js';
import {
  BODY_POSE,
  DRIVE,
  EQUATION,
  equationAt,
  JOINT_CONSTRAINT,
  MAX_ARM,
  MAX_EQUATIONS,
  POINT_CONSTRAINT,
} from './layout.js';
import { setJointEnabled } from './lifecycle.js';
import { fitsPointConstraint, MAX_POINT_IMPULSE, preparePoint, solvePoint } from './point-constraint.js';
import { writeEquations } from './types.js';

/** m/s, with 20 fractional bits. A motor that aims for more, and is not stalled, keeps its bodies awake. */
const MIN_DRIVE = 64;

/** A body that is a thousand million times the heavier does not feel the joint. */
const MAX_RATIO_BITS = 30;

/** A power of two. */
const ITERATIONS_EACH_WAY = 4;

const frames = new JointFrames();
const writer = new EquationWriter();
const arm = new Vector();
const center = new Vector();
const direction = new Vector();
const sum = new Vector();
const rotation = new Quaternion();

export function prepareJoints(engine: Engine): void {
  const { joints, solver } = engine;
  const active = engine.activeJoints.current();
  for (let index = 0; index < active.length; index++) {
    const joint = active.items[index];
    const bodyA = solverBodyOf(engine, joints.link(joint, JOINT.bodyA));
    const bodyB = solverBodyOf(engine, joints.link(joint, JOINT.bodyB));
    if (solver.solverBodies[bodyA + SOLVER_BODY.isDynamic] + solver.solverBodies[bodyB + SOLVER_BODY.isDynamic] > 0)
      prepareJoint(engine, joint, bodyA, bodyB);
  }
}

function prepareJoint(engine: Engine, joint: number, bodyA: number, bodyB: number): void {
  const { joints, solver } = engine;
  const constraint = writeHeader(engine, joint, bodyA, bodyB);
  const { records, solverBodies } = solver;
  const isPointConstraint = fitsPointConstraint(records, constraint, solverBodies, joints.data);
  records[constraint + JOINT_CONSTRAINT.isPointConstraint] = isPointConstraint ? 1 : 0;
  rewrite(engine, constraint);
  const count = records[constraint + JOINT_CONSTRAINT.equationCount] | 0;
  solver.recordsEnd = constraint + (isPointConstraint ? POINT_CONSTRAINT.stride : constraintWidth(count));
  solver.jointConstraints.push(constraint);
  const massChange = joints.link(joint, JOINT.massExponent) - (records[constraint + JOINT_CONSTRAINT.massExponent] | 0);
  const leverChange =
    joints.link(joint, JOINT.sizeExponent) - (records[constraint + JOINT_CONSTRAINT.sizeExponent] | 0);
  for (let axis = 0; axis < 3 && isPointConstraint; axis++) {
    const stored = joints.data[joint + JOINT.impulses + axis];
    records[constraint + POINT_CONSTRAINT.impulse + axis] = carriedOver(stored, massChange, MAX_POINT_IMPULSE);
  }
  for (
    let equation = equationAt(constraint, 0);
    equation < equationAt(constraint, count);
    equation += EQUATION.stride
  ) {
    const stored = joints.data[joint + JOINT.impulses + (records[equation + EQUATION.role] | 0)];
    const exponent = records[equation + EQUATION.isAngular] === 0 ? massChange : massChange + leverChange;
    records[equation + EQUATION.impulse] = carriedOver(stored, exponent, records[equation + EQUATION.maxImpulse]);
  }
}

/** @inline */
function carriedOver(impulse: number, exponent: number, max: number): number {
  return Math.sign(impulse) * cappedShift(Math.abs(impulse), exponent, max);
}

/** Claims room for the widest joint, and returns where it starts. */
function writeHeader(engine: Engine, joint: number, bodyA: number, bodyB: number): number {
  const { joints, solver } = engine;
  const poseA = bodyPoseOf(engine, joints.link(joint, JOINT.bodyA), bodyA);
  const poseB = bodyPoseOf(engine, joints.link(joint, JOINT.bodyB), bodyB);
  const constraint = solver.claim(constraintWidth(MAX_EQUATIONS));
  const { records, solverBodies } = solver;
  const lighter = lighterBody(solverBodies, bodyA, bodyB);
  const massExponent = solverBodies[lighter + SOLVER_BODY.massExponent] | 0;
  for (let at = 0; at < JOINT_CONSTRAINT.stride; at++) records[constraint + at] = 0;
  const jointIsland = solverBodies[lighter + SOLVER_BODY.jointIsland] | 0;
  const { biasRate, softness, iterations } = JOINT_GRADES[gradeOf(solverBodies, jointIsland)];
  records[constraint + JOINT_CONSTRAINT.joint] = joint;
  records[constraint + JOINT_CONSTRAINT.jointIsland] = jointIsland;
  records[constraint + JOINT_CONSTRAINT.biasRate] = biasRate;
  records[constraint + JOINT_CONSTRAINT.softness] = softness;
  records[constraint + JOINT_CONSTRAINT.iterations] = iterations;
  records[constraint + JOINT_CONSTRAINT.massExponent] = massExponent;
  records[constraint + JOINT_CONSTRAINT.angle] = joints.get(joint, JOINT.angle);
  for (let side = 0; side < 2; side++) {
    const body = side === 0 ? bodyA : bodyB;
    records[constraint + JOINT_CONSTRAINT.bodyA + side] = body;
    const ratioBits = (solverBodies[body + SOLVER_BODY.massExponent] | 0) - massExponent;
    records[constraint + JOINT_CONSTRAINT.scaleA + side] =
      ratioBits > MAX_RATIO_BITS ? 0 : solverBodies[body + SOLVER_BODY.isDynamic] * twoTo(-ratioBits);
    records[constraint + JOINT_CONSTRAINT.bodyPoses + side] = side === 0 ? poseA : poseB;
    load(arm, joints.data, joint + (side === 0 ? JOINT.anchorA : JOINT.anchorB));
    load(center, engine.bodies.data, joints.link(joint, JOINT.bodyA + side) + BODY.totalCenter);
    store(records, constraint + JOINT_CONSTRAINT.localArms + 3 * side, subtract(arm, arm, center));
  }
  records[constraint + JOINT_CONSTRAINT.sizeExponent] = leverExponent(
    records,
    constraint,
    solverBodies,
    lighter === bodyA ? 0 : 1,
  );
  return constraint;
}

/**
 * Angles are taken at a lever as long as the lighter body, or as its arm, so that a turn about the joint has a coupling
 * near 1. For a much smaller body at the other end, the lever is cut to what its rows can hold.
 */
function leverExponent(
  records: Float64Array,
  constraint: number,
  solverBodies: Float64Array,
  lighterSide: number,
): number {
  const size =
    FIXED_ONE / solverBodies[(records[constraint + JOINT_CONSTRAINT.bodyA + lighterSide] | 0) + SOLVER_BODY.sizeScale];
  let lever = Math.max(
    size,
    largestComponent(load(arm, records, constraint + JOINT_CONSTRAINT.localArms + 3 * lighterSide)),
  );
  for (let side = 0; side < 2; side++) {
    const body = records[constraint + JOINT_CONSTRAINT.bodyA + side] | 0;
    if (body !== 0) lever = Math.min(lever, MAX_ARM * solverBodies[body + SOLVER_BODY.gyrationRadius]);
  }
  return bitLength(lever) - 1 - FIXED_BITS;
}

/** Writes a joint again for the poses that its bodies have now. The impulses stay. */
function rewrite(engine: Engine, constraint: number): void {
  const { records } = engine.solver;
  frames.a.follow(records, constraint, 0);
  frames.b.follow(records, constraint, 1);
  frames.measureGap();
  if (records[constraint + JOINT_CONSTRAINT.isPointConstraint] !== 0) preparePoint(engine.solver, constraint, frames);
  else rewriteEquations(engine, constraint);
}

function rewriteEquations({ joints, solver }: Engine, constraint: number): void {
  const { records } = solver;
  const joint = records[constraint + JOINT_CONSTRAINT.joint] | 0;
  const type = joints.link(joint, JOINT.type);
  if (type !== DISTANCE || isZero(frames.gap)) {
    loadQuaternion(rotation, records, (records[constraint + JOINT_CONSTRAINT.bodyPoses] | 0) + BODY_POSE.rotation);
    frames.a.orient(joints.data, joint + JOINT.anchorA, rotation);
    loadQuaternion(rotation, records, (records[constraint + JOINT_CONSTRAINT.bodyPoses + 1] | 0) + BODY_POSE.rotation);
    frames.b.orient(joints.data, joint + JOINT.anchorB, rotation);
  }
  if (type === HINGE)
    records[constraint + JOINT_CONSTRAINT.angle] = frames.hingeAngle(records[constraint + JOINT_CONSTRAINT.angle]);
  writer.records = records;
  writer.solverBodies = solver.solverBodies;
  writer.jointData = joints.data;
  writer.substepRate = solver.substepRate;
  writer.begin(constraint);
  writeEquations(writer, frames, joint, records[constraint + JOINT_CONSTRAINT.angle]);
  factorize(records, constraint);
}

export function solveJoint(
  records: Float64Array,
  constraint: number,
  solverBodies: Float64Array,
  useBias: boolean,
): void {
  if (records[constraint + JOINT_CONSTRAINT.isPointConstraint] !== 0)
    solvePoint(records, constraint, solverBodies, useBias);
  else solveEquations(records, constraint, solverBodies, useBias);
}

/**
 * Sweeps go forth and back, so that a load travels a chain from either end. They turn seldom, since a turn solves the end
 * joint twice running, to no effect: a chain of two joints would get half its sweeps, too few to keep its spring steady.
 */
export function solveJoints({ jointConstraints, records, solverBodies }: SolverMemory): void {
  for (let iteration = 0, isDone = false; !isDone; iteration++) {
    isDone = true;
    for (let index = 0; index < jointConstraints.length; index++) {
      const constraint =
        jointConstraints.items[iteration & ITERATIONS_EACH_WAY ? jointConstraints.length - 1 - index : index];
      if (iteration < records[constraint + JOINT_CONSTRAINT.iterations])
        solveJoint(records, constraint, solverBodies, true);
      isDone &&= iteration + 1 >= records[constraint + JOINT_CONSTRAINT.iterations];
    }
  }
}

export function relaxJoints(engine: Engine): void {
  const { jointConstraints, records, solverBodies } = engine.solver;
  if (jointConstraints.length > 0) updateBodyPoses(engine);
  for (let index = 0; index < jointConstraints.length; index++) {
    const constraint = jointConstraints.items[index];
    rewrite(engine, constraint);
    solveJoint(records, constraint, solverBodies, false);
    addReaction(records, constraint);
  }
}

/** Adds this sub-step's impulses to the joint's force and torque. */
function addReaction(records: Float64Array, constraint: number): void {
  const scale = twoTo(FIXED_BITS - JOINT_IMPULSE_BITS);
  for (let axis = 0; axis < 3 && records[constraint + JOINT_CONSTRAINT.isPointConstraint] !== 0; axis++)
    records[constraint + JOINT_CONSTRAINT.force + axis] += shift(
      records[constraint + POINT_CONSTRAINT.impulse + axis],
      scale,
    );
  for (
    let equation = equationAt(constraint, 0);
    equation < equationAt(constraint, records[constraint + JOINT_CONSTRAINT.equationCount] | 0);
    equation += EQUATION.stride
  ) {
    const at =
      constraint + (records[equation + EQUATION.isAngular] === 0 ? JOINT_CONSTRAINT.force : JOINT_CONSTRAINT.torque);
    load(direction, records, equation + EQUATION.direction);
    store(
      records,
      at,
      moveAlong(sum, load(sum, records, at), direction, shift(records[equation + EQUATION.impulse], scale)),
    );
  }
}

export function storeJoints(engine: Engine): void {
  const { jointConstraints, records } = engine.solver;
  writer.records = writer.solverBodies = writer.jointData = NO_NUMBERS;
  for (let index = 0; index < jointConstraints.length; index++) {
    const constraint = jointConstraints.items[index];
    const joint = records[constraint + JOINT_CONSTRAINT.joint] | 0;
    const data = engine.joints.edit(joint);
    data[joint + JOINT.massExponent] = records[constraint + JOINT_CONSTRAINT.massExponent];
    data[joint + JOINT.sizeExponent] = records[constraint + JOINT_CONSTRAINT.sizeExponent];
    data[joint + JOINT.angle] = clamp(records[constraint + JOINT_CONSTRAINT.angle], -twoTo(51), twoTo(51));
    data[joint + JOINT.force] = length(load(sum, records, constraint + JOINT_CONSTRAINT.force));
    data[joint + JOINT.torque] = length(load(sum, records, constraint + JOINT_CONSTRAINT.torque));
    for (let role = 0; role < ROLE_COUNT; role++) data[joint + JOINT.impulses + role] = 0;
    for (let axis = 0; axis < 3 && records[constraint + JOINT_CONSTRAINT.isPointConstraint] !== 0; axis++)
      data[joint + JOINT.impulses + axis] = records[constraint + POINT_CONSTRAINT.impulse + axis];
    for (
      let equation = equationAt(constraint, 0);
      equation < equationAt(constraint, records[constraint + JOINT_CONSTRAINT.equationCount] | 0);
      equation += EQUATION.stride
    ) {
      data[joint + JOINT.impulses + (records[equation + EQUATION.role] | 0)] = records[equation + EQUATION.impulse];
      if (isDriving(records, equation)) keepAwake(engine, constraint);
    }
  }
}

function isDriving(records: Float64Array, equation: number): boolean {
  const isMotor = records[equation + EQUATION.kind] === DRIVE && records[equation + EQUATION.role] < SPRING_ROLE;
  return (
    isMotor &&
    Math.abs(records[equation + EQUATION.low]) > MIN_DRIVE &&
    Math.abs(records[equation + EQUATION.impulse]) < records[equation + EQUATION.maxImpulse]
  );
}

function keepAwake({ solver: { records, solverBodies }, bodies }: Engine, constraint: number): void {
  for (let side = 0; side < 2; side++) {
    const body = records[constraint + JOINT_CONSTRAINT.bodyA + side] | 0;
    if (solverBodies[body + SOLVER_BODY.isDynamic] !== 0)
      bodies.set(solverBodies[body + SOLVER_BODY.root] | 0, BODY.restTicks, 0);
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
  const { jointConstraints, records } = engine.solver;
  const { joints, events } = engine;
  for (let index = 0; index < jointConstraints.length; index++) {
    const joint = records[jointConstraints.items[index] + JOINT_CONSTRAINT.joint] | 0;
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
