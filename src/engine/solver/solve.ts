// The sub-stepped solver with soft constraints (Soft Step), after Erin Catto's "Solver2D" and Box2D v3. Every constraint is
// prepared, warm started, solved with its bias, relaxed without it, and stored. Only storing changes state: see results.ts.
import { prepareContacts } from '../constraints/contact/prepare.js';
import { LAST_RELAX, RELAX, relaxContacts, solveContacts } from '../constraints/contact/solve.js';
import { prepareJointIslands } from '../constraints/joint/joint-islands.js';
import { prepareJoints } from '../constraints/joint/prepare.js';
import { relaxJoints, solveJoints } from '../constraints/joint/solve.js';
import { warmStartJoints } from '../constraints/joint/warm-start.js';
import type { Engine } from '../engine.js';
import { prepareBodies } from './bodies.js';
import { integratePositions, integrateVelocities } from './integrate.js';
import { applyRestitution } from './restitution.js';

export function solve(engine: Engine): void {
  const { solver, substeps } = engine;
  prepareBodies(engine);
  prepareJointIslands(engine);
  prepareContacts(engine);
  prepareJoints(engine);
  for (let substep = 0; substep < substeps; substep++) {
    const age = 2 * substep + 1;
    // This also warm starts the contacts.
    integrateVelocities(solver, substep === 0);
    warmStartJoints(solver);
    solveContacts(engine, age);
    // Joints are solved last, so that what crushes a machine sinks into it rather than tearing it apart.
    solveJoints(solver);
    integratePositions(engine, substep === substeps - 1, age);
    relaxJoints(engine);
    relaxContacts(engine, substep === substeps - 1 ? LAST_RELAX : RELAX, age);
  }
  applyRestitution(engine);
}
