// Writes what a solve found into the state: impulses for the next step, contact events, and the bodies' motion.
import { NEAR } from '../collision/near-contacts.js';
import { startsBatch } from '../collision/prefetch.js';
import { storeContacts } from '../constraints/contact/store.js';
import { fetchNear } from '../constraints/prefetch.js';
import type { Engine } from '../engine.js';
import { storeBodies } from './bodies.js';
import { updateTouching } from './contact-events.js';

export function storeResults(engine: Engine): void {
  storeContacts(engine);
  const { data: near, end } = engine.near;
  for (let index = 0, at = 0; at < end; index++, at += NEAR.stride) {
    if (startsBatch(index)) fetchNear(engine, index);
    updateTouching(engine, near[at + NEAR.contact]);
  }
  storeBodies(engine);
}
