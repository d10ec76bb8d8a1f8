// A joint constraint as the solver holds it for one step: a header, its equations, and their matrix K.
import { twoTo } from '../../../fixed/rounding.js';
import { layout } from '../../../state/schema.js';
import { JOINT_IMPULSE_BITS } from '../../joint-table.js';
import type { SolverBodyRow } from '../solver-body.js';
import { SUM_BITS } from '../solver-body.js';

/** An arm counts for at most this many of a body's smallest radii of gyration, which keeps K under 2^30. */
export const MAX_ARM = 20_000;

/** 4096 m/s: a stop further away than this in a sub-step acts as if it were there. */
export const FAR = 0x1_0000_0000;

export const IMPULSE_ONE = twoTo(JOINT_IMPULSE_BITS);
/** From M⁻¹Jᵀ λ to a solver velocity. */
export const IMPULSE_TO_VELOCITY = twoTo(SUM_BITS - 20 - JOINT_IMPULSE_BITS);

/** The kinds of equation. Rigid ones come first. */
export const RIGID = 0;
export const LIMIT = 1;
export const DRIVE = 2;
export const SERVO_DRIVE = 3;

/** Velocity and spin of body A, then of body B. */
export const DEGREES_OF_FREEDOM = 12;

/** One row of the Jacobian, with what it asks for and its impulse. */
export const EQUATION = layout({
  /** J and M⁻¹Jᵀ. */
  jacobian: DEGREES_OF_FREEDOM,
  invMassJt: DEGREES_OF_FREEDOM,
  /** No entry of those two is larger than these. */
  maxJacobian: 1,
  maxInvMassJt: 1,
  direction: 3,
  isAngular: 1,
  /** Which of the joint's stored impulses is its own. */
  role: 1,
  kind: 1,
  /**
   * For a limit, the speeds that would reach its two stops in one sub-step; a rigid equation has only `low`. For a
   * drive, both are the speed that it aims for.
   */
  low: 1,
  high: 1,
  /** The share of its error that those two ask to correct. */
  biasRate: 1,
  /** The `low` of a rigid equation or a spring, before those ahead of it were eliminated. */
  error: 1,
  /** γ, which is added to its K. It makes a drive a spring. */
  compliance: 1,
  /** The largest impulse that it may use: a drive's strength, and never so much that its moment leaves its range. */
  maxImpulse: 1,
  impulse: 1,
  /** J v, and Δλ, while it is solved. */
  speed: 1,
  change: 1,
  /** The half of the last sub-step's impulse that is applied on each side of the move. */
  halfImpulse: 1,
  /** For a spring: its `error` before the move, and what `aimSprings` has added to `low` and `high`. */
  previousError: 1,
  offset: 1,
});

/** A jointed body, in world axes. */
export const BODY_POSE = layout({
  center: 3,
  rotation: 4,
  axes: 9,
  /** W, with 20 fractional bits. */
  inverseInertia: 9,
  /** Half of its turn in this sub-step, in rad with 24 fractional bits. See centripetal.ts. */
  halfTurn: 3,
});

export const JOINT_CONSTRAINT = layout({
  joint: 1,
  bodyA: 1,
  bodyB: 1,
  bodyPoses: 2,
  /** The solver body that stands for its joint island. */
  jointIsland: 1,
  /** From each centre of mass to its anchor, in the body's axes. */
  localArms: 6,
  /** Shifts that hold the ratio of the masses; 0 for a body that is not dynamic. */
  scaleA: 1,
  scaleB: 1,
  massExponent: 1,
  sizeExponent: 1,
  /** A point constraint has no equations, but a layout of its own. */
  isPointConstraint: 1,
  equationCount: 1,
  rigidCount: 1,
  /** The leading equations that are solved as one: the rigid ones, and then a ball joint's springs. */
  blockCount: 1,
  level: 1,
  /** See JOINT_SPRING. */
  biasRate: 1,
  softness: 1,
  /** See centripetal.ts. Arms and gap are in world axes; only equations have them. */
  centripetal: 3,
  centripetalSpeed: 1,
  radius: 1,
  arms: 6,
  gap: 3,
  isAlongGap: 1,
  /** The next in the lists of bodies A and B, and the stamp of the last impact that it has joined. */
  next: 2,
  joinedAt: 1,
  angle: 1,
  /** Sums of impulses over the sub-steps. */
  force: 3,
  torque: 3,
});

/** See point-constraint.ts. Arms and M⁻¹Jᵀ are A's, then B's. */
export const POINT_CONSTRAINT = layout({
  header: JOINT_CONSTRAINT.stride,
  arms: 6,
  /** How a unit impulse along each axis changes the spin: a 3×3 matrix, row by row. */
  invMassJt: 18,
  /** K⁻¹, which is symmetric. */
  effectiveMass: 6,
  /** β C ÷ h. */
  bias: 3,
  impulse: 3,
  halfImpulse: 3,
});

/** Three equations for each of a ball joint's point, motor and spring, and two limits. */
export const MAX_EQUATIONS = 11;

export function equationAt(constraint: number, index: number): number {
  return constraint + JOINT_CONSTRAINT.stride + index * EQUATION.stride;
}

/** @inline */
export function equationsEnd(records: Float64Array, constraint: number): number {
  return equationAt(constraint, records[constraint + JOINT_CONSTRAINT.equationCount] | 0);
}

export function nextJointOf(records: Float64Array, constraint: number, body: SolverBodyRow): number {
  return (
    records[constraint + JOINT_CONSTRAINT.next + (records[constraint + JOINT_CONSTRAINT.bodyA] === body ? 0 : 1)] | 0
  );
}
