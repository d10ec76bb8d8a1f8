import type { Progress, Report, Request } from '../protocol.js';
import { Capture } from './capture.js';
import { compareSpecimens } from './differences.js';
import { Runner } from './runner.js';
import type { Source } from './source.js';
import { Stock } from './stock.js';

type Focus = Extract<Request, { type: 'focus' }>;
type Question = Extract<Request, { type: 'sample' | 'compare' }>;

const noProgress = (): Progress => ({ marks: [], splits: [], meshes: new Map(), dropped: [], frames: [] });

/** Decides which tick to run next, and reports what it finds. */
export class Projector {
  focus: Omit<Focus, 'type'> = { index: 0, hasContacts: false };
  /** A later one takes its place. */
  question: Question | undefined;

  private readonly source: Source;
  private readonly send: (report: Report) => void;
  private readonly stock: Stock;
  private readonly runner: Runner;
  private readonly capture: Capture;
  private progress = noProgress();
  private length: number;
  /** The first index that has never been run. */
  private frontier = 0;

  constructor(source: Source, send: (report: Report) => void, stock = new Stock()) {
    this.source = source;
    this.send = send;
    this.stock = stock;
    this.runner = new Runner(source);
    this.capture = new Capture(source.world);
    this.length = source.outline.logged?.length ?? Number.POSITIVE_INFINITY;
  }

  /** Runs at most one tick. Gives false if there was nothing to do. */
  work(): boolean {
    if (this.question && this.question.index >= this.length) this.answer(this.question, undefined);
    const target = this.nextTarget();
    if (target === undefined) return false;
    try {
      if (this.frontier > 0) this.runner.moveToward(target);
    } catch (error) {
      this.capture.follow(this.runner.index, this.runner.edition);
      this.length = this.frontier;
      const tick = this.source.outline.logged?.[this.frontier]?.tick ?? this.frontier;
      this.flush();
      this.send({ type: 'failed', message: `Tick ${tick} cannot be run. ${(error as Error).message}` });
      return true;
    }
    this.observe(this.runner.index);
    return true;
  }

  flush(): void {
    const { progress } = this;
    if (progress.marks.length + progress.frames.length === 0) return;
    this.progress = noProgress();
    this.send({ type: 'progress', progress });
  }

  /** The frame at the playhead; then a question; then the frames ahead; then the rest of a replay, for its chart. */
  private nextTarget(): number | undefined {
    const { focus, stock, question, length } = this;
    // Past a tick that cannot be run, the page shows the last that can.
    const first = Math.min(focus.index, length - 1);
    const end = Math.min(first + stock.reach + 1, length);
    let missing = first;
    while (missing < end && stock.has(missing, focus.hasContacts)) missing++;
    if (missing === first) return missing;
    if (question) return question.index;
    if (missing < end) return missing;
    return this.frontier < length && Number.isFinite(length) ? this.frontier : undefined;
  }

  private observe(index: number): void {
    const { progress, stock } = this;
    const focus = { ...this.focus, index: Math.min(this.focus.index, this.length - 1) };
    const { world } = this.source;
    this.capture.follow(index, this.runner.edition);
    if (index === this.frontier) {
      progress.marks.push(this.capture.mark());
      for (const event of world.events) if (event.type === 'split') progress.splits.push({ ...event, index });
      this.frontier++;
    }
    const isNear = Math.abs(index - focus.index) <= stock.reach;
    const hasContacts = focus.hasContacts && isNear && index >= focus.index;
    if ((isNear || stock.hasRoom) && !stock.has(index, hasContacts)) {
      const frame = this.capture.frame(hasContacts, progress.meshes);
      progress.frames.push(frame);
      const dropped = stock.add(frame, focus.index);
      for (const other of dropped) progress.dropped.push(other);
      // The page drops last, so a frame that is made again must not share a report with its own dropping.
      if (dropped.length > 0) this.flush();
    }
    if (this.question?.index === index) this.answer(this.question, this.source.snapshot());
  }

  private answer(question: Question, snapshot: Uint8Array | undefined): void {
    this.question = undefined;
    const { index } = question;
    const specimen = { ...this.source.recordAt(index), snapshot };
    if (question.type === 'sample') this.send({ type: 'sampled', index, specimen });
    else this.send({ type: 'compared', index, differences: compareSpecimens(specimen, question.other) });
  }
}
