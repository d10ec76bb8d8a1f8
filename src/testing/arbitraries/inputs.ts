// The arbitrary for a game's inputs, and how it shrinks.
import type { Random, Stream, Value } from 'fast-check';
import { type Game, readGame } from '../../replay/game.js';
import {
  ANGLE_STEP,
  ANGLE_STEPS,
  AXIS_STEPS,
  type Control,
  type Input,
  type InputSchema,
  MAX_PLAYERS,
  neutralInput,
} from '../../replay/inputs.js';
import { isSameData } from '../../replay/plain-data.js';
import { readInteger, readOptions } from '../../world/input.js';
import type { Arbitrary } from '../fast-check.js';
import { asShrinks, fastCheck } from '../fast-check.js';
import { fields } from './numbers.js';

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
  function* simplerFrom(holds: Hold[], start: number): Generator<Value<Hold[]>> {
    const ways = simplifications(holds, schema);
    for (const turn of ways.keys()) {
      const index = (start + turn) % ways.length;
      yield new fc.Value(ways[index](), index);
    }
  }
  class Script extends fc.Arbitrary<Hold[]> {
    generate(random: Random): Value<Hold[]> {
      return new fc.Value(scripts.generate(random, undefined).value, 0);
    }

    canShrinkWithoutContext(_value: unknown): _value is Hold[] {
      return false;
    }

    shrink(holds: Hold[], start: number): Stream<Value<Hold[]>> {
      return asShrinks(simplerFrom(holds, start));
    }
  }
  return new Script();
}

function valueOfControl(control: Control): Arbitrary<number | boolean> {
  const fc = fastCheck();
  if (control === 'button') return fc.boolean();
  if (control === 'angle')
    return fc.integer({ min: -ANGLE_STEPS, max: ANGLE_STEPS - 1 }).map((steps) => steps * ANGLE_STEP);
  if (control !== 'axis') return fc.integer(control);
  const stick = fc.integer({ min: -AXIS_STEPS, max: AXIS_STEPS }).map((steps) => steps / AXIS_STEPS);
  return fc.oneof(fc.integer({ min: -1, max: 1 }), stick);
}

/** A stretch of ticks in which no input changes. */
interface Hold {
  readonly ticks: number;
  /** One for each player. */
  readonly inputs: readonly Input[];
}

/** Cuts holds off after `most` ticks, drops those of no length, and joins neighbours that are alike. */
function tidy(holds: readonly Hold[], most = Number.POSITIVE_INFINITY): Hold[] {
  const kept: Hold[] = [];
  let left = most;
  for (const { ticks: wanted, inputs } of holds) {
    const ticks = Math.min(wanted, left);
    if (ticks === 0) continue;
    left -= ticks;
    const before = isSameData(kept.at(-1)?.inputs, inputs) ? kept.pop() : undefined;
    kept.push({ ticks: ticks + (before?.ticks ?? 0), inputs });
  }
  return kept;
}

/** A whole number, its half, its quarter and so on, down to 1. */
function halvings(whole: number): number[] {
  return whole === 0 ? [] : [whole, ...halvings(Math.trunc(whole / 2))];
}

/** Each makes a script with fewer ticks, or with a control nearer to neutral. The boldest come first. */
function simplifications(holds: readonly Hold[], schema: InputSchema): (() => Hold[])[] {
  const neutral = neutralInput(schema);
  const total = holds.reduce((sum, { ticks }) => sum + ticks, 0);
  const controls = holds[0].inputs.flatMap((_, player) => Object.keys(schema).map((name) => ({ player, name })));
  type Control = (typeof controls)[number];
  const set = (hold: Hold, { player, name }: Control, value: number | boolean): Hold => ({
    ticks: hold.ticks,
    inputs: hold.inputs.map((input, index) => (index === player ? { ...input, [name]: value } : input)),
  });
  const gentler = (hold: Hold, { player, name }: Control): (number | boolean)[] => {
    const [value, scale] = [hold.inputs[player][name], schema[name] === 'axis' ? AXIS_STEPS : 1];
    if (typeof value === 'boolean') return value ? [false] : [];
    return halvings((value - Number(neutral[name])) * scale).map((steps) => value - steps / scale);
  };
  const replace = (at: number, hold: Hold): Hold[] => tidy(holds.map((own, index) => (index === at ? hold : own)));
  return [
    ...halvings(total - 1).map((cut) => () => tidy(holds, total - cut)),
    ...controls
      .filter((control) => holds.some((hold) => gentler(hold, control).length > 0))
      .map((control) => () => tidy(holds.map((hold) => set(hold, control, neutral[control.name])))),
    ...holds.flatMap((hold, at) => [
      ...controls.flatMap((control) =>
        gentler(hold, control).map((value) => () => replace(at, set(hold, control, value))),
      ),
      ...halvings(Math.min(hold.ticks, total - 1)).map(
        (cut) => () => replace(at, { ...hold, ticks: hold.ticks - cut }),
      ),
    ]),
  ];
}
