// Turns each active joint into a joint constraint. Unlike a contact's, its J and K are written again after every sub-step.
import { loadQuaternion, Quaternion } from '../../../fixed/quaternion.js';
import { bitLength, FIXED_ONE, shift, twoTo } from '../../../fixed/rounding.js';
import { isZero, largestComponent, load, store, subtract, Vector, ZERO } from '../../../fixed/vector.js';
import { FIXED_BITS, JOINT_SPRING } from '../../constants.js';
import type { Engine } from '../../engine.js';
import type { JointTypeCode } from '../../joint-table.js';
import { JOINT, JOINT_TYPE } from '../../joint-table.js';
import type { JointRow } from '../../tables.js';
import { BODY } from '../../tables.js';
import type { SolverBodyRow } from '../solver-body.js';
import { lighterBody, SOLVER_BODY } from '../solver-body.js';
import { cappedShift } from './arithmetic.js';
import { aimSprings } from './block-solver.js';
import { bodyPoseOf } from './body-poses.js';
import { EquationWriter } from './equation-writer.js';
import { writeEquations } from './equations.js';
import { constraintWidth, factorize } from './factorize.js';
import { JointFrames } from './frames.js';
import {
  BODY_POSE,
  EQUATION,
  equationAt,
  JOINT_CONSTRAINT,
  MAX_ARM,
  MAX_EQUATIONS,
  POINT_CONSTRAINT,
} from './layout.js';
import { fitsPointConstraint, MAX_POINT_IMPULSE, preparePoint } from './point-constraint.js';

/** A body that is a thousand million times the heavier does not feel the joint. */
const MAX_RATIO_BITS = 30;

const frames = new JointFrames();
const writer = new EquationWriter();
const arm = new Vector();
const center = new Vector();
const rotation = new Quaternion();

export function prepareJoint(engine: Engine, joint: JointRow, bodyA: SolverBodyRow, bodyB: SolverBodyRow): void {
  const { joints, solver } = engine;
  const constraint = writeHeader(engine, joint, bodyA, bodyB);
  const { records, solverBodies } = solver;
  const isPointConstraint = fitsPointConstraint(records, constraint, solverBodies, joints.data);
  records[constraint + JOINT_CONSTRAINT.isPointConstraint] = isPointConstraint ? 1 : 0;
  updateJoint(engine, constraint);
  const count = records[constraint + JOINT_CONSTRAINT.equationCount] | 0;
  solver.recordsEnd = constraint + jointWidth(records, constraint);
  solver.jointConstraints.push(constraint);
  const massChange =
    joints.link(joint, JOINT.massExponent) - (records[constraint + JOINT_CONSTRAINT.massExponent] | 0) - solver.level;
  const leverChange =
    joints.link(joint, JOINT.sizeExponent) - (records[constraint + JOINT_CONSTRAINT.sizeExponent] | 0);
  for (let axis = 0; axis < 3 && isPointConstraint; axis++) {
    const stored = joints.data[joint + JOINT.impulses + axis];
    records[constraint + POINT_CONSTRAINT.impulse + axis] = carriedOver(stored, massChange, MAX_POINT_IMPULSE);
  }
  const end = equationAt(constraint, count);
  for (let equation = equationAt(constraint, 0); equation < end; equation += EQUATION.stride) {
    const stored = joints.data[joint + JOINT.impulses + (records[equation + EQUATION.role] | 0)];
    const exponent = records[equation + EQUATION.isAngular] === 0 ? massChange : massChange + leverChange;
    records[equation + EQUATION.impulse] = carriedOver(stored, exponent, records[equation + EQUATION.maxImpulse]);
    records[equation + EQUATION.halfImpulse] = shift(records[equation + EQUATION.impulse], 1 / 2);
  }
  aimSprings(records, constraint, false);
}

/** The room that a joint constraint takes among the records. */
export function jointWidth(records: Float64Array, constraint: number): number {
  if (records[constraint + JOINT_CONSTRAINT.isPointConstraint] !== 0) return POINT_CONSTRAINT.stride;
  return constraintWidth(records[constraint + JOINT_CONSTRAINT.equationCount] | 0);
}

/** @inline */
function carriedOver(impulse: number, exponent: number, max: number): number {
  return Math.sign(impulse) * cappedShift(Math.abs(impulse), exponent, max);
}

