// The merges that a search has found to be over, and the splits that follow from them.
import { DYNAMIC } from '../../engine/tables.js';
import { IntList } from '../../state/arrays.js';
import { isAutomaticChild, weldedTo, weldOf, weldParent } from '../groups/clusters.js';
import { split } from '../groups/welds.js';
import { type MergeState, SPLIT_REASONS, type SplitReason, WELD } from '../state.js';
import { releaseAll, releaseAround } from './release.js';

/** Bodies, each followed by the index of a reason. Splitting waits until a search is over, since it changes the lists. */
const findings = new IntList();
/** The dynamic roots that an impact will jolt by more than the velocity threshold. */
const shaken = new Set<number>();

export function noteSplit(body: number, reason: SplitReason | undefined): void {
  if (reason === undefined) return;
  findings.push(body);
  findings.push(SPLIT_REASONS.indexOf(reason));
}

export function noteShaken(root: number): void {
  shaken.add(root);
}

export function hasFindings(): boolean {
  return findings.length > 0;
}

/**
 * What the freed bodies then do to their neighbours shows in the next search. After the first few, each search in a step
 * frees twice as many layers around a finding, so that even a blow through a whole pile takes few of them.
 */
export function actOnFindings(state: MergeState): boolean {
  if (findings.length === 0) return false;
  const { engine } = state;
  const eventCount = engine.events.count;
  // 0 for the first four searches, then 1, 2, 4 and so on.
  const layers = (1 << Math.min(state.countSearch(), 30)) >> 4;
  const found = findings.toArray();
  findings.length = 0;
  for (const [code, reason] of SPLIT_REASONS.entries()) {
    const bodies = found.filter((_, index) => index % 2 === 0 && found[index + 1] === code);
    const others = bodies.filter((body) => !isAutomaticChild(state, body));
    // A support that moves away takes no load with it that could be followed from body to body.
    releaseAround(state, bodies, reason === 'support' ? Number.POSITIVE_INFINITY : layers, reason);
    for (const body of others) {
      const root = engine.rootOf(body);
      if (reason === 'impact' && engine.typeOf(root) === DYNAMIC && shaken.has(root)) releaseAll(state, root, reason);
    }
    if (reason === 'impact') for (const body of bodies) breakWelds(state, body);
  }
  shaken.clear();
  return engine.events.count > eventCount;
}

function isBreakable(state: MergeState, body: number): boolean {
  return state.welds.get(weldOf(state, body), WELD.isBreakable) !== 0;
}

/** Breaks the nearest breakable weld that holds a body that was hit, and those that hold others to it. */
function breakWelds(state: MergeState, body: number): void {
  if (state.welds.count === 0) return;
  let held = body;
  while (weldOf(state, held) !== 0 && !isBreakable(state, held)) held = weldParent(state, weldOf(state, held));
  if (isBreakable(state, held)) split(state, held, 'impact');
  if (state.engine.typeOf(state.engine.rootOf(body)) !== DYNAMIC) return;
  for (const child of weldedTo(state, body)) if (isBreakable(state, child)) split(state, child, 'impact');
}
