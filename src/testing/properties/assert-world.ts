import { invalid, readOptions } from '../../world/input.js';
import { World } from '../../world/world.js';
import { world as anyWorld, type WorldPlan } from '../arbitraries/bodies.js';
import { commands as anyCommands } from '../arbitraries/commands.js';
import { readArbitrary } from '../arbitraries/ranges.js';
import type { Arbitrary } from '../fast-check.js';
import { fastCheck } from '../fast-check.js';
import { lastLines, showValue } from '../messages.js';
import { type CommandOutcome, runCommand, ticksOf, type WorldCommand } from './run-command.js';
import { asCause, type Failure, holds, SEARCH_KEYS, type SearchOptions, search } from './search.js';

/** Options of `assertWorld`. */
export interface AssertWorldOptions extends SearchOptions {
  /** Default `arbitraries.world()`. */
  readonly world?: Arbitrary<WorldPlan>;
  /** Default `arbitraries.commands()`. */
  readonly commands?: Arbitrary<readonly WorldCommand[]>;
}

/**
 * Runs random commands on random worlds, and calls `property` after each command and each tick. A plan's bodies are
 * made by commands too. If the property returns false or throws, or the world throws, the case is shrunk and saved as
 * a replay, and this throws a `PropertyFailure`. It needs fast-check.
 *
 * The second argument of `property` is the outcome, and the third the command as it was given, to run on a twin.
 */
export function assertWorld(
  property: (world: World, outcome: CommandOutcome, given: WorldCommand) => unknown,
  options: AssertWorldOptions = {},
): void {
  if (typeof property !== 'function') throw invalid('property', property, 'a function');
  readOptions('options', options, [...SEARCH_KEYS, 'world', 'commands']);
  const { world: plans = anyWorld(), commands = anyCommands() } = options;
  readArbitrary('world', plans);
  readArbitrary('commands', commands);
  search(
    {
      name: 'world',
      cases: fastCheck().record({ commands, world: plans }, { noNullPrototype: true }),
      run({ world: plan, commands: sequence }, record): Failure | undefined {
        const made: WorldCommand[] = [];
        const failure = (): Failure => ({
          when: made.length === 0 ? 'as the world was made' : `at ${made[made.length - 1].op}`,
          describe: () => [`The world's options are ${showValue(plan.options, 300)}.`, ...lastLines(describeAll(made))],
        });
        try {
          const world = new World(plan.options);
          record(world);
          const creations = plan.bodies.map((body) => ({ op: 'createBody', options: body }));
          for (const command of [...creations, ...sequence].flatMap(tickByTick)) {
            made.push(command);
            const outcome = runCommand(world, command);
            made[made.length - 1] = outcome.command;
            if (!holds(property(world, outcome, command))) return failure();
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

function tickByTick(command: WorldCommand): WorldCommand[] {
  return command.op === 'step' ? new Array(ticksOf(command)).fill({ op: 'step' }) : [command];
}

/** A line for each command, and one for each stretch of steps. */
function describeAll(commands: readonly WorldCommand[]): string[] {
  const lines: string[] = [];
  let steps = 0;
  for (const { op, ...rest } of commands) {
    steps = op === 'step' ? steps + 1 : 0;
    if (steps > 1) lines.pop();
    lines.push(op === 'step' ? `  step × ${steps}` : `  ${op} ${showValue(rest, 300)}`);
  }
  return lines;
}
