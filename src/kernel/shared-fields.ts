// Keeps an engine's objects and their twins in a kernel's memory alike. Numbers are copied to and fro at each call.
// Arrays move into that memory, and the engine goes on with views of them, so the tables are never copied.
import type { NumberArray } from '../state/arrays.js';
import type { ArrayClass, Fields, Heap } from './heap.js';
import { ARRAY_HEADER_BYTES, type FieldKind, type SharedObject } from './manifest.js';

class SharedField {
  readonly owner: Fields;
  readonly name: string;
  readonly address: number;
  readonly kind: FieldKind;
  /** For an array: the view that its owner was last given, and where that lies. */
  view: NumberArray | undefined = undefined;
  viewed = 0;

  constructor(owner: Fields, name: string, address: number, kind: FieldKind) {
    this.owner = owner;
    this.name = name;
    this.address = address;
    this.kind = kind;
  }
}

// A load by a name that varies takes several times as long, and boxes a double. So the common names are written out.

function arrayOf({ owner, name }: SharedField): unknown {
  if (name === 'items') return owner.items;
  if (name === 'data') return owner.data;
  if (name === 'pageStamps') return owner.pageStamps;
  if (name === 'isStale') return owner.isStale;
  if (name === 'rowDigests') return owner.rowDigests;
  return name === 'attachmentCopies' ? owner.attachmentCopies : owner[name];
}

function numberOf({ owner, name }: SharedField): unknown {
  if (name === 'length') return owner.length;
  if (name === 'stamp') return owner.stamp;
  if (name === 'usedRows') return owner.usedRows;
  if (name === 'x') return owner.x;
  if (name === 'y') return owner.y;
  return name === 'z' ? owner.z : owner[name];
}

export class SharedFields {
  readonly objectAt = new Map<number, object>();
  private readonly heap: Heap;
  private readonly numbers: SharedField[] = [];
  private readonly arrays: SharedField[] = [];
  /** The numbers as they were copied in. */
  private readonly given: Float64Array;
  private viewedBuffer: ArrayBuffer | undefined;

  constructor(heap: Heap, root: object, objects: readonly SharedObject[]) {
    this.heap = heap;
    for (const [path, address, fields] of objects) {
      const owner = path.reduce((holder, name) => holder[name] as Fields, root as Fields);
      this.objectAt.set(address, owner);
      for (const [name, offset, kind] of fields)
        (kind === 'array' ? this.arrays : this.numbers).push(new SharedField(owner, name, address + offset, kind));
    }
    this.given = new Float64Array(this.numbers.length);
  }

  get arrayBytes(): number {
    let bytes = 0;
    for (let index = 0; index < this.arrays.length; index++) {
      const { owner, name } = this.arrays[index];
      bytes += (owner[name] as NumberArray).byteLength;
    }
    return bytes;
  }

  /** Until `copyOut`, the engine's arrays may be detached. False if they do not fit: then only `release` may follow. */
  copyIn(): boolean {
    const { heap, numbers, arrays } = this;
    let newBytes = 0;
    for (let index = 0; index < arrays.length; index++) {
      const field = arrays[index];
      const array = arrayOf(field) as NumberArray;
      if (array === field.view) continue;
      // Two fields may have swapped their arrays.
      field.viewed = array.buffer === heap.buffer ? array.byteOffset : 0;
      field.view = array;
      heap.words[field.address >> 2] = field.viewed;
      // Up to 7 bytes of padding follow an array.
      if (field.viewed === 0) newBytes += ARRAY_HEADER_BYTES + array.byteLength + 7;
    }
    if (!heap.makeRoom(newBytes)) return false;
    if (newBytes > 0) this.moveArraysIn();
    for (let index = 0; index < numbers.length; index++) {
      const { address, kind } = numbers[index];
      this.given[index] = Number(numberOf(numbers[index]));
      if (kind === 'double') heap.doubles[address >> 3] = this.given[index];
      else heap.words[address >> 2] = this.given[index];
    }
    return true;
  }

  private moveArraysIn(): void {
    for (const { view, viewed, address } of this.arrays) {
      if (viewed !== 0) continue;
      const copy = this.heap.addArray(view as NumberArray);
      this.heap.words[address >> 2] = copy;
    }
  }

  /** Call it after `copyIn`. The engine gets arrays of its own, so that it stays as it is unless `copyOut` follows. */
  backUp(): void {
    for (const field of this.arrays) {
      // An array that has only just been copied in is still the engine's own.
      if (field.viewed === 0) continue;
      field.owner[field.name] = this.heap.viewOf(field.viewed, field.view?.constructor as ArrayClass).slice();
      field.viewed = 0;
    }
  }

  copyOut(): void {
    const { heap, numbers, arrays } = this;
    const { words, doubles, buffer } = heap;
    for (let index = 0; index < arrays.length; index++) {
      const field = arrays[index];
      const array = words[field.address >> 2];
      if (array === 0 || (array === field.viewed && buffer === this.viewedBuffer)) continue;
      field.viewed = array;
      field.owner[field.name] = field.view = heap.viewOf(array, field.view?.constructor as ArrayClass);
    }
    this.viewedBuffer = buffer;
    for (let index = 0; index < numbers.length; index++) {
      const { owner, name, address, kind } = numbers[index];
      const value = kind === 'double' ? doubles[address >> 3] : words[address >> 2];
      if (value === this.given[index]) continue;
      // A field that has once been given a double is boxed from then on, each time that it is read.
      owner[name] = kind === 'boolean' ? value !== 0 : value === (value | 0) ? value | 0 : value;
    }
  }

  /** Gives the engine arrays of its own again, so that the kernel's memory can be collected. */
  release(): void {
    for (const { owner, name } of this.arrays) {
      const array = owner[name] as NumberArray;
      if (array.buffer === this.heap.buffer) owner[name] = array.slice();
    }
  }
}
