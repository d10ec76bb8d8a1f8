// How far a root's geometries, and its cargo, extend in its own frame.
import { copyPose, loadPose, Pose, rotate, transformPoint } from '../../fixed/pose.js';
import { add, load, Vector, ZERO } from '../../fixed/vector.js';
import { hypotenuse } from '../../fixed/wide.js';
import { MAX_MOVING_WIDTH } from '../constants.js';
import type { Engine } from '../engine.js';
import { AABB } from '../shapes/aabb.js';
import type { BodyRow } from '../tables.js';
import { BODY, GEOMETRY, NODE } from '../tables.js';
import type { Piece } from './mass.js';
import { ownReachOf } from './reach.js';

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

const pieceExtent = new AABB();

export function extentOfPieces(pieces: readonly Piece[]): AABB {
  const extent = new AABB().setEmpty();
  for (const piece of pieces) extent.include(pieceExtent.setAroundShape(piece.shape, centerPoseOf(piece)));
  return extent;
}

/** The box around a root's cargo, or undefined. It is the union of the tree's leaves, whatever the tree's shape. */
function cargoExtentOf(engine: Engine, root: BodyRow): AABB | undefined {
  const tree = engine.bodies.link(root, BODY.cargoTree);
  return tree === 0 ? undefined : new AABB().load(engine.nodes.data, tree + NODE.bounds);
}

const shapePose = new Pose();
const arm = new Vector();

export function extentOf(engine: Engine, root: BodyRow): AABB {
  const { geometries, geometriesOfBody: list } = engine;
  const extent = cargoExtentOf(engine, root) ?? new AABB().setEmpty();
  for (let geometry = list.first(root); geometry !== 0; geometry = list.next(geometry)) {
    const shape = geometries.attachment(geometry);
    loadPose(shapePose, geometries.data, geometry + GEOMETRY.position);
    add(shapePose.position, shapePose.position, rotate(arm, shapePose.axes, shape.center));
    extent.include(pieceExtent.setAroundShape(shape, shapePose));
  }
  return extent;
}

/** A bound on how far any point of a root or its cargo lies from `center`. */
export function reachOf(engine: Engine, root: BodyRow, center: Vector): number {
  const reach = ownReachOf(engine, root, center);
  const cargo = cargoExtentOf(engine, root);
  if (!cargo) return reach;
  const { min, max } = cargo;
  const x = Math.max(max.x - center.x, center.x - min.x);
  const y = Math.max(max.y - center.y, center.y - min.y);
  return Math.max(reach, hypotenuse(x, y, Math.max(max.z - center.z, center.z - min.z)));
}

/** Whether something of this extent in its own frame is small enough to move as one body. */
export function fitsMovingLimit({ min, max }: AABB): boolean {
  const span = Math.max(max.x - min.x, max.y - min.y, max.z - min.z);
  return Math.max(span, max.x, max.y, max.z, -min.x, -min.y, -min.z) <= MAX_MOVING_WIDTH;
}

/** Whether a root and its cargo would still be so with one more piece. Their reach settles most cases at once. */
export function fitsWithPiece(engine: Engine, root: BodyRow, piece: Piece): boolean {
  const { data } = engine.bodies;
  const center = load(new Vector(), data, root + BODY.totalCenter);
  const around = new AABB().setCentered(center, ZERO).grow(data[root + BODY.reach] + 1);
  const extent = extentOfPieces([piece]);
  return fitsMovingLimit(around.include(extent)) || fitsMovingLimit(extentOf(engine, root).include(extent));
}
