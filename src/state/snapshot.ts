// The portable form of the state. It names its tables and columns, so any revision can read it and `diff` needs no
// schema. docs/snapshot-format.md gives the layout.
import { CairnError, describe } from '../errors.js';
import { ByteReader, ByteWriter, damagedSnapshot } from './bytes.js';
import { digestOf } from './digest.js';
import { checkJsonLimits } from './json-limits.js';
import { SNAPSHOT_FORMAT_VERSION } from './versions.js';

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
const MAX_FRACTION_BITS = 128;

/** In bytes. */
export const MAX_SNAPSHOT_BYTES = 256 * 0x10_0000;
export const MAX_SHAPES = 1_000_000;
/** One byte can ask for eight of memory, or for a whole object, so counts have limits of their own. */
const MAX = {
  bytes: MAX_SNAPSHOT_BYTES,
  tables: 256,
  'columns in a table': 1024,
  'characters in a name': 256,
  'shapes with data': MAX_SHAPES,
  'numbers and characters': 64_000_000,
};

function limited(what: keyof typeof MAX, count: number): number {
  if (count <= MAX[what]) return count;
  throw new CairnError('limit-exceeded', `A snapshot may have at most ${MAX[what]} ${what}.`);
}

/** Throws unless a snapshot may hold so much. */
export function checkSnapshotSize(numbers: number, bytes = 0, shapes = 0): void {
  limited('numbers and characters', numbers);
  limited('bytes', bytes);
  limited('shapes with data', shapes);
}

export function checksumOf(bytes: Uint8Array): number[] {
  const words = new Float64Array((bytes.length >> 2) + 2);
  for (let index = 0; index < bytes.length; index++) words[index >> 2] = (words[index >> 2] << 8) | bytes[index];
  words[words.length - 1] = bytes.length;
  return digestOf(words).flatMap((lane) => [0, 8, 16, 24].map((bits) => (lane >>> bits) & 0xff));
}

export function encodeSnapshot({ revision, tables, blobs, game }: Snapshot): Uint8Array {
  // What could not be read again is not written.
  const runs = [...tables.map(({ values }) => values), ...blobs];
  limited(
    'numbers and characters',
    runs.reduce((sum, { length }) => sum + length, game.length),
  );
  checkJsonLimits("The game's state", game);
  const writer = new ByteWriter();
  writer.raw(MAGIC);
  writer.unsigned(SNAPSHOT_FORMAT_VERSION);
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
  writer.unsigned(limited('shapes with data', blobs.length));
  for (const blob of blobs) writeValues(writer, blob);
  writer.text(game);
  writer.raw(checksumOf(writer.toBytes()));
  const bytes = writer.toBytes();
  limited('bytes', bytes.length);
  return bytes;
}

export function writeValues(writer: ByteWriter, values: Float64Array): void {
  writer.unsigned(values.length);
  for (let index = 0; index < values.length; index++) writer.signed(values[index]);
}

/** Reads what `writeValues` wrote. */
export function decodeValues(bytes: Uint8Array): Float64Array {
  const reader = new PartReader(bytes);
  const values = reader.values();
  if (reader.remaining > 0) throw damagedSnapshot('it goes on past its end');
  return values;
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
  const bodyLength = Math.max(limited('bytes', bytes.length) - CHECKSUM_LENGTH, MAGIC.length);
  const reader = new PartReader(bytes.subarray(MAGIC.length, bodyLength));
  const format = reader.unsigned();
  if (format > SNAPSHOT_FORMAT_VERSION) {
    const versions = `format version ${format}, and this release reads up to ${SNAPSHOT_FORMAT_VERSION}`;
    throw new CairnError('unsupported-version', `The snapshot has ${versions}. Update cairn-physics.`);
  }
  if (checksumOf(bytes.subarray(0, bodyLength)).some((byte, index) => bytes[bodyLength + index] !== byte)) {
    throw damagedSnapshot('its checksum is wrong, so it was cut short or changed');
  }
  if (format === 0) throw damagedSnapshot('there is no format version 0');
  const revision = reader.unsigned();
  const tables = reader.list('tables', () => readTable(reader));
  const blobs = reader.list('shapes with data', () => reader.values());
  const game = reader.text(reader.runLength());
  if (reader.remaining > 0) throw damagedSnapshot('it goes on past its end');
  checkJsonLimits("The snapshot's game state", game);
  return { revision, tables, blobs, game };
}

/** Checks each count before it takes memory for it. */
class PartReader extends ByteReader {
  private total = 0;

  list<Item>(what: keyof typeof MAX, readItem: () => Item): Item[] {
    return Array.from({ length: limited(what, this.count()) }, readItem);
  }

  name(): string {
    return this.text(limited('characters in a name', this.count()));
  }

  runLength(): number {
    const length = this.count();
    this.total = limited('numbers and characters', this.total + length);
    return length;
  }

  values(): Float64Array {
    const values = new Float64Array(this.runLength());
    for (let index = 0; index < values.length; index++) values[index] = this.signed();
    return values;
  }
}

function readTable(reader: PartReader): StoredTable {
  const name = reader.name();
  const keyWidth = reader.unsigned();
  const columns = reader.list('columns in a table', () => ({
    name: reader.name(),
    isLasting: reader.unsigned() === 1,
    fractionBits: reader.unsigned(),
  }));
  const values = reader.values();
  const isSound =
    keyWidth >= 1 &&
    keyWidth <= columns.length &&
    values.length % columns.length === 0 &&
    columns.every((column) => column.fractionBits <= MAX_FRACTION_BITS);
  if (!isSound) throw damagedSnapshot(`its table ${describe(name)} is malformed`);
  return { name, keyWidth, columns, values };
}
