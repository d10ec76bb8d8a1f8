// An attribute is an option that has a default and is kept in one column of its body's or geometry's row.
import { FIXED_ONE } from '../../fixed/rounding.js';
import { invalid, readBoolean, readChoice, readInteger, readOptions, readRounded, toFixed } from '../input.js';

export type Reader<Value> = (field: string, value: unknown) => Value;

/** How a kind of value is checked, and how it goes into a column and comes out again. */
interface Format<Value> {
  readonly read: Reader<Value>;
  /** `stored` is what the column holds now, for options that share one. */
  encode(value: Value, stored: number): number;
  decode(stored: number): Value;
}

export interface Attribute<Value = unknown, Effect = string> extends Format<Value> {
  readonly column: number;
  readonly default: Value;
  /** What a change must bring up to date. */
  readonly affects: Effect;
}

export function attribute<Value, const Effect>(
  format: Format<Value>,
  place: Omit<Attribute<NoInfer<Value>, Effect>, keyof Format<Value>>,
): Attribute<Value, Effect> {
  return { ...format, ...place };
}

/** A number with 20 fractional bits. */
export function real(min: number, max: number): Format<number> {
  return {
    read: (field, value) => readRounded(field, value, min, max),
    encode: toFixed,
    decode: (stored) => stored / FIXED_ONE,
  };
}

export function integer(read: Reader<number>): Format<number> {
  return { read, encode: (value) => value, decode: (stored) => stored };
}

export function flag(): Format<boolean> {
  return { read: readBoolean, encode: (value) => (value ? 1 : 0), decode: (stored) => stored !== 0 };
}

/** Stored by its index. */
export function choice<Choice extends string>(choices: readonly Choice[]): Format<Choice> {
  return {
    read: (field, value) => readChoice(field, value, choices),
    encode: (value) => choices.indexOf(value),
    decode: (stored) => choices[stored],
  };
}

/** A flag for each of X, Y and Z, in the three adjacent bits of `mask`. */
export function axisFlags(mask: number): Format<readonly boolean[]> {
  const lowest = mask & -mask;
  const bits = [lowest, 2 * lowest, 4 * lowest];
  return {
    read: readAxisFlags,
    encode: (flags, stored) => bits.reduce((sum, bit, axis) => (flags[axis] ? sum | bit : sum), stored & ~mask),
    decode: (stored) => Object.freeze(bits.map((bit) => (stored & bit) !== 0)),
  };
}

function readAxisFlags(field: string, value: unknown): boolean[] {
  if (typeof value === 'boolean') return [value, value, value];
  if (typeof value !== 'object' || (Array.isArray(value) && value.length !== 3))
    throw invalid(field, value, 'true, false, or one of them for each of x, y and z');
  const {
    x = false,
    y = false,
    z = false,
  } = Array.isArray(value) ? { x: value[0], y: value[1], z: value[2] } : readOptions(field, value, ['x', 'y', 'z']);
  return [readBoolean(`${field}.x`, x), readBoolean(`${field}.y`, y), readBoolean(`${field}.z`, z)];
}

export function readSafeInteger(field: string, value: unknown): number {
  return readInteger(field, value, Number.MIN_SAFE_INTEGER, Number.MAX_SAFE_INTEGER);
}

/** Takes what bit operators give, too: -1 is all 32 bits. */
export function readBits(field: string, value: unknown): number {
  return readInteger(field, value, -0x8000_0000, 0xffff_ffff) >>> 0;
}

export function readersOf<Table extends Record<string, Pick<Attribute, 'read'>>>(
  table: Table,
): { [Name in keyof Table]: Table[Name]['read'] } {
  return Object.fromEntries(Object.entries(table).map(([name, { read }]) => [name, read])) as ReturnType<
    typeof readersOf<Table>
  >;
}

/** Gives the function that writes every attribute of a new row of zeros: as given, or else its default. */
export function attributeWriter<Name extends string>(
  table: Record<Name, Attribute>,
): (data: Float64Array, row: number, given: Partial<Record<Name, unknown>>) => void {
  const attributes = new Map(Object.entries<Attribute>(table));
  const defaults = [...attributes.values()]
    .map(({ column, encode, default: fallback }) => ({ column, value: encode(fallback, 0) }))
    .filter(({ value }) => value !== 0);
  return (data, row, given) => {
    for (let index = 0; index < defaults.length; index++) data[row + defaults[index].column] = defaults[index].value;
    for (const name in given) {
      const found = attributes.get(name);
      if (found) data[row + found.column] = found.encode(given[name], data[row + found.column]);
    }
  };
}

/** The getter and the setter that a handle must have for each of these options. */
export type Accessors<Name extends string> = Record<Name, unknown> &
  Record<`set${Capitalize<Name>}`, (value: never) => void>;
