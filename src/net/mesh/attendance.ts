// Which members hold up the match, by silence or by lag.
import type { Link } from '../protocol/link.js';
import type { Settings } from '../settings.js';

/** ms of silence that hold up play. */
export const LAPSE = 500;
/** The share of the time between lapses that is taken off their sum. */
const FORGIVENESS = 0.25;
const MIN_LAG_LIMIT = 750;

/** The round trip, in ms, past which a member is lagging. It would halve the match's speed, or worse. */
export function lagLimit({ inputDelay, maxRollback, tickRate }: Settings): number {
  return Math.max(MIN_LAG_LIMIT, (4000 * (inputDelay + maxRollback)) / tickRate);
}

/** One member's record. */
export class Attendance {
  /** When it last spoke as a member. */
  heardAt: number;
  isLapsing = false;
  private readonly settings: Settings;
  /** ms. It adds up, so that a tab which wakes only once a second is dropped too. */
  private lapses = 0;
  private silence = 0;

  constructor(settings: Settings, now: number) {
    this.settings = settings;
    this.heardAt = now;
  }

  get isOverdue(): boolean {
    return Math.max(this.silence, this.lapses) >= this.settings.timeout;
  }

  /** Whether it is at least half way to being overdue. */
  get isSuspect(): boolean {
    return Math.max(this.silence, this.lapses) >= this.settings.timeout / 2;
  }

  /** `isStuck`: it answers, but does not get on. While the own transport is offline, nothing counts against it. */
  review(link: Link, now: number, elapsed: number, isStuck: boolean): void {
    const { timeout, transport } = this.settings;
    const isOffline = transport.isOnline === false;
    if (isOffline) this.heardAt = now;
    this.silence = now - this.heardAt;
    this.isLapsing = isStuck || this.silence > LAPSE || link.lag(now) > lagLimit(this.settings);
    const change = elapsed * (this.isLapsing ? 1 : -FORGIVENESS);
    this.lapses = isOffline ? 0 : Math.min(Math.max(this.lapses + change, 0), timeout);
  }
}
