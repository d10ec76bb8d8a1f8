// Once a world outgrows the processor's cache, a step waits for memory, one row after another. Reading a batch of
// rows in a loop with no other work lets the processor fetch many at once. None of this affects a result.

import type { Engine } from '../engine.js';

/** With fewer active contacts, only the scattered rows are worth fetching: contacts and patches. */
const MIN_CONTACTS = 16_384;
export const BATCH_SIZE = 32;
/** Doubles in a line of the cache. */
export const CACHE_LINE = 8;

/** What is read is summed here, so that no compiler drops the reads. */
export const sink = new Float64Array(1);

export function prefetch(data: Float64Array, start: number, width: number): void {
  let sum = data[start + width - 1];
  for (let at = start; at < start + width; at += CACHE_LINE) sum += data[at];
  sink[0] = sum;
}

export function isLarge({ activeContacts }: Engine): boolean {
  return activeContacts.size >= MIN_CONTACTS;
}

/** Whether a loop that has come to this item should fetch the batch that starts there. */
export function startsBatch(index: number): boolean {
  return index % BATCH_SIZE === 0;
}
