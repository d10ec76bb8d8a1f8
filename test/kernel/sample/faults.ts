// Each function breaks a rule of the kernel for some inputs, and keeps it for others.
import { shiftBounded } from '../../../src/fixed/rounding.js';
import type { Sample } from './substitutes.js';

class Point {
  x = 3;
}

const point = new Point();
const doubles = new Float64Array(8);
const words = new Int32Array(4);

function third(array: Float64Array, start: number): number {
  return array[start + 2];
}

export function reads(sample: Sample): void {
  sample.put(third(sample.inputs, sample.inputs[0]));
}

export function writes(sample: Sample): void {
  doubles[sample.inputs[0] | 0] = 1;
}

export function adds(sample: Sample): void {
  const sum = (sample.inputs[0] & -1) + (sample.inputs[1] & -1);
  if (sum < 4 && sum >= 0) sample.put(sample.inputs[sum]);
}

export function subtracts(sample: Sample): void {
  const difference = (sample.inputs[0] & -1) - (sample.inputs[1] & -1);
  if (difference < 4 && difference >= 0) sample.put(sample.inputs[difference]);
}

export function multiplies(sample: Sample): void {
  const product = (sample.inputs[0] & -1) * (sample.inputs[1] & -1);
  if (product < 4 && product >= 0) sample.put(sample.inputs[product]);
}

export function takesSize(sample: Sample): void {
  const size = Math.abs(sample.inputs[0] & -1);
  if (size < 4) sample.put(sample.inputs[size]);
}

export function clamps(sample: Sample): void {
  sample.put(Math.min(sample.inputs[0] / sample.inputs[1], 1));
}

export function converts(sample: Sample): void {
  sample.put(sample.inputs[0] >> 1);
}

export function storesWord(sample: Sample): void {
  words[0] = sample.inputs[0];
}

export function divides(sample: Sample): void {
  sample.put(sample.inputs[0] % sample.inputs[1]);
}

export function follows(sample: Sample): void {
  const chosen = sample.inputs[0] > 0 ? point : undefined;
  sample.put((chosen as Point).x);
}

export function dispatches(sample: Sample): void {
  const bit = sample.inputs[0] as 0 | 1;
  switch (bit) {
    case 0:
    case 1:
      sample.put(bit);
      break;
    default:
      bit satisfies never;
  }
}

export function rounds(sample: Sample): void {
  sample.put(shiftBounded(sample.inputs[0], 2));
}
