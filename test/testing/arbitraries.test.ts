import { Simulation, World } from 'cairn-physics';
import { arbitraries, buildWorld, runCommand } from 'cairn-physics/testing';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { cube } from '../support/scenes.js';
import { rolling } from './games.js';

const { number, vector, shape, body, world, commands, inputs } = arbitraries;
const sample = (arbitrary, numRuns = 200) => fc.sample(arbitrary, { numRuns, unbiased: true });
const share = (values, isCounted) => values.filter(isCounted).length / values.length;
const kinds = (values) => [...new Set(values)].sort();
const smallest = (arbitrary, fails = (_value) => true) =>
  fc.check(fc.property(arbitrary, (value) => !fails(value))).counterexample[0];

test('numbers spread evenly within their range, or over its powers of ten, and shrink', () => {
  for (const [min, max] of [
    [-3, 3],
    [0.3, 2.5],
    [-7e6, -1],
    [1e-9, 3e-9],
    [1e6, 1e6 + 1],
  ]) {
    const values = sample(number(min, max), 1000);
    expect(share(values, (value) => value >= min && value <= max)).toBe(1);
    expect(share(values, (value) => value < min + (max - min) / 4)).toBeCloseTo(0.25, 1);
  }
  expect(share(sample(number(1e-4, 1e4, { log: true }), 1000), (value) => value < 0.01)).toBeCloseTo(0.25, 1);
  const ends = [number(-3, 3), number(0.3, 2.5), number(2, 9, { log: true }), vector(5), number(4, 4)];
  expect(ends.map((arbitrary) => smallest(arbitrary))).toEqual([0, 0.3, 2, [0, 0, 0], 4]);
  expect(smallest(number(-3, 3), (value) => value >= 1.5)).toBe(1.5);
});

test('a world takes every body, and they have every type and shape', () => {
  const drawn = sample(body());
  const bodies = drawn.map((options) => new World().createBody(options));
  expect(drawn.some(({ type, inertia }) => type === 'dynamic' && inertia)).toBe(true);
  expect(kinds(bodies.map(({ type }) => type))).toEqual(['dynamic', 'kinematic', 'static']);
  expect(kinds(bodies.map(({ geometries }) => geometries.length))).toEqual([1, 2]);
  const shapes = ['box', 'capsule', 'cylinder', 'heightfield', 'hull', 'mesh', 'sphere'];
  expect(kinds(bodies.map(({ geometries }) => geometries[0].shape.type))).toEqual(shapes);
});

test('ranges are followed', () => {
  const only = shape({ types: ['box'], size: fc.constant(2) });
  expect(sample(only, 1)).toEqual([{ type: 'box', halfExtents: [2, 2, 2] }]);
  for (const plan of sample(world({ maxBodies: 2, position: fc.constant([0, 9, 0]), options: { tickRate: 50 } }), 10)) {
    const built = buildWorld(plan);
    expect(built.tickRate).toBe(50);
    expect([
      [-0.5, 9],
      [-0.5, 9, 9],
    ]).toContainEqual(built.bodies().map(({ position }) => position.y));
  }
  const chosen = sample(commands({ weights: { step: 3, split: 1 }, maxLength: 10 })).flat();
  expect(kinds(chosen.map(({ op }) => op))).toEqual(['split', 'step']);
  expect(share(chosen, ({ op }) => op === 'step')).toBeCloseTo(0.75, 1);
});

test('plans and commands are plain data', () => {
  const values = [...sample(world(), 10), ...sample(commands(), 10)];
  expect(structuredClone(values)).toStrictEqual(values);
  expect(fc.stringify(values)).not.toMatch(/undefined|NaN|__proto__/);
});

test("a game's inputs are as its simulation takes them, reach each end, and are held", () => {
  const scripts = sample(inputs(rolling(), { players: 2, ticks: 100, absences: false }), 60);
  expect(Math.max(...scripts.map(({ length }) => length))).toBe(100);
  expect(share(scripts, ({ length }) => length === 100)).toBeGreaterThan(0.3);
  const all = scripts.flat(2);
  expect(kinds(all.map(({ gear }) => gear))).toEqual([1, 2, 3, 4, 5]);
  expect(kinds(all.map(({ jump }) => jump))).toEqual([false, true]);
  expect(all.map(({ push }) => push)).toEqual(expect.arrayContaining([-1, 0, 1]));
  const ticks = scripts.flat();
  expect(share(ticks, (tick, index) => tick === ticks[index - 1])).toBeGreaterThan(0.8);
  const seen = [];
  const simulation = new Simulation(
    rolling(({ input }) => seen.push(input)),
    { players: 2 },
  );
  for (const tick of scripts[0]) simulation.step(tick);
  expect(seen).toEqual(scripts[0].map(([first]) => first));
});

test('inputs shrink to the least that matters, in few tries', () => {
  let tries = 0;
  const fails = (script) => {
    tries++;
    const first = script.findIndex(([, second]) => second?.push <= -0.5);
    return first >= 0 && script.slice(first + 20).some(([own]) => own?.gear >= 3);
  };
  const script = smallest(inputs(rolling(), { players: 2 }), fails);
  expect(script).toHaveLength(21);
  expect(kinds(script.flat().map(({ push, gear, jump }) => `${push} ${gear} ${jump}`))).toEqual([
    '-0.5 1 false',
    '0 1 false',
    '0 3 false',
  ]);
  expect(tries).toBeLessThan(300);
});

test('a command picks among what exists, and a refusal is an outcome', () => {
  const target = new World();
  const run = (command) => runCommand(target, command);
  expect(run({ op: 'removeBody', body: 0 }).refusal).toMatch(/nothing to take as its body/);
  expect([0, 1, 2].map(() => run({ op: 'createBody', options: { shape: cube() } }).result)).toEqual([1, 2, 3]);
  run({ op: 'save' });
  expect(run({ op: 'removeBody', body: 4 }).command).toEqual({ op: 'removeBody', body: 2 });
  expect(run({ op: 'setMass', body: 1, value: -1 })).toMatchObject({ command: { body: 3 }, refusal: /mass/ });
  const [bodyA, bodyB] = target.bodies();
  target.createJoint({ type: 'wheel', bodyA, bodyB, axis: [1, 0, 0] });
  expect(run({ op: 'setSteering', joint: 7, value: 0.5 }).refusal).toBeUndefined();
  run({ op: 'step', ticks: 3 });
  expect(target.tick).toBe(3);
  run({ op: 'restore', saved: 5, from: 'checkpoint' });
  expect([target.tick, target.bodies().length]).toEqual([0, 3]);
});

test.each([
  [() => number(2, 1), /max must be at least 2/],
  [() => number(0, 1, { log: true }), /min must be at least/],
  [() => shape({ types: ['cone'] }), /shape type must be one of/],
  [() => shape({ types: [] }), /at least one shape type/],
  [() => body({ mass: 5 }), /mass must be a fast-check arbitrary/],
  [() => world({ options: { tickRate: 1 } }), /tickRate/],
  [() => commands({ weights: { jump: 1 } }), /no option "jump"/],
  [() => commands({ weights: {} }), /at least one op/],
  [() => inputs({}), /game.name/],
  [() => runCommand(new World(), { op: 'constructor' }), /no command "constructor"/],
  [() => buildWorld({ options: {} }), /plan.bodies must be an array/],
])('%s is refused', (call, message) => {
  expect(call).toThrow(expect.objectContaining({ name: 'CairnError', message: expect.stringMatching(message) }));
});
