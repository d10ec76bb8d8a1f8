// One peer's part in a match. `update` reads from top to bottom.
import type { Simulation } from '../replay/simulation.js';
import type { FollowerParts } from './membership/follower.js';
import { Follower } from './membership/follower.js';
import { Membership } from './membership/membership.js';
import type { Roster } from './membership/roster.js';
import type { DesyncReport, Notify } from './notices.js';
import type { Link } from './protocol/endpoint.js';
import { Endpoint } from './protocol/endpoint.js';
import { termsOf } from './protocol/handshake.js';
import { type Codes, InputCodec } from './protocol/input-codec.js';
import { type Packet, PacketCodec } from './protocol/packet.js';
import type { DownloadRequest, MemberPart } from './protocol/status.js';
import { StatusCodec } from './protocol/status.js';
import { type Download, Uploads } from './protocol/transfer.js';
import { DesyncDetector, DesyncDiagnosis } from './rollback/desync.js';
import { InputLog } from './rollback/input-log.js';
import { prepareDownload } from './rollback/state-transfer.js';
import { TimeSync } from './rollback/time-sync.js';
import { Timeline } from './rollback/timeline.js';
import type { Settings } from './settings.js';

/** The most confirmed ticks whose states are kept for a peer who has yet to agree with them. */
const EVIDENCE_TICKS = 256;
/** ms for which a peer that has its evidence of a desync still helps others to theirs. */
const LINGER = 3000;
const FAREWELLS = 3;

export class Peer {
  readonly codec: InputCodec;
  readonly parts: PeerParts;
  /** Present from a desync on. */
  diagnosis: DesyncDiagnosis | undefined;
  private readonly runner: TickRunner;
  private readonly sender: StatusSender;
  private readonly uploads: Uploads;

  constructor(simulation: Simulation, settings: Settings, notify: Notify) {
    this.codec = new InputCodec(simulation.game.input);
    const terms = termsOf(simulation);
    const packets = new PacketCodec(terms, new StatusCodec(settings.players, this.codec));
    const endpoint = new Endpoint(settings, terms, packets, notify);
    const links = endpoint.players;
    const log = new InputLog(settings.players, this.codec.neutral);
    const timeline = new Timeline(simulation, log, this.codec, notify);
    const membership = new Membership(settings, log, links);
    const core = { settings, log, timeline, membership, links, detector: new DesyncDetector(timeline) };
    this.parts = { ...core, endpoint, follower: new Follower(core), timeSync: new TimeSync(settings.tickRate) };
    this.runner = new TickRunner(this.parts, this.codec);
    this.sender = new StatusSender(this.parts);
    this.uploads = new Uploads((want) => prepareDownload(timeline, want));
  }

  update(time: number, input: Codes): void {
    const { timeSync, endpoint, membership, follower, timeline } = this.parts;
    timeSync.setTime(time);
    const { now } = timeSync;
    endpoint.receive(now, (link, packet) => this.take(link, packet));
    this.uploads.forgetOld(now);
    if (this.diagnosis) {
      this.diagnosis.review(now);
      if (now - this.diagnosis.endedAt > LINGER) return;
    } else {
      membership.review(now, timeSync.elapsed, !endpoint.isRefused);
      if (!membership.roster) follower.review(now, timeSync.isThrottled);
      this.runner.run(input);
      timeline.confirm();
      this.compare(now);
    }
    this.sender.sendDue(this.download, this.hasEvidence);
  }

  /** The evidence of a desync, once no peer needs this one for its own: a listener may well close the session. */
  findings(): Omit<DesyncReport, 'replay'> | undefined {
    const { diagnosis } = this;
    if (!diagnosis || diagnosis.download) return undefined;
    const { links, timeSync, membership } = this.parts;
    const isNeeded = links.some(
      (link) => membership.fellowPart(link) && link.isHeard(timeSync.now) && !link.status?.hasEvidence,
    );
    return isNeeded && timeSync.now - diagnosis.endedAt < LINGER ? undefined : diagnosis.findings();
  }

  /** Spares the others the wait for a timeout. */
  close(): void {
    const { membership, links, timeline } = this.parts;
    timeline.ledger.cancelAll();
    if (!membership.roster) return;
    membership.resign();
    for (let count = 0; count < FAREWELLS; count++)
      for (const link of links) this.sender.send(link, undefined, this.hasEvidence);
  }

  private get hasEvidence(): boolean {
    return this.diagnosis !== undefined && !this.diagnosis.download;
  }

  private get download(): Download | undefined {
    return this.diagnosis ? this.diagnosis.download : this.parts.follower.download;
  }

  private take(link: Link, packet: Packet): void {
    const { endpoint, timeSync } = this.parts;
    if ('fragment' in packet && this.download?.source === link) this.download.take(packet.fragment, timeSync.now);
    const want = 'status' in packet ? packet.status.want : undefined;
    if (want)
      for (const fragment of this.uploads.answer(link.address, want, timeSync.now)) endpoint.send(link, { fragment });
  }

