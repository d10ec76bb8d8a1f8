// Serves one socket of a relay.
import type { WebSocket } from 'ws';
import { CairnError } from '../errors.js';
import { BUSY, PROBE, REFUSED, RELAY_VERSION, readSeatRequest } from '../net/transport/relay-protocol.js';
import { stamp } from '../net/transport/transport.js';
import { isRecord } from '../replay/plain-data.js';
import type { Refusal, Rooms, Seat } from './relay-rooms.js';

/** Bytes waiting for a slow receiver, past which each sender may add only its share: a flood crowds out nobody else. */
const [MAX_BUFFERED, SHARE] = [0x4_0000, 0x1000];
/** A host speaks to everyone, so the rate is for each so many clients in the room. */
const CLIENTS_PER_RATE = 16;
/** ms: to ask for a slot, between pings, and to answer a close. */
const [JOIN_TIME, PING_PAUSE, CLOSE_TIME] = [5000, 15_000, 1000];
/** A close frame has room for this much. */
const MAX_REASON_LENGTH = 123;

export class RelayClient {
  private readonly socket: WebSocket;
  private readonly rooms: Rooms<RelayClient>;
  private readonly rate: number;
  private seat: Seat<RelayClient> | undefined;
  /** Messages that it may still send, of a second's worth at most. */
  private allowance: number;
  private countedAt = performance.now();
  /** By sender: bytes that wait past `MAX_BUFFERED`. */
  private readonly excess = new Map<number, number>();
  private owesPong = false;
  private timer: NodeJS.Timeout;

  constructor(socket: WebSocket, rooms: Rooms<RelayClient>, rate: number) {
    this.socket = socket;
    this.rooms = rooms;
    this.allowance = this.rate = rate;
    this.timer = setTimeout(() => this.refuse({ code: BUSY, reason: 'No room was asked for in time.' }), JOIN_TIME);
    socket.on('message', (data, isBinary) => {
      if (!this.count()) return;
      if (!this.seat) this.join(isBinary ? '' : String(data));
      else if (isBinary) this.forward(this.seat, data as Buffer);
      else if (String(data) === PROBE && socket.bufferedAmount <= MAX_BUFFERED) socket.send(PROBE);
    });
    socket.on('ping', (data) => this.count() && socket.bufferedAmount <= MAX_BUFFERED && socket.pong(data));
    socket.on('pong', () => {
      this.count();
      this.owesPong = false;
    });
    // A bad or oversized frame: the socket closes itself, with the code that says so.
    socket.on('error', () => this.leave());
    socket.on('close', () => {
      this.leave();
      clearTimeout(this.timer);
    });
  }

  /** Whether a message is within the rate. A client that goes a second's worth past it is cut off. */
  private count(): boolean {
    if (this.socket.readyState !== this.socket.OPEN) return false;
    const now = performance.now();
    const cost = 1 / Math.ceil((this.seat?.room.clients ?? 1) / CLIENTS_PER_RATE);
    this.allowance = Math.min(this.rate, this.allowance + ((now - this.countedAt) * this.rate) / 1000) - cost;
    this.countedAt = now;
    if (this.allowance < -this.rate) this.refuse({ code: BUSY, reason: 'Too many messages were sent.' });
    return this.allowance >= 0;
  }

  private join(text: string): void {
    const outcome = this.askForSeat(text);
    if ('reason' in outcome) {
      this.refuse(outcome);
      return;
    }
    outcome.client?.refuse({ code: REFUSED, reason: 'Another connection has taken the slot with its token.' });
    const { room, slot, token, isMissed } = outcome;
    this.rooms.occupy(outcome, this);
    this.seat = outcome;
    this.socket.send(JSON.stringify({ slot, token, missed: isMissed || undefined }));
    for (const other of room.seats.values()) if (!other.client && other.isHeld) this.tellGone(other);
    clearTimeout(this.timer);
    this.timer = setInterval(() => this.checkAlive(), PING_PAUSE);
  }

  private askForSeat(text: string): Seat<RelayClient> | Refusal {
    try {
      const request: unknown = JSON.parse(text);
      if (isRecord(request) && request.relay === RELAY_VERSION) return this.rooms.find(readSeatRequest(request));
    } catch (error) {
      if (error instanceof CairnError) return { code: REFUSED, reason: error.message };
    }
    return { code: REFUSED, reason: `The first message must ask for a room, in relay protocol ${RELAY_VERSION}.` };
  }

  private forward({ room, slot }: Seat<RelayClient>, message: Buffer): void {
    const receiver = message.length > 1 ? room.seats.get(message[0])?.client : undefined;
    // A copy: the message is a view of a larger buffer, which a slow receiver would otherwise keep alive.
    if (receiver && receiver !== this) receiver.deliver(slot, stamp(slot, message.subarray(1)));
  }

  private deliver(from: number, message: Uint8Array): void {
    const { socket, excess } = this;
    const add = (bytes: number): unknown => excess.set(from, (excess.get(from) ?? 0) + bytes);
    if (socket.bufferedAmount <= MAX_BUFFERED) {
      socket.send(message);
    } else if ((excess.get(from) ?? 0) < SHARE) {
      add(message.length);
      socket.send(message, () => add(-message.length));
    }
  }

  private tellGone(seat: Seat<RelayClient>): void {
    seat.isMissed = true;
    this.socket.send(Uint8Array.of(seat.slot));
  }

  private checkAlive(): void {
    if (this.owesPong) this.socket.terminate();
    else this.socket.ping();
    this.owesPong = true;
  }

  private refuse({ code, reason }: Refusal): void {
    this.leave();
    this.socket.close(code, reason.replace(/[^ -~]/g, '?').slice(0, MAX_REASON_LENGTH));
  }

  private leave(): void {
    const { seat } = this;
    if (seat) {
      this.rooms.vacate(seat);
      for (const { client } of seat.room.seats.values()) client?.tellGone(seat);
    }
    this.seat = undefined;
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.socket.terminate(), CLOSE_TIME);
  }
}
