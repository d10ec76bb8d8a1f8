// Turns the caller's time into ticks that are due, and holds back whoever is ahead.
import { clamp } from '../../fixed/rounding.js';

/** One update runs at most the new ticks of so many ms, or the least slice if that is more. */
const [SLICE_TIME, MIN_SLICE] = [250, 15];
/** ms. The session's own clock skips the rest of a longer gap, so that it blames no peer for its own absence. */
const MAX_STEP = 250;
/** ms: a gap that no game in view has, and the most of one that is made up. */
const [LONG_GAP, MAX_OWED] = [500, 1000];
/** Ticks that stay owed while the session waits for input. */
const OWED_IN_STALL = 2;
/** A lead of up to this many ticks is let be. Each tick more slows time by a share, up to the most. */
const [FREE_LEAD, SLOWING, MAX_SLOWING] = [0.25, 0.04, 0.1];
const SMOOTHING = 0.1;
/** Advantages travel in sixteenths of a tick. */
const ADVANTAGE_UNITS = 16;
/** So that frames of exactly one tick each run one, however their times round. */
const SLACK = 1e-6;

export class TimeSync {
  /** The session's own clock and its last step, in ms. */
  now = 0;
  elapsed = 0;
  private readonly ticksAMs: number;
  private lastTime: number | undefined;
  private gap = 0;
  private longGaps = 0;
  private owed = 0;
  /** By peer: by how many ticks this one is ahead of the ticks that the peer reports. It includes the way here. */
  private readonly advantages = new Map<number, number>();

  constructor(tickRate: number) {
    this.ticksAMs = tickRate / 1000;
  }

  get alpha(): number {
    return clamp(this.owed, 0, 1);
  }

  /** Whether updates come as seldom as in a hidden tab. */
  get isThrottled(): boolean {
    return this.longGaps >= 2;
  }

  setTime(time: number): void {
    this.gap = Math.max(time - (this.lastTime ?? time), 0);
    this.lastTime = time;
    this.longGaps = this.gap > LONG_GAP ? this.longGaps + 1 : 0;
    this.elapsed = Math.min(this.gap, MAX_STEP);
    this.now += this.elapsed;
  }

  /** The most new ticks that one update runs. */
  get slice(): number {
    return Math.max(Math.floor(this.ticksIn(SLICE_TIME)), MIN_SLICE);
  }

  ticksIn(ms: number): number {
    return ms * this.ticksAMs;
  }

  observe(peer: number, ticksAhead: number): void {
    const previous = this.advantages.get(peer) ?? ticksAhead;
    this.advantages.set(peer, previous + (ticksAhead - previous) * SMOOTHING);
  }

  forget(peer: number): void {
    this.advantages.delete(peer);
  }

  advantageOver(peer: number): number {
    return Math.trunc((this.advantages.get(peer) ?? 0) * ADVANTAGE_UNITS);
  }

  /** In ticks. The time on the way is in both peers' advantages, so it cancels, as in GGPO. */
  leadOver(peer: number, itsAdvantage: number): number {
    return (this.advantageOver(peer) - itsAdvantage) / (2 * ADVANTAGE_UNITS);
  }

  /** Calls `step` for each tick that is due, and for `extra` more, until it gives false. */
  run(lead: number, extra: number, step: () => boolean): void {
    const rate = 1 - clamp((lead - FREE_LEAD) * SLOWING, 0, MAX_SLOWING);
    this.owed = Math.min(this.owed + this.ticksIn(this.gap) * rate, this.ticksIn(MAX_OWED));
    for (let done = 0; done < this.slice && (done < extra || this.owed + SLACK >= 1); done++) {
      if (!step()) {
        this.owed = Math.min(this.owed, OWED_IN_STALL);
        return;
      }
      if (this.owed + SLACK >= 1) this.owed--;
    }
  }
}
