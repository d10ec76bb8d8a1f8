// Solves the friction of a block of contact constraints, within what their normal impulses can hold.
import { anyLane, LANES, SCALAR } from '../../../fixed/lanes.js';
import { clamp, FIXED_ONE, roundFixed, shift, shiftBounded } from '../../../fixed/rounding.js';
import { divide, squareRoot, wideHypotenuse } from '../../../fixed/wide.js';
import { MAX_POINTS } from '../../tables.js';
import type { SolverBodyRow } from '../solver-body.js';
import { coarse, MASS_ONE, round18, SOLVER_BODY, speedFrom } from '../solver-body.js';
import type { SolverMemory } from '../solver-memory.js';
import {
  ANGULAR,
  CONTACT_CONSTRAINT,
  FRICTION,
  FRICTION_ONE,
  firstPointOf,
  LINEAR,
  PART,
  POINT,
  TWIST,
} from './layout.js';

/** Squares are exact up to here. */
const MAX_SQUARE = 0x10_0000_0000_0000;

/** Against twisting and rolling. */
export function solveSpinFrictions(solver: SolverMemory, block: number, age: number): void {
  const { records } = solver;
  const twist = records[block + CONTACT_CONSTRAINT.twist] | 0;
  const rolling = records[block + CONTACT_CONSTRAINT.rolling] | 0;
  if (twist !== 0) solveTwist(solver, block, twist);
  if (rolling !== 0) solveFriction(solver, block, rolling, age);
}

/**
 * Coulomb friction in two directions at once: J v = 0, with |λ| ≤ μ Σ λn.
 *   λ ← λ − K⁻¹ J v                              if that is within the circle
 *   λ ← λ − slidingMass × J v, scaled onto it    otherwise
 */
export function solveFriction(
  { records, solverBodies, hasBelts }: SolverMemory,
  block: number,
  part: number,
  age: number,
): void {
  for (let lane = 0; lane < LANES; lane++) {
    const constraint = block + lane;
    const friction = part + lane;
    const previous1 = records[friction + FRICTION.impulse1];
    const previous2 = records[friction + FRICTION.impulse2];
    const hold = records[constraint + CONTACT_CONSTRAINT.normalImpulse] * records[friction + FRICTION.coefficient];
    if (!anyLane(hold + Math.abs(previous1) + Math.abs(previous2) !== 0)) continue;
    const bodyA: SolverBodyRow = records[constraint + CONTACT_CONSTRAINT.bodyA] | 0;
    const bodyB: SolverBodyRow = records[constraint + CONTACT_CONSTRAINT.bodyB] | 0;
    const linear1 = friction + FRICTION.linear1;
    const linear2 = friction + FRICTION.linear2;
    const angular1 = friction + FRICTION.angular1;
    const angular2 = friction + FRICTION.angular2;
    let sum1 = records[linear1 + LINEAR.drift] * (age * FIXED_ONE * MASS_ONE);
    let sum2 = records[linear2 + LINEAR.drift] * (age * FIXED_ONE * MASS_ONE);
    if (hasBelts) {
      sum1 += records[friction + FRICTION.beltSpeeds] * (FIXED_ONE * MASS_ONE);
      sum2 += records[friction + FRICTION.beltSpeeds + SCALAR] * (FIXED_ONE * MASS_ONE);
    }
    for (let axis = 0; axis < 3; axis++) {
      const at = axis * SCALAR;
      const velocity = coarse(solverBodies[bodyB + axis] - solverBodies[bodyA + axis]);
      const spinA = coarse(solverBodies[bodyA + SOLVER_BODY.spin + axis]);
      const spinB = coarse(solverBodies[bodyB + SOLVER_BODY.spin + axis]);
      sum1 +=
        records[linear1 + at] * velocity +
        records[angular1 + ANGULAR.jacobianA + at] * spinA +
        records[angular1 + ANGULAR.jacobianB + at] * spinB;
      sum2 +=
        records[linear2 + at] * velocity +
        records[angular2 + ANGULAR.jacobianA + at] * spinA +
        records[angular2 + ANGULAR.jacobianB + at] * spinB;
    }
    const speed1 = speedFrom(sum1);
    const speed2 = speedFrom(sum2);
    const radius = shift(Math.min(hold, records[friction + PART.limit] * FRICTION_ONE), 1 / FRICTION_ONE);
    let impulse1 =
      previous1 - round18(records[friction + FRICTION.mass11] * speed1 + records[friction + FRICTION.mass12] * speed2);
    let impulse2 =
      previous2 - round18(records[friction + FRICTION.mass12] * speed1 + records[friction + FRICTION.mass22] * speed2);
    if (anyLane(Math.abs(impulse1) + Math.abs(impulse2) > radius)) {
      // With one mass for both equations, friction comes to oppose the slip exactly, so a sliding body keeps its heading.
      const sliding1 = previous1 - round18(records[friction + FRICTION.slidingMass] * speed1);
      const sliding2 = previous2 - round18(records[friction + FRICTION.slidingMass] * speed2);
      let size = squareRoot(Math.min(sliding1 * sliding1 + sliding2 * sliding2, MAX_SQUARE));
      const square = impulse1 * impulse1 + impulse2 * impulse2;
      let slides = square > radius * radius;
      if (anyLane(Math.max(square, size * size) >= MAX_SQUARE)) {
        size = wideHypotenuse(sliding1, sliding2, 0);
        if (square >= MAX_SQUARE) slides = wideHypotenuse(impulse1, impulse2, 0) > radius;
      }
      const factor = Math.min(divide(radius * FIXED_ONE, Math.max(size, 1)), FIXED_ONE);
      impulse1 = slides ? roundFixed(sliding1 * factor) : impulse1;
      impulse2 = slides ? roundFixed(sliding2 * factor) : impulse2;
    }
    records[friction + FRICTION.impulse1] = impulse1;
    records[friction + FRICTION.impulse2] = impulse2;
    records[friction + FRICTION.sums] += impulse1;
    records[friction + FRICTION.sums + SCALAR] += impulse2;

    const change1 = impulse1 - previous1;
    const change2 = impulse2 - previous2;
    records[constraint + CONTACT_CONSTRAINT.change] += Math.abs(change1) + Math.abs(change2);
    for (let side = 0; side < 2; side++) {
      const body = side === 0 ? bodyA : bodyB;
      const scale = records[friction + (side === 0 ? PART.scaleA : PART.scaleB)];
      if (side === 0 && !anyLane(scale !== 0)) continue;
      for (let axis = 0; axis < 3; axis++) {
        const at = (side === 0 ? LINEAR.invMassJtA : LINEAR.invMassJtB) + axis * SCALAR;
        solverBodies[body + axis] += shiftBounded(
          records[linear1 + at] * change1 + records[linear2 + at] * change2,
          scale,
        );
      }
      for (let axis = 0; axis < 3; axis++) {
        const at = (side === 0 ? ANGULAR.invMassJtA : ANGULAR.invMassJtB) + axis * SCALAR;
        const turn = records[angular1 + at] * change1 + records[angular2 + at] * change2;
        solverBodies[body + SOLVER_BODY.spin + axis] += shiftBounded(turn, scale);
      }
    }
  }
}

