// What a host and both kinds of session are made of: a timeline, its log, a clock, and links to the peers.
import { Replay } from '../replay/replay.js';
import type { Simulation } from '../replay/simulation.js';
import { readBoolean, readInteger, readOptions } from '../world/input.js';
import type { DesyncReport, Notify, PeerInfo, SessionStats, SessionStatus } from './notices.js';
import { Endpoint } from './protocol/endpoint.js';
import { termsOf } from './protocol/handshake.js';
import { type Codes, InputCodec } from './protocol/input-codec.js';
import type { Link } from './protocol/link.js';
import { PacketCodec } from './protocol/packet.js';
import type { Status } from './protocol/status.js';
import { type Feed, StatusCodec } from './protocol/status-codec.js';
import { type Download, Uploads } from './protocol/transfer.js';
import { prepareUpload } from './rollback/catch-up.js';
import type { Outbox } from './rollback/controls.js';
import { InputLog, milestoneAt } from './rollback/input-log.js';
import { TimeSync } from './rollback/time-sync.js';
import { Timeline } from './rollback/timeline.js';
import type { Settings } from './settings.js';

/** What part of a match's replay to give. */
export interface ReplayExcerpt {
  /** To give only the last so many ticks, at a cost that does not grow with the match. Default: all of them. */
  readonly lastTicks?: number;
  /** Whether to keep the calls. Without them the replay is small, but needs its game. Default true. */
  readonly calls?: boolean;
}

/** @internal The most confirmed ticks whose states are kept for a peer who has yet to agree with them. */
export const EVIDENCE_TICKS = 256;
/** @internal ms for which a peer that has its evidence of a desync waits for others to have theirs. */
export const LINGER = 3000;
/** @internal How often a farewell is sent. */
export const FAREWELLS = 3;

/** @internal What a core's owner does with what comes. */
export interface Hearer {
  /** The link has a fresh status, or is gone. */
  hear(link: Link): void;
  takeFeed?(feed: Feed): void;
  downloadFrom(address: number): Download | undefined;
  /** Whether the peer is given what it asks for. */
  serves?(link: Link): boolean;
}

/** @internal A session's part in its match: with a host, or without. */
export interface Role {
  readonly outbox: Outbox;
  readonly status: SessionStatus;
  readonly peers: PeerInfo[];
  readonly alpha: number;
  /** Gives the evidence of a desync, once. */
  update(time: number, input: Codes): DesyncReport | undefined;
  close(): void;
}

/** @internal */
export class Core {
  readonly id = crypto.getRandomValues(new Uint32Array(1))[0];
  readonly settings: Settings;
  readonly codec: InputCodec;
  readonly endpoint: Endpoint;
  readonly log: InputLog;
  readonly timeline: Timeline;
  readonly timeSync: TimeSync;
  readonly uploads: Uploads;
  readonly notify: Notify;
  isClosed = false;

  constructor(simulation: Simulation, settings: Omit<Settings, 'tickRate'>, notify: Notify) {
    this.settings = { ...settings, tickRate: simulation.world.tickRate };
    this.notify = notify;
    this.codec = new InputCodec(simulation.game);
    const terms = termsOf(simulation);
    const packets = new PacketCodec(terms, new StatusCodec(settings.players, this.codec));
    this.endpoint = new Endpoint(this.settings, terms, packets, notify);
    this.log = new InputLog(settings.players);
    this.timeline = new Timeline(simulation, this.log, this.codec, notify);
    this.timeSync = new TimeSync(this.settings.tickRate);
    this.uploads = new Uploads({
      startTick: () => this.timeline.confirmed,
      prepare: (want) => prepareUpload(this.log, this.timeline, want),
    });
  }

  get now(): number {
    return this.timeSync.now;
  }

  get stats(): SessionStats {
    const { rollbacks, rerunTicks, recording } = this.timeline;
    const { players, host } = this.settings;
    const near = this.endpoint.links.filter(
      (link) => (link.address < players || link.address === host) && link.isTwoWay(this.now),
    );
    const roundTrip = Math.max(0, ...near.map((link) => link.roundTrip));
    return { rollbacks, rerunTicks, roundTrip, ...this.endpoint.counts, recordedBytes: recording.size };
  }

  replay(options: ReplayExcerpt = {}): Replay {
    const { lastTicks = Number.MAX_SAFE_INTEGER, calls = true } = readOptions('options', options, [
      'lastTicks',
      'calls',
    ]);
    const excerpt = {
      lastTicks: readInteger('lastTicks', lastTicks, 0, Number.MAX_SAFE_INTEGER),
      calls: readBoolean('calls', calls),
    };
    return Replay.parse(this.timeline.replayBytes(excerpt));
  }

  /** Sets the clock, and hands on what has come. */
  receive(time: number, hearer: Hearer): void {
    this.timeSync.setTime(time);
    const { now, endpoint, uploads } = this;
    uploads.forgetOld(now);
    endpoint.receive(now, {
      take: (link, packet) => {
        if ('fragment' in packet) hearer.downloadFrom(link.address)?.take(packet.fragment, now);
        if ('feed' in packet) hearer.takeFeed?.(packet.feed);
        if (!('status' in packet)) return;
        this.compareHistories(link, packet.status);
        hearer.hear(link);
      },
      lose: (link) => hearer.hear(link),
      expectsBulk: (address) => hearer.downloadFrom(address) !== undefined,
    });
    for (const link of endpoint.links) {
      const want = link.isNews && !link.isForeign && (hearer.serves?.(link) ?? true) ? link.status?.want : undefined;
      if (want) for (const fragment of uploads.answer(link.address, want, now)) endpoint.send(link, { fragment });
    }
  }

  /** Fills in what every status has. */
  send(link: Link, part: Partial<Status>, needsIntroduction = true): void {
    const { checksums } = this.timeline;
    const introduction = needsIntroduction
      ? {
          session: this.id,
          milestone: milestoneAt(this.log.milestones, checksums.tick),
          vouches: link.vouched,
          isForeign: link.isForeign,
        }
      : undefined;
    const head = { ...link.stamp(this.now), known: this.log.final, checksums, isClosed: this.isClosed, introduction };
    link.bytes.spend(this.endpoint.send(link, { status: { ...head, ...part } }));
  }

  /** The peer's confirmed ticks are not this one's. From now on neither takes anything from the other. */
  disown(link: Link): void {
    if (link.isForeign) return;
    link.isForeign = true;
    const message = `Peer ${link.address} is in another match: its confirmed ticks are not the ones here.`;
    this.notify('mismatch', Object.freeze({ peer: link.address, field: 'history', message }));
  }

  /** Whichever of the two is ahead can tell, and says so. */
  private compareHistories(link: Link, { checksums: { tick, inputs }, introduction }: Status): void {
    const { log } = this;
    if (introduction?.isForeign && log.played > 0) this.disown(link);
    if (tick > log.final) return;
    const hasMilestone = !introduction || introduction.milestone === milestoneAt(log.milestones, tick);
    if (hasMilestone && (log.digestAt(tick) ?? inputs) === inputs) link.vouched = tick;
    else this.disown(link);
  }
}
