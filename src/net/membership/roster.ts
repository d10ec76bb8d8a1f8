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
}

/** What a member wants the next roster to be. While a roster lasts, `keep` only shrinks and `admit` only grows. */
export interface Change {
  readonly keep: number;
  readonly admit: number;
}

/** Ticks. No newcomer's input starts later than this after its roster. */
export const MAX_GRACE = 240;

export function createRoster(parent: number, epoch: number, base: number, since: readonly number[]): Roster {
  return { id: [epoch, base, ...since].reduce(mix, parent), parent, epoch, base, since };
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

/** The mask of just the lowest slot. */
export function lowestOf(mask: number): number {
  return mask & -mask;
}
