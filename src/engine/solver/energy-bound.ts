// A bound on the energy of wedged bodies. Pushing out of an overlap is meant to move a body and leave it no speed. But in a
// jam the relaxing pass does not converge, and the push acts through a lever. With e = v² + ωᵀ I ω ÷ m, a body's gain is
//   e₁ − e₀ − |g| Δt (|v₀| + min(|v₁|, |v₀| + |g| Δt)),
// which gravity cannot explain. Unless something drives an island, Σ m × gain ≤ 0. Any excess is taken from the gains of
// its wedged bodies, so that the others keep their motion.

import { Axes, unrotate } from '../../fixed/pose.js';
import { loadQuaternion, Quaternion } from '../../fixed/quaternion.js';
import { FIXED_ONE } from '../../fixed/rounding.js';
import { component, largestComponent, length, load, scaleByRatio, shiftBy, store, Vector } from '../../fixed/vector.js';
import { multiplyDivide, multiplyFixed, squareRoot } from '../../fixed/wide.js';
import { principalAxesAt } from '../bodies/dynamics.js';
import { isOnBelt } from '../bodies/materials.js';
import { loadTwist, Twist } from '../bodies/motion.js';
import { FIXED_BITS, VELOCITY_BITS } from '../constants.js';
import { bodyOn } from '../constraints/contact/jacobians.js';
import { CONTACT_CONSTRAINT } from '../constraints/contact/layout.js';
import { JOINT_CONSTRAINT } from '../constraints/joint/layout.js';
import { ISLAND, SOLVER_BODY, type SolverBodyRow, taxicabAt } from '../constraints/solver-body.js';
import type { SolverMemory } from '../constraints/solver-memory.js';
import type { Engine } from '../engine.js';
import { JOINT, MOTOR, SERVO } from '../joint-table.js';
import { BODY, type BodyRow, type JointRow } from '../tables.js';
import { solvedTwist } from './bodies.js';

/** The bits of an island's `energyFlags`. */
const WEDGED = 1;
const HELD = 2;
const DRIVEN = 4;
/** m²/s²: what pushing out can leave. An island that nothing holds may gain as much, since to slow it changes its momentum. */
const FREE_EXCESS = 9 * FIXED_ONE;

const twist = new Twist();
const rotation = new Quaternion();
const axes = new Axes();
const vector = new Vector();

/** Call this after a solve that had a wedged contact. */
export function boundEnergy(engine: Engine): void {
  const { solver } = engine;
  const { solverBodies, records } = solver;
  const wedged = flagIslands(engine);
  const gainers: [body: SolverBodyRow, energy: number, gain: number][] = [];
  for (let body = SOLVER_BODY.stride; body < solver.solverBodiesEnd; body += SOLVER_BODY.stride) {
    const island = islandOfBody(solver, body);
    if (island === 0 || (records[island + ISLAND.energyFlags] & (WEDGED | DRIVEN)) !== WEDGED) continue;
    const [energy, gain] = energyAndGainOf(engine, body);
    const mass = engine.bodies.get(solverBodies[body + SOLVER_BODY.root], BODY.totalMass);
    const share = multiplyDivide(gain, mass, records[island + ISLAND.mass]);
    records[island + ISLAND.excess] += share;
    if (share <= 0 || !wedged.has(body)) continue;
    records[island + ISLAND.wedgedGain] += share;
    gainers.push([body, energy, gain]);
  }
  for (const [body, energy, gain] of gainers) {
    const island = islandOfBody(solver, body);
    const excess = records[island + ISLAND.excess];
    if (excess <= (records[island + ISLAND.energyFlags] & HELD ? 0 : FREE_EXCESS)) continue;
    const kept = energy - multiplyDivide(gain, excess, Math.max(records[island + ISLAND.wedgedGain], excess));
    const scale = squareRoot(multiplyDivide(kept, FIXED_ONE * FIXED_ONE, energy));
    for (let at = body; at < body + 6; at += 3)
      store(solverBodies, at, scaleByRatio(vector, load(vector, solverBodies, at), scale, FIXED_ONE));
  }
}

/** 0 for a body that is not dynamic, or only stands for one of another batch. */
function islandOfBody({ solverBodies }: SolverMemory, body: SolverBodyRow): number {
  return solverBodies[body + SOLVER_BODY.island] * solverBodies[body + SOLVER_BODY.isDynamic];
}

