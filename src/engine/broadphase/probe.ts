import { Axes, axisOf, localPoint, type Pose, relativeAxes, rotateExtents, unrotate } from '../../fixed/pose.js';
import { FIXED_ONE } from '../../fixed/rounding.js';
import { component, dotUnit, shiftBy, store, Vector } from '../../fixed/vector.js';
import { Box } from './box.js';
import type { Region } from './tree.js';

/** 2 mm: covers the rounding of an axis to 20 bits, over the widest group. */
const SLACK = FIXED_ONE / 512;
/** An axis, then the least and the greatest of twice the distance along it, with 40 fractional bits. */
const SLAB_WIDTH = 5;
/** Past every point of a group, and small enough to be multiplied exactly. */
const FAR = 1024 * FIXED_ONE;

const localAxes = new Axes();
const localCenter = new Vector();
const localTravel = new Vector();
const extents = new Vector();
const axis = new Vector();

/**
 * A turned box, seen from a carrier's frame, for searching its cargo. The test rounds nothing, so a node that holds a
 * leaf passes whenever the leaf does, and the result cannot depend on the shape of the tree.
 */
export class Probe implements Region {
  private readonly bounds = new Box();
  private readonly slabs = new Float64Array(3 * SLAB_WIDTH);

  /** The box has `pose` and `halfExtents`, moves by `travel` against the carrier, and is grown by `margin`. */
  set(carrierPose: Pose, pose: Pose, halfExtents: Vector, travel: Vector, margin: number): this {
    relativeAxes(localAxes, carrierPose.axes, pose.axes);
    localPoint(localCenter, carrierPose, pose.position);
    unrotate(localTravel, carrierPose.axes, travel);
    this.bounds
      .setCentered(localCenter, rotateExtents(extents, localAxes, halfExtents))
      .sweep(localTravel)
      .grow(margin);
    for (let index = 0; index < 3; index++) {
      const unit = axisOf(localAxes, index);
      const at = index * SLAB_WIDTH;
      const middle = dotUnit(localCenter, unit);
      const along = dotUnit(localTravel, unit);
      const half = component(halfExtents, index) + margin + SLACK;
      store(this.slabs, at, shiftBy(axis, unit, -4));
      this.slabs[at + 3] = 2 * FIXED_ONE * Math.max(-FAR, Math.min(FAR, middle - half + Math.min(along, 0)));
      this.slabs[at + 4] = 2 * FIXED_ONE * Math.max(-FAR, Math.min(FAR, middle + half + Math.max(along, 0)));
    }
    return this;
  }

  overlaps(data: ArrayLike<number>, at: number): boolean {
    if (!this.bounds.overlaps(data, at)) return false;
    const slabs = this.slabs;
    for (let slab = 0; slab < slabs.length; slab += SLAB_WIDTH) {
      let middle = 0;
      let spread = 0;
      for (let index = 0; index < 3; index++) {
        middle += (data[at + index + 3] + data[at + index]) * slabs[slab + index];
        spread += (data[at + index + 3] - data[at + index]) * Math.abs(slabs[slab + index]);
      }
      if (middle + spread < slabs[slab + 3] || middle - spread > slabs[slab + 4]) return false;
    }
    return true;
  }
}
