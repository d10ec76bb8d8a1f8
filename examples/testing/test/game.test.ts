import { Recorder, Simulation } from 'cairn-physics';
import { arbitraries, assertGame } from 'cairn-physics/testing';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import game, { TURN_TICKS } from '../game.js';

function playTurn(aim: number) {
  const simulation = new Simulation(game, { seed: 'test' });
  const recorder = new Recorder(simulation);
  simulation.step([{}], [{ player: 0, type: 'roll', aim }]);
  while (simulation.tick < TURN_TICKS) simulation.step();
  return { simulation, recorder };
}

test('a straight ball scores, and a wide one does not', () => {
  expect(playTurn(0).simulation.state.scores[0]).toBeGreaterThan(0);
  expect(playTurn(1).simulation.state.scores).toEqual([0]);
});

test('a straight ball goes as it always has', () => {
  const { simulation, recorder } = playTurn(0);
  expect(recorder).toMatchReplay('replays/straight.cairn');
  expect(simulation).toHoldInvariants();
});

test('peers stay in sync', () => {
  expect(game).toStayInSync({ players: 2, ticks: 200 });
});

test('no score ever falls, and only the player whose turn it is can score', () => {
  assertGame(
    game,
    ({ state, previous }) =>
      state.scores.every((score, player) =>
        player === previous.turn ? score >= previous.scores[player] : score === previous.scores[player],
      ),
    { players: 2, ticks: 200, runs: 10 },
  );
});

test('a saved match goes on as if it had never stopped', async () => {
  await fc.assert(
    fc.property(arbitraries.play(game, { ticks: 100 }), ({ inputs, actions }) => {
      const [match, loaded] = [new Simulation(game), new Simulation(game)];
      for (const tick of inputs.keys()) match.step(inputs[tick], actions[tick]);
      loaded.restore(match.snapshot());
      for (const each of [match, loaded]) each.step([{}], [{ player: 0, type: 'roll', aim: 0 }]);
      expect(loaded).toHaveSameState(match);
    }),
    { numRuns: 5 },
  );
});
