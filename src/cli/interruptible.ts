import { setImmediate as nextTurn } from 'node:timers/promises';
import { EXIT, type Progress, printError, printJson } from './terminal.js';

/** Signals are heard only between turns of the event loop. */
const TURN_MILLISECONDS = 50;
const STOP_SIGNALS = ['SIGINT', 'SIGTERM'] as const;

/** While `work` runs, Ctrl-C aborts its signal and leaves it to clean up. */
export async function withInterruption<Result>(work: (signal: AbortSignal) => Promise<Result>): Promise<Result> {
  const controller = new AbortController();
  const interrupt = (): void => controller.abort();
  for (const signal of STOP_SIGNALS) process.on(signal, interrupt);
  try {
    return await work(controller.signal);
  } finally {
    // Under npx one Ctrl-C comes twice, from the terminal and from npm. The second must not cut the cleaning up short.
    if (!controller.signal.aborted) for (const signal of STOP_SIGNALS) process.off(signal, interrupt);
  }
}

/** For a command that has no result to show. Gives the exit code. */
export function reportInterruption(outcome: string, json: boolean | undefined): number {
  const message = `Interrupted. ${outcome}`;
  if (json) printJson({ ok: false, error: { code: 'interrupted', message } });
  printError(`cairn: ${message}`);
  return EXIT.interrupted;
}

/** Calls `step` `count` times, or until Ctrl-C. Gives how often it did. */
export function repeatUntilInterrupted(count: number, progress: Progress, step: () => void): Promise<number> {
  return withInterruption(async (signal) => {
    let done = 0;
    while (done < count && !signal.aborted) {
      const turnEnd = performance.now() + TURN_MILLISECONDS;
      do step();
      while (++done < count && performance.now() < turnEnd);
      progress.show(done);
      await nextTurn();
    }
    return done;
  }).finally(() => progress.clear());
}
