// What the build tells the library about the kernel that it has compiled.
import type { PackedModule } from './packing.js';

/** Before its elements an array has two words: its length, and the bytes in an element. */
export const ARRAY_HEADER_BYTES = 8;

/** An `object` is an address, and an `embedded` object lies within its owner. */
export type FieldKind = 'double' | 'integer' | 'boolean' | 'array' | 'object' | 'embedded';

/** A field of an object in the kernel's memory. One that holds an object lists the classes that it may have. */
export type FieldLayout = readonly [name: string, offset: number, kind: FieldKind, ...classes: string[]];

/** One of an engine's objects, with those of its fields that can change. */
export type SharedObject = readonly [path: readonly string[], address: number, fields: readonly FieldLayout[]];

/** A class whose objects are copied in. A tag that is not 0 is their first word. */
export type Layout = readonly [size: number, tag: number, fields: readonly FieldLayout[]];

type Owners = readonly Record<string, unknown>[];

/** Code that the build writes from the shared objects: see tools/kernel-compiler/sharing.ts. */
export interface Sharing {
  ownersIn(root: object): Owners;
  /** The address of each owner, in words. */
  readonly starts: readonly number[];
  /** Runs of owners that have the same fields, with those that hold arrays. */
  readonly groups: readonly (readonly [count: number, arrays: readonly (readonly [name: string, offset: number])[]])[];
  /** Copies their numbers in. It says whether their arrays, in that order, are `views`. */
  give(owners: Owners, starts: readonly number[], words: Int32Array, doubles: Float64Array, views: unknown[]): boolean;
  /** Copies their numbers out. */
  take(owners: Owners, starts: readonly number[], words: Int32Array, doubles: Float64Array): void;
}

export interface Manifest {
  readonly code: PackedModule;
  /** What its memory starts with: see `unpackImage`. */
  readonly image: readonly number[];
  /** The first address that the module leaves free. */
  readonly heapStart: number;
  readonly sharing: Sharing;
  readonly layouts: Readonly<Record<string, Layout>>;
  /** What the module imports, besides its memory and what substitutes.ts declares. */
  readonly imports?: object;
}
