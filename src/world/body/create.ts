// Makes bodies and geometries from options that have been read.

import { clampVelocity, storeTwist, Twist } from '../../engine/bodies/motion.js';
import { resetProxies } from '../../engine/collision/broadphase/proxies.js';
import {
  FIXED_BITS,
  MAX_ANGULAR_SPEED,
  MAX_BODIES,
  MAX_SPEED,
  MAX_SUBSTEP_LEVEL,
  VELOCITY_BITS,
} from '../../engine/constants.js';
import type { Engine } from '../../engine/engine.js';
import { addBodyRow, addGeometryRow, setBodyEnabled } from '../../engine/lifecycle/bodies.js';
import type { Shape } from '../../engine/shapes/shape.js';
import type { BodyRow, GeometryRow } from '../../engine/tables.js';
import { BODY, GEOMETRY, STATIC, WORLD, WORLD_ROW } from '../../engine/tables.js';
import { CairnError } from '../../errors.js';
import { FIXED_ONE } from '../../fixed/rounding.js';
import { isZero, length, shiftBy, taxicabLength, type Vector } from '../../fixed/vector.js';
import { SETTINGS } from '../../mergesplit/state.js';
import type { Core } from '../core.js';
import { toVector, writePose } from '../input.js';
import { buildShape } from '../shape/options.js';
import { attributeWriter } from './attribute.js';
import { writeInertia } from './inertia.js';
import { RARE_NAMES, writeRareMaterial } from './materials.js';
import { BODY_ATTRIBUTES, BODY_TYPES, type BodyData, type GeometryData, MATERIAL_ATTRIBUTES } from './options.js';
import { storeWeighing, weigh } from './weigh.js';

/** Refuses a velocity or a spin past the cap, but for what rounding a capped one can add. */
export function checkMotion(type: number, field: 'velocity' | 'angularVelocity', motion: Vector): void {
  const limit = field === 'velocity' ? MAX_SPEED : MAX_ANGULAR_SPEED;
  if (type === STATIC && !isZero(motion))
    throw new CairnError('invalid-argument', `A static body cannot be given ${field}: make it kinematic.`);
  if (taxicabLength(motion) <= limit || length(motion) <= limit + 4) return;
  const [most, given] = [limit, length(motion)].map((value) => Number((value / FIXED_ONE).toPrecision(6)));
  const unit = field === 'velocity' ? 'm/s' : 'rad/s';
  throw new CairnError('out-of-range', `${field} must be from 0 to ${most} ${unit} in size, but is ${given}.`);
}

function toMotion(out: Vector, type: number, field: 'velocity' | 'angularVelocity', options: BodyData): void {
  checkMotion(type, field, toVector(options[field] ?? [0, 0, 0], out));
  shiftBy(out, out, VELOCITY_BITS - FIXED_BITS);
}

/** A birth tells apart things that were given the same id on different timelines: by when they were made, and how. */
function mixIntoBirth(birth: number, data: Float64Array, from: number, to: number): number {
  let mixed = birth | 0;
  for (let at = from; at < to; at++) {
    const value = data[at];
    // Most columns hold 0, and this code runs before the runtime has compiled it.
    if (value === 0) continue;
    mixed = Math.imul(Math.imul(mixed + at - from, 0x2c1b3c6d) ^ value, 0x297a2d39) ^ (value / 0x8000_0000);
    mixed ^= mixed >> 15;
  }
  return mixed;
}

const writeMaterial = attributeWriter(MATERIAL_ATTRIBUTES);
const writeBodyAttributes = attributeWriter(BODY_ATTRIBUTES);

export function addGeometry(engine: Engine, body: BodyRow, options: GeometryData, shape: Shape): GeometryRow {
  const geometry = addGeometryRow(engine, body, shape);
  const { data } = engine.geometries;
  writePose(data, geometry + GEOMETRY.position, options.position, options.rotation);
  writeMaterial(data, geometry, options);
  for (const name of RARE_NAMES)
    if (options[name] !== undefined) writeRareMaterial(engine, geometry, name, options[name]);
  const tick = engine.world.get(WORLD_ROW, WORLD.tick);
  data[geometry + GEOMETRY.birth] = mixIntoBirth(tick, data, geometry + GEOMETRY.shapeType, geometry + GEOMETRY.birth);
  return geometry;
}

const twist = new Twist();

/** Returns the new body's id. All that can fail is done before the first change. */
export function createBody({ engine, merging, openSearch }: Core, options: BodyData): number {
  if (engine.bodies.count >= MAX_BODIES)
    throw new CairnError('limit-exceeded', `A world can hold at most ${MAX_BODIES} bodies.`);
  const type = BODY_TYPES.indexOf(options.type ?? 'dynamic');
  const shapes = options.geometries.map(({ shape }) => buildShape(shape));
  const weighing = weigh(type, options, shapes);
  const isMoving = options.velocity !== undefined || options.angularVelocity !== undefined;
  if (isMoving) {
    toMotion(twist.linear, type, 'velocity', options);
    toMotion(twist.angular, type, 'angularVelocity', options);
  }

  const body = addBodyRow(engine);
  const { data } = engine.bodies;
  data[body + BODY.type] = type;
  data[body + BODY.hasGivenMass] = options.mass === undefined ? 0 : 1;
  data[body + BODY.hasGivenCenter] = options.centerOfMass === undefined ? 0 : 1;
  writeBodyAttributes(data, body, options);
  // The ground takes any body that may merge, so that `bodyDefault: 'never'` lets bodies opt in one by one.
  if (options.merge === undefined && type !== STATIC) data[body + BODY.merge] = merging.setting(SETTINGS.bodyDefault);
  writePose(data, body + BODY.position, options.position, options.rotation);
  data.copyWithin(body + BODY.previousPosition, body + BODY.position, body + BODY.position + 7);
  let birth = engine.world.get(WORLD_ROW, WORLD.tick);
  for (let index = 0; index < shapes.length; index++) {
    const geometry = addGeometry(engine, body, options.geometries[index], shapes[index]);
    birth = Math.imul(birth, 0x2c1b3c6d) ^ engine.geometries.get(geometry, GEOMETRY.birth);
  }
  storeWeighing(engine, body, weighing);
  if (options.inertia) writeInertia(engine, body, options.inertia);
  if (isMoving) {
    storeTwist(data, body + BODY.velocity, clampVelocity(twist, engine, body));
    storeTwist(data, body + BODY.steppedVelocity, twist);
  }
  birth = mixIntoBirth(birth, data, body + BODY.type, body + BODY.birth);
  data[body + BODY.birth] = birth;
  data[body + BODY.maxLevel] = MAX_SUBSTEP_LEVEL;
  // Equal geometries of bodies that differ are not the same thing either.
  const list = engine.geometriesOfBody;
  for (let geometry = list.first(body); geometry !== 0; geometry = list.next(geometry)) {
    engine.geometries.data[geometry + GEOMETRY.birth] = birth;
    engine.movedGeometries.add(geometry);
  }
  // See `awaitsBounds`.
  if (type === STATIC) resetProxies(engine, body);
  else engine.awakeBodies.add(body);
  if (options.enabled === false) setBodyEnabled(engine, body, false);
  openSearch?.addStraysOf(body);
  return engine.idOf(body);
}
