// Supporting features: the part of a shape's surface that faces a direction. It is a face, a cap, a line or a point.
import { type Axes, rotate, unrotate } from '../../../fixed/pose.js';
import { UNIT_ONE } from '../../../fixed/rounding.js';
import {
  copy,
  dotShort,
  dotUnit,
  length,
  load,
  moveAlong,
  negate,
  set,
  subtract,
  Vector,
  ZERO,
} from '../../../fixed/vector.js';
import { multiplyDivide, squareRoot } from '../../../fixed/wide.js';
import { EDGE_WIDTH, PLANE_WIDTH } from '../../shapes/polytope.js';
import type { RoundType, Shape, SurfaceType } from '../../shapes/shape.js';
import { BOX, CAPSULE, CYLINDER, HULL, SPHERE, TRIANGLE } from '../../shapes/shape.js';
import { facingFaceAt, levelEdgeAt, NARROW_RADIUS, supportVertex } from '../../shapes/support.js';
import { Polygon } from '../manifold/polygon.js';
import type { ConvexFrame } from './convex-frame.js';
import { moveToRim, type PlacedConvex } from './convex-frame.js';
import { rescale, wideCross } from './predicates.js';

/** The cosine of 0.04°. A direction this near to a face's normal is that normal. */
export const SAME_COSINE = UNIT_ONE - 4;
/** An edge that slopes less than this touches along its length, or where it crosses another. */
export const LEVEL_SINE = UNIT_ONE / 2048;
export const HALF_ROOT_TWO = squareRoot((UNIT_ONE * UNIT_ONE) / 2);
/** The cosines of eight places on a rim. They turn with the cylinder, so one that stands keeps the same points. */
const RIM = Int32Array.of(UNIT_ONE, HALF_ROOT_TWO, 0, -HALF_ROOT_TWO, -UNIT_ONE, -HALF_ROOT_TWO, 0, HALF_ROOT_TWO);

const local = new Vector();
const point = new Vector();
const first = new Vector();
const second = new Vector();
const down = new Vector();
const rim = new Vector();

/** In the coordinates of a ConvexFrame. */
export class Feature {
  /** Counter-clockwise from outside, for a face. */
  readonly outline = new Polygon();
  /** Of the angle between the direction and a face's or a cap's normal; 0 for a line or a point. */
  cosine = 0;
  /** A face or a cap lies where normal · p = level. */
  readonly normal = new Vector();
  level = 0;
  /** 0 but for a cap. */
  capRadius = 0;
  readonly capCenter = new Vector();
  /** Of a polytope: the face that is nearest to the direction among those that hold the farthest vertex or edge. */
  face = 0;
  /** The most level edge at that vertex; -1 if a face meets the direction squarely, or the shape has none. */
  edge = -1;

  /** Sets `face` and `edge`. `toward` is a unit that points out of the shape. */
  choose(side: PlacedConvex, toward: Vector): void {
    const { shape } = side;
    this.edge = -1;
    if (!shape.hasFaces) return;
    const { polytope } = shape;
    const { planes, edgeDirections } = polytope;
    const vertex = supportVertex(shape, side.toOwnAxes(local, toward));
    this.face = facingFaceAt(polytope, vertex, local);
    if (dotShort(load(point, planes, PLANE_WIDTH * this.face), local) >= SAME_COSINE) return;
    const edge = levelEdgeAt(polytope, vertex, local);
    this.edge = edge;
    if (Math.abs(dotShort(load(point, edgeDirections, 3 * edge), local)) >= LEVEL_SINE) return;
    this.chooseBesideEdge(side, toward);
  }

  /** Sets `face` to the better of the two that meet at `edge`. */
  chooseBesideEdge(side: PlacedConvex, toward: Vector): void {
    const { planes, edges } = side.shape.polytope;
    const left = edges[EDGE_WIDTH * this.edge + 2];
    const right = edges[EDGE_WIDTH * this.edge + 3];
    side.toOwnAxes(local, toward);
    const leftCosine = dotShort(load(point, planes, PLANE_WIDTH * left), local);
    this.face = leftCosine >= dotShort(load(point, planes, PLANE_WIDTH * right), local) ? left : right;
  }

  /** Loads the feature that was chosen for the same direction. */
  load(side: PlacedConvex, toward: Vector): void {
    const { shape } = side;
    if (shape.type === BOX || shape.type === HULL || shape.type === TRIANGLE) {
      this.loadFace(side, this.face, toward);
      return;
    }
    shape.type satisfies RoundType | typeof CYLINDER | SurfaceType;
    this.outline.count = 0;
    this.cosine = 0;
    this.capRadius = 0;
    side.toOwnAxes(local, toward);
    if (shape.type === CYLINDER && Math.abs(local.y) > HALF_ROOT_TWO) this.loadCap(side);
    else this.loadLine(side);
  }

