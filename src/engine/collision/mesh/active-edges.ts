// Tells real contacts with edges and vertices from ghost contacts at internal edges, which a triangle alone cannot do.
import { shift, UNIT_ONE } from '../../../fixed/rounding.js';
import { dotUnit, load, subtract, taxicabLength, Vector } from '../../../fixed/vector.js';
import { IntList } from '../../../state/arrays.js';
import { AABB } from '../../shapes/aabb.js';
import { findTriangles } from '../../shapes/triangles.js';
import type { SurfaceFrame } from './surface-frame.js';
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

/** How far a triangle comes along a normal, within a cube. */
function heightNear(frame: SurfaceFrame, triangle: number, point: Vector, half: number, normal: Vector): number {
  const { corners, count } = clipToCube(frame.surface, triangle, point, half);
  let height = UNREACHED;
  for (let at = 0; at < 3 * count; at += 3) height = Math.max(height, dotUnit(load(corner, corners, at), normal));
  return height;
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
