// The broad phase: finds the pairs of geometries whose AABBs have come to overlap. The BVHs only narrow the search:
// whether a pair is made depends on the state alone, and contacts are later taken in id order.
import { isKernel } from '../../../fixed/lanes.js';
import { copyPose, Pose, transformPoint } from '../../../fixed/pose.js';
import { load, negate, subtract, Vector } from '../../../fixed/vector.js';
import { IntList } from '../../../state/arrays.js';
import { loadPlacement, place, placeRoots } from '../../bodies/placement.js';
import { SPECULATIVE_SLOPS } from '../../constants.js';
import type { Engine } from '../../engine.js';
import { AABB, aabbsOverlap } from '../../shapes/aabb.js';
import type { BodyRow, GeometryRow } from '../../tables.js';
import { BODY, CONTACT, DYNAMIC, GEOMETRY, STATIC, WORLD, WORLD_ROW } from '../../tables.js';
import { endContact, pairUp } from '../contacts.js';
import { BATCH_SIZE, startsBatch } from '../prefetch.js';
import { fetchNodes, queryBVH, type Region } from './bvh.js';
import { CargoSweep, followCargo, followProxies, widenProxy } from './proxies.js';
import { OBBRegion, TerrainRegion } from './regions.js';

const followed = new IntList<GeometryRow>();
const nearby = new IntList<GeometryRow>();
const nearbyCargo = new IntList<GeometryRow>();
const facingCargo = new IntList<GeometryRow>();
const bounds = new AABB();
const obbRegion = new OBBRegion();
const terrainRegion = new TerrainRegion();
const carriedBounds = new AABB();
const ownCargo = new CargoSweep();
const otherCargo = new CargoSweep();
const axisAligned = new Pose();
const turned = new Pose();
const halfExtents = new Vector();
const travel = new Vector();

export function findPairs(engine: Engine): void {
  const awake = engine.awakeBodies.current();
  let hasCargo = false;
  followed.length = 0;
  for (let index = 0; index < awake.length; index++) {
    if (startsBatch(index)) placeRoots(engine, awake.items, index, Math.min(index + BATCH_SIZE, awake.length));
    followProxies(followed, engine, awake.items[index]);
    if (engine.bodies.link(awake.items[index], BODY.cargoTree) === 0) continue;
    followCargo(engine, awake.items[index]);
    hasCargo = true;
  }
  if (isKernel()) fetchNodes(engine.nodes, followed.length);
  for (let index = 0; index < followed.length; index++) pairGeometry(engine, followed.items[index]);
  const moved = engine.movedGeometries.current();
  for (let index = 0; index < moved.length; index++) {
    pairGeometry(engine, moved.items[index]);
    engine.movedGeometries.delete(moved.items[index]);
  }
  if (!hasCargo) return;
  for (let index = 0; index < awake.length; index++)
    if (engine.bodies.link(awake.items[index], BODY.cargoTree) !== 0) pairCargo(engine, awake.items[index]);
  partCargoFromLargeShapes(engine);
}

/** Other contacts end when their AABBs part, but cargo never leaves those of its chassis, or of the hills. */
function partCargoFromLargeShapes(engine: Engine): void {
  const { contacts, geometries } = engine;
  const active = engine.activeContacts.current();
  for (let index = 0; index < active.length; index++) {
    const contact = active.items[index];
    const geometryA = contacts.link(contact, CONTACT.geometryA);
    const geometryB = contacts.link(contact, CONTACT.geometryB);
    if (geometries.link(geometryA, GEOMETRY.carrier) + geometries.link(geometryB, GEOMETRY.carrier) === 0) continue;
    const shapeA = geometries.attachment(geometryA);
    const shapeB = geometries.attachment(geometryB);
    if (!shapeA.surface && !shapeB.surface && shapeA.outerRadius < 2 * shapeB.outerRadius) continue;
    if (!isStillPaired(engine, geometryA, geometryB)) endContact(engine, contact);
  }
}

function queryWorld(engine: Engine, region: AABB): IntList<GeometryRow> {
  return queryBVH(nearby, engine.nodes, engine.world.link(WORLD_ROW, WORLD.treeRoot), region);
}

