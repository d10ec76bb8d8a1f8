// Writes the J and M⁻¹Jᵀ of a contact's equations, and works out K from them. Along a direction d,
//   J = (−d, −rA × d, d, rB × d)     J v = d · (vB − vA) − (rA × d) · ωA + (rB × d) · ωB
//   K = 1 ÷ mA + 1 ÷ mB + (rA × d) · WA (rA × d) + (rB × d) · WB (rB × d)
// A's angular Jacobian and its M⁻¹Jᵀ carry the minus sign, so that everything else is a sum.
import { anyLane, dotInterleaved, LANES, SCALAR, storeInterleaved, XYZ, Y, Z } from '../../../fixed/lanes.js';
import { bitLength, FIXED_ONE, roundFixed, shift, shiftBounded, twoTo } from '../../../fixed/rounding.js';
import { component, set, type Vector, ZERO } from '../../../fixed/vector.js';
import { divide } from '../../../fixed/wide.js';
import type { SolverBodyRow } from '../solver-body.js';
import { MASS_ONE, SOLVER_BODY } from '../solver-body.js';
import type { SolverMemory } from '../solver-memory.js';
import { ANGULAR, CONTACT_CONSTRAINT, LINEAR, PART } from './layout.js';

/** An equation with a smaller K is solved as if it had this, which is safe and only slower. */
const MIN_K = FIXED_ONE / 4;
/** An equation with a smaller K can move nothing: its axis is locked. */
const LOCKED_K = FIXED_ONE / 4096;
/** From M⁻¹Jᵀ λ (40 fractional bits) to a solver velocity (38). */
export const TO_SUM = 1 / 4;
const TO_K = 1 / (TO_SUM * FIXED_ONE);
/** Of one body's term of K, and an entry of M⁻¹Jᵀ under which no arm within the body can pass that. */
const MAX_K_BITS = 32;
const SAFE_INV_MASS_JT = 0x4000_0000;
/** A compact body's entries are under a quarter of this. */
const SLENDER_INV_MASS_JT = 64 * FIXED_ONE;
/** Four products M⁻¹Jᵀ λ of this size add up to less than 2^53. */
const MAX_PRODUCT = 0x7_f000_0000_0000;

/** A constraint's body A for a `side` of 0, and B for 1. */
export function bodyOn(records: Float64Array, constraint: number, side: number): SolverBodyRow {
  return records[constraint + CONTACT_CONSTRAINT.bodyA + side * SCALAR] | 0;
}

/**
 * The shift from metres to units of a body's size L, with the sign of its side.
 * @inline
 */
export function armScaleOf(
  records: Float64Array,
  constraint: number,
  solverBodies: Float64Array,
  side: number,
): number {
  return (2 * side - 1) * solverBodies[bodyOn(records, constraint, side) + SOLVER_BODY.sizeScale];
}

/** `direction` has 20 fractional bits. */
export function writeLinear(
  { records, solverBodies }: SolverMemory,
  constraint: number,
  linear: number,
  direction: Vector,
): void {
  const bodyA = bodyOn(records, constraint, 0);
  const bodyB = bodyOn(records, constraint, 1);
  storeInterleaved(records, linear + LINEAR.jacobian, direction);
  for (let axis = 0; axis < 3; axis++) {
    const at = linear + axis * SCALAR;
    const along = component(direction, axis);
    records[at + LINEAR.invMassJtA] = shift(
      along * solverBodies[bodyA + SOLVER_BODY.inverseMass + axis],
      -1 / FIXED_ONE,
    );
    records[at + LINEAR.invMassJtB] = roundFixed(along * solverBodies[bodyB + SOLVER_BODY.inverseMass + axis]);
  }
}

/** source × scale, where scale is zero or ± a power of two. */
export function scaleBy(out: Vector, { x, y, z }: Vector, scale: number): Vector {
  return set(out, shiftBounded(x, scale), shiftBounded(y, scale), shiftBounded(z, scale));
}

/** One body's angular Jacobian, arm × direction. */
export function writeAngular(
  records: Float64Array,
  angular: number,
  side: number,
  arm: Vector,
  direction: Vector,
): void {
  const at = angular + side * ANGULAR.jacobianB;
  records[at] = roundFixed(arm.y * direction.z - arm.z * direction.y);
  records[at + Y] = roundFixed(arm.z * direction.x - arm.x * direction.z);
  records[at + Z] = roundFixed(arm.x * direction.y - arm.y * direction.x);
}

