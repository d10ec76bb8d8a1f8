// Warm starting: applies the joints' impulses of the last sub-step again, v ← v + α M⁻¹Jᵀ λ, with an exact line search for α.
// Half of them come before the move, and half after it, along the Jacobians that it leaves.
//
// Where iterations converge slowly, as along long arms, impulses that are carried over overshoot, and can swing a joint
// island ever harder. Its energy is a parabola in α, whose slope is the power P = λ · (J v + b). So P at α = 0 (cold) and
// at α = 1 (warm) give the lowest energy: α = P₀ ÷ (P₀ − P₁), within 0 and 1. A steady load keeps all of its impulses.
import { LANES } from '../../../fixed/lanes.js';
import { FIXED_ONE } from '../../../fixed/rounding.js';
import { multiplyDivide, multiplyFixed } from '../../../fixed/wide.js';
import type { SolverBodyRow } from '../solver-body.js';
import type { SolverMemory } from '../solver-memory.js';
import { applyImpulses, equationsPower, halveImpulses } from './block-solver.js';
import { updateCentripetalTerm } from './centripetal.js';
import { addPower, powerScaleOf } from './joint-islands.js';
import { EQUATION, equationAt, equationsEnd, JOINT_CONSTRAINT, JOINTED_BODY, POINT_BLOCK } from './layout.js';
import { addPointPowers, halvePointImpulse, warmStartPoints } from './point-constraint.js';

export function warmStartJoints(solver: SolverMemory): void {
  const { records, solverBodies } = solver;
  const { bodies, general } = solver.jointBatch;
  if (bodies.length === 0) return;
  for (let index = 0; index < bodies.length; index++) {
    const jointed = bodies.items[index];
    const body: SolverBodyRow = records[jointed + JOINTED_BODY.body] | 0;
    records[jointed + JOINTED_BODY.coldPower] = records[jointed + JOINTED_BODY.warmPower] = 0;
    for (let part = 0; part < 6; part++) records[jointed + JOINTED_BODY.coldMotion + part] = solverBodies[body + part];
  }
  warmStartPoints(solver);
  for (let index = 0; index < general.length; index++) {
    halveImpulses(records, general.items[index]);
    applyImpulses(records, general.items[index], solverBodies, EQUATION.halfImpulse);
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
    const jointIsland = records[constraint + JOINT_CONSTRAINT.jointIsland] | 0;
    if (isWarm) updateCentripetalTerm(solver, constraint);
    else if (records[jointIsland + JOINTED_BODY.warmPower] <= 0) continue;
    const power = equationsPower(records, constraint, solverBodies, isWarm, powerScaleOf(records, constraint));
    addPower(records, jointIsland + (isWarm ? JOINTED_BODY.warmPower : JOINTED_BODY.coldPower), power);
  }
}

function hasExcess({ records, jointBatch: { bodies } }: SolverMemory): boolean {
  for (let index = 0; index < bodies.length; index++)
    if (records[bodies.items[index] + JOINTED_BODY.warmPower] > 0) return true;
  return false;
}

function takeBackExcess({
  jointConstraints,
  firstJoint,
  records,
  solverBodies,
  jointBatch: { bodies },
}: SolverMemory): void {
  for (let index = firstJoint; index < jointConstraints.length; index++) {
    const constraint = jointConstraints.items[index];
    const excess = excessOf(records, records[constraint + JOINT_CONSTRAINT.jointIsland] | 0);
    if (excess !== 0) cutImpulses(records, constraint, excess);
  }
  for (let index = 0; index < bodies.length; index++) {
    const jointed = bodies.items[index];
    const body: SolverBodyRow = records[jointed + JOINTED_BODY.body] | 0;
    const excess = excessOf(records, records[jointed + JOINTED_BODY.jointIsland] | 0);
    for (let part = 0; part < 6 && excess !== 0; part++) {
      const change = multiplyFixed(
        records[jointed + JOINTED_BODY.coldMotion + part] - solverBodies[body + part],
        excess,
      );
      solverBodies[body + part] += change;
    }
  }
}

/** 1 − α: the share of a joint island's impulses that lies past the lowest energy. */
function excessOf(records: Float64Array, jointIsland: number): number {
  const warm = records[jointIsland + JOINTED_BODY.warmPower];
  if (warm <= 0) return 0;
  return multiplyDivide(warm, FIXED_ONE, warm - Math.min(records[jointIsland + JOINTED_BODY.coldPower], 0));
}

function cutImpulses(records: Float64Array, constraint: number, share: number): void {
  const point = records[constraint + JOINT_CONSTRAINT.point] | 0;
  const first = point === 0 ? equationAt(constraint, 0) + EQUATION.impulse : point + POINT_BLOCK.impulse;
  const end = point === 0 ? equationsEnd(records, constraint) : first + 3 * LANES;
  const step = point === 0 ? EQUATION.stride : LANES;
  for (let at = first; at < end; at += step) records[at] -= multiplyFixed(records[at], share);
  if (point === 0) halveImpulses(records, constraint);
  else halvePointImpulse(records, point);
}
