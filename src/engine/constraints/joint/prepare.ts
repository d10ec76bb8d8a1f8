// Turns each active joint into a joint constraint. Unlike a contact's, its J and K are written again after every sub-step.

import { rotate, setAxes } from '../../../fixed/pose.js';
import { loadQuaternion, Quaternion } from '../../../fixed/quaternion.js';
import { bitLength, clamp, FIXED_ONE, nearest, twoTo } from '../../../fixed/rounding.js';
import {
  add,
  capLength,
  isZero,
  largestComponent,
  length,
  load,
  set,
  shiftBy,
  store,
  subtract,
  Vector,
  ZERO,
} from '../../../fixed/vector.js';
import { IntList } from '../../../state/arrays.js';
import { joinIslands } from '../../bodies/islands.js';
import { FIXED_BITS, JOINT_SPRING } from '../../constants.js';
import type { Engine } from '../../engine.js';
import type { JointTypeCode } from '../../joint-table.js';
import { JOINT, JOINT_TYPE } from '../../joint-table.js';
import type { JointRow } from '../../tables.js';
import { BODY } from '../../tables.js';
import type { SolverBodyRow } from '../solver-body.js';
import { bodySize, lighterBody, SOLVER_BODY } from '../solver-body.js';
import type { SolverMemory } from '../solver-memory.js';
import { halveImpulses } from './block-solver.js';
import { bridgedGap, chooseCommonPoint } from './common-point.js';
import { EquationWriter } from './equation-writer.js';
import { slidesOnA, writeEquations } from './equations.js';
import { factorize } from './factorize.js';
import { addAnchorOffset, anchorOffsetOf, locksRotation, slidesOnB } from './far-anchors.js';
import { JointFrames } from './frames.js';
import { addGeometricStiffness, finishJointIslands } from './joint-islands.js';
import { jointedBodyOf, updatePoses } from './jointed-bodies.js';
import {
  EQUATION,
  equationAt,
  equationsEnd,
  HEADER_WIDTH,
  JOINT_CONSTRAINT,
  JOINTED_BODY,
  MAX_ARM,
  MAX_EQUATIONS,
} from './layout.js';
import { writePointBlocks } from './point-blocks.js';
import { MAX_POINT_IMPULSE, updatePoints } from './point-constraint.js';

/** A body that is a thousand million times the heavier does not feel the joint. */
const MAX_RATIO_BITS = 30;

const frames = new JointFrames();
const writer = new EquationWriter();
const arm = new Vector();
const center = new Vector();
const rotation = new Quaternion();
/** A spring makes energy of any error that a later joint leaves it, so the joints that have one are solved last. */
const sprung = new IntList();

export function beginJoints({ jointBatch }: SolverMemory): void {
  jointBatch.bodies.length = jointBatch.anisotropic.length = jointBatch.islands.length = 0;
  jointBatch.general.length = jointBatch.points.length = sprung.length = 0;
  jointBatch.schedule.clear();
}

/** Writes a joint's header, and tells its bodies of it. */
export function addJoint(engine: Engine, joint: JointRow, bodyA: SolverBodyRow, bodyB: SolverBodyRow): void {
  const { joints, bodies, solver } = engine;
  const jointedA = jointedBodyOf(engine, joints.link(joint, JOINT.bodyA), bodyA, joint + JOINT.anchorA);
  const jointedB = jointedBodyOf(engine, joints.link(joint, JOINT.bodyB), bodyB, joint + JOINT.anchorB);
  const constraint = solver.claim(HEADER_WIDTH);
  const { records, solverBodies } = solver;
  const massExponent = solverBodies[lighterBody(solverBodies, bodyA, bodyB) + SOLVER_BODY.massExponent] | 0;
  let isPoint = isPlainBall(joints.data, joint);
  let dynamicCount = 0;
  for (let side = 0; side < 2; side++) {
    const body = side === 0 ? bodyA : bodyB;
    const jointed = side === 0 ? jointedA : jointedB;
    const isDynamic = solverBodies[body + SOLVER_BODY.isDynamic];
    const ratioBits = (solverBodies[body + SOLVER_BODY.massExponent] | 0) - massExponent;
    records[constraint + JOINT_CONSTRAINT.bodyA + side] = body;
    records[constraint + JOINT_CONSTRAINT.jointedBodies + side] = jointed;
    records[constraint + JOINT_CONSTRAINT.scaleA + side] =
      ratioBits > MAX_RATIO_BITS ? 0 : isDynamic * twoTo(-ratioBits);
    load(arm, joints.data, joint + (side === 0 ? JOINT.anchorA : JOINT.anchorB));
    subtract(arm, arm, load(center, bodies.data, joints.link(joint, JOINT.bodyA + side) + BODY.totalCenter));
    if (body === 0) set(arm, 0, 0, 0);
    if (locksRotation(joints.get(joint, JOINT.type))) addAnchorOffset(arm, engine, joint, side);
    store(records, constraint + JOINT_CONSTRAINT.localArms + 3 * side, arm);
    const reach = length(arm);
    isPoint &&= reach <= records[jointed + JOINTED_BODY.maxPointArm];
    if (isDynamic === 0) continue;
    dynamicCount++;
    records[constraint + JOINT_CONSTRAINT.dynamicBody] = jointed;
    solverBodies[body + SOLVER_BODY.jointCount]++;
    addGeometricStiffness(engine, joint, jointed, arm, reach);
  }
  if (dynamicCount === 2) joinIslands(bodies.data, joints.link(joint, JOINT.bodyB), joints.link(joint, JOINT.bodyA));
  records[constraint + JOINT_CONSTRAINT.joint] = joint;
  records[constraint + JOINT_CONSTRAINT.massExponent] = massExponent;
  records[constraint + JOINT_CONSTRAINT.level] = solver.level;
  records[constraint + JOINT_CONSTRAINT.joinedAt] = 0;
  chooseCommonPoint(solver, constraint);
  solver.jointConstraints.push(constraint);
  if (isPoint) addPoint(engine, constraint, bodyA, bodyB);
  else
    (joints.get(joint, JOINT.springHertz) === 0 ? solver.jointBatch.general : sprung).push(
      solver.jointConstraints.length - 1,
    );
}

