import { CairnError } from '../errors.js';
import { IntList } from './arrays.js';
import { lanesToHex } from './digest.js';
import { OrderedRows } from './ordered-rows.js';
import { DigestSum } from './row-digests.js';
import type { ColumnOffset, Schema } from './schema.js';
import { type Clock, Table, type TableOptions } from './table.js';
import { TableImage, TableSaver } from './table-images.js';

/** All that a checkpoint keeps. */
export class StoreImage {
  readonly tables: TableImage[] = [];
  readonly lists: IntList[] = [];
}

/** The tables of one world. */
export class Store {
  readonly tables: Table[] = [];
  /** The tables that hold state, as against caches. */
  readonly stateTables: Table[] = [];
  readonly clock: Clock;
  private readonly lists: OrderedRows[] = [];
  private readonly savers: TableSaver[] = [];
  private readonly digestSum = new DigestSum();

  /** Stores that share a clock can restore each other's images. */
  constructor(clock: Clock) {
    this.clock = clock;
    clock.now++;
  }

  createTable<Name extends string, Attachment>(schema: Schema<Name>, options?: TableOptions): Table<Name, Attachment> {
    const table = new Table<Name, Attachment>(schema, this.clock, this.digestSum, options);
    this.tables.push(table);
    if (schema.stateWidth > 0) this.stateTables.push(table);
    this.savers.push(new TableSaver(table));
    return table;
  }

  createList<Name extends string>(table: Table<Name>, flagColumn: ColumnOffset<NoInfer<Name>>): OrderedRows<Name> {
    const list = new OrderedRows(table, flagColumn);
    this.lists.push(list);
    return list;
  }

  rebuildLists(): void {
    for (const list of this.lists) list.rebuild();
  }

  /** How many rows the next hash has to read. */
  get staleCount(): number {
    const { stateTables } = this;
    let count = 0;
    for (let index = 0; index < stateTables.length; index++) count += stateTables[index].staleCount;
    return count;
  }

  hash(): string {
    const { stateTables, digestSum } = this;
    for (let index = 0; index < stateTables.length; index++) stateTables[index].refreshDigests();
    return lanesToHex(digestSum.first, digestSum.second);
  }

  saveTo({ tables, lists }: StoreImage): void {
    // First, since a save that runs out of memory has used this stamp too.
    this.clock.now++;
    for (let index = 0; index < this.savers.length; index++) {
      tables[index] ??= new TableImage();
      this.savers[index].saveTo(tables[index]);
    }
    for (let index = 0; index < this.lists.length; index++) {
      lists[index] ??= new IntList();
      lists[index].copyFrom(this.lists[index].current());
    }
  }

  restoreFrom({ tables, lists }: StoreImage): void {
    for (let index = 0; index < this.lists.length; index++) this.lists[index].restoreFrom(lists[index]);
    for (let index = 0; index < this.savers.length; index++) this.savers[index].restoreFrom(tables[index]);
  }

  /** Throws if a column is outside its declared range, or a row was changed without a `touch`. */
  check(): void {
    const cached = this.hash();
    for (const table of this.tables) {
      checkRanges(table);
      table.forgetDigests();
    }
    if (this.hash() !== cached) throw new CairnError('broken-invariant', 'The cached hash is out of date.');
  }
}

export function checkRanges({ schema, data, stride, usedRows }: Table): void {
  schema.columns.forEach(({ name, part, min, max }, column) => {
    if (part === 'scratch') return;
    for (let row = stride; row < usedRows * stride; row += stride) {
      const value = data[row + column];
      if ((value >= min && value <= max && Math.floor(value) === value) || data[row] === 0) continue;
      const place = `${schema.name}[${data[row]}].${name}`;
      throw new CairnError('overflow', `${place} is ${value} units, but must be an integer from ${min} to ${max}.`);
    }
  });
}
