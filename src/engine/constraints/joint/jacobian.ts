// The Jacobian that all equations of a joint share. It gives six relative speeds, and each equation takes one direction of
// the first three or of the last three:
//   u = (vB + ωB × rB − vA − ωA × rA,  lever × (ωB − ωA))
// So a joint reads its bodies once, and applies the sum of its impulses once. Its two sides are the lanes of these loops.
// Arms can be long and bodies slender, so products are taken in two digits.
import { loadInterleaved, SCALAR, storeInterleaved, XYZ } from '../../../fixed/lanes.js';
import {
  FIXED_ONE,
  leadingBits,
  nearest,
  roundToMultiple,
  roundUnit,
  shift,
  twoTo,
  UNIT_ONE,
} from '../../../fixed/rounding.js';
import {
  add,
  capLength,
  clampTo,
  copy,
  largestComponent,
  load,
  set,
  store,
  subtract,
  taxicabLength,
  Vector,
} from '../../../fixed/vector.js';
import { layout } from '../../../state/schema.js';
import type { SolverBodyRow } from '../solver-body.js';
import { addNonContactVelocity, MASS_ONE, MAX_VELOCITY, round18, SOLVER_BODY } from '../solver-body.js';
import type { SolverMemory } from '../solver-memory.js';
import {
  EQUATION,
  equationAt,
  equationsEnd,
  IMPULSE_TO_VELOCITY,
  JOINT_CONSTRAINT,
  MAX_ARM,
  OBLIQUE,
} from './layout.js';

/** The bits of a digit that can multiply an arm, and W. */
const ARM_DIGIT_BITS = 18;
const INERTIA_DIGIT_BITS = 20;

/** What `readMotion` finds of each side: its spin, its ± ω × r, and its part of u. */
export const SIDE_MOTION = layout({ spin: XYZ, orbit: XYZ, speeds: 2 * XYZ });
export const sideMotions = new Float64Array(SIDE_MOTION.stride);
/** u. */
export const relativeSpeeds = new Float64Array(6);
/** The sum of a joint's impulses along their directions: the linear ones, then the angular. */
export const wrench = new Float64Array(6);
/** The K of u, row by row; and each side's part of that. */
const sharedK = new Float64Array(36);
const sideKs = new Float64Array(36 * SCALAR);
/** Each side's change of velocity and of spin, and the largest component of those. */
const sideChanges = new Float64Array(2 * XYZ + SCALAR);
/** K times one equation's direction. */
const response = new Float64Array(6);

const arm = new Vector();
const high = new Vector();
const low = new Vector();
const linear = new Vector();
const angular = new Vector();

/** Sets `high` and `low` to the two leading digits of a vector. */
function splitDigits(source: Vector, bits: number): void {
  const size = taxicabLength(source);
  set(high, leadingBits(source.x, size, bits), leadingBits(source.y, size, bits), leadingBits(source.z, size, bits));
  const rest = taxicabLength(subtract(low, source, high));
  set(low, leadingBits(low.x, rest, bits), leadingBits(low.y, rest, bits), leadingBits(low.z, rest, bits));
}

/** source × arm × scale. */
function crossArm(out: Vector, source: Vector, { x, y, z }: Vector, scale: number): Vector {
  splitDigits(source, ARM_DIGIT_BITS);
  out.x = nearest((high.y * z - high.z * y) * scale) + nearest((low.y * z - low.z * y) * scale);
  out.y = nearest((high.z * x - high.x * z) * scale) + nearest((low.z * x - low.x * z) * scale);
  out.z = nearest((high.x * y - high.y * x) * scale) + nearest((low.x * y - low.y * x) * scale);
  return out;
}

/** W × moment × scale, where W is without its `inertiaScale`. */
function timesInverseInertia(
  out: Vector,
  solverBodies: Float64Array,
  body: SolverBodyRow,
  moment: Vector,
  scale: number,
): Vector {
  const at = body + SOLVER_BODY.inverseInertia;
  splitDigits(moment, INERTIA_DIGIT_BITS);
  out.x = dotDigits(solverBodies[at], solverBodies[at + 1], solverBodies[at + 2], scale);
  out.y = dotDigits(solverBodies[at + 1], solverBodies[at + 4], solverBodies[at + 5], scale);
  out.z = dotDigits(solverBodies[at + 2], solverBodies[at + 5], solverBodies[at + 8], scale);
  return out;
}

