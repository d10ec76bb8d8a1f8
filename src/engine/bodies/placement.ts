// Where a geometry is in the world, and its swept AABB for the coming tick. Worked out once a pass, when first needed.

import { anyLane, LANES } from '../../fixed/lanes.js';
import { composePoses, copyPose, loadAxes, loadPose, Pose, rotate } from '../../fixed/pose.js';
import { loadQuaternion, QUATERNION_ONE, storeQuaternion } from '../../fixed/quaternion.js';
import { shift } from '../../fixed/rounding.js';
import {
  add,
  copy,
  crossFixed,
  divideBy,
  dotUnit,
  load,
  moveAlong,
  set,
  store,
  subtract,
  taxicabLength,
  Vector,
} from '../../fixed/vector.js';
import { divide, hypotenuse, multiplyFixed } from '../../fixed/wide.js';
import { IntList } from '../../state/arrays.js';
import { SPECULATIVE_SLOPS } from '../constants.js';
import type { Engine } from '../engine.js';
import { AABB, aabbsOverlap } from '../shapes/aabb.js';
import type { Shape } from '../shapes/shape.js';
import { BOX } from '../shapes/shape.js';
import type { BodyRow, GeometryRow } from '../tables.js';
import { BODY, DYNAMIC, GEOMETRY, STATIC, WORLD, WORLD_ROW } from '../tables.js';
import { loadTwist, poseOf, TO_VELOCITY, Twist, totalCenterOf } from './motion.js';

/** The `radius` of a placed shape that is not all within one distance of a box, a segment or a point. */
export const NO_CORE = -1;

/** Later than any pass. */
const FOR_GOOD = Number.MAX_SAFE_INTEGER;

const bodyPose = new Pose();
const offsetPose = new Pose();
const placed = new Pose();
const rootTwist = new Twist();
const rootCenter = new Vector();
const arm = new Vector();
const travel = new Vector();
const gravity = new Vector();
const swept = new AABB();
const waiting = new IntList<GeometryRow>();

function sitsAtOrigin(data: Float64Array, geometry: GeometryRow): boolean {
  const at = geometry + GEOMETRY.position;
  const isUnturned = data[at + 3] === 0 && data[at + 4] === 0 && data[at + 5] === 0 && data[at + 6] === QUATERNION_ONE;
  return isUnturned && data[at] === 0 && data[at + 1] === 0 && data[at + 2] === 0;
}

/** The pose of the centre of a geometry's shape, if its body has the pose `frame`. The result may be `frame` itself. */
export function shapePoseIn(out: Pose, engine: Engine, geometry: GeometryRow, frame: Pose): Pose {
  const data = engine.geometries.data;
  const { center, isOffCenter } = engine.geometries.attachment(geometry);
  if (!sitsAtOrigin(data, geometry)) composePoses(out, frame, loadPose(offsetPose, data, geometry + GEOMETRY.position));
  else if (isOffCenter) copyPose(out, frame);
  else return frame;
  if (isOffCenter) add(out.position, out.position, rotate(arm, out.axes, center));
  return out;
}

/** rad/s, with 20 fractional bits. */
export function angularSpeedOf(spin: Vector): number {
  return hypotenuse(shift(spin.x, 1 / TO_VELOCITY), shift(spin.y, 1 / TO_VELOCITY), shift(spin.z, 1 / TO_VELOCITY));
}

/** How far a spin moves a point at this distance in one tick, at most: min(|ω| r Δt, 2r). */
export function swingOf(angularSpeed: number, distance: number, tickRate: number): number {
  return Math.min(divide(multiplyFixed(angularSpeed, distance), tickRate), 2 * distance);
}

