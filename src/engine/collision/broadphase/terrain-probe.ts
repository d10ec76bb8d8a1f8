import { Axes, localPoint, type Pose, relativeAxes, rotate, rotateExtents, unrotate } from '../../../fixed/pose.js';
import { shift } from '../../../fixed/rounding.js';
import { add, dotUnit, largestComponent, negate, set, subtract, Vector } from '../../../fixed/vector.js';
import { grown, IntList } from '../../../state/arrays.js';
import { AABB } from '../../shapes/aabb.js';
import { crossDirection } from '../../shapes/polytope.js';
import type { Shape } from '../../shapes/shape.js';
import type { Surface } from '../../shapes/surface.js';
import { findTriangles } from '../../shapes/triangles.js';
import type { Region } from './bvh.js';
import { meetsSlab, SLAB_WIDTH, SLACK, storeSlab } from './probe.js';

/** A triangle's bounds, then the slab around its plane. */
const RECORD_WIDTH = 6 + SLAB_WIDTH;

const candidates = new IntList();
const bounds = new AABB();
const carrierAxes = new Axes();
const carrierOrigin = new Vector();
const localTravel = new Vector();
const terrainTravel = new Vector();
const middle = new Vector();
const half = new Vector();
const corners = [new Vector(), new Vector(), new Vector()];
const normal = new Vector();

/**
 * The triangles of a mesh or a height field that come near some cargo, seen from its carrier's frame. The box around
 * hills takes in a whole truck, but their triangles take in none of its load. As with a Probe, the test rounds nothing.
 */
export class TerrainProbe implements Region {
  private records = new Float64Array(16 * RECORD_WIDTH);
  private end = 0;

  /** The terrain moves by `travel` against the carrier, and is grown by `margin`. Only what is in `cargo` is asked about. */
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
