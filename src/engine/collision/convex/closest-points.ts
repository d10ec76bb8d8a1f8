// The distance between two convex shapes, by the method of Gilbert, Johnson and Keerthi (1988) with exact predicates.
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
import { epa, GJK_TOLERANCE } from './epa.js';
import { Simplex } from './gjk.js';
import { dotSign, wideCross } from './predicates.js';

/** Only a cylinder kilometres across needs half as many. */
const MAX_STEPS = 64;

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
/** Zoomed, along the best normal so far. */
const best = { gap: 0 };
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
  if (!gjk(normal, frame)) epa(normal, simplex, frame);
  simplex.findWitnessPoints(onLarge, onSmall, normal);
  best.gap = frame.gapAlong(normal, onLarge);
  if (large.shape.type === CYLINDER || small.shape.type === CYLINDER) refineNormal(normal, frame);
  out.distance = divide(best.gap, zoom) - large.shape.radius - small.shape.radius;
  moveAlong(out.onLarge, divideBy(step, onLarge, zoom), normal, large.shape.radius);
  moveAlong(out.onSmall, divideBy(step, onSmall, zoom), normal, -small.shape.radius);
  return out;
}

/** Sets the normal if the cores are apart. Otherwise the simplex holds the origin. */
function gjk(normal: Vector, frame: ConvexFrame): boolean {
  const { vertices, direction } = simplex;
  if (!normalize(normal, negate(normal, frame.large.center))) set(normal, 0, UNIT_ONE, 0);
  copy(direction, vertices[0].setLowest(frame, normal).point);
  simplex.count = 1;
  for (let steps = 0; normalize(normal, direction); steps++) {
    const { point } = vertices[simplex.count].setLowest(frame, normal);
    for (let index = 0; index < simplex.count; index++) {
      if (dotUnit(subtract(step, point, vertices[index].point), normal) >= -GJK_TOLERANCE) return true;
    }
    if (steps === MAX_STEPS || dotSign(direction, step) >= 0) return true;
    simplex.count++;
    simplex.reduce();
    if (simplex.count === 4) break;
  }
  return false;
}

/**
 * On a curved side the search finds the distance long before the normal. So this tries the normals that the features
 * would give exactly, and takes any that parts the shapes as well. The last ones tried have the last word.
 */
function refineNormal(normal: Vector, frame: ConvexFrame): void {
  const { large, small } = frame;
  copy(found, normal);
  if (large.shape.type === CYLINDER) trySide(normal, frame, large, small);
  if (small.shape.type === CYLINDER) trySide(normal, frame, small, large);
  tryFlat(normal, frame, small);
  tryFlat(normal, frame, large);
}

/** Tries the direction straight out from a cylinder's axis to the other shape. */
function trySide(normal: Vector, frame: ConvexFrame, cylinder: PlacedConvex, other: PlacedConvex): void {
  const { zoom } = frame;
  if (Math.abs(dotUnit(found, cylinder.axes.y)) > UNIT_ONE / 64) return;
  copy(candidate, other === frame.large ? onLarge : onSmall);
  if (other.shape.halfHeight > 0) {
    wideCross(step, cylinder.axes.y, other.axes.y);
    // Two axes that cross have one common normal. Parallel ones have theirs from axis to axis.
    if (!isZero(step)) tryNormal(normal, frame, step);
    set(step, other.center.x * zoom, other.center.y * zoom, other.center.z * zoom);
    if (other.shape.type === CYLINDER)
      moveAlong(candidate, step, other.axes.y, dotUnit(subtract(candidate, candidate, step), other.axes.y));
  }
  subtract(step, candidate, set(step, cylinder.center.x * zoom, cylinder.center.y * zoom, cylinder.center.z * zoom));
  tryNormal(normal, frame, moveAlong(step, step, cylinder.axes.y, -dotUnit(step, cylinder.axes.y)));
}

function tryFlat(normal: Vector, frame: ConvexFrame, side: PlacedConvex): void {
  if (side.shape.type === CYLINDER) tryNormal(normal, frame, side.axes.y);
  if (!side.shape.hasFaces) return;
  side.toOwnAxes(step, found);
  tryNormal(
    normal,
    frame,
    side.faceNormal(step, facingFace(side.shape, side === frame.large ? step : negate(step, step))),
  );
}

/** `line` may have any length, and point either way. */
function tryNormal(normal: Vector, frame: ConvexFrame, line: Vector): void {
  if (!normalize(step, line)) return;
  const cosine = dotUnit(step, found);
  if (Math.abs(cosine) < UNIT_ONE - UNIT_ONE / 1024) return;
  if (cosine < 0) negate(step, step);
  const gap = frame.gapAlong(step, onLarge);
  if (gap < best.gap - GJK_TOLERANCE) return;
  best.gap = gap;
  copy(normal, step);
}