/** @inline */
function dotDigits(x: number, y: number, z: number, scale: number): number {
  return nearest((x * high.x + y * high.y + z * high.z) * scale) + nearest((x * low.x + y * low.y + z * low.z) * scale);
}

/** Writes one side's ± r ÷ L and ± lever ÷ L, and returns the size of the former. `offset` is r. */
export function writeArm(
  { records, solverBodies }: SolverMemory,
  constraint: number,
  side: number,
  offset: Vector,
): number {
  const body: SolverBodyRow = records[constraint + JOINT_CONSTRAINT.bodyA + side] | 0;
  const scale = (2 * side - 1) * solverBodies[body + SOLVER_BODY.sizeScale];
  // Only a joint that has been torn far apart, or a body that has shrunk since, has so long an arm.
  const { x, y, z } =
    body === 0
      ? copy(arm, offset)
      : capLength(copy(arm, offset), MAX_ARM * solverBodies[body + SOLVER_BODY.gyrationRadius]);
  set(arm, shift(x, scale), shift(y, scale), shift(z, scale));
  storeInterleaved(records, constraint + JOINT_CONSTRAINT.arms + side, arm);
  records[constraint + JOINT_CONSTRAINT.levers + side] =
    scale * twoTo(records[constraint + JOINT_CONSTRAINT.sizeExponent] | 0);
  return taxicabLength(arm);
}

/** Writes the upper triangle of K = J M⁻¹ Jᵀ for a joint's equations. */
export function writeK(records: Float64Array, constraint: number, solverBodies: Float64Array): void {
  findSharedK(records, constraint, solverBodies);
  const first = equationAt(constraint, 0);
  const end = equationsEnd(records, constraint);
  const padding = EQUATION.k + (records[constraint + JOINT_CONSTRAINT.equationCount] | 0);
  for (let equation = first, column = EQUATION.k; equation < end; equation += EQUATION.stride, column++) {
    const axis = records[equation + EQUATION.axis] | 0;
    if (axis !== OBLIQUE) for (let lane = 0; lane < 6; lane++) response[lane] = sharedK[6 * axis + lane];
    else {
      const row = 18 * (records[equation + EQUATION.isAngular] | 0);
      for (let lane = 0; lane < 6; lane++)
        response[lane] = dotDirection(
          records,
          equation,
          sharedK[row + lane],
          sharedK[row + lane + 6],
          sharedK[row + lane + 12],
        );
    }
    for (let other = first; other <= equation; other += EQUATION.stride)
      records[other + column] = alongEquation(records, other, response);
    records[equation + padding] = 0;
  }
}

function findSharedK(records: Float64Array, constraint: number, solverBodies: Float64Array): void {
  for (let axis = 0; axis < 3; axis++) {
    for (let lane = 0; lane < 2; lane++) {
      const body: SolverBodyRow = records[constraint + JOINT_CONSTRAINT.bodyA + lane] | 0;
      const scale = records[constraint + JOINT_CONSTRAINT.scaleA + lane];
      const lever = records[constraint + JOINT_CONSTRAINT.levers + lane];
      const inertiaScale = solverBodies[body + SOLVER_BODY.inertiaScale];
      // What a unit impulse along the axis does: its moment r × e, the spin that this gives, and the anchor's speed.
      const { x, y, z } = loadInterleaved(arm, records, constraint + JOINT_CONSTRAINT.arms + lane);
      if (axis === 0) set(angular, 0, z, -y);
      else if (axis === 1) set(angular, -z, 0, x);
      else set(angular, y, -x, 0);
      timesInverseInertia(angular, solverBodies, body, angular, inertiaScale);
      const row = lane + 6 * axis * SCALAR;
      storeInterleaved(sideKs, row, crossArm(linear, angular, arm, scale / FIXED_ONE));
      sideKs[row + axis * SCALAR] += shift(solverBodies[body + SOLVER_BODY.inverseMass + axis], scale);
      const coupling = scale * lever;
      set(angular, shift(angular.x, coupling), shift(angular.y, coupling), shift(angular.z, coupling));
      storeInterleaved(sideKs, row + XYZ, angular);
      for (let part = 0; part < 3; part++)
        sideKs[row + (21 + part) * SCALAR] = shift(
          solverBodies[body + SOLVER_BODY.inverseInertia + 3 * axis + part],
          coupling * lever * inertiaScale * FIXED_ONE,
        );
    }
  }
  for (let row = 0; row < 6; row++) {
    for (let column = 0; column < 6; column++) {
      const at = (6 * row + column) * SCALAR;
      if (column >= row) sharedK[6 * row + column] = sharedK[6 * column + row] = sideKs[at] + sideKs[at + 1];
    }
  }
}

