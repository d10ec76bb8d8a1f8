import { CairnError } from '../errors.js';
import type { ActionData, ActionSchema } from '../replay/actions.js';
import { readAction } from '../replay/actions.js';
import type { Game } from '../replay/game.js';
import { type Input, type InputSchema, readInput } from '../replay/inputs.js';
import type { DeepReadonly } from '../replay/plain-data.js';
import { parseFrozen } from '../replay/plain-data.js';
import type { Replay } from '../replay/replay.js';
import { Simulation } from '../replay/simulation.js';
import type { PoseBuffer } from '../world/body/read-poses.js';
import { readNumber } from '../world/input.js';
import type { ReplayExcerpt, Role } from './core.js';
import { Core } from './core.js';
import { BodyTracker } from './drawing/body-tracker.js';
import type { PoseOptions } from './drawing/smoothing.js';
import { Smoother } from './drawing/smoothing.js';
import { Guest } from './hosted/guest.js';
import { Peer } from './mesh/peer.js';
import type { PeerInfo, SessionNotices, SessionStats, SessionStatus } from './notices.js';
import { Listeners } from './notices.js';
import type { SessionUpdate } from './rollback/event-ledger.js';
import { readSettings, type SessionOptions } from './settings.js';

/** Plays a game with other peers, in lockstep or with rollback. It reads no clock and opens no socket of its own. */
export class Session<
  State = unknown,
  Schema extends InputSchema = InputSchema,
  Config = unknown,
  Actions extends ActionSchema = ActionSchema,
> {
  /** The game at the latest tick, predicted or not. It is to read: only the session steps and restores it. */
  readonly simulation: Simulation<State, Schema, Config, Actions>;

  readonly #core: Core;
  readonly #role: Role;
  readonly #listeners = new Listeners(['desync', 'mismatch', 'join', 'leave', 'resync', 'unfinished']);
  readonly #bodies: BodyTracker;
  readonly #smoother: Smoother;
  #confirmedState: { json: string; view: unknown } | undefined;

  /** Runs the game's `setup`. Nothing is sent until the first `update`. */
  constructor(game: Game<State, Schema, Config, Actions>, options: SessionOptions<Config>) {
    const settings = readSettings(options);
    const { seed, players, config, checked } = options;
    this.simulation = new Simulation(game, { seed, players, config, checked });
    this.#core = new Core(this.simulation as Simulation, settings, this.#listeners.notify);
    this.#role = settings.host === undefined ? new Peer(this.#core) : new Guest(this.#core);
    this.#bodies = new BodyTracker(this.simulation.world);
    this.#smoother = new Smoother(this.simulation as Simulation);
  }

  /** Where the session stands. */
  get status(): SessionStatus {
    return this.#core.isClosed ? 'closed' : this.#role.status;
  }

  /** The last tick that is final: nothing undoes it. */
  get confirmedTick(): number {
    return this.#core.timeline.confirmed;
  }

  /** What `simulation.hash()` was at `confirmedTick`. */
  get confirmedHash(): string {
    return this.#core.timeline.confirmedHash;
  }

  /** What `simulation.state` was at `confirmedTick`. Show a score or a winner from this. */
  get confirmedState(): DeepReadonly<State> {
    const json = this.#core.timeline.confirmedState;
    if (this.#confirmedState?.json !== json) this.#confirmedState = { json, view: parseFrozen(json) };
    return this.#confirmedState.view as DeepReadonly<State>;
  }

  /** From 0 to 1: how far the time of the last update lies toward the next tick. Pass it to `world.readPoses`. */
  get alpha(): number {
    return this.#role.alpha;
  }

  /** One for each slot, in order, the local player's too. */
  get peers(): readonly PeerInfo[] {
    return this.#role.peers;
  }

  /** A copy of the counts. */
  get stats(): SessionStats {
    return this.#core.stats;
  }

  /**
   * Call it once a frame. It receives, runs the ticks that are due, sends, and calls the listeners.
   * @param nowMs The time in ms, on any steady clock.
   * @param input The local player's controls as they are now. Whatever is left out is neutral.
   */
  update(nowMs: number, input: Partial<Input<Schema>> = {}): SessionUpdate {
    const core = this.#core;
    this.simulation.assertIdle('session');
    const time = readNumber('nowMs', nowMs);
    const codes = core.codec.toCodes(readInput('input', this.simulation.game.input, input ?? {}));
    const report = core.isClosed ? undefined : this.#role.update(time, codes);
    if (report) this.#listeners.notify('desync', report);
    if (this.#role.status === 'closed') this.close();
    this.#listeners.call();
    const changes = this.#bodies.take();
    this.#smoother.advance(time, changes.removed);
    return { ...core.timeline.ledger.take(), ...changes };
  }

  /** As `world.readPoses` at `alpha`. With `smoothing`, a body glides to where a rollback has put it. */
  readPoses(ids: ArrayLike<number>, out: PoseBuffer, options: PoseOptions = {}): void {
    this.#smoother.readPoses(ids, out, this.alpha, options);
  }

  /**
   * Has the local player do one of the game's `actions`, exactly once and after those sent before. It goes into the next
   * tick that gets this player's input, however long a rejoin makes it wait.
   */
  send<Type extends keyof Actions & string>(type: Type, data?: ActionData<Actions[Type]>): void {
    const { settings, codec } = this.#core;
    this.simulation.assertIdle('session');
    const action = readAction(this.simulation.game.actions, settings.address, type, data ?? {});
    if (settings.isSpectator) throw new CairnError('read-only', 'A spectator cannot send actions.');
    const { status } = this;
    if (status === 'closed' || status === 'desynced')
      throw new CairnError('read-only', `The session is ${status}, so it cannot send actions.`);
    this.#role.outbox.add(codec.actions.encode(action));
  }

  /** Has `update` call the listener for each notice of that name. Gives a function that ends this. */
  on<Name extends keyof SessionNotices>(name: Name, listener: (notice: SessionNotices[Name]) => void): () => void {
    return this.#listeners.add(name, listener);
  }

  /** The confirmed ticks so far. Its `toBytes` gives a gzipped file. */
  replay(options?: ReplayExcerpt): Replay {
    return this.#core.replay(options);
  }

  /** Tells the others and stops. The transport stays open, and the simulation and the replay can still be read. */
  close(): void {
    if (this.#core.isClosed) return;
    this.#core.isClosed = true;
    this.#core.timeline.ledger.cancelAll();
    this.#role.close();
  }
}
