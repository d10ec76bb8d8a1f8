// A joint island is a set of dynamic bodies that joints connect, found by union-find. Its warm start is searched as one.
//
// A joint under tension also has a geometric stiffness of force × arm, with which it swings a body about its centre. A
// swing that is quicker than the sub-steps would grow without end, so the body asks for more of them. Until it has them,
// it is given the inertia to slow that swing (inertia augmentation; Andrews, Teichmann and Kry, 2017).

import { Axes, setAxes, unrotate } from '../../../fixed/pose.js';
import { loadQuaternion, Quaternion } from '../../../fixed/quaternion.js';
import { bitLength, clamp, FIXED_ONE, leadingBits, nearest, roundFixed, twoTo } from '../../../fixed/rounding.js';
import { Vector } from '../../../fixed/vector.js';
import { divide, hypotenuse, multiplyDivide, squareRoot } from '../../../fixed/wide.js';
import { islandOf } from '../../bodies/islands.js';
import { FIXED_BITS } from '../../constants.js';
import type { Engine } from '../../engine.js';
import { JOINT } from '../../joint-table.js';
import type { BodyRow, JointRow } from '../../tables.js';
import { BODY } from '../../tables.js';
import type { SolverBodyRow } from '../solver-body.js';
import { raiseStrain, SOLVER_BODY, solverBodyOf, writeSolverInertia } from '../solver-body.js';
import { cappedShift } from './arithmetic.js';
import { copyInverseInertia } from './jointed-bodies.js';
import { JOINT_CONSTRAINT, JOINTED_BODY, jointIslandOf } from './layout.js';

const STIFFNESS_BITS = 30;
const MAX_EXCESS = 0x4_0000_0000_0000;
const MAX_STIFFNESS = 0x10_0000_0000;
/** How many times h² × force × arm a body's inertia must be, as a power of two. */
const STEADY_MARGIN_BITS = 2;
/** A link bears 2^this times its own mass at the fewest sub-steps. Each doubling takes a level, up to the next. */
const EASY_MASS_BITS = 3;
const MAX_LINK_LEVEL = 3;
/** Bits that are dropped from speed × impulse, on a joint island's heaviest body. A joint's sum is then under 2^52. */
const POWER_BITS = 22;
const MAX_POWER = 0x4_0000_0000_0000;

const principalArm = new Vector();
const rotation = new Quaternion();
const axes = new Axes();

/** Adds h² × force × the anchor's distance from each principal axis, in the units of 1 ÷ W. `reach` is the arm's length. */
export function addGeometricStiffness(
  engine: Engine,
  joint: JointRow,
  jointed: number,
  arm: Vector,
  reach: number,
): void {
  const { joints, bodies } = engine;
  const { records, substeps, substepRate } = engine.solver;
  const root: BodyRow = records[jointed + JOINTED_BODY.root] | 0;
  const at = jointed + JOINTED_BODY.geometricStiffness;
  const force = joints.get(joint, JOINT.force);
  const divisor = substeps * substepRate * 1024;
  const exponent =
    joints.link(joint, JOINT.massExponent) -
    bodies.link(root, BODY.massExponent) -
    2 * bodies.link(root, BODY.sizeExponent);
  if (records[jointed + JOINTED_BODY.isIsotropic] !== 0) {
    records[at] += cappedShift(multiplyDivide(force, reach, divisor), exponent, MAX_STIFFNESS);
    return;
  }
  setAxes(axes, loadQuaternion(rotation, bodies.data, root + BODY.principalRotation));
  const { x, y, z } = unrotate(principalArm, axes, arm);
  records[at] += cappedShift(multiplyDivide(force, hypotenuse(0, y, z), divisor), exponent, MAX_STIFFNESS);
  records[at + 1] += cappedShift(multiplyDivide(force, hypotenuse(x, 0, z), divisor), exponent, MAX_STIFFNESS);
  records[at + 2] += cappedShift(multiplyDivide(force, hypotenuse(x, y, 0), divisor), exponent, MAX_STIFFNESS);
}

