import type { Moment } from '../stage/poses.js';
import type { History } from './history.js';

/** With fewer frames than this in hand, play slows down in proportion, which looks better than stopping and starting. */
const CUSHION = 8;
/** s. A longer gap between pictures, as in a hidden tab, is not made up for. */
const MAX_GAP = 0.25;

/** Where on the timeline the viewer is, and how it moves. */
export class Playhead {
  /** An index, and a fraction of the way to the next. */
  position = 0;
  speed = 1;
  isPlaying = false;
  /** Whether frames must have their contacts. */
  needsContacts = false;
  /** Whether play is slower than asked, because the engine is. */
  isHeldBack = false;
  private readonly history: History;

  constructor(history: History) {
    this.history = history;
  }

  get index(): number {
    return Math.floor(this.position);
  }

  /** Absent while the worker is on its way there. Past a tick that cannot be run, it is the last that can. */
  get moment(): Moment | undefined {
    const { frames, outline, lastRunnable } = this.history;
    const frame = frames.get(Math.min(this.index, lastRunnable));
    // Contacts belong to whole ticks.
    const alpha = this.needsContacts ? 0 : this.position - this.index;
    return frame && { frame, next: frames.get(this.index + 1), alpha, tickRate: outline.tickRate };
  }

  seek(index: number): void {
    this.position = Math.max(0, Math.min(index, this.history.lastIndex));
  }

  step(ticks: number): void {
    this.pause();
    this.seek(this.index + ticks);
  }

  pause(): void {
    this.isPlaying = false;
    this.position = this.index;
  }

  toggle(): void {
    if (this.isPlaying) {
      this.pause();
      return;
    }
    if (this.index >= this.history.lastRunnable) this.seek(0);
    this.isPlaying = true;
  }

  advance(seconds: number): void {
    const { lastRunnable, outline } = this.history;
    this.seek(this.position);
    if (this.index > lastRunnable) this.pause();
    this.isHeldBack = false;
    if (!this.isPlaying || !this.isReady(this.index)) return;
    const wanted = Math.min(seconds, MAX_GAP) * outline.tickRate * this.speed;
    const cushion = Math.max(CUSHION, wanted);
    let last = this.index;
    while (last < this.position + cushion && this.isReady(last + 1)) last++;
    const pace = last === lastRunnable ? 1 : Math.min((last - this.position) / cushion, 1);
    this.isHeldBack = pace < 0.75;
    this.position = Math.min(this.position + wanted * pace, last);
    if (this.position === lastRunnable) this.pause();
  }

  private isReady(index: number): boolean {
    const frame = this.history.frames.get(index);
    return frame !== undefined && (frame.contacts !== undefined || !this.needsContacts);
  }
}
