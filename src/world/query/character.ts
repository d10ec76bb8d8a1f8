// The character controller as callers see it. It acts by commands alone, so a replay needs no game code.

import { KILOGRAM } from '../../engine/bodies/limits.js';
import { poseOf } from '../../engine/bodies/motion.js';
import { MAX_SPEED } from '../../engine/constants.js';
import type { Engine } from '../../engine/engine.js';
import type { Character, Load } from '../../engine/queries/character/character.js';
import { planMove } from '../../engine/queries/character/move.js';
import { groundTravelAt } from '../../engine/queries/character/obstacles.js';
import type { Passage } from '../../engine/queries/character/passage.js';
import { pushesOf } from '../../engine/queries/character/pushes.js';
import type { Proximity } from '../../engine/queries/character/surroundings.js';
import { placementOf } from '../../engine/queries/find.js';
import type { Search } from '../../engine/queries/search.js';
import { CAPSULE } from '../../engine/shapes/shape.js';
import type { BodyRow, GeometryRow } from '../../engine/tables.js';
import { BODY, GEOMETRY, KINEMATIC } from '../../engine/tables.js';
import { CairnError } from '../../errors.js';
import { Pose } from '../../fixed/pose.js';
import { cos } from '../../fixed/public/trig.js';
import type { Fixed, Real } from '../../fixed/public/types.js';
import { FIXED_ONE, UNIT_ONE } from '../../fixed/rounding.js';
import {
  add,
  capLength,
  equals,
  isZero,
  normalize,
  scaleByRatio,
  subtract,
  Vector,
  vector,
  ZERO,
} from '../../fixed/vector.js';
import { divide } from '../../fixed/wide.js';
import { clusterOf } from '../../mergesplit/groups/clusters.js';
import type { Body } from '../body/body.js';
import { ticketOf } from '../handles.js';
import type { Host } from '../host.js';
import type { Vec3, Vec3Like } from '../input.js';
import { readOptions, readRounded, readRoundedVector, toFixed, toVec3, toVector } from '../input.js';
import { math } from '../math.js';
import { readFilter, readHeading, toOverlap } from './conversions.js';
import type { Overlap, QueryFilter } from './types.js';

/** `mask` and `ignore` narrow what the capsule's own category and mask let it meet. */
export interface CharacterOptions extends Pick<QueryFilter, 'mask' | 'ignore'> {
  /** The direction along which the capsule stands. Default [0, 1, 0]. */
  readonly up?: Vec3Like;
  /** rad, 0 to 1.5. Steeper ground cannot be climbed, and is slid down. Default π/4. */
  readonly maxSlope?: Real;
  /** m. The highest step that it climbs. Default 0.3. */
  readonly stepHeight?: Real;
  /** m. The free ground that a step needs beyond its edge. Default 0.05. */
  readonly stepWidth?: Real;
  /** m. How far it is pulled down to stay on the ground, unless it moves up. Default 0.3. */
  readonly snapDistance?: Real;
  /** m, kept between the capsule and all else. Default 0.02, or a tenth of the radius if that is less. */
  readonly gap?: Real;
  /** kg. It weighs on dynamic ground. Lighter bodies cannot push it, and are not climbed. Default 80. */
  readonly mass?: Real;
  /** N. The most with which it pushes a dynamic body. Default 600. */
  readonly pushForce?: Real;
}

/** Something that a character met. */
export interface CharacterCollision extends Overlap {
  /** m, in the world, on the geometry's surface. */
  readonly point: Vec3;
  /** Out of the geometry, of length 1. */
  readonly normal: Vec3;
}

/** What a character stands on. On the edge of a step, the normal is that of the step's top. */
export interface CharacterGround extends CharacterCollision {
  /** m/s, of the ground at that point. A jump that keeps it lands where it began. */
  readonly velocity: Vec3;
}

/** How things will stand after the next step. */
export interface CharacterMove {
  /** m from where the body was to where the step will leave it, with what its ground adds and any way out of an overlap. */
  readonly displacement: Vec3;
  /** Whether it is on walkable ground, on the edge of a step, or wedged between steep slopes. */
  readonly isGrounded: boolean;
  /** What it stands on, or `null`. */
  readonly ground: CharacterGround | null;
  /** What was in its way, ground and ceilings included, in the order met, once for each geometry and normal. */
  readonly collisions: readonly CharacterCollision[];
}

const OPTION_KEYS = [
  'up',
  'maxSlope',
  'stepHeight',
  'stepWidth',
  'snapDistance',
  'gap',
  'mass',
  'pushForce',
  'mask',
  'ignore',
];
/** Lets a ramp that was built at just the limit be climbed, however it was rounded. */
const SLOPE_ALLOWANCE = UNIT_ONE / 0x4000;

function solidsOf({ geometries, geometriesOfBody }: Engine, body: BodyRow): GeometryRow[] {
  return geometriesOfBody.sorted(body).filter((row) => geometries.get(row, GEOMETRY.isSensor) === 0);
}

