// @module-tag slow
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { math } from 'cairn-physics';
import { syncTest } from 'cairn-physics/testing';
import { Quaternion, Vector3 } from 'three';
import { describe, expect, test, vi } from 'vitest';
import { cairnIn } from '../cli/run.js';
import { scratchFolder } from '../node/scratch.js';
import { ball } from '../support/scenes.js';
import { rolling } from './games.js';

const SHORT = { ticks: 100, seed: 'a' };

/** The line of this file at a `file:line:column`. */
function sourceAt(place: string): string {
  const [file, line] = place.split(':');
  expect(file).toBe(join('test', 'testing', 'sync-test.test.ts'));
  return readFileSync(file, 'utf8').split('\n')[Number(line) - 1];
}

test('a sound game passes, though it makes and removes bodies, draws numbers and uses exact math', () => {
  let updates = 0;
  const game = rolling(({ world, state, input }) => {
    updates++;
    if (input.jump) world.createBody({ shape: ball(0.1), position: [world.random.int(-9, 9), 3, 0] });
    if (world.bodies().length > 6) world.removeBody(world.bodies()[2]);
    state.score += Math.round(Math.sqrt(2 + math.sin(world.tick))) + new Date(0).getTime();
  });
  const message = '100 ticks stay in sync, with no unsafe call.';
  expect(syncTest(game, { ...SHORT, players: 2 })).toEqual({ ok: true, ticks: 100, calls: [], desync: null, message });
  // Straight, guessed, reloaded, and twice after each rewind but the first.
  expect(updates).toBe(5 * 100 - 1);
});

describe('state kept outside `state` is caught:', () => {
  function expectCaught(game, desync, options = {}) {
    const result = syncTest(game, { ...SHORT, ...options });
    expect(result).toMatchObject({ ok: false, calls: [], desync });
    expect(result.message).toContain('The game keeps something outside the world and its state');
    return result;
  }

  test('a counter, with the field that it reaches', () => {
    let count = 0;
    const game = rolling(({ state }) => (state.score = ++count));
    const { message } = expectCaught(game, { tick: 1, differences: [{ path: 'state.score', a: 1, b: 102 }] });
    expect(message).toContain('state.score: 1 at first, 102 the next time');
  });

  test('a timer that setup resets, with the body that it moves', () => {
    let timer = 0;
    const game = rolling(
      ({ body }) => ++timer === 41 && body.applyImpulse([0, 4, 0]),
      () => (timer = 0),
    );
    const { desync } = expectCaught(game, { cause: 'commands' });
    expect(desync.differences.map(({ path }) => path)).toContain('bodies[2].velocity.y');
  });

  test('the last input, kept to see a press', () => {
    let wasDown = false;
    const game = rolling(({ state, input }) => {
      if (input.jump && !wasDown) state.score++;
      wasDown = input.jump;
    });
    expectCaught(game, { cause: 'state' });
  });

  test('a latch, which running the same tick twice does not show', () => {
    const open = new WeakSet();
    const game = rolling(({ world, state }) => {
      if (world.tick === 10) open.add(world);
      if (open.has(world)) state.score++;
    });
    expectCaught(game, { tick: 10, twin: 'rewound' });
  });

  test('what only a wrong guess leaves behind', () => {
    const jumpers = new WeakSet();
    const game = rolling(({ world, state, input }) => {
      if (input.jump) jumpers.add(world);
      state.score = Number(jumpers.has(world));
    });
    expectCaught(game, { twin: 'rewound' }, { ticks: 300, inputs: () => [{}] });
  });

  test('what a player who joins late would lack', () => {
    const notes = new WeakMap();
    const game = rolling(({ world, state }) => {
      if (world.tick === 5) notes.set(world, 7);
      if (world.tick === 70) state.score = notes.get(world) ?? 0;
    });
    expect(expectCaught(game, { tick: 71, twin: 'reloaded' }).ticks).toBe(70);
  });

  test('a body held in a variable', () => {
    let held = null;
    const game = rolling(
      ({ world }) => world.tick === 7 && held.applyImpulse([0, 1, 0]),
      ({ body }) => (held = body),
    );
    expectCaught(game, { tick: 8, cause: 'error' });
  });

  test('a setup that differs each time', () => {
    let tag = 0;
    const game = rolling(undefined, ({ body }) => body.setTag(++tag));
    const { desync } = expectCaught(game, { tick: 0, twin: 'again' });
    expect(desync.differences).toEqual([{ path: 'bodies[2].tag', a: 1, b: 2 }]);
  });
});

