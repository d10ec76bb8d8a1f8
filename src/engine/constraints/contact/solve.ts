// Solves contact constraints by projected Gauss-Seidel (sequential impulses), a block at a time. These are the hottest
// loops, so they are written out.
import { anyLane, dotInterleaved, isIdleLane, LANES, SCALAR, XYZ, Y, Z } from '../../../fixed/lanes.js';
import { clamp, FIXED_ONE, roundFixed, shift, shiftBounded } from '../../../fixed/rounding.js';
import { CONTACT_SPRING, MAX_CONTACT_BIAS } from '../../constants.js';
import type { Engine } from '../../engine.js';
import { MAX_POINTS } from '../../tables.js';
import {
  coarse,
  MASS_ONE,
  MAX_SUM,
  round18,
  SOLVER_BODY,
  saturate,
  speedFrom,
  taxicabAt,
  toggleWarmStarts,
} from '../solver-body.js';
import type { SolverMemory } from '../solver-memory.js';
import { bodyOn } from './jacobians.js';
import {
  ANGULAR,
  CONTACT_CONSTRAINT,
  firstPointOf,
  LINEAR,
  MAX_KEPT_SEPARATION,
  MAX_SEPARATION,
  PART,
  POINT,
} from './layout.js';
import { ensureFriction } from './lifecycle.js';
import { solveFriction, solveSpinFrictions } from './solve-friction.js';

const BIASED = 0;
export const RELAX = 1;
export const LAST_RELAX = 2;
/** The separations are the biases themselves, of either sign. */
const IMPACT = 3;
/** No move follows the last pass, so it must not slow a body for a gap that only the next step could close. */
const LAST_LEEWAY = 64;

const MAX_ITERATIONS = 12;

/** Δλ of each point. */
const changes = new Float64Array(MAX_POINTS * SCALAR);

/** The biased pass, from a block on. It pushes overlaps out, and leaves out friction. `now` counts half sub-steps. */
export function solveContacts(solver: SolverMemory, first: number, now: number): void {
  const { contactBlocks } = solver;
  if (first === contactBlocks.length) return;
  toggleWarmStarts(solver);
  for (let index = first; index < contactBlocks.length; index++) {
    const block = contactBlocks.items[index];
    let iteration = 0;
    let isUnsettled: boolean;
    do isUnsettled = iterateSoft(solver, block, now, iteration++);
    while (isUnsettled && iteration < MAX_ITERATIONS);
    if (solver.hasSlender) boundSpins(solver, block);
  }
  toggleWarmStarts(solver);
}

/** The relaxing pass, once the bodies have moved: it takes back the speed that the bias added, and applies friction. */
export function relaxContacts(engine: Engine, pass: number, now: number): void {
  const { solver } = engine;
  if (solver.contactBlocks.length === 0) return;
  toggleWarmStarts(solver);
  relaxBlocks(engine, solver.contactBlocks.items, solver.contactBlocks.length, pass, now);
  toggleWarmStarts(solver);
}

/** One sweep over an impact's copies of constraints, which have a block each. Returns how much their impulses changed. */
export function solveStruckContacts(engine: Engine): number {
  const { items, length } = engine.solver.impact.contacts;
  relaxBlocks(engine, items, length, IMPACT, 0);
  let change = 0;
  for (let index = 0; index < length; index++)
    change += engine.solver.records[items[index] + CONTACT_CONSTRAINT.change];
  return change;
}

function relaxBlocks(engine: Engine, blocks: Int32Array, count: number, pass: number, now: number): void {
  const { solver } = engine;
  for (let first = 0, end = 0; first < count; first = end) {
    const { records } = solver;
    const run = records[blocks[first] + CONTACT_CONSTRAINT.run];
    const age = now - records[blocks[first] + CONTACT_CONSTRAINT.birth];
    for (; end < count && records[blocks[end] + CONTACT_CONSTRAINT.run] === run; end++)
      if (pass !== IMPACT) advanceSeparations(solver, blocks[end], age);
    for (let index = first; index < end; index++) {
      let iteration = 0;
      let isUnsettled: boolean;
      do isUnsettled = iterateRigid(solver, blocks[index], pass, age, iteration++);
      while (isUnsettled && iteration < MAX_ITERATIONS && pass !== IMPACT);
    }
    for (let index = first; index < end; index++) {
      noteLoad(engine, blocks[index]);
      solveSpinFrictions(solver, blocks[index], age);
    }
    for (let index = first; index < end; index++) {
      const friction = solver.records[blocks[index] + CONTACT_CONSTRAINT.friction] | 0;
      if (friction !== 0) solveFriction(solver, blocks[index], friction, age);
      if (solver.hasSlender) boundSpins(solver, blocks[index]);
    }
  }
}

