// Frees the children that can no longer follow their parent's motion, and no others.

import type { Twist } from '../../engine/bodies/motion.js';
import type { BodyRow } from '../../engine/tables.js';
import { BODY, STATIC } from '../../engine/tables.js';
import { crossUnit, dotUnit, length, load, Vector } from '../../fixed/vector.js';
import { multiplyFixed } from '../../fixed/wide.js';
import { headOf, weldOf } from '../groups/clusters.js';
import { GROUP, MARGIN, type MergeState, SETTINGS } from '../state.js';
import { AVALANCHE_QUORUM } from '../tuning.js';
import { apparentGravityAt, isNearReference, measureFrameMotion, setReferenceMotion } from './frame-motion.js';
import { marginOf, mergedGravityOf } from './margins.js';
import { releaseAll, releaseAround, surroundingsOf } from './release.js';
import { MERGED } from './rubble.js';
import { SupportSet } from './support-contacts.js';

const apparentGravity = new Vector();
const down = new Vector();
const term = new Vector();
const supports = new SupportSet();

/**
 * Frees what could not follow if a root's tick ended with this motion, and says whether there was any. While its motion
 * stays as it was at the last search, this costs the same at any size.
 */
export function releaseOverloaded(state: MergeState, root: BodyRow, twist: Twist): boolean {
  if (!state.hasAutomaticChildren(root)) return false;
  const { engine, groups } = state;
  const present = measureFrameMotion(state.search.motion, engine, root, twist, BODY.rotation);
  const isSteady = isNearReference(state, root, present);
  if (isSteady && groups.link(state.groupOf(root), GROUP.isInDoubt) === 0) return false;
  if (engine.typeOf(root) === STATIC) {
    releaseAll(state, root, 'load');
    return true;
  }
  if (!isSteady) setReferenceMotion(state, root, present);
  if (!findSlipping(state, root, !isSteady)) return false;
  // A body that is freed no longer props up its neighbours, so the search is repeated.
  do releaseSlipping(state, root);
  while (findSlipping(state, root, false));
  return true;
}

/** Lists the children that must be freed, of all of them if the motion is new, or else of those that are in doubt. */
function findSlipping(state: MergeState, root: BodyRow, isMotionNew: boolean): boolean {
  if (!state.hasAutomaticChildren(root)) return false;
  const { children, overloaded, slipping } = state.search;
  children.length = slipping.length = 0;
  if (isMotionNew) listChildren(state, root);
  else listChildrenInDoubt(state, root);
  const phases = state.searchPhases();
  phases.findOverloaded(state);
  if (overloaded.length > 0) {
    phases.propOverloaded(state);
    children.copyFrom(overloaded);
    phases.findOverloaded(state);
  }
  let isInDoubt = 0;
  for (let index = 0; index < overloaded.length; index++) {
    const child = overloaded.items[index];
    const slip = state.margins.get(marginOf(state, child), MARGIN.slip);
    if (slip >= state.setting(SETTINGS.velocityThreshold)) slipping.push(child);
    else isInDoubt = 1;
  }
  state.groups.set(state.groupOf(root), GROUP.isInDoubt, isInDoubt);
  return slipping.length > 0;
}

function listChildren(state: MergeState, root: BodyRow): void {
  const children = state.engine.childrenOfBody;
  for (let child = children.first(root); child !== 0; child = children.next(child))
    if (weldOf(state, child) === 0) state.search.children.push(child);
}

function listChildrenInDoubt({ engine, margins, marginsInDoubt, search }: MergeState, root: BodyRow): void {
  const doubts = marginsInDoubt.current();
  for (let index = 0; index < doubts.length; index++) {
    const child = engine.bodies.find(margins.get(doubts.items[index], MARGIN.childId));
    if (engine.rootOf(child) === root) search.children.push(child);
  }
}

/** Frees the slipping children, with what their margins took to go along with them. */
function releaseSlipping(state: MergeState, root: BodyRow): void {
  const { engine } = state;
  const freed = new Set(state.search.slipping.toArray());
  const sliding: BodyRow[] = [];
  for (const child of freed) {
    supports.survey(state, child, down, mergedGravityOf(down, state, child));
    if (supports.isRubble) {
      if (tiltsBeyond(state, child, supports.avalancheTilt)) sliding.push(child);
      continue;
    }
    for (const support of supports.list.slice(0, supports.count)) {
      const isSibling = support.kind === MERGED && engine.rootOf(support.other) === root;
      if (isSibling && supports.liesOn(support)) freed.add(headOf(state, support.other));
    }
  }
  const pile = surroundingsOf(state, sliding, Number.POSITIVE_INFINITY);
  if (AVALANCHE_QUORUM * sliding.length >= pile.length) for (const child of pile) freed.add(child);
  releaseAround(state, [...freed], 0, 'load');
}

/** A margin lies up to an eighth inside the true limit, so this allows for as much. */
function tiltsBeyond(state: MergeState, child: BodyRow, tilt: number): boolean {
  const margin = marginOf(state, child);
  apparentGravityAt(apparentGravity, state.search.motion, load(term, state.margins.data, margin + MARGIN.center));
  load(term, state.margins.data, margin + MARGIN.down);
  const pressing = dotUnit(apparentGravity, term);
  return 8 * length(crossUnit(term, apparentGravity, term)) > 7 * multiplyFixed(pressing, tilt);
}
