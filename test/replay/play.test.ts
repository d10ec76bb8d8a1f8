import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Recorder, Replay, Simulation, World } from 'cairn-physics';
import { readReplay } from 'cairn-physics/node';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { scratchFolder } from '../node/scratch.js';
import { edited, errorOf, rolling as game, linesOf, playBots, recordRolling } from './support.js';

const folder = scratchFolder();
const seenIn = (sim, inputs) => ({ tick: sim.tick, hash: sim.world.hash(), events: sim.world.events, inputs });
const inputsOf = (count: number) => [{ horn: count % 4, jump: count % 3 === 0, push: (count % 128) / 128 }, null];

function playOut(playback) {
  const seen = [seenIn(playback, playback.inputs)];
  while (playback.step()) seen.push(seenIn(playback, playback.inputs));
  return seen;
}

test.each([undefined, 0, 7, 10, 11, 25])(
  'from tick %s it shows each tick as it was played, with its inputs',
  (from) => {
    const sim = new Simulation(game, { players: 2 });
    const recorder = new Recorder(sim, { keyframeInterval: 10 });
    const live = [seenIn(sim, [])];
    while (sim.tick < 25) {
      const inputs = inputsOf(sim.tick);
      sim.step(inputs);
      live.push(seenIn(sim, inputs));
    }
    const replay = Replay.parse(recorder.toBytes());
    const [bare, through] = [replay.play({ from }), replay.play({ from, game })];
    for (const playback of [bare, through]) {
      const { world } = playback;
      expect(playOut(playback)).toEqual(live.slice(from));
      expect([playback.step(), playback.tick, playback.world === world]).toEqual([false, 25, true]);
    }
    expect([bare.simulation, through.simulation.state]).toEqual([undefined, sim.state]);
  },
);

test('each tick runs the game once, from the last keyframe on', () => {
  const sim = new Simulation(game, { players: 2 });
  const recorder = new Recorder(sim, { keyframeInterval: 10 });
  playBots(sim, 40);
  const updated: number[] = [];
  const update = (world, ...rest) => {
    updated.push(world.tick);
    game.update(world, ...rest);
  };
  playOut(Replay.parse(recorder.toBytes()).play({ game: { ...game, update }, from: 33 }));
  expect(updated).toEqual([30, 31, 32, 33, 34, 35, 36, 37, 38, 39]);
});

test('after any rollbacks it shows the ticks that lasted, and their inputs', () => {
  let restores = 0;
  const moves = fc.array(fc.tuple(fc.integer({ min: 1, max: 6 }), fc.nat(5)), { minLength: 1, maxLength: 10 });
  const property = fc.property(moves, fc.nat(), (moves, start) => {
    const sim = new Simulation(game, { players: 2 });
    const recorder = new Recorder(sim, { keyframeInterval: 4 });
    const lasting = [{ seen: seenIn(sim, []), saved: sim.checkpoint() }];
    let count = 0;
    for (const [steps, back] of moves) {
      for (let step = 0; step < steps; step++) {
        const inputs = inputsOf(++count);
        sim.step(inputs);
        lasting.push({ seen: seenIn(sim, inputs), saved: sim.checkpoint() });
      }
      lasting.length = Math.max(1, lasting.length - back);
      if (back > 0) sim.restore(lasting[lasting.length - 1].saved);
    }
    const replay = Replay.parse(recorder.toBytes());
    restores += replay.restores;
    const from = start % lasting.length;
    const expected = lasting.slice(from).map(({ seen }) => seen);
    expect(playOut(replay.play({ from }))).toEqual(expected);
    expect(playOut(replay.play({ from, game }))).toEqual(expected);
  });
  fc.assert(property, { numRuns: 30, seed: 1 });
  expect(restores).toBeGreaterThan(50);
});

test('it follows a restore of a state from elsewhere, before the start or past the end', () => {
  const at = (tick: number) => {
    const world = new World();
    while (world.tick < tick) world.step();
    return world;
  };
  const world = at(5);
  const recorder = new Recorder(world);
  for (const tick of [2, 9]) {
    world.step();
    world.restore(at(tick).snapshot());
  }
  world.step();
  const seen = playOut(Replay.parse(recorder.toBytes()).play());
  expect(seen.map(({ tick, inputs }) => [tick, inputs])).toEqual([2, 3, 9, 10].map((tick) => [tick, []]));
});

test('it refuses what seek refuses, and a replay of another revision', () => {
  const replay = Replay.parse(recordRolling(5));
  expect(errorOf(() => replay.play({ from: 6 })).message).toBe('from must be from 0 to 5, but is 6.');
  expect(errorOf(() => replay.play({ from: 0.5 })).message).toContain('from must be');
  expect(errorOf(() => replay.play({ form: 1 })).code).toBe('unknown-option');
  expect(errorOf(() => replay.play({ game: { ...game, version: 2 } })).code).toBe('other-game');
  const later = edited(recordRolling(5), ([header]) => header.simulationRevision++);
  expect(errorOf(() => later.play()).code).toBe('unsupported-version');
});

test('it never goes on with a tick left out, or from a state that is not its own', () => {
  const broken = edited(recordRolling(5), (lines) => (lines[2].inputs = 'none'));
  const failing = broken.play({ game, from: 1 });
  const error = errorOf(() => failing.step());
  expect([errorOf(() => failing.step()), failing.tick]).toEqual([error, 1]);
  expect(errorOf(() => broken.play({ from: 2 }).inputs).message).toContain('at line 3');

  const moved = Replay.parse(recordRolling(5)).play({ game });
  moved.simulation.step();
  expect(errorOf(() => moved.step()).code).toBe('invalid-state');
});

test.runIf(process.platform === 'linux')('one that is dropped leaves no file open', () => {
  const path = join(folder, 'match.cairn');
  const bytes = recordRolling(5);
  writeFileSync(path, bytes);
  const openFiles = () => readdirSync('/proc/self/fd').length;
  const before = openFiles();
  const playback = readReplay(path).play({ from: 2 });
  playback.step();
  expect([playback.world.hash(), openFiles()]).toEqual([linesOf(bytes)[3].hash, before]);
});
