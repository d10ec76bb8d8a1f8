// The manifold cache: reuses a manifold while its pair has barely moved, after Box3D's contact recycling. It is kept in
// A's axes and turned with A at each step, so its normal cannot go stale on a bed that tips.

import { anyLane } from '../../../fixed/lanes.js';
import { Axes, loadAxes, rotate, rotateShort, unrotate, unrotateShort } from '../../../fixed/pose.js';
import {
  halfTurnBetween,
  loadQuaternion,
  QUATERNION_ONE,
  Quaternion,
  relativeRotation,
  storeQuaternion,
} from '../../../fixed/quaternion.js';
import { FIXED_ONE, shift, UNIT_ONE } from '../../../fixed/rounding.js';
import {
  clampTo,
  dotShort,
  load,
  negate,
  store,
  subtract,
  taxicabLength,
  Vector,
  vector,
  ZERO,
} from '../../../fixed/vector.js';
import { squareRoot } from '../../../fixed/wide.js';
import { SPECULATIVE_SLOPS } from '../../constants.js';
import type { Engine } from '../../engine.js';
import { PLANE_WIDTH } from '../../shapes/polytope.js';
import { HULL, type Shape, SPHERE } from '../../shapes/shape.js';
import type { CachedManifoldRow, GeometryRow, PatchRow } from '../../tables.js';
import { CACHED_MANIFOLD, GEOMETRY, MAX_POINTS, PATCH } from '../../tables.js';
import type { ShapePair } from '../shape-pair.js';
import { type Manifold, POINT_WIDTH, SEPARATION } from './manifold.js';
import { MANIFOLD } from './pool.js';

// The most that a pair may have turned, as the sine of half the angle. A round shape rolls on a stale normal, so it
// gets less: 0.06° against 0.45°. In a large island, whose contacts give way by millimetres as it is, both get 3.6°.
const MAX_TURN = QUATERNION_ONE / 256;
const MAX_TURN_OF_ROUND = QUATERNION_ONE / 2048;
const MAX_TURN_IN_LARGE_ISLAND = QUATERNION_ONE / 32;
/** The cosine of 5°, which is more than any of those. */
const BLUNT_COSINE = UNIT_ONE - UNIT_ONE / 256;
/** Twice the vector part of a small rotation is its angle: from 26 fractional bits to none. */
const TO_ANGLE = 2 / QUATERNION_ONE;
const POINTS_WIDTH = MAX_POINTS * POINT_WIDTH;
/** 256 m. Only a manifold that is recalled after a jump can have drifted further. */
const MAX_DRIFT = vector(0x1000_0000, 0x1000_0000, 0x1000_0000);
const FARTHEST = 0x4_0000_0000_0000;
const MAX_SQUARE = 0x10_0000_0000_0000;
/** The cosine of 29°. */
export const SAME_FACING_COSINE = UNIT_ONE - UNIT_ONE / 8;

/** A's axes, and how far B has moved and turned in them since its manifolds were cached. `measureDrift` sets these. */
const axes = new Axes();
const moved = new Vector();
const turned = new Vector();

const rotation = new Quaternion();
const otherRotation = new Quaternion();
const normal = new Vector();
const tilt = new Vector();
const point = new Vector();
const previousPoint = new Vector();
const impulses = new Float64Array(MAX_POINTS);

/** A sphere's one point on a convex shape is quicker to find again than to keep. */
export function usesManifoldCache(pair: ShapePair): boolean {
  return pair.hasSurface || (pair.shapeA.type !== SPHERE && pair.shapeB.type !== SPHERE);
}

/** For two placed geometries, `offset` apart. */
export function measureDrift(
  { geometries: { data }, cachedManifolds: { data: cache } }: Engine,
  cached: CachedManifoldRow,
  geometryA: GeometryRow,
  geometryB: GeometryRow,
  offset: Vector,
): void {
  unrotate(moved, loadAxes(axes, data, geometryA + GEOMETRY.axes), offset);
  subtract(moved, moved, load(point, cache, cached + CACHED_MANIFOLD.position));
  loadQuaternion(rotation, data, geometryA + GEOMETRY.worldRotation);
  relativeRotation(rotation, rotation, loadQuaternion(otherRotation, data, geometryB + GEOMETRY.worldRotation));
  halfTurnBetween(turned, loadQuaternion(otherRotation, cache, cached + CACHED_MANIFOLD.rotation), rotation);
}

/** Its length; or its taxicab length, if that is past any limit. */
function sizeOfDrift(drift: Vector): number {
  const { x, y, z } = drift;
  const square = x * x + y * y + z * z;
  const size = squareRoot(Math.min(square, MAX_SQUARE));
  return square < MAX_SQUARE ? size : taxicabLength(drift);
}

