// Software prefetching for the contact constraints. See collision/prefetch.ts.

import { MANIFOLD } from '../collision/manifold/pool.js';
import { NEAR } from '../collision/near-contacts.js';
import { BATCH_SIZE, CACHE_LINE, isLarge, prefetch, sink } from '../collision/prefetch.js';
import type { Engine } from '../engine.js';
import type { BodyRow } from '../tables.js';
import { BODY, CONTACT, GEOMETRY, PATCH } from '../tables.js';
import { CONTACT_CONSTRAINT } from './contact/layout.js';
import { SOLVER_BODY } from './solver-body.js';

/** The contacts and patches of a batch of the near list. */
export function fetchNear({ near, contacts, patches }: Engine, first: number): void {
  const end = Math.min((first + BATCH_SIZE) * NEAR.stride, near.end);
  for (let at = first * NEAR.stride; at < end; at += NEAR.stride)
    prefetch(contacts.data, near.data[at + NEAR.contact], CONTACT.stride);
  for (let at = first * NEAR.stride; at < end; at += NEAR.stride)
    prefetch(patches.data, contacts.link(near.data[at + NEAR.contact], CONTACT.firstPatch), PATCH.stride);
}

/** The same, with what their constraints are made from. */
export function fetchForPreparing(engine: Engine, first: number): void {
  const { near, bodies, geometries, solver } = engine;
  const end = Math.min((first + BATCH_SIZE) * NEAR.stride, near.end);
  fetchNear(engine, first);
  if (!isLarge(engine)) return;
  for (let at = first * NEAR.stride; at < end; at += NEAR.stride) {
    for (let side = 0; side < 2; side++) {
      const root: BodyRow = near.data[at + NEAR.rootA + side];
      const geometry = engine.contacts.link(near.data[at + NEAR.contact], CONTACT.geometryA + side);
      sink[0] =
        bodies.get(root, BODY.type) +
        bodies.get(root, BODY.angularVelocity) +
        bodies.get(root, BODY.isAwake) +
        bodies.get(root, BODY.cluster) +
        bodies.get(root, BODY.totalMass) +
        bodies.get(root, BODY.inverseMass) +
        bodies.get(root, BODY.solverBody);
      sink[0] =
        geometries.get(geometry, GEOMETRY.friction) +
        geometries.get(geometry, GEOMETRY.body) +
        geometries.get(geometry, GEOMETRY.center);
    }
  }
  for (let at = first * NEAR.stride; at < end; at += NEAR.stride)
    for (let side = 0; side < 2; side++) {
      const root: BodyRow = near.data[at + NEAR.rootA + side];
      if (bodies.get(root, BODY.isAwake) !== 0)
        prefetch(
          solver.solverBodies,
          bodies.link(root, BODY.solverBody) + SOLVER_BODY.isInCrowd,
          SOLVER_BODY.rotation - SOLVER_BODY.isInCrowd,
        );
    }
}

/**
 * The records of the constraint three after this one, and the velocities of the bodies of the one before that. Records lie in
 * order, so a steady walk keeps the processor's own prefetcher at work during the solve, as a batch would not.
 */
export function fetchAhead({ solver: { contactConstraints, records, solverBodies } }: Engine, index: number): void {
  const { items } = contactConstraints;
  if (index + 4 >= contactConstraints.length) return;
  let sum = 0;
  for (let at = items[index + 3]; at < items[index + 4]; at += CACHE_LINE) sum += records[at];
  sink[0] = sum;
  for (let side = 0; side < 2; side++)
    prefetch(
      solverBodies,
      records[items[index + 2] + CONTACT_CONSTRAINT.bodyA + side] | 0,
      SOLVER_BODY.withoutContacts,
    );
}

/** The records of a batch of constraints, and the patches in which their impulses are kept. */
export function fetchForStoring(
  { solver: { contactConstraints, records }, manifolds, patches }: Engine,
  first: number,
): void {
  const { items } = contactConstraints;
  const end = Math.min(first + BATCH_SIZE, contactConstraints.length);
  prefetch(records, items[first], items[end - 1] + CONTACT_CONSTRAINT.stride - items[first]);
  for (let index = first; index < end; index++) {
    const manifold = records[items[index] + CONTACT_CONSTRAINT.manifold] | 0;
    prefetch(patches.data, manifolds.data[manifold + MANIFOLD.patch] | 0, PATCH.stride);
  }
}
