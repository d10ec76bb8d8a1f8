// A dump truck takes a load of rocks round a gravel road with bends and a hill.
import { defineGame, type SetupContext } from '../replay/index.js';
import type { Vec3 } from '../world/input.js';
import { math } from '../world/math.js';
import type { World } from '../world/world.js';
import { chassisOf, type Driver, PARKED, SETTLING_TICKS, steerToward } from './driver.js';
import { buildDumpTruck, DUMP_TRUCK, type DumpTruck, driveDumpTruck, loadDumpTruck } from './dump-truck.js';
import { type RubbleConfig, rockCount } from './rubble.js';
import { heightField } from './terrain.js';
import { DRIVING_CONTROLS } from './vehicle.js';

const ROCKS = 1000;
const [CELLS, CELL_SIZE] = [64, 2.5];
/** m. The road goes over the top, and climbs 1 in 10 at the steepest. */
const HILL = { x: 0, z: 50, radius: 55, height: 3.5 };
const START = { x: -40, y: 0, z: -50 };
/** The road's length in m, and the angle that it turns to the right in quarter turns, piece by piece. */
const PIECES = [
  [80, 0],
  [39.27, 1],
  [50, 0],
  [39.27, 1],
  [80, 0],
  [31.42, 1],
  [15.71, 0.5],
  [15.71, -0.5],
  [3.43, 0],
  [15.71, -0.5],
  [15.71, 0.5],
  [31.42, 1],
];
/** m/s on a straight, and m/s² along the road and across it. */
const [CRUISING_SPEED, ACCELERATION, CORNERING] = [10, 1, 1.5];
/** m. */
const LOOK_AHEAD = 6;

interface Marker extends Vec3 {
  /** m/s, slow enough for this bend and for those that come. */
  speed: number;
}

/** The middle of the road, about every metre. */
export function surveyRoad(): Marker[] {
  const road: Marker[] = [];
  let [place, heading]: [Vec3, number] = [START, 0];
  for (const [length, quarters] of PIECES) {
    const [steps, turn] = [Math.ceil(length), (quarters * math.PI) / 2];
    const speed = turn === 0 ? CRUISING_SPEED : math.sqrt((CORNERING * length) / Math.abs(turn));
    for (let step = 0; step < steps; step++) {
      road.push({ ...place, speed });
      const bearing = heading + (turn * (step + 0.5)) / steps;
      place = math.add(place, math.scale([math.cos(bearing), 0, math.sin(bearing)], length / steps));
    }
    heading += turn;
  }
  for (let index = road.length - 2; index >= 0; index--) {
    const next = road[index + 1].speed;
    road[index].speed = Math.min(road[index].speed, math.sqrt(next * next + 2 * ACCELERATION));
  }
  return road;
}

function hillHeight(x: number, z: number): number {
  const fromTop = Math.min(math.length([x - HILL.x, 0, z - HILL.z]) / HILL.radius, 1);
  return (HILL.height * (1 + math.cos(math.PI * fromTop))) / 2;
}

export const haul = defineGame({
  name: 'haul',
  version: 1,
  world: { mergeSplit: true },
  input: { ...DRIVING_CONTROLS, lift: 'axis' },

  setup(world: World, { config }: SetupContext<RubbleConfig>): { truck: DumpTruck } {
    // Gravel is uneven by a centimetre or so.
    const heightAt = (x: number, z: number): number =>
      (Math.floor(hillHeight(x, z) * 256) - world.random.int(0, 3)) / 256;
    world.createBody({ type: 'static', shape: heightField(CELLS, CELL_SIZE, heightAt), friction: 0.7 });
    const truck = buildDumpTruck(world, START);
    loadDumpTruck(world, truck, rockCount(config, ROCKS));
    return { truck };
  },

  update(world, { truck }, [input]): void {
    driveDumpTruck(world, truck, input);
  },
});

/** Drives lap after lap, and slows for the bends. */
export function haulDriver(start = SETTLING_TICKS): Driver<{ truck: DumpTruck }> {
  const road = surveyRoad();
  return (world, { truck }) => {
    if (world.tick < start) return [PARKED];
    const chassis = chassisOf(world, truck);
    const { x, z } = chassis.position;
    const distances = road.map((marker) => (marker.x - x) * (marker.x - x) + (marker.z - z) * (marker.z - z));
    const nearest = distances.indexOf(Math.min(...distances));
    const aim = road[(nearest + LOOK_AHEAD) % road.length];
    const speed = Math.min(road[nearest].speed, (ACCELERATION * (world.tick - start)) / world.tickRate);
    return [{ throttle: speed / DUMP_TRUCK.topSpeed, steer: steerToward(DUMP_TRUCK, chassis, aim.x, aim.z) }];
  };
}
