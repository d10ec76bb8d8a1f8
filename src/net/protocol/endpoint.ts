// A session's or a host's side of its transport: it checks what comes, greets strangers, and keeps a link for each peer.
import { invalid } from '../../world/input.js';
import type { Notify } from '../notices.js';
import { HOST, type Settings } from '../settings.js';
import { ADDRESSES, type Delivery, hasTag, MAX_PACKET_BYTES } from '../transport/transport.js';
import { findMismatch, type Term } from './handshake.js';
import { Link, TokenBucket } from './link.js';
import { FRAGMENT_LENGTH, type Packet, type PacketCodec } from './packet.js';
import type { Feed } from './status-codec.js';

/** Deliveries in an update: that are read from one sender, and that are taken from the transport. */
const [MAX_READ, MAX_TAKEN] = [4096, ADDRESSES * 4096];
/** Bytes that a host reads from one sender each second, and the least that a packet counts as. */
const [HOST_INTAKE, MIN_COST] = [64_000, 100];
/** ms between hellos, and for which a peer who is not sought is answered after its last packet. */
const [HELLO_PAUSE, STAY] = [500, 2000];

/** What an endpoint's owner does with what comes. */
export interface Receiver {
  /** A fresh status, which is now in its link, or a feed or a fragment. */
  take(link: Link, packet: Packet): void;
  /** The transport has seen the peer's connection end. */
  lose(link: Link): void;
  /** Whether a download from the peer is under way. */
  expectsBulk(address: number): boolean;
}

export class Endpoint {
  /** Those who are sent to unasked: the host, or without one the other players. */
  readonly sought: readonly Link[];
  /** Those, and each other peer who has been heard from. */
  readonly links: Link[];
  readonly counts = { bytesSent: 0, bytesReceived: 0, rejectedPackets: 0 };
  readonly codec: PacketCodec;
  private readonly settings: Settings;
  private readonly terms: readonly Term[];
  private readonly notify: Notify;
  private readonly intakes: TokenBucket[] = [];
  private splitPackets = 0;

  constructor(settings: Settings, terms: readonly Term[], codec: PacketCodec, notify: Notify) {
    this.settings = settings;
    this.terms = terms;
    this.codec = codec;
    this.notify = notify;
    const { address, host, players } = settings;
    const slots = Array.from({ length: address === HOST ? 0 : players }, (_, player) => player);
    this.sought = (host === undefined ? slots : [host]).filter((peer) => peer !== address).map((at) => new Link(at));
    this.links = [...this.sought];
  }

  /** Whether a peer has been found to run something else, and none to run the same. */
  get isRefused(): boolean {
    return this.sought.some((link) => link.mismatch) && this.sought.every((link) => link.mismatch || !link.status);
  }

  linkTo(address: number): Link | undefined {
    return this.links.find((link) => link.address === address);
  }

  receive(now: number, receiver: Receiver): void {
    for (const link of this.links) link.isNews = false;
    const deliveries = this.settings.transport.receive();
    if (typeof deliveries?.[Symbol.iterator] !== 'function') {
      throw invalid('The result of transport.receive', deliveries, 'an array or another iterable, and not a promise');
    }
    const read = new Array(ADDRESSES).fill(0);
    let taken = 0;
    const gone = new Set<number>();
    for (const delivery of deliveries) {
      if (delivery?.gone === true) {
        gone.add(delivery.from);
      } else {
        this.hearGone(gone, receiver);
        const isRead = this.admits(delivery, now, receiver) && ++read[delivery.from] <= MAX_READ;
        if (!isRead || !this.read(delivery, now, receiver)) this.counts.rejectedPackets++;
      }
      if (++taken === MAX_TAKEN) break;
    }
    this.hearGone(gone, receiver);
  }

  /** The links worth sending to. */
  reachable(now: number): Link[] {
    return this.links.filter((link) => this.sought.includes(link) || now - link.touchedAt < STAY);
  }

  /** Says what is being played to a peer who has not shown that it plays the same. */
  greet(link: Link, now: number): void {
    if (link.isHeard(now) || now - link.greetedAt < HELLO_PAUSE) return;
    link.greetedAt = now;
    this.send(link, { hello: this.terms });
  }

