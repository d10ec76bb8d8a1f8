// Records the golden replays again. Run it, as `npm run replays`, when a change is meant to compute other bits.
import { writeFileSync } from 'node:fs';
import { createBots } from '../src/replay/bots.js';
import { type Game, Recorder, Simulation } from '../src/replay/index.js';
import { offroad } from '../src/scenes/offroad.js';
import { platform } from '../src/scenes/platform.js';
import { ragdolls } from '../src/scenes/ragdolls.js';
import { rocks } from '../src/scenes/rocks.js';
import { truck } from '../src/scenes/truck.js';
import { yard } from '../src/scenes/yard.js';

const SEED = 'golden';

function record(game: Game, players: number, ticks: number): void {
  const simulation = new Simulation(game, { seed: SEED, players });
  const recorder = new Recorder(simulation);
  const nextInputs = createBots(game.input ?? {}, players, SEED);
  while (simulation.tick < ticks) simulation.step(nextInputs());
  // Written whole, since the bytes of a streamed file depend on when it was flushed.
  const bytes = recorder.toBytes();
  writeFileSync(new URL(`../replays/${game.name}.cairn`, import.meta.url), bytes);
  console.log(`replays/${game.name}.cairn: ${ticks} ticks, ${bytes.length} bytes, hash ${simulation.world.hash()}`);
}

record(truck, 1, 540);
record(yard, 2, 900);
record(platform, 2, 900);
record(offroad, 2, 420);
record(ragdolls, 1, 180);
record(rocks, 1, 300);
