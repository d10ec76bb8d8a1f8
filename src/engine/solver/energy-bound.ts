// A bound on the energy of an island that has a wedged contact. Pushing out of an overlap is meant to move a body and leave
// it no speed. But in a jam the relaxing pass does not converge, and the push acts through a lever. So unless something
// drives the island, its velocities are scaled down at the end of the tick until
//   Σ m (v² + ωᵀ I ω ÷ m) ≤ the same at the start + 2 Σ m max(g · Δx, 0).
// An island that nothing holds keeps its momentum: only the motion about its centre of mass is scaled.

import { Axes, unrotate } from '../../fixed/pose.js';
import { loadQuaternion, Quaternion } from '../../fixed/quaternion.js';
import {
  add,
  component,
  copy,
  divideBy,
  dotUnit,
  largestComponent,
  length,
  load,
  normalize,
  scaleByRatio,
  shiftBy,
  store,
  subtract,
  Vector,
  ZERO,
} from '../../fixed/vector.js';
import { multiplyDivide, multiplyFixed, squareRoot } from '../../fixed/wide.js';
import { principalAxesAt } from '../bodies/dynamics.js';
import { isOnBelt } from '../bodies/materials.js';
import { loadTwist, Twist } from '../bodies/motion.js';
import { FIXED_BITS, VELOCITY_BITS } from '../constants.js';
import { bodyOn } from '../constraints/contact/jacobians.js';
import { CONTACT_CONSTRAINT } from '../constraints/contact/layout.js';
import { JOINT_CONSTRAINT } from '../constraints/joint/layout.js';
import { ISLAND, SOLVER_BODY, type SolverBodyRow, SUM_BITS, taxicabAt } from '../constraints/solver-body.js';
import type { SolverMemory } from '../constraints/solver-memory.js';
import type { Engine } from '../engine.js';
import { JOINT, MOTOR, SERVO } from '../joint-table.js';
import { BODY, type BodyRow, type JointRow } from '../tables.js';
import { solvedTwist } from './bodies.js';

/** The bits of an island's `energyFlags`. */
const WEDGED = 1;
const HELD = 2;
const DRIVEN = 4;

const twist = new Twist();
const rotation = new Quaternion();
const axes = new Axes();
const mean = new Vector();
const vector = new Vector();

/** Call this after a solve that had a wedged contact. */
export function boundEnergy(engine: Engine): void {
  const { solver } = engine;
  flagIslands(engine);
  for (let pass = 0; pass < 2; pass++)
    for (let body = SOLVER_BODY.stride; body < solver.solverBodiesEnd; body += SOLVER_BODY.stride) {
      const island = islandOfBody(solver, body);
      if (island === 0 || (solver.records[island + ISLAND.energyFlags] & (WEDGED | DRIVEN)) !== WEDGED) continue;
      if (pass === 0) addEnergies(engine, body, island);
      else slowDown(solver, body, island);
    }
}

/** 0 for a body that is not dynamic, or only stands for one of another batch. */
function islandOfBody({ solverBodies }: SolverMemory, body: SolverBodyRow): number {
  return (solverBodies[body + SOLVER_BODY.island] * solverBodies[body + SOLVER_BODY.isDynamic]) | 0;
}

/** Work can be done by forces, motors, springs, conveyors, and whatever moves and is not part of the island. */
function flagIslands(engine: Engine): void {
  const { solver } = engine;
  const { solverBodies, records, contactConstraints, jointConstraints } = solver;
  const { data } = engine.joints;
  for (let body = SOLVER_BODY.stride; body < solver.solverBodiesEnd; body += SOLVER_BODY.stride) {
    const isForced = solverBodies[body + SOLVER_BODY.isPushed] + solverBodies[body + SOLVER_BODY.uneven] > 0;
    flag(solver, body, body, isForced ? DRIVEN : solverBodies[body + SOLVER_BODY.locks] !== 0 ? HELD : 0);
  }
  for (let side = 0; side < 2; side++) {
    for (let index = 0; index < contactConstraints.length; index++) {
      const at = contactConstraints.items[index];
      if (records[at + CONTACT_CONSTRAINT.maxNormalImpulse] === 0) continue;
      const flags = isOnBelt(engine, records[at + CONTACT_CONSTRAINT.contact] | 0)
        ? DRIVEN
        : WEDGED * records[at + CONTACT_CONSTRAINT.isWedged];
      flag(solver, bodyOn(records, at, side), bodyOn(records, at, 1 - side), flags);
    }
    for (let index = 0; index < jointConstraints.length; index++) {
      const at = jointConstraints.items[index];
      const joint: JointRow = records[at + JOINT_CONSTRAINT.joint] | 0;
      // A motor whose speed is 0 is a brake.
      const drives =
        data[joint + JOINT.motorMode] === SERVO ||
        data[joint + JOINT.motorMode + MOTOR.speed] !== 0 ||
        data[joint + JOINT.steeringMode] + data[joint + JOINT.springHertz] > 0;
      flag(
        solver,
        records[at + JOINT_CONSTRAINT.bodyA + side] | 0,
        records[at + JOINT_CONSTRAINT.bodyB - side] | 0,
        drives ? DRIVEN : 0,
      );
    }
  }
}

