// How many sub-steps each body needs. A constraint is a spring whose stiffness goes as 1 ÷ h², so each level of sub-steps
// quarters its deflection. Strain is that deflection ÷ what can be borne; the level that brings it to 1 is asked for.

import { FULL_TURN } from '../../fixed/angle.js';
import { bitLength, clamp, FIXED_ONE, shift, twoTo } from '../../fixed/rounding.js';
import { largestComponent, subtract, Vector } from '../../fixed/vector.js';
import { divide, multiplyDivide, multiplyFixed } from '../../fixed/wide.js';
import {
  FIXED_BITS,
  MAX_SAG,
  MAX_SUBSTEP_LEVEL,
  MAX_SUBSTEP_TURN,
  SAG_PER_THICKNESS,
  SAGITTA_PER_RADIUS,
  STRETCH_PER_SIZE,
} from '../constants.js';
import { CONTACT_CONSTRAINT } from '../constraints/contact/layout.js';
import { peakDeflection, steadyDeflection } from '../constraints/contact/store.js';
import { JOINT_CONSTRAINT, JOINTED_BODY, jointIslandOf } from '../constraints/joint/layout.js';
import { leverExponent } from '../constraints/joint/prepare.js';
import { centripetalSpeed, jointDeflection, orbitRadius } from '../constraints/joint/strain.js';
import type { SolverBodyRow } from '../constraints/solver-body.js';
import { bodySize, ISLAND, lighterBody, raiseStrain, SOLVER_BODY } from '../constraints/solver-body.js';
import type { SolverMemory } from '../constraints/solver-memory.js';
import type { Engine } from '../engine.js';
import { JOINT } from '../joint-table.js';
import { AABB } from '../shapes/aabb.js';
import type { Shape } from '../shapes/shape.js';
import type { BodyRow, JointRow } from '../tables.js';
import { BODY, CONTACT } from '../tables.js';
import { heightOf } from './buckling.js';
import { rimSpeedOf } from './motion.js';

/** m. Under this, a depth is mostly rounding. */
const MIN_TOLERANCE = 8;
/** s from one side to the other, of a pendulum of 16 m. */
const LONGEST_SWING = 4;
/** A spring with a higher damping ratio has no swing to keep. */
const MAX_SWINGING_DAMPING = FIXED_ONE / 4;
/** 1/6 rad in a sub-step. */
const MAX_UNDAMPED_PHASE = 174_763;

const bounds = new AABB();
const span = new Vector();

/** Ends a batch. One that has crushed something or is two levels short, and can afford more sub-steps, is rejected. */
export function measureStrain(engine: Engine): void {
  const { solver } = engine;
  const { contactConstraints, jointConstraints } = solver;
  if (!solver.hasAdaptable) return;
  for (let index = solver.firstContact; index < contactConstraints.length; index++) {
    const constraint = contactConstraints.items[index];
    if (solver.records[constraint + CONTACT_CONSTRAINT.isLive] !== 0) measureContact(engine, constraint);
  }
  for (let index = solver.firstJoint; index < jointConstraints.length; index++)
    measureJoint(engine, jointConstraints.items[index]);
}

/** The island of a constraint between two solver bodies, or 0 if it could take no more sub-steps than the fewest. */
function adaptableIsland({ solverBodies }: SolverMemory, bodyA: SolverBodyRow, bodyB: SolverBodyRow): number {
  const body = lighterBody(solverBodies, bodyA, bodyB);
  return solverBodies[body + SOLVER_BODY.isInLargeIsland] === 0 ? solverBodies[body + SOLVER_BODY.island] | 0 : 0;
}