/** Whether a pair, of which only the motion need be set, is still near enough to where it was when it was cached. */
export function isCacheValid(
  engine: Engine,
  cached: CachedManifoldRow,
  geometryA: GeometryRow,
  geometryB: GeometryRow,
  pair: ShapePair,
): boolean {
  measureDrift(engine, cached, geometryA, geometryB, pair.offset);
  const { data } = engine.geometries;
  const { data: cache } = engine.cachedManifolds;
  const { slop, isInLargeIsland } = pair;
  const turn = Math.min(sizeOfDrift(turned), 2 * MAX_TURN_IN_LARGE_ISLAND);
  const shifted = sizeOfDrift(moved);
  const swung = shift(turn * data[geometryB + GEOMETRY.outerRadius], TO_ANGLE);
  const travel = sizeOfDrift(pair.travel);
  const rolls = data[geometryA + GEOMETRY.rollingRadius] + data[geometryB + GEOMETRY.rollingRadius] > 0;
  const maxTurnAlone = rolls ? MAX_TURN_OF_ROUND : MAX_TURN;
  const surfaceCount = data[geometryA + GEOMETRY.isSurface] + data[geometryB + GEOMETRY.isSurface];
  pair.unseen = shift(turn * cache[cached + CACHED_MANIFOLD.unseenRadius], TO_ANGLE);
  // What was out of the margin then must still be out of reach.
  const room = cache[cached + CACHED_MANIFOLD.margin] - travel - pair.swings;
  const excessIfEmpty = Math.max(turn - MAX_TURN_IN_LARGE_ISLAND, shifted + swung + slop - room);
  const excess = Math.max(
    turn - (isInLargeIsland ? MAX_TURN_IN_LARGE_ISLAND : maxTurnAlone),
    Math.min(pair.unseen - slop, turn - MAX_TURN),
    shifted - (isInLargeIsland ? SPECULATIVE_SLOPS : 1) * slop,
    swung - (isInLargeIsland ? SPECULATIVE_SLOPS : 2) * slop,
    2 * slop - room,
    // Which triangles a fast body meets depends on its heading too.
    (travel - SPECULATIVE_SLOPS * slop) * surfaceCount,
  );
  return (cache[cached + CACHED_MANIFOLD.pointCount] === 0 ? excessIfEmpty : excess) <= 0;
}

/**
 * Writes a cached manifold to a MANIFOLD record, brought up to date to first order in the drift that was last measured.
 * It counts no point after the last that `pair` can reach. Sets `worldNormal`, and returns the least separation.
 */
export function writeCachedManifold(
  out: Float64Array,
  at: number,
  worldNormal: Vector,
  cache: Float64Array,
  cached: CachedManifoldRow,
  pair: ShapePair,
): number {
  const { x, y, z } = load(normal, cache, cached + CACHED_MANIFOLD.normal);
  const pointCount = cache[cached + CACHED_MANIFOLD.pointCount];
  // n · (moved + turned × p) = n · moved + p · (n × turned)
  const lift = dotShort(clampTo(point, moved, MAX_DRIFT), normal);
  tilt.x = shift(y * turned.z - z * turned.y, TO_ANGLE);
  tilt.y = shift(z * turned.x - x * turned.z, TO_ANGLE);
  tilt.z = shift(x * turned.y - y * turned.x, TO_ANGLE);
  store(out, at + MANIFOLD.normal, rotateShort(worldNormal, axes, normal));
  // A point's place rides in the low bits of its separation, so that finding the deepest takes no branch.
  let deepest = FARTHEST;
  let lastReached = 0;
  for (let place = 0; anyLane(place < pointCount * POINT_WIDTH); place += POINT_WIDTH) {
    const from = cached + place + CACHED_MANIFOLD.points;
    const to = at + place + MANIFOLD.points;
    const separation = cache[from + SEPARATION] + lift + dotShort(load(point, cache, from), tilt);
    store(out, to, rotateShort(point, axes, point));
    out[to + SEPARATION] = separation;
    const isUsed = place < pointCount * POINT_WIDTH;
    const staysApart = pair.staysApart(separation);
    deepest = Math.min(deepest, isUsed ? separation * POINTS_WIDTH + place : FARTHEST);
    lastReached = isUsed && !staysApart ? place : lastReached;
  }
  const separation = Math.floor(deepest * (1 / POINTS_WIDTH));
  const deepestPlace = deepest - separation * POINTS_WIDTH;
  out[at + MANIFOLD.deepestPoint] = MANIFOLD.points + deepestPlace;
  out[at + MANIFOLD.pointCount] = Math.max(lastReached, deepestPlace) * (1 / POINT_WIDTH) + 1;
  return separation;
}

/** A patch's cached manifold, which is made if it has none. */
export function cachedManifoldOf({ patches, cachedManifolds }: Engine, patch: PatchRow): CachedManifoldRow {
  if (patches.link(patch, PATCH.cachedManifold) !== 0) return patches.link(patch, PATCH.cachedManifold);
  const cached = cachedManifolds.add(patches.get(patch, PATCH.lowerId));
  cachedManifolds.data[cached + CACHED_MANIFOLD.higherId] = patches.get(patch, PATCH.higherId);
  cachedManifolds.data[cached + CACHED_MANIFOLD.index] = patches.get(patch, PATCH.index);
  patches.set(patch, PATCH.cachedManifold, cached);
  return cached;
}

