// The lines of a replay, as they are written. docs/replay-format.md is the reference.
import { CairnError } from '../errors.js';
import { checkJsonLimits } from '../state/json-limits.js';
import type { Command } from '../world/commands.js';
import type { InputSchema, TickInputs } from './inputs.js';

/** Of a line in characters, which are bytes as the writer writes them, and of the whole text. */
export const MAX_LINE_LENGTH = 128 * 0x10_0000;
export const MAX_TEXT_BYTES = 8 * 0x4000_0000;
/** How many states back a restore line may point in place of holding a snapshot. */
export const RECENT_STATES = 32;

/** What a replay says about itself. */
export interface ReplayHeader {
  /** The layout of the file. */
  readonly formatVersion: number;
  /** Only a release of this simulation revision reproduces the replay. */
  readonly simulationRevision: number;
  /** The release that recorded it. */
  readonly packageVersion: string;
  /** Ticks a second. */
  readonly tickRate: number;
  /** The game and its match; `null` for the recording of a bare world. */
  readonly game: {
    /** The game's `name`. */
    readonly name: string;
    /** The game's `version`. */
    readonly version: number | string;
    /** The game's controls. */
    readonly input: InputSchema;
    /** The number of player slots. */
    readonly players: number;
    /** The simulation's seed. */
    readonly seed: string;
  } | null;
  /** The simulation's `config`, if it had one. */
  readonly config?: unknown;
}

export interface Hashes {
  readonly hash: string;
  readonly stateHash?: string;
}

export type WrittenLine = Hashes &
  (
    | (ReplayHeader & { cairn: 'replay'; start: number; fromSetup?: boolean; snapshot: string })
    | { tick: number; commands: readonly Command[]; inputs?: TickInputs; keyframe?: string }
    | { restore: number; snapshot: string }
    | { restore: number; back: number }
    | { end: number; commands: readonly Command[] }
  );

/** Pure ASCII, so that an editor's choice of code page cannot change what it means. */
export function encodeLine(line: WrittenLine): string {
  const text = escapeNonAscii(JSON.stringify(line));
  if (text.length > MAX_LINE_LENGTH) throw lineTooLong();
  checkJsonLimits('A line of the replay', text);
  return `${text}\n`;
}

function escapeNonAscii(json: string): string {
  return json.replace(/[\u007f-\uffff]/g, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

export function textTooLarge(): CairnError {
  return new CairnError('limit-exceeded', `A replay may be at most ${MAX_TEXT_BYTES / 0x4000_0000} GiB, unpacked.`);
}

export function lineTooLong(): CairnError {
  return new CairnError('limit-exceeded', `A line of a replay may be at most ${MAX_LINE_LENGTH / 0x10_0000} MiB long.`);
}

export function damagedReplay(cause: string): CairnError {
  return new CairnError('invalid-replay', `The replay cannot be read: ${cause}.`);
}
