// Solves contact constraints by projected Gauss-Seidel (sequential impulses). These are the hottest loops, so they are
// written out, and call only helpers that are always inlined.
import { FIXED_ONE, roundFixed, shift } from '../../../fixed/rounding.js';
import { divide, hypotenuse } from '../../../fixed/wide.js';
import { isLarge } from '../../collision/prefetch.js';
import { CONTACT_SPRING, MAX_CONTACT_BIAS } from '../../constants.js';
import type { Engine } from '../../engine.js';
import { fetchAhead } from '../prefetch.js';
import type { SolverBodyRow } from '../solver-body.js';
import { round18, SOLVER_BODY } from '../solver-body.js';
import type { SolverMemory } from '../solver-memory.js';
import {
  ANGULAR,
  CONTACT_CONSTRAINT,
  FRICTION,
  FRICTION_ONE,
  firstPointOf,
  LINEAR,
  PART,
  POINT,
  TWIST,
} from './layout.js';

const BIASED = 0;
export const RELAX = 1;
export const LAST_RELAX = 2;
/** The separations are the biases themselves, of either sign. */
const IMPACT = 3;
/** No move follows the last pass, so it must not slow a body for a gap that only the next step could close. */
const LAST_LEEWAY = 64;
/** 4096 m/s: a wider gap acts as this one. */
export const MAX_SEPARATION = 0x1_0000_0000;

/** m/s. One iteration loads the first point most, so after a larger change a box that landed flat would spin away. */
const SETTLED_CHANGE = FIXED_ONE / 64;
const MAX_ITERATIONS = 12;

/** The biased pass, from a place in the list on. It pushes overlaps out, and leaves out friction. `age` counts half sub-steps. */
export function solveContacts(engine: Engine, first: number, age: number): void {
  const { contactConstraints, records, solverBodies } = engine.solver;
  for (let index = first; index < contactConstraints.length; index++) {
    if (isLarge(engine)) fetchAhead(engine, index);
    const constraint = contactConstraints.items[index];
    solveNormals(records, constraint, solverBodies, BIASED, age - records[constraint + CONTACT_CONSTRAINT.birth]);
  }
}

/** The relaxing pass, once the bodies have moved: it takes back the speed that the bias added, and applies friction. */
export function relaxContacts(engine: Engine, pass: number, now: number): void {
  const { solver } = engine;
  const { contactConstraints, records, solverBodies } = solver;
  for (let index = solver.firstContact; index < contactConstraints.length; index++) {
    if (isLarge(engine)) fetchAhead(engine, index);
    const constraint = contactConstraints.items[index];
    const age = now - records[constraint + CONTACT_CONSTRAINT.birth];
    noteSeparation(solver, constraint, updateSeparations(records, constraint, solverBodies, Math.max(age - 1, 0)));
    solveNormals(records, constraint, solverBodies, pass, age);
    records[constraint + CONTACT_CONSTRAINT.normalImpulseSum] += records[constraint + CONTACT_CONSTRAINT.normalImpulse];
    solveFrictions(records, constraint, solverBodies, age);
  }
}

/** Keeps the deepest overlap of a constraint, and of a body with what does not move. */
export function noteSeparation({ records, solverBodies }: SolverMemory, constraint: number, separation: number): void {
  if (separation >= records[constraint + CONTACT_CONSTRAINT.minSeparation]) return;
  records[constraint + CONTACT_CONSTRAINT.minSeparation] = separation;
  const bodyA: SolverBodyRow = records[constraint + CONTACT_CONSTRAINT.bodyA] | 0;
  const bodyB: SolverBodyRow = records[constraint + CONTACT_CONSTRAINT.bodyB] | 0;
  if (bodyA !== 0 && bodyB !== 0) return;
  const at = bodyA + bodyB + SOLVER_BODY.sinking;
  solverBodies[at] = Math.max(solverBodies[at], -separation);
}

/** One sweep over an impact's copy of a constraint. Returns how much its impulses changed. */
export function solveStruckContact(records: Float64Array, copy: number, solverBodies: Float64Array): number {
  const friction = records[copy + CONTACT_CONSTRAINT.friction] | 0;
  const change = iteratePoints(records, copy, solverBodies, IMPACT, 0);
  const previous1 = friction === 0 ? 0 : records[friction + FRICTION.impulse1];
  const previous2 = friction === 0 ? 0 : records[friction + FRICTION.impulse2];
  solveFrictions(records, copy, solverBodies, 0);
  if (friction === 0) return change;
  return (
    change +
    Math.abs(records[friction + FRICTION.impulse1] - previous1) +
    Math.abs(records[friction + FRICTION.impulse2] - previous2)
  );
}