/** Stamps a geometry, and all that have a contact with it. Returns the stamp; or 0 for a parent, which must not pay for its cargo. */
function markPaired(engine: Engine, geometry: GeometryRow): number {
  const { contacts, contactsOfGeometry, geometries } = engine;
  if (engine.childrenOfBody.first(engine.bodyOf(geometry)) !== 0) return 0;
  const stamp = engine.newStamp();
  for (let entry = contactsOfGeometry.first(geometry); entry !== 0; entry = contactsOfGeometry.next(entry)) {
    const contact = contactsOfGeometry.rowOf(entry);
    geometries.data[contacts.link(contact, CONTACT.geometryA) + GEOMETRY.pairedAt] = stamp;
    geometries.data[contacts.link(contact, CONTACT.geometryB) + GEOMETRY.pairedAt] = stamp;
  }
  return stamp;
}

function pairUnlessMarked(engine: Engine, geometry: GeometryRow, other: GeometryRow, stamp: number): void {
  if (stamp === 0 || engine.geometries.data[other + GEOMETRY.pairedAt] !== stamp)
    pairUp(engine, geometry, other, stamp !== 0);
}

function pairGeometry(engine: Engine, geometry: GeometryRow): void {
  const stamp = markPaired(engine, geometry);
  place(engine, geometry);
  engine.geometries.data[geometry + GEOMETRY.mayUnpair] = 1;
  queryWorld(engine, bounds.load(engine.geometries.data, geometry + GEOMETRY.bounds));
  for (let index = 0; index < nearby.length; index++) {
    const item = nearby.items[index];
    if (item > 0) {
      // If both have moved, the later one makes the pair.
      if (!engine.movedGeometries.has(item)) pairUnlessMarked(engine, geometry, item, stamp);
    } else if (!engine.awakeBodies.has(-item)) {
      const isNear = ownCargo.set(engine, -item).bounds.overlaps(engine.geometries.data, geometry + GEOMETRY.bounds);
      if (isNear) pairWithCargo(engine, geometry, -item, ownCargo);
    }
  }
}

/** Cargo moves against everything else whenever its parent does, so this runs at each tick, and as it falls asleep. */
export function pairCargo(engine: Engine, root: BodyRow, furtherMargin = 0): void {
  ownCargo.set(engine, root).margin += furtherMargin;
  queryWorld(engine, ownCargo.bounds.grow(furtherMargin));
  for (let index = 0; index < nearby.length; index++) {
    const item = nearby.items[index];
    if (item > 0) pairWithCargo(engine, item, root, ownCargo);
    else if (item !== -root) pairCargoes(engine, root, ownCargo, -item);
  }
}

/** Pairs a root's own geometry with all that lies on a path which it has taken within the tick. */
export function pairAlong(engine: Engine, geometry: GeometryRow, path: AABB, skipsDynamic: boolean): void {
  const root = engine.rootOf(engine.bodyOf(geometry));
  widenProxy(engine, geometry, path);
  const stamp = markPaired(engine, geometry);
  queryWorld(engine, path);
  for (let index = 0; index < nearby.length; index++) {
    const item = nearby.items[index];
    if (item > 0 && !(skipsDynamic && engine.typeOf(engine.rootOf(engine.bodyOf(item))) === DYNAMIC))
      pairUnlessMarked(engine, geometry, item, stamp);
    if (item > 0 || item === -root) continue;
    ownCargo.set(engine, -item);
    path.enclose(axisAligned.position, halfExtents);
    obbRegion.set(ownCargo.pose, axisAligned, halfExtents, negate(travel, ownCargo.travel), ownCargo.margin);
    queryBVH(nearbyCargo, engine.nodes, engine.bodies.link(-item, BODY.cargoTree), obbRegion);
    for (let place = 0; place < nearbyCargo.length; place++) pairUp(engine, geometry, nearbyCargo.items[place]);
  }
}

function pairCargoes(engine: Engine, root: BodyRow, cargo: CargoSweep, otherRoot: BodyRow): void {
  if (!otherCargo.set(engine, otherRoot).bounds.meets(cargo.bounds)) return;
  regionOfAABB(otherCargo, cargo, cargo.localBounds);
  queryBVH(facingCargo, engine.nodes, engine.bodies.link(otherRoot, BODY.cargoTree), obbRegion);
  for (let index = 0; index < facingCargo.length; index++) pairWithCargo(engine, facingCargo.items[index], root, cargo);
}

