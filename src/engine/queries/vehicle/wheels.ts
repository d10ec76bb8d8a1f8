// Where a vehicle's wheels point, and what they stand on. Nothing is changed here.
import { Axes, composePoses, Pose, rotate, rotationOfAxes, setAxes } from '../../../fixed/pose.js';
import { atan2, cos, sin } from '../../../fixed/public/trig.js';
import type { Fixed } from '../../../fixed/public/types.js';
import { normalizeQuaternion, Quaternion, setQuaternion } from '../../../fixed/quaternion.js';
import { UNIT_ONE } from '../../../fixed/rounding.js';
import {
  copy,
  crossUnit,
  dotUnit,
  moveAlong,
  negate,
  normalize,
  subtract,
  Vector,
  ZERO,
} from '../../../fixed/vector.js';
import { divide, multiplyFixed } from '../../../fixed/wide.js';
import { stopsAlong } from '../../bodies/materials.js';
import { poseOf, TO_VELOCITY, Twist, twistAt } from '../../bodies/motion.js';
import { mayCollide } from '../../collision/contacts.js';
import { AABB } from '../../shapes/aabb.js';
import type { Shape } from '../../shapes/shape.js';
import { BODY, type BodyRow, GEOMETRY, type GeometryRow } from '../../tables.js';
import { type Cast, findHits } from '../find.js';
import { Path } from '../path.js';
import { castRayAt } from '../ray.js';
import type { Filter, Search } from '../search.js';
import { castShapeAt } from '../shape-cast.js';

/** A wheel with this tick's controls. All numbers have 20 fractional bits. */
export interface Wheel {
  /** In the chassis's frame: its centre, at the top of its travel. */
  readonly mount: Vector;
  readonly radius: number;
  /** The cylinder that is cast, or none for a ray. */
  readonly tyre: Shape | undefined;
  readonly travel: number;
  readonly hertz: number;
  readonly dampingRatio: number;
  readonly steers: boolean;
  /** rad, as a wheel on the centre line would turn. */
  readonly steering: number;
  /** N. */
  readonly drive: number;
  readonly brake: number;
  /** The share of its grip with which it brakes besides. */
  readonly brakeShare: number;
  readonly isLocked: boolean;
  readonly grip: number;
  readonly sideGrip: number;
  readonly slipAngle: number;
  readonly rollingResistance: number;
  readonly rollInfluence: number;
}

export interface Vehicle {
  readonly chassis: BodyRow;
  /** Units at a right angle, in the chassis's frame. */
  readonly forward: Vector;
  readonly up: Vector;
  readonly wheels: readonly Wheel[];
  readonly filter: Filter;
}

/** What a wheel stands on, or may land on in this tick. In the world. */
export interface Footing {
  readonly geometry: GeometryRow;
  readonly point: Vector;
  readonly normal: Vector;
  /** The way that the wheel rolls over the ground, and its left. */
  readonly along: Vector;
  readonly across: Vector;
  /** From the mount to the centre of a wheel that touches. It may lie beyond either end of the travel. */
  readonly extension: number;
}

export interface Stance {
  readonly wheel: Wheel;
  /** Its steering, in the chassis's frame. */
  readonly turn: Quaternion;
  readonly footing: Footing | undefined;
}

/** The cosine of 75°. What is steeper against the chassis is a wall, and bears no wheel. */
const MIN_UPRIGHTNESS = UNIT_ONE / 4;

const path = new Path();
const bounds = new AABB();

