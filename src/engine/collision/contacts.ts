// The life of a contact: made when two geometries' bounds overlap, and ended when they part or one is removed.

import { contactOfEdge, firstContactEdge, nextContactEdge } from '../bodies/contact-edges.js';
import { isFilteredByJoint } from '../bodies/joint-links.js';
import type { Engine } from '../engine.js';
import { addEvent, CONTACT_END, CONTACT_START, SENSOR_ENTER, SENSOR_EXIT } from '../events.js';
import type { BodyRow, ContactRow, EventRow, GeometryRow } from '../tables.js';
import { CONTACT, DYNAMIC, EVENT, GEOMETRY, STATIC } from '../tables.js';
import { resizePatches } from './manifold/warm-start.js';

/** A contact's entry in the list of its geometry B is its row plus this. */
const ENTRY_B = 2;

export function isSensorContact({ contacts }: Engine, contact: ContactRow): boolean {
  return contacts.data[contact + CONTACT.hasSensor] !== 0;
}

/** Goes by the original bodies, so a kinematic blade still meets a rock that is merged into the ground. */
export function mayCollide(engine: Engine, first: GeometryRow, second: GeometryRow): boolean {
  const data = engine.geometries.data;
  if ((data[first + GEOMETRY.category] & data[second + GEOMETRY.mask]) === 0) return false;
  if ((data[second + GEOMETRY.category] & data[first + GEOMETRY.mask]) === 0) return false;
  const firstType = engine.typeOf(engine.bodyOf(first));
  const secondType = engine.typeOf(engine.bodyOf(second));
  const sensorCount = data[first + GEOMETRY.isSensor] + data[second + GEOMETRY.isSensor];
  if (sensorCount === 0) {
    if (firstType !== DYNAMIC)
      return secondType === DYNAMIC && !isFilteredByJoint(engine, engine.bodyOf(second), engine.bodyOf(first));
    return !isFilteredByJoint(engine, engine.bodyOf(first), engine.bodyOf(second));
  }
  return sensorCount === 1 && (firstType !== STATIC || secondType !== STATIC);
}

function isLarger({ geometries }: Engine, first: GeometryRow, second: GeometryRow): boolean {
  const difference = geometries.attachment(first).outerRadius - geometries.attachment(second).outerRadius;
  return difference === 0 ? geometries.compare(first, second) < 0 : difference > 0;
}

/** The contact of two geometries, or 0. */
export function findContact(engine: Engine, first: GeometryRow, second: GeometryRow): ContactRow {
  // The smaller one has the shorter list.
  const firstIsLarger = isLarger(engine, first, second);
  const larger = firstIsLarger ? first : second;
  const list = engine.contactsOfGeometry;
  for (let entry = list.first(firstIsLarger ? second : first); entry !== 0; entry = list.next(entry)) {
    const contact = list.rowOf(entry);
    if (engine.contacts.link(contact, CONTACT.geometryA) === larger) return contact;
  }
  return 0;
}

/** Makes a contact for two geometries, unless they have one or should not. With `isNew`, they are known to have none. */
export function pairUp(engine: Engine, first: GeometryRow, second: GeometryRow, isNew = false): void {
  const firstBody = engine.bodyOf(first);
  const secondBody = engine.bodyOf(second);
  if (firstBody === secondBody || !mayCollide(engine, first, second)) return;
  const { contacts, geometries } = engine;
  const hasSensor = geometries.get(first, GEOMETRY.isSensor) + geometries.get(second, GEOMETRY.isSensor) > 0;
  if (engine.rootOf(firstBody) === engine.rootOf(secondBody) && !hasSensor) return;
  if (!isNew && findContact(engine, first, second) !== 0) return;
  const firstId = geometries.get(first, GEOMETRY.id);
  const secondId = geometries.get(second, GEOMETRY.id);
  const contact = contacts.add(Math.min(firstId, secondId));
  contacts.data[contact + CONTACT.higherId] = Math.max(firstId, secondId);
  linkContact(engine, contact, first, second);
  engine.activeContacts.add(contact);
  if (isIdle(engine, contact)) engine.mayHaveIdleContacts = true;
}

/** Whether steps can pass a contact by: neither side moves, or both are one body. */
export function isIdle(engine: Engine, contact: ContactRow): boolean {
  const rootA = engine.rootOf(engine.bodyA(contact));
  const rootB = engine.rootOf(engine.bodyB(contact));
  return rootA === rootB || (!engine.awakeBodies.has(rootA) && !engine.awakeBodies.has(rootB));
}

export function linkContact(engine: Engine, contact: ContactRow, first: GeometryRow, second: GeometryRow): void {
  const geometryA = isLarger(engine, first, second) ? first : second;
  const geometryB = geometryA === first ? second : first;
  engine.contacts.set(contact, CONTACT.geometryA, geometryA);
  engine.contacts.set(contact, CONTACT.geometryB, geometryB);
  const sensors = engine.geometries.get(first, GEOMETRY.isSensor) + engine.geometries.get(second, GEOMETRY.isSensor);
  engine.contacts.set(contact, CONTACT.hasSensor, Math.min(sensors, 1));
  engine.contactsOfGeometry.insert(geometryA, contact);
  engine.contactsOfGeometry.insert(geometryB, contact + ENTRY_B);
}

