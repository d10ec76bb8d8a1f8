// Solves contact constraints by projected Gauss-Seidel (sequential impulses), a block at a time. These are the hottest
// loops, so they are written out.
import { anyLane, dotInterleaved, LANES, SCALAR, Y, Z } from '../../../fixed/lanes.js';
import { FIXED_ONE, roundFixed, shift } from '../../../fixed/rounding.js';
import { CONTACT_SPRING, MAX_CONTACT_BIAS } from '../../constants.js';
import type { Engine } from '../../engine.js';
import type { SolverBodyRow } from '../solver-body.js';
import { MASS_ONE, round18, SOLVER_BODY, toggleWarmStarts } from '../solver-body.js';
import type { SolverMemory } from '../solver-memory.js';
import { ANGULAR, CONTACT_CONSTRAINT, firstPointOf, LINEAR, MAX_SEPARATION, PART, POINT } from './layout.js';
import { prepareFriction } from './prepare-friction.js';
import { solveFrictions } from './solve-friction.js';

const BIASED = 0;
export const RELAX = 1;
export const LAST_RELAX = 2;
/** The separations are the biases themselves, of either sign. */
const IMPACT = 3;
/** No move follows the last pass, so it must not slow a body for a gap that only the next step could close. */
const LAST_LEEWAY = 64;

/** m/s. One iteration loads the first point most, so after a larger change a box that landed flat would spin away. */
const SETTLED_CHANGE = FIXED_ONE / 64;
const MAX_ITERATIONS = 12;

/** The biased pass, from a block on. It pushes overlaps out, and leaves out friction. `now` counts half sub-steps. */
export function solveContacts(solver: SolverMemory, first: number, now: number): void {
  const { contactBlocks, records, solverBodies } = solver;
  if (first === contactBlocks.length) return;
  toggleWarmStarts(solver);
  for (let index = first; index < contactBlocks.length; index++)
    solveSoftNormals(records, contactBlocks.items[index], solverBodies, now);
  toggleWarmStarts(solver);
}

/** The relaxing pass, once the bodies have moved: it takes back the speed that the bias added, and applies friction. */
export function relaxContacts(engine: Engine, pass: number, now: number): void {
  const { solver } = engine;
  const { contactBlocks, solverBodies } = solver;
  if (contactBlocks.length === 0) return;
  toggleWarmStarts(solver);
  for (let index = 0; index < contactBlocks.length; index++) {
    const block = contactBlocks.items[index];
    const { records } = solver;
    const age = now - records[block + CONTACT_CONSTRAINT.birth];
    updateSeparations(records, block, solverBodies, Math.max(age - 1, 0));
    solveRigidNormals(records, block, solverBodies, pass, age);
    if (records[block + CONTACT_CONSTRAINT.awaitsFriction] !== 0) {
      if (!bearsLoad(records, block)) continue;
      prepareFriction(engine, block);
    }
    solveFrictions(solver.records, block, solverBodies, age);
  }
  toggleWarmStarts(solver);
}

function bearsLoad(records: Float64Array, block: number): boolean {
  let isLoaded = false;
  for (let lane = 0; lane < LANES; lane++)
    if (records[block + lane + CONTACT_CONSTRAINT.normalImpulse] > 0) isLoaded = true;
  return isLoaded;
}

/** One sweep over an impact's copy of a constraint, which has a block to itself. Returns how much its impulses changed. */
export function solveStruckContact(records: Float64Array, copy: number, solverBodies: Float64Array): number {
  solveRigidNormals(records, copy, solverBodies, IMPACT, 0);
  solveFrictions(records, copy, solverBodies, 0);
  return records[copy + CONTACT_CONSTRAINT.change];
}

function solveSoftNormals(records: Float64Array, block: number, solverBodies: Float64Array, now: number): void {
  const age = now - records[block + CONTACT_CONSTRAINT.birth];
  for (let lane = 0; lane < LANES; lane++) solveNormals(records, block, lane, solverBodies, true, BIASED, age);
}

