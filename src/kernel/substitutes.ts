// Only the kernel's compiler reads this file. It stands in for the few functions that need more than numbers and arrays.
import { Engine } from '../engine/engine.js';
// This brings in every class that implements Surface.
import '../engine/shapes/build.js';
import type { Polytope } from '../engine/shapes/polytope.js';
import type { Shape } from '../engine/shapes/shape.js';
import type { Vector } from '../fixed/vector.js';
import { MergeState } from '../mergesplit/state.js';
import type { NumberArray } from '../state/arrays.js';
import { Store } from '../state/store.js';
import type { Table } from '../state/table.js';
import * as phases from './phases.js';

const store = new Store({ now: 0 });
/** The kernel's objects are laid out after this state's, and its engine's. */
export const ROOT = new MergeState(store, new Engine(store), () => phases);

// JavaScript provides these: see kernel.ts.
declare function hostEnlarge<Kind extends NumberArray>(array: Kind, length: number): Kind;
declare function hostAttachment(table: Table, row: number): Shape;
declare function hostBoxPolytope(x: number, y: number, z: number): Polytope;
declare function hostFind(table: Table, id: number): number;
declare function hostMultiplyDivide(a: number, b: number, divisor: number): number;

/** @replaces exact */
export function unchecked(value: number): number {
  return value;
}

/** @replaces isKernel */
export function isAlwaysKernel(): boolean {
  return true;
}

/** @replaces isIdleLane */
export function isNeverIdle(): boolean {
  return false;
}

/**
 * WebAssembly's root is correctly rounded, so under 2^52 it can meet a half only from below.
 * @replaces squareRoot
 */
export function nearestRoot(square: number): number {
  return Math.ceil(Math.sqrt(square) - 0.5);
}

/** @replaces multiplyDivideByBigInt */
export function multiplyDivideOutside(a: number, b: number, divisor: number): number {
  return hostMultiplyDivide(a, b, divisor);
}

/** @replaces grown */
export function grownInHeap<Kind extends NumberArray>(array: Kind, length: number): Kind {
  return length <= array.length ? array : hostEnlarge(array, length);
}

/** @replaces array.fill */
export function fill(array: NumberArray, value: number, from = 0, to = array.length): void {
  for (let index = from; index < to; index++) array[index] = value;
}

/** @replaces array.copyWithin */
export function copyWithin(array: NumberArray, target: number, from: number, to: number): void {
  if (target < from) for (let index = from; index < to; index++) array[target + index - from] = array[index];
  else for (let index = to - 1; index >= from; index--) array[target + index - from] = array[index];
}

/** @replaces Table.attachment */
export function copiedAttachment(table: Table, row: number): Shape {
  const index = (row / table.stride) | 0;
  // In the kernel an object is its address.
  const copies = table.attachmentCopies as unknown as (Shape | undefined)[];
  copies[index] ??= hostAttachment(table, row);
  return copies[index];
}

/** @replaces Table.find */
export function findOutside(table: Table, id: number): number {
  return hostFind(table, id) | 0;
}

/** @replaces boxPolytope */
export function copiedBoxPolytope({ x, y, z }: Vector): Polytope {
  return hostBoxPolytope(x, y, z);
}
