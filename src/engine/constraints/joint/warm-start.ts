// Warm starting: applies the joints' impulses of the last sub-step again, v ← v + α M⁻¹Jᵀ λ, with an exact line search for α.
// Half of them come before the move, and half after it, along the Jacobians that it leaves.
//
// Where iterations converge slowly, as along long arms, impulses that are carried over overshoot, and can swing a joint
// island ever harder. Its energy is a parabola in α, whose slope is the power P = λ · (J v + b). So P at α = 0 (cold) and
// at α = 1 (warm) give the lowest energy: α = P₀ ÷ (P₀ − P₁), within 0 and 1. A steady load keeps all of its impulses.
import { FIXED_ONE } from '../../../fixed/rounding.js';
import { multiplyDivide } from '../../../fixed/wide.js';
import type { SolverBodyRow } from '../solver-body.js';
import type { SolverMemory } from '../solver-memory.js';
import { shareOf } from './arithmetic.js';
import { equationsPower, halveImpulses } from './block-solver.js';
import { updateCentripetalTerm } from './centripetal.js';
import { applyImpulses, readMotion, writeSpeeds } from './jacobian.js';
import { addPower, powerScaleOf } from './joint-islands.js';
import { saturateJointedBodies } from './jointed-bodies.js';
import { EQUATION, equationAt, equationsEnd, JOINT_CONSTRAINT, JOINTED_BODY, jointIslandOf } from './layout.js';
import { addPointPowers, cutPointImpulses, warmStartPoints } from './point-constraint.js';

export function warmStartJoints(solver: SolverMemory): void {
  const { records, solverBodies } = solver;
  const { bodies, general, islands } = solver.jointBatch;
  if (bodies.length === 0) return;
  for (let index = 0; index < islands.length; index++)
    records[islands.items[index] + JOINTED_BODY.coldPower] = records[islands.items[index] + JOINTED_BODY.warmPower] = 0;
  for (let index = 0; index < bodies.length; index++) {
    const jointed = bodies.items[index];
    const body: SolverBodyRow = records[jointed + JOINTED_BODY.body] | 0;
    for (let lane = 0; lane < 6; lane++) records[jointed + JOINTED_BODY.coldMotion + lane] = solverBodies[body + lane];
  }
  warmStartPoints(solver);
  saturateJointedBodies(solver);
  for (let index = 0; index < general.length; index++) {
    halveImpulses(records, general.items[index]);
    applyImpulses(records, general.items[index], solverBodies, EQUATION.halfImpulse, 2);
  }
  addPowers(solver, true);
  if (!hasExcess(solver)) return;
  addPowers(solver, false);
  takeBackExcess(solver);
}

/** Sums each joint island's power. With the warm velocities, it first finds the centripetal terms. */
function addPowers(solver: SolverMemory, isWarm: boolean): void {
  const { records, solverBodies } = solver;
  const { general } = solver.jointBatch;
  addPointPowers(solver, isWarm);
  for (let index = 0; index < general.length; index++) {
    const constraint = general.items[index];
    const jointIsland = jointIslandOf(records, constraint);
    if (isWarm) {
      readMotion(records, constraint, solverBodies, JOINT_CONSTRAINT.bodyA);
      updateCentripetalTerm(solver, constraint);
    } else if (records[jointIsland + JOINTED_BODY.warmPower] <= 0) continue;
    else readMotion(records, constraint, records, JOINT_CONSTRAINT.jointedBodies);
    writeSpeeds(records, constraint);
    const power = equationsPower(records, constraint, isWarm, powerScaleOf(records, constraint));
    addPower(records, jointIsland + (isWarm ? JOINTED_BODY.warmPower : JOINTED_BODY.coldPower), power);
  }
}

function hasExcess({ records, jointBatch: { islands } }: SolverMemory): boolean {
  for (let index = 0; index < islands.length; index++)
    if (records[islands.items[index] + JOINTED_BODY.warmPower] > 0) return true;
  return false;
}

/** A joint island's excess is 1 − α: the share of its impulses that lies past the lowest energy. */
function takeBackExcess(solver: SolverMemory): void {
  const { records, solverBodies } = solver;
  const { bodies, general, islands } = solver.jointBatch;
  for (let index = 0; index < islands.length; index++) {
    const jointIsland = islands.items[index];
    const warm = records[jointIsland + JOINTED_BODY.warmPower];
    const cold = Math.min(records[jointIsland + JOINTED_BODY.coldPower], 0);
    records[jointIsland + JOINTED_BODY.excess] = warm <= 0 ? 0 : multiplyDivide(warm, FIXED_ONE, warm - cold);
  }
  cutPointImpulses(solver);
  for (let index = 0; index < general.length; index++) {
    const constraint = general.items[index];
    const excess = records[jointIslandOf(records, constraint) + JOINTED_BODY.excess];
    if (excess === 0) continue;
    const end = equationsEnd(records, constraint);
    for (let at = equationAt(constraint, 0) + EQUATION.impulse; at < end; at += EQUATION.stride)
      records[at] -= shareOf(records[at], excess);
    halveImpulses(records, constraint);
  }
  for (let index = 0; index < bodies.length; index++) {
    const jointed = bodies.items[index];
    const body: SolverBodyRow = records[jointed + JOINTED_BODY.body] | 0;
    const excess = records[(records[jointed + JOINTED_BODY.jointIsland] | 0) + JOINTED_BODY.excess];
    for (let lane = 0; lane < 6; lane++)
      solverBodies[body + lane] += shareOf(
        records[jointed + JOINTED_BODY.coldMotion + lane] - solverBodies[body + lane],
        excess,
      );
  }
}
