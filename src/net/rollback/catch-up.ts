// Jumping to another peer's state. A start is the tick and the log's legacy, and then what state-transfer.ts makes.
import { CairnError } from '../../errors.js';
import { joinBytes } from '../../replay/gzip.js';
import { BitReader, BitWriter } from '../protocol/bit-stream.js';
import type { Link } from '../protocol/link.js';
import type { DownloadRequest } from '../protocol/status.js';
import { Download } from '../protocol/transfer.js';
import { type InputLog, type Legacy, type Milestone, milestoneAt } from './input-log.js';
import { adoptStart, prepareDownload } from './state-transfer.js';
import type { Timeline } from './timeline.js';

/** Seconds behind: from which a snapshot is quicker than running the ticks, and within which a player takes part. */
export const [FAR, NEAR] = [4, 0.5];
/** ms without a fragment, after which a download starts over. */
const PATIENCE = 5000;

export function prepareUpload(log: InputLog, timeline: Timeline, want: DownloadRequest): Uint8Array | undefined {
  const bytes = prepareDownload(timeline, want);
  if (want.subject !== 'start' || !bytes) return bytes;
  const { milestones, actionCounts } = log.legacy;
  const writer = new BitWriter();
  for (const value of [timeline.confirmed, ...actionCounts, milestones.length]) writer.number(value);
  for (const { tick, digest, cast } of milestones) {
    writer.number(tick);
    writer.word(digest);
    writer.word(cast);
  }
  return joinBytes([writer.toBytes(), bytes]);
}

function readStart(bytes: Uint8Array, players: number): (Legacy & { tick: number; state: Uint8Array }) | undefined {
  const reader = new BitReader(bytes);
  try {
    const tick = reader.number();
    const actionCounts = Array.from({ length: players }, () => reader.number());
    const milestones: Milestone[] = [];
    for (let left = reader.number(); left > 0; left--) {
      const milestone = { tick: reader.number(tick), digest: reader.word(), cast: reader.word() };
      if (milestone.tick <= (milestones.at(-1)?.tick ?? 0)) return undefined;
      milestones.push(milestone);
    }
    return { tick, actionCounts, milestones, state: reader.rest() };
  } catch (error) {
    if (error instanceof CairnError) return undefined;
    throw error;
  }
}

/** Downloads a start, again if need be, and takes it up only if it follows from the own confirmed ticks. */
export class CatchUp {
  isNeeded = false;
  download: Download | undefined;
  private readonly log: InputLog;
  private readonly timeline: Timeline;

  constructor(log: InputLog, timeline: Timeline) {
    this.log = log;
    this.timeline = timeline;
  }

  cancel(): void {
    this.isNeeded = false;
    this.download = undefined;
  }

  /** Gives true when it has jumped. */
  review(source: Link, now: number): boolean {
    const { log, timeline } = this;
    if (!this.isNeeded) return false;
    if (!this.download || now - this.download.activeAt > PATIENCE + 2 * source.roundTrip)
      this.download = new Download(source, 'start', log.final, now);
    const bytes = this.download.result();
    if (!bytes) return false;
    this.download = undefined;
    const start = readStart(bytes, log.actionCounts.length);
    const { confirmed } = timeline;
    if (!start || start.tick < confirmed) return false;
    if (milestoneAt(start.milestones, confirmed) !== milestoneAt(log.milestones, confirmed)) return false;
    if (!adoptStart(timeline, start.tick, start.state)) return false;
    log.inherit(start);
    this.isNeeded = false;
    return true;
  }
}