/** Friction about the normal: λ ← clamp(λ − J v ÷ K, ±Σ twistCoefficient × λn). */
function solveTwist({ records, solverBodies }: SolverMemory, block: number, part: number): void {
  const pointCount = records[block + CONTACT_CONSTRAINT.rowCount] | 0;
  for (let lane = 0; lane < LANES; lane++) {
    const constraint = block + lane;
    const twist = part + lane;
    const previous = records[twist + TWIST.impulse];
    let hold = 0;
    for (let index = 0; index < MAX_POINTS; index++) {
      if (index > 0 && index === pointCount) break;
      const point = firstPointOf(constraint) + index * POINT.stride;
      hold += records[point + POINT.twistCoefficient] * records[point + POINT.impulse];
    }
    if (!anyLane(hold + Math.abs(previous) !== 0)) continue;
    const spinA = (records[constraint + CONTACT_CONSTRAINT.bodyA] | 0) + SOLVER_BODY.spin;
    const spinB = (records[constraint + CONTACT_CONSTRAINT.bodyB] | 0) + SOLVER_BODY.spin;
    const angular = twist + TWIST.angular;
    let sum = 0;
    for (let axis = 0; axis < 3; axis++) {
      sum +=
        records[angular + ANGULAR.jacobianA + axis * SCALAR] * coarse(solverBodies[spinA + axis]) +
        records[angular + ANGULAR.jacobianB + axis * SCALAR] * coarse(solverBodies[spinB + axis]);
    }
    const limit = shift(Math.min(hold, records[twist + PART.limit] * FRICTION_ONE), 1 / FRICTION_ONE);
    const impulse = clamp(previous - round18(records[twist + TWIST.effectiveMass] * speedFrom(sum)), 0 - limit, limit);
    records[twist + TWIST.impulse] = impulse;
    const change = impulse - previous;
    const scaleA = records[twist + PART.scaleA];
    for (let axis = 0; axis < 3; axis++)
      solverBodies[spinA + axis] += shiftBounded(
        records[angular + ANGULAR.invMassJtA + axis * SCALAR] * change,
        scaleA,
      );
    const scaleB = records[twist + PART.scaleB];
    for (let axis = 0; axis < 3; axis++)
      solverBodies[spinB + axis] += shiftBounded(
        records[angular + ANGULAR.invMassJtB + axis * SCALAR] * change,
        scaleB,
      );
  }
}
