// Records the golden replays again. Run it, as `npm run replays`, when a change is meant to compute other bits.
import { writeFileSync } from 'node:fs';
import { createBots } from '../src/replay/bots.js';
import { type Game, Recorder, Simulation } from '../src/replay/index.js';
import type { Driver } from '../src/scenes/driver.js';
import { haul, haulDriver } from '../src/scenes/haul.js';
import { jenga } from '../src/scenes/jenga.js';
import { offroad } from '../src/scenes/offroad.js';
import { platform } from '../src/scenes/platform.js';
import { pool } from '../src/scenes/pool.js';
import { quarry } from '../src/scenes/quarry.js';
import { quarryDriver } from '../src/scenes/quarry-driver.js';
import { ragdolls } from '../src/scenes/ragdolls.js';
import { rocks } from '../src/scenes/rocks.js';
import { tractor, tractorDriver } from '../src/scenes/tractor.js';
import { truck } from '../src/scenes/truck.js';
import { yard } from '../src/scenes/yard.js';

const SEED = 'golden';

/** A scene with no script is played by bots. */
function record<State>(
  game: Game<State>,
  players: number,
  ticks: number,
  script?: { driver: Driver<State>; rocks: number },
  name = game.name,
): void {
  const simulation = new Simulation(game, { seed: SEED, players, config: script && { rocks: script.rocks } });
  const recorder = new Recorder(simulation);
  const bots = createBots(game.input ?? {}, players, SEED);
  const nextInputs = script ? () => script.driver(simulation.world, simulation.state as State) : bots;
  while (simulation.tick < ticks) simulation.step(nextInputs());
  // Written whole, since the bytes of a streamed file depend on when it was flushed.
  const bytes = recorder.toBytes();
  writeFileSync(new URL(`../replays/${name}.cairn`, import.meta.url), bytes);
  console.log(`replays/${name}.cairn: ${ticks} ticks, ${bytes.length} bytes, hash ${simulation.world.hash()}`);
}

record(truck, 1, 540);
record(yard, 2, 900);
record(platform, 2, 900);
record(offroad, 2, 420);
record(ragdolls, 1, 180);
record(rocks, 1, 300);
record(pool, 2, 600);
record(jenga, 1, 300);
record(haul, 1, 420, { driver: haulDriver(), rocks: 20 });
record(tractor, 1, 360, { driver: tractorDriver(60), rocks: 24 });
record(quarry, 2, 600, { driver: quarryDriver(60), rocks: 20 });
// Long and busy, for the check across engines: a thousand rocks fall, merge and are driven off.
record(haul, 1, 300, { driver: haulDriver(), rocks: 1000 }, 'haul-1000');