/** Call this too before a constraint is replaced. */
export function measureContact(engine: Engine, constraint: number): void {
  const { solver, contacts, geometries } = engine;
  const { records, substepRate } = solver;
  const bodyA = records[constraint + CONTACT_CONSTRAINT.bodyA] | 0;
  const bodyB = records[constraint + CONTACT_CONSTRAINT.bodyB] | 0;
  const depth = -records[constraint + CONTACT_CONSTRAINT.minSeparation];
  if (depth <= 0 || records[constraint + CONTACT_CONSTRAINT.maxNormalImpulse] === 0) return;
  const island = adaptableIsland(solver, bodyA, bodyB);
  // What is wedged would only be squeezed harder.
  if (island === 0 || records[constraint + CONTACT_CONSTRAINT.isWedged] !== 0) return;
  records[island + ISLAND.isPressed] = 1;
  // At the fewest sub-steps there is no level to give back, so only a strain past 1 matters.
  if (solver.level === 0 && depth < harmlessDepth(engine, island, records[constraint + CONTACT_CONSTRAINT.thickness]))
    return;
  const contact = records[constraint + CONTACT_CONSTRAINT.contact] | 0;
  const shapeA = geometries.attachment(contacts.link(contact, CONTACT.geometryA));
  const shapeB = geometries.attachment(contacts.link(contact, CONTACT.geometryB));
  const isDynamicA = solver.solverBodies[bodyA + SOLVER_BODY.isDynamic] !== 0;
  const isDynamicB = solver.solverBodies[bodyB + SOLVER_BODY.isDynamic] !== 0;
  const shape = !isDynamicB || (isDynamicA && shapeA.thickness < shapeB.thickness) ? shapeA : shapeB;

  // What joints hold together is no column.
  const isLoose =
    solver.solverBodies[bodyA + SOLVER_BODY.jointCount] + solver.solverBodies[bodyB + SOLVER_BODY.jointCount] === 0;
  const bearable =
    Math.max(
      isLoose ? columnSag(engine, island, shape.thickness, middleOf(shape)) : sagOf(shape.thickness),
      MIN_TOLERANCE,
    ) * substepRate;

  // An overlap that a scene began with is deep but bears nothing, and a blow bears much but is not deep.
  const sag = Math.min(depth, steadyDeflection(records, constraint));
  const crush = Math.min(depth, peakDeflection(records, constraint));
  noteStrain(solver, bodyA, bodyB, sag, bearable);
  noteStrain(solver, bodyA, bodyB, crush, shift(shape.thickness * substepRate, 1 / 4));
  if (sag > 4 * bearable || 2 * crush > shape.thickness * substepRate) refine(engine, island, bodyA, bodyB);
}

/** A quarter of the sag at which a column buckles (see buckling.ts), for the weakest way to stack a shape. */
function columnSag(engine: Engine, island: number, thickness: number, middle: number): number {
  const height = heightOf(engine, island);
  if (height <= thickness) return sagOf(thickness);
  return Math.min(sagOf(thickness), multiplyDivide(multiplyDivide(4 * middle, thickness, height), thickness, height));
}

function middleOf({ halfExtents: { x, y, z } }: Shape): number {
  return x + y + z - Math.min(x, y, z) - Math.max(x, y, z);
}

/** C ÷ h that any shape in an island can bear, if it is no thinner than this. The island keeps that of its thinnest. */
function harmlessDepth(engine: Engine, island: number, thickness: number): number {
  const { records, substepRate } = engine.solver;
  if (thickness < records[island + ISLAND.minThickness] || records[island + ISLAND.minThickness] === 0) {
    records[island + ISLAND.minThickness] = thickness;
    records[island + ISLAND.harmlessDepth] = columnSag(engine, island, thickness, thickness) * substepRate;
  }
  return records[island + ISLAND.harmlessDepth];
}

function sagOf(thickness: number): number {
  return Math.min(divide(thickness, SAG_PER_THICKNESS), MAX_SAG);
}

function measureJoint(engine: Engine, constraint: number): void {
  const { solver } = engine;
  const { records, solverBodies, substepRate } = solver;
  const bodyA = records[constraint + JOINT_CONSTRAINT.bodyA] | 0;
  const bodyB = records[constraint + JOINT_CONSTRAINT.bodyB] | 0;
  const island = adaptableIsland(solver, bodyA, bodyB);
  if (island === 0) return;

  // Angles are taken at this lever, so they are lengths too.
  const lever = twoTo(FIXED_BITS + leverExponent(solver, constraint));
  const stretch = jointDeflection(solver, constraint, false);
  noteStrain(solver, bodyA, bodyB, stretch, Math.min(divide(lever, STRETCH_PER_SIZE), MAX_SAG) * substepRate);
  // To close a gap as wide as a body would fling it, however long its arm.
  const size = bodySize(solverBodies, lighterBody(solverBodies, bodyA, bodyB));
  if (2 * stretch > Math.min(lever, size) * substepRate) refine(engine, island, bodyA, bodyB);

  // A beam of links this long, D in all, droops by θ D² ÷ (4 × lever) if its root bends by θ.
  bounds.load(records, island + ISLAND.bounds);
  const extent = Math.max(largestComponent(subtract(span, bounds.max, bounds.min)), lever);
  const bend = Math.max(multiplyDivide(lever, lever, STRETCH_PER_SIZE * extent), MIN_TOLERANCE);
  noteStrain(solver, bodyA, bodyB, jointDeflection(solver, constraint, true), bend * substepRate);

  // The spring that holds an orbiting body is stretched in a direction that keeps turning, so its damper takes energy.
  const links = records[jointIslandOf(records, constraint) + JOINTED_BODY.linkCount];
  const radius = Math.min((lever + orbitRadius(records, constraint)) * links, twoTo(36));
  const bearable = divide(radius * substepRate, SAGITTA_PER_RADIUS);
  noteStrain(solver, bodyA, bodyB, centripetalSpeed(records, constraint), bearable);
  measureSpring(engine, constraint, island);
  const isPoint = records[constraint + JOINT_CONSTRAINT.point] !== 0;
  const missingLevels = isPoint ? 0 : records[constraint + JOINT_CONSTRAINT.missingLevels];
  if (missingLevels === 0) return;
  raiseStrain(solver, lighterBody(solverBodies, bodyA, bodyB), 2 * missingLevels);
  refine(engine, island, bodyA, bodyB);
}

