import { defineGame, diff, type Game, Recorder, Replay, Simulation, World } from 'cairn-physics';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { errorOf, playBots, rolling } from './support.js';

const BALL = { shape: { type: 'sphere', radius: 0.5 } } as const;

function gameWith(parts: Partial<Game>): Game {
  return defineGame({ name: 'test', setup: () => ({}), update() {}, ...parts });
}

describe('defineGame', () => {
  test.each([
    [{ name: '' }, 'game.name'],
    [{ version: Number.NaN }, 'game.version'],
    [{ setup: undefined }, 'game.setup'],
    [{ update: 3 }, 'game.update'],
    [{ inputs: {} }, '"inputs"'],
    [{ input: { steer: 'stick' } }, 'game.input.steer'],
    [{ input: { gear: { min: 3, max: 1 } } }, 'game.input.gear.max'],
  ])('refuses %j', (parts, field) => {
    expect(errorOf(() => gameWith(parts as never)).message).toContain(field);
  });
});

describe('game state', () => {
  const shared = { x: 1 };
  const cycle: Record<string, unknown> = {};
  cycle.self = cycle;

  test.each([
    ['undefined', { a: [{ b: undefined }] }, 'state.a[0].b'],
    ['NaN', { 'top score': Number.NaN }, 'state["top score"]'],
    ['a Map', { seen: new Map() }, 'state.seen'],
    ['a typed array', { grid: new Int32Array(2) }, 'state.grid'],
    ['a function', { toJSON: () => 1 }, 'state.toJSON'],
    ['a bigint', [1n], 'state[0]'],
    ['a hole', { list: new Array(2) }, 'state.list[0]'],
    ['a named property of an array', { list: Object.assign([], { size: 1 }) }, 'state.list'],
    ['a symbol key', { a: { [Symbol()]: 1 } }, 'state.a'],
    ['a shared object', { a: shared, b: shared }, 'state.b'],
    ['a cycle', cycle, 'state.self'],
    ['a handle', { ball: new World().createBody(BALL) }, 'state.ball'],
    ['deep nesting', JSON.parse('['.repeat(5000) + ']'.repeat(5000)), 'nested'],
    ['nothing', undefined, 'setup returned undefined'],
  ])('may not hold %s', (_, state, path) => {
    const error = errorOf(() => new Simulation(gameWith({ setup: () => state })));
    expect(error).toMatchObject({ code: 'invalid-state', message: expect.stringContaining(path) });
  });

  test('looks the same to update, restored or not', () => {
    const awkward = JSON.parse('{"z":-0,"__proto__":{"a":1},"2":"\\ud800","1":[1e-320,1e21],"constructor":null}');
    fc.assert(
      fc.property(fc.jsonValue(), (value) => {
        const seen: unknown[] = [];
        const game = gameWith({
          setup: () => ({ value: structuredClone(value) }),
          update(_, state) {
            seen.push(structuredClone(state), JSON.stringify(state));
            Object.assign(state as object, { zero: -0, bare: Object.create(null) });
          },
        });
        const [sim, twin] = [new Simulation(game), new Simulation(game)];
        sim.step();
        twin.restore(sim.snapshot());
        sim.step();
        twin.step();
        expect(seen.slice(4)).toStrictEqual(seen.slice(2, 4));
        expect(twin.snapshot()).toEqual(sim.snapshot());
        expect(JSON.stringify((twin.state as { value: unknown }).value)).toBe(JSON.stringify(value));
      }),
      { numRuns: 25, examples: [[awkward]] },
    );
  });

  test('is hashed with the order of its keys, and without the sign of zero', () => {
    const hashOf = (state: object): string => new Simulation(gameWith({ setup: () => state })).hash();
    expect(hashOf({ a: -0, b: 1 })).toBe(hashOf({ a: 0, b: 1 }));
    expect(hashOf({ b: 1, a: 0 })).not.toBe(hashOf({ a: 0, b: 1 }));
  });

  test('cannot be changed from outside', () => {
    let leaked = { list: [0] };
    const sim = new Simulation(gameWith({ setup: () => leaked, update: (_, state) => (leaked = state as never) }));
    sim.step();
    leaked.list.push(1);
    expect(() => (sim.state as typeof leaked).list.push(2)).toThrow(TypeError);
    sim.step();
    expect(sim.state).toEqual({ list: [0] });
  });

  test('shows in a diff by its path', () => {
    const [a, b] = [1, 2].map((score) => new Simulation(gameWith({ setup: () => ({ score }) })).snapshot());
    expect(diff(a, b)).toEqual([{ path: 'state.score', a: 1, b: 2 }]);
  });
});

test('config reaches setup as a frozen copy, which update may change once it is state', () => {
  const material = { friction: 1 };
  const config = { walls: [material, material], floor: { y: 0 } };
  const game = defineGame({
    name: 'level',
    setup(_, context: { config: typeof config }) {
      expect(context.config).toEqual(config);
      expect(Object.isFrozen(context.config.walls[0])).toBe(true);
      return context.config.floor;
    },
    update: (_, floor) => floor.y++,
  });
  const sim = new Simulation(game, { config });
  sim.step();
  expect([sim.state.y, config.floor.y, Object.isFrozen(material)]).toEqual([1, 0, false]);
  expect(errorOf(() => new Simulation(rolling, { config: { at: new Date() } })).message).toContain('config.at');
});

