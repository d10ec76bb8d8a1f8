// A four-wheel-drive truck. In its own frame X is forward, Y up and Z to the right, from the ground under its middle.
import type { Body } from '../world/body.js';
import type { Vec3Like } from '../world/input.js';
import { math } from '../world/math.js';
import type { GeometryOptions } from '../world/types.js';
import type { World } from '../world/world.js';

/** m. */
export const [WHEELBASE, TRACK, WHEEL_RADIUS] = [3.2, 2.2, 0.5];
/** m: how far a wheel may move each way on its suspension. */
export const TRAVEL = 0.25;
/** m/s. */
export const TOP_SPEED = 8;
/** m, of the circle that the middle of the rear axle follows at full lock. */
export const TURNING_RADIUS = 7;
/** kg. */
const [CHASSIS_MASS, WHEEL_MASS] = [1600, 60];
/** N·m, on each wheel. The brake can lock a front wheel, which then bears most of the weight. */
const [DRIVE_TORQUE, BRAKE_TORQUE] = [900, 4000];
const SUSPENSION = { hertz: 1.5, dampingRatio: 0.5 };
/** rad/s and N·m. */
const STEERING = { speed: 1.5, maxTorque: 4000 };

const FRAME: GeometryOptions = { shape: { type: 'box', halfExtents: [2.3, 0.15, 0.85] }, position: [0, 0.85, 0] };
const CAB: GeometryOptions = {
  shape: { type: 'box', halfExtents: [0.6, 0.5, 0.85] },
  position: [1.4, 1.5, 0],
  density: 100,
};
const TYRE: GeometryOptions = {
  shape: { type: 'cylinder', radius: WHEEL_RADIUS, halfHeight: 0.2 },
  rotation: math.fromAxisAngle([1, 0, 0], math.PI / 2),
  friction: 1.2,
  rollingResistance: 0.02,
};
/** Front left, front right, rear left, rear right. */
const CORNERS = [1, -1].flatMap((end) =>
  [-1, 1].map((side) => ({ x: (end * WHEELBASE) / 2, z: (side * TRACK) / 2, steers: end > 0 })),
);

/** Ids, for a game's state. */
export interface Vehicle {
  chassis: number;
  /** Wheel joints: front left, front right, rear left, rear right. */
  wheels: number[];
}

export interface Driving {
  /** The share of the top speed to aim for, from -1 to 1. At 0 the truck coasts. */
  readonly throttle: number;
  /** From -1, full left, to 1, full right. */
  readonly steer: number;
  readonly brake: boolean;
}

/** Builds a truck that stands at `position` and faces along X. `fittings` are more geometries for its chassis. */
export function buildVehicle(world: World, position: Vec3Like, fittings: readonly GeometryOptions[] = []): Vehicle {
  const chassis = world.createBody({ position, geometries: [FRAME, CAB, ...fittings], mass: CHASSIS_MASS });
  return { chassis: chassis.id, wheels: CORNERS.map((corner) => addWheel(world, chassis, corner)) };
}

function addWheel(world: World, chassis: Body, { x, z, steers }: (typeof CORNERS)[number]): number {
  const position = math.add(chassis.position, [x, WHEEL_RADIUS, z]);
  return world.createJoint({
    type: 'wheel',
    bodyA: chassis,
    bodyB: world.createBody({ position, geometries: [TYRE], mass: WHEEL_MASS }),
    // To the left, so that a positive spin rolls forward.
    axis: [0, 0, -1],
    spring: SUSPENSION,
    limits: [-TRAVEL, TRAVEL],
    steering: steers && STEERING,
  }).id;
}

/** Aims and spins each wheel for its own circle about one centre (Ackermann steering), so that no tyre scrubs. */
export function driveVehicle(world: World, { wheels }: Vehicle, { throttle, steer, brake }: Driving): void {
  const curvature = steer / TURNING_RADIUS;
  CORNERS.forEach(({ x, z, steers }, index) => {
    const joint = world.getJoint(wheels[index]);
    // The wheel's velocity, for each m/s of the middle of the rear axle.
    const [forward, leftward] = [1 - curvature * z, -curvature * (x + WHEELBASE / 2)];
    if (steers) joint?.setSteering(math.atan2(leftward, forward));
    const speed = (throttle * TOP_SPEED * math.length([forward, 0, leftward])) / WHEEL_RADIUS;
    if (brake) joint?.setMotor({ speed: 0, maxTorque: BRAKE_TORQUE });
    else joint?.setMotor(throttle === 0 ? null : { speed, maxTorque: DRIVE_TORQUE });
  });
}
