// An outsider takes final rows from one member, its source, after a snapshot if need be. A spectator stays at that.
// A player asks for a place once it has caught up, so that nobody waits for its download. With no match to join, and no
// ticks of its own, it starts one.
import type { Core } from '../core.js';
import type { Link } from '../protocol/link.js';
import type { OutsiderPart } from '../protocol/status.js';
import { CatchUp, FAR, NEAR } from '../rollback/catch-up.js';
import type { DesyncDetector } from '../rollback/desync.js';
import type { Membership } from './membership.js';

export class Follower {
  source: Link | undefined;
  readonly catchUp: CatchUp;
  /** When the last row came. */
  fedAt = 0;
  private readonly core: Core;
  private readonly membership: Membership;
  private readonly detector: DesyncDetector;
  /** The id of the roster that is being asked for a place. */
  private asks: number | undefined;
  /** When this peer will start a match without those who have not come. */
  private startAt: number;

  constructor(core: Core, membership: Membership, detector: DesyncDetector) {
    this.core = core;
    this.membership = membership;
    this.detector = detector;
    this.catchUp = new CatchUp(core.log, core.timeline);
    this.startAt = core.settings.startTimeout;
  }

  get isFollowing(): boolean {
    return this.source !== undefined && !this.catchUp.isNeeded;
  }

  partFor(link: Link): OutsiderPart {
    const follows = link === this.source && this.isFollowing;
    return {
      follows,
      isImpatient: this.isImpatient,
      seen: link.roster?.id,
      left: this.membership.left,
      asks: this.asks,
    };
  }

  /** Takes each status as it comes, since a farewell has the last rows. */
  hear(link: Link): void {
    const { log, now } = this.core;
    const rows = link === this.source && this.isFollowing && !link.isForeign ? link.status?.member?.rows : undefined;
    const outcome = rows && log.addRows(rows);
    if (outcome === 'taken') this.fedAt = now;
    if (outcome === 'apart') this.catchUp.isNeeded = true;
    if (outcome === 'forked') this.core.disown(link);
  }

  /** A peer that updates too seldom to keep up asks for nothing. */
  review(): void {
    const { now, settings, timeSync, log } = this.core;
    this.asks = undefined;
    const best = timeSync.isThrottled || this.membership.roster ? undefined : this.chooseSource();
    if (best !== this.source) this.attach(best);
    if (this.membership.roster) return;
    if (best) {
      this.startAt = now + Math.max(settings.startTimeout, settings.timeout);
      if (this.catchUp.review(best, now)) this.detector.reset();
      if (!settings.isSpectator && this.isFollowing) this.seekPlace(best);
    } else if (!settings.isSpectator && log.final === 0) {
      this.startMatch();
    }
  }

  private get isImpatient(): boolean {
    const { now, endpoint, settings } = this.core;
    return now >= this.startAt && !endpoint.isRefused && settings.transport.isOnline !== false;
  }

  /** A member of the latest roster, and the same one for as long as it is. */
  private chooseSource(): Link | undefined {
    const { endpoint, now } = this.core;
    const able = endpoint.sought.filter((link) => link.roster && !link.isForeign && link.isTwoWay(now));
    const epoch = Math.max(...able.map(({ roster }) => roster?.epoch ?? 0));
    const latest = able.filter(({ roster }) => roster?.epoch === epoch);
    const stays = (this.catchUp.download ? able : latest).find((link) => link === this.source);
    return stays ?? latest.sort((a, b) => a.roundTrip - b.roundTrip)[0];
  }

  private attach(source: Link | undefined): void {
    const { log, settings, now } = this.core;
    this.source = source;
    this.fedAt = now;
    this.catchUp.cancel();
    this.catchUp.isNeeded = (source?.status?.checksums.tick ?? 0) - log.final > FAR * settings.tickRate;
  }

  private seekPlace({ roster, status }: Link): void {
    const { settings, timeline, endpoint } = this.core;
    if (!roster || !status || roster.since[settings.address] > 0) return;
    const hearsAll = endpoint.sought.every((link) => roster.since[link.address] === 0 || this.membership.isQuick(link));
    if (hearsAll && Math.abs(status.checksums.tick - timeline.tick) <= NEAR * settings.tickRate) this.asks = roster.id;
  }

  /** The lowest slot among those who are waiting starts it for all of them. */
  private startMatch(): void {
    const { endpoint, settings, now, timeSync } = this.core;
    const heard = endpoint.sought.filter((link) => link.isHeard(now));
    const waiting = heard.filter((link) => link.status?.known === 0 && link.isTwoWay(now));
    if (timeSync.isThrottled || heard.some((link) => link.status?.member)) return;
    if (heard.some((link) => link.address < settings.address && link.status?.known === 0)) return;
    const isDue = this.isImpatient || waiting.some((link) => link.status?.outsider?.isImpatient);
    if (isDue || waiting.length === endpoint.sought.length) this.membership.found(waiting);
  }
}