function solveRigidNormals(
  records: Float64Array,
  block: number,
  solverBodies: Float64Array,
  pass: number,
  age: number,
): void {
  for (let lane = 0; lane < LANES; lane++) solveNormals(records, block, lane, solverBodies, false, pass, age);
}

/**
 * Non-penetration, at each point: C = (pB − pA) · n ≥ 0, with J = (−n, −rA × n, n, rB × n).
 *   λ ← massScale × max(λ − (J v + b) ÷ K, 0)
 * An overlap in the biased pass is a soft constraint: b = β C ÷ h, down to −MAX_CONTACT_BIAS. Otherwise the mass scale is
 * 1, and b = max(C, 0) ÷ h, which makes an open gap a speculative contact.
 *
 * An iteration reads the velocities once and writes them once; in between, each point sees the impulses before it through K.
 */
function solveNormals(
  records: Float64Array,
  block: number,
  lane: number,
  solverBodies: Float64Array,
  isSoft: boolean,
  pass: number,
  age: number,
): void {
  const constraint = block + lane;
  /** 1 until the lane has settled. After that, it keeps its impulses while others go on. */
  let activity = records[constraint + CONTACT_CONSTRAINT.isLive];
  if (!anyLane(activity !== 0)) return;
  const bodyA: SolverBodyRow = records[constraint + CONTACT_CONSTRAINT.bodyA] | 0;
  const bodyB: SolverBodyRow = records[constraint + CONTACT_CONSTRAINT.bodyB] | 0;
  const pointsEnd = (records[block + CONTACT_CONSTRAINT.blockEnd] | 0) + lane;
  const linear = constraint + CONTACT_CONSTRAINT.linear;
  for (let iteration = 1; ; iteration++) {
    const limit = records[constraint + PART.limit];
    const leeway = pass === LAST_RELAX ? LAST_LEEWAY : 1;
    const minBias = pass === IMPACT ? -MAX_SEPARATION : 0;
    // A point that may have an impact must come to it at its full speed.
    const unloadedBias = records[constraint + CONTACT_CONSTRAINT.minImpactSpeed] === 0 ? 0 : MAX_SEPARATION;
    const maxSoftSeparation = (activity - 1) * MAX_SEPARATION * MAX_SEPARATION;
    const linearSpeed =
      dotInterleaved(
        records,
        linear,
        round18(solverBodies[bodyB] - solverBodies[bodyA]),
        round18(solverBodies[bodyB + 1] - solverBodies[bodyA + 1]),
        round18(solverBodies[bodyB + 2] - solverBodies[bodyA + 2]),
      ) +
      records[linear + LINEAR.drift] * (age * FIXED_ONE);
    const spinAX = round18(solverBodies[bodyA + SOLVER_BODY.spin]);
    const spinAY = round18(solverBodies[bodyA + SOLVER_BODY.spin + 1]);
    const spinAZ = round18(solverBodies[bodyA + SOLVER_BODY.spin + 2]);
    const spinBX = round18(solverBodies[bodyB + SOLVER_BODY.spin]);
    const spinBY = round18(solverBodies[bodyB + SOLVER_BODY.spin + 1]);
    const spinBZ = round18(solverBodies[bodyB + SOLVER_BODY.spin + 2]);

    let normalImpulse = 0;
    let totalChange = 0;
    let lastChange = 0;
    let secondLastChange = 0;
    let thirdLastChange = 0;
    for (let point = firstPointOf(constraint); point < pointsEnd; point += POINT.stride) {
      const speed = roundFixed(
        linearSpeed +
          dotInterleaved(records, point + ANGULAR.jacobianA, spinAX, spinAY, spinAZ) +
          dotInterleaved(records, point + ANGULAR.jacobianB, spinBX, spinBY, spinBZ) +
          records[point + POINT.offDiagonalK + Z] * thirdLastChange +
          records[point + POINT.offDiagonalK + Y] * secondLastChange +
          records[point + POINT.offDiagonalK] * lastChange,
      );
      const previous = records[point + POINT.impulse];
      const separation = records[point + POINT.separation];
      // An open gap may close in this sub-step, and no further.
      const bias = isSoft
        ? Math.max(separation, shift(separation, CONTACT_SPRING.biasRate), -MAX_CONTACT_BIAS)
        : Math.max(separation * leeway, (previous === 0 ? unloadedBias : 0) + minBias);
      const mass = records[point + POINT.effectiveMass] * activity;
      let impulse = Math.min(Math.max(previous - round18(mass * (speed + Math.min(bias, MAX_SEPARATION))), 0), limit);
      if (isSoft)
        impulse = round18(impulse * (separation <= maxSoftSeparation ? records[point + POINT.massScale] : MASS_ONE));
      thirdLastChange = secondLastChange;
      secondLastChange = lastChange;
      lastChange = impulse - previous;
      records[point + POINT.impulse] = impulse;
      records[point + POINT.change] = lastChange;
      normalImpulse += impulse;
      totalChange += Math.abs(lastChange);
    }
    records[constraint + CONTACT_CONSTRAINT.normalImpulse] = normalImpulse;
    records[constraint + CONTACT_CONSTRAINT.change] = totalChange;
    const peak = constraint + CONTACT_CONSTRAINT.maxNormalImpulse;
    records[peak] = Math.max(records[peak], normalImpulse);
    if (!anyLane(totalChange !== 0)) break;
    applyPointChanges(records, constraint, pointsEnd, solverBodies, bodyA, bodyB);

    const hasPoints = records[constraint + CONTACT_CONSTRAINT.pointsEnd] > firstPointOf(constraint) + POINT.stride;
    activity = totalChange > SETTLED_CHANGE && hasPoints ? 1 : 0;
    if (!anyLane(activity !== 0) || pass === IMPACT || iteration === MAX_ITERATIONS) break;
  }
  if (!isSoft)
    records[constraint + CONTACT_CONSTRAINT.normalImpulseSum] += records[constraint + CONTACT_CONSTRAINT.normalImpulse];
}

