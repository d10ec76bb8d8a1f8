// Desync detection by checksums, and the evidence for its report.

import { CairnError } from '../../errors.js';
import { type Difference, diff } from '../../state/diff.js';
import type { DesyncReport } from '../notices.js';
import type { Link } from '../protocol/endpoint.js';
import type { Checksums } from '../protocol/status.js';
import { Download } from '../protocol/transfer.js';
import { findFirstDifference } from './state-transfer.js';
import type { Timeline } from './timeline.js';

const MAX_WAITING = 64;

/** Different inputs are a fork, which rejoining mends. Only different states from the same inputs are a desync. */
export interface Finding {
  readonly kind: 'fork' | 'desync';
  readonly tick: number;
}

/** Compares the peers' checksums of their confirmed ticks with this peer's own. */
export class DesyncDetector {
  private readonly timeline: Timeline;
  /** By peer: checksums of ticks not yet confirmed here, and the last tick that agreed. */
  private readonly waiting = new Map<number, Checksums[]>();
  private readonly agreed = new Map<number, number>();

  constructor(timeline: Timeline) {
    this.timeline = timeline;
  }

  /** Takes a peer's latest checksums, and compares all that can be by now. */
  check(peer: number, latest: Checksums): Finding | undefined {
    const queue = this.waiting.get(peer) ?? [];
    this.waiting.set(peer, queue);
    if (queue.length < MAX_WAITING && latest.tick !== queue.at(-1)?.tick) queue.push(latest);
    while (queue.length > 0 && queue[0].tick <= this.timeline.confirmed) {
      const { tick, inputs, states } = queue.shift() as Checksums;
      const own = this.timeline.checksumsAt(tick);
      if (!own) continue;
      if (own.inputs !== inputs) return { kind: 'fork', tick };
      if (own.states !== states) return { kind: 'desync', tick };
      this.agreed.set(peer, tick);
    }
    return undefined;
  }

  /** Drops the checksums of a peer who no longer shares this timeline. */
  dismiss(peer: number): void {
    this.waiting.delete(peer);
  }

  agreedWith(peer: number): number | undefined {
    return this.agreed.get(peer);
  }

  /** The last tick that is known to be part of a peer's history too, or else of anyone's. */
  sharedWith(peer: number): number {
    return this.agreed.get(peer) ?? Math.max(0, ...this.agreed.values());
  }

  reset(): void {
    this.waiting.clear();
    this.agreed.clear();
  }
}

/** ms without a fragment, after which the report goes out with what there is. */
const PATIENCE = 3000;

/** Gathers the evidence of a desync: first the tick at which it began, then the peer's state at that tick. */
export class DesyncDiagnosis {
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
