/** Carries a session's packets. It may drop, repeat, delay and reorder them. */
export interface Transport {
  /** `to` is a player's slot or a spectator's address. A packet has at most 1,200 bytes, and is the callee's to keep. */
  send(to: number, bytes: Uint8Array): void;
  /** The packets that have come since the last call. The session trusts `from`. */
  receive(): Iterable<Delivery>;
  /** False while this peer's own link is down or in doubt, so that it takes nobody's silence for a drop. Default true. */
  readonly isOnline?: boolean;
}

/** A packet that has come. */
export type Delivery = {
  /** The sender's slot or address. */
  from: number;
  /** The packet, as it was sent. */
  bytes: Uint8Array;
  /**
   * Marks a notice, with no bytes, that the sender's connection has ended for certain. It follows that connection's last
   * packet. From this peer's own address, it says that others may have been told so of this peer. Default false.
   */
  gone?: boolean;
};

/** @internal Players come first, then spectators. */
export const ADDRESSES = 64;
/** @internal Bytes. It fits one datagram on any path. */
export const MAX_PACKET_BYTES = 1200;

/** @internal */
export function goneNotice(from: number): Delivery {
  return { from, bytes: new Uint8Array(0), gone: true };
}

/** @internal An address in one byte, and a packet. */
export function stamp(address: number, bytes: Uint8Array): Uint8Array {
  const message = new Uint8Array(bytes.length + 1);
  message[0] = address;
  message.set(bytes, 1);
  return message;
}

/** From one sender. */
const MAX_WAITING = 512;

/**
 * @internal Holds packets until the next frame. A hidden tab has none, so the oldest give way: those of the same sender,
 * so that a flood costs nobody else a packet.
 */
export class Inbox {
  /** A set keeps the order of arrival, and drops any member at once. */
  private readonly waiting = new Set<Delivery>();
  private readonly bySender = new Map<number, Delivery[]>();

  add(from: number, bytes: Uint8Array): void {
    if (hasTag(bytes, 'Uint8Array') && bytes.length <= MAX_PACKET_BYTES) this.hold({ from, bytes });
  }

  addGone(from: number): void {
    this.hold(goneNotice(from));
  }

  /** Takes what `stamp` made. An address alone says that it has gone. */
  addStamped(message: Uint8Array): void {
    if (message.length === 1) this.addGone(message[0]);
    else if (message.length > 1) this.add(message[0], message.subarray(1));
  }

  take(): Delivery[] {
    const all = [...this.waiting];
    this.waiting.clear();
    this.bySender.clear();
    return all;
  }

  private hold(delivery: Delivery): void {
    const own = this.bySender.get(delivery.from) ?? [];
    this.bySender.set(delivery.from, own);
    this.waiting.add(delivery);
    if (own.push(delivery) > MAX_WAITING) for (const old of shedOlderHalf(own)) this.waiting.delete(old);
  }
}

/** @internal Takes out and gives the older half of one sender's deliveries, but for the last notice among them. */
export function shedOlderHalf<Item extends Delivery>(deliveries: Item[]): Item[] {
  const older = deliveries.splice(0, deliveries.length >> 1);
  const notice = older.filter(({ gone }) => gone).pop();
  if (notice) deliveries.unshift(notice);
  return older.filter((delivery) => delivery !== notice);
}

/** @internal A tag test, unlike instanceof, also accepts values from another realm. */
export function hasTag(value: unknown, tag: 'Uint8Array' | 'ArrayBuffer'): boolean {
  return Object.prototype.toString.call(value) === `[object ${tag}]`;
}
