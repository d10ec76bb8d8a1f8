// A joint under load has a small gap C. If its impulse λ acted at each body's own anchor, the two would feel the couple
// C × λ, which spins a free assembly up or down. So it acts at one point: the arm of one body reaches over the gap.
// J v is then the rate of C as that body sees it, so it is the one that turns less, and a wheel feels no drag.
import { shift } from '../../../fixed/rounding.js';
import { clampTo, set, Vector } from '../../../fixed/vector.js';
import { MAX_SUBSTEP_TURN } from '../../constants.js';
import type { SolverBodyRow } from '../solver-body.js';
import { SOLVER_BODY } from '../solver-body.js';
import type { SolverMemory } from '../solver-memory.js';
import { JOINT_CONSTRAINT, JOINTED_BODY } from './layout.js';

/** In the body's least radius of gyration, along each axis. Only a joint that is torn open has a wider gap. */
export const MAX_GAP = 1 / 4;

const limits = new Vector();

/** Sets `maxGap`, which is negative if it is B's arm that reaches. Neither does if both turn too fast to be followed. */
export function chooseCommonPoint({ records, solverBodies, substepRate }: SolverMemory, constraint: number): void {
  const spinA = records[(records[constraint + JOINT_CONSTRAINT.jointedBodies] | 0) + JOINTED_BODY.spin];
  const spinB = records[(records[constraint + JOINT_CONSTRAINT.jointedBodies + 1] | 0) + JOINTED_BODY.spin];
  const side = spinB < spinA ? 1 : 0;
  const body: SolverBodyRow = records[constraint + JOINT_CONSTRAINT.bodyA + side] | 0;
  const share = Math.min(spinA, spinB) <= MAX_SUBSTEP_TURN * substepRate ? (1 - 2 * side) * MAX_GAP : 0;
  records[constraint + JOINT_CONSTRAINT.maxGap] = shift(solverBodies[body + SOLVER_BODY.gyrationRadius], share);
}

/** The part of the gap that an arm reaches over. */
export function bridgedGap(out: Vector, gap: Vector, maxGap: number): Vector {
  const limit = Math.abs(maxGap);
  return clampTo(out, gap, set(limits, limit, limit, limit));
}
