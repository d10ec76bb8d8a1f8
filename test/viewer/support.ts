import { defineGame, Recorder, Simulation } from 'cairn-physics';

/** Body ids, and the tick whose step the crate is kicked in. */
export const [GROUND, CRATE, BALL] = [1, 2, 3];
export const KICK_TICK = 90;
export const TICKS = 150;

/** A large crate comes to rest in the middle of the view and merges with the ground. A kick splits it. */
export const game = defineGame({
  name: 'crate',
  world: { mergeSplit: true },
  input: { kick: 'button', push: 'axis', score: 'button' },
  setup(world) {
    world.createBody({ type: 'static', shape: { type: 'box', halfExtents: [30, 0.5, 30] }, position: [0, -0.5, 0] });
    world.createBody({ shape: { type: 'box', halfExtents: [2, 2, 2] }, position: [0, 2.1, 0], mass: 100, tag: 7 });
    world.createBody({ shape: { type: 'sphere', radius: 0.5 }, position: [3, 0.5, 0], mass: 1 });
    return { score: 0 };
  },
  update(world, state, [{ kick, push, score }]) {
    if (kick) world.getBody(CRATE).applyImpulse([0, 300, 0]);
    if (push) world.getBody(BALL).applyImpulse([push, 0, 0]);
    if (score) state.score++;
  },
});

/** The text of a replay. `planted` holds more input for some ticks. */
export function recordCrate(planted = {}, options = {}): string {
  const simulation = new Simulation(game);
  const recorder = new Recorder(simulation, { keyframeInterval: 50 });
  for (let tick = 1; tick <= TICKS; tick++) simulation.step([{ kick: tick === KICK_TICK, ...planted[tick] }]);
  return new TextDecoder().decode(recorder.toBytes({ gzip: false, ...options }));
}

/** Changes the line of one tick; 0 is the header. */
export function edited(replay: string, tick: number, fields: object): string {
  const lines = replay.split('\n');
  lines[tick] = JSON.stringify({ ...JSON.parse(lines[tick]), ...fields });
  return lines.join('\n');
}
