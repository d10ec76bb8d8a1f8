// A replay as `diff`, `migrate` and the viewer see it: one line for each tick that lasted, and the state at any of them.
// Two peers roll back at different ticks, and only the ticks that lasted are common to both.

import { CairnError } from '../errors.js';
import { isSameStateHash, RECENT_STATES } from '../replay/format.js';
import { readGameSection } from '../replay/game-section.js';
import type { Game, Replay } from '../replay/index.js';
import { atLine, type Entry, holdsSnapshot, type StartEntry, snapshotIn } from '../replay/reader.js';
import { Rerun } from '../replay/run/rerun.js';
import { explainOtherRevision } from '../replay/run/revision.js';
import { digestOfState, digestOfText, digestToHex } from '../state/digest.js';
import { decodeSnapshot, type Snapshot } from '../state/snapshot.js';

/** A line of a replay, without its bulk. */
export interface Step extends Pick<Entry, 'kind' | 'line' | 'tick' | 'hash' | 'stateHash'> {
  readonly hasSnapshot: boolean;
  /** As JSON. */
  readonly inputs: string;
  /** Likewise, but empty if there are none. */
  readonly actions: string;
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
      const actions = entry.kind === 'tick' && entry.actions ? JSON.stringify(entry.actions) : '';
      step = {
        kind,
        line,
        tick,
        hash,
        stateHash,
        inputs,
        actions,
        hasSnapshot: holdsSnapshot(entry),
        before: recent.at(-1),
      };
      if (replay.restores > 0 && !byHash.get(hash)?.push(step)) byHash.set(hash, [step]);
    }
    if (recent.push(step) > RECENT_STATES) recent.shift();
  }
  const steps: Step[] = [];
  for (let step = recent.at(-1); step; step = step.before) steps.push(step);
  return steps.reverse();
}

/** `candidates` have the snapshot's world, latest first. A line's `stateHash` covers its inputs and actions. */
function findRestored({ header }: Replay, snapshot: Uint8Array, candidates: readonly Step[]): Step | undefined {
  if (!header.game || candidates.length === 0) return candidates[0];
  const hashText = (text: string): string => digestToHex(digestOfText(text));
  const state = digestToHex(
    (header.simulationRevision === 1 ? digestOfText : digestOfState)(readGameSection(snapshot).state),
  );
  return candidates.find(({ inputs, actions, stateHash }) =>
    isSameStateHash(hashText(state + inputs + actions), stateHash),
  );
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

export interface State {
  readonly snapshot: Snapshot;
  /** Whether it is known to be the recorded one: it was stored, or has the logged hashes. */
  readonly isRecorded: boolean;
}

/** A line that has just been run. If it could not be, it has a `failure`, and is the last. */
export type Played = Entry & { readonly failure?: CairnError; state(): State };

/** Called as a long run begins, with its last tick. */
export type StartProgress = (label: string, total: number) => { show(tick: number): void; clear(): void };

const UNWATCHED: StartProgress = () => ({ show() {}, clear() {} });

export class Recording {
  readonly file: string;
  readonly replay: Replay;
  /** By rising tick. The closing line, if there is one, repeats the last tick. */
  readonly steps: Step[] = [];
  readonly game: Game | undefined;
  readonly startProgress: StartProgress;

  constructor(file: string, replay: Replay, game: Game | undefined, startProgress: StartProgress = UNWATCHED) {
    this.file = file;
    this.replay = replay;
    this.game = game;
    this.startProgress = startProgress;
    for (const step of lastingSteps(replay)) {
      while (step.kind === 'restore' && (this.steps.at(-1)?.tick ?? -1) >= step.tick) this.steps.pop();
      this.steps.push(step);
    }
  }

  entries(): Generator<Entry> {
    return entriesOf(this.replay, this.steps);
  }

  get canRun(): boolean {
    return !explainOtherRevision(this.replay.header, this.replay.revision);
  }

  /** Runs the whole replay, and gives each line with a function that reads the state after it. */
  *run(): Generator<Played> {
    const { header, revision } = this.replay;
    let rerun: Rerun | undefined;
    let index = 0;
    for (const entry of this.entries()) {
      const step = this.steps[index++];
      let failure: CairnError | undefined;
      if (rerun) failure = this.attempt(rerun, entry);
      else {
        const snapshot = snapshotIn(entry) as Uint8Array;
        rerun = new Rerun(revision, { ...entry, kind: 'start', header, fromSetup: false, snapshot }, this.game, false);
      }
      yield { ...entry, failure, state: () => stateOf(rerun as Rerun, step) };
      if (failure) return;
    }
  }

  /** The ticks at which the file holds a snapshot. */
  storedTicks(): number[] {
    return this.steps.filter(({ hasSnapshot }) => hasSnapshot).map(({ tick }) => tick);
  }

  /** `undefined` if it is not stored and this release cannot work it out. `atEnd` adds the calls after the last step. */
  stateAt(tick: number, atEnd = false): State | undefined {
    const last = atEnd ? this.steps.length - 1 : this.steps.findIndex((step) => step.tick === tick);
    if (last < 0) return undefined;
    let first = last;
    while (!this.steps[first].hasSnapshot) first--;
    const steps = this.steps.slice(first, last + 1);
    const [origin] = entriesOf(this.replay, [steps[0]]);
    const snapshot = snapshotIn(origin) as Uint8Array;
    if (first === last) return { snapshot: atLine(origin.line, () => decodeSnapshot(snapshot)), isRecorded: true };
    if (!this.canRun) return undefined;
    const start: StartEntry = { ...origin, kind: 'start', header: this.replay.header, fromSetup: false, snapshot };
    // A game that is not deterministic may make other calls here, and the logged ones still give the recorded world.
    const throughGame = this.game && this.play(start, steps.slice(1), this.game);
    return throughGame?.isRecorded || !start.header.calls ? throughGame : this.play(start, steps.slice(1), undefined);
  }

  private play(start: StartEntry, steps: readonly Step[], game: Game | undefined): State | undefined {
    const rerun = new Rerun(this.replay.revision, start, game, false);
    const progress = this.startProgress(`Running ${this.file}`, steps[steps.length - 1].tick);
    try {
      for (const entry of entriesOf(this.replay, steps)) {
        if (this.attempt(rerun, entry)) return undefined;
        progress.show(entry.tick);
      }
    } finally {
      progress.clear();
    }
    return stateOf(rerun, steps[steps.length - 1]);
  }

  /** Plays a line, or gives the reason why it cannot be played. */
  private attempt(rerun: Rerun, entry: Entry): CairnError | undefined {
    try {
      rerun.play(entry);
      return undefined;
    } catch (error) {
      if (!(error instanceof CairnError)) throw error;
      return new CairnError(error.code, `${this.file}: Tick ${entry.tick} cannot be run. ${error.message}`);
    }
  }
}

function stateOf({ subject, world, simulation }: Rerun, { hash, stateHash, inputs, actions }: Step): State {
  const found = simulation?.stateHash(JSON.parse(inputs), JSON.parse(actions || '[]'));
  const isRecorded = world.hash() === hash && (!simulation || isSameStateHash(found, stateHash));
  return { snapshot: decodeSnapshot(subject.snapshot()), isRecorded };
}