  loadFace(side: PlacedConvex, face: number, toward: Vector): void {
    const { faceStarts, faceVertices, planes } = side.shape.polytope;
    this.outline.count = 0;
    this.capRadius = 0;
    for (let at = faceStarts[face]; at < faceStarts[face + 1]; at++) {
      this.outline.add(side.vertex(point, faceVertices[at]));
    }
    this.cosine = dotShort(side.faceNormal(this.normal, face), toward);
    if (side.shape.outerRadius >= NARROW_RADIUS && side.shape.type !== BOX) this.levelByCorners();
    else this.level = planes[PLANE_WIDTH * face + 3] + dotUnit(side.center, this.normal);
  }

  /** Over kilometres a unit normal strays from its face by a good part of a millimetre. The corners do not. */
  private levelByCorners(): void {
    const { corners, count } = this.outline;
    load(point, corners, 0);
    subtract(first, load(first, corners, 3 * ((count / 3) | 0)), point);
    subtract(second, load(second, corners, 3 * (((2 * count) / 3) | 0)), point);
    wideCross(first, first, second);
    const size = length(rescale(first, first, 40));
    this.level =
      multiplyDivide(first.x, point.x, size) +
      multiplyDivide(first.y, point.y, size) +
      multiplyDivide(first.z, point.z, size);
  }

  loadEdge(side: PlacedConvex): void {
    const { edges } = side.shape.polytope;
    this.outline.count = 0;
    this.outline.add(side.vertex(point, edges[EDGE_WIDTH * this.edge]));
    this.outline.add(side.vertex(point, edges[EDGE_WIDTH * this.edge + 1]));
  }

  private loadCap(side: PlacedConvex): void {
    const { halfHeight, rollingRadius } = side.shape;
    this.cosine = Math.abs(local.y);
    this.capRadius = rollingRadius;
    side.fromOwnAxes(this.normal, set(point, 0, local.y < 0 ? -UNIT_ONE : UNIT_ONE, 0));
    moveAlong(this.capCenter, side.center, this.normal, halfHeight);
    this.level = halfHeight + dotUnit(side.center, this.normal);
    for (let index = 0; index < RIM.length; index++) {
      side.fromOwnAxes(point, set(point, RIM[index], 0, RIM[(index + 2) % RIM.length]));
      this.outline.add(moveAlong(point, this.capCenter, point, rollingRadius));
    }
  }

  /** The line along the side of a cylinder or a capsule, or a sphere's point. */
  private loadLine(side: PlacedConvex): void {
    const { shape } = side;
    if (shape.type === CYLINDER) moveToRim(copy(first, ZERO), local, shape.rollingRadius);
    else moveAlong(first, ZERO, local, shape.radius);
    this.outline.add(side.fromOwnPoint(point, set(point, first.x, first.y + side.low.y, first.z)));
    if (shape.halfHeight === 0) return;
    this.outline.add(side.fromOwnPoint(point, set(point, first.x, first.y + side.high.y, first.z)));
  }
}

/** Of the two shapes of a ConvexFrame. */
export class FeaturePair {
  readonly large = new Feature();
  readonly small = new Feature();

  /** For a normal from the large shape to the small one. */
  choose({ large, small }: ConvexFrame, normal: Vector): void {
    this.large.choose(large, normal);
    this.small.choose(small, negate(down, normal));
  }
}

/** The side of a body that is turned to a triangle's plane: a point, a segment or a polygon, from the body's centre. */
export class SupportingFace {
  /** The point that lies lowest along the plane's normal. */
  readonly lowest = new Vector();
  /** Of a polytope: the index of that point. */
  vertex = 0;
  readonly outline = new Polygon();

  set(body: Shape, axes: Axes, normal: Vector): void {
    this.outline.count = 0;
    if (body.type === SPHERE) {
      this.outline.add(moveAlong(this.lowest, ZERO, normal, -body.radius));
      return;
    }
    unrotate(down, axes, negate(down, normal));
    if (body.type === CAPSULE || body.type === CYLINDER) this.setRound(body, axes, normal);
    else {
      body.type satisfies typeof BOX | typeof HULL | typeof TRIANGLE | SurfaceType;
      const { polytope } = body;
      const vertex = supportVertex(body, down);
      const face = facingFaceAt(polytope, vertex, down);
      this.vertex = vertex;
      rotate(this.lowest, axes, load(point, polytope.vertices, 3 * vertex));
      for (let place = polytope.faceStarts[face]; place < polytope.faceStarts[face + 1]; place++) {
        this.outline.add(rotate(point, axes, load(point, polytope.vertices, 3 * polytope.faceVertices[place])));
      }
    }
  }

  private setRound(body: Shape, axes: Axes, normal: Vector): void {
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
