// Internal edges between pieces of scenery. Where two pieces lie flush, the edge between them is no edge, and a body can
// meet only their common face there. A pair cannot tell that by itself, so the scenery around it is probed with a small ball.

import { type Pose, unrotate } from '../../fixed/pose.js';
import { UNIT_ONE } from '../../fixed/rounding.js';
import {
  add,
  copy,
  dotUnit,
  isZero,
  load,
  moveAlong,
  negate,
  normalize,
  set,
  shiftBy,
  store,
  subtract,
  taxicabLength,
  Vector,
  vector,
  ZERO,
} from '../../fixed/vector.js';
import { multiplyDivide } from '../../fixed/wide.js';
import { IntList } from '../../state/arrays.js';
import { boundsMeet, loadPlacement, place } from '../bodies/placement.js';
import { SPECULATIVE_SLOPS } from '../constants.js';
import type { Engine } from '../engine.js';
import { AABB } from '../shapes/aabb.js';
import { BOX, Shape, SPHERE } from '../shapes/shape.js';
import { CONTACT, type ContactRow, GEOMETRY, type GeometryRow } from '../tables.js';
import { isSensorContact } from './contacts.js';
import { HALF_ROOT_TWO, SAME_COSINE } from './convex/feature.js';
import { collideShapes } from './dispatch.js';
import { type Manifold, newManifolds, POINT_WIDTH, SEPARATION } from './manifold/manifold.js';
import { grazeOf, ShapePair } from './shape-pair.js';

/** m: the smallest that a shape may have. */
const BALL_RADIUS = 512;
const BALL = new Shape(SPHERE, vector(BALL_RADIUS, 0, 0));

/** Each piece under a body probes the others, so more would cost their square. */
const MAX_PIECES = 64;
/** In place of a depth. */
const NOT_FLAT = -0x100_0000_0000;
const UNLIMITED = 0x100_0000_0000;

/** The geometries of scenery that a body may reach. */
const pieces = new IntList<GeometryRow>();
const probe = new ShapePair();
const probed = newManifolds();
const bounds = new AABB();
const point = new Vector();
const normal = new Vector();
const faceNormal = new Vector();
const probeNormal = new Vector();
const offset = new Vector();
const offsetOnRim = new Vector();
const toCenter = new Vector();

/**
 * If a manifold with scenery is on an internal edge, gives it the face's normal, and says so. It was found with B moved
 * by `move`.
 */
export function smoothSeam(engine: Engine, contact: ContactRow, pair: ShapePair, out: Manifold, move: Vector): boolean {
  // The blunt edges of a mesh or a height field are its own.
  if (pair.hasSurface && !pair.isNearSharpEdge) return false;
  const { data } = engine.geometries;
  const geometryA = engine.contacts.link(contact, CONTACT.geometryA);
  const geometryB = engine.contacts.link(contact, CONTACT.geometryB);
  const isOnA = data[geometryA + GEOMETRY.isScenery] !== 0;
  const scenery = isOnA ? geometryA : geometryB;
  // The point of the scenery that is nearest, where that was at the start of the tick, and the way from it to the body.
  add(offset, pair.offset, move);
  load(point, out.points, out.deepestIndex() * POINT_WIDTH);
  if (isOnA) moveAlong(point, add(point, point, offset), out.normal, -out.minSeparation());
  if (isFarFromEdges(isOnA ? pair.shapeA : pair.shapeB, isOnA ? pair.poseA : pair.poseB, pair.margin)) return false;
  subtract(toCenter, isOnA ? pair.offset : negate(toCenter, pair.offset), point);
  bounds.setEmpty().includePoint(add(point, point, load(normal, data, scenery + GEOMETRY.center)));
  // A fast body's point on a triangle's plane may lie past its edge, in the air.
  if (pair.hasSurface) bounds.grow(pair.margin);
  if (!listPieces(engine, geometryA + geometryB - scenery)) return false;
  const depth = depthUnderFace(engine, pair, isOnA ? out.normal : negate(normal, out.normal));
  if (depth === NOT_FLAT) {
    // A body's sag tilts its own face, which would brake it at each seam.
    if (!isOnA) negate(faceNormal, faceNormal);
    if (dotUnit(out.normal, faceNormal) >= SAME_COSINE) copy(out.normal, faceNormal);
    return false;
  }
  // Past its reach, a piece that turns would have a speed that no part of it has. A new normal shifts its point by the gap.
  const maxShift = data[scenery + GEOMETRY.swing] === 0 ? UNLIMITED : data[scenery + GEOMETRY.reach];
  if (Math.abs(out.minSeparation()) + Math.abs(depth) > maxShift) return false;
  if (!isOnA) out.swapSides(offset);
  turnToFace(out, isOnA ? pair.shapeB : pair.shapeA, (isOnA ? pair.poseB : pair.poseA).axes.y, depth, maxShift);
  if (!isOnA) out.swapSides(negate(offset, offset));
  return true;
}

/** A quick test of `point`, which is given from the centre of a box. It spares most contacts with a floor the rest. */
function isFarFromEdges({ type, halfExtents }: Shape, { axes }: Pose, margin: number): boolean {
  if (type !== BOX) return false;
  const { x, y, z } = unrotate(normal, axes, point);
  set(normal, halfExtents.x - Math.abs(x), halfExtents.y - Math.abs(y), halfExtents.z - Math.abs(z));
  return Math.min(normal.x + normal.y, normal.y + normal.z, normal.z + normal.x) > 2 * margin;
}

