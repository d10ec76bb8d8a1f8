// Loads the engines of earlier revisions. Each is a file in sealed/, which scripts/seal.ts made from a release's commit.
import { gunzipSync, strFromU8 } from 'fflate';
import { CairnError } from '../errors.js';
import { NO_ACTIONS } from '../replay/actions.js';
import type { Game } from '../replay/game.js';
import type { GameEvent } from '../replay/game-events.js';
import { readGameEvent } from '../replay/game-events.js';
import type { Revision } from '../replay/run/revision.js';
import type { Simulation, SimulationOptions } from '../replay/simulation.js';
import { fromBase64 } from '../state/base64.js';
import type { math } from '../world/math.js';
import type { World } from '../world/world.js';

/** A bundler makes a chunk of each, which is fetched only when a replay needs it. */
const FILES: Readonly<Record<number, () => Promise<{ default: string }>>> = {
  1: () => import('../../sealed/revision-1.js'),
};

export interface SealedEngine {
  readonly CairnError: typeof CairnError;
  readonly SCENES: NonNullable<Revision['scenes']>;
  readonly Simulation: typeof Simulation;
  readonly World: typeof World;
  readonly hostOf: Revision['hostOf'];
  readonly math: typeof math;
}

const engines = new Map<number, SealedEngine>();

export async function loadEngine(number: number): Promise<SealedEngine> {
  const { default: base64 } = await FILES[number]().catch((cause) => {
    const message = `The engine of simulation revision ${number} could not be loaded: ${String(cause)}`;
    throw new CairnError('missing-engine', message, { cause });
  });
  const engine = engines.get(number) ?? unseal(number, base64);
  engines.set(number, engine);
  return engine;
}

function unseal(number: number, base64: string): SealedEngine {
  const source = strFromU8(gunzipSync(fromBase64(base64) as Uint8Array));
  let engine: SealedEngine;
  try {
    engine = new Function(source)();
  } catch (cause) {
    const rule = "A content security policy must have 'unsafe-eval' in script-src.";
    const message = `The engine of simulation revision ${number} could not be started. ${rule} ${String(cause)}`;
    throw new CairnError('missing-engine', message, { cause });
  }
  // So that its errors are instances of this release's class too.
  Object.setPrototypeOf(engine.CairnError.prototype, CairnError.prototype);
  return engine;
}

export async function loadRevision(number: number): Promise<Revision> {
  const { World, Simulation, SCENES, hostOf } = await loadEngine(number);
  return {
    number,
    scenes: SCENES,
    openWorld: (snapshot, checked) => World.fromSnapshot(snapshot, { checked }),
    startSimulation: (game, options) => startOnRevision1(Simulation, game, options),
    hostOf,
  };
}

/**
 * Revision 1 refuses a game with keys that it does not know, and tells `update` only who is connected. Its replays hold
 * no actions, and it has nowhere to put a game's own events, so those of the last tick are kept here.
 */
function startOnRevision1(Sealed: typeof Simulation, game: Game, options: SimulationOptions): Simulation {
  const { name, version, world, input, setup, update } = game;
  let last = { tick: 0, emitted: [] as GameEvent[] };
  const emit = (event: GameEvent): void => void last.emitted.push(readGameEvent(event));
  const adapted: Game = {
    name,
    version,
    world,
    input,
    setup,
    update(world, state, inputs, { connected }) {
      last = { tick: world.tick + 1, emitted: [] };
      return update.call(this, world, state, inputs, { connected, config: options.config, actions: NO_ACTIONS, emit });
    },
  };
  const simulation = new Sealed(adapted, options);
  const get = (): Simulation['events'] => [
    ...(last.tick === simulation.tick ? last.emitted : []),
    ...simulation.world.events,
  ];
  return Object.defineProperty(simulation, 'events', { get });
}
