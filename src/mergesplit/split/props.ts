// How much further a tower may lean because its upper storeys bear on walls, or on a heap that stands by itself.
import { contactAt, firstEntryOf, nextEntry } from '../../engine/bodies/contact-walk.js';
import { isSolidTouch, otherBody } from '../../engine/collision/contacts.js';
import type { Engine } from '../../engine/engine.js';
import { BODY } from '../../engine/tables.js';
import { clamp, FIXED_ONE, shift, UNIT_ONE } from '../../fixed/rounding.js';
import { copy, dotUnit, moveAlong, normalize, Vector, ZERO } from '../../fixed/vector.js';
import { multiplyDivide, multiplyFixed } from '../../fixed/wide.js';
import { IntList } from '../../state/arrays.js';
import { isAutomaticChild } from '../groups/clusters.js';
import { MARGIN, type MergeState } from '../state.js';
import { Bearings } from './bearings.js';
import type { LeanTrial } from './lean-trial.js';
import { liesUnder, marginOf } from './margins.js';
import { type Bearing, FIRM, MERGED } from './support-contacts.js';
import { depthOf, heaviestRiderOf, MAX_STOREYS } from './towers.js';

/** The cosine of 14°. A flatter bearing is a floor or a lid, which a storey can tip away from. */
const FLAT_COSINE = UNIT_ONE - UNIT_ONE / 32;
/** The search up a tower ends where less than this share of the load on its base comes from further up. */
const MIN_SHARE = FIXED_ONE / 16;
/** A child that touches fewer others has nothing behind it, and can push no harder than it does. */
const MIN_NEIGHBORS = 3;

const storey = new Bearings();
const term = new Vector();
/** Children that are not yet known to stand or fall, each under the one before. */
const way = new IntList();

/** One search of a group, in which each child's slip is already known. */
export class Props {
  /** In the parent's frame. */
  private readonly down = new Vector();
  /** Stamps for BODY.mark. */
  private standing = 0;
  private falling = 0;

  begin(engine: Engine, pull: Vector): void {
    if (!normalize(this.down, pull)) copy(this.down, ZERO);
    this.standing = engine.newStamp();
    this.falling = engine.newStamp();
  }

  /**
   * The lean toward a direction that a surveyed child holds with the props of the tower on it. Each storey's props take
   * over some of the sideways pull on what it bears, with the leverage of their height.
   */
  widen(state: MergeState, trial: LeanTrial, toward: Vector, ownLean: number): number {
    const { bearings: base, weightHeight } = trial;
    let bearer = base;
    let link = heaviestRiderOf(base);
    // Of the load on the base, that which comes down through `link`.
    let share = link ? multiplyDivide(base.downForceOf(link), FIXED_ONE, trial.weight) : 0;
    let isRigid = true;
    let grip = base.leastGrip;
    let lean = ownLean;
    for (let count = 0; count < MAX_STOREYS && isRigid && link && share >= MIN_SHARE; count++) {
      if (link.kind !== MERGED) break;
      const height = clamp(base.halfReach - depthOf(link, bearer, base), 0, weightHeight);
      // An edge or a corner is a hinge. The storey on it can still be held, but nothing higher up holds that.
      isRigid = link.isFace;
      grip = Math.min(grip, link.grip);
      const under = bearer.body;
      bearer = storey.survey(state, link.other, base.down, trial.pull);
      link = heaviestRiderOf(storey);
      markInTower(state, under);
      markInTower(state, storey.body);
      let force = 0;
      for (let index = 0; index < storey.count; index++) {
        const bearing = storey.list[index];
        if (bearing.other !== under && bearing !== link) force += this.resistanceOf(state, bearing, toward);
      }
      const borne = Math.max(storey.borneWeight, 1);
      const storeyLean = Math.min(multiplyDivide(force, FIXED_ONE, borne), grip);
      lean += multiplyDivide(multiplyFixed(storeyLean, share), height, weightHeight);
      if (link) share = multiplyDivide(share, storey.downForceOf(link), borne);
    }
    return Math.max(Math.min(lean, grip), ownLean);
  }

  /** The force that a bearing of `storey` can add against a move toward a direction. Half its friction is taken as spare. */
  private resistanceOf(state: MergeState, bearing: Bearing, toward: Vector): number {
    const { kind, normal, pressure, grip, other } = bearing;
    if (Math.abs(dotUnit(normal, storey.down)) > FLAT_COSINE) return 0;
    if (kind !== FIRM && !(kind === MERGED && isInHeap(state, other) && this.stands(state, other))) return 0;
    const wedging = storey.isRubble ? storey.lesserWeight(state.engine, bearing) : 0;
    moveAlong(term, ZERO, toward, kind === FIRM ? storey.borneWeight : pressure + wedging);
    return Math.max(-dotUnit(term, normal), 0) + shift(multiplyFixed(pressure, grip), 1 / 2);
  }

  /** Whether a way leads down from a child to its parent through children that do not slip. */
  private stands(state: MergeState, child: number): boolean {
    const { data } = state.engine.bodies;
    way.length = 0;
    if (data[child + BODY.mark] < this.standing) way.push(child);
    while (way.length > 0) {
      const lowest = way.items[way.length - 1];
      const margin = marginOf(state, lowest);
      const isSteady = margin !== 0 && state.margins.get(margin, MARGIN.slip) === 0;
      const support = isSteady ? this.likelySupportOf(state, lowest) : 0;
      if (support === 0) data[way.pop() + BODY.mark] = this.falling;
      else if (isAutomaticChild(state, support) && data[support + BODY.mark] < this.standing) way.push(support);
      else data[way.pop() + BODY.mark] = this.standing;
    }
    return data[child + BODY.mark] === this.standing;
  }

  /** A firm part of a child's group that it touches, or a child under it that is not known to fall; or 0. */
  private likelySupportOf(state: MergeState, child: number): number {
    const { engine } = state;
    for (let entry = firstEntryOf(engine, child); entry !== 0; entry = nextEntry(engine, entry)) {
      const contact = contactAt(engine, entry);
      const other = otherBody(engine, contact, child);
      if (!isSolidTouch(engine, contact) || engine.rootOf(other) !== engine.rootOf(child)) continue;
      if (!isAutomaticChild(state, other)) return other;
      if (engine.bodies.get(other, BODY.mark) !== this.falling && liesUnder(state, other, child, this.down))
        return other;
    }
    return 0;
  }
}

function isInHeap(state: MergeState, child: number): boolean {
  const { engine } = state;
  let count = 0;
  for (let entry = firstEntryOf(engine, child); entry !== 0; entry = nextEntry(engine, entry)) {
    const contact = contactAt(engine, entry);
    if (isSolidTouch(engine, contact) && isAutomaticChild(state, otherBody(engine, contact, child))) count++;
  }
  return count >= MIN_NEIGHBORS;
}

function markInTower(state: MergeState, child: number): void {
  const margin = marginOf(state, child);
  if (margin !== 0) state.margins.set(margin, MARGIN.isInTower, 1);
}
