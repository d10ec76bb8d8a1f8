// The portable form of the state. It names its tables and columns, so any revision can read it and `diff` needs no
// schema. docs/snapshot-format.md gives the layout.
import { CairnError, describe } from '../errors.js';
import { ByteReader, ByteWriter, damagedSnapshot } from './bytes.js';
import { digestOf } from './digest.js';
import type { Table } from './table.js';
import { FORMAT_VERSION, SIMULATION_REVISION } from './versions.js';

export interface StoredColumn {
  readonly name: string;
  readonly isLasting: boolean;
  readonly fractionBits: number;
}

export interface StoredTable {
  readonly name: string;
  readonly keyWidth: number;
  readonly columns: readonly StoredColumn[];
  /** Row after row, in key order. */
  readonly values: Float64Array;
}

export interface Snapshot {
  readonly revision: number;
  readonly tables: readonly StoredTable[];
  /** The data of shapes too large for a row, each once. */
  readonly blobs: readonly Float64Array[];
  /** What a `Simulation` adds, as JSON; empty for a bare world. */
  readonly game: string;
}

const MAGIC = Array.from('CAIRNSNP', (letter) => letter.charCodeAt(0));
const CHECKSUM_LENGTH = 8;
const MOST_FRACTION_BITS = 128;

function checksumOf(bytes: Uint8Array): number[] {
  const words = new Float64Array((bytes.length >> 2) + 2);
  for (let index = 0; index < bytes.length; index++) words[index >> 2] = (words[index >> 2] << 8) | bytes[index];
  words[words.length - 1] = bytes.length;
  return digestOf(words).flatMap((lane) => [0, 8, 16, 24].map((bits) => (lane >>> bits) & 0xff));
}

export function encodeSnapshot({ revision, tables, blobs, game }: Snapshot): Uint8Array {
  const writer = new ByteWriter();
  writer.raw(MAGIC);
  writer.unsigned(FORMAT_VERSION);
  writer.unsigned(revision);
  writer.unsigned(tables.length);
  for (const { name, keyWidth, columns, values } of tables) {
    writer.text(name);
    writer.unsigned(keyWidth);
    writer.unsigned(columns.length);
    for (const column of columns) {
      writer.text(column.name);
      writer.unsigned(column.isLasting ? 1 : 0);
      writer.unsigned(column.fractionBits);
    }
    writeValues(writer, values);
  }
  writer.unsigned(blobs.length);
  for (const blob of blobs) writeValues(writer, blob);
  writer.text(game);
  writer.raw(checksumOf(writer.toBytes()));
  return writer.toBytes();
}

function writeValues(writer: ByteWriter, values: Float64Array): void {
  writer.unsigned(values.length);
  for (let index = 0; index < values.length; index++) writer.signed(values[index]);
}

export function isSnapshot(bytes: Uint8Array): boolean {
  return MAGIC.every((byte, index) => bytes[index] === byte);
}

export function decodeSnapshot(bytes: Uint8Array): Snapshot {
  // A tag test, unlike instanceof, also accepts arrays from another realm.
  if (Object.prototype.toString.call(bytes) !== '[object Uint8Array]') {
    throw new CairnError('invalid-argument', `A snapshot must be a Uint8Array, but is ${describe(bytes)}.`);
  }
  if (!isSnapshot(bytes)) throw damagedSnapshot('it does not start as a cairn snapshot does');
  const bodyLength = Math.max(bytes.length - CHECKSUM_LENGTH, MAGIC.length);
  const reader = new ByteReader(bytes.subarray(MAGIC.length, bodyLength));
  const format = reader.unsigned();
  if (format !== FORMAT_VERSION) {
    const versions = `format version ${format}, and this release reads up to ${FORMAT_VERSION}`;
    throw new CairnError('unsupported-version', `The snapshot has ${versions}.`);
  }
  if (checksumOf(bytes.subarray(0, bodyLength)).some((byte, index) => bytes[bodyLength + index] !== byte)) {
    throw damagedSnapshot('its checksum is wrong, so it was cut short or changed');
  }
  const revision = reader.unsigned();
  const tables = Array.from({ length: reader.count() }, () => readTable(reader));
  const blobs = Array.from({ length: reader.count() }, () => readValues(reader));
  const game = reader.text();
  if (reader.remaining > 0) throw damagedSnapshot('it goes on past its end');
  return { revision, tables, blobs, game };
}

