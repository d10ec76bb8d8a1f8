import { expect, test } from 'vitest';
import { createBots } from '../../src/replay/bots.js';
import { readInputs } from '../../src/replay/inputs.js';

const schema = { fire: 'button', gear: { min: -1, max: 2 }, steer: 'axis' } as const;

function play(seed: string, players = 2): ReturnType<ReturnType<typeof createBots>>[] {
  return Array.from({ length: 2000 }, createBots(schema, players, seed));
}

test("a bot's inputs depend on the seed and its slot alone", () => {
  expect(play('a').map(([first]) => [first])).toEqual(play('a', 1));
  expect(play('a')).not.toEqual(play('b'));
  expect(play('a').map(([first]) => first)).not.toEqual(play('a').map(([, second]) => second));
});

test('bots give valid inputs, use the whole range, and hold each value a while', () => {
  const ticks = play('a');
  expect(ticks.map((inputs) => readInputs(schema, 2, inputs))).toEqual(ticks);
  const values = (name: string): unknown[] => ticks.map(([first]) => first[name]);
  expect(new Set(values('gear'))).toEqual(new Set([-1, 0, 1, 2]));
  expect(new Set(values('fire'))).toEqual(new Set([true, false]));
  expect(values('steer')).toEqual(expect.arrayContaining([-1, 0, 1]));
  expect(values('steer').filter((value, tick, all) => value !== all[tick - 1]).length).toBeLessThan(2000 / 6);
});
