// Solves joint constraints by block Gauss-Seidel: each joint is solved as a whole, the point constraints first.
import { shift, twoTo } from '../../../fixed/rounding.js';
import { load, moveAlong, store, Vector } from '../../../fixed/vector.js';
import { FIXED_BITS } from '../../constants.js';
import type { Engine } from '../../engine.js';
import { JOINT_IMPULSE_BITS } from '../../joint-table.js';
import type { SolverMemory } from '../solver-memory.js';
import { aimSprings, applyImpulses, solveEquations } from './block-solver.js';
import { constraintWidth } from './factorize.js';
import { updateJointedBodies } from './jointed-bodies.js';
import { EQUATION, equationAt, equationsEnd, HEADER_WIDTH, JOINT_CONSTRAINT, POINT_BLOCK } from './layout.js';
import { copyPoint } from './point-blocks.js';
import { solvePoints, updatePoints } from './point-constraint.js';
import { updateEquations } from './prepare.js';

const direction = new Vector();
const sum = new Vector();

/** The biased pass. */
export function solveJoints(solver: SolverMemory): void {
  const { general, firstBlock, blocksEnd } = solver.jointBatch;
  solvePoints(solver, firstBlock, blocksEnd, true);
  for (let index = 0; index < general.length; index++)
    solveEquations(solver.records, general.items[index], solver.solverBodies, true);
}

/** Once the bodies have moved: the second half of the warm start, and a pass that takes back the speed that the bias added. */
export function relaxJoints(engine: Engine): void {
  const { solver } = engine;
  const { records, solverBodies } = solver;
  const { general, firstBlock, blocksEnd } = solver.jointBatch;
  updateJointedBodies(engine);
  updatePoints(solver, true);
  for (let index = 0; index < general.length; index++) {
    const constraint = general.items[index];
    updateEquations(engine, constraint);
    applyImpulses(records, constraint, solverBodies, EQUATION.halfImpulse);
    aimSprings(records, constraint, true);
  }
  solvePoints(solver, firstBlock, blocksEnd, false);
  for (let index = 0; index < general.length; index++) {
    solveEquations(records, general.items[index], solverBodies, false);
    addReaction(records, general.items[index]);
  }
}

/** A copy for an impact to work on. `solver.records` may be a new array afterwards. */
export function copyJointConstraint(solver: SolverMemory, constraint: number): number {
  const point = solver.records[constraint + JOINT_CONSTRAINT.point] | 0;
  if (point === 0)
    return solver.copyRecord(
      constraint,
      constraintWidth(solver.records[constraint + JOINT_CONSTRAINT.equationCount] | 0),
    );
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
}

/** Adds this sub-step's impulses to the joint's force and torque. */
function addReaction(records: Float64Array, constraint: number): void {
  const scale = twoTo(FIXED_BITS - JOINT_IMPULSE_BITS);
  const end = equationsEnd(records, constraint);
  for (let equation = equationAt(constraint, 0); equation < end; equation += EQUATION.stride) {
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
