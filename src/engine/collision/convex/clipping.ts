// Contact points by clipping: the incident feature is cut down to the reference feature, as seen along the normal. Each
// corner that is left is a point, and its gap is measured along the normal. So the least gap is the distance of the
// shapes, whichever features are chosen, and no depth jumps when the choice changes.
import { roundUnit, UNIT_ONE } from '../../../fixed/rounding.js';
import {
  add,
  copy,
  crossShort,
  crossUnit,
  dotUnit,
  largestComponent,
  length,
  load,
  moveAlong,
  negate,
  normalize,
  scaleByRatio,
  subtract,
  taxicabLength,
  Vector,
} from '../../../fixed/vector.js';
import { multiplyDivide } from '../../../fixed/wide.js';
import { NARROW_RADIUS } from '../../shapes/support.js';
import { type Manifold, POINT_WIDTH } from '../manifold/manifold.js';
import type { Polygon } from '../manifold/polygon.js';
import type { ShapePair } from '../shape-pair.js';
import type { ConvexFrame } from './convex-frame.js';
import type { FeaturePair } from './feature.js';
import { type Feature, LEVEL_SINE, SAME_COSINE } from './feature.js';
import { rescale } from './predicates.js';

/** A face that is steeper than this to the normal is no reference to measure gaps from. */
const MIN_COSINE = UNIT_ONE / 4;
/** Lines within about 7° of each other touch at both ends of the stretch that they share. */
const PARALLEL_SINE = UNIT_ONE / 8;
/** A point that only rounding puts outside a face stays. */
const SIDE_SLACK = 4;
const MAX_RIM_CUTS = 32;

const backward = new Vector();
const start = new Vector();
const along = new Vector();
const outward = new Vector();
const point = new Vector();
const radial = new Vector();
const other = new Vector();

/** Adds points on the small shape, in the frame's coordinates. The features must have been chosen for this normal. */
export function clipFeatures(
  out: Manifold,
  frame: ConvexFrame,
  features: FeaturePair,
  pair: ShapePair,
  normal: Vector,
): void {
  const { large, small } = frame;
  features.large.load(large, normal);
  features.small.load(small, negate(backward, normal));
  const hasLine = features.large.outline.count === 2 || features.small.outline.count === 2;
  const cosine = Math.max(features.large.cosine, features.small.cosine);
  if (cosine >= MIN_COSINE) {
    if (isLargeTheReference(frame, features)) clipToFace(out, pair, features, true, normal);
    else clipToFace(out, pair, features, false, backward);
  }
  if (cosine >= SAME_COSINE || (cosine >= MIN_COSINE && !hasLine)) return;
  // No face carries the contact squarely, so two lines may.
  if (features.large.edge >= 0) features.large.loadEdge(large);
  else features.large.load(large, normal);
  if (features.small.edge >= 0) features.small.loadEdge(small);
  else features.small.load(small, backward);
  if (features.large.outline.count === 2 && features.small.outline.count === 2)
    clipToLine(out, pair, features, normal, small.shape.rollingRadius);
}

/** Of two features that both lie fairly flat, the wider is the reference: its corners may be kilometres away. */
function isLargeTheReference({ small }: ConvexFrame, features: FeaturePair): boolean {
  if (Math.min(features.large.cosine, features.small.cosine) < UNIT_ONE / 2)
    return features.large.cosine >= features.small.cosine;
  return (
    features.large.capRadius === 0 || features.large.capRadius >= (features.small.capRadius || small.shape.outerRadius)
  );
}

/** `up` is the normal, turned to point out of the reference. */
export function clipToFace(
  out: Manifold,
  pair: ShapePair,
  features: FeaturePair,
  isLargeReference: boolean,
  up: Vector,
): void {
  const reference = isLargeReference ? features.large : features.small;
  const { outline } = isLargeReference ? features.small : features.large;
  if (reference.capRadius > 0) clipToRim(outline, reference, up, pair);
  else clipToSides(outline, reference.outline, up);
  for (let at = 0; at < 3 * outline.count; at += 3) {
    const gap = gapOver(reference, load(point, outline.corners, at));
    if (gap > pair.margin) continue;
    if (!isLargeReference) moveAlong(point, point, up, -gap);
    addIfNew(out, point, gap, 2 * SIDE_SLACK);
  }
}

function gapOver({ normal, level, cosine }: Feature, position: Vector): number {
  const height = dotUnit(position, normal) - level;
  return cosine >= SAME_COSINE ? height : multiplyDivide(height, UNIT_ONE, cosine);
}

