// The phases of a step that are compiled to WebAssembly, with all that they call.
export { findPairs } from '../engine/broadphase/pairs.js';
export { collideContacts } from '../engine/collision/narrow-phase.js';
export { storeJoints } from '../engine/joints/solve-joints.js';
export { stopFastBodies } from '../engine/solver/fast-bodies.js';
export { storeResults } from '../engine/solver/results.js';
export { solve } from '../engine/solver/solve.js';
