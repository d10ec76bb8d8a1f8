// The geometries near a character, and how it expects each to move in the coming step.
import { copyPose, Pose, rotate, setAxes } from '../../../fixed/pose.js';
import { integrateRotation } from '../../../fixed/quaternion.js';
import { clamp, twoTo, UNIT_ONE } from '../../../fixed/rounding.js';
import {
  add,
  copy,
  divideBy,
  dotUnit,
  isZero,
  length,
  moveAlong,
  normalize,
  perpendicular,
  subtract,
  taxicabLength,
  Vector,
  ZERO,
} from '../../../fixed/vector.js';
import { divide } from '../../../fixed/wide.js';
import { isFilteredByJoint } from '../../bodies/joint-links.js';
import { beltVelocityOf } from '../../bodies/materials.js';
import { hasArrived, loadTwist, TO_VELOCITY, Twist, totalCenterOf } from '../../bodies/motion.js';
import { ClosestPoints, closestPoints } from '../../collision/convex/closest-points.js';
import { ShapePair } from '../../collision/shape-pair.js';
import { VELOCITY_BITS } from '../../constants.js';
import type { Engine } from '../../engine.js';
import { AABB } from '../../shapes/aabb.js';
import { CAPSULE, type Shape } from '../../shapes/shape.js';
import type { BodyRow, GeometryRow } from '../../tables.js';
import { BODY, DYNAMIC, GEOMETRY, KINEMATIC } from '../../tables.js';
import { placementOf } from '../find.js';
import type { Search } from '../search.js';
import type { Character } from './character.js';
import { flattened } from './planes.js';

export interface Obstacle {
  readonly geometry: GeometryRow;
  readonly body: BodyRow;
  readonly shape: Shape;
  readonly pose: Pose;
  /** Of its nearest part, in the coming step. */
  readonly travel: Vector;
  /** Of its body with all that is welded to it; 0 unless that is dynamic. Automatic merges make no difference. */
  readonly mass: number;
  /** Whether it is dynamic and lighter than the character. */
  readonly isLight: boolean;
  /** Whether it is another character, and whether that one is level with this, not over or under it. */
  readonly isCharacter: boolean;
  readonly isBeside: boolean;
  /** Whether its id is lower than the character's, which breaks a tie. */
  readonly isOlder: boolean;
}

/** From a stored spin to the format of `integrateRotation`. */
const TO_TURN = twoTo(VELOCITY_BITS - 25);

/** 0.25 mm. A shorter offset from an axis has no direction but that of its rounding. */
const MIN_SPREAD = 256;

const bounds = new AABB();
const twist = new Twist();
const pair = new ShapePair();
const closest = new ClosestPoints();

function isOtherCharacter(engine: Engine, body: BodyRow, shape: Shape, pose: Pose, up: Vector): boolean {
  if (engine.typeOf(body) !== KINEMATIC || shape.type !== CAPSULE) return false;
  return Math.abs(dotUnit(pose.axes.y, up)) > UNIT_ONE - UNIT_ONE / 64;
}

/** Whether two upright capsules would touch at under 30° from the level. */
function isLevelWith(character: Character, shape: Shape, pose: Pose): boolean {
  const rise = dotUnit(subtract(new Vector(), pose.position, character.pose.position), character.up);
  return 2 * (Math.abs(rise) - shape.halfHeight - character.shape.halfHeight) < shape.radius + character.shape.radius;
}

/** All that the capsule collides with within `range`, in id order, with no travel yet. */
export function findObstacles(search: Search, character: Character, range: number): Obstacle[] {
  const { engine } = search;
  const { bodies, geometries } = engine;
  const category = geometries.get(character.geometry, GEOMETRY.category);
  const filter = {
    ...character.filter,
    mask: character.filter.mask & geometries.get(character.geometry, GEOMETRY.mask),
  };
  const ownBody = engine.bodyOf(character.geometry);
  const obstacles: Obstacle[] = [];
  bounds.setAroundShape(character.shape, character.pose).grow(range);
  for (const geometry of search.within(bounds, filter)) {
    const body = engine.bodyOf(geometry);
    const cluster = bodies.link(body, BODY.cluster);
    if (body === ownBody || cluster === ownBody || isFilteredByJoint(engine, ownBody, body)) continue;
    if ((geometries.get(geometry, GEOMETRY.mask) & category) === 0) continue;
    const shape = geometries.attachment(geometry);
    const pose = placementOf(new Pose(), engine, geometry);
    // The search errs towards more by an amount that depends on the past, which must not affect the move.
    if (!bounds.meets(new AABB().setAroundShape(shape, pose))) continue;
    const mass = engine.typeOf(cluster) === DYNAMIC ? bodies.get(cluster, BODY.clusterMass) : 0;
    const isLight = mass > 0 && mass < character.mass;
    const isCharacter = isOtherCharacter(engine, body, shape, pose, character.up);
    const isBeside = isCharacter && isLevelWith(character, shape, pose);
    obstacles.push({
      geometry,
      body,
      shape,
      pose,
      travel: new Vector(),
      mass,
      isLight,
      isCharacter,
      isBeside,
      isOlder: engine.idOf(body) < engine.idOf(ownBody),
    });
  }
  return obstacles;
}

