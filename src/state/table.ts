// Rows of integers in one typed array. A row is known by the offset at which it starts; offset 0 is "no row".
// Which offset a row gets never affects a result, a hash or a snapshot: only its key does.
import { grown, IntList } from './arrays.js';
import { digestNumbers } from './digest.js';
import type { ColumnOffset, Schema, TableRow } from './schema.js';

const PAGE_SHIFT = 3;
export const PAGE_ROWS = 1 << PAGE_SHIFT;

/** Counts checkpoints. Two pages with the same stamp have the same contents. */
export interface Clock {
  now: number;
}

/** All that a checkpoint keeps of a table. */
export class TableImage<Attachment = unknown> {
  data = new Float64Array(0);
  /** For each page of rows, the time of its last change; 0 if it was never written. */
  pageStamps = new Float64Array(0);
  /** The latest of those. Two images with the same one are alike throughout. */
  stamp = 0;
  /** An immutable object for each row, such as a shape. It is shared, never copied. */
  readonly attachments: (Attachment | undefined)[] = [];
  readonly freeRows = new IntList();
  /** How many rows have ever been used, row 0 included. */
  usedRows = 1;
}

export interface TableOptions {
  readonly findById?: boolean;
  readonly hasAttachments?: boolean;
}

export class Table<Name extends string = string, Attachment = unknown> extends TableImage<Attachment> {
  readonly schema: Schema<Name>;
  readonly stride: number;
  /** By row index: where a kernel has its copy of the attachment, or 0. */
  attachmentCopies = new Int32Array(0);
  private readonly hasAttachments: boolean;
  private readonly clock: Clock;
  private readonly rowOfId: Map<number, number> | undefined;
  private rowDigests = new Int32Array(0);
  private isStale = new Uint8Array(0);
  private readonly staleRows = new IntList();
  /** An incremental hash: the sum of the rows' digests, so that one row can be taken out and put in again. */
  private readonly digestSum = new Int32Array(2);

  constructor(schema: Schema<Name>, clock: Clock, options: TableOptions = {}) {
    super();
    this.schema = schema;
    this.stride = schema.columns.length;
    this.clock = clock;
    this.hasAttachments = options.hasAttachments ?? false;
    this.rowOfId = options.findById ? new Map() : undefined;
    this.reserve(PAGE_ROWS);
  }

  get count(): number {
    return this.usedRows - 1 - this.freeRows.length;
  }

  /** Adds a row of zeros but for its first column. `data` may be a new array afterwards. */
  add(id: number): TableRow<Name> {
    if (this.freeRows.length === 0) this.reserve(this.usedRows + 1);
    const row = this.freeRows.length > 0 ? this.freeRows.pop() : this.usedRows++ * this.stride;
    this.set(row, 0, id);
    this.rowOfId?.set(id, row);
    return row;
  }

  /** Adds a copy of a row, in a table whose rows are not found by id. One of the two must go before the state is read. */
  duplicate(row: TableRow<Name>): TableRow<Name> {
    const copy = this.add(this.data[row]);
    for (let column = 1; column < this.stride; column++) this.data[copy + column] = this.data[row + column];
    return copy;
  }

  remove(row: TableRow<Name>): void {
    this.rowOfId?.delete(this.data[row]);
    this.data.fill(0, row, row + this.stride);
    if (this.hasAttachments) this.attach(row, undefined);
    this.touch(row);
    this.freeRows.push(row);
  }

  /** Keeps the first `count` rows of a table from which none is ever removed. */
  truncate(count: number): void {
    for (let index = count + 1; index < this.usedRows; index++) this.touch(index * this.stride);
    this.data.fill(0, (count + 1) * this.stride, this.usedRows * this.stride);
    this.usedRows = count + 1;
  }

  /** Notes that a row was written through `data`. */
  touch(row: TableRow<Name>): void {
    const index = (row / this.stride) | 0;
    this.pageStamps[index >> PAGE_SHIFT] = this.stamp = this.clock.now;
    this.markStale(index);
  }

  get(row: TableRow<Name>, column: ColumnOffset<Name>): number {
    return this.data[row + column];
  }

  /** Reads a column that holds a row's offset or another small integer. */
  link<Target extends string = never>(row: TableRow<Name>, column: ColumnOffset<Name, Target>): TableRow<Target> {
    return this.data[row + column] | 0;
  }

  set(row: TableRow<Name>, column: ColumnOffset<Name>, value: number): void {
    this.data[row + column] = value;
    this.touch(row);
  }

  /** `data`, for writing to one row. */
  edit(row: TableRow<Name>): Float64Array {
    this.touch(row);
    return this.data;
  }

  attach(row: TableRow<Name>, attachment: Attachment | undefined): void {
    const index = row / this.stride;
    while (this.attachments.length <= index) this.attachments.push(undefined);
    this.attachments[index] = attachment;
    this.attachmentCopies[index] = 0;
    this.touch(row);
  }

  attachment(row: TableRow<Name>): Attachment {
    return this.attachments[(row / this.stride) | 0] as Attachment;
  }

  /** The row with this id, or 0. */
  find(id: number): TableRow<Name> {
    return this.rowOfId?.get(id) ?? 0;
  }

  /** Negative if row `a` comes before row `b` in key order. */
  compare(a: TableRow<Name>, b: TableRow<Name>): number {
    const data = this.data;
    for (let column = 0; column < this.schema.keyWidth; column++) {
      if (data[a + column] !== data[b + column]) return data[a + column] < data[b + column] ? -1 : 1;
    }
    return 0;
  }

