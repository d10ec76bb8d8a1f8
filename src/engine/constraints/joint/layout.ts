// A joint constraint as the solver holds it for one step: a header, and either its equations, or a lane of a block
// of point constraints.
import { SCALAR, XYZ } from '../../../fixed/lanes.js';
import { twoTo } from '../../../fixed/rounding.js';
import { IntList } from '../../../state/arrays.js';
import { evenLayout, layout } from '../../../state/schema.js';
import { JOINT_IMPULSE_BITS } from '../../joint-table.js';
import { Schedule } from '../schedule.js';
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

/** Three equations for each of a ball joint's point, motor and spring, and two limits. */
export const MAX_EQUATIONS = 11;

export const OBLIQUE = -1;

/** One row of the Jacobian, with what it asks for and its impulse. */
export const EQUATION = layout({
  /** Which of the six relative speeds of jacobian.ts it takes. If OBLIQUE, the linear or angular ones along `direction`. */
  axis: 1,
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
  /** The `low` of a rigid equation before those ahead of it were eliminated, or of a spring after that. */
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
  /** Its row of K, from the diagonal on, and a zero. */
  k: MAX_EQUATIONS + 1,
});

/** The entries of a symmetric matrix. */
export const XX = 0;
export const XY = 1;
export const XZ = 2;
export const YY = 3;
export const YZ = 4;
export const ZZ = 5;

/** What the joints of a body share. Each end of a joint on what does not move has its own, centred on its anchor. */
export const JOINTED_BODY = evenLayout({
  /** Velocity and spin before the warm start. They come first, as in a solver body, so either can be read. */
  coldMotion: 6,
  /** Its pose and its W, which has 20 fractional bits, in world axes. */
  center: 3,
  axes: 9,
  inverseInertia: 6,
  rotation: 4,
  body: 1,
  root: 1,
  isIsotropic: 1,
  /** m: the longest arm that a point constraint may have on it. */
  maxPointArm: 1,
  /** rad/s, by the taxicab length, as the tick starts. */
  spin: 1,
  /** About each principal axis. See joint-islands.ts. */
  geometricStiffness: 3,
  /** The jointed body that stands for its joint island. Only that one has the rest. */
  jointIsland: 1,
  maxMassExponent: 1,
  linkCount: 1,
  /** See warm-start.ts. */
  coldPower: 1,
  warmPower: 1,
  excess: 1,
});

export const JOINT_CONSTRAINT = layout({
  joint: 1,
  bodyA: 1,
  bodyB: 1,
  jointedBodies: 2,
  /** One of those two that is dynamic. */
  dynamicBody: 1,
  /** From each centre of mass to its anchor, in the body's axes. */
  localArms: 6,
  /** Shifts that hold the ratio of the masses; 0 for a body that is not dynamic. */
  scaleA: 1,
  scaleB: 1,
  massExponent: 1,
  level: 1,
  /** See common-point.ts. */
  maxGap: 1,
  /** The next in the lists of bodies A and B, and the stamp of the last impact that it has joined. */
  next: 2,
  joinedAt: 1,
  /** A point constraint's lane of a block, and the impulse that it starts with. Any other has 0. */
  point: 1,
  pointImpulse: 3,

  // The header ends here. Only a joint with general equations has the rest.
  sizeExponent: 1,
  equationCount: 1,
  rigidCount: 1,
  /** The leading equations that are solved as one: the rigid ones, and then a ball joint's springs. */
  blockCount: 1,
  /** See JOINT_SPRING. */
  biasRate: 1,
  softness: 1,
  type: 1,
  /** ± r ÷ L, with the two sides interleaved, and the shifts ± lever ÷ L. */
  arms: XYZ,
  levers: 2,
  /** The taxicab length of the longer of those arms. */
  maxArm: 1,
  /** See centripetal.ts. The gap is in world axes. */
  centripetal: 3,
  centripetalSpeed: 1,
  gap: 3,
  /** The most in any sub-step. See long-arms.ts. */
  missingLevels: 1,
  angle: 1,
  /** That of far-anchors.ts ÷ the lever, in the joint's axes and in the world's. */
  localAnchorOffset: 3,
  anchorOffset: 3,
  /** Sums of impulses over the sub-steps. The torque is about the anchor. */
  force: 3,
  torque: 3,
});
export const HEADER_WIDTH = JOINT_CONSTRAINT.sizeExponent;

/** A block of point constraints, one in each lane. See point-constraint.ts. What each body has is A's, then B's. */
export const POINT_BLOCK = layout({
  jointedBodies: 2 * SCALAR,
  localArms: 2 * XYZ,
  /** 1 ÷ mA + 1 ÷ mB. */
  linearK: SCALAR,
  /** ± 1 ÷ L. A's carries the minus sign of its Jacobian, and passes it on to its arm and its M⁻¹Jᵀ. */
  armScales: 2 * SCALAR,
  maxGap: SCALAR,
  /** The sum of its impulses over the sub-steps. */
  force: XYZ,
  halfImpulse: XYZ,
  impulse: XYZ,
  /** Its header; 0 in an empty lane. */
  constraint: SCALAR,
  bodies: 2 * SCALAR,
  /** In the first block of a run: its width. See schedule.ts. */
  runWidth: SCALAR,
  /** ± 1 ÷ m with the shift from an impulse to a solver velocity, and that shift for `invMassJt`. */
  inverseMasses: 2 * SCALAR,
  scales: 2 * SCALAR,
  /** K⁻¹, which is symmetric. */
  effectiveMass: 6 * SCALAR,
  /** r ÷ L. */
  arms: 2 * XYZ,
  /** β C ÷ h. */
  bias: XYZ,
  centripetal: XYZ,
  /** See warm-start.ts. */
  jointIsland: SCALAR,
  powerScale: SCALAR,
  power: SCALAR,
  /**
   * How a unit impulse along each axis changes the spin: a 3×3 matrix, axis by axis, with 40 fractional bits. In an
   * isotropic batch, only w r.
   */
  invMassJt: 6 * XYZ,
});

/** The joints of the batch that is being solved. */
export class JointBatch {
  /** The jointed bodies that move. */
  readonly bodies = new IntList();
  /** Those of them whose inertia changes as they turn, and those that stand for joint islands. */
  readonly anisotropic = new IntList();
  readonly islands = new IntList();
  /** The point constraints, and the joint constraints that have general equations. */
  readonly points = new IntList();
  readonly general = new IntList();
  /** The order of the former, and their blocks. */
  readonly schedule = new Schedule();
  firstBlock = 0;
  blocksEnd = 0;

  get isIsotropic(): boolean {
    return this.anisotropic.length === 0;
  }
}

export function equationAt(constraint: number, index: number): number {
  return constraint + JOINT_CONSTRAINT.stride + index * EQUATION.stride;
}

export function equationsEnd(records: Float64Array, constraint: number): number {
  return equationAt(constraint, records[constraint + JOINT_CONSTRAINT.equationCount] | 0);
}

export function jointIslandOf(records: Float64Array, constraint: number): number {
  return records[(records[constraint + JOINT_CONSTRAINT.dynamicBody] | 0) + JOINTED_BODY.jointIsland] | 0;
}

export function nextJointOf(records: Float64Array, constraint: number, body: SolverBodyRow): number {
  return (
    records[constraint + JOINT_CONSTRAINT.next + (records[constraint + JOINT_CONSTRAINT.bodyA] === body ? 0 : 1)] | 0
  );
}
