// Central friction, as in Box3D: a manifold has one friction constraint at its centre, one against twisting, and maybe
// one against rolling. With the normal n and the tangents t₁ and t₂:
//   sliding   J = (−t, −rA × t, t, rB × t)   |λ| ≤ μ Σ λn
//   twisting  J = (0, −n, 0, n)              |λ| ≤ Σ (μ × distance from the centre + rolling resistance) λn
//   rolling   J = (0, −t, 0, t)              |λ| ≤ rolling resistance × Σ λn
import { dotInterleaved, LANES, loadInterleaved, SCALAR, storeInterleaved, XYZ } from '../../../fixed/lanes.js';
import { clamp, FIXED_ONE, roundFixed, shift } from '../../../fixed/rounding.js';
import { add, divideBy, load, set, subtract, Vector } from '../../../fixed/vector.js';
import { divide, multiplyDivide, squareRoot } from '../../../fixed/wide.js';
import { materialVector } from '../../bodies/materials.js';
import { SEPARATION } from '../../collision/manifold/manifold.js';
import { MANIFOLD } from '../../collision/manifold/pool.js';
import { HOVER_SLOPS } from '../../constants.js';
import type { Engine } from '../../engine.js';
import type { ContactRow } from '../../tables.js';
import { CONTACT, MATERIAL, PATCH } from '../../tables.js';
import { bodySize, MASS_ONE, SOLVER_BODY } from '../solver-body.js';
import type { SolverMemory } from '../solver-memory.js';
import {
  angularTermOfK,
  armScaleOf,
  bodyOn,
  effectiveMassOf,
  finishPart,
  linearTermOfK,
  scaleBy,
  writeAngular,
  writeLinear,
  writeTorque,
} from './jacobians.js';
import {
  CONTACT_CONSTRAINT,
  CONTACT_PAIR,
  FRICTION,
  FRICTION_ONE,
  firstPointOf,
  LINEAR,
  PART,
  POINT,
  pairOf,
  rowsEndOf,
  TWIST,
} from './layout.js';
import { GATHERED, gatheredPoints } from './points.js';
import { fromStored } from './warm-start.js';

/** The weight in the centre of friction of a point that is as deep as the deepest. */
const FULL_WEIGHT = 64;
/** A torque that is measured at this many radii of gyration has the largest K that the solver's products allow. */
const MAX_TORQUE_RADIUS = 32;
/** The bounds within which the products that invert a 2×2 K are exact. */
const MAX_INVERTED_K = 2048 * FIXED_ONE;
const MAX_CROSS_MASS = 64 * MASS_ONE;
/** From one direction of a friction constraint to the other. */
const ROW = FRICTION.linear2 - FRICTION.linear1;

/** Of each lane: its centre of friction, given as its points are, and the radius at which a torque is measured. */
const centers = new Float64Array(XYZ);
const radii = new Float64Array(SCALAR);
const normal = new Vector();
const tangent = new Vector();
const point = new Vector();
const center = new Vector();
const armA = new Vector();
const armB = new Vector();
const column = new Vector();
const turns = new Float64Array(3);

/** Gives a block the parts that any of its lanes needs. Its points must be gathered. `solver.records` may be a new array afterwards. */
export function prepareFriction(engine: Engine, block: number): void {
  const { solver } = engine;
  const pairs = pairOf(solver.records, block);
  const hasPoints = solver.records[block + CONTACT_CONSTRAINT.rowCount] > 1;
  let slides = false;
  let rolls = false;
  for (let pair = pairs; pair < pairs + LANES; pair++) {
    slides ||= solver.records[pair + CONTACT_PAIR.frictionCoefficient] > 0;
    rolls ||= solver.records[pair + CONTACT_PAIR.rollingResistance] > 0;
  }
  for (let lane = 0; lane < LANES; lane++) solver.records[block + lane + CONTACT_CONSTRAINT.awaitsFriction] = 0;
  if (!slides && !rolls) return;
  const friction = claimPart(solver, block, CONTACT_CONSTRAINT.friction, FRICTION.stride);
  writeSliding(engine, block, friction);
  if (solver.hasBelts) writeBeltSpeeds(engine, block, friction);
  finishFriction(engine, block, friction, PATCH.frictionImpulse);
  if (rolls || hasPoints) prepareTwist(engine, block, claimPart(solver, block, CONTACT_CONSTRAINT.twist, TWIST.stride));
  if (!rolls) return;
  const rolling = claimPart(solver, block, CONTACT_CONSTRAINT.rolling, FRICTION.stride);
  for (let constraint = block; constraint < block + LANES; constraint++) writeRolling(solver, constraint);
  finishFriction(engine, block, rolling, PATCH.rollingImpulse);
}

