import fc from 'fast-check';
import { checksumOf } from '../../src/state/snapshot.js';

export const EFFORT = Number(process.env.PROPERTY_EFFORT ?? 1);

/** fast-check leans toward small numbers, which would put most damage in the first bytes. */
export const anyPlace = fc.noBias(fc.nat());

/** One of the samples: cut, with bits flipped, or spliced to the end of another. */
export function damageOf(samples: Uint8Array[]) {
  const sample = fc.constantFrom(...samples);
  return fc.oneof(
    fc.tuple(sample, anyPlace).map(([bytes, at]) => Uint8Array.from(bytes.subarray(0, at % bytes.length))),
    fc
      .tuple(sample, fc.array(anyPlace, { minLength: 1, maxLength: 4 }))
      .map(([bytes, bits]) => bits.reduce(flip, bytes)),
    fc
      .tuple(sample, anyPlace, sample, anyPlace)
      .map(([a, end, b, start]) =>
        Uint8Array.from(Buffer.concat([a.subarray(0, end % a.length), b.subarray(start % b.length)])),
      ),
  );
}

/** A copy. `bit` wraps round. */
export function flip(bytes: Uint8Array, bit: number): Uint8Array {
  const copy = Uint8Array.from(bytes);
  copy[(bit >> 3) % copy.length] ^= 1 << (bit & 7);
  return copy;
}

/** A snapshot of these bytes, with a checksum that fits. */
export const seal = (body: Uint8Array) => Uint8Array.from(Buffer.concat([body, Uint8Array.from(checksumOf(body))]));

/** What `run` gives, or the CairnError that it throws. Any other exception fails the test. */
export function outcomeOf(run: () => unknown) {
  try {
    return run();
  } catch (error) {
    if (error.name !== 'CairnError') throw error;
    return error;
  }
}

/** A reader under test. `read` fails on a wrong outcome, and otherwise names the one that it met. */
export interface Trial<Input = never> {
  readonly inputs: fc.Arbitrary<Input>;
  read(input: Input): string | Promise<string>;
}

/** fast-check's lean toward small numbers is taken off. */
export const trial = <Input>(inputs: fc.Arbitrary<Input>, read: Trial<Input>['read']): Trial<Input> => ({
  inputs: fc.noBias(inputs),
  read,
});

/** The kinds of outcome of so many inputs. */
export async function outcomesOf<Input>({ inputs, read }: Trial<Input>, count: number): Promise<string[]> {
  const outcomes = new Set<string>();
  const property = fc.asyncProperty(inputs, async (input) => void outcomes.add(await read(input)));
  await fc.assert(property, { numRuns: count * EFFORT, endOnFailure: true });
  return [...outcomes];
}

/** Small counts and indices, and numbers of either sign at each power of two. */
export const wrongInteger = fc.oneof(
  fc.nat(3),
  fc.nat(40),
  fc.tuple(fc.nat(52), fc.constantFrom(1, 1, -1), fc.nat(1)).map(([bits, sign, less]) => sign * (2 ** bits - less) + 0),
);

/** They stand for what `JSON.stringify` cannot write. */
const RAW = { '@huge': '1e999', '@proto': '{"__proto__":{"op":1}}', '@deep': '['.repeat(9999) + ']'.repeat(9999) };
const ODD = [null, true, false, -1, 0.5, 1e-9, 1e30, 1e300, '', 'length', 'constructor', '\0', [], [null], [[]], {}];

/** A change to one place in a tree: to its value or its type, or to how often it is there. */
export const anyEdit = fc.record({
  how: fc.constantFrom('count', 'count', 'nudge', 'scale', 'type', 'swap', 'stray', 'drop', 'repeat'),
  kind: anyPlace,
  place: anyPlace,
  other: anyPlace,
  integer: wrongInteger,
  odd: fc.constantFrom(...ODD, { toString: 0 }, { length: 1e9 }, ...Object.keys(RAW)),
});
export type Edit = typeof anyEdit extends fc.Arbitrary<infer Value> ? Value : never;
export const someEdits = fc.oneof(fc.tuple(anyEdit), fc.array(anyEdit, { minLength: 1, maxLength: 3 }));

export const pick = <Item>(items: readonly Item[], at: number): Item => items[at % items.length];

/** The places of a tree, as holder and key. Those whose paths differ only in indices are of a kind. */
function placesByKind(holder, path = '', kinds = new Map()) {
  for (const [key, value] of Object.entries(holder)) {
    const kind = Array.isArray(holder) ? `${path}[${(value as { op?: string })?.op ?? ''}]` : `${path}.${key}`;
    if (!kinds.has(kind)) kinds.set(kind, []);
    kinds.get(kind).push([holder, key]);
    if (typeof value === 'object' && value && !ArrayBuffer.isView(value)) placesByKind(value, kind, kinds);
  }
  return kinds;
}

/** Each kind of place is as likely as any other, so that long lists do not draw all the damage. */
function applyEdit(tree: object, { how, kind, place, other, integer, odd }: Edit): void {
  const kinds = [...placesByKind(tree).values()];
  if (kinds.length === 0) return;
  const [holder, key] = pick<[object, string]>(pick(kinds, kind), place);
  const value = holder[key];
  if (how === 'drop' && Array.isArray(holder)) holder.splice(Number(key), 1);
  else if (how === 'drop') delete holder[key];
  else if (how === 'repeat' && Array.isArray(holder)) holder.splice(other % holder.length, 0, structuredClone(value));
  else if (how === 'type') holder[key] = structuredClone(odd);
  else if (how === 'swap' || how === 'stray' || !['number', 'boolean'].includes(typeof value)) {
    const [from, name] = pick<[object, string]>(pick(kinds, how === 'stray' ? other >> 8 : kind), other);
    holder[key] = structuredClone(from[name]);
  } else if (typeof value === 'boolean') holder[key] = !value;
  else if (how === 'scale') holder[key] = value * pick([-1, 2, 16, 1024, 1 / 2, 1 / 1024], other);
  else holder[key] = how === 'count' ? integer : value + pick([-2, -1, 1, 2], other);
}

/** A copy with the edits made. */
export function withEdits<Tree extends object>(tree: Tree, edits: readonly Edit[]): Tree {
  const copy = structuredClone(tree);
  for (const edit of edits) applyEdit(copy, edit);
  return copy;
}

export function jsonOf(edited: unknown): string {
  return (JSON.stringify(edited) ?? '').replace(/"(@huge|@proto|@deep)"/g, (_, name) => RAW[name]);
}

/** A change to bytes that are not known yet: a cut, a flipped bit, or a run that is overwritten or put in. */
export const anyByteEdit = fc.record({
  how: fc.constantFrom('cut', 'flip', 'flip', 'overwrite', 'overwrite', 'insert'),
  place: anyPlace,
  run: fc.oneof(
    fc.uint8Array({ minLength: 1, maxLength: 4 }),
    fc.tuple(fc.integer({ min: 1, max: 7 }), fc.constantFrom(0, 0x7f, 0xff)).map(([n, byte]) => Buffer.alloc(n, byte)),
  ),
});
export type ByteEdit = typeof anyByteEdit extends fc.Arbitrary<infer Value> ? Value : never;

export function withByteEdit(bytes: Uint8Array, { how, place, run }: ByteEdit): Uint8Array {
  if (how === 'flip' && bytes.length > 0) return flip(bytes, place);
  const at = place % Math.max(bytes.length, 1);
  const rest = how === 'cut' ? [] : [run, bytes.subarray(how === 'insert' ? at : at + run.length)];
  return Uint8Array.from(Buffer.concat([bytes.subarray(0, at), ...rest]));
}
