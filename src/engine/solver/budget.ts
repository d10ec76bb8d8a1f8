// A bound on colliding again. Small bodies that are scattered fast can all reach each other within a tick, and to follow
// them all would cost the cube of their number. Nothing is held to its own budget until the tick is past the whole one.

import type { SolverBodyRow } from '../constraints/solver-body.js';
import { ISLAND, lighterBody, SOLVER_BODY } from '../constraints/solver-body.js';
import type { Engine } from '../engine.js';

/** Contacts that are collided again, for each sub-step of level 0. The tick's count takes in its rejected solves. */
const RECOLLISIONS_PER_TICK = 4096;
const RECOLLISIONS_PER_ISLAND = 16;
const RECOLLISIONS_PER_BODY = 8;
/** A solve keeps the constraints that it has replaced. Its records may take 96 MB, and so many times its solver bodies. */
const MAX_RECORDS = 0xc0_0000;
const RECORDS_PER_BODY_RECORD = 32;

export function countRecollision({ solver }: Engine, bodyA: SolverBodyRow, bodyB: SolverBodyRow): void {
  const { solverBodies, records } = solver;
  solver.recollisionCount++;
  records[(solverBodies[lighterBody(solverBodies, bodyA, bodyB) + SOLVER_BODY.island] | 0) + ISLAND.recollisionCount]++;
  solverBodies[bodyA + SOLVER_BODY.recollisionCount] += solverBodies[bodyA + SOLVER_BODY.isDynamic];
  solverBodies[bodyB + SOLVER_BODY.recollisionCount] += solverBodies[bodyB + SOLVER_BODY.isDynamic];
}

/** All islands that come near each other are then joined at once, not one more in each solve. */
export function isTickOverBudget({ solver, substeps }: Engine): boolean {
  return solver.recollisionCount > RECOLLISIONS_PER_TICK * substeps;
}

function isOver(engine: Engine, count: number, budget: number): boolean {
  return isTickOverBudget(engine) && count > budget * engine.substeps;
}

/** Such a body has no more impacts in this tick, and keeps the contacts that it has with other dynamic bodies. */
export function isOverBudget(engine: Engine, body: SolverBodyRow): boolean {
  return isOver(engine, engine.solver.solverBodies[body + SOLVER_BODY.recollisionCount], RECOLLISIONS_PER_BODY);
}

export function mayRecollide(engine: Engine, bodyA: SolverBodyRow, bodyB: SolverBodyRow): boolean {
  const { solverBodies, solverBodiesEnd, recordsEnd } = engine.solver;
  if (recordsEnd > MAX_RECORDS + RECORDS_PER_BODY_RECORD * solverBodiesEnd) return false;
  const areDynamic = solverBodies[bodyA + SOLVER_BODY.isDynamic] * solverBodies[bodyB + SOLVER_BODY.isDynamic] !== 0;
  return !(areDynamic && (isOverBudget(engine, bodyA) || isOverBudget(engine, bodyB)));
}

/** Ends a batch: rejects the solve if an island needs more sub-steps, unless that is over budget. It gets them in the next tick. */
export function rejectIfTooCoarse(engine: Engine): void {
  const { solver } = engine;
  const { items, length } = solver.coarseIslands;
  for (let index = 0; index < length; index++)
    solver.isRejected ||= !isOver(
      engine,
      solver.records[items[index] + ISLAND.recollisionCount],
      RECOLLISIONS_PER_ISLAND,
    );
  solver.coarseIslands.length = 0;
}
