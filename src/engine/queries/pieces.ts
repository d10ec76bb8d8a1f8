// A convex shape is one piece, and a mesh or a height field has one for each triangle.
import { copyPose, type Pose, transformPoint } from '../../fixed/pose.js';
import type { ShapePair } from '../collision/shape-pair.js';
import type { Shape } from '../shapes/shape.js';
import { loadTriangle } from '../shapes/triangles.js';

/** In place of a triangle's index. */
export const WHOLE = -1;

/** Makes a piece of a placed shape side A of a pair, and `probe` side B. B's pose must be in place. */
export function pairWithPiece(pair: ShapePair, probe: Shape, shape: Shape, pose: Pose, piece: number): ShapePair {
  copyPose(pair.poseA, pose);
  if (piece === WHOLE) return pair.set(shape, probe);
  const triangle = loadTriangle(shape, piece);
  transformPoint(pair.poseA.position, pose, triangle.center);
  return pair.set(triangle, probe);
}
