// Code on which a careless compiler would go wrong. Each function runs as it is, and compiled, on the same inputs.
import { roundFixed, shiftBounded } from '../../../src/fixed/rounding.js';
import type { Sample } from './substitutes.js';

class Point {
  x = 0;
  y = 0;
}

class Segment {
  readonly start = new Point();
  other = new Point();
}

class Twice {
  of(value: number): number {
    return 2 * value;
  }
}

class Square {
  of(value: number): number {
    return value * value;
  }
}

const first = new Point();
const second = new Point();
const segment = new Segment();
const twice = new Twice();
const square = new Square();
const doubles = new Float64Array(8);
const bytes = new Uint8Array(4);
const words = new Int32Array(4);
let calls = 0;

/** Too long to be written out in its callers. */
function stir(out: Point, source: Point): Point {
  for (let round = 0; round < 9; round++) {
    out.x = (source.y * 3 + source.x * 5 + round) % 1000;
    out.y = (source.x * 7 - source.y * 11 + out.x) % 1000;
    out.x = Math.max(out.x, source.y - 500, -source.x) + Math.sign(out.y) + Math.floor(source.x / 3);
  }
  calls++;
  return out;
}

export function aliases(sample: Sample): void {
  const [a, b] = [sample.inputs[0], sample.inputs[1]];
  first.x = a;
  first.y = b;
  second.x = second.y = segment.start.x = segment.start.y = 1;
  const either = a < b ? first : second;
  either.x = 5;
  sample.put(first.x + second.x);
  segment.other = b > 0 ? segment.start : first;
  segment.other.y = 9;
  sample.put(segment.start.y + first.y);
  sample.put(stir(first, first).x + first.y);
  stir(either, segment.start);
  sample.put(first.x - second.x);
  doubles[0] = a;
  doubles[b & 1] = 3;
  sample.put(doubles[0]);
}

export function wideNumbers(sample: Sample): void {
  const [a, b] = [sample.inputs[0] | 0, sample.inputs[1] | 0];
  sample.put(a * b);
  sample.put(a + b < a ? a - b : -a);
  sample.put((a + b) | 0);
  sample.put(a + 1);
  sample.put(b - 1000);
  sample.put(Math.abs(a));
  sample.put(a >>> 0);
  sample.put(a >>> 3);
  sample.put((a / 7) | 0);
  sample.put(Math.imul(a, b) ^ (a << 5) ^ ~b);
  sample.put(Math.clz32(sample.inputs[2]));
  sample.put(sample.inputs[2] | 0);
  sample.put(sample.inputs[Math.min(Math.abs(a * b), 3)]);
  let sum = 0;
  for (let round = 0; round < 10; round++) sum += a;
  sample.put(sum);
  bytes[1] = a;
  words[1] = sample.inputs[2];
  sample.put(bytes[1] + words[1]);
}

function firstAbove(sample: Sample, level: number, otherwise = -1): number {
  for (let index = 0; index < 4; index++) if (sample.inputs[index] > level) return index;
  return otherwise;
}

export function control(sample: Sample): void {
  const [a, b] = [sample.inputs[0], sample.inputs[1]];
  sample.put(firstAbove(sample, a) + 10 * firstAbove(sample, b, 7));
  let [low, high] = [a & 7, b & 15];
  first.x = 0;
  while (low < high) {
    first.x += low++;
    if (low === 3) continue;
    const previous = high--;
    if (previous === 11) break;
    sample.put(first.x);
  }
  do sample.put(low);
  while (--low > 4);
  calls = 0;
  second.x = second.y = 2;
  if ((a > 0 && stir(second, second).x > 0) || b > 0) sample.put(second.y);
  sample.put(calls);
  sample.put((a < b ? twice : square).of(b & 255) + (a & 1 || 5));
}

function orFive(value?: number): number {
  return (value ?? 5) + (value === undefined ? 100 : 0);
}

function sumOf(point: Point = second, scale = 3): number {
  return scale * (point.x + point.y);
}

