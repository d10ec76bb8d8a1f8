// A replay as `diff` sees it: one line for each tick, and the state at any of them.
import { CairnError } from '../errors.js';
import { type Game, type Replay, Simulation } from '../replay/index.js';
import { Playback } from '../replay/playback.js';
import { atLine, type Entry, type StartEntry, snapshotIn } from '../replay/reader.js';
import { explainOtherRevision } from '../replay/verify.js';
import { decodeSnapshot, type Snapshot } from '../state/snapshot.js';
import { Progress } from './terminal.js';
import { entriesOf, lastingSteps, type Step } from './timeline.js';

export interface State {
  readonly snapshot: Snapshot;
  /** Whether it is known to be the recorded one: it was stored, or has the logged hashes. */
  readonly isRecorded: boolean;
}

export class Recording {
  readonly file: string;
  readonly replay: Replay;
  /** By rising tick. The closing line, if there is one, repeats the last tick. */
  readonly steps: Step[] = [];
  private readonly game: Game | undefined;

  constructor(file: string, replay: Replay, game: Game | undefined) {
    this.file = file;
    this.replay = replay;
    this.game = game;
    for (const step of lastingSteps(replay)) {
      while (step.kind === 'restore' && (this.steps.at(-1)?.tick ?? -1) >= step.tick) this.steps.pop();
      this.steps.push(step);
    }
  }

  entries(): Generator<Entry> {
    return entriesOf(this.replay, this.steps);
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
    if (explainOtherRevision(this.replay.header)) return undefined;
    const start: StartEntry = { ...origin, kind: 'start', header: this.replay.header, fromSetup: false, snapshot };
    // A game that is not deterministic may make other calls here, and the logged ones still give the recorded world.
    const throughGame = this.game && this.play(start, steps.slice(1), this.game);
    return throughGame?.isRecorded ? throughGame : this.play(start, steps.slice(1), undefined);
  }

  private play(start: StartEntry, steps: readonly Step[], game: Game | undefined): State | undefined {
    const playback = new Playback(start, game, false);
    const progress = new Progress(`Running ${this.file}`, steps[steps.length - 1].tick);
    try {
      for (const entry of entriesOf(this.replay, steps)) {
        playback.play(entry);
        progress.show(entry.tick);
      }
    } catch (error) {
      if (error instanceof CairnError && error.code !== 'file-error') return undefined;
      throw error;
    } finally {
      progress.clear();
    }
    const { subject } = playback;
    const { hash, stateHash, inputs } = steps[steps.length - 1];
    const isRecorded =
      subject instanceof Simulation
        ? subject.world.hash() === hash && subject.stateHash(JSON.parse(inputs)) === stateHash
        : subject.hash() === hash;
    return { snapshot: decodeSnapshot(subject.snapshot()), isRecorded };
  }
}
