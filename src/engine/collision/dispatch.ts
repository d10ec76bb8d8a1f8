// Manifolds and sweeps for any two shapes. Two meshes or height fields never meet.
import type { Vector } from '../../fixed/vector.js';
import { type SweepHit, sweepConvex } from './continuous/time-of-impact.js';
import { collideConvex } from './convex/collide-convex.js';
import type { Manifold } from './manifold/manifold.js';
import { collideSurface } from './mesh/collide-mesh.js';
import { sweepSurface } from './mesh/sweep-mesh.js';
import type { ShapePair } from './shape-pair.js';

/** Fills `out`, which must come from `newManifolds`, and returns how many there are. */
export function collideShapes(out: readonly Manifold[], pair: ShapePair): number {
  const { shapeA, shapeB } = pair;
  if (pair.hasSurface) return shapeA.surface && shapeB.surface ? 0 : collideSurface(out, pair);
  const manifold = out[0];
  collideConvex(manifold, pair);
  return manifold.count > 0 ? 1 : 0;
}

/**
 * As `sweepConvex`, for any pair. Triangles are hit only from the front, and never at inner edges. Against them,
 * `startDistance` is only exact up to the gap: anything farther is given as `gap + 1`.
 */
export function sweepShapes(out: SweepHit, pair: ShapePair, travel: Vector, gap: number): boolean {
  const { shapeA, shapeB } = pair;
  if (!pair.hasSurface) return sweepConvex(out, pair, travel, gap);
  if (!shapeA.surface || !shapeB.surface) return sweepSurface(out, pair, travel, gap);
  out.startDistance = gap + 1;
  return false;
}
