// Verifies every replay on every engine, several at a time.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { withFile } from '../../node/file-error.js';
import { writeBundle } from './bundle.js';
import type { Engine } from './catalog.js';
import { type Link, type Listener, startThread, type Workload } from './link.js';
import type { Verdict } from './protocol.js';
import { type Report, unreadable } from './protocol.js';

export type Result = Verdict & { readonly file: string; readonly engine: string; readonly seconds: number };

export interface PoolSettings extends Omit<RunnerSettings, 'folder'> {
  readonly jobs: number;
  /** Ends the run early. */
  readonly signal: AbortSignal;
  /** With the ticks done on all engines together. */
  onProgress(ticks: number): void;
  /** Results come in order: engine by engine, and file by file. */
  onResult(result: Result): void;
}

/** Gives the version of each engine that started, by its name. */
export async function verifyOnEngines(
  engines: readonly Engine[],
  files: readonly string[],
  settings: PoolSettings,
): Promise<Map<string, string>> {
  if (engines.every(({ program }) => program === undefined)) return new Pool(engines, files, settings, '').run();
  const folder = withFile('write', tmpdir(), () => mkdtempSync(join(tmpdir(), 'cairn-')));
  try {
    await writeBundle(folder, settings);
    return await new Pool(engines, files, settings, folder).run();
  } finally {
    await removeScratch(folder);
  }
}

/**
 * A browser's last processes may still be writing to its profile, and Node's own retries pass over new files. A folder
 * that stays is no reason to lose the verdicts.
 */
async function removeScratch(folder: string): Promise<void> {
  for (let tries = 0; tries < 20; tries++) {
    try {
      return rmSync(folder, { recursive: true, force: true });
    } catch {
      await sleep(100);
    }
  }
}

class Pool {
  private readonly settings: PoolSettings & RunnerSettings;
  private readonly tasks: readonly { readonly engine: Engine; readonly file: string }[];
  private readonly results: Result[] = [];
  private readonly versions = new Map<string, string>();
  /** The verdict on each engine that did not start, which is not tried again for every replay. */
  private readonly broken = new Map<Engine, Verdict>();
  private taken = 0;
  private told = 0;
  private ticks = 0;

  constructor(engines: readonly Engine[], files: readonly string[], settings: PoolSettings, folder: string) {
    this.settings = { ...settings, folder };
    this.tasks = engines.flatMap((engine) => files.map((file) => ({ engine, file })));
  }

  async run(): Promise<Map<string, string>> {
    await Promise.all(Array.from({ length: Math.min(this.settings.jobs, this.tasks.length) }, () => this.work()));
    return this.versions;
  }

  /** One job. It keeps its runner for as long as there is work for that engine, whose code is then warm. */
  private async work(): Promise<void> {
    const { signal } = this.settings;
    let runner: Runner | undefined;
    const interrupt = (): void => runner?.fail('It was interrupted.');
    signal.addEventListener('abort', interrupt);
    try {
      while (this.taken < this.tasks.length && !signal.aborted) {
        const index = this.taken++;
        const { engine, file } = this.tasks[index];
        const refusal = this.broken.get(engine);
        if (refusal) {
          this.finish(index, refusal, 0);
          continue;
        }
        if (runner?.engine !== engine || runner.failure !== undefined) {
          await runner?.close();
          runner = new Runner(engine, this.settings);
          if (signal.aborted) return;
          await runner.start();
        }
        const startedAt = performance.now();
        const verdict = await this.verify(runner, file);
        if (!signal.aborted) this.finish(index, verdict, Math.round(performance.now() - startedAt) / 1000);
      }
    } finally {
      signal.removeEventListener('abort', interrupt);
      await runner?.close();
    }
  }

  private async verify(runner: Runner, file: string): Promise<Verdict> {
    let counted = 0;
    const count = (ticks: number): void => {
      this.ticks += ticks - counted;
      counted = ticks;
      this.settings.onProgress(this.ticks);
    };
    const verdict = await runner.verify(file, count);
    if ('ticks' in verdict) count(verdict.ticks);
    if (runner.version === undefined) this.broken.set(runner.engine, verdict);
    else this.versions.set(runner.engine.name, runner.version);
    return verdict;
  }

  private finish(index: number, verdict: Verdict, seconds: number): void {
    const { engine, file } = this.tasks[index];
    this.results[index] = { file, engine: engine.name, ...verdict, seconds };
    while (this.results[this.told]) this.settings.onResult(this.results[this.told++]);
  }
}

interface RunnerSettings extends Workload {
  /** It holds the bundle. */
  readonly folder: string;
  /** Seconds for which an engine may report nothing. */
  readonly timeout: number;
}

/** One running engine, which verifies one replay at a time. */
class Runner implements Listener {
  readonly engine: Engine;
  /** Known once it has started. */
  version: string | undefined;
  /** Why it can take no more work. */
  failure: string | undefined;

  private readonly timeout: number;
  private readonly link: Promise<Link | undefined>;
  private readonly reports: Report[] = [];
  private wake = (): void => {};

  constructor(engine: Engine, { game, checked, folder, timeout }: RunnerSettings) {
    const { kind, program } = engine;
    const start = async (): Promise<Link> =>
      program === undefined ? startThread({ game, checked }, this) : kind.start(program, folder, this);
    this.engine = engine;
    this.timeout = timeout;
    this.link = start().catch((error) => void this.fail(String(error)));
  }

  report(report: Report): void {
    this.reports.push(report);
    this.wake();
  }

  fail(reason: string): void {
    this.failure ??= reason;
    this.wake();
  }

  /** Waits until the engine is ready, or has failed. */
  async start(): Promise<void> {
    const report = await this.nextReport();
    if (report && 'version' in report) this.version = report.version;
  }

  async verify(file: string, onProgress: (ticks: number) => void): Promise<Verdict> {
    try {
      if (this.failure === undefined) (await this.link)?.send(file);
    } catch (error) {
      return unreadable(error);
    }
    for (let report = await this.nextReport(); report; report = await this.nextReport()) {
      if ('verdict' in report) return report.verdict;
      if ('ticks' in report) onProgress(report.ticks);
    }
    const what = this.version === undefined ? 'did not start' : 'stopped';
    return { ok: false, status: 'engine-failed', message: `The engine ${this.engine.name} ${what}. ${this.failure}` };
  }

  async close(): Promise<void> {
    await (await this.link)?.close();
  }

  /** `undefined` once the engine has failed. */
  private async nextReport(): Promise<Report | undefined> {
    if (this.reports.length === 0 && this.failure === undefined) {
      const silence = `It reported nothing for ${this.timeout} s. Raise --timeout if it is only slow.`;
      const timer = setTimeout(() => this.fail(silence), this.timeout * 1000);
      await new Promise<void>((resolve) => {
        this.wake = resolve;
      });
      clearTimeout(timer);
    }
    return this.reports.shift();
  }
}