/** The level way from another character to the capsule at a position. Two on one axis get opposite ways. */
export function sidewaysFrom(
  { up, shape }: Character,
  other: Obstacle,
  position: Vector,
): { normal: Vector; distance: number } {
  const normal = flattened(subtract(new Vector(), position, other.pose.position), up);
  const spread = length(normal);
  if (spread > MIN_SPREAD) normalize(normal, normal);
  else moveAlong(normal, ZERO, perpendicular(normal, up), other.isOlder ? UNIT_ONE : -UNIT_ONE);
  return { normal, distance: spread - shape.radius - other.shape.radius };
}

/** What a spin, as it is stored, turns a body by in a tick. */
export function turnOf({ tickRate }: Engine, spin: Vector): Pose {
  const pose = new Pose();
  // `integrateRotation` takes about a radian at a time.
  const turns = Math.ceil(taxicabLength(spin) / (tickRate * twoTo(VELOCITY_BITS)));
  for (let turn = 0; turn < turns; turn++)
    integrateRotation(pose.rotation, divideBy(new Vector(), spin, tickRate * turns * TO_TURN));
  setAxes(pose.axes, pose.rotation);
  return pose;
}

/** How far the coming step takes the part of a body that is at a point now, along its arc if the body turns. */
export function travelAt(engine: Engine, body: BodyRow, point: Vector): Vector {
  const root = engine.rootOf(body);
  if (hasArrived(engine, root)) return new Vector();
  loadTwist(twist, engine.bodies.data, root + BODY.velocity);
  const travel = divideBy(new Vector(), twist.linear, engine.tickRate * TO_VELOCITY);
  if (isZero(twist.angular)) return travel;
  const arm = subtract(new Vector(), point, totalCenterOf(new Vector(), engine, root));
  subtract(travel, travel, arm);
  return add(travel, travel, rotate(arm, turnOf(engine, twist.angular).axes, arm));
}

/** The same for ground that has this normal, with the run of its surface if it is a conveyor. */
export function groundTravelAt(
  engine: Engine,
  { obstacle, normal }: { obstacle: Obstacle; normal: Vector },
  point: Vector,
): Vector {
  const run = beltVelocityOf(engine, obstacle.geometry, normal);
  return add(run, divideBy(run, run, engine.tickRate), travelAt(engine, obstacle.body, point));
}

/**
 * Sets each obstacle's travel. The character's ground, which carries it by `carry`, and kinematic bodies go where their
 * velocities say. A dynamic body may yet be stopped, so the character never counts on its making room: it is taken to
 * keep its distance, unless it is heavy and closes in.
 *
 * Another character's velocity may be that of the last tick, and to heed it would let the two chase each other. It is
 * taken to come on at the same `pace`, by up to half of the room between them. As it does likewise, they never overlap,
 * in either order of their calls.
 */
export function expectTravel(
  engine: Engine,
  character: Character,
  obstacles: readonly Obstacle[],
  groundBody: BodyRow,
  carry: Vector,
  pace: number,
): void {
  const groundCluster = groundBody === 0 ? 0 : engine.bodies.link(groundBody, BODY.cluster);
  for (const obstacle of obstacles) {
    const { body, shape, pose, travel, mass } = obstacle;
    const isGround = engine.bodies.link(body, BODY.cluster) === groundCluster;
    if (obstacle.isBeside) {
      const { normal, distance } = sidewaysFrom(character, obstacle, character.pose.position);
      moveAlong(travel, carry, normal, clamp(divide(distance - character.gap, 2), 0, pace));
    } else if ((obstacle.isLight || obstacle.isCharacter) && !isGround) copy(travel, carry);
    else if (shape.surface) copy(travel, travelAt(engine, body, character.pose.position));
    else if (mass > 0 || engine.awakeBodies.has(engine.rootOf(body))) {
      copyPose(pair.poseA, pose);
      copyPose(pair.poseB, character.pose);
      const { normal, pointA } = closestPoints(closest, pair.set(shape, character.shape));
      copy(travel, travelAt(engine, body, add(pointA, pointA, character.pose.position)));
      if (mass > 0 && !isGround && dotUnit(travel, normal) < dotUnit(carry, normal)) copy(travel, carry);
    }
  }
}
