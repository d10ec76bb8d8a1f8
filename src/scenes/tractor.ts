// A tractor with a blade clears lanes through a field of rocks.
import { defineGame, type SetupContext } from '../replay/index.js';
import type { Body } from '../world/body/body.js';
import { math } from '../world/math.js';
import type { ReadonlyWorld, World } from '../world/world.js';
import { chassisOf, type Driver, driveLeg, hold, meanwhile, PARKED, type Script, SETTLING_TICKS } from './driver.js';
import { plate, slab } from './parts.js';
import { type RubbleConfig, rockCount, stackRocks } from './rubble.js';
import { heightField } from './terrain.js';
import { buildVehicle, DRIVING_CONTROLS, driveVehicle, type Model, type Vehicle } from './vehicle.js';

const TRACTOR: Model = {
  chassis: {
    geometries: [slab([2, 0.45, 0.5], [0.1, 1.15, 0]), { ...slab([0.7, 0.6, 0.7], [-0.8, 2.2, 0]), density: 200 }],
    mass: 45_000,
  },
  wheel: { radius: 0.8, width: 0.55, mass: 1500 },
  wheelbase: 2.8,
  track: 1.9,
  suspension: { hertz: 2.5, dampingRatio: 0.6 },
  travel: 0.15,
  steering: { speed: 1, maxTorque: 150_000 },
  turningRadius: 5,
  topSpeed: 5,
  driveTorque: 110_000,
  brakeTorque: 110_000,
  droop: 0.5,
};

/** m, in the tractor's frame: the blade's edge, and the pivot of its arms. */
const [BLADE_PLACE, BLADE_PIVOT] = [
  [3.1, 0, 0],
  [0.6, 0.6, 0],
];
const [BLADE_WIDTH, BLADE_MASS] = [2.8, 4000];
const BLADE = [
  plate([-0.2, 0.4], [0, 0.05], BLADE_WIDTH, 0.1),
  plate([-0.1, 1], [-0.2, 0.4], BLADE_WIDTH, 0.1),
  slab([1.1, 0.06, 0.4], [-1.35, 0.55, 0]),
];
const BLADE_LIMITS = [-0.12, 0.3];
/** rad/s and N·m. */
const [LIFT_SPEED, LIFT_TORQUE] = [0.25, 480_000];

const ROCKS = 10_000;
/** More rocks make the bed wider, and its lanes no longer. */
const MAX_ROCKS_A_LANE = 33;
/** m. Such rocks weigh about 25 kg. */
const ROCK_SIZE = 0.4;
const [CELLS, CELL_SIZE] = [72, 1];
/** m: the ground rolls this far up and down. */
const SWELL = 0.12;
/** m along X. The rocks begin at 0. */
const [START, TURNING_PLACE] = [-4.5, -11];
/** m/s. */
const [PUSHING_SPEED, REVERSING_SPEED] = [1.2, 2];

interface TractorState {
  tractor: Vehicle;
  /** The hinge that lifts the blade. */
  arms: number;
  /** m: what the rocks cover, along X and along Z. */
  length: number;
  width: number;
}

function groundHeight(x: number, z: number): number {
  return Math.floor(SWELL * math.sin(x / 3.5) * math.cos(z / 4.5) * 256) / 256;
}

export const tractor = defineGame({
  name: 'tractor',
  version: 2,
  world: { mergeSplit: true },
  input: { ...DRIVING_CONTROLS, lift: 'axis' },

  setup(world: World, { config }: SetupContext<RubbleConfig>): TractorState {
    world.createBody({ type: 'static', shape: heightField(CELLS, CELL_SIZE, groundHeight), friction: 0.7 });
    const position = [START, groundHeight(START, 0) + SWELL, 0];
    const vehicle = buildVehicle(world, TRACTOR, position);
    const arms = world.createJoint({
      type: 'hinge',
      bodyA: world.getBody(vehicle.chassis) as Body,
      bodyB: world.createBody({ position: math.add(position, BLADE_PLACE), geometries: BLADE, mass: BLADE_MASS }),
      anchor: math.add(position, BLADE_PIVOT),
      axis: [0, 0, 1],
      limits: BLADE_LIMITS,
    });
    // Three layers, which fall into one bed. Two would leave a third of the rocks in small islands.
    const rocks = rockCount(config, ROCKS);
    const columns = Math.min(Math.ceil(math.sqrt(rocks / 3)) + 1, MAX_ROCKS_A_LANE);
    const rows = Math.ceil((rocks + columns - 1) / (3 * columns - 1));
    const [length, width] = [columns, Math.max(rows, columns)].map((count) => (count + 0.5) * ROCK_SIZE);
    stackRocks(world, rocks, { base: [length / 2, SWELL, 0], length, width, rockSize: ROCK_SIZE });
    return { tractor: vehicle, arms: arms.id, length, width };
  },

  update(world, state, [input]): void {
    driveVehicle(world, TRACTOR, state.tractor, input);
    // A lowered blade floats: it follows the ground under its own weight.
    const motor = input.lift < 0 ? null : { speed: input.lift * LIFT_SPEED, maxTorque: LIFT_TORQUE };
    world.getJoint(state.arms)?.setMotor(motor);
  },
});

function* clearLanes(world: ReadonlyWorld, state: TractorState): Script {
  const chassis = chassisOf(world, state.tractor);
  const run = (lane: number, to: number, speed: number, lift: number): Script =>
    meanwhile(driveLeg(TRACTOR, chassis, { along: 'x', lane, to, speed }), () => ({ lift }));
  for (let lane = 0; lane < state.width / 2; lane += BLADE_WIDTH) {
    yield* run(lane, state.length - 1, PUSHING_SPEED, -1);
    yield* hold(PARKED, 20);
    yield* run(lane, TURNING_PLACE, -REVERSING_SPEED, 1);
  }
}

/** Pushes through the middle, backs out with the blade up, and takes the next lane to the right. */
export function tractorDriver(start = SETTLING_TICKS): Driver<TractorState> {
  let script: Script | undefined;
  return (world, state) => {
    if (world.tick < start) return [PARKED];
    script ??= clearLanes(world, state);
    return [script.next().value ?? PARKED];
  };
}
