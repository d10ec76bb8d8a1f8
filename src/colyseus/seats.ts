import { type Delivery, Inbox, type Transport } from '../net/transport/transport.js';
import { PACKET } from './protocol.js';

/** As much of a `Client` of `@colyseus/core` as is used. */
export type RoomClient = {
  /** It stays the same when the client reconnects. */
  readonly sessionId: string;
  /** 1 once it has joined. */
  readonly state: number;
  /** Its socket. */
  readonly ref: object;
  /** Sends a message. */
  send(type: string, message: string): void;
  /** Sends a message of bytes. */
  sendBytes(type: string, bytes: Uint8Array): void;
};

/** Colyseus's `ClientState.JOINED`. In any other it queues messages without limit. */
const JOINED = 1;
/** Bytes waiting for a slow client, past which what is sent to it is dropped. */
const MAX_BUFFERED = 0x4_0000;

/** @internal */
export function canTake({ state, ref }: RoomClient): boolean {
  return state === JOINED && ((ref as { bufferedAmount?: number }).bufferedAmount ?? 0) <= MAX_BUFFERED;
}

/** @internal Who sits where in a room, and the host's way to them. An address is a client's own until it leaves. */
export class Seats implements Transport {
  /** By session id. */
  private readonly addresses = new Map<string, number>();
  /** By address: those who have been heard on their present connection, and so are listening. */
  private readonly listeners = new Map<number, RoomClient>();
  private readonly inbox = new Inbox();

  addressOf({ sessionId }: Pick<RoomClient, 'sessionId'>): number | undefined {
    return this.addresses.get(sessionId);
  }

  /** Gives the lowest address of `count` that is free. */
  take({ sessionId }: RoomClient, count: number): number {
    const taken = new Set(this.addresses.values());
    let address = 0;
    while (taken.has(address)) address++;
    if (address >= count) throw new Error('The room is full.');
    this.addresses.set(sessionId, address);
    return address;
  }

  hear(client: RoomClient, bytes: Uint8Array): void {
    const address = this.addressOf(client);
    if (address === undefined) return;
    this.listeners.set(address, client);
    this.inbox.add(address, bytes);
  }

  drop(client: RoomClient): void {
    const address = this.addressOf(client);
    if (address !== undefined && this.listeners.delete(address)) this.inbox.addGone(address);
  }

  free(client: RoomClient): void {
    this.drop(client);
    this.addresses.delete(client.sessionId);
  }

  send(to: number, bytes: Uint8Array): void {
    const client = this.listeners.get(to);
    if (client && canTake(client)) client.sendBytes(PACKET, bytes);
  }

  receive(): Iterable<Delivery> {
    return this.inbox.take();
  }
}