/** The integrator damps a spring by the ratio (hω)³ ÷ 32. While hω ≤ 1/6 + 4ζ, that is slight beside its own, ζ. */
function measureSpring(engine: Engine, constraint: number, island: number): void {
  const { solver, joints } = engine;
  const joint: JointRow = solver.records[constraint + JOINT_CONSTRAINT.joint] | 0;
  const hertz = joints.get(joint, JOINT.springHertz);
  const dampingRatio = joints.get(joint, JOINT.springDampingRatio);
  if (hertz === 0 || dampingRatio > MAX_SWINGING_DAMPING) return;
  const bodyA = solver.records[constraint + JOINT_CONSTRAINT.bodyA] | 0;
  const bodyB = solver.records[constraint + JOINT_CONSTRAINT.bodyB] | 0;
  const phase = divide(multiplyFixed(hertz, FULL_TURN), solver.substepRate);
  const maxPhase = MAX_UNDAMPED_PHASE + 4 * dampingRatio;
  noteStrain(solver, bodyA, bodyB, multiplyFixed(phase, phase), multiplyFixed(maxPhase, maxPhase));
  if (phase > 2 * maxPhase) refine(engine, island, bodyA, bodyB);
}

/** A blow can spin a body so fast that its contacts say nothing of the rest of the sub-step. Call this after an impact. */
export function measureSpin(engine: Engine, body: SolverBodyRow): void {
  const { solver } = engine;
  const { solverBodies, substepRate } = solver;
  const spin = shift(rimSpeedOf(solverBodies, body), solverBodies[body + SOLVER_BODY.sizeScale]);
  const excess = divide(spin, MAX_SUBSTEP_TURN * substepRate);
  if (excess <= 2) return;
  raiseStrain(solver, body, 2 * bitLength(excess - 1));
  refine(engine, solverBodies[body + SOLVER_BODY.island] | 0, body, 0);
}

function noteStrain(
  solver: SolverMemory,
  bodyA: SolverBodyRow,
  bodyB: SolverBodyRow,
  deflection: number,
  tolerance: number,
): void {
  if (deflection <= 0) return;
  // ⌈log₂ (deflection ÷ tolerance)⌉, down to −8.
  const ratio = divide(Math.min(deflection, twoTo(42)) * 256, Math.max(tolerance, 1));
  raiseStrain(solver, bodyA, bitLength(ratio) - 8);
  raiseStrain(solver, bodyB, bitLength(ratio) - 8);
}

function refine({ solver, bodies }: Engine, island: number, bodyA: SolverBodyRow, bodyB: SolverBodyRow): void {
  const { solverBodies } = solver;
  if (solver.records[island + ISLAND.maxLevel] <= solver.level) return;
  const body = lighterBody(solverBodies, bodyA, bodyB);
  const root = solverBodies[body + SOLVER_BODY.root] | 0;
  const level = clamp(levelFor(solverBodies[body + SOLVER_BODY.strain]), solver.level + 1, MAX_SUBSTEP_LEVEL);
  bodies.set(root, BODY.substepLevel, Math.max(level, bodies.get(root, BODY.substepLevel)));
  bodies.set(root, BODY.spareLevelTicks, 0);
  solver.coarseIslands.push(island);
}

function levelFor(strain: number): number {
  return Math.min((strain + 1) >> 1, MAX_SUBSTEP_LEVEL);
}

/**
 * A level rises at once. It falls by one after a quarter of a second in which the next lower had half its strain to spare.
 * What hangs from joints needs more to spare, as a chain adds up the sag of its links, and waits for longer than a swing takes:
 * joints that stiffened at the bottom of each would pump it.
 */
export function storeLevel({ solver, bodies: { data }, tickRate }: Engine, root: BodyRow, body: SolverBodyRow): void {
  const strain = solver.solverBodies[body + SOLVER_BODY.strain];
  const level = data[root + BODY.substepLevel];
  const island = solver.solverBodies[body + SOLVER_BODY.island] | 0;
  const hangs =
    solver.solverBodies[body + SOLVER_BODY.jointCount] !== 0 && solver.records[island + ISLAND.isPressed] === 0;
  const spareTicks =
    level > Math.max(levelFor(strain + (hangs ? 3 : 1)), 0) ? data[root + BODY.spareLevelTicks] + 1 : 0;

  const falls = hangs ? spareTicks > LONGEST_SWING * tickRate : 4 * spareTicks > tickRate;
  data[root + BODY.substepLevel] = falls ? level - 1 : Math.max(level, levelFor(strain));
  data[root + BODY.spareLevelTicks] = falls ? 0 : spareTicks;
  data[root + BODY.maxLevel] = solver.records[island + ISLAND.maxLevel];
}
