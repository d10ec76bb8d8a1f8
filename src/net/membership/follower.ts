// An outsider takes whole rows from one member, its host, after a snapshot if need be. A spectator stays at that.
// A player asks for a place once it has caught up, so that nobody waits for its download.

import type { Link } from '../protocol/endpoint.js';
import type { OutsiderPart, Status } from '../protocol/status.js';
import { Download } from '../protocol/transfer.js';
import type { DesyncDetector } from '../rollback/desync.js';
import type { InputLog } from '../rollback/input-log.js';
import { adoptStart } from '../rollback/state-transfer.js';
import type { Timeline } from '../rollback/timeline.js';
import type { Settings } from '../settings.js';
import type { Membership } from './membership.js';
import { countOf, createRoster, membersOf, type Roster } from './roster.js';

/** Seconds behind the host: from which a snapshot is quicker than running the ticks, and within which a player asks. */
const [FAR, NEAR] = [4, 0.5];
/** ms without a fragment, after which a download starts over. */
const PATIENCE = 5000;

/** The parts of a session that a follower works on. `links` has the other players. */
export interface FollowerParts {
  readonly settings: Settings;
  readonly log: InputLog;
  readonly timeline: Timeline;
  readonly membership: Membership;
  readonly detector: DesyncDetector;
  readonly links: readonly Link[];
}

export class Follower {
  host: Link | undefined;
  download: Download | undefined;
  private readonly parts: FollowerParts;
  private needsSnapshot = false;
  /** Whether the host's rows have been seen to go on from the own. */
  private isInStep = false;
  /** The id of the roster last asked for a place, and whether it is being asked now. */
  private asked: number | undefined;
  private isAsking = false;
  private hostlessSince: number | undefined;

  constructor(parts: FollowerParts) {
    this.parts = parts;
  }

  isFollowing(link: Link | undefined = this.host): boolean {
    return link !== undefined && link === this.host && !this.needsSnapshot;
  }

  partFor(link: Link): OutsiderPart {
    const asks = this.isAsking ? this.asked : undefined;
    return { follows: this.isFollowing(link), left: this.parts.membership.left?.id, asks };
  }

  /** The own rows are not the host's. */
  startOver(): void {
    this.needsSnapshot = true;
    this.isInStep = false;
  }

  /** One who `isDozing` updates too seldom to keep up, and so asks for nothing. */
  review(now: number, isThrottled: boolean): void {
    this.isAsking = false;
    if (isThrottled) this.attach(undefined);
    else if (!this.host || !canHost(this.host, now)) this.attach(this.chooseHost(now));
    const { host } = this;
    this.hostlessSince = host || isThrottled ? undefined : (this.hostlessSince ?? now);
    const roster = host?.status?.member?.roster;
    if (host?.status && roster) {
      this.follow(host, host.status, now);
      if (!this.parts.settings.isSpectator) this.seekPlace(roster, host.status.known, now);
    } else if (now - (this.hostlessSince ?? now) > this.parts.settings.timeout) {
      this.playAlone(now);
    }
  }

  private chooseHost(now: number): Link | undefined {
    const { links, membership } = this.parts;
    const sizeOf = (link: Link): number => countOf(membersOf(link.status?.member?.roster as Roster));
    const able = links.filter((link) => canHost(link, now)).sort((a, b) => sizeOf(b) - sizeOf(a));
    return able.find((link) => link === membership.leftFor) ?? able[0];
  }

  private attach(host: Link | undefined): void {
    const { log, settings } = this.parts;
    this.host = host;
    this.download = undefined;
    this.isInStep = false;
    const gap = (host?.status?.known ?? log.known) - log.known;
    if (Math.abs(gap) > FAR * settings.tickRate) this.startOver();
  }

  private follow(host: Link, { member }: Status, now: number): void {
    const { log, timeline, detector } = this.parts;
    if (this.needsSnapshot) {
      if (!this.download || now - this.download.activeAt > PATIENCE)
        this.download = new Download(host, 'start', 0, now);
      const bytes = this.download.result();
      if (!bytes) return;
      this.download = undefined;
      this.needsSnapshot = !adoptStart(timeline, bytes, detector.sharedWith(host.address));
      if (!this.needsSnapshot) detector.reset();
    } else if (host.isNews && member?.rows) {
      if (log.addRows(member.rows) === 'taken') this.isInStep = true;
      else this.startOver();
    }
  }

  private seekPlace(roster: Roster, hostKnown: number, now: number): void {
    const { settings, log, timeline, membership, links } = this.parts;
    const since = roster.since[settings.address];
    if (since === 0) {
      const hearsAll = links.every((link) => roster.since[link.address] === 0 || link.isTwoWay(now));
      this.isAsking = this.isInStep && hearsAll && hostKnown - timeline.tick <= NEAR * settings.tickRate;
      if (this.isAsking) this.asked = roster.id;
    } else if (roster.parent === this.asked && since > log.known && !this.needsSnapshot) {
      this.enter(roster, now);
    } else {
      // The place is that of a previous session in this slot.
      membership.left = roster;
    }
  }

  /** With nobody left to join, the match goes on from what this peer has. */
  private playAlone(now: number): void {
    const { settings, log, membership } = this.parts;
    const { left } = membership;
    if (!left) return;
    const since = left.since.map((_, player) => (player === settings.address ? log.known + 1 : 0));
    this.enter(createRoster(left.id, left.epoch + 1, log.known, since), now);
  }

  private enter(roster: Roster, now: number): void {
    this.attach(undefined);
    this.needsSnapshot = false;
    this.asked = this.hostlessSince = undefined;
    this.parts.membership.install(roster, now);
  }
}

function canHost(link: Link, now: number): boolean {
  return link.status?.member?.roster !== undefined && link.isTwoWay(now);
}
