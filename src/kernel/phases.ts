// The parts of a step that are compiled to WebAssembly, with all that they call.
import { findPairs } from '../engine/collision/broadphase/pairs.js';
import { collideContacts } from '../engine/collision/narrow-phase.js';
import { storeJoints } from '../engine/constraints/joint/store.js';
import type { Engine } from '../engine/engine.js';
import { solveContinuous } from '../engine/solver/continuous.js';
import { storeResults } from '../engine/solver/results.js';
import { solve } from '../engine/solver/solve.js';
import { findOverloaded, propOverloaded } from '../mergesplit/split/slips.js';

// Only what is exported has a name in a profile.
export {
  collideContacts,
  findOverloaded,
  findPairs,
  propOverloaded,
  solve,
  solveContinuous,
  storeJoints,
  storeResults,
};

export function findContacts(engine: Engine): void {
  findPairs(engine);
  collideContacts(engine);
}

/** Makes the last solve the new state. */
export function commitSolve(engine: Engine): void {
  solveContinuous(engine);
  storeResults(engine);
  storeJoints(engine);
}
