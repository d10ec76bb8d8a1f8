// The ways to reach an engine: a worker thread, or a program's standard input and output.
import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { readFileSync, statSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { Worker } from 'node:worker_threads';
import { CairnError } from '../../errors.js';
import { withFile } from '../../node/file-error.js';
import { REPORT_MARK, type Report } from './protocol.js';

/** What is the same for every replay of a run. */
export interface Workload {
  /** A built-in scene, or a module's path. */
  readonly game?: string;
  readonly checked: boolean;
}

export interface Listener {
  report(report: Report): void;
  /** The engine has stopped, and will report no more. */
  fail(reason: string): void;
}

export interface Link {
  /** Throws a CairnError if the file cannot be sent. */
  send(file: string): void;
  close(): Promise<void>;
}

/** In base64 this is still a string that every engine can hold. */
const MAX_SENT_REPLAY_BYTES = 256 * 0x10_0000;
const KEPT_OUTPUT_LINES = 8;
const MAX_OUTPUT_LINE_LENGTH = 300;
const GRACE_MILLISECONDS = 3000;

export async function startThread(workload: Workload, listener: Listener): Promise<Link> {
  const { THREAD_URL } = await import('./thread.js');
  const worker = new Worker(new URL(THREAD_URL), { workerData: workload, stdout: true });
  // What a game prints must not end up in the JSON.
  worker.stdout.on('data', (bytes) => process.stderr.write(bytes));
  worker.on('message', (message) =>
    typeof message === 'string' ? process.stderr.write(message) : listener.report(message),
  );
  worker.on('error', (error) => listener.fail(String(error)));
  worker.on('exit', (code) => listener.fail(`Its thread ended with code ${code}.`));
  return { send: (file) => worker.postMessage(file), close: async () => void (await worker.terminate()) };
}

export function startShell(program: string, args: readonly string[], folder: string, listener: Listener): Link {
  const child = new Program(program, { args }, folder, listener);
  return { send: (file) => child.write(`${readAsBase64(file)}\n`), close: () => child.stop() };
}

export function readAsBase64(file: string): string {
  const stats = withFile('read', file, () => statSync(file));
  if (!stats.isFile()) throw new CairnError('file-error', `Cannot read ${file}: it is not a regular file.`);
  if (stats.size > MAX_SENT_REPLAY_BYTES) {
    const limit = `${MAX_SENT_REPLAY_BYTES / 0x10_0000} MiB`;
    throw new CairnError('limit-exceeded', `A replay of more than ${limit} can be verified only on the engine node.`);
  }
  return withFile('read', file, () => readFileSync(file, 'base64'));
}

/** Passes a line on if it is a report, and says whether it was. */
export function hearLine(line: string, listener: Listener): boolean {
  const at = line.indexOf(REPORT_MARK);
  if (at < 0) return false;
  try {
    listener.report(JSON.parse(line.slice(at + REPORT_MARK.length)));
    return true;
  } catch {
    return false;
  }
}

/** How a program is started. `env` is laid over the command's own environment. */
export interface Launch {
  readonly args: readonly string[];
  readonly env?: NodeJS.ProcessEnv;
}

/** An engine's process. Its last lines of output are kept, to explain a failure. */
export class Program {
  private readonly child: ChildProcessWithoutNullStreams;
  private readonly ended: Promise<unknown>;

  constructor(program: string, { args, env }: Launch, folder: string, listener: Listener) {
    const quiet = { NO_COLOR: '1', DENO_NO_UPDATE_CHECK: '1', MOZ_CRASHREPORTER_DISABLE: '1' };
    const child = spawn(program, args, { cwd: folder, env: { ...process.env, ...quiet, ...env } });
    const output: string[] = [];
    for (const input of [child.stdout, child.stderr]) {
      createInterface({ input }).on('line', (line) => {
        if (hearLine(line, listener) || line.trim() === '') return;
        if (output.push(line.trim().slice(0, MAX_OUTPUT_LINE_LENGTH)) > KEPT_OUTPUT_LINES) output.shift();
      });
    }
    // A write fails only when the process has ended, which is reported below.
    child.stdin.on('error', () => {});
    child.on('error', (error) => listener.fail(error.message));
    child.on('close', (code, signal) => {
      const lastWords = output.length > 0 ? ` It said: ${output.join(' | ')}` : '';
      listener.fail(`It ended with ${signal ?? `code ${code}`}.${lastWords}`);
    });
    this.child = child;
    this.ended = new Promise((resolve) => child.once('exit', resolve).once('error', resolve));
  }

  write(text: string): void {
    this.child.stdin.write(text);
  }

  async stop(): Promise<void> {
    const { child } = this;
    const timer = setTimeout(() => child.kill('SIGKILL'), GRACE_MILLISECONDS);
    child.kill();
    await this.ended;
    clearTimeout(timer);
    // A browser's other processes may hold these open for a while.
    for (const stream of [child.stdin, child.stdout, child.stderr]) stream.destroy();
  }
}
