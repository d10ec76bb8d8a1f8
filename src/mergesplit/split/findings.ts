// The merges that a search has found to be over, and the splits that follow from them.

import type { BodyRow } from '../../engine/tables.js';
import { DYNAMIC } from '../../engine/tables.js';
import { IntList } from '../../state/arrays.js';
import { isAutomaticChild, weldedTo, weldOf, weldParent } from '../groups/clusters.js';
import { split } from '../groups/welds.js';
import { type MergeState, SPLIT_REASONS, type SplitReason, WELD } from '../state.js';
import { LOCAL_SEARCHES } from '../tuning.js';
import { releaseAll, releaseAround } from './release.js';

/** Splitting changes the lists that a search walks, so it waits here until the search is over. Each world has one. */
export class Findings {
  /** Bodies, each followed by the index of a reason. */
  private readonly splits = new IntList<BodyRow>();
  /** The dynamic roots that an impact will jolt by more than the velocity threshold. */
  private readonly shaken = new IntList<BodyRow>();
  /** Children whose whole pile goes with them. */
  private readonly creeping = new IntList<BodyRow>();
  /** The pass in which a search last found something, and how many had before it in that pass. */
  private lastPass = 0;
  private earlierSearches = 0;

  /** Call this as a search starts. A step that threw may have left some behind. */
  clear(): void {
    this.splits.length = this.shaken.length = this.creeping.length = 0;
  }

  get isEmpty(): boolean {
    return this.splits.length === 0;
  }

  noteSplit(body: BodyRow, reason: SplitReason | undefined): void {
    if (reason === undefined) return;
    this.splits.push(body);
    this.splits.push(SPLIT_REASONS.indexOf(reason));
  }

  noteShaken(root: BodyRow): void {
    this.shaken.push(root);
  }

  noteCreeping(child: BodyRow): void {
    this.creeping.push(child);
  }

  /** Makes the splits, and says whether any body was freed. What those then do to their neighbours shows in the next search. */
  apply(state: MergeState): boolean {
    if (this.isEmpty) return false;
    const { engine } = state;
    const eventCount = engine.events.count;
    const layers = this.nextLayerCount(engine.pass);
    const found = this.splits.toArray();
    const shaken = new Set(this.shaken.toArray());
    for (const [code, reason] of SPLIT_REASONS.entries()) {
      const bodies = found.filter((_, index) => index % 2 === 0 && found[index + 1] === code);
      if (bodies.length === 0) continue;
      const others = bodies.filter((body) => !isAutomaticChild(state, body));
      if (reason === 'support') releaseAround(state, this.creeping.toArray(), Number.POSITIVE_INFINITY, reason);
      releaseAround(state, bodies, layers, reason);
      for (const body of others) {
        const root = engine.rootOf(body);
        if (reason === 'impact' && engine.typeOf(root) === DYNAMIC && shaken.has(root)) releaseAll(state, root, reason);
      }
      if (reason === 'impact') for (const body of bodies) breakWelds(state, body);
    }
    return engine.events.count > eventCount;
  }

  /** Layers to free around a finding. They double with each search, so a blow through n layers takes about log₂ n solves. */
  private nextLayerCount(pass: number): number {
    this.earlierSearches = this.lastPass === pass ? this.earlierSearches + 1 : 0;
    this.lastPass = pass;
    return (1 << Math.min(this.earlierSearches, 30)) >> LOCAL_SEARCHES;
  }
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
