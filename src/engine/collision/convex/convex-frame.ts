// Two convex shapes in one frame: the axes of the larger, about the centre of the smaller. So the faces of a large
// shape keep their own normals, and all that is near the small one has small coordinates.
import { Axes, relativeAxes, rotate, rotateShort, unrotate, unrotateShort } from '../../../fixed/pose.js';
import { bitLength, clamp, roundUnit, UNIT_ONE } from '../../../fixed/rounding.js';
import {
  add,
  copy,
  dotUnit,
  isZero,
  largestComponent,
  length,
  load,
  moveAlong,
  negate,
  normalize,
  scaleByRatio,
  set,
  subtract,
  Vector,
  ZERO,
} from '../../../fixed/vector.js';
import { PLANE_WIDTH } from '../../shapes/polytope.js';
import type { RoundType, SurfaceType } from '../../shapes/shape.js';
import { BOX, CYLINDER, HULL, Shape, SPHERE, TRIANGLE } from '../../shapes/shape.js';
import { supportVertex } from '../../shapes/support.js';
import type { ShapePair } from '../shape-pair.js';
import { rescale } from './predicates.js';

const MAX_ZOOM_BITS = 10;
/** What is left around a mere point when a shape is trimmed. */
const MIN_REACH = 4096;

const local = new Vector();

export class PlacedConvex {
  shape = new Shape(SPHERE, new Vector());
  readonly axes = new Axes();
  readonly center = new Vector();
  /** The part of a box, or of the length of a capsule or a cylinder, that can matter. In its own coordinates. */
  readonly low = new Vector();
  readonly high = new Vector();
  readonly isLarge: boolean;

  constructor(isLarge: boolean) {
    this.isLarge = isLarge;
  }

  toOwnAxes(out: Vector, direction: Vector): Vector {
    return this.isLarge ? copy(out, direction) : unrotateShort(out, this.axes, direction);
  }

  fromOwnAxes(out: Vector, direction: Vector): Vector {
    return this.isLarge ? copy(out, direction) : rotateShort(out, this.axes, direction);
  }

  toOwnPoint(out: Vector, point: Vector): Vector {
    return this.isLarge ? subtract(out, point, this.center) : unrotate(out, this.axes, point);
  }

  fromOwnPoint(out: Vector, point: Vector): Vector {
    return this.isLarge ? add(out, point, this.center) : rotate(out, this.axes, point);
  }

  vertex(out: Vector, index: number): Vector {
    return this.fromOwnPoint(out, load(out, this.shape.polytope.vertices, 3 * index));
  }

  faceNormal(out: Vector, face: number): Vector {
    return this.fromOwnAxes(out, load(out, this.shape.polytope.planes, PLANE_WIDTH * face));
  }

  setShape(shape: Shape): void {
    this.shape = shape;
    if (shape.type === BOX) copy(this.high, shape.halfExtents);
    else set(this.high, 0, shape.halfHeight, 0);
    negate(this.low, this.high);
  }

  /** Leaves out the parts that are neither nearest to, nor the way out for, anything within `radius` of the origin. */
  trim(radius: number): void {
    const { center, low, high } = this;
    const { x, y, z } = this.shape.halfExtents;
    const depth = Math.min(x - Math.abs(center.x), y - Math.abs(center.y), z - Math.abs(center.z));
    const reach = 2 * (radius + Math.max(depth, 0)) + MIN_REACH;
    set(
      local,
      clamp(0 - center.x, low.x, high.x),
      clamp(0 - center.y, low.y, high.y),
      clamp(0 - center.z, low.z, high.z),
    );
    set(low, Math.max(low.x, local.x - reach), Math.max(low.y, local.y - reach), Math.max(low.z, local.z - reach));
    set(high, Math.min(high.x, local.x + reach), Math.min(high.y, local.y + reach), Math.min(high.z, local.z + reach));
  }

