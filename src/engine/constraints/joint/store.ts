// Stores the joint constraints' impulses, for the next step's warm start, and their reactions, by which joints break.

import { LANES, loadInterleaved } from '../../../fixed/lanes.js';
import { clamp, twoTo } from '../../../fixed/rounding.js';
import { length, load, shiftBy, Vector } from '../../../fixed/vector.js';
import { divide } from '../../../fixed/wide.js';
import { FIXED_BITS, MASS_BITS } from '../../constants.js';
import type { Engine } from '../../engine.js';
import { JOINT, JOINT_IMPULSE_BITS, ROLE_COUNT, SPRING_ROLE } from '../../joint-table.js';
import type { JointRow } from '../../tables.js';
import { BODY } from '../../tables.js';
import type { SolverBodyRow } from '../solver-body.js';
import { SOLVER_BODY } from '../solver-body.js';
import { cappedShift, effectOf } from './arithmetic.js';
import { SERVO_ARRIVAL_SPEED } from './factorize.js';
import { DRIVE, EQUATION, equationAt, equationsEnd, JOINT_CONSTRAINT, POINT_BLOCK } from './layout.js';

/** m/s, with 20 fractional bits. A motor that aims for more, and is not stalled, keeps its bodies awake. */
const MIN_DRIVE_SPEED = 64;

const MAX_STORED_IMPULSE = 0x200_0000_0000;
const MAX_STRENGTH = 0x4_0000_0000_0000;
/** A strength with a greater power of two, as that of a joint with no limit has, is over 2^76. No reaction is. */
const UNBREAKABLE_EXPONENT = 48;

const sum = new Vector();

export function storeJoints(engine: Engine): void {
  const { jointConstraints, overloadedJoints, records } = engine.solver;
  overloadedJoints.length = 0;
  for (let index = 0; index < jointConstraints.length; index++) {
    const constraint = jointConstraints.items[index];
    const joint: JointRow = records[constraint + JOINT_CONSTRAINT.joint] | 0;
    const point = records[constraint + JOINT_CONSTRAINT.point] | 0;
    const data = engine.joints.editRest(joint);
    data[joint + JOINT.massExponent] = records[constraint + JOINT_CONSTRAINT.massExponent];
    for (let lane = 0; lane < ROLE_COUNT; lane++) data[joint + JOINT.impulses + lane] = 0;
    if (point === 0) storeEquations(engine, constraint, joint);
    else {
      const level = records[constraint + JOINT_CONSTRAINT.level] | 0;
      data[joint + JOINT.force] = length(
        shiftBy(sum, loadInterleaved(sum, records, point + POINT_BLOCK.force), FIXED_BITS - JOINT_IMPULSE_BITS),
      );
      data[joint + JOINT.torque] = 0;
      for (let axis = 0; axis < 3; axis++)
        data[joint + JOINT.impulses + axis] = stored(records[point + POINT_BLOCK.impulse + axis * LANES], level);
    }
    if (
      isOverloaded(engine, joint, JOINT.force, JOINT.breakForce) ||
      isOverloaded(engine, joint, JOINT.torque, JOINT.breakTorque)
    )
      overloadedJoints.push(joint);
  }
}

function storeEquations(engine: Engine, constraint: number, joint: JointRow): void {
  const { records } = engine.solver;
  const { data } = engine.joints;
  const level = records[constraint + JOINT_CONSTRAINT.level] | 0;
  data[joint + JOINT.sizeExponent] = records[constraint + JOINT_CONSTRAINT.sizeExponent];
  data[joint + JOINT.angle] = clamp(records[constraint + JOINT_CONSTRAINT.angle], -twoTo(51), twoTo(51));
  data[joint + JOINT.force] = length(load(sum, records, constraint + JOINT_CONSTRAINT.force));
  data[joint + JOINT.torque] = length(load(sum, records, constraint + JOINT_CONSTRAINT.torque));
  const end = equationsEnd(records, constraint);
  for (let equation = equationAt(constraint, 0); equation < end; equation += EQUATION.stride) {
    const role = records[equation + EQUATION.role] | 0;
    data[joint + JOINT.impulses + role] = stored(records[equation + EQUATION.impulse], level);
    if (isDriving(records, equation)) keepAwake(engine, constraint);
  }
}

function isOverloaded(engine: Engine, joint: JointRow, column: number, strengthColumn: number): boolean {
  const { joints } = engine;
  if (joints.link(joint, strengthColumn + 1) > UNBREAKABLE_EXPONENT || joints.get(joint, column) === 0) return false;
  const exponent = joints.link(joint, strengthColumn + 1) - reactionExponent(engine, joint, column);
  const strength = divide(joints.get(joint, strengthColumn), engine.tickRate);
  return joints.get(joint, column) > cappedShift(strength, exponent, MAX_STRENGTH);
}

/** An impulse as that of the longest sub-step, so that a change of level keeps the force. */
function stored(impulse: number, level: number): number {
  return clamp(impulse * twoTo(level), -MAX_STORED_IMPULSE, MAX_STORED_IMPULSE);
}

function isDriving(records: Float64Array, equation: number): boolean {
  const isMotor = records[equation + EQUATION.kind] === DRIVE && records[equation + EQUATION.role] < SPRING_ROLE;
  const compliance = records[equation + EQUATION.compliance];
  // A servo that only gives way under its load has arrived.
  const speed = records[equation + EQUATION.low] - effectOf(compliance, records[equation + EQUATION.impulse]);
  return (
    isMotor &&
    Math.abs(speed) > (compliance === 0 ? MIN_DRIVE_SPEED : SERVO_ARRIVAL_SPEED) &&
    Math.abs(records[equation + EQUATION.impulse]) < records[equation + EQUATION.maxImpulse]
  );
}

function keepAwake({ solver: { records, solverBodies }, bodies }: Engine, constraint: number): void {
  for (let side = 0; side < 2; side++) {
    const body: SolverBodyRow = records[constraint + JOINT_CONSTRAINT.bodyA + side] | 0;
    if (solverBodies[body + SOLVER_BODY.isDynamic] !== 0)
      bodies.set(solverBodies[body + SOLVER_BODY.root] | 0, BODY.restTicks, 0);
  }
}

/** The power of two that turns a joint's `force` or `torque` column, times the tick rate, into N or N·m. */
export function reactionExponent({ joints }: Engine, joint: JointRow, column: number): number {
  const armExponent = column === JOINT.torque ? joints.link(joint, JOINT.sizeExponent) : 0;
  return joints.link(joint, JOINT.massExponent) - MASS_BITS - FIXED_BITS + armExponent;
}
