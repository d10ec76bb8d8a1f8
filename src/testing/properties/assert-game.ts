import { type Game, readGame } from '../../replay/game.js';
import type { Input, InputSchema } from '../../replay/inputs.js';
import { type DeepReadonly, isSameData } from '../../replay/plain-data.js';
import { Simulation, type SimulationOptions } from '../../replay/simulation.js';
import { invalid, readOptions } from '../../world/input.js';
import type { ReadonlyWorld } from '../../world/world.js';
import { inputs as anyInputs, type InputRanges } from '../arbitraries/inputs.js';
import { readArbitrary } from '../arbitraries/ranges.js';
import type { Arbitrary } from '../fast-check.js';
import { fastCheck } from '../fast-check.js';
import { lastLines, showValue } from '../messages.js';
import { asCause, type Failure, holds, SEARCH_KEYS, type SearchOptions, search } from './search.js';

/** A tick's inputs: one for each player, or `null` for one who is absent. */
type TickInputs<Schema extends InputSchema> = readonly (Partial<Input<Schema>> | null)[];

/** What a game's property sees after a tick. */
export interface GameMoment<State = unknown, Schema extends InputSchema = InputSchema> {
  /** The world after this tick. */
  readonly world: ReadonlyWorld;
  /** The state after this tick. */
  readonly state: DeepReadonly<State>;
  /** The state before this tick. */
  readonly previous: DeepReadonly<State>;
  /** This tick's, one for each player. */
  readonly inputs: TickInputs<Schema>;
  /** The number of ticks done. */
  readonly tick: number;
}

/** Options of `assertGame`. */
export interface AssertGameOptions<Schema extends InputSchema = InputSchema, Config = unknown>
  extends SearchOptions,
    InputRanges,
    Pick<SimulationOptions<Config>, 'config' | 'checked'> {
  /** Each case's inputs, tick by tick. Default `arbitraries.inputs` of `players` and `ticks`. */
  readonly inputs?: Arbitrary<readonly TickInputs<Schema>[]>;
}

/**
 * Plays a game with random inputs and seeds, and calls `property` after each tick. If that returns false or throws, or
 * the game throws, the case is shrunk and saved as a replay, and this throws a `PropertyFailure`. It needs fast-check.
 */
export function assertGame<State, Schema extends InputSchema, Config>(
  game: Game<State, Schema, Config>,
  property: (moment: GameMoment<State, Schema>) => unknown,
  options: AssertGameOptions<Schema, Config> = {},
): void {
  const fc = fastCheck();
  const { name } = readGame(game);
  if (typeof property !== 'function') throw invalid('property', property, 'a function');
  readOptions('options', options, [...SEARCH_KEYS, 'players', 'ticks', 'inputs', 'config', 'checked']);
  const { players, ticks, config, checked, inputs = anyInputs(game, { players, ticks }) } = options;
  readArbitrary('inputs', inputs);
  // Refuses bad options now, and not as a counterexample.
  new Simulation({ ...game, setup: () => null as State }, { players, config, checked });

  const cases = fc.record({ inputs, seed: fc.noShrink(fc.nat().map(String)) }, { noNullPrototype: true });
  search(
    {
      name,
      cases,
      run({ seed, inputs: script }, record): Failure | undefined {
        let tick = 0;
        const failure = (): Failure => ({
          when: tick === 0 ? 'in setup' : `at tick ${tick}`,
          describe: () => [`The world's seed is "${seed}".`, ...lastLines(describeInputs(script.slice(0, tick)))],
        });
        try {
          const simulation = new Simulation(game, { seed, players, config, checked });
          record(simulation as Simulation);
          for (const given of script) {
            const { world, state: previous } = simulation;
            tick++;
            simulation.step(given);
            if (!holds(property({ world, state: simulation.state, previous, inputs: given, tick }))) return failure();
          }
          return undefined;
        } catch (error) {
          return { ...failure(), cause: asCause(error) };
        }
      },
    },
    options,
  );
}

/** A line for each stretch of ticks with the same inputs. */
function describeInputs(script: readonly unknown[]): string[] {
  const starts = [...script.keys()].filter((index) => !isSameData(script[index], script[index - 1]));
  return starts.map((start, index) => {
    const end = starts[index + 1] ?? script.length;
    return `  ${end === start + 1 ? `tick ${end}` : `ticks ${start + 1} to ${end}`}: ${showValue(script[start], 300)}`;
  });
}
