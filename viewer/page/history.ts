import type { Frame, Layout, Mark, Outline, Progress, Split } from '../protocol.js';

/** What the page knows of one replay or scene. */
export class History {
  readonly outline: Outline;
  /** One for each index that has been run. */
  readonly marks: Mark[] = [];
  /** Those that the worker has chosen to keep. */
  readonly frames = new Map<number, Frame>();
  /** The first index whose hash is not the recorded one. */
  firstMismatch: number | undefined;
  /** Set once no more ticks can be run. */
  isStopped = false;
  private readonly splits = new Map<number, (Split & { readonly index: number })[]>();
  private layout!: Layout;

  constructor(outline: Outline) {
    this.outline = outline;
  }

  get isLive(): boolean {
    return this.outline.logged === undefined;
  }

  /** The end of the timeline. Infinity for a live scene, while it runs. */
  get lastIndex(): number {
    return this.outline.logged ? this.outline.logged.length - 1 : this.lastRunnable;
  }

  /** The last index that has a frame or may get one. A replay's lines go on past a tick that cannot be run. */
  get lastRunnable(): number {
    if (this.isStopped) return Math.max(this.marks.length - 1, 0);
    return (this.outline.logged?.length ?? Number.POSITIVE_INFINITY) - 1;
  }

  take({ marks, splits, frames, dropped }: Progress): void {
    for (const mark of marks) {
      const index = this.marks.push(mark) - 1;
      if (this.matches(index) === false) this.firstMismatch ??= index;
    }
    for (const split of splits) if (!this.splits.get(split.child)?.push(split)) this.splits.set(split.child, [split]);
    for (const frame of frames) {
      this.layout = frame.layout ?? this.layout;
      this.frames.set(frame.index, { ...frame, layout: this.layout });
    }
    for (const index of dropped) this.frames.delete(index);
  }

  tickAt(index: number): number {
    return this.outline.logged?.[index].tick ?? index;
  }

  /** The index of a tick or, if the timeline lacks it, of the nearest before it. */
  indexOf(tick: number): number {
    const { logged } = this.outline;
    if (!logged) return tick;
    let [low, high] = [0, logged.length - 1];
    while (low < high) {
      const middle = Math.ceil((low + high) / 2);
      if (logged[middle].tick <= tick) low = middle;
      else high = middle - 1;
    }
    return low;
  }

  /** Whether a tick that has been run has the recorded hash, if there is one to compare with. */
  matches(index: number): boolean | undefined {
    const { logged } = this.outline;
    return logged && logged[index].hash === this.marks[index].hash;
  }

  lastSplit(body: number, index: number): (Split & { readonly index: number }) | undefined {
    return this.splits.get(body)?.findLast((split) => split.index <= index);
  }
}
