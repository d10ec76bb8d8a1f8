import type { NumberArray } from '../state/arrays.js';
import { ARRAY_HEADER_BYTES, type FieldLayout, type Layout } from './manifest.js';
import { MAX_MEMORY_BYTES, PAGE_BYTES, type WasmMemory } from './web-assembly.js';

export type ArrayClass = new (buffer: ArrayBuffer, byteOffset: number, length: number) => NumberArray;
export type Fields = Record<string, unknown>;

/** The most with which a phase may begin. Nothing is freed, so three times as much is in use once every array has doubled. */
const MAX_START_BYTES = Math.floor(MAX_MEMORY_BYTES / 3);

/** A kernel's memory. Nothing in it is freed: once it holds too much that is dead, the kernel is replaced. */
export class Heap {
  /** The first free address. */
  top: number;
  /** Growing detaches this, and with it every view. */
  buffer!: ArrayBuffer;
  words!: Int32Array;
  doubles!: Float64Array;
  private readonly memory: WasmMemory;
  private readonly layouts: Readonly<Record<string, Layout>>;
  private readonly copies = new WeakMap<object, number>();

  constructor(memory: WasmMemory, top: number, layouts: Readonly<Record<string, Layout>>) {
    this.memory = memory;
    this.top = top;
    this.layouts = layouts;
    this.takeViews();
  }

  lengthOf(array: number): number {
    return this.words[(array - ARRAY_HEADER_BYTES) >> 2];
  }

  viewOf(array: number, kind: ArrayClass): NumberArray {
    return new kind(this.buffer, array, this.lengthOf(array));
  }

  /** Grows so that so many more bytes fit. False, with nothing changed, if that is too much for a kernel or the host. */
  makeRoom(bytes: number): boolean {
    if (this.top + bytes > MAX_START_BYTES) return false;
    try {
      this.growTo(this.top + bytes);
      return true;
    } catch {
      return false;
    }
  }

  /** Gives the address of a new copy. */
  addArray(source: NumberArray): number {
    const array = this.allocateArray(source.length, source.BYTES_PER_ELEMENT);
    this.viewOf(array, source.constructor as ArrayClass).set(source);
    return array;
  }

  /** As `grown`, for an array that is too short. */
  enlarge(array: number, length: number): number {
    const width = this.words[(array >> 2) - 1];
    const previousLength = this.lengthOf(array);
    const longer = this.allocateArray(Math.max(length, 2 * previousLength), width);
    this.words.copyWithin(longer >> 2, array >> 2, (array + previousLength * width + 3) >> 2);
    return longer;
  }

  /** The address of the one copy of something immutable, and of all that it holds. */
  copyOf(source: object | undefined, ...classes: string[]): number {
    if (!source) return 0;
    const address =
      this.copies.get(source) ??
      (ArrayBuffer.isView(source) ? this.addArray(source as NumberArray) : this.addObject(source as Fields, classes));
    this.copies.set(source, address);
    return address;
  }

  private addObject(source: Fields, classes: readonly string[]): number {
    const fits = ([, , fields]: Layout): boolean => classes.length === 1 || fields.every(([name]) => name in source);
    const [size, tag, fields] = classes.map((name) => this.layouts[name]).find(fits) as Layout;
    const address = this.allocate(size);
    this.words[address >> 2] = tag;
    for (const field of fields) this.fill(address, field, source[field[0]]);
    return address;
  }

  private fill(object: number, [, offset, kind, ...classes]: FieldLayout, value: unknown): void {
    if (kind === 'embedded') {
      for (const field of this.layouts[classes[0]][2]) this.fill(object + offset, field, (value as Fields)[field[0]]);
      return;
    }
    const number = kind === 'array' || kind === 'object' ? this.copyOf(value as object, ...classes) : Number(value);
    if (kind === 'double') this.doubles[(object + offset) >> 3] = number;
    else this.words[(object + offset) >> 2] = number;
  }

  private allocateArray(length: number, width: number): number {
    const header = this.allocate(ARRAY_HEADER_BYTES + length * width);
    this.words[header >> 2] = length;
    this.words[(header >> 2) + 1] = width;
    return header + ARRAY_HEADER_BYTES;
  }

  private allocate(size: number): number {
    const address = this.top;
    const top = address + 8 * Math.ceil(size / 8);
    this.growTo(top);
    this.top = top;
    return address;
  }

  private growTo(top: number): void {
    if (top <= this.buffer.byteLength) return;
    const wanted = Math.max(top, Math.min(top + top / 32, MAX_MEMORY_BYTES));
    this.memory.grow(Math.ceil((wanted - this.buffer.byteLength) / PAGE_BYTES));
    this.takeViews();
  }

  private takeViews(): void {
    this.buffer = this.memory.buffer;
    this.words = new Int32Array(this.buffer);
    this.doubles = new Float64Array(this.buffer);
  }
}