/** Call this once all joints have added their stiffness and joined their bodies' islands. */
export function finishJointIslands(engine: Engine): void {
  const { solver } = engine;
  const { records, solverBodies } = solver;
  const { items, length } = solver.jointBatch.bodies;
  for (let index = 0; index < length; index++) {
    const jointed = items[index];
    const body: SolverBodyRow = records[jointed + JOINTED_BODY.body] | 0;
    if (solverBodies[body + SOLVER_BODY.isDynamic] === 0) continue;
    const head = solverBodyOf(engine, islandOf(engine.bodies.data, records[jointed + JOINTED_BODY.root] | 0));
    const jointIsland = solverBodies[head + SOLVER_BODY.jointedBody] | 0;
    const heaviest = jointIsland + JOINTED_BODY.maxMassExponent;
    records[jointed + JOINTED_BODY.jointIsland] = jointIsland;
    records[heaviest] = Math.max(records[heaviest], solverBodies[body + SOLVER_BODY.massExponent]);
    if (records[jointIsland + JOINTED_BODY.linkCount]++ === 0) solver.jointBatch.islands.push(jointIsland);
    augmentInertia(engine, jointed, body);
    copyInverseInertia(solver, jointed, body);
  }
  for (let index = 0; index < length; index++) {
    const body: SolverBodyRow = records[items[index] + JOINTED_BODY.body] | 0;
    if (solverBodies[body + SOLVER_BODY.jointCount] < 2) continue;
    // A link passes on a load only as fast as its own mass allows. To wait for the stretch would be too late.
    const heaviest = records[(records[items[index] + JOINTED_BODY.jointIsland] | 0) + JOINTED_BODY.maxMassExponent];
    const level = Math.min(heaviest - solverBodies[body + SOLVER_BODY.massExponent] - EASY_MASS_BITS, MAX_LINK_LEVEL);
    raiseStrain(solver, body, 2 * (level - solver.level));
  }
}

/** I ← max(I, margin × h² × force × arm), about each principal axis. */
function augmentInertia({ solver, bodies }: Engine, jointed: number, body: SolverBodyRow): void {
  const { records, solverBodies } = solver;
  const root: BodyRow = records[jointed + JOINTED_BODY.root] | 0;
  const axisCount = records[jointed + JOINTED_BODY.isIsotropic] === 0 ? 3 : 1;
  const exponent = bodies.link(root, BODY.inertiaExponent) + STEADY_MARGIN_BITS + FIXED_BITS - STIFFNESS_BITS;
  let isAugmented = false;
  for (let axis = 0; axis < axisCount; axis++) {
    const at = body + SOLVER_BODY.sqrtInverseInertia + axis;
    const stiffness = Math.min(records[jointed + JOINTED_BODY.geometricStiffness + axis], MAX_STIFFNESS);
    const inverseInertia = roundFixed(solverBodies[at] * solverBodies[at]);
    const product = leadingBits(stiffness, stiffness, 20) * inverseInertia;
    const excess = nearest(Math.min(product * twoTo(exponent), MAX_EXCESS));
    // The force is that of the last tick, so the sub-steps are asked for before they are needed.
    if (excess > 0) raiseStrain(solver, body, bitLength(2 * excess) - FIXED_BITS);
    if (excess <= FIXED_ONE) continue;
    solverBodies[at] = Math.max(divide(solverBodies[at] * 1024, squareRoot(excess)), 1);
    isAugmented = true;
  }
  if (isAugmented) writeSolverInertia(solverBodies, body, bodies.data);
}

/** The shift that brings a joint's speed × impulse to the unit in which its joint island sums them. */
export function powerScaleOf(records: Float64Array, constraint: number): number {
  const heaviest = records[jointIslandOf(records, constraint) + JOINTED_BODY.maxMassExponent] | 0;
  return twoTo(-Math.min(heaviest - (records[constraint + JOINT_CONSTRAINT.massExponent] | 0) + POWER_BITS, 52));
}

export function addPower(records: Float64Array, sum: number, power: number): void {
  records[sum] = clamp(records[sum] + power, -MAX_POWER, MAX_POWER);
}
