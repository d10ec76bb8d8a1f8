// A body whose anchor lies outside it. Where the arm passes near the line of the joint's force, as in the crack of a whip, all
// of the body's speed goes into its spin, and the Jacobian turns far more in a sub-step than the body does. A sub-step
// that cannot follow that must lose energy, not gain it.
import { loadInterleaved } from '../../../fixed/lanes.js';
import { bitLength, FIXED_ONE, shift } from '../../../fixed/rounding.js';
import { component, dotUnit, length, load, scaleByRatio, store, Vector } from '../../../fixed/vector.js';
import { divide, squareRoot } from '../../../fixed/wide.js';
import { MAX_SPEED } from '../../constants.js';
import type { SolverBodyRow } from '../solver-body.js';
import { MASS_ONE, SOLVER_BODY, taxicabAt } from '../solver-body.js';
import type { SolverMemory } from '../solver-memory.js';
import { readMotion, SIDE_MOTION, sideMotions } from './jacobian.js';
import { EQUATION, equationAt, equationsEnd, JOINT_CONSTRAINT, OBLIQUE } from './layout.js';

/** In units of its body's size L. No point of the body lies so far out, even by the taxicab length. */
const LONG_ARM = 2 * FIXED_ONE;
/** rad in half a sub-step. */
const MAX_JACOBIAN_TURN = 1 / 16;
/** m/s. A smaller change of velocity is mostly rounding. */
const MIN_CHANGE = FIXED_ONE / 1024;
/** √1, for a K with 20 fractional bits. */
const ROOT_ONE = 1024;

const vector = new Vector();

export function hasLongArm(records: Float64Array, constraint: number): boolean {
  return records[constraint + JOINT_CONSTRAINT.maxArm] > LONG_ARM;
}

/**
 * How many more levels of sub-steps it would take to follow a joint that has this centripetal term c. In the metric of
 * kinetic energy, c changes the velocities v by c ÷ √K, so J turns by c ÷ (|v| √K).
 * @cold
 */
export function missingLevels({ records, solverBodies }: SolverMemory, constraint: number, term: Vector): number {
  const bodyA: SolverBodyRow = records[constraint + JOINT_CONSTRAINT.bodyA] | 0;
  const bodyB: SolverBodyRow = records[constraint + JOINT_CONSTRAINT.bodyB] | 0;
  let speed = taxicabAt(solverBodies, bodyA + SOLVER_BODY.spin) + taxicabAt(solverBodies, bodyB + SOLVER_BODY.spin);
  for (let axis = 0; axis < 3; axis++) speed += Math.abs(solverBodies[bodyB + axis] - solverBodies[bodyA + axis]);
  let change = 0;
  const end = equationsEnd(records, constraint);
  for (let equation = equationAt(constraint, 0), k = EQUATION.k; equation < end; equation += EQUATION.stride, k++) {
    if (records[equation + EQUATION.isAngular] !== 0) continue;
    const axis = records[equation + EQUATION.axis] | 0;
    const along =
      axis === OBLIQUE ? dotUnit(term, load(vector, records, equation + EQUATION.direction)) : component(term, axis);
    change = Math.max(
      change,
      divide(Math.abs(along) * ROOT_ONE, squareRoot(Math.max(records[equation + k], FIXED_ONE))),
    );
  }
  return bitLength(Math.floor(change / (shift(speed, MAX_JACOBIAN_TURN / MASS_ONE) + MIN_CHANGE)));
}

/**
 * Holds each anchor to the top speed about its centre of mass, as any other point of its body is. Faster, it would
 * stretch a spring by more than its Jacobian tells.
 * @cold
 */
export function capAnchorSpeeds({ records, solverBodies }: SolverMemory, constraint: number): void {
  readMotion(records, constraint, solverBodies, JOINT_CONSTRAINT.bodyA);
  for (let side = 0; side < 2; side++) {
    const body: SolverBodyRow = records[constraint + JOINT_CONSTRAINT.bodyA + side] | 0;
    const speed = length(loadInterleaved(vector, sideMotions, SIDE_MOTION.orbit + side));
    if (speed <= MAX_SPEED || solverBodies[body + SOLVER_BODY.isDynamic] === 0) continue;
    load(vector, solverBodies, body + SOLVER_BODY.spin);
    store(solverBodies, body + SOLVER_BODY.spin, scaleByRatio(vector, vector, MAX_SPEED, speed));
  }
}
