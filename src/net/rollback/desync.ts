// Desync detection by checksums, and the evidence for its report.

import { CairnError } from '../../errors.js';
import type { Replay } from '../../replay/replay.js';
import { type Difference, diffDecoded } from '../../state/diff.js';
import { encodeSnapshot, type Snapshot } from '../../state/snapshot.js';
import type { DesyncReport } from '../notices.js';
import type { Link } from '../protocol/link.js';
import type { Alarm, Checksums } from '../protocol/status.js';
import { Download } from '../protocol/transfer.js';
import { findFirstDifference } from './state-transfer.js';
import type { Timeline } from './timeline.js';

const MAX_WAITING = 64;

/** Compares the peers' checksums of their confirmed ticks with this peer's own. */
export class DesyncDetector {
  private readonly timeline: Timeline;
  /** By peer: checksums of ticks not yet confirmed here, and the last tick that agreed. */
  private readonly waiting = new Map<number, Checksums[]>();
  private readonly agreed = new Map<number, number>();

  constructor(timeline: Timeline) {
    this.timeline = timeline;
  }

  /** Takes a peer's latest checksums, and compares all that can be by now. Gives a tick at which the states differ. */
  check(peer: number, latest: Checksums): number | undefined {
    const queue = this.waiting.get(peer) ?? [];
    this.waiting.set(peer, queue);
    if (queue.length < MAX_WAITING && latest.tick !== queue.at(-1)?.tick) queue.push(latest);
    while (queue.length > 0 && queue[0].tick <= this.timeline.confirmed) {
      const { tick, inputs, states } = queue.shift() as Checksums;
      const own = this.timeline.checksumsAt(tick);
      // Different inputs are another match. Only different states from the same inputs are a desync.
      if (own?.inputs !== inputs) continue;
      if (own.states !== states) return tick;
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

  reset(): void {
    this.waiting.clear();
    this.agreed.clear();
  }
}

/** ms without a fragment, after which the report goes out with what there is. */
const PATIENCE = 3000;
const SPARE_BYTES = 0x10_0000;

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
  private local: Snapshot | undefined;
  private remote: Uint8Array | undefined;

  /** `isFirst`: whether `tick` is known to be the first that differs. */
  constructor(timeline: Timeline, peer: Link, tick: number, now: number, isFirst = false) {
    this.timeline = timeline;
    this.peer = peer;
    this.tick = tick;
    this.download = isFirst ? this.fetchState(now) : new Download(peer, 'digests', tick, now);
  }

  /** What a status says of it. */
  get alarm(): Alarm {
    return { tick: this.tick, peer: this.peer.address, hasEvidence: !this.download };
  }

  review(now: number): void {
    if (!this.download) return;
    const bytes = this.download.result();
    if (bytes && !this.isTickFound) {
      this.tick = findFirstDifference(this.timeline, this.tick, bytes);
      this.download = this.fetchState(now);
    } else if (bytes || now - this.download.activeAt > PATIENCE + 2 * this.peer.roundTrip) {
      this.remote = bytes?.length ? bytes : undefined;
      this.download = undefined;
      this.endedAt = now;
    }
  }

  /** The snapshots and the replay cost as much as the world and the match are large, so they are made when read. */
  report(makeReplay: () => Replay): DesyncReport {
    const { tick, timeline } = this;
    const local = this.local ?? timeline.stateAt(tick);
    let remote: Snapshot | undefined;
    let differences: Difference[] = [];
    try {
      remote = this.remote && timeline.baseline.unpack(this.remote);
      if (local && remote) differences = diffDecoded(local, remote).map(({ path, a, b }) => ({ path, a, b }));
    } catch (error) {
      // Game state nested past the stack's depth is a RangeError.
      if (!(error instanceof CairnError || error instanceof RangeError)) throw error;
      remote = undefined;
    }
    const made: { local?: Uint8Array; remote?: Uint8Array; replay?: Replay } = {};
    return {
      tick,
      peer: this.peer.address,
      differences,
      get local() {
        made.local ??= local && encodeSnapshot(local);
        return made.local;
      },
      get remote() {
        made.remote ??= remote && encodeSnapshot(remote);
        return made.remote;
      },
      get replay() {
        made.replay ??= makeReplay();
        return made.replay;
      },
    };
  }

  /** The own state bounds what the peer may send. */
  private fetchState(now: number): Download {
    this.isTickFound = true;
    this.local = this.timeline.stateAt(this.tick);
    const length = this.local ? this.timeline.baseline.pack(this.local).length : 0;
    return new Download(this.peer, 'state', this.tick, now, 2 * length + SPARE_BYTES);
  }
}
