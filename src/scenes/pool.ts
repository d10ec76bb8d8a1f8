// Pool on a nine-foot table, at its real size. The players share the cue.
import { defineGame } from '../replay/index.js';
import type { Body } from '../world/body/body.js';
import type { GeometryOptions } from '../world/body/options.js';
import { math } from '../world/math.js';
import type { World } from '../world/world.js';
import { slab } from './parts.js';

/** m. */
export const BALL_RADIUS = 0.028_575;
export const [HALF_LENGTH, HALF_WIDTH] = [1.27, 0.635];
const [HALF_POCKET, HALF_CUSHION] = [0.07, 0.025];
const ROWS = 5;
/** m/s. */
export const [BREAK_SPEED, MAX_SHOT_SPEED] = [9, 6];
export const BREAK_TICK = 30;
const HEAD_SPOT = [-HALF_LENGTH / 2, BALL_RADIUS, 0];

interface PoolState {
  cueBall: number;
  /** The balls that are still on the table. */
  balls: number[];
}

export const pool = defineGame({
  name: 'pool',
  version: 1,
  input: { aim: 'angle', power: { min: 0, max: 100 }, shoot: 'button' },

  setup(world: World): PoolState {
    // A pair's friction is the geometric mean of its sides': 0.06 between balls, and 0.2 on the cloth.
    const cloth = {
      ...slab([HALF_LENGTH, 0.02, HALF_WIDTH], [0, -0.02, 0]),
      friction: 0.67,
      rollingResistance: 0.015,
    };
    world.createBody({ type: 'static', geometries: [cloth, ...cushions()] });
    const balls: number[] = [];
    for (let row = 0; row < ROWS; row++) {
      const x = HALF_LENGTH / 2 + row * math.sqrt(3) * BALL_RADIUS;
      for (let place = 0; place <= row; place++)
        balls.push(addBall(world, [x, BALL_RADIUS, (2 * place - row) * BALL_RADIUS]));
    }
    return { cueBall: addBall(world, HEAD_SPOT), balls };
  },

  update(world, state, inputs): void {
    const bodyOf = (id: number): Body => world.getBody(id) as Body;
    const isPotted = (id: number): boolean => bodyOf(id).position.y < -0.2;
    const potted = state.balls.filter(isPotted);
    state.balls = state.balls.filter((id) => !potted.includes(id));
    for (const id of potted) world.removeBody(bodyOf(id));
    if (isPotted(state.cueBall)) {
      world.removeBody(bodyOf(state.cueBall));
      state.cueBall = addBall(world, HEAD_SPOT);
    }
    const cueBall = bodyOf(state.cueBall);
    const shot = inputs.find(({ shoot }) => shoot);
    if (world.tick === BREAK_TICK) cueBall.setVelocity([BREAK_SPEED, 0, world.random.int(-8, 8) / 256]);
    else if (shot && world.tick > BREAK_TICK && math.length(cueBall.velocity) < 0.05) {
      const speed = (MAX_SHOT_SPEED * shot.power) / 100;
      cueBall.setVelocity([speed * math.cos(shot.aim), 0, speed * math.sin(shot.aim)]);
    }
  },
});

function addBall(world: World, position: readonly number[]): number {
  const shape = { type: 'sphere', radius: BALL_RADIUS } as const;
  return world.createBody({ shape, position, mass: 0.17, friction: 0.06, restitution: 0.93 }).id;
}

/** Six cushions just outside the cloth. The gaps between them are the pockets. */
function cushions(): GeometryOptions[] {
  const halfSide = (HALF_LENGTH - 2 * HALF_POCKET) / 2;
  return [-1, 1].flatMap((side) => [
    slab([HALF_CUSHION, 0.04, HALF_WIDTH - HALF_POCKET], [side * (HALF_LENGTH + HALF_CUSHION), 0.02, 0]),
    ...[-1, 1].map((half) =>
      slab([halfSide, 0.04, HALF_CUSHION], [(half * HALF_LENGTH) / 2, 0.02, side * (HALF_WIDTH + HALF_CUSHION)]),
    ),
  ]);
}
