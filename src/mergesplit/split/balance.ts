// Passes a change in what a child bears on to its supports, and from them to theirs, until it has spread too thin to
// matter. If some child cannot pass it on, that child and the path to it must be freed.
import { contactAt, firstEntryOf, nextEntry } from '../../engine/bodies/contact-walk.js';
import { isTouching } from '../../engine/collision/contacts.js';
import type { Engine } from '../../engine/engine.js';
import { BODY, PATCH } from '../../engine/tables.js';
import { clamp, FIXED_ONE, shift } from '../../fixed/rounding.js';
import { crossUnit, dotUnit, length, moveAlong, scaleByRatio, Vector } from '../../fixed/vector.js';
import { multiplyDivide, multiplyFixed } from '../../fixed/wide.js';
import { grown, IntList } from '../../state/arrays.js';
import type { MergeState } from '../state.js';
import { Footing } from './equilibrium.js';
import { forgetLeans, mergedPullOf } from './margins.js';
import { isStacked } from './rubble.js';
import { type Bearing, Bearings, FIRM, FREE, FULL_STRENGTH, MERGED } from './support-contacts.js';

/** A load that comes back to one child more often than this has found no way down. */
const [MAX_SIDEWAYS_VISITS, MAX_VISITS] = [6, 24];
/** Which of the other children a child may lean on. */
const [BELOW, BESIDE, ALL_AROUND] = [0, 1, 2];
const MIN_PACKING = 4;
const NEVER_AGAIN = 0x7fff_ffff;
/** Between two children, a force may double, and grow by this many times the lighter one's weight. The solver must find more. */
const SPARE_WEIGHTS = 4;
const MIN_WEDGING = 3;
/** The columns of a patch that hold its forces. */
const FORCES_WIDTH = PATCH.frictionImpulse + 3 - PATCH.normalImpulses;

const bearings = new Bearings();
const footing = new Footing();
const down = new Vector();
const sideways = new Vector();
/** The child that passed the load to the one that is being balanced. */
let giver = 0;

/** One search. It changes the forces between children as it goes, and can undo that. */
export class Balance {
  /** For each visit: the child, and the visit that passed the load to it, or -1. */
  private readonly children = new IntList();
  private readonly causes = new IntList();
  /** By a body's row: its latest visit, and how many it has had. Only those of `children` are not zero. */
  private latestVisit = new Int32Array(0);
  private visitCount = new Int32Array(0);
  private nextVisit = 0;
  private readonly changedChildren = new IntList();
  private readonly changedPatches = new IntList();
  private previousForces = new Float64Array(0);
  /** The children that must be freed. */
  readonly failures = new IntList();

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
  disturb(child: number, cause = -1): void {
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
      forgetLeans(state, this.changedChildren.items[index]);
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
    // A footing is that of one body.
    if (engine.bodies.link(child, BODY.cluster) !== child || engine.bodies.link(child, BODY.firstWeld) !== 0)
      return false;
    bearings.survey(state, child, down, mergedPullOf(down, state, child));
    const cause = this.causes.items[visit];
    giver = cause < 0 ? 0 : this.children.items[cause];
    footing.clear();
    moveAlong(footing.force, footing.force, down, bearings.weight);
    for (let index = 0; index < bearings.count; index++) footing.addLoad(bearings.list[index]);
    if (length(footing.force) + length(footing.torque) <= toleranceOf(bearings)) return true;
    const visits = this.visitCount[child / BODY.stride];
    if (visits > MAX_VISITS) return false;
    if (bearings.isRubble && !isStacked(bearings))
      return !isShoved(bearings) && holdsOn(engine, ALL_AROUND) && this.passWeightOn(engine, visit);
    // Straight down if it can be, so that a tower takes one pass and a load stays in its column.
    if (holdsOn(engine, BELOW)) return this.passForcesOn(engine, visit, BELOW);
    return visits <= MAX_SIDEWAYS_VISITS && holdsOn(engine, BESIDE) && this.passForcesOn(engine, visit, BESIDE);
  }

  private passForcesOn(engine: Engine, visit: number, reach: number): true {
    footing.rewind();
    for (let index = 0; index < bearings.count; index++) {
      const bearing = bearings.list[index];
      if (isWithin(reach, bearing)) this.passOn(engine, bearing, visit, footing.takeForces(bearing));
    }
    return true;
  }

