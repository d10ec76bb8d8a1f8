// A wheel loader of 15 t, with a boom and a bucket of about 1.5 m³.
import type { Body } from '../world/body/body.js';
import type { GeometryOptions } from '../world/body/options.js';
import type { Vec3Like } from '../world/input.js';
import { math } from '../world/math.js';
import type { World } from '../world/world.js';
import { plate, sideWalls, slab } from './parts.js';
import { buildVehicle, type Driving, driveVehicle, type Model, type Vehicle } from './vehicle.js';

export const LOADER: Model = {
  chassis: {
    geometries: [
      slab([1.7, 0.4, 0.6], [0, 1.1, 0]),
      // The engine and the counterweight.
      slab([0.9, 0.6, 0.7], [-2.2, 1.6, 0]),
      { ...slab([0.7, 0.75, 0.7], [-0.3, 2.25, 0]), density: 150 },
    ],
    mass: 11_000,
  },
  wheel: { radius: 0.75, width: 0.5, mass: 500 },
  wheelbase: 3.2,
  track: 2,
  suspension: { hertz: 3, dampingRatio: 0.7 },
  travel: 0.12,
  steering: { speed: 1.5, maxTorque: 50_000 },
  turningRadius: 5,
  topSpeed: 5,
  driveTorque: 20_000,
  brakeTorque: 20_000,
  droop: 0.5,
};

/** m, in the loader's frame with the boom down. The pin is the origin of the bucket's frame. */
const [BOOM_PIVOT, BUCKET_PIN] = [
  [1.3, 2.1],
  [4, 0.35],
];
const [BOOM_MASS, BUCKET_MASS] = [1100, 900];
/** m, in the bucket's frame. */
const [LIP, HEEL, BROW] = [
  [1.3, -0.33],
  [0.1, -0.23],
  [0.15, 0.75],
];
const [BUCKET_WIDTH, THICKNESS] = [2.4, 0.08];
/** m ahead of the loader's middle, with the bucket on the ground. */
export const REACH = BUCKET_PIN[0] + LIP[0];
/** rad. The bucket's are against the boom. */
const [BOOM_LIMITS, BUCKET_LIMITS] = [
  [-0.05, 1.35],
  [-2.3, 0.9],
];
/** rad/s and N·m. */
const [LIFT_SPEED, LIFT_TORQUE, TILT_SPEED, TILT_TORQUE] = [0.3, 350_000, 0.7, 150_000];

/** The floor is a wedge, so that its lip gets under rocks. */
const FLOOR = [LIP, HEEL, [HEEL[0], -0.35], [LIP[0], -0.35]];
const BUCKET: GeometryOptions[] = [
  { shape: { type: 'hull', points: FLOOR.flatMap(([x, y]) => [x, y, -BUCKET_WIDTH / 2, x, y, BUCKET_WIDTH / 2]) } },
  plate(BROW, HEEL, BUCKET_WIDTH, THICKNESS),
  ...sideWalls([LIP, HEEL, BROW, [0.6, 0.65]], BUCKET_WIDTH, THICKNESS),
];

export interface Loader extends Vehicle {
  /** Hinges. */
  readonly boom: number;
  readonly bucket: number;
}

export function buildLoader(world: World, position: Vec3Like): Loader {
  const vehicle = buildVehicle(world, LOADER, position);
  const place = (point: readonly number[]): Vec3Like => math.add(position, [...point, 0]);
  const boom = world.createBody({ position, geometries: [plate(BOOM_PIVOT, BUCKET_PIN, 1, 0.2)], mass: BOOM_MASS });
  const bucket = world.createBody({ position: place(BUCKET_PIN), geometries: BUCKET, mass: BUCKET_MASS });
  const hinge = (bodyA: Body, bodyB: Body, point: readonly number[], limits: readonly number[]): number =>
    world.createJoint({ type: 'hinge', bodyA, bodyB, anchor: place(point), axis: [0, 0, 1], limits }).id;
  return {
    ...vehicle,
    boom: hinge(world.getBody(vehicle.chassis) as Body, boom, BOOM_PIVOT, BOOM_LIMITS),
    bucket: hinge(boom, bucket, BUCKET_PIN, BUCKET_LIMITS),
  };
}

/** `lift` raises the boom and `tilt` curls the bucket back. The bucket keeps its tilt as the boom moves. */
export function driveLoader(
  world: World,
  loader: Loader,
  input: Driving & { readonly lift: number; readonly tilt: number },
): void {
  driveVehicle(world, LOADER, loader, input);
  const boom = world.getJoint(loader.boom);
  boom?.setMotor({ speed: input.lift * LIFT_SPEED, maxTorque: LIFT_TORQUE });
  const levelling = input.lift === 0 ? 0 : -(boom?.speed ?? 0);
  world.getJoint(loader.bucket)?.setMotor({ speed: input.tilt * TILT_SPEED + levelling, maxTorque: TILT_TORQUE });
}
