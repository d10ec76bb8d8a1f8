// The arbitraries for a game's inputs and actions, and how they shrink.
import type { Random, Stream, Value } from 'fast-check';
import type { Action, ActionField, ActionSchema } from '../../replay/actions.js';
import { isText } from '../../replay/actions.js';
import { TEXT_PIECES } from '../../replay/bots.js';
import { type Game, readGame } from '../../replay/game.js';
import {
  fromCode,
  type Input,
  type InputSchema,
  MAX_PLAYERS,
  maxCodeOf,
  neutralInput,
  readValue,
  toCode,
} from '../../replay/inputs.js';
import { isSameData } from '../../replay/plain-data.js';
import { readBoolean, readInteger, readOptions } from '../../world/input.js';
import type { Arbitrary } from '../fast-check.js';
import { asShrinks, fastCheck } from '../fast-check.js';
import { fields } from './numbers.js';

/** Options of `arbitraries.inputs` and `arbitraries.play`. */
export interface InputRanges {
  /** From 1 to 64. Default 1. */
  readonly players?: number;
  /** The most ticks. About half of the sequences have this many. Default 300. */
  readonly ticks?: number;
  /** Whether players are absent now and then, in about half of the sequences. Their input is then `null`. Default true. */
  readonly absences?: boolean;
}

/** What the players do in a match. Both lists have an item for each tick, to pass to `simulation.step`. */
export interface Play<Schema extends InputSchema = InputSchema, Actions extends ActionSchema = ActionSchema> {
  /** For each tick, an input for each player, or `null` for one who is absent. */
  readonly inputs: (Input<Schema> | null)[][];
  /** For each tick, its actions. */
  readonly actions: Action<Actions>[][];
}

type Rules = Pick<Required<Game>, 'input' | 'actions'>;
type FieldValue = number | boolean | string;

const MAX_HOLD = 60;
const MAX_ACTIONS_A_TICK = 3;

/**
 * For each tick, an input for each player. Controls are held for up to 60 ticks, as players hold them. It shrinks toward
 * fewer ticks, fewer absences and neutral controls.
 */
export function inputs<Schema extends InputSchema>(
  game: Pick<Game<unknown, Schema>, 'name' | 'input'>,
  ranges: InputRanges = {},
): Arbitrary<(Input<Schema> | null)[][]> {
  return playOf({ input: readGame(game).input, actions: {} }, ranges).map(
    (each) => each.inputs as Play<Schema>['inputs'],
  );
}

/** As `inputs`, and with actions. It also shrinks toward fewer actions, shorter text and neutral fields. */
export function play<Schema extends InputSchema, Actions extends ActionSchema>(
  game: Pick<Game<unknown, Schema, unknown, Actions>, 'name' | 'input' | 'actions'>,
  ranges: InputRanges = {},
): Arbitrary<Play<Schema, Actions>> {
  return playOf(readGame(game), ranges) as Arbitrary<Play<Schema, Actions>>;
}

function playOf(rules: Rules, ranges: InputRanges): Arbitrary<Play> {
  const fc = fastCheck();
  const given = readOptions('options', ranges, ['players', 'ticks', 'absences']);
  const players = readInteger('players', given.players ?? 1, 1, MAX_PLAYERS);
  const ticks = readInteger('ticks', given.ticks ?? 300, 1, 1_000_000);
  const hasAbsences = readBoolean('absences', given.absences ?? true);
  const input = fields(valuesOf(rules.input)) as Arbitrary<Input>;
  const types = Object.entries(rules.actions).map(([type, own]) =>
    fields<Action>({ player: fc.nat(players - 1), type: fc.constant(type), ...valuesOf(own) }),
  );
  const longest = Math.min(MAX_HOLD, Math.ceil(ticks / 4));
  const holdsOf = (seat: Arbitrary<Input | null>): Arbitrary<Hold[]> => {
    const hold = fields<Hold>({
      // Taps as well as long holds. Their mean is about a third of the longest.
      ticks: fc.oneof(fc.integer({ min: 1, max: longest }), fc.integer({ min: 1, max: Math.ceil(longest / 4) })),
      inputs: fc.array(seat, { minLength: players, maxLength: players }),
      actions: types.length > 0 ? fc.array(fc.oneof(...types), { maxLength: MAX_ACTIONS_A_TICK }) : fc.constant([]),
    });
    return fc.array(hold, { minLength: 1, maxLength: Math.ceil((6 * ticks) / longest), size: 'max' });
  };
  // A leave may end a game, so some sequences have none.
  const holds = hasAbsences ? fc.oneof(holdsOf(input), holdsOf(fc.option(input, { freq: 5 }))) : holdsOf(input);
  return withShrinking(
    holds.map((all) => tidy(all, ticks)),
    rules,
  ).map((all) => ({
    inputs: all.flatMap((each) => new Array(each.ticks).fill(each.inputs)),
    actions: all.flatMap((each) =>
      Array.from({ length: each.ticks }, (_, tick) => (tick === 0 ? [...each.actions] : [])),
    ),
  }));
}

/**
 * Each try costs a run of the game, and an array's own shrinking starts over after each one that works. This goes on from
 * where it was, round and round, until none of the simplifications works.
 */
