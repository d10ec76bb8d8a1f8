// Serves one socket of a relay.
import type { WebSocket } from 'ws';
import { CairnError } from '../errors.js';
import {
  BUSY,
  PROBE,
  REFUSED,
  RELAY_VERSION,
  readSeatRequest,
  type SeatRequest,
} from '../net/transport/relay-protocol.js';
import { stamp } from '../net/transport/transport.js';
import { isRecord } from '../replay/plain-data.js';
import { HOST_SLOT, type Refusal, type Rooms, type Seat } from './relay-rooms.js';

/** Bytes waiting for a slow receiver, past which each sender may add only its share: a flood crowds out nobody else. */
const [MAX_BUFFERED, SHARE] = [0x4_0000, 0x1000];
/** A host speaks to everyone, so the rate is for each so many clients in the room. */
const CLIENTS_PER_RATE = 16;
/** ms: to ask for a slot, between pings, and to answer a close. */
const [JOIN_TIME, PING_PAUSE, CLOSE_TIME] = [5000, 15_000, 1000];
/** ms for a client to show that it is alive, when another comes with its token. It is less than `JOIN_TIME`. */
const CHALLENGE_TIME = 3000;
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
  private hasAsked = false;
  /** Those who have come with its token, and wait to hear whether it is alive. */
  private readonly challengers = new Set<(isAlive: boolean) => void>();
  private timer: NodeJS.Timeout;

  constructor(socket: WebSocket, rooms: Rooms<RelayClient>, rate: number) {
    this.socket = socket;
    this.rooms = rooms;
    this.allowance = this.rate = rate;
    this.timer = setTimeout(() => this.refuse({ code: BUSY, reason: 'No room was asked for in time.' }), JOIN_TIME);
    socket.on('message', (data, isBinary) => {
      if (!this.count()) return;
      if (!this.hasAsked) this.hearRequest(isBinary ? '' : String(data));
      else if (!this.seat) return;
      else if (isBinary) this.forward(this.seat, data as Buffer);
      else if (String(data) === PROBE && socket.bufferedAmount <= MAX_BUFFERED) socket.send(PROBE);
    });
    socket.on('ping', (data) => this.count() && socket.bufferedAmount <= MAX_BUFFERED && socket.pong(data));
    socket.on('pong', () => {
      this.count();
      this.owesPong = false;
      for (const answer of this.challengers) answer(true);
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

  private hearRequest(text: string): void {
    this.hasAsked = true;
    const request = readRequest(text);
    if ('reason' in request) this.refuse(request);
    else this.join(request);
  }

  /** A duplicated tab has the token of one that plays on. So a token alone takes only a slot whose client is silent. */
  private join(request: SeatRequest, silent?: RelayClient): void {
    if (this.socket.readyState !== this.socket.OPEN) return;
    const outcome = this.rooms.find(request);
    if ('reason' in outcome) {
      this.refuse(outcome);
      return;
    }
    const { client } = outcome;
    if (!client || client === silent || request.slot !== undefined) this.sit(outcome);
    else void client.challenge().then((isAlive) => this.join(isAlive ? { room: request.room } : request, client));
  }

  /** Whether the client answers a ping. A browser does so even for a hidden tab. */
  private challenge(): Promise<boolean> {
    if (this.challengers.size === 0) this.socket.ping();
    return new Promise((resolve) => {
      const answer = (isAlive: boolean): void => {
        clearTimeout(timer);
        this.challengers.delete(answer);
        resolve(isAlive);
      };
      const timer = setTimeout(answer, CHALLENGE_TIME, false);
      this.challengers.add(answer);
    });
  }

  private sit(seat: Seat<RelayClient>): void {
    seat.client?.refuse({ code: REFUSED, reason: 'Another connection has taken the slot with its token.' });
    const { room, slot, token, isMissed } = seat;
    this.rooms.occupy(seat, this);
    this.seat = seat;
    this.socket.send(JSON.stringify({ slot, token, missed: isMissed || undefined }));
    for (const other of room.seats.values()) if (!other.client && other.isHeld) this.tellGone(other);
    clearTimeout(this.timer);
    this.timer = setInterval(() => this.checkAlive(), PING_PAUSE);
  }

  private forward({ room, slot }: Seat<RelayClient>, message: Buffer): void {
    const [to, packet] = [message[0], message.subarray(1)];
    if (packet.length === 0 || to === slot) return;
    if (to === HOST_SLOT && room.host) room.host.inbox.add(slot, new Uint8Array(packet));
    else room.seats.get(to)?.client?.deliver(slot, packet);
  }

  deliver(from: number, packet: Uint8Array): void {
    const { socket, excess } = this;
    // A copy: the packet is a view of a larger buffer, which a slow receiver would otherwise keep alive.
    const message = stamp(from, packet);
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

  refuse({ code, reason }: Refusal): void {
    this.leave();
    this.socket.close(code, reason.replace(/[^ -~]/g, '?').slice(0, MAX_REASON_LENGTH));
  }

  private leave(): void {
    const { seat } = this;
    if (seat) {
      this.rooms.vacate(seat);
      for (const { client } of seat.room.seats.values()) client?.tellGone(seat);
      seat.room.host?.inbox.addGone(seat.slot);
    }
    for (const answer of this.challengers) answer(false);
    this.seat = undefined;
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.socket.terminate(), CLOSE_TIME);
  }
}

function readRequest(text: string): SeatRequest | Refusal {
  try {
    const request: unknown = JSON.parse(text);
    if (isRecord(request) && request.relay === RELAY_VERSION) return readSeatRequest(request);
  } catch (error) {
    if (error instanceof CairnError) return { code: REFUSED, reason: error.message };
  }
  return { code: REFUSED, reason: `The first message must ask for a room, in relay protocol ${RELAY_VERSION}.` };
}
