// One peer's part in a match. `update` reads from top to bottom.
import type { Simulation } from '../replay/simulation.js';
import { Audit } from './audit.js';
import { prepareDownload } from './downloads.js';
import { Exchange } from './exchange.js';
import { Follower } from './follower.js';
import { termsOf } from './handshake.js';
import { type Codes, InputCodec } from './input-codec.js';
import { InputLog } from './input-log.js';
import { Inquiry } from './inquiry.js';
import type { Link } from './link.js';
import { Membership } from './membership.js';
import type { DesyncReport, Notify } from './notices.js';
import { Pace } from './pace.js';
import { type Packet, PacketCodec } from './packet.js';
import { isFollower, Reporter, type ReporterParts } from './reporter.js';
import { Runner } from './runner.js';
import type { Settings } from './settings.js';
import { StatusCodec } from './status.js';
import { Timeline } from './timeline.js';
import { type Download, Uploads } from './transfer.js';

/** The most confirmed ticks whose states are kept for a peer who has yet to agree with them. */
const EVIDENCE_TICKS = 256;
/** ms for which a peer that has its evidence of a desync still helps others to theirs. */
const LINGER = 3000;
const FAREWELLS = 3;

export class Peer {
  readonly codec: InputCodec;
  readonly parts: ReporterParts;
  /** Present from a desync on. */
  inquiry: Inquiry | undefined;
  private readonly runner: Runner;
  private readonly reporter: Reporter;
  private readonly uploads: Uploads;

  constructor(simulation: Simulation, settings: Settings, notify: Notify) {
    this.codec = new InputCodec(simulation.game.input);
    const terms = termsOf(simulation);
    const packets = new PacketCodec(terms, new StatusCodec(settings.players, this.codec));
    const exchange = new Exchange(settings, terms, packets, notify);
    const links = exchange.players;
    const log = new InputLog(settings.players, this.codec.neutral);
    const timeline = new Timeline(simulation, log, this.codec, notify);
    const membership = new Membership(settings, log, links);
    const core = { settings, log, timeline, membership, links, audit: new Audit(timeline) };
    this.parts = { ...core, exchange, follower: new Follower(core), pace: new Pace(settings.tickRate) };
    this.runner = new Runner(this.parts, this.codec);
    this.reporter = new Reporter(this.parts);
    this.uploads = new Uploads((want) => prepareDownload(timeline, want));
  }

  update(time: number, input: Codes): void {
    const { pace, exchange, membership, follower, timeline } = this.parts;
    pace.setTime(time);
    const { now } = pace;
    exchange.receive(now, (link, packet) => this.take(link, packet));
    this.uploads.forgetOld(now);
    if (this.inquiry) {
      this.inquiry.review(now);
      if (now - this.inquiry.endedAt > LINGER) return;
    } else {
      membership.review(now, pace.elapsed, !exchange.isRefused);
      if (!membership.roster) follower.review(now, pace.isDozing);
      this.runner.run(input);
      timeline.confirm();
      this.compare(now);
    }
    this.reporter.sendDue(this.download, this.hasEvidence);
  }

  /** The evidence of a desync, once no peer needs this one for its own: a listener may well close the session. */
  findings(): Omit<DesyncReport, 'replay'> | undefined {
    const { inquiry } = this;
    if (!inquiry || inquiry.download) return undefined;
    const { links, pace, membership } = this.parts;
    const isNeeded = links.some(
      (link) => membership.fellowPart(link) && link.isHeard(pace.now) && !link.status?.hasEvidence,
    );
    return isNeeded && pace.now - inquiry.endedAt < LINGER ? undefined : inquiry.findings();
  }

  /** Spares the others the wait for a timeout. */
  close(): void {
    const { membership, links, timeline } = this.parts;
    timeline.ledger.cancelAll();
    if (!membership.roster) return;
    membership.resign();
    for (let count = 0; count < FAREWELLS; count++)
      for (const link of links) this.reporter.send(link, undefined, this.hasEvidence);
  }

  private get hasEvidence(): boolean {
    return this.inquiry !== undefined && !this.inquiry.download;
  }

  private get download(): Download | undefined {
    return this.inquiry ? this.inquiry.download : this.parts.follower.download;
  }

  private take(link: Link, packet: Packet): void {
    const { exchange, pace } = this.parts;
    if ('piece' in packet && this.download?.source === link) this.download.take(packet.piece, pace.now);
    const want = 'status' in packet ? packet.status.want : undefined;
    if (want) for (const piece of this.uploads.answer(link.address, want, pace.now)) exchange.send(link, { piece });
  }

  /** Checks the peers' claims, and lets go of the states that all have agreed with. */
  private compare(now: number): void {
    const { exchange, membership, follower, audit, timeline } = this.parts;
    let agreed = timeline.confirmed;
    for (const link of exchange.links) {
      const { address, status } = link;
      const [isFellow, isHost] = [membership.fellowPart(link) !== undefined, follower.isFollowing(link)];
      // A follower's claims only say which states to keep for it. It cannot stop the match.
      const isCompared = status && (isFellow || isHost || isFollower(link, now));
      if (!isCompared) audit.dismiss(address);
      const finding = isCompared ? audit.check(address, status.claim) : undefined;
      if (finding?.kind === 'desync' && (isFellow || isHost)) {
        this.inquiry = new Inquiry(timeline, link, finding.tick, now);
        timeline.ledger.cancelAll();
        return;
      }
      if (finding && isFellow) membership.settleFork(link);
      if (finding && isHost) follower.startOver();
      const isAwaited = isCompared || this.uploads.isServing(address) || (membership.roster?.since[address] ?? 0) > 0;
      if (isAwaited) agreed = Math.min(agreed, audit.agreedWith(address) ?? 0);
    }
    timeline.forgetBefore(Math.max(agreed, timeline.confirmed - EVIDENCE_TICKS));
  }
}
