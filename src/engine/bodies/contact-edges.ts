// Walks a body's edges in the contact graph, those of its own geometries, without allocating. The order depends on history.
import type { Engine } from '../engine.js';
import type { BodyRow, ContactRow, GeometryRow } from '../tables.js';
import { CONTACT } from '../tables.js';

function firstEdgeFrom({ geometriesOfBody, contactsOfGeometry }: Engine, first: GeometryRow): ContactRow {
  let geometry = first;
  while (geometry !== 0 && contactsOfGeometry.first(geometry) === 0) geometry = geometriesOfBody.next(geometry);
  return geometry === 0 ? 0 : contactsOfGeometry.first(geometry);
}

/** An edge is an entry of `contactsOfGeometry`; 0 for none. */
export function firstContactEdge(engine: Engine, body: BodyRow): ContactRow {
  return firstEdgeFrom(engine, engine.geometriesOfBody.first(body));
}

export function nextContactEdge(engine: Engine, edge: ContactRow): ContactRow {
  const next = engine.contactsOfGeometry.next(edge);
  if (next !== 0) return next;
  const contact = contactOfEdge(engine, edge);
  const geometry = engine.contacts.link(contact, edge === contact ? CONTACT.geometryA : CONTACT.geometryB);
  return firstEdgeFrom(engine, engine.geometriesOfBody.next(geometry));
}

export function contactOfEdge(engine: Engine, edge: ContactRow): ContactRow {
  return engine.contactsOfGeometry.rowOf(edge);
}
