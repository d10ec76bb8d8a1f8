import { type Checkpoint, World } from '../../src/index.js';
import { RECENT_STATES } from '../../src/replay/format.js';
import {
  atLine,
  type Entry,
  holdsSnapshot,
  readEntries,
  type StartEntry,
  snapshotIn,
} from '../../src/replay/reader.js';
import { explainOtherRevision } from '../../src/replay/revision.js';
import { hostOf } from '../../src/world/host.js';
import { invalid } from '../../src/world/input.js';
import { mayHaveEdited } from './layout.js';
import type { Source } from './source.js';

/** A state of the world: a snapshot, or a tick run from the state `before`. */
interface State {
  readonly entry: Extract<Entry, { kind: 'start' | 'restore' | 'tick' }>;
  readonly before?: State;
}

/** The states that no restore undid, in order of tick. */
function survivors(entries: Iterable<Entry>): { states: State[]; isCutShort: boolean } {
  const states: State[] = [];
  const recent: State[] = [];
  for (const entry of entries) {
    if (entry.kind === 'end') return { states, isCutShort: false };
    if (entry.kind === 'rewind') goTo(states, recent[recent.length - entry.back]);
    else if (entry.kind === 'tick') states.push({ entry, before: states.at(-1) });
    else goTo(states, { entry });
    if (recent.push(states[states.length - 1]) > RECENT_STATES) recent.shift();
  }
  return { states, isCutShort: true };
}

/** Makes `last` the end of the timeline. If it lies on a branch that was undone, that branch comes back with it. */
function goTo(states: State[], last: State): void {
  const branch: State[] = [];
  for (let state: State | undefined = last; state; state = state.before) {
    while (states.length > 0 && states[states.length - 1].entry.tick > state.entry.tick) states.pop();
    if (states.at(-1) === state) break;
    if (states.at(-1)?.entry.tick === state.entry.tick) states.pop();
    branch.push(state);
  }
  for (const state of branch.reverse()) states.push(state);
}

/** Runs a replay's logged calls, so it needs no game code. */
export function openReplay(bytes: Uint8Array): Source<Checkpoint> {
  const entries = [...readEntries([bytes])];
  const { header } = entries[0] as StartEntry;
  const { states, isCutShort } = survivors(entries);
  const lines = states.map(({ entry }) => entry);
  const world = new World();
  const advanceTo = (index: number): boolean => {
    const entry = lines[index];
    if (entry.kind !== 'tick') {
      atLine(entry.line, () => world.restore(entry.snapshot));
      return true;
    }
    if (!Array.isArray(entry.commands)) throw invalid('commands', entry.commands, 'an array');
    for (const command of entry.commands) hostOf(world).run(command);
    world.step();
    return mayHaveEdited(world, entry.commands);
  };
  advanceTo(0);

  const otherRevision = explainOtherRevision(header);
  const warnings = [
    otherRevision && `${otherRevision} Its calls are run by this release, so the motion may differ.`,
    isCutShort && `The recording is cut short after tick ${lines[lines.length - 1].tick}.`,
  ];
  const text = (claim: unknown): string => (typeof claim === 'string' ? claim : '');
  return {
    outline: {
      tickRate: world.tickRate,
      logged: lines.map((entry) => ({
        tick: entry.tick,
        hash: text(entry.hash),
        stateHash: text(entry.stateHash),
        hasKeyframe: holdsSnapshot(entry),
      })),
      revision: header.simulationRevision,
      isReproducible: !otherRevision,
      warning: warnings.filter(Boolean).join(' '),
    },
    world,
    advanceTo,
    lineAt(index) {
      const entry = lines[index];
      const keyframe = snapshotIn(entry);
      return entry.kind === 'tick' ? { inputs: entry.inputs, commands: entry.commands, keyframe } : { keyframe };
    },
    checkpoint: (reused) => world.checkpoint(reused),
    restore: (checkpoint) => world.restore(checkpoint),
  };
}
