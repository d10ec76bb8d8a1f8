// The chart of bodies over time, which is also the slider.
import { PALETTE } from '../palette.js';
import type { Mark } from '../protocol.js';
import { byId, count, setText } from './dom.js';
import type { History } from './history.js';

/** s. A live scene's timeline grows by this much at a time. */
const LIVE_SPAN = 30;
const REDRAW_MILLISECONDS = 100;

/** Stacked. Each is painted from the floor to its top, over the one before. */
const BANDS: [color: string, top: (mark: Mark) => number][] = [
  [PALETTE.asleep, ({ total }) => total],
  [PALETTE.grounded, ({ simulated, merged }) => simulated + merged],
  [PALETTE.merged, ({ simulated, merged, grounded }) => simulated + merged - grounded],
  [PALETTE.simulated, ({ simulated }) => simulated],
];

export class Timeline {
  private readonly slider = byId<HTMLInputElement>('slider');
  private readonly canvas = byId<HTMLCanvasElement>('chart');
  private drawn = '';
  private drawnAt = 0;
  private timer: number | undefined;

  /** `flags` are indices to mark in red. */
  update(history: History, index: number, flags: readonly (number | undefined)[]): void {
    const piece = LIVE_SPAN * history.outline.tickRate;
    const liveSpan = piece * Math.ceil(Math.max(history.marks.length, index + 1) / piece);
    const span = Math.max(history.isLive ? liveSpan : history.lastIndex, 1);
    // The scale must not change under a drag.
    if (!this.slider.matches(':active')) this.slider.max = String(span);
    this.slider.value = String(index);
    this.slider.ariaValueText = `tick ${history.tickAt(index)}`;
    byId('playhead').style.left = `${(100 * index) / Number(this.slider.max)}%`;

    const state = [history.marks.length, history.marks.at(-1)?.hash, this.slider.max, this.canvas.clientWidth, flags];
    if (state.join() === this.drawn) return;
    this.drawn = state.join();
    clearTimeout(this.timer);
    const wait = this.drawnAt + REDRAW_MILLISECONDS - performance.now();
    if (wait > 0) this.timer = window.setTimeout(() => this.draw(history.marks, flags), wait);
    else this.draw(history.marks, flags);
  }

  close(): void {
    clearTimeout(this.timer);
  }

  private draw(marks: readonly Mark[], flags: readonly (number | undefined)[]): void {
    this.drawnAt = performance.now();
    const { canvas } = this;
    const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((side) =>
      Math.round(side * devicePixelRatio),
    );
    const context = Object.assign(canvas, { width, height }).getContext('2d') as CanvasRenderingContext2D;
    const ticksAPixel = Number(this.slider.max) / width;
    const most = marks.reduce((largest, { total }) => Math.max(largest, total), 0);
    setText(byId('chart-scale'), count(most, 'dynamic body', 'dynamic bodies'));
    for (let x = 0; x < width && Math.round(x * ticksAPixel) < marks.length; x++) {
      // The busiest tick stands for its column, so that a brief split is not lost.
      const first = Math.round(x * ticksAPixel);
      const column = marks.slice(first, Math.max(Math.round((x + 1) * ticksAPixel), first + 1));
      const mark = column.reduce((busiest, other) => (other.simulated > busiest.simulated ? other : busiest));
      for (const [color, top] of BANDS) {
        context.fillStyle = color;
        context.fillRect(x, height, 1, -(height * top(mark)) / Math.max(most, 1));
      }
    }
    for (const flag of flags) {
      if (flag === undefined) continue;
      for (const [color, half] of [
        ['#14181f', 3],
        [PALETTE.differing, 1.5],
      ] as const) {
        context.fillStyle = color;
        context.fillRect(flag / ticksAPixel - half * devicePixelRatio, 0, 2 * half * devicePixelRatio, height);
      }
    }
  }
}
