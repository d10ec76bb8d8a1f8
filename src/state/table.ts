// Rows of integers in one typed array. A row is known by the offset at which it starts; offset 0 is "no row".
// Which offset a row gets never affects a result, a hash or a snapshot: only its key does.
import { grown, IntList } from './arrays.js';
import { digestOfText } from './digest.js';
import { type DigestSum, digestRows, UNKNOWN_SUM } from './row-digests.js';
import type { ColumnOffset, Schema, TableRow } from './schema.js';

const PAGE_SHIFT = 3;
export const PAGE_ROWS = 1 << PAGE_SHIFT;
/** A checkpoint copies whole blocks: as many pages as fit in so many numbers, or one. */
const BLOCK_LENGTH = 768;
const MIN_TRIMMED_LENGTH = 0x4_0000;
/** A table that is trimmed for good keeps room for 2^-5 more rows. */
const SPARE_SHIFT = 5;

/** Counts checkpoints. Two pages with the same stamp have the same contents. */
export interface Clock {
  now: number;
}

export interface TableOptions {
  readonly findById?: boolean;
  readonly hasAttachments?: boolean;
  /** Where a run of columns that seldom change starts and ends. See `editRest`. */
  readonly settledColumns?: readonly [number, number];
}

export class Table<Name extends string = string, Attachment = unknown> {
  readonly schema: Schema<Name>;
  readonly stride: number;
  readonly blockPages: number;
  readonly hasAttachments: boolean;
  data = new Float64Array(0);
  /** For each page of rows, the time of its last change; 0 if it was never written. */
  pageStamps = new Float64Array(0);
  /** The latest of those. */
  stamp = 0;
  /** An immutable object for each row, such as a shape. It is shared, never copied. */
  readonly attachments: (Attachment | undefined)[] = [];
  /** By row index: where a kernel has its copy of the attachment, or 0. */
  attachmentCopies = new Int32Array(0);
  readonly freeRows = new IntList();
  /** How many rows have ever been used, row 0 included. */
  usedRows = 1;
  private readonly clock: Clock;
  private readonly rowOfId: Map<number, number> | undefined;
  private readonly stateWidth: number;
  private readonly seed: number;
  private readonly digestSum: DigestSum;
  private readonly settledStart: number;
  private readonly settledEnd: number;
  private settledSums = new Float64Array(0);
  private rowDigests = new Int32Array(0);
  private isStale = new Uint8Array(0);
  /** The indices of the rows whose digests are out of date. */
  private readonly staleRows = new IntList();

  constructor(schema: Schema<Name>, clock: Clock, digestSum: DigestSum, options: TableOptions = {}) {
    this.schema = schema;
    this.stride = schema.columns.length;
    this.blockPages = Math.max(1, Math.floor(BLOCK_LENGTH / (PAGE_ROWS * this.stride)));
    this.clock = clock;
    this.stateWidth = schema.stateWidth;
    this.seed = digestOfText(schema.name)[0];
    this.digestSum = digestSum;
    [this.settledStart, this.settledEnd] = options.settledColumns ?? [0, 0];
    this.hasAttachments = options.hasAttachments ?? false;
    this.rowOfId = options.findById ? new Map() : undefined;
    this.reserve(this.blockPages * PAGE_ROWS);
  }

  /** Its owner may replace this, to be told of each new attachment. */
  onAttach(_attachment: Attachment): void {}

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
    this.unsettle((row / this.stride) | 0);
    this.editRest(row);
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

  /** As `edit`, for all but the `settledColumns`. While no others change, the hash reads only these. */
  editRest(row: TableRow<Name>): Float64Array {
    const index = (row / this.stride) | 0;
    this.pageStamps[index >> PAGE_SHIFT] = this.stamp = this.clock.now;
    if (this.stateWidth > 0 && this.isStale[index] === 0) this.listStale(index);
    return this.data;
  }

