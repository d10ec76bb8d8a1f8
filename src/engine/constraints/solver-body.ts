// A solver body: what the solver holds of one awake root. Wherever `solverBodies` is at hand, `body`, `bodyA` and `bodyB`
// are offsets in it, and a row of the bodies' table is a `root`.
import { clamp, shift } from '../../fixed/rounding.js';
import { largestComponent, load, scaleByRatio, store, Vector } from '../../fixed/vector.js';
import type { TableRow } from '../../state/schema.js';
import { layout } from '../../state/schema.js';
import type { Engine } from '../engine.js';
import type { BodyRow } from '../tables.js';
import { BODY } from '../tables.js';

/** Fractional bits of a velocity in the solver. Reactions add up at this precision; equations read 20 bits of it. */
export const SUM_BITS = 38;
/** 1 in the format of an equation's effective mass. */
export const MASS_ONE = 0x4_0000;

/**
 * value ÷ 2^18: a velocity as an equation reads it, or a product with an effective mass.
 * @inline
 */
export function round18(value: number): number {
  return shift(value, 1 / MASS_ONE);
}

/** 1024 m/s. */
const MAX_VELOCITY = 0x1_0000_0000_0000;

/**
 * Holds a component of a velocity or spin to what equations can read. Solving only slows bodies, but impulses that are
 * carried over can add up past that on a body that is crushed.
 * @inline
 */
export function saturated(velocity: number): number {
  return Math.abs(velocity) <= MAX_VELOCITY ? velocity : Math.sign(velocity) * MAX_VELOCITY;
}

/** Sums that are past this have lost bits. */
const MAX_SUM = 16 * MAX_VELOCITY;

const excess = new Vector();

/**
 * The same for a whole velocity or spin, which keeps its direction: a needle's spin about its length has next to no
 * energy, and would gain a great deal if it were bent.
 */
export function saturate(solverBodies: Float64Array, at: number): void {
  if (Math.abs(solverBodies[at]) + Math.abs(solverBodies[at + 1]) + Math.abs(solverBodies[at + 2]) > MAX_VELOCITY)
    scaleDown(solverBodies, at);
}

function scaleDown(solverBodies: Float64Array, at: number): void {
  for (let index = at; index < at + 3; index++) solverBodies[index] = clamp(solverBodies[index], -MAX_SUM, MAX_SUM);
  const largest = largestComponent(load(excess, solverBodies, at));
  if (largest > MAX_VELOCITY) store(solverBodies, at, scaleByRatio(excess, excess, MAX_VELOCITY, largest));
}

/** Adds what a joint's impulse does to a velocity or spin. The contacts' warm start must not repeat it. */
export function addJointVelocity(solverBodies: Float64Array, at: number, { x, y, z }: Vector): void {
  const previousX = solverBodies[at];
  const previousY = solverBodies[at + 1];
  const previousZ = solverBodies[at + 2];
  solverBodies[at] = previousX + x;
  solverBodies[at + 1] = previousY + y;
  solverBodies[at + 2] = previousZ + z;
  saturate(solverBodies, at);
  solverBodies[at + SOLVER_BODY.withoutContacts] += solverBodies[at] - previousX;
  solverBodies[at + SOLVER_BODY.withoutContacts + 1] += solverBodies[at + 1] - previousY;
  solverBodies[at + SOLVER_BODY.withoutContacts + 2] += solverBodies[at + 2] - previousZ;
}

/** Where a solver body starts in `solverBodies`. It is typed as a row, so that it cannot be taken for its body's. */
export type SolverBodyRow = TableRow<'solverBodies'>;

/** One awake root. The one at offset 0 stands for everything that does not move. */
export const SOLVER_BODY = layout({
  velocity: 3,
  spin: 3,
  /** Velocity and spin, with 20 fractional bits, with which the body last moved. */
  moved: 6,
  /** Velocity and spin without this sub-step's contact impulses. */
  withoutContacts: 6,
  /** What gravity and forces add to velocity and spin in a sub-step. */
  acceleration: 6,
  /** Sums over sub-steps, so that slow motion does not round away. */
  velocitySum: 3,
  spinSum: 3,
  spinSumSubsteps: 1,
  /** The share of velocity, and of spin, lost in a sub-step, with 32 fractional bits. */
  damping: 2,
  /** Its offset in `records`, or 0. See solver/uneven.ts. */
  uneven: 1,
  /** Likewise. See solver/slender.ts. */
  slender: 1,
  topSpin: 1,
  rotation: 4,
  center: 3,
  root: 1,
  isDynamic: 1,
  /** Whether a joint needs its rotation at every sub-step. */
  isJointed: 1,
  /** Its offset in `records`, or 0. See joint/body-poses.ts. */
  bodyPose: 1,
  /** See joint/joint-islands.ts. */
  jointCount: 1,
  geometricStiffness: 1,
  /** The solver body that stands for its joint island. Only that one has the next three. */
  jointIsland: 1,
  maxMassExponent: 1,
  minLinkMassExponent: 1,
  motorCount: 1,
  /** See joint/warm-start.ts. */
  coldMotion: 6,
  coldPower: 1,
  warmPower: 1,
  /** Of a joint island: see solver/restitution.ts. */
  isStruck: 1,
  /** m: its deepest overlap with something that does not move. */
  sinking: 1,
  /** Whether a caller's force acts on it. */
  isPushed: 1,
  locks: 1,
  /** 2^-sizeExponent, 2^inertiaExponent: shifts. */
  sizeScale: 1,
  inertiaScale: 1,
  massExponent: 1,
  gyrationRadius: 1,
  /** For each axis; 0 where it is locked. */
  inverseMass: 3,
  inverseInertia: 9,
});

/** A root's solver body in this solve; 0 if it is static or asleep. */
export function solverBodyOf({ bodies: { data } }: Engine, root: BodyRow): SolverBodyRow {
  return data[root + BODY.isAwake] === 0 ? 0 : data[root + BODY.solverBody] | 0;
}

/** Of two solver bodies, at least one of them dynamic, the one that gives way more. */
export function lighterBody(solverBodies: Float64Array, bodyA: SolverBodyRow, bodyB: SolverBodyRow): SolverBodyRow {
  if (solverBodies[bodyA + SOLVER_BODY.isDynamic] === 0) return bodyB;
  return solverBodies[bodyB + SOLVER_BODY.isDynamic] === 0 ||
    solverBodies[bodyA + SOLVER_BODY.massExponent] < solverBodies[bodyB + SOLVER_BODY.massExponent]
    ? bodyA
    : bodyB;
}
