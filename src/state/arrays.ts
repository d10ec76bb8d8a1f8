export type NumberArray = Float64Array | Int32Array | Uint8Array;

/** What a module's scratch object holds in place of a world's array, so that the array can be collected. */
export const NO_NUMBERS = new Float64Array(0);

/** The array itself if it holds `length` entries; otherwise a longer copy. */
export function grown<Kind extends NumberArray>(array: Kind, length: number): Kind {
  if (length <= array.length) return array;
  const longer = new (array.constructor as new (length: number) => Kind)(Math.max(length, 2 * array.length));
  longer.set(array);
  return longer;
}

/** Under this many entries, an array is not worth making again. */
const MIN_TRIMMED = 0x10_0000;

/** The array itself, unless it is large and nearly all of it lies past `length`; then a shorter copy. */
export function trimmed(array: Float64Array<ArrayBuffer>, length: number): Float64Array<ArrayBuffer> {
  return array.length > MIN_TRIMMED && array.length > 32 * length ? array.slice(0, 2 * length) : array;
}

/** A list of 32-bit integers that allocates only to grow. */
export class IntList<Item extends number = number> {
  items = new Int32Array(16) as Int32Array<ArrayBuffer> & Record<number, Item>;
  length = 0;

  push(item: Item): void {
    if (this.length === this.items.length) this.items = grown(this.items, this.length + 1);
    this.items[this.length++] = item;
  }

  /** Adds so many items, which are not cleared, and gives the index of the first. */
  extend(count: number): number {
    this.length += count;
    if (this.length > this.items.length) this.items = grown(this.items, this.length);
    return this.length - count;
  }

  pop(): Item {
    return this.items[--this.length];
  }

  copyFrom(source: IntList<Item>): void {
    const { items, length } = source;
    // Copying a whole array is ten times as quick as a loop, and unlike a view it makes no garbage.
    const copiesAll = length > 16 && items.length < 8 * length;
    if (this.items.length < (copiesAll ? items.length : length))
      this.items = new Int32Array(Math.min(items.length, 8 * length)) as typeof items;
    if (copiesAll) this.items.set(items);
    else for (let index = 0; index < length; index++) this.items[index] = items[index];
    this.length = length;
  }

  toArray(): Item[] {
    return Array.from(this.items.subarray(0, this.length)) as Item[];
  }
}