/** J = ±radius × direction: a pure torque, measured as a force at `radius`. */
export function writeTorque(
  { records, solverBodies }: SolverMemory,
  constraint: number,
  angular: number,
  direction: Vector,
  radius: number,
): void {
  for (let side = 0; side < 2; side++) {
    const arm = shiftBounded(radius, armScaleOf(records, constraint, solverBodies, side));
    for (let axis = 0; axis < 3; axis++)
      records[angular + side * ANGULAR.jacobianB + axis * SCALAR] = roundFixed(component(direction, axis) * arm);
  }
}

const maxInvMassJt = new Float64Array(2 * SCALAR);

/**
 * Completes a part of a block, whose Jacobians are written: its angular M⁻¹Jᵀ, and its unit and limit of impulse. Its angular
 * rows lie `stride` apart, from `first` to `end`. `linear` is its first linear row, or 0 if it has none.
 */
export function finishPart(
  solver: SolverMemory,
  block: number,
  part: number,
  linear: number,
  first: number,
  end: number,
  stride: number,
): void {
  const { records, solverBodies } = solver;
  let isSlender = false;
  for (let side = 0; side < 2; side++) writeInvMassJt(records, block, solverBodies, side, first, end, stride);
  for (let lane = 0; lane < LANES; lane++) {
    const constraint = block + lane;
    const at = part + lane;
    for (let field = 0; field < 4; field++) records[at + field * SCALAR] = records[constraint + field * SCALAR];
    if (records[constraint + CONTACT_CONSTRAINT.hasLocks] !== 0)
      boostPart(records, at, linear === 0 ? 0 : linear + lane, first + lane, end + lane, stride);

    const scaleA = records[at + PART.scaleA] * (1 / TO_SUM);
    const scaleB = records[at + PART.scaleB] * (1 / TO_SUM);
    const maxA = maxInvMassJt[lane];
    const maxB = maxInvMassJt[SCALAR + lane];
    const scale = Math.max(scaleA, scaleB);
    // A boost multiplies what an impulse does, and a needle on a locked axis turns at a touch. It leaves K at 1 or less, so
    // the linear part of what it does is at most √scale ≤ scale ÷ 16 + 4.
    const perImpulse = Math.max(
      Math.max(maxA, maxB, FIXED_ONE) * Math.max(scale * (1 / 16), 1),
      FIXED_ONE * Math.min(scale, scale * (1 / 16) + 4),
      Math.max(maxA * scaleA, maxB * scaleB),
      records[at + PART.boost] * 2048,
    );
    records[at + PART.limit] = Math.max(Math.floor(MAX_PRODUCT / perImpulse), 1);
    if (perImpulse > SLENDER_INV_MASS_JT) isSlender = true;
  }
  solver.hasSlender ||= isSlender;
}

/** W J, for one body in each of some angular rows. Leaves the largest entry in `maxInvMassJt`. */
function writeInvMassJt(
  records: Float64Array,
  block: number,
  solverBodies: Float64Array,
  side: number,
  first: number,
  end: number,
  stride: number,
): void {
  for (let lane = 0; lane < LANES; lane++) {
    const body = bodyOn(records, block + lane, side);
    maxInvMassJt[side * SCALAR + lane] = 0;
    if (!anyLane(records[block + lane + PART.scaleA + side * SCALAR] !== 0)) {
      for (let at = first + side * ANGULAR.jacobianB + lane; at < end + lane; at += stride)
        storeInterleaved(records, at + XYZ, ZERO);
      continue;
    }
    const inertia = body + SOLVER_BODY.inverseInertia;
    const scale = solverBodies[body + SOLVER_BODY.inertiaScale];
    const xx = solverBodies[inertia];
    const xy = solverBodies[inertia + 1];
    const xz = solverBodies[inertia + 2];
    const yy = solverBodies[inertia + 4];
    const yz = solverBodies[inertia + 5];
    const zz = solverBodies[inertia + 8];
    let largest = 0;
    for (let at = first + side * ANGULAR.jacobianB + lane; at < end + lane; at += stride) {
      const x = shiftBounded(dotInterleaved(records, at, xx, xy, xz), scale);
      const y = shiftBounded(dotInterleaved(records, at, xy, yy, yz), scale);
      const z = shiftBounded(dotInterleaved(records, at, xz, yz, zz), scale);
      records[at + XYZ] = x;
      records[at + XYZ + Y] = y;
      records[at + XYZ + Z] = z;
      largest = Math.max(largest, Math.abs(x), Math.abs(y), Math.abs(z));
    }
    maxInvMassJt[side * SCALAR + lane] = largest;
    if (largest > SAFE_INV_MASS_JT) shortenArms(records, first + side * ANGULAR.jacobianB + lane, end + lane, stride);
  }
}

