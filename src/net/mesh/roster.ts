// Who is playing. A set of players is a mask, with a bit for each slot.
import { mix } from '../protocol/bit-stream.js';

/** The players of a stretch of the match. */
export interface Roster {
  readonly id: number;
  /** The id of the roster that this one followed. */
  readonly parent: number;
  /** How many rosters came before. */
  readonly epoch: number;
  /** The last tick of the parent. */
  readonly base: number;
  /** For each slot, the first tick for which its player gives input; 0 if it is no member. */
  readonly since: readonly number[];
  /** For each member, the id of its session. One that reloads has forgotten its inputs and votes, and is no member. */
  readonly sessions: readonly number[];
}

export function createRoster(fields: Omit<Roster, 'id'>): Roster {
  const { parent, epoch, base, since, sessions } = fields;
  return { id: [epoch, base, ...since, ...sessions].reduce(mix, parent), parent, epoch, base, since, sessions };
}

export function membersOf({ since }: Roster): number {
  return since.reduce((mask, tick, player) => (tick > 0 ? mask | only(player) : mask), 0);
}

export function only(player: number): number {
  return 1 << player;
}

export function has(mask: number, player: number): boolean {
  return (mask & only(player)) !== 0;
}

export function countOf(mask: number): number {
  let count = 0;
  for (let rest = mask; rest !== 0; rest &= rest - 1) count++;
  return count;
}

/** Of some members, the one who has played longest without a break, and of those the lowest slot. */
export function seniorOf({ since }: Roster, mask: number): number {
  return since.reduce(
    (best, tick, player) => (has(mask, player) && (best < 0 || tick < since[best]) ? player : best),
    -1,
  );
}
