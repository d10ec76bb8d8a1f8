// Makes the splits that a search has found.

import type { BodyRow } from '../../engine/tables.js';
import { DYNAMIC } from '../../engine/tables.js';
import { clamp } from '../../fixed/rounding.js';
import { isAutomaticChild, weldedTo, weldOf, weldParent } from '../groups/clusters.js';
import { split } from '../groups/welds.js';
import { type MergeState, SPLIT_REASONS, WELD } from '../state.js';
import { LOCAL_SEARCHES } from '../tuning.js';
import { releaseAll, releaseAround } from './release.js';

/** Makes the splits, and says whether any body was freed. What those then do to their neighbours shows in the next search. */
export function makeSplits(state: MergeState): boolean {
  const { engine, search } = state;
  if (search.splits.length === 0) return false;
  const eventCount = engine.events.count;
  const growth = nextGrowth(state);
  const found = search.splits.toArray();
  const shaken = new Set(search.shaken.toArray());
  for (const [code, reason] of SPLIT_REASONS.entries()) {
    const bodies = found.filter((_, index) => index % 2 === 0 && found[index + 1] === code);
    if (bodies.length === 0) continue;
    const others = bodies.filter((body) => !isAutomaticChild(state, body));
    if (reason === 'support') releaseAround(state, search.creeping.toArray(), Number.POSITIVE_INFINITY, reason);
    releaseAround(state, bodies, growth, reason);
    for (const body of others) {
      const root = engine.rootOf(body);
      if (reason === 'impact' && engine.typeOf(root) === DYNAMIC && shaken.has(root)) releaseAll(state, root, reason);
    }
    if (reason === 'impact') for (const body of bodies) breakWelds(state, body);
  }
  return engine.events.count > eventCount;
}

/** Bodies to free for each that is found. They double with each search, so a blow through n bodies takes about log₂ n solves. */
function nextGrowth({ search, engine: { pass } }: MergeState): number {
  search.earlierSearches = search.lastPass === pass ? search.earlierSearches + 1 : 0;
  search.lastPass = pass;
  return 1 << clamp(search.earlierSearches + 1 - LOCAL_SEARCHES, 0, 30);
}

function isBreakable(state: MergeState, body: BodyRow): boolean {
  return state.welds.get(weldOf(state, body), WELD.isBreakable) !== 0;
}

/** Breaks the nearest breakable weld that holds a body that was hit, and those that hold others to it. */
function breakWelds(state: MergeState, body: BodyRow): void {
  if (state.welds.count === 0) return;
  let held = body;
  while (weldOf(state, held) !== 0 && !isBreakable(state, held)) held = weldParent(state, weldOf(state, held));
  if (isBreakable(state, held)) split(state, held, 'impact');
  if (state.engine.typeOf(state.engine.rootOf(body)) !== DYNAMIC) return;
  for (const child of weldedTo(state, body)) if (isBreakable(state, child)) split(state, child, 'impact');
}
