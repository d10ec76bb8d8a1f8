import { isRecord } from '../../replay/plain-data.js';
import { invalid, readOptions } from '../../world/input.js';
import type { Arbitrary } from '../fast-check.js';
import { fastCheck } from '../fast-check.js';
import { number, vector } from './numbers.js';

/** Where bodies, worlds and commands take their values from. The defaults keep crate-sized bodies near each other. */
export interface Ranges {
  /** m: radii and half extents. Default 0.2 to 0.6. */
  readonly size?: Arbitrary<number>;
  /** kg. Default 1 to 1,000. */
  readonly mass?: Arbitrary<number>;
  /** m. Default x within 3, y from 0.3 to 2.5, and z within 1. */
  readonly position?: Arbitrary<number[]>;
  /** m/s. Default within 2 on each axis. */
  readonly velocity?: Arbitrary<number[]>;
  /** rad/s. Default within 2 on each axis. */
  readonly spin?: Arbitrary<number[]>;
  /** Forces, torques and impulses. Default within 300 on each axis. */
  readonly push?: Arbitrary<number[]>;
  /** m/s². Default within 10 on each axis. */
  readonly gravity?: Arbitrary<number[]>;
}

export function readArbitrary(field: string, value: unknown): void {
  if (!isRecord(value) || typeof value.generate !== 'function') throw invalid(field, value, 'a fast-check arbitrary');
}

/** Fills in the defaults. `others` are the caller's own options, which are left out. */
export function readRanges(options: Ranges, ...others: string[]): Required<Ranges> {
  const defaults = {
    size: number(0.2, 0.6),
    mass: number(1, 1000, { log: true }),
    position: fastCheck().tuple(number(-3, 3), number(0.3, 2.5), number(-1, 1)),
    velocity: vector(2),
    spin: vector(2),
    push: vector(300),
    gravity: vector(10),
  };
  const given = readOptions('options', options, [...Object.keys(defaults), ...others]);
  const ranges = Object.entries(defaults).map(([name, fallback]) => {
    readArbitrary(name, given[name] ?? fallback);
    return [name, given[name] ?? fallback];
  });
  return Object.fromEntries(ranges);
}
