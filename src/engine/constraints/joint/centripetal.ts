// A joint's anchors go round on arcs, while J v is their speed along the tangents. Over the move of a sub-step, its error
// changes by h (J v + ½ h (dJ/dt) v). The second term is added to the speed of each linear equation for that move. Without
// it, a whirling body would hang on the joint's spring, whose damper would take its energy.
import { roundFixed, roundUnit, UNIT_ONE } from '../../../fixed/rounding.js';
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
  ZERO,
} from '../../../fixed/vector.js';
import { multiplyDivide } from '../../../fixed/wide.js';
import { MAX_FIXED_WIDTH, MAX_SPEED } from '../../constants.js';
import type { SolverBodyRow } from '../solver-body.js';
import { angularVelocityOf, round18, SOLVER_BODY } from '../solver-body.js';
import type { SolverMemory } from '../solver-memory.js';
import { BODY_POSE, JOINT_CONSTRAINT, POINT_CONSTRAINT } from './layout.js';

/** rad, with 24 fractional bits. Past this half turn in a sub-step, the term is no guide and is left out. */
const MAX_HALF_TURN = UNIT_ONE / 4;

/** m/s. Likewise for an anchor's speed about its centre of mass. */
const MAX_ORBIT_SPEED = 2 * MAX_SPEED;

const halfTurnA = new Vector();
const halfTurnB = new Vector();
const spin = new Vector();
const arm = new Vector();
const gap = new Vector();
const orbitA = new Vector();
const orbitB = new Vector();
const sliding = new Vector();
const term = new Vector();
const sum = new Vector();

/** Call this once the warm start has given the bodies about the velocities with which they will move. */
export function updateCentripetalTerms(solver: SolverMemory): void {
  const { solverBodies, records, jointConstraints, substepRate } = solver;
  for (let body = solver.firstBody; body < solver.solverBodiesEnd; body += SOLVER_BODY.stride) {
    const pose = solverBodies[body + SOLVER_BODY.bodyPose] | 0;
    if (pose === 0) continue;
    for (let at = body; at < body + 6; at++) solverBodies[at + SOLVER_BODY.moved] = round18(solverBodies[at]);
    divideBy(spin, shiftBy(spin, angularVelocityOf(spin, solverBodies, body), 3), substepRate);
    store(records, pose + BODY_POSE.halfTurn, taxicabLength(spin) > MAX_HALF_TURN ? ZERO : spin);
  }
  for (let index = solver.firstJoint; index < jointConstraints.length; index++) {
    const constraint = jointConstraints.items[index];
    load(halfTurnA, records, (records[constraint + JOINT_CONSTRAINT.bodyPoses] | 0) + BODY_POSE.halfTurn);
    load(halfTurnB, records, (records[constraint + JOINT_CONSTRAINT.bodyPoses + 1] | 0) + BODY_POSE.halfTurn);
    if (records[constraint + JOINT_CONSTRAINT.isPointConstraint] !== 0) sumForPoint(sum, solver, constraint);
    else sumForEquations(sum, solver, constraint);
    store(records, constraint + JOINT_CONSTRAINT.centripetal, sum);
    records[constraint + JOINT_CONSTRAINT.centripetalSpeed] = largestComponent(sum);
  }
}

/** ½ h (ωB × (ωB × rB) − ωA × (ωA × rA)). Its arms are r ÷ L, and A's carries the minus sign. */
function sumForPoint(out: Vector, { records, solverBodies }: SolverMemory, constraint: number): void {
  set(out, 0, 0, 0);
  for (let side = 0; side < 2; side++) {
    const body: SolverBodyRow = records[constraint + JOINT_CONSTRAINT.bodyA + side] | 0;
    const { x, y, z } = load(spin, solverBodies, body + SOLVER_BODY.moved + 3);
    load(arm, records, constraint + POINT_CONSTRAINT.arms + 3 * side);
    const orbitX = roundFixed(y * arm.z - z * arm.y);
    const orbitY = roundFixed(z * arm.x - x * arm.z);
    const orbitZ = roundFixed(x * arm.y - y * arm.x);
    const turn = side === 0 ? halfTurnA : halfTurnB;
    if (Math.abs(orbitX) + Math.abs(orbitY) + Math.abs(orbitZ) > MAX_ORBIT_SPEED) continue;
    out.x += roundUnit(turn.y * orbitZ - turn.z * orbitY);
    out.y += roundUnit(turn.z * orbitX - turn.x * orbitZ);
    out.z += roundUnit(turn.x * orbitY - turn.y * orbitX);
  }
}

/**
 * The same, and with u the speed of B's anchor past A's: −h ωA × u for axes that turn with A (Coriolis), or
 * ½ h |u across the gap|² ÷ |gap| along the gap of a distance joint.
 */
function sumForEquations(out: Vector, { records, solverBodies, substepRate }: SolverMemory, constraint: number): void {
  const bodyA: SolverBodyRow = records[constraint + JOINT_CONSTRAINT.bodyA] | 0;
  const bodyB: SolverBodyRow = records[constraint + JOINT_CONSTRAINT.bodyB] | 0;
  const isAlongGap = records[constraint + JOINT_CONSTRAINT.isAlongGap] !== 0;
  set(out, 0, 0, 0);
  if (taxicabLength(load(gap, records, constraint + JOINT_CONSTRAINT.gap)) > MAX_FIXED_WIDTH) return;
  load(arm, records, constraint + JOINT_CONSTRAINT.arms);
  crossFixed(orbitA, angularVelocityOf(spin, solverBodies, bodyA), isAlongGap ? arm : add(arm, arm, gap));
  crossFixed(
    orbitB,
    angularVelocityOf(spin, solverBodies, bodyB),
    load(arm, records, constraint + JOINT_CONSTRAINT.arms + 3),
  );
  if (taxicabLength(orbitA) + taxicabLength(orbitB) > MAX_ORBIT_SPEED) return;
  subtract(
    sliding,
    load(sliding, solverBodies, bodyB + SOLVER_BODY.moved),
    load(term, solverBodies, bodyA + SOLVER_BODY.moved),
  );
  subtract(sliding, add(sliding, sliding, orbitB), orbitA);
  subtract(out, crossUnit(out, orbitA, halfTurnA), crossUnit(term, orbitB, halfTurnB));
  if (!isAlongGap) {
    add(out, out, shiftBy(term, crossUnit(term, sliding, halfTurnA), 1));
    return;
  }
  const distance = length(gap);
  if (!normalize(gap, gap)) return;
  const across = length(crossUnit(term, sliding, gap));
  records[constraint + JOINT_CONSTRAINT.radius] = Math.max(records[constraint + JOINT_CONSTRAINT.radius], distance);
  if (2 * across < distance * substepRate)
    moveAlong(out, out, gap, multiplyDivide(across, across, 2 * distance * substepRate));
}
