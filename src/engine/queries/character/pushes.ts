// The forces that a character puts on dynamic bodies. It keeps a gap from them, so these are all that they feel.
import { Pose, unrotate } from '../../../fixed/pose.js';
import { shift } from '../../../fixed/rounding.js';
import {
  add,
  crossUnit,
  divideBy,
  dotUnit,
  moveAlong,
  negate,
  normalize,
  scaleByRatio,
  subtract,
  Vector,
  ZERO,
} from '../../../fixed/vector.js';
import { multiplyDivide, sumUnitProducts } from '../../../fixed/wide.js';
import { KILOGRAM } from '../../bodies/limits.js';
import { centerOf, poseOf, TO_VELOCITY, Twist, twistAt } from '../../bodies/motion.js';
import type { Engine } from '../../engine.js';
import type { BodyRow } from '../../tables.js';
import { BODY } from '../../tables.js';
import type { Character } from './character.js';
import type { Move } from './move.js';
import { flattened } from './planes.js';
import type { Block } from './surroundings.js';

/** A body bears at most this many times its own weight. More would press a pebble into the floor. */
const MAX_WEIGHT_RATIO = 10;

export interface Push {
  readonly body: BodyRow;
  /** N, with 20 fractional bits. */
  readonly force: Vector;
  readonly point: Vector;
}

/** A body's inertia per unit mass about a direction, with 30 fractional bits. */
function gyrationAbout(engine: Engine, body: BodyRow, direction: Vector): number {
  const axis = unrotate(new Vector(), poseOf(new Pose(), engine, body).axes, direction);
  const [xx, yy, zz, xy, xz, yz] = [0, 1, 2, 3, 4, 5].map((at) =>
    shift(engine.bodies.get(body, BODY.gyration + at), 1 / 64),
  );
  const along = (x: number, y: number, z: number): number => sumUnitProducts(x, y, z, axis.x, axis.y, axis.z);
  return Math.max(1, along(along(xx, xy, xz), along(xy, yy, yz), along(xz, yz, zz)));
}

/** The force that brings the touched part of a body up to the character's pace in one tick, if it has that much. */
function shove(engine: Engine, { up, pushForce }: Character, block: Block, stride: Vector): Push | undefined {
  const { body, mass } = block.obstacle;
  const direction = flattened(negate(new Vector(), block.normal), up);
  if (!normalize(direction, direction)) return undefined;
  // At the height of the centre of mass, a push slides a crate and swings a door, but topples neither.
  const center = centerOf(new Vector(), engine, body);
  const offset = flattened(subtract(new Vector(), block.point, center), up);
  const point = add(center, center, offset);
  // Not along its arc: the back of a rolling ball turns forward, but the ball gets no farther for that.
  const { linear } = twistAt(new Twist(), engine, engine.rootOf(body), point);
  const lag = dotUnit(subtract(linear, stride, divideBy(linear, linear, engine.tickRate * TO_VELOCITY)), direction);
  if (lag <= 0) return undefined;
  const jacobian = dotUnit(crossUnit(offset, offset, direction), up);
  const gyration = gyrationAbout(engine, body, up);
  // m ÷ (1 + ((r × n) · up)² ÷ gyration)
  const effectiveMass = multiplyDivide(mass, gyration, gyration + multiplyDivide(jacobian, jacobian, 1024));
  const size = Math.min(pushForce, multiplyDivide(effectiveMass, lag * engine.tickRate * engine.tickRate, KILOGRAM));
  return { body, force: moveAlong(new Vector(), ZERO, direction, size), point };
}

/** One push for each dynamic body that the character walks against, and its weight on the one that it stands on. */
export function pushesOf(engine: Engine, character: Character, { walls, stride, previousGround }: Move): Push[] {
  const pushes: Push[] = [];
  const groundBody = previousGround?.obstacle.body;
  for (const block of walls) {
    const { body, mass } = block.obstacle;
    // Nobody moves a cart by pushing it from inside.
    if (mass === 0 || body === groundBody || pushes.some((push) => push.body === body)) continue;
    const push = shove(engine, character, block, stride);
    if (push) pushes.push(push);
  }
  if (previousGround && previousGround.obstacle.mass > 0) {
    const { obstacle, point } = previousGround;
    const borneMass = Math.min(character.mass, MAX_WEIGHT_RATIO * obstacle.mass);
    const weight = engine.gravity(new Vector());
    pushes.push({ body: obstacle.body, force: scaleByRatio(weight, weight, borneMass, KILOGRAM), point });
  }
  return pushes;
}
