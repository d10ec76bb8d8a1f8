// Velocity Verlet for each solver body over one sub-step: half of its change of velocity, its move once that is solved,
// and the other half. So a stored velocity is that at the stored pose, and free flight keeps its energy.

import { shift } from '../../fixed/rounding.js';
import { capLength, load, scaleByRatio, store, subtract, Vector } from '../../fixed/vector.js';
import { MAX_SPEED } from '../constants.js';
import type { SolverBodyRow } from '../constraints/solver-body.js';
import {
  addNonContactVelocity,
  boundedSum,
  MAX_VELOCITY,
  round18,
  SOLVER_BODY,
  saturate,
  saturateMotion,
  taxicabAt,
} from '../constraints/solver-body.js';
import type { SolverMemory } from '../constraints/solver-memory.js';
import type { Engine } from '../engine.js';
import { DAMPING_ONE } from './bodies.js';
import { mayPassScenery, stopAtScenery } from './continuous.js';
import {
  advance,
  applyQueuedTurns,
  applyTurn,
  deviationAt,
  hasTurnedFar,
  isDeviating,
  isTurnDue,
  queueTurn,
} from './motion.js';
import { applyUnevenGravity, dampUneven } from './uneven.js';

const MAX_LINEAR_VELOCITY = MAX_SPEED * 0x4_0000;

/** While each component is under this, a velocity needs no saturating. */
const SAFE_VELOCITY = MAX_VELOCITY / 4;

const start = new Float64Array(6);
const before = new Vector();
const after = new Vector();

/**
 * Applies half of gravity, forces, damping and the contacts' warm start. The contacts' Jacobians are fixed, so the impulses
 * of the last sub-step do again just what they did: the warm start costs a sum for each body, not a pass over contacts.
 */
export function integrateVelocities(solver: SolverMemory): void {
  const { solverBodies, solverBodiesEnd } = solver;
  for (let body = solver.firstBody; body < solverBodiesEnd; body += SOLVER_BODY.stride) {
    if (solverBodies[body + SOLVER_BODY.isDamped] !== 0) {
      integrateDamped(solver, body);
      continue;
    }
    let isFast = false;
    for (let lane = 0; lane < 6; lane++) {
      const at = body + lane;
      const change = changeAt(solverBodies, at);
      const half = shift(change, 1 / 2);
      solverBodies[at + SOLVER_BODY.secondHalf] = half;
      solverBodies[at] += change - half;
      if (Math.abs(solverBodies[at]) > SAFE_VELOCITY) isFast = true;
    }
    if (isFast) saturateMotion(solverBodies, body);
  }
}

function changeAt(solverBodies: Float64Array, at: number): number {
  const warmStart = boundedSum(solverBodies[at + SOLVER_BODY.warmStart]);
  solverBodies[at + SOLVER_BODY.warmStart] = warmStart;
  return solverBodies[at + SOLVER_BODY.acceleration] + warmStart;
}

/** Damping is implicit, so it acts on the whole change before that is halved. */
function integrateDamped(solver: SolverMemory, body: SolverBodyRow): void {
  const { solverBodies } = solver;
  const isUneven = solverBodies[body + SOLVER_BODY.uneven] !== 0;
  for (let lane = 0; lane < 6; lane++) {
    start[lane] = solverBodies[body + lane];
    solverBodies[body + lane] += changeAt(solverBodies, body + lane);
  }
  saturateMotion(solverBodies, body);
  if (isUneven) dampUneven(solver, body);
  for (let at = body; at < body + 6; at += 3) {
    const damping = solverBodies[body + SOLVER_BODY.damping + (at === body ? 0 : 1)];
    if (damping === 0) continue;
    subtract(after, load(after, solverBodies, at), load(before, solverBodies, at + SOLVER_BODY.warmStart));
    addNonContactVelocity(solverBodies, at, scaleByRatio(after, after, -damping, DAMPING_ONE));
  }
  for (let lane = 0; lane < 6; lane++) {
    const half = shift(solverBodies[body + lane] - start[lane], 1 / 2);
    solverBodies[body + lane + SOLVER_BODY.secondHalf] = half;
    solverBodies[body + lane] -= half;
  }
  if (isUneven) applyUnevenGravity(solver, body);
}

/** Caps the velocities with which the bodies are about to move, and says whether any is off its predicted path. */
export function findDeviating({ solver }: Engine): boolean {
  const { solverBodies, solverBodiesEnd, staleBodies } = solver;
  staleBodies.length = 0;
  for (let body = solver.firstBody; body < solverBodiesEnd; body += SOLVER_BODY.stride) {
    if (solverBodies[body + SOLVER_BODY.isDynamic] === 0) continue;
    // A body is clear of every limit if each component is within its share.
    const topSpeed = Math.min(solverBodies[body + SOLVER_BODY.topSpin], MAX_LINEAR_VELOCITY);
    const maxDeviation = solverBodies[body + SOLVER_BODY.maxDeviation];
    let isNearLimit = false;
    for (let lane = 0; lane < 6; lane++) {
      const at = body + lane;
      const velocity = solverBodies[at];
      solverBodies[at + SOLVER_BODY.moved] = round18(velocity);
      const isFast = 3 * Math.abs(velocity) > topSpeed;
      const isOffPath = 6 * Math.abs(deviationAt(solverBodies, at)) > maxDeviation;
      if (isFast || isOffPath) isNearLimit = true;
    }
    if (isNearLimit && capAndCheck(solverBodies, body)) staleBodies.push(body);
  }
  return staleBodies.length > 0;
}

function capAndCheck(solverBodies: Float64Array, body: SolverBodyRow): boolean {
  for (let at = body; at < body + 6; at += 3) {
    const limit = at === body ? MAX_LINEAR_VELOCITY : solverBodies[body + SOLVER_BODY.topSpin];
    if (taxicabAt(solverBodies, at) <= limit) continue;
    saturate(solverBodies, at);
    store(solverBodies, at, capLength(load(after, solverBodies, at), limit));
    for (let part = at; part < at + 3; part++) solverBodies[part + SOLVER_BODY.moved] = round18(solverBodies[part]);
  }
  return isDeviating(solverBodies, body);
}

/** x ← x + h v, with the `moved` that `findDeviating` left. Lists the bodies that have turned too far for their contacts. */
export function integratePositions(engine: Engine): void {
  const { solver } = engine;
  const { solverBodies, solverBodiesEnd, staleBodies } = solver;
  const isLast = solver.substep + 1 === solver.substeps;
  staleBodies.length = solver.turningBodies.length = 0;
  for (let body = solver.firstBody; body < solverBodiesEnd; body += SOLVER_BODY.stride) {
    if (mayPassScenery(solver, body)) stopAtScenery(engine, body);
    advance(solver, body);
    let isFast = false;
    for (let lane = 0; lane < 6; lane++) {
      solverBodies[body + lane] += solverBodies[body + lane + SOLVER_BODY.secondHalf];
      if (Math.abs(solverBodies[body + lane]) > SAFE_VELOCITY) isFast = true;
    }
    if (isFast) saturateMotion(solverBodies, body);
    const hasTurned = hasTurnedFar(solverBodies, body);
    if (hasTurned) staleBodies.push(body);
    // Joints and uneven groups read the rotation at every sub-step.
    if (solverBodies[body + SOLVER_BODY.uneven] !== 0) {
      applyTurn(engine, body);
      applyUnevenGravity(solver, body);
    } else if (isLast || hasTurned || solverBodies[body + SOLVER_BODY.jointedBody] !== 0 || isTurnDue(solver, body))
      queueTurn(engine, body);
  }
  applyQueuedTurns(engine);
}
