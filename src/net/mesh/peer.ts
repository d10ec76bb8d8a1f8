// One peer's part in a match that has no host. `update` reads from top to bottom.
import { type Core, EVIDENCE_TICKS, FAREWELLS, type Hearer, LINGER, type Role } from '../core.js';
import type { DesyncReport, PeerInfo, SessionStatus } from '../notices.js';
import { type Codes, holding } from '../protocol/input-codec.js';
import type { Link } from '../protocol/link.js';
import type { DownloadRequest, MemberPart } from '../protocol/status.js';
import type { Download } from '../protocol/transfer.js';
import { Controls, Outbox } from '../rollback/controls.js';
import { DesyncDetector, DesyncDiagnosis } from '../rollback/desync.js';
import { LAPSE } from './attendance.js';
import { Follower } from './follower.js';
import { Membership } from './membership.js';
import type { Roster } from './roster.js';

/** ms of rows that a follower may hold unplayed, to ride out jitter. */
const FOLLOWER_BUFFER = 200;
/** ms for which a peer looks for a desync that a member has reported, before it takes the member's word. */
const HEARSAY = 1000;
/**
 * ms between statuses. A peer who plays along gets one for each new input, or after `BRISK`, while its link's allowance
 * of bytes lasts, and after `STEADY` in any case.
 */
const [BRISK, STEADY, IDLE] = [25, 50, 100];

export class Peer implements Role, Hearer {
  readonly outbox = new Outbox();
  private readonly core: Core;
  private readonly controls: Controls;
  private readonly membership: Membership;
  private readonly follower: Follower;
  private readonly detector: DesyncDetector;
  /** Present from a desync on. */
  private diagnosis: DesyncDiagnosis | undefined;
  private hearsay: { link: Link; tick: number; at: number } | undefined;
  private hasReported = false;

  constructor(core: Core) {
    this.core = core;
    this.controls = new Controls(core.codec);
    this.detector = new DesyncDetector(core.timeline);
    this.membership = new Membership(core);
    this.follower = new Follower(core, this.membership, this.detector);
    core.timeline.guess = (tick) => this.membership.streams.rowAt(tick);
  }

  get status(): SessionStatus {
    const { membership, follower } = this;
    const { endpoint, log, settings, now } = this.core;
    if (this.diagnosis) return 'desynced';
    if (membership.roster)
      return endpoint.sought.some(({ address }) => membership.isLapsing(address)) ? 'waiting' : 'running';
    if (log.final === 0 && !follower.source?.status?.known) return endpoint.isRefused ? 'refused' : 'connecting';
    if (!follower.source) return 'waiting';
    if (!settings.isSpectator || !follower.isFollowing) return 'joining';
    return now - follower.fedAt > LAPSE ? 'waiting' : 'running';
  }

  get alpha(): number {
    return this.core.timeSync.alpha;
  }

  get peers(): PeerInfo[] {
    const { endpoint, settings, timeline, now } = this.core;
    const roster = this.membership.roster ?? this.follower.source?.roster;
    return Array.from({ length: settings.players }, (_, player): PeerInfo => {
      const link = endpoint.linkTo(player);
      const isHeard = !link || (link.isHeard(now) && !link.isForeign);
      const isMember = roster?.since[player] && (link || this.membership.roster);
      if (!isMember && !isHeard) return { player, presence: 'absent', roundTrip: 0, ticksBehind: 0 };
      const tick = link ? (link.status?.member?.tick ?? link.status?.checksums.tick ?? 0) : timeline.tick;
      const presence = !isMember ? 'joining' : this.membership.isLapsing(player) || !isHeard ? 'lagging' : 'playing';
      return { player, presence, roundTrip: link?.roundTrip ?? 0, ticksBehind: Math.max(timeline.tick - tick, 0) };
    });
  }

  update(time: number, input: Codes): DesyncReport | undefined {
    const { core, membership } = this;
    core.receive(time, this);
    if (this.diagnosis) {
      this.diagnosis.review(core.now);
    } else {
      membership.review();
      this.follower.review();
      this.run(input);
      core.timeline.confirm();
      this.compare();
    }
    for (const link of core.endpoint.reachable(core.now)) {
      core.endpoint.greet(link, core.now);
      const want = this.downloadFrom(link.address)?.want(core.now);
      if (want || this.isDue(link)) this.send(link, want);
    }
    return this.findings();
  }

