// Warm starting: a contact constraint begins with the impulses that it last had. Jacobians are fixed, so what they all do to
// a body is one sum, its `warmStart`, which each sub-step adds again.
import { anyLane, LANES, SCALAR, Y, Z } from '../../../fixed/lanes.js';
import { clamp, shift } from '../../../fixed/rounding.js';
import { add, set, Vector } from '../../../fixed/vector.js';
import { boundedSum, MAX_VELOCITY, SOLVER_BODY, taxicabAt } from '../solver-body.js';
import type { SolverMemory } from '../solver-memory.js';
import { bodyOn, scaleBy } from './jacobians.js';
import {
  ANGULAR,
  blockOf,
  CONTACT_CONSTRAINT,
  CONTACT_PAIR,
  FRICTION,
  firstPointOf,
  LINEAR,
  PART,
  POINT,
  rowsEndOf,
  TWIST,
} from './layout.js';

const linear = new Vector();
const angular = new Vector();
const linearSum = new Vector();
const angularSum = new Vector();

/** A stored impulse in the unit of a part. */
export function fromStored(records: Float64Array, part: number, pair: number, stored: number): number {
  const limit = records[part + PART.limit];
  return clamp(shift(stored, records[pair + CONTACT_PAIR.fromStored] / records[part + PART.boost]), 0 - limit, limit);
}

export function addWarmStarts(solver: SolverMemory, block: number): void {
  for (let side = 0; side < 2; side++) changeWarmStarts(solver, block, side, 0, LANES, 1);
}

export function removeWarmStart(solver: SolverMemory, constraint: number): void {
  const { records, solverBodies } = solver;
  const block = blockOf(constraint);
  for (let side = 0; side < 2; side++) {
    const at = bodyOn(records, constraint, side) + SOLVER_BODY.warmStart;
    solver.hasStaleWarmStart ||= taxicabAt(solverBodies, at) + taxicabAt(solverBodies, at + 3) > MAX_VELOCITY;
    changeWarmStarts(solver, block, side, constraint - block, constraint - block + 1, -1);
  }
}

/**
 * Sums every body's warm start afresh, from the impulses that its contacts have now.
 * @cold
 */
export function rebuildWarmStarts(solver: SolverMemory): void {
  const { solverBodies, contactBlocks } = solver;
  for (let body = solver.firstBody; body < solver.solverBodiesEnd; body += SOLVER_BODY.stride)
    for (let at = body; at < body + 6; at++) solverBodies[at + SOLVER_BODY.warmStart] = 0;
  for (let index = 0; index < contactBlocks.length; index++) addWarmStarts(solver, contactBlocks.items[index]);
  solver.hasStaleWarmStart = false;
}

/** Adds sign × M⁻¹Jᵀ λ to the warm start of one body of each of some lanes. */
function changeWarmStarts(
  { records, solverBodies }: SolverMemory,
  block: number,
  side: number,
  first: number,
  end: number,
  sign: number,
): void {
  const blockEnd = rowsEndOf(records, block);
  const twists = records[block + CONTACT_CONSTRAINT.twist] | 0;
  const toLinear = LINEAR.invMassJtA + side * (LINEAR.invMassJtB - LINEAR.invMassJtA);
  const toAngular = ANGULAR.invMassJtA + side * ANGULAR.jacobianB;
  const toScale = PART.scaleA + side * SCALAR;
  for (let lane = 0; lane < LANES; lane++) {
    const constraint = block + lane;
    if (!anyLane(records[constraint + toScale] !== 0)) continue;
    set(linear, 0, 0, 0);
    set(angular, 0, 0, 0);
    let normalImpulse = 0;
    for (let point = firstPointOf(constraint); point < blockEnd + lane; point += POINT.stride) {
      normalImpulse += records[point + POINT.impulse];
      addRow(angular, records, point + toAngular, records[point + POINT.impulse]);
    }
    addRow(linear, records, constraint + CONTACT_CONSTRAINT.linear + toLinear, normalImpulse);
    scaleBy(linearSum, linear, records[constraint + toScale]);
    scaleBy(angularSum, angular, records[constraint + toScale]);
    if (twists !== 0 && anyLane(records[twists + lane + TWIST.impulse] !== 0)) {
      const twist = twists + lane;
      addRow(set(angular, 0, 0, 0), records, twist + TWIST.angular + toAngular, records[twist + TWIST.impulse]);
      add(angularSum, angularSum, scaleBy(angular, angular, records[twist + toScale]));
    }
    for (let field = CONTACT_CONSTRAINT.friction; field <= CONTACT_CONSTRAINT.rolling; field += 2 * SCALAR) {
      const part = records[block + field] | 0;
      if (part === 0) continue;
      const friction = part + lane;
      addRow(
        set(linear, 0, 0, 0),
        records,
        friction + FRICTION.linear1 + toLinear,
        records[friction + FRICTION.impulse1],
      );
      addRow(linear, records, friction + FRICTION.linear2 + toLinear, records[friction + FRICTION.impulse2]);
      add(linearSum, linearSum, scaleBy(linear, linear, records[friction + toScale]));
      addRow(
        set(angular, 0, 0, 0),
        records,
        friction + FRICTION.angular1 + toAngular,
        records[friction + FRICTION.impulse1],
      );
      addRow(angular, records, friction + FRICTION.angular2 + toAngular, records[friction + FRICTION.impulse2]);
      add(angularSum, angularSum, scaleBy(angular, angular, records[friction + toScale]));
    }
    const factor = lane >= first && lane < end ? sign : 0;
    const warmStart = bodyOn(records, constraint, side) + SOLVER_BODY.warmStart;
    addBounded(solverBodies, warmStart, linearSum, factor);
    addBounded(solverBodies, warmStart + 3, angularSum, factor);
  }
}

function addRow(sum: Vector, records: Float64Array, row: number, impulse: number): void {
  sum.x += records[row] * impulse;
  sum.y += records[row + Y] * impulse;
  sum.z += records[row + Z] * impulse;
}

function addBounded(solverBodies: Float64Array, at: number, { x, y, z }: Vector, factor: number): void {
  solverBodies[at] = boundedSum(solverBodies[at] + factor * x);
  solverBodies[at + 1] = boundedSum(solverBodies[at + 1] + factor * y);
  solverBodies[at + 2] = boundedSum(solverBodies[at + 2] + factor * z);
}
