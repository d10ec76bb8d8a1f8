// Moves rows between a world's tables and those of a snapshot.
import { CairnError, describe } from '../errors.js';
import { damagedSnapshot } from './bytes.js';
import type { Snapshot, StoredColumn, StoredTable } from './snapshot.js';
import type { Table } from './table.js';
import { SIMULATION_REVISION } from './versions.js';

/** Copies the state of some rows. */
export function storeRows({ schema: { stateWidth }, data }: Table, rows: readonly number[]): Float64Array {
  const values = new Float64Array(rows.length * stateWidth);
  rows.forEach((row, index) => {
    for (let column = 0; column < stateWidth; column++) values[index * stateWidth + column] = data[row + column];
  });
  return values;
}

export function storeTable(table: Table, values: Float64Array): StoredTable {
  const { name, keyWidth, stateWidth, columns } = table.schema;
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
    // Each row takes its full width in memory, so a few columns could ask for far more than the snapshot's size.
    const needed = known.filter(({ part }) => part === 'lasting' || snapshot.revision === SIMULATION_REVISION);
    if (2 * stored.columns.length < needed.length)
      throw damagedSnapshot(`its table ${stored.name} lacks most of its columns`);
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