function addPoint(engine: Engine, constraint: number, bodyA: SolverBodyRow, bodyB: SolverBodyRow): void {
  const { records, solverBodies, jointBatch } = engine.solver;
  const stored = (records[constraint + JOINT_CONSTRAINT.joint] | 0) + JOINT.impulses;
  const exponent = carryExponent(engine, constraint);
  for (let axis = 0; axis < 3; axis++)
    records[constraint + JOINT_CONSTRAINT.pointImpulse + axis] = carriedOver(
      engine.joints.data[stored + axis],
      exponent,
      MAX_POINT_IMPULSE,
    );
  linkToBodies(engine.solver, constraint);
  jointBatch.schedule.add(solverBodies, SOLVER_BODY.jointDepth, bodyA, bodyB, 0);
  jointBatch.points.push(constraint);
}

function linkToBodies({ records, solverBodies }: SolverMemory, constraint: number): void {
  for (let side = 0; side < 2; side++) {
    const body: SolverBodyRow = records[constraint + JOINT_CONSTRAINT.bodyA + side] | 0;
    records[constraint + JOINT_CONSTRAINT.next + side] = solverBodies[body + SOLVER_BODY.firstJoint];
    if (body !== 0) solverBodies[body + SOLVER_BODY.firstJoint] = constraint;
  }
}

function isPlainBall(jointData: Float64Array, joint: JointRow): boolean {
  const controls =
    jointData[joint + JOINT.hasLimits] +
    jointData[joint + JOINT.hasSecondLimits] +
    jointData[joint + JOINT.motorMode] +
    jointData[joint + JOINT.springHertz];
  return jointData[joint + JOINT.type] === JOINT_TYPE.ball && controls === 0;
}

/** Once all joints of the batch are added: settles their bodies' inertia, and writes the constraints. */
export function finishJoints(engine: Engine): void {
  const { solver } = engine;
  const { jointConstraints, jointBatch } = solver;
  for (let index = 0; index < sprung.length; index++) jointBatch.general.push(sprung.items[index]);
  updatePoses(solver);
  finishJointIslands(engine);
  writePointBlocks(solver);
  updatePoints(solver, false);
  for (let index = 0; index < jointBatch.general.length; index++) {
    // So far it is only a header, which is known by its place in the list of all.
    const place = jointBatch.general.items[index];
    const constraint = solver.copyRecord(jointConstraints.items[place], HEADER_WIDTH);
    jointConstraints.items[place] = jointBatch.general.items[index] = constraint;
    linkToBodies(solver, constraint);
    prepareEquations(engine, constraint);
  }
}

/** The power of two by which a joint's stored impulses are those of this batch. */
function carryExponent({ joints, solver: { records, level } }: Engine, constraint: number): number {
  const joint: JointRow = records[constraint + JOINT_CONSTRAINT.joint] | 0;
  return joints.link(joint, JOINT.massExponent) - (records[constraint + JOINT_CONSTRAINT.massExponent] | 0) - level;
}

/** @inline */
function carriedOver(impulse: number, exponent: number, max: number): number {
  return nearest(clamp(impulse * twoTo(exponent), -max, max));
}

