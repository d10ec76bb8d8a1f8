// The solver's working memory: flat records that live for one solve. docs/numbers.md gives the formats.
//
// Everything in them is a speed or a ratio. A spin is taken times its body's size, and an impulse is the change of
// speed that it gives the lighter body, so neither mass nor size is left in the inner loops.
import { clamp, shift } from '../../fixed/rounding.js';
import { largestComponent, load, scaleByRatio, store, Vector } from '../../fixed/vector.js';
import { grown, IntList, trimmed } from '../../state/arrays.js';
import { layout } from '../../state/schema.js';

/** Fractional bits of a velocity in the solver. Reactions add up at this precision; rows read 20 bits of it. */
export const SUM_BITS = 38;
/** 1 in the format of a row's effective mass. */
export const MASS_ONE = 0x4_0000;
/** 1 in the format of friction coefficients in the solver. */
export const FRICTION_ONE = 0x1_0000;

/**
 * value ÷ 2^18: a velocity as a row reads it, or a product with an effective mass.
 * @inline
 */
export function round18(value: number): number {
  return shift(value, 1 / MASS_ONE);
}

/** 1024 m/s. */
const MAX_VELOCITY = 0x1_0000_0000_0000;

/**
 * Holds a component of a slot's velocity or spin to what rows can read. Solving only slows bodies, but impulses that are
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
export function saturate(slots: Float64Array, at: number): void {
  if (Math.abs(slots[at]) + Math.abs(slots[at + 1]) + Math.abs(slots[at + 2]) > MAX_VELOCITY) scaleDown(slots, at);
}

function scaleDown(slots: Float64Array, at: number): void {
  for (let index = at; index < at + 3; index++) slots[index] = clamp(slots[index], -MAX_SUM, MAX_SUM);
  const largest = largestComponent(load(excess, slots, at));
  if (largest > MAX_VELOCITY) store(slots, at, scaleByRatio(excess, excess, MAX_VELOCITY, largest));
}

/** Adds a joint's push to a velocity or spin. The contacts' warm start must not repeat it. */
export function addJointPush(slots: Float64Array, at: number, { x, y, z }: Vector): void {
  const previousX = slots[at];
  const previousY = slots[at + 1];
  const previousZ = slots[at + 2];
  slots[at] = previousX + x;
  slots[at + 1] = previousY + y;
  slots[at + 2] = previousZ + z;
  saturate(slots, at);
  slots[at + SLOT.unpushed] += slots[at] - previousX;
  slots[at + SLOT.unpushed + 1] += slots[at + 1] - previousY;
  slots[at + SLOT.unpushed + 2] += slots[at + 2] - previousZ;
}

