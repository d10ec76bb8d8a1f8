import { defineGame } from 'cairn-physics';
import { addFloor, ball } from '../support/scenes.js';

type Hook = (context: { world; state; input; body }) => void;

/** A sound game, in which `plant` runs at the end of each update, and `atSetup` at the end of setup. */
export function rolling(plant: Hook = () => {}, atSetup = (_context) => {}) {
  return defineGame({
    name: 'rolling',
    input: { push: 'axis', jump: 'button', gear: { min: 1, max: 5 } },
    setup(world) {
      addFloor(world);
      const body = world.createBody({ shape: ball(), position: [0, 0.5, 0], mass: 1 });
      const state = { ball: body.id, score: 0 };
      atSetup({ world, state, body });
      return state;
    },
    update(world, state, [input]) {
      const body = world.getBody(state.ball);
      body.applyForce([input.push * input.gear, 0, 0]);
      plant({ world, state, input, body });
    },
  });
}
