// A solver body: what the solver holds of one awake root. Wherever `solverBodies` is at hand, `body`, `bodyA` and `bodyB`
// are offsets in it, and a row of the bodies' table is a `root`.

import { loadQuaternion, Quaternion } from '../../fixed/quaternion.js';
import { clamp, FIXED_ONE, nearest, roundFixed, roundToMultiple, shift } from '../../fixed/rounding.js';
import { component, largestComponent, load, scaleByRatio, set, store, Vector } from '../../fixed/vector.js';
import type { TableRow } from '../../state/schema.js';
import { evenLayout, layout } from '../../state/schema.js';
import { writeInverseInertia } from '../bodies/dynamics.js';
import type { Engine } from '../engine.js';
import type { BodyRow } from '../tables.js';
import { BODY } from '../tables.js';
import type { SolverMemory } from './solver-memory.js';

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

/**
 * The same rounding of a velocity, but left in its format. `speedFrom` brings a sum of its products back.
 * @inline
 */
export function coarse(velocity: number): number {
  return roundToMultiple(velocity, MASS_ONE);
}

/**
 * J v, with 20 fractional bits, from a sum of products with `coarse` velocities.
 * @inline
 */
export function speedFrom(sum: number): number {
  return roundFixed(sum * (1 / MASS_ONE));
}

/** 1024 m/s. */
export const MAX_VELOCITY = 0x1_0000_0000_0000;

/**
 * Holds a component of a velocity or spin to what equations can read. Solving only slows bodies, but impulses that are
 * carried over can add up past that on a body that is crushed.
 * @inline
 */
export function saturated(velocity: number): number {
  return clamp(velocity, -MAX_VELOCITY, MAX_VELOCITY);
}

/** The most that a warm start may add up to. Sums that are past it are about to lose bits. */
export const MAX_SUM = 8 * MAX_VELOCITY;

/** @inline */
export function boundedSum(sum: number): number {
  return clamp(sum, -MAX_SUM, MAX_SUM);
}

/** Brings any spin within 2^51. */
const DROPPED_SCALE = 1 / 0x4_0000;

const excess = new Vector();

/**
 * The same for a whole velocity or spin, which keeps its direction: a needle's spin about its length has next to no
 * energy, and would gain a great deal if it were bent.
 */
export function saturate(solverBodies: Float64Array, at: number): void {
  if (taxicabAt(solverBodies, at) > MAX_VELOCITY) scaleDown(solverBodies, at);
}

/** @cold */
export function saturateMotion(solverBodies: Float64Array, body: SolverBodyRow): void {
  saturate(solverBodies, body + SOLVER_BODY.velocity);
  saturate(solverBodies, body + SOLVER_BODY.spin);
}

/**
 * A point constraint can leave a spin past 2^53, so only its leading bits give the direction.
 * @cold
 */
function scaleDown(solverBodies: Float64Array, at: number): void {
  const { x, y, z } = load(excess, solverBodies, at);
  if (largestComponent(excess) <= MAX_VELOCITY) return;
  set(excess, nearest(x * DROPPED_SCALE), nearest(y * DROPPED_SCALE), nearest(z * DROPPED_SCALE));
  store(solverBodies, at, scaleByRatio(excess, excess, MAX_VELOCITY, largestComponent(excess)));
}

/** Changes a velocity or spin by something other than a contact. */
export function addNonContactVelocity(solverBodies: Float64Array, at: number, change: Vector): void {
  for (let axis = 0; axis < 3; axis++) solverBodies[at + axis] += component(change, axis);
  saturate(solverBodies, at);
}

/**
 * w ← v − w, for each body's warm start w. Called before and after a pass over contacts, it adds to w just what they have
 * added to v, so that they need write only v.
 */
export function toggleWarmStarts({ solverBodies, contactBodies: { items, length } }: SolverMemory): void {
  for (let index = 0; index < length; index++) {
    const body = items[index];
    for (let lane = 0; lane < 6; lane++) {
      const at = body + lane;
      solverBodies[at + SOLVER_BODY.warmStart] = solverBodies[at] - solverBodies[at + SOLVER_BODY.warmStart];
    }
  }
}

/** Where a solver body starts in `solverBodies`. It is typed as a row, so that it cannot be taken for its body's. */
export type SolverBodyRow = TableRow<'solverBodies'>;

