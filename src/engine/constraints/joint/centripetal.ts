// A joint's anchors go round on arcs, while J v is their speed along the tangents. Over the move of a sub-step, its error
// changes by h (J v + ½ h (dJ/dt) v). The second term is added to the speed of each linear equation for that move. Without
// it, an orbiting body would hang on the joint's spring, whose damper would take its energy.

import { loadInterleaved, storeInterleaved, XYZ } from '../../../fixed/lanes.js';
import { nearest } from '../../../fixed/rounding.js';
import {
  add,
  crossUnit,
  divideBy,
  largestComponent,
  length,
  load,
  moveAlong,
  set,
  shiftBy,
  splitLength,
  store,
  taxicabLength,
  Vector,
  ZERO,
} from '../../../fixed/vector.js';
import { multiplyDivide } from '../../../fixed/wide.js';
import { MAX_FIXED_WIDTH, MAX_SPEED } from '../../constants.js';
import { JOINT_TYPE } from '../../joint-table.js';
import type { SolverBodyRow } from '../solver-body.js';
import { SOLVER_BODY } from '../solver-body.js';
import type { SolverMemory } from '../solver-memory.js';
import { slidesOnA } from './equations.js';
import { relativeSpeeds, SIDE_MOTION, sideMotions } from './jacobian.js';
import { JOINT_CONSTRAINT } from './layout.js';
import { hasLongArm, missingLevels } from './long-arms.js';

/** A half turn in a sub-step is in rad, with 22 fractional bits. */
const HALF_TURN_ONE = 0x40_0000;
/** From an angle with 20 fractional bits to its half in that format. */
export const HALF_TURN_SCALE = 2;
/** Past this, the term is no guide and is left out. */
const MAX_HALF_TURN = HALF_TURN_ONE / 4;

/** m/s. Likewise for an anchor's speed about its centre of mass. */
const MAX_ORBIT_SPEED = 2 * MAX_SPEED;

const halfTurn = new Vector();
const spin = new Vector();
const orbit = new Vector();
const gap = new Vector();
const sliding = new Vector();
const term = new Vector();
const sum = new Vector();
/** Each side's term, and its half turn. */
const sideTerms = new Float64Array(2 * XYZ);

/** Adds ½ h ω × (ω × r) for one body, where `orbit` is ω × r. */
export function addCentripetalTerm(out: Vector, halfTurn: Vector, orbit: Vector): void {
  const weight = taxicabLength(halfTurn) <= MAX_HALF_TURN ? 1 / HALF_TURN_ONE : 0;
  out.x += nearest((halfTurn.y * orbit.z - halfTurn.z * orbit.y) * weight);
  out.y += nearest((halfTurn.z * orbit.x - halfTurn.x * orbit.z) * weight);
  out.z += nearest((halfTurn.x * orbit.y - halfTurn.y * orbit.x) * weight);
}

/**
 * For a joint with general equations, from what `readMotion` has found once the warm start has given the bodies about the
 * velocities that they will move with. To the terms of its two sides it adds, with u the speed of B's anchor past A's,
 * −h ωA × u for axes that turn with A (Coriolis), or ½ h |u across the gap|² ÷ |gap| along the gap of a distance joint.
 */
export function updateCentripetalTerm(solver: SolverMemory, constraint: number): void {
  const { records, solverBodies, substepRate } = solver;
  for (let lane = 0; lane < 2; lane++) {
    const body: SolverBodyRow = records[constraint + JOINT_CONSTRAINT.bodyA + lane] | 0;
    const sizeScale = body === 0 ? 1 : solverBodies[body + SOLVER_BODY.sizeScale];
    loadInterleaved(spin, sideMotions, SIDE_MOTION.spin + lane);
    loadInterleaved(orbit, sideMotions, SIDE_MOTION.orbit + lane);
    divideBy(halfTurn, spin, substepRate / (HALF_TURN_SCALE * sizeScale));
    if (taxicabLength(orbit) > MAX_ORBIT_SPEED) set(orbit, 0, 0, 0);
    addCentripetalTerm(set(sum, 0, 0, 0), halfTurn, orbit);
    storeInterleaved(sideTerms, lane, sum);
    storeInterleaved(sideTerms, XYZ + lane, halfTurn);
  }
  add(sum, loadInterleaved(sum, sideTerms, 0), loadInterleaved(term, sideTerms, 1));
  const type = records[constraint + JOINT_CONSTRAINT.type];
  const isGuide = taxicabLength(load(sliding, relativeSpeeds, 0)) <= 4 * MAX_ORBIT_SPEED;
  if (isGuide && slidesOnA(type)) {
    if (taxicabLength(loadInterleaved(halfTurn, sideTerms, XYZ)) <= MAX_HALF_TURN)
      add(sum, sum, crossUnit(term, sliding, shiftBy(halfTurn, halfTurn, 3)));
  } else if (isGuide && type === JOINT_TYPE.distance) {
    const distance = Math.min(splitLength(gap, load(gap, records, constraint + JOINT_CONSTRAINT.gap)), MAX_FIXED_WIDTH);
    const across = length(crossUnit(term, sliding, gap));
    if (2 * across < distance * substepRate)
      moveAlong(sum, sum, gap, multiplyDivide(across, across, 2 * distance * substepRate));
  }
  records[constraint + JOINT_CONSTRAINT.centripetalSpeed] = largestComponent(sum);
  // With no such term, the solve only takes out the velocity that the joint forbids, which cannot add energy.
  const missing = hasLongArm(records, constraint) ? missingLevels(solver, constraint, sum) : 0;
  store(records, constraint + JOINT_CONSTRAINT.centripetal, missing === 0 ? sum : ZERO);
  const at = constraint + JOINT_CONSTRAINT.missingLevels;
  records[at] = Math.max(records[at], missing);
}
