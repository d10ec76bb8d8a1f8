// A convex body beside a mesh or a height field, in the surface's axes and about the body's centre. So all that is
// near the body has small coordinates, however large the triangles are.
import { Pose, relativeAxes, rotate, rotateExtents, unrotate } from '../../fixed/pose.js';
import { copy, extentAlong, negate, set, subtract, Vector } from '../../fixed/vector.js';
import type { Box } from '../broadphase/box.js';
import type { Shape } from '../shapes/shape.js';
import type { Surface } from '../shapes/surface.js';
import { loadTriangle } from '../shapes/triangles.js';
import { ShapePair } from './shape-pair.js';

const local = new Vector();

export class SurfaceFrame {
  /** A triangle and the body. */
  private readonly inner = new ShapePair();
  ground: Shape = this.inner.shapeA;
  body: Shape = this.inner.shapeB;
  isSurfaceA = true;
  groundPose = new Pose();
  /** The body's axes. */
  readonly axes = this.inner.poseB.axes;
  /** The body's centre, in the surface's coordinates. */
  readonly origin = new Vector();
  /** A point well inside the body. */
  readonly centroid = new Vector();
  margin = 0;
  slop = 0;
  /** The half extents of the body without its rounding. */
  private readonly core = new Vector();

  /** Exactly one of the shapes must have a surface. */
  set({ shapeA, shapeB, poseA, poseB, offset, margin, slop }: ShapePair): this {
    const isSurfaceA = shapeA.surface !== undefined;
    const body = isSurfaceA ? shapeB : shapeA;
    this.isSurfaceA = isSurfaceA;
    this.ground = isSurfaceA ? shapeA : shapeB;
    this.body = body;
    this.groundPose = isSurfaceA ? poseA : poseB;
    this.margin = margin;
    this.slop = slop;
    relativeAxes(this.axes, this.groundPose.axes, (isSurfaceA ? poseB : poseA).axes);
    unrotate(this.origin, this.groundPose.axes, offset);
    if (!isSurfaceA) negate(this.origin, this.origin);
    rotate(this.centroid, this.axes, body.centroid);
    subtract(this.core, body.halfExtents, set(local, body.radius, body.radius, body.radius));
    return this;
  }

  get surface(): Surface {
    return this.ground.surface as Surface;
  }

  /** The box around the body when its centre is at `center`. */
  boundsAt(out: Box, center: Vector): Box {
    return out.setCentered(center, rotateExtents(local, this.axes, this.core)).grow(this.body.radius + 2);
  }

  /** A quick bound on how far the body reaches along a unit, either way. */
  reachAlong(unit: Vector): number {
    const { radius, outerRadius } = this.body;
    if (radius === outerRadius) return radius;
    return Math.min(outerRadius, extentAlong(this.core, unrotate(local, this.axes, unit)) + radius + 2);
  }

  /** One triangle as A, and the body as B. */
  pairWith(index: number): ShapePair {
    const triangle = loadTriangle(this.ground, index);
    copy(this.inner.poseA.position, triangle.center);
    copy(this.inner.poseB.position, this.origin);
    this.inner.margin = this.margin;
    return this.inner.set(triangle, this.body);
  }
}
