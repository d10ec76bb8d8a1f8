// Frees the children that can no longer follow their parent's motion, and no others.
import type { Twist } from '../engine/bodies/motion.js';
import { WORLD_ROW } from '../engine/engine.js';
import { BODY, STATIC, WORLD } from '../engine/tables.js';
import { FIXED_ONE } from '../fixed/rounding.js';
import { crossUnit, dotUnit, length, load, moveAlong, subtract, Vector, ZERO } from '../fixed/vector.js';
import { divide, multiplyFixed } from '../fixed/wide.js';
import { IntList } from '../state/arrays.js';
import { MERGED } from './bearing.js';
import { Bearings } from './bearings.js';
import { headOf, weldOf } from './clusters.js';
import { addProps, excessOf } from './leans.js';
import { isNearReference, Load, measureLoad, pullAt, setReferenceLoad } from './load.js';
import { marginOf, mergedPullOf } from './margins.js';
import { Props } from './props.js';
import { releaseAll, releaseAround, surroundingsOf } from './release.js';
import { GROUP, MARGIN, type MergeState, SETTINGS } from './state.js';

/** A pile goes as a whole if one in this many of its rocks may slide. */
const SWEEPING_QUORUM = 16;

const present = new Load();
const pull = new Vector();
const down = new Vector();
const term = new Vector();
const bearings = new Bearings();
const props = new Props();
const searched = new IntList();
const overloaded = new IntList();
const slipping = new IntList();

/**
 * Frees what could not follow if a root's tick ended with this motion, and says whether there was any. While the load
 * stays as it was at the last search, this costs the same at any size.
 */
export function releaseOverloaded(state: MergeState, root: number, twist: Twist): boolean {
  if (!state.hasAutomaticChildren(root)) return false;
  const { engine, groups } = state;
  measureLoad(present, engine, root, twist, BODY.rotation);
  const isSteady = isNearReference(state, root, present);
  if (isSteady && groups.link(state.groupOf(root), GROUP.isInDoubt) === 0) return false;
  if (engine.typeOf(root) === STATIC) {
    releaseAll(state, root, 'load');
    return true;
  }
  if (!isSteady) setReferenceLoad(state, root, present);
  if (!findSlipping(state, root, !isSteady)) return false;
  // A body that is freed no longer props up its neighbours, so the search is repeated.
  do releaseSlipping(state, root);
  while (findSlipping(state, root, false));
  return true;
}

/** Lists the children that must be freed, of all of them if the load is new, or else of those that are in doubt. */
function findSlipping(state: MergeState, root: number, isLoadNew: boolean): boolean {
  if (!state.hasAutomaticChildren(root)) return false;
  const { engine } = state;
  const limit = state.setting(SETTINGS.velocityThreshold);
  const spin = length(present.spin);
  const turning = length(present.spinGain) + multiplyFixed(spin, spin);
  searched.length = overloaded.length = slipping.length = 0;
  if (isLoadNew) listChildren(state, root);
  else listChildrenInDoubt(state, root);
  for (let index = 0; index < searched.length; index++)
    if (updateSlip(state, searched.items[index], turning) > 0) overloaded.push(searched.items[index]);
  // Only what does not slip is a prop, so no slip may change until all props are found.
  props.begin(engine, present.pull);
  for (let index = 0; index < overloaded.length; index++) addProps(state, overloaded.items[index], props);
  let isInDoubt = 0;
  for (let index = 0; index < overloaded.length; index++) {
    const child = overloaded.items[index];
    const slip = updateSlip(state, child, turning);
    if (slip >= limit && slip > 0) slipping.push(child);
    else if (slip > 0) isInDoubt = 1;
  }
  state.groups.set(state.groupOf(root), GROUP.isInDoubt, isInDoubt);
  return slipping.length > 0;
}

function listChildren(state: MergeState, root: number): void {
  const children = state.engine.childrenOfBody;
  for (let child = children.first(root); child !== 0; child = children.next(child))
    if (weldOf(state, child) === 0) searched.push(child);
}

function listChildrenInDoubt({ engine, margins, marginsInDoubt }: MergeState, root: number): void {
  const doubts = marginsInDoubt.current();
  for (let index = 0; index < doubts.length; index++) {
    const child = engine.bodies.find(margins.get(doubts.items[index], MARGIN.childId));
    if (engine.rootOf(child) === root) searched.push(child);
  }
}

/**
 * m/s at which a child would move against its parent by the end of this tick, had it been free while it was overloaded.
 * So a jolt that would shift it by a hair frees nothing.
 */
function updateSlip(state: MergeState, child: number, turning: number): number {
  const { engine, margins, marginsInDoubt } = state;
  const { data } = margins;
  const margin = marginOf(state, child);
  pullAt(pull, present, load(term, data, margin + MARGIN.center));
  // The body must also be turned with its parent.
  const wobble = multiplyFixed(turning, engine.bodies.get(child, BODY.smallestGyrationRadius) >> 1);
  const change = length(
    subtract(term, pull, moveAlong(term, ZERO, load(term, data, margin + MARGIN.down), data[margin + MARGIN.pull])),
  );
  const isAsMerged = 2 * (change + wobble) <= state.setting(SETTINGS.accelerationThreshold);
  const excess = isAsMerged ? 0 : excessOf(state, child, margin, pull, wobble);
  if (excess > 0) marginsInDoubt.add(margin);
  else if (marginsInDoubt.has(margin)) marginsInDoubt.delete(margin);
  else return 0;
  // A tick may be searched several times, so each search starts from the slip at the end of the tick before.
  const tick = engine.world.get(WORLD_ROW, WORLD.tick);
  if (data[margin + MARGIN.slipTick] !== tick) data[margin + MARGIN.formerSlip] = data[margin + MARGIN.slip];
  margins.set(margin, MARGIN.slipTick, tick);
  data[margin + MARGIN.slip] =
    excess === 0
      ? 0
      : Math.min(data[margin + MARGIN.formerSlip] + divide(excess, engine.tickRate) + 1, FIXED_ONE * 512);
  return data[margin + MARGIN.slip];
}

/** Frees the slipping children, with what their margins took to go along with them. */
function releaseSlipping(state: MergeState, root: number): void {
  const { engine } = state;
  const freed = new Set(slipping.toArray());
  const swept: number[] = [];
  for (const child of freed) {
    bearings.survey(state, child, down, mergedPullOf(down, state, child));
    if (bearings.isRubble) {
      if (leansBeyond(state, child, bearings.sweepingLean)) swept.push(child);
      continue;
    }
    for (const bearing of bearings.list.slice(0, bearings.count)) {
      const isSibling = bearing.kind === MERGED && engine.rootOf(bearing.other) === root;
      if (isSibling && bearings.liesOn(bearing)) freed.add(headOf(state, bearing.other));
    }
  }
  const pile = surroundingsOf(state, swept, Number.POSITIVE_INFINITY);
  if (SWEEPING_QUORUM * swept.length >= pile.length) for (const child of pile) freed.add(child);
  releaseAround(state, [...freed], 0, 'load');
}

/** A margin lies up to an eighth inside the true limit, so this allows for as much. */
function leansBeyond(state: MergeState, child: number, lean: number): boolean {
  const margin = marginOf(state, child);
  pullAt(pull, present, load(term, state.margins.data, margin + MARGIN.center));
  load(term, state.margins.data, margin + MARGIN.down);
  const pressing = dotUnit(pull, term);
  return 8 * length(crossUnit(term, pull, term)) > 7 * multiplyFixed(pressing, lean);
}