/** Returns the wedged bodies. Work can be done by forces, motors, springs, conveyors, and whatever moves outside the island. */
function flagIslands(engine: Engine): Set<SolverBodyRow> {
  const { solver } = engine;
  const { solverBodies, records, contactConstraints, jointConstraints } = solver;
  const { data } = engine.joints;
  const wedged = new Set<SolverBodyRow>();
  const flag = (body: SolverBodyRow, other: SolverBodyRow, flags: number): void => {
    const island = islandOfBody(solver, body);
    if (island === 0) return;
    const moves = taxicabAt(solverBodies, other) + taxicabAt(solverBodies, other + SOLVER_BODY.spin) > 0;
    records[island + ISLAND.energyFlags] |=
      flags | (islandOfBody(solver, other) === island ? 0 : moves ? DRIVEN : HELD);
    if (flags === WEDGED) wedged.add(body);
  };
  for (let body = SOLVER_BODY.stride; body < solver.solverBodiesEnd; body += SOLVER_BODY.stride)
    if (solverBodies[body + SOLVER_BODY.isPushed] + solverBodies[body + SOLVER_BODY.uneven] > 0)
      flag(body, body, DRIVEN);
  for (let side = 0; side < 2; side++) {
    for (let index = 0; index < contactConstraints.length; index++) {
      const at = contactConstraints.items[index];
      if (records[at + CONTACT_CONSTRAINT.maxNormalImpulse] === 0) continue;
      const flags = isOnBelt(engine, records[at + CONTACT_CONSTRAINT.contact])
        ? DRIVEN
        : WEDGED * records[at + CONTACT_CONSTRAINT.isWedged];
      flag(bodyOn(records, at, side), bodyOn(records, at, 1 - side), flags);
    }
    for (let index = 0; index < jointConstraints.length; index++) {
      const at = jointConstraints.items[index];
      const joint: JointRow = records[at + JOINT_CONSTRAINT.joint];
      // A motor whose speed is 0 is a brake.
      const drives =
        data[joint + JOINT.motorMode] === SERVO ||
        data[joint + JOINT.motorMode + MOTOR.speed] !== 0 ||
        data[joint + JOINT.steeringMode] + data[joint + JOINT.springHertz] > 0;
      flag(
        records[at + JOINT_CONSTRAINT.bodyA + side],
        records[at + JOINT_CONSTRAINT.bodyB - side],
        drives ? DRIVEN : 0,
      );
    }
  }
  return wedged;
}

/** m²/s². */
function energyAndGainOf(engine: Engine, body: SolverBodyRow): [energy: number, gain: number] {
  const { solverBodies } = engine.solver;
  const { data } = engine.bodies;
  const root: BodyRow = solverBodies[body + SOLVER_BODY.root];
  const [speedBefore, before] = speedAndEnergyOf(
    data,
    root,
    loadTwist(twist, data, root + BODY.velocity),
    loadQuaternion(rotation, data, root + BODY.rotation),
  );
  const [speed, energy] = speedAndEnergyOf(
    data,
    root,
    solvedTwist(twist, engine, body),
    loadQuaternion(rotation, solverBodies, body + SOLVER_BODY.rotation),
  );
  const fall = multiplyDivide(
    length(engine.gravity(vector)),
    Math.abs(data[root + BODY.totalGravityScale]),
    FIXED_ONE * engine.tickRate,
  );
  return [energy, energy - before - multiplyFixed(fall, speedBefore + Math.min(speed, speedBefore + fall))];
}

/** |v|, and v² + Σ (ωᵢ rᵢ)², with r the radii of gyration about the principal axes. */
function speedAndEnergyOf(
  data: Float64Array,
  root: BodyRow,
  { linear, angular }: Twist,
  turn: Quaternion,
): [speed: number, energy: number] {
  const speed = length(shiftBy(linear, linear, FIXED_BITS - VELOCITY_BITS));
  let energy = multiplyFixed(speed, speed);
  unrotate(angular, principalAxesAt(axes, data, root, turn), shiftBy(angular, angular, FIXED_BITS - VELOCITY_BITS));
  const largest = largestComponent(load(vector, data, root + BODY.sqrtInverseInertia));
  for (let axis = 0; axis < 3; axis++) {
    const radius = multiplyDivide(data[root + BODY.smallestGyrationRadius], largest, component(vector, axis));
    const part = multiplyFixed(component(angular, axis), radius);
    energy += multiplyFixed(part, part);
  }
  return [speed, energy];
}
