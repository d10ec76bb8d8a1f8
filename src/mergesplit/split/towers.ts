// Towers of children, followed up from the base by the heaviest rider of each storey: the height at which their weight
// acts, and how much more tilt they hold because upper storeys rest against walls, or against a heap that stands by itself.

import { contactOfEdge, firstContactEdge, nextContactEdge } from '../../engine/bodies/contact-edges.js';
import { isSolidTouch, otherBody } from '../../engine/collision/contacts.js';
import type { Engine } from '../../engine/engine.js';
import type { BodyRow } from '../../engine/tables.js';
import { BODY } from '../../engine/tables.js';
import { clamp, FIXED_ONE, shift, twoTo } from '../../fixed/rounding.js';
import { add, copy, dotUnit, moveAlong, normalize, scaleByRatio, subtract, Vector, ZERO } from '../../fixed/vector.js';
import { multiplyDivide, multiplyFixed } from '../../fixed/wide.js';
import { IntList } from '../../state/arrays.js';
import { isAutomaticChild } from '../groups/clusters.js';
import type { MergeState } from '../state.js';
import { MARGIN } from '../state.js';
import { FLAT_COSINE, MAX_STOREYS, MIN_HEAP_NEIGHBORS, MIN_STOREY_SHARE } from '../tuning.js';
import type { EquilibriumTest } from './equilibrium.js';
import { liesUnder, marginOf } from './margins.js';
import { FIRM, MERGED } from './rubble.js';
import { type SupportContact, SupportSet } from './support-contacts.js';
import type { TiltTest } from './tilt.js';

const upper = new SupportSet();
const middle = new Vector();
const term = new Vector();
const storey = new SupportSet();
/** Children that are not yet known to stand or fall, each under the one before. */
const way = new IntList<BodyRow>();

/** The arm of a support contact's centre of pressure. */
export function centerOfPressure(out: Vector, { points, pointCount, normalForce }: SupportContact): Vector {
  copy(out, ZERO);
  for (let index = 0; index < pointCount && normalForce > 0; index++)
    add(out, out, scaleByRatio(term, points[index].arm, points[index].normalForce, normalForce));
  return out;
}

/** m: how far below the centre of the tower's base a support contact's centre of pressure lies. */
function depthOf(support: SupportContact, owner: SupportSet, base: SupportSet): number {
  const belowOwner = multiplyDivide(dotUnit(centerOfPressure(middle, support), base.down), owner.halfReach, FIXED_ONE);
  return belowOwner + dotUnit(subtract(term, owner.center, base.center), base.down);
}

function heaviestRiderOf(owner: SupportSet): SupportContact | undefined {
  let heaviest: SupportContact | undefined;
  for (let index = 0; index < owner.count; index++) {
    const next = owner.list[index];
    if (owner.liesOn(next) && owner.downForceOf(next) > (heaviest ? owner.downForceOf(heaviest) : 0)) heaviest = next;
  }
  return heaviest;
}

/**
 * m above a support contact at which the weight on it acts. Only a face passes on a tower's leverage; a point cannot.
 * What each storey's forces leave over is added to `load`, as it comes down to the base once the tower is still.
 */
export function riseOver(
  load: EquilibriumTest,
  state: MergeState,
  base: SupportSet,
  lowest: SupportContact,
  apparentGravity: number,
): number {
  // Of a storey's load, that which comes down through `lowest`.
  let passed = FIXED_ONE;
  let owner = base;
  let support: SupportContact | undefined = lowest;
  let depth = depthOf(lowest, base, base);
  let rise = 0;
  // Of the tower's weight, that which lies above `support`.
  let share = FIXED_ONE;
  for (let storey = 0; storey < MAX_STOREYS && support.isFace && support.kind === MERGED; storey++) {
    const carried = shift(owner.downForceOf(support), twoTo(owner.exponent - base.exponent));
    owner = upper.survey(state, support.other, base.down, apparentGravity);
    const borne = shift(upper.borneWeight, twoTo(upper.exponent - base.exponent));
    if (carried < borne) passed = multiplyDivide(passed, Math.max(carried, 0), borne);
    load.addImbalance(upper, base, passed);
    const centerDepth = dotUnit(subtract(term, upper.center, base.center), base.down);
    rise += multiplyFixed(Math.max(depth - centerDepth, 0), share);
    support = heaviestRiderOf(upper);
    if (!support) break;
    depth = depthOf(support, upper, base);
    share = multiplyDivide(share, upper.borneWeight - upper.weight, upper.borneWeight);
    rise += multiplyFixed(Math.max(centerDepth - depth, 0), share);
  }
  return rise;
}

/** One search of a group, in which each child's slip is already known. */
export class Props {
  /** In the parent's frame. */
  private readonly down = new Vector();
  /** Stamps for BODY.mark. */
  private standing = 0;
  private falling = 0;

  begin(engine: Engine, apparentGravity: Vector): void {
    if (!normalize(this.down, apparentGravity)) copy(this.down, ZERO);
    this.standing = engine.newStamp();
    this.falling = engine.newStamp();
  }

