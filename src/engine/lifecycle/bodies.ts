// Adds and removes the rows of bodies and geometries. Their input has been checked.

import { type Pose, storePose } from '../../fixed/pose.js';
import { store, ZERO } from '../../fixed/vector.js';
import type { Table } from '../../state/table.js';
import { dropForce } from '../bodies/forces.js';
import { enabledJointsOf } from '../bodies/joint-links.js';
import { materialOf } from '../bodies/materials.js';
import { followCargo, removeProxy, resetProxies, resetProxy } from '../collision/broadphase/proxies.js';
import { activateContacts, endContact, mayCollide } from '../collision/contacts.js';
import { MAX_SUBSTEP_LEVEL } from '../constants.js';
import type { Engine } from '../engine.js';
import type { Shape } from '../shapes/shape.js';
import { putToSleep, wake } from '../solver/sleep.js';
import type { BodyRow, GeometryRow } from '../tables.js';
import { BODY, CONTACT, GEOMETRY, STATIC, WORLD, WORLD_ROW } from '../tables.js';
import { removeJointRow, restartJoint } from './joints.js';

export function nextId({ world }: Engine, column: number): number {
  world.set(WORLD_ROW, column, world.get(WORLD_ROW, column) + 1);
  return world.get(WORLD_ROW, column);
}

/** Adds a body of zeros, which is its own root. */
export function addBodyRow(engine: Engine): BodyRow {
  const body = engine.bodies.add(nextId(engine, WORLD.lastBodyId));
  engine.bodies.data[body + BODY.root] = body;
  return body;
}

/** Adds a geometry that has only its shape, and no place in a tree yet. */
export function addGeometryRow(engine: Engine, body: BodyRow, shape: Shape): GeometryRow {
  const { geometries } = engine;
  const geometry = geometries.add(nextId(engine, WORLD.lastGeometryId));
  const { data } = geometries;
  data[geometry + GEOMETRY.bodyId] = engine.idOf(body);
  data[geometry + GEOMETRY.shapeType] = shape.type;
  store(data, geometry + GEOMETRY.shapeSize, shape.size);
  data[geometry + GEOMETRY.shapeDigest] = shape.digest[0];
  data[geometry + GEOMETRY.shapeDigest + 1] = shape.digest[1];
  geometries.attach(geometry, shape);
  linkGeometry(engine, geometry, body);
  return geometry;
}

export function linkGeometry(engine: Engine, geometry: GeometryRow, body: BodyRow): void {
  engine.geometries.set(geometry, GEOMETRY.body, body);
  engine.geometriesOfBody.insert(body, geometry);
}

/** Puts a body that holds its own pose somewhere else at once. Interpolation does not smooth the jump. */
export function setPose(engine: Engine, body: BodyRow, pose: Pose): void {
  if (engine.rootOf(body) !== body) engine.beforeRegroup?.(engine.rootOf(body), body);
  const data = engine.bodies.edit(body);
  storePose(data, body + BODY.position, pose);
  storePose(data, body + BODY.previousPosition, pose);
  store(data, body + BODY.travelRemainder, ZERO);
  resetProxies(engine, body);
  followCargo(engine, body);
  activateContacts(engine, body);
}

/** Runs a change that may let a geometry meet others, or stop it from doing so. */
export function refilter(engine: Engine, geometry: GeometryRow, endsAllContacts: boolean, change: () => void): void {
  const { contacts, contactsOfGeometry } = engine;
  if (endsAllContacts) for (const contact of contactsOfGeometry.sorted(geometry)) endContact(engine, contact);
  change();
  for (const contact of contactsOfGeometry.sorted(geometry)) {
    if (!mayCollide(engine, contacts.link(contact, CONTACT.geometryA), contacts.link(contact, CONTACT.geometryB)))
      endContact(engine, contact);
  }
  resetProxy(engine, geometry);
}

/** The body must have no parent and no children. */
export function setBodyType(engine: Engine, body: BodyRow, type: number): void {
  engine.bodies.set(body, BODY.type, type);
  engine.bodies.set(body, BODY.maxLevel, MAX_SUBSTEP_LEVEL);
  if (type === STATIC) putToSleep(engine, body);
  else wake(engine, body);
  for (const geometry of engine.geometriesOfBody.sorted(body)) refilter(engine, geometry, false, () => undefined);
}

/** Takes a body out of the simulation, with its pose and velocity, or puts it back. It must have no parent and no children. */
export function setBodyEnabled(engine: Engine, body: BodyRow, isEnabled: boolean): void {
  const data = engine.bodies.edit(body);
  data[body + BODY.isDisabled] = isEnabled ? 0 : 1;
  data.copyWithin(body + BODY.previousPosition, body + BODY.position, body + BODY.angularVelocity + 3);
  engine.awakeBodies.delete(body);
  for (const geometry of engine.geometriesOfBody.sorted(body)) refilter(engine, geometry, true, () => undefined);
  wake(engine, body);
  for (const joint of enabledJointsOf(engine, body)) restartJoint(engine, joint);
}

export function removeGeometryRow(engine: Engine, geometry: GeometryRow): void {
  for (const contact of engine.contactsOfGeometry.sorted(geometry)) endContact(engine, contact);
  removeProxy(engine, geometry);
  engine.movedGeometries.delete(geometry);
  engine.geometriesOfBody.remove(engine.bodyOf(geometry), geometry);
  if (materialOf(engine, geometry) !== 0) engine.materials.remove(materialOf(engine, geometry));
  engine.geometries.remove(geometry);
}

/** The body must have no parent and no children. */
export function removeBodyRow(engine: Engine, body: BodyRow): void {
  for (const joint of engine.jointsOfBody.sorted(body)) removeJointRow(engine, joint);
  for (const geometry of engine.geometriesOfBody.sorted(body)) removeGeometryRow(engine, geometry);
  const force = engine.forces.find(engine.idOf(body));
  if (force !== 0) dropForce(engine, force);
  for (const table of [engine.inertias, engine.targets] as Table[]) {
    const row = table.find(engine.idOf(body));
    if (row !== 0) table.remove(row);
  }
  engine.awakeBodies.delete(body);
  engine.bodies.remove(body);
}
