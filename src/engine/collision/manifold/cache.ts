// The manifold cache: reuses a manifold while its pair has barely moved, after Box3D's contact recycling. It is kept in
// A's axes and turned with A at each step, so its normal cannot go stale on a bed that tips.
import { rotate, unrotate } from '../../../fixed/pose.js';
import {
  conjugate,
  loadQuaternion,
  multiplyQuaternions,
  QUATERNION_ONE,
  Quaternion,
  relativeRotation,
  storeQuaternion,
} from '../../../fixed/quaternion.js';
import { shift, UNIT_ONE } from '../../../fixed/rounding.js';
import { crossUnit, dotUnit, load, set, store, subtract, taxicabLength, Vector } from '../../../fixed/vector.js';
import type { Engine } from '../../engine.js';
import { SPHERE } from '../../shapes/shape.js';
import type { CachedManifoldRow, PatchRow } from '../../tables.js';
import { CACHED_MANIFOLD, MAX_POINTS, PATCH } from '../../tables.js';
import type { ShapePair } from '../shape-pair.js';
import { type Manifold, POINT_WIDTH, SEPARATION } from './manifold.js';

// The most that a pair may have turned, as the sine of half the angle. A round shape rolls on a stale normal, so it
// gets less: 0.06° against 0.45°.
const MAX_TURN = QUATERNION_ONE / 256;
const MAX_TURN_OF_ROUND = QUATERNION_ONE / 2048;

/** The cosine of 29°. */
export const SAME_FACING_COSINE = UNIT_ONE - UNIT_ONE / 8;

const previousRotation = new Quaternion();
const normal = new Vector();
const tilt = new Vector();
const point = new Vector();
const previousPoint = new Vector();
const impulses = new Float64Array(MAX_POINTS);

/** A sphere's one point on a convex shape is quicker to find again than to keep. */
export function usesManifoldCache(pair: ShapePair): boolean {
  return pair.hasSurface || (pair.shapeA.type !== SPHERE && pair.shapeB.type !== SPHERE);
}

/** B's pose in A's frame, and how it differs from that in a cached manifold. */
export class PairDrift {
  readonly position = new Vector();
  readonly rotation = new Quaternion();
  readonly moved = new Vector();
  /** A small rotation: its axis times its angle, with 24 fractional bits. */
  readonly turned = new Vector();

  setPose({ poseA, poseB, offset }: ShapePair): this {
    unrotate(this.position, poseA.axes, offset);
    relativeRotation(this.rotation, poseA.rotation, poseB.rotation);
    return this;
  }

  /** Sets `moved` and `turned`, and returns the size of the vector part of the turn's quaternion. */
  measure({ cachedManifolds: { data } }: Engine, cached: CachedManifoldRow): number {
    subtract(this.moved, this.position, load(this.moved, data, cached + CACHED_MANIFOLD.position));
    conjugate(previousRotation, loadQuaternion(previousRotation, data, cached + CACHED_MANIFOLD.rotation));
    const { x, y, z, w } = multiplyQuaternions(previousRotation, this.rotation, previousRotation);
    // Twice the vector part is the angle; from 26 fractional bits to 24.
    const scale = w < 0 ? -0.5 : 0.5;
    set(this.turned, shift(x, scale), shift(y, scale), shift(z, scale));
    return Math.abs(x) + Math.abs(y) + Math.abs(z);
  }
}

/** Whether the pair is still near enough to where it was when a manifold was cached. It measures `drift`. */
export function isCacheValid(engine: Engine, cached: CachedManifoldRow, pair: ShapePair, drift: PairDrift): boolean {
  const { shapeA, shapeB, slop } = pair;
  if (pair.margin > engine.cachedManifolds.get(cached, CACHED_MANIFOLD.margin) + 2 * slop) return false;
  const maxTurn = shapeA.rollingRadius + shapeB.rollingRadius > 0 ? MAX_TURN_OF_ROUND : MAX_TURN;
  if (drift.measure(engine, cached) > maxTurn || taxicabLength(drift.moved) > slop) return false;
  return shift(taxicabLength(drift.turned) * shapeB.outerRadius, 1 / UNIT_ONE) <= 2 * slop;
}

/** Brings a valid cached manifold up to date, to first order in the pair's movement. */
export function loadCachedManifold(
  out: Manifold,
  { cachedManifolds: { data } }: Engine,
  cached: CachedManifoldRow,
  pair: ShapePair,
  { moved, turned }: PairDrift,
): void {
  const { axes } = pair.poseA;
  load(normal, data, cached + CACHED_MANIFOLD.normal);
  rotate(out.normal, axes, normal);
  // n · (moved + turned × p) = n · moved + p · (n × turned)
  const lift = dotUnit(moved, normal);
  crossUnit(tilt, normal, turned);
  out.count = 0;
  const end = cached + CACHED_MANIFOLD.points + (data[cached + CACHED_MANIFOLD.pointCount] | 0) * POINT_WIDTH;
  for (let at = cached + CACHED_MANIFOLD.points; at < end; at += POINT_WIDTH) {
    const separation = data[at + SEPARATION] + lift + dotUnit(load(point, data, at), tilt);
    out.add(rotate(point, axes, point), separation);
  }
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
  return dotUnit(rotate(normal, pair.poseA.axes, loadCachedNormal(normal, engine, patch)), manifold.normal) > cosine;
}

/** Replaces a patch's cached manifold, and hands each old point's warm-start impulse to the nearest new point. */
export function cacheManifold(
  engine: Engine,
  patch: PatchRow,
  manifold: Manifold,
  pair: ShapePair,
  { position, rotation }: PairDrift,
): void {
  const { patches, cachedManifolds } = engine;
  const cached = cachedManifoldOf(engine, patch);
  const data = cachedManifolds.edit(cached);
  const { axes } = pair.poseA;
  matchImpulses(patches.edit(patch), patch + PATCH.normalImpulses, data, cached, manifold, pair);
  store(data, cached + CACHED_MANIFOLD.position, position);
  storeQuaternion(data, cached + CACHED_MANIFOLD.rotation, rotation);
  data[cached + CACHED_MANIFOLD.margin] = pair.margin;
  store(data, cached + CACHED_MANIFOLD.normal, unrotate(normal, axes, manifold.normal));
  data[cached + CACHED_MANIFOLD.pointCount] = manifold.count;
  for (let index = 0; index < MAX_POINTS; index++) {
    const at = cached + CACHED_MANIFOLD.points + index * POINT_WIDTH;
    const isUsed = index < manifold.count;
    store(
      data,
      at,
      isUsed ? unrotate(point, axes, load(point, manifold.points, index * POINT_WIDTH)) : set(point, 0, 0, 0),
    );
    data[at + SEPARATION] = isUsed ? manifold.separation(index) : 0;
  }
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
    load(previousPoint, cacheData, cached + CACHED_MANIFOLD.points + previous * POINT_WIDTH);
    rotate(previousPoint, pair.poseA.axes, previousPoint);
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
