// A joint island is a set of dynamic bodies that joints connect, found by union-find. Two measures keep one steady when
// light links bear a heavy load: its iteration count, and inertia augmentation.
import { twoTo } from '../../../fixed/rounding.js';
import { component, length, load, subtract, Vector } from '../../../fixed/vector.js';
import { divide } from '../../../fixed/wide.js';
import { islandOf, joinIslands, resetIslands } from '../../bodies/islands.js';
import { JOINT_GRADES } from '../../constants.js';
import type { Engine } from '../../engine.js';
import { JOINT, JOINT_TYPE, NO_MOTOR } from '../../joint-table.js';
import type { BodyRow, JointRow } from '../../tables.js';
import { BODY } from '../../tables.js';
import type { SolverBodyRow } from '../solver-body.js';
import { SOLVER_BODY, solverBodyOf } from '../solver-body.js';
import { cappedShift, timesRatio } from './arithmetic.js';

/** Past every mass exponent. */
const NO_LINK = 1000;
/** Hinges and sliders with motors, of which one iteration can steady a chain. */
const EASY_MOTORS = 4;
const STIFFNESS_BITS = 30;

const arm = new Vector();
const center = new Vector();

function dynamicSolverBody(engine: Engine, joint: JointRow, side: number): SolverBodyRow {
  const body = solverBodyOf(engine, engine.joints.link(joint, JOINT.bodyA + side));
  return engine.solver.solverBodies[body + SOLVER_BODY.isDynamic] === 0 ? 0 : body;
}

/** The solver body that stands for the joint island of a dynamic one. */
function jointIslandOf(engine: Engine, body: SolverBodyRow): SolverBodyRow {
  return solverBodyOf(engine, islandOf(engine.bodies.data, engine.solver.solverBodies[body + SOLVER_BODY.root] | 0));
}

/** Call this before any constraint is prepared, since it changes the inertia of the jointed bodies. */
export function prepareJointIslands(engine: Engine): void {
  const { solverBodies, solverBodiesEnd } = engine.solver;
  const active = engine.activeJoints.current();
  if (active.length === 0) return;
  resetIslands(engine);
  for (let index = 0; index < active.length; index++) {
    const joint = active.items[index];
    const bodyA = dynamicSolverBody(engine, joint, 0);
    const bodyB = dynamicSolverBody(engine, joint, 1);
    if (bodyA !== 0) addGeometricStiffness(engine, joint, JOINT.anchorA, bodyA);
    if (bodyB !== 0) addGeometricStiffness(engine, joint, JOINT.anchorB, bodyB);
    if (bodyA !== 0 && bodyB !== 0)
      joinIslands(
        engine.bodies.data,
        solverBodies[bodyA + SOLVER_BODY.root] | 0,
        solverBodies[bodyB + SOLVER_BODY.root] | 0,
      );
  }
  for (let body = SOLVER_BODY.stride; body < solverBodiesEnd; body += SOLVER_BODY.stride)
    solverBodies[body + SOLVER_BODY.minLinkMassExponent] = NO_LINK;
  for (let body = SOLVER_BODY.stride; body < solverBodiesEnd; body += SOLVER_BODY.stride) {
    if (solverBodies[body + SOLVER_BODY.jointCount] === 0) continue;
    const jointIsland = jointIslandOf(engine, body);
    solverBodies[body + SOLVER_BODY.jointIsland] = jointIsland;
    const massExponent = solverBodies[body + SOLVER_BODY.massExponent];
    solverBodies[jointIsland + SOLVER_BODY.maxMassExponent] = Math.max(
      solverBodies[jointIsland + SOLVER_BODY.maxMassExponent],
      massExponent,
    );
    if (solverBodies[body + SOLVER_BODY.jointCount] > 1)
      solverBodies[jointIsland + SOLVER_BODY.minLinkMassExponent] = Math.min(
        solverBodies[jointIsland + SOLVER_BODY.minLinkMassExponent],
        massExponent,
      );
    augmentInertia(engine, body);
  }
  for (let index = 0; index < active.length; index++) countMotor(engine, active.items[index]);
}