/** The header must be the last of the records. */
function prepareEquations(engine: Engine, constraint: number): void {
  const { joints, solver } = engine;
  solver.claim(equationAt(0, MAX_EQUATIONS) - HEADER_WIDTH);
  const { records } = solver;
  const joint: JointRow = records[constraint + JOINT_CONSTRAINT.joint] | 0;
  const sizeExponent = leverExponent(solver, constraint);
  for (let at = JOINT_CONSTRAINT.point; at < JOINT_CONSTRAINT.stride; at++) records[constraint + at] = 0;
  records[constraint + JOINT_CONSTRAINT.sizeExponent] = sizeExponent;
  records[constraint + JOINT_CONSTRAINT.biasRate] = JOINT_SPRING.biasRate * solver.travelScale;
  records[constraint + JOINT_CONSTRAINT.softness] = JOINT_SPRING.softness * solver.travelScale;
  records[constraint + JOINT_CONSTRAINT.type] = joints.get(joint, JOINT.type);
  records[constraint + JOINT_CONSTRAINT.angle] = joints.get(joint, JOINT.angle);
  shiftBy(arm, anchorOffsetOf(arm, engine, joint), -sizeExponent);
  store(records, constraint + JOINT_CONSTRAINT.localAnchorOffset, capLength(arm, MAX_ARM * FIXED_ONE));
  updateEquations(engine, constraint);
  solver.recordsEnd = equationsEnd(records, constraint);
  const massChange = carryExponent(engine, constraint);
  const leverChange = joints.link(joint, JOINT.sizeExponent) - sizeExponent;
  const end = equationsEnd(records, constraint);
  for (let equation = equationAt(constraint, 0); equation < end; equation += EQUATION.stride) {
    const stored = joints.data[joint + JOINT.impulses + (records[equation + EQUATION.role] | 0)];
    const exponent = records[equation + EQUATION.isAngular] === 0 ? massChange : massChange + leverChange;
    records[equation + EQUATION.impulse] = carriedOver(stored, exponent, records[equation + EQUATION.maxImpulse]);
  }
  halveImpulses(records, constraint);
}

/**
 * Angles are taken times a lever arm as long as the lighter body, or as its arm, so that a turn about the joint has a K
 * near 1. For a much smaller body at the other end, it is cut to what its Jacobian can hold.
 */
export function leverExponent({ records, solverBodies }: SolverMemory, constraint: number): number {
  const bodyA: SolverBodyRow = records[constraint + JOINT_CONSTRAINT.bodyA] | 0;
  const bodyB: SolverBodyRow = records[constraint + JOINT_CONSTRAINT.bodyB] | 0;
  const lighter = lighterBody(solverBodies, bodyA, bodyB);
  load(arm, records, constraint + JOINT_CONSTRAINT.localArms + (lighter === bodyA ? 0 : 3));
  let leverArm = Math.max(bodySize(solverBodies, lighter), largestComponent(arm));
  if (bodyA !== 0) leverArm = Math.min(leverArm, MAX_ARM * solverBodies[bodyA + SOLVER_BODY.gyrationRadius]);
  if (bodyB !== 0) leverArm = Math.min(leverArm, MAX_ARM * solverBodies[bodyB + SOLVER_BODY.gyrationRadius]);
  return bitLength(leverArm) - 1 - FIXED_BITS;
}

/** Writes C, J and K for the poses that its bodies have now. The impulses stay. */
export function updateEquations(engine: Engine, constraint: number): void {
  const { joints, solver } = engine;
  const { records } = solver;
  frames.a.follow(records, constraint, 0);
  frames.b.follow(records, constraint, 1);
  frames.measureGap();
  store(records, constraint + JOINT_CONSTRAINT.centripetal, ZERO);
  const joint: JointRow = records[constraint + JOINT_CONSTRAINT.joint] | 0;
  const type = (records[constraint + JOINT_CONSTRAINT.type] | 0) as JointTypeCode;
  // A distance joint reads its axes only while its anchors are at one point.
  if (type !== JOINT_TYPE.distance || isZero(frames.gap)) {
    loadQuaternion(
      rotation,
      records,
      (records[constraint + JOINT_CONSTRAINT.jointedBodies] | 0) + JOINTED_BODY.rotation,
    );
    frames.a.orient(joints.data, joint + JOINT.anchorA, rotation);
    loadQuaternion(
      rotation,
      records,
      (records[constraint + JOINT_CONSTRAINT.jointedBodies + 1] | 0) + JOINTED_BODY.rotation,
    );
    frames.b.orient(joints.data, joint + JOINT.anchorB, rotation);
  }
  rotate(arm, frames.b.axes, load(arm, records, constraint + JOINT_CONSTRAINT.localAnchorOffset));
  store(records, constraint + JOINT_CONSTRAINT.anchorOffset, arm);
  store(records, constraint + JOINT_CONSTRAINT.gap, frames.gap);
  if (slidesOnB(engine, joint)) {
    subtract(frames.b.arm, frames.b.arm, frames.gap);
    setAxes(frames.a.axes, frames.b.rotation);
  } else if (slidesOnA(type)) add(frames.a.arm, frames.a.arm, frames.gap);
  else if (type !== JOINT_TYPE.distance) {
    const maxGap = records[constraint + JOINT_CONSTRAINT.maxGap];
    bridgedGap(arm, frames.gap, maxGap);
    if (maxGap > 0) add(frames.a.arm, frames.a.arm, arm);
    else subtract(frames.b.arm, frames.b.arm, arm);
  }
  writer.begin(solver, joints.data, constraint, frames.a.arm, frames.b.arm);
  writeEquations(writer, frames, joint, type);
  writer.end();
  factorize(records, constraint, solver.solverBodies);
}
