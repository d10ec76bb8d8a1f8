// Each player rolls a ball, and scores by shoving crates off the table. What falls comes back from above.
import { defineGame, type World } from 'cairn-physics';

const CRATES = 16;

/** The `index`th place of a grid that is eight wide. */
const placeOf = (index: number, y: number): number[] => [2 * (index % 8) - 7, y, 2 * Math.floor(index / 8) - 5];

function hasFallen(world: World, id: number, index: number): boolean {
  const body = world.getBody(id);
  if (!body || body.position.y > -5) return false;
  body.setPosition(placeOf(index, 4));
  body.setVelocity([0, 0, 0]);
  return true;
}

export default defineGame({
  name: 'shove',
  version: 1,
  input: { x: 'axis', z: 'axis' },

  setup(world, { players }) {
    world.createBody({ type: 'static', shape: { type: 'box', halfExtents: [12, 0.5, 12] }, position: [0, -0.5, 0] });
    const bodies = Array.from({ length: CRATES + players }, (_, index) => {
      const position = placeOf(index, 0.5);
      return index < CRATES
        ? world.createBody({ shape: { type: 'box', halfExtents: [0.5, 0.5, 0.5] }, position, mass: 1 }).id
        : world.createBody({ shape: { type: 'sphere', radius: 0.5 }, position, mass: 5 }).id;
    });
    return { bodies, score: 0 };
  },

  update(world, state, inputs) {
    inputs.forEach(({ x, z }, player) => {
      world.getBody(state.bodies[CRATES + player])?.applyForce([40 * x, 0, 40 * z]);
    });
    state.bodies.forEach((id, index) => {
      if (hasFallen(world, id, index) && index < CRATES) state.score++;
    });
  },
});
