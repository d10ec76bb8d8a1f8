import seedrandom from 'seedrandom';
import type { Triple } from './scene.js';

/** Three digits are enough, and keep a printed scene short. */
export function rounded(value: number): number {
  return Number(value.toPrecision(3));
}

/** Seeded choices that favour the ends of a range. */
export class Dice {
  readonly next: () => number;

  constructor(seed: string) {
    this.next = seedrandom(seed);
  }

  chance(share: number): boolean {
    return this.next() < share;
  }

  /** An integer from 0 up to, but not including, `count`. */
  below(count: number): number {
    return Math.floor(this.next() * count);
  }

  pick<const Choice>(...choices: Choice[]): Choice {
    return choices[this.below(choices.length)];
  }

  maybe<Value>(share: number, make: () => Value): Value | undefined {
    return this.chance(share) ? make() : undefined;
  }

  /** One of the two ends, or anything between them with each order of size as likely. */
  size(least: number, most: number): number {
    if (this.chance(0.4)) return rounded(this.pick(least, most));
    return rounded(least * (most / least) ** this.next());
  }

  signed(least: number, most: number): number {
    return this.pick(-1, 1) * this.size(least, most);
  }

  /** A point in a cube about the origin. */
  within(half: number): Triple {
    return [0, 0, 0].map(() => rounded((2 * this.next() - 1) * half)) as Triple;
  }

  /** A vector of a little under this length, often along an axis. */
  toward(length: number): Triple {
    const axis = this.below(6);
    const parts = this.within(1).map((part, index) => (axis > 2 || index === axis ? part : 0));
    return parts.map((part) => rounded((0.99 * length * part) / Math.hypot(...parts))) as Triple;
  }

  rotation(): number[] {
    const parts = [...this.toward(this.next()), 2 * this.next() - 1];
    return parts.map((part) => Number((part / Math.hypot(...parts)).toFixed(4)));
  }
}
