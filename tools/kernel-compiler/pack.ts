// Writes a module as text, for the bundle. The text is not compressed: it is arranged so that the gzip or Brotli of a
// web server does that well, and so that little is left to undo.
//
// Each stream of tokens is a text. A character picks an entry from a table, and the entry gives some bytes of the module,
// the table for the next character, and the stream to take that from. A stream's first table has its common tokens, and
// empty entries that lead to tables of its rare ones. The last text lists the entries: for each, the next stream, the next
// table and the number of bytes, as a character each, and then two digits for each byte.
import { type PackedModule, unpack } from '../../src/kernel/packing.js';
import { PAGE_BYTES } from '../../src/kernel/web-assembly.js';
import { MAX_TOKEN_BYTES, OTHER, STREAM_COUNT, type Token, tokensOf } from './tokens.js';

/** The characters from # to ~. */
const [FIRST_CHARACTER, TABLE_SIZE] = [35, 92];
const FIRST_DIGIT = 0x30;
/** In the unpacker's memory, an entry is its bytes and then these three words. Before the tables is each stream's cursor. */
const [LENGTH, NEXT_TABLE, NEXT_CURSOR, ENTRY_BYTES] = [16, 20, 24, 32];
const TABLES = FIRST_CHARACTER * ENTRY_BYTES;

interface Entry {
  readonly bytes: string;
  readonly nextStream: number;
  readonly nextTable: number;
  count: number;
  /** The one or two characters that pick it. */
  text: string;
}

const UNUSED: Entry = { bytes: '', nextStream: 0, nextTable: 0, count: 0, text: '' };

function character(index: number): string {
  return String.fromCharCode(FIRST_CHARACTER + index);
}

/** Fills the first table of a stream, and adds others for what does not fit there. */
function addTables(tables: Entry[][], stream: number, entries: Entry[]): void {
  entries.sort((first, second) => second.count - first.count);
  const tableCount = Math.max(0, Math.ceil((entries.length - TABLE_SIZE) / (TABLE_SIZE - 1)));
  // In order of value, numbers that are near each other share their first character.
  const keyOf = ({ bytes }: Entry): string => [...bytes].reverse().join('');
  const rare = entries.splice(TABLE_SIZE - tableCount).sort((first, second) => (keyOf(first) < keyOf(second) ? -1 : 1));
  for (const [index, entry] of entries.entries()) entry.text = character(index);
  tables[stream] = entries;
  while (rare.length > 0) {
    const table = rare.splice(0, TABLE_SIZE);
    for (const [index, entry] of table.entries()) entry.text = character(entries.length) + character(index);
    entries.push({ ...UNUSED, nextStream: stream, nextTable: tables.length });
    tables.push(table);
  }
}

function describeEntry({ bytes, nextStream, nextTable }: Entry): string {
  const digits = [...Buffer.from(bytes, 'latin1')].flatMap((byte) => [byte >> 4, byte & 15]);
  const head = [nextStream, nextTable, bytes.length].map(character).join('');
  return head + String.fromCharCode(...digits.map((digit) => FIRST_DIGIT + digit));
}

/** The streams, and then the list of entries. */
function textsOf(tokens: readonly Token[]): { texts: string[]; tableCount: number } {
  const known = Array.from({ length: STREAM_COUNT }, () => new Map<string, Entry>());
  const streams = known.map((): Entry[] => []);
  tokens.forEach(({ stream, bytes }, index) => {
    const next = tokens[index + 1]?.stream ?? OTHER;
    const entry = known[stream].get(next + bytes) ?? { bytes, nextStream: next, nextTable: next, count: 0, text: '' };
    known[stream].set(next + bytes, entry);
    entry.count++;
    streams[stream].push(entry);
  });
  const tables = known.map((): Entry[] => []);
  for (const [stream, entries] of known.entries()) addTables(tables, stream, [...entries.values()]);
  const list = tables.flatMap((table) => Array.from({ length: TABLE_SIZE }, (_, index) => table[index] ?? UNUSED));
  const texts = streams.map((entries) => entries.map(({ text }) => text).join(''));
  return { texts: [...texts, list.map(describeEntry).join('')], tableCount: tables.length };
}

