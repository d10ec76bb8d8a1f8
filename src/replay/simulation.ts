import { CairnError, describe } from '../errors.js';
import { digestOfState, digestOfText, digestToHex } from '../state/digest.js';
import type { Command } from '../world/commands.js';
import type { WorldEvent } from '../world/events.js';
import { type Host, hostOf } from '../world/host.js';
import { invalid, readInteger, readOptions } from '../world/input.js';
import { type Checkpoint, type ReadonlyWorld, World } from '../world/world.js';
import type { WorldOptions } from '../world/world-options.js';
import { type Action, type ActionSchema, NO_ACTIONS, readActions } from './actions.js';
import { type Game, readGame } from './game.js';
import { type GameEvent, readGameEvent } from './game-events.js';
import { assertSameMatch, encodeGameSection, type GameSection, readGameSection } from './game-section.js';
import { type Input, type InputSchema, MAX_PLAYERS, neutralInput, readInputs, type TickInputs } from './inputs.js';
import { copyConfig, copyState, type DeepReadonly, encodeState, isRecord, parseFrozen } from './plain-data.js';

/** How a match starts. Peers must agree on all but `checked`. */
export interface SimulationOptions<Config = unknown> {
  /** Seeds `world.random`. Default: the seed in the game's world options, or `''`. */
  readonly seed?: string;
  /** The number of player slots, from 1 to 64. Default 1. */
  readonly players?: number;
  /** Plain data for `setup` and `update`, such as a level. Default none. */
  readonly config?: Config;
  /** Turns on the world's overflow and invariant checks. Default false. */
  readonly checked?: boolean;
}

/** A simulation's world and state in memory, for `restore`. It belongs to the simulation that made it. */
export class SimulationCheckpoint {
  /** The tick at which it was taken. */
  declare readonly tick: number;
  /** @internal */
  declare readonly world: Checkpoint;
  /** @internal */
  declare readonly section: GameSection;
  /** @internal */
  declare readonly emitted: readonly GameEvent[];
}

/** @internal */
export interface TickLog {
  readonly commands: readonly Command[];
  readonly inputs: TickInputs;
  /** Absent if the tick had none. */
  readonly actions?: readonly Action[];
}

/** @internal */
export interface SimulationObserver {
  stepped(log: TickLog): void;
  restored(): void;
}

/** Runs a game: its world and its state, one tick at a time. */
export class Simulation<
  State = unknown,
  Schema extends InputSchema = InputSchema,
  Config = unknown,
  Actions extends ActionSchema = ActionSchema,
