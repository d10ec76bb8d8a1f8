// A bound on colliding again. Small bodies that are scattered fast can all reach each other within a tick, and to follow
// them all would cost the cube of their number. Only a batch that is past its own budget holds its bodies to theirs.

import type { SolverBodyRow } from '../constraints/solver-body.js';
import { SOLVER_BODY } from '../constraints/solver-body.js';
import type { SolverMemory } from '../constraints/solver-memory.js';

/** Contacts that are collided again, for each sub-step of level 0. */
const RECOLLISIONS_PER_BATCH = 4096;
const RECOLLISIONS_PER_BODY = 8;
/** A `maxDeviation` that only a stop at scenery passes. */
const OVER_BUDGET = 0x1000_0000_0000;

/** Such a batch is not solved again with more sub-steps. */
export function isBatchOverBudget({ recollisionCount, substeps, level }: SolverMemory): boolean {
  return recollisionCount > RECOLLISIONS_PER_BATCH * (substeps >> level);
}

/** Such a body has no more impacts in this tick, and keeps the contacts that it has with other dynamic bodies. */
export function isEitherOverBudget(solverBodies: Float64Array, bodyA: SolverBodyRow, bodyB: SolverBodyRow): boolean {
  return (
    solverBodies[bodyA + SOLVER_BODY.maxDeviation] === OVER_BUDGET ||
    solverBodies[bodyB + SOLVER_BODY.maxDeviation] === OVER_BUDGET
  );
}

export function countRecollision(solver: SolverMemory, bodyA: SolverBodyRow, bodyB: SolverBodyRow): void {
  const { solverBodies, substeps, level } = solver;
  solver.recollisionCount++;
  for (let side = 0; side < 2; side++) {
    const body = side === 0 ? bodyA : bodyB;
    if (solverBodies[body + SOLVER_BODY.isDynamic] === 0) continue;
    const count = ++solverBodies[body + SOLVER_BODY.recollisionCount];
    if (count > RECOLLISIONS_PER_BODY * (substeps >> level) && isBatchOverBudget(solver))
      solverBodies[body + SOLVER_BODY.maxDeviation] = OVER_BUDGET;
  }
}