/** How far gravity can move a root in one tick, at most: |g|₁ Δt². */
export function fallOf(engine: Engine, root: BodyRow): number {
  const { bodies, world } = engine;
  const scale = bodies.get(root, BODY.type) === DYNAMIC ? Math.abs(bodies.get(root, BODY.totalGravityScale)) : 0;
  const tickRate = world.get(WORLD_ROW, WORLD.tickRate);
  return divide(multiplyFixed(taxicabLength(engine.gravity(gravity)), scale), tickRate * tickRate);
}

/** Brings a geometry's scratch columns up to date. */
export function place(engine: Engine, geometry: GeometryRow): void {
  if (engine.geometries.data[geometry + GEOMETRY.placedAt] < engine.pass) placeAgain(engine, geometry);
}

export function placeAgain(engine: Engine, geometry: GeometryRow): void {
  const body = engine.bodyOf(geometry);
  const root = engine.rootOf(body);
  markPlaced(engine, geometry, body, root);
  // A child of the ground stays as it is until `resetProxy`, which places it again.
  if (body !== root && engine.typeOf(root) === STATIC) engine.geometries.data[geometry + GEOMETRY.placedAt] = FOR_GOOD;
  loadTwist(rootTwist, engine.bodies.data, root + BODY.velocity);
  totalCenterOf(rootCenter, engine, root);
  writePlacement(
    engine.geometries.data,
    geometry,
    engine,
    geometry,
    poseOf(bodyPose, engine, body),
    rootCenter,
    rootTwist,
  );
}

function markPlaced({ geometries: { data }, pass }: Engine, geometry: GeometryRow, body: BodyRow, root: BodyRow): void {
  data[geometry + GEOMETRY.placedAt] = pass;
  data[geometry + GEOMETRY.placedBody] = body;
  data[geometry + GEOMETRY.placedRoot] = root;
  data[geometry + GEOMETRY.mayUnpair] = body === root ? 0 : 1;
}

/** As `place`, but in lanes, for the first geometry of each of some roots if it sits at its body's origin, as most do. */
export function placeRoots(engine: Engine, roots: Int32Array, start: number, end: number): void {
  const { geometries, bodies } = engine;
  const { data } = geometries;
  waiting.length = 0;
  for (let index = start; index < end; index++) {
    const geometry = engine.geometriesOfBody.first(roots[index]);
    if (sitsAtOrigin(data, geometry) && data[geometry + GEOMETRY.placedAt] !== engine.pass) waiting.push(geometry);
  }
  while (waiting.length % LANES !== 0) waiting.push(waiting.items[0]);
  const { items, length } = waiting;
  for (let first = 0; first < length; first += LANES) {
    for (let lane = 0; lane < LANES; lane++) {
      const geometry: GeometryRow = items[first + lane];
      const root = engine.bodyOf(geometry);
      const shape = geometries.attachment(geometry);
      const { position, axes } = loadPose(bodyPose, bodies.data, root + BODY.position);
      loadTwist(rootTwist, bodies.data, root + BODY.velocity);
      load(rootCenter, bodies.data, root + BODY.totalCenter);
      copy(arm, shape.center);
      if (anyLane(taxicabLength(rootCenter) + taxicabLength(arm) > 0)) {
        rotate(rootCenter, axes, rootCenter);
        rotate(arm, axes, arm);
      }
      add(rootCenter, rootCenter, position);
      add(position, position, arm);
      writeSweep(data, geometry, engine, shape, root, root, bodyPose, rootCenter, rootTwist);
      markPlaced(engine, geometry, root, root);
    }
  }
}

/**
 * Writes a geometry's placement to the scratch columns of the row at `at`, for a pose of its body and a twist about
 * `center`. It uses up `twist`.
 */
export function writePlacement(
  data: Float64Array,
  at: number,
  engine: Engine,
  geometry: GeometryRow,
  frame: Pose,
  center: Vector,
  twist: Twist,
): void {
  const body = engine.bodyOf(geometry);
  const pose = shapePoseIn(placed, engine, geometry, frame);
  writeSweep(data, at, engine, engine.geometries.attachment(geometry), body, engine.rootOf(body), pose, center, twist);
}

