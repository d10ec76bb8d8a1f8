import { strToU8 } from 'fflate';
import { CairnError } from '../errors.js';
import { decodeSnapshot } from '../state/snapshot.js';
import { invalid, readBoolean, readInteger, readOptions } from '../world/input.js';
import type { World } from '../world/world.js';
import type { ActionSchema } from './actions.js';
import { damagedReplay, type ReplayHeader } from './format.js';
import { type Game, readGame } from './game.js';
import { joinBytes, lookForDamage } from './gzip.js';
import type { InputSchema } from './inputs.js';
import { atLine, type Entry, holdsSnapshot, readEntries, type StartEntry, snapshotIn } from './reader.js';
import { Cursor, type Playback } from './run/playback.js';
import { Rerun } from './run/rerun.js';
import { explainOtherRevision, OWN_REVISION, type Revision } from './run/revision.js';
import { addRestore, findSpan, type Restore, type Span } from './run/seek.js';
import { explainOtherGame, type Verification, verifyReplay } from './run/verify.js';
import type { Simulation } from './simulation.js';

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

/** Options of `replay.play`. */
interface PlayOptions<Rules> extends SeekOptions<Rules> {
  /** The tick at which the playback stands before its first step. Default: the replay's first. */
  readonly from?: number;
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

  /** @internal The engine that runs it. */
  readonly revision: Revision;

  readonly #source: ByteSource;
  readonly #survey: Survey;

  private constructor(source: ByteSource, survey: Survey, revision: Revision) {
    const { start, last, counts } = survey;
    this.#source = source;
    this.#survey = survey;
    this.revision = revision;
    this.header = start.header;
    this.startTick = start.tick;
    this.endTick = last.tick;
    this.ticks = counts.tick;
    this.restores = counts.restore + counts.rewind;
    this.keyframes = survey.keyframes;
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
      return new Replay(source, survey(source), OWN_REVISION);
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
    return verifyReplay(this, game, checked, onProgress);
  }

  /** A new world just after `tick`, from the logged commands. It compares no hashes: `verify` does that. */
  seek(tick: number, options?: SeekOptions<undefined>): World;
  /** A new simulation just after `tick`, from the players' inputs. It compares no hashes: `verify` does that. */
  seek<State, Schema extends InputSchema, Config, Actions extends ActionSchema = ActionSchema>(
    tick: number,
    options: SeekOptions<Game<State, Schema, Config, Actions>> & Record<'game', object>,
  ): Simulation<State, Schema, Config, Actions>;
  seek(tick: number, options: object = {}): World | Simulation {
    const { game, checked } = readPlayOptions(options);
    const span = this.#spanTo('tick', tick);
    // A stored snapshot opens under any revision; steps from it would not be the recorded ones.
    const isStored = span.from.line === span.to;
    const rerun = this.#rerunFrom(span.from, game, checked, !isStored);
    if (isStored) return rerun.subject;
    for (const entry of this.entries()) {
      if (entry.line > span.from.line) rerun.play(entry);
      if (entry.line === span.to) break;
    }
    return rerun.subject;
  }

  /** Starts a playback of the logged commands, which shows the ticks that `seek` reaches, one by one. */
  play(options?: PlayOptions<undefined>): Playback<undefined>;
  /** Starts a playback of the players' inputs through the game. Like `seek`, it compares no hashes. */
  play<State, Schema extends InputSchema, Config, Actions extends ActionSchema = ActionSchema>(
    options: PlayOptions<Game<State, Schema, Config, Actions>> & Record<'game', object>,
  ): Playback<Simulation<State, Schema, Config, Actions>, Schema, Actions>;
  play(options: PlayOptions<Game | undefined> = {}): Playback {
    const { game, checked } = readPlayOptions(options, 'from');
    const { lasting } = this.#survey;
    const { from: tick = Math.min(this.startTick, lasting[0]?.tick ?? this.startTick) } = options;
    const { from, to } = this.#spanTo('from', tick);
    const rerun = this.#rerunFrom(from, game, checked, true);
    return new Cursor(rerun, this.header.game, this.entries(), lasting, from.line, { line: to, tick });
  }

  /** A copy of the file's bytes, gzipped if they were when it was opened. */
  toBytes(): Uint8Array {
    return joinBytes([...this.#source()]);
  }

  /** @internal */
  entries(): Iterable<Entry> {
    return readEntries(this.#source());
  }

  /** @internal The same replay on another engine. */
  on(revision: Revision): Replay {
    return new Replay(this.#source, this.#survey, revision);
  }

  /** `from` holds a snapshot. */
  #rerunFrom(from: Entry, game: Required<Game> | undefined, checked: boolean, playsOn: boolean): Rerun {
    const otherGame = game && explainOtherGame(this.header, game);
    if (otherGame) throw new CairnError('other-game', otherGame);
    const otherRevision = playsOn && explainOtherRevision(this.header, this.revision);
    if (otherRevision) throw new CairnError('unsupported-version', otherRevision);
    const { line } = from;
    const snapshot = snapshotIn(from) as Uint8Array;
    const rerun = new Rerun(this.revision, { ...this.#survey.start, line, snapshot, fromSetup: false }, game, checked);
    const { tick: reached } = rerun.world;
    if (reached !== from.tick) throw damagedReplay(`line ${line} is of tick ${from.tick}, but holds tick ${reached}`);
    // Recent states are kept only from a restore on, and later lines may point at them.
    if (playsOn && this.restores > 0) rerun.play({ ...from, kind: 'restore', snapshot });
    return rerun;
  }

  #spanTo(field: string, given: unknown): Span {
    const tick = readInteger(field, given, 0, Number.MAX_SAFE_INTEGER);
    const span = findSpan(this.entries(), tick, this.restores > 0);
    if (span) return span;
    const range = `from ${this.startTick} to ${this.endTick}`;
    const expected =
      this.restores === 0 ? range : `one that the replay reaches and no restore undoes (it runs ${range})`;
    throw new CairnError('out-of-range', `${field} must be ${expected}, but is ${tick}.`);
  }
}

/** What one pass through a replay finds. */
interface Survey {
  readonly start: StartEntry;
  readonly last: Entry;
  readonly counts: Readonly<Record<Entry['kind'], number>>;
  readonly keyframes: number;
  /** The restores that no later one undoes. */
  readonly lasting: readonly Restore[];
}

function survey(source: ByteSource): Survey {
  const counts = { start: 0, tick: 0, restore: 0, rewind: 0, end: 0 };
  const lasting: Restore[] = [];
  let keyframes = 0;
  let start: Entry | undefined;
  let last: Entry | undefined;
  for (const entry of readEntries(source())) {
    // A short line can restore a large world from pages, so those are left until they are played.
    if (entry.kind === 'start' || (entry.kind === 'restore' && !entry.isPaged))
      atLine(entry.line, () => decodeSnapshot(entry.snapshot));
    if (entry.kind === 'tick' && holdsSnapshot(entry)) keyframes++;
    if (entry.kind === 'restore' || entry.kind === 'rewind') addRestore(lasting, entry);
    counts[entry.kind]++;
    start ??= entry;
    last = entry;
  }
  if (start?.kind !== 'start' || !last) throw damagedReplay('it has no header');
  return { start, last, counts, keyframes, lasting };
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
