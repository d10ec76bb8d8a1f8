// Puts the point constraints side by side in blocks, by level scheduling: each goes one stage after the last that shares a
// dynamic body with it. Those of one stage are independent, so the results are those of solving all in the order of joints.
import { LANES } from '../../../fixed/lanes.js';
import { FIXED_ONE, shift } from '../../../fixed/rounding.js';
import type { SolverBodyRow } from '../solver-body.js';
import { SOLVER_BODY } from '../solver-body.js';
import type { SolverMemory } from '../solver-memory.js';
import { powerScaleOf } from './joint-islands.js';
import { IMPULSE_TO_VELOCITY, JOINT_CONSTRAINT, JOINTED_BODY, POINT_BLOCK } from './layout.js';

/** Returns the stage of a point constraint, whose header is written. */
export function schedulePoint(
  { records, solverBodies, jointBatch: { stages } }: SolverMemory,
  constraint: number,
): number {
  const nextA = (records[constraint + JOINT_CONSTRAINT.jointedBodies] | 0) + JOINTED_BODY.nextStage;
  const nextB = (records[constraint + JOINT_CONSTRAINT.jointedBodies + 1] | 0) + JOINTED_BODY.nextStage;
  const stage = Math.max(records[nextA], records[nextB]) | 0;
  records[nextA] =
    (stage + 1) * solverBodies[(records[constraint + JOINT_CONSTRAINT.bodyA] | 0) + SOLVER_BODY.isDynamic];
  records[nextB] =
    (stage + 1) * solverBodies[(records[constraint + JOINT_CONSTRAINT.bodyB] | 0) + SOLVER_BODY.isDynamic];
  if (stage === stages.length) stages.push(0);
  stages.items[stage]++;
  return stage;
}

/** Makes room for all that are scheduled. `solver.records` may be a new array afterwards. */
export function claimPointBlocks(solver: SolverMemory): void {
  const { jointBatch } = solver;
  const { items, length } = jointBatch.stages;
  jointBatch.firstBlock = solver.recordsEnd;
  for (let stage = 0; stage < length; stage++) {
    const count = items[stage];
    const blockCount = ((count + LANES - 1) / LANES) | 0;
    items[stage] = solver.claim(blockCount * POINT_BLOCK.stride);
    if (count < blockCount * LANES)
      clearBlock(solver, solver.recordsEnd - POINT_BLOCK.stride, jointBatch.bodies.items[0]);
  }
  jointBatch.blocksEnd = solver.recordsEnd;
}

/** An empty lane joins what does not move to itself, so it has no error and no effect. It may name any jointed body. */
function clearBlock({ records }: SolverMemory, block: number, jointed: number): void {
  for (let at = block; at < block + POINT_BLOCK.stride; at++) records[at] = 0;
  for (let point = block; point < block + LANES; point++) {
    records[point + POINT_BLOCK.jointedBodies] = records[point + POINT_BLOCK.jointedBodies + LANES] = jointed;
    records[point + POINT_BLOCK.jointIsland] = jointed;
    records[point + POINT_BLOCK.armScales] = records[point + POINT_BLOCK.armScales + LANES] = 1;
    records[point + POINT_BLOCK.linearK] = FIXED_ONE;
  }
}

/** Gives a point constraint the next lane of its stage, and writes there what stays the same through the tick. */
export function placePoint({ records, solverBodies, jointBatch }: SolverMemory, constraint: number): number {
  const stage = records[constraint + JOINT_CONSTRAINT.stage] | 0;
  const point = jointBatch.stages.items[stage];
  const isLastLane = (point + 1 - jointBatch.firstBlock) % LANES === 0;
  jointBatch.stages.items[stage] = point + 1 + (isLastLane ? POINT_BLOCK.stride - LANES : 0);
  records[constraint + JOINT_CONSTRAINT.point] = point;
  let linearK = 0;
  for (let side = 0; side < 2; side++) {
    const body: SolverBodyRow = records[constraint + JOINT_CONSTRAINT.bodyA + side] | 0;
    const inverseMass = solverBodies[body + SOLVER_BODY.inverseMass];
    const scale = records[constraint + JOINT_CONSTRAINT.scaleA + side];
    const sign = 2 * side - 1;
    const at = point + side * LANES;
    records[at + POINT_BLOCK.bodies] = body;
    records[at + POINT_BLOCK.jointedBodies] = records[constraint + JOINT_CONSTRAINT.jointedBodies + side];
    records[at + POINT_BLOCK.armScales] = body === 0 ? sign : sign * solverBodies[body + SOLVER_BODY.sizeScale];
    records[at + POINT_BLOCK.scales] = scale * IMPULSE_TO_VELOCITY;
    records[at + POINT_BLOCK.inverseMasses] = sign * inverseMass * scale * IMPULSE_TO_VELOCITY;
    linearK += shift(inverseMass, scale);
  }
  for (let part = 0; part < 6; part++)
    records[point + POINT_BLOCK.localArms + part * LANES] = records[constraint + JOINT_CONSTRAINT.localArms + part];
  for (let axis = 0; axis < 3; axis++) records[point + POINT_BLOCK.force + axis * LANES] = 0;
  records[point + POINT_BLOCK.isUsed] = 1;
  records[point + POINT_BLOCK.linearK] = linearK;
  records[point + POINT_BLOCK.jointIsland] = records[constraint + JOINT_CONSTRAINT.jointIsland];
  records[point + POINT_BLOCK.powerScale] = powerScaleOf(records, constraint);
  return point;
}

/** A new block with a copy of one point constraint. `solver.records` may be a new array afterwards. */
export function copyPoint(solver: SolverMemory, point: number): number {
  const block = solver.claim(POINT_BLOCK.stride);
  const { records } = solver;
  clearBlock(solver, block, records[point + POINT_BLOCK.jointedBodies] | 0);
  for (let at = 0; at < POINT_BLOCK.stride; at += LANES) records[block + at] = records[point + at];
  return block;
}
