// The sub-stepped soft solver, after Erin Catto's "Solver2D" and Box2D v3. It changes no state: see results.ts.

import { isLarge } from '../collision/prefetch.js';
import { fetchAhead } from '../constraints/prefetch.js';
import type { Engine } from '../engine.js';
import { weighAssemblies } from '../joints/load.js';
import { pullJointsTogether, relaxJoints, setUpJoints } from '../joints/solve-joints.js';
import { warmStartJoints } from '../joints/warm-start.js';
import { setUpContacts } from './contact-setup.js';
import { solveDisc, solveTwist } from './friction.js';
import { accelerate, advance } from './integrate.js';
import { CONSTRAINT } from './memory.js';
import { advanceGaps, LAST_RELAX, PUSH_OUT, RELAX, solveNormals } from './normals.js';
import { bounce } from './restitution.js';
import { loadSlots } from './slots.js';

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

function pushOut(engine: Engine, age: number): void {
  const { constraints, rows, slots } = engine.solver;
  for (let index = 0; index < constraints.length; index++) {
    if (isLarge(engine)) fetchAhead(engine, index);
    solveNormals(rows, constraints.items[index], slots, PUSH_OUT, age);
  }
}

function relax(engine: Engine, pass: number, age: number): void {
  const { constraints, rows, slots } = engine.solver;
  for (let index = 0; index < constraints.length; index++) {
    if (isLarge(engine)) fetchAhead(engine, index);
    const constraint = constraints.items[index];
    advanceGaps(rows, constraint, slots, age);
    solveNormals(rows, constraint, slots, pass, age);
    const twist = rows[constraint + CONSTRAINT.twist] | 0;
    const rolling = rows[constraint + CONSTRAINT.rolling] | 0;
    const friction = rows[constraint + CONSTRAINT.friction] | 0;
    if (twist !== 0) solveTwist(rows, constraint, twist, slots);
    if (rolling !== 0) solveDisc(rows, constraint, rolling, slots, age);
    if (friction !== 0) solveDisc(rows, constraint, friction, slots, age);
  }
}