  attach(row: TableRow<Name>, attachment: Attachment | undefined): void {
    this.setAttachment(row / this.stride, attachment);
    this.touch(row);
    if (attachment) this.onAttach(attachment);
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

  get staleCount(): number {
    return this.staleRows.length;
  }

  /** Brings its part of the hash up to date. It costs only the rows touched since the last call. */
  refreshDigests(): void {
    const { items, length } = this.staleRows;
    if (length === 0) return;
    clearMarks(this.isStale, items, length, this.usedRows);
    digestRows(
      this.digestSum,
      this.rowDigests,
      this.data,
      items,
      length,
      this.stride,
      this.stateWidth,
      this.seed,
      this.settledSums,
      this.settledStart,
      this.settledEnd,
    );
    this.staleRows.length = 0;
  }

  /** Drops the cached digests, so that every row is read again. */
  forgetDigests(): void {
    for (let index = 1; index < this.usedRows; index++) this.markStale(index);
  }

  /** Brings what is cached about a page in line with its rows in a saved block, or the empty ones, that will replace it. */
  prepareRestore(page: number, source: Float64Array | undefined, attachments: readonly unknown[] | undefined): void {
    const { rowOfId, data, stride } = this;
    const first = page * PAGE_ROWS;
    const end = first + PAGE_ROWS;
    if (this.stateWidth > 0) for (let index = first; index < end; index++) this.markStale(index);
    if (!rowOfId && !this.hasAttachments) return;
    for (let index = first, place = first % (this.blockPages * PAGE_ROWS); index < end; index++, place++) {
      const attachment = this.hasAttachments ? (attachments?.[place] as Attachment) : undefined;
      if (this.hasAttachments && this.attachments[index] !== attachment) this.setAttachment(index, attachment);
      const row = index * stride;
      const id = source ? source[place * stride] : 0;
      if (!rowOfId || id === data[row]) continue;
      // An earlier row may have taken over that id.
      if (rowOfId.get(data[row]) === row) rowOfId.delete(data[row]);
      if (id > 0) rowOfId.set(id, row);
    }
  }

  /** `rowCount` is a whole number of blocks, or one more row than there is room for. So the room is whole blocks. */
  reserve(rowCount: number): void {
    if (rowCount <= this.isStale.length) return;
    this.pageStamps = grown(this.pageStamps, (rowCount + PAGE_ROWS - 1) >> PAGE_SHIFT);
    const capacity = this.pageStamps.length * PAGE_ROWS;
    this.data = grown(this.data, capacity * this.stride);
    if (this.stateWidth > 0) this.rowDigests = grown(this.rowDigests, 2 * capacity);
    if (this.settledEnd > 0) this.settledSums = grown(this.settledSums, 3 * capacity);
    if (this.hasAttachments) this.attachmentCopies = grown(this.attachmentCopies, capacity);
    this.isStale = grown(this.isStale, capacity);
  }

  /** The bytes of its rows that `trim` would give up. */
  get spareBytes(): number {
    return 8 * Math.max(0, this.data.length - (this.usedRows + (this.usedRows >> SPARE_SHIFT)) * this.stride);
  }

  /** Gives up the room of a large table past a little more than it uses. Views do for arrays that are about to be copied. */
  trim(cut: 'slice' | 'subarray'): void {
    if (this.data.length < MIN_TRIMMED_LENGTH) return;
    let rowCount = this.usedRows + (this.usedRows >> (cut === 'slice' ? SPARE_SHIFT : 3));
    for (const index of this.staleRows.toArray()) rowCount = Math.max(rowCount, index + 1);
    const pageCount = this.blockPages * Math.ceil(rowCount / (this.blockPages * PAGE_ROWS));
    const capacity = pageCount * PAGE_ROWS;
    this.pageStamps = this.pageStamps[cut](0, pageCount);
    this.data = this.data[cut](0, capacity * this.stride);
    this.rowDigests = this.rowDigests[cut](0, 2 * capacity);
    this.settledSums = this.settledSums[cut](0, 3 * capacity);
    this.attachmentCopies = this.attachmentCopies[cut](0, capacity);
    this.isStale = this.isStale[cut](0, capacity);
  }

  private setAttachment(index: number, attachment: Attachment | undefined): void {
    while (this.attachments.length <= index) this.attachments.push(undefined);
    this.attachments[index] = attachment;
    this.attachmentCopies[index] = 0;
  }

  private unsettle(index: number): void {
    if (this.settledEnd > 0) this.settledSums[3 * index] = UNKNOWN_SUM;
  }

  private markStale(index: number): void {
    this.unsettle(index);
    if (this.stateWidth > 0 && this.isStale[index] === 0) this.listStale(index);
  }

  /** @cold */
  private listStale(index: number): void {
    // In this order, a push that finds no memory cannot leave the row out of the digest for good.
    this.staleRows.push(index);
    this.isStale[index] = 1;
  }
}

/** Clears the marks of the listed rows. If they are most of the table it sorts them too, since they are then read faster. */
function clearMarks(marks: Uint8Array, indices: Int32Array, count: number, rowCount: number): void {
  if (2 * count <= rowCount) {
    for (let place = 0; place < count; place++) marks[indices[place]] = 0;
    return;
  }
  for (let index = 0, place = 0; place < count; index++) {
    indices[place] = index;
    place += marks[index];
    marks[index] = 0;
  }
}
