// The last step's events, as plain data.
import { type Engine, WORLD_ROW } from '../engine/engine.js';
import { CONTACT_END, CONTACT_START, JOINT_BREAK, MERGE, SENSOR_ENTER, SENSOR_EXIT, SPLIT } from '../engine/events.js';
import { EVENT, WORLD } from '../engine/tables.js';
import { FIXED_ONE, UNIT_ONE } from '../fixed/rounding.js';
import { load, Vector } from '../fixed/vector.js';
import { SPLIT_REASONS, type SplitReason } from '../mergesplit/state.js';
import { toVec3, type Vec3 } from './input.js';

/** Ids of the original bodies and geometries. Side A has the lower geometry id. */
interface ContactIds {
  readonly bodyA: number;
  readonly bodyB: number;
  readonly geometryA: number;
  readonly geometryB: number;
}

/** Ids: `sensor` and `visitor` are bodies. */
interface SensorIds {
  readonly sensor: number;
  readonly visitor: number;
  readonly sensorGeometry: number;
  readonly visitorGeometry: number;
}

/** Something that happened in a step. Later releases may add types. */
export type WorldEvent =
  | (ContactIds & {
      readonly type: 'contactStart';
      /** m, in the world. */
      readonly point: Vec3;
      /** From A to B. */
      readonly normal: Vec3;
      /** m/s at which the two closed along the normal. */
      readonly speed: number;
    })
  | (ContactIds & { readonly type: 'contactEnd' })
  | (SensorIds & { readonly type: 'sensorEnter' })
  | (SensorIds & { readonly type: 'sensorExit' })
  | { readonly type: 'merge'; readonly child: number; readonly parent: number }
  | { readonly type: 'split'; readonly child: number; readonly parent: number; readonly reason: SplitReason }
  | { readonly type: 'jointBreak'; readonly joint: number; readonly bodyA: number; readonly bodyB: number }
  | { readonly type: 'outOfBounds'; readonly body: number };

function readEvent(data: Float64Array, row: number): WorldEvent {
  const [bodyA, bodyB, geometryA, geometryB] = data.subarray(row + EVENT.bodyA, row + EVENT.geometryB + 1);
  const contact = { bodyA, bodyB, geometryA, geometryB };
  const visit = { sensor: bodyA, visitor: bodyB, sensorGeometry: geometryA, visitorGeometry: geometryB };
  switch (data[row + EVENT.type]) {
    case CONTACT_START:
      return {
        type: 'contactStart',
        ...contact,
        point: toVec3(load(new Vector(), data, row + EVENT.point)),
        normal: toVec3(load(new Vector(), data, row + EVENT.normal), UNIT_ONE),
        speed: data[row + EVENT.speed] / FIXED_ONE + 0,
      };
    case CONTACT_END:
      return { type: 'contactEnd', ...contact };
    case SENSOR_ENTER:
      return { type: 'sensorEnter', ...visit };
    case SENSOR_EXIT:
      return { type: 'sensorExit', ...visit };
    case MERGE:
      return { type: 'merge', child: bodyA, parent: bodyB };
    case SPLIT:
      return { type: 'split', child: bodyA, parent: bodyB, reason: SPLIT_REASONS[data[row + EVENT.reason]] };
    case JOINT_BREAK:
      return { type: 'jointBreak', joint: data[row + EVENT.joint], bodyA, bodyB };
    default:
      return { type: 'outOfBounds', body: bodyA };
  }
}

export function readEvents({ world, events }: Engine): readonly WorldEvent[] {
  const length = world.get(WORLD_ROW, WORLD.eventCount);
  return Object.freeze(
    Array.from({ length }, (_, index) => Object.freeze(readEvent(events.data, (index + 1) * EVENT.stride))),
  );
}
