// Writes what a solve found into the state: impulses for the next step, contact events, and the bodies' motion.

import { NEAR } from '../collision/near-contacts.js';
import { storeContacts } from '../constraints/contact/store.js';
import { SOLVER_BODY } from '../constraints/solver-body.js';
import type { Engine } from '../engine.js';
import { storeBody } from './bodies.js';
import { updateTouching } from './contact-events.js';
import { keepRecollisions } from './revert.js';
import { storeLevel } from './strain.js';

export function storeResults(engine: Engine): void {
  const { solver } = engine;
  keepRecollisions(engine);
  storeContacts(engine);
  const { data: near, end } = engine.near;
  for (let at = 0; at < end; at += NEAR.stride)
    if (near[at + NEAR.staysTouching] === 0) updateTouching(engine, near[at + NEAR.contact]);
  for (let body = SOLVER_BODY.stride; body < solver.solverBodiesEnd; body += SOLVER_BODY.stride) {
    if (solver.solverBodies[body + SOLVER_BODY.isKinematicCopy] !== 0) continue;
    storeLevel(engine, solver.solverBodies[body + SOLVER_BODY.root] | 0, body);
    storeBody(engine, body);
  }
}