  /** Checks the peers' checksums, and lets go of the states that all have agreed with. */
  private compare(now: number): void {
    const { endpoint, membership, follower, detector, timeline } = this.parts;
    let agreed = timeline.confirmed;
    for (const link of endpoint.links) {
      const { address, status } = link;
      const [isFellow, isHost] = [membership.fellowPart(link) !== undefined, follower.isFollowing(link)];
      // A follower's checksums only say which states to keep for it. It cannot stop the match.
      const isCompared = status && (isFellow || isHost || isFollower(link, now));
      if (!isCompared) detector.dismiss(address);
      const finding = isCompared ? detector.check(address, status.checksums) : undefined;
      if (finding?.kind === 'desync' && (isFellow || isHost)) {
        this.diagnosis = new DesyncDiagnosis(timeline, link, finding.tick, now);
        timeline.ledger.cancelAll();
        return;
      }
      if (finding && isFellow) membership.settleFork(link);
      if (finding && isHost) follower.startOver();
      const isAwaited = isCompared || this.uploads.isServing(address) || (membership.roster?.since[address] ?? 0) > 0;
      if (isAwaited) agreed = Math.min(agreed, detector.agreedWith(address) ?? 0);
    }
    timeline.forgetBefore(Math.max(agreed, timeline.confirmed - EVIDENCE_TICKS));
  }
}

/** ms of rows that a follower may hold unplayed, to ride out jitter. */
const FOLLOWER_BUFFER = 200;

/** Runs the ticks that are due and allowed, and gives the local player's input to the log. */
class TickRunner {
  private readonly parts: PeerParts;
  private readonly codec: InputCodec;
  /** The latest input with the presses of the frames before it, until it has gone into a tick. */
  private unused: Codes | undefined;

  constructor(parts: PeerParts, codec: InputCodec) {
    this.parts = parts;
    this.codec = codec;
  }

  run(input: Codes): void {
    const { membership, timeline, log, timeSync } = this.parts;
    const { roster } = membership;
    this.unused = roster && this.unused ? this.codec.keepPresses(this.unused, input) : input;
    timeline.correct();
    if (!roster) {
      const extra = log.known - timeline.tick - timeSync.ticksIn(FOLLOWER_BUFFER);
      timeSync.run(0, extra, () => timeline.tick < log.known && timeline.step());
    } else if (membership.hasStarted) {
      const { lead, extra } = this.compareTicks(roster);
      timeSync.run(lead, extra, () => this.playTick(input));
    }
  }

  /** How far this peer is ahead of the slowest, and how far it must hurry if it is a newcomer whose input is not due. */
  private compareTicks({ since }: Roster): { lead: number; extra: number } {
    const { links, membership, timeline, timeSync, settings } = this.parts;
    const isNewcomer = timeline.tick + 1 < since[settings.address];
    let [lead, extra] = [0, 0];
    for (const link of links) {
      const { address } = link;
      const fellow = membership.fellowPart(link);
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

  private playTick(held: Codes): boolean {
    const { membership, timeline, log, settings } = this.parts;
    const first = log.lastOf(settings.address) + 1;
    const tick = timeline.tick + 1 + settings.inputDelay;
    if (first <= tick) {
      const items = [...new Array(tick - first).fill(this.codec.neutral), this.unused ?? held];
      log.addInputs(settings.address, { first, items });
      this.unused = undefined;
      if (!membership.change) log.complete();
      // A newcomer may have run ticks before it knew that its own input would count in them.
      if (first <= timeline.tick) timeline.correct();
    }
    return timeline.tick < log.known + settings.maxRollback && timeline.step();
  }
}

/**
 * ms between statuses. A peer who plays along gets one for each new input, or after `BRISK`, while its link's allowance
 * of bytes lasts, and after `STEADY` in any case.
 */
const [BRISK, STEADY, IDLE] = [25, 50, 100];

interface PeerParts extends FollowerParts {
  readonly endpoint: Endpoint;
  readonly follower: Follower;
  readonly timeSync: TimeSync;
}

/** Decides when each peer is sent a status, and what goes in it. */
class StatusSender {
  private readonly parts: PeerParts;

  constructor(parts: PeerParts) {
    this.parts = parts;
  }

  sendDue(download: Download | undefined, hasEvidence: boolean): void {
    const { endpoint, timeSync } = this.parts;
    for (const link of endpoint.reachable(timeSync.now)) {
      endpoint.greet(link, timeSync.now);
      const want = download?.source === link ? download.want(timeSync.now) : undefined;
      if (want || this.isDue(link, timeSync.now)) this.send(link, want, hasEvidence);
    }
  }

  send(link: Link, want: DownloadRequest | undefined, hasEvidence: boolean): void {
    const { endpoint, timeSync, log, timeline, membership, follower, settings } = this.parts;
    const { roster } = membership;
    const part = roster ? { member: this.memberPart(link, roster) } : { outsider: follower.partFor(link) };
    const status = {
      ...link.stamp(timeSync.now),
      known: log.known,
      checksums: timeline.checksums,
      hasEvidence,
      want,
      ...part,
    };
    link.sentInput = log.lastOf(settings.address);
    link.bytes.spend(endpoint.send(link, { status }));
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
    const { log, timeline, membership, timeSync, settings } = this.parts;
    const { change } = membership;
    const { address } = link;
    const fellow = membership.fellowPart(link);
    const known = link.status?.known ?? 0;
    const needsRows = fellow ? change !== undefined || known < roster.base : isFollower(link, timeSync.now);
    const isMember = roster.since[address] > 0;
    return {
      rosterId: roster.id,
      roster: fellow ? undefined : roster,
      change,
      outranks: membership.outranked[address],
      tick: timeline.tick,
      advantage: timeSync.advantageOver(address),
      ack: log.lastOf(address),
      inputs: isMember ? log.inputsAfter(settings.address, fellow?.ack ?? roster.base) : undefined,
      rows: needsRows ? log.rowsAfter(known) : undefined,
    };
  }
}

function isFollower(link: Link, now: number): boolean {
  return link.status?.outsider?.follows === true && link.isHeard(now);
}