function withShrinking(scripts: Arbitrary<Hold[]>, rules: Rules): Arbitrary<Hold[]> {
  const fc = fastCheck();
  function* simplerFrom(holds: Hold[], start: number): Generator<Value<Hold[]>> {
    const ways = simplifications(holds, rules);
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

function valuesOf(schema: ActionSchema[string]): Record<string, Arbitrary<FieldValue>> {
  return Object.fromEntries(Object.entries(schema).map(([name, field]) => [name, valueOfField(field)]));
}

function valueOfField(field: ActionField): Arbitrary<FieldValue> {
  const fc = fastCheck();
  if (isText(field)) {
    const { maxLength } = field;
    const unit = fc.constantFrom(...TEXT_PIECES);
    const texts = [fc.string({ unit, maxLength }), fc.string({ unit, minLength: maxLength, maxLength })];
    return fc.oneof(...texts, fc.string({ unit: 'binary', maxLength })).map((text) => text.slice(0, maxLength));
  }
  if (field === 'button') return fc.boolean();
  const any = fc.nat(maxCodeOf(field));
  const ends = fc.constantFrom(0, maxCodeOf(field), toCode(field, readValue('', field, undefined)));
  const codes = field === 'axis' ? fc.oneof(ends, any) : fc.oneof(ends, { arbitrary: any, weight: 5 });
  return codes.map((code) => fromCode(field, code));
}

/** A stretch of ticks in which no input changes. */
interface Hold {
  readonly ticks: number;
  /** One for each player. */
  readonly inputs: readonly (Input | null)[];
  /** Those of its first tick. */
  readonly actions: readonly Action[];
}

/** Cuts holds off after `most` ticks, drops those of no length and the actions of the absent, and joins what is alike. */
function tidy(holds: readonly Hold[], most = Number.POSITIVE_INFINITY): Hold[] {
  const kept: Hold[] = [];
  let left = most;
  for (const { ticks: wanted, inputs, actions: all } of holds) {
    const ticks = Math.min(wanted, left);
    if (ticks === 0) continue;
    left -= ticks;
    const actions = all.filter(({ player }) => inputs[player]).sort((a, b) => a.player - b.player);
    const before = actions.length === 0 && isSameData(kept.at(-1)?.inputs, inputs) ? kept.pop() : undefined;
    kept.push({ ticks: ticks + (before?.ticks ?? 0), inputs, actions: before?.actions ?? actions });
  }
  return kept;
}

/** A whole number, its half, its quarter and so on, down to 1. */
function halvings(whole: number): number[] {
  return whole === 0 ? [] : [whole, ...halvings(Math.trunc(whole / 2))];
}

/** Values nearer to neutral, or shorter and plainer text. The boldest come first. */
function gentler(field: ActionField, value: FieldValue): FieldValue[] {
  if (!isText(field)) {
    const [code, neutral] = [value as number, readValue('', field, undefined)].map((each) => toCode(field, each));
    return halvings(code - neutral).map((steps) => fromCode(field, code - steps));
  }
  const text = value as string;
  const plain = 'a'.repeat(text.length);
  const shorter = halvings(text.length).flatMap((cut) => [text.slice(0, text.length - cut), text.slice(cut)]);
  return [...new Set([...shorter, plain])].filter((other) => other !== text);
}

function replaced<Item>(items: readonly Item[], at: number, ...others: Item[]): Item[] {
  return [...items.slice(0, at), ...others, ...items.slice(at + 1)];
}

/** Each makes a script with fewer ticks, absences or actions, or with a value nearer to neutral. The boldest come first. */
function simplifications(holds: readonly Hold[], rules: Rules): (() => Hold[])[] {
  const neutral = neutralInput(rules.input);
  const total = holds.reduce((sum, { ticks }) => sum + ticks, 0);
  const setInput = (hold: Hold, player: number, input: Input | null): Hold => ({
    ...hold,
    inputs: replaced(hold.inputs, player, input),
  });
  const setAction = (hold: Hold, at: number, ...actions: Action[]): Hold => ({
    ...hold,
    actions: replaced(hold.actions, at, ...actions),
  });

  const everywhere: ((hold: Hold) => Hold)[] = [
    ...Object.keys(rules.actions).map((type) => (hold: Hold) => ({
      ...hold,
      actions: hold.actions.filter((action) => action.type !== type),
    })),
    ...holds[0].inputs.flatMap((_, player) => [
      (hold: Hold) => setInput(hold, player, hold.inputs[player] ?? neutral),
      ...Object.entries(neutral).map(([name, value]) => (hold: Hold) => {
        const input = hold.inputs[player];
        return setInput(hold, player, input && { ...input, [name]: value });
      }),
    ]),
  ];
  const simplerHolds = (hold: Hold): (() => Hold)[] => [
    ...hold.actions.flatMap((action, at) => [
      () => setAction(hold, at),
      ...Object.entries(rules.actions[action.type]).flatMap(([name, field]) =>
        gentler(field, action[name]).map((value) => () => setAction(hold, at, { ...action, [name]: value } as Action)),
      ),
    ]),
    ...hold.inputs.flatMap((input, player) => {
      if (!input) return [() => setInput(hold, player, neutral)];
      return Object.entries(rules.input).flatMap(([name, control]) =>
        gentler(control, input[name]).map(
          (value) => () => setInput(hold, player, { ...input, [name]: value } as Input),
        ),
      );
    }),
    ...halvings(Math.min(hold.ticks, total - 1)).map((cut) => () => ({ ...hold, ticks: hold.ticks - cut })),
  ];
  return [
    ...halvings(total - 1).map((cut) => () => tidy(holds, total - cut)),
    ...everywhere
      .filter((change) => holds.some((hold) => !isSameData(change(hold), hold)))
      .map((change) => () => tidy(holds.map(change))),
    ...holds.flatMap((hold, at) => simplerHolds(hold).map((make) => () => tidy(replaced(holds, at, make())))),
  ];
}