/** For a manifold whose points are on the body. A round one meets a plane at its lowest point, however it spins. */
function turnToFace(
  out: Manifold,
  { radius, rollingRadius }: Shape,
  axis: Vector,
  depth: number,
  maxShift: number,
): void {
  const cosine = dotUnit(out.normal, faceNormal);
  let isRound = rollingRadius > 0;
  copy(offsetOnRim, ZERO);
  for (let side = -1; side <= 1; side += 2) {
    copy(normal, side > 0 ? out.normal : faceNormal);
    // A cylinder that is nearer to upright meets it with its cap, which is not round.
    const along = dotUnit(normal, axis);
    if (radius === 0)
      isRound &&= Math.abs(along) <= HALF_ROOT_TWO && normalize(normal, moveAlong(normal, normal, axis, -along));
    moveAlong(offsetOnRim, offsetOnRim, normal, side * rollingRadius);
  }
  copy(out.normal, faceNormal);
  if (!isRound || taxicabLength(offsetOnRim) > maxShift) copy(offsetOnRim, ZERO);
  const rise = dotUnit(offsetOnRim, faceNormal) - depth;
  for (let at = 0; at < out.count * POINT_WIDTH; at += POINT_WIDTH) {
    store(out.points, at, add(point, load(point, out.points, at), offsetOnRim));
    out.points[at + SEPARATION] = multiplyDivide(out.points[at + SEPARATION], cosine, UNIT_ONE) + rise;
  }
}

/** Fills `pieces`, and says whether more than one may be at `bounds`. */
function listPieces(engine: Engine, moving: GeometryRow): boolean {
  const { contacts, contactsOfGeometry } = engine;
  const { data } = engine.geometries;
  let nearCount = 0;
  pieces.length = 0;
  for (let entry = contactsOfGeometry.first(moving); entry !== 0; entry = contactsOfGeometry.next(entry)) {
    const contact = contactsOfGeometry.rowOf(entry);
    const other = contacts.link(contact, CONTACT.geometryA) + contacts.link(contact, CONTACT.geometryB) - moving;
    place(engine, other);
    if (data[other + GEOMETRY.isScenery] === 0 || isSensorContact(engine, contact)) continue;
    // Which other contacts there are depends on the padding of bounds, and no result may.
    if (!boundsMeet(data, other, moving)) continue;
    if (pieces.length === MAX_PIECES) return false;
    pieces.push(other);
    if (bounds.overlaps(data, other + GEOMETRY.sweptBounds)) nearCount++;
  }
  return nearCount > 1;
}

/**
 * How far `point` lies under the face that is nearest half way to the body's centre, whose normal is left in `faceNormal`.
 * NOT_FLAT if that is `outward` already, or if the scenery leaves that plane at the point or on either side of it.
 */
function depthUnderFace(engine: Engine, pair: ShapePair, outward: Vector): number {
  const { position } = probe.poseB;
  const graze = grazeOf(pair);
  add(position, point, shiftBy(toCenter, toCenter, -1));
  const clearance = distanceToScenery(engine, pair, taxicabLength(toCenter));
  const depth = dotUnit(toCenter, copy(faceNormal, probeNormal)) - clearance;
  const cosine = dotUnit(outward, faceNormal);
  // The probe may find no face, if the scenery has turned away since the tick began.
  if (clearance <= 0 || isZero(faceNormal) || cosine >= SAME_COSINE) return NOT_FLAT;
  // A point over the face that is not in the air is on an obstacle.
  copy(position, point);
  if (depth < -graze && distanceToScenery(engine, pair, -depth) < -depth - graze) return NOT_FLAT;
  if (!normalize(normal, moveAlong(normal, outward, faceNormal, -cosine))) return NOT_FLAT;
  const height = SPECULATIVE_SLOPS * pair.slop;
  moveAlong(point, point, faceNormal, depth + height);
  for (let side = -1; side <= 1; side++) {
    moveAlong(position, point, normal, side * (height - pair.slop));
    if (Math.abs(distanceToScenery(engine, pair, 2 * height) - height) > graze) return NOT_FLAT;
  }
  return depth;
}

/** From the probe's centre, up to `max`. Sets `probeNormal`. */
function distanceToScenery({ geometries }: Engine, { slop }: ShapePair, max: number): number {
  let distance = max;
  let nearestId = 0;
  copy(probeNormal, ZERO);
  bounds.setEmpty().includePoint(probe.poseB.position).grow(max);
  for (let index = 0; index < pieces.length; index++) {
    const piece = pieces.items[index];
    const id = geometries.get(piece, GEOMETRY.id);
    if (!bounds.overlaps(geometries.data, piece + GEOMETRY.sweptBounds)) continue;
    loadPlacement(probe.poseA, geometries.data, piece);
    probe.set(geometries.attachment(piece), BALL);
    probe.margin = max;
    probe.slop = slop;
    for (let at = collideShapes(probed, probe) - 1; at >= 0; at--) {
      const found = probed[at].minSeparation() + BALL_RADIUS;
      // The order of the pieces is not part of the state.
      if (found > distance || (found === distance && id >= nearestId)) continue;
      distance = found;
      nearestId = id;
      copy(probeNormal, probed[at].normal);
    }
  }
  return distance;
}
