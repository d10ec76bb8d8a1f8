import { describe } from '../../src/errors.js';
import { CairnError, type Input, Simulation, type SimulationCheckpoint } from '../../src/index.js';
import { createBots } from '../../src/replay/bots.js';
import type { Driver } from '../../src/scenes/driver.js';
import { haulDriver } from '../../src/scenes/haul.js';
import { SCENES } from '../../src/scenes/index.js';
import { quarryDriver } from '../../src/scenes/quarry-driver.js';
import { tractorDriver } from '../../src/scenes/tractor.js';
import type { SceneChoice, SceneListing } from '../protocol.js';
import { mayHaveEdited } from './layout.js';
import type { Source } from './source.js';

/** Who plays each scene. One with no driver is played by bots. */
const CASTS: Record<string, { players?: number; hasRocks?: boolean; driver?: () => Driver<never> }> = {
  haul: { hasRocks: true, driver: haulDriver },
  tractor: { hasRocks: true, driver: tractorDriver },
  quarry: { hasRocks: true, driver: quarryDriver, players: 2 },
  truck: { driver: () => () => [{}] },
  offroad: { driver: () => () => [{ throttle: 0.75, steer: 0.35 }] },
  platform: { players: 2 },
  yard: { players: 2 },
};

export function listScenes(): SceneListing[] {
  return [...SCENES.keys()].map((name) => ({ name, hasRocks: CASTS[name]?.hasRocks ?? false }));
}

/** Keeps the inputs of each tick, so that the past can be run again without asking the drivers. */
export function openScene({ scene, seed, rocks }: SceneChoice): Source<SimulationCheckpoint> {
  const game = SCENES.get(scene);
  if (!game) {
    const names = [...SCENES.keys()].join(', ');
    throw new CairnError('invalid-argument', `There is no scene ${describe(scene)}. The scenes are ${names}.`);
  }
  const { players = 1, hasRocks, driver } = CASTS[scene] ?? {};
  const config = hasRocks && rocks !== undefined ? { rocks } : undefined;
  const simulation = new Simulation(game, { seed, players, config });
  const { world } = simulation;
  const play = driver?.() ?? createBots(game.input ?? {}, players, seed);
  const inputs: Partial<Input>[][] = [[]];
  return {
    outline: { tickRate: world.tickRate },
    world,
    advanceTo(index) {
      inputs[index] ??= play(world, simulation.state as never);
      return mayHaveEdited(world, simulation.advance(inputs[index]).commands);
    },
    recordAt: () => ({}),
    snapshot: () => simulation.snapshot(),
    checkpoint: (reused) => simulation.checkpoint(reused),
    restore: (checkpoint) => simulation.restore(checkpoint),
  };
}
