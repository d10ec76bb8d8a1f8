// Passes a change in a child's load on to its supports, and from them to theirs, until it has spread too thin to matter:
// a breadth-first search, with an equilibrium test at each visit. If some child cannot pass it on, that child and the path
// to it must be freed.

import { contactOfEdge, firstContactEdge, nextContactEdge } from '../../engine/bodies/contact-edges.js';
import { isTouching } from '../../engine/collision/contacts.js';
import type { Engine } from '../../engine/engine.js';
import type { BodyRow, PatchRow } from '../../engine/tables.js';
import { BODY, PATCH } from '../../engine/tables.js';
import { clamp, FIXED_ONE, shift } from '../../fixed/rounding.js';
import { crossUnit, dotUnit, length, moveAlong, scaleByRatio, Vector } from '../../fixed/vector.js';
import { multiplyDivide, multiplyFixed } from '../../fixed/wide.js';
import { grown, IntList } from '../../state/arrays.js';
import type { MergeState } from '../state.js';
import { MAX_SIDEWAYS_VISITS, MAX_VISITS, MIN_PACKED_SUPPORTS, MIN_WEDGED_CONTACTS, SPARE_WEIGHTS } from '../tuning.js';
import { EquilibriumTest } from './equilibrium.js';
import { forgetTilts, mergedGravityOf } from './margins.js';
import { FIRM, FREE, isStacked, MERGED } from './rubble.js';
import { FULL_STRENGTH, type SupportContact, SupportSet } from './support-contacts.js';

/** Which of the other children a child may rest on. */
const [BELOW, BESIDE, ALL_AROUND] = [0, 1, 2];
const NEVER_AGAIN = 0x7fff_ffff;
/** The columns of a patch that hold its forces. */
const FORCES_WIDTH = PATCH.frictionImpulse + 3 - PATCH.normalImpulses;

const supports = new SupportSet();
const equilibrium = new EquilibriumTest();
const down = new Vector();
const sideways = new Vector();

/** One search. It changes the forces between children as it goes, and can undo that. */
export class Balance {
  /** For each visit: the child, and the visit that passed the load to it, or -1. */
  private readonly children = new IntList<BodyRow>();
  private readonly causes = new IntList();
  /** By a body's row: its latest visit, and how many it has had. Only those of `children` are not zero. */
  private latestVisit = new Int32Array(0);
  private visitCount = new Int32Array(0);
  private nextVisit = 0;
  private readonly changedChildren = new IntList<BodyRow>();
  private readonly changedPatches = new IntList<PatchRow>();
  private previousForces = new Float64Array(0);
  /** The children that must be freed. */
  readonly failures = new IntList<BodyRow>();

  begin({ bodies }: Engine): void {
    for (let visit = 0; visit < this.children.length; visit++) {
      const index = this.children.items[visit] / BODY.stride;
      this.latestVisit[index] = this.visitCount[index] = 0;
    }
    this.latestVisit = grown(this.latestVisit, bodies.usedRows);
    this.visitCount = grown(this.visitCount, bodies.usedRows);
    this.children.length = this.causes.length = this.changedPatches.length = this.failures.length = 0;
    this.nextVisit = this.changedChildren.length = 0;
  }

  /** Notes that the forces on a child have changed. */
  disturb(child: BodyRow, cause = -1): void {
    const index = child / BODY.stride;
    if (this.latestVisit[index] > this.nextVisit) return;
    this.children.push(child);
    this.causes.push(cause);
    this.latestVisit[index] = this.children.length;
    this.visitCount[index]++;
  }

  spread(state: MergeState): void {
    while (this.nextVisit < this.children.length) {
      const visit = this.nextVisit++;
      if (!this.rebalance(state, visit)) this.fail(visit);
    }
  }

  /** Keeps the new forces, which the margins no longer fit. */
  commit(state: MergeState): void {
    for (let index = 0; index < this.changedChildren.length; index++)
      forgetTilts(state, this.changedChildren.items[index]);
  }

  undo({ patches }: Engine): void {
    for (let index = this.changedPatches.length - 1; index >= 0; index--) {
      const patch = this.changedPatches.items[index];
      const data = patches.edit(patch);
      for (let column = 0; column < FORCES_WIDTH; column++)
        data[patch + PATCH.normalImpulses + column] = this.previousForces[index * FORCES_WIDTH + column];
    }
  }

  private fail(last: number): void {
    const { children, causes, failures } = this;
    for (let visit = last; visit >= 0; visit = causes.items[visit]) {
      failures.push(children.items[visit]);
      // It will be free, so nothing more is asked of it.
      this.latestVisit[children.items[visit] / BODY.stride] = NEVER_AGAIN;
    }
  }

  private rebalance(state: MergeState, visit: number): boolean {
    const { engine } = state;
    const child = this.children.items[visit];
    // The equilibrium test is for one body.
    if (engine.bodies.link(child, BODY.cluster) !== child || engine.bodies.link(child, BODY.firstWeld) !== 0)
      return false;
    supports.survey(state, child, down, mergedGravityOf(down, state, child));
    const cause = this.causes.items[visit];
    const giver = cause < 0 ? 0 : this.children.items[cause];
    equilibrium.clear();
    moveAlong(equilibrium.force, equilibrium.force, down, supports.weight);
    for (let index = 0; index < supports.count; index++) equilibrium.addLoad(supports.list[index]);
    if (length(equilibrium.force) + length(equilibrium.torque) <= toleranceOf(supports)) return true;
    const visits = this.visitCount[child / BODY.stride];
    if (visits > MAX_VISITS) return false;
    if (supports.isRubble && !isStacked(supports))
      return !isShoved(supports) && holdsOn(engine, ALL_AROUND, giver) && this.passWeightOn(engine, visit);
    // Straight down if it can be, so that a tower takes one pass and a load stays in its column.
    if (holdsOn(engine, BELOW, giver)) return this.passForcesOn(engine, visit, BELOW, giver);
    return (
      visits <= MAX_SIDEWAYS_VISITS && holdsOn(engine, BESIDE, giver) && this.passForcesOn(engine, visit, BESIDE, giver)
    );
  }

