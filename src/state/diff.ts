import { twoTo } from '../fixed/rounding.js';
import { damagedSnapshot } from './bytes.js';
import { decodeSnapshot, type Snapshot, type StoredTable } from './snapshot.js';

/** One value that differs between two snapshots. */
export interface Difference {
  /** Such as `bodies[17].velocity.y` (the index is the id) or `state.score`. */
  readonly path: string;
  /** The first value, in metres, kilograms and seconds; `undefined` if only the other side has the thing. */
  readonly a: unknown;
  /** The second value, likewise. */
  readonly b: unknown;
}

/** A difference, with the integers that the engine stores if it is in a fixed-point field. */
export interface RawDifference extends Difference {
  /** Each is the value × 2^fractionBits. */
  readonly raw?: {
    /** The integer behind `a`. */
    readonly a: number;
    /** The integer behind `b`. */
    readonly b: number;
    /** How many of their bits lie after the point. */
    readonly fractionBits: number;
  };
}

/** What differs between two snapshots: first what users made and can see, then the engine's working state. */
export function diff(snapshotA: Uint8Array, snapshotB: Uint8Array): Difference[] {
  return diffDecoded(decodeSnapshot(snapshotA), decodeSnapshot(snapshotB)).map(({ path, a, b }) => ({ path, a, b }));
}

export function diffDecoded(a: Snapshot, b: Snapshot): RawDifference[] {
  const lasting: RawDifference[] = [];
  const working: RawDifference[] = [];
  const sameRevision = a.revision === b.revision;
  if (!sameRevision) lasting.push({ path: 'revision', a: a.revision, b: b.revision });
  for (const name of new Set([...a.tables, ...b.tables].map((table) => table.name))) {
    const [rowsA, rowsB] = [a, b].map(({ tables }) => new StoredRows(tables.find((table) => table.name === name)));
    diffRows(name, rowsA, rowsB, lasting, working);
  }
  diffPlainData('', parseGame(a.game), parseGame(b.game), lasting);
  return sameRevision ? lasting.concat(working) : lasting;
}

/** A stored table's values, by key and column name. */
class StoredRows {
  readonly starts = new Map<string, number>();
  readonly columns = new Map<string, { index: number; isLasting: boolean; fractionBits: number; scale: number }>();
  private readonly values: Float64Array;

  constructor(table: StoredTable | undefined) {
    this.values = table?.values ?? new Float64Array(0);
    if (!table) return;
    table.columns.forEach(({ name, isLasting, fractionBits }, index) => {
      this.columns.set(name, { index, isLasting, fractionBits, scale: twoTo(-fractionBits) });
    });
    for (let at = 0; at < table.values.length; at += table.columns.length) {
      this.starts.set(table.values.subarray(at, at + table.keyWidth).join(','), at);
    }
  }

  value(start: number, name: string): number {
    const column = this.columns.get(name);
    return column ? this.values[start + column.index] * column.scale : 0;
  }
}

/** The tables with one row, whose paths need no index. */
const SINGLETONS = ['world', 'mergeSplit'];

function diffRows(
  name: string,
  a: StoredRows,
  b: StoredRows,
  lasting: RawDifference[],
  working: RawDifference[],
): void {
  const columns = [...new Map([...a.columns, ...b.columns])];
  for (const key of new Set([...a.starts.keys(), ...b.starts.keys()])) {
    const path = SINGLETONS.includes(name) ? name : `${name}[${key}]`;
    const [startA, startB] = [a.starts.get(key), b.starts.get(key)];
    if (startA === undefined || startB === undefined) {
      const presence = {
        a: startA === undefined ? undefined : 'present',
        b: startB === undefined ? undefined : 'present',
      };
      (columns[0][1].isLasting ? lasting : working).push({ path, ...presence });
      continue;
    }
    for (const [column, { isLasting, fractionBits, scale }] of columns) {
      const [valueA, valueB] = [a.value(startA, column), b.value(startB, column)];
      if (valueA === valueB) continue;
      const units = fractionBits > 0 && { raw: { a: valueA / scale, b: valueB / scale, fractionBits } };
      (isLasting ? lasting : working).push({ path: `${path}.${column}`, a: valueA, b: valueB, ...units });
    }
  }
}

function parseGame(json: string): unknown {
  try {
    return json === '' ? {} : JSON.parse(json);
  } catch {
    throw damagedSnapshot('its game state is not JSON');
  }
}

function isContainer(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null;
}

/** Adds the differences between two trees of plain data to `found`. */
export function diffPlainData(path: string, a: unknown, b: unknown, found: Difference[]): void {
  if (!isContainer(a) || !isContainer(b) || Array.isArray(a) !== Array.isArray(b)) {
    if (a !== b) found.push({ path, a, b });
    return;
  }
  const foundBefore = found.length;
  const [keysA, keysB] = [Object.keys(a), Object.keys(b)];
  for (const key of new Set([...keysA, ...keysB])) {
    const [valueA, valueB] = [a, b].map((side) => (Object.hasOwn(side, key) ? side[key] : undefined));
    diffPlainData(childPath(path, key, Array.isArray(a)), valueA, valueB, found);
  }
  // Game code can see the order of keys, so it is state.
  if (found.length === foundBefore && keysA.some((key, index) => key !== keysB[index])) found.push({ path, a, b });
}

/** The path of an array's item or an object's property. */
export function childPath(path: string, key: string, inArray: boolean): string {
  if (inArray) return `${path}[${key}]`;
  if (!/^[A-Za-z_$][\w$]*$/.test(key)) return `${path}[${JSON.stringify(key)}]`;
  return path === '' ? key : `${path}.${key}`;
}
