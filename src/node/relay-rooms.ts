// Who sits where in a relay. A slot belongs to its token, and is held for a while after its client has gone.
import { randomBytes, timingSafeEqual } from 'node:crypto';
import { BUSY, REFUSED, type SeatRequest } from '../net/transport/relay-protocol.js';
import { ADDRESSES } from '../net/transport/transport.js';

export interface Seat<Client> {
  readonly room: Map<number, Seat<Client>>;
  readonly slot: number;
  readonly token: string;
  client?: Client;
  /** ms: when the client went. */
  leftAt: number;
}

/** The code and reason of a close. */
export interface Refusal {
  readonly code: number;
  readonly reason: string;
}

const TOKEN_BYTES = 18;

export class Rooms<Client> {
  private readonly rooms = new Map<string, Map<number, Seat<Client>>>();
  private readonly mostRooms: number;

  constructor(mostRooms: number) {
    this.mostRooms = mostRooms;
  }

  /** A free slot takes the token that comes with the request, so that players keep theirs when a relay restarts. */
  seat({ room: name, slot: asked, token }: SeatRequest): Seat<Client> | Refusal {
    const room = this.rooms.get(name) ?? new Map<number, Seat<Client>>();
    if (room.size === 0 && this.rooms.size >= this.mostRooms) return { code: BUSY, reason: 'It has no room to spare.' };
    const own = [...room.values()].find((seat) => token !== undefined && isSameToken(seat.token, token));
    if (own) return (asked ?? own.slot) === own.slot ? own : { code: REFUSED, reason: 'The token is of another slot.' };
    let slot = asked ?? 0;
    while (asked === undefined && room.has(slot)) slot++;
    if (slot >= ADDRESSES) return { code: BUSY, reason: 'The room is full.' };
    if (room.has(slot)) return { code: REFUSED, reason: `Slot ${slot} is taken, and only its token gets it back.` };
    const seat = { room, slot, token: token ?? randomBytes(TOKEN_BYTES).toString('base64url'), leftAt: 0 };
    this.rooms.set(name, room.set(slot, seat));
    return seat;
  }

  /** Frees the slots that were left before a time, and the rooms that then have none. */
  freeLeftBefore(time: number): void {
    for (const [name, room] of this.rooms) {
      for (const [slot, { client, leftAt }] of room) if (!client && leftAt <= time) room.delete(slot);
      if (room.size === 0) this.rooms.delete(name);
    }
  }
}

function isSameToken(a: string, b: string): boolean {
  return a.length === b.length && timingSafeEqual(Buffer.from(a), Buffer.from(b));
}
