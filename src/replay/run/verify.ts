import { describe } from '../../errors.js';
import type { RawDifference } from '../../state/diff.js';
import { explainNoGame, type ReplayHeader } from '../format.js';
import { describeGame, type Game, isSameGame } from '../game.js';
import { isSameData } from '../plain-data.js';
import type { Entry } from '../reader.js';
import { blame, compareKeyframe, findFields, isTickFailure } from './diagnosis.js';
import { Lineage } from './lineage.js';
import { type DivergenceCause, type Mismatch, Rerun } from './rerun.js';
import { explainOtherRevision, type Revision } from './revision.js';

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
  /**
   * Whether the game was run, and every tick follows from its `setup` and the inputs. It is false for a replay that
   * starts from a stored state, or restores one that the game had not reached, even if all its ticks agree.
   */
  readonly fromSetup: boolean;
  /** Whether the file ends before its closing line. The ticks that it holds are still checked. */
  readonly cutShort: boolean;
  /** The outcome, for people. */
  readonly message: string;
}

type Outcome = Omit<Verification, 'ok' | 'cutShort' | 'fromSetup'> & { readonly fromSetup?: boolean };

/** Why the game is not the replay's, if it is not. */
export function explainOtherGame({ game: recorded }: ReplayHeader, game: Required<Game>): string | undefined {
  if (!recorded) return `The replay is of a bare world, not of the game ${describeGame(game)}.`;
  if (!isSameGame(recorded, game)) return `The replay is of ${describeGame(recorded)}, not of ${describeGame(game)}.`;
  if (!isSameData(recorded.input, game.input))
    return `The replay is of ${describeGame(recorded)} with other controls than this game has.`;
  // A type that the game has gained since is in no tick, and does no harm.
  const changed = Object.entries(recorded.actions ?? {}).find(
    ([type, fields]) => !isSameData(fields, game.actions[type]),
  );
  return (
    changed &&
    `The replay is of ${describeGame(recorded)} with an action ${describe(changed[0])} that this game lacks, or has with other fields.`
  );
}

/** What is needed of a `Replay`. */
interface Recorded {
  readonly header: ReplayHeader;
  readonly revision: Revision;
  readonly endTick: number;
  readonly restores: number;
  readonly cutShort: boolean;
  entries(): Iterable<Entry>;
}

export function verifyReplay(
  replay: Recorded,
  game: Required<Game> | undefined,
  checked: boolean,
  onTick?: (ticks: number) => void,
): Verification {
  const { cutShort, endTick } = replay;
  const outcome = refusal(replay, game) ?? rerunAll(replay, game, checked, onTick);
  const message = outcome.message + (cutShort ? ` The recording is cut short after tick ${endTick}.` : '');
  return { ok: outcome.status === 'ok', fromSetup: false, ...outcome, cutShort, message };
}

function refusal({ header, revision }: Recorded, game: Required<Game> | undefined): Outcome | undefined {
  const otherRevision = explainOtherRevision(header, revision);
  if (otherRevision) return { status: 'other-revision', ticks: 0, message: otherRevision };
  const otherGame = game ? explainOtherGame(header, game) : explainNoGame(header);
  return otherGame ? { status: 'other-game', ticks: 0, message: otherGame } : undefined;
}

function rerunAll(
  replay: Recorded,
  game: Game | undefined,
  checked: boolean,
  onTick?: (ticks: number) => void,
): Outcome {
  const entries = (): Iterable<Entry> => replay.entries();
  const lineage = new Lineage(game && replay.restores > 0 ? entries() : []);
  let rerun: Rerun | undefined;
  let ticks = 0;
  for (const entry of entries()) {
    let mismatch: Mismatch | undefined;
    try {
      if (entry.kind === 'start') {
        rerun = new Rerun(replay.revision, entry, game, checked);
        rerun.host.revivesHandles = false;
      }
      rerun?.play(entry);
      mismatch = rerun && (rerun.compare(entry) ?? compareKeyframe(rerun, entry));
    } catch (error) {
      if (!isTickFailure(error)) throw error;
      mismatch = { cause: 'error', detail: error.message };
    }
    if (mismatch) {
      const { cause, detail } = mismatch;
      const fields = rerun && findFields(rerun, entry, mismatch, entries);
      const message = `Diverged at tick ${entry.tick} (line ${entry.line}). ${blame(cause, entry, game)} ${detail}`;
      return { status: 'diverged', ticks, tick: entry.tick, cause, ...fields, message };
    }
    if (rerun?.simulation) lineage.see(entry, rerun.simulation);
    if (entry.kind !== 'tick') continue;
    ticks++;
    onTick?.(ticks);
  }
  const agreed = `${ticks} ${ticks === 1 ? 'tick agrees' : 'ticks agree'}.`;
  if (!game) return { status: 'ok', ticks, message: agreed };
  const { breach } = lineage;
  const origin = breach ? `The match does not follow from setup: ${breach}.` : 'Every tick follows from setup.';
  return { status: 'ok', ticks, fromSetup: !breach, message: `${agreed} ${origin}` };
}