/** Sets `start` to a corner of a face, and `outward` across the side that begins there, between 1/4 and 1 long. */
function loadSide({ corners, count }: Polygon, index: number, up: Vector): void {
  load(start, corners, 3 * index);
  const next = index + 1 === count ? 0 : 3 * index + 3;
  along.x = corners[next] - start.x;
  along.y = corners[next + 1] - start.y;
  along.z = corners[next + 2] - start.z;
  crossShort(outward, rescale(along, along, 23), up);
}

function clipToSides(outline: Polygon, face: Polygon, up: Vector): void {
  for (let index = 0; index < face.count && outline.count > 0; index++) {
    loadSide(face, index, up);
    outline.clip(outward, 1 + roundUnit(taxicabLength(start)), start);
  }
}

/** Whether a point lies over a face, at least `inset` from each of its sides. */
export function liesOver(face: Feature, position: Vector, inset: number): boolean {
  for (let index = 0; index < face.outline.count; index++) {
    loadSide(face.outline, index, face.normal);
    if (dotUnit(subtract(start, start, position), outward) < inset) return false;
  }
  return true;
}

/** Cuts along the tangent under the corner that is farthest out, until all are over the cap or within 1% of it. */
function clipToRim(outline: Polygon, cap: Feature, up: Vector, { shapeA, shapeB }: ShapePair): void {
  const slack = SIDE_SLACK + (Math.min(cap.capRadius, shapeA.outerRadius, shapeB.outerRadius, NARROW_RADIUS) >> 7);
  for (let cuts = 0; cuts < MAX_RIM_CUTS; cuts++) {
    let farthest = 0;
    for (let at = 0; at < 3 * outline.count; at += 3) {
      moveAlong(point, load(point, outline.corners, at), up, -gapOver(cap, point));
      const distance = length(subtract(point, point, cap.capCenter));
      if (distance <= farthest) continue;
      farthest = distance;
      copy(radial, point);
    }
    if (farthest <= cap.capRadius + slack) return;
    add(start, cap.capCenter, scaleByRatio(start, radial, cap.capRadius, farthest));
    crossUnit(outward, crossUnit(along, rescale(radial, radial, 24), cap.normal), up);
    outline.clip(negate(outward, outward), SIDE_SLACK, start);
  }
}

function clipToLine(
  out: Manifold,
  { shapeA, shapeB, margin, slop }: ShapePair,
  features: FeaturePair,
  normal: Vector,
  smallRadius: number,
): void {
  const { outline } = features.small;
  const { corners } = features.large.outline;
  load(start, corners, 0);
  subtract(other, load(other, outline.corners, 3), load(point, outline.corners, 0));
  if (!normalize(along, subtract(along, load(along, corners, 3), start)) || !normalize(other, other)) return;
  // Where the shapes are nearest at the ends of both lines, they share no stretch.
  if (Math.min(Math.abs(dotUnit(along, normal)), Math.abs(dotUnit(other, normal))) > LEVEL_SINE) return;
  if (length(crossUnit(other, other, along)) > PARALLEL_SINE) return;
  outline.clip(along, 0, load(point, corners, 3));
  outline.clip(negate(outward, along), 0, start);
  const radii = shapeA.rollingRadius + shapeB.rollingRadius;
  for (let at = 0; at < 3 * outline.count; at += 3) {
    subtract(other, load(point, outline.corners, at), start);
    moveAlong(other, other, along, -dotUnit(other, along));
    const height = dotUnit(other, normal);
    const aside = length(moveAlong(other, other, normal, -height));
    if (4 * aside > Math.max(radii, slop)) continue;
    // A round side falls away from its line by aside² ÷ 2r.
    const fall = radii > 0 ? multiplyDivide(aside, aside, 2 * radii) : aside;
    if (height + fall > margin) continue;
    // The sides are nearest between their lines, and nearer to that of the sharper one.
    if (radii > 0)
      subtract(point, point, scaleByRatio(other, moveAlong(other, other, normal, -fall), smallRadius, radii));
    addIfNew(out, point, height + fall, slop);
  }
}

function addIfNew(out: Manifold, position: Vector, gap: number, spacing: number): void {
  for (let at = 0; at < out.count * POINT_WIDTH; at += POINT_WIDTH) {
    if (largestComponent(subtract(other, load(other, out.points, at), position)) <= spacing) return;
  }
  out.add(position, gap);
}