/** One awake root. The one at offset 0 stands for everything that does not move. */
export const SOLVER_BODY = evenLayout({
  velocity: 3,
  spin: 3,
  /** What the impulses of its contacts add to velocity and spin in a sub-step. */
  warmStart: 6,
  /** Velocity and spin, with 20 fractional bits, with which the body moves in this sub-step. */
  moved: 6,
  /** `moved` as its contacts were found for it. */
  predicted: 6,
  /** What gravity and forces add to velocity and spin in a sub-step. */
  acceleration: 6,
  /** The half of this sub-step's change that follows the move. */
  secondHalf: 6,
  /** The sum of `moved` − `predicted`. */
  deviation: 6,
  /** Sums over sub-steps, so that slow motion does not round away. `spinTime` is how long `spinSum` has taken. */
  velocitySum: 3,
  spinSum: 3,
  /** The sum of its spins since it was last collided. */
  turned: 3,
  spinTime: 1,
  /** The time of its last impact in this sub-step. Before that, its pose is not one that it has really had. */
  clock: 1,
  /** How large `deviation` and `turned` may grow before it is collided again. */
  maxDeviation: 1,
  maxTurned: 1,
  /** How many of its contacts have been collided again. */
  recollisionCount: 1,
  /** Its rotation is brought up to date once `spinSum` has passed this. */
  maxSpinSum: 1,
  topSpin: 1,
  /** m: the least half width of its own shapes. */
  thickness: 1,
  /** C ÷ h of its deepest overlap with something that does not move. */
  sinking: 1,
  guardsCargo: 1,
  isDamped: 1,
  /** Whether it is dynamic, free to turn, and not isotropic. */
  mayTumble: 1,
  /** Offsets in `records`, or 0. See solver/uneven.ts and joint/jointed-bodies.ts. */
  uneven: 1,
  jointedBody: 1,
  isDynamic: 1,
  /** Whether its island is too large for more than the fewest sub-steps. Only its bounces are then followed closely. */
  isInLargeIsland: 1,
  massExponent: 1,
  /** What it adds to K at a typical point, on its own mass, if it is one shape and carries nothing; otherwise 0. */
  loneK: 1,
  jointCount: 1,
  /** The head of the list of its contact constraints. */
  firstContact: 1,
  /** See schedule.ts. */
  contactDepth: 1,
  jointDepth: 1,
  symmetry: 1,
  /** 2^-sizeExponent, 2^inertiaExponent: shifts. */
  sizeScale: 1,
  inertiaScale: 1,
  locks: 1,
  gyrationRadius: 1,
  center: 3,
  inverseInertia: 9,
  /** For each axis; 0 where it is locked. */
  inverseMass: 3,
  /** How far those impacts have moved its start, as a velocity for one sub-step. */
  lag: 3,
  /** The share of velocity, and of spin, lost in a sub-step, with 32 fractional bits. */
  damping: 2,
  firstJoint: 1,
  rotation: 4,
  root: 1,
  /** It only shows this batch how a root of another one moves. */
  isKinematicCopy: 1,
  /** Whether it has turned since its inverse inertia was written. */
  isInertiaStale: 1,
  /** Of an AXIAL body. */
  axis: 3,
  /** The root's, but for inertia augmentation. */
  sqrtInverseInertia: 3,
  island: 1,
  /** log₂ of the most strain that it would have at level 0. See solver/strain.ts. */
  strain: 1,
  /** The stamps of the last impact that has searched its contacts, and that it has joined. */
  searchedAt: 1,
  joinedAt: 1,
  lastWaypoint: 1,
  /** Whether a caller's force acts on it. */
  isPushed: 1,
});

/** A body's `symmetry`: which turns leave its surface where it is. */
export const ASYMMETRIC = 0;
export const AXIAL = 1;
export const SPHERICAL = 2;

/** @inline */
export function taxicabAt(solverBodies: Float64Array, at: number): number {
  return Math.abs(solverBodies[at]) + Math.abs(solverBodies[at + 1]) + Math.abs(solverBodies[at + 2]);
}

/** Whether no joint holds a body, and its contacts bear no more than rounding leaves. */
export function isInFreeFlight(solverBodies: Float64Array, body: SolverBodyRow): boolean {
  const warmStart = taxicabAt(solverBodies, body + SOLVER_BODY.warmStart);
  return warmStart < MASS_ONE && solverBodies[body + SOLVER_BODY.jointCount] === 0;
}

/** Notes that a dynamic body bears 2^bits times what it should, at the present level of sub-steps. */
export function raiseStrain({ solverBodies, level }: SolverMemory, body: SolverBodyRow, bits: number): void {
  const at = body + SOLVER_BODY.strain;
  if (solverBodies[body + SOLVER_BODY.isDynamic] !== 0) solverBodies[at] = Math.max(solverBodies[at], bits + 2 * level);
}

const rotation = new Quaternion();
const sqrtInverse = new Vector();

/** Gives a dynamic body the inverse inertia of its `rotation`. */
export function writeSolverInertia(solverBodies: Float64Array, body: SolverBodyRow, bodyData: Float64Array): void {
  loadQuaternion(rotation, solverBodies, body + SOLVER_BODY.rotation);
  load(sqrtInverse, solverBodies, body + SOLVER_BODY.sqrtInverseInertia);
  solverBodies[body + SOLVER_BODY.isInertiaStale] = 0;
  const root: BodyRow = solverBodies[body + SOLVER_BODY.root] | 0;
  writeInverseInertia(solverBodies, body + SOLVER_BODY.inverseInertia, bodyData, root, rotation, sqrtInverse);
}