function countMotor(engine: Engine, joint: JointRow): void {
  const type = engine.joints.link(joint, JOINT.type);
  if (
    (type !== JOINT_TYPE.hinge && type !== JOINT_TYPE.slider) ||
    engine.joints.link(joint, JOINT.motorMode) === NO_MOTOR
  )
    return;
  const { solverBodies } = engine.solver;
  const body = dynamicSolverBody(engine, joint, 0) || dynamicSolverBody(engine, joint, 1);
  if (body !== 0) solverBodies[(solverBodies[body + SOLVER_BODY.jointIsland] | 0) + SOLVER_BODY.motorCount]++;
}

/**
 * Which of JOINT_GRADES the joints of an island get. One iteration passes a load along a link only as far as the link's
 * own mass allows, so an island with links much lighter than its heaviest body gets more iterations, and a stiffer spring.
 * So does an arm of many motors, along which a bending load passes more slowly still.
 */
export function gradeOf(solverBodies: Float64Array, jointIsland: SolverBodyRow): number {
  const byMass = Math.max(
    (solverBodies[jointIsland + SOLVER_BODY.maxMassExponent] -
      solverBodies[jointIsland + SOLVER_BODY.minLinkMassExponent] -
      1) >>
      1,
    0,
  );
  const byMotors = Math.max(solverBodies[jointIsland + SOLVER_BODY.motorCount] - EASY_MOTORS, 0);
  return Math.min(byMass + byMotors, JOINT_GRADES.length - 1);
}

/** Adds h² × force × arm to a body's `geometricStiffness`, in the units of 1 ÷ W. */
function addGeometricStiffness(engine: Engine, joint: JointRow, anchorColumn: number, body: SolverBodyRow): void {
  const { joints, bodies, substeps } = engine;
  const { solverBodies, substepRate } = engine.solver;
  const root: BodyRow = solverBodies[body + SOLVER_BODY.root] | 0;
  subtract(arm, load(arm, joints.data, joint + anchorColumn), load(center, bodies.data, root + BODY.totalCenter));
  const moment = timesRatio(joints.get(joint, JOINT.force), length(arm), substeps * substepRate * 1024);
  const exponent =
    joints.get(joint, JOINT.massExponent) -
    solverBodies[body + SOLVER_BODY.massExponent] -
    2 * bodies.link(root, BODY.sizeExponent);
  solverBodies[body + SOLVER_BODY.jointCount]++;
  solverBodies[body + SOLVER_BODY.geometricStiffness] += cappedShift(moment, exponent, twoTo(36));
}

/** How many times h² × force × arm a body's inertia must be. */
const STEADY_MARGIN = 4;

/**
 * Inertia augmentation (Andrews, Teichmann and Kry, 2017). A joint under tension has a geometric stiffness of force × arm,
 * with which it swings a body about its centre. If that swing were quicker than the sub-steps it would grow without end,
 * so the body is given the inertia to slow it: I ← I + STEADY_MARGIN × h² × force × arm.
 */
export function augmentInertia({ solver: { solverBodies }, bodies }: Engine, body: SolverBodyRow): void {
  if (solverBodies[body + SOLVER_BODY.geometricStiffness] === 0) return;
  const geometricStiffness = Math.min(solverBodies[body + SOLVER_BODY.geometricStiffness], twoTo(36)) * STEADY_MARGIN;
  const inertia = body + SOLVER_BODY.inverseInertia;
  const inertiaExponent = bodies.link(solverBodies[body + SOLVER_BODY.root] | 0, BODY.inertiaExponent);
  // (W⁻¹ + t)⁻¹, one world axis e at a time: W − W e eᵀ W ÷ (1 ÷ t + eᵀ W e).
  const slack = cappedShift(divide(twoTo(51), geometricStiffness), STIFFNESS_BITS - 51 - inertiaExponent, twoTo(50));
  // Where it would add under a sixteenth, the body is steady as it is, and keeps its true inertia.
  if (slack > 16 * (solverBodies[inertia] + solverBodies[inertia + 4] + solverBodies[inertia + 8])) return;
  for (let axis = 0; axis < 3; axis++) {
    load(arm, solverBodies, inertia + 3 * axis);
    const pivot = slack + solverBodies[inertia + 4 * axis];
    for (let i = 0; i < 3 && pivot > 0; i++) {
      const factor = component(arm, i);
      for (let j = 0; j < 3 && factor !== 0; j++)
        solverBodies[inertia + 3 * i + j] -= timesRatio(factor, component(arm, j), pivot);
    }
  }
}
