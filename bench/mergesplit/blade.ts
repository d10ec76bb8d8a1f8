// A blade 1.2 m wide, on a rail, goes through one connected bed of rocks, which is laid in three layers.
import type { World } from 'cairn-physics';
import { slab } from '../../src/scenes/parts.js';
import { stackRocks } from '../../src/scenes/rubble.js';
import { DRIVING_CONTROLS } from '../../src/scenes/vehicle.js';
import type { Scene } from './run.js';

/** m. */
const ROCK_SIZE = 0.31;
/** m/s and N. */
const [SPEED, MAX_FORCE] = [0.8, 150_000];

export const blade: Scene<{ rail: number }> = {
  name: 'blade',
  world: { mergeSplit: true },
  input: DRIVING_CONTROLS,

  setup(world: World, { config: { rocks } }: { config: { rocks: number } }) {
    const ground = world.createBody({ type: 'static', ...slab([60, 1, 60], [0, -1, 0]), friction: 0.7 });
    const plate = world.createBody({ geometries: [slab([0.05, 0.4, 0.6], [-0.6, 0.43, 0])], mass: 300 });
    const rail = world.createJoint({ type: 'slider', bodyA: ground, bodyB: plate, axis: [1, 0, 0] });
    const side = (Math.ceil(Math.sqrt(rocks / 3)) + 0.5) * ROCK_SIZE;
    stackRocks(world as never, rocks, { base: [side / 2, 0, 0], length: side, width: side, rockSize: ROCK_SIZE });
    return { rail: rail.id };
  },

  update(world: World, { rail }, [{ throttle }]: [{ throttle: number }]): void {
    world.getJoint(rail)?.setMotor({ speed: throttle * SPEED, maxForce: MAX_FORCE });
  },
};
