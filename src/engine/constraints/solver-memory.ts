// The solver's working memory: flat records that live for one solve. docs/numbers.md gives the formats.
//
// Everything in them is a speed or a ratio. A spin is taken times its body's size L, and an impulse is the change of
// speed that it gives the lighter body, so neither mass nor size is left in the inner loops.
//
// The symbols of constraints/ and solver/:
//   h  the sub-step             v  the velocities and spins of bodies A and B
//   C  a constraint's error     J  its Jacobian: dC/dt = J v
//   λ  its impulse              M  the mass matrix, whose inverse has W for the inertia: Δv = M⁻¹Jᵀ Δλ
//   K  J M⁻¹ Jᵀ, or `k`         r  an arm, from a centre of mass to where a constraint acts
//   b  the bias: β C ÷ h        β  `biasRate`, and s `softness`: see CONTACT_SPRING
// An equation is one row of J. M⁻¹Jᵀ is `invMassJt`.

import { LANES } from '../../fixed/lanes.js';
import { FIXED_ONE, twoTo } from '../../fixed/rounding.js';
import { grown, IntList, trimmed } from '../../state/arrays.js';
import { MinHeap } from '../../state/min-heap.js';
import { layout } from '../../state/schema.js';
import type { BodyRow, ContactRow, JointRow } from '../tables.js';
import { CONTACT_CONSTRAINT } from './contact/layout.js';
import { JointBatch } from './joint/layout.js';
import { Schedule } from './schedule.js';
import type { SolverBodyRow } from './solver-body.js';
import { SOLVER_BODY } from './solver-body.js';

/** Offset 0 of the records means "none". */
export const FIRST_RECORD = 1;
/** One sub-step, in the format of times within it. */
export const SUBSTEP = FIXED_ONE;

/** Where an impact has turned a body's path: after this share of the tick, and this travel of its centre of mass. */
export const WAYPOINT = layout({ previous: 1, share: 1, travel: 3 });

/** What takes part in one impact. See solver/impact-solver.ts. */
export class Impact {
  /** Marks the bodies and constraints that have joined it. */
  stamp = 0;
  /** The records after this are its own, and are given back when it ends. */
  keptEnd = 0;
  readonly struck = new IntList();
  /** Copies of those constraints and then of their supports, and of joint constraints. */
  readonly contacts = new IntList();
  readonly joints = new IntList();
  /** A record for each body while it is solved, and then the solver bodies that it has changed. */
  readonly members = new IntList();
  readonly bodies = new IntList<SolverBodyRow>();
  /** So many of those, at the front, are struck themselves. The others only support them. */
  struckBodyCount = 0;

  begin(): void {
    this.stamp++;
    this.struck.length = this.contacts.length = this.joints.length = this.members.length = this.bodies.length = 0;
  }

  get supportCount(): number {
    return this.contacts.length - this.struck.length + this.joints.length;
  }

  has(records: Float64Array, constraint: number): boolean {
    return records[constraint + CONTACT_CONSTRAINT.joinedAt] === this.stamp;
  }

  add(records: Float64Array, constraint: number): void {
    records[constraint + CONTACT_CONSTRAINT.joinedAt] = this.stamp;
    this.struck.push(constraint);
  }
}

export class SolverMemory {
  solverBodies = new Float64Array(16 * SOLVER_BODY.stride);
  solverBodiesEnd = 0;
  /** Constraints, and whatever else only some bodies need. Each layout is known by its offset in here. */
  records = new Float64Array(1024);
  recordsEnd = 0;
  /** In the order in which they were added. Those that have been replaced stay until their batch ends. */
  readonly contactConstraints = new IntList();
  /** The blocks of this batch, in the order in which they are solved. */
  readonly contactBlocks = new IntList();
  /** Those of the batches that have ended. */
  readonly solvedBlocks = new IntList();
  /** The dynamic bodies of this batch that have had a contact constraint: those with a `contactDepth`. */
  readonly contactBodies = new IntList<SolverBodyRow>();
  /** See contact/prepare.ts. */
  readonly pendingContacts = new IntList();
  readonly schedule = new Schedule();
  /** The CONTACT_PAIR of the block that is being prepared. */
  pairs = 0;
  readonly jointConstraints = new IntList();
  /** Those that bore more than they can, once the solve is stored. */
  readonly overloadedJoints = new IntList<JointRow>();
  /** Whether a contact constraint has been dropped since `compactBlocks`, and before that. */
  hasDropped = false;
  private hasReplaced = false;

  /** Tells this solve from all others. */
  stamp = 0;
  isRejected = false;
  hasPressedSleeper = false;
  /** Those whose entries in the near list may be wrong or missing, since their bodies were collided again. */
  readonly changedContacts = new IntList<ContactRow>();
  /** Whether any island of the batch could take more sub-steps. */
  hasAdaptable = false;
  /** Whether any contact of the batch can spin a body far faster than it moves it. */
  hasSlender = false;
  /** Whether a contact has been taken out of a warm start that may have been clamped, which leaves a force with no cause. */
  hasStaleWarmStart = false;
  /** False if no geometry of the world has a `surfaceVelocity`. */
  hasBelts = false;
  /** Pairs of bodies that must share an island, since an earlier solve of this tick pressed them together. */
  readonly pressedPairs = new IntList<BodyRow>();
  /** See solver/revert.ts. */
  readonly recollided = new IntList();
  /** See solver/budget.ts. */
  recollisionCount = 0;
  /** The islands of this batch that have turned out to need more sub-steps, with repeats. */
  readonly coarseIslands = new IntList();