function solveFrictions(records: Float64Array, constraint: number, solverBodies: Float64Array, age: number): void {
  const twist = records[constraint + CONTACT_CONSTRAINT.twist] | 0;
  const rolling = records[constraint + CONTACT_CONSTRAINT.rolling] | 0;
  const friction = records[constraint + CONTACT_CONSTRAINT.friction] | 0;
  if (twist !== 0) solveTwist(records, constraint, twist, solverBodies);
  if (rolling !== 0) solveFriction(records, constraint, rolling, solverBodies, age);
  if (friction !== 0) solveFriction(records, constraint, friction, solverBodies, age);
}

/**
 * Non-penetration, at each point: C = (pB − pA) · n ≥ 0, with J = (−n, −rA × n, n, rB × n).
 *   λ ← massScale × max(λ − (J v + b) ÷ K, 0)
 * An overlap in the biased pass is a soft constraint: b = β C ÷ h, down to −MAX_CONTACT_BIAS. Otherwise the mass scale is
 * 1, and b = max(C, 0) ÷ h, which makes an open gap a speculative contact.
 */
function solveNormals(
  records: Float64Array,
  constraint: number,
  solverBodies: Float64Array,
  pass: number,
  age: number,
): void {
  const hasPoints = records[constraint + CONTACT_CONSTRAINT.pointsEnd] > firstPointOf(constraint) + POINT.stride;
  for (let iteration = 0; iteration < MAX_ITERATIONS; iteration++)
    if (iteratePoints(records, constraint, solverBodies, pass, age) <= SETTLED_CHANGE || !hasPoints) break;
}

/**
 * One Gauss-Seidel iteration, which returns how much it changed. The velocities are read once and written once; in
 * between, each point sees the impulses before it through K.
 */
