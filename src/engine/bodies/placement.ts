// Where a geometry is in the world, and its swept AABB for the coming tick. Worked out once a pass, when first needed.
import { composePoses, copyPose, loadAxes, loadPose, Pose, rotate, transformPoint } from '../../fixed/pose.js';
import { loadQuaternion, QUATERNION_ONE, storeQuaternion } from '../../fixed/quaternion.js';
import { shift } from '../../fixed/rounding.js';
import {
  add,
  copy,
  divideBy,
  dotUnit,
  isZero,
  load,
  moveAlong,
  set,
  store,
  subtract,
  taxicabLength,
  Vector,
} from '../../fixed/vector.js';
import { divide, hypotenuse, multiplyFixed } from '../../fixed/wide.js';
import { SPECULATIVE_SLOPS } from '../constants.js';
import type { Engine } from '../engine.js';
import { AABB } from '../shapes/aabb.js';
import { BOX } from '../shapes/shape.js';
import type { BodyRow, GeometryRow } from '../tables.js';
import { BODY, DYNAMIC, GEOMETRY, WORLD, WORLD_ROW } from '../tables.js';
import { wasInCrowd } from './islands.js';
import { loadTwist, poseOf, shiftTwist, TO_VELOCITY, Twist, totalCenterOf } from './motion.js';

/** The `radius` of a placed shape that is not all within one distance of a box, a segment or a point. */
export const NO_CORE = -1;

const bodyPose = new Pose();
const offsetPose = new Pose();
const placed = new Pose();
const rootTwist = new Twist();
const rootCenter = new Vector();
const arm = new Vector();
const travel = new Vector();
const gravity = new Vector();
const swept = new AABB();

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
  if (bodies.get(root, BODY.type) !== DYNAMIC) return 0;
  const scale = Math.abs(bodies.get(root, BODY.totalGravityScale));
  const tickRate = world.get(WORLD_ROW, WORLD.tickRate);
  return divide(multiplyFixed(taxicabLength(engine.gravity(gravity)), scale), tickRate * tickRate);
}

/** Brings a geometry's scratch columns up to date. */
export function place(engine: Engine, geometry: GeometryRow): void {
  if (engine.geometries.data[geometry + GEOMETRY.placedAt] !== engine.pass) placeAgain(engine, geometry);
}

export function placeAgain(engine: Engine, geometry: GeometryRow): void {
  const { data } = engine.geometries;
  const body = engine.bodyOf(geometry);
  const root = engine.rootOf(body);
  data[geometry + GEOMETRY.placedAt] = engine.pass;
  data[geometry + GEOMETRY.placedBody] = body;
  data[geometry + GEOMETRY.placedRoot] = root;
  data[geometry + GEOMETRY.mayUnpair] = body === root ? 0 : 1;
  loadTwist(rootTwist, engine.bodies.data, root + BODY.velocity);
  if (body === root) {
    copy(rootCenter, loadPose(bodyPose, engine.bodies.data, body + BODY.position).position);
    if (!isZero(load(arm, engine.bodies.data, root + BODY.totalCenter))) transformPoint(rootCenter, bodyPose, arm);
  } else {
    poseOf(bodyPose, engine, body);
    totalCenterOf(rootCenter, engine, root);
  }
  writePlacement(data, geometry, engine, geometry, bodyPose, rootCenter, rootTwist);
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
  const shape = engine.geometries.attachment(geometry);
  const pose = shapePoseIn(placed, engine, geometry, frame);
  const { outerRadius, rollingRadius, radius, slop, halfExtents } = shape;
  const tickRate = engine.world.get(WORLD_ROW, WORLD.tickRate);
  const body = engine.bodyOf(geometry);
  const root = engine.rootOf(body);
  const isBall = outerRadius === radius;
  const armLength = taxicabLength(subtract(arm, pose.position, center));
  let swing = fallOf(engine, root);
  let angularSpeed = isBall && armLength === 0 ? 0 : angularSpeedOf(twist.angular);
  if (armLength > 0) {
    shiftTwist(twist, arm);
    // The centre moves on an arc, not along its tangent. The gap is under half the arc times its angle.
    swing += swingOf(angularSpeed, swingOf(angularSpeed, armLength, tickRate), tickRate);
  }
  // A wheel's spin about its own axis leaves it where it is.
  if (rollingRadius > 0 && shape.halfHeight > 0)
    angularSpeed = angularSpeedOf(moveAlong(arm, twist.angular, pose.axes.y, -dotUnit(twist.angular, pose.axes.y)));
  if (!isBall) swing += swingOf(angularSpeed, outerRadius - radius, tickRate);
  if (isBall) swept.setCentered(pose.position, halfExtents);
  else swept.setAroundShape(shape, pose);
  const isScenery = shape.surface !== undefined || engine.bodies.get(body, BODY.type) !== DYNAMIC;
  data[at + GEOMETRY.isInCrowd] = wasInCrowd(engine, root, root) ? 1 : 0;
  data[at + GEOMETRY.isScenery] = isScenery ? 1 : 0;
  data[at + GEOMETRY.isSurface] = shape.surface ? 1 : 0;
  data[at + GEOMETRY.outerRadius] = outerRadius;
  data[at + GEOMETRY.rollingRadius] = rollingRadius;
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
