// Vehicles as callers see them. A call is one command, which holds all that it needs.

import { addForce } from '../../engine/bodies/forces.js';
import { KILOGRAM } from '../../engine/bodies/limits.js';
import { poseOf, TO_VELOCITY, Twist, twistOf } from '../../engine/bodies/motion.js';
import { SLEEP_SPEED } from '../../engine/constants.js';
import { flattened } from '../../engine/queries/character/planes.js';
import { type Solution, solveTyres } from '../../engine/queries/vehicle/tyres.js';
import { type Stance, stancesOf, type Vehicle, type Wheel } from '../../engine/queries/vehicle/wheels.js';
import { isAwake, wake } from '../../engine/solver/sleep.js';
import type { BodyRow } from '../../engine/tables.js';
import { BODY, DYNAMIC } from '../../engine/tables.js';
import { CairnError } from '../../errors.js';
import { Pose, rotate } from '../../fixed/pose.js';
import type { Real } from '../../fixed/public/types.js';
import { clamp, FIXED_ONE, UNIT_ONE } from '../../fixed/rounding.js';
import { dotUnit, length, moveAlong, splitLength, Vector } from '../../fixed/vector.js';
import { divide, multiplyFixed } from '../../fixed/wide.js';
import { hangsOnFragileWeld } from '../../mergesplit/groups/clusters.js';
import { releaseAround } from '../../mergesplit/split/release.js';
import type { Reader } from '../body/attribute.js';
import { readBits, readSafeInteger, real } from '../body/attribute.js';
import type { Body } from '../body/body.js';
import type { ReadBy } from '../body/options.js';
import { readGiven } from '../body/options.js';
import type { Core } from '../core.js';
import type { Host } from '../host.js';
import type { Quat, Vec3, Vec3Like } from '../input.js';
import {
  invalid,
  readBoolean,
  readDirection,
  readInteger,
  readOptions,
  readRoundedVector,
  toFixed,
  toQuat,
  toVec3,
  toVector,
} from '../input.js';
import { toDirection } from '../joint/create.js';
import { buildShape, readShape } from '../shape/options.js';
import { readFilter, toOverlap } from './conversions.js';
import type { Overlap, QueryFilter } from './types.js';

/** One wheel of `world.driveVehicle`. */
export interface WheelOptions {
  /** m, in the chassis's frame: the wheel's centre with its suspension fully compressed. */
  readonly position: Vec3Like;
  /** m. */
  readonly radius: Real;
  /** m. With a width, a cylinder is cast, which rolls over kerbs and gaps. Default 0: a ray. */
  readonly width?: Real;
  /** m that it hangs below `position` with no load. Default 0.3. */
  readonly travel?: Real;
  /** How often the empty vehicle bounces. It sags by g ÷ (2π × hertz)². Default 1.5. */
  readonly hertz?: Real;
  /** 1 is the least that does not bounce. Default 0.5. */
  readonly dampingRatio?: Real;
  /** rad, up to 1.5 either way, at full steering. Default 0. */
  readonly maxSteering?: Real;
  /** N at full throttle. Default 0. */
  readonly driveForce?: Real;
  /** N at full brake. More than its grip locks it. Default all of its grip, with no locking. */
  readonly brakeForce?: Real;
  /** Whether the handbrake locks it. Default true unless it steers. */
  readonly handbrake?: boolean;
  /** The coefficient of friction along the tyre, on ground whose `friction` is 0.5. Default 1. */
  readonly grip?: Real;
  /** The same across it. Default `grip`, and an eighth more unless it steers. */
  readonly sideGrip?: Real;
  /** rad between its heading and its course, at which it has all of its side grip. Default 0.05, with that same eighth. */
  readonly slipAngle?: Real;
  /** Its drag, over its load. Default 0.015. */
  readonly rollingResistance?: Real;
  /** 0 to 1: how much its side force rolls the chassis. Default 1, as for a real tyre. */
  readonly rollInfluence?: Real;
}

