// The session's side of its transport: it checks what comes, greets strangers, and keeps a link for each peer.
import { invalid } from '../world/input.js';
import { findMismatch, type Term } from './handshake.js';
import { Link } from './link.js';
import type { Notify } from './notices.js';
import type { Packet, PacketCodec } from './packet.js';
import type { Settings } from './settings.js';
import { ADDRESSES, type Delivery, hasTag } from './transport.js';

const MAX_READ_AN_UPDATE = 4096;
/** ms between hellos, and for which a spectator is answered after its last packet. */
const [HELLO_PAUSE, SPECTATOR_STAY] = [500, 2000];

export class Exchange {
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

  /** Leaves each peer's latest status in its link, and calls `take` for each fresh status and each piece. */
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
        else if ('piece' in packet || link.accept(packet.status, now)) take(link, packet);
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
