// The points at which a convex body meets the face of a triangle: its supporting face, clipped to the triangle's edges.
import { dotUnit, equals, load, subtract, taxicabLength, Vector } from '../../../fixed/vector.js';
import { SPECULATIVE_SLOPS } from '../../constants.js';
import type { SupportingFace } from '../convex/feature.js';
import type { Manifold } from '../manifold/manifold.js';
import { Polygon } from '../manifold/polygon.js';
import type { SurfaceFrame } from './surface-frame.js';
import type { NearTriangle } from './triangle.js';

/** A side lies on a face if it rises by less than 1 in this many. */
const LYING = 16;

const point = new Vector();
const fromLowest = new Vector();
const clipped = new Polygon();

/**
 * Fills `out` with the corners that lie over a triangle, and between `deepest` and the margin. With `takesCuts`, a side that lies
 * flat also gets points where it crosses the edges; one that leans does not move along the normal there.
 */
export function findFacePoints(
  out: Manifold,
  face: SupportingFace,
  frame: SurfaceFrame,
  triangle: NearTriangle,
  deepest: number,
  takesCuts: boolean,
): void {
  const { outline, lowest } = face;
  const { normal, edges } = triangle;
  // A fast body must meet a slope before it is over it.
  const isFast = frame.margin > (SPECULATIVE_SLOPS + 1) * frame.slop;
  let hasFlatSide = false;
  out.count = 0;
  for (let at = 0; at < 3 * outline.count; at += 3) {
    const separation = dotUnit(load(point, outline.corners, at), normal) - triangle.level;
    hasFlatSide ||= liesFlat(point, lowest, normal) && !equals(point, lowest);
    if (separation > frame.margin) continue;
    const counts = triangle.holds(point)
      ? separation >= deepest
      : isFast && triangle.isReachedBy(point, separation, frame.travel);
    if (counts) out.add(point, separation);
  }
  if (!takesCuts || !hasFlatSide) return;
  clipped.count = outline.count;
  for (let at = 0; at < 3 * outline.count; at++) clipped.corners[at] = outline.corners[at];
  for (let at = 0; at < 3; at++) clipped.clip(edges[at].outward, edges[at].limit + edges[at].overhang);
  for (let at = 0; at < 3 * clipped.count; at += 3) {
    const separation = dotUnit(load(point, clipped.corners, at), normal) - triangle.level;
    if (separation > frame.margin || separation < deepest) continue;
    if (liesFlat(point, lowest, normal) && !hasCorner(outline, point)) out.add(point, separation);
  }
}

function liesFlat(position: Vector, lowest: Vector, normal: Vector): boolean {
  subtract(fromLowest, position, lowest);
  return LYING * (dotUnit(fromLowest, normal) - 2) <= taxicabLength(fromLowest);
}

function hasCorner({ corners, count }: Polygon, { x, y, z }: Vector): boolean {
  for (let at = 0; at < 3 * count; at += 3) {
    if (corners[at] === x && corners[at + 1] === y && corners[at + 2] === z) return true;
  }
  return false;
}