/** Gives the island of `body` these flags, and those that follow from its constraint with `other`. */
function flag(solver: SolverMemory, body: SolverBodyRow, other: SolverBodyRow, flags: number): void {
  const { solverBodies, records } = solver;
  const island = islandOfBody(solver, body);
  if (island === 0) return;
  const moves = taxicabAt(solverBodies, other) + taxicabAt(solverBodies, other + SOLVER_BODY.spin) > 0;
  records[island + ISLAND.energyFlags] |= flags | (islandOfBody(solver, other) === island ? 0 : moves ? DRIVEN : HELD);
}

function addEnergies(engine: Engine, body: SolverBodyRow, island: number): void {
  const { solverBodies, records, travelDivisor } = engine.solver;
  const { data } = engine.bodies;
  const root: BodyRow = solverBodies[body + SOLVER_BODY.root] | 0;
  const [mass, islandMass] = [data[root + BODY.totalMass], records[island + ISLAND.mass]];
  const gravity = multiplyFixed(length(engine.gravity(vector)), data[root + BODY.totalGravityScale]);
  divideBy(mean, load(mean, solverBodies, body + SOLVER_BODY.velocitySum), travelDivisor);
  const work = normalize(vector, vector) ? Math.max(multiplyFixed(gravity, dotUnit(mean, vector)), 0) : 0;
  const before = squareSpeedOf(
    data,
    root,
    loadTwist(twist, data, root + BODY.velocity),
    loadQuaternion(rotation, data, root + BODY.rotation),
  );
  const after = squareSpeedOf(
    data,
    root,
    solvedTwist(twist, engine, body),
    loadQuaternion(rotation, solverBodies, body + SOLVER_BODY.rotation),
  );
  records[island + ISLAND.maxEnergy] += multiplyDivide(before + 2 * work, mass, islandMass);
  records[island + ISLAND.energy] += multiplyDivide(after, mass, islandMass);
  if (records[island + ISLAND.energyFlags] & HELD) return;
  scaleByRatio(vector, load(vector, solverBodies, body), mass, islandMass);
  store(records, island + ISLAND.velocity, add(mean, load(mean, records, island + ISLAND.velocity), vector));
}

/** m²/s²: v² + Σ (ωᵢ rᵢ)², with r the radii of gyration about the principal axes. */
function squareSpeedOf(data: Float64Array, root: BodyRow, { linear, angular }: Twist, turn: Quaternion): number {
  const speed = length(shiftBy(linear, linear, FIXED_BITS - VELOCITY_BITS));
  let square = multiplyFixed(speed, speed);
  unrotate(angular, principalAxesAt(axes, data, root, turn), shiftBy(angular, angular, FIXED_BITS - VELOCITY_BITS));
  const largest = largestComponent(load(vector, data, root + BODY.sqrtInverseInertia));
  for (let axis = 0; axis < 3; axis++) {
    const radius = multiplyDivide(data[root + BODY.smallestGyrationRadius], largest, component(vector, axis));
    const part = multiplyFixed(component(angular, axis), radius);
    square += multiplyFixed(part, part);
  }
  return square;
}

function slowDown({ solverBodies, records }: SolverMemory, body: SolverBodyRow, island: number): void {
  const drift = length(shiftBy(vector, load(mean, records, island + ISLAND.velocity), FIXED_BITS - SUM_BITS));
  const common = multiplyFixed(drift, drift);
  // Root mean square speeds about the centre, in units of 2^-10 m/s. They may differ by one through rounding.
  const maxSpeed = squareRoot(Math.max(records[island + ISLAND.maxEnergy] - common, 0));
  const speed = squareRoot(Math.max(records[island + ISLAND.energy] - common, 0));
  for (let at = body; at < body + 6 && speed > maxSpeed + 1; at += 3) {
    scaleByRatio(vector, subtract(vector, load(vector, solverBodies, at), mean), maxSpeed, speed);
    store(solverBodies, at, add(vector, vector, mean));
    copy(mean, ZERO);
  }
}
