import type { Game } from '../replay/game.js';
import { type Input, type InputSchema, readInput } from '../replay/inputs.js';
import { Replay } from '../replay/replay.js';
import { Simulation } from '../replay/simulation.js';
import { invalid, readBoolean, readChoice, readInteger, readNumber, readOptions } from '../world/input.js';
import type { Notify, SessionNotices } from './notices.js';
import { Peer } from './peer.js';
import type { SessionUpdate } from './rollback/event-ledger.js';
import { readSettings, type SessionOptions } from './settings.js';

/**
 * - `'connecting'`: the match has not started.
 * - `'running'`: it is being played or watched.
 * - `'waiting'`: play is held up by a peer who has been silent for a while.
 * - `'joining'`: this peer is catching up with a match that runs without it.
 * - `'refused'`: the only players found run something else; see the `'mismatch'` notice.
 * - `'desynced'` and `'closed'` are final.
 *
 * Later releases may add statuses.
 */
export type SessionStatus = 'connecting' | 'running' | 'waiting' | 'joining' | 'refused' | 'desynced' | 'closed';

/** A session's counts since it began. */
export interface SessionStats {
  /** How often it went back. */
  readonly rollbacks: number;
  /** How many ticks it then ran again. */
  readonly rerunTicks: number;
  /** ms to the farthest player who answers, and back. */
  readonly roundTrip: number;
  /** To all peers together, without the transport's own headers. */
  readonly bytesSent: number;
  /** From all peers together, likewise. */
  readonly bytesReceived: number;
  /** Packets that were damaged, oversized or of another match. */
  readonly rejectedPackets: number;
  /** Bytes of memory that the recording takes. */
  readonly recordedBytes: number;
}

const NOTICES = ['desync', 'mismatch', 'join', 'leave', 'resync'] as const;

/** Plays a game with other peers, in lockstep or with rollback. It reads no clock and opens no socket of its own. */
export class Session<State = unknown, Schema extends InputSchema = InputSchema, Config = unknown> {
  /** The game at the latest tick, predicted or not. It is to read: only the session steps and restores it. */
  readonly simulation: Simulation<State, Schema, Config>;

  readonly #peer: Peer;
  readonly #listeners = new Set<{ name: string; listener: (notice: never) => void }>();
  /** Calls of listeners, which wait until an update's work is done. */
  readonly #calls: (() => void)[] = [];
  #isClosed = false;
  #hasReported = false;

  /** Runs the game's `setup`. Nothing is sent until the first `update`. */
  constructor(game: Game<State, Schema, Config>, options: SessionOptions<Config>) {
    const settings = readSettings(options);
    const { seed, players, config, checked } = options;
    this.simulation = new Simulation(game, { seed, players, config, checked });
    const { tickRate } = this.simulation.world;
    this.#peer = new Peer(this.simulation as Simulation, { ...settings, tickRate }, this.#notify);
  }

  /** Where the session stands. */
  get status(): SessionStatus {
    if (this.#isClosed) return 'closed';
    if (this.#peer.diagnosis) return 'desynced';
    const { membership, follower, endpoint, log, timeSync, settings } = this.#peer.parts;
    if (membership.roster && membership.hasStarted) return membership.isHeldUp(timeSync.now) ? 'waiting' : 'running';
    const hasMatch = log.known > 0 || (follower.host?.status?.known ?? 0) > 0;
    if (!hasMatch) return endpoint.isRefused ? 'refused' : 'connecting';
    if (!settings.isSpectator || follower.download) return 'joining';
    return follower.host ? 'running' : 'waiting';
  }

  /** The last tick that has been run with everyone's real input. */
  get confirmedTick(): number {
    return this.#peer.parts.timeline.confirmed;
  }

  /** What `simulation.hash()` was at `confirmedTick`. */
  get confirmedHash(): string {
    return this.#peer.parts.timeline.confirmedHash;
  }

  /** From 0 to 1: how far the time of the last update lies toward the next tick. Pass it to `world.readPoses`. */
  get alpha(): number {
    return this.#peer.parts.timeSync.alpha;
  }

  /** A copy of the counts. */
  get stats(): SessionStats {
    const { timeline, endpoint, links, timeSync } = this.#peer.parts;
    const { rollbacks, rerunTicks, recording } = timeline;
    const roundTrip = Math.max(0, ...links.map((link) => (link.isTwoWay(timeSync.now) ? link.roundTrip : 0)));
    return { rollbacks, rerunTicks, roundTrip, ...endpoint.counts, recordedBytes: recording.size };
  }

  /**
   * Call it once a frame. It receives, runs the ticks that are due, sends, and calls the listeners.
   * @param nowMs The time in ms, on any steady clock.
   * @param input The local player's controls as they are now. Whatever is left out is neutral.
   */
  update(nowMs: number, input: Partial<Input<Schema>> = {}): SessionUpdate {
    const peer = this.#peer;
    this.simulation.assertIdle('session');
    const time = readNumber('nowMs', nowMs);
    const codes = peer.codec.toCodes(readInput('input', this.simulation.game.input, input ?? {}));
    if (!this.#isClosed) peer.update(time, codes);
    const findings = this.#hasReported ? undefined : peer.findings();
    if (findings) {
      this.#hasReported = true;
      this.#notify('desync', { ...findings, replay: this.replay() });
    }
    while (this.#calls.length > 0) this.#calls.shift()?.();
    return peer.parts.timeline.ledger.take();
  }

  /** Has `update` call the listener for each notice of that name. Gives a function that ends this. */
  on<Name extends keyof SessionNotices>(name: Name, listener: (notice: SessionNotices[Name]) => void): () => void {
    readChoice('name', name, NOTICES);
    if (typeof listener !== 'function') throw invalid('listener', listener, 'a function');
    const entry = { name, listener };
    this.#listeners.add(entry);
    return () => void this.#listeners.delete(entry);
  }

  /** The confirmed ticks so far. Its `toBytes` gives a gzipped file. */
  replay(
    options: {
      /** To give only the last so many ticks, at a cost that does not grow with the match. Default: all of them. */
      readonly lastTicks?: number;
      /** Whether to keep the calls. Without them the replay is small, but needs its game. Default true. */
      readonly calls?: boolean;
    } = {},
  ): Replay {
    const { lastTicks = Number.MAX_SAFE_INTEGER, calls = true } = readOptions('options', options, [
      'lastTicks',
      'calls',
    ]);
    const extract = {
      lastTicks: readInteger('lastTicks', lastTicks, 0, Number.MAX_SAFE_INTEGER),
      calls: readBoolean('calls', calls),
    };
    return Replay.parse(this.#peer.parts.timeline.replayBytes(extract));
  }

  /** Tells the others and stops. The transport stays open, and the simulation and the replay can still be read. */
  close(): void {
    if (this.#isClosed) return;
    this.#isClosed = true;
    this.#peer.close();
  }

  readonly #notify: Notify = (name, notice) => {
    for (const entry of this.#listeners)
      if (entry.name === name) this.#calls.push(() => entry.listener(notice as never));
  };
}