function capsuleOf(engine: Engine, body: BodyRow): GeometryRow {
  const capsule = solidsOf(engine, body).find((row) => engine.geometries.attachment(row).type === CAPSULE);
  if (capsule && engine.typeOf(body) === KINEMATIC) return capsule;
  throw new CairnError(
    'invalid-argument',
    `A character must be a kinematic body with a solid capsule, but body ${engine.idOf(body)} is not.`,
  );
}

function loadsOf({ core: { engine, merging } }: Host, body: BodyRow, center: Vector): Load[] {
  return clusterOf(merging, body)
    .slice(1)
    .flatMap((member) => solidsOf(engine, member))
    .map((geometry) => {
      const pose = placementOf(new Pose(), engine, geometry);
      subtract(pose.position, pose.position, center);
      return { geometry, shape: engine.geometries.attachment(geometry), pose };
    });
}

function readCharacter(host: Host, body: BodyRow, given: unknown): Character {
  const { engine } = host.core;
  const options = readOptions('moveCharacter', given, OPTION_KEYS);
  const read = (name: string, min: number, max: number, fallback: number): number =>
    toFixed(options[name] === undefined ? fallback : readRounded(name, options[name], min, max));
  const geometry = capsuleOf(engine, body);
  const shape = engine.geometries.attachment(geometry);
  const up = options.up === undefined ? vector(0, 1, 0) : readHeading('up', options.up);
  normalize(up, up);
  const gap = read('gap', 0.0005, 1, Math.max(0.0005, Math.min(0.02, divide(shape.radius, 10) / FIXED_ONE)));
  const pose = placementOf(new Pose(), engine, geometry);
  return {
    geometry,
    shape,
    pose,
    loads: loadsOf(host, body, pose.position),
    up,
    gap,
    tolerance: divide(gap, 16),
    passage: engine.bodies.get(body, BODY.passage) as Passage,
    minSlopeCosine: cos(read('maxSlope', 0, 1.5, Math.PI / 4) as Fixed) * (UNIT_ONE / FIXED_ONE) - SLOPE_ALLOWANCE,
    stepHeight: read('stepHeight', 0, 100, 0.3),
    stepWidth: read('stepWidth', 0.001, 100, 0.05),
    snapDistance: read('snapDistance', 0, 100, 0.3),
    mass: read('mass', 0, 1_000_000, 80) * (KILOGRAM / FIXED_ONE),
    pushForce: read('pushForce', 0, 100_000_000, 600),
    filter: readFilter(host, options),
  };
}

function toCollision(host: Host, { obstacle, point, normal }: Proximity): CharacterCollision {
  return Object.freeze({
    ...toOverlap(host, obstacle.geometry),
    point: toVec3(point),
    normal: toVec3(normal, UNIT_ONE),
  });
}

function toGround(host: Host, ground: Proximity): CharacterGround {
  const { engine } = host.core;
  const travel = groundTravelAt(engine, ground, ground.point);
  return Object.freeze({
    ...toCollision(host, ground),
    velocity: toVec3(scaleByRatio(travel, travel, engine.tickRate, 1)),
  });
}

function isFirstOfKind(block: Proximity, index: number, blocks: readonly Proximity[]): boolean {
  return (
    blocks.findIndex(({ obstacle, normal }) => obstacle === block.obstacle && equals(normal, block.normal)) === index
  );
}

export function moveCharacter(host: Host, search: Search, body: Body, wish: unknown, options: unknown): CharacterMove {
  const { engine } = host.core;
  const row = host.bodyHandles.ticketOf('body', body).row();
  const character = readCharacter(host, row, options);
  const longestMove = Math.floor(MAX_SPEED / engine.tickRate) - 1;
  const wanted = toVector(readRoundedVector('displacement', wish, MAX_SPEED / FIXED_ONE / engine.tickRate));
  if (engine.isDisabled(row))
    return Object.freeze({
      displacement: toVec3(ZERO),
      isGrounded: false,
      ground: null,
      collisions: Object.freeze([]),
    });
  const move = planMove(search, character, wanted);
  const displacement = capLength(move.displacement, longestMove);
  const pushes = pushesOf(engine, character, move);
  const result = Object.freeze({
    displacement: toVec3(add(new Vector(), move.recovery, displacement)),
    isGrounded: move.ground !== undefined,
    ground: move.ground ? toGround(host, move.ground) : null,
    collisions: Object.freeze(move.blocks.filter(isFirstOfKind).map((block) => toCollision(host, block))),
  });
  // As a velocity, the way out of an overlap would carry what stands on the character and throw what it touches.
  if (!isZero(move.recovery))
    body.setPosition(toVec3(add(new Vector(), poseOf(new Pose(), engine, row).position, move.recovery)));
  body.setVelocity(toVec3(scaleByRatio(new Vector(), displacement, engine.tickRate, 1)));
  if (move.turn < FIXED_ONE) body.setAngularVelocity(math.scale(body.angularVelocity, move.turn / FIXED_ONE));
  if (move.passage !== engine.bodies.get(row, BODY.passage)) ticketOf(body).run('setPassage', move.passage);
  for (const { body: pushed, force, point } of pushes)
    host.bodyHandles.of(pushed).applyForce(toVec3(force), toVec3(point));
  return result;
}
