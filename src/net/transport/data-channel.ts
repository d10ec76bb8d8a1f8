import { readInteger } from '../../world/input.js';
import { bytesOf, type Channel, listen, offer, prepareChannel } from './channel.js';
import { ADDRESSES, type Delivery, Inbox, type Transport } from './transport.js';

/** Carries a session over one WebRTC data channel to each peer. Make them `{ ordered: false, maxRetransmits: 0 }`. */
export class DataChannelTransport implements Transport {
  readonly #channels = new Map<number, Channel>();
  readonly #inbox = new Inbox();

  /** Uses a channel for a slot or spectator, in place of any before. It need not be open yet. */
  setChannel(address: number, channel: Channel): void {
    const peer = readInteger('address', address, 0, ADDRESSES - 1);
    if (this.#channels.get(peer) === prepareChannel('channel', channel)) return;
    this.#channels.set(peer, channel);
    listen(channel, 'message', (event) => {
      const bytes = bytesOf(event);
      if (bytes && this.#channels.get(peer) === channel) this.#inbox.add(peer, bytes);
    });
  }

  /** Drops the packet if that peer has no open channel. */
  send(to: number, bytes: Uint8Array): void {
    const channel = this.#channels.get(to);
    if (channel) offer(channel, bytes);
  }

  /** The packets that have come since the last call. */
  receive(): Iterable<Delivery> {
    return this.#inbox.take();
  }
}
