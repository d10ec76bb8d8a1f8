import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { defineGame, Recorder, Replay, Simulation, World } from 'cairn-physics';
import { readReplay, recordToFile } from 'cairn-physics/node';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { TickPacker } from '../../src/replay/encoding/packed-ticks.js';
import { scratchFolder } from '../node/scratch.js';
import { cars, sticks } from './cars.js';
import { edited, errorOf, linesOf, playBots, rolling } from './support.js';

const folder = scratchFolder();

function record(ticks: number, options = {}): { sim: Simulation; recorder: Recorder } {
  const sim = new Simulation(rolling, { players: 2 });
  const recorder = new Recorder(sim, options);
  playBots(sim, ticks);
  return { sim, recorder };
}

test.each(['smooth', 'random'] as const)(
  'a minute of four cars with %s sticks takes under 100 kB',
  { tags: ['slow'] },
  (kind) => {
    const sim = new Simulation(cars, { players: 4 });
    const recorder = new Recorder(sim);
    const nextInputs = sticks(kind, 4);
    while (sim.tick < 3600) sim.step(nextInputs());
    const bytes = recorder.toBytes({ calls: false });
    expect(bytes.length).toBeLessThan(100_000);
    const replay = Replay.parse(bytes);
    expect(replay.keyframes).toBeGreaterThan(0);
    expect(replay.verify({ game: cars })).toMatchObject({ ok: true, ticks: 3600, fromSetup: true });
    expect(replay.seek(3600, { game: cars }).hash()).toBe(sim.hash());
  },
);

test('each tick has its inputs and its whole world hash', () => {
  const { recorder } = record(40);
  const ticksOf = (calls: boolean) =>
    [...Replay.parse(recorder.toBytes({ calls })).entries()].map(({ tick, hash, inputs }) => ({ tick, hash, inputs }));
  expect(ticksOf(false)).toEqual(ticksOf(true));
  expect(linesOf(recorder.toBytes({ calls: false })).some((line) => 'commands' in line)).toBe(false);
});

test.each([
  ['world', (world) => world.setGravity([0, -1, 0])],
  ['state', (_, state) => state.jumps++],
])('a game whose %s differs is caught at that tick', (cause, change) => {
  const update = (world, state, inputs, context) => {
    rolling.update(world, state, inputs, context);
    if (world.tick === 16) change(world, state);
  };
  const replay = Replay.parse(record(30).recorder.toBytes({ calls: false }));
  expect(replay.verify({ game: { ...rolling, update } })).toMatchObject({ status: 'diverged', tick: 17, cause });
});

test('without its game it is refused, and the refusal names the game', () => {
  const replay = Replay.parse(record(5).recorder.toBytes({ calls: false }));
  const message = expect.stringMatching(/needs its game, "rolling"/);
  expect(replay.header.calls).toBe(false);
  expect(replay.verify()).toMatchObject({ ok: false, status: 'other-game', ticks: 0, message });
  for (const use of [() => replay.seek(0), () => replay.seek(3), () => replay.play()])
    expect(errorOf(use)).toMatchObject({ code: 'other-game', message });
});

test('a bare world is refused, as its calls would be lost', () => {
  const path = join(folder, 'bare.cairn');
  for (const world of [new World(), new Simulation(rolling).world]) {
    const uses = [
      () => new Recorder(world, { calls: false }),
      () => new Recorder(world).toBytes({ calls: false }),
      () => recordToFile(world, path, { calls: false }),
    ];
    for (const use of uses) expect(errorOf(use).message).toContain('needs the recorder of a Simulation');
  }
  expect(() => readFileSync(path)).toThrow('ENOENT');
  expect(errorOf(() => record(1, { calls: false }).recorder.toBytes({ calls: true })).message).toContain('holds none');
  expect(errorOf(() => record(1, { calls: 0 })).message).toContain('calls');
});

