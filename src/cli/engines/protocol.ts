// What the command and an engine say to each other. Every engine runs this file, so it uses nothing of Node's.
import { stateFirst } from '../../compare/differences.js';
import { CairnError } from '../../errors.js';
import type { Game, Replay, Verification } from '../../replay/index.js';
import { openReplay } from '../../revisions/index.js';
import { gameFor } from '../game-for.js';

/** How one replay fared on one engine. */
export type Verdict =
  | (Verification & { readonly hash?: string; readonly differenceCount?: number })
  | {
      readonly ok: false;
      readonly status: 'unreadable' | 'engine-failed';
      readonly code?: string;
      readonly message: string;
    };

/** From an engine: its version once it is ready; then for each replay, counts of ticks and at last the verdict. */
export type Report = { readonly version: string } | { readonly ticks: number } | { readonly verdict: Verdict };

/** Starts each line that is a report, since a game may print lines of its own. */
export const REPORT_MARK = 'cairn-report ';

const PROGRESS_MILLISECONDS = 200;
const MAX_DIFFERENCES = 100;

export async function verifyAndReport(
  read: () => Replay,
  options: { readonly game: Game | undefined; readonly checked: boolean },
  report: (report: Report) => void,
): Promise<void> {
  let reportedAt = Date.now();
  const onProgress = (ticks: number): void => {
    if (Date.now() - reportedAt < PROGRESS_MILLISECONDS) return;
    reportedAt = Date.now();
    report({ ticks });
  };
  try {
    const replay = await openReplay(read());
    const game = options.game && gameFor(replay, options.game);
    const { differences, ...outcome } = replay.verify({ game, checked: options.checked, onProgress });
    const fields = differences && {
      differences: stateFirst(differences).slice(0, MAX_DIFFERENCES),
      differenceCount: differences.length,
    };
    report({ verdict: { ...outcome, ...fields, hash: outcome.ok ? replay.hash : undefined } });
  } catch (error) {
    report({ verdict: unreadable(error) });
  }
}

/** Throws again what is not a CairnError. */
export function unreadable(error: unknown): Verdict {
  if (!(error instanceof CairnError)) throw error;
  return { ok: false, status: 'unreadable', code: error.code, message: error.message };
}
