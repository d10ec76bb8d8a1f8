// Four-wheel-drive vehicles. In a vehicle's frame X is forward, Y up and Z to the right, from the ground under its middle.
import type { Body } from '../world/body/body.js';
import type { GeometryOptions } from '../world/body/options.js';
import type { Vec3Like } from '../world/input.js';
import type { SpringOptions } from '../world/joint/types.js';
import { math } from '../world/math.js';
import type { World } from '../world/world.js';

/** A make of vehicle, in m, kg, s and N·m. */
export interface Model {
  readonly chassis: { readonly geometries: readonly GeometryOptions[]; readonly mass: number };
  readonly wheel: { readonly radius: number; readonly width: number; readonly mass: number };
  readonly wheelbase: number;
  readonly track: number;
  readonly suspension: SpringOptions;
  /** How far a wheel may move each way on its suspension. */
  readonly travel: number;
  readonly steering: { readonly speed: number; readonly maxTorque: number };
  /** Of the circle that the middle of the rear axle follows at full lock. */
  readonly turningRadius: number;
  readonly topSpeed: number;
  /** On each wheel. */
  readonly driveTorque: number;
  readonly brakeTorque: number;
  /** m/s off the speed aimed for at which the engine gives all its torque. Without it, it always does. */
  readonly droop?: number;
}

/** Ids, for a game's state. */
export interface Vehicle {
  readonly chassis: number;
  /** Wheel joints: front left, front right, rear left, rear right. */
  readonly wheels: readonly number[];
}

export interface Driving {
  /** The share of the top speed to aim for, from -1 to 1. At 0 the vehicle coasts. */
  readonly throttle: number;
  /** From -1, full left, to 1, full right. */
  readonly steer: number;
  readonly brake: boolean;
}

export const DRIVING_CONTROLS = { throttle: 'axis', steer: 'axis', brake: 'button' } as const;

interface Corner {
  readonly x: number;
  readonly z: number;
  readonly steers: boolean;
}

function cornersOf({ wheelbase, track }: Model): Corner[] {
  return [1, -1].flatMap((end) =>
    [-1, 1].map((side) => ({ x: (end * wheelbase) / 2, z: (side * track) / 2, steers: end > 0 })),
  );
}

/** Builds a vehicle that stands at `position` and faces along X. */
export function buildVehicle(world: World, model: Model, position: Vec3Like): Vehicle {
  const chassis = world.createBody({ position, ...model.chassis });
  return { chassis: chassis.id, wheels: cornersOf(model).map((corner) => addWheel(world, model, chassis, corner)) };
}

function addWheel(world: World, model: Model, chassis: Body, { x, z, steers }: Corner): number {
  const { radius, width, mass } = model.wheel;
  const tyre: GeometryOptions = {
    shape: { type: 'cylinder', radius, halfHeight: width / 2 },
    rotation: math.fromAxisAngle([1, 0, 0], math.PI / 2),
    friction: 1.2,
    rollingResistance: 0.02,
  };
  return world.createJoint({
    type: 'wheel',
    bodyA: chassis,
    bodyB: world.createBody({ position: math.add(chassis.position, [x, radius, z]), geometries: [tyre], mass }),
    // To the left, so that a positive spin rolls forward.
    axis: [0, 0, -1],
    spring: model.suspension,
    limits: [-model.travel, model.travel],
    steering: steers && model.steering,
  }).id;
}

/** Aims and spins each wheel for its own circle about one centre (Ackermann steering), so that no tyre scrubs. */
export function driveVehicle(world: World, model: Model, { wheels }: Vehicle, driving: Driving): void {
  const { throttle, steer, brake } = driving;
  const curvature = steer / model.turningRadius;
  cornersOf(model).forEach(({ x, z, steers }, index) => {
    const joint = world.getJoint(wheels[index]);
    // The wheel's velocity, for each m/s of the middle of the rear axle.
    const [forward, leftward] = [1 - curvature * z, -curvature * (x + model.wheelbase / 2)];
    if (steers) joint?.setSteering(math.atan2(leftward, forward));
    const speed = (throttle * model.topSpeed * math.length([forward, 0, leftward])) / model.wheel.radius;
    if (brake) joint?.setMotor({ speed: 0, maxTorque: model.brakeTorque });
    else joint?.setMotor(throttle === 0 ? null : { speed, maxTorque: torqueFor(model, speed - joint.speed) });
  });
}

/** `shortfall` is in rad/s. */
function torqueFor({ driveTorque, droop, wheel }: Model, shortfall: number): number {
  return droop === undefined ? driveTorque : driveTorque * Math.min((Math.abs(shortfall) * wheel.radius) / droop, 1);
}
