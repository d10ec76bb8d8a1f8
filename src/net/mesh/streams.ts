// The members' inputs for the ticks that are not final yet.
import { type Codes, holding, type InputRow, type Move } from '../protocol/input-codec.js';
import { type Run, runOf } from '../protocol/status.js';
import type { InputLog } from '../rollback/input-log.js';
import type { Roster } from './roster.js';

/** Ticks past the last final one for which inputs are held. No honest peer is that far ahead. */
const MAX_AHEAD = 512;

interface Stream {
  /** As in the roster. */
  readonly since: number;
  last: number;
  readonly moves: Map<number, Move>;
}

export class Streams {
  private readonly log: InputLog;
  private readonly neutral: Codes;
  private streams: (Stream | undefined)[] = [];
  private base = 0;
  private frozenAt: number | undefined;

  constructor(log: InputLog, neutral: Codes) {
    this.log = log;
    this.neutral = neutral;
  }

  /** The last tick for which everyone's input is here. */
  get known(): number {
    const { final } = this.log;
    if (this.streams.length === 0 || final < this.base) return final;
    const last = this.frozenAt ?? Math.min(...this.streams.map((stream) => stream?.last ?? final + MAX_AHEAD));
    return Math.max(last, final);
  }

  /** Holds `known` until the next roster, so that no later tick can become final under this one. */
  freeze(): void {
    this.frozenAt ??= this.known;
  }

  /** A member who stays keeps its inputs. Those of one who goes are void. */
  setRoster(roster: Roster | undefined): void {
    this.frozenAt = undefined;
    this.base = roster?.base ?? 0;
    this.streams = (roster?.since ?? []).map((since, player) => {
      if (since === 0) return undefined;
      const old = this.streams[player];
      const stream = old?.since === since ? old : { since, last: since - 1, moves: new Map() };
      stream.last = Math.max(stream.last, this.base);
      return stream;
    });
  }

  /** The last tick for which nothing more is needed from a player. */
  lastOf(player: number): number {
    return Math.max(this.streams[player]?.last ?? 0, this.log.final);
  }

  /** Each player whose input has not come is taken to hold their last. */
  rowAt(tick: number): InputRow {
    const latest = this.log.rowAt(this.log.final);
    return this.streams.map((stream, player) => {
      if (!stream || tick < stream.since) return null;
      const { moves, last } = stream;
      return moves.get(tick) ?? holding((moves.get(Math.min(tick, last)) ?? latest[player])?.codes ?? this.neutral);
    });
  }

  add(player: number, { first, items }: Run<Move>): void {
    const stream = this.streams[player];
    const next = this.lastOf(player) + 1;
    if (!stream || first > next) return;
    const end = Math.min(first + items.length, this.log.final + MAX_AHEAD);
    for (let tick = next; tick < end; tick++) {
      stream.moves.set(tick, items[tick - first]);
      stream.last = tick;
    }
  }

  after(player: number, tick: number): Run<Move> | undefined {
    const stream = this.streams[player];
    const first = Math.max(tick + 1, this.log.final + 1, stream?.since ?? 0);
    return stream?.moves.has(first) ? runOf(first, stream.last, (at) => stream.moves.get(at) as Move) : undefined;
  }

  /** Moves the rows up to `tick` to the log, as far as they are known. */
  finalize(tick: number): void {
    const { log } = this;
    for (const last = Math.min(tick, this.known); log.final < last && !log.isFull; ) {
      log.append(this.rowAt(log.final + 1));
      for (const stream of this.streams) stream?.moves.delete(log.final);
    }
  }
}
