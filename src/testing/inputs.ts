import { type Game, readGame } from '../replay/game.js';
import { AXIS_STEPS, type Control, type Input, type InputSchema, MOST_PLAYERS } from '../replay/inputs.js';
import { readInteger, readOptions } from '../world/input.js';
import { fastCheck } from './fast-check.js';
import { fields } from './numbers.js';
import type { Arbitrary } from './peer-types.js';

/** Options of `arbitraries.inputs`. */
export interface InputRanges {
  /** From 1 to 64. Default 1. */
  readonly players?: number;
  /** The most ticks. About half of the sequences have this many. Default 300. */
  readonly ticks?: number;
}

const LONGEST_HOLD = 60;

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
  const players = readInteger('players', given.players ?? 1, 1, MOST_PLAYERS);
  const ticks = readInteger('ticks', given.ticks ?? 300, 1, 1_000_000);
  const controls = Object.entries(readGame(game).input).map(([name, control]) => [name, valueOfControl(control)]);
  const input = fields<Input<Schema>>(Object.fromEntries(controls));
  const longest = Math.min(LONGEST_HOLD, Math.ceil(ticks / 4));
  // Taps as well as long holds. Their mean is about a third of the longest.
  const length = fc.oneof(fc.integer({ min: 1, max: longest }), fc.integer({ min: 1, max: Math.ceil(longest / 4) }));
  const hold = fc.tuple(length, fc.array(input, { minLength: players, maxLength: players }));
  return fc
    .noBias(fc.array(hold, { minLength: 1, maxLength: Math.ceil((6 * ticks) / longest), size: 'max' }))
    .map((holds) => holds.flatMap(([count, held]) => new Array(count).fill(held)).slice(0, ticks));
}

function valueOfControl(control: Control): Arbitrary<number | boolean> {
  const fc = fastCheck();
  if (control === 'button') return fc.boolean();
  if (control !== 'axis') return fc.integer(control);
  const stick = fc.integer({ min: -AXIS_STEPS, max: AXIS_STEPS }).map((steps) => steps / AXIS_STEPS);
  return fc.oneof(fc.integer({ min: -1, max: 1 }), stick);
}
