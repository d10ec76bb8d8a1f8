import type { ActionSchema } from '../replay/actions.js';
import type { Game } from '../replay/game.js';
import type { InputSchema } from '../replay/inputs.js';
import type { Replay } from '../replay/replay.js';
import { Simulation } from '../replay/simulation.js';
import { readInteger, readNumber } from '../world/input.js';
import { Core, type ReplayExcerpt } from './core.js';
import { Referee } from './hosted/referee.js';
import { type HostNotices, Listeners, type PeerInfo, type SessionStats } from './notices.js';
import type { SessionUpdate } from './rollback/event-ledger.js';
import { type HostOptions, readHostSettings } from './settings.js';
import { ADDRESSES } from './transport/transport.js';

/**
 * Owns a match: it keeps the clock, fills in input that is late, and runs each tick once and for all. It reads no clock
 * and opens no socket of its own, so it runs on a server or in a page.
 */
export class Host<
  State = unknown,
  Schema extends InputSchema = InputSchema,
  Config = unknown,
  Actions extends ActionSchema = ActionSchema,
> {
  /** The game at the latest tick, which is final. It is to read: only the host steps it. */
  readonly simulation: Simulation<State, Schema, Config, Actions>;

  readonly #core: Core;
  readonly #referee: Referee;
  readonly #listeners = new Listeners(['desync', 'mismatch', 'join', 'leave']);

  /** Runs the game's `setup`. Nothing is sent until the first `update`. */
  constructor(game: Game<State, Schema, Config, Actions>, options: HostOptions<Config>) {
    const settings = readHostSettings(options);
    const { seed, players, config, checked } = options;
    this.simulation = new Simulation(game, { seed, players, config, checked });
    this.#core = new Core(this.simulation as Simulation, settings, this.#listeners.notify);
    this.#referee = new Referee(this.#core);
  }

  /** It is `'connecting'` until all players have come, or `startTimeout` has passed. */
  get status(): 'connecting' | 'running' | 'closed' {
    return this.#core.isClosed ? 'closed' : this.#referee.hasStarted ? 'running' : 'connecting';
  }

  /** One for each slot, in order. */
  get peers(): readonly PeerInfo[] {
    return this.#referee.peers;
  }

  /** A copy of the counts. */
  get stats(): SessionStats {
    return this.#core.stats;
  }

  /**
   * Call it at least once a tick. It receives, runs the ticks that are due, sends, and calls the listeners.
   * @param nowMs The time in ms, on any steady clock.
   * @returns The events of those ticks.
   */
  update(nowMs: number): Pick<SessionUpdate, 'events'> {
    const core = this.#core;
    this.simulation.assertIdle('host');
    const time = readNumber('nowMs', nowMs);
    for (const report of core.isClosed ? [] : this.#referee.update(time)) this.#listeners.notify('desync', report);
    this.#listeners.call();
    return { events: core.timeline.ledger.take().confirmed };
  }

  /** Has `update` call the listener for each notice of that name. Gives a function that ends this. */
  on<Name extends keyof HostNotices>(name: Name, listener: (notice: HostNotices[Name]) => void): () => void {
    return this.#listeners.add(name, listener);
  }

  /** The record of the match so far. Its `toBytes` gives a gzipped file. */
  replay(options?: ReplayExcerpt): Replay {
    return this.#core.replay(options);
  }

  /** Keeps a player, or a spectator's address, out from the next tick on, even after a reload. */
  kick(player: number): void {
    this.#referee.setKicked(readInteger('player', player, 0, ADDRESSES - 1), true);
  }

  /** Opens a slot again after `kick`. */
  admit(player: number): void {
    this.#referee.setKicked(readInteger('player', player, 0, ADDRESSES - 1), false);
  }

  /** Ends the match, and tells the sessions. The transport stays open, and the simulation and the replay can still be read. */
  close(): void {
    if (this.#core.isClosed) return;
    this.#core.isClosed = true;
    this.#referee.close();
  }
}
