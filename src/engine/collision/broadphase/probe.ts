import { Axes, axisOf, localPoint, type Pose, relativeAxes, rotateExtents, unrotate } from '../../../fixed/pose.js';
import { clamp, FIXED_ONE } from '../../../fixed/rounding.js';
import { component, dotUnit, shiftBy, store, Vector } from '../../../fixed/vector.js';
import { AABB } from '../../shapes/aabb.js';
import type { Region } from './bvh.js';

/** 2 mm: covers the rounding of an axis to 20 bits, over the widest group. */
export const SLACK = FIXED_ONE / 512;
/** An axis, then the least and the greatest of twice the distance along it, with 40 fractional bits. */
export const SLAB_WIDTH = 5;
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
  private readonly bounds = new AABB();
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
      const half = component(halfExtents, index) + margin + SLACK;
      storeSlab(this.slabs, index * SLAB_WIDTH, unit, dotUnit(localCenter, unit), half, localTravel);
    }
    return this;
  }

  overlaps(data: ArrayLike<number>, at: number): boolean {
    if (!this.bounds.overlaps(data, at)) return false;
    for (let slab = 0; slab < 3 * SLAB_WIDTH; slab += SLAB_WIDTH)
      if (!meetsSlab(data, at, this.slabs, slab)) return false;
    return true;
  }
}

/** Stores the space within `half` of the plane at `middle` along a unit, as it moves by `travel`. */
export function storeSlab(
  slabs: Float64Array,
  slab: number,
  unit: Vector,
  middle: number,
  half: number,
  travel: Vector,
): void {
  const along = dotUnit(travel, unit);
  store(slabs, slab, shiftBy(axis, unit, -4));
  slabs[slab + 3] = 2 * FIXED_ONE * clamp(middle - half + Math.min(along, 0), -FAR, FAR);
  slabs[slab + 4] = 2 * FIXED_ONE * clamp(middle + half + Math.max(along, 0), -FAR, FAR);
}

/** Whether the box at `at` meets a slab. */
export function meetsSlab(data: ArrayLike<number>, at: number, slabs: Float64Array, slab: number): boolean {
  let middle = 0;
  let spread = 0;
  for (let index = 0; index < 3; index++) {
    middle += (data[at + index + 3] + data[at + index]) * slabs[slab + index];
    spread += (data[at + index + 3] - data[at + index]) * Math.abs(slabs[slab + index]);
  }
  return middle + spread >= slabs[slab + 3] && middle - spread <= slabs[slab + 4];
}
