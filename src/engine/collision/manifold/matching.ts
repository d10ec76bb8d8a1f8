// A pair that touches in several areas may list them in another order at the next step. Each new manifold takes over
// the impulses, and the points, of the old patch whose normal is nearest to its own.
import { unrotate } from '../../../fixed/pose.js';
import { dotUnit, load, Vector } from '../../../fixed/vector.js';
import type { Engine } from '../../engine.js';
import { FOOTPRINT, PATCH } from '../../tables.js';
import { foundManifolds, MAX_MANIFOLDS } from '../dispatch.js';
import type { ShapePair } from '../shape-pair.js';
import { cachedManifoldOf, SAME_FACING } from './cache.js';
import { firstPatch, nextPatch, resizePatches } from './warm-start.js';

const previousPatches = new Float64Array(MAX_MANIFOLDS * PATCH.stride);
const previousFootprints = new Float64Array(MAX_MANIFOLDS * FOOTPRINT.stride);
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

/** Gives a contact a patch for each of `count` found manifolds. Each of its patches must have a footprint. */
export function matchPatches(engine: Engine, contact: number, pair: ShapePair, count: number): void {
  const { patches, footprints } = engine;
  let unclaimed = 0;
  for (let patch = firstPatch(engine, contact), index = 0; patch !== 0; patch = nextPatch(engine, patch), index++) {
    copyColumns(previousPatches, index * PATCH.stride, patches.data, patch, PATCH.massExponent, PATCH.next);
    copyColumns(
      previousFootprints,
      index * FOOTPRINT.stride,
      footprints.data,
      patches.link(patch, PATCH.footprint),
      FOOTPRINT.normal,
      FOOTPRINT.stride,
    );
    unclaimed |= 1 << index;
  }
  resizePatches(engine, contact, count);
  for (let patch = firstPatch(engine, contact), index = 0; patch !== 0; patch = nextPatch(engine, patch), index++) {
    const match = nearestOf(unclaimed, unrotate(normal, pair.poseA.axes, foundManifolds[index].normal));
    const footprint = cachedManifoldOf(engine, patch);
    if (match >= 0) unclaimed &= ~(1 << match);
    copyColumns(patches.edit(patch), patch, previousPatches, match * PATCH.stride, PATCH.massExponent, PATCH.next);
    copyColumns(
      footprints.edit(footprint),
      footprint,
      previousFootprints,
      match * FOOTPRINT.stride,
      FOOTPRINT.normal,
      FOOTPRINT.stride,
    );
  }
}

/** Of the previous patches whose bits are set, the one that faces most as `direction` does; -1 if none is near. */
function nearestOf(candidates: number, direction: Vector): number {
  let nearest = -1;
  let best = SAME_FACING;
  for (let index = 0; candidates >> index !== 0; index++) {
    const cosine = dotUnit(
      load(previousNormal, previousFootprints, index * FOOTPRINT.stride + FOOTPRINT.normal),
      direction,
    );
    if (((candidates >> index) & 1) === 0 || cosine <= best) continue;
    nearest = index;
    best = cosine;
  }
  return nearest;
}
