// Lays out classes, and the memory with which a kernel starts: the engine's own objects and the modules' scratch ones.
import { ARRAY_HEADER_BYTES, type FieldKind, type Layout, type SharedObject } from '../../src/kernel/manifest.js';
import { typeOfValue } from './classes.js';
import { bytesPerElement, type Field, type IrFunction, instructionsIn, isArray, isConstant, type Type } from './ir.js';

/** Left empty, so that a pointer to just before an array is still positive. */
const FIRST_ADDRESS = 0x2000;

type HeapObject = Record<string, unknown>;

function aligned(size: number): number {
  return Math.ceil(size / 8) * 8;
}

export function isDouble({ type, isInteger }: { type: Type; isInteger?: boolean }): boolean {
  return type === 'number' && !isInteger;
}

export class MemoryImage {
  /** The address of a vector that nothing reads. */
  readonly sink = FIRST_ADDRESS;
  end = FIRST_ADDRESS + 16;
  private readonly fields = new Map<Type, Set<Field>>();
  private readonly offsets = new Map<Field, number>();
  /** Classes whose first word tells them from the others of a union. */
  private readonly tagged: Type[] = [];
  /** The address of each constant vector. */
  private readonly splats = new Map<number, number>();
  private readonly addresses = new Map<unknown, number>();
  private readonly singletons: ReadonlyMap<object, string[]>;

  constructor(functions: readonly IrFunction[], singletons: ReadonlyMap<object, string[]>) {
    this.singletons = singletons;
    const objects = new Set<HeapObject>();
    for (const { operands, field, tested, opcode } of functions.flatMap(({ body }) => [...instructionsIn(body)])) {
      const splatted = opcode === 'f64x2.splat' && isConstant(operands[0]) ? Number(operands[0].value) : 0;
      if (splatted !== 0) this.splats.set(splatted, 0);
      if (field) this.fields.set(field.owner, (this.fields.get(field.owner) ?? new Set()).add(field));
      if (tested) this.tagged.push(...operands[0].type.split('|').filter((type) => !this.tagged.includes(type)));
      for (const operand of operands.filter(isConstant))
        if (typeof operand.value === 'object') objects.add(operand.value as HeapObject);
    }
    // In order, they differ by steps that repeat.
    for (const value of Float64Array.from(this.splats.keys()).sort()) this.splats.set(value, this.allocate(16));
    const embedded = new Set<unknown>();
    for (const object of objects) {
      for (const [part, field] of this.partsOf(object)) {
        // Each class has a layout of its own, so a subclass or a look-alike cannot stand in.
        if (field && !field.type.split('|').includes(typeOfValue(part)))
          throw new Error(`The kernel cannot hold a ${typeOfValue(part)} in ${field.owner}.${field.name}.`);
        objects.add(part);
        if (field?.isEmbedded) embedded.add(part);
      }
    }
    // Objects come before arrays, which are long, so that the addresses in the code are short.
    for (const object of objects)
      if (!embedded.has(object) && !isArray(typeOfValue(object)))
        this.place(object, this.allocate(this.sizeOf(typeOfValue(object))));
    for (const object of objects) {
      const type = typeOfValue(object);
      // Elements start at a multiple of 16.
      this.end |= ARRAY_HEADER_BYTES;
      if (isArray(type))
        this.addresses.set(
          object,
          this.allocate(ARRAY_HEADER_BYTES + Number(object.length) * bytesPerElement(type)) + ARRAY_HEADER_BYTES,
        );
    }
  }

  addressOf(object: unknown): number {
    return this.addresses.get(object) ?? 0;
  }

  addressOfSplat(value: number): number {
    return this.splats.get(value) as number;
  }

  tagOf(type: Type): number {
    return this.tagged.indexOf(type) + 1;
  }

  offsetOf(field: Field): number {
    if (!this.offsets.has(field)) this.sizeOf(field.owner);
    return this.offsets.get(field) as number;
  }

  private fieldsOf(type: Type): Field[] {
    return [...(this.fields.get(type) ?? [])].sort((first, second) => first.name.localeCompare(second.name, 'en'));
  }

  private sizeOf(type: Type): number {
    let size = this.tagOf(type) === 0 ? 0 : 4;
    for (const field of this.fieldsOf(type)) {
      const isWide = field.isEmbedded || isDouble(field);
      if (isWide) size = aligned(size);
      this.offsets.set(field, size);
      size += field.isEmbedded ? this.sizeOf(field.type) : isWide ? 8 : 4;
    }
    return Math.max(aligned(size), 8);
  }

