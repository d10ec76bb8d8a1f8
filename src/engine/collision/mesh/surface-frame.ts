// A convex body beside a mesh or a height field, in the surface's axes and about the body's centre. So all that is
// near the body has small coordinates, however large the triangles are.
import { Pose, relativeAxes, rotate, unrotate } from '../../../fixed/pose.js';
import { copy, dotUnit, negate, Vector } from '../../../fixed/vector.js';
import type { AABB } from '../../shapes/aabb.js';
import type { Shape } from '../../shapes/shape.js';
import { reachAlong } from '../../shapes/support.js';
import type { Surface } from '../../shapes/surface.js';
import { loadTriangle } from '../../shapes/triangles.js';
import { ShapePair } from '../shape-pair.js';

const local = new Vector();

export class SurfaceFrame {
  /** A triangle and the body. */
  private readonly inner = new ShapePair();
  private pairedIndex = -1;
  terrain: Shape = this.inner.shapeA;
  body: Shape = this.inner.shapeB;
  isSurfaceA = true;
  terrainPose = new Pose();
  /** The body's axes. */
  readonly axes = this.inner.poseB.axes;
  /** The body's centre, in the surface's coordinates. */
  readonly origin = new Vector();
  /** A point well inside the body. */
  readonly centroid = new Vector();
  /** How far the body goes against the surface, as its pair predicts. */
  readonly travel = new Vector();
  /** See `ShapePair`. */
  swings = 0;
  margin = 0;
  slop = 0;

  /** Exactly one of the shapes must have a surface. */
  set({ shapeA, shapeB, poseA, poseB, offset, travel, swings, margin, slop }: ShapePair): this {
    const isSurfaceA = shapeA.surface !== undefined;
    const body = isSurfaceA ? shapeB : shapeA;
    this.isSurfaceA = isSurfaceA;
    this.terrain = isSurfaceA ? shapeA : shapeB;
    this.body = body;
    this.terrainPose = isSurfaceA ? poseA : poseB;
    this.swings = swings;
    this.margin = margin;
    this.pairedIndex = -1;
    this.slop = slop;
    relativeAxes(this.axes, this.terrainPose.axes, (isSurfaceA ? poseB : poseA).axes);
    unrotate(this.origin, this.terrainPose.axes, offset);
    unrotate(this.travel, this.terrainPose.axes, travel);
    if (!isSurfaceA) negate(this.origin, this.origin);
    if (!isSurfaceA) negate(this.travel, this.travel);
    rotate(this.centroid, this.axes, body.centroid);
    return this;
  }

  get surface(): Surface {
    return this.terrain.surface as Surface;
  }

  /** The AABB of the body when its centre is at `center`. */
  boundsAt(out: AABB, center: Vector): AABB {
    copy(this.inner.poseB.position, center);
    return out.setAroundShape(this.body, this.inner.poseB).grow(2);
  }

  /** Whether some of the body lies where position · unit > level. Its two spheres mostly tell. */
  reachesPast(unit: Vector, level: number): boolean {
    const { body } = this;
    if (level >= body.outerRadius) return false;
    if (level < dotUnit(this.centroid, unit) + body.innerRadius) return true;
    return level < reachAlong(body, unrotate(local, this.axes, unit));
  }

  /** Whether all of the body lies where position · unit > level. */
  liesAbove(unit: Vector, level: number): boolean {
    return !this.reachesPast(negate(local, unit), -1 - level);
  }

  /** One triangle as A, and the body as B. */
  pairWith(index: number): ShapePair {
    copy(this.inner.poseB.position, this.origin);
    if (index === this.pairedIndex) return this.inner;
    this.pairedIndex = index;
    const triangle = loadTriangle(this.terrain, index);
    copy(this.inner.poseA.position, triangle.center);
    this.inner.margin = this.margin;
    return this.inner.set(triangle, this.body);
  }
}