/** What the driver does in one tick. `mask` and `ignore` narrow what the chassis's own filters let the wheels meet. */
export interface VehicleControls extends Pick<QueryFilter, 'mask' | 'ignore'> {
  /** -1 to 1. Default 0. */
  readonly throttle?: Real;
  /** 0 to 1. Default 0. */
  readonly brake?: Real;
  /** Default false. */
  readonly handbrake?: boolean;
  /** -1 to 1; positive turns left. Default 0. */
  readonly steering?: Real;
  /** In the chassis's frame. Default [1, 0, 0]. */
  readonly forward?: Vec3Like;
  /** In the chassis's frame. Default [0, 1, 0]. */
  readonly up?: Vec3Like;
}

/** Where a wheel meets the ground. */
export interface WheelContact extends Overlap {
  /** m, in the world. */
  readonly point: Vec3;
  /** Out of the geometry, of length 1. */
  readonly normal: Vec3;
}

/** A wheel as it stands at the call, and what it does in the next step. */
export interface WheelState {
  /** m, of its centre, in the chassis's frame. */
  readonly position: Vec3;
  /** Its steering, in the chassis's frame. To draw it rolling, add up `spin`. */
  readonly rotation: Quat;
  /** rad/s about its axle; positive rolls forward. */
  readonly spin: number;
  /** What it stands on, or `null`. */
  readonly contact: WheelContact | null;
  /** N with which the ground bears it. */
  readonly load: number;
  /** m/s at which its tread slides along the ground: positive in a wheelspin, negative when it is locked. */
  readonly slip: number;
  /** m/s at which it slides to its left. */
  readonly sideSlip: number;
}

/** What `world.driveVehicle` gives back. */
export interface VehicleState {
  /** m/s of the chassis along `forward`. */
  readonly speed: number;
  /** Whether any wheel has a contact. */
  readonly isGrounded: boolean;
  /** In the order given. */
  readonly wheels: readonly WheelState[];
}

const MAX_WHEELS = 32;
/** m/s². A sleeping vehicle wakes when its wheels would leave more than this unbalanced, which would have kept it awake. */
const WAKING_ACCELERATION = 2 * SLEEP_SPEED;

/** A wheel has no inertia, so a wheelspin is shown as what the spare drive would do in a tick to this share of the mass. */
const WHEELSPIN_RATIO = 256;

/** With equal grip at both ends, nothing would stop a fast car's turn once all of its tyres slide. */
const FIXED_WHEEL_RESERVE = 9 / 8;

function between(min: number, max: number): Reader<number> {
  return real(min, max).read;
}

const WHEEL_READERS = {
  position: (field: string, value: unknown) => readRoundedVector(field, value, 200),
  radius: between(0.001, 50),
  width: between(0, 100),
  travel: between(0, 50),
  hertz: between(0, 30),
  dampingRatio: between(0, 10),
  maxSteering: between(-1.5, 1.5),
  driveForce: between(-1e9, 1e9),
  brakeForce: between(0, 1e9),
  handbrake: readBoolean,
  grip: between(0, 100),
  sideGrip: between(0, 100),
  slipAngle: between(0, 1),
  rollingResistance: between(0, 1),
  rollInfluence: between(0, 1),
} satisfies Record<keyof WheelOptions, Reader<unknown>>;

const CONTROL_READERS = {
  throttle: between(-1, 1),
  brake: between(0, 1),
  handbrake: readBoolean,
  steering: between(-1, 1),
  forward: readDirection,
  up: readDirection,
  mask: readBits,
  ignore(field: string, value: unknown): number[] {
    if (!Array.isArray(value)) throw invalid(field, value, 'an array');
    return Array.from(value, (id) => readSafeInteger(field, id));
  },
} satisfies Record<keyof VehicleControls, Reader<unknown>>;

type WheelData = ReadBy<typeof WHEEL_READERS> & { position: number[]; radius: number };
type ControlData = ReadBy<typeof CONTROL_READERS>;

