import { grown, IntList } from './arrays.js';
import type { ColumnOffset, TableRow } from './schema.js';
import type { Table } from './table.js';

const UNCHANGED = 0;
const DELETED = 1;
const ADDED = 2;

/** The rows of a table whose flag column is set, in key order. Keeping it costs those rows, not the table. */
export class OrderedRows<Name extends string = string> {
  private readonly table: Table<Name>;
  private readonly flagColumn: number;
  private readonly list = new IntList();
  private readonly added = new IntList();
  /**
   * By row index, so that settling need not read the scattered rows. A row that was freed and used again has a new key,
   * so its old place must not count.
   */
  private changes = new Uint8Array(0);
  private isSettled = true;

  constructor(table: Table<Name>, flagColumn: ColumnOffset<Name>) {
    this.table = table;
    this.flagColumn = flagColumn;
  }

  /** How many members it had when it was last brought up to date. */
  get size(): number {
    return this.list.length;
  }

  /** An upper bound on `current().length` that costs nothing. */
  get maxSize(): number {
    return this.list.length + this.added.length;
  }

  has(row: TableRow<Name>): boolean {
    return this.table.data[row + this.flagColumn] !== 0;
  }

  add(row: TableRow<Name>): void {
    if (this.has(row)) return;
    this.table.set(row, this.flagColumn, 1);
    const index = this.beginChange(row);
    if (this.changes[index] !== ADDED) this.added.push(row);
    this.changes[index] = ADDED;
  }

  /** Call this before the row leaves its table, too. */
  delete(row: TableRow<Name>): void {
    if (!this.has(row)) return;
    this.table.set(row, this.flagColumn, 0);
    const index = this.beginChange(row);
    if (this.changes[index] === UNCHANGED) this.changes[index] = DELETED;
  }

  /** The members. The list stays as it is through `add` and `delete`, until the next call of this. */
  current(): IntList<TableRow<Name>> {
    if (!this.isSettled) this.settle();
    return this.list;
  }

  restoreFrom(saved: IntList): void {
    this.current().copyFrom(saved);
  }

  /** Lists the members of a table that was filled from a snapshot. */
  rebuild(): void {
    this.current().length = 0;
    for (const row of this.table.rows()) if (this.has(row)) this.list.push(row);
  }

  /** Returns the row's index. */
  private beginChange(row: number): number {
    this.isSettled = false;
    this.changes = grown(this.changes, this.table.usedRows);
    return (row / this.table.stride) | 0;
  }

  private settle(): void {
    const { table, list, added, changes } = this;
    let keptCount = 0;
    for (let place = 0; place < list.length; place++) {
      const row = list.items[place];
      const index = (row / table.stride) | 0;
      if (changes[index] === UNCHANGED) list.items[keptCount++] = row;
      changes[index] = UNCHANGED;
    }
    let addedCount = 0;
    for (let place = 0; place < added.length; place++) {
      const row = added.items[place];
      changes[(row / table.stride) | 0] = UNCHANGED;
      if (this.has(row)) added.items[addedCount++] = row;
    }
    heapSort(table, added.items, addedCount);
    list.length = keptCount + addedCount;
    list.items = grown(list.items, list.length);
    // Merging from the end needs no second list, and stops at the first row that is added.
    for (let end = keptCount, next = addedCount - 1; next >= 0; next--) {
      const place = placeBefore(table, list.items, end, added.items[next]);
      for (; end > place; end--) list.items[end + next] = list.items[end - 1];
      list.items[place + next] = added.items[next];
    }
    added.length = 0;
    this.isSettled = true;
  }
}

/** Where a row belongs among the sorted rows before `end`. A galloping search from there reads few of them. */
function placeBefore(table: Table, rows: Int32Array, end: number, row: number): number {
  let high = end;
  let low = end - 1;
  for (let stride = 2; low >= 0 && table.compare(rows[low], row) > 0; stride *= 2) {
    high = low;
    low = Math.max(low - stride, -1);
  }
  while (high - low > 1) {
    const middle = (low + high) >> 1;
    if (table.compare(rows[middle], row) > 0) high = middle;
    else low = middle;
  }
  return high;
}

/** Sorts rows by key in place; the built-in sort would allocate. */
export function heapSort(table: Table, rows: Int32Array, count: number): void {
  let sorted = 1;
  while (sorted < count && table.compare(rows[sorted - 1], rows[sorted]) < 0) sorted++;
  if (sorted >= count) return;
  for (let start = (count >> 1) - 1; start >= 0; start--) siftDown(table, rows, rows[start], start, count);
  for (let end = count - 1; end > 0; end--) {
    const last = rows[end];
    rows[end] = rows[0];
    siftDown(table, rows, last, 0, end);
  }
}

function siftDown(table: Table, rows: Int32Array, row: number, start: number, end: number): void {
  let hole = start;
  for (let child = 2 * hole + 1; child < end; child = 2 * hole + 1) {
    if (child + 1 < end && table.compare(rows[child], rows[child + 1]) < 0) child++;
    if (table.compare(row, rows[child]) >= 0) break;
    rows[hole] = rows[child];
    hole = child;
  }
  rows[hole] = row;
}
