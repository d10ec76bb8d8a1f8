import { type Game, Recorder, Replay, Simulation, World } from 'cairn-physics';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { edited, errorOf, type Line, linesOf, recordRolling, rolling } from './support.js';

const bytes = recordRolling(40);
const ZEROS = '0'.repeat(16);

/** Adds to the last number that a command holds. */
function nudge(holder: Line, amount: number): void {
  const key = Object.keys(holder).findLast((name) => typeof holder[name] !== 'string') as string;
  if (typeof holder[key] === 'object') nudge(holder[key], amount);
  else holder[key] += amount;
}

test('a recording is a header, a line for each tick and a closing line', () => {
  const lines = linesOf(bytes);
  expect(lines).toHaveLength(42);
  expect(lines[0]).toMatchObject({ cairn: 'replay', formatVersion: 2, start: 0, game: { players: 2, seed: 'a' } });
  expect(Object.keys(lines[7])).toEqual(['tick', 'commands', 'inputs', 'hash', 'stateHash']);
  expect(lines[41]).toMatchObject({ end: 40, hash: lines[40].hash });
  expect(recordRolling(40)).toEqual(bytes);
});

describe.each([
  ['without the game', undefined],
  ['with the game', rolling as Game],
])('%s', (_, game) => {
  test('a true replay is ok', () => {
    const progress: number[] = [];
    const result = Replay.parse(bytes).verify({ game, checked: true, onProgress: (ticks) => progress.push(ticks) });
    expect(result).toMatchObject({ ok: true, status: 'ok', ticks: 40, cutShort: false });
    expect([result.tick, progress.length, progress.at(-1)]).toEqual([undefined, 40, 40]);
  });

  test.each<[string, (line: Line) => unknown]>([
    ['a changed hash', (line) => (line.hash = ZEROS)],
    ['a malformed hash', (line) => (line.hash = 7)],
    ['no hash', (line) => delete line.hash],
    ['a changed call', (line) => nudge(line.commands[0], 1)],
    ['a call changed by less than the grid', (line) => nudge(line.commands[0], 1e-13)],
    ['a call to no body', (line) => (line.commands[0].body = 999)],
    ['an unknown call', (line) => (line.commands[0].op = 'constructor')],
    ['a call that is null', (line) => (line.commands[0] = null)],
    ['a removed call', (line) => line.commands.pop()],
    ['an added call', (line) => line.commands.push(line.commands[0])],
    ['calls that are no list', (line) => (line.commands = 'none')],
  ])('%s diverges at its tick', (_, edit) => {
    for (const tick of [1, 23, 40]) {
      const result = edited(bytes, (lines) => edit(lines[tick])).verify({ game });
      expect(result).toMatchObject({ ok: false, status: 'diverged', tick, ticks: tick - 1 });
    }
  });

  test('the hashes of the header and the closing line are checked', () => {
    expect(edited(bytes, (lines) => (lines[0].hash = ZEROS)).verify({ game }).tick).toBe(0);
    expect(edited(bytes, (lines) => (lines[41].hash = ZEROS)).verify({ game }).tick).toBe(40);
  });

  test('another revision is no desync, and names the release that reproduces it', () => {
    const replay = edited(bytes, (lines) => {
      Object.assign(lines[0], { simulationRevision: 9999, packageVersion: '9.1.0' });
      lines[3].hash = ZEROS;
    });
    const message = expect.stringContaining('cairn-physics@9.1.0');
    expect(replay.verify({ game })).toMatchObject({ ok: false, status: 'other-revision', message });
    expect([replay.ticks, replay.seek(0).tick]).toEqual([40, 0]);
    expect(errorOf(() => replay.seek(5)).code).toBe('unsupported-version');
  });
});

describe('only the game finds', () => {
  test.each<[string, (line: Line) => unknown, string]>([
    ['a changed axis', ({ inputs }) => (inputs[1].push = inputs[1].push === 1 ? -1 : 1), 'commands'],
    ['an axis changed by less than a step', ({ inputs }) => (inputs[1].push += 1e-6), 'inputs'],
    ['a changed input with no effect', ({ inputs }) => (inputs[0].horn ^= 1), 'state'],
    ['an invalid input', ({ inputs }) => (inputs[0].jump = 'yes'), 'error'],
    ['no inputs', (line) => delete line.inputs, 'error'],
    ['a changed state hash', (line) => (line.stateHash = ZEROS), 'state'],
  ])('%s', (_, edit, cause) => {
    const replay = edited(bytes, (lines) => edit(lines[23]));
    expect(replay.verify({ game: rolling })).toMatchObject({ status: 'diverged', tick: 23, cause });
    expect(replay.verify().ok).toBe(true);
  });

  test('a player made absent', () => {
    const idle: Game = { name: 'idle', setup: () => ({}), update() {} };
    const sim = new Simulation(idle, { players: 2 });
    const recorder = new Recorder(sim);
    sim.step([{}, null]);
    sim.step();
    expect(Replay.parse(recorder.toBytes()).verify({ game: idle }).ok).toBe(true);
    expect(edited(recorder.toBytes(), (lines) => (lines[2].inputs[1] = null)).verify({ game: idle }).tick).toBe(2);
  });

  test('a change to its own code', () => {
    const verify = (changes: Partial<typeof rolling>): unknown =>
      Replay.parse(bytes).verify({ game: { ...rolling, ...changes } });
    const atTick9 = (change: (state: { jumps: number }) => unknown): Partial<typeof rolling> => ({
      update(world, state, inputs, context) {
        rolling.update(world, state, inputs, context);
        if (world.tick === 8) change(state);
      },
    });
    expect(verify(atTick9((state) => state.jumps++))).toMatchObject({ tick: 9, cause: 'state' });
    expect(verify(atTick9(() => JSON.parse('{')))).toMatchObject({ tick: 9, cause: 'error' });
    expect(verify({ world: { gravity: [0, -1, 0] } })).toMatchObject({ tick: 0, cause: 'world' });
  });
});

test('another game, version or set of controls is no desync', () => {
  const others = [{ name: 'other' }, { version: 2 }, { input: { push: 'axis' } }];
  for (const changes of others) {
    const game = { ...rolling, ...changes } as Game;
    expect(Replay.parse(bytes).verify({ game })).toMatchObject({ ok: false, status: 'other-game' });
    expect(errorOf(() => Replay.parse(bytes).seek(1, { game })).code).toBe('other-game');
  }
  expect(Replay.parse(new Recorder(new World()).toBytes()).verify({ game: rolling }).status).toBe('other-game');
});

test('verifying holds no handle of a removed body, which a weak reference would keep until the last tick', () => {
  let made = 0;
  class CountedWeakRef extends WeakRef<object> {
    readonly number = ++made;
  }
  vi.stubGlobal('WeakRef', CountedWeakRef);
  onTestFinished(() => vi.unstubAllGlobals());
  const game = {
    name: 'bullets',
    setup: () => ({}),
    update(world) {
      for (let count = 0; count < 100; count++) world.removeBody(world.createBody({ type: 'static' }));
    },
  };
  const sim = new Simulation(game);
  const recorder = new Recorder(sim);
  for (let tick = 0; tick < 12; tick++) sim.step();
  const inPlay = made;
  expect(Replay.parse(recorder.toBytes()).verify({ game }).ok).toBe(true);
  expect([inPlay > 1000, made - inPlay]).toEqual([true, 0]);
});