/** Ackermann steering: all axles point at one centre, which lies in line with the wheels that do not steer. */
function steeringAngles({ wheels, forward }: Vehicle, left: Vector): number[] {
  const fixed = wheels.filter(({ steers }) => !steers);
  const meanAlong = (some: readonly Wheel[], unit: Vector): number =>
    divide(
      some.reduce((sum, { mount }) => sum + dotUnit(mount, unit), 0),
      some.length,
    );
  const [pivot, middle] = [meanAlong(fixed.length > 0 ? fixed : wheels, forward), meanAlong(wheels, left)];
  return wheels.map(({ mount, steering }) => {
    const ahead = dotUnit(mount, forward) - pivot;
    if (steering === 0 || ahead === 0) return steering;
    const inward = Math.sign(ahead) * (dotUnit(mount, left) - middle);
    const [sine, cosine] = [sin(steering as Fixed), cos(steering as Fixed)];
    const run = multiplyFixed(Math.abs(ahead), cosine) - multiplyFixed(inward, sine);
    return atan2(multiplyFixed(Math.abs(ahead), sine) as Fixed, run as Fixed);
  });
}

/** `pose` is that of a cylinder at the mount: its Y is the axle, and its Z is up. */
function findFooting(search: Search, { chassis, filter }: Vehicle, wheel: Wheel, pose: Pose): Footing | undefined {
  const { engine } = search;
  const { tyre, radius, travel } = wheel;
  const { y: axle, z: up } = pose.axes;
  // Only welds hide a body from the wheels: a chassis that lies on its belly may have merged with the ground.
  const clusterOf = (body: BodyRow): BodyRow => engine.bodies.link(body, BODY.cluster);
  const solids = engine.geometriesOfBody
    .sorted(chassis)
    .filter((row) => !engine.geometries.get(row, GEOMETRY.isSensor));
  const { linear } = twistAt(new Twist(), engine, engine.rootOf(chassis), pose.position);
  const fall = Math.max(0, divide(-dotUnit(linear, up), engine.tickRate * TO_VELOCITY));
  const rim = tyre ? 0 : radius;
  path.aim(pose.position, negate(new Vector(), up), travel + rim + 2 * fall);
  if (tyre) bounds.setAroundShape(tyre, pose).enclose(new Vector(), path.halfExtents);
  const cast: Cast = (out, along, shape, placed, geometry) =>
    clusterOf(engine.bodyOf(geometry)) !== clusterOf(chassis) &&
    solids.some((solid) => mayCollide(engine, solid, geometry)) &&
    (tyre ? castShapeAt(out, along, tyre, pose, shape, placed) : castRayAt(out, along, shape, placed)) &&
    dotUnit(out.normal, up) >= MIN_UPRIGHTNESS &&
    stopsAlong(engine, geometry, out.normal, 1);
  const [found] = findHits(search, path, filter, cast, true);
  if (!found) return undefined;
  const { point, normal, distance } = found.impact;
  const along = crossUnit(new Vector(), axle, normal);
  normalize(along, along);
  const across = crossUnit(new Vector(), normal, along);
  // A tread lies on the ground along its width, and the cast gives any point of that line.
  moveAlong(point, point, axle, dotUnit(subtract(new Vector(), pose.position, point), axle));
  return { geometry: found.geometry, point, normal, along, across, extension: distance - rim };
}

export function stancesOf(search: Search, vehicle: Vehicle): Stance[] {
  const { forward, up } = vehicle;
  const frame = poseOf(new Pose(), search.engine, vehicle.chassis);
  const left = crossUnit(new Vector(), up, forward);
  return steeringAngles(vehicle, left).map((angle, index) => {
    const wheel = vehicle.wheels[index];
    const half = divide(angle, 2) as Fixed;
    const { x, y, z } = moveAlong(new Vector(), ZERO, up, 64 * sin(half));
    const turn = normalizeQuaternion(setQuaternion(new Quaternion(), x, y, z, 64 * cos(half)));
    const local = new Pose();
    const steered = setAxes(new Axes(), turn);
    copy(local.position, wheel.mount);
    rotate(local.axes.x, steered, forward);
    rotate(local.axes.y, steered, left);
    copy(local.axes.z, up);
    rotationOfAxes(local.rotation, local.axes);
    return { wheel, turn, footing: findFooting(search, vehicle, wheel, composePoses(new Pose(), frame, local)) };
  });
}
