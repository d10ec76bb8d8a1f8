// Turns each active joint into a joint constraint. Unlike a contact's, its J and K are written again after every sub-step.

import { LANES } from '../../../fixed/lanes.js';
import { loadQuaternion, Quaternion } from '../../../fixed/quaternion.js';
import { bitLength, clamp, FIXED_ONE, nearest, twoTo } from '../../../fixed/rounding.js';
import { isZero, largestComponent, length, load, set, store, subtract, Vector, ZERO } from '../../../fixed/vector.js';
import { joinIslands } from '../../bodies/islands.js';
import { FIXED_BITS, JOINT_SPRING } from '../../constants.js';
import type { Engine } from '../../engine.js';
import type { JointTypeCode } from '../../joint-table.js';
import { JOINT, JOINT_TYPE } from '../../joint-table.js';
import type { JointRow } from '../../tables.js';
import { BODY } from '../../tables.js';
import type { SolverBodyRow } from '../solver-body.js';
import { lighterBody, SOLVER_BODY } from '../solver-body.js';
import type { SolverMemory } from '../solver-memory.js';
import { halveImpulses } from './block-solver.js';
import { EquationWriter } from './equation-writer.js';
import { writeEquations } from './equations.js';
import { constraintWidth, factorize } from './factorize.js';
import { JointFrames } from './frames.js';
import { addGeometricStiffness, finishJointIslands } from './joint-islands.js';
import { jointedBodyOf } from './jointed-bodies.js';
import {
  EQUATION,
  equationAt,
  equationsEnd,
  HEADER_WIDTH,
  JOINT_CONSTRAINT,
  JOINTED_BODY,
  MAX_ARM,
  MAX_EQUATIONS,
  NO_STAGE,
  POINT_BLOCK,
} from './layout.js';
import { claimPointBlocks, placePoint, schedulePoint } from './point-blocks.js';
import { MAX_POINT_IMPULSE, updatePoints } from './point-constraint.js';

/** A body that is a thousand million times the heavier does not feel the joint. */
const MAX_RATIO_BITS = 30;

const frames = new JointFrames();
const writer = new EquationWriter();
const arm = new Vector();
const center = new Vector();
const rotation = new Quaternion();

export function beginJoints({ jointBatch }: SolverMemory): void {
  jointBatch.bodies.length = jointBatch.general.length = jointBatch.stages.length = 0;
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
    store(records, constraint + JOINT_CONSTRAINT.localArms + 3 * side, arm);
    const reach = length(arm);
    isPoint &&= reach <= records[jointed + JOINTED_BODY.maxPointArm];
    if (isDynamic === 0) continue;
    dynamicCount++;
    solverBodies[body + SOLVER_BODY.jointCount]++;
    addGeometricStiffness(engine, joint, jointed, arm, reach);
  }
  if (dynamicCount === 2) joinIslands(bodies.data, joints.link(joint, JOINT.bodyB), joints.link(joint, JOINT.bodyA));
  records[constraint + JOINT_CONSTRAINT.joint] = joint;
  records[constraint + JOINT_CONSTRAINT.massExponent] = massExponent;
  records[constraint + JOINT_CONSTRAINT.level] = solver.level;
  records[constraint + JOINT_CONSTRAINT.joinedAt] = 0;
  records[constraint + JOINT_CONSTRAINT.stage] = isPoint ? schedulePoint(solver, constraint) : NO_STAGE;
  solver.jointConstraints.push(constraint);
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
  const { jointConstraints, solverBodies } = solver;
  finishJointIslands(engine);
  claimPointBlocks(solver);
  for (let index = solver.firstJoint; index < jointConstraints.length; index++) {
    const header = jointConstraints.items[index];
    const isPoint = solver.records[header + JOINT_CONSTRAINT.stage] !== NO_STAGE;
    const constraint = isPoint ? header : solver.copyRecord(header, HEADER_WIDTH);
    const { records } = solver;
    jointConstraints.items[index] = constraint;
    for (let side = 0; side < 2; side++) {
      const body: SolverBodyRow = records[constraint + JOINT_CONSTRAINT.bodyA + side] | 0;
      const jointed = records[constraint + JOINT_CONSTRAINT.jointedBodies + side] | 0;
      records[constraint + JOINT_CONSTRAINT.next + side] = solverBodies[body + SOLVER_BODY.firstJoint];
      if (solverBodies[body + SOLVER_BODY.isDynamic] === 0) continue;
      solverBodies[body + SOLVER_BODY.firstJoint] = constraint;
      records[constraint + JOINT_CONSTRAINT.jointIsland] = records[jointed + JOINTED_BODY.jointIsland];
    }
    if (isPoint) preparePoint(engine, constraint);
    else prepareEquations(engine, constraint);
  }
  updatePoints(solver, false);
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

