// The points at which a convex body meets the face of a triangle.
import { rotate, unrotate } from '../../../fixed/pose.js';
import { UNIT_ONE } from '../../../fixed/rounding.js';
import {
  copy,
  dotUnit,
  load,
  moveAlong,
  negate,
  set,
  subtract,
  taxicabLength,
  Vector,
  ZERO,
} from '../../../fixed/vector.js';
import { multiplyDivide } from '../../../fixed/wide.js';
import { SPECULATIVE_SLOPS } from '../../constants.js';
import { CAPSULE, CYLINDER, type Shape, SPHERE } from '../../shapes/shape.js';
import { facingFaceAt, supportVertex } from '../../shapes/support.js';
import { moveToRim } from '../convex/convex-frame.js';
import { HALF_ROOT_TWO, RIM } from '../convex/feature.js';
import type { Manifold } from '../manifold/manifold.js';
import { Polygon } from '../manifold/polygon.js';
import type { SurfaceFrame } from './surface-frame.js';
import type { NearTriangle } from './triangle.js';

/** A side lies on a face if it rises by less than 1 in this many. */
const LYING = 16;

const down = new Vector();
const point = new Vector();
const rim = new Vector();
const clipped = new Polygon();

/** The side of a body that is turned to a plane: a point, a segment or a polygon on its surface. */
export class SupportingFace {
  readonly lowest = new Vector();
  private readonly outline = new Polygon();

  set(frame: SurfaceFrame, normal: Vector): void {
    const { body, axes } = frame;
    this.outline.count = 0;
    if (body.type === SPHERE) {
      this.outline.add(moveAlong(this.lowest, ZERO, normal, -body.radius));
      return;
    }
    unrotate(down, axes, negate(down, normal));
    if (body.type === CAPSULE || body.type === CYLINDER) this.setRound(frame, normal);
    else {
      const { polytope } = body;
      const vertex = supportVertex(body, down);
      const face = facingFaceAt(body, vertex, down);
      rotate(this.lowest, axes, load(point, polytope.vertices, 3 * vertex));
      for (let place = polytope.faceStarts[face]; place < polytope.faceStarts[face + 1]; place++) {
        this.outline.add(rotate(point, axes, load(point, polytope.vertices, 3 * polytope.faceVertices[place])));
      }
    }
  }

  private setRound({ body, axes }: SurfaceFrame, normal: Vector): void {
    set(rim, 0, down.y < 0 ? -body.halfHeight : body.halfHeight, 0);
    if (body.type === CYLINDER) moveToRim(rim, down, body.rollingRadius);
    moveAlong(this.lowest, rotate(point, axes, rim), normal, -body.radius);
    if (body.type === CYLINDER && Math.abs(down.y) > HALF_ROOT_TWO) {
      for (let eighth = 0; eighth < 8; eighth++) this.outline.add(rotate(point, axes, capCorner(body, eighth)));
      return;
    }
    this.outline.add(this.lowest);
    this.outline.add(moveAlong(point, this.lowest, axes.y, -2 * rim.y));
  }

  /**
   * Adds the corners that lie over a triangle, and between `deepest` and the margin. With `takesCuts`, a side that lies
   * flat also gets points where it crosses the edges; one that leans does not move along the normal there.
   */
  addPoints(out: Manifold, frame: SurfaceFrame, triangle: NearTriangle, deepest: number, takesCuts: boolean): void {
    const { outline, lowest } = this;
    const { normal, edges } = triangle;
    clipped.count = outline.count;
    for (let at = 0; at < 3 * outline.count; at++) clipped.corners[at] = outline.corners[at];
    for (let at = 0; at < 3; at++) clipped.clip(edges[at].outward, edges[at].limit + edges[at].overhang);
    for (let at = 0; at < 3 * clipped.count; at += 3) {
      const separation = dotUnit(load(point, clipped.corners, at), normal) - triangle.level;
      if (separation > frame.margin || separation < deepest) continue;
      subtract(rim, point, lowest);
      const liesFlat = takesCuts && LYING * (dotUnit(rim, normal) - 2) <= taxicabLength(rim);
      if (liesFlat || this.hasCorner(point)) out.add(point, separation);
    }
    // A fast body must meet a slope before it is over it.
    if (frame.margin <= (SPECULATIVE_SLOPS + 1) * frame.slop) return;
    for (let at = 0; at < 3 * outline.count; at += 3) {
      const separation = dotUnit(load(point, outline.corners, at), normal) - triangle.level;
      if (separation >= 0 && separation <= frame.margin && triangle.isPastConcaveEdge(point))
        out.add(point, separation);
    }
  }

  private hasCorner({ x, y, z }: Vector): boolean {
    const { corners, count } = this.outline;
    for (let at = 0; at < 3 * count; at += 3) {
      if (corners[at] === x && corners[at + 1] === y && corners[at + 2] === z) return true;
    }
    return false;
  }
}

/** The corners of a cap are fixed in the cylinder, but the one nearest to `rim` gives way to it once the cap tilts. */
function capCorner({ rollingRadius }: Shape, eighth: number): Vector {
  const cosine = RIM[eighth];
  const sine = RIM[(eighth + 2) % 8];
  const along = down.x * cosine + down.z * sine;
  const isNearest =
    along > down.x * RIM[(eighth + 1) % 8] + down.z * RIM[(eighth + 3) % 8] &&
    along >= down.x * RIM[(eighth + 7) % 8] + down.z * RIM[(eighth + 1) % 8];
  set(point, multiplyDivide(rollingRadius, cosine, UNIT_ONE), rim.y, multiplyDivide(rollingRadius, sine, UNIT_ONE));
  return isNearest && dotUnit(rim, down) > dotUnit(point, down) + 2 ? copy(point, rim) : point;
}