/** `cargo` must be set to `root`. */
function pairWithCargo(engine: Engine, geometry: GeometryRow, root: BodyRow, cargo: CargoSweep): void {
  if (engine.rootOf(engine.bodyOf(geometry)) === root) return;
  const region = regionOfGeometry(engine, geometry, root, cargo, cargo.localBounds);
  queryBVH(nearbyCargo, engine.nodes, engine.bodies.link(root, BODY.cargoTree), region);
  for (let index = 0; index < nearbyCargo.length; index++) pairUp(engine, geometry, nearbyCargo.items[index]);
}

/** An AABB in the frame of `source`, as seen from `target`. */
function regionOfAABB(target: CargoSweep, source: CargoSweep, aabb: AABB): OBBRegion {
  aabb.split(copyPose(turned, source.pose).position, halfExtents);
  transformPoint(turned.position, source.pose, turned.position);
  subtract(travel, source.travel, target.travel);
  return obbRegion.set(target.pose, turned, halfExtents, travel, source.margin + target.margin);
}

/** Loads a geometry's pose, and its travel against `cargo`. Returns how far it may stray from that. */
function loadSweep(outPose: Pose, outTravel: Vector, engine: Engine, geometry: GeometryRow, cargo: CargoSweep): number {
  const { data } = engine.geometries;
  place(engine, geometry);
  loadPlacement(outPose, data, geometry);
  subtract(outTravel, load(outTravel, data, geometry + GEOMETRY.travel), cargo.travel);
  const { slop } = engine.geometries.attachment(geometry);
  return cargo.margin + data[geometry + GEOMETRY.swing] + (SPECULATIVE_SLOPS / 2) * slop;
}

function regionOfTerrain(engine: Engine, geometry: GeometryRow, cargo: CargoSweep, within: AABB): Region {
  const margin = loadSweep(turned, travel, engine, geometry, cargo);
  return terrainRegion.set(cargo.pose, within, engine.geometries.attachment(geometry), turned, travel, margin);
}

/** A geometry, as seen from the part of `cargo` that lies `within` an AABB. `cargo` must be set to `root`. */
function regionOfGeometry(
  engine: Engine,
  geometry: GeometryRow,
  root: BodyRow,
  cargo: CargoSweep,
  within: AABB,
): Region {
  const { geometries } = engine;
  if (geometries.attachment(geometry).surface) return regionOfTerrain(engine, geometry, cargo, within);
  const carrier = geometries.link(geometry, GEOMETRY.carrier);
  bounds.load(geometries.data, geometry + GEOMETRY.bounds);
  if (carrier !== 0) return regionOfAABB(cargo, otherCargo.set(engine, carrier), bounds);
  if (!engine.awakeBodies.has(root) && engine.typeOf(engine.rootOf(engine.bodyOf(geometry))) !== STATIC) {
    // Cargo that sleeps is looked at again only when the geometry leaves its padded bounds.
    bounds.split(axisAligned.position, halfExtents);
    return obbRegion.set(cargo.pose, axisAligned, halfExtents, negate(travel, cargo.travel), cargo.margin);
  }
  // The AABB of a long slope, or of a chassis, would take in much of a load that rides over it.
  const margin = loadSweep(turned, travel, engine, geometry, cargo);
  return obbRegion.set(cargo.pose, turned, geometries.attachment(geometry).halfExtents, travel, margin);
}

/** Whether the bounds of two geometries still overlap, so that their contact should be kept. */
export function isStillPaired(engine: Engine, geometryA: GeometryRow, geometryB: GeometryRow): boolean {
  const data = engine.geometries.data;
  if (data[geometryA + GEOMETRY.carrier] === 0 && data[geometryB + GEOMETRY.carrier] === 0) {
    return aabbsOverlap(data, geometryA + GEOMETRY.bounds, geometryB + GEOMETRY.bounds);
  }
  return meetsAsCargo(engine, geometryA, geometryB) || meetsAsCargo(engine, geometryB, geometryA);
}

function meetsAsCargo(engine: Engine, carried: GeometryRow, other: GeometryRow): boolean {
  const carrier = engine.geometries.link(carried, GEOMETRY.carrier);
  if (carrier === 0) return false;
  ownCargo.set(engine, carrier);
  const { data } = engine.geometries;
  carriedBounds.load(data, carried + GEOMETRY.bounds);
  return regionOfGeometry(engine, other, carrier, ownCargo, carriedBounds).overlaps(data, carried + GEOMETRY.bounds);
}