/** `addresses` has where each text starts, then where the module starts and ends. */
function unpackerText(addresses: readonly number[]): string {
  const [list, start, end] = addresses.slice(STREAM_COUNT);
  const get = (name: string): string => `(local.get $${name})`;
  const advance = (name: string, step: string): string => `(local.tee $${name} (i32.add ${get(name)} ${step}))`;
  const read = (offset: number, base: number): string =>
    `(i32.sub (i32.load8_u offset=${offset} ${get('at')}) (i32.const ${base}))`;
  const pages = Math.ceil((end + MAX_TOKEN_BYTES) / PAGE_BYTES);
  const cursors = addresses.slice(0, STREAM_COUNT);
  return `(module (memory (export "memory") ${pages} ${pages})
    (func (export "unpack") (local $at i32) (local $entry i32) (local $out i32) (local $table i32) (local $cursor i32)
      ${cursors.map((address, stream) => `(i32.store (i32.const ${4 * stream}) (i32.const ${address}))`).join(' ')}
      (local.set $at (i32.const ${list}))
      (local.set $entry (i32.const ${TABLES}))
      (loop $entries
        (i32.store offset=${NEXT_CURSOR} ${get('entry')} (i32.mul ${read(0, FIRST_CHARACTER)} (i32.const 4)))
        (i32.store offset=${NEXT_TABLE} ${get('entry')}
          (i32.mul ${read(1, FIRST_CHARACTER)} (i32.const ${TABLE_SIZE * ENTRY_BYTES})))
        (i32.store offset=${LENGTH} ${get('entry')} ${read(2, FIRST_CHARACTER)})
        (local.set $out ${get('entry')})
        (loop $bytes
          (if (i32.lt_u (i32.sub ${get('out')} ${get('entry')}) (i32.load offset=${LENGTH} ${get('entry')})) (then
            (i32.store8 ${get('out')} (i32.or (i32.shl ${read(3, FIRST_DIGIT)} (i32.const 4)) ${read(4, FIRST_DIGIT)}))
            (drop ${advance('at', '(i32.const 2)')})
            (drop ${advance('out', '(i32.const 1)')})
            (br $bytes))))
        (drop ${advance('entry', `(i32.const ${ENTRY_BYTES})`)})
        (br_if $entries (i32.lt_u ${advance('at', '(i32.const 3)')} (i32.const ${start}))))
      (local.set $out (i32.const ${start}))
      (local.set $table (i32.const ${OTHER * TABLE_SIZE * ENTRY_BYTES}))
      (local.set $cursor (i32.const ${OTHER * 4}))
      (loop $tokens
        (i32.store ${get('cursor')} (i32.add (local.tee $at (i32.load ${get('cursor')})) (i32.const 1)))
        (local.set $entry (i32.add ${get('table')} (i32.shl (i32.load8_u ${get('at')}) (i32.const ${Math.log2(ENTRY_BYTES)}))))
        (v128.store ${get('out')} (v128.load ${get('entry')}))
        (local.set $table (i32.load offset=${NEXT_TABLE} ${get('entry')}))
        (local.set $cursor (i32.load offset=${NEXT_CURSOR} ${get('entry')}))
        (br_if $tokens (i32.lt_u ${advance('out', `(i32.load offset=${LENGTH} ${get('entry')})`)} (i32.const ${end}))))))`;
}

/** `assemble` is given the unpacker, in the text format. */
export function pack(code: Uint8Array, assemble: (text: string) => Uint8Array): PackedModule {
  const { texts, tableCount } = textsOf(tokensOf(code));
  const addresses = [TABLES + tableCount * TABLE_SIZE * ENTRY_BYTES];
  for (const { length } of [...texts, code]) addresses.push(addresses[addresses.length - 1] + length);
  const [start, end] = addresses.slice(-2);
  const unpacker = [...assemble(unpackerText(addresses))];
  const packed: PackedModule = { unpacker, texts: texts.map((text, index) => [addresses[index], text]), start, end };
  if (Buffer.compare(unpack(packed), code) !== 0) throw new Error('The kernel has too many different tokens to pack.');
  return packed;
}
