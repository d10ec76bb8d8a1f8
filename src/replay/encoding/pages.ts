// A state as definitions: its layout, pages of each table's rows, and pieces of the game's JSON.
import { CairnError, describe } from '../../errors.js';
import { fromBase64, toBase64 } from '../../state/base64.js';
import { ByteReader, ByteWriter, damagedSnapshot } from '../../state/bytes.js';
import { digestOfText, digestToHex } from '../../state/digest.js';
import { checkSnapshotSize, decodeSnapshot, encodeSnapshot, type StoredTable } from '../../state/snapshot.js';
import type { Definition, Definitions } from './dictionary.js';
import { findShape, isShapeName, shapeDataIn } from './shapes.js';

export const LAYOUT = 'layout';
export const GAME = 'game';
/** Columns that share a byte of flags. */
const GROUP_WIDTH = 7;

/** A sum over a state's definitions, so that one can be taken out and another put in. Shapes are named by theirs. */
export class Checksum {
  private readonly lanes = new Int32Array(2);

  add(definition: Definition | undefined, sign = 1): void {
    if (!definition || definition.length < 2 || isShapeName(definition[0])) return;
    const [first, second] = digestOfText(definition.join());
    this.lanes[0] += sign * first;
    this.lanes[1] += sign * second;
  }

  toString(): string {
    return digestToHex(this.lanes);
  }
}

/** Each row gives only the values that differ from the row before. `size` is the bytes that a snapshot takes for them. */
export function encodePage(values: Float64Array, width: number): { text: string; size: number } {
  const writer = new ByteWriter();
  const sizes = new Array<number>(width).fill(1);
  let size = 0;
  writer.unsigned(values.length / width);
  for (let row = 0; row < values.length; row += width) {
    for (let group = 0; group < width; group += GROUP_WIDTH) {
      const end = Math.min(group + GROUP_WIDTH, width);
      let flags = 0;
      for (let column = group; column < end; column++) {
        if (values[row + column] !== (row > 0 ? values[row + column - width] : 0)) flags |= 1 << (column - group);
      }
      writer.unsigned(flags);
      for (let column = group; column < end; column++) {
        if ((flags >> (column - group)) & 1) {
          const start = writer.length;
          writer.signed(values[row + column]);
          sizes[column] = writer.length - start;
        }
        size += sizes[column];
      }
    }
  }
  return { text: toBase64(writer.toBytes()), size };
}

interface Page {
  readonly rows: number;
  readonly reader: ByteReader;
}

function decodePage({ rows, reader }: Page, width: number, values: Float64Array, start: number): void {
  for (let row = start; row < start + rows * width; row += width) {
    for (let column = 0, flags = 0; column < width; column++, flags >>= 1) {
      if (column % GROUP_WIDTH === 0) flags = reader.unsigned();
      if (flags & 1) values[row + column] = reader.signed();
      else if (row > start) values[row + column] = values[row + column - width];
    }
  }
  if (reader.remaining > 0) throw damagedSnapshot('a page goes on past its end');
}

/** The snapshot that the definitions stand for. */
export function assembleSnapshot(definitions: Definitions, checksum: string): Uint8Array {
  const found = new Checksum();
  for (const definition of definitions.values()) found.add(definition);
  if (found.toString() !== checksum) throw damagedSnapshot('its checksum is wrong, so a page is missing or changed');

  const { revision, tables } = decodeSnapshot(bytesIn(definitions.get(LAYOUT) ?? [LAYOUT, '']));
  const pagesByTable = new Map(tables.map(({ name }) => [name, [] as Page[]]));
  const shapes = new Set<Definition>();
  for (const definition of definitions.values()) {
    const pages = pagesByTable.get(definition[0].split('/', 1)[0]);
    if (!pages) continue;
    const reader = new ByteReader(bytesIn(definition));
    pages.push({ rows: reader.count(), reader });
    for (const name of definition.slice(2)) shapes.add(findShape(definitions, name));
  }
  let game = '';
  for (let index = 0; definitions.has(`${GAME}/${index}`); index++) {
    const text = definitions.get(`${GAME}/${index}`)?.[1] ?? '';
    checkSnapshotSize(game.length + text.length);
    game += text;
  }

  // A byte of a page can stand for seven numbers, so they are counted before memory is taken for them.
  let numbers = game.length;
  const filled = tables.map((table) => {
    const pages = pagesByTable.get(table.name) as Page[];
    const length = table.columns.length * pages.reduce((sum, { rows }) => sum + rows, 0);
    numbers += length;
    checkSnapshotSize(numbers);
    return { ...table, values: inKeyOrder(table, joinPages(pages, table.columns.length, length)) };
  });
  const blobs = Array.from(shapes, (shape) => {
    const data = shapeDataIn(shape);
    numbers += data.length;
    checkSnapshotSize(numbers);
    return data;
  });
  return encodeSnapshot({ revision, tables: filled, blobs, game });
}

function bytesIn([name, text]: Definition): Uint8Array {
  const bytes = fromBase64(text);
  if (!bytes) throw new CairnError('invalid-replay', `${describe(name)} is not in base64.`);
  return bytes;
}

function joinPages(pages: readonly Page[], width: number, length: number): Float64Array {
  const values = new Float64Array(length);
  let start = 0;
  for (const page of pages) {
    decodePage(page, width, values, start);
    start += page.rows * width;
  }
  return values;
}

function inKeyOrder({ keyWidth, columns: { length: width } }: StoredTable, values: Float64Array): Float64Array {
  const starts = Array.from({ length: values.length / width }, (_, row) => row * width).sort((a, b) => {
    let column = 0;
    while (column < keyWidth - 1 && values[a + column] === values[b + column]) column++;
    return values[a + column] - values[b + column];
  });
  const sorted = new Float64Array(values.length);
  for (const [row, start] of starts.entries()) sorted.set(values.subarray(start, start + width), row * width);
  return sorted;
}
