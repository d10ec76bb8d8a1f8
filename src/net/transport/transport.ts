/** Carries a session's packets. It may drop, repeat, delay and reorder them. */
export interface Transport {
  /** `to` is a player's slot or a spectator's address. A packet has at most 1,200 bytes, and is the callee's to keep. */
  send(to: number, bytes: Uint8Array): void;
  /** The packets that have come since the last call. The session trusts `from`. */
  receive(): Iterable<Delivery>;
}

/** A packet that has come. */
export type Delivery = {
  /** The sender's slot or address. */
  from: number;
  /** The packet, as it was sent. */
  bytes: Uint8Array;
};

/** @internal Players come first, then spectators. */
export const ADDRESSES = 64;
/** @internal Bytes. It fits one datagram on any path. */
export const MAX_PACKET_BYTES = 1200;

const MAX_WAITING = 2048;

/** @internal Holds packets until the next frame. A hidden tab has none, so the oldest give way. */
export class Inbox {
  private waiting: Delivery[] = [];

  add(from: number, bytes: Uint8Array): void {
    if (bytes.length > MAX_PACKET_BYTES) return;
    if (this.waiting.push({ from, bytes }) > MAX_WAITING) this.waiting.splice(0, MAX_WAITING / 2);
  }

  take(): Delivery[] {
    return this.waiting.splice(0);
  }
}

/** @internal A tag test, unlike instanceof, also accepts values from another realm. */
export function hasTag(value: unknown, tag: 'Uint8Array' | 'ArrayBuffer'): boolean {
  return Object.prototype.toString.call(value) === `[object ${tag}]`;
}
