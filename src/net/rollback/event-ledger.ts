// Gives out each event once, however often its tick is run, and later says whether it stood.
import { type GameEvent, isWorldEvent } from '../../replay/game-events.js';
import type { WorldEvent } from '../../world/events.js';
import type { BodyChanges } from '../drawing/body-tracker.js';

type TickEvent = WorldEvent | GameEvent;

/** A world event or one that the game emitted, with the tick whose step made it. */
export type SessionEvent = (WorldEvent | GameEvent) & {
  /** The tick whose step made it. */
  readonly tick: number;
};

/** What one `session.update` brought. Each event is in `events` once, and the same object later in one of the others. */
export interface SessionUpdate extends BodyChanges {
  /** Events seen for the first time. They may rest on predicted input. */
  readonly events: readonly SessionEvent[];
  /** Events of ticks that are now confirmed. A contact's `point`, `normal` and `speed` now have their final values. */
  readonly confirmed: readonly SessionEvent[];
  /** Events that did not happen after all. */
  readonly cancelled: readonly SessionEvent[];
}

/** What may come out otherwise in another run of a tick, without making it another world event. */
const MEASURES = ['point', 'normal', 'speed', 'reason'];

/** @internal */
export class EventLedger {
  /** By tick, then by key: the events given out and not yet settled. */
  private readonly open = new Map<number, Map<string, SessionEvent>>();
  private readonly events: SessionEvent[] = [];
  private readonly confirmed: SessionEvent[] = [];
  private readonly cancelled: SessionEvent[] = [];

  /** Takes the events of a run of a tick. */
  note(tick: number, events: readonly TickEvent[]): void {
    if (events.length === 0) return;
    const given = this.open.get(tick) ?? new Map<string, SessionEvent>();
    this.open.set(tick, given);
    for (const [key, event] of byKey(events)) {
      if (given.has(key)) continue;
      const stamped = { ...event, tick };
      given.set(key, stamped);
      this.events.push(stamped);
    }
  }

  /** Takes the events of the last run of a tick, which have been noted. */
  settle(tick: number, events: readonly TickEvent[]): void {
    const given = this.open.get(tick);
    if (!given) return;
    this.open.delete(tick);
    for (const [key, event] of byKey(events)) {
      this.confirmed.push(Object.assign(given.get(key) as SessionEvent, event));
      given.delete(key);
    }
    for (const event of given.values()) this.cancelled.push(event);
  }

  cancelAll(): void {
    for (const tick of this.open.keys()) this.settle(tick, []);
  }

  take(): Omit<SessionUpdate, keyof BodyChanges> {
    return { events: this.events.splice(0), confirmed: this.confirmed.splice(0), cancelled: this.cancelled.splice(0) };
  }
}

function byKey(events: readonly TickEvent[]): Map<string, TickEvent> {
  const keyed = new Map<string, TickEvent>();
  const counts = new Map<string, number>();
  for (const event of events) {
    const key = keyOf(event);
    // A body may merge twice in a tick, and a game may emit the same thing many times.
    const count = (counts.get(key) ?? 0) + 1;
    counts.set(key, count);
    keyed.set(`${count} ${key}`, event);
  }
  return keyed;
}

function keyOf(event: TickEvent): string {
  if (!isWorldEvent(event)) return JSON.stringify(event);
  let key = '';
  for (const [name, value] of Object.entries(event)) if (!MEASURES.includes(name)) key += `${value} `;
  return key;
}