/** Whether a root is moved by the batch that is being solved. */
export function isInBatch({ bodies: { data }, solver }: Engine, root: BodyRow): boolean {
  return (
    data[root + BODY.isAwake] !== 0 &&
    solver.records[(data[root + BODY.solverIsland] | 0) + ISLAND.level] === solver.level
  );
}

/** Whether that batch has a constraint between two roots to solve. */
export function isSolvedInBatch({ bodies: { data }, solver }: Engine, rootA: BodyRow, rootB: BodyRow): boolean {
  return data[rootA + BODY.solvedAt] === solver.batchStamp || data[rootB + BODY.solvedAt] === solver.batchStamp;
}

/** A root's solver body in this solve; 0 if it is static or asleep. */
export function solverBodyOf({ bodies: { data } }: Engine, root: BodyRow): SolverBodyRow {
  return data[root + BODY.isAwake] === 0 ? 0 : data[root + BODY.solverBody] | 0;
}

/**
 * m: its size L.
 * @inline
 */
export function bodySize(solverBodies: Float64Array, body: SolverBodyRow): number {
  return FIXED_ONE / solverBodies[body + SOLVER_BODY.sizeScale];
}

/** Of two solver bodies, at least one of them dynamic, the one that gives way more. */
export function lighterBody(solverBodies: Float64Array, bodyA: SolverBodyRow, bodyB: SolverBodyRow): SolverBodyRow {
  if (solverBodies[bodyA + SOLVER_BODY.isDynamic] === 0) return bodyB;
  return solverBodies[bodyB + SOLVER_BODY.isDynamic] === 0 ||
    solverBodies[bodyA + SOLVER_BODY.massExponent] < solverBodies[bodyB + SOLVER_BODY.massExponent]
    ? bodyA
    : bodyB;
}

/** See solver/islands.ts. */
export const ISLAND = layout({
  level: 1,
  maxLevel: 1,
  /** The most that any of its bodies was given. */
  minSubsteps: 1,
  work: 1,
  /** Its dynamic bodies, their mass, and the sums of their least radii of gyration and of the levels that those take. */
  bodyCount: 1,
  mass: 1,
  gyrationRadii: 1,
  sizeLevels: 1,
  /** Whether a column as high would need more sub-steps than its work allows. See solver/buckling.ts. */
  isTall: 1,
  /** Of its flat contacts: the sum of twice their depths under its middle, and their number. */
  stackedDepths: 1,
  stackedCount: 1,
  /** Whether any of its contacts bears a load. */
  isPressed: 1,
  /** The least `maxLevel` of its bodies, and of the merged bodies that they touch. */
  previousMaxLevel: 1,
  pileMaxLevel: 1,
  /** Of its centres of mass. */
  bounds: 6,
  /** These three are 0 until they are needed. See solver/strain.ts. */
  height: 1,
  minThickness: 1,
  harmlessDepth: 1,
  /** How many impacts it has had in that sub-step of level 0. */
  impactCount: 1,
  impactSubstep: 1,
  recollisionCount: 1,
  /** See solver/energy-bound.ts. The gains of all its bodies, and of the wedged ones, are per unit of its mass. */
  energyFlags: 1,
  excess: 1,
  wedgedGain: 1,
});

/** rad/s, with 20 fractional bits, from a body's `moved`. */
export function angularVelocityOf(out: Vector, solverBodies: Float64Array, body: SolverBodyRow): Vector {
  const scale = solverBodies[body + SOLVER_BODY.sizeScale];
  const at = body + SOLVER_BODY.moved + 3;
  return set(
    out,
    shift(solverBodies[at], scale),
    shift(solverBodies[at + 1], scale),
    shift(solverBodies[at + 2], scale),
  );
}

/** m/s: a bound on how fast the surfaces of two bodies move against each other, by their `moved`. Round ones roll unseen. */
export function speedBetween(solverBodies: Float64Array, bodyA: SolverBodyRow, bodyB: SolverBodyRow): number {
  let speed = 0;
  for (let axis = 0; axis < 3; axis++)
    speed += Math.abs(solverBodies[bodyB + SOLVER_BODY.moved + axis] - solverBodies[bodyA + SOLVER_BODY.moved + axis]);
  for (let side = 0; side < 2; side++) {
    const body = side === 0 ? bodyA : bodyB;
    const rimSpeed = taxicabAt(solverBodies, body + SOLVER_BODY.moved + 3);
    speed += solverBodies[body + SOLVER_BODY.symmetry] === ASYMMETRIC ? rimSpeed : 0;
  }
  return speed;
}
