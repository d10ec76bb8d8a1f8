// Connections over an unreliable transport: sequence numbers, round-trip time, rate limits and the handshake.

import { invalid } from '../../world/input.js';
import type { Notify } from '../notices.js';
import type { Settings } from '../settings.js';
import { ADDRESSES, type Delivery, hasTag } from '../transport/transport.js';
import type { Mismatch } from './handshake.js';
import { findMismatch, type Term } from './handshake.js';
import type { Packet, PacketCodec } from './packet.js';
import type { Status } from './status.js';

const NEVER = Number.NEGATIVE_INFINITY;
/** How many packets' times of sending are kept. */
const TIMED = 256;
/** A session that starts again skips this far, past whatever its former self has in flight. */
const RESTART_SKIP = 1024;
const SMOOTHING = 0.1;
const SILENCE = 1500;

/** Lets so much through each second, and saves up a burst. */
export class TokenBucket {
  private readonly rate: number;
  private readonly burst: number;
  private balance: number;
  private countedAt = NEVER;

  constructor(perSecond: number, burst: number) {
    this.rate = perSecond / 1000;
    this.burst = this.balance = burst;
  }

  isLeft(now: number): boolean {
    this.balance = Math.min(this.burst, this.balance + (now - this.countedAt) * this.rate);
    this.countedAt = now;
    return this.balance > 0;
  }

  spend(amount: number): void {
    this.balance = Math.max(this.balance - amount, -this.burst);
  }
}

/** What is known of one peer. Times are in ms of the session's own clock. */
export class Link {
  readonly address: number;
  /** The peer's latest status, and whether it came in this update. */
  status: Status | undefined;
  isNews = false;
  heardAt = NEVER;
  /** When any sound packet last came, even a stale one or a hello. */
  touchedAt = NEVER;
  mismatch: Mismatch | undefined;
  roundTrip = 0;

  /** Of the last status sent. */
  sequence = 0;
  sentAt = NEVER;
  sentInput = 0;
  greetedAt = NEVER;
  readonly bytes = new TokenBucket(3600, 600);

  private answeredAt = NEVER;
  private readonly sendings: ({ sequence: number; at: number } | undefined)[] = [];

  constructor(address: number) {
    this.address = address;
  }

  /** Keeps a status unless it is stale. */
  accept(status: Status, now: number): boolean {
    this.touchedAt = now;
    if (status.ackSequence > this.sequence) this.sequence = status.ackSequence + RESTART_SKIP;
    if (status.sequence <= (this.status?.sequence ?? 0)) return false;
    const sending = this.sendings[status.ackSequence % TIMED];
    if (sending?.sequence === status.ackSequence && status.ackSequence !== this.status?.ackSequence) {
      const sample = Math.max(now - sending.at - status.ackDelay, 0);
      this.roundTrip += (sample - this.roundTrip) * (this.isTwoWay(now) ? SMOOTHING : 1);
      this.answeredAt = now;
    }
    this.status = status;
    this.isNews = true;
    this.heardAt = now;
    this.mismatch = undefined;
    return true;
  }

  /** The fields that number the next status. */
  stamp(now: number): Pick<Status, 'sequence' | 'ackSequence' | 'ackDelay'> {
    const sequence = ++this.sequence;
    this.sendings[sequence % TIMED] = { sequence, at: now };
    this.sentAt = now;
    return {
      sequence,
      ackSequence: this.status?.sequence ?? 0,
      ackDelay: this.status ? Math.floor(now - this.heardAt) : 0,
    };
  }

  isHeard(now: number): boolean {
    return now - this.heardAt < SILENCE;
  }

  /** Whether the peer has lately shown that it hears this one. */
  isTwoWay(now: number): boolean {
    return now - this.answeredAt < SILENCE;
  }
}

const MAX_READ_AN_UPDATE = 4096;
/** ms between hellos, and for which a spectator is answered after its last packet. */
const [HELLO_PAUSE, SPECTATOR_STAY] = [500, 2000];

