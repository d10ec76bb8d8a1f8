// A joint as the solver holds it for one step: a header, its rows, and the matrix that couples them.
import { twoTo } from '../../../fixed/rounding.js';
import { layout } from '../../../state/schema.js';
import { JOINT_IMPULSE_BITS } from '../../joint-table.js';
import { SUM_BITS } from '../solver-body.js';

/** A row's arm counts for at most this many of a body's smallest radii of gyration, which keeps couplings under 2^30. */
export const MAX_ARM = 20_000;

/** 4096 m/s: a stop further away than this in a sub-step acts as if it were there. */
export const FAR = 0x1_0000_0000;

export const IMPULSE_ONE = twoTo(JOINT_IMPULSE_BITS);
/** From response × impulse to a solver velocity. */
export const IMPULSE_TO_VELOCITY = twoTo(SUM_BITS - 20 - JOINT_IMPULSE_BITS);

/** What a row asks for. Rigid rows come first. */
export const RIGID = 0;
export const LIMIT = 1;
export const DRIVE = 2;
export const SERVO_DRIVE = 3;

/** Velocity and spin of body A, then of body B. */
export const DEGREES_OF_FREEDOM = 12;

export const EQUATION = layout({
  /** How each of the twelve freedoms moves the row, and how a unit impulse changes each. */
  jacobian: DEGREES_OF_FREEDOM,
  invMassJt: DEGREES_OF_FREEDOM,
  /** No entry of those two is larger than these. */
  maxJacobian: 1,
  maxInvMassJt: 1,
  direction: 3,
  isAngular: 1,
  role: 1,
  kind: 1,
  /**
   * For a limit, the speeds that would reach its two stops in one sub-step; a rigid row has only `low`. For a drive,
   * both are the speed that it aims for.
   */
  low: 1,
  high: 1,
  /** The share of the row's error that those two ask to mend. */
  biasRate: 1,
  /** A rigid row's `low` before the rows ahead of it were eliminated. */
  error: 1,
  /** Added to the row's coupling: it makes a drive a spring. */
  compliance: 1,
  /** The largest impulse that it may use: a drive's strength, and never so much that its moment leaves its range. */
  maxImpulse: 1,
  impulse: 1,
  speed: 1,
  change: 1,
  /** See rebound.ts. */
  keptImpulse: 1,
});

/** A jointed body, in world axes. */
export const BODY_POSE = layout({
  center: 3,
  rotation: 4,
  axes: 9,
  /** W, with 20 fractional bits. */
  inverseInertia: 9,
});

export const JOINT_CONSTRAINT = layout({
  joint: 1,
  bodyA: 1,
  bodyB: 1,
  bodyPoses: 2,
  /** The slot that stands for all that is jointed together. */
  jointIsland: 1,
  /** From each centre of mass to its anchor, in the body's axes. */
  localArms: 6,
  /** Shifts that hold the ratio of the masses; 0 for a body that is not dynamic. */
  scaleA: 1,
  scaleB: 1,
  massExponent: 1,
  sizeExponent: 1,
  /** A pivot has no rows. */
  isPointConstraint: 1,
  equationCount: 1,
  rigidCount: 1,
  /** The leading rows that are solved as one: the rigid ones, and then a ball joint's springs. */
  blockCount: 1,
  /** See JOINT_GRADES. */
  biasRate: 1,
  softness: 1,
  iterations: 1,
  angle: 1,
  /** Sums of impulses over the sub-steps. */
  force: 3,
  torque: 3,
});

/** See pivot.ts. Arms and responses are A's, then B's. */
export const POINT_CONSTRAINT = layout({
  header: JOINT_CONSTRAINT.stride,
  arms: 6,
  /** How a unit impulse along each axis changes the spin: a 3×3 matrix, row by row. */
  invMassJt: 18,
  /** The inverse of the couplings, which is symmetric. */
  effectiveMass: 6,
  /** The speed at which the spring would close the gap. */
  bias: 3,
  impulse: 3,
  keptImpulse: 3,
});

/** Three rows for each of a ball joint's point, motor and spring, and two limits. */
export const MAX_EQUATIONS = 11;

export function equationAt(constraint: number, index: number): number {
  return constraint + JOINT_CONSTRAINT.stride + index * EQUATION.stride;
}

/** @inline */
export function equationsEnd(records: Float64Array, constraint: number): number {
  return equationAt(constraint, records[constraint + JOINT_CONSTRAINT.equationCount] | 0);
}