const WHEEL_KEYS = Object.keys(WHEEL_READERS);
const CONTROL_KEYS = Object.keys(CONTROL_READERS);

export function readWheels(value: unknown): WheelData[] {
  if (!Array.isArray(value)) throw invalid('wheels', value, 'an array');
  readInteger('wheels.length', value.length, 1, MAX_WHEELS);
  return Array.from(value, (given, index) => {
    const field = `wheels[${index}]`;
    const wheel = readGiven(`${field}.`, readOptions(field, given, WHEEL_KEYS), WHEEL_READERS);
    for (const name of ['position', 'radius'] as const)
      if (wheel[name] === undefined) WHEEL_READERS[name](`${field}.${name}`, undefined);
    return wheel as WheelData;
  });
}

export function readControls(value: unknown): ControlData {
  return readGiven('', readOptions('controls', value, CONTROL_KEYS), CONTROL_READERS);
}

function toWheel(wheel: WheelData, { throttle = 0, brake = 0, steering = 0, handbrake }: ControlData): Wheel {
  const { radius, width = 0, maxSteering = 0, driveForce = 0, brakeForce, grip = 1 } = wheel;
  const reserve = maxSteering === 0 && wheel.sideGrip === undefined ? FIXED_WHEEL_RESERVE : 1;
  const times = (a: number, b: number): number => multiplyFixed(toFixed(a), toFixed(b));
  return {
    mount: toVector(wheel.position),
    radius: toFixed(radius),
    tyre:
      width > 0
        ? buildShape(readShape('tyre', { type: 'cylinder', radius, halfHeight: Math.max(width, 0.001) / 2 }))
        : undefined,
    travel: toFixed(wheel.travel ?? 0.3),
    hertz: toFixed(wheel.hertz ?? 1.5),
    dampingRatio: toFixed(wheel.dampingRatio ?? 0.5),
    steers: maxSteering !== 0,
    steering: times(maxSteering, steering),
    drive: times(driveForce, throttle),
    brake: times(brakeForce ?? 0, brake),
    brakeShare: brakeForce === undefined ? toFixed(brake) : 0,
    isLocked: handbrake === true && (wheel.handbrake ?? maxSteering === 0),
    grip: toFixed(grip),
    sideGrip: toFixed(wheel.sideGrip ?? grip * reserve),
    slipAngle: toFixed(wheel.slipAngle ?? 0.05 * reserve),
    rollingResistance: toFixed(wheel.rollingResistance ?? 0.015),
    rollInfluence: toFixed(wheel.rollInfluence ?? 1),
  };
}

interface Drive {
  readonly vehicle: Vehicle;
  readonly stances: readonly Stance[];
  readonly solution?: Solution;
}

