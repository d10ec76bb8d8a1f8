// Regions by which a carrier's cargo BVH is searched. Their tests round nothing, so a node passes whenever a leaf under
// it does, and the result cannot depend on the shape of the BVH.
import {
  Axes,
  axisOf,
  localPoint,
  type Pose,
  relativeAxes,
  rotate,
  rotateExtents,
  unrotate,
} from '../../../fixed/pose.js';
import { clamp, FIXED_ONE, shift } from '../../../fixed/rounding.js';
import {
  add,
  component,
  dotUnit,
  largestComponent,
  negate,
  set,
  shiftBy,
  store,
  subtract,
  Vector,
} from '../../../fixed/vector.js';
import { grown, IntList } from '../../../state/arrays.js';
import { AABB } from '../../shapes/aabb.js';
import { crossDirection } from '../../shapes/polytope.js';
import type { Shape } from '../../shapes/shape.js';
import type { Surface } from '../../shapes/surface.js';
import { findTriangles } from '../../shapes/triangles.js';
import type { Region } from './bvh.js';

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

/** An oriented bounding box in a carrier's frame. It is tested by SAT on the carrier's axes and its own. */
export class OBBRegion implements Region {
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
function storeSlab(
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

/** Whether the AABB at `at` meets a slab. */
function meetsSlab(data: ArrayLike<number>, at: number, slabs: Float64Array, slab: number): boolean {
  let middle = 0;
  let spread = 0;
  for (let index = 0; index < 3; index++) {
    middle += (data[at + index + 3] + data[at + index]) * slabs[slab + index];
    spread += (data[at + index + 3] - data[at + index]) * Math.abs(slabs[slab + index]);
  }
  return middle + spread >= slabs[slab + 3] && middle - spread <= slabs[slab + 4];
}

/** A triangle's bounds, then the slab around its plane. */
const RECORD_WIDTH = 6 + SLAB_WIDTH;

const candidates = new IntList();
const bounds = new AABB();
const carrierAxes = new Axes();
const carrierOrigin = new Vector();
const terrainTravel = new Vector();
const middle = new Vector();
const half = new Vector();
const corners = [new Vector(), new Vector(), new Vector()];
const normal = new Vector();

/**
 * The triangles of a mesh or a height field that come near some cargo, seen from its carrier's frame. The AABB of
 * hills takes in a whole truck, but their triangles take in none of its load.
 */
export class TerrainRegion implements Region {
  private records = new Float64Array(16 * RECORD_WIDTH);
  private end = 0;

  /**
   * The terrain moves by `travel` against the carrier, and is grown by `margin`. Only what is in `cargo` is asked
   * about.
   */
  set(carrierPose: Pose, cargo: AABB, terrain: Shape, pose: Pose, travel: Vector, margin: number): this {
    relativeAxes(carrierAxes, pose.axes, carrierPose.axes);
    localPoint(carrierOrigin, pose, carrierPose.position);
    unrotate(localTravel, carrierPose.axes, travel);
    cargo.enclose(middle, half);
    add(middle, carrierOrigin, rotate(middle, carrierAxes, middle));
    bounds.setCentered(middle, rotateExtents(half, carrierAxes, half)).grow(margin + SLACK);
    bounds.sweep(negate(terrainTravel, unrotate(terrainTravel, pose.axes, travel)));
    findTriangles(candidates, terrain, bounds);
    this.records = grown(this.records, candidates.length * RECORD_WIDTH);
    this.end = 0;
    for (let at = 0; at < candidates.length; at++) this.add(terrain.surface as Surface, candidates.items[at], margin);
    return this;
  }

  private add(surface: Surface, triangle: number, margin: number): void {
    bounds.setEmpty();
    for (let index = 0; index < 3; index++) {
      const corner = surface.loadCorner(corners[index], triangle, index);
      bounds.includePoint(unrotate(corner, carrierAxes, subtract(corner, corner, carrierOrigin)));
    }
    // Turning a far corner moves it by up to a part in 2^21.
    const reach = margin + SLACK + shift(largestComponent(subtract(half, bounds.max, bounds.min)), 1 / 0x10_0000);
    bounds.sweep(localTravel).grow(reach).store(this.records, this.end);
    subtract(corners[1], corners[1], corners[0]);
    subtract(corners[2], corners[2], corners[0]);
    // A sliver that rounding has flattened gets a slab that takes in everything.
    if (!crossDirection(normal, corners[1], corners[2])) set(normal, 0, 0, 0);
    storeSlab(this.records, this.end + 6, normal, dotUnit(corners[0], normal), reach, localTravel);
    this.end += RECORD_WIDTH;
  }

  overlaps(data: ArrayLike<number>, at: number): boolean {
    const { records } = this;
    bounds.load(data, at);
    for (let record = 0; record < this.end; record += RECORD_WIDTH) {
      if (bounds.overlaps(records, record) && meetsSlab(data, at, records, record + 6)) return true;
    }
    return false;
  }
}
