// A group that moves may be no wider than a dynamic shape, and no heavier than the books can count.

import { extentOf, extentOfPieces, fitsMovingLimit, piecesOf } from '../../engine/bodies/extent.js';
import { KILOGRAM } from '../../engine/bodies/limits.js';
import { poseOf } from '../../engine/bodies/motion.js';
import { MAX_GROUP_KG } from '../../engine/constants.js';
import type { Engine } from '../../engine/engine.js';
import { AABB } from '../../engine/shapes/aabb.js';
import type { BodyRow } from '../../engine/tables.js';
import { BODY, DYNAMIC, STATIC } from '../../engine/tables.js';
import { CairnError } from '../../errors.js';
import { Pose, relativePose } from '../../fixed/pose.js';
import type { MergeState } from '../state.js';
import { clusterOf, weldOf, weldParent } from './clusters.js';

/** The size and mass that a root will have once it has taken in others. */
export class GroupSize {
  private readonly engine: Engine;
  private readonly root: BodyRow;
  private extent: AABB;
  private mass: number;

  constructor(engine: Engine, root: BodyRow) {
    this.engine = engine;
    this.root = root;
    this.extent = engine.typeOf(root) === STATIC ? new AABB() : extentOf(engine, root);
    this.mass = engine.bodies.get(root, BODY.totalMass);
  }

  /** Adds another, if the sum stays within the limits. */
  tryAdd(other: GroupSize): boolean {
    const { engine, root } = this;
    if (engine.typeOf(root) === STATIC) return true;
    const pose = relativePose(new Pose(), poseOf(new Pose(), engine, root), poseOf(new Pose(), engine, other.root));
    const extent = new AABB().setAroundAABB(other.extent, pose).include(this.extent);
    if (!fitsMovingLimit(extent) || other.mass > MAX_GROUP_KG * KILOGRAM - this.mass) return false;
    this.extent = extent;
    this.mass += other.mass;
    return true;
  }
}

/** Whether some bodies could move as one, with the first as the parent. */
function fitTogether(engine: Engine, bodies: readonly BodyRow[]): boolean {
  const frame = poseOf(new Pose(), engine, bodies[0]);
  const extent = new AABB().setEmpty();
  let mass = 0;
  for (const body of bodies) {
    const pose = relativePose(new Pose(), frame, poseOf(new Pose(), engine, body));
    extent.include(new AABB().setAroundAABB(extentOfPieces(piecesOf(engine, body)), pose));
    mass += engine.bodies.get(body, BODY.mass);
  }
  return fitsMovingLimit(extent) && mass <= MAX_GROUP_KG * KILOGRAM;
}

/** Dynamic bodies that are welded to each other, and by one of them to the ground, are one split away from moving. */
function fitsOnceFreed(state: MergeState, child: BodyRow, parent: BodyRow): boolean {
  const { engine } = state;
  if (engine.typeOf(parent) !== DYNAMIC || engine.typeOf(engine.rootOf(parent)) === DYNAMIC) return true;
  let top = parent;
  for (let next = parent; engine.typeOf(next) === DYNAMIC; next = weldParent(state, weldOf(state, top))) top = next;
  return fitTogether(engine, [...clusterOf(state, top), ...clusterOf(state, child)]);
}

/** Throws if a weld would make too large a group. `child` is a root, and `parent` has not merged by itself. */
export function checkWeldFits(state: MergeState, child: BodyRow, parent: BodyRow): void {
  const { engine } = state;
  const fitsNow = new GroupSize(engine, engine.rootOf(parent)).tryAdd(new GroupSize(engine, child));
  if (fitsNow && fitsOnceFreed(state, child, parent)) return;
  const bodies = `Bodies ${engine.idOf(child)} and ${engine.idOf(parent)}`;
  const limits = "span at most 200 m, lie within 200 m of its parent's origin, and weigh at most 1,000,000 t";
  throw new CairnError('out-of-range', `${bodies} cannot be one group: a group that can move must ${limits}.`);
}
