// A contact constraint as the solver holds it for one step. It has up to four parts: the normal equations of its points,
// and friction against sliding, twisting and rolling.
//
// Constraints lie interleaved in blocks, one in each lane: see schedule.ts. A block has the points and parts that any of its
// lanes needs, and those that a lane lacks can bear no impulse.
import { LANES, SCALAR, XYZ } from '../../../fixed/lanes.js';
import { layout } from '../../../state/schema.js';

/** 1 in the format of friction coefficients in the solver. */
export const FRICTION_ONE = 0x1_0000;

/** The start of a part: equations that are solved together, with one unit of impulse. */
export const PART = layout({
  /** Shifts from M⁻¹Jᵀ λ to a body's velocity. They hold the ratio of the masses, and are 0 for a body that is not dynamic. */
  scaleA: SCALAR,
  scaleB: SCALAR,
  /** The largest impulse whose products are exact. */
  limit: SCALAR,
  /** A power of two by which this part's unit of impulse exceeds the contact's. It is 1 unless an axis is locked. */
  boost: SCALAR,
});

/** The linear Jacobian of an equation, which is B's and the negative of A's, with each body's M⁻¹Jᵀ. */
export const LINEAR = layout({
  jacobian: XYZ,
  invMassJtA: XYZ,
  invMassJtB: XYZ,
  /** See `writeDrift`. */
  drift: SCALAR,
});

/** The angular Jacobian of each body, ±r × direction, with its M⁻¹Jᵀ. */
export const ANGULAR = layout({ jacobianA: XYZ, invMassJtA: XYZ, jacobianB: XYZ, invMassJtB: XYZ });

export const POINT = layout({
  angular: ANGULAR.stride,
  effectiveMass: SCALAR,
  /** The share of the rigid impulse that the spring gives, in the format of masses. */
  massScale: SCALAR,
  impulse: SCALAR,

  /** C ÷ h: the speed that would close the gap in one sub-step. */
  separation: SCALAR,
  /** The entries of K between this point and the three before it, nearest first, times its effective mass. */
  couplings: XYZ,
  /** The twisting impulse that a unit normal impulse here can hold. */
  twistCoefficient: SCALAR,
});

/** A friction constraint, against sliding or rolling: two equations whose impulse is limited to a circle. */
export const FRICTION = layout({
  part: PART.stride,
  linear1: LINEAR.stride,
  angular1: ANGULAR.stride,
  linear2: LINEAR.stride,
  angular2: ANGULAR.stride,
  impulse1: SCALAR,
  impulse2: SCALAR,
  /** Of the two impulses, over the sub-steps. */
  sums: 2 * SCALAR,
  /** μ: the impulse that a unit normal impulse can hold. */
  coefficient: SCALAR,
  /** K⁻¹, and one mass that is safe in every direction. */
  mass11: SCALAR,
  mass12: SCALAR,
  mass22: SCALAR,
  slidingMass: SCALAR,
  /** m/s that conveyors add to J v, in each direction. Written and read only if the solver `hasBelts`. */
  beltSpeeds: 2 * SCALAR,
});

/** Friction about the normal. */
export const TWIST = layout({ part: PART.stride, angular: ANGULAR.stride, effectiveMass: SCALAR, impulse: SCALAR });

