import { strToU8 } from 'fflate';
import { CairnError } from '../errors.js';
import { decodeSnapshot } from '../state/snapshot.js';
import { invalid, readBoolean, readInteger, readOptions } from '../world/input.js';
import type { World } from '../world/world.js';
import { damagedReplay, type ReplayHeader } from './format.js';
import { type Game, readGame } from './game.js';
import { joinBytes, lookForDamage } from './gzip.js';
import type { InputSchema } from './inputs.js';
import { Playback } from './playback.js';
import { atLine, type Entry, holdsSnapshot, readEntries, type StartEntry, snapshotIn } from './reader.js';
import { findSpan, type Span } from './seek.js';
import type { Simulation } from './simulation.js';
import { explainOtherGame, explainOtherRevision, type Outcome, type Verification, verifyEntries } from './verify.js';

/** Options of `replay.seek`. */
interface SeekOptions<Rules> {
  /** Runs the players' inputs through this game's code. Default: run the logged commands, with no game code. */
  readonly game?: Rules;
  /** Turns on the world's overflow and invariant checks. Default false. */
  readonly checked?: boolean;
}

/** Options of `replay.verify`. */
export interface VerifyOptions extends SeekOptions<Game | undefined> {
  /** Called after each tick, with the number of ticks checked so far. Default none. */
  readonly onProgress?: (ticks: number) => void;
}

/** Gives a replay's bytes from the start, as often as it is called. */
type ByteSource = () => Iterable<Uint8Array>;

/** A recording, to check or to play. It keeps no ticks in memory: each use reads through the bytes again. */
export class Replay {
  /** The versions, the game and its config. */
  readonly header: ReplayHeader;
  /** The world's tick when the recording began. */
  readonly startTick: number;
  /** The world's tick when it ended. */
  readonly endTick: number;
  /** How many steps it holds, counting those that a restore undid. */
  readonly ticks: number;
  /** How many restores it holds. */
  readonly restores: number;
  /** How many keyframes it holds. */
  readonly keyframes: number;
  /** The last world hash that it logs. */
  readonly hash: string;
  /** Whether the file ends before its closing line. It is then good up to `endTick`. */
  readonly cutShort: boolean;

  readonly #source: ByteSource;
  readonly #start: StartEntry;

  private constructor(source: ByteSource) {
    const counts = { start: 0, tick: 0, restore: 0, rewind: 0, end: 0 };
    let keyframes = 0;
    let first: Entry | undefined;
    let last: Entry | undefined;
    for (const entry of readEntries(source())) {
      if ('snapshot' in entry) atLine(entry.line, () => decodeSnapshot(entry.snapshot));
      else if (holdsSnapshot(entry)) keyframes++;
      counts[entry.kind]++;
      first ??= entry;
      last = entry;
    }
    if (first?.kind !== 'start' || !last) throw damagedReplay('it has no header');
    this.#source = source;
    this.#start = first;
    this.header = first.header;
    this.startTick = first.tick;
    this.endTick = last.tick;
    this.ticks = counts.tick;
    this.restores = counts.restore + counts.rewind;
    this.keyframes = keyframes;
    this.hash = typeof last.hash === 'string' ? last.hash : '';
    this.cutShort = counts.end === 0;
  }

  /** Opens the contents of a replay file, gzipped or not. Throws a `CairnError` if it is malformed. */
  static parse(contents: Uint8Array | ArrayBuffer | string): Replay {
    const bytes = copyBytes(contents);
    return Replay.open(() => [bytes]);
  }

  /** @internal */
  static open(source: ByteSource): Replay {
    try {
      return new Replay(source);
    } catch (error) {
      if (error instanceof CairnError && error.code !== 'limit-exceeded') lookForDamage(source());
      throw error;
    }
  }

