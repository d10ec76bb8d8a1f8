// A game's controls, and the one way in which players' inputs are checked and quantised.
import { CairnError, describe } from '../errors.js';
import { clamp, nearest } from '../fixed/rounding.js';
import { childPath } from '../state/diff.js';
import { invalid, readBoolean, readInteger, readNumber, readOptions } from '../world/input.js';
import { isRecord } from './plain-data.js';

/**
 * An `'axis'` is a number from -1 to 1 in steps of 1/128, a `'button'` a boolean, and `{ min, max }` an integer. An
 * `'angle'` is in radians, wrapped to one of 65,536 steps from -π up to π.
 */
export type Control = 'axis' | 'angle' | 'button' | { readonly min: number; readonly max: number };

/** A game's controls, by name. */
export type InputSchema = { readonly [name: string]: Control };

/** What a control of this kind gives. */
type ValueOf<Kind> = Kind extends 'button' ? boolean : number;

/** One player's input for one tick. */
export type Input<Schema extends InputSchema = InputSchema> = {
  readonly [Name in keyof Schema]: ValueOf<Schema[Name]>;
};

/** A tick's inputs, one for each player; `null` for one who is absent. */
export type TickInputs = readonly (Input | null)[];

export const MAX_PLAYERS = 64;
const MAX_CONTROLS = 256;
const MAX_INTEGER = 0x7fff_ffff;
/** A power of two, so that every value of an axis is exact in fixed point and short in a replay. */
export const AXIS_STEPS = 128;
/** Steps in half a turn, and radians in a step. */
export const ANGLE_STEPS = 0x8000;
export const ANGLE_STEP = Math.PI / ANGLE_STEPS;

/** A frozen copy with its names sorted, so that the order in which a game lists them changes no hash. */
export function readSchema(field: string, value: unknown): InputSchema {
  if (!isRecord(value)) throw invalid(field, value, 'an object that names the controls');
  const names = Object.keys(value).sort();
  if (names.length > MAX_CONTROLS) {
    throw new CairnError('limit-exceeded', `${field} has ${names.length} controls, and the most is ${MAX_CONTROLS}.`);
  }
  const controls = names.map((name) => [name, readControl(childPath(field, name, false), value[name])]);
  return Object.freeze(Object.fromEntries(controls));
}

export function readControl(
  field: string,
  value: unknown,
  kinds = "'axis', 'angle', 'button' or { min, max }",
): Control {
  if (value === 'axis' || value === 'angle' || value === 'button') return value;
  if (!isRecord(value)) throw invalid(field, value, kinds);
  readOptions(field, value, ['min', 'max']);
  const min = readInteger(`${field}.min`, value.min, -MAX_INTEGER - 1, MAX_INTEGER);
  return Object.freeze({ min, max: readInteger(`${field}.max`, value.max, min, MAX_INTEGER) });
}

export function neutralInput(schema: InputSchema): Input {
  return readInput('input', schema, {});
}

export function readInputs(schema: InputSchema, players: number, inputs: unknown): TickInputs {
  if (!Array.isArray(inputs) || inputs.length !== players) {
    throw invalid('inputs', inputs, `an array of ${players}, with one input for each player`);
  }
  return Array.from(inputs, (input, player) => {
    if (input === null) return null;
    if (!isRecord(input)) throw invalid(`inputs[${player}]`, input, 'an object, or null for an absent player');
    return readInput(`inputs[${player}]`, schema, input);
  });
}

export function readInput(field: string, schema: InputSchema, input: unknown): Input {
  if (!isRecord(input)) throw invalid(field, input, 'an object');
  const names = Object.keys(schema);
  const stranger = Object.keys(input).find((name) => !Object.hasOwn(schema, name));
  if (stranger !== undefined) {
    const known = names.length === 0 ? 'The game has none' : `The game has: ${names.join(', ')}`;
    throw new CairnError('unknown-option', `${field} has no control ${describe(stranger)}. ${known}.`);
  }
  const values = names.map((name) => {
    // A class may give its controls as getters, but a control named "constructor" is not inherited.
    const isGiven = Object.hasOwn(input, name) || !(name in Object.prototype);
    return [name, readValue(`${field}.${name}`, schema[name], isGiven ? input[name] : undefined)];
  });
  return Object.freeze(Object.fromEntries(values));
}

/** A code is a quantised value as its steps above the control's least. Packets and replays carry codes. */
export function maxCodeOf(control: Control): number {
  if (control === 'angle') return 2 * ANGLE_STEPS - 1;
  return control === 'button' ? 1 : control === 'axis' ? 2 * AXIS_STEPS : control.max - control.min;
}

export function toCode(control: Control, value: number | boolean): number {
  const number = Number(value);
  // The remainder is exact, so an angle of any size has one code on every engine.
  if (control === 'angle') return (nearest((number % (2 * Math.PI)) / ANGLE_STEP) + ANGLE_STEPS) & maxCodeOf(control);
  return control === 'button' ? number : control === 'axis' ? (number + 1) * AXIS_STEPS : number - control.min;
}

export function fromCode(control: Control, code: number): number | boolean {
  if (control === 'angle') return (code - ANGLE_STEPS) * ANGLE_STEP;
  return control === 'button' ? code === 1 : control === 'axis' ? code / AXIS_STEPS - 1 : code + control.min;
}

/** A value that is left out is neutral. */
export function readValue(field: string, control: Control, value: unknown): number | boolean {
  if (control === 'button') return value !== undefined && readBoolean(field, value);
  if (control === 'angle')
    return value === undefined ? 0 : fromCode(control, toCode(control, readNumber(field, value)));
  if (control === 'axis') {
    return value === undefined ? 0 : nearest(clamp(readNumber(field, value), -1, 1) * AXIS_STEPS) / AXIS_STEPS;
  }
  return value === undefined ? clamp(0, control.min, control.max) : readInteger(field, value, control.min, control.max);
}
