// Runs a scene's game in the built package, in one of two ways, and keeps count of what happens.
import { type Game, type ReadonlyBody, type ReadonlyWorld, Simulation, type World } from 'cairn-physics';
import { type Controls, PARKED, SETTLING_TICKS } from '../../src/scenes/driver.js';

export const WAYS = {
  merging: { mergeSplit: true, sleep: true },
  'sleep only': { mergeSplit: false, sleep: true },
};
export type Way = keyof typeof WAYS;

/** What a measurement is told. */
export interface Settings {
  readonly seeds: readonly string[];
  /** Scales a number of bodies. */
  count(usual: number): number;
  /** No timed drive is longer. */
  readonly mostTicks: number;
}

/** A game from the sources. Its types name the sources' `World`, which the compiler tells from the package's. */
export interface Scene<State> extends Omit<Game, 'setup' | 'update'> {
  setup(world: never, context: never): State;
  update(world: never, state: State, inputs: never, context: never): void;
}

/** One tick. Times are in ms. */
export interface Sample {
  /** Of the world's step. */
  readonly step: number;
  /** With the game's update and the simulation's checkpoint. */
  readonly tick: number;
  /** The share of the rocks. */
  readonly merged: number;
  /** The reason for each. */
  readonly splits: readonly string[];
}

/** A pile that was copied finds its contact forces again in the least of these, and falls asleep within the most. */
const [MIN_WARM_TICKS, MAX_WARM_TICKS] = [20, 120];

/** ms. Unlike the clock, it leaves out what other programs take. */
function processorTime(): number {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}

export class Run<State> {
  readonly world: ReadonlyWorld;
  readonly state: State;
  readonly rocks: readonly ReadonlyBody[];
  /** Called in each update. */
  edit: ((world: World) => void) | undefined;
  readonly #simulation: Simulation;
  readonly #copy: (way: Way) => Run<State>;
  #updatedAt = 0;

  /** The rocks must be the last bodies that the scene makes. */
  constructor(scene: Scene<State>, seed: string, rocks: number, way: Way = 'merging', original?: ReadonlyWorld) {
    const game = scene as Game;
    const timed: Game = {
      ...game,
      world: { ...game.world, ...WAYS[way] },
      setup(world, context) {
        const state = game.setup(world, context);
        if (original) copyMotion(original, world);
        return state;
      },
      update: (world, ...rest) => {
        game.update(world, ...rest);
        this.edit?.(world);
        this.#updatedAt = processorTime();
      },
    };
    this.#simulation = new Simulation(timed, { seed, players: 2, config: { rocks } });
    this.#copy = (other) => new Run(scene, seed, rocks, other, this.world);
    this.world = this.#simulation.world;
    this.state = this.#simulation.state as State;
    this.rocks = this.world.bodies().slice(-rocks);
  }

  step(controls: readonly Controls[] = []): Sample {
    const inputs = [controls[0] ?? PARKED, controls[1] ?? PARKED];
    const startedAt = processorTime();
    this.#simulation.step(inputs);
    const endedAt = processorTime();
    const splits = this.world.events.flatMap((event) => (event.type === 'split' ? [event.reason] : []));
    return { step: endedAt - this.#updatedAt, tick: endedAt - startedAt, merged: this.merged, splits };
  }

  get merged(): number {
    return this.rocks.filter(({ isMerged }) => isMerged).length / this.rocks.length;
  }

  settle(): this {
    while (this.world.tick < SETTLING_TICKS) this.step();
    return this;
  }

  /** A new run from where the bodies are now. Sleep is fixed when a world is made, so a snapshot would not do. */
  fork(way: Way): Run<State> {
    const run = this.#copy(way);
    const isWarm = (): boolean => run.rocks.every((rock) => rock.isSleeping || rock.isMerged);
    while (run.world.tick < MIN_WARM_TICKS || (run.world.tick < MAX_WARM_TICKS && !isWarm())) run.step();
    return run;
  }
}

function copyMotion(from: ReadonlyWorld, to: World): void {
  for (const { id, type, position, rotation, velocity, angularVelocity } of from.bodies()) {
    const body = to.getBody(id);
    if (!body || type === 'static') continue;
    body.setPosition(position);
    body.setRotation(rotation);
    body.setVelocity(velocity);
    body.setAngularVelocity(angularVelocity);
  }
}