/** Sums a block's normal impulses, and gives it friction once it bears a load. */
function noteLoad(engine: Engine, block: number): void {
  const { solver } = engine;
  const { records } = solver;
  let needsAttention = false;
  for (let lane = 0; lane < LANES; lane++) {
    const constraint = block + lane;
    const normalImpulse = records[constraint + CONTACT_CONSTRAINT.normalImpulse];
    const sinking =
      records[constraint + CONTACT_CONSTRAINT.sinkingSeparation] -
      records[constraint + CONTACT_CONSTRAINT.minSeparation];
    records[constraint + CONTACT_CONSTRAINT.normalImpulseSum] += normalImpulse;
    if (Math.max(sinking, normalImpulse * records[constraint + CONTACT_CONSTRAINT.awaitsFriction]) > 0)
      needsAttention = true;
  }
  for (let constraint = block; needsAttention && constraint < block + LANES; constraint++) {
    noteSinking(solver, constraint);
    if (solver.records[constraint + CONTACT_CONSTRAINT.normalImpulse] > 0) ensureFriction(engine, constraint);
  }
}

/**
 * A needle's spin about its length takes next to no energy, so one contact after another can raise it past its bits.
 * @cold
 */
function boundSpins({ records, solverBodies }: SolverMemory, block: number): void {
  for (let at = block + CONTACT_CONSTRAINT.bodyA; at < block + CONTACT_CONSTRAINT.bodyA + 2 * SCALAR; at++) {
    const spin = (records[at] | 0) + SOLVER_BODY.spin;
    if (taxicabAt(solverBodies, spin) > MAX_SUM) saturate(solverBodies, spin);
  }
}

/** C ← C + h J v, for the velocities with which the bodies have just moved. */
function advanceSeparations({ records, solverBodies }: SolverMemory, block: number, age: number): void {
  const pointCount = records[block + CONTACT_CONSTRAINT.rowCount] | 0;
  for (let lane = 0; lane < LANES; lane++) {
    const constraint = block + lane;
    if (isIdleLane(records[constraint + CONTACT_CONSTRAINT.isLive] === 0)) continue;
    const movedA = bodyOn(records, constraint, 0) + SOLVER_BODY.moved;
    const movedB = bodyOn(records, constraint, 1) + SOLVER_BODY.moved;
    const linear = constraint + CONTACT_CONSTRAINT.linear;
    const linearTravel =
      dotInterleaved(
        records,
        linear,
        solverBodies[movedB] - solverBodies[movedA],
        solverBodies[movedB + 1] - solverBodies[movedA + 1],
        solverBodies[movedB + 2] - solverBodies[movedA + 2],
      ) +
      records[linear + LINEAR.drift] * (Math.max(age - 1, 0) * FIXED_ONE);
    const spinAX = solverBodies[movedA + 3];
    const spinAY = solverBodies[movedA + 4];
    const spinAZ = solverBodies[movedA + 5];
    const spinBX = solverBodies[movedB + 3];
    const spinBY = solverBodies[movedB + 4];
    const spinBZ = solverBodies[movedB + 5];
    let least = records[constraint + CONTACT_CONSTRAINT.minSeparation];
    for (let index = 0; index < MAX_POINTS; index++) {
      if (index > 0 && index === pointCount) break;
      const point = firstPointOf(constraint) + index * POINT.stride;
      records[point + POINT.separation] += roundFixed(
        linearTravel +
          dotInterleaved(records, point + ANGULAR.jacobianA, spinAX, spinAY, spinAZ) +
          dotInterleaved(records, point + ANGULAR.jacobianB, spinBX, spinBY, spinBZ),
      );
      least = Math.min(least, records[point + POINT.separation]);
    }
    records[constraint + CONTACT_CONSTRAINT.minSeparation] = least;
  }
}

/** Says whether the block needs another iteration. */
function iterateSoft(solver: SolverMemory, block: number, now: number, iteration: number): boolean {
  const age = now - solver.records[block + CONTACT_CONSTRAINT.birth];
  let isUnsettled = false;
  for (let lane = 0; lane < LANES; lane++) if (iterate(solver, block, lane, BIASED, age, iteration)) isUnsettled = true;
  return isUnsettled;
}

