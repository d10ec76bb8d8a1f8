// Reuses a manifold while its pair has barely moved, after Box3D's contact recycling. A footprint is kept in A's axes
// and turned with A at each step, so its normal cannot go stale on a bed that tips.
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
import { FOOTPRINT, MAX_POINTS, PATCH } from '../../tables.js';
import type { ShapePair } from '../shape-pair.js';
import { type Manifold, POINT_WIDTH, SEPARATION } from './manifold.js';

// The most that a pair may have turned, as the sine of half the angle. A round shape rolls on a stale normal, so it
// gets less: 0.06° against 0.45°.
const MAX_TURN = QUATERNION_ONE / 256;
const MAX_TURN_OF_ROUND = QUATERNION_ONE / 2048;

/** The cosine of 29°. */
export const SAME_FACING = UNIT_ONE - UNIT_ONE / 8;

const position = new Vector();
const rotation = new Quaternion();
const previousRotation = new Quaternion();
const moved = new Vector();
const turned = new Vector();
const normal = new Vector();
const tilt = new Vector();
const point = new Vector();
const previousPoint = new Vector();
const impulses = new Float64Array(MAX_POINTS);

/** A sphere's one point on a convex shape is quicker to find again than to keep. */
export function keepsFootprints(pair: ShapePair): boolean {
  return pair.hasSurface || (pair.shapeA.type !== SPHERE && pair.shapeB.type !== SPHERE);
}

/** Works out B's pose in A's frame, for the functions below. */
export function measurePair({ poseA, poseB, offset }: ShapePair): void {
  unrotate(position, poseA.axes, offset);
  relativeRotation(rotation, poseA.rotation, poseB.rotation);
}

/** Works out how the pair has moved and turned since a footprint was taken. Returns the size of the turn's vector part. */
export function measureDrift({ footprints: { data } }: Engine, footprint: number): number {
  subtract(moved, position, load(moved, data, footprint + FOOTPRINT.position));
  conjugate(previousRotation, loadQuaternion(previousRotation, data, footprint + FOOTPRINT.rotation));
  const { x, y, z, w } = multiplyQuaternions(previousRotation, rotation, previousRotation);
  // Twice the vector part is the angle; from 26 fractional bits to 24.
  const scale = w < 0 ? -0.5 : 0.5;
  set(turned, shift(x, scale), shift(y, scale), shift(z, scale));
  return Math.abs(x) + Math.abs(y) + Math.abs(z);
}

/** Whether the pair is still near enough to where it was when a footprint was taken. */
export function footprintFits(engine: Engine, footprint: number, pair: ShapePair): boolean {
  const { shapeA, shapeB, slop } = pair;
  if (pair.margin > engine.footprints.get(footprint, FOOTPRINT.margin) + 2 * slop) return false;
  const mostTurn = shapeA.rollingRadius + shapeB.rollingRadius > 0 ? MAX_TURN_OF_ROUND : MAX_TURN;
  if (measureDrift(engine, footprint) > mostTurn || taxicabLength(moved) > slop) return false;
  return shift(taxicabLength(turned) * shapeB.outerRadius, 1 / UNIT_ONE) <= 2 * slop;
}

/** Brings a footprint that fits up to date, to first order in the pair's movement. */
export function reuseFootprint(
  out: Manifold,
  { footprints: { data } }: Engine,
  footprint: number,
  pair: ShapePair,
): void {
  const { axes } = pair.poseA;
  load(normal, data, footprint + FOOTPRINT.normal);
  rotate(out.normal, axes, normal);
  // n · (moved + turned × p) = n · moved + p · (n × turned)
  const lift = dotUnit(moved, normal);
  crossUnit(tilt, normal, turned);
  out.count = 0;
  const end = footprint + FOOTPRINT.points + (data[footprint + FOOTPRINT.pointCount] | 0) * POINT_WIDTH;
  for (let at = footprint + FOOTPRINT.points; at < end; at += POINT_WIDTH) {
    const separation = data[at + SEPARATION] + lift + dotUnit(load(point, data, at), tilt);
    out.add(rotate(point, axes, point), separation);
  }
}

/** A patch's footprint, which is made if it has none. */
export function cachedManifoldOf({ patches, footprints }: Engine, patch: number): number {
  if (patches.link(patch, PATCH.footprint) !== 0) return patches.link(patch, PATCH.footprint);
  const footprint = footprints.add(patches.get(patch, PATCH.lowerId));
  footprints.data[footprint + FOOTPRINT.higherId] = patches.get(patch, PATCH.higherId);
  footprints.data[footprint + FOOTPRINT.index] = patches.get(patch, PATCH.index);
  patches.set(patch, PATCH.footprint, footprint);
  return footprint;
}

/** The way that a patch last faced, in A's axes; zero if it has no footprint. */
export function loadPreviousNormal(out: Vector, { patches, footprints }: Engine, patch: number): Vector {
  return load(out, footprints.data, patches.link(patch, PATCH.footprint) + FOOTPRINT.normal);
}

/** Whether a manifold faces the way that a patch last did, to within an angle that is given by its cosine. */
export function facesAsBefore(
  engine: Engine,
  patch: number,
  manifold: Manifold,
  pair: ShapePair,
  cosine: number,
): boolean {
  return dotUnit(rotate(normal, pair.poseA.axes, loadPreviousNormal(normal, engine, patch)), manifold.normal) > cosine;
}

/** Replaces a patch's footprint, and hands each old point's impulse to the nearest new point. */
export function takeFootprint(engine: Engine, patch: number, manifold: Manifold, pair: ShapePair): void {
  const { patches, footprints } = engine;
  const footprint = cachedManifoldOf(engine, patch);
  const data = footprints.edit(footprint);
  const { axes } = pair.poseA;
  passImpulsesOn(patches.edit(patch), patch + PATCH.normalImpulses, data, footprint, manifold, pair);
  store(data, footprint + FOOTPRINT.position, position);
  storeQuaternion(data, footprint + FOOTPRINT.rotation, rotation);
  data[footprint + FOOTPRINT.margin] = pair.margin;
  store(data, footprint + FOOTPRINT.normal, unrotate(normal, axes, manifold.normal));
  data[footprint + FOOTPRINT.pointCount] = manifold.count;
  for (let index = 0; index < MAX_POINTS; index++) {
    const at = footprint + FOOTPRINT.points + index * POINT_WIDTH;
    const isUsed = index < manifold.count;
    store(
      data,
      at,
      isUsed ? unrotate(point, axes, load(point, manifold.points, index * POINT_WIDTH)) : set(point, 0, 0, 0),
    );
    data[at + SEPARATION] = isUsed ? manifold.separation(index) : 0;
  }
}

function passImpulsesOn(
  patchData: Float64Array,
  impulsesAt: number,
  footprintData: Float64Array,
  footprint: number,
  manifold: Manifold,
  pair: ShapePair,
): void {
  for (let index = 0; index < MAX_POINTS; index++) impulses[index] = 0;
  for (let previous = 0; previous < MAX_POINTS; previous++) {
    if (patchData[impulsesAt + previous] === 0) continue;
    load(previousPoint, footprintData, footprint + FOOTPRINT.points + previous * POINT_WIDTH);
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
