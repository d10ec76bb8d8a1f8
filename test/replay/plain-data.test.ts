import { defineGame, Simulation } from 'cairn-physics';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { copyState } from '../../src/replay/plain-data.js';

test('a copy of a state is what a round trip through JSON gives', () => {
  const odd = [
    [-0, { zero: -0 }],
    JSON.parse('{"b":1,"2":2,"__proto__":{"inner":[]},"a":3}'),
    Object.assign(Object.create(null), { bare: true }),
    Object.freeze({ frozen: Object.freeze([{}]) }),
    {
      get counted() {
        return [1];
      },
    },
  ];
  const expectAsJson = (state) => {
    const [copy, json] = [copyState(state), JSON.stringify(state)];
    expect(copy).toStrictEqual(JSON.parse(json));
    expect(JSON.stringify(copy)).toBe(json);
  };
  odd.forEach(expectAsJson);
  fc.assert(fc.property(fc.jsonValue(), expectAsJson));
});

test('no update gets an object that an earlier one has seen, even after a tick that failed or a restore', () => {
  const seen = [];
  let fails = false;
  const simulation = new Simulation(
    defineGame({
      name: 'leaks',
      setup: () => ({ inner: { count: 0 } }),
      update(_, { inner }) {
        for (const leaked of seen) leaked.count = 100;
        seen.push(inner);
        inner.count++;
        if (fails) throw new Error('No.');
      },
    }),
  );
  simulation.step();
  const saved = simulation.checkpoint();
  fails = true;
  expect(() => simulation.step()).toThrow('No.');
  fails = false;
  simulation.step();
  simulation.step();
  expect(simulation.state.inner.count).toBe(3);
  simulation.restore(saved);
  simulation.step();
  expect(simulation.state.inner.count).toBe(2);
});