  private passForcesOn(engine: Engine, visit: number, scope: number, giver: BodyRow): true {
    equilibrium.rewind();
    for (let index = 0; index < supports.count; index++) {
      const support = supports.list[index];
      if (isWithin(scope, support, giver)) this.passOn(engine, support, visit, equilibrium.takeForces(support));
    }
    return true;
  }

  /** Rubble passes on weight alone, in proportion. Its exact forces would grow from rock to rock, as through levers. */
  private passWeightOn(engine: Engine, visit: number): true {
    const excess = dotUnit(equilibrium.force, down);
    let supported = 0;
    for (let index = 0; index < supports.count; index++)
      if (isWithin(BELOW, supports.list[index])) supported += Math.max(-supports.downForceOf(supports.list[index]), 0);
    if (Math.abs(excess) <= supports.tolerance || supported === 0) return true;
    const factor = clamp(FIXED_ONE + multiplyDivide(excess, FIXED_ONE, supported), FIXED_ONE / 4, 2 * FIXED_ONE);
    for (let index = 0; index < supports.count; index++) {
      const support = supports.list[index];
      if (!isWithin(BELOW, support) || supports.downForceOf(support) >= 0) continue;
      for (const point of support.points) point.normalForce = multiplyFixed(point.normalForce, factor);
      scaleByRatio(support.friction, support.friction, factor, FIXED_ONE);
      this.passOn(engine, support, visit, multiplyFixed(support.normalForce, Math.abs(factor - FIXED_ONE)));
    }
    return true;
  }

  private passOn(engine: Engine, support: SupportContact, visit: number, change: number): void {
    const at = this.changedPatches.length * FORCES_WIDTH;
    this.changedPatches.push(support.patch);
    this.changedChildren.push(supports.body);
    this.previousForces = grown(this.previousForces, at + FORCES_WIDTH);
    for (let column = 0; column < FORCES_WIDTH; column++)
      this.previousForces[at + column] = engine.patches.get(support.patch, PATCH.normalImpulses + column);
    support.save(engine, supports);
    if (support.kind === MERGED && 2 * change > supports.tolerance) this.disturb(support.other, visit);
  }
}

/** Where many bodies are packed together, a hair of movement evens out a small error. */
function toleranceOf({ tolerance, count, borneWeight }: SupportSet): number {
  return count < MIN_PACKED_SUPPORTS ? tolerance : Math.max(tolerance, shift(borneWeight, 1 / 16));
}

/**
 * Whether rubble is pushed from the side by more than can be taken to scope the ground nearby. Rough rubble locks itself
 * under a push. The further its friction is below a half, the less it does, and the heap would slide as a whole.
 */
function isShoved({ minFrictionCoefficient, borneWeight, tolerance }: SupportSet): boolean {
  const unlocked = multiplyFixed(
    length(crossUnit(sideways, equilibrium.force, down)),
    FIXED_ONE - 2 * minFrictionCoefficient,
  );
  return unlocked > multiplyFixed(borneWeight, minFrictionCoefficient) + tolerance;
}

/** Whether a support contact may take a changed force, and keep it. `giver` is the child that passed the load on, or 0. */
function isWithin(scope: number, support: SupportContact, giver: BodyRow = 0): boolean {
  if (support.kind !== MERGED) return support.kind === FIRM;
  if (scope === BELOW) return supports.standsOn(support);
  return scope === ALL_AROUND || (!supports.liesOn(support) && support.other !== giver);
}

function holdsOn(engine: Engine, scope: number, giver: BodyRow): boolean {
  equilibrium.rewind();
  for (let index = 0; index < supports.count; index++) {
    const support = supports.list[index];
    if (!isWithin(scope, support, giver)) continue;
    const strength = 2 * support.mergedNormalForce + SPARE_WEIGHTS * supports.lesserWeight(engine, support);
    equilibrium.addReactions(support, 0, support.kind === FIRM ? FULL_STRENGTH : Math.min(strength, FULL_STRENGTH));
  }
  if (supports.isRubble || supports.count >= MIN_PACKED_SUPPORTS)
    for (let index = 0; index < supports.count; index++) addYieldingReactions(engine, supports.list[index]);
  return equilibrium.holds(equilibrium.force, equilibrium.torque, toleranceOf(supports));
}

/** The force of a free body is given, unless that body is wedged: then a hair of movement would change it by several weights. */
function addYieldingReactions(engine: Engine, support: SupportContact): void {
  const { kind, normalForce, other } = support;
  if (kind !== FREE || normalForce === 0 || !isWedged(engine, other)) return;
  const give = Math.min(normalForce, SPARE_WEIGHTS * supports.lesserWeight(engine, support));
  const minShare = FIXED_ONE - multiplyDivide(give, FIXED_ONE, normalForce);
  // A board that is drawn out from under a crate must still drag it along.
  equilibrium.addReactions(support, minShare, normalForce + 4 * give, supports.isRubble);
}

/** Whether a body presses on enough others that it would not follow one that gave way by a hair. */
function isWedged(engine: Engine, body: BodyRow): boolean {
  let count = 0;
  for (let edge = firstContactEdge(engine, body); edge !== 0; edge = nextContactEdge(engine, edge))
    if (isTouching(engine, contactOfEdge(engine, edge)) && ++count === MIN_WEDGED_CONTACTS) return true;
  return false;
}
