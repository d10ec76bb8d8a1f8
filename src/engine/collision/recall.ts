// The manifold of any patch, even of a contact that steps pass by.

import { place } from '../bodies/placement.js';
import type { Engine } from '../engine.js';
import type { ContactRow, PatchRow } from '../tables.js';
import { CACHED_MANIFOLD, CONTACT, PATCH } from '../tables.js';
import { collideShapes } from './dispatch.js';
import { measureDrift, writeCachedManifold } from './manifold/cache.js';
import type { Manifold } from './manifold/manifold.js';
import { POINT_WIDTH } from './manifold/manifold.js';
import { MANIFOLD } from './manifold/pool.js';
import { placePair } from './narrow-phase.js';
import type { ShapePair } from './shape-pair.js';

const record = new Float64Array(MANIFOLD.stride);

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
  if (cached === 0) {
    if (collideShapes(out, pair) === 0) manifold.count = 0;
    return manifold;
  }
  measureDrift(engine, cached, geometryA, geometryB, pair.offset);
  writeCachedManifold(record, 0, manifold.normal, engine.cachedManifolds.data, cached, pair);
  manifold.count = engine.cachedManifolds.link(cached, CACHED_MANIFOLD.pointCount);
  for (let at = 0; at < manifold.count * POINT_WIDTH; at++) manifold.points[at] = record[MANIFOLD.points + at];
  return manifold;
}
