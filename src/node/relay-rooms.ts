// Who sits where in a relay. A slot belongs to its token, and is held for a while after its client has gone.
import { randomBytes, timingSafeEqual } from 'node:crypto';
import { BUSY, REFUSED, type SeatRequest } from '../net/transport/relay-protocol.js';
import { ADDRESSES } from '../net/transport/transport.js';
import { type CreateHost, RoomHost } from './relay-host.js';

/** What a room does to a client. */
interface Occupant {
  deliver(from: number, packet: Uint8Array): void;
  refuse(refusal: Refusal): void;
}

export interface Room<Client> {
  readonly name: string;
  readonly seats: Map<number, Seat<Client>>;
  clients: number;
  /** ms: when the last client went. */
  emptiedAt: number;
  /** The relay's own, at `HOST_SLOT`. It is no client, and has no seat. */
  host?: RoomHost;
}

export interface Seat<Client> {
  readonly room: Room<Client>;
  readonly slot: number;
  readonly token: string;
  /** Whether it is only a spectator's: no player has such a slot, and a host asks for its own. */
  readonly isSpare: boolean;
  client?: Client;
  /** Whether only its token gets it. */
  isHeld: boolean;
  /** Whether others may have been told that its client had gone. */
  isMissed: boolean;
  /** ms: when the client went. */
  leftAt: number;
}

/** The code and reason of a close. */
export interface Refusal {
  readonly code: number;
  readonly reason: string;
}

export const HOST_SLOT = ADDRESSES - 1;
const TOKEN_BYTES = 18;
/** The most that any match has. */
const PLAYER_SLOTS = 32;

export class Rooms<Client extends Occupant> {
  private readonly rooms = new Map<string, Room<Client>>();
  /** Those with no client, the longest empty first. */
  private readonly empty = new Set<Room<Client>>();
  private readonly mostRooms: number;
  private readonly createHost: CreateHost | undefined;

  constructor(mostRooms: number, createHost?: CreateHost) {
    this.mostRooms = mostRooms;
    this.createHost = createHost;
  }

  /** The seat for a request, which `occupy` must follow. It may still have a client, who has the same token. */
  find(request: SeatRequest): Seat<Client> | Refusal {
    const { slot: asked, token } = request;
    if (this.createHost && asked === HOST_SLOT) return { code: REFUSED, reason: `Slot ${asked} is the host's.` };
    const room = this.rooms.get(request.room) ?? this.open(request.room);
    if ('reason' in room) return room;
    const own = [...room.seats.values()].find((seat) => token !== undefined && isSameToken(seat.token, token));
    if (own) return (asked ?? own.slot) === own.slot ? own : { code: REFUSED, reason: 'The token is of another slot.' };

    for (const seat of seatsThatGiveWay(room, asked)) seat.isHeld = false;
    const slot = asked ?? lowestFreeSlot(room) ?? spareSlot(room);
    if (slot === undefined) return { code: BUSY, reason: 'The room is full.' };
    if (room.seats.get(slot)?.isHeld && asked !== undefined) {
      return { code: REFUSED, reason: `Slot ${slot} is taken, and only its token gets it back.` };
    }
    // A free slot takes the token that comes with the request, so that players keep theirs when a relay restarts.
    const seat = {
      room,
      slot,
      token: token ?? randomBytes(TOKEN_BYTES).toString('base64url'),
      isSpare: asked === undefined && slot >= PLAYER_SLOTS,
      isHeld: true,
      isMissed: token !== undefined,
      leftAt: 0,
    };
    room.seats.set(slot, seat);
    return seat;
  }

  occupy(seat: Seat<Client>, client: Client): void {
    Object.assign(seat, { client, isHeld: true, isMissed: false });
    seat.room.clients++;
    this.empty.delete(seat.room);
  }

  vacate(seat: Seat<Client>): void {
    Object.assign(seat, { client: undefined, leftAt: performance.now() });
    if (--seat.room.clients > 0) return;
    seat.room.emptiedAt = seat.leftAt;
    this.empty.add(seat.room);
  }

  /** Frees the slots that were left before one time, and the rooms that were left empty before another. */
  freeLeftBefore(slotTime: number, roomTime: number): void {
    for (const room of this.rooms.values()) {
      for (const [slot, { client, leftAt }] of room.seats) if (!client && leftAt <= slotTime) room.seats.delete(slot);
      if (room.clients === 0 && room.emptiedAt <= roomTime) this.forget(room);
    }
  }

  close(): void {
    for (const room of this.rooms.values()) this.forget(room);
  }

  private open(name: string): Room<Client> | Refusal {
    if (this.rooms.size >= this.mostRooms) {
      const [longestEmpty] = this.empty;
      // A room with a host has a match to lose, whose only player may be reloading.
      if (!longestEmpty || longestEmpty.host) return { code: BUSY, reason: 'It has no room to spare.' };
      this.forget(longestEmpty);
    }
    const room: Room<Client> = { name, seats: new Map(), clients: 0, emptiedAt: 0 };
    try {
      if (this.createHost) room.host = this.startHost(room, this.createHost);
    } catch (error) {
      return { code: REFUSED, reason: error instanceof Error ? error.message : 'The room has no host.' };
    }
    this.rooms.set(name, room);
    return room;
  }

  private startHost(room: Room<Client>, create: CreateHost): RoomHost {
    const send = (to: number, bytes: Uint8Array): void => room.seats.get(to)?.client?.deliver(HOST_SLOT, bytes);
    const end = (reason: string): void => {
      room.host?.close();
      room.host = undefined;
      for (const { client } of room.seats.values()) client?.refuse({ code: REFUSED, reason });
      this.forget(room);
    };
    return new RoomHost({ name: room.name, send, end }, create);
  }

  private forget(room: Room<Client>): void {
    room.host?.close();
    this.rooms.delete(room.name);
    this.empty.delete(room);
  }
}

/** A newcomer starts afresh in an empty room, and a player in one with no players. Past visitors keep what nobody takes. */
function seatsThatGiveWay({ seats, clients }: Room<unknown>, asked: number | undefined): Seat<unknown>[] {
  if (clients === 0) return [...seats.values()];
  const players = [...seats.values()].filter(({ slot }) => slot < PLAYER_SLOTS);
  return (asked ?? 0) < PLAYER_SLOTS && players.every(({ client }) => !client) ? players : [];
}

function lowestFreeSlot({ seats, host }: Room<unknown>): number | undefined {
  for (let slot = 0; slot < (host ? HOST_SLOT : ADDRESSES); slot++) if (!seats.get(slot)?.isHeld) return slot;
  return undefined;
}

/** That of the spectator who has been away longest. */
function spareSlot({ seats }: Room<unknown>): number | undefined {
  const spare = [...seats.values()].filter(({ client, isSpare }) => isSpare && !client);
  return spare.sort((a, b) => a.leftAt - b.leftAt)[0]?.slot;
}

function isSameToken(a: string, b: string): boolean {
  return a.length === b.length && timingSafeEqual(Buffer.from(a), Buffer.from(b));
}
