// The manifold of any patch, even of a contact that steps pass by.
import { place } from '../bodies/placement.js';
import type { Engine } from '../engine.js';
import type { ContactRow, PatchRow } from '../tables.js';
import { CONTACT, PATCH } from '../tables.js';
import { collideShapes } from './dispatch.js';
import { loadCachedManifold, PairDrift } from './manifold/cache.js';
import type { Manifold } from './manifold/manifold.js';
import { placePair } from './narrow-phase.js';
import type { ShapePair } from './shape-pair.js';

const drift = new PairDrift();

/** Places `pair`, and fills and returns the first of `out`. Its points are in the order of the patch's impulses. */
export function recallManifold(
  out: readonly Manifold[],
  pair: ShapePair,
  engine: Engine,
  contact: ContactRow,
  patch: PatchRow,
): Manifold {
  const geometryA = engine.contacts.link(contact, CONTACT.geometryA);
  const geometryB = engine.contacts.link(contact, CONTACT.geometryB);
  const cached = engine.patches.link(patch, PATCH.cachedManifold);
  const manifold = out[0];
  place(engine, geometryA);
  place(engine, geometryB);
  placePair(pair, engine, geometryA, geometryB);
  if (cached !== 0) {
    drift.setPose(pair).measure(engine, cached);
    loadCachedManifold(manifold, engine, cached, pair, drift);
  } else if (collideShapes(out, pair) === 0) manifold.count = 0;
  return manifold;
}
