// Solves joint constraints by block Gauss-Seidel: each joint is solved as a whole, the point constraints first.
import { FIXED_ONE, shift } from '../../../fixed/rounding.js';
import { component, crossFixed, load, shiftBy, Vector } from '../../../fixed/vector.js';
import { FIXED_BITS } from '../../constants.js';
import type { Engine } from '../../engine.js';
import { JOINT_IMPULSE_BITS } from '../../joint-table.js';
import { saturateMotion } from '../solver-body.js';
import type { SolverMemory } from '../solver-memory.js';
import { bounded } from './arithmetic.js';
import { aimSprings, solveEquations } from './block-solver.js';
import { applyImpulses, sumImpulses, wrench } from './jacobian.js';
import { saturateJointedBodies, updateJointedBodies } from './jointed-bodies.js';
import { EQUATION, equationsEnd, HEADER_WIDTH, IMPULSE_ONE, JOINT_CONSTRAINT, POINT_BLOCK } from './layout.js';
import { capAnchorSpeeds, hasLongArm } from './long-arms.js';
import { copyPoint } from './point-blocks.js';
import { solvePoints, updatePoints } from './point-constraint.js';
import { updateEquations } from './prepare.js';

const force = new Vector();
const moment = new Vector();

/** The biased pass. */
export function solveJoints(solver: SolverMemory): void {
  const { general, firstBlock, blocksEnd } = solver.jointBatch;
  solvePoints(solver, firstBlock, blocksEnd, true);
  // Otherwise the move caps the velocities before anything reads them.
  if (general.length > 0) saturateJointedBodies(solver);
  for (let index = 0; index < general.length; index++) {
    const constraint = general.items[index];
    solveEquations(solver.records, constraint, solver.solverBodies, true);
    if (hasLongArm(solver.records, constraint)) capAnchorSpeeds(solver, constraint);
  }
}

/** Once the bodies have moved: the second half of the warm start, and a pass that takes back the speed that the bias added. */
export function relaxJoints(engine: Engine): void {
  const { solver } = engine;
  const { records, solverBodies } = solver;
  const { general, firstBlock, blocksEnd } = solver.jointBatch;
  updateJointedBodies(engine);
  updatePoints(solver, true);
  if (general.length > 0) saturateJointedBodies(solver);
  for (let index = 0; index < general.length; index++) {
    const constraint = general.items[index];
    updateEquations(engine, constraint);
    applyImpulses(records, constraint, solverBodies, EQUATION.halfImpulse, 1);
    aimSprings(records, constraint, true);
  }
  // On a long arm the least turn gives that half a large moment. Its joint takes it back before others pass it on.
  for (let index = 0; index < general.length; index++) {
    const constraint = general.items[index];
    if (hasLongArm(records, constraint)) solveEquations(records, constraint, solverBodies, false);
  }
  solvePoints(solver, firstBlock, blocksEnd, false);
  saturateJointedBodies(solver);
  for (let index = 0; index < general.length; index++) {
    solveEquations(records, general.items[index], solverBodies, false);
    addReaction(records, general.items[index]);
  }
}

/** A copy for an impact to work on. `solver.records` may be a new array afterwards. */
export function copyJointConstraint(solver: SolverMemory, constraint: number): number {
  const point = solver.records[constraint + JOINT_CONSTRAINT.point] | 0;
  if (point === 0) return solver.copyRecord(constraint, equationsEnd(solver.records, constraint) - constraint);
  const copy = solver.copyRecord(constraint, HEADER_WIDTH);
  const block = copyPoint(solver, point);
  solver.records[copy + JOINT_CONSTRAINT.point] = block;
  return copy;
}

/** One sweep over such a copy. */
export function solveStruckJoint(solver: SolverMemory, copy: number): void {
  const block = solver.records[copy + JOINT_CONSTRAINT.point] | 0;
  if (block === 0) solveEquations(solver.records, copy, solver.solverBodies, false);
  else solvePoints(solver, block, block + POINT_BLOCK.stride, false);
  for (let side = 0; side < 2; side++)
    saturateMotion(solver.solverBodies, solver.records[copy + JOINT_CONSTRAINT.bodyA + side] | 0);
}

/** Adds this sub-step's impulses to the joint's force and torque. */
function addReaction(records: Float64Array, constraint: number): void {
  sumImpulses(records, constraint, EQUATION.impulse);
  const at = constraint + JOINT_CONSTRAINT.force;
  shiftBy(force, load(force, wrench, 0), FIXED_BITS - JOINT_IMPULSE_BITS);
  crossFixed(moment, load(moment, records, constraint + JOINT_CONSTRAINT.anchorOffset), force);
  for (let part = 0; part < 6; part++) records[at + part] += shift(wrench[part], FIXED_ONE / IMPULSE_ONE);
  for (let axis = 0; axis < 3; axis++)
    records[at + 3 + axis] = bounded(records[at + 3 + axis] + component(moment, axis));
}
