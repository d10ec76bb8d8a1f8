// The runs of one scene take short turns, so that a slow spell of the machine falls on every engine alike.
import { type ChildProcess, spawn } from 'node:child_process';
import { readSync, writeSync } from 'node:fs';

const STDIN = 0;
const STDOUT = 1;
const END_OF_TURN = '\0';

/** In a run: blocks until its next turn. */
export function endTurn(): void {
  writeSync(STDOUT, END_OF_TURN);
  if (readSync(STDIN, new Uint8Array(1)) === 0) process.exit(1);
}

/** A process that starts at its first turn. */
export class Run {
  output = '';
  /** The exit code or the signal, once it has ended. */
  ending: number | string | undefined;
  private readonly program: string;
  private readonly args: readonly string[];
  private child: ChildProcess | undefined;
  private onTurnEnd = (): void => {};

  constructor(program: string, args: readonly string[]) {
    this.program = program;
    this.args = args;
  }

  takeTurn(): Promise<void> {
    return new Promise((resolve) => {
      this.onTurnEnd = resolve;
      if (!this.child) this.start();
      else {
        this.signal('SIGCONT');
        this.child.stdin?.write('\n');
      }
    });
  }

  /** A waiting run is frozen, or its threads would compile and collect on another engine's time. Windows cannot. */
  private signal(name: 'SIGSTOP' | 'SIGCONT'): void {
    if (process.platform !== 'win32') this.child?.kill(name);
  }

  private start(): void {
    const child = spawn(this.program, this.args, { stdio: ['pipe', 'pipe', 'inherit'] });
    const kill = (): boolean => child.kill('SIGKILL');
    this.child = child;
    process.on('exit', kill);
    // Its `close` tells of a run that has died.
    child.stdin.on('error', () => {});
    child.stdout.setEncoding('utf8').on('data', (text: string) => {
      this.output += text.replace(END_OF_TURN, '');
      if (!text.includes(END_OF_TURN)) return;
      this.signal('SIGSTOP');
      this.onTurnEnd();
    });
    child.on('close', (code, signal) => {
      process.off('exit', kill);
      this.ending = code ?? signal ?? undefined;
      this.onTurnEnd();
    });
  }
}

export async function runInTurns(runs: readonly Run[]): Promise<void> {
  while (runs.some(({ ending }) => ending === undefined))
    for (const run of runs) if (run.ending === undefined) await run.takeTurn();
}