function readTable(reader: ByteReader): StoredTable {
  const name = reader.text();
  const keyWidth = reader.unsigned();
  const columns = Array.from({ length: reader.count(3) }, () => ({
    name: reader.text(),
    isLasting: reader.unsigned() === 1,
    fractionBits: reader.unsigned(),
  }));
  const values = readValues(reader);
  const isSound =
    keyWidth >= 1 &&
    keyWidth <= columns.length &&
    values.length % columns.length === 0 &&
    columns.every((column) => column.fractionBits <= MOST_FRACTION_BITS);
  if (!isSound) throw damagedSnapshot(`its table ${describe(name)} is malformed`);
  return { name, keyWidth, columns, values };
}

function readValues(reader: ByteReader): Float64Array {
  const values = new Float64Array(reader.count());
  for (let index = 0; index < values.length; index++) values[index] = reader.signed();
  return values;
}

/** Copies a table's state. `complete` may fill in, at `at`, values that the row leaves to be worked out. */
export function storeTable(
  table: Table,
  complete?: (row: number, values: Float64Array, at: number) => void,
): StoredTable {
  const { name, keyWidth, stateWidth, columns } = table.schema;
  const rows = table.rows();
  const values = new Float64Array(rows.length * stateWidth);
  rows.forEach((row, index) => {
    for (let column = 0; column < stateWidth; column++) values[index * stateWidth + column] = table.data[row + column];
    complete?.(row, values, index * stateWidth);
  });
  const stored = columns
    .slice(0, stateWidth)
    .map((column) => ({ name: column.name, isLasting: column.part === 'lasting', fractionBits: column.fractionBits }));
  return { name, keyWidth, columns: stored, values };
}

/** Fills empty tables. The working part of another revision is dropped; a column that is absent stays 0. */
export function fillTables(tables: readonly Table[], snapshot: Snapshot): void {
  for (const stored of snapshot.tables) {
    const isWanted = (column: StoredColumn): boolean => column.isLasting || snapshot.revision === SIMULATION_REVISION;
    if (!isWanted(stored.columns[0]) || stored.values.length === 0) continue;
    const table = tables.find(({ schema }) => schema.name === stored.name);
    if (!table) throw fromLaterRelease(stored.name);
    if (table.count > 0) throw damagedSnapshot(`it has two tables named ${describe(stored.name)}`);
    const known = table.schema.columns.slice(0, table.schema.stateWidth);
    const targets = stored.columns.map((column) => {
      const isSame = ({ name, fractionBits }: StoredColumn | (typeof known)[0]): boolean =>
        name === column.name && fractionBits === column.fractionBits;
      const target = isWanted(column) ? known.findIndex(isSame) : -1;
      if (isWanted(column) && target < 0) throw fromLaterRelease(`${stored.name}.${column.name}`);
      return target;
    });
    fillRows(table, stored.values, targets);
  }
}

function fillRows(table: Table, values: Float64Array, targets: number[]): void {
  if (targets.lastIndexOf(0) !== 0) throw damagedSnapshot(`its table ${table.schema.name} does not start with its key`);
  let previous = 0;
  for (let at = 0; at < values.length; at += targets.length) {
    const row = table.add(values[at]);
    const data = table.data;
    for (let column = 1; column < targets.length; column++) {
      if (targets[column] >= 0) data[row + targets[column]] = values[at + column];
    }
    if (values[at] <= 0 || table.compare(previous, row) >= 0) {
      throw damagedSnapshot(`the rows of its table ${table.schema.name} are out of order`);
    }
    previous = row;
  }
}

function fromLaterRelease(name: string): CairnError {
  return new CairnError('unsupported-version', `The snapshot holds ${describe(name)}, which needs a later release.`);
}