/**
 * The part of six relative speeds that an equation takes.
 * @inline
 */
function alongEquation(records: Float64Array, equation: number, speeds: Float64Array): number {
  const axis = records[equation + EQUATION.axis] | 0;
  const at = 3 * (records[equation + EQUATION.isAngular] | 0);
  return axis === OBLIQUE ? dotDirection(records, equation, speeds[at], speeds[at + 1], speeds[at + 2]) : speeds[axis];
}

/** @inline */
function dotDirection(records: Float64Array, equation: number, x: number, y: number, z: number): number {
  const unitX = records[equation + EQUATION.direction];
  const unitY = records[equation + EQUATION.direction + 1];
  const unitZ = records[equation + EQUATION.direction + 2];
  const highX = roundToMultiple(x, UNIT_ONE);
  const highY = roundToMultiple(y, UNIT_ONE);
  const highZ = roundToMultiple(z, UNIT_ONE);
  const rest = roundUnit((x - highX) * unitX + (y - highY) * unitY + (z - highZ) * unitZ);
  return (highX * unitX + highY * unitY + highZ * unitZ) * (1 / UNIT_ONE) + rest;
}

/** Sets `relativeSpeeds`. The constraint's field `ends` says where in `motions` its bodies' velocities are. */
export function readMotion(records: Float64Array, constraint: number, motions: Float64Array, ends: number): void {
  for (let lane = 0; lane < 2; lane++) {
    const body = records[constraint + ends + lane] | 0;
    const spin = body + SOLVER_BODY.spin;
    const lever = records[constraint + JOINT_CONSTRAINT.levers + lane] / MASS_ONE;
    const sign = (2 * lane - 1) / MASS_ONE;
    const x = motions[spin];
    const y = motions[spin + 1];
    const z = motions[spin + 2];
    set(linear, shift(motions[body], sign), shift(motions[body + 1], sign), shift(motions[body + 2], sign));
    loadInterleaved(arm, records, constraint + JOINT_CONSTRAINT.arms + lane);
    storeInterleaved(sideMotions, SIDE_MOTION.spin + lane, set(angular, round18(x), round18(y), round18(z)));
    storeInterleaved(sideMotions, SIDE_MOTION.orbit + lane, crossArm(angular, angular, arm, 1 / FIXED_ONE));
    storeInterleaved(sideMotions, SIDE_MOTION.speeds + lane, add(linear, linear, angular));
    storeInterleaved(
      sideMotions,
      SIDE_MOTION.speeds + XYZ + lane,
      set(angular, shift(x, lever), shift(y, lever), shift(z, lever)),
    );
  }
  for (let part = 0; part < 6; part++) {
    const at = SIDE_MOTION.speeds + part * SCALAR;
    relativeSpeeds[part] = sideMotions[at] + sideMotions[at + 1];
  }
}

/** Sets each equation's `speed` to J v, from `relativeSpeeds` and the centripetal term. */
export function writeSpeeds(records: Float64Array, constraint: number): void {
  for (let axis = 0; axis < 3; axis++)
    relativeSpeeds[axis] += records[constraint + JOINT_CONSTRAINT.centripetal + axis];
  const end = equationsEnd(records, constraint);
  for (let equation = equationAt(constraint, 0); equation < end; equation += EQUATION.stride)
    records[equation + EQUATION.speed] = alongEquation(records, equation, relativeSpeeds);
}

/** Sets `wrench`, for the impulses in this `field` of each equation. */
export function sumImpulses(records: Float64Array, constraint: number, field: number): void {
  for (let part = 0; part < 6; part++) wrench[part] = 0;
  const end = equationsEnd(records, constraint);
  for (let equation = equationAt(constraint, 0); equation < end; equation += EQUATION.stride) {
    const impulse = records[equation + field];
    const axis = records[equation + EQUATION.axis] | 0;
    if (axis !== OBLIQUE) wrench[axis] += impulse;
    else if (impulse !== 0) {
      const whole = roundUnit(impulse);
      const fraction = impulse - whole * UNIT_ONE;
      const at = 3 * (records[equation + EQUATION.isAngular] | 0);
      for (let part = 0; part < 3; part++) {
        const unit = records[equation + EQUATION.direction + part];
        wrench[at + part] += unit * whole + roundUnit(unit * fraction);
      }
    }
  }
}

