// Colliding again changes a contact's patches, which are state. A copy is kept, so that a solve which is rejected, or is
// followed by a split, leaves no trace on the next: what happens in one place must not change the bits in another.
import { layout } from '../../state/schema.js';
import { MANIFOLD, NO_MANIFOLD } from '../collision/manifold/pool.js';
import { chainPatch, copyPatches, firstPatch, nextPatch, removePatches } from '../collision/manifold/warm-start.js';
import { manifoldCountOf } from '../collision/touching.js';
import type { Engine } from '../engine.js';
import type { ContactRow, PatchRow } from '../tables.js';
import { CONTACT } from '../tables.js';

/** An entry of `solver.recollided`. */
const SAVED = layout({ contact: 1, firstPatch: 1, firstManifold: 1, manifoldCount: 1 });

/** Keeps a contact as it was at the start of the solve, unless that is done. */
export function saveContact(engine: Engine, contact: ContactRow): void {
  const { contacts, solver } = engine;
  if (contacts.data[contact + CONTACT.savedAt] === solver.stamp) return;
  const count = manifoldCountOf(engine, contact);
  contacts.data[contact + CONTACT.savedAt] = solver.stamp;
  contacts.data[contact + CONTACT.savedEntry] = solver.recollided.length;
  contacts.data[contact + CONTACT.collidedAt] = engine.pass;
  contacts.data[contact + CONTACT.manifoldCount] = count;
  contacts.data[contact + CONTACT.firstPressed] = NO_MANIFOLD;
  solver.changedContacts.push(contact);
  solver.recollided.push(contact);
  solver.recollided.push(copyPatches(engine, firstPatch(engine, contact)));
  solver.recollided.push(count === 0 ? 0 : contacts.link(contact, CONTACT.firstManifold));
  solver.recollided.push(count);
}

export function isRecollided({ contacts, solver }: Engine, contact: ContactRow): boolean {
  return contacts.data[contact + CONTACT.savedAt] === solver.stamp;
}

/** The first of the patches with which a contact began this solve. Colliding again overwrites those that it has. */
export function firstKeptPatch(engine: Engine, contact: ContactRow): PatchRow {
  if (!isRecollided(engine, contact)) return firstPatch(engine, contact);
  return engine.solver.recollided.items[engine.contacts.link(contact, CONTACT.savedEntry) + SAVED.firstPatch];
}

export function revertRecollision(engine: Engine, contact: ContactRow): void {
  if (!isRecollided(engine, contact)) return;
  const { contacts, manifolds } = engine;
  const { items } = engine.solver.recollided;
  const at = contacts.data[contact + CONTACT.savedEntry] | 0;
  removePatches(engine, firstPatch(engine, contact));
  chainPatch(engine, contact, 0, items[at + SAVED.firstPatch]);
  contacts.data[contact + CONTACT.firstManifold] = items[at + SAVED.firstManifold];
  contacts.data[contact + CONTACT.manifoldCount] = items[at + SAVED.manifoldCount];
  contacts.data[contact + CONTACT.savedAt] = 0;
  let manifold = items[at + SAVED.firstManifold];
  const first = items[at + SAVED.manifoldCount] === 0 ? 0 : items[at + SAVED.firstPatch];
  for (let patch = first; patch !== 0; patch = nextPatch(engine, patch)) {
    manifolds.data[manifold + MANIFOLD.patch] = patch;
    manifolds.data[manifold + MANIFOLD.constraint] = 0;
    manifold += MANIFOLD.stride;
  }
  items[at + SAVED.contact] = items[at + SAVED.firstPatch] = 0;
}

/** Call this before the tick is solved again. */
export function revertRecollisions(engine: Engine): void {
  const { recollided } = engine.solver;
  for (let at = 0; at < recollided.length; at += SAVED.stride)
    if (recollided.items[at + SAVED.contact] !== 0) revertRecollision(engine, recollided.items[at + SAVED.contact]);
  recollided.length = 0;
}

/** Call this once the solve stands. */
export function keepRecollisions(engine: Engine): void {
  const { recollided } = engine.solver;
  for (let at = 0; at < recollided.length; at += SAVED.stride)
    removePatches(engine, recollided.items[at + SAVED.firstPatch]);
  recollided.length = 0;
}