> {
  /** The number of player slots. */
  readonly players: number;
  /** @internal */
  readonly game: Required<Game>;
  /** @internal */
  readonly seed: string;
  /** @internal */
  readonly config: unknown;
  /** @internal */
  readonly hashAfterSetup: string;
  /** @internal */
  readonly observers = new Set<SimulationObserver>();
  /** @internal Set by a session, which lifts it for its own steps and restores. */
  isLocked = false;

  readonly #world: World;
  readonly #host: Host;
  readonly #neutral: Input;
  // The state lives as text, and each update gets a fresh copy of it. So a restored state cannot differ from one
  // never restored, and no reference that leaked out can change it.
  #stateJson: string;
  /** What a parse of that would give, which no game code has seen. Making it costs less. */
  #freshState: unknown;
  #stateView: unknown;
  #stateDigest: string | undefined;
  #commands: Command[] = [];
  #emitted: readonly GameEvent[] = [];
  #beforeTick: Checkpoint | undefined;

  /** Makes the game's world and runs its `setup`. */
  constructor(game: Game<State, Schema, Config, Actions>, options: SimulationOptions<Config> = {}) {
    this.game = readGame(game);
    const given = readOptions('options', options, ['seed', 'players', 'config', 'checked']);
    const { seed = this.game.world.seed ?? '', players = 1, checked = this.game.world.checked ?? false } = given;
    if (typeof seed !== 'string') throw invalid('seed', seed, 'a string');
    this.seed = seed;
    this.players = readInteger('players', players, 1, MAX_PLAYERS);
    this.config = copyConfig(given.config);
    this.#neutral = neutralInput(this.game.input);
    this.#world = new World({ ...this.game.world, seed, checked } as WorldOptions);
    this.#host = hostOf(this.#world);
    const context = { players: this.players, config: this.config };
    const state = this.#runGameCode('setup', () => this.game.setup(this.#world, context));
    if (state === undefined) {
      throw new CairnError('invalid-state', "The game's setup returned undefined. Return the state, or {} for none.");
    }
    this.#stateJson = encodeState(state);
    this.hashAfterSetup = this.hash();
    this.#host.observers.add({ command: (command) => this.#commands.push(command), stepped() {}, restored() {} });
  }

  /** The world, to read. It changes only inside the game's `setup` and `update`. */
  get world(): ReadonlyWorld {
    return this.#world;
  }

  /** A frozen copy of the game's state at this tick. */
  get state(): DeepReadonly<State> {
    this.#stateView ??= parseFrozen(this.#stateJson);
    return this.#stateView as DeepReadonly<State>;
  }

  /** What `update` emitted in the last tick, and then the world's events. A snapshot holds only the latter. */
  get events(): readonly (WorldEvent | GameEvent)[] {
    const { events } = this.#world;
    return this.#emitted.length === 0 ? events : Object.freeze([...this.#emitted, ...events]);
  }

  /** The number of ticks done. */
  get tick(): number {
    return this.#world.tick;
  }

  /**
   * Runs the game's `update`, then steps the world. If either throws, the simulation stays as it was.
   * @param inputs One for each player, or `null` for one who is absent. Whatever is left out is neutral.
   * @param actions What players who are present do in this tick, such as `{ player: 0, type: 'place', x: 3 }`.
   */
  step(inputs?: readonly (Partial<Input<Schema>> | null)[], actions?: readonly Action<Actions>[]): void {
    const log = this.advance(inputs === undefined ? new Array(this.players).fill(this.#neutral) : inputs, actions);
    this.#notify((observer) => observer.stepped(log));
  }

  /** 16 hex digits that cover the world and the game's state. */
  hash(): string {
    this.assertIdle('hash');
    return hashText(this.#world.hash() + this.#digestState());
  }

  /** The world and the game's state, as the same bytes on every machine. */
  snapshot(): Uint8Array {
    this.assertIdle('snapshot');
    return this.#host.snapshot(this.gameText());
  }

  /** A cheap copy in memory, for rollback. Pass an old one to reuse its memory. */
  checkpoint(reuse?: SimulationCheckpoint): SimulationCheckpoint {
    this.assertIdle('checkpoint');
    if (reuse !== undefined && !(reuse instanceof SimulationCheckpoint)) {
      throw invalid('reuse', reuse, "a simulation's checkpoint");
    }
    const saved = { tick: this.tick, world: this.#world.checkpoint(reuse?.world), section: this.#section() };
    return Object.assign(reuse ?? new SimulationCheckpoint(), saved, { emitted: this.#emitted });
  }

  /** Goes to a snapshot or checkpoint of the same game, version and number of players. */
  restore(saved: Uint8Array | SimulationCheckpoint): void {
    this.#assertMovable('restore');
    const isCheckpoint = saved instanceof SimulationCheckpoint;
    if (!isCheckpoint && !ArrayBuffer.isView(saved)) {
      throw invalid('saved', saved, "a simulation's snapshot or checkpoint");
    }
    const section = isCheckpoint ? saved.section : readGameSection(saved);
    assertSameMatch(this.#section(), section);
    this.#withAccess('all', () => this.#world.restore(isCheckpoint ? saved.world : saved));
    this.#setState(section.state);
    this.#emitted = isCheckpoint ? saved.emitted : [];
    this.#notify((observer) => observer.restored());
  }

  /** @internal Calls `read` at another checkpoint and comes back to that of the present, with no trace of it. */
  visit<Result>(other: SimulationCheckpoint, present: SimulationCheckpoint, read: () => Result): Result {
    if (other === present) return read();
    const goTo = ({ world, section }: SimulationCheckpoint): void => {
      this.#withAccess('all', () => this.#world.restore(world));
      this.#setState(section.state);
    };
    this.#host.isVisiting = true;
    try {
      goTo(other);
      return read();
    } finally {
      goTo(present);
      this.#host.isVisiting = false;
    }
  }

  /** @internal One tick from unchecked inputs and actions, of which observers are not told. */
  advance(uncheckedInputs: unknown, uncheckedActions?: unknown): TickLog {
    this.#assertMovable('step');
    const inputs = readInputs(this.game.input, this.players, uncheckedInputs);
    const actions = readActions(this.game.actions, inputs, uncheckedActions);
    const tick = this.tick;
    const beforeTick = this.#world.checkpoint(this.#beforeTick);
    this.#beforeTick = beforeTick;
    this.#commands = [];
    try {
      const { state, emitted } = this.#update(inputs, actions);
      const stateJson = JSON.stringify(state);
      this.#withAccess('all', () => this.#world.step());
      this.#setState(stateJson);
      this.#freshState = state;
      this.#emitted = emitted;
      return { commands: this.#commands, inputs, actions: actions.length > 0 ? actions : undefined };
    } catch (error) {
      this.#withAccess('all', () => this.#world.restore(beforeTick));
      if (!(error instanceof CairnError)) throw error;
      const message = `Tick ${tick + 1} failed, so the simulation stays at tick ${tick}. ${error.message}`;
      throw new CairnError(error.code, message, { cause: error.cause });
    }
  }

  /** @internal A replay's `stateHash`. It covers inputs and actions, so that even one that had no effect is checked. */
  stateHash(inputs: TickInputs = [], actions = NO_ACTIONS): string {
    return hashText(this.#digestState() + JSON.stringify(inputs) + (actions.length > 0 ? JSON.stringify(actions) : ''));
  }

  /** @internal What it adds to its world's snapshot. */
  gameText(): string {
    return encodeGameSection(this.#section());
  }

  #update(inputs: TickInputs, actions: readonly Action[]): { state: unknown; emitted: GameEvent[] } {
    const state = this.#freshState ?? JSON.parse(this.#stateJson);
    this.#freshState = undefined;
    const filled = Object.freeze(inputs.map((input) => input ?? this.#neutral));
    const connected = Object.freeze(inputs.map((input) => input !== null));
    const emitted: GameEvent[] = [];
    let isRunning = true;
    const emit = (event: unknown): void => {
      if (!isRunning) throw new CairnError('read-only', 'emit works only during the update that was given it.');
      emitted.push(readGameEvent(event));
    };
    const context = { connected, config: this.config, actions, emit };
    try {
      this.#runGameCode('update', () => this.game.update(this.#world, state, filled, context));
    } finally {
      isRunning = false;
    }
    return { state: copyState(state), emitted };
  }

  #runGameCode(name: string, run: () => unknown): unknown {
    let result: unknown;
    try {
      result = this.#withAccess('edit', run);
    } catch (cause) {
      const reason = isRecord(cause) && typeof cause.message === 'string' ? cause.message : describe(cause);
      throw new CairnError('game-error', `The game's ${name} threw: ${reason}`, { cause });
    }
    if (!(result instanceof Promise)) return result;
    // What is left of it will fail on the read-only world, and that must not end the process as well.
    result.catch(() => {});
    throw new CairnError('game-error', `The game's ${name} returned a promise, but must not be async.`);
  }

  #withAccess<Result>(access: Host['access'], run: () => Result): Result {
    this.#host.access = access;
    try {
      return run();
    } finally {
      this.#host.access = 'read';
    }
  }

  /** @internal */
  assertIdle(what: string): void {
    if (this.#host.access === 'read') return;
    throw new CairnError('read-only', `A simulation's ${what} cannot be used during one of its ticks.`);
  }

  #assertMovable(what: string): void {
    this.assertIdle(what);
    if (!this.isLocked) return;
    throw new CairnError('read-only', `This simulation belongs to a session, and only the session may ${what} it.`);
  }

  /** Tells every observer even if one throws: a recorder that missed a tick would write a broken file. */
  #notify(tell: (observer: SimulationObserver) => void): void {
    const errors: unknown[] = [];
    for (const observer of this.observers) {
      try {
        tell(observer);
      } catch (error) {
        errors.push(error);
      }
    }
    if (errors.length > 0) throw errors[0];
  }

  #section(): GameSection {
    return { game: this.game, players: this.players, state: this.#stateJson };
  }

  #setState(json: string): void {
    if (json === this.#stateJson) return;
    this.#stateJson = json;
    this.#freshState = undefined;
    this.#stateView = undefined;
    this.#stateDigest = undefined;
  }

  #digestState(): string {
    this.#stateDigest ??= digestToHex(digestOfState(this.#stateJson));
    return this.#stateDigest;
  }
}

function hashText(text: string): string {
  return digestToHex(digestOfText(text));
}
