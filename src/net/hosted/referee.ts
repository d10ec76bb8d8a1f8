// A host's part in its match. It waits for nobody. `update` reads from top to bottom.
import { type Core, EVIDENCE_TICKS, FAREWELLS, type Hearer } from '../core.js';
import type { DesyncReport, PeerInfo } from '../notices.js';
import { bytesIn, type Move } from '../protocol/input-codec.js';
import { type Link, NEVER, TokenBucket } from '../protocol/link.js';
import type { DownloadRequest } from '../protocol/status.js';
import type { Download } from '../protocol/transfer.js';
import { DesyncDiagnosis } from '../rollback/desync.js';
import { Feeder } from './feeder.js';
import { Seat } from './seat.js';

/** ms between statuses, and between the lists of peers in them. */
const [STATUS_PAUSE, LIST_PAUSE] = [50, 500];
/** Bytes of actions in a tick, past which the other players' wait for the next. */
const TICK_BYTES = 256;
/** ms by which a player's input is late, or that its round trip takes, when it counts as lagging. */
const [LATE, SLOW] = [250, 750];

/** What is held for each address, a spectator's too. */
class Visitor {
  session: number | undefined;
  isKicked = false;
  listedAt = NEVER;
  /** Of its latest desync. */
  diagnosis: DesyncDiagnosis | undefined;
  readonly diagnoses = new TokenBucket(0.2, 3);
}

export class Referee implements Hearer {
  hasStarted = false;
  private readonly core: Core;
  private readonly feeder: Feeder;
  private readonly seats: readonly Seat[];
  private readonly visitors: Visitor[] = [];

  constructor(core: Core) {
    this.core = core;
    this.feeder = new Feeder(core);
    this.seats = Array.from({ length: core.settings.players }, () => new Seat(core.codec));
  }

  get peers(): PeerInfo[] {
    const { endpoint, log, timeSync, now } = this.core;
    return this.seats.map((seat, player): PeerInfo => {
      const link = endpoint.linkTo(player);
      const isHeard = link?.isHeard(now) && this.serves(link);
      if (!link || !(seat.isPresent || isHeard)) return { player, presence: 'absent', roundTrip: 0, ticksBehind: 0 };
      const isLate = log.final - seat.lastInput > timeSync.ticksIn(LATE) || link.roundTrip > SLOW;
      const presence = !seat.isPresent ? 'joining' : isLate ? 'lagging' : 'playing';
      const ticksBehind = Math.max(log.final - (link.status?.checksums.tick ?? 0), 0);
      return { player, presence, roundTrip: link.roundTrip, ticksBehind };
    });
  }

  /** Gives the evidence of each desync that it has finished gathering. */
  update(time: number): DesyncReport[] {
    const { core } = this;
    const { endpoint, timeline, timeSync } = core;
    core.receive(time, this);
    if (this.hasStarted) timeSync.run(0, 0, () => this.playTick());
    else this.start();
    const findings = endpoint.links.flatMap((link) => this.examine(link) ?? []);
    const heard = endpoint.links.filter((link) => link.isHeard(core.now));
    const agreed = Math.min(...heard.map((link) => link.status?.checksums.tick ?? 0));
    timeline.forgetBefore(Math.max(agreed, timeline.confirmed - EVIDENCE_TICKS));
    for (const link of endpoint.reachable(core.now)) {
      endpoint.greet(link, core.now);
      const want = this.downloadFrom(link.address)?.want(core.now);
      if (want || core.now - link.sentAt >= STATUS_PAUSE) this.send(link, want);
      if (this.serves(link)) this.feeder.feed(link);
    }
    return findings;
  }

  setKicked(address: number, isKicked: boolean): void {
    this.visitorAt(address).isKicked = isKicked;
    if (isKicked) this.seats[address]?.evict();
  }

  close(): void {
    for (let count = 0; count < FAREWELLS; count++) {
      for (const link of this.core.endpoint.links) {
        if (this.serves(link)) this.feeder.flush(link);
        this.send(link);
      }
    }
  }

  hear(link: Link): void {
    const { log, now } = this.core;
    const [visitor, seat] = [this.visitorAt(link.address), this.seats[link.address] as Seat | undefined];
    if (visitor.session !== link.session) {
      visitor.session = link.session;
      visitor.diagnosis = undefined;
      this.feeder.forget(link);
      seat?.release();
    }
    // Only a session that has had this host's ticks can be answering it.
    const guest = this.serves(link) && link.vouched > 0 ? link.status?.guest : undefined;
    if (guest) seat?.take(guest, log.final, now);
    if (link.isGone) seat?.vacate();
  }

  downloadFrom(address: number): Download | undefined {
    return this.visitors[address]?.diagnosis?.download;
  }

  serves(link: Link): boolean {
    return !link.isForeign && !this.visitors[link.address]?.isKicked;
  }

  private visitorAt(address: number): Visitor {
    this.visitors[address] ??= new Visitor();
    return this.visitors[address];
  }

  private start(): void {
    const { endpoint, settings, now } = this.core;
    const ready = endpoint.links.filter(
      (link) => link.address < settings.players && link.isTwoWay(now) && link.status?.known === 0 && this.serves(link),
    );
    this.hasStarted = ready.length === settings.players || now >= settings.startTimeout;
    if (this.hasStarted) for (const { address } of ready) this.seats[address].open(now);
  }

  /** If the game throws, the row stays, and the next update tries it again. */
  private playTick(): boolean {
    const { log, timeline, settings, now } = this.core;
    if (log.final === timeline.tick) {
      const tick = log.final + 1;
      const row = new Array<Move | null>(settings.players);
      // The players take turns at being the first to act.
      for (let turn = 0, bytes = 0; turn < settings.players; turn++) {
        const player = (tick + turn) % settings.players;
        row[player] = this.seats[player].play(tick, now, settings.timeout, bytes < TICK_BYTES);
        bytes += bytesIn(row[player]?.actions ?? []);
      }
      log.append(row);
    }
    return timeline.step() && timeline.confirm();
  }

  /** A session finds its own desync, since each tick comes with the host's digest. The host then fetches its state. */
  private examine(link: Link): DesyncReport | undefined {
    const { timeline, now } = this.core;
    const visitor = this.visitorAt(link.address);
    const { diagnosis } = visitor;
    if (diagnosis?.download) {
      diagnosis.review(now);
      return diagnosis.download ? undefined : diagnosis.report(() => this.core.replay());
    }
    const tick = link.isNews && this.serves(link) ? link.status?.alarm?.tick : undefined;
    if (tick === undefined || tick > timeline.confirmed || tick === diagnosis?.alarm.tick) return undefined;
    if (visitor.diagnoses.take(now)) visitor.diagnosis = new DesyncDiagnosis(timeline, link, tick, now, true);
    return undefined;
  }

  private send(link: Link, want?: DownloadRequest): void {
    const { now } = this.core;
    const [visitor, seat] = [this.visitorAt(link.address), this.seats[link.address] as Seat | undefined];
    const isListed = now - visitor.listedAt >= LIST_PAUSE && this.serves(link);
    if (isListed) visitor.listedAt = now;
    const host = {
      isKicked: visitor.isKicked,
      ack: seat?.lastInput ?? 0,
      actionCount: seat?.actionCount ?? 0,
      peers: isListed ? this.peers : undefined,
    };
    this.core.send(link, { host, want, alarm: link.status?.alarm && visitor.diagnosis?.alarm });
  }
}