function iteratePoints(
  records: Float64Array,
  constraint: number,
  solverBodies: Float64Array,
  pass: number,
  age: number,
): number {
  const useBias = pass === BIASED || pass === IMPACT;
  const biasRate = pass === IMPACT ? 1 : CONTACT_SPRING.biasRate;
  const minBias = pass === IMPACT ? -MAX_SEPARATION : -MAX_CONTACT_BIAS;
  // A point that may have an impact must come to it at its full speed.
  const awaitsImpact = !useBias && records[constraint + CONTACT_CONSTRAINT.minImpactSpeed] !== 0;
  const halfLeeway = pass === LAST_RELAX ? LAST_LEEWAY / 2 : 1 / 2;
  const bodyA: SolverBodyRow = records[constraint + CONTACT_CONSTRAINT.bodyA] | 0;
  const bodyB: SolverBodyRow = records[constraint + CONTACT_CONSTRAINT.bodyB] | 0;
  const pointsEnd = records[constraint + CONTACT_CONSTRAINT.pointsEnd] | 0;
  const linear = constraint + CONTACT_CONSTRAINT.linear;
  const limit = records[constraint + PART.limit];
  const spinAX = round18(solverBodies[bodyA + SOLVER_BODY.spin]);
  const spinAY = round18(solverBodies[bodyA + SOLVER_BODY.spin + 1]);
  const spinAZ = round18(solverBodies[bodyA + SOLVER_BODY.spin + 2]);
  const spinBX = round18(solverBodies[bodyB + SOLVER_BODY.spin]);
  const spinBY = round18(solverBodies[bodyB + SOLVER_BODY.spin + 1]);
  const spinBZ = round18(solverBodies[bodyB + SOLVER_BODY.spin + 2]);
  const linearSpeed =
    records[linear] * round18(solverBodies[bodyB] - solverBodies[bodyA]) +
    records[linear + 1] * round18(solverBodies[bodyB + 1] - solverBodies[bodyA + 1]) +
    records[linear + 2] * round18(solverBodies[bodyB + 2] - solverBodies[bodyA + 2]) +
    records[linear + LINEAR.drift] * age * FIXED_ONE;

  let turnAX = 0;
  let turnAY = 0;
  let turnAZ = 0;
  let turnBX = 0;
  let turnBY = 0;
  let turnBZ = 0;
  let netChange = 0;
  let normalImpulse = 0;
  let twistLimit = 0;
  let lastChange = 0;
  let secondLastChange = 0;
  let thirdLastChange = 0;
  let totalChange = 0;
  for (let point = firstPointOf(constraint); point < pointsEnd; point += POINT.stride) {
    const speed = roundFixed(
      linearSpeed +
        (records[point + ANGULAR.jacobianA] * spinAX +
          records[point + ANGULAR.jacobianA + 1] * spinAY +
          records[point + ANGULAR.jacobianA + 2] * spinAZ) +
        (records[point + ANGULAR.jacobianB] * spinBX +
          records[point + ANGULAR.jacobianB + 1] * spinBY +
          records[point + ANGULAR.jacobianB + 2] * spinBZ) +
        records[point + POINT.offDiagonalK + 2] * thirdLastChange +
        records[point + POINT.offDiagonalK + 1] * secondLastChange +
        records[point + POINT.offDiagonalK] * lastChange,
    );
    const previous = records[point + POINT.impulse];
    const separation = awaitsImpact && previous === 0 ? MAX_SEPARATION : records[point + POINT.separation];
    const isSoft = useBias && separation <= 0;
    // An open gap may close in this sub-step, and no further.
    const bias = isSoft
      ? Math.max(shift(separation, biasRate), minBias)
      : Math.min((separation + Math.abs(separation)) * halfLeeway, MAX_SEPARATION);
    let impulse = previous - round18(records[point + POINT.effectiveMass] * (speed + bias));
    // The larger of the impulse and zero, without a branch that would often be mispredicted.
    impulse = (impulse + Math.abs(impulse)) * 0.5;
    if (impulse > limit) impulse = limit;
    if (isSoft) impulse = round18(impulse * records[point + POINT.massScale]);
    const change = impulse - previous;
    records[point + POINT.impulse] = impulse;
    thirdLastChange = secondLastChange;
    secondLastChange = lastChange;
    lastChange = change;
    normalImpulse += impulse;
    twistLimit += records[point + POINT.twistCoefficient] * impulse;
    if (change === 0) continue;
    totalChange += Math.abs(change);
    netChange += change;
    turnAX += records[point + ANGULAR.invMassJtA] * change;
    turnAY += records[point + ANGULAR.invMassJtA + 1] * change;
    turnAZ += records[point + ANGULAR.invMassJtA + 2] * change;
    turnBX += records[point + ANGULAR.invMassJtB] * change;
    turnBY += records[point + ANGULAR.invMassJtB + 1] * change;
    turnBZ += records[point + ANGULAR.invMassJtB + 2] * change;
  }
  records[constraint + CONTACT_CONSTRAINT.normalImpulse] = normalImpulse;
  records[constraint + CONTACT_CONSTRAINT.twistLimit] = twistLimit;
  if (normalImpulse > 0) records[constraint + CONTACT_CONSTRAINT.wasPressed] = 1;
  if (totalChange === 0) return 0;

  const scaleA = records[constraint + PART.scaleA];
  if (scaleA !== 0) {
    solverBodies[bodyA] += shift(records[linear + LINEAR.invMassJtA] * netChange, scaleA);
    solverBodies[bodyA + 1] += shift(records[linear + LINEAR.invMassJtA + 1] * netChange, scaleA);
    solverBodies[bodyA + 2] += shift(records[linear + LINEAR.invMassJtA + 2] * netChange, scaleA);
    solverBodies[bodyA + SOLVER_BODY.spin] += shift(turnAX, scaleA);
    solverBodies[bodyA + SOLVER_BODY.spin + 1] += shift(turnAY, scaleA);
    solverBodies[bodyA + SOLVER_BODY.spin + 2] += shift(turnAZ, scaleA);
  }
  const scaleB = records[constraint + PART.scaleB];
  solverBodies[bodyB] += shift(records[linear + LINEAR.invMassJtB] * netChange, scaleB);
  solverBodies[bodyB + 1] += shift(records[linear + LINEAR.invMassJtB + 1] * netChange, scaleB);
  solverBodies[bodyB + 2] += shift(records[linear + LINEAR.invMassJtB + 2] * netChange, scaleB);
  solverBodies[bodyB + SOLVER_BODY.spin] += shift(turnBX, scaleB);
  solverBodies[bodyB + SOLVER_BODY.spin + 1] += shift(turnBY, scaleB);
  solverBodies[bodyB + SOLVER_BODY.spin + 2] += shift(turnBZ, scaleB);
  return totalChange;
}