/** It makes a new hull at each tick, and removes that of three ticks before. */
const quarrying = defineGame({
  name: 'quarrying',
  input: { size: { min: 1, max: 9 } },
  setup: () => ({ rocks: [] as number[] }),
  update(world, { rocks }, [{ size }]) {
    const points = [0, 0, 0, size, 0, 0, 0, 1, 0, 0, 0, 1 + world.random.next()];
    rocks.push(world.createBody({ shape: { type: 'hull', points }, position: [20 * world.tick, 0, 0] }).id);
    if (rocks.length > 3) world.removeBody(world.getBody(rocks.shift() as number) as never);
  },
});

test.each([undefined, 7])(
  'restores are kept, and a file has what toBytes gives (keyframeInterval: %s)',
  (keyframeInterval) => {
    const path = join(folder, `restores ${keyframeInterval}.cairn`);
    const sim = new Simulation(quarrying);
    const whole = new Recorder(sim, { keyframeInterval });
    const light = new Recorder(sim, { keyframeInterval, calls: false });
    const toFile = recordToFile(sim, path, { keyframeInterval, calls: false });
    for (let round = 1; round <= 4; round++) {
      for (let tick = 0; tick < 6; tick++) sim.step([{ size: round }]);
      const mark = sim.checkpoint();
      for (let tick = 0; tick < 3; tick++) sim.step([tick === 1 ? null : { size: 9 }]);
      sim.restore(mark);
    }
    toFile.stop();
    const replays = [Replay.parse(whole.toBytes({ calls: false })), Replay.parse(light.toBytes()), readReplay(path)];
    for (const replay of replays) {
      expect(replay).toMatchObject({ restores: 4, keyframes: keyframeInterval ? 6 : 0 });
      expect(replay.verify({ game: quarrying })).toMatchObject({ ok: true, ticks: 36, fromSetup: true });
      expect(replay.seek(24, { game: quarrying }).snapshot()).toEqual(sim.snapshot());
    }
    // Only the three hulls of the one stored state are needed.
    const shapes = linesOf(whole.toBytes({ calls: false })).flatMap(({ define = [] }) =>
      define.filter(([name]) => /^shape/.test(name)),
    );
    if (!keyframeInterval) expect(shapes).toHaveLength(3);
  },
);

test('any inputs are packed and unpacked exactly', () => {
  const schema = {
    a: 'axis',
    b: 'button',
    fixed: { min: 4, max: 4 },
    wide: { min: -(2 ** 31), max: 2 ** 31 - 1 },
  } as const;
  const input = fc.record({
    a: fc.integer({ min: -128, max: 128 }).map((steps) => steps / 128),
    b: fc.boolean(),
    fixed: fc.constant(4),
    wide: fc.oneof(fc.integer(), fc.nat(3)),
  });
  fc.assert(
    fc.property(fc.array(fc.array(fc.option(input), { minLength: 5, maxLength: 5 })), (ticks) => {
      const [writer, reader] = [new TickPacker(schema, 5), new TickPacker(schema, 5)];
      for (const inputs of ticks) {
        const packed = writer.pack(inputs, { hash: '00ff456789abcdef', stateHash: '0a0b000000000000' });
        expect(reader.unpack(packed)).toEqual({ inputs, hash: '00ff456789abcdef', stateHash: '0a0b' });
      }
    }),
  );
});

test.each([
  ['packed must be', (lines) => (lines[2].packed = lines[2].packed.slice(0, 12))],
  ['packed must be', (lines) => (lines[2].packed = 'A'.repeat(400))],
  ['packed must be', (lines) => (lines[2] = { tick: 2, inputs: [null, null] })],
  ['tick must be 1', ([header]) => delete header.calls],
  ['calls must be', ([header]) => (header.game = null)],
])('a damaged one is refused with %j', (cause, edit) => {
  const error = errorOf(() => edited(record(5).recorder.toBytes({ calls: false }), edit));
  expect(error).toMatchObject({ code: 'invalid-replay', message: expect.stringContaining(cause) });
});
