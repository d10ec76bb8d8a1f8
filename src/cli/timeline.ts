// The states of a replay that lasted. Two peers roll back at different ticks, and only these are common to both.

import { RECENT_STATES } from '../replay/format.js';
import { readGameSection } from '../replay/game-section.js';
import type { Replay } from '../replay/index.js';
import { type Entry, holdsSnapshot } from '../replay/reader.js';
import { digestOfText, digestToHex } from '../state/digest.js';

/** A line of a replay, without its bulk. */
export interface Step extends Pick<Entry, 'kind' | 'line' | 'tick' | 'hash' | 'stateHash'> {
  readonly hasSnapshot: boolean;
  /** As JSON. */
  readonly inputs: string;
  readonly before: Step | undefined;
}

/**
 * The lines that lead to the last one, in order. A restore of a state that the replay has been in is left out, with
 * all that it undid. A restore of any other state, such as a saved game, stays.
 */
export function lastingSteps(replay: Replay): Step[] {
  const byHash = new Map<unknown, Step[]>();
  const recent: Step[] = [];
  for (const entry of replay.entries()) {
    let step: Step | undefined;
    if (entry.kind === 'rewind') step = recent[recent.length - entry.back];
    if (entry.kind === 'restore')
      step = findRestored(replay, entry.snapshot, [...(byHash.get(entry.hash) ?? [])].reverse());
    if (!step) {
      const { kind, line, tick, hash, stateHash } = entry;
      const inputs = JSON.stringify((entry.kind === 'tick' && entry.inputs) || []);
      step = { kind, line, tick, hash, stateHash, inputs, hasSnapshot: holdsSnapshot(entry), before: recent.at(-1) };
      if (replay.restores > 0 && !byHash.get(hash)?.push(step)) byHash.set(hash, [step]);
    }
    if (recent.push(step) > RECENT_STATES) recent.shift();
  }
  const steps: Step[] = [];
  for (let step = recent.at(-1); step; step = step.before) steps.push(step);
  return steps.reverse();
}

/** `candidates` have the snapshot's world, latest first. A line's `stateHash` covers its inputs, so it is worked out for each. */
function findRestored({ header }: Replay, snapshot: Uint8Array, candidates: readonly Step[]): Step | undefined {
  if (!header.game || candidates.length === 0) return candidates[0];
  const hashText = (text: string): string => digestToHex(digestOfText(text));
  const state = hashText(readGameSection(snapshot).state);
  return candidates.find(({ inputs, stateHash }) => hashText(state + inputs) === stateHash);
}

/** The whole lines of some steps, which must be in order. */
export function* entriesOf(replay: Replay, steps: readonly Step[]): Generator<Entry> {
  let next = 0;
  for (const entry of replay.entries()) {
    if (entry.line !== steps[next]?.line) continue;
    yield entry;
    if (++next === steps.length) return;
  }
}