/** `pose` is that of the shape's centre. */
function writeSweep(
  data: Float64Array,
  at: number,
  engine: Engine,
  shape: Shape,
  body: BodyRow,
  root: BodyRow,
  pose: Pose,
  center: Vector,
  twist: Twist,
): void {
  const { outerRadius, rollingRadius, radius, slop, halfExtents } = shape;
  const tickRate = engine.world.get(WORLD_ROW, WORLD.tickRate);
  const isBall = outerRadius === radius;
  const armLength = taxicabLength(subtract(arm, pose.position, center));
  let swing = fallOf(engine, root);
  let angularSpeed = anyLane(!isBall || armLength > 0) ? angularSpeedOf(twist.angular) : 0;
  if (anyLane(armLength > 0)) {
    add(twist.linear, twist.linear, crossFixed(arm, twist.angular, arm));
    // The centre moves on an arc, not along its tangent. The gap is under half the arc times its angle.
    swing += swingOf(angularSpeed, swingOf(angularSpeed, armLength, tickRate), tickRate);
  }
  // A wheel's spin about its own axis leaves it where it is.
  if (rollingRadius > 0 && shape.halfHeight > 0)
    angularSpeed = angularSpeedOf(moveAlong(arm, twist.angular, pose.axes.y, -dotUnit(twist.angular, pose.axes.y)));
  if (anyLane(!isBall)) {
    swing += swingOf(angularSpeed, outerRadius - radius, tickRate);
    swept.setAroundShape(shape, pose);
  } else swept.setCentered(pose.position, halfExtents);
  const isScenery = engine.bodies.get(body, BODY.type) !== DYNAMIC;
  data[at + GEOMETRY.isInLargeIsland] = engine.bodies.get(root, BODY.maxLevel) === 0 ? 1 : 0;
  data[at + GEOMETRY.isScenery] = isScenery ? 1 : 0;
  data[at + GEOMETRY.isSurface] = shape.surface ? 1 : 0;
  data[at + GEOMETRY.outerRadius] = outerRadius;
  data[at + GEOMETRY.rollingRadius] = rollingRadius;
  data[at + GEOMETRY.thickness] = shape.thickness;
  data[at + GEOMETRY.slop] = slop;
  data[at + GEOMETRY.radius] = radius > 0 || shape.type === BOX ? radius : NO_CORE;
  store(data, at + GEOMETRY.core, set(arm, halfExtents.x - radius, halfExtents.y - radius, halfExtents.z - radius));
  data[at + GEOMETRY.swing] = swing;
  store(data, at + GEOMETRY.travel, divideBy(travel, twist.linear, tickRate * TO_VELOCITY));
  swept
    .sweep(travel)
    .grow(swing + (SPECULATIVE_SLOPS / 2) * slop)
    .store(data, at + GEOMETRY.sweptBounds);
  store(data, at + GEOMETRY.center, pose.position);
  storeQuaternion(data, at + GEOMETRY.worldRotation, pose.rotation);
  store(data, at + GEOMETRY.axes, pose.axes.x);
  store(data, at + GEOMETRY.axes + 3, pose.axes.y);
  store(data, at + GEOMETRY.axes + 6, pose.axes.z);
}

/** Reads the pose of a geometry that has been placed. */
export function loadPlacement(out: Pose, geometryData: Float64Array, geometry: GeometryRow): Pose {
  load(out.position, geometryData, geometry + GEOMETRY.center);
  loadQuaternion(out.rotation, geometryData, geometry + GEOMETRY.worldRotation);
  loadAxes(out.axes, geometryData, geometry + GEOMETRY.axes);
  return out;
}

/** Whether the swept AABBs of two placements overlap. */
export function boundsMeet(data: Float64Array, atA: number, atB: number): boolean {
  return aabbsOverlap(data, atA + GEOMETRY.sweptBounds, atB + GEOMETRY.sweptBounds);
}
