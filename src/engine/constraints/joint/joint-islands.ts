// A joint island is a set of dynamic bodies that joints connect, found by union-find. Its warm start is searched as one.
//
// A joint under tension also has a geometric stiffness of force × arm, with which it swings a body about its centre. A
// swing that is quicker than the sub-steps would grow without end, so the body asks for more of them. Until it has them,
// it is given the inertia to slow that swing (inertia augmentation; Andrews, Teichmann and Kry, 2017).

import { Axes, setAxes, unrotate } from '../../../fixed/pose.js';
import { loadQuaternion, Quaternion } from '../../../fixed/quaternion.js';
import { bitLength, FIXED_ONE, roundFixed, twoTo } from '../../../fixed/rounding.js';
import { copy, length, load, setComponent, subtract, Vector } from '../../../fixed/vector.js';
import { divide, multiplyShift, squareRoot } from '../../../fixed/wide.js';
import { isIsotropic } from '../../bodies/dynamics.js';
import { islandOf, joinIslands, resetIslands } from '../../bodies/islands.js';
import { FIXED_BITS } from '../../constants.js';
import type { Engine } from '../../engine.js';
import { JOINT } from '../../joint-table.js';
import type { BodyRow, JointRow } from '../../tables.js';
import { BODY, DYNAMIC } from '../../tables.js';
import type { SolverBodyRow } from '../solver-body.js';
import { isInBatch, raiseStrain, SOLVER_BODY, solverBodyOf, writeSolverInertia } from '../solver-body.js';
import { cappedShift, timesRatio } from './arithmetic.js';

const STIFFNESS_BITS = 30;
const MAX_STIFFNESS = 0x10_0000_0000;
/** How many times h² × force × arm a body's inertia must be, as a power of two. */
const STEADY_MARGIN_BITS = 2;
/** A link bears 2^this times its own mass at the fewest sub-steps. Each doubling takes a level, up to the next. */
const EASY_MASS_BITS = 3;
const MAX_LINK_LEVEL = 3;

const arm = new Vector();
const center = new Vector();
const rotation = new Quaternion();
const axes = new Axes();

/** Call this before any constraint of the batch is prepared, since it changes the inertia of the jointed bodies. */
export function prepareJointIslands(engine: Engine): void {
  const { joints, solver } = engine;
  const { solverBodies, solverBodiesEnd } = solver;
  const { data } = engine.bodies;
  const active = engine.activeJoints.current();
  if (active.length === 0) return;
  resetIslands(engine);
  for (let index = 0; index < active.length; index++) {
    const joint = active.items[index];
    const rootA = joints.link(joint, JOINT.bodyA);
    const rootB = joints.link(joint, JOINT.bodyB);
    const movesA = engine.typeOf(rootA) === DYNAMIC && isInBatch(engine, rootA);
    const movesB = engine.typeOf(rootB) === DYNAMIC && isInBatch(engine, rootB);
    if (movesA) addGeometricStiffness(engine, joint, JOINT.anchorA, rootA);
    if (movesB) addGeometricStiffness(engine, joint, JOINT.anchorB, rootB);
    if (movesA && movesB) joinIslands(data, rootA, rootB);
  }
  for (let body = solver.firstBody; body < solverBodiesEnd; body += SOLVER_BODY.stride) {
    if (solverBodies[body + SOLVER_BODY.jointCount] === 0) continue;
    const jointIsland = solverBodyOf(engine, islandOf(data, solverBodies[body + SOLVER_BODY.root] | 0));
    const heaviest = jointIsland + SOLVER_BODY.maxMassExponent;
    solverBodies[body + SOLVER_BODY.jointIsland] = jointIsland;
    solverBodies[heaviest] = Math.max(solverBodies[heaviest], solverBodies[body + SOLVER_BODY.massExponent]);
    solverBodies[jointIsland + SOLVER_BODY.linkCount]++;
    augmentInertia(engine, body);
  }
  for (let body = solver.firstBody; body < solverBodiesEnd; body += SOLVER_BODY.stride) {
    if (solverBodies[body + SOLVER_BODY.jointCount] < 2) continue;
    // A link passes on a load only as fast as its own mass allows. To wait for the stretch would be too late.
    const heaviest = solverBodies[(solverBodies[body + SOLVER_BODY.jointIsland] | 0) + SOLVER_BODY.maxMassExponent];
    const level = Math.min(heaviest - solverBodies[body + SOLVER_BODY.massExponent] - EASY_MASS_BITS, MAX_LINK_LEVEL);
    raiseStrain(solver, body, 2 * (level - solver.level));
  }
}

/** Adds h² × force × the anchor's distance from each principal axis, in the units of 1 ÷ W. */
function addGeometricStiffness(engine: Engine, joint: JointRow, anchorColumn: number, root: BodyRow): void {
  const { joints, bodies } = engine;
  const { solverBodies, substeps, substepRate } = engine.solver;
  const body = solverBodyOf(engine, root);
  const isotropic = isIsotropic(bodies.data, root);
  subtract(arm, load(arm, joints.data, joint + anchorColumn), load(center, bodies.data, root + BODY.totalCenter));
  if (!isotropic)
    unrotate(arm, setAxes(axes, loadQuaternion(rotation, bodies.data, root + BODY.principalRotation)), arm);
  const exponent =
    joints.get(joint, JOINT.massExponent) -
    solverBodies[body + SOLVER_BODY.massExponent] -
    2 * bodies.link(root, BODY.sizeExponent);
  solverBodies[body + SOLVER_BODY.jointCount]++;
  for (let axis = 0; axis < (isotropic ? 1 : 3); axis++) {
    const distance = isotropic ? length(arm) : length(setComponent(copy(center, arm), axis, 0));
    const moment = timesRatio(joints.get(joint, JOINT.force), distance, substeps * substepRate * 1024);
    solverBodies[body + SOLVER_BODY.geometricStiffness + axis] += cappedShift(moment, exponent, MAX_STIFFNESS);
  }
}

/** I ← max(I, margin × h² × force × arm), about each principal axis. */
function augmentInertia({ solver, bodies }: Engine, body: SolverBodyRow): void {
  const { solverBodies } = solver;
  const root: BodyRow = solverBodies[body + SOLVER_BODY.root] | 0;
  const isotropic = isIsotropic(bodies.data, root);
  const exponent = bodies.link(root, BODY.inertiaExponent) + STEADY_MARGIN_BITS + FIXED_BITS - STIFFNESS_BITS;
  let isAugmented = false;
  for (let axis = 0; axis < (isotropic ? 1 : 3); axis++) {
    const at = body + SOLVER_BODY.sqrtInverseInertia + axis;
    const stiffness = Math.min(solverBodies[body + SOLVER_BODY.geometricStiffness + axis], MAX_STIFFNESS);
    const excess = multiplyShift(stiffness, roundFixed(solverBodies[at] * solverBodies[at]), twoTo(exponent));
    // The force is that of the last tick, so the sub-steps are asked for before they are needed.
    if (excess > 0) raiseStrain(solver, body, bitLength(2 * excess) - FIXED_BITS);
    if (excess <= FIXED_ONE) continue;
    solverBodies[at] = Math.max(divide(solverBodies[at] * 1024, squareRoot(Math.min(excess, twoTo(52)))), 1);
    isAugmented = true;
  }
  if (isAugmented) writeSolverInertia(solverBodies, body, bodies.data);
}
