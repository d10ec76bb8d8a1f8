import { type Game, Recorder, Replay, Simulation, World } from 'cairn-physics';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { edited, errorOf, linesOf, playBots, rolling } from './support.js';

function record(ticks: number, keyframeInterval?: number, game: typeof rolling = rolling): Uint8Array {
  const sim = new Simulation(game, { players: 2 });
  const recorder = new Recorder(sim, { keyframeInterval });
  playBots(sim, ticks);
  return recorder.toBytes();
}

function changedAt(tick: number, change: (world: World, state: { jumps: number }) => unknown): typeof rolling {
  return {
    ...rolling,
    update(world, state, inputs, context) {
      rolling.update(world, state, inputs, context);
      if (world.tick === tick - 1) change(world, state);
    },
  };
}

const keyframeTicks = (bytes: Uint8Array) => linesOf(bytes).flatMap((line) => (line.keyframe ? [line.tick] : []));
const bytes = record(45, 10);

test('keyframes come at the interval given, every 600 ticks by default, and never at 0', () => {
  expect([keyframeTicks(bytes), Replay.parse(bytes).keyframes]).toEqual([[10, 20, 30, 40], 4]);
  expect([keyframeTicks(record(601)), keyframeTicks(record(601, 0))]).toEqual([[600], []]);
  expect(errorOf(() => record(1, 1.5)).message).toContain('keyframeInterval');
});

test('by default, one that takes over 1 KiB a tick puts off the next', { tags: ['slow'] }, () => {
  const world = new World();
  const recorder = new Recorder(world);
  for (let count = 0; count < 8000; count++) {
    const [x, y, z] = [1, 2, 3].map(() => 9999 * world.random.next());
    world.createBody({
      type: 'static',
      shape: { type: 'sphere', radius: 1 },
      position: [x, y, z],
      rotation: [z, x, y, 1],
    });
  }
  for (let tick = 0; tick < 3000; tick++) world.step();
  const recorded = recorder.toBytes();
  const pages = linesOf(recorded)
    .slice(1)
    .flatMap(({ define = [] }) => define);
  expect(Math.ceil(pages.flat().join('').length / (600 * 1024))).toBe(3);
  // The second finds the world at rest, and is small.
  expect(keyframeTicks(recorded)).toEqual([600, 1800, 2400, 3000]);
});

describe('seek', () => {
  test('runs only the ticks since the last keyframe', () => {
    let updates = 0;
    const counting: Game = { ...rolling, update: (...given) => void [updates++, (rolling as Game).update(...given)] };
    const plain = Replay.parse(record(45, 0));
    for (const [tick, steps] of [
      [9, 9],
      [30, 0],
      [43, 3],
    ]) {
      updates = 0;
      const sim = Replay.parse(bytes).seek(tick, { game: counting });
      expect([updates, sim.snapshot()]).toEqual([steps, plain.seek(tick, { game: rolling }).snapshot()]);
      expect(Replay.parse(bytes).seek(tick).hash()).toBe(sim.world.hash());
    }
  });

  test('reaches the keyframes of another revision, and no other tick', () => {
    const replay = edited(bytes, ([header]) => header.simulationRevision++);
    expect([replay.seek(20).tick, errorOf(() => replay.seek(21)).code]).toEqual([20, 'unsupported-version']);
  });

  test('does not start at a keyframe that a later restore points behind', () => {
    const sim = new Simulation(rolling);
    const recorder = new Recorder(sim, { keyframeInterval: 4 });
    sim.restore(sim.snapshot());
    const states = Array.from({ length: 5 }, (_, step) => {
      playBots(sim, 1, `${step}`);
      return sim.checkpoint();
    });
    for (const state of [states[1], states[4]]) sim.restore(state);
    playBots(sim, 1);
    expect(Replay.parse(recorder.toBytes()).seek(6, { game: rolling }).hash()).toBe(sim.hash());
  });

  test('is right after any mix of steps, and restores back and forth over keyframes', () => {
    const moves = fc.array(fc.tuple(fc.nat(8), fc.nat(12)), { minLength: 3, maxLength: 10 });
    fc.assert(
      fc.property(moves, (list) => {
        const sim = new Simulation(rolling);
        const recorder = new Recorder(sim, { keyframeInterval: 4 });
        const states = [sim.checkpoint()];
        list.forEach(([steps, back], move) => {
          for (let step = 0; step < steps; step++) {
            playBots(sim, 1, `${move}/${step}`);
            states.push(sim.checkpoint());
          }
          sim.restore(states[Math.max(0, states.length - 1 - back)]);
        });
        playBots(sim, 1);
        const replay = Replay.parse(recorder.toBytes());
        expect(replay.verify({ game: rolling }).status).toBe('ok');
        expect(replay.seek(sim.tick, { game: rolling }).hash()).toBe(sim.hash());
      }),
      { numRuns: 20 },
    );
  });
});

