// The inputs of a match: whole rows up to `known`, and past that as much as each member has sent.

import type { Roster } from '../membership/roster.js';
import { mix } from '../protocol/bit-stream.js';
import type { Codes, InputRow } from '../protocol/input-codec.js';
import { MAX_RUN_LENGTH, type MemberPart } from '../protocol/status.js';

/** For how many ticks rows and digests are kept, for those who are catching up. */
export const HISTORY = 4096;
/** Ticks past `known` for which inputs are held. No honest peer is that far ahead. */
const MAX_AHEAD = 512;

interface Stream {
  /** As in the roster. */
  readonly since: number;
  last: number;
  readonly inputs: Map<number, Codes>;
}

export class InputLog {
  /** The last tick for which everyone's input is here. */
  known = 0;
  /** The last confirmed tick. Rows stay near enough to it that they do not write over those yet to be run. */
  played = 0;
  private readonly neutral: Codes;
  private start = 0;
  private base = 0;
  private readonly rows: InputRow[] = [];
  private readonly digests = new Uint32Array(HISTORY);
  private streams: (Stream | undefined)[];

  constructor(players: number, neutral: Codes) {
    this.neutral = neutral;
    this.streams = new Array(players).fill(undefined);
    this.startAt(0, 0);
  }

  /** Forgets all rows. `digest` stands for those up to `tick`. */
  startAt(tick: number, digest: number): void {
    this.known = this.played = this.start = tick;
    this.rows[tick % HISTORY] = this.streams.map(() => null);
    this.digests[tick % HISTORY] = digest;
  }

  /** A member who stays keeps its inputs. Those of one who goes are void past `known`. */
  setRoster(roster: Roster | undefined): void {
    this.base = roster?.base ?? 0;
    this.streams = this.streams.map((stream, player) => {
      const since = roster?.since[player] ?? 0;
      if (since === 0) return undefined;
      return stream?.since === since ? stream : { since, last: Math.max(since - 1, this.base), inputs: new Map() };
    });
  }

  digestAt(tick: number): number | undefined {
    const isHeld = tick <= this.known && tick >= this.start && tick > this.known - HISTORY;
    return isHeld ? this.digests[tick % HISTORY] : undefined;
  }

  /** The last tick for which nothing more is needed from a player. */
  lastOf(player: number): number {
    return Math.max(this.streams[player]?.last ?? 0, this.known);
  }

  /** A tick's inputs. Each player whose input has not come is taken to hold their last. */
  rowAt(tick: number): InputRow {
    if (tick <= this.known) return this.rows[tick % HISTORY];
    const latest = this.rows[this.known % HISTORY];
    return this.streams.map((stream, player) => {
      if (!stream || tick < stream.since) return null;
      return stream.inputs.get(Math.min(tick, stream.last)) ?? latest[player] ?? this.neutral;
    });
  }

  addInputs(player: number, { first, items }: NonNullable<MemberPart['inputs']>): void {
    const stream = this.streams[player];
    const next = this.lastOf(player) + 1;
    if (!stream || first > next) return;
    const end = Math.min(first + items.length, this.known + MAX_AHEAD);
    for (let tick = next; tick < end; tick++) {
      stream.inputs.set(tick, items[tick - first]);
      stream.last = tick;
    }
  }

  /** Takes rows, up to the tick `limit`, if they go on from the rows that are here. */
  addRows(
    { first, digest, items }: NonNullable<MemberPart['rows']>,
    limit = Number.POSITIVE_INFINITY,
  ): 'taken' | 'apart' | 'forked' {
    const own = this.digestAt(first - 1);
    if (own !== digest) return own === undefined ? 'apart' : 'forked';
    this.fillTo(Math.min(first + items.length - 1, limit), (tick) => items[tick - first]);
    return 'taken';
  }

  /** Makes a row of each tick for which every member's input has come. */
  complete(): void {
    if (this.known < this.base) return;
    const last = Math.min(...this.streams.map((stream) => stream?.last ?? Number.POSITIVE_INFINITY));
    this.fillTo(last, (tick) => this.rowAt(tick));
  }

  inputsAfter(player: number, tick: number): MemberPart['inputs'] {
    const first = Math.max(tick + 1, this.streams[player]?.since ?? 0);
    if (first <= this.known && this.digestAt(first - 1) === undefined) return undefined;
    const items = runOf(first, this.lastOf(player), (at) => this.rowAt(at)[player]);
    return items.length > 0 && items.every((codes) => codes !== null) ? { first, items } : undefined;
  }

  /** If the rows after `tick` are not here, it gives a run that does not go on from it, which tells the peer so. */
  rowsAfter(tick: number): MemberPart['rows'] {
    if (tick >= this.known) return undefined;
    const first = (this.digestAt(tick) === undefined ? this.known : tick) + 1;
    return {
      first,
      digest: this.digests[(first - 1) % HISTORY],
      items: runOf(first, this.known, (at) => this.rowAt(at)),
    };
  }

  private fillTo(last: number, rowAt: (tick: number) => InputRow): void {
    while (this.known < Math.min(last, this.played + HISTORY / 2)) this.append(rowAt(this.known + 1));
  }

  private append(row: InputRow): void {
    let digest = this.digests[this.known % HISTORY];
    for (const codes of row) digest = codes ? codes.reduce(mix, mix(digest, 1)) : mix(digest, 0);
    this.known++;
    this.rows[this.known % HISTORY] = row;
    this.digests[this.known % HISTORY] = digest;
    for (const stream of this.streams) stream?.inputs.delete(this.known);
  }
}

function runOf<Item>(first: number, last: number, itemAt: (tick: number) => Item): Item[] {
  return Array.from({ length: Math.min(last - first + 1, MAX_RUN_LENGTH) }, (_, index) => itemAt(first + index));
}
