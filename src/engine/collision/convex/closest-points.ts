// The closest points of any two convex shapes: GJK while their cores are apart, and EPA once they overlap. A core is
// the shape less its convex radius.
import { UNIT_ONE } from '../../../fixed/rounding.js';
import {
  copy,
  divideBy,
  dotUnit,
  isZero,
  moveAlong,
  negate,
  normalize,
  set,
  subtract,
  Vector,
} from '../../../fixed/vector.js';
import { divide } from '../../../fixed/wide.js';
import { CYLINDER } from '../../shapes/shape.js';
import { facingFace } from '../../shapes/support.js';
import type { ShapePair } from '../shape-pair.js';
import { ConvexFrame, type PlacedConvex } from './convex-frame.js';
import { epa } from './epa.js';
import { GJK_TOLERANCE, gjk, Simplex } from './gjk.js';
import { wideCross } from './predicates.js';

/** In world axes. The points lie on the surfaces, and are given from B's centre, as those of a Manifold are. */
export class ClosestPoints {
  /** If negative, the shapes overlap, and B must go this far along the normal to come free. */
  distance = 0;
  /** From A to B. */
  readonly normal = new Vector();
  readonly pointA = new Vector();
  readonly pointB = new Vector();
}

/** The same in a ConvexFrame. */
export class Separation {
  distance = 0;
  readonly normal = new Vector();
  readonly onLarge = new Vector();
  readonly onSmall = new Vector();
}

const simplex = new Simplex();
const step = new Vector();
const onLarge = new Vector();
const onSmall = new Vector();
const candidate = new Vector();
const found = new Vector();
const sharedFrame = new ConvexFrame();
const separation = new Separation();

/** For any two convex shapes. `offset`, from A's centre to B's, may stand in for the pair's own. */
export function closestPoints(out: ClosestPoints, pair: ShapePair, offset: Vector = pair.offset): ClosestPoints {
  const frame = sharedFrame.set(pair, offset);
  out.distance = findSeparation(separation, frame).distance;
  frame.exportNormal(out.normal, separation.normal);
  frame.exportPoint(frame.isLargeA ? out.pointA : out.pointB, separation.onLarge);
  frame.exportPoint(frame.isLargeA ? out.pointB : out.pointA, separation.onSmall);
  return out;
}

export function findSeparation(out: Separation, frame: ConvexFrame): Separation {
  const { large, small, zoom } = frame;
  const { normal } = out;
  if (!gjk(normal, simplex, frame)) epa(normal, simplex, frame);
  simplex.findWitnessPoints(onLarge, onSmall, normal);
  out.distance = frame.gapAlong(normal, onLarge);
  if (large.shape.type === CYLINDER || small.shape.type === CYLINDER) refineNormal(out, frame);
  out.distance = divide(out.distance, zoom) - large.shape.radius - small.shape.radius;
  moveAlong(out.onLarge, divideBy(step, onLarge, zoom), normal, large.shape.radius);
  moveAlong(out.onSmall, divideBy(step, onSmall, zoom), normal, -small.shape.radius);
  return out;
}

/**
 * On a curved side GJK converges on the distance long before the normal. So this tries the normals that the features
 * would give exactly, and takes any that parts the shapes as well; later ones win. `best.distance` is the zoomed gap
 * between the cores.
 */
function refineNormal(best: Separation, frame: ConvexFrame): void {
  const { large, small } = frame;
  copy(found, best.normal);
  if (large.shape.type === CYLINDER) trySide(best, frame, large, small);
  if (small.shape.type === CYLINDER) trySide(best, frame, small, large);
  tryFlat(best, frame, small);
  tryFlat(best, frame, large);
}

/** Tries the direction straight out from a cylinder's axis to the other shape. */
function trySide(best: Separation, frame: ConvexFrame, cylinder: PlacedConvex, other: PlacedConvex): void {
  const { zoom } = frame;
  if (Math.abs(dotUnit(found, cylinder.axes.y)) > UNIT_ONE / 64) return;
  copy(candidate, other === frame.large ? onLarge : onSmall);
  if (other.shape.halfHeight > 0) {
    wideCross(step, cylinder.axes.y, other.axes.y);
    // Two axes that cross have one common normal. Parallel ones have theirs from axis to axis.
    if (!isZero(step)) tryNormal(best, frame, step);
    set(step, other.center.x * zoom, other.center.y * zoom, other.center.z * zoom);
    if (other.shape.type === CYLINDER)
      moveAlong(candidate, step, other.axes.y, dotUnit(subtract(candidate, candidate, step), other.axes.y));
  }
  subtract(step, candidate, set(step, cylinder.center.x * zoom, cylinder.center.y * zoom, cylinder.center.z * zoom));
  tryNormal(best, frame, moveAlong(step, step, cylinder.axes.y, -dotUnit(step, cylinder.axes.y)));
}

function tryFlat(best: Separation, frame: ConvexFrame, side: PlacedConvex): void {
  if (side.shape.type === CYLINDER) tryNormal(best, frame, side.axes.y);
  if (!side.shape.hasFaces) return;
  side.toOwnAxes(step, found);
  tryNormal(
    best,
    frame,
    side.faceNormal(step, facingFace(side.shape, side === frame.large ? step : negate(step, step))),
  );
}

/** `line` may have any length, and point either way. */
function tryNormal(best: Separation, frame: ConvexFrame, line: Vector): void {
  if (!normalize(step, line)) return;
  const cosine = dotUnit(step, found);
  if (Math.abs(cosine) < UNIT_ONE - UNIT_ONE / 1024) return;
  if (cosine < 0) negate(step, step);
  const gap = frame.gapAlong(step, onLarge);
  if (gap < best.distance - GJK_TOLERANCE) return;
  best.distance = gap;
  copy(best.normal, step);
}