  /**
   * The tilt toward a direction that a surveyed child holds with the props of the tower on it. Each storey's props take
   * over some of the sideways apparent gravity on what it bears, with the leverage of their height.
   */
  widen(state: MergeState, test: TiltTest, toward: Vector, ownTilt: number): number {
    const { supports: base, weightHeight } = test;
    let owner = base;
    let link = heaviestRiderOf(base);
    // Of the load on the base, that which comes down through `link`.
    let share = link ? multiplyDivide(base.downForceOf(link), FIXED_ONE, test.weight) : 0;
    let isRigid = true;
    let frictionCoefficient = base.minFrictionCoefficient;
    let tilt = ownTilt;
    for (let count = 0; count < MAX_STOREYS && isRigid && link && share >= MIN_STOREY_SHARE; count++) {
      if (link.kind !== MERGED) break;
      const height = clamp(base.halfReach - depthOf(link, owner, base), 0, weightHeight);
      // An edge or a corner is a hinge. The storey on it can still be held, but nothing higher up holds that.
      isRigid = link.isFace;
      frictionCoefficient = Math.min(frictionCoefficient, link.frictionCoefficient);
      const under = owner.body;
      owner = storey.survey(state, link.other, base.down, test.apparentGravity);
      link = heaviestRiderOf(storey);
      markInTower(state, under);
      markInTower(state, storey.body);
      let force = 0;
      for (let index = 0; index < storey.count; index++) {
        const support = storey.list[index];
        if (support.other !== under && support !== link) force += this.resistanceOf(state, storey, support, toward);
      }
      const borne = Math.max(storey.borneWeight, 1);
      const storeyTilt = Math.min(multiplyDivide(force, FIXED_ONE, borne), frictionCoefficient);
      tilt += multiplyDivide(multiplyFixed(storeyTilt, share), height, weightHeight);
      if (link) share = multiplyDivide(share, storey.downForceOf(link), borne);
    }
    return Math.max(Math.min(tilt, frictionCoefficient), ownTilt);
  }

  /** The force that a storey's contact can add against a move toward a direction. Half its friction counts as spare. */
  private resistanceOf(state: MergeState, upperStorey: SupportSet, support: SupportContact, toward: Vector): number {
    const { kind, normal, normalForce, frictionCoefficient, other } = support;
    if (Math.abs(dotUnit(normal, upperStorey.down)) > FLAT_COSINE) return 0;
    if (kind !== FIRM && !(kind === MERGED && isInHeap(state, other) && this.stands(state, other))) return 0;
    const wedging = upperStorey.isRubble ? upperStorey.lesserWeight(state.engine, support) : 0;
    moveAlong(term, ZERO, toward, kind === FIRM ? upperStorey.borneWeight : normalForce + wedging);
    return Math.max(-dotUnit(term, normal), 0) + shift(multiplyFixed(normalForce, frictionCoefficient), 1 / 2);
  }

  /** By depth-first search: whether a way leads down from a child to its parent through children that do not slip. */
  private stands(state: MergeState, child: BodyRow): boolean {
    const { data } = state.engine.bodies;
    way.length = 0;
    if (data[child + BODY.mark] < this.standing) way.push(child);
    while (way.length > 0) {
      const lowest = way.items[way.length - 1];
      const margin = marginOf(state, lowest);
      const isSteady = margin !== 0 && state.margins.get(margin, MARGIN.slip) === 0;
      const below = isSteady ? this.likelySupportOf(state, lowest) : 0;
      if (below === 0) data[way.pop() + BODY.mark] = this.falling;
      else if (isAutomaticChild(state, below) && data[below + BODY.mark] < this.standing) way.push(below);
      else data[way.pop() + BODY.mark] = this.standing;
    }
    return data[child + BODY.mark] === this.standing;
  }

  /** A firm part of a child's group that it touches, or a child under it that is not known to fall; or 0. */
  private likelySupportOf(state: MergeState, child: BodyRow): BodyRow {
    const { engine } = state;
    for (let edge = firstContactEdge(engine, child); edge !== 0; edge = nextContactEdge(engine, edge)) {
      const contact = contactOfEdge(engine, edge);
      const other = otherBody(engine, contact, child);
      if (!isSolidTouch(engine, contact) || engine.rootOf(other) !== engine.rootOf(child)) continue;
      if (!isAutomaticChild(state, other)) return other;
      if (engine.bodies.get(other, BODY.mark) !== this.falling && liesUnder(state, other, child, this.down))
        return other;
    }
    return 0;
  }
}

function isInHeap(state: MergeState, child: BodyRow): boolean {
  const { engine } = state;
  let count = 0;
  for (let edge = firstContactEdge(engine, child); edge !== 0; edge = nextContactEdge(engine, edge)) {
    const contact = contactOfEdge(engine, edge);
    if (isSolidTouch(engine, contact) && isAutomaticChild(state, otherBody(engine, contact, child))) count++;
  }
  return count >= MIN_HEAP_NEIGHBORS;
}

function markInTower(state: MergeState, child: BodyRow): void {
  const margin = marginOf(state, child);
  if (margin !== 0) state.margins.set(margin, MARGIN.isInTower, 1);
}