function claimPart(solver: SolverMemory, block: number, field: number, width: number): number {
  const part = solver.claimBlock(width);
  for (let lane = 0; lane < LANES; lane++) solver.records[block + field + lane] = part + lane;
  return part;
}

/** Some direction at a right angle to another. Both have 20 fractional bits. */
function tangentOf(out: Vector, { x, y, z }: Vector): Vector {
  const isAlongX = Math.abs(x) > FIXED_ONE / 2;
  const other = isAlongX ? x : z;
  const size = squareRoot((y * y + other * other) * 256);
  const along = divide(y * (16 * FIXED_ONE), size);
  const across = divide(other * (16 * FIXED_ONE), size);
  return set(out, isAlongX ? along : 0, isAlongX ? 0 - across : across, isAlongX ? 0 : 0 - along);
}

/** Sets `center` to the mean of a lane's points, leaving out by degrees those that hover above the deepest. Returns its separation. */
function findCenter(records: Float64Array, block: number, lane: number, deepest: number): number {
  const constraint = block + lane;
  const blockEnd = rowsEndOf(records, block);
  const maxHeight = shift(records[constraint + CONTACT_CONSTRAINT.slop], HOVER_SLOPS);
  const weightPerHeight = divide(FULL_WEIGHT * FIXED_ONE, maxHeight);
  let weights = 0;
  let separations = 0;
  set(center, 0, 0, 0);
  for (
    let at = firstPointOf(constraint), source = lane;
    at < blockEnd + lane;
    at += POINT.stride, source += GATHERED.stride
  ) {
    const separation = gatheredPoints[source + GATHERED.separation];
    const height = clamp(separation - Math.max(deepest, 0), 0, maxHeight);
    const anyWeight = FULL_WEIGHT - roundFixed(height * weightPerHeight);
    const weight = at < records[constraint + CONTACT_CONSTRAINT.pointsEnd] ? anyWeight : 0;
    loadInterleaved(point, gatheredPoints, source);
    set(center, center.x + weight * point.x, center.y + weight * point.y, center.z + weight * point.z);
    weights += weight;
    separations += weight * separation;
  }
  weights = Math.max(weights, 1);
  divideBy(center, center, weights);
  return divide(separations, weights);
}

