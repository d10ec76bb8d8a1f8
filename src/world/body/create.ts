// Makes bodies and geometries from options that have been read.

import { ownDynamics, setDynamics } from '../../engine/bodies/dynamics.js';
import { checkSizes, KILOGRAM, measureBody } from '../../engine/bodies/limits.js';
import { type Piece, storeOwnProperties } from '../../engine/bodies/mass.js';
import { clampVelocity, storeTwist, Twist } from '../../engine/bodies/motion.js';
import { resetProxies } from '../../engine/collision/broadphase/proxies.js';
import { MAX_ANGULAR_SPEED, MAX_BODIES, MAX_SPEED } from '../../engine/constants.js';
import type { Engine } from '../../engine/engine.js';
import { addBodyRow, addGeometryRow } from '../../engine/lifecycle/bodies.js';
import type { BodyRow, GeometryRow } from '../../engine/tables.js';
import { BODY, GEOMETRY, STATIC, WORLD, WORLD_ROW } from '../../engine/tables.js';
import { CairnError } from '../../errors.js';
import { storePose } from '../../fixed/pose.js';
import { FIXED_ONE } from '../../fixed/rounding.js';
import { length, shiftBy, type Vector } from '../../fixed/vector.js';
import { SETTINGS } from '../../mergesplit/state.js';
import { digestOfText } from '../../state/digest.js';
import type { Core } from '../core.js';
import { toFixed, toPose, toVector } from '../input.js';
import { buildShape } from '../shape/options.js';
import { storeAttributes } from './attribute.js';
import {
  BODY_ATTRIBUTES,
  BODY_TYPES,
  type BodyData,
  type GeometryData,
  MATERIAL_ATTRIBUTES,
  MERGE_OPTIONS,
} from './options.js';

/** A velocity or a spin in its stored format. One past the cap is refused, but for what rounding a capped one can add. */
export function toMotion(type: number, field: 'velocity' | 'angularVelocity', parts: readonly number[]): Vector {
  const motion = toVector(parts);
  const [limit, unit] = field === 'velocity' ? [MAX_SPEED, 'm/s'] : [MAX_ANGULAR_SPEED, 'rad/s'];
  const size = length(motion);
  if (type === STATIC && size > 0)
    throw new CairnError('invalid-argument', `A static body cannot be given ${field}: make it kinematic.`);
  if (size <= limit + 4) return shiftBy(motion, motion, 12);
  const [most, given] = [limit, size].map((value) => Number((value / FIXED_ONE).toPrecision(6)));
  throw new CairnError('out-of-range', `${field} must be from 0 to ${most} ${unit} in size, but is ${given}.`);
}

export function toPiece({
  shape,
  position,
  rotation,
  density = MATERIAL_ATTRIBUTES.density.default,
}: GeometryData): Piece {
  return { shape: buildShape(shape), pose: toPose(position, rotation), density: toFixed(density) };
}

/** Tells apart things that were given the same id on different timelines. */
export function birthOf({ world }: Engine, data: object): number {
  return digestOfText(`${world.get(WORLD_ROW, WORLD.tick)}${JSON.stringify(data)}`)[0];
}

export function addGeometry(
  engine: Engine,
  body: BodyRow,
  data: GeometryData,
  piece: Piece,
  birth: number,
): GeometryRow {
  const geometry = addGeometryRow(engine, body, piece);
  storeAttributes(engine.geometries.data, geometry, MATERIAL_ATTRIBUTES, data);
  engine.geometries.data[geometry + GEOMETRY.birth] = birth;
  return geometry;
}

/** Returns the new body's id. All that can fail is done before the first change. */
export function createBody({ engine, merging }: Core, options: BodyData): number {
  if (engine.bodies.count >= MAX_BODIES)
    throw new CairnError('limit-exceeded', `A world can hold at most ${MAX_BODIES} bodies.`);
  const type = BODY_TYPES.indexOf(options.type ?? 'dynamic');
  const pieces = options.geometries.map(toPiece);
  checkSizes(type, pieces);
  const givenMass = options.mass === undefined ? undefined : options.mass * KILOGRAM;
  const properties = measureBody(type, pieces, givenMass, options.centerOfMass && toVector(options.centerOfMass));
  const twist = new Twist();
  Object.assign(twist.linear, toMotion(type, 'velocity', options.velocity ?? [0, 0, 0]));
  Object.assign(twist.angular, toMotion(type, 'angularVelocity', options.angularVelocity ?? [0, 0, 0]));

  const body = addBodyRow(engine);
  const { data } = engine.bodies;
  const pose = toPose(options.position, options.rotation);
  const birth = birthOf(engine, options);
  data[body + BODY.type] = type;
  data[body + BODY.birth] = birth;
  data[body + BODY.hasGivenMass] = options.mass === undefined ? 0 : 1;
  data[body + BODY.hasGivenCenter] = options.centerOfMass === undefined ? 0 : 1;
  // The ground takes any body that may merge, so that `bodyDefault: 'never'` lets bodies opt in one by one.
  const worldDefault = type === STATIC ? undefined : MERGE_OPTIONS[merging.setting(SETTINGS.bodyDefault)];
  storeAttributes(data, body, BODY_ATTRIBUTES, { ...options, merge: options.merge ?? worldDefault });
  storePose(data, body + BODY.position, pose);
  storePose(data, body + BODY.previousPosition, pose);
  pieces.forEach((piece, index) => {
    addGeometry(engine, body, options.geometries[index], piece, birth);
  });
  storeOwnProperties(engine, body, properties);
  setDynamics(engine, body, ownDynamics(engine, body));
  storeTwist(data, body + BODY.velocity, clampVelocity(twist, engine, body));
  storeTwist(data, body + BODY.steppedVelocity, twist);
  if (type !== STATIC) engine.awakeBodies.add(body);
  resetProxies(engine, body);
  return engine.idOf(body);
}
