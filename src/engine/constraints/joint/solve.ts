// Solves joint constraints by block Gauss-Seidel: each joint is solved as a whole, one after another.
import { shift, twoTo } from '../../../fixed/rounding.js';
import { load, moveAlong, store, Vector } from '../../../fixed/vector.js';
import { FIXED_BITS } from '../../constants.js';
import type { Engine } from '../../engine.js';
import { JOINT_IMPULSE_BITS } from '../../joint-table.js';
import type { SolverMemory } from '../solver-memory.js';
import { solveEquations } from './block-solver.js';
import { updateBodyPoses } from './body-poses.js';
import { EQUATION, equationAt, equationsEnd, JOINT_CONSTRAINT, POINT_CONSTRAINT } from './layout.js';
import { solvePoint } from './point-constraint.js';
import { updateJoint } from './prepare.js';

/** A power of two. */
const ITERATIONS_EACH_WAY = 4;

const direction = new Vector();
const sum = new Vector();

/**
 * The biased pass. Iterations go forth and back, so that a load travels a chain from either end. They turn seldom, since
 * a turn solves the end joint twice running, to no effect: a chain of two joints would get half its iterations, too few
 * to keep its spring steady.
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

/** The relaxing pass, once the bodies have moved: it takes back the speed that the bias added. */
export function relaxJoints(engine: Engine): void {
  const { jointConstraints, records, solverBodies } = engine.solver;
  if (jointConstraints.length > 0) updateBodyPoses(engine);
  for (let index = 0; index < jointConstraints.length; index++) {
    const constraint = jointConstraints.items[index];
    updateJoint(engine, constraint);
    solveJoint(records, constraint, solverBodies, false);
    addReaction(records, constraint);
  }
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

/** Adds this sub-step's impulses to the joint's force and torque. */
function addReaction(records: Float64Array, constraint: number): void {
  const scale = twoTo(FIXED_BITS - JOINT_IMPULSE_BITS);
  for (let axis = 0; axis < 3 && records[constraint + JOINT_CONSTRAINT.isPointConstraint] !== 0; axis++)
    records[constraint + JOINT_CONSTRAINT.force + axis] += shift(
      records[constraint + POINT_CONSTRAINT.impulse + axis],
      scale,
    );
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
