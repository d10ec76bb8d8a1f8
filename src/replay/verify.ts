import { describe } from '../errors.js';
import type { RawDifference } from '../state/diff.js';
import { SIMULATION_REVISION } from '../state/versions.js';
import { hostOf } from '../world/host.js';
import { blame, compareKeyframe, findFields, isTickFailure } from './diagnosis.js';
import type { ReplayHeader } from './format.js';
import { describeGame, type Game, isSameGame } from './game.js';
import { isSameData } from './plain-data.js';
import { type DivergenceCause, type Mismatch, Playback } from './playback.js';
import type { Entry } from './reader.js';

/** The outcome of `replay.verify`. */
export interface Verification {
  /** Whether `status` is `'ok'`. */
  readonly ok: boolean;
  /** Later releases may add statuses. */
  readonly status: 'ok' | 'diverged' | 'other-revision' | 'other-game';
  /** How many ticks were run again and agreed. */
  readonly ticks: number;
  /** If it diverged, the first tick that differs. */
  readonly tick?: number;
  /** If it diverged, what differed. */
  readonly cause?: DivergenceCause;
  /** If it diverged, the fields that differ, where the replay holds enough to tell. `a` is as recorded. */
  readonly differences?: readonly RawDifference[];
  /** The tick of `differences`: `tick` itself, or that of the next keyframe. */
  readonly differencesTick?: number;
  /** Whether the file ends before its closing line. The ticks that it holds are still checked. */
  readonly cutShort: boolean;
  /** The outcome, for people. */
  readonly message: string;
}

export type Outcome = Omit<Verification, 'ok' | 'cutShort'>;

/** Why this release cannot reproduce the replay, if it cannot. */
export function explainOtherRevision({ simulationRevision, packageVersion }: ReplayHeader): string | undefined {
  if (simulationRevision === SIMULATION_REVISION) return undefined;
  const release = /^[\w.+-]{1,40}$/.test(packageVersion) ? packageVersion : describe(packageVersion);
  const revisions = `simulation revision ${simulationRevision}, and this release has ${SIMULATION_REVISION}`;
  return `The replay was recorded under ${revisions}. cairn-physics@${release} reproduces it.`;
}

/** Why the game is not the replay's, if it is not. */
export function explainOtherGame({ game: recorded }: ReplayHeader, game: Required<Game>): string | undefined {
  if (!recorded) return `The replay is of a bare world, not of the game ${describeGame(game)}.`;
  if (!isSameGame(recorded, game)) return `The replay is of ${describeGame(recorded)}, not of ${describeGame(game)}.`;
  if (isSameData(recorded.input, game.input)) return undefined;
  return `The replay is of ${describeGame(recorded)} with other controls than this game has.`;
}

/** `entries` reads the replay from its start each time it is called. */
export function verifyEntries(
  entries: () => Iterable<Entry>,
  game: Game | undefined,
  checked: boolean,
  onTick?: (ticks: number) => void,
): Outcome {
  let playback: Playback | undefined;
  let ticks = 0;
  for (const entry of entries()) {
    let mismatch: Mismatch | undefined;
    try {
      if (entry.kind === 'start') {
        playback = new Playback(entry, game, checked);
        hostOf(playback.world).revivesHandles = false;
      }
      playback?.play(entry);
      mismatch = playback && (playback.compare(entry) ?? compareKeyframe(playback, entry));
    } catch (error) {
      if (!isTickFailure(error)) throw error;
      mismatch = { cause: 'error', detail: error.message };
    }
    if (mismatch) {
      const { cause, detail } = mismatch;
      const fields = playback && findFields(playback, entry, mismatch, entries);
      const message = `Diverged at tick ${entry.tick} (line ${entry.line}). ${blame(cause, entry, game)} ${detail}`;
      return { status: 'diverged', ticks, tick: entry.tick, cause, ...fields, message };
    }
    if (entry.kind !== 'tick') continue;
    ticks++;
    onTick?.(ticks);
  }
  return { status: 'ok', ticks, message: `${ticks} ${ticks === 1 ? 'tick agrees' : 'ticks agree'}.` };
}
