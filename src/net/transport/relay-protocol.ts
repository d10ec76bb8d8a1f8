// What a relay and its clients say. A client's first message is text: `{ relay, room, slot?, token? }`. The answer is
// `{ slot, token, missed? }`, or a close; `missed` says that others may have been told that this slot had gone. Then each
// message is binary: the receiver's slot in one byte, which the relay replaces with the sender's, and a packet. A slot
// alone, from the relay, says that its client has gone. Of later text the relay answers only `PROBE`, with the same.
import { invalid, readInteger } from '../../world/input.js';
import { ADDRESSES } from './transport.js';

export const RELAY_VERSION = 1;

/** A page cannot send a WebSocket's own pings. */
export const PROBE = '?';

/** The codes of a close: a refusal that is final, and one that may pass. */
export const [REFUSED, BUSY] = [4000, 4001];

const MAX_ROOM_LENGTH = 100;
const TOKEN = /^[\w-]{16,64}$/;

export interface SeatRequest {
  readonly room: string;
  readonly slot?: number;
  readonly token?: string;
}

export function readSeatRequest({ room, slot, token }: Record<string, unknown>): SeatRequest {
  if (typeof room !== 'string' || room.length === 0 || room.length > MAX_ROOM_LENGTH) {
    throw invalid('room', room, `a string of 1 to ${MAX_ROOM_LENGTH} characters`);
  }
  const given = token ?? undefined;
  if (given !== undefined && !(typeof given === 'string' && TOKEN.test(given))) {
    throw invalid('token', given, 'a token that a relay gave');
  }
  return { room, slot: slot === undefined ? undefined : readInteger('slot', slot, 0, ADDRESSES - 1), token: given };
}