function writeSliding({ solver, manifolds: { data } }: Engine, block: number, part: number): void {
  const { records, solverBodies } = solver;
  const pairs = pairOf(records, block);
  const hasPoints = records[block + CONTACT_CONSTRAINT.rowCount] > 1;
  for (let lane = 0; lane < LANES; lane++) {
    const constraint = block + lane;
    const pair = pairs + lane;
    const friction = part + lane;
    const manifold = records[constraint + CONTACT_CONSTRAINT.manifold] | 0;
    const slop = records[constraint + CONTACT_CONSTRAINT.slop];
    const deepest = data[manifold + (data[manifold + MANIFOLD.deepestPoint] | 0) + SEPARATION];

    let separation = deepest;
    loadInterleaved(center, gatheredPoints, lane);
    // In a deep overlap, the separation of the deepest point could put it far outside a thin body.
    if (hasPoints) separation = Math.max(deepest, Math.min(findCenter(records, block, lane, deepest), -2 * slop));
    storeInterleaved(centers, lane, center);

    // Both act at one point, which keeps angular momentum. Across a wide gap, or an overlap that is deeper than a body,
    // each stays by its own surface instead.
    const halfway = clamp(shift(separation, 1 / 2), 0 - records[pair + CONTACT_PAIR.frictionDepth], slop);
    loadInterleaved(normal, records, constraint + CONTACT_CONSTRAINT.linear);
    for (let side = 0; side < 2; side++) {
      const arm = side === 0 ? armA : armB;
      const distance = side === 0 ? halfway - separation : 0 - halfway;
      add(arm, loadInterleaved(arm, records, pair + CONTACT_PAIR.fromCenterA + side * XYZ), center);
      set(point, roundFixed(normal.x * distance), roundFixed(normal.y * distance), roundFixed(normal.z * distance));
      scaleBy(arm, add(arm, arm, point), armScaleOf(records, constraint, solverBodies, side));
    }
    tangentOf(tangent, normal);
    for (let row = friction; row < friction + 2 * ROW; row += ROW) {
      const { x, y, z } = tangent;
      writeLinear(solver, constraint, row + FRICTION.linear1, tangent);
      records[row + FRICTION.linear1 + LINEAR.drift] = roundFixed(
        dotInterleaved(records, pair + CONTACT_PAIR.drift, x, y, z),
      );
      writeAngular(records, row + FRICTION.angular1, 0, armA, tangent);
      writeAngular(records, row + FRICTION.angular1, 1, armB, tangent);
      tangent.x = roundFixed(normal.y * z - normal.z * y);
      tangent.y = roundFixed(normal.z * x - normal.x * z);
      tangent.z = roundFixed(normal.x * y - normal.y * x);
    }
    records[friction + FRICTION.coefficient] = records[pair + CONTACT_PAIR.frictionCoefficient];
  }
}

/** @cold */
function writeBeltSpeeds(engine: Engine, block: number, part: number): void {
  const { contacts, solver } = engine;
  const { records } = solver;
  for (let member = 0; member < LANES; member++) {
    const isLive = records[block + member + CONTACT_CONSTRAINT.isLive] !== 0;
    const contact: ContactRow = isLive ? records[block + member + CONTACT_CONSTRAINT.contact] | 0 : 0;
    materialVector(armA, engine, contacts.link(contact, CONTACT.geometryA), MATERIAL.surfaceVelocity);
    materialVector(armB, engine, contacts.link(contact, CONTACT.geometryB), MATERIAL.surfaceVelocity);
    const { x, y, z } = subtract(armB, armB, armA);
    for (let row = 0; row < 2; row++) {
      const speed = dotInterleaved(records, part + member + FRICTION.linear1 + row * ROW, x, y, z);
      records[part + member + FRICTION.beltSpeeds + row * SCALAR] = roundFixed(speed);
    }
  }
}

function writeRolling(solver: SolverMemory, constraint: number): void {
  const { records } = solver;
  const friction = records[constraint + CONTACT_CONSTRAINT.friction] | 0;
  const rolling = records[constraint + CONTACT_CONSTRAINT.rolling] | 0;
  const radius = minGyrationRadius(solver, constraint);
  for (let row = 0; row < 2 * ROW; row += ROW) {
    for (let at = 0; at < LINEAR.stride; at += SCALAR) records[rolling + row + FRICTION.linear1 + at] = 0;
    loadInterleaved(tangent, records, friction + row + FRICTION.linear1);
    writeTorque(solver, constraint, rolling + row + FRICTION.angular1, tangent, radius);
  }
  records[rolling + FRICTION.beltSpeeds] = records[rolling + FRICTION.beltSpeeds + SCALAR] = 0;
  const resistance = records[pairOf(records, constraint) + CONTACT_PAIR.rollingResistance];
  records[rolling + FRICTION.coefficient] = multiplyDivide(resistance, FIXED_ONE, radius);
}

/**
 * A coefficient, as the ratio of a part's unit of impulse to the normal impulses' unit.
 * @inline
 */
function scaledCoefficient(records: Float64Array, constraint: number, part: number, coefficient: number): number {
  return shift(
    coefficient,
    ((FRICTION_ONE / FIXED_ONE) * records[constraint + PART.boost]) / records[part + PART.boost],
  );
}