  private allocate(size: number): number {
    this.end += aligned(size);
    return this.end - aligned(size);
  }

  /** The objects and arrays that an object leads to, but for the arrays that each engine brings. */
  private partsOf(object: HeapObject): [HeapObject, Field?][] {
    const parts: [unknown, Field?][] = Array.isArray(object)
      ? object.map((item) => [item])
      : this.fieldsOf(typeOfValue(object))
          .filter((field) => !this.singletons.has(object) || !isArray(field.type))
          .map((field) => [object[field.name], field]);
    return parts.filter((part): part is [HeapObject, Field?] => typeof part[0] === 'object');
  }

  private place(object: HeapObject, address: number): void {
    this.addresses.set(object, address);
    for (const [part, field] of this.partsOf(object))
      if (field?.isEmbedded) this.place(part, address + this.offsetOf(field));
  }

  bytes(): Uint8Array {
    const view = new DataView(new ArrayBuffer(this.end));
    const put = (address: number, width: number, value: unknown): void => {
      const number = typeof value === 'object' ? this.addressOf(value) : Number(value ?? 0);
      if (width === 8) view.setFloat64(address, number, true);
      else if (number !== (number | 0)) throw new Error(`The kernel took ${number} for an integer of 32 bits.`);
      else if (width === 4) view.setInt32(address, number, true);
      else view.setUint8(address, number);
    };
    for (const [object, address] of this.addresses as Map<HeapObject, number>) {
      const type = typeOfValue(object);
      if (isArray(type)) {
        const width = bytesPerElement(type);
        put(address - ARRAY_HEADER_BYTES, 4, object.length);
        put(address - ARRAY_HEADER_BYTES + 4, 4, width);
        for (let index = 0; index < Number(object.length); index++) put(address + index * width, width, object[index]);
      } else {
        if (this.tagOf(type) !== 0) put(address, 4, this.tagOf(type));
        for (const field of this.fieldsOf(type))
          if (!field.isEmbedded) put(address + this.offsetOf(field), isDouble(field) ? 8 : 4, object[field.name]);
      }
    }
    for (const [value, address] of this.splats) for (const at of [address, address + 8]) put(at, 8, value);
    return new Uint8Array(view.buffer);
  }

  private kindOf(field: Field): FieldKind {
    if (field.type === 'number') return field.isInteger ? 'integer' : 'double';
    if (field.type === 'boolean') return 'boolean';
    if (field.isEmbedded) return 'embedded';
    return isArray(field.type) ? 'array' : 'object';
  }

  /** The fields of the engine's objects that JavaScript and the kernel must tell each other. */
  sharedObjects(isImmutable: (owner: HeapObject, name: string) => boolean): SharedObject[] {
    return [...this.singletons]
      .filter(([singleton]) => this.addresses.has(singleton))
      .map(([singleton, path]) => {
        const changing = this.fieldsOf(typeOfValue(singleton)).filter(
          ({ name }) => !isImmutable(singleton as HeapObject, name),
        );
        const odd = changing.find((field) => this.kindOf(field) === 'object' || field.type.endsWith('[]'));
        if (odd)
          throw new Error(`The kernel cannot share ${odd.owner}.${odd.name}, which is a ${odd.type} and can change.`);
        return [
          path,
          this.addressOf(singleton),
          changing.map((field) => [field.name, this.offsetOf(field), this.kindOf(field)]),
        ];
      });
  }

  /** The layouts of some types and of all that they lead to, for objects that are copied in while the kernel runs. */
  layoutsFrom(types: readonly Type[]): Record<Type, Layout> {
    const layouts: Record<Type, Layout> = {};
    const reached = new Set(types);
    for (const type of reached) {
      const fields = this.fieldsOf(type);
      const odd = fields.find((field) => field.type.endsWith('[]'));
      if (odd) throw new Error(`The kernel cannot copy ${odd.owner}.${odd.name}.`);
      const classesOf = (field: Field): Type[] =>
        /^(object|embedded)$/.test(this.kindOf(field)) ? field.type.split('|') : [];
      for (const part of fields.flatMap(classesOf)) reached.add(part);
      layouts[type] = [
        this.sizeOf(type),
        this.tagOf(type),
        fields.map((field) => [field.name, this.offsetOf(field), this.kindOf(field), ...classesOf(field)]),
      ];
    }
    return layouts;
  }
}
