// The last step's events, as plain data.
import type { Engine } from '../engine/engine.js';
import { CONTACT_END, CONTACT_START, JOINT_BREAK, MERGE, SENSOR_ENTER, SENSOR_EXIT, SPLIT } from '../engine/events.js';
import type { EventRow } from '../engine/tables.js';
import { EVENT, WORLD, WORLD_ROW } from '../engine/tables.js';
import { FIXED_ONE, UNIT_ONE } from '../fixed/rounding.js';
import { load, Vector } from '../fixed/vector.js';
import { SPLIT_REASONS } from '../mergesplit/state.js';
import { toVec3, type Vec3 } from './input.js';

/** Who touches: the original bodies, merged or not. */
type ContactIds = {
  /** The id of `geometryA`'s body. */
  readonly bodyA: number;
  /** The id of `geometryB`'s body. */
  readonly bodyB: number;
  /** The lower of the two geometries' ids. */
  readonly geometryA: number;
  /** The higher of the two geometries' ids. */
  readonly geometryB: number;
};

/** Who is in which sensor. */
type SensorIds = {
  /** The id of the sensor's body. */
  readonly sensor: number;
  /** The id of the body that visits it. */
  readonly visitor: number;
  /** The id of the geometry that is the sensor. */
  readonly sensorGeometry: number;
  /** The id of the geometry that visits it. */
  readonly visitorGeometry: number;
};

/** Who carries whom. */
type GroupIds = {
  /** The id of the body that is, or was, carried. */
  readonly child: number;
  /** The id of the body that carries it, or did. */
  readonly parent: number;
};

/**
 * Why a body left its parent: a `'call'` of `split` or `merge`, an `'impact'`, a `'load'` that it could not bear, a
 * `'support'` that moved or went, the `'separation'` of a contact, an `'edit'` of the body, merging being `'disabled'`,
 * or a `'joint'`. Later releases may add reasons.
 */
export type SplitReason = 'call' | 'impact' | 'load' | 'support' | 'separation' | 'edit' | 'disabled' | 'joint';

/** Something that happened in a step. Later releases may add types. */
export type WorldEvent =
  | (ContactIds & {
      /** Two geometries have come to touch. */
      readonly type: 'contactStart';
      /** m, in the world. */
      readonly point: Vec3;
      /** From A to B, of length 1. */
      readonly normal: Vec3;
      /** m/s at which the two closed along the normal. */
      readonly speed: number;
    })
  | (ContactIds & {
      /** Two geometries have parted, or one was removed. */
      readonly type: 'contactEnd';
    })
  | (SensorIds & {
      /** A geometry has come into a sensor. */
      readonly type: 'sensorEnter';
    })
  | (SensorIds & {
      /** A geometry has left a sensor, or one of them was removed. */
      readonly type: 'sensorExit';
    })
  | (GroupIds & {
      /** A body has become a child. */
      readonly type: 'merge';
    })
  | (GroupIds & {
      /** A child has left its parent. */
      readonly type: 'split';
      /** Why it left. */
      readonly reason: SplitReason;
    })
  | {
      /** A joint bore more than its `breakForce` or `breakTorque`, and is now disabled. */
      readonly type: 'jointBreak';
      /** The joint's id. */
      readonly joint: number;
      /** The id of its first body. */
      readonly bodyA: number;
      /** The id of its second body. */
      readonly bodyB: number;
    }
  | {
      /** A body has reached the edge of the world, 8,000 km out, and is stopped there. */
      readonly type: 'outOfBounds';
      /** The body's id. */
      readonly body: number;
    };

function readEvent(data: Float64Array, row: EventRow): WorldEvent {
  const bodyA = data[row + EVENT.bodyA];
  const bodyB = data[row + EVENT.bodyB];
  const geometryA = data[row + EVENT.geometryA];
  const geometryB = data[row + EVENT.geometryB];
  switch (data[row + EVENT.type]) {
    case CONTACT_START:
      return {
        type: 'contactStart',
        bodyA,
        bodyB,
        geometryA,
        geometryB,
        point: toVec3(load(new Vector(), data, row + EVENT.point)),
        normal: toVec3(load(new Vector(), data, row + EVENT.normal), UNIT_ONE),
        speed: data[row + EVENT.speed] / FIXED_ONE + 0,
      };
    case CONTACT_END:
      return { type: 'contactEnd', bodyA, bodyB, geometryA, geometryB };
    case SENSOR_ENTER:
      return {
        type: 'sensorEnter',
        sensor: bodyA,
        visitor: bodyB,
        sensorGeometry: geometryA,
        visitorGeometry: geometryB,
      };
    case SENSOR_EXIT:
      return {
        type: 'sensorExit',
        sensor: bodyA,
        visitor: bodyB,
        sensorGeometry: geometryA,
        visitorGeometry: geometryB,
      };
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
  const list: WorldEvent[] = [];
  for (let number = 1; number <= world.get(WORLD_ROW, WORLD.eventCount); number++)
    list.push(Object.freeze(readEvent(events.data, number * EVENT.stride)));
  return Object.freeze(list);
}
