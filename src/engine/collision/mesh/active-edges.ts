// Tells real contacts with edges and vertices from ghost contacts at internal edges, which a triangle alone cannot do.

import { unrotate } from '../../../fixed/pose.js';
import { shift, UNIT_ONE } from '../../../fixed/rounding.js';
import {
  dotUnit,
  load,
  moveAlong,
  normalize,
  set,
  subtract,
  taxicabLength,
  Vector,
  ZERO,
} from '../../../fixed/vector.js';
import { sumUnitProducts } from '../../../fixed/wide.js';
import { IntList } from '../../../state/arrays.js';
import { AABB } from '../../shapes/aabb.js';
import { supportVertex } from '../../shapes/support.js';
import { findTriangles } from '../../shapes/triangles.js';
import type { SupportingFace } from '../convex/feature.js';
import type { SurfaceFrame } from './surface-frame.js';
import type { NearEdge } from './triangle.js';
import { clipToCube, type NearTriangle } from './triangle.js';

/** Normals this near to a face's are the face's: about 0.2°. */
const SAME_NORMAL = UNIT_ONE / 256;
/** A triangle does not push towards its back within 45°. */
const MAX_BACKWARD = -0.75 * UNIT_ONE;
/** The steepest that the surface may rise from a point of contact. */
const MAX_RISE = 1 / 1024;
/**
 * The same for a side that lies along an active edge. It needs points on every stretch of the edge, though it tilts a
 * little.
 */
const MAX_RISE_ALONG_EDGE = 1 / 32;
const UNREACHED = -0x4000_0000;

const neighbors = new IntList();
const region = new AABB();
const corner = new Vector();
/** The cosine and the sine of the angle by which an edge folds. */
const fold = new Vector();

/** How far a triangle comes along a normal, within a cube. */
function heightNear(frame: SurfaceFrame, triangle: number, point: Vector, half: number, normal: Vector): number {
  const { corners, count } = clipToCube(frame.surface, triangle, point, half);
  let height = UNREACHED;
  for (let at = 0; at < 3 * count; at += 3) height = Math.max(height, dotUnit(load(corner, corners, at), normal));
  return height;
}

/**
 * Whether a body may touch an active edge that it reaches past. A blunt edge's normals lie between those of its two
 * triangles. If one vertex of a polytope is lowest along both, nothing else of it can be met along any of them; and that
 * vertex is left to the faces, unless it is in the wedge between them.
 */
export function mayTouchEdge(
  frame: SurfaceFrame,
  triangle: NearTriangle,
  edge: NearEdge,
  face: SupportingFace,
): boolean {
  const { outward, limit } = edge;
  if (!frame.reachesPast(outward, limit)) return false;
  if (edge.isSharp || !frame.body.hasFaces) return true;
  normalize(fold, set(fold, edge.across, 0 - edge.rise, 0));
  const beyond = dotUnit(face.lowest, outward) - limit;
  const height = dotUnit(face.lowest, triangle.normal) - triangle.level;
  const overNeighbor = sumUnitProducts(beyond, -height, 0, fold.x, fold.y, 0);
  if (32 * Math.min(beyond, overNeighbor) <= frame.slop && Math.max(beyond, overNeighbor) >= 0) return true;
  moveAlong(corner, moveAlong(corner, ZERO, triangle.normal, -fold.x), outward, -fold.y);
  return supportVertex(frame.body, unrotate(corner, frame.axes, corner)) !== face.vertex;
}

/** Whether a normal is neither that of a triangle's front nor near that of its back. */
export function isEdgeNormal(triangle: NearTriangle, normal: Vector): boolean {
  const isFront = taxicabLength(subtract(corner, normal, triangle.normal)) < SAME_NORMAL;
  return !isFront && dotUnit(normal, triangle.normal) >= MAX_BACKWARD;
}

/**
 * Whether an edge's normal is that of the whole surface at a point of a triangle: whether no triangle at
 * the point stands farther out along it. This goes by place and not by links, so it also holds at T-junctions and
 * cracks. `point` is in the surface's coordinates.
 */
export function isExposed(
  frame: SurfaceFrame,
  triangle: NearTriangle,
  point: Vector,
  normal: Vector,
  isLine: boolean,
): boolean {
  const turn = taxicabLength(subtract(corner, normal, triangle.normal));
  const half = frame.slop + 2 * triangle.roundingError;
  const own = heightNear(frame, triangle.index, point, half, normal);
  if (own === UNREACHED) return true;
  const limit = own + 3 + shift(half, isLine && turn > UNIT_ONE / 16 ? MAX_RISE_ALONG_EDGE : MAX_RISE);
  const widestCrack = (frame.slop >> 3) + 2 * triangle.roundingError;
  findTriangles(neighbors, frame.terrain, region.setEmpty().includePoint(point).grow(widestCrack));
  for (let at = 0; at < neighbors.length; at++) {
    const other = neighbors.items[at];
    if (other === triangle.index || heightNear(frame, other, point, half, normal) <= limit) continue;
    if (clipToCube(frame.surface, other, point, widestCrack).count > 0) return false;
  }
  return true;
}