/** The way that a patch last faced, in A's axes; zero if it has no cached manifold. */
export function loadCachedNormal(out: Vector, { patches, cachedManifolds }: Engine, patch: PatchRow): Vector {
  return load(out, cachedManifolds.data, patches.link(patch, PATCH.cachedManifold) + CACHED_MANIFOLD.normal);
}

/** Whether a manifold faces the way that a patch last did, to within an angle that is given by its cosine. */
export function facesAsBefore(
  engine: Engine,
  patch: PatchRow,
  manifold: Manifold,
  pair: ShapePair,
  cosine: number,
): boolean {
  return dotShort(rotate(normal, pair.poseA.axes, loadCachedNormal(normal, engine, patch)), manifold.normal) > cosine;
}

/** Replaces a patch's cached manifold, and hands each old point's warm-start impulse to the nearest new point. */
export function cacheManifold(engine: Engine, patch: PatchRow, manifold: Manifold, pair: ShapePair): void {
  const { patches, cachedManifolds } = engine;
  const cached = cachedManifoldOf(engine, patch);
  const data = cachedManifolds.edit(cached);
  const { axes } = pair.poseA;
  matchImpulses(patches.edit(patch), patch + PATCH.normalImpulses, data, cached, manifold, pair);
  store(data, cached + CACHED_MANIFOLD.position, unrotate(point, axes, pair.offset));
  storeQuaternion(
    data,
    cached + CACHED_MANIFOLD.rotation,
    relativeRotation(rotation, pair.poseA.rotation, pair.poseB.rotation),
  );
  data[cached + CACHED_MANIFOLD.margin] = pair.margin;
  store(data, cached + CACHED_MANIFOLD.normal, unrotate(normal, axes, manifold.normal));
  // The points that a manifold on a mesh has left out are not in one plane with the rest.
  const isReduced = pair.hasSurface && manifold.isReduced;
  const unseenRadius = Math.max(
    isReduced ? Math.min(pair.shapeA.outerRadius, pair.shapeB.outerRadius) : 0,
    bluntRadiusOf(pair.shapeA, normal),
    bluntRadiusOf(pair.shapeB, negate(normal, unrotateShort(normal, pair.poseB.axes, manifold.normal))),
  );
  data[cached + CACHED_MANIFOLD.unseenRadius] = Math.min(unseenRadius, FIXED_ONE);
  data[cached + CACHED_MANIFOLD.pointCount] = manifold.count;
  for (let place = 0; place < POINTS_WIDTH; place += POINT_WIDTH) {
    const at = cached + place + CACHED_MANIFOLD.points;
    const isUsed = place < manifold.count * POINT_WIDTH;
    store(data, at, isUsed ? unrotate(point, axes, load(point, manifold.points, place)) : ZERO);
    data[at + SEPARATION] = isUsed ? manifold.points[place + SEPARATION] : 0;
  }
}

/**
 * A manifold holds the corners of one face. If a hull has another that is nearly as square to the normal, which is given in
 * its axes, that one's corners may sink unseen. Gives its radius then, and otherwise 0.
 */
function bluntRadiusOf(shape: Shape, { x, y, z }: Vector): number {
  if (shape.type !== HULL) return 0;
  const { planes } = shape.polytope;
  let count = 0;
  for (let at = 0; at < planes.length; at += PLANE_WIDTH)
    if (planes[at] * x + planes[at + 1] * y + planes[at + 2] * z > BLUNT_COSINE * UNIT_ONE) count++;
  return count > 1 ? shape.outerRadius : 0;
}

function matchImpulses(
  patchData: Float64Array,
  impulsesAt: number,
  cacheData: Float64Array,
  cached: CachedManifoldRow,
  manifold: Manifold,
  pair: ShapePair,
): void {
  for (let index = 0; index < MAX_POINTS; index++) impulses[index] = 0;
  for (let previous = 0; previous < MAX_POINTS; previous++) {
    if (patchData[impulsesAt + previous] === 0) continue;
    rotate(
      previousPoint,
      pair.poseA.axes,
      load(previousPoint, cacheData, cached + CACHED_MANIFOLD.points + previous * POINT_WIDTH),
    );
    let nearest = 0;
    let nearestDistance = 0;
    for (let index = 0; index < manifold.count; index++) {
      const distance = taxicabLength(subtract(point, load(point, manifold.points, index * POINT_WIDTH), previousPoint));
      if (index > 0 && distance >= nearestDistance) continue;
      nearest = index;
      nearestDistance = distance;
    }
    impulses[nearest] += patchData[impulsesAt + previous];
  }
  for (let index = 0; index < MAX_POINTS; index++) patchData[impulsesAt + index] = impulses[index];
}
