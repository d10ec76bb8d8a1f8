// A contact's patches: one for each manifold, holding the warm-start impulses of the next solve.
import type { Engine } from '../../engine.js';
import type { ContactRow, PatchRow } from '../../tables.js';
import { CONTACT, MAX_POINTS, PATCH } from '../../tables.js';

export function firstPatch({ contacts }: Engine, contact: ContactRow): PatchRow {
  return contacts.data[contact + CONTACT.firstPatch] | 0;
}

export function nextPatch({ patches }: Engine, patch: PatchRow): PatchRow {
  return patches.data[patch + PATCH.next] | 0;
}

/** Makes `patch` follow `previous` in a contact's chain, or head it if `previous` is 0. */
export function chainPatch(engine: Engine, contact: ContactRow, previous: PatchRow, patch: PatchRow): void {
  if (previous === 0) engine.contacts.set(contact, CONTACT.firstPatch, patch);
  else engine.patches.set(previous, PATCH.next, patch);
}

/** Gives a contact exactly `count` patches, adding or removing at the end of its chain. */
export function resizePatches(engine: Engine, contact: ContactRow, count: number): void {
  const { contacts, patches } = engine;
  let previous: PatchRow = 0;
  let patch = firstPatch(engine, contact);
  for (let index = 0; index < count; index++) {
    if (patch === 0) {
      patch = patches.add(contacts.get(contact, CONTACT.lowerId));
      patches.data[patch + PATCH.higherId] = contacts.get(contact, CONTACT.higherId);
      patches.data[patch + PATCH.index] = index;
      chainPatch(engine, contact, previous, patch);
    }
    previous = patch;
    patch = nextPatch(engine, patch);
  }
  if (patch !== 0) chainPatch(engine, contact, previous, 0);
  removePatches(engine, patch);
}

/** A copy of a chain of patches, with their cached manifolds, that belongs to no contact. Returns its first. */
export function copyPatches(engine: Engine, first: PatchRow): PatchRow {
  const { patches, cachedManifolds } = engine;
  let head = 0;
  let previous = 0;
  for (let patch = first; patch !== 0; patch = nextPatch(engine, patch)) {
    const copied = patches.duplicate(patch);
    const cached = patches.link(patch, PATCH.cachedManifold);
    if (cached !== 0) patches.set(copied, PATCH.cachedManifold, cachedManifolds.duplicate(cached));
    if (previous === 0) head = copied;
    else patches.set(previous, PATCH.next, copied);
    previous = copied;
  }
  return head;
}

/** Removes a chain of patches from `first` on. */
export function removePatches(engine: Engine, first: PatchRow): void {
  const { patches, cachedManifolds } = engine;
  let patch = first;
  while (patch !== 0) {
    const next = nextPatch(engine, patch);
    if (patches.link(patch, PATCH.cachedManifold) !== 0)
      cachedManifolds.remove(patches.link(patch, PATCH.cachedManifold));
    patches.remove(patch);
    patch = next;
  }
}

/** Whether any point of a patch pushed at the end of the last step. */
export function isLoaded({ patches: { data } }: Engine, patch: PatchRow): boolean {
  for (let index = 0; index < MAX_POINTS; index++) if (data[patch + PATCH.normalImpulses + index] > 0) return true;
  return false;
}