  sorted(rows: TableRow<Name>[]): TableRow<Name>[] {
    return rows.sort((a, b) => this.compare(a, b));
  }

  /** Every live row, in key order. */
  rows(): TableRow<Name>[] {
    const rows: number[] = [];
    for (let row = this.stride; row < this.usedRows * this.stride; row += this.stride) {
      if (this.data[row] !== 0) rows.push(row);
    }
    return this.sorted(rows);
  }

  /** The digest of the table's state. It costs only the rows touched since the last call. */
  digest(): Int32Array {
    const { data, rowDigests, digestSum, stride } = this;
    const stateWidth = this.schema.stateWidth;
    if (2 * this.staleRows.length > this.usedRows) this.sortStaleRows();
    while (this.staleRows.length > 0) {
      const index = this.staleRows.pop();
      const row = index * stride;
      this.isStale[index] = 0;
      digestSum[0] -= rowDigests[2 * index];
      digestSum[1] -= rowDigests[2 * index + 1];
      if (data[row] === 0) rowDigests[2 * index] = rowDigests[2 * index + 1] = 0;
      else digestNumbers(rowDigests, 2 * index, data, row, row + stateWidth);
      digestSum[0] += rowDigests[2 * index];
      digestSum[1] += rowDigests[2 * index + 1];
    }
    return digestSum;
  }

  /** Rows that are read in the order of memory come faster, and the sum is the same. */
  private sortStaleRows(): void {
    const { isStale } = this;
    const { items } = this.staleRows;
    for (let index = 0, left = this.staleRows.length; left > 0; index++) {
      items[left - 1] = index;
      left -= isStale[index];
    }
  }

  /** Drops the cached digests, so that the next `digest` reads every row. */
  forgetDigests(): void {
    for (let index = 1; index < this.usedRows; index++) this.markStale(index);
  }

  /** Brings an image up to date, copying only the pages that differ. */
  saveTo(image: TableImage<Attachment>): void {
    if (image.stamp === this.stamp) return;
    image.data = grown(image.data, this.data.length);
    image.pageStamps = grown(image.pageStamps, this.pageStamps.length);
    this.copyPages(this, image);
  }

  restoreFrom(image: TableImage<Attachment>): void {
    if (image.stamp === this.stamp) return;
    this.reserve(image.pageStamps.length * PAGE_ROWS);
    for (let page = 0; page < this.pageStamps.length; page++) {
      if (this.pageStamps[page] === stampOf(image, page)) continue;
      for (let index = page * PAGE_ROWS; index < (page + 1) * PAGE_ROWS; index++) this.prepareRestore(image, index);
    }
    this.copyPages(image, this);
  }

  /** Brings what is cached about a row in line with the image that is about to replace it. */
  private prepareRestore(image: TableImage<Attachment>, index: number): void {
    this.markStale(index);
    if (this.hasAttachments && this.attachments[index] !== image.attachments[index]) this.attachmentCopies[index] = 0;
    if (!this.rowOfId) return;
    const row = index * this.stride;
    const previousId = this.data[row];
    const id = row < image.data.length ? image.data[row] : 0;
    if (id === previousId) return;
    // An earlier row may have taken over that id.
    if (this.rowOfId.get(previousId) === row) this.rowOfId.delete(previousId);
    if (id > 0) this.rowOfId.set(id, row);
  }

  private copyPages(from: TableImage<Attachment>, to: TableImage<Attachment>): void {
    const { pageStamps } = to;
    for (let page = 0; page < pageStamps.length; page++) {
      const firstPage = page;
      for (; page < pageStamps.length && pageStamps[page] !== stampOf(from, page); page++)
        pageStamps[page] = stampOf(from, page);
      if (page > firstPage) this.copyRows(from, to, firstPage * PAGE_ROWS, page * PAGE_ROWS);
    }
    to.freeRows.copyFrom(from.freeRows);
    to.usedRows = from.usedRows;
    to.stamp = from.stamp;
  }

  private copyRows(from: TableImage<Attachment>, to: TableImage<Attachment>, first: number, end: number): void {
    const { stride } = this;
    const copied = from.data.subarray(first * stride, end * stride);
    to.data.set(copied, first * stride);
    if (from.data.length < end * stride) to.data.fill(0, first * stride + copied.length, end * stride);
    const attachmentEnd = Math.min(end, Math.max(from.attachments.length, to.attachments.length));
    for (let index = Math.min(first, to.attachments.length); index < attachmentEnd; index++)
      to.attachments[index] = from.attachments[index];
  }

  private markStale(index: number): void {
    if (this.isStale[index] !== 0) return;
    // In this order, a push that finds no memory cannot leave the row out of the digest for good.
    this.staleRows.push(index);
    this.isStale[index] = 1;
  }

  private reserve(rowCount: number): void {
    if (rowCount <= this.isStale.length) return;
    this.pageStamps = grown(this.pageStamps, (rowCount + PAGE_ROWS - 1) >> PAGE_SHIFT);
    const capacity = this.pageStamps.length * PAGE_ROWS;
    this.data = grown(this.data, capacity * this.stride);
    this.rowDigests = grown(this.rowDigests, 2 * capacity);
    this.isStale = grown(this.isStale, capacity);
    if (this.hasAttachments) this.attachmentCopies = grown(this.attachmentCopies, capacity);
  }
}

function stampOf(image: TableImage, page: number): number {
  return page < image.pageStamps.length ? image.pageStamps[page] : 0;
}