/** v ← v + M⁻¹Jᵀ Δλ. */
function applyPointChanges(
  records: Float64Array,
  constraint: number,
  pointsEnd: number,
  solverBodies: Float64Array,
  bodyA: SolverBodyRow,
  bodyB: SolverBodyRow,
): void {
  let turnAX = 0;
  let turnAY = 0;
  let turnAZ = 0;
  let turnBX = 0;
  let turnBY = 0;
  let turnBZ = 0;
  let netChange = 0;
  let point = firstPointOf(constraint);
  do {
    const change = records[point + POINT.change];
    netChange += change;
    turnAX += records[point + ANGULAR.invMassJtA] * change;
    turnAY += records[point + ANGULAR.invMassJtA + Y] * change;
    turnAZ += records[point + ANGULAR.invMassJtA + Z] * change;
    turnBX += records[point + ANGULAR.invMassJtB] * change;
    turnBY += records[point + ANGULAR.invMassJtB + Y] * change;
    turnBZ += records[point + ANGULAR.invMassJtB + Z] * change;
    point += POINT.stride;
  } while (point < pointsEnd);
  const linear = constraint + CONTACT_CONSTRAINT.linear;
  const scaleA = records[constraint + PART.scaleA];
  if (anyLane(scaleA !== 0)) {
    for (let axis = 0; axis < 3; axis++)
      solverBodies[bodyA + axis] += shift(records[linear + LINEAR.invMassJtA + axis * SCALAR] * netChange, scaleA);
    solverBodies[bodyA + SOLVER_BODY.spin] += shift(turnAX, scaleA);
    solverBodies[bodyA + SOLVER_BODY.spin + 1] += shift(turnAY, scaleA);
    solverBodies[bodyA + SOLVER_BODY.spin + 2] += shift(turnAZ, scaleA);
  }
  const scaleB = records[constraint + PART.scaleB];
  for (let axis = 0; axis < 3; axis++)
    solverBodies[bodyB + axis] += shift(records[linear + LINEAR.invMassJtB + axis * SCALAR] * netChange, scaleB);
  solverBodies[bodyB + SOLVER_BODY.spin] += shift(turnBX, scaleB);
  solverBodies[bodyB + SOLVER_BODY.spin + 1] += shift(turnBY, scaleB);
  solverBodies[bodyB + SOLVER_BODY.spin + 2] += shift(turnBZ, scaleB);
}