function preparePoint(engine: Engine, constraint: number): void {
  const { records } = engine.solver;
  const point = placePoint(engine.solver, constraint);
  const stored = (records[constraint + JOINT_CONSTRAINT.joint] | 0) + JOINT.impulses;
  const exponent = carryExponent(engine, constraint);
  for (let axis = 0; axis < 3; axis++)
    records[point + POINT_BLOCK.impulse + axis * LANES] = carriedOver(
      engine.joints.data[stored + axis],
      exponent,
      MAX_POINT_IMPULSE,
    );
}

/** The header must be the last of the records. */
function prepareEquations(engine: Engine, constraint: number): void {
  const { joints, solver } = engine;
  solver.claim(constraintWidth(MAX_EQUATIONS) - HEADER_WIDTH);
  const { records } = solver;
  const joint: JointRow = records[constraint + JOINT_CONSTRAINT.joint] | 0;
  const sizeExponent = leverExponent(solver, constraint);
  for (let at = JOINT_CONSTRAINT.point; at < JOINT_CONSTRAINT.stride; at++) records[constraint + at] = 0;
  records[constraint + JOINT_CONSTRAINT.sizeExponent] = sizeExponent;
  records[constraint + JOINT_CONSTRAINT.biasRate] = JOINT_SPRING.biasRate * solver.travelScale;
  records[constraint + JOINT_CONSTRAINT.softness] = JOINT_SPRING.softness * solver.travelScale;
  records[constraint + JOINT_CONSTRAINT.angle] = joints.get(joint, JOINT.angle);
  updateEquations(engine, constraint);
  solver.recordsEnd = constraint + constraintWidth(records[constraint + JOINT_CONSTRAINT.equationCount] | 0);
  solver.jointBatch.general.push(constraint);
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
  let leverArm = Math.max(FIXED_ONE / solverBodies[lighter + SOLVER_BODY.sizeScale], largestComponent(arm));
  if (bodyA !== 0) leverArm = Math.min(leverArm, MAX_ARM * solverBodies[bodyA + SOLVER_BODY.gyrationRadius]);
  if (bodyB !== 0) leverArm = Math.min(leverArm, MAX_ARM * solverBodies[bodyB + SOLVER_BODY.gyrationRadius]);
  return bitLength(leverArm) - 1 - FIXED_BITS;
}

/** Writes C, J and K for the poses that its bodies have now. The impulses stay. */
export function updateEquations({ joints, solver }: Engine, constraint: number): void {
  const { records } = solver;
  frames.a.follow(records, constraint, 0);
  frames.b.follow(records, constraint, 1);
  frames.measureGap();
  store(records, constraint + JOINT_CONSTRAINT.centripetal, ZERO);
  const joint: JointRow = records[constraint + JOINT_CONSTRAINT.joint] | 0;
  const type = joints.link(joint, JOINT.type) as JointTypeCode;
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

  store(records, constraint + JOINT_CONSTRAINT.arms, frames.a.arm);
  store(records, constraint + JOINT_CONSTRAINT.arms + 3, frames.b.arm);
  store(records, constraint + JOINT_CONSTRAINT.gap, frames.gap);
  records[constraint + JOINT_CONSTRAINT.isAlongGap] = type === JOINT_TYPE.distance ? 1 : 0;
  writer.begin(solver, joints.data, constraint);
  writeEquations(writer, frames, joint, type);
  writer.end();
  factorize(records, constraint);
}
