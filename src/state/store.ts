import { CairnError } from '../errors.js';
import { grown, IntList } from './arrays.js';
import { digestNumbers, digestToHex } from './digest.js';
import { OrderedRows } from './ordered-rows.js';
import type { ColumnOffset, Schema } from './schema.js';
import { type Clock, Table, TableImage, type TableOptions } from './table.js';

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
  private tableDigests = new Float64Array(0);
  private readonly lanes = new Int32Array(2);

  /** Stores that share a clock can restore each other's images. */
  constructor(clock: Clock) {
    this.clock = clock;
    clock.now++;
  }

  createTable<Name extends string, Attachment>(schema: Schema<Name>, options?: TableOptions): Table<Name, Attachment> {
    const table = new Table<Name, Attachment>(schema, this.clock, options);
    this.tables.push(table);
    if (schema.stateWidth > 0) this.stateTables.push(table);
    this.tableDigests = grown(this.tableDigests, 2 * this.stateTables.length);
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

  hash(): string {
    const { stateTables, tableDigests } = this;
    for (let index = 0; index < stateTables.length; index++) {
      const digest = stateTables[index].digest();
      tableDigests[2 * index] = digest[0];
      tableDigests[2 * index + 1] = digest[1];
    }
    digestNumbers(this.lanes, 0, tableDigests, 0, 2 * stateTables.length);
    return digestToHex(this.lanes);
  }

  saveTo(image: StoreImage): void {
    this.tables.forEach((table, index) => {
      image.tables[index] ??= new TableImage();
      table.saveTo(image.tables[index]);
    });
    this.lists.forEach((list, index) => {
      image.lists[index] ??= new IntList();
      image.lists[index].copyFrom(list.current());
    });
    this.clock.now++;
  }

  restoreFrom(image: StoreImage): void {
    this.lists.forEach((list, index) => {
      list.restoreFrom(image.lists[index]);
    });
    this.tables.forEach((table, index) => {
      table.restoreFrom(image.tables[index]);
    });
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