/** The session's side of its transport: it checks what comes, greets strangers, and keeps a link for each peer. */
export class Endpoint {
  /** The other players. */
  readonly players: readonly Link[];
  /** Those, and each spectator who has been heard from. */
  readonly links: Link[];
  readonly counts = { bytesSent: 0, bytesReceived: 0, rejectedPackets: 0 };
  private readonly settings: Settings;
  private readonly terms: readonly Term[];
  private readonly codec: PacketCodec;
  private readonly notify: Notify;

  constructor(settings: Settings, terms: readonly Term[], codec: PacketCodec, notify: Notify) {
    this.settings = settings;
    this.terms = terms;
    this.codec = codec;
    this.notify = notify;
    const slots = Array.from({ length: settings.players }, (_, player) => player);
    this.players = slots.filter((player) => player !== settings.address).map((player) => new Link(player));
    this.links = [...this.players];
  }

  /** Whether a player has been found to run something else, and none to run the same. */
  get isRefused(): boolean {
    return this.players.some((link) => link.mismatch) && this.players.every((link) => link.mismatch || !link.status);
  }

  /** Leaves each peer's latest status in its link, and calls `take` for each fresh status and each fragment. */
  receive(now: number, take: (link: Link, packet: Packet) => void): void {
    for (const link of this.links) link.isNews = false;
    const deliveries = this.settings.transport.receive();
    if (typeof deliveries?.[Symbol.iterator] !== 'function') {
      throw invalid('The result of transport.receive', deliveries, 'an array or another iterable, and not a promise');
    }
    let count = 0;
    for (const delivery of deliveries) {
      const packet = this.read(delivery);
      if (packet) {
        this.counts.bytesReceived += delivery.bytes.length;
        const link = this.linkTo(delivery.from);
        if ('hello' in packet) this.hearHello(link, packet.hello, now);
        else if ('fragment' in packet || link.accept(packet.status, now)) take(link, packet);
      } else {
        this.counts.rejectedPackets++;
      }
      if (++count === MAX_READ_AN_UPDATE) break;
    }
  }

  /** The links worth sending to. */
  reachable(now: number): Link[] {
    return this.links.filter((link) => link.address < this.settings.players || now - link.touchedAt < SPECTATOR_STAY);
  }

  /** Says what is being played to a peer who has not shown that it plays the same. */
  greet(link: Link, now: number): void {
    if (link.isHeard(now) || now - link.greetedAt < HELLO_PAUSE) return;
    link.greetedAt = now;
    this.send(link, { hello: this.terms });
  }

  /** Gives the packet's length. */
  send(link: Link, packet: Packet): number {
    const bytes = this.codec.write(this.settings.address, link.address, packet);
    const { length } = bytes;
    this.counts.bytesSent += length;
    this.settings.transport.send(link.address, bytes);
    return length;
  }

  private read(delivery: Delivery | undefined): Packet | undefined {
    if (!delivery) return undefined;
    const { from, bytes } = delivery;
    const { address, players } = this.settings;
    const isPeer = Number.isInteger(from) && from >= 0 && from < ADDRESSES && from !== address;
    const packet = isPeer && hasTag(bytes, 'Uint8Array') ? this.codec.read(from, address, bytes) : undefined;
    return packet && from >= players && 'status' in packet && packet.status.member ? undefined : packet;
  }

  private linkTo(address: number): Link {
    return this.links.find((link) => link.address === address) ?? this.links[this.links.push(new Link(address)) - 1];
  }

  private hearHello(link: Link, terms: readonly Term[], now: number): void {
    link.touchedAt = now;
    const mismatch = findMismatch(link.address, this.terms, terms);
    if (!mismatch || link.mismatch || link.isHeard(now)) return;
    link.mismatch = mismatch;
    this.notify('mismatch', mismatch);
  }
}
