// Reads a replay's records and checks their order. What a tick claims (commands, inputs, hashes) is left unchecked
// here: a wrong claim is a divergence at that tick, which playback finds, and not an unreadable file.
import { CairnError } from '../errors.js';
import { fromBase64 } from '../state/base64.js';
import { isSnapshot } from '../state/snapshot.js';
import { FORMAT_VERSION } from '../state/versions.js';
import { invalid, readBoolean, readInteger, readNumber } from '../world/input.js';
import { readActionSchema } from './actions.js';
import { Dictionary, readDefinitions } from './encoding/dictionary.js';
import { TickPacker } from './encoding/packed-ticks.js';
import { assembleSnapshot } from './encoding/pages.js';
import { type Fields, readRecords } from './encoding/records.js';
import { resolveShapes } from './encoding/shapes.js';
import { damagedReplay, RECENT_STATES, type ReplayHeader } from './format.js';
import { readIdentity } from './game.js';
import { unpack } from './gzip.js';
import { MAX_PLAYERS, readSchema } from './inputs.js';
import { copyConfig, isRecord } from './plain-data.js';
import { readTextLines } from './text-lines.js';

interface Claims {
  /** The number of its first line in the file. */
  readonly line: number;
  /** The world's tick once the line is played. */
  readonly tick: number;
  readonly hash: unknown;
  readonly stateHash: unknown;
}

export type StartEntry = Claims & { kind: 'start'; header: ReplayHeader; fromSetup: boolean; snapshot: Uint8Array };

/** `commands` is undefined in a replay without calls. A snapshot that is stored as pages is put together when it is read. */
export type Entry =
  | StartEntry
  | (Claims & { kind: 'tick'; commands: unknown; inputs: unknown; actions: unknown; keyframe?: () => Uint8Array })
  | (Claims & { kind: 'restore'; snapshot: Uint8Array; isPaged?: boolean })
  | (Claims & { kind: 'rewind'; back: number })
  | (Claims & { kind: 'end'; commands: unknown });

const LAST_TICK = Number.MAX_SAFE_INTEGER;

/** Starts with a 'start' entry, and ends with an 'end' entry unless the replay is cut short. */
export function* readEntries(chunks: Iterable<Uint8Array>): Generator<Entry> {
  const reader = new EntryReader();
  let previous: Entry | undefined;
  let recentStates = 0;
  for (const { line, fields } of readRecords(readTextLines(unpack(chunks)))) {
    const entry = atLine(line, () => reader.read(fields, line, previous?.tick));
    if (entry.kind === 'rewind' && entry.back > recentStates) {
      throw damagedReplay(`line ${line} restores a state that the replay does not hold`);
    }
    if (entry.kind === 'restore') recentStates = 1;
    else if (recentStates > 0) recentStates++;
    previous = entry;
    yield entry;
  }
}

/** Reports a bad value as a fault of the replay, and says where it is. */
export function atLine<Result>(line: number, read: () => Result): Result {
  try {
    return read();
  } catch (error) {
    if (!(error instanceof CairnError) || error.code === 'unsupported-version') throw error;
    // It may come from a part that is read late, and has said where it is.
    if (error.message.startsWith('The replay cannot be read')) throw error;
    throw new CairnError('invalid-replay', `The replay cannot be read at line ${line}: ${error.message}`);
  }
}

export function holdsSnapshot(entry: Entry): boolean {
  return 'snapshot' in entry || (entry.kind === 'tick' && entry.keyframe !== undefined);
}

/** The state once the entry is played, if its line holds that. A keyframe is unpacked only here, as few are needed. */
export function snapshotIn(entry: Entry): Uint8Array | undefined {
  if ('snapshot' in entry) return entry.snapshot;
  if (entry.kind !== 'tick' || entry.keyframe === undefined) return undefined;
  return atLine(entry.line, entry.keyframe);
}

/** Keeps what a record needs of those before it. */
class EntryReader {
  private readonly dictionary = new Dictionary();
  /** Only in a replay without calls. */
  private packer: TickPacker | undefined;

  read(fields: Fields, line: number, tickBefore: number | undefined): Entry {
    // A later format may define things in another way, and must be refused as that.
    const header = tickBefore === undefined ? readHeader(fields) : undefined;
    for (const definition of readDefinitions(fields.define)) this.dictionary.apply(definition);
    return header ? this.start(fields, line, header) : this.next(fields, line, tickBefore as number);
  }