/**
 * A point that lies off a needle, as one does when its inertia lags behind its turn, can have a K past its bits. Its arm is
 * then shortened, in J and M⁻¹Jᵀ alike.
 * @cold
 */
function shortenArms(records: Float64Array, first: number, end: number, stride: number): void {
  for (let row = first; row < end; row += stride) {
    let k = 0;
    for (let at = row; at < row + XYZ; at += SCALAR) k += records[at] * roundFixed(records[at + XYZ]);
    const scale = twoTo(-Math.max((bitLength(Math.abs(k)) - MAX_K_BITS + 1) >> 1, 0));
    for (let at = row; at < row + 2 * XYZ; at += SCALAR) records[at] = shift(records[at], scale);
  }
}

/**
 * A locked axis can make the lighter body act as the heavier. Then impulses are measured on a larger mass.
 * @cold
 */
function boostPart(
  records: Float64Array,
  part: number,
  linear: number,
  first: number,
  end: number,
  stride: number,
): void {
  // It comes with the scales and the boost of the normal part.
  for (let side = 0; side < 2; side++) records[part + PART.scaleA + side * SCALAR] /= records[part + PART.boost];
  let maxK = 0;
  for (let angular = first; angular < end; angular += stride) {
    // Points share their linear row, and each direction of friction has its own.
    const own = linear + LINEAR.stride === first ? angular - LINEAR.stride : linear;
    const linearTerm = linear === 0 ? 0 : linearTermOfK(records, part, own, own);
    maxK = Math.max(maxK, linearTerm + angularTermOfK(records, part, angular, angular));
  }
  const [scaleA, scaleB] = [records[part + PART.scaleA], records[part + PART.scaleB]];
  const massRatio = scaleA * scaleB === 0 ? 1 : TO_SUM / Math.min(scaleA, scaleB);
  const boost = Math.min(twoTo(Math.max(0, 20 - bitLength(maxK))), Math.max(massRatio, 16));
  records[part + PART.boost] = boost;
  records[part + PART.scaleA] = scaleA * boost;
  records[part + PART.scaleB] = scaleB * boost;
}

export function dotOfRows(records: Float64Array, first: number, second: number): number {
  return dotInterleaved(records, first, records[second], records[second + Y], records[second + Z]);
}

/** The angular term of the entry of K between two equations, with 20 fractional bits. */
export function angularTermOfK(records: Float64Array, part: number, angular: number, other: number): number {
  const ofA = dotOfRows(records, angular + ANGULAR.jacobianA, other + ANGULAR.invMassJtA);
  const ofB = dotOfRows(records, angular + ANGULAR.jacobianB, other + ANGULAR.invMassJtB);
  return shiftBounded(ofA, records[part + PART.scaleA] * TO_K) + shiftBounded(ofB, records[part + PART.scaleB] * TO_K);
}

/** Its linear term. The entry is the sum of the two. */
export function linearTermOfK(records: Float64Array, part: number, linear: number, other: number): number {
  const ofA = dotOfRows(records, linear + LINEAR.jacobian, other + LINEAR.invMassJtA);
  const ofB = dotOfRows(records, linear + LINEAR.jacobian, other + LINEAR.invMassJtB);
  return shiftBounded(ofB, records[part + PART.scaleB] * TO_K) - shiftBounded(ofA, records[part + PART.scaleA] * TO_K);
}

/** 1 ÷ K. */
export function effectiveMassOf(k: number): number {
  const mass = divide(FIXED_ONE * MASS_ONE, Math.max(k, MIN_K));
  return k < LOCKED_K ? 0 : mass;
}

/** J v of one of a constraint's equations, for the velocities `moved`. `linear` is 0 for a pure torque. */
export function speedOf(
  { records, solverBodies }: SolverMemory,
  constraint: number,
  linear: number,
  angular: number,
): number {
  const movedA = bodyOn(records, constraint, 0) + SOLVER_BODY.moved;
  const movedB = bodyOn(records, constraint, 1) + SOLVER_BODY.moved;
  let speed = 0;
  for (let axis = 0; axis < 3; axis++) {
    const at = axis * SCALAR;
    if (linear !== 0) speed += records[linear + at] * (solverBodies[movedB + axis] - solverBodies[movedA + axis]);
    speed += records[angular + ANGULAR.jacobianA + at] * solverBodies[movedA + 3 + axis];
    speed += records[angular + ANGULAR.jacobianB + at] * solverBodies[movedB + 3 + axis];
  }
  return roundFixed(speed);
}

/** The same along the normal at a point; negative when it closes. */
export function normalSpeed(solver: SolverMemory, constraint: number, point: number): number {
  return speedOf(solver, constraint, constraint + CONTACT_CONSTRAINT.linear, point);
}