  /** Spares the others the wait for a timeout. */
  close(): void {
    for (let count = 0; count < FAREWELLS; count++)
      for (const link of this.core.endpoint.reachable(this.core.now)) this.send(link);
  }

  hear(link: Link): void {
    if (this.diagnosis) return;
    const { membership, core } = this;
    const alarm = link.isForeign || !link.status?.member ? undefined : link.status.alarm;
    if (alarm && (!membership.roster || membership.fellowPart(link)))
      this.hearsay ??= { link: core.endpoint.linkTo(alarm.peer) ?? link, tick: alarm.tick, at: core.now };
    if (!membership.roster) this.follower.hear(link);
    membership.hear(link);
    // What was given to a roster that has gone on without this peer is given again, unless it turns up in a row.
    if (!membership.roster) this.outbox.unschedule();
  }

  downloadFrom(address: number): Download | undefined {
    const { download } = this.diagnosis ?? this.follower.catchUp;
    return download?.source.address === address ? download : undefined;
  }

  /** Runs the ticks that are due and allowed. */
  private run(input: Codes): void {
    const { timeline, log, timeSync, settings } = this.core;
    const { roster } = this.membership;
    this.controls.set(input);
    this.outbox.settle(log.actionCounts[settings.address]);
    if (roster) {
      timeline.correct();
      const { lead, extra } = this.compareTicks(roster);
      timeSync.run(lead, extra, () => this.playTick(roster));
      return;
    }
    this.controls.forgetPresses();
    this.outbox.unschedule();
    timeline.correct(log.final);
    if (log.final === 0) return;
    const extra = log.final - timeline.tick - timeSync.ticksIn(FOLLOWER_BUFFER);
    timeSync.run(0, extra, () => timeline.tick < log.final && timeline.step());
  }

  /** How far this peer is ahead of the slowest, and how far it must hurry if it is a newcomer whose input is not due. */
  private compareTicks({ since }: Roster): { lead: number; extra: number } {
    const { endpoint, timeline, timeSync, settings } = this.core;
    const isNewcomer = timeline.tick + 1 < since[settings.address];
    let [lead, extra] = [0, 0];
    for (const link of endpoint.sought) {
      const { address } = link;
      const fellow = this.membership.fellowPart(link);
      if (fellow && isNewcomer)
        extra = Math.max(extra, fellow.tick + timeSync.ticksIn(link.roundTrip / 2) - timeline.tick);
      if (!fellow || isNewcomer || fellow.tick < since[address]) {
        timeSync.forget(address);
        continue;
      }
      if (link.isNews) timeSync.observe(address, timeline.tick - fellow.tick);
      lead = Math.max(lead, timeSync.leadOver(address, fellow.advantage));
    }
    return { lead, extra };
  }

  private playTick({ base }: Roster): boolean {
    const { timeline, log, settings, codec } = this.core;
    const { streams } = this.membership;
    const first = streams.lastOf(settings.address) + 1;
    const tick = timeline.tick + 1 + settings.inputDelay;
    if (first <= tick) {
      // Only the rows up to the base say how many actions the slot has had, and a match with none may yet give way.
      const mayAct = log.final >= Math.max(base, 1);
      if (mayAct) this.outbox.first ??= log.actionCounts[settings.address];
      const move = { codes: this.controls.take(), actions: mayAct ? this.outbox.schedule(tick) : [] };
      streams.add(settings.address, { first, items: [...new Array(tick - first).fill(holding(codec.neutral)), move] });
      this.membership.finalize();
      // A newcomer may have run ticks before it knew that its own input would count in them.
      if (first <= timeline.tick) timeline.correct();
    }
    // A drop may take back a tick that is known but not final, and pure lockstep never goes back.
    const limit = settings.maxRollback === 0 ? log.final : streams.known + settings.maxRollback;
    return timeline.tick < limit && timeline.step();
  }