  private start(fields: Fields, line: number, header: ReplayHeader): StartEntry {
    if (header.game && !header.calls) this.packer = new TickPacker(header.game.input, header.game.players);
    const tick = readInteger('start', fields.start, 0, LAST_TICK);
    const { hash, stateHash } = fields;
    const fromSetup = fields.fromSetup === true;
    return this.withSnapshot(
      { kind: 'start' as const, line, tick, hash, stateHash, header, fromSetup },
      fields.snapshot,
    );
  }

  private next(fields: Fields, line: number, tickBefore: number): Entry {
    const { hash, stateHash, inputs, actions, commands: logged = [] } = fields;
    const { packer } = this;
    const claims = { line, hash, stateHash };
    const commands = packer ? undefined : resolveShapes(logged, this.dictionary.current);
    if ('tick' in fields || 'packed' in fields) {
      const tick = tickBefore + 1;
      const keyframe = fields.keyframe === undefined ? undefined : this.stateOf('keyframe', fields.keyframe);
      if (packer) return { kind: 'tick', tick, line, commands, actions, keyframe, ...packer.unpack(fields.packed) };
      if (fields.tick !== tick) throw invalid('tick', fields.tick, `${tick}, which follows ${tickBefore}`);
      return { kind: 'tick', tick, commands, inputs, actions, keyframe, ...claims };
    }
    if ('restore' in fields) {
      const tick = readInteger('restore', fields.restore, 0, LAST_TICK);
      if ('back' in fields)
        return { kind: 'rewind', tick, back: readInteger('back', fields.back, 1, RECENT_STATES), ...claims };
      return this.withSnapshot(
        { kind: 'restore' as const, tick, isPaged: isRecord(fields.snapshot), ...claims },
        fields.snapshot,
      );
    }
    if ('end' in fields) {
      if (fields.end !== tickBefore) throw invalid('end', fields.end, `${tickBefore}, the last tick`);
      return { kind: 'end', tick: tickBefore, commands, ...claims };
    }
    throw new CairnError('invalid-replay', 'it has none of the keys tick, packed, restore and end.');
  }

  private withSnapshot<Rest extends Claims>(rest: Rest, value: unknown): Rest & { snapshot: Uint8Array } {
    const read = this.stateOf('snapshot', value);
    let snapshot = isRecord(value) ? undefined : read();
    return {
      ...rest,
      get snapshot() {
        snapshot ??= atLine(rest.line, read);
        return snapshot;
      },
    };
  }

  /** A state is either a whole snapshot, or the checksum of the pages that are defined at this point. */
  private stateOf(field: string, value: unknown): () => Uint8Array {
    if (!isRecord(value)) return () => readSnapshot(field, value);
    const definitions = this.dictionary.view();
    return () => assembleSnapshot(definitions(), readText(`${field}.checksum`, value.checksum));
  }
}

function readHeader(fields: Fields): ReplayHeader {
  const formatVersion = readInteger('formatVersion', fields.formatVersion, 1, Number.MAX_SAFE_INTEGER);
  if (formatVersion > FORMAT_VERSION) {
    const versions = `format version ${formatVersion}, and this release reads up to ${FORMAT_VERSION}`;
    throw new CairnError('unsupported-version', `The replay has ${versions}. Update cairn-physics.`);
  }
  const calls = fields.calls === undefined || readBoolean('calls', fields.calls);
  if (!calls && fields.game === null) throw invalid('calls', calls, 'true in the replay of a bare world');
  return Object.freeze({
    formatVersion,
    simulationRevision: readInteger('simulationRevision', fields.simulationRevision, 0, Number.MAX_SAFE_INTEGER),
    packageVersion: readText('packageVersion', fields.packageVersion),
    tickRate: readNumber('tickRate', fields.tickRate, 1),
    game: fields.game === null ? null : readRecordedGame(fields.game),
    config: copyConfig(fields.config),
    calls,
  });
}

function readRecordedGame(game: unknown): ReplayHeader['game'] {
  if (!isRecord(game)) throw invalid('game', game, 'an object or null');
  return Object.freeze({
    ...readIdentity(game),
    input: readSchema('game.input', game.input),
    ...(game.actions !== undefined && { actions: readActionSchema('game.actions', game.actions) }),
    players: readInteger('game.players', game.players, 1, MAX_PLAYERS),
    seed: readText('game.seed', game.seed),
  });
}

function readText(field: string, value: unknown): string {
  if (typeof value !== 'string') throw invalid(field, value, 'a string');
  return value;
}

function readSnapshot(field: string, value: unknown): Uint8Array {
  const bytes = typeof value === 'string' ? fromBase64(value) : undefined;
  if (!bytes || !isSnapshot(bytes)) throw invalid(field, value, 'a snapshot in base64');
  return bytes;
}
