// @module-tag slow
import { Simulation } from 'cairn-physics';
import { expect, test } from 'vitest';
import game from '../../examples/quarry/game.js';
import { HOLD_TICKS } from '../../examples/quarry/seats.js';

/** `run` steps with the players who are there, of whom some ask for a machine, and gives each machine's driver. */
function start() {
  const simulation = new Simulation(game, { players: 4 });
  const run = (present: number[], { ticks = 1, asking = [], input = {} } = {}) => {
    const inputs = [0, 1, 2, 3].map((player) => (present.includes(player) ? input : null));
    const actions = asking.map((player) => ({ type: 'take', player }));
    for (let tick = 0; tick < ticks; tick++) simulation.step(inputs, actions);
    return simulation.state.seats.map(({ driver }) => driver);
  };
  return { simulation, run };
}

test('a newcomer gets whichever machine is free, and nobody can take one that is driven', () => {
  const { run } = start();
  expect(run([2])).toEqual([2, null]);
  expect(run([2], { asking: [2] })).toEqual([null, 2]);
  expect(run([0, 1, 2])).toEqual([0, 2]);
  expect(run([0, 1, 2], { asking: [0, 1, 2] })).toEqual([0, 2]);
});

test('a machine waits for its driver, parked, and then goes to the first who asks', () => {
  const { simulation, run } = start();
  run([0, 1, 2]);
  expect(run([0, 2, 3], { ticks: HOLD_TICKS - 1, asking: [0, 2, 3], input: { lift: 1 } })).toEqual([0, 1]);
  expect(run([0, 2, 3], { ticks: 10, input: { lift: 1 } })).toEqual([0, 1]);
  expect(simulation.state.angles).toMatchObject({ boom: 1.3, bed: 0 });
  expect(run([0, 2, 3], { asking: [2, 3] })).toEqual([0, 2]);
  expect(run([0, 1, 2, 3])).toEqual([0, 2]);
});

test('a driver who comes back late has the same machine, if nobody has taken it', () => {
  const { run } = start();
  run([0, 1]);
  run([], { ticks: HOLD_TICKS });
  expect(run([1])).toEqual([0, 1]);
  expect(run([1, 3])).toEqual([3, 1]);
});

test("the hash to compare is the world's at every 600th tick, and stays until the next", () => {
  const { simulation, run } = start();
  run([0], { ticks: 600 });
  expect(simulation.state.landmark).toEqual({ tick: 0, hash: start().simulation.world.hash() });
  const hash = simulation.world.hash();
  run([0], { ticks: 10, input: { throttle: 1 } });
  expect(simulation.state.landmark).toEqual({ tick: 600, hash });
});
