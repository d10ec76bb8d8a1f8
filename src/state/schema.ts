// A table's columns are declared once. Hash, snapshot, checkpoint, diff and range checks all follow the declaration.

/**
 * - `lasting`: what users made and can see. Every simulation revision reads it.
 * - `working`: belongs to one simulation revision. Another drops it and works it out again.
 * - `derived`: follows from those two, such as a link to a row. Kept by checkpoints, rebuilt from a snapshot.
 * - `scratch`: has a meaning only within one pass, so writing it needs no `touch`.
 */
export type Part = 'lasting' | 'working' | 'derived' | 'scratch';

/** One or more columns of the same format. A stored integer stands for itself ÷ 2^fractionBits. */
export interface Field {
  readonly suffixes: readonly string[];
  readonly fractionBits: number;
  readonly min: number;
  readonly max: number;
  /** Its name in snapshots and in `diff`, where that is not its name in the code. */
  readonly storedName?: string;
}

/** A derived column that holds a row of the table `Target`. */
export interface LinkField<Target extends string> extends Field {
  readonly target: Target;
}

// The next two are numbers at run time: their properties exist only for the type checker. It refuses one table's row or
// column in the place of another's, and takes a plain number, such as 0 or a sum, for any of them.

/** Where a row of the table `Name` starts in its data; 0 for none. */
export type TableRow<Name extends string> = number & { readonly kind?: 'row'; readonly table?: Name };

/** Where a field starts in a row of the table `Name`. If it is a link, `Target` is the table that it leads to. */
export type ColumnOffset<Name extends string, Target extends string = string> = number & {
  readonly kind?: 'column';
  readonly table?: Name;
  readonly target?: Target;
};

export interface Column extends Omit<Field, 'suffixes' | 'storedName'> {
  readonly name: string;
  readonly part: Part;
}

export interface Schema<Name extends string = string> {
  readonly name: Name;
  readonly columns: readonly Column[];
  /** How many leading columns name a row. The first is never 0 in a live row. */
  readonly keyWidth: number;
  /** How many leading columns are state: lasting or working. */
  readonly stateWidth: number;
}

export function integer(min: number, max: number, fractionBits = 0): Field {
  return { suffixes: [''], fractionBits, min, max };
}

export const FLAG = integer(0, 1);
export const COUNT = integer(0, Number.MAX_SAFE_INTEGER);
export const ANY = integer(-Number.MAX_SAFE_INTEGER, Number.MAX_SAFE_INTEGER);
export const WORD = integer(-0x8000_0000, 0x7fff_ffff);
export const ID = integer(0, Number.MAX_SAFE_INTEGER);
/** Where a record starts in its array; 0 for none. */
export const LINK = integer(0, 0x7fff_ffff);

export function linkTo<Target extends string>(target: Target): LinkField<Target> {
  return { ...LINK, target };
}

/** Lets the code rename a field that stored snapshots know by this name. */
export function storedAs(storedName: string, field: Field): Field {
  return { ...field, storedName };
}

export function named(field: Field, ...names: string[]): Field {
  return { ...field, suffixes: names.flatMap((name) => field.suffixes.map((suffix) => `.${name}${suffix}`)) };
}

export function xyz(field: Field): Field {
  return named(field, 'x', 'y', 'z');
}

export function repeated(field: Field, count: number): Field {
  const indices = Array.from({ length: count }, (_, index) => `[${index}]`);
  return { ...field, suffixes: indices.flatMap((index) => field.suffixes.map((suffix) => index + suffix)) };
}

/** Where each field starts in a row, and the row's width. */
export type Offsets<Name extends PropertyKey> = Readonly<Record<Name | 'stride', number>>;

/** Lays out the records of a flat array from the widths of their fields. */
export function layout<Name extends string>(widths: Record<Name, number>): Offsets<Name> {
  const offsets: Record<string, number> = {};
  let stride = 0;
  for (const [name, width] of Object.entries<number>(widths)) {
    offsets[name] = stride;
    stride += width;
  }
  // An object built key by key becomes a dictionary in V8. A parsed one has a fixed shape, and its loads are folded.
  return JSON.parse(JSON.stringify({ ...offsets, stride }));
}

/** The same with an even stride, so that a record is a whole number of vectors. */
export function evenLayout<Name extends string>(widths: Record<Name, number>): Offsets<Name> {
  return layout({ ...widths, padding: layout(widths).stride % 2 });
}

type Fields = Record<string, Field>;
type NoFields = Record<never, Field>;

type ColumnOffsets<Name extends string, Declared> = {
  readonly [Key in keyof Declared]: ColumnOffset<Name, Declared[Key] extends LinkField<infer Target> ? Target : never>;
} & { readonly stride: number };

export function declareTable<
  Name extends string,
  Lasting extends Fields = NoFields,
  Working extends Fields = NoFields,
  Derived extends Fields = NoFields,
  Scratch extends Fields = NoFields,
>(
  name: Name,
  keyWidth: number,
  parts: { lasting?: Lasting; working?: Working; derived?: Derived; scratch?: Scratch },
): [Schema<Name>, ColumnOffsets<Name, Lasting & Working & Derived & Scratch>] {
  const columns: Column[] = [];
  const widths: Record<string, number> = {};
  for (const part of ['lasting', 'working', 'derived', 'scratch'] as const) {
    for (const [key, field] of Object.entries<Field>(parts[part] ?? {})) {
      const { suffixes, storedName = key, fractionBits, min, max } = field;
      widths[key] = suffixes.length;
      for (const suffix of suffixes) columns.push({ name: storedName + suffix, part, fractionBits, min, max });
    }
  }
  const stateWidth = columns.filter(({ part }) => part === 'lasting' || part === 'working').length;
  const offsets = layout(widths) as ColumnOffsets<Name, Lasting & Working & Derived & Scratch>;
  return [{ name, columns, keyWidth, stateWidth }, offsets];
}
