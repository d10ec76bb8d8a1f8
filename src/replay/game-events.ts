// The events that a game's `update` emits.
import { CairnError, describe } from '../errors.js';
import type { WorldEvent } from '../world/events.js';
import { invalid } from '../world/input.js';
import { copyData, isRecord } from './plain-data.js';

/** An event of the game's own: a `type` that no world event has, and any plain data. */
export interface GameEvent {
  /** The game's name for it, such as `'goal'`. */
  readonly type: string;
  // biome-ignore lint/suspicious/noExplicitAny: it is in one union with world events, whose fields must stay usable.
  readonly [key: string]: any;
}

const WORLD_EVENT_TYPES: Record<WorldEvent['type'], true> = {
  contactStart: true,
  contactEnd: true,
  sensorEnter: true,
  sensorExit: true,
  merge: true,
  split: true,
  jointBreak: true,
  outOfBounds: true,
};

export function isWorldEvent(event: WorldEvent | GameEvent): event is WorldEvent {
  return Object.hasOwn(WORLD_EVENT_TYPES, event.type);
}

/** A frozen copy. */
export function readGameEvent(given: unknown): GameEvent {
  if (!isRecord(given)) throw invalid('event', given, "an object, such as { type: 'goal' }");
  const event = copyData('event', given) as GameEvent;
  if (typeof event.type !== 'string') throw invalid('event.type', event.type, 'a string');
  if (Object.hasOwn(WORLD_EVENT_TYPES, event.type))
    throw new CairnError('invalid-argument', `event.type is ${describe(event.type)}, which the world's events use.`);
  if ('tick' in event)
    throw new CairnError('invalid-argument', 'event.tick needs another name: a session gives each event its tick.');
  return event;
}
