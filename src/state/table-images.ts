// What checkpoints keep of a table. Its pages are saved in blocks, and all the images in which a block is the same share it.
import { grown, IntList } from './arrays.js';
import { PAGE_ROWS, type Table } from './table.js';

class Block {
  /** How many images hold it. One that is dropped is never counted out, so its blocks are collected instead of used again. */
  holders = 0;
  readonly data: Float64Array;
  readonly pageStamps: number[] = [];
  readonly attachments: unknown[] = [];

  constructor(length: number) {
    this.data = new Float64Array(length);
  }
}

export class TableImage {
  /** The time of the table's last change. Two images with the same one are alike throughout. */
  stamp = 0;
  /** The same for each block. One that was never written has the stamp 0, and is not kept. */
  stamps = new Float64Array(0);
  readonly blocks: (Block | undefined)[] = [];
  readonly freeRows = new IntList();
  usedRows = 1;

  lengthen(blockCount: number): void {
    this.stamps = grown(this.stamps, blockCount);
    while (this.blocks.length < blockCount) this.blocks.push(undefined);
  }
}

/** Saves and restores one table. Once it is warm, it allocates nothing. */
export class TableSaver {
  private readonly table: Table;
  private readonly blockLength: number;
  /** For each block, the form in which it was last saved or restored. */
  private readonly latest = new TableImage();
  /** Blocks that no image holds. */
  private readonly spares: Block[] = [];
  /** The most blocks that a save has copied of late. It falls by an eighth at each. */
  private demand = 0;
  /** Views of the blocks of `viewed`. */
  private readonly views: (Float64Array | undefined)[] = [];
  private viewed: Float64Array | undefined;

  constructor(table: Table) {
    this.table = table;
    this.blockLength = table.blockPages * PAGE_ROWS * table.stride;
  }

  /** Brings an image up to date. It copies only the blocks that have changed since any image was last saved. */
  saveTo(image: TableImage): void {
    const { table, latest } = this;
    if (this.viewed !== table.data) this.views.fill(undefined);
    this.viewed = table.data;
    if (image.stamp === table.stamp) return;
    const count = this.align(image);
    let copied = 0;
    for (let index = 0; index < count; index++) {
      const stamp = this.stampOf(index);
      if (stamp === image.stamps[index]) continue;
      this.put(image, index, undefined, 0);
      if (stamp !== latest.stamps[index]) {
        copied++;
        this.put(latest, index, undefined, 0);
        if (stamp !== 0) this.put(latest, index, this.copyOf(index), stamp);
      }
      this.put(image, index, latest.blocks[index], stamp);
    }
    image.freeRows.copyFrom(table.freeRows);
    image.usedRows = table.usedRows;
    image.stamp = table.stamp;
    this.demand = Math.max(copied, this.demand - (this.demand >> 3));
    while (this.spares.length > 2 * this.demand) this.spares.pop();
  }

  restoreFrom(image: TableImage): void {
    const { table } = this;
    if (image.stamp === table.stamp) return;
    table.reserve(image.blocks.length * table.blockPages * PAGE_ROWS);
    const count = this.align(image);
    for (let index = 0; index < count; index++) {
      if (this.stampOf(index) === image.stamps[index]) continue;
      this.restoreBlock(index, image.blocks[index]);
      this.put(this.latest, index, image.blocks[index], image.stamps[index]);
    }
    table.freeRows.copyFrom(image.freeRows);
    table.usedRows = image.usedRows;
    table.stamp = image.stamp;
  }

  /** Makes room for the table's blocks, and gives how many there are in either. */
  private align(image: TableImage): number {
    const { usedRows, blockPages } = this.table;
    const count = Math.max(Math.ceil(usedRows / (blockPages * PAGE_ROWS)), image.blocks.length, this.views.length);
    image.lengthen(count);
    this.latest.lengthen(count);
    while (this.views.length < count) this.views.push(undefined);
    return count;
  }

  private stampOf(index: number): number {
    const { pageStamps, blockPages } = this.table;
    const end = Math.min((index + 1) * blockPages, pageStamps.length);
    let stamp = 0;
    for (let page = index * blockPages; page < end; page++) if (pageStamps[page] > stamp) stamp = pageStamps[page];
    return stamp;
  }

  private put(image: TableImage, index: number, block: Block | undefined, stamp: number): void {
    const previous = image.blocks[index];
    if (block) block.holders++;
    image.blocks[index] = block;
    image.stamps[index] = stamp;
    if (!previous || --previous.holders > 0 || this.spares.length > this.views.length) return;
    if (this.table.hasAttachments) previous.attachments.fill(undefined);
    this.spares.push(previous);
  }

  private copyOf(index: number): Block {
    const { table, blockLength, views } = this;
    const { blockPages } = table;
    const block = this.spares.pop() ?? new Block(blockLength);
    const view = views[index] ?? table.data.subarray(index * blockLength, (index + 1) * blockLength);
    views[index] = view;
    block.data.set(view);
    for (let page = 0; page < blockPages; page++) block.pageStamps[page] = table.pageStamps[index * blockPages + page];
    const rowCount = table.hasAttachments ? blockPages * PAGE_ROWS : 0;
    for (let row = 0; row < rowCount; row++) block.attachments[row] = table.attachments[index * rowCount + row];
    return block;
  }

  private restoreBlock(index: number, block: Block | undefined): void {
    const { table, blockLength } = this;
    const { blockPages } = table;
    for (let page = 0; page < blockPages; page++) {
      const stamp = block ? block.pageStamps[page] : 0;
      if (table.pageStamps[index * blockPages + page] === stamp) continue;
      table.pageStamps[index * blockPages + page] = stamp;
      table.prepareRestore(index * blockPages + page, block?.data, block?.attachments);
    }
    if (block) table.data.set(block.data, index * blockLength);
    else table.data.fill(0, index * blockLength, (index + 1) * blockLength);
  }
}