/** Completes a part against sliding or rolling, whose stored impulse is in this column of the patches. */
function finishFriction({ solver, patches }: Engine, block: number, part: number, stored: number): void {
  finishPart(solver, block, part, part + FRICTION.linear1, part + FRICTION.angular1, part + FRICTION.impulse1, ROW);
  const { records } = solver;
  const pairs = pairOf(records, block);
  const tangents = (records[block + CONTACT_CONSTRAINT.friction] | 0) + FRICTION.linear1;
  for (let lane = 0; lane < LANES; lane++) {
    const constraint = block + lane;
    const friction = part + lane;
    const coefficient = records[friction + FRICTION.coefficient];
    records[friction + FRICTION.coefficient] = scaledCoefficient(records, constraint, friction, coefficient);
    writeFrictionMasses(records, friction);
    // The impulse is stored in world axes, since the tangents change from step to step.
    const patch = records[constraint + CONTACT_CONSTRAINT.patch] | 0;
    const x = fromStored(records, friction, pairs + lane, patches.data[patch + stored]);
    const y = fromStored(records, friction, pairs + lane, patches.data[patch + stored + 1]);
    const z = fromStored(records, friction, pairs + lane, patches.data[patch + stored + 2]);
    const limit = coefficient === 0 ? 0 : records[friction + PART.limit];
    for (let row = 0; row < 2; row++) {
      const impulse = roundFixed(dotInterleaved(records, tangents + lane + row * ROW, x, y, z));
      records[friction + FRICTION.impulse1 + row * SCALAR] = clamp(impulse, 0 - limit, limit);
      records[friction + FRICTION.sums + row * SCALAR] = 0;
    }
  }
}

/** An entry of a friction constraint's 2×2 K, between the rows that lie so far from its first. */
function frictionK(records: Float64Array, friction: number, row: number, other: number): number {
  return (
    linearTermOfK(records, friction, friction + FRICTION.linear1 + row, friction + FRICTION.linear1 + other) +
    angularTermOfK(records, friction, friction + FRICTION.angular1 + row, friction + FRICTION.angular1 + other)
  );
}

/** Inverts the 2×2 K by elimination. Where it is nearly singular, both equations get the sliding mass. */
function writeFrictionMasses(records: Float64Array, friction: number): void {
  const first = frictionK(records, friction, 0, 0);
  const cross = frictionK(records, friction, 0, ROW);
  const second = frictionK(records, friction, ROW, ROW);
  const slidingMass = effectiveMassOf(Math.max(first, second) + Math.abs(cross));
  const isInRange = Math.max(first, second) <= MAX_INVERTED_K;
  const coupling = isInRange ? cross : 0;
  const ratio = divide(coupling * FIXED_ONE, Math.max(first, FIXED_ONE / 4));
  const remainder = second - roundFixed(coupling * ratio);
  const isRegular = isInRange && Math.min(first, remainder) >= FIXED_ONE / 4;
  const mass22 = effectiveMassOf(remainder);
  const mass12 = roundFixed(0 - ratio * (isRegular ? mass22 : 0));
  const mass11 = Math.min(
    effectiveMassOf(first) - roundFixed(ratio * clamp(mass12, -MAX_CROSS_MASS, MAX_CROSS_MASS)),
    4 * MASS_ONE,
  );
  records[friction + FRICTION.slidingMass] = slidingMass;
  records[friction + FRICTION.mass11] = isRegular ? mass11 : slidingMass;
  records[friction + FRICTION.mass12] = mass12;
  records[friction + FRICTION.mass22] = isRegular ? mass22 : slidingMass;
}

/** The least radius of gyration of the bodies that move: a torque measured there has a K of about 1. */
function minGyrationRadius({ records, solverBodies }: SolverMemory, constraint: number): number {
  const radiusA = solverBodies[bodyOn(records, constraint, 0) + SOLVER_BODY.gyrationRadius];
  const radiusB = solverBodies[bodyOn(records, constraint, 1) + SOLVER_BODY.gyrationRadius];
  const least = Math.min(radiusA, radiusB);
  return least === 0 ? Math.max(radiusA, radiusB, 1) : least;
}

