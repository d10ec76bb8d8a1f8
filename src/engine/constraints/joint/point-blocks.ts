// Puts the point constraints side by side in blocks, in the order of their schedule.
import { LANES, SCALAR } from '../../../fixed/lanes.js';
import { FIXED_ONE, shift } from '../../../fixed/rounding.js';
import type { SolverBodyRow } from '../solver-body.js';
import { SOLVER_BODY } from '../solver-body.js';
import type { SolverMemory } from '../solver-memory.js';
import { powerScaleOf } from './joint-islands.js';
import { IMPULSE_TO_VELOCITY, JOINT_CONSTRAINT, jointIslandOf, POINT_BLOCK } from './layout.js';

/** `solver.records` may be a new array afterwards. */
export function writePointBlocks(solver: SolverMemory): void {
  const { jointBatch } = solver;
  const { schedule, points } = jointBatch;
  schedule.sort();
  jointBatch.firstBlock = solver.claimBlock(0);
  for (let count = 0, run = 0; count < schedule.blockCount; count++) {
    const place = schedule.firstOf(count);
    const size = schedule.firstOf(count + 1) - place;
    const block = solver.claimBlock(POINT_BLOCK.stride);
    const { records } = solver;
    for (let index = 0; index < LANES; index++)
      records[block + index + POINT_BLOCK.constraint] =
        points.items[schedule.order[place + (index < size ? index : 0)]];
    writeBlock(records, block, solver.solverBodies);
    if (!schedule.extendsRun(run, count)) run = count;
    const offset = (count - run) * POINT_BLOCK.stride;
    records[block - offset + POINT_BLOCK.runWidth] = offset + POINT_BLOCK.stride;
    for (let index = 0; index < LANES; index++) {
      if (index < size)
        records[(records[block + index + POINT_BLOCK.constraint] | 0) + JOINT_CONSTRAINT.point] = block + index;
      else emptyLane(records, block + index);
    }
  }
  jointBatch.blocksEnd = solver.recordsEnd;
}

/** Writes the impulses, and what stays the same through the tick. */
function writeBlock(records: Float64Array, block: number, solverBodies: Float64Array): void {
  for (let lane = 0; lane < LANES; lane++) {
    const point = block + lane;
    const constraint = records[point + POINT_BLOCK.constraint] | 0;
    let linearK = 0;
    for (let side = 0; side < 2; side++) {
      const body: SolverBodyRow = records[constraint + JOINT_CONSTRAINT.bodyA + side] | 0;
      const inverseMass = solverBodies[body + SOLVER_BODY.inverseMass];
      const sizeScale = solverBodies[body + SOLVER_BODY.sizeScale];
      const scale = records[constraint + JOINT_CONSTRAINT.scaleA + side];
      const sign = 2 * side - 1;
      const at = point + side * SCALAR;
      records[at + POINT_BLOCK.bodies] = records[constraint + JOINT_CONSTRAINT.bodyA + side];
      records[at + POINT_BLOCK.jointedBodies] = records[constraint + JOINT_CONSTRAINT.jointedBodies + side];
      records[at + POINT_BLOCK.armScales] = sign * (sizeScale === 0 ? 1 : sizeScale);
      records[at + POINT_BLOCK.scales] = scale * (IMPULSE_TO_VELOCITY / FIXED_ONE);
      records[at + POINT_BLOCK.inverseMasses] = inverseMass * scale * (sign * IMPULSE_TO_VELOCITY);
      linearK += shift(inverseMass, scale);
    }
    for (let part = 0; part < 6; part++)
      records[point + POINT_BLOCK.localArms + part * SCALAR] = records[constraint + JOINT_CONSTRAINT.localArms + part];
    for (let axis = 0; axis < 3; axis++) {
      records[point + POINT_BLOCK.impulse + axis * SCALAR] = records[constraint + JOINT_CONSTRAINT.pointImpulse + axis];
      records[point + POINT_BLOCK.force + axis * SCALAR] = 0;
    }
    records[point + POINT_BLOCK.linearK] = linearK;
    records[point + POINT_BLOCK.maxGap] = records[constraint + JOINT_CONSTRAINT.maxGap];
    records[point + POINT_BLOCK.jointIsland] = jointIslandOf(records, constraint);
    records[point + POINT_BLOCK.powerScale] = powerScaleOf(records, constraint);
  }
}

/** Makes a lane act on what does not move, and so have no effect. */
function emptyLane(records: Float64Array, point: number): void {
  for (let at = point; at < point + 2 * SCALAR; at += SCALAR)
    records[at + POINT_BLOCK.bodies] = records[at + POINT_BLOCK.scales] = records[at + POINT_BLOCK.inverseMasses] = 0;
  records[point + POINT_BLOCK.constraint] =
    records[point + POINT_BLOCK.powerScale] =
    records[point + POINT_BLOCK.power] =
      0;
}

/** A new block with a copy of one point constraint. `solver.records` may be a new array afterwards. */
export function copyPoint(solver: SolverMemory, point: number): number {
  const block = solver.claimBlock(POINT_BLOCK.stride);
  const { records } = solver;
  for (let at = 0; at < POINT_BLOCK.stride; at += SCALAR)
    for (let index = 0; index < LANES; index++) records[block + at + index] = records[point + at];
  for (let index = 1; index < LANES; index++) emptyLane(records, block + index);
  records[block + POINT_BLOCK.runWidth] = POINT_BLOCK.stride;
  return block;
}
