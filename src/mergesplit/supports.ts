import { Twist, twistAt } from '../engine/bodies/motion.js';
import { deepestPointOf, nearestManifold } from '../engine/collision/touching.js';
import type { Engine } from '../engine/engine.js';
import { subtract, taxicabLength, Vector } from '../fixed/vector.js';

/** 2^-16 m/s, with the bits of a stored velocity. Anything slower rounds to no move at all. */
const LEAST_MOTION = 0x1_0000;

const point = new Vector();
const first = new Twist();
const second = new Twist();

/** Whether two static or kinematic roots move against each other, however slowly, where a contact is. */
export function moveAgainstEachOther(engine: Engine, contact: number, firstRoot: number, secondRoot: number): boolean {
  deepestPointOf(point, engine, contact, nearestManifold(engine, contact));
  twistAt(first, engine, firstRoot, point);
  twistAt(second, engine, secondRoot, point);
  return taxicabLength(subtract(point, first.linear, second.linear)) > LEAST_MOTION;
}
