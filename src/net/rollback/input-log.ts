// The final rows of a match, which nothing undoes, and what tells its history from that of another match.
import { mix } from '../protocol/bit-stream.js';
import type { InputRow, Move } from '../protocol/input-codec.js';
import { type Rows, runOf } from '../protocol/status.js';

/** For how many ticks rows and digests are kept, for those who are catching up. */
export const HISTORY = 4096;
/** Milestones lie at each power of two up to this, and then so many ticks apart. */
const MILESTONE_SPACING = 1024;

/**
 * A digest of the rows that is kept for good, so that histories can be compared after any gap. There is also one at each
 * tick in which the players change, as they must where a history forks.
 */
export interface Milestone {
  readonly tick: number;
  readonly digest: number;
  /** A bit for each player who is present. */
  readonly cast: number;
}

/** What a newcomer needs of the rows up to its snapshot. */
export interface Legacy {
  readonly milestones: readonly Milestone[];
  readonly actionCounts: readonly number[];
}

export function milestoneAt(milestones: readonly Milestone[], tick: number): number {
  let [low, high] = [0, milestones.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (milestones[middle].tick <= tick) low = middle + 1;
    else high = middle;
  }
  return milestones[low - 1]?.digest ?? 0;
}

export class InputLog {
  /** The last tick that has its row. */
  final = 0;
  /** The last confirmed tick. Rows stay near enough to it that they do not write over those yet to be run. */
  played = 0;
  /** The tick after which the rows begin. */
  start = 0;
  milestones: Milestone[] = [];
  /** By slot: how many actions the match has had. */
  actionCounts: number[];
  private readonly rows: InputRow[] = [];
  private readonly digests = new Uint32Array(HISTORY);

  constructor(players: number) {
    this.actionCounts = new Array(players).fill(0);
    this.startAt(0, 0);
  }

  get isFull(): boolean {
    return this.final >= this.played + HISTORY / 2;
  }

  /** Forgets all rows. `digest` stands for those up to `tick`. */
  startAt(tick: number, digest: number): void {
    this.final = this.played = this.start = tick;
    this.rows[tick % HISTORY] = this.actionCounts.map(() => null);
    this.digests[tick % HISTORY] = digest;
  }

  /** As of the last confirmed tick. */
  get legacy(): Legacy {
    const actionCounts = [...this.actionCounts];
    for (let tick = this.played + 1; tick <= this.final; tick++)
      for (const [player, move] of this.rowAt(tick).entries()) actionCounts[player] -= move?.actions.length ?? 0;
    return { milestones: this.milestones.filter(({ tick }) => tick <= this.played), actionCounts };
  }

  inherit({ milestones, actionCounts }: Legacy): void {
    this.milestones = [...milestones];
    this.actionCounts = [...actionCounts];
  }

  digestAt(tick: number): number | undefined {
    const isHeld = tick <= this.final && tick >= this.start && tick > this.final - HISTORY;
    return isHeld ? this.digests[tick % HISTORY] : undefined;
  }

  rowAt(tick: number): InputRow {
    return this.rows[tick % HISTORY];
  }

  append(row: InputRow): void {
    const digest = row.reduce(mixMove, this.digests[this.final % HISTORY]);
    const tick = ++this.final;
    this.rows[tick % HISTORY] = row;
    this.digests[tick % HISTORY] = digest;
    for (const [player, move] of row.entries()) this.actionCounts[player] += move?.actions.length ?? 0;
    const cast = row.reduce((mask, move, player) => (move ? mask | (1 << player) : mask), 0) >>> 0;
    const isDue = tick < MILESTONE_SPACING ? (tick & (tick - 1)) === 0 : tick % MILESTONE_SPACING === 0;
    if (isDue || cast !== this.milestones.at(-1)?.cast) this.milestones.push({ tick, digest, cast });
  }

  /** Takes rows, up to the tick `limit`, if they go on from the rows that are here. */
  addRows({ first, digest, items }: Rows, limit = Number.POSITIVE_INFINITY): 'taken' | 'apart' | 'forked' {
    const own = this.digestAt(first - 1);
    if (own !== digest) return own === undefined ? 'apart' : 'forked';
    while (this.final < Math.min(first + items.length - 1, limit) && !this.isFull)
      this.append(items[this.final + 1 - first]);
    return 'taken';
  }

  /** If the rows after `tick` are not here, it gives a run that does not go on from it, which tells the peer so. */
  rowsAfter(tick: number): Rows | undefined {
    if (tick >= this.final) return undefined;
    const first = (this.digestAt(tick) === undefined ? this.final : tick) + 1;
    return { digest: this.digests[(first - 1) % HISTORY], ...runOf(first, this.final, (at) => this.rowAt(at)) };
  }
}

function mixMove(before: number, move: Move | null): number {
  if (!move) return mix(before, 0);
  let digest = move.codes.reduce(mix, mix(before, 1 + move.actions.length));
  for (const bytes of move.actions) digest = bytes.reduce(mix, mix(digest, bytes.length));
  return digest;
}
