// How far a body's own geometries reach from a point. A static or kinematic body may have thousands, and gain or lose
// one at a time, so it keeps them in a max-heap by their reach from its centre. The heap is a randomized meldable one
// (Gambin and Malinowski, 1998): a change takes O(log n) expected steps, and its shape affects no result.
import { loadPose, Pose, transformPoint } from '../../fixed/pose.js';
import { length, load, subtract, Vector } from '../../fixed/vector.js';
import type { Engine } from '../engine.js';
import type { BodyRow, GeometryRow } from '../tables.js';
import { BODY, DYNAMIC, GEOMETRY } from '../tables.js';

const pose = new Pose();
const offset = new Vector();
const ownCenter = new Vector();

/** To the far side of a geometry's bounding sphere, from a point of its body's frame. */
function reachOfGeometry({ geometries }: Engine, geometry: GeometryRow, from: Vector): number {
  const { center, isOffCenter, outerRadius } = geometries.attachment(geometry);
  if (isOffCenter) transformPoint(offset, loadPose(pose, geometries.data, geometry + GEOMETRY.position), center);
  else load(offset, geometries.data, geometry + GEOMETRY.position);
  return length(subtract(offset, offset, from)) + outerRadius;
}

/** For a body that is not dynamic, `center` must be its own. */
export function ownReachOf(engine: Engine, body: BodyRow, center: Vector): number {
  const { bodies, geometries, geometriesOfBody: list } = engine;
  if (engine.typeOf(body) !== DYNAMIC) return geometries.get(bodies.link(body, BODY.farthestGeometry), GEOMETRY.reach);
  let reach = 0;
  for (let geometry = list.first(body); geometry !== 0; geometry = list.next(geometry))
    reach = Math.max(reach, reachOfGeometry(engine, geometry, center));
  return reach;
}

/** Joins two heaps under `parent`, and returns the top. The caller links the parent to it. */
function meld(engine: Engine, parent: GeometryRow, first: GeometryRow, second: GeometryRow): GeometryRow {
  const { geometries } = engine;
  // Row 0, the empty heap, has a reach of 0, which is less than any geometry's.
  const isFirstFarther = geometries.get(first, GEOMETRY.reach) > geometries.get(second, GEOMETRY.reach);
  const [top, other] = isFirstFarther ? [first, second] : [second, first];
  if (top !== 0) geometries.set(top, GEOMETRY.heapParent, parent);
  if (other === 0) return top;
  const coin = Math.imul(top ^ Math.imul(other, 0x9e3779b1), 0x85ebca6b) < 0;
  const side = coin ? GEOMETRY.heapLeft : GEOMETRY.heapRight;
  geometries.set(top, side, meld(engine, top, geometries.link(top, side), other));
  return top;
}

/** Enters a geometry in the heap of its static or kinematic body. */
export function rankGeometry(engine: Engine, geometry: GeometryRow): void {
  const { bodies, geometries } = engine;
  const body = engine.bodyOf(geometry);
  load(ownCenter, bodies.data, body + BODY.localCenterOfMass);
  geometries.set(geometry, GEOMETRY.reach, reachOfGeometry(engine, geometry, ownCenter));
  geometries.set(geometry, GEOMETRY.heapLeft, 0);
  geometries.set(geometry, GEOMETRY.heapRight, 0);
  bodies.set(body, BODY.farthestGeometry, meld(engine, 0, bodies.link(body, BODY.farthestGeometry), geometry));
}

export function unrankGeometry(engine: Engine, geometry: GeometryRow): void {
  const { bodies, geometries } = engine;
  const parent = geometries.link(geometry, GEOMETRY.heapParent);
  const left = geometries.link(geometry, GEOMETRY.heapLeft);
  const heir = meld(engine, parent, left, geometries.link(geometry, GEOMETRY.heapRight));
  if (parent === 0) bodies.set(engine.bodyOf(geometry), BODY.farthestGeometry, heir);
  else if (geometries.link(parent, GEOMETRY.heapLeft) === geometry) geometries.set(parent, GEOMETRY.heapLeft, heir);
  else geometries.set(parent, GEOMETRY.heapRight, heir);
}

/** Call this when a body's type or centre has changed. */
export function rankGeometries(engine: Engine, body: BodyRow): void {
  const list = engine.geometriesOfBody;
  engine.bodies.set(body, BODY.farthestGeometry, 0);
  if (engine.typeOf(body) === DYNAMIC) return;
  for (let geometry = list.first(body); geometry !== 0; geometry = list.next(geometry)) rankGeometry(engine, geometry);
}
