// Lanes. The kernel runs the rounds of a loop whose counter is named `lane` side by side, in SIMD vectors. In JavaScript it
// is a plain loop, with the same results. docs/kernel.md has the rules.
import { set, type Vector } from './vector.js';

/** How many constraints or bodies are worked on at once. */
export const LANES = 2;

/**
 * The condition; but in the kernel, whether it holds in any lane. It skips work that would change nothing, at less cost
 * than a branch on which lanes may part.
 * @inline
 */
export function anyLane(condition: boolean): boolean {
  return condition;
}

/**
 * The condition; but false in the kernel. It lets JavaScript skip a lane whose work would change nothing.
 * @inline
 */
export function isIdleLane(condition: boolean): boolean {
  return condition;
}

/**
 * False; but true in the kernel. What it guards is left out of the JavaScript, so it must not affect a result.
 * @inline
 */
export function isKernel(): boolean {
  return false;
}

// In an interleaved record, each field is followed by the same field of the next lane. These are the widths of fields,
// and the offsets of a vector's components.
export const SCALAR = LANES;
export const XYZ = 3 * LANES;
export const Y = LANES;
export const Z = 2 * LANES;

export function loadInterleaved(out: Vector, data: Float64Array, at: number): Vector {
  return set(out, data[at], data[at + Y], data[at + Z]);
}

export function storeInterleaved(data: Float64Array, at: number, { x, y, z }: Vector): void {
  data[at] = x;
  data[at + Y] = y;
  data[at + Z] = z;
}

/**
 * The dot product, not rounded, of an interleaved vector with another.
 * @inline
 */
export function dotInterleaved(data: Float64Array, at: number, x: number, y: number, z: number): number {
  return data[at] * x + data[at + Y] * y + data[at + Z] * z;
}
