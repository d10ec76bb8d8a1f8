// What solver/strain.ts measures of a joint constraint, once its batch is solved.
import { LANES, loadInterleaved } from '../../../fixed/lanes.js';
import { FIXED_ONE, shift } from '../../../fixed/rounding.js';
import { largestComponent, length, load, Vector } from '../../../fixed/vector.js';
import { divide } from '../../../fixed/wide.js';
import { JOINT_SPRING } from '../../constants.js';
import { JOINT_TYPE, SPRING_ROLE } from '../../joint-table.js';
import type { SolverMemory } from '../solver-memory.js';
import { loadOn } from './block-solver.js';
import { EQUATION, equationAt, IMPULSE_ONE, JOINT_CONSTRAINT, LIMIT, POINT_BLOCK, XX, YY, ZZ } from './layout.js';

const vector = new Vector();

/**
 * C ÷ h of the worst of a joint's linear or angular equations, of those that hold a position. It counts only as far as
 * their load explains it: K λ s ÷ β.
 */
export function jointDeflection(
  { records, travelScale }: SolverMemory,
  constraint: number,
  isAngular: boolean,
): number {
  const compliance = JOINT_SPRING.softness / JOINT_SPRING.biasRate;
  const point = records[constraint + JOINT_CONSTRAINT.point] | 0;
  if (point !== 0) {
    if (isAngular) return 0;
    const bias = largestComponent(loadInterleaved(vector, records, point + POINT_BLOCK.bias));
    return Math.min(bias / (JOINT_SPRING.biasRate * travelScale), shift(pointLoad(records, point), compliance));
  }
  const count = records[constraint + JOINT_CONSTRAINT.equationCount] | 0;
  let worstError = 0;
  let worstLoad = 0;
  for (let index = 0; index < count; index++) {
    const equation = equationAt(constraint, index);
    const isSpent = Math.abs(records[equation + EQUATION.impulse]) >= records[equation + EQUATION.maxImpulse];
    if (isSpent || records[equation + EQUATION.role] >= SPRING_ROLE) continue;
    const isLimit = records[equation + EQUATION.kind] === LIMIT;
    const error = isLimit
      ? Math.max(records[equation + EQUATION.low], -records[equation + EQUATION.high])
      : Math.abs(records[equation + EQUATION.error]);
    if ((records[equation + EQUATION.isAngular] !== 0) === isAngular) worstError = Math.max(worstError, error);
    if (error > 0) worstLoad = Math.max(worstLoad, Math.abs(loadOn(records, constraint, index)));
  }
  return Math.min(worstError, shift(worstLoad, compliance));
}

/** About |K λ|, from the diagonal of K⁻¹. */
function pointLoad(records: Float64Array, point: number): number {
  const mass = point + POINT_BLOCK.effectiveMass;
  const { x, y, z } = loadInterleaved(vector, records, point + POINT_BLOCK.impulse);
  const scale = (FIXED_ONE * FIXED_ONE) / IMPULSE_ONE;
  return Math.max(
    divide(Math.abs(x) * scale, Math.max(records[mass + XX * LANES], 1024)),
    divide(Math.abs(y) * scale, Math.max(records[mass + YY * LANES], 1024)),
    divide(Math.abs(z) * scale, Math.max(records[mass + ZZ * LANES], 1024)),
  );
}

/** The size of the last sub-step's centripetal term. */
export function centripetalSpeed(records: Float64Array, constraint: number): number {
  const point = records[constraint + JOINT_CONSTRAINT.point] | 0;
  if (point === 0) return records[constraint + JOINT_CONSTRAINT.centripetalSpeed];
  return largestComponent(loadInterleaved(vector, records, point + POINT_BLOCK.centripetal));
}

/** m: about the longest of a joint's arms and, for a distance joint, its gap. */
export function orbitRadius(records: Float64Array, constraint: number): number {
  const armA = largestComponent(load(vector, records, constraint + JOINT_CONSTRAINT.localArms));
  const armB = largestComponent(load(vector, records, constraint + JOINT_CONSTRAINT.localArms + 3));
  const isAlongGap =
    records[constraint + JOINT_CONSTRAINT.point] === 0 &&
    records[constraint + JOINT_CONSTRAINT.type] === JOINT_TYPE.distance;
  return Math.max(armA, armB, isAlongGap ? length(load(vector, records, constraint + JOINT_CONSTRAINT.gap)) : 0);
}
