// Reads a replay's lines and checks their order. What a tick claims (commands, inputs, hashes) is left unchecked
// here: a wrong claim is a divergence at that tick, which playback finds, and not an unreadable file.
import { CairnError } from '../errors.js';
import { fromBase64 } from '../state/base64.js';
import { checkJsonLimits } from '../state/json-limits.js';
import { isSnapshot } from '../state/snapshot.js';
import { FORMAT_VERSION } from '../state/versions.js';
import { invalid, readInteger, readNumber } from '../world/input.js';
import { damagedReplay, RECENT_STATES, type ReplayHeader } from './format.js';
import { readIdentity } from './game.js';
import { unpack } from './gzip.js';
import { MAX_PLAYERS, readSchema } from './inputs.js';
import { copyConfig, isRecord } from './plain-data.js';
import { readTextLines } from './text-lines.js';

interface Claims {
  /** The number of the line in the file. */
  readonly line: number;
  /** The world's tick once the line is played. */
  readonly tick: number;
  readonly hash: unknown;
  readonly stateHash: unknown;
}

export type StartEntry = Claims & { kind: 'start'; header: ReplayHeader; fromSetup: boolean; snapshot: Uint8Array };

export type Entry =
  | StartEntry
  | (Claims & { kind: 'tick'; commands: unknown; inputs: unknown; keyframe?: unknown })
  | (Claims & { kind: 'restore'; snapshot: Uint8Array })
  | (Claims & { kind: 'rewind'; back: number })
  | (Claims & { kind: 'end'; commands: unknown });

type Fields = Record<string, unknown>;

const LAST_TICK = Number.MAX_SAFE_INTEGER;

/** Starts with a 'start' entry, and ends with an 'end' entry unless the replay is cut short. */
export function* readEntries(chunks: Iterable<Uint8Array>): Generator<Entry> {
  let previous: Entry | undefined;
  let brokenLine: number | undefined;
  let recentStates = 0;
  for (const { number, text } of readTextLines(unpack(chunks))) {
    if (brokenLine !== undefined) throw notAnObject(brokenLine);
    if (previous?.kind === 'end') throw damagedReplay(`line ${number} comes after the closing line`);
    const openBrackets = checkJsonLimits(`Line ${number} of the replay`, text);
    const fields = parseObject(text);
    if (!previous && fields?.cairn !== 'replay') throw notAReplay(text);
    if (!fields) {
      if (text.startsWith('{') && openBrackets <= 0) throw notAnObject(number);
      // If it is the last, this is where the file was cut.
      brokenLine = number;
      continue;
    }
    const entry = atLine(number, () =>
      previous ? readEntry(fields, number, previous.tick) : readStart(fields, number),
    );
    if (entry.kind === 'rewind' && entry.back > recentStates) {
      throw damagedReplay(`line ${number} restores a state that the replay does not hold`);
    }
    if (entry.kind === 'restore') recentStates = 1;
    else if (recentStates > 0) recentStates++;
    previous = entry;
    yield entry;
  }
  if (!previous) throw damagedReplay('it is empty, or cut short before its header');
}

function parseObject(text: string): Fields | undefined {
  try {
    const value: unknown = JSON.parse(text);
    return isRecord(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

function notAnObject(line: number): CairnError {
  return damagedReplay(`line ${line} is not a JSON object`);
}

function notAReplay(firstLine: string): CairnError {
  if (firstLine.startsWith('CAIRNSNP')) return damagedReplay('it is a snapshot, not a replay');
  if (['{\0', '\0{'].includes(firstLine.slice(0, 2)))
    return damagedReplay('it is UTF-16 with no byte-order mark. Save it as UTF-8');
  if (firstLine.startsWith('{"cairn"')) return damagedReplay('its header is cut short or damaged');
  if (firstLine === '{' || firstLine === '[')
    return damagedReplay('it must be JSON Lines, with one object on each line');
  return damagedReplay('its first line is not the header of a cairn replay');
}

/** Reports a bad value as a fault of the replay, and says where it is. */
export function atLine<Result>(line: number, read: () => Result): Result {
  try {
    return read();
  } catch (error) {
    if (!(error instanceof CairnError) || error.code === 'unsupported-version') throw error;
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
  return atLine(entry.line, () => readSnapshot('keyframe', entry.keyframe));
}

function readEntry(fields: Fields, line: number, tickBefore: number): Entry {
  const { hash, stateHash, commands = [], inputs, keyframe } = fields;
  const claims = { line, hash, stateHash };
  if ('tick' in fields) {
    const tick = tickBefore + 1;
    if (fields.tick !== tick) throw invalid('tick', fields.tick, `${tick}, which follows ${tickBefore}`);
    return { kind: 'tick', tick, commands, inputs, keyframe, ...claims };
  }
  if ('restore' in fields) {
    const tick = readInteger('restore', fields.restore, 0, LAST_TICK);
    if ('back' in fields)
      return { kind: 'rewind', tick, back: readInteger('back', fields.back, 1, RECENT_STATES), ...claims };
    return { kind: 'restore', tick, snapshot: readSnapshot('snapshot', fields.snapshot), ...claims };
  }
  if ('end' in fields) {
    if (fields.end !== tickBefore) throw invalid('end', fields.end, `${tickBefore}, the last tick`);
    return { kind: 'end', tick: tickBefore, commands, ...claims };
  }
  throw new CairnError('invalid-replay', 'it has none of the keys tick, restore and end.');
}

function readStart(fields: Fields, line: number): StartEntry {
  const formatVersion = readInteger('formatVersion', fields.formatVersion, 1, Number.MAX_SAFE_INTEGER);
  if (formatVersion > FORMAT_VERSION) {
    const versions = `format version ${formatVersion}, and this release reads up to ${FORMAT_VERSION}`;
    throw new CairnError('unsupported-version', `The replay has ${versions}. Update cairn-physics.`);
  }
  const header: ReplayHeader = Object.freeze({
    formatVersion,
    simulationRevision: readInteger('simulationRevision', fields.simulationRevision, 0, Number.MAX_SAFE_INTEGER),
    packageVersion: readText('packageVersion', fields.packageVersion),
    tickRate: readNumber('tickRate', fields.tickRate, 1),
    game: fields.game === null ? null : readRecordedGame(fields.game),
    config: copyConfig(fields.config),
  });
  const tick = readInteger('start', fields.start, 0, LAST_TICK);
  const { hash, stateHash } = fields;
  const fromSetup = fields.fromSetup === true;
  const snapshot = readSnapshot('snapshot', fields.snapshot);
  return { kind: 'start', line, tick, hash, stateHash, header, fromSetup, snapshot };
}

function readRecordedGame(game: unknown): ReplayHeader['game'] {
  if (!isRecord(game)) throw invalid('game', game, 'an object or null');
  return Object.freeze({
    ...readIdentity(game),
    input: readSchema('game.input', game.input),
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