  /** The support mapping: the farthest point along a unit, times `zoom`. Of a round shape, only the core counts. */
  support(out: Vector, direction: Vector, zoom: number): Vector {
    const { shape, low, high, center } = this;
    this.toOwnAxes(local, direction);
    if (shape.type === HULL || shape.type === TRIANGLE)
      load(out, shape.polytope.vertices, 3 * supportVertex(shape, local));
    else {
      shape.type satisfies RoundType | typeof BOX | typeof CYLINDER | SurfaceType;
      out.x = local.x < 0 ? low.x : high.x;
      out.y = local.y < 0 ? low.y : high.y;
      out.z = local.z < 0 ? low.z : high.z;
    }
    out.x *= zoom;
    out.y *= zoom;
    out.z *= zoom;
    if (shape.type === CYLINDER) moveToRim(out, local, shape.rollingRadius * zoom);
    if (!this.isLarge) return rotate(out, this.axes, out);
    out.x += center.x * zoom;
    out.y += center.y * zoom;
    out.z += center.z * zoom;
    return out;
  }
}

const radial = new Vector();

/** Sets x and z to the place on a circle about Y that lies toward `direction`; to its centre if that is along Y. */
export function moveToRim(out: Vector, direction: Vector, radius: number): void {
  set(radial, direction.x, 0, direction.z);
  if (radius > UNIT_ONE && !isZero(radial)) {
    // The direction needs as many digits as the radius, or the point would be off the circle.
    scaleByRatio(radial, radial, radius, length(rescale(radial, radial, bitLength(radius))));
  } else if (normalize(radial, radial)) moveAlong(radial, ZERO, radial, radius);
  out.x = radial.x;
  out.z = radial.z;
}

const backward = new Vector();
const onLarge = new Vector();
const onSmall = new Vector();

/** Normals in this frame point from the large shape to the small one. */
export class ConvexFrame {
  readonly large = new PlacedConvex(true);
  readonly small = new PlacedConvex(false);
  isLargeA = true;
  /** A power of two by which GJK and EPA magnify lengths, so that a small shape has as many digits as a large one. */
  zoom = 1;
  private worldAxes = new Axes();
  private readonly offset = new Vector();

  /** `offset` goes from A's centre to B's. */
  set(pair: ShapePair, offset: Vector): this {
    const { large, small } = this;
    const isLargeA = pair.shapeA.outerRadius >= pair.shapeB.outerRadius;
    this.isLargeA = isLargeA;
    this.worldAxes = (isLargeA ? pair.poseA : pair.poseB).axes;
    copy(this.offset, offset);
    large.setShape(isLargeA ? pair.shapeA : pair.shapeB);
    small.setShape(isLargeA ? pair.shapeB : pair.shapeA);
    relativeAxes(small.axes, this.worldAxes, (isLargeA ? pair.poseB : pair.poseA).axes);
    unrotate(large.center, this.worldAxes, offset);
    if (isLargeA) negate(large.center, large.center);
    const radius = small.shape.outerRadius;
    const { type, outerRadius } = large.shape;
    if (outerRadius > 2 * radius && type !== HULL && type !== TRIANGLE) large.trim(radius);
    const extentBits = bitLength(largestComponent(large.center) + outerRadius);
    this.zoom = 1 << Math.max(Math.min(22 - bitLength(radius), 44 - extentBits, MAX_ZOOM_BITS), 0);
    return this;
  }

  /** The gap between the cores along a unit, zoomed. `nearPoint` lies on the large shape, near the small one. */
  gapAlong(normal: Vector, nearPoint: Vector): number {
    this.large.support(onLarge, normal, this.zoom);
    this.small.support(onSmall, negate(backward, normal), this.zoom);
    // A far support point is only as high as the normal's last digit lets it seem, so the near point overrules it.
    const roundingError = roundUnit(2 * largestComponent(subtract(local, onLarge, nearPoint)));
    const level = Math.max(
      dotUnit(nearPoint, normal),
      dotUnit(onLarge, normal) - (roundingError > 2 ? roundingError : 0),
    );
    return dotUnit(onSmall, normal) - level;
  }

  /** To world axes, pointing from A to B. */
  exportNormal(out: Vector, normal: Vector): Vector {
    rotate(out, this.worldAxes, normal);
    return this.isLargeA ? out : negate(out, out);
  }

  /** To world axes, from B's centre. */
  exportPoint(out: Vector, point: Vector): Vector {
    return subtract(out, rotate(out, this.worldAxes, point), this.isLargeA ? ZERO : this.offset);
  }
}
