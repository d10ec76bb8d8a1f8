// Gathers the evidence of a desync: first the tick at which it began, then the peer's state at that tick.
import { CairnError } from '../errors.js';
import { type Difference, diff } from '../state/diff.js';
import { findFirstDifference } from './downloads.js';
import type { Link } from './link.js';
import type { DesyncReport } from './notices.js';
import type { Timeline } from './timeline.js';
import { Download } from './transfer.js';

/** ms without a piece, after which the report goes out with what there is. */
const PATIENCE = 3000;

export class Inquiry {
  /** Absent once the evidence is in. */
  download: Download | undefined;
  /** When the evidence was in. */
  endedAt = Number.POSITIVE_INFINITY;
  private readonly timeline: Timeline;
  private readonly peer: Link;
  private tick: number;
  private isTickFound = false;
  private remote: Uint8Array | undefined;

  constructor(timeline: Timeline, peer: Link, tick: number, now: number) {
    this.timeline = timeline;
    this.peer = peer;
    this.tick = tick;
    this.download = new Download(peer, 'digests', tick, now);
  }

  review(now: number): void {
    if (!this.download) return;
    const bytes = this.download.result();
    if (bytes && !this.isTickFound) {
      this.tick = findFirstDifference(this.timeline, this.tick, bytes);
      this.isTickFound = true;
      this.download = new Download(this.peer, 'state', this.tick, now);
    } else if (bytes || now - this.download.activeAt > PATIENCE) {
      this.remote = bytes?.length ? bytes : undefined;
      this.download = undefined;
      this.endedAt = now;
    }
  }

  findings(): Omit<DesyncReport, 'replay'> {
    const { tick } = this;
    const local = this.timeline.snapshotAt(tick);
    let { remote } = this;
    let differences: Difference[] = [];
    try {
      if (local && remote) differences = diff(local, remote);
    } catch (error) {
      // Game state nested past the stack's depth is a RangeError.
      if (!(error instanceof CairnError || error instanceof RangeError)) throw error;
      remote = undefined;
    }
    return { tick, peer: this.peer.address, local, remote, differences };
  }
}
