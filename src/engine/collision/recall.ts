// The manifold of any patch, even of a contact that steps pass by.
import { place } from '../bodies/placement.js';
import type { Engine } from '../engine.js';
import { CONTACT, PATCH } from '../tables.js';
import { collideShapes, foundManifolds } from './dispatch.js';
import { loadCachedManifold, measureDrift, measurePair } from './manifold/cache.js';
import type { Manifold } from './manifold/manifold.js';
import { placePair } from './narrow-phase.js';
import { ShapePair } from './shape-pair.js';

/** The pair whose manifold was recalled last. */
export const recalledPair = new ShapePair();

/** Its points are in the order of the patch's impulses. It lasts until the narrow phase is used again. */
export function recallManifold(engine: Engine, contact: number, patch: number): Manifold {
  const geometryA = engine.contacts.link(contact, CONTACT.geometryA);
  const geometryB = engine.contacts.link(contact, CONTACT.geometryB);
  const cached = engine.patches.link(patch, PATCH.cachedManifold);
  const manifold = foundManifolds[0];
  place(engine, geometryA);
  place(engine, geometryB);
  placePair(recalledPair, engine, geometryA, geometryB);
  if (cached !== 0) {
    measurePair(recalledPair);
    measureDrift(engine, cached);
    loadCachedManifold(manifold, engine, cached, recalledPair);
  } else if (collideShapes(recalledPair) === 0) manifold.count = 0;
  return manifold;
}
