// Solves joint constraints by block Gauss-Seidel: each joint is solved as a whole, one after another.
import { shift, twoTo } from '../../../fixed/rounding.js';
import { largestComponent, load, moveAlong, store, Vector } from '../../../fixed/vector.js';
import { FIXED_BITS, JOINT_SPRING } from '../../constants.js';
import type { Engine } from '../../engine.js';
import { JOINT_IMPULSE_BITS, SPRING_ROLE } from '../../joint-table.js';
import type { SolverMemory } from '../solver-memory.js';
import { aimSprings, loadOn, solveEquations } from './block-solver.js';
import { updateBodyPoses } from './body-poses.js';
import { EQUATION, equationAt, equationsEnd, JOINT_CONSTRAINT, LIMIT, POINT_CONSTRAINT } from './layout.js';
import { pointLoad, solvePoint } from './point-constraint.js';
import { updateJoint } from './prepare.js';
import { applyHalfImpulses } from './warm-start.js';

const direction = new Vector();
const sum = new Vector();

/** The biased pass. */
export function solveJoints({ jointConstraints, firstJoint, records, solverBodies }: SolverMemory): void {
  for (let index = firstJoint; index < jointConstraints.length; index++)
    solveJoint(records, jointConstraints.items[index], solverBodies, true);
}

/** Once the bodies have moved: the second half of the warm start, and a pass that takes back the speed that the bias added. */
export function relaxJoints(engine: Engine): void {
  const { jointConstraints, firstJoint, records, solverBodies } = engine.solver;
  if (jointConstraints.length === firstJoint) return;
  updateBodyPoses(engine);
  for (let index = firstJoint; index < jointConstraints.length; index++) {
    const constraint = jointConstraints.items[index];
    updateJoint(engine, constraint);
    applyHalfImpulses(records, constraint, solverBodies);
    aimSprings(records, constraint, true);
  }
  for (let index = firstJoint; index < jointConstraints.length; index++) {
    const constraint = jointConstraints.items[index];
    solveJoint(records, constraint, solverBodies, false);
    addReaction(records, constraint);
  }
}

/**
 * C ÷ h of the worst of a joint's linear or angular equations, of those that hold a position. It counts only as far as
 * their load explains it: K λ s ÷ β.
 */
export function jointDeflection(records: Float64Array, constraint: number, isAngular: boolean): number {
  const compliance = JOINT_SPRING.softness / JOINT_SPRING.biasRate;
  if (records[constraint + JOINT_CONSTRAINT.isPointConstraint] !== 0) {
    if (isAngular) return 0;
    const error = largestComponent(load(sum, records, constraint + POINT_CONSTRAINT.bias));
    return Math.min(
      error / records[constraint + JOINT_CONSTRAINT.biasRate],
      shift(pointLoad(records, constraint), compliance),
    );
  }
  const count = records[constraint + JOINT_CONSTRAINT.equationCount] | 0;
  let worstError = 0;
  let worstLoad = 0;
  for (let index = 0; index < count; index++) {
    const equation = equationAt(constraint, index);
    const isSpent = Math.abs(records[equation + EQUATION.impulse]) >= records[equation + EQUATION.maxImpulse];
    if (isSpent || records[equation + EQUATION.role] >= SPRING_ROLE) continue;
    const isLimit = records[equation + EQUATION.kind] === LIMIT;
    const error = isLimit
      ? Math.max(records[equation + EQUATION.low], -records[equation + EQUATION.high])
      : Math.abs(records[equation + EQUATION.error]);
    if ((records[equation + EQUATION.isAngular] !== 0) === isAngular) worstError = Math.max(worstError, error);
    if (error > 0) worstLoad = Math.max(worstLoad, Math.abs(loadOn(records, constraint, index)));
  }
  return Math.min(worstError, shift(worstLoad, compliance));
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