/** C ← C + h J v, for the velocities with which the bodies have just moved. Returns the least. */
function updateSeparations(records: Float64Array, constraint: number, solverBodies: Float64Array, age: number): number {
  const movedA = (records[constraint + CONTACT_CONSTRAINT.bodyA] | 0) + SOLVER_BODY.moved;
  const movedB = (records[constraint + CONTACT_CONSTRAINT.bodyB] | 0) + SOLVER_BODY.moved;
  const pointsEnd = records[constraint + CONTACT_CONSTRAINT.pointsEnd] | 0;
  const linear = constraint + CONTACT_CONSTRAINT.linear;
  const spinAX = solverBodies[movedA + 3];
  const spinAY = solverBodies[movedA + 4];
  const spinAZ = solverBodies[movedA + 5];
  const spinBX = solverBodies[movedB + 3];
  const spinBY = solverBodies[movedB + 4];
  const spinBZ = solverBodies[movedB + 5];
  const linearSpeed =
    records[linear] * (solverBodies[movedB] - solverBodies[movedA]) +
    records[linear + 1] * (solverBodies[movedB + 1] - solverBodies[movedA + 1]) +
    records[linear + 2] * (solverBodies[movedB + 2] - solverBodies[movedA + 2]) +
    records[linear + LINEAR.drift] * age * FIXED_ONE;
  let least = 0;
  for (let point = firstPointOf(constraint); point < pointsEnd; point += POINT.stride) {
    const separation =
      records[point + POINT.separation] +
      roundFixed(
        linearSpeed +
          (records[point + ANGULAR.jacobianA] * spinAX +
            records[point + ANGULAR.jacobianA + 1] * spinAY +
            records[point + ANGULAR.jacobianA + 2] * spinAZ) +
          (records[point + ANGULAR.jacobianB] * spinBX +
            records[point + ANGULAR.jacobianB + 1] * spinBY +
            records[point + ANGULAR.jacobianB + 2] * spinBZ),
      );
    records[point + POINT.separation] = separation;
    if (separation < least) least = separation;
  }
  return least;
}

/**
 * Whether an impulse lies within a circle, where its squares might pass 2^53.
 * @inline
 */
function isWithin(first: number, second: number, radius: number): boolean {
  return hypotenuse(first, second, 0) <= radius;
}

/**
 * The factor, with 20 fractional bits, that brings an impulse onto a circle if it lies outside.
 * @inline
 */
function shrinkFactor(first: number, second: number, radius: number): number {
  const size = hypotenuse(first, second, 0);
  return size <= radius ? FIXED_ONE : divide(radius * FIXED_ONE, size);
}

/**
 * Coulomb friction in two directions at once: J v = 0, with |λ| ≤ μ Σ λn.
 *   λ ← λ − K⁻¹ J v                              if that is within the circle
 *   λ ← λ − slidingMass × J v, scaled onto it    otherwise
 */