/** A twist is measured at the spread of the points, or nearer if a thin body turns easily that way. */
function prepareTwist(engine: Engine, block: number, part: number): void {
  const { solver, patches } = engine;
  const { records } = solver;
  const pairs = pairOf(records, block);
  const blockEnd = rowsEndOf(records, block);
  for (let lane = 0; lane < LANES; lane++) {
    const constraint = block + lane;
    const pair = pairs + lane;
    let spread = 0;
    for (
      let at = firstPointOf(constraint), source = lane;
      at < blockEnd + lane;
      at += POINT.stride, source += GATHERED.stride
    ) {
      loadInterleaved(point, gatheredPoints, source);
      // In units of 16, so that its square is exact.
      const { x, y, z } = scaleBy(point, subtract(point, point, loadInterleaved(center, centers, lane)), 1 / 16);
      const distance = squareRoot(x * x + y * y + z * z);
      records[at + POINT.twistCoefficient] =
        shift(records[pair + CONTACT_PAIR.frictionCoefficient] * distance, 16 / FIXED_ONE) +
        records[pair + CONTACT_PAIR.rollingResistance];
      spread = Math.max(spread, 16 * distance);
    }
    const minRadius = minGyrationRadius(solver, constraint);
    let radius = clamp(spread, minRadius, MAX_TORQUE_RADIUS * minRadius);
    if (radius < spread) radius = widenedRadius(solver, constraint, radius, spread);
    radii[lane] = radius;
    loadInterleaved(normal, records, constraint + CONTACT_CONSTRAINT.linear);
    writeTorque(solver, constraint, part + lane + TWIST.angular, normal, radius);
  }
  finishPart(solver, block, part, 0, part + TWIST.angular, part + TWIST.effectiveMass, TWIST.stride);
  for (let lane = 0; lane < LANES; lane++) {
    const constraint = block + lane;
    const twist = part + lane;
    const boostRatio = records[constraint + PART.boost] / records[twist + PART.boost];
    let hold = 0;
    for (let at = firstPointOf(constraint) + POINT.twistCoefficient; at < blockEnd + lane; at += POINT.stride) {
      hold += records[at];
      records[at] = shift(divide(records[at] * FRICTION_ONE, radii[lane]), boostRatio);
    }
    const mass = effectiveMassOf(angularTermOfK(records, twist, twist + TWIST.angular, twist + TWIST.angular));
    const patch = records[constraint + CONTACT_CONSTRAINT.patch] | 0;
    const impulse = fromStored(records, twist, pairs + lane, patches.data[patch + PATCH.twistImpulse]);
    records[twist + TWIST.effectiveMass] = mass;
    records[twist + TWIST.impulse] = Math.min(mass, hold) === 0 ? 0 : impulse;
  }
}

/**
 * Widens the radius of a twist, up to `spread`, as far as each body's term of K stays within what MAX_TORQUE_RADIUS allows.
 * @cold
 */
function widenedRadius(
  { records, solverBodies }: SolverMemory,
  constraint: number,
  start: number,
  spread: number,
): number {
  const linear = constraint + CONTACT_CONSTRAINT.linear;
  let limit = spread;
  for (let side = 0; side < 2; side++) {
    const body = bodyOn(records, constraint, side);
    for (let axis = 0; axis < 3; axis++) {
      const { x, y, z } = load(column, solverBodies, body + SOLVER_BODY.inverseInertia + 3 * axis);
      turns[axis] = shift(dotInterleaved(records, linear, x, y, z), 1 / FIXED_ONE);
    }
    // n · W n, of which the root is L ÷ the radius of gyration about n.
    const scale = solverBodies[body + SOLVER_BODY.inertiaScale];
    const ease = squareRoot(Math.max(shift(dotInterleaved(records, linear, turns[0], turns[1], turns[2]), scale), 0));
    if (ease === 0) continue;
    const size = bodySize(solverBodies, body);
    limit = Math.min(limit, multiplyDivide(size, MAX_TORQUE_RADIUS * 1024, ease));
  }
  return Math.max(start, limit);
}
