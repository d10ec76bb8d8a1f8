// Two polytopes mostly meet by the features that they met by a tick ago. The normal of that time points these out.
import { UNIT_ONE } from '../../fixed/rounding.js';
import { copy, crossUnit, dotUnit, load, negate, normalize, taxicabLength, Vector } from '../../fixed/vector.js';
import { largeFeature, smallFeature } from './convex/clipping.js';
import type { Approach } from './convex/closest-points.js';
import type { ConvexFrame } from './convex/convex-frame.js';

/** Edges that are more nearly parallel than this are left to the full search. */
const MIN_SINE = UNIT_ONE / 16;

const backward = new Vector();
const axis = new Vector();
const otherEdge = new Vector();
const point = new Vector();

/**
 * Sets `out` to an axis of the faces or the edges that lie toward `previous`, and the gap along it. That is never more
 * than the shapes' distance, but only points of contact can show that it is no less.
 */
export function followPreviousAxis(out: Approach, { large, small }: ConvexFrame, previous: Vector): void {
  large.faceNormal(out.normal, largeFeature.chooseFace(large, previous));
  negate(axis, small.faceNormal(axis, smallFeature.chooseFace(small, negate(backward, previous))));
  takeIfNearer(out, previous);
  if (largeFeature.edge >= 0 && smallFeature.edge >= 0) {
    load(axis, large.shape.polytope.edgeDirections, 3 * largeFeature.edge);
    small.fromOwnAxes(otherEdge, load(otherEdge, small.shape.polytope.edgeDirections, 3 * smallFeature.edge));
    if (taxicabLength(crossUnit(axis, axis, otherEdge)) > MIN_SINE) {
      normalize(axis, dotUnit(axis, previous) < 0 ? negate(axis, axis) : axis);
      takeIfNearer(out, previous);
    }
  }
  out.distance = dotUnit(small.support(point, negate(backward, out.normal), 1), out.normal);
  out.distance -= dotUnit(large.support(point, out.normal, 1), out.normal);
}

function takeIfNearer(out: Approach, previous: Vector): void {
  if (dotUnit(axis, previous) > dotUnit(out.normal, previous)) copy(out.normal, axis);
}
