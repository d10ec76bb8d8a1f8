// How far a root's geometries, and its cargo, extend in its own frame.
import { copyPose, loadPose, Pose, transformPoint } from '../../fixed/pose.js';
import { length, subtract, Vector } from '../../fixed/vector.js';
import { MAX_MOVING_WIDTH } from '../constants.js';
import type { Engine } from '../engine.js';
import { AABB } from '../shapes/aabb.js';
import type { BodyRow } from '../tables.js';
import { BODY, GEOMETRY, NODE } from '../tables.js';
import type { Piece } from './mass.js';

export function piecesOf(engine: Engine, body: BodyRow): Piece[] {
  const { geometries } = engine;
  return engine.geometriesOfBody.sorted(body).map((geometry) => ({
    shape: geometries.attachment(geometry),
    pose: loadPose(new Pose(), geometries.data, geometry + GEOMETRY.position),
    density: geometries.get(geometry, GEOMETRY.density),
  }));
}

/** The pose of the centre of a piece's shape, in the body. */
function centerPoseOf({ shape, pose }: Piece): Pose {
  if (!shape.isOffCenter) return pose;
  const centered = copyPose(new Pose(), pose);
  transformPoint(centered.position, pose, shape.center);
  return centered;
}

export function extentOfPieces(pieces: readonly Piece[]): AABB {
  const extent = new AABB().setEmpty();
  for (const piece of pieces) extent.include(new AABB().setAroundShape(piece.shape, centerPoseOf(piece)));
  return extent;
}

/** The box around a root's cargo, or undefined. It is the union of the tree's leaves, whatever the tree's shape. */
function cargoExtentOf(engine: Engine, root: BodyRow): AABB | undefined {
  const tree = engine.bodies.link(root, BODY.cargoTree);
  return tree === 0 ? undefined : new AABB().load(engine.nodes.data, tree + NODE.bounds);
}

export function extentOf(engine: Engine, root: BodyRow): AABB {
  const extent = extentOfPieces(piecesOf(engine, root));
  return extent.include(cargoExtentOf(engine, root) ?? extent);
}

/** A bound on how far any point of a root or its cargo lies from `center`. */
export function reachOf(engine: Engine, root: BodyRow, center: Vector): number {
  const offset = new Vector();
  let reach = 0;
  for (const piece of piecesOf(engine, root)) {
    reach = Math.max(reach, length(subtract(offset, centerPoseOf(piece).position, center)) + piece.shape.outerRadius);
  }
  for (const corner of cargoExtentOf(engine, root)?.corners() ?? []) {
    reach = Math.max(reach, length(subtract(offset, corner, center)));
  }
  return reach;
}

/** Whether something of this extent in its own frame is small enough to move as one body. */
export function fitsMovingLimit({ min, max }: AABB): boolean {
  const spans = [max.x - min.x, max.y - min.y, max.z - min.z, max.x, max.y, max.z, -min.x, -min.y, -min.z];
  return Math.max(...spans) <= MAX_MOVING_WIDTH;
}