export function absentValues(sample: Sample): void {
  const bit = sample.inputs[0] & 1;
  first.x = first.y = 1;
  second.x = second.y = 7;
  sample.put(orFive(bit));
  sample.put(orFive(0));
  sample.put(orFive());
  sample.put(sumOf(bit === 0 ? first : undefined, bit));
  sample.put(sumOf(bit === 0 ? undefined : first, undefined));
}

const [RED, GREEN, BLUE] = [0, 1, 2] as const;
type Colour = typeof RED | typeof GREEN | typeof BLUE;

function unhandled(value: never): never {
  throw new Error(`${value} is not handled.`);
}

function isWarm(colour: Colour): boolean {
  switch (colour) {
    case RED:
      return true;
    case GREEN:
    case BLUE:
      return false;
    default:
      return unhandled(colour);
  }
}

function rankOf(colour: Colour): number {
  switch (colour) {
    case RED:
      return 1;
    default:
      return colour === GREEN ? 2 : colour === BLUE ? 3 : colour;
  }
}

function weightOf(colour: Colour): number {
  switch (colour) {
    case RED:
      return 30;
    case GREEN:
      return 59;
    case BLUE:
      return 11;
  }
}

export function switches(sample: Sample): void {
  const [a, b] = [sample.inputs[0], sample.inputs[1]];
  const colour = ((a & 255) % 3) as Colour;
  sample.put(isWarm(colour) ? weightOf(colour) : -weightOf(colour));
  sample.put(weightOf(GREEN) + (isWarm(RED) ? 100 : 0));
  sample.put(rankOf(colour));
  let next = b & 7;
  for (let round = 0; round < 8; round++) {
    switch (next++) {
      case 1:
        continue;
      case 2: {
        if (a < 0) break;
        for (let inner = 0; inner < 9; inner++) if (inner === colour) break;
        sample.put(20);
        break;
      }
      // biome-ignore lint/suspicious/useDefaultSwitchClauseLast: its place must not matter
      default:
        sample.put(next);
        break;
      case 4:
      case 6:
        sample.put(40);
    }
    if (next === 9) break;
    sample.put(round);
  }
}

type Row = { readonly table: 'sample' } & number;

class Cursor<Index extends number> {
  at = 0 as Index;
}

const cursor = new Cursor<Row>();

export function brandedNumbers(sample: Sample): void {
  let row: Row;
  if (sample.inputs[1] < 0) row = 2 as Row;
  else row = (sample.inputs[0] & 3) as Row;
  cursor.at = row satisfies number as Row;
  sample.put(sample.inputs[row]);
  sample.put(sample.inputs[3 - cursor.at]);
  sample.put(cursor.at);
}

function isBetween(value: number, low: number, high: number): boolean {
  if (low > high) return false;
  return value >= low && value <= high;
}

export function conditions(sample: Sample): void {
  const [a, b, d] = [sample.inputs[0], sample.inputs[1], sample.inputs[3]];
  if (a > 0 && b > 0 && d > 0) sample.put(1);
  else if (!(a < 0 || (b < 0 && d !== 0))) sample.put(2);
  else sample.put(3);
  let count = 0;
  for (let index = -20; index < 20 && (count < 5 || index % 7 !== 0); index++) {
    if (!isBetween(index, a, b) && !isBetween(index, b, d)) continue;
    count++;
  }
  sample.put(count);
  const isKept = a > b || b > d;
  if (isKept) sample.put(4);
  sample.put(isKept ? 5 : 6);
}

export function rounding(sample: Sample): void {
  sample.put(roundFixed(sample.inputs[2]));
  // Ties, of either sign.
  sample.put(roundFixed(sample.inputs[0] * 0x8_0000));
  sample.put(shiftBounded(sample.inputs[1], 1 / 2));
  sample.put(shiftBounded(sample.inputs[2], sample.inputs[3] > 0 ? 1 / 4 : -1));
}