  /** Runs the recording again and compares every tick. */
  verify(options: VerifyOptions = {}): Verification {
    const { game, checked } = readPlayOptions(options, 'onProgress');
    const { onProgress } = options;
    if (onProgress !== undefined && typeof onProgress !== 'function') {
      throw invalid('onProgress', onProgress, 'a function');
    }
    const outcome = this.#refusal(game) ?? verifyEntries(() => this.entries(), game, checked, onProgress);
    const cut = this.cutShort ? ` The recording is cut short after tick ${this.endTick}.` : '';
    return { ok: outcome.status === 'ok', ...outcome, cutShort: this.cutShort, message: outcome.message + cut };
  }

  /** A new world just after `tick`, from the logged commands. It compares no hashes: `verify` does that. */
  seek(tick: number, options?: SeekOptions<undefined>): World;
  /** A new simulation just after `tick`, from the players' inputs. It compares no hashes: `verify` does that. */
  seek<State, Schema extends InputSchema, Config>(
    tick: number,
    options: SeekOptions<Game<State, Schema, Config>> & Record<'game', object>,
  ): Simulation<State, Schema, Config>;
  seek(tick: number, options: object = {}): World | Simulation {
    const { game, checked } = readPlayOptions(options);
    const { from, to } = this.#spanTo(readInteger('tick', tick, 0, Number.MAX_SAFE_INTEGER));
    const otherGame = game && explainOtherGame(this.header, game);
    if (otherGame) throw new CairnError('other-game', otherGame);
    // A stored snapshot opens under any revision; steps from it would not be the recorded ones.
    const otherRevision = explainOtherRevision(this.header);
    if (otherRevision && from.line !== to) throw new CairnError('unsupported-version', otherRevision);
    const { line } = from;
    const snapshot = snapshotIn(from) as Uint8Array;
    const playback = new Playback({ ...this.#start, line, snapshot, fromSetup: false }, game, checked);
    const { tick: reached } = playback.subject;
    if (reached !== from.tick) throw damagedReplay(`line ${line} is of tick ${from.tick}, but holds tick ${reached}`);
    if (line === to) return playback.subject;
    // Playback keeps recent states only from a restore on, and later lines may point at them.
    if (this.restores > 0) playback.play({ ...from, kind: 'restore', snapshot });
    for (const entry of this.entries()) {
      if (entry.line > line) playback.play(entry);
      if (entry.line === to) break;
    }
    return playback.subject;
  }

  /** A copy of the file's bytes, gzipped if they were when it was opened. */
  toBytes(): Uint8Array {
    return joinBytes([...this.#source()]);
  }

  /** @internal */
  entries(): Iterable<Entry> {
    return readEntries(this.#source());
  }

  #refusal(game: Required<Game> | undefined): Outcome | undefined {
    const otherRevision = explainOtherRevision(this.header);
    if (otherRevision) return { status: 'other-revision', ticks: 0, message: otherRevision };
    const otherGame = game && explainOtherGame(this.header, game);
    return otherGame ? { status: 'other-game', ticks: 0, message: otherGame } : undefined;
  }

  #spanTo(tick: number): Span {
    const span = findSpan(this.entries(), tick, this.restores > 0);
    if (span) return span;
    const range = `from ${this.startTick} to ${this.endTick}`;
    const expected =
      this.restores === 0 ? range : `one that the replay reaches and no restore undoes (it runs ${range})`;
    throw new CairnError('out-of-range', `tick must be ${expected}, but is ${tick}.`);
  }
}

function readPlayOptions(options: unknown, ...others: string[]): { game?: Required<Game>; checked: boolean } {
  const { game, checked = false } = readOptions('options', options, ['game', 'checked', ...others]);
  return { game: game === undefined ? undefined : readGame(game), checked: readBoolean('checked', checked) };
}

/** A copy, since the replay reads the bytes again after the caller may have changed them. */
function copyBytes(contents: unknown): Uint8Array {
  if (typeof contents === 'string') return strToU8(contents);
  // A tag test, unlike instanceof, also accepts values from another realm.
  const tag = Object.prototype.toString.call(contents);
  if (tag === '[object Uint8Array]') return new Uint8Array(contents as Uint8Array);
  if (tag === '[object ArrayBuffer]') return new Uint8Array((contents as ArrayBuffer).slice(0));
  throw invalid('contents', contents, 'a Uint8Array, an ArrayBuffer or a string');
}
