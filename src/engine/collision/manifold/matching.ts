// Manifold matching. A pair that touches in several areas may list them in another order at the next step. Each new
// manifold takes over the warm-start impulses, and the points, of the old patch whose normal is nearest to its own.
import { unrotate } from '../../../fixed/pose.js';
import { dotUnit, load, Vector } from '../../../fixed/vector.js';
import type { Engine } from '../../engine.js';
import type { ContactRow } from '../../tables.js';
import { CACHED_MANIFOLD, PATCH } from '../../tables.js';
import type { ShapePair } from '../shape-pair.js';
import { cachedManifoldOf, SAME_FACING_COSINE } from './cache.js';
import type { Manifold } from './manifold.js';
import { MAX_MANIFOLDS } from './manifold.js';
import { firstPatch, nextPatch, resizePatches } from './warm-start.js';

const previousPatches = new Float64Array(MAX_MANIFOLDS * PATCH.stride);
const previousManifolds = new Float64Array(MAX_MANIFOLDS * CACHED_MANIFOLD.stride);
const normal = new Vector();
const previousNormal = new Vector();

function copyColumns(
  to: Float64Array,
  at: number,
  from: Float64Array,
  source: number,
  first: number,
  end: number,
): void {
  for (let column = first; column < end; column++) to[at + column] = source < 0 ? 0 : from[source + column];
}

/** Gives a contact a patch for each of `count` found manifolds. Each of its patches must have a cached manifold. */
export function matchPatches(
  engine: Engine,
  contact: ContactRow,
  pair: ShapePair,
  found: readonly Manifold[],
  count: number,
): void {
  const { patches, cachedManifolds } = engine;
  let unclaimed = 0;
  for (let patch = firstPatch(engine, contact), index = 0; patch !== 0; patch = nextPatch(engine, patch), index++) {
    copyColumns(previousPatches, index * PATCH.stride, patches.data, patch, PATCH.massExponent, PATCH.next);
    copyColumns(
      previousManifolds,
      index * CACHED_MANIFOLD.stride,
      cachedManifolds.data,
      patches.link(patch, PATCH.cachedManifold),
      CACHED_MANIFOLD.normal,
      CACHED_MANIFOLD.stride,
    );
    unclaimed |= 1 << index;
  }
  resizePatches(engine, contact, count);
  for (let patch = firstPatch(engine, contact), index = 0; patch !== 0; patch = nextPatch(engine, patch), index++) {
    const match = nearestOf(unclaimed, unrotate(normal, pair.poseA.axes, found[index].normal));
    const cached = cachedManifoldOf(engine, patch);
    if (match >= 0) unclaimed &= ~(1 << match);
    copyColumns(patches.edit(patch), patch, previousPatches, match * PATCH.stride, PATCH.massExponent, PATCH.next);
    copyColumns(
      cachedManifolds.edit(cached),
      cached,
      previousManifolds,
      match * CACHED_MANIFOLD.stride,
      CACHED_MANIFOLD.normal,
      CACHED_MANIFOLD.stride,
    );
  }
}

/** Of the previous patches whose bits are set, the one that faces most as `direction` does; -1 if none is near. */
function nearestOf(candidates: number, direction: Vector): number {
  let nearest = -1;
  let best = SAME_FACING_COSINE;
  for (let index = 0; candidates >> index !== 0; index++) {
    const cosine = dotUnit(
      load(previousNormal, previousManifolds, index * CACHED_MANIFOLD.stride + CACHED_MANIFOLD.normal),
      direction,
    );
    if (((candidates >> index) & 1) === 0 || cosine <= best) continue;
    nearest = index;
    best = cosine;
  }
  return nearest;
}
