// A group that moves may be no wider than a dynamic shape, and no heavier than the books can count.
import { extentOf, fitsMovingLimit } from '../engine/bodies/extent.js';
import { KILOGRAM } from '../engine/bodies/measure.js';
import { poseOf } from '../engine/bodies/motion.js';
import { Box } from '../engine/broadphase/box.js';
import { HEAVIEST_GROUP_KG } from '../engine/constants.js';
import type { Engine } from '../engine/engine.js';
import { BODY, STATIC } from '../engine/tables.js';
import { Pose, relativePose } from '../fixed/pose.js';

/** The size and mass that a root will have once it has taken in others. */
export class Bulk {
  private readonly engine: Engine;
  private readonly root: number;
  private extent: Box;
  private mass: number;

  constructor(engine: Engine, root: number) {
    this.engine = engine;
    this.root = root;
    this.extent = engine.typeOf(root) === STATIC ? new Box() : extentOf(engine, root);
    this.mass = engine.bodies.get(root, BODY.totalMass);
  }

  /** Adds another, if the sum stays within the limits. */
  tryAdd(other: Bulk): boolean {
    const { engine, root } = this;
    if (engine.typeOf(root) === STATIC) return true;
    const pose = relativePose(new Pose(), poseOf(new Pose(), engine, root), poseOf(new Pose(), engine, other.root));
    const extent = new Box().setAroundBox(other.extent, pose).include(this.extent);
    if (!fitsMovingLimit(extent) || other.mass > HEAVIEST_GROUP_KG * KILOGRAM - this.mass) return false;
    this.extent = extent;
    this.mass += other.mass;
    return true;
  }
}
