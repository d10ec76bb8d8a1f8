import type { Report, Request, SceneChoice, SceneListing } from '../protocol.js';
import { Meshes } from '../stage/meshes.js';
import { History } from './history.js';
import { notify } from './notices.js';

export function startWorker(onReport: (report: Report) => void): Worker {
  const worker = new Worker(new URL('../worker/main.ts', import.meta.url), { type: 'module' });
  worker.onmessage = ({ data }: MessageEvent<Report>) => onReport(data);
  worker.onerror = ({ message }) => {
    onReport({ type: 'failed', message: message || 'The engine could not be loaded. Is `cairn view` still running?' });
  };
  return worker;
}

export function listScenes(): Promise<readonly SceneListing[]> {
  return new Promise((resolve) => {
    const worker = startWorker((report) => {
      worker.terminate();
      resolve(report.type === 'listed' ? report.scenes : []);
    });
    worker.postMessage({ type: 'list' } satisfies Request);
  });
}

export type Subject = File | SceneChoice;

/** A replay or a live scene, and the worker that runs it. */
export class Track {
  readonly subject: Subject;
  readonly name: string;
  readonly meshes = new Meshes();
  /** Rejected if the subject cannot be opened. */
  readonly opened: Promise<void>;
  /** Set once it is open. */
  history!: History;
  private failure: string | undefined;
  /** Called once the track has taken in each report. */
  onReport: (report: Report) => void = () => {};
  private readonly worker: Worker;
  private focused = '';

  constructor(subject: Subject) {
    this.subject = subject;
    this.name = 'scene' in subject ? subject.scene : subject.name;
    let settle: (report: Report) => void;
    this.opened = new Promise((resolve, reject) => {
      settle = (report) =>
        report.type === 'failed' ? reject(new Error(`${this.name}: ${report.message}`)) : resolve();
    });
    this.worker = startWorker((report) => {
      this.take(report);
      settle(report);
      this.onReport(report);
    });
    this.ask({ type: 'open', subject });
  }

  /** Tells the worker where the playhead is. It sends the frames from there on. */
  focus(index: number, hasContacts: boolean): void {
    if (this.focused !== `${index} ${hasContacts}`) this.ask({ type: 'focus', index, hasContacts });
    this.focused = `${index} ${hasContacts}`;
  }

  ask(request: Request): void {
    this.worker.postMessage(request);
  }

  close(): void {
    this.worker.terminate();
    notify(this);
  }

  /** Shows what is wrong with it, for as long as it is open. */
  warn(): void {
    const texts = [this.history.outline.warning, this.failure].filter(Boolean);
    notify(this, ...texts.map((text) => `${this.name}: ${text}`));
  }

  private take(report: Report): void {
    if (report.type === 'opened') {
      this.history = new History(report.outline);
    } else if (report.type === 'progress') {
      for (const [name, triangles] of report.progress.meshes) this.meshes.add(name, triangles);
      this.history.take(report.progress);
    } else if (report.type === 'failed') {
      this.failure = report.message;
      if (this.history) this.history.isStopped = true;
    }
  }
}
