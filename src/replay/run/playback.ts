// Steps through the ticks of a replay that lasted, which are those that `seek` reaches.
import { CairnError } from '../../errors.js';
import type { ReadonlyWorld } from '../../world/world.js';
import { type Action, type ActionSchema, readActions } from '../actions.js';
import type { ReplayHeader } from '../format.js';
import { type Input, type InputSchema, readInputs } from '../inputs.js';
import { atLine, type Entry } from '../reader.js';
import type { Simulation } from '../simulation.js';
import type { Rerun } from './rerun.js';
import type { Restore } from './seek.js';

/** What `replay.play` gives: a place in a replay, which moves on one tick at a time. */
export interface Playback<
  Sim = Simulation | undefined,
  Schema extends InputSchema = InputSchema,
  Actions extends ActionSchema = ActionSchema,
> {
  /** The world just after `tick`, to read. It is the same object throughout. */
  readonly world: ReadonlyWorld;
  /** The simulation that holds the world and the game's state, to read; `undefined` if no game was given. */
  readonly simulation: Sim;
  /** The tick that has been reached. */
  readonly tick: number;
  /** The inputs that led to `tick`, with `null` for an absent player. Empty where the replay holds none. */
  readonly inputs: readonly (Input<Schema> | null)[];
  /** The actions of that tick. */
  readonly actions: readonly Action<Actions>[];
  /** Goes on to the next tick. At the end it gives false, and changes nothing. */
  step(): boolean;
}

type TickEntry = Extract<Entry, { kind: 'tick' }>;

export class Cursor implements Playback {
  readonly world: ReadonlyWorld;
  readonly simulation: Simulation | undefined;

  readonly #rerun: Rerun;
  readonly #match: ReplayHeader['game'];
  readonly #entries: Iterator<Entry>;
  /** Those still to come, the next one last. */
  readonly #restores: Restore[];
  #tick = 0;
  /** The line whose step gave the present state, if there is one. */
  #stepped: TickEntry | undefined;
  #failure: { readonly error: unknown } | undefined;

  /** `rerun` is at line `from`, and is played on to line `to`. `restores` are those that nothing undoes, in order. */
  constructor(
    rerun: Rerun,
    match: ReplayHeader['game'],
    entries: Iterable<Entry>,
    restores: readonly Restore[],
    from: number,
    to: Pick<Entry, 'line' | 'tick'>,
  ) {
    this.world = rerun.world;
    this.simulation = rerun.simulation;
    this.#rerun = rerun;
    this.#match = match;
    this.#entries = entries[Symbol.iterator]();
    this.#restores = restores.filter(({ line }) => line > to.line).reverse();
    this.#playTo(this.#entries.next().value, to, from + 1);
  }

  get tick(): number {
    return this.#tick;
  }

  get inputs(): Playback['inputs'] {
    const [match, stepped] = [this.#match, this.#stepped];
    return match && stepped ? atLine(stepped.line, () => readInputs(match.input, match.players, stepped.inputs)) : [];
  }

  get actions(): Playback['actions'] {
    const [match, stepped] = [this.#match, this.#stepped];
    if (!match || !stepped) return [];
    return atLine(stepped.line, () => readActions(match.actions ?? {}, this.inputs, stepped.actions));
  }

  step(): boolean {
    if (this.#failure) throw this.#failure.error;
    if (this.world.tick !== this.#tick) {
      const moved = `was moved from tick ${this.#tick} to ${this.world.tick}`;
      throw new CairnError('invalid-state', `The playback cannot go on: its world ${moved} by something else.`);
    }
    try {
      return this.#step();
    } catch (error) {
      // The line has been read, so going on would leave out a tick.
      this.#failure = { error };
      throw error;
    }
  }

  #step(): boolean {
    const { done, value: next } = this.#entries.next();
    if (done || next.kind === 'end') return false;
    const restore = this.#restores.at(-1);
    if (!restore || (next.kind === 'tick' && next.tick < restore.tick)) {
      this.#playTo(next, next, next.line);
    } else {
      this.#restores.pop();
      // A rewind points at one of the states before it. A snapshot needs none of them.
      this.#playTo(next, restore, restore.kind === 'rewind' ? next.line : restore.line);
    }
    return true;
  }

  /** Reads from `next` up to `to`, and plays the lines from `firstPlayed` on. */
  #playTo(next: Entry, to: Pick<Entry, 'line' | 'tick'>, firstPlayed: number): void {
    // A restore holds no inputs, so it shows those of the step that first gave its state.
    const stepsByHash = new Map<unknown, TickEntry>();
    for (let entry = next; ; entry = this.#entries.next().value) {
      if (entry.kind === 'tick' && entry.tick === to.tick) stepsByHash.set(entry.hash, entry);
      if (entry.line >= firstPlayed) this.#rerun.play(entry);
      if (entry.line < to.line) continue;
      this.#tick = this.world.tick;
      this.#stepped = stepsByHash.get(entry.hash);
      return;
    }
  }
}
