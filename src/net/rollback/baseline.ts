// A state as its difference from the one after `setup`, which every peer has built for itself. The bytes are lists of
// integers, and then a snapshot of only the rows and shapes that are new.
import type { Simulation } from '../../replay/simulation.js';
import { NO_NUMBERS } from '../../state/arrays.js';
import { ByteReader, ByteWriter, damagedSnapshot } from '../../state/bytes.js';
import { digestOf } from '../../state/digest.js';
import {
  decodeSnapshot,
  encodeSnapshot,
  MAX_SHAPES,
  type Snapshot,
  type StoredTable,
  writeValues,
} from '../../state/snapshot.js';
import { hostOf } from '../../world/host.js';

/** A simulation's state as it stands, at the cost of its rows: the data of shapes is not copied. */
export function storedStateOf(simulation: Pick<Simulation, 'world' | 'gameText'>): Snapshot {
  return hostOf(simulation.world).core.stored(simulation.gameText());
}

export class Baseline {
  /** With their values as bytes, which take a sixth of the room. Few matches ever need them. */
  private readonly tables: readonly { layout: StoredTable; length: number; bytes: Uint8Array }[];
  private readonly blobs: readonly Float64Array[];
  private readonly blobsByDigest: Map<string, number>;

  /** Takes a simulation that has only been set up. */
  constructor(simulation: Pick<Simulation, 'world' | 'gameText'>) {
    const { tables, blobs } = storedStateOf(simulation);
    this.tables = tables.map((table) => {
      const writer = new ByteWriter();
      writeValues(writer, table.values);
      return { layout: { ...table, values: NO_NUMBERS }, length: table.values.length, bytes: writer.toBytes() };
    });
    this.blobs = blobs;
    this.blobsByDigest = new Map(this.blobs.map((blob, index) => [keyOf(blob), index]));
  }

  pack(state: Snapshot): Uint8Array {
    const writer = new ByteWriter();
    const tables = state.tables.map((table, index) => ({
      ...table,
      values: writeDifference(writer, this.tableAt(index).values, table),
    }));
    // For each shape, 1 + its place among those of the baseline, or 0 for the next one that is sent.
    const places = state.blobs.map((blob) => 1 + (this.blobsByDigest.get(keyOf(blob)) ?? -1));
    writeList(writer, places);
    writer.raw(encodeSnapshot({ ...state, tables, blobs: state.blobs.filter((_, index) => places[index] === 0) }));
    return writer.toBytes();
  }

  /** It throws a `CairnError` for what `pack` did not make. */
  unpack(bytes: Uint8Array): Snapshot {
    const reader = new ByteReader(bytes);
    const readList = (most: number): number[] => {
      const length = reader.count();
      if (length > most) throw misfit();
      return Array.from({ length }, () => reader.signed());
    };
    const differences = this.tables.map(({ length }) => ({
      runs: readList(3 * length + 3),
      edits: readList(2 * length),
    }));
    const places = readList(MAX_SHAPES);
    const sent = decodeSnapshot(bytes.subarray(bytes.length - reader.remaining));
    if (sent.tables.length !== this.tables.length) throw misfit();
    const tables = sent.tables.map((table, index) => ({
      ...table,
      values: applyDifference(differences[index], this.tableAt(index), table),
    }));
    let next = 0;
    const blobs = places.map((place) => (place === 0 ? sent.blobs[next++] : this.blobs[place - 1]));
    if (!blobs.every(Boolean) || new Set(blobs).size < blobs.length) throw misfit();
    return { ...sent, tables, blobs };
  }

  private tableAt(index: number): StoredTable {
    const { layout, bytes } = this.tables[index];
    const reader = new ByteReader(bytes);
    const values = new Float64Array(reader.count());
    for (let at = 0; at < values.length; at++) values[at] = reader.signed();
    return { ...layout, values };
  }
}

const keys = new WeakMap<Float64Array, string>();

function keyOf(blob: Float64Array): string {
  const key = keys.get(blob) ?? digestOf(blob).join();
  keys.set(blob, key);
  return key;
}

function writeList(writer: ByteWriter, list: readonly number[]): void {
  writer.unsigned(list.length);
  for (const value of list) writer.signed(value);
}

/** How a table comes from the baseline's, and from its own new rows. All three are in key order. */
interface TableDifference {
  /** Counts of rows, in threes: to take from the baseline, to skip there, and to take from the new ones. */
  readonly runs: readonly number[];
  /** The baseline's values that have changed, in twos: how far on from the last it lies, and what it is now. */
  readonly edits: readonly number[];
}

/** Writes a `TableDifference`, and gives the new rows. */
function writeDifference(writer: ByteWriter, base: Float64Array, table: StoredTable): Float64Array {
  const { values, keyWidth } = table;
  const width = table.columns.length;
  const compareKeys = (from: number, row: number): number => {
    let column = 0;
    while (column < keyWidth - 1 && base[from + column] === values[row + column]) column++;
    return from < base.length ? base[from + column] - values[row + column] : 1;
  };
  const [runs, edits] = [[0, 0, 0], [] as number[]];
  const fresh = new Float64Array(values.length);
  let [from, length, lastEdit] = [0, 0, 0];
  for (let row = 0; row < values.length; row += width) {
    for (; compareKeys(from, row) < 0; from += width) runs[runs.length - 2]++;
    if (compareKeys(from, row) > 0) {
      runs[runs.length - 1]++;
      fresh.set(values.subarray(row, row + width), length);
      length += width;
      continue;
    }
    if (runs[runs.length - 2] + runs[runs.length - 1] > 0) runs.push(0, 0, 0);
    runs[runs.length - 3]++;
    for (let column = 0; column < width; column++, from++) {
      if (base[from] === values[row + column]) continue;
      edits.push(from - lastEdit, values[row + column]);
      lastEdit = from;
    }
  }
  writeList(writer, runs);
  writeList(writer, edits);
  return fresh.subarray(0, length);
}

function applyDifference({ runs, edits }: TableDifference, table: StoredTable, sent: StoredTable): Float64Array {
  const width = table.columns.length;
  const isSound = runs.length % 3 === 0 && edits.length % 2 === 0 && runs.every((count) => count >= 0);
  if (!isSound || sent.columns.length !== width) throw misfit();
  const base = table.values.slice();
  for (let at = 0, place = 0; at < edits.length; at += 2) {
    place += edits[at];
    if (place < 0 || place >= base.length) throw misfit();
    base[place] = edits[at + 1];
  }
  const values = new Float64Array(base.length + sent.values.length);
  let [from, next, length] = [0, 0, 0];
  for (let at = 0; at < runs.length; at += 3) {
    const [kept, skipped, fresh] = [runs[at] * width, runs[at + 1] * width, runs[at + 2] * width];
    if (from + kept + skipped > base.length || next + fresh > sent.values.length) throw misfit();
    values.set(base.subarray(from, from + kept), length);
    values.set(sent.values.subarray(next, next + fresh), length + kept);
    [from, next, length] = [from + kept + skipped, next + fresh, length + kept + fresh];
  }
  return values.subarray(0, length);
}

function misfit(): Error {
  return damagedSnapshot('it does not fit the state after setup');
}
