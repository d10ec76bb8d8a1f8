// Decides when each peer is sent a status, and what goes in it.
import type { Exchange } from './exchange.js';
import type { Follower, FollowerParts } from './follower.js';
import type { Link } from './link.js';
import type { Pace } from './pace.js';
import type { Roster } from './roster.js';
import type { MemberPart, Want } from './status.js';
import type { Download } from './transfer.js';

/**
 * ms between statuses. A peer who plays along gets one for each new input, or after `BRISK`, while its link's allowance
 * of bytes lasts, and after `STEADY` in any case.
 */
const [BRISK, STEADY, IDLE] = [25, 50, 100];

export interface ReporterParts extends FollowerParts {
  readonly exchange: Exchange;
  readonly follower: Follower;
  readonly pace: Pace;
}

export class Reporter {
  private readonly parts: ReporterParts;

  constructor(parts: ReporterParts) {
    this.parts = parts;
  }

  sendDue(download: Download | undefined, hasEvidence: boolean): void {
    const { exchange, pace } = this.parts;
    for (const link of exchange.reachable(pace.now)) {
      exchange.greet(link, pace.now);
      const want = download?.source === link ? download.want(pace.now) : undefined;
      if (want || this.isDue(link, pace.now)) this.send(link, want, hasEvidence);
    }
  }

  send(link: Link, want: Want | undefined, hasEvidence: boolean): void {
    const { exchange, pace, log, timeline, membership, follower, settings } = this.parts;
    const { roster } = membership;
    const part = roster ? { member: this.memberPart(link, roster) } : { outsider: follower.partFor(link) };
    const status = { ...link.stamp(pace.now), known: log.known, claim: timeline.claim, hasEvidence, want, ...part };
    link.sentInput = log.lastOf(settings.address);
    link.bytes.spend(exchange.send(link, { status }));
  }

  private isDue(link: Link, now: number): boolean {
    const { log, membership, follower, settings } = this.parts;
    const pause = now - link.sentAt;
    const isClose = membership.roster ? membership.roster.since[link.address] > 0 || isFollower(link, now) : false;
    if (!isClose || !link.status) return pause >= (link === follower.host ? STEADY : IDLE);
    const hasNews = pause >= BRISK || log.lastOf(settings.address) > link.sentInput;
    return (link.bytes.isLeft(now) && hasNews) || pause >= STEADY;
  }

  private memberPart(link: Link, roster: Roster): MemberPart {
    const { log, timeline, membership, pace, settings } = this.parts;
    const { change } = membership;
    const { address } = link;
    const fellow = membership.fellowPart(link);
    const known = link.status?.known ?? 0;
    const needsRows = fellow ? change !== undefined || known < roster.base : isFollower(link, pace.now);
    const isMember = roster.since[address] > 0;
    return {
      rosterId: roster.id,
      roster: fellow ? undefined : roster,
      change,
      outranks: membership.outranked[address],
      tick: timeline.tick,
      advantage: pace.advantageOver(address),
      ack: log.lastOf(address),
      inputs: isMember ? log.inputsAfter(settings.address, fellow?.ack ?? roster.base) : undefined,
      rows: needsRows ? log.rowsAfter(known) : undefined,
    };
  }
}

export function isFollower(link: Link, now: number): boolean {
  return link.status?.outsider?.follows === true && link.isHeard(now);
}
