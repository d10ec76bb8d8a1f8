// Frees the children that a search finds overloaded: after each solve, and when a call changes a parent's motion.

import type { Twist } from '../../engine/bodies/motion.js';
import { type BodyRow, STATIC } from '../../engine/tables.js';
import { FOR_LOAD, FOR_SEPARATION, type MergeState, PARTED, SHADOW } from '../state.js';
import { makeSplits } from './findings.js';
import { noteMotion } from './frame-motion.js';
import { releaseAll, releaseAround } from './release.js';
import { shadowOf } from './shadows.js';

/** Says whether it freed anything. The step is then solved again, so that nothing meets a false wall. */
export function splitOnLoad(state: MergeState): boolean {
  const { search, shadows } = state;
  if (search.leavers.length === 0) return false;
  search.clearSplits();
  for (const child of search.leavers.toArray())
    search.noteSplit(child, shadows.link(shadowOf(state, child), SHADOW.cause) === PARTED ? FOR_SEPARATION : FOR_LOAD);
  return makeSplits(state);
}

/** Frees what could not follow if a root's tick ended with this motion, and says whether there was any. */
export function releaseOverloaded(state: MergeState, root: BodyRow, twist: Twist): boolean {
  if (!state.hasAutomaticChildren(root) || !noteMotion(state, root, twist)) return false;
  if (state.engine.typeOf(root) === STATIC) {
    releaseAll(state, root, 'load');
    return true;
  }
  state.search.parent = root;
  state.searchPhases().findSlipping(state);
  const leavers = state.search.leavers.toArray();
  releaseAround(state, leavers, 1, 'load');
  return leavers.length > 0;
}