/** All that can fail is done before the first change. */
export function drive(core: Core, chassis: BodyRow, wheels: readonly WheelData[], controls: ControlData): Drive {
  const { engine, merging } = core;
  const up = toDirection(controls.up ?? [0, 1, 0]);
  const forward = flattened(toDirection(controls.forward ?? [1, 0, 0]), up);
  if (splitLength(forward, forward) < UNIT_ONE / 16)
    throw new CairnError('invalid-argument', 'forward and up must not be parallel.');
  const ignored = (controls.ignore ?? []).map((id) => engine.bodies.find(id));
  const filter = { mask: engine.isDisabled(chassis) ? 0 : (controls.mask ?? -1), ignored, includesSensors: false };
  const vehicle = { chassis, forward, up, filter, wheels: wheels.map((wheel) => toWheel(wheel, controls)) };
  const stances = stancesOf(core.search, vehicle);
  const grounds = stances.flatMap(({ footing }) => (footing ? [engine.bodyOf(footing.geometry)] : []));
  if (grounds.length > 0) releaseAround(merging, [chassis, ...grounds], 1, 'load');
  const root = engine.rootOf(chassis);
  if (engine.typeOf(root) !== DYNAMIC) return { vehicle, stances };

  const solution = solveTyres(engine, vehicle, stances);
  const [own, ...others] = solution.movers;
  const { linear, angular } = own.velocity;
  const unrest = length(linear) + multiplyFixed(length(angular), engine.bodies.get(root, BODY.reach));
  const isDriven = grounds.length > 0 && vehicle.wheels.some((wheel) => wheel.drive !== 0 && !wheel.isLocked);
  if (isDriven || (!isAwake(engine, root) && unrest * engine.tickRate > WAKING_ACCELERATION)) wake(engine, root);
  if (isAwake(engine, root)) for (const ground of others) wake(engine, ground.root);
  // A sleeper gets its forces too, in case the step wakes it.
  solution.tyres.forEach((tyre, index) => {
    if (!tyre) return;
    const ground = engine.bodyOf(stances[index].footing?.geometry ?? 0);
    const pushed = tyre.normal.sides.map(({ mover }) => mover);
    // Ground that cannot move may still have a weld to break.
    if (pushed.length === 1 && hangsOnFragileWeld(merging, ground))
      pushed.push({ ...own, root: ground, share: -FIXED_ONE });
    for (const row of [tyre.normal, tyre.along, tyre.across]) {
      for (const mover of row.impulse === 0 ? [] : pushed)
        addForce(engine, mover.root, row.pushOn(mover, own, row.impulse * engine.tickRate), true);
    }
  });
  return { vehicle, stances, solution };
}

export function driveVehicle(host: Host, chassis: Body, wheels: unknown, given: unknown): VehicleState {
  const { engine } = host.core;
  const body = host.bodyHandles.ticketOf('chassis', chassis).liveId();
  const options = readOptions('controls', given, CONTROL_KEYS);
  const ignore =
    options.ignore === undefined ? undefined : readFilter(host, options).ignored.map((row) => engine.idOf(row));
  const command = { op: 'driveVehicle', body, wheels, controls: { ...options, ignore } };
  const { vehicle, stances, solution } = host.run(command) as Drive;
  const heading = rotate(new Vector(), poseOf(new Pose(), engine, vehicle.chassis).axes, vehicle.forward);
  const speed = divide(dotUnit(twistOf(new Twist(), engine, vehicle.chassis).linear, heading), TO_VELOCITY);
  const mass = engine.bodies.get(engine.rootOf(vehicle.chassis), BODY.totalMass) / KILOGRAM;
  const states = stances.map(({ wheel, turn, footing }, index): WheelState => {
    const tyre = solution?.tyres[index];
    const load = tyre?.normal.impulse ?? 0;
    const touched = footing && (footing.extension <= wheel.travel || load > 0) ? footing : undefined;
    const rolling = touched && tyre ? tyre.along.speed : speed;
    const tread = (tyre ?? wheel).isLocked ? 0 : rolling + (tyre?.wasted ?? 0) * WHEELSPIN_RATIO;
    const drop = clamp(footing?.extension ?? wheel.travel, 0, wheel.travel);
    return Object.freeze({
      position: toVec3(moveAlong(new Vector(), wheel.mount, vehicle.up, -drop)),
      rotation: toQuat(turn),
      spin: tread / wheel.radius + 0,
      contact: touched
        ? Object.freeze({
            ...toOverlap(host, touched.geometry),
            point: toVec3(touched.point),
            normal: toVec3(touched.normal, UNIT_ONE),
          })
        : null,
      load: (load * engine.tickRate * mass) / FIXED_ONE,
      slip: touched ? (tread - rolling) / FIXED_ONE + 0 : 0,
      sideSlip: touched && tyre ? tyre.across.speed / FIXED_ONE + 0 : 0,
    });
  });
  return Object.freeze({
    speed: speed / FIXED_ONE + 0,
    isGrounded: states.some(({ contact }) => contact !== null),
    wheels: Object.freeze(states),
  });
}