/** Claims room for the widest joint, and returns where it starts. */
function writeHeader(engine: Engine, joint: JointRow, bodyA: SolverBodyRow, bodyB: SolverBodyRow): number {
  const { joints, solver } = engine;
  const poseA = bodyPoseOf(engine, joints.link(joint, JOINT.bodyA), bodyA);
  const poseB = bodyPoseOf(engine, joints.link(joint, JOINT.bodyB), bodyB);
  const constraint = solver.claim(constraintWidth(MAX_EQUATIONS));
  const { records, solverBodies } = solver;
  const lighter = lighterBody(solverBodies, bodyA, bodyB);
  const massExponent = solverBodies[lighter + SOLVER_BODY.massExponent] | 0;
  for (let at = 0; at < JOINT_CONSTRAINT.stride; at++) records[constraint + at] = 0;
  const jointIsland: SolverBodyRow = solverBodies[lighter + SOLVER_BODY.jointIsland] | 0;

  records[constraint + JOINT_CONSTRAINT.joint] = joint;
  records[constraint + JOINT_CONSTRAINT.jointIsland] = jointIsland;
  records[constraint + JOINT_CONSTRAINT.level] = solver.level;
  records[constraint + JOINT_CONSTRAINT.biasRate] = JOINT_SPRING.biasRate * solver.travelScale;
  records[constraint + JOINT_CONSTRAINT.softness] = JOINT_SPRING.softness * solver.travelScale;
  records[constraint + JOINT_CONSTRAINT.massExponent] = massExponent;
  records[constraint + JOINT_CONSTRAINT.angle] = joints.get(joint, JOINT.angle);
  for (let side = 0; side < 2; side++) {
    const body = side === 0 ? bodyA : bodyB;
    records[constraint + JOINT_CONSTRAINT.bodyA + side] = body;
    records[constraint + JOINT_CONSTRAINT.next + side] = solverBodies[body + SOLVER_BODY.firstJoint];
    if (body !== 0) solverBodies[body + SOLVER_BODY.firstJoint] = constraint;
    const ratioBits = (solverBodies[body + SOLVER_BODY.massExponent] | 0) - massExponent;
    records[constraint + JOINT_CONSTRAINT.scaleA + side] =
      ratioBits > MAX_RATIO_BITS ? 0 : solverBodies[body + SOLVER_BODY.isDynamic] * twoTo(-ratioBits);
    records[constraint + JOINT_CONSTRAINT.bodyPoses + side] = side === 0 ? poseA : poseB;
    load(arm, joints.data, joint + (side === 0 ? JOINT.anchorA : JOINT.anchorB));
    load(center, engine.bodies.data, joints.link(joint, JOINT.bodyA + side) + BODY.totalCenter);
    store(records, constraint + JOINT_CONSTRAINT.localArms + 3 * side, subtract(arm, arm, center));
    if (body !== 0)
      records[constraint + JOINT_CONSTRAINT.radius] = Math.max(
        records[constraint + JOINT_CONSTRAINT.radius],
        largestComponent(arm),
      );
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
 * Angles are taken times a lever arm as long as the lighter body, or as its arm, so that a turn about the joint has a K
 * near 1. For a much smaller body at the other end, it is cut to what its Jacobian can hold.
 */
function leverExponent(
  records: Float64Array,
  constraint: number,
  solverBodies: Float64Array,
  lighterSide: number,
): number {
  const size =
    FIXED_ONE / solverBodies[(records[constraint + JOINT_CONSTRAINT.bodyA + lighterSide] | 0) + SOLVER_BODY.sizeScale];
  let leverArm = Math.max(
    size,
    largestComponent(load(arm, records, constraint + JOINT_CONSTRAINT.localArms + 3 * lighterSide)),
  );
  for (let side = 0; side < 2; side++) {
    const body: SolverBodyRow = records[constraint + JOINT_CONSTRAINT.bodyA + side] | 0;
    if (body !== 0) leverArm = Math.min(leverArm, MAX_ARM * solverBodies[body + SOLVER_BODY.gyrationRadius]);
  }
  return bitLength(leverArm) - 1 - FIXED_BITS;
}

/** Writes C, J and K for the poses that its bodies have now. The impulses stay. */
export function updateJoint(engine: Engine, constraint: number): void {
  const { records } = engine.solver;
  frames.a.follow(records, constraint, 0);
  frames.b.follow(records, constraint, 1);
  frames.measureGap();
  store(records, constraint + JOINT_CONSTRAINT.centripetal, ZERO);
  if (records[constraint + JOINT_CONSTRAINT.isPointConstraint] !== 0) preparePoint(engine.solver, constraint, frames);
  else prepareEquations(engine, constraint, frames);
}

function prepareEquations({ joints, solver }: Engine, constraint: number, frames: JointFrames): void {
  const { records } = solver;
  const joint: JointRow = records[constraint + JOINT_CONSTRAINT.joint] | 0;
  const type = joints.link(joint, JOINT.type) as JointTypeCode;
  // A distance joint reads its axes only while its anchors are at one point.
  if (type !== JOINT_TYPE.distance || isZero(frames.gap)) {
    loadQuaternion(rotation, records, (records[constraint + JOINT_CONSTRAINT.bodyPoses] | 0) + BODY_POSE.rotation);
    frames.a.orient(joints.data, joint + JOINT.anchorA, rotation);
    loadQuaternion(rotation, records, (records[constraint + JOINT_CONSTRAINT.bodyPoses + 1] | 0) + BODY_POSE.rotation);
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
