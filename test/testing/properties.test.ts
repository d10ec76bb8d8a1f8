import { existsSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { readReplay } from 'cairn-physics/node';
import { arbitraries, assertGame, assertWorld } from 'cairn-physics/testing';
import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { scratchFolder } from '../node/scratch.js';
import { rolling } from './games.js';

const folder = scratchFolder();
const options = { folder, seed: 1, ticks: 60, runs: 30 };
const neverFalls = ({ state, previous }) => state.score >= previous.score;

function failureOf(search: () => void) {
  try {
    search();
  } catch (error) {
    expect(error).toMatchObject({ name: 'CairnError', code: 'property-failed' });
    return error;
  }
  throw new Error('The property held.');
}

/** The score counts the ticks of jumping, and wraps round in top gear. */
const wrapping = rolling(({ state, input }) => {
  if (input.jump) state.score++;
  if (input.gear === 5) state.score %= 3;
});

describe('assertGame', () => {
  test('calls a property that holds after each tick of each run, and saves nothing', () => {
    const [worlds, unused] = [new Set(), join(folder, 'unused')];
    const property = ({ world, state, previous, inputs, tick }) => {
      worlds.add(world);
      expect([tick, inputs.length, state.score - previous.score]).toEqual([world.tick, 2, inputs[0]?.jump ? 1 : 0]);
    };
    const game = rolling(({ state, input }) => (state.score += Number(input.jump)));
    assertGame(game, property, { ...options, runs: 5, players: 2, folder: unused });
    expect([worlds.size, existsSync(unused)]).toEqual([5, false]);
  });

  test('shrinks a failure, and saves a small replay that ends in it', () => {
    const { message, file, seed, counterexample } = failureOf(() => assertGame(wrapping, neverFalls, options));
    const replay = readReplay(file);
    // Three jumps are needed, and top gear in the tick of the third or the next.
    expect([3, 4]).toContain(replay.endTick);
    expect(counterexample.inputs.flat().every(({ push }) => push === 0)).toBe(true);
    expect(statSync(file).size).toBeLessThan(4096);
    expect(replay.verify({ game: wrapping }).ok).toBe(true);
    const [previous, state] = [1, 0].map((back) => replay.seek(replay.endTick - back, { game: wrapping }).state);
    expect(neverFalls({ state, previous })).toBe(false);
    for (const part of [`at tick ${replay.endTick}.`, '"gear":5', `{ seed: ${seed} }`, file])
      expect(message).toContain(part);
    expect(failureOf(() => assertGame(wrapping, neverFalls, { ...options, seed })).file).toBe(file);
  });

  test("keeps what the property or the game threw, and the game's name out of the path", () => {
    const failed = failureOf(() => assertGame(rolling(), ({ tick }) => expect(tick).toBeLessThan(2), options));
    expect([failed.cause.name, readReplay(failed.file).endTick]).toEqual(['AssertionError', 2]);
    const throwing = { ...rolling(({ input }) => input.jump && input.missing.field), name: '../up' };
    const { message, file } = failureOf(() => assertGame(throwing, () => true, options));
    expect(message).toMatch(/at tick 1\..*update threw[\s\S]*tick 1: \[\{"gear":1,"jump":true,"push":0\}\]/);
    expect(dirname(file)).toBe(folder);
  });

  test('takes inputs of your own, and preconditions', () => {
    const inputs = fc.array(fc.constantFrom([null], [{ jump: true }]), { maxLength: 20 });
    assertGame(wrapping, neverFalls, { ...options, inputs });
    const inLowGear = (moment) => {
      fc.pre(moment.inputs[0]?.gear !== 5);
      return neverFalls(moment);
    };
    assertGame(wrapping, inLowGear, { ...options, runs: 5 });
    expect(failureOf(() => assertGame(wrapping, () => fc.pre(false), { ...options, runs: 1 })).message).toMatch(
      /skip/i,
    );
  });

  test('still fails if the replay cannot be saved, or the failure does not repeat', () => {
    writeFileSync(join(folder, 'file'), '');
    const unsaved = failureOf(() => assertGame(rolling(), () => false, { ...options, folder: join(folder, 'file') }));
    expect(unsaved).toMatchObject({ file: undefined, message: expect.stringContaining('could not be saved') });
    let calls = 0;
    const flaky = failureOf(() => assertGame(rolling(), () => calls++ > 0, { ...options, maxShrinks: 3 }));
    expect(flaky).toMatchObject({ file: undefined, message: expect.stringContaining('passed when run again') });
  });

  test.each([
    [async () => false, {}, /must not be async/],
    [undefined, {}, /property must be a function/],
    [neverFalls, { numRuns: 5 }, /no option "numRuns"/],
    [neverFalls, { runs: 0 }, /runs must be from 1/],
    [neverFalls, { config: new Map() }, /config is an instance/],
    [neverFalls, { inputs: [] }, /inputs must be a fast-check arbitrary/],
  ])('refuses %s with %j', (property, more, message) => {
    const refusal = { code: expect.not.stringContaining('property'), message: expect.stringMatching(message) };
    expect(() => assertGame(rolling(), property, { ...options, ...more })).toThrow(expect.objectContaining(refusal));
  });
});

test('assertWorld shrinks a failure to a few commands, in a replay that needs no game', () => {
  const hasNoJoint = (world) => world.joints().length === 0;
  const { message, file, counterexample } = failureOf(() => assertWorld(hasNoJoint, { folder, seed: 1 }));
  expect(counterexample.commands).toMatchObject([{ op: 'createJoint' }]);
  expect(counterexample.world.bodies).toHaveLength(2);
  expect(message).toMatch(/failed at createJoint\. It returned false\.[\s\S]*\n {2}createJoint \{"bodyA":\d/);
  const replay = readReplay(file);
  expect(replay.verify().ok).toBe(true);
  const again = { options: {}, bodies: [] };
  expect(() => assertWorld(() => false, { folder, world: fc.constant(again), commands: [] })).toThrow(
    /commands must be/,
  );
});

test('a replay that holds restores verifies too', () => {
  const commands = arbitraries.commands({ weights: { step: 1, save: 1, restore: 1 }, maxLength: 10 });
  const goesOnward = (world, { command, refusal }) =>
    command.op !== 'restore' || refusal !== undefined || world.tick === 0;
  const { file } = failureOf(() => assertWorld(goesOnward, { folder, seed: 1, commands, maxShrinks: 50 }));
  expect(readReplay(file)).toMatchObject({ restores: 1 });
  expect(readReplay(file).verify().ok).toBe(true);
});
