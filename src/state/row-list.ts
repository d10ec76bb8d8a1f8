import { type ColumnOffset, LINK, named, type TableRow } from './schema.js';
import type { Table } from './table.js';

/** The two derived columns that hold an item's place in a list. */
export const LIST_LINKS = named(LINK, 'next', 'previous');

/**
 * For each row of one table, an intrusive doubly linked list of rows of another. The links are derived columns, so
 * the order of a list depends on history and must never affect a result: use `sorted` where order matters.
 *
 * An item that is in two lists, as a contact is, has two pairs of links. Its entries are its row and its row + 2.
 */
export class RowList<Owner extends string, Item extends string> {
  private readonly owners: Table<Owner>;
  private readonly headColumn: number;
  private readonly items: Table<Item>;
  private readonly linksColumn: number;

  constructor(
    owners: Table<Owner>,
    headColumn: ColumnOffset<Owner, Item>,
    items: Table<Item>,
    linksColumn: ColumnOffset<Item>,
  ) {
    this.owners = owners;
    this.headColumn = headColumn;
    this.items = items;
    this.linksColumn = linksColumn;
  }

  first(owner: TableRow<Owner>): TableRow<Item> {
    return this.owners.data[owner + this.headColumn] | 0;
  }

  next(entry: TableRow<Item>): TableRow<Item> {
    return this.items.data[entry + this.linksColumn] | 0;
  }

  rowOf(entry: TableRow<Item>): TableRow<Item> {
    return entry - (entry % this.items.stride);
  }

  insert(owner: TableRow<Owner>, entry: TableRow<Item>): void {
    const next = this.first(owner);
    this.items.set(entry, this.linksColumn, next);
    this.items.set(entry, this.linksColumn + 1, 0);
    if (next !== 0) this.items.set(next, this.linksColumn + 1, entry);
    this.owners.set(owner, this.headColumn, entry);
  }

  remove(owner: TableRow<Owner>, entry: TableRow<Item>): void {
    const next = this.next(entry);
    const previous = this.items.link(entry, this.linksColumn + 1);
    if (previous === 0) this.owners.set(owner, this.headColumn, next);
    else this.items.set(previous, this.linksColumn, next);
    if (next !== 0) this.items.set(next, this.linksColumn + 1, previous);
  }

  /** An owner's items, in key order. */
  sorted(owner: TableRow<Owner>): TableRow<Item>[] {
    const rows: number[] = [];
    for (let entry = this.first(owner); entry !== 0; entry = this.next(entry)) rows.push(this.rowOf(entry));
    return this.items.sorted(rows);
  }
}
