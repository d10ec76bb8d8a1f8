import type { NumberArray } from '../state/arrays.js';
import { ARRAY_HEADER_BYTES, type Layout } from './manifest.js';
import { MAX_MEMORY_BYTES, PAGE_BYTES, type WasmMemory } from './web-assembly.js';

export type ArrayClass = new (buffer: ArrayBuffer, byteOffset: number, length: number) => NumberArray;
export type Fields = Record<string, unknown>;

/** Growing costs time whatever the amount, since the host may then collect its garbage. */
const GROWTH_DIVISOR = 8;
const MIN_GROWTH_BYTES = 0x4_0000;

/** The copy of something immutable. */
interface Copy {
  readonly source: object;
  readonly address: number;
  readonly size: number;
  /** Undefined for an array. */
  readonly layout: Layout | undefined;
  /** How many times it has been added and not released. */
  holders: number;
}

/** Rounds up to one of eight sizes to the octave, so that what is freed fits something else. */
function sizeClassOf(bytes: number): number {
  const step = 1 << Math.max(3, 28 - Math.clz32(bytes));
  return Math.ceil(bytes / step) * step;
}

/** A kernel's memory. The room of a copy is used again, but that of an engine's array is not. */
export class Heap {
  /** The first free address. */
  top: number;
  /** Growing detaches this, and with it every view. */
  buffer!: ArrayBuffer;
  words!: Int32Array;
  doubles!: Float64Array;
  /** What the copies take. */
  copiedBytes = 0;
  /** What nothing uses any more, as last weighed. */
  deadBytes = 0;
  private size = 0;
  private readonly memory: WasmMemory;
  private readonly layouts: Readonly<Record<string, Layout>>;
  /** Not weak, which would lengthen the collector's pauses. */
  private readonly copies = new Map<object, Copy>();
  private readonly copyAt = new Map<number, Copy>();
  /** By size. */
  private readonly freeAddresses = new Map<number, number[]>();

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
    // No array is freed, so what is in use takes three times its room once it has doubled. A phase must have that much.
    if (3 * (this.top + bytes) - 2 * this.deadBytes > MAX_MEMORY_BYTES) return false;
    try {
      this.growTo(this.top + bytes);
      return true;
    } catch {
      return false;
    }
  }

  /** Gives the address of a new array with the same elements. */
  addArray(source: NumberArray): number {
    return this.writeArray(this.allocate(ARRAY_HEADER_BYTES + source.byteLength), source);
  }

  /** As `grown`, for an array that is too short. */
  enlarge(array: number, length: number): number {
    const width = this.words[(array >> 2) - 1];
    const previousLength = this.lengthOf(array);
    const longerLength = Math.max(length, 2 * previousLength);
    const longer = this.writeHeader(this.allocate(ARRAY_HEADER_BYTES + longerLength * width), longerLength, width);
    this.words.copyWithin(longer >> 2, array >> 2, (array + previousLength * width + 3) >> 2);
    return longer;
  }

  /** Where the copy of an object lies; 0 if it has none. */
  addressOf(source: object): number {
    return this.copies.get(source)?.address ?? 0;
  }

  /** The address of the one copy of something immutable, and of all that it holds. Each call needs a `release`. */
  addCopy(source: object | undefined, classes: readonly string[]): number {
    if (!source) return 0;
    let copy = this.copies.get(source);
    if (!copy) {
      copy = ArrayBuffer.isView(source)
        ? this.copyArray(source as NumberArray)
        : this.copyObject(source as Fields, classes);
      this.copies.set(source, copy);
      this.copyAt.set(copy.address, copy);
      this.copiedBytes += copy.size;
    }
    copy.holders++;
    return copy.address;
  }

  release(address: number): void {
    const copy = this.copyAt.get(address);
    if (!copy || --copy.holders > 0) return;
    const { size, layout } = copy;
    if (layout) this.releaseParts(address, layout);
    const free = this.freeAddresses.get(size) ?? [];
    free.push(layout ? address : address - ARRAY_HEADER_BYTES);
    this.freeAddresses.set(size, free);
    this.copies.delete(copy.source);
    this.copyAt.delete(address);
    this.copiedBytes -= size;
  }

  /** It reads the fields from memory, since the kernel may have filled one. */
  private releaseParts(object: number, layout: Layout): void {
    for (const field of layout[2]) {
      const [address, kind] = [object + field[1], field[2]];
      if (kind === 'embedded') this.releaseParts(address, this.layouts[field[3]]);
      else if (kind === 'array' || kind === 'object') this.release(this.words[address >> 2]);
    }
  }

  private copyArray(source: NumberArray): Copy {
    const size = sizeClassOf(ARRAY_HEADER_BYTES + source.byteLength);
    return { source, address: this.writeArray(this.reuse(size), source), size, layout: undefined, holders: 0 };
  }

  private copyObject(source: Fields, classes: readonly string[]): Copy {
    const fits = (name: string): boolean => this.layouts[name][2].every((field) => field[0] in source);
    const layout = this.layouts[classes.length === 1 ? classes[0] : (classes.find(fits) as string)];
    const size = sizeClassOf(layout[0]);
    const address = this.reuse(size);
    this.words[address >> 2] = layout[1];
    this.fill(address, layout, source);
    return { source, address, size, layout, holders: 0 };
  }

  /** A world's first step runs this cold, where taking an array apart costs more than all the rest. */
  private fill(object: number, layout: Layout, source: Fields): void {
    const fields = layout[2];
    for (let index = 0; index < fields.length; index++) {
      const field = fields[index];
      const value = source[field[0]];
      const address = object + field[1];
      const kind = field[2];
      if (kind === 'embedded') this.fill(address, this.layouts[field[3]], value as Fields);
      else if (kind === 'double') this.doubles[address >> 3] = value as number;
      else {
        const isPart = kind === 'array' || kind === 'object';
        const word = isPart ? this.addCopy(value as object, field.slice(3) as string[]) : Number(value);
        this.words[address >> 2] = word;
      }
    }
  }

  private writeArray(header: number, source: NumberArray): number {
    const array = this.writeHeader(header, source.length, source.BYTES_PER_ELEMENT);
    this.viewOf(array, source.constructor as ArrayClass).set(source);
    return array;
  }

  private writeHeader(header: number, length: number, width: number): number {
    this.words[header >> 2] = length;
    this.words[(header >> 2) + 1] = width;
    return header + ARRAY_HEADER_BYTES;
  }

  private reuse(size: number): number {
    return this.freeAddresses.get(size)?.pop() ?? this.allocate(size);
  }

  private allocate(size: number): number {
    // An array's elements then start at a multiple of 16, so that no vector lies across two lines of the cache.
    const address = this.top | ARRAY_HEADER_BYTES;
    const top = address + 8 * Math.ceil(size / 8);
    this.growTo(top);
    this.top = top;
    return address;
  }

  private growTo(top: number): void {
    if (top <= this.size) return;
    const wanted = Math.max(
      top,
      Math.min(top + Math.max(this.size / GROWTH_DIVISOR, MIN_GROWTH_BYTES), MAX_MEMORY_BYTES),
    );
    this.memory.grow(Math.ceil((wanted - this.size) / PAGE_BYTES));
    this.takeViews();
  }

  private takeViews(): void {
    this.buffer = this.memory.buffer;
    this.size = this.buffer.byteLength;
    this.words = new Int32Array(this.buffer);
    this.doubles = new Float64Array(this.buffer);
  }
}
