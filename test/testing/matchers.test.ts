import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Recorder, Simulation } from 'cairn-physics';
import { matchers } from 'cairn-physics/testing';
import { describe, expect, test } from 'vitest';
import { scratchFolder } from '../node/scratch.js';
import { rolling } from './games.js';

function play(ticks: number, game = rolling(), push = 1) {
  const simulation = new Simulation(game);
  const recorder = new Recorder(simulation);
  for (let tick = 0; tick < ticks; tick++) simulation.step([{ push }]);
  return { simulation, recorder };
}

test('toStayInSync', () => {
  expect(rolling()).toStayInSync({ ticks: 3 });
  expect(rolling(() => Math.sin(1))).not.toStayInSync({ ticks: 3 });
  expect(() => expect(rolling(() => Math.sin(1))).toStayInSync({ ticks: 3 })).toThrow(/Math.sin is called at test/);
});

test('toHoldInvariants and toHaveSameState', () => {
  const [a, b] = [play(2).simulation, play(2).simulation];
  const scoring = play(
    2,
    rolling(({ state }) => state.score++),
  ).simulation;
  expect(a).toHoldInvariants();
  expect(a).toHaveSameState(b);
  expect(a.world).toHaveSameState(scoring.world.snapshot());
  expect(() => expect(a).toHaveSameState(scoring)).toThrow('state.score: 0 received, 2 expected');
  expect(() => expect(5).not.toHoldInvariants()).toThrow(/must be a World/);
});

test('toBeNearVector', () => {
  expect({ x: 1, y: 2, z: 3.0009 }).toBeNearVector([1, 2, 3]);
  expect([3, 4, 0]).toBeNearVector([0, 0, 0], 5);
  expect(() => expect([3, 4, 0]).toBeNearVector([0, 0, 0], 4.9)).toThrow(
    '[3, 4, 0] is 5 from [0, 0, 0], which is over',
  );
  expect(() => expect([Number.NaN, 0, 0]).not.toBeNearVector([0, 0, 0])).toThrow(/finite number/);
});

// With a stand-in for vitest's state. kit.e2e.ts runs the real one in each of its modes.
describe('toMatchReplay', () => {
  const folder = scratchFolder();
  const path = join(folder, 'golden/run.cairn');
  function match(run, snapshotUpdateState = 'new') {
    const state = { testPath: join(folder, 'a.test.ts'), snapshotState: { snapshotUpdateState } };
    const { pass, message } = matchers.toMatchReplay.call(state, run, 'golden/run.cairn');
    return pass || message();
  }
  const text = () => Buffer.from(play(3).recorder.toBytes({ gzip: false })).toString();

  test('writes a missing replay, but not in CI', () => {
    expect(match(play(3).recorder, 'none')).toMatch(/There is no golden replay .*run\.cairn\. None is written in CI/);
    expect(existsSync(path)).toBe(false);
    expect(match(play(3).recorder)).toBe(true);
    expect(match(play(3).recorder.toBytes(), 'none')).toBe(true);
  });

  test.each([
    [
      'other inputs',
      () => play(3, rolling(), 0.5),
      'tick 1:\n  inputs[0].push: 1 in the golden replay, 0.5 in the run',
    ],
    [
      'another call',
      () =>
        play(
          3,
          rolling(({ world, body }) => world.tick === 1 && body.setTag(4)),
        ),
      'tick 2:\n  commands[1]: nothing',
    ],
    [
      'another state',
      () =>
        play(
          3,
          rolling(({ state }) => state.score++),
        ),
      'tick 1:\n  stateHash',
    ],
    [
      'another setup',
      () =>
        play(
          3,
          rolling(undefined, ({ body }) => body.setMass(2)),
        ),
      'bodies[2].mass: 1 in the golden',
    ],
    ['fewer ticks', () => play(2), 'ends early, at tick 2'],
    ['more ticks', () => play(4), 'goes on after its end, at tick 3'],
  ])('explains a run with %s, and replaces the file only when told to', (_, other, message) => {
    writeFileSync(path, text());
    expect(match(other().recorder)).toContain(message);
    expect(readFileSync(path, 'utf8')).toBe(text());
    expect(match(other().recorder, 'all')).toBe(true);
    expect(match(other().recorder, 'none')).toBe(true);
  });

  test('leaves alone a replay of an earlier release with the same bits', () => {
    const earlier = text().replace(/"packageVersion":"[^"]*"/, '"packageVersion":"0.0.1"');
    writeFileSync(path, earlier);
    expect(match(play(3).recorder, 'all')).toBe(true);
    expect(readFileSync(path, 'utf8')).toBe(earlier);
  });

  test.each([
    [() => text().replace(/"simulationRevision":\d+/, '"simulationRevision":999'), 'simulation revision 999'],
    [() => text().replace(/\{"end".*\n/, ''), 'cut short'],
    [() => 'version https://git-lfs', 'not the header of a cairn replay'],
  ])('fails on a golden replay that cannot serve (%#)', (contents, message) => {
    writeFileSync(path, contents());
    expect(match(play(3).recorder)).toContain(message);
  });

  test('refuses what is no run, a path that is no replay, and .not', () => {
    expect(() => match(play(1).simulation, 'all')).toThrow(/must be a Recorder/);
    expect(() => match(play(1).simulation.snapshot(), 'all')).toThrow(/it is a snapshot/);
    expect(() => expect(play(1).recorder).toMatchReplay('game.ts')).toThrow(/ends in .cairn/);
    expect(() => expect(play(1).recorder).not.toMatchReplay(path)).toThrow(/\.not/);
  });
});
