// The sub-stepped soft solver, after Erin Catto's "Solver2D" and Box2D v3. It changes no state: see results.ts.

import { setUpContacts } from '../constraints/contact/prepare.js';
import { LAST_RELAX, pushOut, RELAX, relax } from '../constraints/contact/solve.js';
import { weighAssemblies } from '../constraints/joint/joint-islands.js';
import { pullJointsTogether, relaxJoints, setUpJoints } from '../constraints/joint/stages.js';
import { warmStartJoints } from '../constraints/joint/warm-start.js';
import type { Engine } from '../engine.js';
import { loadSlots } from './bodies.js';
import { accelerate, advance } from './integrate.js';
import { bounce } from './restitution.js';

export function solve(engine: Engine): void {
  const { solver, substeps } = engine;
  loadSlots(engine);
  weighAssemblies(engine);
  setUpContacts(engine);
  setUpJoints(engine);
  for (let substep = 0; substep < substeps; substep++) {
    const age = 2 * substep + 1;
    accelerate(solver, substep === 0);
    warmStartJoints(solver);
    pushOut(engine, age);
    // Joints have the last word, so that what crushes a machine sinks into it rather than tearing it apart.
    pullJointsTogether(solver);
    advance(engine, substep === substeps - 1, age);
    relaxJoints(engine);
    relax(engine, substep === substeps - 1 ? LAST_RELAX : RELAX, age);
  }
  bounce(engine);
}