function solveFriction(
  records: Float64Array,
  constraint: number,
  friction: number,
  solverBodies: Float64Array,
  age: number,
): void {
  const previous1 = records[friction + FRICTION.impulse1];
  const previous2 = records[friction + FRICTION.impulse2];
  const normalImpulse = records[constraint + CONTACT_CONSTRAINT.normalImpulse];
  if (normalImpulse === 0 && previous1 === 0 && previous2 === 0) return;
  const bodyA: SolverBodyRow = records[constraint + CONTACT_CONSTRAINT.bodyA] | 0;
  const bodyB: SolverBodyRow = records[constraint + CONTACT_CONSTRAINT.bodyB] | 0;
  const linear1 = friction + FRICTION.linear1;
  const linear2 = friction + FRICTION.linear2;
  const angular1 = friction + FRICTION.angular1;
  const angular2 = friction + FRICTION.angular2;
  let sum1 = records[linear1 + LINEAR.drift] * age * FIXED_ONE;
  let sum2 = records[linear2 + LINEAR.drift] * age * FIXED_ONE;
  for (let index = 0; index < 3; index++) {
    const velocity = round18(solverBodies[bodyB + index] - solverBodies[bodyA + index]);
    const spinA = round18(solverBodies[bodyA + SOLVER_BODY.spin + index]);
    const spinB = round18(solverBodies[bodyB + SOLVER_BODY.spin + index]);
    sum1 +=
      records[linear1 + index] * velocity +
      records[angular1 + ANGULAR.jacobianA + index] * spinA +
      records[angular1 + ANGULAR.jacobianB + index] * spinB;
    sum2 +=
      records[linear2 + index] * velocity +
      records[angular2 + ANGULAR.jacobianA + index] * spinA +
      records[angular2 + ANGULAR.jacobianB + index] * spinB;
  }
  const speed1 = roundFixed(sum1);
  const speed2 = roundFixed(sum2);
  const radius = shift(
    Math.min(normalImpulse * records[friction + FRICTION.coefficient], records[friction + PART.limit] * FRICTION_ONE),
    1 / FRICTION_ONE,
  );
  let impulse1 =
    previous1 - round18(records[friction + FRICTION.mass11] * speed1 + records[friction + FRICTION.mass12] * speed2);
  let impulse2 =
    previous2 - round18(records[friction + FRICTION.mass12] * speed1 + records[friction + FRICTION.mass22] * speed2);
  if (Math.abs(impulse1) + Math.abs(impulse2) > radius && !isWithin(impulse1, impulse2, radius)) {
    // It slides. With one mass for both equations, friction comes to oppose the slip exactly, so a body keeps its heading.
    impulse1 = previous1 - round18(records[friction + FRICTION.slidingMass] * speed1);
    impulse2 = previous2 - round18(records[friction + FRICTION.slidingMass] * speed2);
    const factor = shrinkFactor(impulse1, impulse2, radius);
    impulse1 = roundFixed(impulse1 * factor);
    impulse2 = roundFixed(impulse2 * factor);
  }
  records[friction + FRICTION.impulse1] = impulse1;
  records[friction + FRICTION.impulse2] = impulse2;
  records[friction + FRICTION.sums] += impulse1;
  records[friction + FRICTION.sums + 1] += impulse2;

  const change1 = impulse1 - previous1;
  const change2 = impulse2 - previous2;
  const scaleA = records[friction + PART.scaleA];
  const scaleB = records[friction + PART.scaleB];
  for (let index = 0; index < 3; index++) {
    solverBodies[bodyB + index] += shift(
      records[linear1 + LINEAR.invMassJtB + index] * change1 + records[linear2 + LINEAR.invMassJtB + index] * change2,
      scaleB,
    );
    solverBodies[bodyB + SOLVER_BODY.spin + index] += shift(
      records[angular1 + ANGULAR.invMassJtB + index] * change1 +
        records[angular2 + ANGULAR.invMassJtB + index] * change2,
      scaleB,
    );
    if (scaleA === 0) continue;
    solverBodies[bodyA + index] += shift(
      records[linear1 + LINEAR.invMassJtA + index] * change1 + records[linear2 + LINEAR.invMassJtA + index] * change2,
      scaleA,
    );
    solverBodies[bodyA + SOLVER_BODY.spin + index] += shift(
      records[angular1 + ANGULAR.invMassJtA + index] * change1 +
        records[angular2 + ANGULAR.invMassJtA + index] * change2,
      scaleA,
    );
  }
}

/** Friction about the normal: λ ← clamp(λ − J v ÷ K, ±twistLimit). */
function solveTwist(records: Float64Array, constraint: number, twist: number, solverBodies: Float64Array): void {
  const previous = records[twist + TWIST.impulse];
  const hold = records[constraint + CONTACT_CONSTRAINT.twistLimit];
  if (hold === 0 && previous === 0) return;
  const spinA = (records[constraint + CONTACT_CONSTRAINT.bodyA] | 0) + SOLVER_BODY.spin;
  const spinB = (records[constraint + CONTACT_CONSTRAINT.bodyB] | 0) + SOLVER_BODY.spin;
  const angular = twist + TWIST.angular;
  let sum = 0;
  for (let index = 0; index < 3; index++) {
    sum +=
      records[angular + ANGULAR.jacobianA + index] * round18(solverBodies[spinA + index]) +
      records[angular + ANGULAR.jacobianB + index] * round18(solverBodies[spinB + index]);
  }
  const limit = shift(Math.min(hold, records[twist + PART.limit] * FRICTION_ONE), 1 / FRICTION_ONE);
  let impulse = previous - round18(records[twist + TWIST.effectiveMass] * roundFixed(sum));
  if (Math.abs(impulse) > limit) impulse = impulse < 0 ? -limit : limit;
  records[twist + TWIST.impulse] = impulse;
  const change = impulse - previous;
  const scaleA = records[twist + PART.scaleA];
  const scaleB = records[twist + PART.scaleB];
  for (let index = 0; index < 3; index++) {
    solverBodies[spinA + index] += shift(records[angular + ANGULAR.invMassJtA + index] * change, scaleA);
    solverBodies[spinB + index] += shift(records[angular + ANGULAR.invMassJtB + index] * change, scaleB);
  }
}
