// A session's time in its host's ticks. It runs ahead of the host, so that an input arrives just before its tick.
import type { Core } from '../core.js';
import type { Link } from '../protocol/link.js';

/** Ticks to spare: one for the host's own frame, and one for a lost packet. */
const MARGIN = 2;
const SMOOTHING = 0.05;
/** ms: an error that is not smoothed away but jumped, and for which the clock runs on while the host is silent. */
const [JUMP, COAST] = [250, 500];
/** Ticks by which the delay must be too long before it is cut, so that it does not flutter. */
const DELAY_SLACK = 2;

export class HostClock {
  /** The tick for which input is due, with its fraction. It never goes back. */
  time = 0;
  /** Ticks from an input to its showing. It grows past `inputDelay` if the round trip needs more than `maxRollback`. */
  delay = 0;
  private readonly core: Core;
  private readonly link: Link;
  private offset: number | undefined;

  constructor(core: Core, link: Link) {
    this.core = core;
    this.link = link;
  }

  review(): void {
    const { timeSync, settings, now } = this.core;
    const { status, isNews, roundTrip, jitter, heardAt } = this.link;
    if (!status?.known || !this.link.isTwoWay(now)) return;
    const [inputDelay, maxRollback] = settings.isSpectator ? [0, 0] : [settings.inputDelay, settings.maxRollback];
    const lead = Math.max(timeSync.ticksIn(roundTrip + 2 * jitter + timeSync.elapsed) + MARGIN, inputDelay);
    if (isNews || this.offset === undefined) {
      const sample = status.known + lead - timeSync.ticksIn(heardAt);
      const error = sample - (this.offset ?? Number.NEGATIVE_INFINITY);
      this.offset = Math.abs(error) > timeSync.ticksIn(JUMP) ? sample : sample - error * (1 - SMOOTHING);
      const delay = Math.max(inputDelay, Math.ceil(lead + timeSync.ticksIn(jitter)) - maxRollback);
      if (delay > this.delay || delay + DELAY_SLACK < this.delay || delay === inputDelay) this.delay = delay;
    }
    const latest = status.known + lead + timeSync.ticksIn(COAST);
    this.time = Math.max(this.time, Math.min(this.offset + timeSync.ticksIn(now), latest));
  }
}
