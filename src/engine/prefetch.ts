// Once a world outgrows the processor's cache, a step waits for memory, one row after another. Reading a batch of
// rows in a loop with no other work lets the processor fetch many at once. None of this affects a result.

import { MANIFOLD } from './collision/manifold-pool.js';
import { NEAR } from './collision/near-contacts.js';
import type { Engine } from './engine.js';
import { CONSTRAINT, SLOT } from './solver/memory.js';
import { BODY, CONTACT, FOOTPRINT, GEOMETRY, PATCH } from './tables.js';

/** With fewer active contacts, only the scattered rows are worth fetching: contacts and patches. */
const FEWEST_CONTACTS = 16_384;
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
  return activeContacts.size >= FEWEST_CONTACTS;
}

/** Whether a loop that has come to this item should fetch the batch that starts there. */
export function startsBatch(index: number): boolean {
  return index % BATCH_SIZE === 0;
}

/** The patches and footprints of some contacts, and their geometries and bodies. */
export function fetchForColliding(
  { contacts, patches, footprints, geometries, bodies }: Engine,
  items: Int32Array,
  start: number,
  end: number,
): void {
  for (let index = start; index < end; index++) {
    fetch(patches.data, contacts.link(items[index], CONTACT.firstPatch), PATCH.stride);
    for (let side = 0; side < 2; side++) {
      const geometry = contacts.link(items[index], CONTACT.geometryA + side);
      fetch(geometries.data, geometry + GEOMETRY.placedAt, GEOMETRY.stride - GEOMETRY.placedAt);
      sink[0] = bodies.get(geometries.link(geometry, GEOMETRY.body), BODY.root);
    }
  }
  for (let index = start; index < end; index++)
    fetch(
      footprints.data,
      patches.link(contacts.link(items[index], CONTACT.firstPatch), PATCH.footprint),
      FOOTPRINT.stride,
    );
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

/** The rows of a batch of constraints, and their bodies' velocities. */
export function fetchConstraints({ solver: { constraints, rows, slots } }: Engine, first: number): void {
  const { items } = constraints;
  const end = Math.min(first + BATCH_SIZE, constraints.length);
  fetch(rows, items[first], items[end - 1] + CONSTRAINT.stride - items[first]);
  for (let index = first; index < end; index++)
    for (let side = 0; side < 2; side++) fetch(slots, rows[items[index] + CONSTRAINT.slotA + side] | 0, SLOT.unpushed);
}

/** The same, with the patches in which their impulses are kept. */
export function fetchForStoring(engine: Engine, first: number): void {
  const {
    solver: { constraints, rows },
    manifolds,
    patches,
  } = engine;
  fetchConstraints(engine, first);
  for (let index = first; index < Math.min(first + BATCH_SIZE, constraints.length); index++) {
    const manifold = rows[constraints.items[index] + CONSTRAINT.manifold] | 0;
    fetch(patches.data, manifolds.data[manifold + MANIFOLD.patch] | 0, PATCH.stride);
  }
}
