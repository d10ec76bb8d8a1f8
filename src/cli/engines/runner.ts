// One running engine, which verifies one replay at a time.
import type { Engine } from './find.js';
import { type Link, type Listener, startThread, type Workload } from './link.js';
import { type Report, unreadable, type Verdict } from './protocol.js';

export interface RunnerSettings extends Workload {
  /** It holds the bundle. */
  readonly folder: string;
  /** Seconds for which an engine may report nothing. */
  readonly timeout: number;
}

export class Runner implements Listener {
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
