import { defineGame, Simulation } from 'cairn-physics';
import { readReplay } from 'cairn-physics/node';
import { arbitraries, assertGame, type PropertyFailure, syncTest } from 'cairn-physics/testing';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { createPlay } from '../../src/replay/bots.js';
import { scratchFolder } from '../node/scratch.js';
import { errorOf } from '../replay/support.js';

const search = { seed: 1, folder: scratchFolder() };

/** Calls `on` for each leave, return and action. */
function gameThat(on: (what: string, state, action?) => void) {
  return defineGame({
    name: 'lobby',
    input: { aim: 'angle' },
    actions: { place: { x: { min: 0, max: 1000 } }, say: { text: { maxLength: 50 } } },
    setup: (_world, { players }) => ({ wasHere: new Array(players).fill(true), count: 0 }),
    update(_world, state, _inputs, { connected, actions }) {
      connected.forEach((isHere, player) => {
        if (isHere !== state.wasHere[player]) on(isHere ? 'return' : 'leave', state);
        state.wasHere[player] = isHere;
      });
      for (const action of actions) on(action.type, state, action);
    },
  });
}

const idle = gameThat(() => {});

test.each(['leave', 'return', 'place', 'say'])('the sync test finds a Math.random in the handling of a %s', (when) => {
  const game = gameThat((what, state) => {
    if (what === when) state.count = Math.random();
  });
  for (const options of [{ ticks: 20 }, { ticks: 60, players: 2, seed: 'b' }]) {
    expect(syncTest(game, options)).toMatchObject({ ok: false, calls: [{ name: 'Math.random' }] });
  }
});

test('the sync test finds a count of actions that is kept outside the state, and passes one inside it', () => {
  let outside = 0;
  const leaky = gameThat((_what, state) => Object.assign(state, { count: ++outside }));
  expect(syncTest(leaky, { ticks: 30 }).desync?.cause).toBe('state');
  expect(
    syncTest(
      gameThat((_what, state) => state.count++),
      { ticks: 30, players: 2 },
    ).ok,
  ).toBe(true);
});

test('the sync test takes actions of your own, whoever the bots would have sent away', () => {
  const game = gameThat((_what, _state, action) => action?.text === 'open sesame' && Date.now());
  expect(syncTest(game, { ticks: 20 }).ok).toBe(true);
  const actions = (tick: number) => [{ player: 0, type: 'say', text: tick === 20 ? 'open sesame' : '' }] as const;
  expect(syncTest(game, { ticks: 20, actions }).calls).toMatchObject([{ name: 'Date.now' }]);
});

test('in a run of any length, every bot acts, stays for the first half, leaves and comes back', () => {
  const property = fc.property(fc.integer({ min: 8, max: 600 }), fc.string(), (ticks, seed) => {
    const play = Array.from({ length: ticks }, createPlay(idle as never, 3, seed, ticks));
    for (const player of [0, 1, 2]) {
      const presence = play.map(({ inputs }) => (inputs[player] ? '+' : '-')).join('');
      expect(presence).toMatch(new RegExp(`^\\+{${Math.floor(ticks / 2)},}-+\\+`));
      const types = play.flatMap(({ actions }) =>
        actions.filter((one) => one.player === player).map(({ type }) => type),
      );
      expect(new Set(types)).toEqual(new Set(['place', 'say']));
    }
  });
  fc.assert(property, { seed: 1, numRuns: 40 });
});

test('arbitrary play is valid, and has absences unless they are turned off', () => {
  const plays = fc.sample(arbitraries.play(idle, { players: 2, ticks: 30 }), { seed: 1, numRuns: 20 });
  for (const { inputs, actions } of plays) {
    const sim = new Simulation(idle, { players: 2 });
    for (const tick of inputs.keys()) sim.step(inputs[tick], actions[tick]);
  }
  expect(new Set(plays.map(({ inputs }) => inputs.flat().includes(null)))).toEqual(new Set([true, false]));
  expect(new Set(plays.flatMap(({ actions }) => actions.flat().map(({ player, type }) => player + type))).size).toBe(4);
  const inputsWith = (absences?: boolean) =>
    fc.sample(arbitraries.inputs(idle, { absences }), { seed: 1, numRuns: 20 }).flat(2);
  expect([inputsWith().includes(null), inputsWith(false).includes(null)]).toEqual([true, false]);
});

const failureOf = (run: () => void) => errorOf(run) as PropertyFailure;

test('a failure shrinks to the one action that it needs, and its replay holds it', () => {
  const game = gameThat((what, state, action) => what === 'place' && action.x >= 700 && state.count++);
  const { counterexample, message, file } = failureOf(() => assertGame(game, ({ state }) => state.count === 0, search));
  const actions = [{ player: 0, type: 'place', x: 700 }];
  expect(counterexample).toMatchObject({ inputs: [[{ aim: 0 }]], actions: [actions] });
  expect(message).toContain('in tick 1: {"player":0,"type":"place","x":700}');
  expect(readReplay(file as string).play({ from: 1 }).actions).toEqual(actions);
});

test('text shrinks to the part that fails', () => {
  const property = ({ actions }) => actions.every(({ text }) => !text?.includes('"'));
  expect(failureOf(() => assertGame(idle, property, search)).counterexample).toMatchObject({
    actions: [[{ text: '"' }]],
  });
});

test('a failure on a return shrinks to one tick away and one back', () => {
  const game = gameThat((what, state) => what === 'return' && state.count++);
  const check = (options) => assertGame(game, ({ state }) => state.count === 0, { ...search, ...options });
  expect(failureOf(() => check({})).counterexample).toMatchObject({
    inputs: [[null], [{ aim: 0 }]],
    actions: [[], []],
  });
  check({ absences: false, runs: 5 });
});

test('an angle shrinks to the least that fails', () => {
  const { counterexample } = failureOf(() =>
    assertGame(idle, ({ inputs }) => (inputs[0]?.aim ?? 0) < Math.PI / 2, search),
  );
  expect(counterexample).toMatchObject({ inputs: [[{ aim: Math.PI / 2 }]] });
});
