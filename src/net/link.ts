// What is known of one peer. Times are in ms of the session's own clock.
import type { Mismatch } from './handshake.js';
import type { Status } from './status.js';

const NEVER = Number.NEGATIVE_INFINITY;
/** How many packets' times of sending are kept. */
const TIMED = 256;
/** A session that starts again skips this far, past whatever its former self has in flight. */
const RESTART_SKIP = 1024;
const SMOOTHING = 0.1;
const SILENCE = 1500;

/** Lets so much through each second, and saves up a burst. */
export class Allowance {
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
}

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

  /** Of the last status sent. */
  sequence = 0;
  sentAt = NEVER;
  sentInput = 0;
  greetedAt = NEVER;
  readonly bytes = new Allowance(3600, 600);

  private answeredAt = NEVER;
  private readonly sendings: ({ sequence: number; at: number } | undefined)[] = [];

  constructor(address: number) {
    this.address = address;
  }

  /** Keeps a status unless it is stale. */
  accept(status: Status, now: number): boolean {
    this.touchedAt = now;
    if (status.echo > this.sequence) this.sequence = status.echo + RESTART_SKIP;
    if (status.sequence <= (this.status?.sequence ?? 0)) return false;
    const sending = this.sendings[status.echo % TIMED];
    if (sending?.sequence === status.echo && status.echo !== this.status?.echo) {
      const sample = Math.max(now - sending.at - status.held, 0);
      this.roundTrip += (sample - this.roundTrip) * (this.isTwoWay(now) ? SMOOTHING : 1);
      this.answeredAt = now;
    }
    this.status = status;
    this.isNews = true;
    this.heardAt = now;
    this.mismatch = undefined;
    return true;
  }

  /** The fields that number the next status. */
  stamp(now: number): Pick<Status, 'sequence' | 'echo' | 'held'> {
    const sequence = ++this.sequence;
    this.sendings[sequence % TIMED] = { sequence, at: now };
    this.sentAt = now;
    return { sequence, echo: this.status?.sequence ?? 0, held: this.status ? Math.floor(now - this.heardAt) : 0 };
  }

  isHeard(now: number): boolean {
    return now - this.heardAt < SILENCE;
  }

  /** Whether the peer has lately shown that it hears this one. */
  isTwoWay(now: number): boolean {
    return now - this.answeredAt < SILENCE;
  }
}
