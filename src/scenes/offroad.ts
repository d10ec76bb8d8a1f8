// Each player drives a truck over the hills of a height field.
import { defineGame, type SetupContext } from '../replay/index.js';
import { math } from '../world/math.js';
import type { World } from '../world/world.js';
import { slab } from './parts.js';
import { heightField } from './terrain.js';
import { buildVehicle, DRIVING_CONTROLS, driveVehicle, type Model, type Vehicle } from './vehicle.js';

export const PICKUP: Model = {
  chassis: {
    geometries: [slab([2.3, 0.15, 0.85], [0, 0.85, 0]), { ...slab([0.6, 0.5, 0.85], [1.4, 1.5, 0]), density: 100 }],
    mass: 1600,
  },
  wheel: { radius: 0.5, width: 0.4, mass: 60 },
  wheelbase: 3.2,
  track: 2.2,
  suspension: { hertz: 1.5, dampingRatio: 0.5 },
  travel: 0.25,
  steering: { speed: 1.5, maxTorque: 4000 },
  turningRadius: 7,
  topSpeed: 8,
  driveTorque: 900,
  // Enough to lock a front wheel, which then bears most of the weight.
  brakeTorque: 4000,
};

const [CELLS, CELL_SIZE] = [64, 2];
/** m from the middle, where a bank starts that turns the trucks back. */
const BANK_START = 52;
const [TRUCKS_ABREAST, LANE_WIDTH, ROW_LENGTH] = [8, 4, 7];
/** m. No wheel starts under the ground on the steepest of the hills. */
const DROP_HEIGHT = 0.5;

/** m, to a 64th, which keeps a recording small. */
export function hillHeight(x: number, z: number): number {
  const hills = 1.2 * math.sin(x / 9) * math.cos(z / 11) + 0.15 * math.sin(x / 2) * math.sin(z / 1.5);
  const intoBank = Math.max(Math.max(Math.abs(x), Math.abs(z)) - BANK_START, 0);
  return Math.floor((hills + (intoBank * intoBank) / 12) * 64) / 64;
}

export const offroad = defineGame({
  name: 'offroad',
  version: 1,
  world: { mergeSplit: true },
  input: DRIVING_CONTROLS,

  setup(world: World, { players }: SetupContext): { trucks: Vehicle[] } {
    world.createBody({ type: 'static', shape: heightField(CELLS, CELL_SIZE, hillHeight), friction: 0.8 });
    return { trucks: Array.from({ length: players }, (_, slot) => addTruck(world, slot)) };
  },

  update(world, { trucks }, inputs): void {
    for (const [slot, truck] of trucks.entries()) driveVehicle(world, PICKUP, truck, inputs[slot]);
  },
});

function addTruck(world: World, slot: number): Vehicle {
  const [x, z] = [-Math.floor(slot / TRUCKS_ABREAST) * ROW_LENGTH, (slot % TRUCKS_ABREAST) * LANE_WIDTH];
  return buildVehicle(world, PICKUP, [x, hillHeight(x, z) + DROP_HEIGHT, z]);
}
