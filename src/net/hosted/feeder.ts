// Sends a host's ticks. Each packet repeats the last few, and what is lost all the same is sent again on request. So
// neither the bytes nor the speed depend on a round trip.
import type { Core } from '../core.js';
import { type Link, NEVER, TokenBucket } from '../protocol/link.js';
import { runOf } from '../protocol/status.js';

/** How many earlier packets' ticks a packet repeats: as a rule, and for `LOSSY_TIME` ms after a gap. */
const [REPEATS, LOSSY_REPEATS, LOSSY_TIME] = [2, 6, 60_000];
/** The most packets in one go, and the least ms between two repairs. */
const [MAX_BURST, REPAIR_PAUSE] = [8, 50];
/** The most packets of ticks in a farewell. With its repeats, they fit in the 256 that a transport keeps. */
const FAREWELL_BURST = 32;
/** Bytes a second of old ticks, for one peer. */
const BACKLOG_RATE = 100_000;

interface Cursor {
  /** The last tick of each of the latest packets, newest first. */
  readonly sent: number[];
  repairedAt: number;
}

export class Feeder {
  private readonly core: Core;
  private readonly cursors = new Map<number, Cursor>();
  private readonly allowances: TokenBucket[] = [];
  /** By first tick, the bodies that end at the latest. Most peers get the same one. */
  private readonly bodies = new Map<number, { body: Uint8Array; count: number }>();
  private latest = 0;

  constructor(core: Core) {
    this.core = core;
  }

  /** The next ticks go on from what the peer then says it has. */
  forget(link: Link): void {
    this.cursors.delete(link.address);
  }

  feed(link: Link): void {
    const { log, now } = this.core;
    const { address, status } = link;
    if (!status?.guest?.follows || !link.isHeard(now) || link.isForeign) {
      this.forget(link);
      return;
    }
    const { known, guest } = status;
    const cursor = this.cursors.get(address) ?? { sent: [known], repairedAt: NEVER };
    this.cursors.set(address, cursor);
    const [sent] = cursor.sent;
    if (
      guest.lacks !== undefined &&
      link.isNews &&
      now - cursor.repairedAt >= Math.max(REPAIR_PAUSE, link.roundTrip / 3)
    ) {
      cursor.repairedAt = now;
      this.send(link, known, Math.min(guest.lacks, sent), true);
    }
    if (sent >= log.final) return;
    const repeats = now - cursor.repairedAt < LOSSY_TIME ? LOSSY_REPEATS : REPEATS;
    const isBacklog = log.final - sent > this.core.timeSync.slice;
    const from = isBacklog ? sent : Math.max(cursor.sent[repeats] ?? 0, sent - this.core.timeSync.slice);
    const reached = this.send(link, Math.max(known, from), log.final, isBacklog);
    cursor.sent.unshift(Math.max(sent, reached));
    cursor.sent.splice(LOSSY_REPEATS + 1);
  }

  /** Sends all that the peer has not said it has, even if it is silent, since it cannot ask again. */
  flush(link: Link): void {
    const { status } = link;
    if (status && !status.isClosed) this.send(link, status.known, this.core.log.final, false, FAREWELL_BURST);
  }

  /** Sends the ticks after `tick`, up to `last` at least if it may. Gives the last that it has sent. */
  private send(link: Link, tick: number, last: number, isBacklog: boolean, burst = MAX_BURST): number {
    const { log, endpoint, now } = this.core;
    this.allowances[link.address] ??= new TokenBucket(BACKLOG_RATE, BACKLOG_RATE / 4);
    const allowance = this.allowances[link.address];
    let reached = tick;
    for (let packets = 0; packets < burst && reached < last && log.digestAt(reached) !== undefined; packets++) {
      if (isBacklog && !allowance.isLeft(now)) break;
      const { body, count } = this.bodyFrom(reached + 1);
      endpoint.sendBody(link, body);
      if (isBacklog) allowance.spend(body.length);
      reached += count;
    }
    return reached;
  }

  private bodyFrom(first: number): { body: Uint8Array; count: number } {
    const { log, timeline, endpoint, id } = this.core;
    if (this.latest !== log.final) this.bodies.clear();
    this.latest = log.final;
    const body =
      this.bodies.get(first) ??
      endpoint.codec.writeFeed({
        session: id,
        ...runOf(first, log.final, (tick) => ({
          row: log.rowAt(tick),
          states: timeline.checksumsAt(tick)?.states ?? 0,
        })),
      });
    this.bodies.set(first, body);
    return body;
  }
}
