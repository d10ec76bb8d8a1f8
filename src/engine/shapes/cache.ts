import { digestOf } from '../../state/digest.js';

/** In numbers of input. What is built from them takes a few times as much memory. */
const BUDGET = 0x40_0000;
/** What an entry counts for beyond its input. */
const OVERHEAD = 512;
/** So many are kept whatever their size. */
const MIN_ENTRIES = 4;

export function sameNumbers(first: Float64Array, second: Float64Array): boolean {
  if (first.length !== second.length) return false;
  for (let index = 0; index < first.length; index++) if (first[index] !== second[index]) return false;
  return true;
}

/** Remembers what a pure function gave for the most recent inputs. Neither inputs nor results may change later. */
export function cached<Result>(build: (input: Float64Array) => Result): (input: Float64Array) => Result {
  /** The least recently used comes first. */
  const entries = new Map<number, { input: Float64Array; result: Result }>();
  let weight = 0;
  const forget = (key: number): void => {
    const entry = entries.get(key);
    if (entry) weight -= entry.input.length + OVERHEAD;
    entries.delete(key);
  };
  return (input) => {
    const [key] = digestOf(input);
    const known = entries.get(key);
    const entry = known && sameNumbers(known.input, input) ? known : { input, result: build(input) };
    forget(key);
    entries.set(key, entry);
    weight += input.length + OVERHEAD;
    for (const oldest of entries.keys()) {
      if (weight <= BUDGET || entries.size <= MIN_ENTRIES) break;
      forget(oldest);
    }
    return entry.result;
  };
}