/** One awake root. Slot 0 stands for everything that does not move. */
export const SLOT = layout({
  velocity: 3,
  spin: 3,
  /** Velocity and spin, with 20 fractional bits, with which the body last moved. */
  moved: 6,
  /** Velocity and spin without this sub-step's contact impulses. */
  unpushed: 6,
  /** What gravity and forces add to velocity and spin in a sub-step. */
  gain: 6,
  /** Sums over sub-steps, so that slow motion does not round away. */
  velocitySum: 3,
  spinSum: 3,
  spinSumSubsteps: 1,
  /** The share of velocity, and of spin, lost in a sub-step, with 32 fractional bits. */
  damping: 2,
  /** Its record among the rows, or 0. See uneven.ts. */
  uneven: 1,
  /** Likewise. See slender.ts. */
  slender: 1,
  topSpin: 1,
  rotation: 4,
  center: 3,
  body: 1,
  isDynamic: 1,
  /** Whether a joint needs its rotation at every sub-step. */
  isJointed: 1,
  /** Its record among the rows, or 0. See joints/placement.ts. */
  placement: 1,
  /** See joints/load.ts. */
  jointCount: 1,
  tautness: 1,
  assembly: 1,
  heaviest: 1,
  lightestLink: 1,
  motorCount: 1,
  /** See joints/warm-start.ts. */
  coldMotion: 6,
  coldPower: 1,
  warmPower: 1,
  /** Of an assembly: see joints/rebound.ts. */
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

/** The start of a set of rows that are solved together. */
export const BLOCK = layout({
  /** Shifts from response × impulse to a body's velocity. They hold the ratio of the masses, and are 0 for a body that is not dynamic. */
  scaleA: 1,
  scaleB: 1,
  /** The largest impulse whose products are exact. */
  limit: 1,
  /** A power of two by which this block's unit of impulse exceeds the contact's. It is 1 unless an axis is locked. */
  boost: 1,
});

/** The linear half of a row: its direction, and each body's change of velocity for a unit impulse along it. */
export const AXIS = layout({ direction: 3, responseA: 3, responseB: 3, /** See `driftOf`. */ drift: 1 });

/** The angular half of a row: how each body's spin moves the row, and how a unit impulse changes that spin. */
export const LEVER = layout({ armA: 3, responseA: 3, armB: 3, responseB: 3 });

export const POINT = layout({
  lever: LEVER.stride,
  mass: 1,
  /** The share of the rigid impulse that the spring gives, in the format of masses. */
  firmness: 1,
  impulse: 1,
  /** The separation, as the speed that would close it in one sub-step. */
  gap: 1,
  /** How impulses at the three points before this one move it. */
  coupling: 3,
  /** The twisting impulse that a unit impulse here can hold. */
  twistGrip: 1,
  /** The speed along the normal before the solve; negative when closing. */
  firstSpeed: 1,
});

/** Two rows whose impulse is limited to a circle: friction, or rolling resistance. */
export const DISC = layout({
  block: BLOCK.stride,
  axis1: AXIS.stride,
  lever1: LEVER.stride,
  axis2: AXIS.stride,
  lever2: LEVER.stride,
  impulse1: 1,
  impulse2: 1,
  /** Of the two impulses, over the sub-steps. */
  sums: 2,
  /** The impulse that a unit normal impulse can hold. */
  grip: 1,
  /** The inverse of the 2×2 coupling, and a plain mass that is safe in every direction. */
  mass11: 1,
  mass12: 1,
  mass22: 1,
  slidingMass: 1,
});

/** Friction about the normal. */
export const TWIST = layout({ block: BLOCK.stride, lever: LEVER.stride, mass: 1, impulse: 1 });

/** One manifold. Its points follow it, and then whichever of the other blocks it has. */
export const CONSTRAINT = layout({
  block: BLOCK.stride,
  axis: AXIS.stride,
  slotA: 1,
  slotB: 1,
  pointsEnd: 1,
  /** A shift: see CONTACT_SPRING. */
  bias: 1,
  friction: 1,
  twist: 1,
  rolling: 1,
  /** The sum of the points' impulses, and the twisting impulse that they can hold. */
  load: 1,
  twistLimit: 1,
  /** The same summed over the sub-steps. */
  loadSum: 1,
  /** Whether any point has had an impulse in this step. */
  wasPressed: 1,
  restitution: 1,
  contact: 1,
  manifold: 1,
  massExponent: 1,
  /** With 24 fractional bits. */
  tangent1: 3,
  tangent2: 3,
});

export class SolverMemory {
  slots = new Float64Array(16 * SLOT.stride);
  slotsEnd = 0;
  rows = new Float64Array(1024);
  rowsEnd = 0;
  readonly constraints = new IntList();
  /** The constraints that may bounce. */
  readonly bouncing = new IntList();
  readonly linkages = new IntList();
  substepRate = 0;

  clear(substepRate: number): void {
    this.substepRate = substepRate;
    this.slotsEnd = SLOT.stride;
    // Offset 0 means "none".
    this.rowsEnd = 1;
    this.constraints.length = 0;
    this.bouncing.length = 0;
    this.linkages.length = 0;
  }

  /** Gives back the room that a large world needed before it came to rest. */
  trim(): void {
    this.slots = trimmed(this.slots, this.slotsEnd);
    this.rows = trimmed(this.rows, this.rowsEnd);
  }

  addSlot(): number {
    this.slotsEnd += SLOT.stride;
    this.slots = grown(this.slots, this.slotsEnd);
    return this.slotsEnd - SLOT.stride;
  }

  /** Claims room among the rows, which is not cleared. `rows` may be a new array afterwards. */
  claim(width: number): number {
    this.rowsEnd += width;
    if (this.rowsEnd > this.rows.length) this.rows = grown(this.rows, this.rowsEnd);
    return this.rowsEnd - width;
  }
}
