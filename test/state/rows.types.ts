// `npm run typecheck` is the test: it fails if a line that is marked as an error is accepted. Nothing runs this.
import type { Engine } from '../../src/engine/engine.js';
import { BODY, type BodyRow, CONTACT, type ContactRow, GEOMETRY, type GeometryRow } from '../../src/engine/tables.js';

export function accepted(engine: Engine, contact: ContactRow): BodyRow[] {
  const geometry: GeometryRow = engine.contacts.link(contact, CONTACT.geometryA);
  return [engine.rootOf(engine.bodyOf(geometry)), engine.awakeBodies.current().items[0], 0];
}

export function refused(engine: Engine, body: BodyRow, geometry: GeometryRow, contact: ContactRow): void {
  // @ts-expect-error A geometry where a body is wanted.
  engine.rootOf(geometry);
  // @ts-expect-error A row of another table.
  engine.bodies.get(geometry, BODY.mass);
  // @ts-expect-error A column of another table.
  engine.bodies.get(body, GEOMETRY.density);
  // @ts-expect-error The row and the column, swapped.
  engine.bodies.get(BODY.mass, body);
  // @ts-expect-error The link leads to a geometry.
  engine.rootOf(engine.contacts.link(contact, CONTACT.geometryA));
  // @ts-expect-error What a table finds is its own row.
  engine.rootOf(engine.geometries.find(1));
  // @ts-expect-error The list holds bodies.
  engine.awakeBodies.add(contact);
  // @ts-expect-error The list holds contacts.
  engine.rootOf(engine.activeContacts.current().items[0]);
  // @ts-expect-error The owner and the item, swapped.
  engine.geometriesOfBody.insert(geometry, body);
}
