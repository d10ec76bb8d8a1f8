// A tower of 54 wooden blocks at their real size. A finger pushes the middle block out of one storey after another.
import { defineGame } from '../replay/index.js';
import type { Body } from '../world/body/body.js';
import type { World } from '../world/world.js';
import { slab } from './parts.js';

export const STOREYS = 18;
/** m. A middle block is a hair thinner than the others, as the loose ones of a real tower are. */
export const [HALF_LENGTH, HALF_HEIGHT, HALF_WIDTH] = [0.0375, 0.0075, 0.0125];
const [PITCH, LOOSENESS] = [0.0255, 0.0001];
/** The storeys that lose a block. They all lie along X. */
export const PUSHED = [4, 10];
export const [FIRST_PUSH_TICK, PUSH_TICKS] = [60, 90];
/** m/s. */
const FINGER_SPEED = 0.1;
const HALF_FINGER = [0.05, 0.004, 0.006];

interface JengaState {
  blocks: number[];
  finger: number;
}

export const jenga = defineGame({
  name: 'jenga',
  version: 1,

  setup(world: World): JengaState {
    world.createBody({ type: 'static', geometries: [slab([0.4, 0.01, 0.4], [0, -0.01, 0])] });
    const blocks = Array.from({ length: 3 * STOREYS }, (_, index) =>
      addBlock(world, Math.floor(index / 3), (index % 3) - 1),
    );
    const shape = { type: 'box', halfExtents: HALF_FINGER } as const;
    return { blocks, finger: world.createBody({ type: 'kinematic', shape, position: startOf(PUSHED[0]) }).id };
  },

  update(world, state): void {
    const turn = (world.tick - FIRST_PUSH_TICK) / PUSH_TICKS;
    const finger = world.getBody(state.finger) as Body;
    const storey = PUSHED[Math.floor(turn)];
    if (Number.isInteger(turn) && turn >= 0) {
      finger.setPosition(startOf(storey ?? STOREYS));
      finger.setVelocity([storey === undefined ? 0 : FINGER_SPEED, 0, 0]);
    }
    if (finger.position.x > 0) finger.setVelocity([0, 0, 0]);
  },
});

function heightOf(storey: number): number {
  return (2 * storey + 1) * HALF_HEIGHT;
}

function startOf(storey: number): number[] {
  return [-HALF_LENGTH - HALF_FINGER[0] - 0.005, heightOf(storey), 0];
}

function addBlock(world: World, storey: number, place: number): number {
  const isAlongX = storey % 2 === 0;
  const halfHeight = HALF_HEIGHT - (place === 0 ? LOOSENESS : 0);
  const y = heightOf(storey) - HALF_HEIGHT + halfHeight;
  return world.createBody({
    shape: {
      type: 'box',
      halfExtents: isAlongX ? [HALF_LENGTH, halfHeight, HALF_WIDTH] : [HALF_WIDTH, halfHeight, HALF_LENGTH],
    },
    position: isAlongX ? [0, y, place * PITCH] : [place * PITCH, y, 0],
    density: 600,
    friction: 0.4,
  }).id;
}
