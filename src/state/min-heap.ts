import { IntList } from './arrays.js';

/** A binary heap of 32-bit items by 32-bit keys. Of two with one key, the smaller item comes first. */
export class MinHeap {
  private readonly keys = new IntList();
  private readonly values = new IntList();

  get length(): number {
    return this.keys.length;
  }

  get minKey(): number {
    return this.keys.items[0];
  }

  clear(): void {
    this.keys.length = this.values.length = 0;
  }

  push(key: number, value: number): void {
    let hole = this.keys.length;
    this.keys.push(key);
    this.values.push(value);
    for (; hole > 0 && !this.isBefore((hole - 1) >> 1, key, value); hole = (hole - 1) >> 1)
      this.move(hole, (hole - 1) >> 1);
    this.keys.items[hole] = key;
    this.values.items[hole] = value;
  }

  /** Removes and returns the item with the least key. */
  pop(): number {
    const { keys, values } = this;
    const first = values.items[0];
    const key = keys.pop();
    const value = values.pop();
    let hole = 0;
    for (let child = 1; child < keys.length; child = 2 * hole + 1) {
      if (child + 1 < keys.length && this.isBefore(child + 1, keys.items[child], values.items[child])) child++;
      if (!this.isBefore(child, key, value)) break;
      this.move(hole, child);
      hole = child;
    }
    keys.items[hole] = key;
    values.items[hole] = value;
    return first;
  }

  private isBefore(place: number, key: number, value: number): boolean {
    const own = this.keys.items[place];
    return own < key || (own === key && this.values.items[place] < value);
  }

  private move(to: number, from: number): void {
    this.keys.items[to] = this.keys.items[from];
    this.values.items[to] = this.values.items[from];
  }
}
