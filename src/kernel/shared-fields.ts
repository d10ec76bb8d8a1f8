// Keeps an engine's objects and their twins in a kernel's memory alike. Numbers are copied to and fro at each call.
// Arrays move into that memory, and the engine goes on with views of them, so the tables are never copied.
import type { NumberArray } from '../state/arrays.js';
import type { ArrayClass, Fields, Heap } from './heap.js';
import { ARRAY_HEADER_BYTES, type Sharing } from './manifest.js';

export class SharedFields {
  private readonly heap: Heap;
  private readonly sharing: Sharing;
  private readonly owners: readonly Fields[];
  // For each field that holds an array: its owner and name, and the word of memory that is its twin.
  private readonly arrayOwners: Fields[] = [];
  private readonly arrayNames: string[] = [];
  private readonly arrayWords: number[] = [];
  // For the same: the array that its owner was last known to have, and where that lies in the memory, or 0.
  private readonly views: (NumberArray | undefined)[] = [];
  private readonly viewed: number[] = [];
  private viewedBuffer: ArrayBuffer | undefined;

  constructor(heap: Heap, root: object, sharing: Sharing) {
    this.heap = heap;
    this.sharing = sharing;
    this.owners = sharing.ownersIn(root);
    let owner = 0;
    for (const [count, arrays] of sharing.groups) {
      for (const end = owner + count; owner < end; owner++) {
        for (let index = 0; index < arrays.length; index++) {
          this.arrayOwners.push(this.owners[owner]);
          this.arrayNames.push(arrays[index][0]);
          this.arrayWords.push(sharing.starts[owner] + (arrays[index][1] >> 2));
          this.views.push(undefined);
          this.viewed.push(0);
        }
      }
    }
  }

  objectAt(address: number): object {
    return this.owners[this.sharing.starts.indexOf(address >> 2)];
  }

  get arrayBytes(): number {
    let bytes = 0;
    for (let index = 0; index < this.views.length; index++) bytes += this.views[index]?.byteLength ?? 0;
    return bytes;
  }

  /** Until `copyOut`, the engine's arrays may be detached. False if they do not fit: then only `release` may follow. */
  copyIn(): boolean {
    const { heap, sharing } = this;
    const hasSameArrays = sharing.give(this.owners, sharing.starts, heap.words, heap.doubles, this.views);
    return hasSameArrays ? heap.makeRoom(0) : this.moveArraysIn();
  }

  private arrayAt(index: number): NumberArray {
    return this.arrayOwners[index][this.arrayNames[index]] as NumberArray;
  }

  private moveArraysIn(): boolean {
    const { heap, views, viewed, arrayWords } = this;
    let newBytes = 0;
    for (let index = 0; index < views.length; index++) {
      const array = this.arrayAt(index);
      if (array === views[index]) continue;
      // Two fields may have swapped their arrays. Only a view has an offset, and `buffer` is slow for a short array.
      viewed[index] = array.byteOffset > 0 && array.buffer === heap.buffer ? array.byteOffset : 0;
      views[index] = array;
      // Up to 7 bytes of padding follow an array.
      if (viewed[index] === 0) newBytes += ARRAY_HEADER_BYTES + array.byteLength + 7;
    }
    if (!heap.makeRoom(newBytes)) return false;
    for (let index = 0; index < views.length; index++) {
      const address = viewed[index] || heap.addArray(views[index] as NumberArray);
      heap.words[arrayWords[index]] = address;
    }
    return true;
  }

  /** Call it after `copyIn`. The engine gets arrays of its own, so that it stays as it is unless `copyOut` follows. */
  backUp(): void {
    this.views.forEach((view, index) => {
      // An array that has only just been copied in is still the engine's own.
      if (this.viewed[index] === 0) return;
      const copy = this.heap.viewOf(this.viewed[index], view?.constructor as ArrayClass).slice();
      this.arrayOwners[index][this.arrayNames[index]] = copy;
      this.viewed[index] = 0;
    });
  }

  copyOut(): void {
    const { heap, sharing, views, viewed, arrayWords } = this;
    const { words, buffer } = heap;
    const hasGrown = buffer !== this.viewedBuffer;
    for (let index = 0; index < viewed.length; index++) {
      const address = words[arrayWords[index]];
      if (address === viewed[index] && !hasGrown) continue;
      viewed[index] = address;
      views[index] = heap.viewOf(address, views[index]?.constructor as ArrayClass);
      this.arrayOwners[index][this.arrayNames[index]] = views[index];
    }
    this.viewedBuffer = buffer;
    sharing.take(this.owners, sharing.starts, words, heap.doubles);
  }

  /** Gives the engine arrays of its own again, so that the kernel's memory can be collected. */
  release(): void {
    this.arrayOwners.forEach((owner, index) => {
      const array = this.arrayAt(index);
      // A trimmed table's view that was never copied in would keep all of its buffer too.
      if (array.byteLength < array.buffer.byteLength) owner[this.arrayNames[index]] = array.slice();
    });
  }
}
