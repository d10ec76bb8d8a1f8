// A joint's anchors go round on arcs, while J v is their speed along the tangents. Over the move of a sub-step, its error
// changes by h (J v + ½ h (dJ/dt) v). The second term is added to the speed of each linear equation for that move. Without
// it, an orbiting body would hang on the joint's spring, whose damper would take its energy.
import { roundUnit, shift, UNIT_ONE } from '../../../fixed/rounding.js';
import {
  add,
  crossFixed,
  crossUnit,
  divideBy,
  largestComponent,
  length,
  load,
  moveAlong,
  normalize,
  set,
  shiftBy,
  store,
  subtract,
  taxicabLength,
  Vector,
} from '../../../fixed/vector.js';
import { multiplyDivide } from '../../../fixed/wide.js';
import { MAX_FIXED_WIDTH, MAX_SPEED } from '../../constants.js';
import type { SolverBodyRow } from '../solver-body.js';
import { MASS_ONE, round18, SOLVER_BODY } from '../solver-body.js';
import type { SolverMemory } from '../solver-memory.js';
import { JOINT_CONSTRAINT } from './layout.js';

/** From an angle with 20 fractional bits to its half with 24. */
export const HALF_TURN_SCALE = 8;
/** rad, with 24 fractional bits. Past this half turn in a sub-step, the term is no guide and is left out. */
const MAX_HALF_TURN = UNIT_ONE / 4;

/** m/s. Likewise for an anchor's speed about its centre of mass. */
const MAX_ORBIT_SPEED = 2 * MAX_SPEED;

const halfTurn = new Vector();
const spinA = new Vector();
const spinB = new Vector();
const arm = new Vector();
const gap = new Vector();
const orbitA = new Vector();
const orbitB = new Vector();
const sliding = new Vector();
const term = new Vector();
const sum = new Vector();

/**
 * Adds ½ h ω × (ω × r) for one body, where `orbit` is ω × r, and dividing `spin` by `divisor` gives half of the turn in this
 * sub-step, in rad with 24 fractional bits.
 */
export function addCentripetalTerm(out: Vector, spin: Vector, divisor: number, orbit: Vector): void {
  const { x, y, z } = divideBy(halfTurn, spin, divisor);
  const isGuide = Math.max(taxicabLength(halfTurn) - MAX_HALF_TURN, taxicabLength(orbit) - MAX_ORBIT_SPEED) <= 0;
  const weight = isGuide ? 1 : 0;
  out.x += roundUnit(weight * (y * orbit.z - z * orbit.y));
  out.y += roundUnit(weight * (z * orbit.x - x * orbit.z));
  out.z += roundUnit(weight * (x * orbit.y - y * orbit.x));
}

/** For a joint with general equations, once the warm start has given the bodies about the velocities that they will move with. */
export function updateCentripetalTerm(solver: SolverMemory, constraint: number): void {
  sumTerms(sum, solver, constraint);
  store(solver.records, constraint + JOINT_CONSTRAINT.centripetal, sum);
  solver.records[constraint + JOINT_CONSTRAINT.centripetalSpeed] = largestComponent(sum);
}

/** rad/s, with 20 fractional bits. */
function angularVelocityOf(out: Vector, solverBodies: Float64Array, body: SolverBodyRow): Vector {
  const scale = solverBodies[body + SOLVER_BODY.sizeScale] / MASS_ONE;
  const at = body + SOLVER_BODY.spin;
  return set(
    out,
    shift(solverBodies[at], scale),
    shift(solverBodies[at + 1], scale),
    shift(solverBodies[at + 2], scale),
  );
}

/**
 * B's term less A's, and with u the speed of B's anchor past A's: −h ωA × u for axes that turn with A (Coriolis), or
 * ½ h |u across the gap|² ÷ |gap| along the gap of a distance joint.
 */
function sumTerms(out: Vector, { records, solverBodies, substepRate }: SolverMemory, constraint: number): void {
  const bodyA: SolverBodyRow = records[constraint + JOINT_CONSTRAINT.bodyA] | 0;
  const bodyB: SolverBodyRow = records[constraint + JOINT_CONSTRAINT.bodyB] | 0;
  const isAlongGap = records[constraint + JOINT_CONSTRAINT.isAlongGap] !== 0;
  set(out, 0, 0, 0);
  if (taxicabLength(load(gap, records, constraint + JOINT_CONSTRAINT.gap)) > MAX_FIXED_WIDTH) return;
  load(arm, records, constraint + JOINT_CONSTRAINT.arms);
  crossFixed(orbitA, angularVelocityOf(spinA, solverBodies, bodyA), isAlongGap ? arm : add(arm, arm, gap));
  load(arm, records, constraint + JOINT_CONSTRAINT.arms + 3);
  crossFixed(orbitB, angularVelocityOf(spinB, solverBodies, bodyB), arm);
  if (taxicabLength(orbitA) + taxicabLength(orbitB) > MAX_ORBIT_SPEED) return;
  subtract(sliding, load(sliding, solverBodies, bodyB), load(term, solverBodies, bodyA));
  set(sliding, round18(sliding.x), round18(sliding.y), round18(sliding.z));
  subtract(sliding, add(sliding, sliding, orbitB), orbitA);
  const divisor = substepRate / HALF_TURN_SCALE;
  addCentripetalTerm(out, spinB, divisor, orbitB);
  addCentripetalTerm(out, spinA, -divisor, orbitA);
  if (!isAlongGap) {
    if (taxicabLength(divideBy(halfTurn, spinA, divisor)) <= MAX_HALF_TURN)
      add(out, out, shiftBy(term, crossUnit(term, sliding, halfTurn), 1));
    return;
  }
  const distance = length(gap);
  if (!normalize(gap, gap)) return;
  const across = length(crossUnit(term, sliding, gap));
  if (2 * across < distance * substepRate)
    moveAlong(out, out, gap, multiplyDivide(across, across, 2 * distance * substepRate));
}