function iterateRigid(solver: SolverMemory, block: number, pass: number, age: number, iteration: number): boolean {
  let isUnsettled = false;
  for (let lane = 0; lane < LANES; lane++)
    if (iterate(solver, block, lane, pass, age, iteration, false)) isUnsettled = true;
  return isUnsettled;
}

/**
 * Non-penetration, at each point: C = (pB − pA) · n ≥ 0, with J = (−n, −rA × n, n, rB × n).
 *   λ ← massScale × max(λ − (J v + b) ÷ K, 0)
 * An overlap in the biased pass is a soft constraint: b = β C ÷ h, down to −MAX_CONTACT_BIAS. Otherwise the mass scale is
 * 1, and b = max(C, 0) ÷ h, which makes an open gap a speculative contact.
 *
 * An iteration reads the velocities once and writes them once; in between, each point sees the impulses before it through K.
 * It says whether the impulses are still unsettled.
 */
function iterate(
  { records, solverBodies }: SolverMemory,
  block: number,
  lane: number,
  pass: number,
  age: number,
  iteration: number,
  isSoft = true,
): boolean {
  const constraint = block + lane;
  const settledChange = records[constraint + CONTACT_CONSTRAINT.settledChange];
  // A lane that has settled keeps its impulses while others go on.
  let activity = records[constraint + CONTACT_CONSTRAINT.isLive];
  if (iteration > 0) activity = records[constraint + CONTACT_CONSTRAINT.laterChange] > settledChange ? activity : 0;
  // What bears no load and has not sunk has no speed to take back. The next biased pass comes before any move.
  if (!isSoft && pass !== IMPACT) {
    const load = records[constraint + CONTACT_CONSTRAINT.normalImpulse];
    activity = Math.min(activity, load - records[constraint + CONTACT_CONSTRAINT.minSeparation]);
    if (!anyLane(activity !== 0)) return false;
  }
  if (isIdleLane(activity === 0)) return false;
  const bodyA = bodyOn(records, constraint, 0);
  const bodyB = bodyOn(records, constraint, 1);
  const pointCount = records[block + CONTACT_CONSTRAINT.rowCount] | 0;
  const linear = constraint + CONTACT_CONSTRAINT.linear;
  const linearSpeed =
    dotInterleaved(
      records,
      linear,
      coarse(solverBodies[bodyB] - solverBodies[bodyA]),
      coarse(solverBodies[bodyB + 1] - solverBodies[bodyA + 1]),
      coarse(solverBodies[bodyB + 2] - solverBodies[bodyA + 2]),
    ) +
    records[linear + LINEAR.drift] * (age * FIXED_ONE * MASS_ONE);
  const spinAX = coarse(solverBodies[bodyA + SOLVER_BODY.spin]);
  const spinAY = coarse(solverBodies[bodyA + SOLVER_BODY.spin + 1]);
  const spinAZ = coarse(solverBodies[bodyA + SOLVER_BODY.spin + 2]);
  const spinBX = coarse(solverBodies[bodyB + SOLVER_BODY.spin]);
  const spinBY = coarse(solverBodies[bodyB + SOLVER_BODY.spin + 1]);
  const spinBZ = coarse(solverBodies[bodyB + SOLVER_BODY.spin + 2]);

  const leeway = pass === LAST_RELAX ? LAST_LEEWAY : 1;
  const minBias = pass === IMPACT ? -MAX_SEPARATION : 0;
  // A point that may have an impact must come to it at its full speed.
  const unloadedBias = records[constraint + CONTACT_CONSTRAINT.minImpactSpeed] === 0 ? 0 : MAX_SEPARATION;
  const maxSoftSeparation = (activity - 1) * MAX_KEPT_SEPARATION;
  let normalImpulse = 0;
  let firstChange = 0;
  let laterChange = 0;
  let lastChange = 0;
  let secondLastChange = 0;
  let thirdLastChange = 0;
  for (let index = 0; index < MAX_POINTS; index++) {
    if (index > 0 && index === pointCount) break;
    const point = firstPointOf(constraint) + index * POINT.stride;
    const speed = speedFrom(
      linearSpeed +
        dotInterleaved(records, point + ANGULAR.jacobianA, spinAX, spinAY, spinAZ) +
        dotInterleaved(records, point + ANGULAR.jacobianB, spinBX, spinBY, spinBZ),
    );
    const previous = records[point + POINT.impulse];
    const separation = records[point + POINT.separation];
    // An open gap may close in this sub-step, and no further.
    const bias = isSoft
      ? Math.max(separation, shiftBounded(separation, CONTACT_SPRING.biasRate), -MAX_CONTACT_BIAS)
      : Math.max(separation * leeway, (previous === 0 ? unloadedBias : 0) + minBias);
    // Each point waits for the one before it, so that one's term comes last, and the mass scale goes into each term.
    const massScale = records[point + POINT.massScale];
    const scale = isSoft && separation <= maxSoftSeparation ? massScale : MASS_ONE;
    let own = records[point + POINT.effectiveMass] * activity * (speed + Math.min(bias, MAX_SEPARATION));
    if (isSoft) own = previous * MASS_ONE - scale * clamp(previous - round18(own), -MAX_SEPARATION, MAX_SEPARATION);
    const excess =
      own +
      scaled(records[point + POINT.couplings + Z], scale, isSoft) * thirdLastChange +
      scaled(records[point + POINT.couplings + Y], scale, isSoft) * secondLastChange +
      scaled(records[point + POINT.couplings], scale, isSoft) * lastChange;
    const change = clamp(shift(excess, -1 / MASS_ONE), 0 - previous, records[constraint + PART.limit] - previous);
    thirdLastChange = secondLastChange;
    secondLastChange = lastChange;
    lastChange = change;
    records[point + POINT.impulse] = previous + change;
    changes[index * SCALAR + lane] = change;
    normalImpulse += previous + change;
    if (index === 0) firstChange = Math.abs(change);
    else laterChange += Math.abs(change);
  }
  records[constraint + CONTACT_CONSTRAINT.normalImpulse] = normalImpulse;
  const totalChange = firstChange + laterChange;
  if (!isSoft) records[constraint + CONTACT_CONSTRAINT.change] = totalChange;
  records[constraint + CONTACT_CONSTRAINT.laterChange] = laterChange;
  const peak = constraint + CONTACT_CONSTRAINT.maxNormalImpulse;
  records[peak] = Math.max(records[peak], normalImpulse);
  if (!anyLane(totalChange !== 0)) return false;

  // v ← v + M⁻¹Jᵀ Δλ.
  for (let side = 0; side < 2; side++) {
    const scale = records[constraint + PART.scaleA + side * SCALAR];
    if (side === 0 && !anyLane(scale !== 0)) continue;
    let netChange = 0;
    let turnX = 0;
    let turnY = 0;
    let turnZ = 0;
    for (let index = 0; index < MAX_POINTS; index++) {
      if (index > 0 && index === pointCount) break;
      const row = firstPointOf(constraint) + (index * POINT.stride + ANGULAR.invMassJtA + side * ANGULAR.jacobianB);
      const change = changes[index * SCALAR + lane];
      netChange += change;
      turnX += records[row] * change;
      turnY += records[row + Y] * change;
      turnZ += records[row + Z] * change;
    }
    const body = side === 0 ? bodyA : bodyB;
    const row = linear + (LINEAR.invMassJtA + side * XYZ);
    solverBodies[body] += shiftBounded(records[row] * netChange, scale);
    solverBodies[body + 1] += shiftBounded(records[row + Y] * netChange, scale);
    solverBodies[body + 2] += shiftBounded(records[row + Z] * netChange, scale);
    solverBodies[body + SOLVER_BODY.spin] += shiftBounded(turnX, scale);
    solverBodies[body + SOLVER_BODY.spin + 1] += shiftBounded(turnY, scale);
    solverBodies[body + SOLVER_BODY.spin + 2] += shiftBounded(turnZ, scale);
  }
  return anyLane(laterChange > settledChange);
}

/** @inline */
function scaled(coupling: number, massScale: number, isSoft: boolean): number {
  return isSoft ? round18(coupling * massScale) : coupling;
}

/** Tells a body how deep it is in something that does not move, once that is deep enough to matter to `stopAtScenery`. */
export function noteSinking({ records, solverBodies }: SolverMemory, constraint: number): void {
  const separation = records[constraint + CONTACT_CONSTRAINT.minSeparation];
  if (separation >= records[constraint + CONTACT_CONSTRAINT.sinkingSeparation]) return;
  const bodyA = bodyOn(records, constraint, 0);
  const bodyB = bodyOn(records, constraint, 1);
  if (records[constraint + CONTACT_CONSTRAINT.isLive] === 0 || Math.min(bodyA, bodyB) !== 0) return;
  const sinking = bodyA + bodyB + SOLVER_BODY.sinking;
  records[constraint + CONTACT_CONSTRAINT.sinkingSeparation] = separation;
  solverBodies[sinking] = Math.max(solverBodies[sinking], -separation);
}
