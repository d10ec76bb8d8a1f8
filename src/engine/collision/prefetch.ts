// Once a world outgrows the processor's cache, a step waits for memory, one row after another. Reading a batch of
// rows in a loop with no other work lets the processor fetch many at once. None of this affects a result.

import type { Engine } from '../engine.js';
import { CACHED_MANIFOLD, CONTACT, GEOMETRY, PATCH } from '../tables.js';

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

/** The patches and cached manifolds of some contacts, and the bounds of side B. In key order, side A seldom changes. */
export function fetchForColliding(
  { contacts, patches, cachedManifolds, geometries }: Engine,
  items: Int32Array,
  start: number,
  end: number,
): void {
  for (let index = start; index < end; index++) {
    const geometry = contacts.link(items[index], CONTACT.geometryB);
    prefetch(patches.data, contacts.link(items[index], CONTACT.firstPatch), PATCH.stride);
    prefetch(geometries.data, geometry + GEOMETRY.sweptBounds, 6);
    sink[0] = geometries.get(geometry, GEOMETRY.placedAt);
  }
  for (let index = start; index < end; index++) {
    const patch = contacts.link(items[index], CONTACT.firstPatch);
    if (patch !== 0) prefetch(cachedManifolds.data, patches.link(patch, PATCH.cachedManifold), CACHED_MANIFOLD.stride);
  }
}
