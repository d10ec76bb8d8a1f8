// Follows a tower of children up from its base, by the heaviest rider of each storey.

import { contactAt, firstEntryOf, nextEntry } from '../../engine/bodies/contact-walk.js';
import { isSolidTouch, otherBody } from '../../engine/collision/contacts.js';
import type { Engine } from '../../engine/engine.js';
import { BODY } from '../../engine/tables.js';
import { clamp, FIXED_ONE, shift, UNIT_ONE } from '../../fixed/rounding.js';
import { add, copy, dotUnit, moveAlong, normalize, scaleByRatio, subtract, Vector, ZERO } from '../../fixed/vector.js';
import { multiplyDivide, multiplyFixed } from '../../fixed/wide.js';
import { IntList } from '../../state/arrays.js';
import { isAutomaticChild } from '../groups/clusters.js';
import type { MergeState } from '../state.js';
import { MARGIN } from '../state.js';
import { liesUnder, marginOf } from './margins.js';
import { type Bearing, Bearings, FIRM, MERGED } from './support-contacts.js';
import type { LeanTrial } from './tilt.js';

/** A body that bears a tower feels its height. The search up it ends after this many. */
export const MAX_STOREYS = 24;

const upper = new Bearings();
const middle = new Vector();
const term = new Vector();

/** The arm of a bearing's centre of pressure. */
export function middleOf(out: Vector, { points, pointCount, pressure }: Bearing): Vector {
  copy(out, ZERO);
  for (let index = 0; index < pointCount && pressure > 0; index++)
    add(out, out, scaleByRatio(term, points[index].arm, points[index].pressure, pressure));
  return out;
}

/** m: how far below the centre of the tower's base a bearing's centre of pressure lies. */
export function depthOf(bearing: Bearing, bearer: Bearings, base: Bearings): number {
  const belowBearer = multiplyDivide(dotUnit(middleOf(middle, bearing), base.down), bearer.halfReach, FIXED_ONE);
  return belowBearer + dotUnit(subtract(term, bearer.center, base.center), base.down);
}

export function heaviestRiderOf(bearer: Bearings): Bearing | undefined {
  let heaviest: Bearing | undefined;
  for (let index = 0; index < bearer.count; index++) {
    const next = bearer.list[index];
    if (bearer.liesOn(next) && bearer.downForceOf(next) > (heaviest ? bearer.downForceOf(heaviest) : 0))
      heaviest = next;
  }
  return heaviest;
}

/** m above a bearing at which the weight on it acts. Only a face passes on a tower's leverage; a point cannot. */
export function riseOver(state: MergeState, base: Bearings, lowest: Bearing, pull: number): number {
  let bearing: Bearing | undefined = lowest;
  let depth = depthOf(lowest, base, base);
  let rise = 0;
  // Of the tower's weight, that which lies above `bearing`.
  let share = FIXED_ONE;
  for (let storey = 0; storey < MAX_STOREYS && bearing.isFace && bearing.kind === MERGED; storey++) {
    upper.survey(state, bearing.other, base.down, pull);
    const centerDepth = dotUnit(subtract(term, upper.center, base.center), base.down);
    rise += multiplyFixed(Math.max(depth - centerDepth, 0), share);
    bearing = heaviestRiderOf(upper);
    if (!bearing) break;
    depth = depthOf(bearing, upper, base);
    share = multiplyDivide(share, upper.borneWeight - upper.weight, upper.borneWeight);
    rise += multiplyFixed(Math.max(centerDepth - depth, 0), share);
  }
  return rise;
}

// How much further a tower may lean because its upper storeys bear on walls, or on a heap that stands by itself.

/** The cosine of 14°. A flatter bearing is a floor or a lid, which a storey can tip away from. */
const FLAT_COSINE = UNIT_ONE - UNIT_ONE / 32;
/** The search up a tower ends where less than this share of the load on its base comes from further up. */
const MIN_SHARE = FIXED_ONE / 16;
/** A child that touches fewer others has nothing behind it, and can push no harder than it does. */
const MIN_NEIGHBORS = 3;

const storey = new Bearings();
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
