import { CairnError } from '../../errors.js';
import type { Action, ActionSchema } from '../../replay/actions.js';
import { type Game, readGame } from '../../replay/game.js';
import type { Input, InputSchema } from '../../replay/inputs.js';
import { type DeepReadonly, isSameData } from '../../replay/plain-data.js';
import { Simulation, type SimulationOptions } from '../../replay/simulation.js';
import { invalid, readOptions } from '../../world/input.js';
import type { ReadonlyWorld } from '../../world/world.js';
import { play as anyPlay, type InputRanges } from '../arbitraries/inputs.js';
import { readArbitrary } from '../arbitraries/ranges.js';
import type { Arbitrary } from '../fast-check.js';
import { fastCheck } from '../fast-check.js';
import { lastLines, showValue } from '../messages.js';
import { asCause, type Failure, holds, SEARCH_KEYS, type SearchOptions, search } from './search.js';

/** A tick's inputs: one for each player, or `null` for one who is absent. */
type TickInputs<Schema extends InputSchema> = readonly (Partial<Input<Schema>> | null)[];

/** A case. `actions` may be shorter than `inputs`. */
interface Script<Schema extends InputSchema, Actions extends ActionSchema> {
  /** Tick by tick. */
  readonly inputs: readonly TickInputs<Schema>[];
  /** Tick by tick. Default none. */
  readonly actions?: readonly (readonly Action<Actions>[])[];
}

/** What a game's property sees after a tick. */
export interface GameMoment<
  State = unknown,
  Schema extends InputSchema = InputSchema,
  Actions extends ActionSchema = ActionSchema,
> {
  /** The world after this tick. */
  readonly world: ReadonlyWorld;
  /** The state after this tick. */
  readonly state: DeepReadonly<State>;
  /** The state before this tick. */
  readonly previous: DeepReadonly<State>;
  /** This tick's, one for each player. */
  readonly inputs: TickInputs<Schema>;
  /** This tick's actions. */
  readonly actions: readonly Action<Actions>[];
  /** The number of ticks done. */
  readonly tick: number;
}

/** Options of `assertGame`. */
export interface AssertGameOptions<
  Schema extends InputSchema = InputSchema,
  Config = unknown,
  Actions extends ActionSchema = ActionSchema,
> extends SearchOptions,
    InputRanges,
    Pick<SimulationOptions<Config>, 'config' | 'checked'> {
  /** Each case's inputs, tick by tick. The cases then have no actions. Default: see `play`. */
  readonly inputs?: Arbitrary<readonly TickInputs<Schema>[]>;
  /** Each case's inputs and actions, tick by tick. Default `arbitraries.play` of `players`, `ticks` and `absences`. */
  readonly play?: Arbitrary<Script<Schema, Actions>>;
}

/**
 * Plays a game with random inputs, actions and seeds, and calls `property` after each tick. If that returns false or throws, or
 * the game throws, the case is shrunk and saved as a replay, and this throws a `PropertyFailure`. It needs fast-check.
 */
export function assertGame<State, Schema extends InputSchema, Config, Actions extends ActionSchema = ActionSchema>(
  game: Game<State, Schema, Config, Actions>,
  property: (moment: GameMoment<State, Schema, Actions>) => unknown,
  options: AssertGameOptions<Schema, Config, Actions> = {},
): void {
  const fc = fastCheck();
  const { name, actions: types } = readGame(game);
  if (typeof property !== 'function') throw invalid('property', property, 'a function');
  readOptions('options', options, [
    ...SEARCH_KEYS,
    'players',
    'ticks',
    'absences',
    'inputs',
    'play',
    'config',
    'checked',
  ]);
  const { players, ticks, absences, config, checked, inputs, play } = options;
  if (inputs !== undefined && play !== undefined)
    throw new CairnError('invalid-argument', 'Give inputs or play, not both.');
  if (inputs !== undefined) readArbitrary('inputs', inputs);
  if (play !== undefined) readArbitrary('play', play);
  const scripts: Arbitrary<Script<Schema, Actions>> =
    inputs?.map((each) => ({ inputs: each })) ?? play ?? anyPlay(game, { players, ticks, absences });
  // Refuses bad options now, and not as a counterexample.
  new Simulation({ ...game, setup: () => null as State }, { players, config, checked });

  const cases = fc
    .tuple(scripts, fc.noShrink(fc.nat().map(String)))
    .map(([script, seed]) => (Object.keys(types).length > 0 ? { ...script, seed } : { inputs: script.inputs, seed }));
  search(
    {
      name,
      cases,
      run({ seed, ...script }: Script<Schema, Actions> & { seed: string }, record): Failure | undefined {
        let tick = 0;
        const failure = (): Failure => ({
          when: tick === 0 ? 'in setup' : `at tick ${tick}`,
          describe: () => [`The world's seed is "${seed}".`, ...lastLines(describeTicks(script, tick))],
        });
        try {
          const simulation = new Simulation(game, { seed, players, config, checked });
          record(simulation as Simulation);
          for (const given of script.inputs) {
            const { world, state: previous } = simulation;
            const actions = script.actions?.[tick] ?? [];
            tick++;
            simulation.step(given, actions);
            if (!holds(property({ world, state: simulation.state, previous, inputs: given, actions, tick })))
              return failure();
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

/** A line for each stretch of ticks with the same inputs, and under it one for each action of its first tick. */
function describeTicks({ inputs, actions = [] }: Script<InputSchema, ActionSchema>, ticks: number): string[] {
  const isStart = (index: number): boolean =>
    actions[index]?.length > 0 || !isSameData(inputs[index], inputs[index - 1]);
  const starts = [...inputs.slice(0, ticks).keys()].filter(isStart);
  return starts.flatMap((start, index) => {
    const end = starts[index + 1] ?? ticks;
    return [
      `  ${end === start + 1 ? `tick ${end}` : `ticks ${start + 1} to ${end}`}: ${showValue(inputs[start], 300)}`,
      ...(actions[start] ?? []).map((action) => `    in tick ${start + 1}: ${showValue(action, 300)}`),
    ];
  });
}
