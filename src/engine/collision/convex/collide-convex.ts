// The manifold of two convex shapes. A few pairs have a closed form. Any other, a new type of shape included, takes the
// first of these that settles it: the cached separating axis, the face toward the other's centre, SAT, and GJK with
// EPA. Clipping then gives the points.
import { roundUnit } from '../../../fixed/rounding.js';
import { copy, dotUnit, isZero, load, moveAlong, negate, store, Vector, ZERO } from '../../../fixed/vector.js';
import { BOX, CAPSULE, SPHERE } from '../../shapes/shape.js';
import { faceToward, NARROW_RADIUS } from '../../shapes/support.js';
import { type Manifold, POINT_WIDTH, SEPARATION } from '../manifold/manifold.js';
import type { ShapePair } from '../shape-pair.js';
import { collideBoxes } from './box-box.js';
import { clipFeatures, clipToFace, liesOver } from './clipping.js';
import { findSeparation, Separation } from './closest-points.js';
import { ConvexFrame, type PlacedConvex } from './convex-frame.js';
import { FeaturePair } from './feature.js';
import { collideCapsuleOverFace, collideRounds, collideWithSphere, isRound, isSimpleForSphere } from './round-pairs.js';
import { findSeparatingAxis, followCachedAxis, suitsSAT } from './sat.js';

const frame = new ConvexFrame();
const features = new FeaturePair();
const separation = new Separation();
const point = new Vector();
const up = new Vector();
const down = new Vector();
const deepest = new Vector();

/** Fills `out`. If the shapes are more than `pair.margin` apart it has no points, and its normal parts them or is zero. */
export function collideConvex(out: Manifold, pair: ShapePair): void {
  const typeA = pair.shapeA.type;
  const typeB = pair.shapeB.type;
  out.count = 0;
  copy(out.normal, ZERO);
  if (isRound(typeA) && isRound(typeB)) collideRounds(out, pair);
  else if (typeB === SPHERE && isSimpleForSphere(typeA)) collideWithSphere(out, pair);
  else if (typeA === SPHERE && isSimpleForSphere(typeB)) {
    collideWithSphere(out, pair.swapSides());
    out.swapSides(pair.swapSides().offset);
  } else if (typeA !== BOX || !collideWithBox(out, pair)) {
    collideGeneral(out, pair);
    finish(out, pair);
  }
}

/** A is a box. Gives false if no closed form settles the pair. */
function collideWithBox(out: Manifold, pair: ShapePair): boolean {
  const { type } = pair.shapeB;
  return type === BOX ? collideBoxes(out, pair) : type === CAPSULE && collideCapsuleOverFace(out, pair);
}

function collideGeneral(out: Manifold, pair: ShapePair): void {
  const { large, small } = frame.set(pair, pair.offset);
  const { margin } = pair;
  const arePolytopes = large.shape.hasFaces && small.shape.hasFaces && suitsSAT(frame);
  if (arePolytopes && frame.isLargeA && !isZero(pair.cachedAxis)) {
    followCachedAxis(separation, frame, features, pair.cachedAxis);
    // A deep overlap may have a shorter way out by other features.
    if (separation.distance >= -pair.slop && confirmsAxis(out, pair, true)) return;
  }
  out.count = 0;
  if (large.shape.hasFaces || small.shape.hasFaces) {
    const side = large.shape.hasFaces ? large : small;
    measureOverFace(side, faceToward(side.shape, side.toOwnPoint(point, (side === large ? small : large).center)));
    if (separation.distance > margin) return;
    // No way round the face is shorter than a shallow overlap that lies well inside it.
    const depth = Math.max(-separation.distance, 0);
    if (depth <= pair.slop && liesOver(side === large ? features.large : features.small, deepest, depth)) {
      clipOverFace(out, pair, side);
      addDeepest(out, pair);
      return;
    }
  }
  if (arePolytopes) {
    findSeparatingAxis(separation, frame, margin);
    if (confirmsAxis(out, pair, false)) return;
  }
  out.count = 0;
  if (findSeparation(separation, frame).distance > margin) return;
  if (large.shape.type !== SPHERE && small.shape.type !== SPHERE) {
    features.choose(frame, separation.normal);
    clipFeatures(out, frame, features, pair, separation.normal);
  }
  // The point on B is the one that must be true to its surface.
  if (!frame.isLargeA) moveAlong(separation.onSmall, separation.onLarge, separation.normal, separation.distance);
  addDeepest(out, pair);
}

/** Gives false if no points confirm the gap in `separation`: the nearest features are others, such as two corners. */
function confirmsAxis(out: Manifold, pair: ShapePair, hasFeatures: boolean): boolean {
  out.count = 0;
  if (separation.distance > pair.marginAlong(frame.exportNormal(out.normal, separation.normal))) return true;
  if (!hasFeatures) features.choose(frame, separation.normal);
  clipFeatures(out, frame, features, pair, separation.normal);
  return out.count > 0 && Math.abs(out.minSeparation() - separation.distance) <= depthTolerance(pair, frame.large);
}

/** Loads a face as its side's feature, and sets `separation` and `deepest` by the other shape's lowest point over it. */
function measureOverFace(side: PlacedConvex, face: number): void {
  const isLarge = side === frame.large;
  const reference = isLarge ? features.large : features.small;
  const other = isLarge ? frame.small : frame.large;
  reference.loadFace(side, face, side.faceNormal(up, face));
  moveAlong(deepest, other.support(deepest, negate(down, up), 1), down, other.shape.radius);
  separation.distance = dotUnit(deepest, up) - reference.level;
  copy(separation.normal, isLarge ? up : down);
  moveAlong(separation.onSmall, deepest, down, isLarge ? 0 : separation.distance);
}

function clipOverFace(out: Manifold, pair: ShapePair, side: PlacedConvex): void {
  const isLarge = side === frame.large;
  const other = isLarge ? frame.small : frame.large;
  if (other.shape.type === SPHERE) return;
  const feature = isLarge ? features.small : features.large;
  feature.choose(other, down);
  feature.load(other, down);
  clipToFace(out, pair, features, isLarge, up);
}

/** By how much two ways of finding one depth can differ. */
function depthTolerance({ slop }: ShapePair, { shape: { outerRadius } }: PlacedConvex): number {
  return 3 + (slop >> 9) + roundUnit(4 * Math.min(outerRadius, NARROW_RADIUS));
}

/** Makes sure that the points tell the depth in `separation`. On a rim it may lie between them. */
function addDeepest(out: Manifold, pair: ShapePair): void {
  if (out.count > 0 && out.minSeparation() <= separation.distance + depthTolerance(pair, frame.small)) return;
  out.add(separation.onSmall, separation.distance);
}

/** Brings the points from the small shape and the frame's coordinates to B and to world axes. */
function finish(out: Manifold, pair: ShapePair): void {
  const { points } = out;
  copy(out.normal, separation.normal);
  for (let at = SEPARATION; at < out.count * POINT_WIDTH; at += POINT_WIDTH) {
    points[at] = Math.max(points[at], separation.distance);
  }
  out.reduce(pair.slop, pair.swings);
  frame.exportNormal(out.normal, separation.normal);
  for (let at = 0; at < out.count * POINT_WIDTH; at += POINT_WIDTH) {
    load(point, points, at);
    if (!frame.isLargeA) moveAlong(point, point, separation.normal, -points[at + SEPARATION]);
    store(points, at, frame.exportPoint(point, point));
  }
}
