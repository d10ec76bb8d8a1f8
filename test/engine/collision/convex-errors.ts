// Each function gives the errors of one random case as shares of their bounds, so that under 1 passes.

import { SweepHit, sweepConvex } from '../../../src/engine/collision/continuous/time-of-impact.js';
import { ClosestPoints, closestPoints } from '../../../src/engine/collision/convex/closest-points.js';
import { collideConvex } from '../../../src/engine/collision/convex/collide-convex.js';
import { Manifold } from '../../../src/engine/collision/manifold/manifold.js';
import { CYLINDER } from '../../../src/engine/shapes/shape.js';
import { unrotate } from '../../../src/fixed/pose.js';
import {
  cross,
  dot,
  gapAlong,
  norm,
  plus,
  searchGap,
  solidsOf,
  times,
  toVector,
  triple,
  UNIT,
  unit,
} from './convex-reference.js';

/** 8 µm, and what the 24 bits of a rotation leave open over the two shapes: 5 µm for each 10 m that they reach. */
export function lengthBound({ shapeA, shapeB, offset }) {
  return 8 + (shapeA.outerRadius + shapeB.outerRadius + norm(triple(offset))) / 2 ** 21;
}

/** In a deep overlap with a round side many ways out are nearly as short, and one within 1/256 of the depth may be taken. */
const depthDoubt = ({ shapeA, shapeB }, distance) =>
  shapeA.rollingRadius + shapeB.rollingRadius > 0 ? Math.max(-distance, 0) / 256 : 0;

export function distanceErrors(pair, random) {
  const solids = solidsOf(pair);
  const found = closestPoints(new ClosestPoints(), pair);
  const bound = lengthBound(pair);
  const loose = bound + depthDoubt(pair, found.distance);
  const [span, normal] = [plus(triple(found.pointB), triple(found.pointA), -1), unit(triple(found.normal))];
  // A gap along the normal proves that the distance is no less, and a point in each shape that it is no more.
  return {
    unitNormal: Math.abs(norm(triple(found.normal)) - UNIT) / 8,
    gapAlongNormal: Math.abs(gapAlong(solids, normal) - found.distance) / loose,
    betterNormal: (searchGap(solids, random) - found.distance) / loose,
    spanAlong: Math.abs(dot(span, normal) - found.distance) / loose,
    // So the normal is within 0.5° of the line between the points of the cores.
    spanAside:
      (found.distance > 0 ? norm(cross(span, normal)) : 0) /
      (loose + (Math.abs(found.distance) + pair.shapeA.radius + pair.shapeB.radius) / 128),
    pointA: solids[0].excess(triple(found.pointA)) / loose,
    pointB: solids[1].excess(triple(found.pointB)) / loose,
  };
}

export function manifoldErrors(pair, _random, slack = 0) {
  const solids = solidsOf(pair);
  const { distance } = closestPoints(new ClosestPoints(), pair);
  const manifold = new Manifold();
  collideConvex(manifold, pair);
  const bound =
    slack +
    lengthBound(pair) +
    pair.slop / 128 +
    depthDoubt(pair, distance) +
    solids[0].roughness() +
    solids[1].roughness();
  if (manifold.count === 0) return { missed: (pair.margin - distance) / bound };
  const normal = unit(triple(manifold.normal));
  const points = Array.from({ length: manifold.count }, (_, at) => [...manifold.points.subarray(4 * at, 4 * at + 4)]);
  // Points beside the deepest may stand off a rim by 1/128 of the smaller shape, or off a round side by a share of their gap.
  const small = Math.min(pair.shapeA.outerRadius, pair.shapeB.outerRadius);
  const rimSlack = pair.shapeA.type === CYLINDER || pair.shapeB.type === CYLINDER ? small / 128 : 0;
  const offSurface = (solid, position, separation) =>
    solid.excess(position) / (bound + pair.slop / 4 + rimSlack + (separation - distance) / 2);
  return {
    count: manifold.count / 4.5,
    margin: Math.max(...points.map((point) => point[3] - pair.margin)) / bound,
    depth: Math.abs(manifold.minSeparation() - distance) / bound,
    gapAlongNormal: (distance - gapAlong(solids, normal)) / (bound + small / 128),
    onB: Math.max(...points.map((point) => offSurface(solids[1], point, point[3]))),
    onA: Math.max(...points.map((point) => offSurface(solids[0], plus(point, normal, -point[3]), point[3]))),
  };
}

/** A search that starts from a previous normal, near the true one or not, must find the same within a slop of overlap. */
export function warmManifoldErrors(pair, random) {
  const { normal, distance } = closestPoints(new ClosestPoints(), pair);
  const previous = unit(plus(unit(triple(normal)), random.direction(), random.pick([0, 0.001, 0.05, 3])));
  unrotate(pair.cachedAxis, pair.poseA.axes, toVector(times(previous, UNIT)));
  return manifoldErrors(pair, random, distance < 0 ? pair.slop : 0);
}

/** Sweeps B through about the pair's place, and compares with distances along the way, which are convex in it. */
export function sweepErrors(pair, random) {
  const size = Math.min(pair.shapeA.outerRadius, pair.shapeB.outerRadius);
  const gap = Math.round(random.pick([0, pair.slop, size / 4]));
  const travel = triple(
    toVector(times(random.pick([random.direction(), [1, 0, 0], [0, -1, 0]]), size * random.spread(0.1, 100))),
  );
  Object.assign(pair.offset, toVector(plus(triple(pair.offset), travel, -random.between(0, 1.2))));
  const offsetAt = (share) => plus(triple(pair.offset), travel, share);
  const distanceAt = (share) => closestPoints(new ClosestPoints(), pair, toVector(offsetAt(share))).distance;
  const hit = new SweepHit();
  const isHit = sweepConvex(hit, pair, toVector(travel), gap);
  const level = Math.min(gap, distanceAt(0));
  const bound = 2 * lengthBound(pair) + norm(travel) / 2 ** 20 + depthDoubt(pair, level);
  const end = isHit ? hit.fraction / UNIT : 1;
  let [low, high] = [0, end];
  for (let step = 0; step < 12; step++) {
    const [early, late] = [low + (high - low) * 0.4, low + (high - low) * 0.6];
    [low, high] = distanceAt(early) < distanceAt(late) ? [low, late] : [early, high];
  }
  const errors = {
    start: Math.abs(hit.startDistance - distanceAt(0)),
    passedThrough: (level - Math.min(distanceAt(low), distanceAt(end))) / bound,
  };
  if (!isHit) return errors;
  const solids = solidsOf(pair, offsetAt(end));
  const normal = unit(triple(hit.normal));
  return {
    ...errors,
    stoppedShort: (distanceAt(end) - level) / bound,
    leadsAway: dot(normal, travel) < 0 ? 0 : 2,
    gapAlongNormal: (level - gapAlong(solids, normal)) / (bound + size / 256),
    point: solids[0].excess(plus(triple(hit.point), solids[0].center)) / bound,
  };
}
