// Output, progress and Ctrl-C.
// All that the command prints goes through here, since file names and files may hold escape sequences.
import { setImmediate as nextTurn } from 'node:timers/promises';

export const EXIT = { fine: 0, diverged: 1, badUsage: 2, otherRevision: 3, interrupted: 130 } as const;

const REDRAW_MILLISECONDS = 100;
const CLEAR_LINE = '\r\u001b[K';

/** Spells out control characters, and those that turn the direction of text. */
export function printable(text: string): string {
  return text.replace(
    /[\p{Cc}\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]/gu,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

export function print(line: string): void {
  process.stdout.write(`${printable(line)}\n`);
}

export function printError(line: string): void {
  process.stderr.write(`${printable(line)}\n`);
}

/** On one line. The escapes that `printable` adds are JSON's own, so the value is unchanged. */
export function printJson(value: unknown): void {
  print(JSON.stringify(value));
}

export function printTable(rows: readonly (readonly [label: string, value: string])[]): void {
  for (const line of alignColumns(rows)) print(line);
}

/** Rows of equally many cells, as lines. */
export function alignColumns(rows: readonly (readonly string[])[]): string[] {
  const cells = rows.map((row) => row.map(printable));
  const widths = (cells[0] ?? []).map((_, column) =>
    cells.reduce((most, row) => Math.max(most, row[column].length), 0),
  );
  return cells.map((row) =>
    row
      .map((cell, column) => cell.padEnd(widths[column]))
      .join('  ')
      .trimEnd(),
  );
}

/** Such as `1 tick` and `2 ticks`. */
export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}

/** A line on standard error that counts ticks, if that is a terminal. */
export class Progress {
  private readonly label: string;
  private readonly total: number | undefined;
  private drawnAt = performance.now();

  constructor(label: string, total?: number) {
    this.label = printable(label);
    this.total = total;
  }

  show(ticks: number): void {
    if (!process.stderr.isTTY || performance.now() - this.drawnAt < REDRAW_MILLISECONDS) return;
    this.drawnAt = performance.now();
    const share = this.total ? ` of ${this.total} (${Math.floor((100 * ticks) / this.total)}%)` : '';
    // A line that wraps could not be drawn over.
    const room = (process.stderr.columns || 80) - 1;
    process.stderr.write(CLEAR_LINE + `${this.label}: tick ${ticks}${share}`.slice(-room));
  }

  clear(): void {
    if (process.stderr.isTTY) process.stderr.write(CLEAR_LINE);
  }
}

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
