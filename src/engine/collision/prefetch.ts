// Once a world outgrows the processor's cache, a step waits for memory, one row after another. Reading a batch of
// rows in a loop with no other work lets the processor fetch many at once. None of this affects a result.
// It gains JavaScript nothing, which is not quick enough to wait for memory.

import type { Engine } from '../engine.js';
import { HULL, type Shape } from '../shapes/shape.js';
import { CONTACT, GEOMETRY } from '../tables.js';

/** With fewer active contacts, all stays in the cache. */
const MIN_FETCHED_CONTACTS = 1024;
/** A search reads little of a larger hull. */
const MAX_FETCHED_VERTICES = 24;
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

/** Whether a loop that has come to this item should fetch the batch that starts there. */
export function startsBatch(index: number): boolean {
  return index % BATCH_SIZE === 0;
}

export function isBusy({ activeContacts }: Engine): boolean {
  return activeContacts.size >= MIN_FETCHED_CONTACTS;
}

/** What the narrow phase reads of some contacts. In key order, side A seldom changes. */
export function fetchForColliding(engine: Engine, items: Int32Array, start: number, end: number): void {
  const { contacts, geometries } = engine;
  for (let index = start; index < end; index++) {
    const contact = items[index];
    sink[0] =
      contacts.get(contact, CONTACT.separatingAxis) +
      contacts.get(contact, CONTACT.firstPatch) +
      contacts.get(contact, CONTACT.manifoldCount);
  }
  for (let index = start; index < end; index++) {
    const geometry = contacts.link(items[index], CONTACT.geometryB);
    sink[0] =
      geometries.get(geometry, GEOMETRY.placedAt) +
      geometries.get(geometry, GEOMETRY.swing) +
      geometries.data[geometry + GEOMETRY.sweptBounds + 5];
  }
}

/** A search follows links through most of a hull, and would wait for each. */
export function fetchHull(shape: Shape): void {
  if (shape.type !== HULL || shape.polytope.vertexCount > MAX_FETCHED_VERTICES) return;
  const { vertices, planes, edgeDirections, faceVertices, vertexEdges, vertexFaces } = shape.polytope;
  let sum = 0;
  for (let at = 0; at < faceVertices.length; at += 2 * CACHE_LINE)
    sum += faceVertices[at] + vertexEdges[at] + vertexFaces[at];
  sink[0] = sum;
  prefetch(vertices, 0, vertices.length);
  prefetch(planes, 0, planes.length);
  prefetch(edgeDirections, 0, edgeDirections.length);
}
