// Walks a body's edges in the contact graph, those of its own geometries, without allocating. The order depends on history.
import type { Engine } from '../engine.js';
import { CONTACT } from '../tables.js';

function firstEntryFrom({ geometriesOfBody, contactsOfGeometry }: Engine, first: number): number {
  let geometry = first;
  while (geometry !== 0 && contactsOfGeometry.first(geometry) === 0) geometry = geometriesOfBody.next(geometry);
  return geometry === 0 ? 0 : contactsOfGeometry.first(geometry);
}

/** An entry of `contactsOfGeometry`, or 0. */
export function firstEntryOf(engine: Engine, body: number): number {
  return firstEntryFrom(engine, engine.geometriesOfBody.first(body));
}

export function nextEntry(engine: Engine, entry: number): number {
  const next = engine.contactsOfGeometry.next(entry);
  if (next !== 0) return next;
  const contact = contactAt(engine, entry);
  const geometry = engine.contacts.link(contact, entry === contact ? CONTACT.geometryA : CONTACT.geometryB);
  return firstEntryFrom(engine, engine.geometriesOfBody.next(geometry));
}

export function contactAt(engine: Engine, entry: number): number {
  return engine.contactsOfGeometry.rowOf(entry);
}
