import { digestOf } from '../../state/digest.js';

/** In numbers of input. What is built from them takes a few times as much memory. */
const BUDGET = 0x40_0000;
/** What an entry counts for beyond its input. */
const OVERHEAD = 512;
/** So many are kept whatever their size. */
const MIN_ENTRIES = 4;
/** Of the inputs that have not been needed twice, so many are kept, and the keys of so many more. */
const [MAX_NEW_ENTRIES, MAX_PAST_KEYS] = [256, 8192];

export function sameNumbers(first: Float64Array, second: Float64Array): boolean {
  if (first.length !== second.length) return false;
  for (let index = 0; index < first.length; index++) if (first[index] !== second[index]) return false;
  return true;
}

/**
 * Remembers what a pure function gave for the most recent inputs. Neither inputs nor results may change later.
 *
 * Thousands of results that are never needed again would lengthen the collector's pauses. So one is kept for long only once
 * it has had to be built twice, as in 2Q (Johnson and Shasha, 1994).
 */
export class Cache<Result> {
  private readonly build: (input: Float64Array) => Result;
  /** In both, the least recently used comes first. */
  private readonly entries = new Map<number, { input: Float64Array; result: Result }>();
  private readonly newKeys = new Set<number>();
  private readonly pastKeys = new Set<number>();
  private weight = 0;

  constructor(build: (input: Float64Array) => Result) {
    this.build = build;
  }

  resultOf(input: Float64Array): Result {
    const [key] = digestOf(input);
    const known = this.entries.get(key);
    const entry = known && sameNumbers(known.input, input) ? known : { input, result: this.build(input) };
    const isNew = entry === known ? this.newKeys.has(key) : !this.pastKeys.has(key);
    this.keep(key, entry.input, entry.result, isNew);
    return entry.result;
  }

  /** `key` is the first lane of the input's digest. */
  keep(key: number, input: Float64Array, result: Result, isNew: boolean): void {
    const { entries, newKeys, pastKeys } = this;
    this.forget(key);
    entries.set(key, { input, result });
    this.weight += input.length + OVERHEAD;
    if (isNew && newKeys.add(key).size > MAX_NEW_ENTRIES) {
      const [oldest] = newKeys;
      if (pastKeys.size === MAX_PAST_KEYS) pastKeys.clear();
      pastKeys.add(oldest);
      this.forget(oldest);
    }
    while (this.weight > BUDGET && entries.size > MIN_ENTRIES) this.forget(entries.keys().next().value as number);
  }

  private forget(key: number): void {
    const entry = this.entries.get(key);
    if (entry) this.weight -= entry.input.length + OVERHEAD;
    this.entries.delete(key);
    this.newKeys.delete(key);
  }
}