  // The batch that is being solved. Its bodies and constraints are the last ones, from these on.
  batchStamp = 0;
  firstBody = 0;
  firstContact = 0;
  firstJoint = 0;
  level = 0;
  /** How many sub-steps it takes in a tick and in a second, and how many it has moved through. */
  substeps = 0;
  substepRate = 0;
  substep = 0;
  /** 2^-level: a sum of velocities counts in the longest sub-steps. Dividing it by `travelDivisor` gives a length. */
  travelScale = 0;
  travelDivisor = 0;
  /** Whether any contact is wedged: see contact/overlap.ts. */
  hasWedged = false;
  readonly jointBatch = new JointBatch();
  readonly outsideContacts = new IntList<ContactRow>();
  /** See `queueTurn`. */
  readonly turningBodies = new IntList<SolverBodyRow>();
  /** The bodies, and then the contacts, that are about to be collided again. */
  readonly staleBodies = new IntList<SolverBodyRow>();
  readonly gathered = new IntList<ContactRow>();
  /** The contact constraints that can have an impact. */
  readonly impactCandidates = new IntList();
  readonly impactQueue = new MinHeap();
  readonly impact = new Impact();

  /** Call this between ticks. */
  forgetAttempts(): void {
    this.pressedPairs.length = this.recollided.length = this.recollisionCount = 0;
  }

  /** `substepRate` is that of level 0. */
  clear(stamp: number, substepRate: number): void {
    this.stamp = stamp;
    this.travelDivisor = substepRate * 0x4_0000;
    this.solverBodiesEnd = SOLVER_BODY.stride;
    this.recordsEnd = FIRST_RECORD;
    this.contactConstraints.length = this.jointConstraints.length = this.gathered.length = 0;
    this.isRejected = this.hasPressedSleeper = this.hasDropped = this.hasWedged = false;
    this.changedContacts.length = this.pendingContacts.length = this.solvedBlocks.length = 0;
    this.impactQueue.clear();
    this.impact.stamp = 0;
  }

  /** The counts are those of level 0. */
  beginBatch(stamp: number, level: number, substeps: number, substepRate: number): void {
    this.batchStamp = stamp;
    this.firstBody = this.solverBodiesEnd;
    this.firstContact = this.contactConstraints.length;
    this.firstJoint = this.jointConstraints.length;
    this.level = level;
    this.substeps = substeps << level;
    this.substepRate = substepRate << level;
    this.substep = 0;
    this.hasSlender = this.hasStaleWarmStart = false;
    this.travelScale = twoTo(-level);
    this.contactBodies.length = 0;
    this.outsideContacts.length = this.impactCandidates.length = this.contactBlocks.length = 0;
  }

  /** Whether the batch has any. A world with none is spared compiling their code in its first step. */
  get hasJoints(): boolean {
    return this.jointConstraints.length > this.firstJoint;
  }

  /** Gives back the room that a large world needed before it came to rest. */
  trim(): void {
    this.solverBodies = trimmed(this.solverBodies, this.solverBodiesEnd);
    this.records = trimmed(this.records, this.recordsEnd);
  }

  addBody(): SolverBodyRow {
    this.solverBodiesEnd += SOLVER_BODY.stride;
    this.solverBodies = grown(this.solverBodies, this.solverBodiesEnd);
    return this.solverBodiesEnd - SOLVER_BODY.stride;
  }

  /** Claims room among the records, which is not cleared. `records` may be a new array afterwards. */
  claim(width: number): number {
    this.recordsEnd += width;
    if (this.recordsEnd > this.records.length) this.records = grown(this.records, this.recordsEnd);
    return this.recordsEnd - width;
  }

  /** The same for interleaved records, whose lanes can be told from their offsets. */
  claimBlock(width: number): number {
    this.recordsEnd = (this.recordsEnd + LANES - 1) & -LANES;
    return this.claim(width);
  }

  copyRecord(source: number, width: number): number {
    const copy = this.claim(width);
    const { records } = this;
    for (let at = 0; at < width; at++) records[copy + at] = records[source + at];
    return copy;
  }

  /** Takes out the blocks whose constraints have all been replaced. */
  compactBlocks(): void {
    if (!this.hasDropped) return;
    const { items, length } = this.contactBlocks;
    let kept = 0;
    for (let index = 0; index < length; index++) {
      const first = items[index] + CONTACT_CONSTRAINT.isLive;
      let liveCount = 0;
      for (let at = first; at < first + LANES; at++) liveCount += this.records[at];
      if (liveCount > 0) items[kept++] = items[index];
    }
    this.contactBlocks.length = kept;
    this.hasDropped = false;
    this.hasReplaced = true;
  }

  endBatch(): void {
    for (let index = 0; index < this.contactBlocks.length; index++)
      this.solvedBlocks.push(this.contactBlocks.items[index]);
    if (!this.hasDropped && !this.hasReplaced) return;
    const { items, length } = this.contactConstraints;
    let kept = this.firstContact;
    for (let index = kept; index < length; index++)
      if (this.records[items[index] + CONTACT_CONSTRAINT.isLive] !== 0) items[kept++] = items[index];
    this.contactConstraints.length = kept;
    this.hasDropped = this.hasReplaced = false;
  }
}