  /** Checks the peers' checksums, and lets go of the states that all have agreed with. */
  private compare(): void {
    const { endpoint, timeline, uploads, now } = this.core;
    const { membership, follower, detector, hearsay } = this;
    const followed = follower.isFollowing ? follower.source?.roster : undefined;
    let agreed = timeline.confirmed;
    for (const link of endpoint.links) {
      const { address, status } = link;
      const isMember = membership.fellowPart(link) !== undefined || (followed && link.roster?.id === followed.id);
      // A follower's checksums only say which states to keep for it. It cannot stop the match.
      const isCompared = status && (isMember || isFollower(link, now));
      if (!isCompared) detector.dismiss(address);
      const tick = isCompared ? detector.check(address, status.checksums) : undefined;
      if (tick !== undefined && isMember) this.stop(link, tick);
      const isAwaited = isCompared || uploads.isServing(address) || (membership.roster?.since[address] ?? 0) > 0;
      if (isAwaited) agreed = Math.min(agreed, detector.agreedWith(address) ?? 0);
    }
    if (hearsay && now - hearsay.at > HEARSAY) this.stop(hearsay.link, hearsay.tick);
    if (!this.diagnosis) timeline.forgetBefore(Math.max(agreed, timeline.confirmed - EVIDENCE_TICKS));
  }

  private stop(link: Link, tick: number): void {
    const { timeline, now } = this.core;
    this.diagnosis ??= new DesyncDiagnosis(timeline, link, tick, now);
    timeline.ledger.cancelAll();
  }

  /** The evidence of a desync, once no peer needs this one for its own: a listener may well close the session. */
  private findings(): DesyncReport | undefined {
    const { diagnosis } = this;
    if (!diagnosis || diagnosis.download || this.hasReported) return undefined;
    const { endpoint, now } = this.core;
    const isWaiting = (link: Link): boolean => link.isHeard(now) && !link.isForeign && !link.status?.alarm?.hasEvidence;
    if (this.membership.roster && endpoint.links.some(isWaiting) && now - diagnosis.endedAt < LINGER) return undefined;
    this.hasReported = true;
    return diagnosis.report(() => this.core.replay());
  }

  private isDue(link: Link): boolean {
    const { settings, now, log } = this.core;
    const { roster, streams } = this.membership;
    const pause = now - link.sentAt;
    const isStarting = !roster && log.final === 0 && link.isNews;
    const isClose = roster ? roster.since[link.address] > 0 || isFollower(link, now) : isStarting;
    if (!isClose || !link.status) return pause >= (link === this.follower.source ? STEADY : IDLE);
    const hasNews = isStarting || pause >= BRISK || streams.lastOf(settings.address) > link.sentInput;
    return (link.bytes.isLeft(now) && hasNews) || pause >= STEADY;
  }

  private send(link: Link, want?: DownloadRequest): void {
    const { membership, core } = this;
    const { roster, streams } = membership;
    const part = roster ? { member: this.memberPart(link, roster) } : { outsider: this.follower.partFor(link) };
    link.sentInput = streams.lastOf(core.settings.address);
    core.send(
      link,
      { known: streams.known, alarm: this.diagnosis?.alarm, want, ...part },
      !membership.fellowPart(link),
    );
  }

  private memberPart(link: Link, roster: Roster): MemberPart {
    const { log, timeline, timeSync, settings, now } = this.core;
    const { streams, election } = this.membership;
    const { address, status } = link;
    const fellow = this.membership.fellowPart(link);
    const known = status?.known ?? 0;
    const isMember = roster.since[address] > 0;
    const needsRows = fellow ? known < roster.base : isFollower(link, now);
    return {
      rosterId: roster.id,
      roster: fellow || status?.outsider?.seen === roster.id ? undefined : roster,
      vote: isMember ? election?.vote : undefined,
      warns: this.membership.isSuspect(address),
      tick: timeline.tick,
      advantage: timeSync.advantageOver(address),
      ack: streams.lastOf(address),
      inputs: isMember ? streams.after(settings.address, fellow?.ack ?? roster.base) : undefined,
      rows: needsRows ? log.rowsAfter(known) : undefined,
    };
  }
}

function isFollower(link: Link, now: number): boolean {
  return link.status?.outsider?.follows === true && link.isHeard(now) && !link.isForeign;
}