/** Whether events name a contact's geometry B first: the sensor comes first, and otherwise the older geometry. */
export function isReportedFromB({ contacts, geometries }: Engine, contact: ContactRow): boolean {
  const geometryA = contacts.link(contact, CONTACT.geometryA);
  const geometryB = contacts.link(contact, CONTACT.geometryB);
  const sensorOrder = geometries.get(geometryB, GEOMETRY.isSensor) - geometries.get(geometryA, GEOMETRY.isSensor);
  return sensorOrder === 0 ? geometries.compare(geometryB, geometryA) < 0 : sensorOrder > 0;
}

/** Notes that a contact has begun or ceased to touch, and returns the row of the event. */
export function setTouching(engine: Engine, contact: ContactRow, isTouching: boolean): EventRow {
  const { contacts, geometries, events } = engine;
  contacts.set(contact, CONTACT.isTouching, isTouching ? 1 : 0);
  contacts.set(contact, CONTACT.calmTicks, 0);
  contacts.set(contact, CONTACT.slowTicks, 0);
  const fromB = isReportedFromB(engine, contact);
  const first = contacts.link(contact, fromB ? CONTACT.geometryB : CONTACT.geometryA);
  const second = contacts.link(contact, fromB ? CONTACT.geometryA : CONTACT.geometryB);
  const sensorType = isTouching ? SENSOR_ENTER : SENSOR_EXIT;
  const contactType = isTouching ? CONTACT_START : CONTACT_END;
  const type = isSensorContact(engine, contact) ? sensorType : contactType;
  const event = addEvent(engine, type, engine.bodyOf(first), engine.bodyOf(second));
  events.data[event + EVENT.geometryA] = geometries.get(first, GEOMETRY.id);
  events.data[event + EVENT.geometryB] = geometries.get(second, GEOMETRY.id);
  return event;
}

export function isTouching({ contacts }: Engine, contact: ContactRow): boolean {
  return contacts.data[contact + CONTACT.isTouching] !== 0;
}

/** Whether two solid geometries touch. */
export function isSolidTouch(engine: Engine, contact: ContactRow): boolean {
  return isTouching(engine, contact) && !isSensorContact(engine, contact);
}

export function endContact(engine: Engine, contact: ContactRow): void {
  const { contacts } = engine;
  if (isTouching(engine, contact)) setTouching(engine, contact, false);
  resizePatches(engine, contact, 0);
  engine.contactsOfGeometry.remove(contacts.link(contact, CONTACT.geometryA), contact);
  engine.contactsOfGeometry.remove(contacts.link(contact, CONTACT.geometryB), contact + ENTRY_B);
  engine.activeContacts.delete(contact);
  contacts.remove(contact);
}

/** The contacts of a body's own geometries, in id order. */
export function contactsOf(engine: Engine, body: BodyRow): ContactRow[] {
  const geometries = engine.geometriesOfBody.sorted(body);
  return engine.contacts.sorted(geometries.flatMap((geometry) => engine.contactsOfGeometry.sorted(geometry)));
}

/** Those of them that touch, and are solid. In a pile they are few of the many. */
export function touchingContactsOf(engine: Engine, body: BodyRow): ContactRow[] {
  const touches: ContactRow[] = [];
  for (let edge = firstContactEdge(engine, body); edge !== 0; edge = nextContactEdge(engine, edge))
    if (isSolidTouch(engine, contactOfEdge(engine, edge))) touches.push(contactOfEdge(engine, edge));
  return engine.contacts.sorted(touches);
}

export function otherBody(engine: Engine, contact: ContactRow, body: BodyRow): BodyRow {
  const bodyA = engine.bodyA(contact);
  return bodyA === body ? engine.bodyB(contact) : bodyA;
}

/** Has the next step look at each contact of a body's own geometries with another root. */
export function activateContacts(engine: Engine, body: BodyRow): void {
  const { geometriesOfBody, contactsOfGeometry } = engine;
  const root = engine.rootOf(body);
  engine.mayHaveIdleContacts ||=
    root !== body || !engine.awakeBodies.has(root) || engine.childrenOfBody.first(root) !== 0;
  for (let geometry = geometriesOfBody.first(body); geometry !== 0; geometry = geometriesOfBody.next(geometry)) {
    for (let entry = contactsOfGeometry.first(geometry); entry !== 0; entry = contactsOfGeometry.next(entry)) {
      const contact = contactsOfGeometry.rowOf(entry);
      if (engine.rootOf(otherBody(engine, contact, body)) !== root) engine.activeContacts.add(contact);
    }
  }
}
