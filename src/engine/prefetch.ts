// Once a world outgrows the processor's cache, a step waits for memory, one row after another. Reading a batch of
// rows in a loop with no other work lets the processor fetch many at once. None of this affects a result.

import { MANIFOLD } from './collision/manifold-pool.js';
import { NEAR } from './collision/near-contacts.js';
import type { Engine } from './engine.js';
import { CONSTRAINT, SLOT } from './solver/memory.js';
import { BODY, CONTACT, FOOTPRINT, GEOMETRY, PATCH } from './tables.js';

/** With fewer active contacts, only the scattered rows are worth fetching: contacts and patches. */
const MIN_CONTACTS = 16_384;
const BATCH_SIZE = 32;
/** Doubles in a line of the cache. */
const LINE = 8;

/** What is read is summed here, so that no compiler drops the reads. */
const sink = new Float64Array(1);

function fetch(data: Float64Array, start: number, width: number): void {
  let sum = data[start + width - 1];
  for (let at = start; at < start + width; at += LINE) sum += data[at];
  sink[0] = sum;
}

export function isLarge({ activeContacts }: Engine): boolean {
  return activeContacts.size >= MIN_CONTACTS;
}

/** Whether a loop that has come to this item should fetch the batch that starts there. */
export function startsBatch(index: number): boolean {
  return index % BATCH_SIZE === 0;
}

/** The patches and footprints of some contacts, and the bounds of side B. In key order, side A seldom changes. */
export function fetchForColliding(
  { contacts, patches, footprints, geometries }: Engine,
  items: Int32Array,
  start: number,
  end: number,
): void {
  for (let index = start; index < end; index++) {
    const geometry = contacts.link(items[index], CONTACT.geometryB);
    fetch(patches.data, contacts.link(items[index], CONTACT.firstPatch), PATCH.stride);
    fetch(geometries.data, geometry + GEOMETRY.sweptBounds, 6);
    sink[0] = geometries.get(geometry, GEOMETRY.placedAt);
  }
  for (let index = start; index < end; index++) {
    const patch = contacts.link(items[index], CONTACT.firstPatch);
    if (patch !== 0) fetch(footprints.data, patches.link(patch, PATCH.footprint), FOOTPRINT.stride);
  }
}

/** The contacts and patches of a batch of the near list. */
export function fetchNear({ near, contacts, patches }: Engine, first: number): void {
  const end = Math.min((first + BATCH_SIZE) * NEAR.stride, near.end);
  for (let at = first * NEAR.stride; at < end; at += NEAR.stride)
    fetch(contacts.data, near.data[at + NEAR.contact], CONTACT.stride);
  for (let at = first * NEAR.stride; at < end; at += NEAR.stride)
    fetch(patches.data, contacts.link(near.data[at + NEAR.contact], CONTACT.firstPatch), PATCH.stride);
}

/** The same, with what their constraints are made from. */
export function fetchForSetUp(engine: Engine, first: number): void {
  const { near, bodies, geometries, solver } = engine;
  const end = Math.min((first + BATCH_SIZE) * NEAR.stride, near.end);
  fetchNear(engine, first);
  if (!isLarge(engine)) return;
  for (let at = first * NEAR.stride; at < end; at += NEAR.stride) {
    for (let side = 0; side < 2; side++) {
      const root = near.data[at + NEAR.rootA + side];
      const geometry = engine.contacts.link(near.data[at + NEAR.contact], CONTACT.geometryA + side);
      sink[0] =
        bodies.get(root, BODY.type) +
        bodies.get(root, BODY.angularVelocity) +
        bodies.get(root, BODY.isAwake) +
        bodies.get(root, BODY.cluster) +
        bodies.get(root, BODY.totalMass) +
        bodies.get(root, BODY.inverseMass) +
        bodies.get(root, BODY.solverSlot);
      sink[0] =
        geometries.get(geometry, GEOMETRY.friction) +
        geometries.get(geometry, GEOMETRY.body) +
        geometries.get(geometry, GEOMETRY.center);
    }
  }
  for (let at = first * NEAR.stride; at < end; at += NEAR.stride)
    for (let side = 0; side < 2; side++) {
      const root = near.data[at + NEAR.rootA + side];
      if (bodies.get(root, BODY.isAwake) !== 0) fetch(solver.slots, bodies.link(root, BODY.solverSlot), SLOT.stride);
    }
}

/**
 * The rows of the constraint three after this one, and the velocities of the bodies of the one before that. Rows lie in
 * order, so a steady walk keeps the processor's own prefetcher at work during the solve, as a batch would not.
 */
export function fetchAhead({ solver: { constraints, rows, slots } }: Engine, index: number): void {
  const { items } = constraints;
  if (index + 4 >= constraints.length) return;
  let sum = 0;
  for (let at = items[index + 3]; at < items[index + 4]; at += LINE) sum += rows[at];
  sink[0] = sum;
  for (let side = 0; side < 2; side++)
    fetch(slots, rows[items[index + 2] + CONSTRAINT.slotA + side] | 0, SLOT.unpushed);
}

/** The rows of a batch of constraints, and the patches in which their impulses are kept. */
export function fetchForStoring({ solver: { constraints, rows }, manifolds, patches }: Engine, first: number): void {
  const { items } = constraints;
  const end = Math.min(first + BATCH_SIZE, constraints.length);
  fetch(rows, items[first], items[end - 1] + CONSTRAINT.stride - items[first]);
  for (let index = first; index < end; index++) {
    const manifold = rows[items[index] + CONSTRAINT.manifold] | 0;
    fetch(patches.data, manifolds.data[manifold + MANIFOLD.patch] | 0, PATCH.stride);
  }
}