describe('inputs', () => {
  function received(inputs?: unknown[]): unknown {
    let seen: unknown;
    const game = gameWith({
      input: { steer: 'axis', fire: 'button', gear: { min: 1, max: 5 } },
      update: (_world, _state, given, { connected }) => (seen = { ...given[0], connected: connected[0] }),
    });
    new Simulation(game).step(inputs as never);
    return seen;
  }

  test.each([
    [1, 1],
    [-1, -1],
    [7, 1],
    [-0, 0],
    [-0.001, 0],
    [0.3, 38 / 128],
  ])('an axis at %d gives %d', (steer, expected) => {
    expect(received([{ steer }])).toHaveProperty('steer', expected);
  });

  test('are neutral where left out, and for an absent player', () => {
    const neutral = { steer: 0, fire: false, gear: 1 };
    expect(received()).toEqual({ ...neutral, connected: true });
    expect(received([{}])).toEqual({ ...neutral, connected: true });
    expect(received([null])).toEqual({ ...neutral, connected: false });
  });

  test.each([
    [[{ steer: Number.NaN }], 'inputs[0].steer'],
    [[{ fire: 1 }], 'inputs[0].fire'],
    [[{ gear: 6 }], 'inputs[0].gear'],
    [[{ gear: 1.5 }], 'inputs[0].gear'],
    [[{ stear: 1 }], '"stear"'],
    [[undefined], 'inputs[0]'],
    [[{}, {}], 'an array of 1'],
  ])('%j is refused', (inputs, field) => {
    expect(errorOf(() => received(inputs)).message).toContain(field);
  });
});

test('the world is read-only outside setup and update', () => {
  const sim = new Simulation(rolling);
  sim.step();
  const world = sim.world as World;
  const before = sim.hash();
  const changes = [
    () => world.step(),
    () => world.createBody(BALL),
    () => world.random.next(),
    () => world.restore(world.snapshot()),
    () => world.getBody(sim.state.balls[0])?.setVelocity([1, 0, 0]),
  ];
  for (const change of changes) expect(errorOf(change).code).toBe('read-only');
  expect(sim.hash()).toBe(before);
});

describe('a tick that fails', () => {
  type Fault = (world: World, state: Record<string, unknown>, sim: Simulation) => unknown;

  test.each<[string, Fault, string, string]>([
    ['an exception', () => JSON.parse('{'), 'game-error', 'JSON'],
    ['a bad state', (_, state) => (state.bad = Number.NaN), 'invalid-state', 'state.bad'],
    ['a step of the world', (world) => world.step(), 'game-error', 'threw'],
    ['a step of the simulation', (_world, _state, sim) => sim.step(), 'game-error', 'during'],
    ['a promise', () => Promise.reject(new Error('late')), 'game-error', 'async'],
  ])('by %s is named, and leaves no trace', (_, fault, code, cause) => {
    const game = defineGame({
      name: 'faulty',
      input: { fail: 'button' },
      setup: (): Record<string, unknown> => ({}),
      update(world, state, [{ fail }]) {
        state.last = world.createBody({ ...BALL, position: [2 * world.tick, world.random.next(), 0] }).id;
        return fail ? fault(world, state, sim) : undefined;
      },
    });
    const sim: Simulation = new Simulation(game);
    const recorder = new Recorder(sim);
    sim.step();
    sim.step();
    const before = sim.snapshot();
    const error = errorOf(() => sim.step([{ fail: true }]));
    expect(error.code).toBe(code);
    expect(error.message).toContain('Tick 3 failed');
    expect(error.message).toContain(cause);
    expect(sim.snapshot()).toEqual(before);
    sim.step();
    const replay = Replay.parse(recorder.toBytes());
    expect([replay.ticks, replay.restores, replay.verify().ok, replay.verify({ game }).ok]).toEqual([3, 0, true, true]);
  });
});

describe('restore', () => {
  test('from a snapshot or a reused checkpoint repeats the run', () => {
    const sim = new Simulation(rolling, { seed: 'a', players: 2 });
    const old = sim.checkpoint();
    playBots(sim, 20);
    const [bytes, mark] = [sim.snapshot(), sim.checkpoint(old)];
    playBots(sim, 20);
    const expected = sim.snapshot();
    const other = new Simulation(rolling, { seed: 'b', players: 2 });
    for (const [target, saved] of [
      [sim, mark],
      [sim, bytes],
      [other, bytes],
    ] as const) {
      target.restore(saved);
      playBots(target, 20);
      expect(target.snapshot()).toEqual(expected);
    }
  });

  test('refuses what is not of this match, and changes nothing', () => {
    const sim = new Simulation(rolling);
    sim.step();
    const before = sim.snapshot();
    const codeOf = (saved: unknown): string => errorOf(() => sim.restore(saved as never)).code;
    expect(codeOf(new World().snapshot())).toBe('other-game');
    expect(codeOf(new Simulation({ ...rolling, version: 2 }).snapshot())).toBe('other-game');
    expect(codeOf(new Simulation(rolling, { players: 2 }).checkpoint())).toBe('other-game');
    expect(codeOf(before.subarray(0, -1))).toBe('invalid-snapshot');
    expect(codeOf(sim.world.checkpoint())).toBe('invalid-argument');
    expect(sim.snapshot()).toEqual(before);
  });
});
