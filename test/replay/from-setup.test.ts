import { Recorder, Replay, Simulation } from 'cairn-physics';
import { expect, test } from 'vitest';
import { decodeSnapshot, encodeSnapshot } from '../../src/state/snapshot.js';
import { edited, rolling as game, linesOf, playBots, recordRolling } from './support.js';

const start = () => new Simulation(game, { seed: 'a', players: 2 });

/** The same world, with a score that nobody made. */
function withJumps(snapshot: Uint8Array): Uint8Array {
  const decoded = decodeSnapshot(snapshot);
  return encodeSnapshot({ ...decoded, game: decoded.game.replace(/"jumps":\d+/, '"jumps":999') });
}

function verifyAfter(play: (sim: ReturnType<typeof start>) => void, sim = start()) {
  const recorder = new Recorder(sim);
  play(sim);
  const replay = Replay.parse(recorder.toBytes());
  return { restores: replay.restores, ...replay.verify({ game }) };
}

test('a plain match follows from setup, which only its game can show', () => {
  const replay = Replay.parse(recordRolling(10));
  const message = '10 ticks agree. Every tick follows from setup.';
  expect(replay.verify({ game })).toMatchObject({ ok: true, fromSetup: true, message });
  expect(replay.verify()).toMatchObject({ ok: true, fromSetup: false, message: '10 ticks agree.' });
  const diverged = edited(recordRolling(10), (lines) => (lines[5].hash = ''));
  expect(diverged.verify({ game })).toMatchObject({ ok: false, fromSetup: false });
});

test('so does one that goes back to states that it was in, near or far, and on a branch that was undone', () => {
  const result = verifyAfter((sim) => {
    const saved = [sim.snapshot()];
    for (const [seed, restored] of [0, 1, 0, 2, 2].entries()) {
      playBots(sim, 40, String(seed));
      saved.push(sim.snapshot());
      sim.restore(saved[restored]);
    }
    sim.step();
    sim.restore(saved[2]);
  });
  expect(result).toMatchObject({ ok: true, restores: 6, fromSetup: true });
});

test('one that starts from a stored state does not', () => {
  const sim = start();
  sim.restore(withJumps(sim.snapshot()));
  const message = expect.stringContaining('does not follow from setup: it starts from a stored state');
  expect(verifyAfter(() => playBots(sim, 5), sim)).toMatchObject({ ok: true, ticks: 5, fromSetup: false, message });
});

test.each([
  ["the game's state was edited", (sim) => withJumps(sim.snapshot())],
  [
    'the world is of another run',
    () => {
      const other = start();
      playBots(other, 5, 'other');
      return other.snapshot();
    },
  ],
])('nor does one that restores a state in which %s', (_, stateOf) => {
  const result = verifyAfter((sim) => {
    playBots(sim, 5);
    sim.restore(stateOf(sim));
    playBots(sim, 5);
  });
  const message = expect.stringContaining('line 7 restores a state at tick 5 that the game had not reached');
  expect(result).toMatchObject({ ok: true, ticks: 10, fromSetup: false, message });
});

test('a first snapshot that is not what setup made is found, since seek would show it', () => {
  const sim = start();
  const [{ stateHash }] = linesOf(new Recorder(sim).toBytes());
  sim.restore(withJumps(sim.snapshot()));
  const replay = edited(new Recorder(sim).toBytes(), ([header]) =>
    Object.assign(header, { fromSetup: true, stateHash }),
  );
  const differences = [{ path: 'state.jumps', a: 999, b: 0 }];
  expect(replay.verify({ game })).toMatchObject({ status: 'diverged', tick: 0, cause: 'keyframe', differences });
});
