// Lane loops on which a careless vectorizer would go wrong. Lane n takes input n, and writes every fourth output from n.
import { anyLane } from '../../../src/fixed/lanes.js';
import type { Sample } from './substitutes.js';

class Point {
  x = 0;
  y = 0;
}

const point = new Point();
const table = Float64Array.of(3, 1, 4, 1, 5, 9, 2, 6);
const words = Int32Array.of(2, 7, 1, 8, 2, 8, 1, 8);

function begin(sample: Sample, rows: number): Float64Array {
  sample.end = 4 * rows;
  for (let index = 0; index < sample.end; index++) sample.outputs[index] = -1;
  return sample.outputs;
}

export function arithmetic(sample: Sample): void {
  const outputs = begin(sample, 7);
  const { inputs } = sample;
  for (let lane = 0; lane < 4; lane++) {
    const value = inputs[lane] >> 0;
    outputs[lane] = Math.max(Math.abs(value * 3 - inputs[0]), Math.sqrt(Math.abs(inputs[lane])));
    outputs[4 + lane] = Math.sign(inputs[lane]) + Math.floor(value / 7) + lane;
    outputs[8 + lane] = table[value & 7] + words[(value >> 1) & 7] + (value % 5);
    outputs[12 + lane] = value > 3 && inputs[lane] < 12 ? value : value < 0 || lane === 2 ? 0 : -5;
    outputs[16 + (lane ^ 1)] = Math.clz32(value);
    outputs[20 + lane] = ((value & 1) === 0) === value > 0 ? 1 : 2;
    outputs[24 + lane] = value >= 0 && value < 8 ? table[value] + (12 % (value + 1)) : 7;
  }
}

/** @cold */
function slowly(value: number): number {
  return value % 1000;
}

function firstAbove(level: number): number {
  for (let index = 0; index < 8; index++) if (table[index] > level) return index;
  return -1;
}

export function divergence(sample: Sample): void {
  const outputs = begin(sample, 7);
  for (let lane = 0; lane < 4; lane++) {
    const value = sample.inputs[lane] & 15;
    outputs[lane] = firstAbove(value);
    if (value === 5) continue;
    let sum = 0;
    let count = value;
    while (count > 0) {
      count--;
      if (count === 3) continue;
      if (sum > 40) break;
      for (let index = 0; index < 7; index++) if (index < count) sum += index;
    }
    outputs[4 + lane] = sum + 100 * count;
    if (value > 8) {
      outputs[8 + lane] = slowly(sample.inputs[lane]);
      if (value === 12) continue;
      outputs[12 + (3 - lane)] = value;
    } else if (sample.inputs[0] > 0) outputs[8 + lane] = 2;
    else continue;
    let round = 0;
    let square = 0;
    do square = (value + round) * (value + round);
    while (square < 150 && ++round < 9);
    outputs[16 + lane] = square + round;
    outputs[20 + lane] = 0;
    if (anyLane(value > 10)) outputs[20 + lane] = Math.max(value - 10, 0);
  }
}

function turn(out: Point, by: number): Point {
  if (by === 0) return out;
  const { x, y } = out;
  out.x = y * by;
  if (x > y) out.y = -x;
  return out;
}

export function scratchObjects(sample: Sample): void {
  const outputs = begin(sample, 2);
  for (let lane = 0; lane < 4; lane++) {
    point.x = sample.inputs[lane] & 7;
    point.y = lane;
    for (let round = 0; round < (sample.inputs[1] & 7); round++) turn(point, sample.inputs[lane] & 3);
    outputs[lane] = turn(point, 2).x;
    outputs[4 + lane] = point.y;
  }
}

export function flags(sample: Sample): void {
  for (let level = 0; level < 3; level++) {
    let isAbove = false;
    for (let lane = 0; lane < 4; lane++) if (lane !== 2 && sample.inputs[lane] > 5 * level) isAbove = true;
    sample.put(isAbove ? 1 : 0);
  }
}

export function neighbours(sample: Sample): void {
  begin(sample, 8);
  const { inputs, outputs } = sample;
  for (let lane = 0; lane < 4; lane++) {
    const at = 8 * (lane ^ (inputs[0] & 3));
    const from = 2 * (inputs[lane] & 3);
    outputs[at + 1] += table[from + 1];
    outputs[at] += table[from] * (inputs[lane] & 7);
    outputs[at + 2] = outputs[at] - lane;
    outputs[at + 3] = outputs[at + 2] + outputs[at + 1];
    const before = outputs[at + 4];
    outputs[at + 4 + (inputs[1] & 1)] = 9;
    outputs[at + 4] = before + 2;
    outputs[at + 5] += 3;
    outputs[at + 6] = 5;
    outputs[at + 7] = outputs[at + 4 + (inputs[lane] & 3)];
  }
}
