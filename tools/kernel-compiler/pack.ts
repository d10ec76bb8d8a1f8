// Compresses a module into two texts, for the bundle. Once a server has gzipped them, they take two thirds of what deflate would.
//
// Each stream of tokens has a Huffman tree whose nodes are tables of 16 entries, so a token is one symbol or a few. The first
// text lists the entries, a table at a time: the number of bytes (0 for an entry that leads to the next table that is not yet
// reached), the stream that follows, and the token's detail. After all of those come two digits for each byte. The second text has
// the symbols, coded by rANS (Duda) with the probabilities that unpacker.ts gives them.
import { GAP_KINDS, type PackedModule, unpack } from '../../src/kernel/packing.js';
import { OTHER, STREAM_COUNT, type Token, tokensOf, withPaddedSizes } from './tokens.js';
import {
  BACKSLASH,
  DIGIT_BITS,
  FIRST_DIGIT,
  layoutFor,
  MIN_STATE,
  PROBABILITY_BITS,
  type Sizes,
  TABLE_SIZE,
  unpackerText,
} from './unpacker.js';

interface Entry {
  readonly bytes: string;
  readonly nextStream: number;
  readonly detail: number;
  readonly table?: readonly Entry[];
  count: number;
  /** Those that lead to it. */
  symbols: readonly number[];
}

type Assembler = (text: string) => Uint8Array;

function createEntry(bytes: string, nextStream = 0, detail = 0, table?: readonly Entry[]): Entry {
  return {
    bytes,
    nextStream,
    detail,
    table,
    count: table?.reduce((sum, { count }) => sum + count, 0) ?? 0,
    symbols: [],
  };
}

function toDigits(values: readonly number[]): string {
  const codes = values.map((value) => FIRST_DIGIT + value + (FIRST_DIGIT + value >= BACKSLASH ? 1 : 0));
  return Buffer.from(codes).toString('latin1');
}

/** An order in which gzip finds more repeats. */
function byContent(first: Entry, second: Entry): number {
  const difference =
    first.bytes.length - second.bytes.length || first.nextStream - second.nextStream || first.detail - second.detail;
  return difference || Number(first.bytes > second.bytes) - Number(first.bytes < second.bytes);
}

function huffmanTree(leaves: Iterable<Entry>): Entry {
  const entries = [...leaves].sort(byContent);
  while (entries.length < TABLE_SIZE || (entries.length - 1) % (TABLE_SIZE - 1) !== 0) entries.push(createEntry('\0'));
  while (entries.length > 1) {
    entries.sort((first, second) => first.count - second.count);
    entries.push(createEntry('', 0, 0, entries.splice(0, TABLE_SIZE).sort(byContent)));
  }
  return entries[0];
}

function symbolsOf(tokens: readonly Token[]): { entryCount: number; entryText: string; symbols: number[] } {
  const known = Array.from({ length: STREAM_COUNT }, () => new Map<string, Entry>());
  const leaves = tokens.map(({ stream, bytes, detail = 0 }, index) => {
    const next = tokens[index + 1]?.stream ?? OTHER;
    const key = `${next} ${detail} ${bytes}`;
    const entry = known[stream].get(key) ?? createEntry(bytes, next, detail);
    known[stream].set(key, entry);
    entry.count++;
    return entry;
  });
  const entries = known.map((stream) => huffmanTree(stream.values()));
  for (const { table = [], symbols } of entries) {
    for (const [symbol, entry] of table.entries()) entry.symbols = [...symbols, symbol];
    entries.push(...table);
  }
  const listed = entries.slice(STREAM_COUNT);
  const entryText = toDigits([
    ...listed.flatMap(({ bytes, nextStream, detail }) => [bytes.length, nextStream, detail]),
    ...listed.flatMap(({ bytes }) => [...Buffer.from(bytes, 'latin1')].flatMap((byte) => [byte >> 4, byte & 15])),
  ]);
  return { entryCount: listed.length, entryText, symbols: leaves.flatMap(({ symbols }) => symbols) };
}

/** For each symbol, the start and the width of its share of the probabilities. */
function sharesOf(symbols: readonly number[], entryText: string, sizes: Sizes, assemble: Assembler): Uint16Array {
  const { entryText: textAddress, input } = layoutFor(sizes);
  const words = Buffer.from(Int32Array.from(symbols).buffer).toString('latin1');
  const texts = [[textAddress, entryText] as const, [input, words] as const];
  const unpacker = [...assemble(unpackerText(sizes, true))];
  return new Uint16Array(unpack({ unpacker, texts, start: input, end: input + sizes.input }).slice().buffer);
}

/** rANS is last in, first out. */
function encode(shares: Uint16Array): string {
  const digits: number[] = [];
  let state = MIN_STATE;
  const writeUntil = (limit: number): void => {
    for (; state >= limit; state >>= DIGIT_BITS) digits.push(state % (1 << DIGIT_BITS));
  };
  for (let at = shares.length - 2; at >= 0; at -= 2) {
    const width = shares[at + 1];
    writeUntil((MIN_STATE >> (PROBABILITY_BITS - DIGIT_BITS)) * width);
    state = (Math.floor(state / width) << PROBABILITY_BITS) + (state % width) + shares[at];
  }
  writeUntil(1);
  return toDigits(digits.reverse());
}

/** `assemble` is given small modules in the text format. */
export function pack(module: Uint8Array, assemble: Assembler): PackedModule {
  const code = withPaddedSizes(module);
  const tokens = tokensOf(code);
  const { entryCount, entryText, symbols } = symbolsOf(tokens);
  const packing = {
    entryCount,
    entryText: entryText.length,
    tokens: tokens.length,
    input: 4 * symbols.length,
    output: code.length,
  };
  const digits = encode(sharesOf(symbols, entryText, packing, assemble));
  const sizes = { ...packing, input: digits.length };
  const layout = layoutFor(sizes);
  const packed: PackedModule = {
    unpacker: [...assemble(unpackerText(sizes, false))],
    texts: [
      [layout.entryText, entryText],
      [layout.input, digits],
    ],
    start: layout.output,
    end: layout.output + code.length,
  };
  if (Buffer.compare(unpack(packed), code) !== 0) throw new Error('The kernel does not unpack as it was packed.');
  return packed;
}

/** The inverse of `unpackImage`. */
export function packImage(bytes: Uint8Array): number[] {
  const pairs: number[] = [];
  const previous = new Int32Array(GAP_KINDS);
  let last = 0;
  new Int32Array(bytes.buffer).forEach((word, index) => {
    if (word === 0) return;
    const gap = index - last;
    pairs.push(gap, (word - previous[gap % GAP_KINDS]) | 0);
    previous[gap % GAP_KINDS] = word;
    last = index;
  });
  return pairs;
}
