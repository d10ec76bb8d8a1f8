import { gunzipSync } from 'node:zlib';
import { type CairnError, defineGame, Recorder, Replay, Simulation } from 'cairn-physics';
import { createBots } from '../../src/replay/bots.js';

/** Each player pushes a ball. `horn` has no effect at all. */
export const rolling = defineGame({
  name: 'rolling',
  version: 1,
  input: { push: 'axis', jump: 'button', horn: { min: 0, max: 3 } },
  setup(world, { players }) {
    world.createBody({ type: 'static', shape: { type: 'box', halfExtents: [50, 0.5, 50] }, position: [0, -0.5, 0] });
    const balls = Array.from({ length: players }, (_, player) => {
      const position = [world.random.next(), 1, 2 * player];
      return world.createBody({ shape: { type: 'sphere', radius: 0.5 }, position, mass: 1 }).id;
    });
    return { balls, jumps: 0, absences: 0 };
  },
  update(world, state, inputs, { connected }) {
    state.balls.forEach((id, player) => {
      if (inputs[player].jump) state.jumps++;
      if (!connected[player]) state.absences++;
      world.getBody(id)?.applyImpulse([inputs[player].push / 8, inputs[player].jump ? 0.25 : 0, 1 / 64]);
    });
  },
});

export function playBots(sim: { players: number; step(inputs: never): void }, ticks: number, seed = 'bots'): void {
  const nextInputs = createBots(rolling.input ?? {}, sim.players, seed);
  for (let tick = 0; tick < ticks; tick++) sim.step(nextInputs() as never);
}

export function recordRolling(ticks: number): Uint8Array {
  const sim = new Simulation(rolling, { seed: 'a', players: 2 });
  const recorder = new Recorder(sim);
  playBots(sim, ticks);
  return recorder.toBytes();
}

// biome-ignore lint/suspicious/noExplicitAny: tests edit lines freely
export type Line = Record<string, any>;

/** Index n holds tick n, in a replay from tick 0 with no restore. */
export function linesOf(gzipped: Uint8Array): Line[] {
  const text = gunzipSync(gzipped).toString().trimEnd();
  return text.split('\n').map((line) => JSON.parse(line));
}

export function textOf(lines: Line[]): string {
  return lines.map((line) => `${JSON.stringify(line)}\n`).join('');
}

export function edited(gzipped: Uint8Array, edit: (lines: Line[]) => unknown): Replay {
  const lines = linesOf(gzipped);
  edit(lines);
  return Replay.parse(textOf(lines));
}

/** The CairnError that `run` must throw. */
export function errorOf(run: () => unknown): CairnError {
  try {
    run();
  } catch (error) {
    if ((error as Error).name !== 'CairnError') throw error;
    return error as CairnError;
  }
  throw new Error('Nothing was thrown.');
}
