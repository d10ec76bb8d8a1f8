// One player loads rocks from a bay with a wheel loader. The other carts them over rough ground in a dump truck.
import { defineGame, type SetupContext } from '../replay/index.js';
import { math } from '../world/math.js';
import type { World } from '../world/world.js';
import { buildDumpTruck, type DumpTruck, driveDumpTruck, LOAD_ROCK_SIZE } from './dump-truck.js';
import { buildLoader, driveLoader, type Loader } from './loader.js';
import { slab } from './parts.js';
import { type RubbleConfig, rockCount, stackRocks } from './rubble.js';
import { heightField } from './terrain.js';
import { DRIVING_CONTROLS } from './vehicle.js';

const ROCKS = 5000;
const [CELLS, CELL_SIZE] = [56, 1.5];
/** m along X: where the bay begins. It is open toward -X. */
export const BAY_FRONT = -9.6;
/** m: a bay for up to `rocks`. One for more is longer and wider alike, up to `maxWidth`, and somewhat deeper. */
const BAY = { length: 2.6, width: 3.6, maxWidth: 7, height: 2, rocks: 600 };
/** m: where the middle of each vehicle starts. */
export const [LOADER_START, TRUCK_START] = [
  { x: -16.5, y: 0, z: 0 },
  { x: -23, y: 0, z: 7 },
];
/** m along X, and the height of the bumps. */
const ROUGH = { from: -6, to: 18, height: 0.1 };
const WALL_HALF_THICKNESS = 0.3;

export interface QuarryState {
  loader: Loader;
  truck: DumpTruck;
  /** m along X: the bay's back wall. */
  back: number;
}

function groundHeight(x: number, z: number): number {
  if (x <= ROUGH.from || x >= ROUGH.to) return 0;
  const bumps = math.sin(x / 1.3) * math.cos(z / 1.7) + 0.6 * math.sin(x / 2.9 + z);
  return Math.floor(ROUGH.height * bumps * 128) / 128;
}

/** m. */
function bayFor(rocks: number): { length: number; width: number; heapLength: number } {
  const growth = math.pow(Math.max(rocks / BAY.rocks, 1), 0.375);
  const width = Math.min(BAY.width * growth, BAY.maxWidth);
  const heapLength = (BAY.length * BAY.width * growth * growth) / width;
  // A deep heap slumps forward.
  return { length: heapLength + growth - 1, width, heapLength };
}

function buildBay(world: World, length: number, width: number): void {
  const [half, back] = [WALL_HALF_THICKNESS, BAY_FRONT + length];
  const geometries = [
    slab([half, BAY.height, width / 2 + 2 * half], [half, 0, 0]),
    ...[-1, 1].map((side) =>
      slab([length / 2 + half, BAY.height, half], [-length / 2 - half, 0, side * (width / 2 + half)]),
    ),
  ];
  world.createBody({ type: 'static', position: [back, 0, 0], geometries });
}

export const quarry = defineGame({
  name: 'quarry',
  version: 2,
  world: { mergeSplit: true },
  input: { ...DRIVING_CONTROLS, lift: 'axis', tilt: 'axis' },

  setup(world: World, { config }: SetupContext<RubbleConfig>): QuarryState {
    world.createBody({ type: 'static', shape: heightField(CELLS, CELL_SIZE, groundHeight), friction: 0.7 });
    const rocks = rockCount(config, ROCKS);
    const { length, width, heapLength } = bayFor(rocks);
    const back = BAY_FRONT + length;
    buildBay(world, length, width);
    const state = { loader: buildLoader(world, LOADER_START), truck: buildDumpTruck(world, TRUCK_START), back };
    const base = [back - heapLength / 2, back > ROUGH.from ? 2 * ROUGH.height : 0, 0];
    stackRocks(world, rocks, { base, length: heapLength, width, rockSize: LOAD_ROCK_SIZE });
    return state;
  },

  update(world, { loader, truck }, inputs): void {
    driveLoader(world, loader, inputs[0]);
    driveDumpTruck(world, truck, inputs[1] ?? { throttle: 0, steer: 0, brake: true, lift: 0 });
  },
});
