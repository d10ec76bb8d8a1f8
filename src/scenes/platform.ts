// Characters ride a turning platform between two landings, one with stairs and one with a ramp, above a yard of crates.
import { defineGame } from '../replay/index.js';
import type { World } from '../world/world.js';
import { tray } from './parts.js';

const TICK_RATE = 60;
const GRAVITY = 9.81;
/** m/s. */
const [WALKING_SPEED, JUMPING_SPEED, PLATFORM_SPEED] = [3, 5, 1.5];
/** rad/s. */
const PLATFORM_SPIN = 0.5;
const PLATFORM_RADIUS = 2;
/** The platform goes one way for this long, and then back. */
const CROSSING_TICKS = 4 * TICK_RATE;
const HALF_CROSSING = (PLATFORM_SPEED * CROSSING_TICKS) / TICK_RATE / 2;
const DECK_HEIGHT = 1;
const LANDING_X = HALF_CROSSING + PLATFORM_RADIUS + 1.125;
const STEPS = 5;
const CAPSULE = { type: 'capsule', radius: 0.3, halfHeight: 0.6 } as const;

interface Walker {
  body: number;
  /** m/s. */
  climb: number;
  isGrounded: boolean;
}

interface PlatformState {
  platform: number;
  walkers: Walker[];
}

export const platform = defineGame({
  name: 'platform',
  version: 1,
  world: { tickRate: TICK_RATE, gravity: [0, -GRAVITY, 0], mergeSplit: true },
  input: { x: 'axis', z: 'axis', jump: 'button' },

  setup(world: World, { players }): PlatformState {
    world.createBody({ type: 'static', geometries: tray(10, 8, 3) });
    addLandings(world);
    addCrates(world);
    const deck = world.createBody({
      type: 'kinematic',
      shape: { type: 'cylinder', radius: PLATFORM_RADIUS, halfHeight: 0.125 },
      position: [-HALF_CROSSING, DECK_HEIGHT - 0.125, 0],
      angularVelocity: [0, PLATFORM_SPIN, 0],
    });
    const walkers = Array.from({ length: players }, (_, player) => {
      const position = [-HALF_CROSSING + 0.75 * ((player % 4) - 1.5), DECK_HEIGHT + 1, 0.75 * (player >> 2)];
      return {
        body: world.createBody({ type: 'kinematic', shape: CAPSULE, position }).id,
        climb: 0,
        isGrounded: false,
      };
    });
    return { platform: deck.id, walkers };
  },

  update(world, state, inputs): void {
    // The platform is given its velocity first, so that the characters know where it is going.
    const isOutward = world.tick % (2 * CROSSING_TICKS) < CROSSING_TICKS;
    world.getBody(state.platform)?.setVelocity([isOutward ? PLATFORM_SPEED : -PLATFORM_SPEED, 0, 0]);
    state.walkers.forEach((walker, player) => {
      const { x, z, jump } = inputs[player];
      const body = world.getBody(walker.body);
      if (!body) return;
      if (walker.isGrounded) walker.climb = jump ? JUMPING_SPEED : 0;
      walker.climb -= GRAVITY / TICK_RATE;
      const velocity = [x * WALKING_SPEED, walker.climb, z * WALKING_SPEED];
      walker.isGrounded = world.moveCharacter(
        body,
        velocity.map((part) => part / TICK_RATE),
      ).isGrounded;
    });
  },
});

function addBlock(world: World, halfExtents: number[], position: number[]): void {
  world.createBody({ type: 'static', shape: { type: 'box', halfExtents }, position });
}

function addLandings(world: World): void {
  for (const side of [-1, 1]) addBlock(world, [1, DECK_HEIGHT / 2, 1], [side * LANDING_X, DECK_HEIGHT / 2, 0]);
  for (let step = 1; step < STEPS; step++) {
    const halfHeight = (DECK_HEIGHT * (STEPS - step)) / STEPS / 2;
    addBlock(world, [1, halfHeight, 0.25], [-LANDING_X, halfHeight, 0.75 + step / 2]);
  }
  const points = [-1, 1].flatMap((x) => [x, 0, 1, x, DECK_HEIGHT, 1, x, 0, 4]);
  world.createBody({ type: 'static', shape: { type: 'hull', points }, position: [LANDING_X, 0, 0] });
}

/** A row of light crates, and in its middle one that is too heavy to push. */
function addCrates(world: World): void {
  for (let place = -3; place <= 3; place++) {
    world.createBody({
      shape: { type: 'box', halfExtents: [0.375, 0.375, 0.375] },
      position: [1.25 * place, 0.375, 3.5],
      mass: place === 0 ? 500 : 15,
    });
  }
}
