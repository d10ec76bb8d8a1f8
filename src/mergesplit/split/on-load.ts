// Frees the children that a search finds overloaded: after each solve, and when a call changes a parent's motion.

import type { Twist } from '../../engine/bodies/motion.js';
import { type BodyRow, STATIC } from '../../engine/tables.js';
import { type MergeState, PARTED, SHADOW } from '../state.js';
import type { Findings } from './findings.js';
import { noteMotion } from './frame-motion.js';
import { releaseAll, releaseAround } from './release.js';
import { shadowOf } from './shadows.js';

/** Says whether it freed anything. The step is then solved again, so that nothing meets a false wall. */
export function splitOnLoad(state: MergeState, findings: Findings): boolean {
  const { leavers } = state.search;
  if (leavers.length === 0) return false;
  findings.clear();
  for (const child of leavers.toArray())
    findings.noteSplit(
      child,
      state.shadows.link(shadowOf(state, child), SHADOW.cause) === PARTED ? 'separation' : 'load',
    );
  return findings.apply(state);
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
  releaseAround(state, leavers, 0, 'load');
  return leavers.length > 0;
}