/**
 * v ← v + M⁻¹Jᵀ λ, for those impulses. They count `uses` times in each equation's whole. If they would change a velocity by more
 * than its range, as on a needle with a far anchor, they are all cut by one share: to cap the velocity alone would add energy.
 */
export function applyImpulses(
  records: Float64Array,
  constraint: number,
  solverBodies: Float64Array,
  field: number,
  uses: number,
): void {
  if (findChanges(records, constraint, solverBodies, field) > MAX_VELOCITY)
    cutImpulses(records, constraint, solverBodies, field, uses);
  for (let lane = 0; lane < 2; lane++) {
    const body: SolverBodyRow = records[constraint + JOINT_CONSTRAINT.bodyA + lane] | 0;
    addNonContactVelocity(solverBodies, body + SOLVER_BODY.velocity, loadInterleaved(linear, sideChanges, lane));
    addNonContactVelocity(solverBodies, body + SOLVER_BODY.spin, loadInterleaved(angular, sideChanges, XYZ + lane));
  }
}

/**
 * Halves them until they fit. From the next sub-step on, the body also has more inertia about its easiest axis, as in
 * joint-islands.ts. That is raised only once: a spring grows stiffer with it, and would then need a deeper cut.
 * @cold
 */
function cutImpulses(
  records: Float64Array,
  constraint: number,
  solverBodies: Float64Array,
  field: number,
  uses: number,
): void {
  const side = sideChanges[2 * XYZ] > MAX_VELOCITY ? 0 : 1;
  const at = (records[constraint + JOINT_CONSTRAINT.bodyA + side] | 0) + SOLVER_BODY.sqrtInverseInertia;
  const { x, y, z } = load(arm, solverBodies, at);
  const max = Math.max(shift(Math.max(x, y, z), 1 / 2), Math.min(x, y, z));
  store(solverBodies, at, clampTo(arm, arm, set(high, max, max, max)));
  const end = equationsEnd(records, constraint);
  do {
    for (let equation = equationAt(constraint, 0); equation < end; equation += EQUATION.stride) {
      const cut = records[equation + field] - shift(records[equation + field], 1 / 2);
      records[equation + field] -= cut;
      records[equation + EQUATION.impulse] -= uses * cut;
    }
  } while (findChanges(records, constraint, solverBodies, field) > MAX_VELOCITY);
}

/** Sets `sideChanges` to M⁻¹Jᵀ λ, and returns its size. The impulses are summed first, since they may all but cancel. */
function findChanges(records: Float64Array, constraint: number, solverBodies: Float64Array, field: number): number {
  sumImpulses(records, constraint, field);
  for (let lane = 0; lane < 2; lane++) {
    const body: SolverBodyRow = records[constraint + JOINT_CONSTRAINT.bodyA + lane] | 0;
    const scale = records[constraint + JOINT_CONSTRAINT.scaleA + lane] * IMPULSE_TO_VELOCITY;
    const lever = records[constraint + JOINT_CONSTRAINT.levers + lane];
    loadInterleaved(arm, records, constraint + JOINT_CONSTRAINT.arms + lane);
    // This also leaves the digits of the linear impulse.
    crossArm(angular, set(linear, wrench[0], wrench[1], wrench[2]), arm, -1 / FIXED_ONE);
    const signed = (2 * lane - 1) * scale;
    const at = body + SOLVER_BODY.inverseMass;
    linear.x = nearest(solverBodies[at] * high.x * signed) + nearest(solverBodies[at] * low.x * signed);
    linear.y = nearest(solverBodies[at + 1] * high.y * signed) + nearest(solverBodies[at + 1] * low.y * signed);
    linear.z = nearest(solverBodies[at + 2] * high.z * signed) + nearest(solverBodies[at + 2] * low.z * signed);
    angular.x += shift(wrench[3], lever);
    angular.y += shift(wrench[4], lever);
    angular.z += shift(wrench[5], lever);
    timesInverseInertia(
      angular,
      solverBodies,
      body,
      angular,
      scale * solverBodies[body + SOLVER_BODY.inertiaScale] * FIXED_ONE,
    );
    storeInterleaved(sideChanges, lane, linear);
    storeInterleaved(sideChanges, XYZ + lane, angular);
    sideChanges[2 * XYZ + lane] = Math.max(largestComponent(linear), largestComponent(angular));
  }
  return Math.max(sideChanges[2 * XYZ], sideChanges[2 * XYZ + 1]);
}