/** One manifold. It starts its normal part, and its points follow. */
export const CONTACT_CONSTRAINT = layout({
  part: PART.stride,
  linear: LINEAR.stride,
  bodyA: SCALAR,
  bodyB: SCALAR,
  /** 0 in an empty lane, and once it has been replaced. */
  isLive: SCALAR,
  /** How many points its block has. */
  rowCount: SCALAR,
  /** The first block of its run. See schedule.ts. */
  run: SCALAR,
  /** In half sub-steps: when it was prepared. */
  birth: SCALAR,
  /** m/s of closing from which a hit is an impact; 0 if none is. */
  minImpactSpeed: SCALAR,
  /** If so, whether it is one only if something backs a body. See `isBacked`. */
  isBlow: SCALAR,
  /** The least of its separations so far, and that under which its body must be told. See `noteSinking`. */
  minSeparation: SCALAR,
  sinkingSeparation: SCALAR,
  /** Its other parts, or 0. They are prepared once its block first bears a load, from its CONTACT_PAIR. */
  friction: SCALAR,
  twist: SCALAR,
  rolling: SCALAR,
  awaitsFriction: SCALAR,
  /** The sum of the points' impulses. */
  normalImpulse: SCALAR,
  /** How much its impulses changed in the last iteration: all of them, and those after the first, which unsettle the others. */
  change: SCALAR,
  laterChange: SCALAR,
  /** The most `laterChange` that needs no other iteration. */
  settledChange: SCALAR,
  /** The sum of `normalImpulse` over the sub-steps, and the most that it has been. */
  normalImpulseSum: SCALAR,
  maxNormalImpulse: SCALAR,
  /** Where its own points end. */
  pointsEnd: SCALAR,
  pair: SCALAR,
  contact: SCALAR,
  manifold: SCALAR,
  patch: SCALAR,
  /** Whether its patch must be written even if it ends with no load. */
  isPatchStale: SCALAR,
  massExponent: SCALAR,
  restitution: SCALAR,
  slop: SCALAR,
  /** m: the least half width of a dynamic side. */
  thickness: SCALAR,
  /** Whether one side is a mesh or a height field. */
  hasSurface: SCALAR,
  /** Not 0 if either body has a locked axis. */
  hasLocks: SCALAR,
  /** 2^level. */
  toStored: SCALAR,
  /** The next in the lists of bodies A and B. Those lists pass over one that has been replaced. */
  next: 2 * SCALAR,
  /** Its place in `contactConstraints`. */
  serial: SCALAR,
  /** See overlap.ts. */
  isWedged: SCALAR,
  initialDepth: SCALAR,
  /** Its place in the queue of impacts, the instant of the impact that it was found for, and that impact's stamp. */
  impactKey: SCALAR,
  struckAt: SCALAR,
  joinedAt: SCALAR,
  /** Of an impact's copy. */
  original: SCALAR,
});

/** What a constraint's rows are made from, besides its manifold and its bodies. */
export const CONTACT_PAIR = layout({
  /** From each root's centre of mass to the centre of shape B, from which a manifold's points are given. */
  fromCenterA: XYZ,
  fromCenterB: XYZ,
  /** m/s: see `writeDrift`. */
  drift: XYZ,
  /** K₀: the K that a point would have between the original bodies. See `writePointMasses`. */
  ownK: SCALAR,
  frictionCoefficient: SCALAR,
  /** m: how far under each surface friction may act: the least half width of a side that moves, kinematic or not. */
  frictionDepth: SCALAR,
  /** m: the torque that a unit of normal force can hold against rolling. */
  rollingResistance: SCALAR,
  /** m: see `jamOf`. */
  jam: SCALAR,
  /** The shift from its patch's stored impulses to this step's unit; 0 if it bore no load. */
  fromStored: SCALAR,
});

export function blockOf(constraint: number): number {
  return constraint & -LANES;
}

export function firstPointOf(constraint: number): number {
  return constraint + CONTACT_CONSTRAINT.stride;
}

export function pointsEndOf(records: Float64Array, constraint: number): number {
  return records[constraint + CONTACT_CONSTRAINT.pointsEnd] | 0;
}

/** Where the points of its block end, in a constraint's lane. */
export function rowsEndOf(records: Float64Array, constraint: number): number {
  return firstPointOf(constraint) + (records[constraint + CONTACT_CONSTRAINT.rowCount] | 0) * POINT.stride;
}

export function pairOf(records: Float64Array, constraint: number): number {
  return records[constraint + CONTACT_CONSTRAINT.pair] | 0;
}

/** It is in no queue, and was found for no impact. */
export const UNSCHEDULED = -1;

/** 4096 m/s: a wider gap acts as this one. */
export const MAX_SEPARATION = 0x1_0000_0000;
/** A separation past any that can close within a tick, at any level. */
export const MAX_KEPT_SEPARATION = 0x1000_0000_0000;