/** C ← C + h J v, for the velocities with which the bodies have just moved. */
function updateSeparations(records: Float64Array, block: number, solverBodies: Float64Array, age: number): void {
  const blockEnd = records[block + CONTACT_CONSTRAINT.blockEnd] | 0;
  for (let lane = 0; lane < LANES; lane++) {
    const constraint = block + lane;
    if (!anyLane(records[constraint + CONTACT_CONSTRAINT.isLive] !== 0)) continue;
    const movedA = (records[constraint + CONTACT_CONSTRAINT.bodyA] | 0) + SOLVER_BODY.moved;
    const movedB = (records[constraint + CONTACT_CONSTRAINT.bodyB] | 0) + SOLVER_BODY.moved;
    const linear = constraint + CONTACT_CONSTRAINT.linear;
    const linearSpeed =
      dotInterleaved(
        records,
        linear,
        solverBodies[movedB] - solverBodies[movedA],
        solverBodies[movedB + 1] - solverBodies[movedA + 1],
        solverBodies[movedB + 2] - solverBodies[movedA + 2],
      ) +
      records[linear + LINEAR.drift] * (age * FIXED_ONE);
    const spinAX = solverBodies[movedA + 3];
    const spinAY = solverBodies[movedA + 4];
    const spinAZ = solverBodies[movedA + 5];
    const spinBX = solverBodies[movedB + 3];
    const spinBY = solverBodies[movedB + 4];
    const spinBZ = solverBodies[movedB + 5];
    let least = records[constraint + CONTACT_CONSTRAINT.minSeparation];
    for (let point = firstPointOf(constraint); point < blockEnd + lane; point += POINT.stride) {
      records[point + POINT.separation] += roundFixed(
        linearSpeed +
          dotInterleaved(records, point + ANGULAR.jacobianA, spinAX, spinAY, spinAZ) +
          dotInterleaved(records, point + ANGULAR.jacobianB, spinBX, spinBY, spinBZ),
      );
      least = Math.min(least, records[point + POINT.separation]);
    }
    records[constraint + CONTACT_CONSTRAINT.minSeparation] = least;
    if (least < records[constraint + CONTACT_CONSTRAINT.sinkingSeparation])
      noteSinking(records, constraint, solverBodies);
  }
}

/**
 * Tells a body how deep it is in something that does not move, once that is deep enough to matter to `stopAtScenery`.
 * @cold
 */
export function noteSinking(records: Float64Array, constraint: number, solverBodies: Float64Array): void {
  if (records[constraint + CONTACT_CONSTRAINT.isLive] === 0) return;
  const separation = records[constraint + CONTACT_CONSTRAINT.minSeparation];
  const body: SolverBodyRow =
    (records[constraint + CONTACT_CONSTRAINT.bodyA] | 0) + (records[constraint + CONTACT_CONSTRAINT.bodyB] | 0);
  records[constraint + CONTACT_CONSTRAINT.sinkingSeparation] = separation;
  solverBodies[body + SOLVER_BODY.sinking] = Math.max(solverBodies[body + SOLVER_BODY.sinking], -separation);
}
