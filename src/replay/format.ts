// What the writer and the reader of a replay agree on. docs/replay-format.md is the reference.
import { CairnError } from '../errors.js';
import type { ActionSchema } from './actions.js';
import { describeGame } from './game.js';
import type { InputSchema } from './inputs.js';

/** Of a line in characters, which are bytes as the writer writes them, and of the whole text. */
export const MAX_LINE_LENGTH = 128 * 0x10_0000;
export const MAX_TEXT_BYTES = 8 * 0x4000_0000;
/** How many states back a restore line may point in place of holding a snapshot. */
export const RECENT_STATES = 32;
/** Hex digits of its `stateHash` that a packed tick keeps. */
export const SHORT_HASH_LENGTH = 4;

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
    /** The game's actions, if it has any. */
    readonly actions?: ActionSchema;
    /** The number of player slots. */
    readonly players: number;
    /** The simulation's seed. */
    readonly seed: string;
  } | null;
  /** The simulation's `config`, if it had one. */
  readonly config?: unknown;
  /** Whether it logs the calls made to the world. If not, it plays only through its game. */
  readonly calls: boolean;
}

export interface Hashes {
  readonly hash: string;
  readonly stateHash?: string;
}

/** Whether two state hashes agree, of which either may be that of a packed tick. */
export function isSameStateHash(a: unknown, b: unknown): boolean {
  if (typeof a !== 'string' || typeof b !== 'string') return a === b;
  return a === b || a.slice(0, SHORT_HASH_LENGTH) === b || a === b.slice(0, SHORT_HASH_LENGTH);
}

/** Why the replay cannot be played with no game, if it cannot. */
export function explainNoGame({ calls, game }: ReplayHeader): string | undefined {
  if (calls || !game) return undefined;
  const remedy = 'Pass it as { game }, or to the command as --game.';
  return `The replay holds inputs and no calls, so it needs its game, ${describeGame(game)}. ${remedy}`;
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