  /** Gives the number of bytes sent. */
  send(link: Link, packet: Exclude<Packet, { feed: Feed }>): number {
    return this.transmit(link, this.codec.write(this.settings.address, this.nameOf(link.address), packet));
  }

  sendBody(link: Link, body: Uint8Array): void {
    this.transmit(link, this.codec.seal(this.settings.address, link.address, body));
  }

  private transmit(link: Link, bytes: Uint8Array): number {
    const { length } = bytes;
    if (length <= MAX_PACKET_BYTES) {
      this.counts.bytesSent += length;
      this.settings.transport.send(link.address, bytes);
      return length;
    }
    const [id, count] = [++this.splitPackets, Math.ceil(length / FRAGMENT_LENGTH)];
    for (let index = 0; index < count; index++) {
      const piece = bytes.subarray(index * FRAGMENT_LENGTH, (index + 1) * FRAGMENT_LENGTH);
      this.send(link, { piece: { id, index, count, bytes: piece } });
    }
    return length;
  }

  private nameOf(address: number): number {
    return address === this.settings.host ? HOST : address;
  }

  /** Whether a delivery is worth the work of reading it. */
  private admits(delivery: Delivery | undefined, now: number, receiver: Receiver): boolean {
    if (!delivery) return false;
    const { from, bytes } = delivery;
    const { address, host } = this.settings;
    const isPeer =
      Number.isInteger(from) && from >= 0 && from < ADDRESSES && from !== address && from === (host ?? from);
    if (!isPeer || !hasTag(bytes, 'Uint8Array') || bytes.length > MAX_PACKET_BYTES) return false;
    if (address !== HOST) return true;
    this.intakes[from] ??= new TokenBucket(HOST_INTAKE, HOST_INTAKE / 2);
    return this.intakes[from].take(now, receiver.expectsBulk(from) ? MIN_COST : Math.max(bytes.length, MIN_COST));
  }

  private read({ from, bytes }: Delivery, now: number, receiver: Receiver): boolean {
    const open = (sealed: Uint8Array): Packet | undefined => {
      const packet = this.codec.read(this.nameOf(from), this.settings.address, sealed);
      return packet && this.isInRole(from, packet) ? packet : undefined;
    };
    let packet = open(bytes);
    if (!packet) return false;
    this.counts.bytesReceived += bytes.length;
    const link = this.linkTo(from) ?? this.links[this.links.push(new Link(from)) - 1];
    if ('piece' in packet) {
      const whole = link.join(packet.piece);
      if (!whole) return true;
      packet = open(whole);
      if (!packet) return false;
    }
    if ('hello' in packet) this.hearHello(link, packet.hello, now);
    else if (!('status' in packet) || link.accept(packet.status, now)) receiver.take(link, packet);
    return true;
  }

  /** Whether it is what such a sender may say to this peer. */
  private isInRole(from: number, packet: Packet): boolean {
    const { address, host, players } = this.settings;
    if (!('status' in packet)) return !('feed' in packet) || from === host;
    const { status } = packet;
    if (address === HOST) return status.guest !== undefined;
    if (from === host) return status.host !== undefined;
    return status.outsider !== undefined || (status.member !== undefined && from < players);
  }

  /**
   * Takes and clears notices that came together, in whatever order. Those who were told that this peer was gone may have
   * played on, so their own going then proves nothing.
   */
  private hearGone(addresses: Set<number>, receiver: Receiver): void {
    if (addresses.size === 0) return;
    for (const link of this.links) {
      link.isDoubted ||= addresses.has(this.settings.address);
      if (link.isDoubted || !addresses.has(link.address)) continue;
      link.isGone = true;
      receiver.lose(link);
    }
    addresses.clear();
  }

  private hearHello(link: Link, terms: readonly Term[], now: number): void {
    link.touchedAt = now;
    const mismatch = findMismatch(link.address, this.terms, terms);
    if (!mismatch || link.mismatch || link.isHeard(now)) return;
    link.mismatch = mismatch;
    this.notify('mismatch', mismatch);
  }
}
