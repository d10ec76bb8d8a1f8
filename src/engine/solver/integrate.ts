// Velocity Verlet for each solver body over one sub-step: half of its change of velocity, its move once that is solved,
// and the other half. So a stored velocity is that at the stored pose, and free flight keeps its energy.

import { shift } from '../../fixed/rounding.js';
import { capLength, load, scaleByRatio, subtract, Vector } from '../../fixed/vector.js';
import { MAX_SPEED } from '../constants.js';
import type { SolverBodyRow } from '../constraints/solver-body.js';
import {
  addNonContactVelocity,
  boundedSum,
  round18,
  SOLVER_BODY,
  saturate,
  taxicabAt,
} from '../constraints/solver-body.js';
import type { SolverMemory } from '../constraints/solver-memory.js';
import type { Engine } from '../engine.js';
import { DAMPING_ONE } from './bodies.js';
import { stopAtScenery } from './continuous.js';
import { advance, applyTurn, hasTurnedFar, isDeviating, isTurnDue } from './motion.js';
import { applyUnevenGravity, dampUneven } from './uneven.js';

const MAX_LINEAR_VELOCITY = MAX_SPEED * 0x4_0000;

const before = new Vector();
const after = new Vector();

function cap(solverBodies: Float64Array, at: number, limit: number): void {
  saturate(solverBodies, at);
  subtract(after, capLength(load(after, solverBodies, at), limit), load(before, solverBodies, at));
  addNonContactVelocity(solverBodies, at, after);
}

/**
 * Applies half of gravity, forces, damping and the contacts' warm start. The contacts' Jacobians are fixed, so the impulses
 * of the last sub-step do again just what they did: the warm start costs a sum for each body, not a pass over contacts.
 */
export function integrateVelocities(solver: SolverMemory): void {
  const { solverBodies, solverBodiesEnd } = solver;
  for (let body = solver.firstBody; body < solverBodiesEnd; body += SOLVER_BODY.stride) {
    if (solverBodies[body + SOLVER_BODY.isDynamic] === 0) continue;
    const uneven = solverBodies[body + SOLVER_BODY.uneven];
    const isDamped =
      uneven + solverBodies[body + SOLVER_BODY.damping] + solverBodies[body + SOLVER_BODY.damping + 1] !== 0;
    for (let at = body; at < body + 6; at++) {
      const start = solverBodies[at];
      const acceleration = solverBodies[at + SOLVER_BODY.acceleration];
      const change = acceleration + boundedSum(solverBodies[at + SOLVER_BODY.warmStart]);
      const half = isDamped ? 0 : shift(change, 1 / 2);
      solverBodies[at + SOLVER_BODY.secondHalf] = isDamped ? start : half;
      solverBodies[at + SOLVER_BODY.warmStart] = change - acceleration;
      solverBodies[at] = start + change - half;
    }
    saturate(solverBodies, body + SOLVER_BODY.velocity);
    saturate(solverBodies, body + SOLVER_BODY.spin);
    if (isDamped) dampAndHalve(solver, body);
    if (uneven !== 0) applyUnevenGravity(solver, body);
  }
}

/** Damping is implicit, so it acts on the whole change before that is halved. `secondHalf` comes with the start in it. */
function dampAndHalve(solver: SolverMemory, body: SolverBodyRow): void {
  const { solverBodies } = solver;
  if (solverBodies[body + SOLVER_BODY.uneven] !== 0) dampUneven(solver, body);
  for (let kind = 0; kind < 2; kind++) {
    const at = body + 3 * kind;
    const damping = solverBodies[body + SOLVER_BODY.damping + kind];
    if (damping === 0) continue;
    subtract(after, load(after, solverBodies, at), load(before, solverBodies, at + SOLVER_BODY.warmStart));
    scaleByRatio(after, after, -damping, DAMPING_ONE);
    addNonContactVelocity(solverBodies, at, after);
  }
  for (let at = body; at < body + 6; at++) {
    const half = shift(solverBodies[at] - solverBodies[at + SOLVER_BODY.secondHalf], 1 / 2);
    solverBodies[at + SOLVER_BODY.secondHalf] = half;
    solverBodies[at] -= half;
  }
}

/** Caps the velocities with which the bodies are about to move, and says whether any is off its predicted path. */
export function findDeviating({ solver }: Engine): boolean {
  const { solverBodies, solverBodiesEnd, strayBodies } = solver;
  strayBodies.length = 0;
  for (let body = solver.firstBody; body < solverBodiesEnd; body += SOLVER_BODY.stride) {
    if (solverBodies[body + SOLVER_BODY.isDynamic] === 0) continue;
    if (taxicabAt(solverBodies, body + SOLVER_BODY.velocity) > MAX_LINEAR_VELOCITY)
      cap(solverBodies, body + SOLVER_BODY.velocity, MAX_LINEAR_VELOCITY);
    if (taxicabAt(solverBodies, body + SOLVER_BODY.spin) > solverBodies[body + SOLVER_BODY.topSpin])
      cap(solverBodies, body + SOLVER_BODY.spin, solverBodies[body + SOLVER_BODY.topSpin]);
    for (let at = body; at < body + 6; at++) solverBodies[at + SOLVER_BODY.moved] = round18(solverBodies[at]);
    if (isDeviating(solverBodies, body)) strayBodies.push(body);
  }
  return strayBodies.length > 0;
}

/** x ← x + h v, with the `moved` that `findDeviating` left. Lists the bodies that have turned too far for their contacts. */
export function integratePositions(engine: Engine): void {
  const { solver } = engine;
  const { solverBodies, solverBodiesEnd, strayBodies } = solver;
  const isLast = solver.substep + 1 === solver.substeps;
  strayBodies.length = 0;
  for (let body = solver.firstBody; body < solverBodiesEnd; body += SOLVER_BODY.stride) {
    if (solverBodies[body + SOLVER_BODY.isDynamic] !== 0) stopAtScenery(engine, body);
    advance(solver, body);
    for (let at = body; at < body + 6; at++) {
      solverBodies[at] += solverBodies[at + SOLVER_BODY.secondHalf];
    }
    saturate(solverBodies, body + SOLVER_BODY.velocity);
    saturate(solverBodies, body + SOLVER_BODY.spin);
    const hasTurned = hasTurnedFar(solverBodies, body);
    if (hasTurned) strayBodies.push(body);
    // Joints and uneven groups read the rotation at every sub-step.
    const isRead = solverBodies[body + SOLVER_BODY.bodyPose] + solverBodies[body + SOLVER_BODY.uneven] !== 0;
    if (hasTurned || isRead || isLast || isTurnDue(solver, body)) applyTurn(engine, body);
    if (solverBodies[body + SOLVER_BODY.uneven] !== 0) applyUnevenGravity(solver, body);
  }
}
