// A session's time in its host's ticks. It runs ahead of the host, so that an input arrives just before its tick.
import type { Core } from '../core.js';
import type { Link } from '../protocol/link.js';

/** Ticks to spare: one for the host's own frame, and one for a lost packet. */
const MARGIN = 2;
/** Ticks of `maxRollback` that are left for a tick of the host's that comes late. */
const SPARE = 1.5;
const SMOOTHING = 0.05;
/** ms: an error that is not smoothed away but jumped, and for which the clock runs on while the host is silent. */
const [JUMP, COAST] = [250, 500];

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
      const share = Math.abs(error) > timeSync.ticksIn(JUMP) ? 1 : SMOOTHING;
      this.offset = share === 1 ? sample : sample - error * (1 - share);
      const delay = Math.max(inputDelay, lead + timeSync.ticksIn(jitter) + SPARE - maxRollback);
      this.delay += (delay - this.delay) * share;
    }
    const latest = status.known + lead + timeSync.ticksIn(COAST);
    this.time = Math.max(this.time, Math.min(this.offset + timeSync.ticksIn(now), latest));
  }
}
