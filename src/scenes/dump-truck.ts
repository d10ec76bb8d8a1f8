// A site dump truck of 12 t that carries as much again. Its bed has a sloping tail in place of a gate.
import type { Body, ReadonlyBody } from '../world/body/body.js';
import type { Vec3Like } from '../world/input.js';
import { math } from '../world/math.js';
import type { World } from '../world/world.js';
import { plate, sideWalls, slab } from './parts.js';
import { stackRocks } from './rubble.js';
import { buildVehicle, type Driving, driveVehicle, type Model, type Vehicle } from './vehicle.js';

export const DUMP_TRUCK: Model = {
  chassis: {
    geometries: [slab([3.2, 0.2, 0.5], [0.4, 1, 0]), { ...slab([0.8, 0.8, 1.1], [2.8, 2, 0]), density: 250 }],
    mass: 8000,
  },
  wheel: { radius: 0.65, width: 0.55, mass: 400 },
  wheelbase: 4.4,
  track: 2.4,
  // Rated for the bare chassis. With the bed and a full load it bounces at 1.5 Hz.
  suspension: { hertz: 2.5, dampingRatio: 0.6 },
  travel: 0.22,
  steering: { speed: 0.8, maxTorque: 40_000 },
  turningRadius: 8,
  topSpeed: 12,
  driveTorque: 8000,
  brakeTorque: 12_000,
  droop: 1,
};

/** m: the middle of the bed's flat floor, in the truck's frame. It is the origin of the bed's own. */
const BED_PLACE = [0, 1.65, 0];
/** m, inside. */
const [FLOOR_LENGTH, BED_WIDTH, WALL_HEIGHT, TAIL_LENGTH, TAIL_RISE] = [3.6, 2.6, 1.2, 1.7, 0.75];
const [FRONT, REAR, TAIL] = [FLOOR_LENGTH / 2, -FLOOR_LENGTH / 2, -FLOOR_LENGTH / 2 - TAIL_LENGTH];
const [BED_MASS, THICKNESS] = [2400, 0.12];
/** m, in the bed's frame. */
const PIVOT = [REAR - 0.6, -0.2, 0];
/** rad, rad/s and N·m. */
export const [FULL_TIP, TIP_SPEED, TIP_TORQUE] = [1.22, 0.12, 600_000];
/** m. A thousand such rocks weigh about 12 t. */
export const LOAD_ROCK_SIZE = 0.31;

const BED = [
  plate([REAR, 0], [FRONT, 0], BED_WIDTH, THICKNESS),
  plate([TAIL, TAIL_RISE], [REAR, 0], BED_WIDTH, THICKNESS),
  plate([FRONT, 0], [FRONT, WALL_HEIGHT + 0.4], BED_WIDTH, THICKNESS),
  ...sideWalls(
    [
      [FRONT, 0],
      [FRONT, WALL_HEIGHT],
      [TAIL, WALL_HEIGHT],
      [TAIL, TAIL_RISE],
      [REAR, 0],
    ],
    BED_WIDTH,
    THICKNESS,
  ),
];

export interface DumpTruck extends Vehicle {
  readonly bed: number;
  /** The hinge that tips the bed. */
  readonly hoist: number;
}

export function buildDumpTruck(world: World, position: Vec3Like): DumpTruck {
  const vehicle = buildVehicle(world, DUMP_TRUCK, position);
  const bed = world.createBody({ position: math.add(position, BED_PLACE), geometries: BED, mass: BED_MASS });
  const hoist = world.createJoint({
    type: 'hinge',
    bodyA: world.getBody(vehicle.chassis) as Body,
    bodyB: bed,
    anchor: math.add(bed.position, PIVOT),
    axis: [0, 0, 1],
    limits: [0, FULL_TIP],
  });
  return { ...vehicle, bed: bed.id, hoist: hoist.id };
}

/** Stacks rocks over the bed of a truck that has just been built. */
export function loadDumpTruck(world: World, { bed }: DumpTruck, rocks: number): void {
  const base = (world.getBody(bed) as Body).position;
  stackRocks(world, rocks, { base, length: FLOOR_LENGTH, width: BED_WIDTH, rockSize: LOAD_ROCK_SIZE });
}

/** `lift` raises the bed at 1, holds it at 0 and lowers it at -1. */
export function driveDumpTruck(world: World, truck: DumpTruck, input: Driving & { readonly lift: number }): void {
  driveVehicle(world, DUMP_TRUCK, truck, input);
  world.getJoint(truck.hoist)?.setMotor({ speed: input.lift * TIP_SPEED, maxTorque: TIP_TORQUE });
}

/** Whether a body is in the bed, or heaped on it. */
export function isOnBed(bed: ReadonlyBody, { position }: ReadonlyBody): boolean {
  const { x, y, z } = math.rotate(math.invert(bed.rotation), math.subtract(position, bed.position));
  return x > TAIL && x < FRONT && y > 0 && y < 2 * WALL_HEIGHT && Math.abs(z) < BED_WIDTH / 2;
}
