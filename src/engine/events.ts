// The events of the last step, followed by those that calls have made since, which belong to the next step.
import type { Engine } from './engine.js';
import type { BodyRow, EventRow } from './tables.js';
import { EVENT, WORLD, WORLD_ROW } from './tables.js';

// Stored in snapshots.
export const CONTACT_START = 0;
export const CONTACT_END = 1;
export const SENSOR_ENTER = 2;
export const SENSOR_EXIT = 3;
export const MERGE = 4;
export const SPLIT = 5;
export const OUT_OF_BOUNDS = 6;
export const JOINT_BREAK = 7;

/** Adds an event about one body or two, and returns its row. */
export function addEvent(engine: Engine, type: number, bodyA: BodyRow, bodyB: BodyRow): EventRow {
  const { events } = engine;
  const event = events.add(events.count + 1);
  events.data[event + EVENT.type] = type;
  events.data[event + EVENT.bodyA] = engine.idOf(bodyA);
  events.data[event + EVENT.bodyB] = engine.idOf(bodyB);
  return event;
}

export function dropPastEvents({ events, world }: Engine): void {
  const pastCount = world.link(WORLD_ROW, WORLD.eventCount);
  if (pastCount === 0) return;
  const keptCount = events.count - pastCount;
  for (let number = 1; number <= keptCount; number++) {
    const [to, from] = [number * EVENT.stride, (number + pastCount) * EVENT.stride];
    events.edit(to).copyWithin(to + EVENT.type, from + EVENT.type, from + EVENT.stride);
  }
  events.truncate(keptCount);
}

export function publishEvents({ events, world }: Engine): void {
  world.set(WORLD_ROW, WORLD.eventCount, events.count);
}
