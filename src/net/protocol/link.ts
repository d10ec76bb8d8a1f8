// A connection over an unreliable transport: sequence numbers, round-trip time, and packets that came in pieces.
import { joinBytes } from '../../replay/gzip.js';
import type { Roster } from '../mesh/roster.js';
import type { Mismatch } from './handshake.js';
import type { Fragment } from './packet.js';
import type { Status } from './status.js';

export const NEVER = Number.NEGATIVE_INFINITY;
/** How many packets' times of sending are kept. */
const TIMED = 512;
/** A session that starts again skips this far, past whatever its former self has in flight. */
const RESTART_SKIP = 1024;
const SMOOTHING = 0.1;
const SILENCE = 1500;
/** How many packets may be in pieces at one time. */
const MAX_UNJOINED = 4;

/** Lets so much through each second, and saves up a burst. */
export class TokenBucket {
  private readonly rate: number;
  private readonly burst: number;
  private balance: number;
  private countedAt = NEVER;

  constructor(perSecond: number, burst: number) {
    this.rate = perSecond / 1000;
    this.burst = this.balance = burst;
  }

  isLeft(now: number): boolean {
    this.balance = Math.min(this.burst, this.balance + (now - this.countedAt) * this.rate);
    this.countedAt = now;
    return this.balance > 0;
  }

  spend(amount: number): void {
    this.balance = Math.max(this.balance - amount, -this.burst);
  }

  /** Spends, if anything is left. */
  take(now: number, amount = 1): boolean {
    if (!this.isLeft(now)) return false;
    this.spend(amount);
    return true;
  }
}

/** What is known of one peer. Times are in ms of the session's own clock. */
export class Link {
  readonly address: number;
  /** The peer's latest status, and whether it came in this update. */
  status: Status | undefined;
  isNews = false;
  heardAt = NEVER;
  /** When any sound packet last came, even a stale one or a hello. */
  touchedAt = NEVER;
  mismatch: Mismatch | undefined;
  roundTrip = 0;
  /** The mean deviation of the round trip. */
  jitter = 0;

  /** The id of the peer's session, and the roster of which it is a member. */
  session: number | undefined;
  roster: Roster | undefined;
  /** Up to which tick the peer's history has been found to be the own, or whether it has been found not to be. */
  vouched = 0;
  isForeign = false;
  /** Whether the peer has closed, or the transport has seen its connection end. */
  isGone = false;
  /** Whether it may have been told that this peer was gone, and has not been heard since. */
  isDoubted = false;

  /** Of the last status sent. */
  sequence = 0;
  sentAt = NEVER;
  sentInput = 0;
  greetedAt = NEVER;
  readonly bytes = new TokenBucket(3600, 600);

  /** When the peer last answered, and when what it answered was sent. */
  private answeredAt = NEVER;
  private askedAt = NEVER;
  private readonly sendings: ({ sequence: number; at: number } | undefined)[] = [];
  private readonly unjoined = new Map<number, Map<number, Uint8Array>>();

  constructor(address: number) {
    this.address = address;
  }

  /** Keeps a status unless it is stale. */
  accept(status: Status, now: number): boolean {
    this.touchedAt = now;
    if (status.ackSequence > this.sequence) this.sequence = status.ackSequence + RESTART_SKIP;
    if (status.sequence <= (this.status?.sequence ?? 0)) return false;
    const { introduction, member } = status;
    if (introduction) this.identify(introduction.session);
    this.time(status, now);
    this.roster = member?.roster ?? (member && member.rosterId === this.roster?.id ? this.roster : undefined);
    this.status = status;
    this.isNews = true;
    this.heardAt = now;
    this.isGone = status.isClosed;
    this.isDoubted = false;
    this.mismatch = undefined;
    return true;
  }

  identify(session: number): void {
    if (session === this.session) return;
    this.session = session;
    this.vouched = 0;
    this.isForeign = false;
  }

  /** Gives the packet, if this was its last piece. */
  join({ id, index, count, bytes }: Fragment): Uint8Array | undefined {
    const pieces = this.unjoined.get(id) ?? new Map<number, Uint8Array>();
    this.unjoined.set(id, pieces.set(index, bytes));
    if (this.unjoined.size > MAX_UNJOINED) this.unjoined.delete([...this.unjoined.keys()][0]);
    if (pieces.size < count) return undefined;
    this.unjoined.delete(id);
    return joinBytes([...pieces].sort(([a], [b]) => a - b).map(([, piece]) => piece));
  }

  /** The fields that number the next status. */
  stamp(now: number): Pick<Status, 'sequence' | 'ackSequence' | 'ackDelay'> {
    const sequence = ++this.sequence;
    this.sendings[sequence % TIMED] = { sequence, at: now };
    this.sentAt = now;
    return {
      sequence,
      ackSequence: this.status?.sequence ?? 0,
      ackDelay: this.status ? Math.floor(now - this.heardAt) : 0,
    };
  }

  isHeard(now: number): boolean {
    return !this.isGone && now - this.heardAt < SILENCE;
  }

  /** Whether the peer has lately shown that it hears this one. */
  isTwoWay(now: number): boolean {
    return !this.isGone && now - this.answeredAt < SILENCE;
  }

  /** The age of the latest status that the peer has answered. It grows with a slow link, and one that fails either way. */
  lag(now: number): number {
    return now - this.askedAt;
  }

  private time({ ackSequence, ackDelay }: Status, now: number): void {
    const sending = this.sendings[ackSequence % TIMED];
    if (sending?.sequence !== ackSequence || ackSequence === this.status?.ackSequence) return;
    const error = Math.max(now - sending.at - ackDelay, 0) - this.roundTrip;
    const isSteady = this.isTwoWay(now);
    this.roundTrip += error * (isSteady ? SMOOTHING : 1);
    this.jitter = isSteady ? this.jitter + (Math.abs(error) - this.jitter) * SMOOTHING : 0;
    this.answeredAt = now;
    this.askedAt = sending.at;
  }
}