describe('a failed verify', () => {
  test("names the game's call and its field", () => {
    const replay = Replay.parse(
      record(
        20,
        0,
        changedAt(13, (world) => world.setGravity([0, -2, 0])),
      ),
    );
    expect(replay.verify({ game: changedAt(13, (world) => world.setGravity([0, -3, 0])) })).toMatchObject({
      tick: 13,
      message: expect.stringContaining("The game's calls differed"),
      differencesTick: 13,
      differences: [{ path: 'commands[2].value[1]', a: -2, b: -3 }],
    });
  });

  test("names the game's state, and its field at the next keyframe if there is one", () => {
    const { jumps } = Replay.parse(bytes).seek(20, { game: rolling }).state;
    expect(Replay.parse(bytes).verify({ game: changedAt(13, (_, state) => state.jumps++) })).toMatchObject({
      tick: 13,
      message: expect.stringContaining("The game's state differed"),
      differencesTick: 20,
      differences: [{ path: 'state.jumps', a: jumps, b: jumps + 1 }],
    });
    const late = Replay.parse(bytes).verify({ game: changedAt(43, (_, state) => state.jumps++) });
    expect([late.tick, late.differences]).toEqual([43, undefined]);
  });

  test('names the engine when the logged calls give another world, with raw units', () => {
    // A call that is missing from the log stands in for an engine that computes other bits.
    const recorded = record(
      20,
      10,
      changedAt(10, (world) => world.setGravity([0, -2, 0])),
    );
    const result = edited(recorded, (lines) => lines[10].commands.pop()).verify();
    expect(result).toMatchObject({ tick: 10, cause: 'world', differencesTick: 10 });
    expect(result.message).toContain('The engine differed');
    const raw = { a: -2 * 2 ** 20, b: Math.round(-9.81 * 2 ** 20), fractionBits: 20 };
    expect(result.differences?.[0]).toMatchObject({ path: 'world.gravity.y', a: -2, raw });
    expect(result.differences?.filter(({ path }) => !/^(world|bodies|geometries)/.test(path))).toEqual([]);
  });

  test("names the game's setup, and not the engine, when it makes another world", () => {
    const result = Replay.parse(bytes).verify({ game: { ...rolling, world: { gravity: [0, -1, 0] } } });
    expect(result).toMatchObject({ differencesTick: 0 });
    expect(result.differences?.[0]).toMatchObject({ path: 'world.gravity.y', b: -1 });
    expect(result.message).toContain('its setup made another world');
  });

  test('finds a keyframe that is not true, or cannot be read', () => {
    const tenth = Buffer.from(Replay.parse(bytes).seek(10, { game: rolling }).snapshot()).toString('base64');
    const swapped = edited(bytes, (lines) => (lines[20].keyframe = tenth));
    expect(swapped.verify()).toMatchObject({ status: 'diverged', tick: 20, cause: 'keyframe' });
    expect(errorOf(() => swapped.seek(25)).message).toContain('line 21 is of tick 20, but holds tick 10');
    const cut = edited(bytes, (lines) => (lines[20].keyframe = tenth.slice(0, 400)));
    const stale = edited(bytes, (lines) => lines[20].define.pop());
    for (const use of [cut, stale].flatMap((replay) => [() => replay.verify(), () => replay.seek(25)])) {
      expect(errorOf(use)).toMatchObject({ code: 'invalid-replay', message: expect.stringContaining('line 21') });
    }
  });
});
