// Warm starting: applies the joints' impulses of the last sub-step again, v ← v + α M⁻¹Jᵀ λ, with an exact line search for α.
// Half of them come before the move, and half after it, along the Jacobians that it leaves.
//
// Where iterations converge slowly, as along long arms, impulses that are carried over overshoot, and can swing a joint
// island ever harder. Its energy is a parabola in α, whose slope is the power P = λ · (J v + b). So P at α = 0 (cold) and
// at α = 1 (warm) give the lowest energy: α = P₀ ÷ (P₀ − P₁), within 0 and 1. A steady load keeps all of its impulses.
import { clamp, FIXED_ONE, shift, twoTo } from '../../../fixed/rounding.js';
import { multiplyDivide, multiplyFixed } from '../../../fixed/wide.js';
import type { SolverBodyRow } from '../solver-body.js';
import { SOLVER_BODY } from '../solver-body.js';
import type { SolverMemory } from '../solver-memory.js';
import { aimSprings, applyImpulses, equationsPower } from './block-solver.js';
import { updateCentripetalTerms } from './centripetal.js';
import { EQUATION, equationAt, equationsEnd, JOINT_CONSTRAINT, POINT_CONSTRAINT } from './layout.js';
import { pointPower, warmStartPoint } from './point-constraint.js';

/** Bits that are dropped from speed × impulse, on a joint island's heaviest body. A joint's sum is then under 2^52. */
const DROPPED_BITS = 22;
const MAX_POWER = 0x4_0000_0000_0000;

export function warmStartJoints(solver: SolverMemory): void {
  const { jointConstraints, firstJoint, records, solverBodies, solverBodiesEnd } = solver;
  if (jointConstraints.length === firstJoint) return;
  for (let body = solver.firstBody; body < solverBodiesEnd; body += SOLVER_BODY.stride) {
    solverBodies[body + SOLVER_BODY.coldPower] = solverBodies[body + SOLVER_BODY.warmPower] = 0;
    for (let at = body; at < body + 6; at++) solverBodies[at + SOLVER_BODY.coldMotion] = solverBodies[at];
  }
  for (let index = firstJoint; index < jointConstraints.length; index++) {
    halveImpulses(records, jointConstraints.items[index]);
    applyHalfImpulses(records, jointConstraints.items[index], solverBodies);
  }
  updateCentripetalTerms(solver);
  for (let index = firstJoint; index < jointConstraints.length; index++)
    addPower(records, jointConstraints.items[index], solverBodies, true);
  takeBackExcess(solver);
}

function halveImpulses(records: Float64Array, constraint: number): void {
  for (let at = constraint; at < constraint + 3 && records[constraint + JOINT_CONSTRAINT.isPointConstraint] !== 0; at++)
    records[at + POINT_CONSTRAINT.halfImpulse] = shift(records[at + POINT_CONSTRAINT.impulse], 1 / 2);
  const end = equationsEnd(records, constraint);
  for (let equation = equationAt(constraint, 0); equation < end; equation += EQUATION.stride)
    records[equation + EQUATION.halfImpulse] = shift(records[equation + EQUATION.impulse], 1 / 2);
  aimSprings(records, constraint, false);
}

export function applyHalfImpulses(records: Float64Array, constraint: number, solverBodies: Float64Array): void {
  if (records[constraint + JOINT_CONSTRAINT.isPointConstraint] !== 0) warmStartPoint(records, constraint, solverBodies);
  else applyImpulses(records, constraint, solverBodies, EQUATION.halfImpulse);
}

function addPower(records: Float64Array, constraint: number, solverBodies: Float64Array, isWarm: boolean): void {
  const jointIsland: SolverBodyRow = records[constraint + JOINT_CONSTRAINT.jointIsland] | 0;
  const lightness =
    (solverBodies[jointIsland + SOLVER_BODY.maxMassExponent] | 0) -
    (records[constraint + JOINT_CONSTRAINT.massExponent] | 0);
  const scale = twoTo(-Math.min(lightness + DROPPED_BITS, 52));
  const motion = isWarm ? SOLVER_BODY.velocity : SOLVER_BODY.coldMotion;
  const power =
    records[constraint + JOINT_CONSTRAINT.isPointConstraint] !== 0
      ? pointPower(records, constraint, solverBodies, motion, scale)
      : equationsPower(records, constraint, solverBodies, motion, scale);
  const sum = jointIsland + (isWarm ? SOLVER_BODY.warmPower : SOLVER_BODY.coldPower);
  solverBodies[sum] = clamp(solverBodies[sum] + power, -MAX_POWER, MAX_POWER);
}

function takeBackExcess({
  jointConstraints,
  firstJoint,
  firstBody,
  records,
  solverBodies,
  solverBodiesEnd,
}: SolverMemory): void {
  let hasExcess = false;
  for (let index = firstJoint; index < jointConstraints.length; index++) {
    const constraint = jointConstraints.items[index];
    if (solverBodies[(records[constraint + JOINT_CONSTRAINT.jointIsland] | 0) + SOLVER_BODY.warmPower] <= 0) continue;
    addPower(records, constraint, solverBodies, false);
    hasExcess = true;
  }
  if (!hasExcess) return;
  for (let index = firstJoint; index < jointConstraints.length; index++) {
    const constraint = jointConstraints.items[index];
    const excess = excessOf(solverBodies, records[constraint + JOINT_CONSTRAINT.jointIsland] | 0);
    if (excess === 0) continue;
    cutImpulses(records, constraint, excess);
    halveImpulses(records, constraint);
  }
  for (let body = firstBody; body < solverBodiesEnd; body += SOLVER_BODY.stride) {
    const excess =
      solverBodies[body + SOLVER_BODY.jointCount] === 0
        ? 0
        : excessOf(solverBodies, solverBodies[body + SOLVER_BODY.jointIsland] | 0);
    for (let at = body; at < body + 6 && excess !== 0; at++) {
      const change = multiplyFixed(solverBodies[at + SOLVER_BODY.coldMotion] - solverBodies[at], excess);
      solverBodies[at] += change;
    }
  }
}

/** 1 − α: the share of a joint island's impulses that lies past the lowest energy. */
function excessOf(solverBodies: Float64Array, jointIsland: SolverBodyRow): number {
  const warm = solverBodies[jointIsland + SOLVER_BODY.warmPower];
  return warm <= 0
    ? 0
    : multiplyDivide(warm, FIXED_ONE, warm - Math.min(solverBodies[jointIsland + SOLVER_BODY.coldPower], 0));
}

function cutImpulses(records: Float64Array, constraint: number, share: number): void {
  for (let axis = 0; axis < 3 && records[constraint + JOINT_CONSTRAINT.isPointConstraint] !== 0; axis++)
    records[constraint + POINT_CONSTRAINT.impulse + axis] -= multiplyFixed(
      records[constraint + POINT_CONSTRAINT.impulse + axis],
      share,
    );
  const end = equationsEnd(records, constraint);
  for (let equation = equationAt(constraint, 0); equation < end; equation += EQUATION.stride)
    records[equation + EQUATION.impulse] -= multiplyFixed(records[equation + EQUATION.impulse], share);
}
