import type { Random, Stream, Value } from 'fast-check';
import { type Game, readGame } from '../replay/game.js';
import { AXIS_STEPS, type Control, type Input, type InputSchema, MAX_PLAYERS } from '../replay/inputs.js';
import { readInteger, readOptions } from '../world/input.js';
import { fastCheck } from './fast-check.js';
import { type Hold, simplifications, tidy } from './holds.js';
import { fields } from './numbers.js';
import type { Arbitrary } from './peer-types.js';

/** Options of `arbitraries.inputs`. */
export interface InputRanges {
  /** From 1 to 64. Default 1. */
  readonly players?: number;
  /** The most ticks. About half of the sequences have this many. Default 300. */
  readonly ticks?: number;
}

const MAX_HOLD = 60;

/**
 * For each tick, an input for each player. Controls are held for up to 60 ticks, as players hold them. It shrinks toward
 * fewer ticks and neutral controls.
 */
export function inputs<Schema extends InputSchema>(
  game: Pick<Game<unknown, Schema>, 'name' | 'input'>,
  ranges: InputRanges = {},
): Arbitrary<Input<Schema>[][]> {
  const fc = fastCheck();
  const given = readOptions('options', ranges, ['players', 'ticks']);
  const players = readInteger('players', given.players ?? 1, 1, MAX_PLAYERS);
  const ticks = readInteger('ticks', given.ticks ?? 300, 1, 1_000_000);
  const schema = readGame(game).input;
  const input = fields<Input>(
    Object.fromEntries(Object.entries(schema).map(([name, control]) => [name, valueOfControl(control)])),
  );
  const longest = Math.min(MAX_HOLD, Math.ceil(ticks / 4));
  const hold = fields<Hold>({
    // Taps as well as long holds. Their mean is about a third of the longest.
    ticks: fc.oneof(fc.integer({ min: 1, max: longest }), fc.integer({ min: 1, max: Math.ceil(longest / 4) })),
    inputs: fc.array(input, { minLength: players, maxLength: players }),
  });
  const holds = fc.array(hold, { minLength: 1, maxLength: Math.ceil((6 * ticks) / longest), size: 'max' });
  return withShrinking(
    holds.map((all) => tidy(all, ticks)),
    schema,
  ).map((all) => all.flatMap((each) => new Array(each.ticks).fill(each.inputs)));
}

/**
 * Each try costs a run of the game, and an array's own shrinking starts over after each one that works. This goes on from
 * where it was, round and round, until none of the simplifications works.
 */
function withShrinking(scripts: Arbitrary<Hold[]>, schema: InputSchema): Arbitrary<Hold[]> {
  const fc = fastCheck();
  class Script extends fc.Arbitrary<Hold[]> {
    generate(random: Random): Value<Hold[]> {
      return new fc.Value(scripts.generate(random, undefined).value, 0);
    }

    canShrinkWithoutContext(_value: unknown): _value is Hold[] {
      return false;
    }

    shrink(holds: Hold[], start: number): Stream<Value<Hold[]>> {
      const ways = simplifications(holds, schema);
      return new fc.Stream(ways.keys()).map((turn) => {
        const index = (start + turn) % ways.length;
        return new fc.Value(ways[index](), index);
      });
    }
  }
  return new Script();
}

function valueOfControl(control: Control): Arbitrary<number | boolean> {
  const fc = fastCheck();
  if (control === 'button') return fc.boolean();
  if (control !== 'axis') return fc.integer(control);
  const stick = fc.integer({ min: -AXIS_STEPS, max: AXIS_STEPS }).map((steps) => steps / AXIS_STEPS);
  return fc.oneof(fc.integer({ min: -1, max: 1 }), stick);
}
