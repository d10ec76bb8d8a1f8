// Remembers what a child's contacts bore in this step, so that split-on-load.ts can tell when that has changed.
import { contactsOf, isSolidTouch } from '../engine/collision/contacts.js';
import { MANIFOLD } from '../engine/collision/manifold/pool.js';
import { CONSTRAINT } from '../engine/constraints/contact/layout.js';
import { constraintOf, frictionImpulseOf, normalImpulseOf, rescaled } from '../engine/constraints/contact/store.js';
import type { Engine } from '../engine/engine.js';
import { CONTACT, PATCH } from '../engine/tables.js';
import { contactsOf, isSolidTouch } from '../../engine/collision/contacts.js';
import { MANIFOLD } from '../../engine/collision/manifold-pool.js';
import type { Engine } from '../../engine/engine.js';
import { CONSTRAINT } from '../../engine/solver/memory.js';
import { constraintOf, frictionImpulseOf, normalImpulseOf, rescaled } from '../../engine/solver/results.js';
import { CONTACT, PATCH } from '../../engine/tables.js';

export function rememberImpulses(engine: Engine, body: number): void {
  for (const contact of contactsOf(engine, body)) {
    for (let index = 0; index < engine.contacts.link(contact, CONTACT.manifoldCount); index++) {
      const constraint = constraintOf(engine, contact, index);
      if (constraint !== 0) rememberImpulse(engine, constraint);
    }
  }
}

export function rememberImpulse(engine: Engine, constraint: number): void {
  const { rows } = engine.solver;
  const patch = engine.manifolds.data[(rows[constraint + CONSTRAINT.manifold] | 0) + MANIFOLD.patch] | 0;
  const data = engine.patches.edit(patch);
  const exponent = rows[constraint + CONSTRAINT.massExponent] - data[patch + PATCH.massExponent];
  // 0 is kept for a contact that did not touch.
  const least = isSolidTouch(engine, rows[constraint + CONSTRAINT.contact] | 0) ? 1 : 0;
  data[patch + PATCH.mergedNormalImpulse] = Math.max(rescaled(normalImpulseOf(engine, constraint), exponent), least);
  data[patch + PATCH.mergedFrictionImpulse] = rescaled(frictionImpulseOf(engine, constraint), exponent);
}