  /** Rubble passes on weight alone, in proportion. Its exact forces would grow from rock to rock, as through levers. */
  private passWeightOn(engine: Engine, visit: number): true {
    const excess = dotUnit(footing.force, down);
    let supported = 0;
    for (let index = 0; index < bearings.count; index++)
      if (isWithin(BELOW, bearings.list[index])) supported += Math.max(-bearings.downForceOf(bearings.list[index]), 0);
    if (Math.abs(excess) <= bearings.tolerance || supported === 0) return true;
    const factor = clamp(FIXED_ONE + multiplyDivide(excess, FIXED_ONE, supported), FIXED_ONE / 4, 2 * FIXED_ONE);
    for (let index = 0; index < bearings.count; index++) {
      const bearing = bearings.list[index];
      if (!isWithin(BELOW, bearing) || bearings.downForceOf(bearing) >= 0) continue;
      for (const point of bearing.points) point.pressure = multiplyFixed(point.pressure, factor);
      scaleByRatio(bearing.friction, bearing.friction, factor, FIXED_ONE);
      this.passOn(engine, bearing, visit, multiplyFixed(bearing.pressure, Math.abs(factor - FIXED_ONE)));
    }
    return true;
  }

  private passOn(engine: Engine, bearing: Bearing, visit: number, change: number): void {
    const at = this.changedPatches.length * FORCES_WIDTH;
    this.changedPatches.push(bearing.patch);
    this.changedChildren.push(bearings.body);
    this.previousForces = grown(this.previousForces, at + FORCES_WIDTH);
    for (let column = 0; column < FORCES_WIDTH; column++)
      this.previousForces[at + column] = engine.patches.get(bearing.patch, PATCH.normalImpulses + column);
    bearing.save(engine, bearings);
    if (bearing.kind === MERGED && 2 * change > bearings.tolerance) this.disturb(bearing.other, visit);
  }
}

/** Where many bodies are packed together, a hair of movement evens out a small error. */
function toleranceOf({ tolerance, count, borneWeight }: Bearings): number {
  return count < MIN_PACKING ? tolerance : Math.max(tolerance, shift(borneWeight, 1 / 16));
}

/**
 * Whether rubble is pushed from the side by more than can be taken to reach the ground nearby. Rough rubble locks itself
 * under a push. The further its friction is below a half, the less it does, and the heap would slide as a whole.
 */
function isShoved({ leastGrip, borneWeight, tolerance }: Bearings): boolean {
  const unlocked = multiplyFixed(length(crossUnit(sideways, footing.force, down)), FIXED_ONE - 2 * leastGrip);
  return unlocked > multiplyFixed(borneWeight, leastGrip) + tolerance;
}

/** Whether a bearing may take a changed force, and keep it. */
function isWithin(reach: number, bearing: Bearing): boolean {
  if (bearing.kind !== MERGED) return bearing.kind === FIRM;
  if (reach === BELOW) return bearings.standsOn(bearing);
  return reach === ALL_AROUND || (!bearings.liesOn(bearing) && bearing.other !== giver);
}

function holdsOn(engine: Engine, reach: number): boolean {
  footing.rewind();
  for (let index = 0; index < bearings.count; index++) {
    const bearing = bearings.list[index];
    if (!isWithin(reach, bearing)) continue;
    const strength = 2 * bearing.mergedPressure + SPARE_WEIGHTS * bearings.lesserWeight(engine, bearing);
    footing.addFeet(bearing, 0, bearing.kind === FIRM ? FULL_STRENGTH : Math.min(strength, FULL_STRENGTH));
  }
  if (bearings.isRubble || bearings.count >= MIN_PACKING)
    for (let index = 0; index < bearings.count; index++) addYieldingFeet(engine, bearings.list[index]);
  return footing.holds(footing.force, footing.torque, toleranceOf(bearings));
}

/** The force of a free body is given, unless that body is wedged: then a hair of movement would change it by several weights. */
function addYieldingFeet(engine: Engine, bearing: Bearing): void {
  const { kind, pressure, other } = bearing;
  if (kind !== FREE || pressure === 0 || !isWedged(engine, other)) return;
  const give = Math.min(pressure, SPARE_WEIGHTS * bearings.lesserWeight(engine, bearing));
  const leastShare = FIXED_ONE - multiplyDivide(give, FIXED_ONE, pressure);
  // A board that is drawn out from under a crate must still drag it along.
  footing.addFeet(bearing, leastShare, pressure + 4 * give, bearings.isRubble);
}

/** Whether a body presses on enough others that it would not follow one that gave way by a hair. */
function isWedged(engine: Engine, body: number): boolean {
  let count = 0;
  for (let entry = firstEntryOf(engine, body); entry !== 0; entry = nextEntry(engine, entry))
    if (isTouching(engine, contactAt(engine, entry)) && ++count === MIN_WEDGING) return true;
  return false;
}