describe('unsafe calls', () => {
  test.each([
    ['Math.random', () => Math.random()],
    ['Date.now', () => Date.now()],
    ['Date', () => new Date()],
    ['performance.now', () => performance.now()],
    ['process.hrtime.bigint', () => process.hrtime.bigint()],
    ['crypto.randomUUID', () => crypto.randomUUID()],
    ['Math.sin', () => [1, 2].map(Math.sin)],
    ['Math.hypot', () => Math.hypot(1, 2)],
    ['String.prototype.localeCompare', () => 'a'.localeCompare('b')],
  ])('%s is named with its place and first tick, even where it has no effect', (name, call) => {
    const game = rolling(({ world }) => world.tick >= 4 && call());
    const { ok, calls, desync, message } = syncTest(game, { ticks: 8 });
    expect({ ok, calls, desync }).toMatchObject({
      ok: false,
      calls: [{ name, during: 'update', tick: 5 }],
      desync: null,
    });
    expect(sourceAt(calls[0].place)).toContain(`['${name}', () =>`);
    expect(message).toContain(`${name} is called at ${calls[0].place}, first in tick 5.`);
    expect(syncTest(game, { ticks: 8, allow: [name] }).ok).toBe(true);
  });

  test('each place is named once, and a random number shows as a desync too', () => {
    const game = rolling(
      ({ state }) => (state.score = Math.random() + Math.cos(1) + Math.cos(2)),
      ({ body }) => body.setMass(Math.exp(1)),
    );
    const { calls, desync } = syncTest(game, { ticks: 5 });
    const names = ['setup Math.exp', 'update Math.random', 'update Math.cos', 'update Math.cos'];
    expect(calls.map(({ during, name }) => `${during} ${name}`)).toEqual(names);
    expect(desync).toMatchObject({ tick: 1, cause: 'state' });
  });

  test("one made by a library is traced to the game's line", () => {
    const game = rolling(({ body }) => body.setRotation(new Quaternion().setFromAxisAngle(new Vector3(0, 1, 0), 1)));
    const { calls } = syncTest(game, { ticks: 2 });
    expect(calls.map(({ name }) => name)).toEqual(['Math.sin', 'Math.cos']);
    expect(sourceAt(calls[0].place)).toContain('setFromAxisAngle');
    expect(calls[0].message).toMatch(/through .*three/);
  });

  test("the clock behind a console, and the test's own calls, are not the game's", async () => {
    const { Console } = await import('node:console');
    const write = vi.fn(() => Date.now());
    const log = new Console({ stdout: { write }, ignoreErrors: false });
    const game = rolling(() => log.log('tick'));
    expect(syncTest(game, { ticks: 3, inputs: (tick) => [{ push: Math.sin(tick) }] }).ok).toBe(true);
    expect(write).toHaveBeenCalled();
  });
});

test("a game that throws is an error, and the host's functions are put back", () => {
  const hosts = () => [Math.sin, Date, Date.now, performance.now, process.hrtime.bigint, Error.prepareStackTrace];
  const before = hosts();
  const game = rolling(({ world }) => world.tick === 3 && world.getBody(Math.ceil(Math.exp(5))).id);
  expect(() => syncTest(game)).toThrow(/^Tick 4 failed/);
  for (const [index, host] of hosts().entries()) expect(host).toBe(before[index]);
  expect(Object.hasOwn(performance, 'now')).toBe(false);
});

test.each([
  [{ ticks: 0 }, /ticks must be from 1 to/],
  [{ tick: 5 }, /no option "tick"/],
  [{ inputs: [] }, /inputs must be a function/],
  [{ inputs: () => [{ fly: true }] }, /no control "fly"/],
  [{ allow: ['Math.sine'] }, /allow must be one of/],
  [null, /options must be an object/],
])('the options %j are refused', (options, message) => {
  expect(() => syncTest(rolling(), options)).toThrow(message);
});

describe('cairn synctest', () => {
  const folder = scratchFolder();
  const cairn = cairnIn(folder);

  test('passes a built-in scene', () => {
    const stdout = '5 ticks stay in sync, with no unsafe call.\n';
    expect(cairn('synctest ragdolls --ticks 5')).toMatchObject({ status: 0, stdout, stderr: '' });
  });

  test('names the lines of a TypeScript module, with what it computes or keeps as it loads', () => {
    const lines = [
      'interface State { x: number }',
      'const { cos } = Math;',
      'const SLOPE: number = Math.tan(0.3);',
      "export default { name: 'planted', setup: (): State => ({ x: 0 }),",
      '  update(_: unknown, state: State) { state.x += cos(SLOPE); } };',
    ];
    writeFileSync(join(folder, 'package.json'), '{ "type": "module" }');
    writeFileSync(join(folder, 'game.ts'), lines.join('\n'));
    const { status, stdout } = cairn('synctest game.ts --ticks 3 --json');
    expect(status).toBe(1);
    expect(JSON.parse(stdout).calls).toMatchObject([
      { name: 'Math.tan', place: expect.stringMatching(/^game\.ts:3:/), during: 'load' },
      { name: 'Math.cos', place: expect.stringMatching(/^game\.ts:5:/), during: 'update' },
    ]);
  });

  test('names the file and line of a CommonJS one', () => {
    writeFileSync(join(folder, 'package.json'), '{}');
    const game = "export default { name: 'old', setup: (): Size => Math.log(2), update() {} };";
    writeFileSync(join(folder, 'old.ts'), `type Size = number;\n\n${game}`);
    expect(cairn('synctest old.ts --ticks 1').stdout).toMatch(/^Math\.log is called at old\.ts:3:\d+, in setup/);
  });

  test('prints a desync as text, and takes the players and config', () => {
    const update = 'update(_, state) { state.text += ++count; }';
    const setup = 'setup: (_, { players, config }) => ({ text: config.text + players })';
    writeFileSync(join(folder, 'count.mjs'), `let count = 0; export default { name: 'count', ${setup}, ${update} };`);
    writeFileSync(join(folder, 'level.json'), '{ "text": "\\u009b" }');
    const { status, stdout } = cairn('synctest count.mjs --ticks 3 --players 2 --config level.json');
    expect(status).toBe(1);
    expect(stdout).toContain('\n  state.text: "\\u009b21" at first, "\\u009b25" the next time\n');
  });
});
