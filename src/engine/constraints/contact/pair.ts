// Begins a contact constraint with what follows from its two geometries and bodies: materials, masses and arms.
import { SCALAR, storeInterleaved } from '../../../fixed/lanes.js';
import { bitLength, clamp, FIXED_ONE, shift, twoTo, UNIT_ONE } from '../../../fixed/rounding.js';
import {
  add,
  crossFixed,
  divideBy,
  dotUnit,
  load,
  subtract,
  taxicabLength,
  Vector,
  ZERO,
} from '../../../fixed/vector.js';
import { divide, multiplyDivide, multiplyFixed } from '../../../fixed/wide.js';
import { layout } from '../../../state/schema.js';
import { pairFriction, pairRestitution } from '../../bodies/materials.js';
import { MANIFOLD } from '../../collision/manifold/pool.js';
import { MAX_MOVING_WIDTH, MAX_SLOP, MIN_IMPACT_SPEED } from '../../constants.js';
import type { Engine } from '../../engine.js';
import type { GeometryRow, PatchRow } from '../../tables.js';
import { BODY, DYNAMIC, GEOMETRY, PATCH } from '../../tables.js';
import type { SolverBodyRow } from '../solver-body.js';
import { angularVelocityOf, lighterBody, SOLVER_BODY, speedBetween } from '../solver-body.js';
import type { SolverMemory } from '../solver-memory.js';
import { TO_SUM } from './jacobians.js';
import { blockOf, CONTACT_CONSTRAINT, CONTACT_PAIR, MAX_KEPT_SEPARATION, PART } from './layout.js';

/** An entry of `solver.pendingContacts`: one manifold. */
export const PENDING = layout({
  contact: 1,
  geometryA: 1,
  geometryB: 1,
  bodyA: 1,
  bodyB: 1,
  manifold: 1,
  patch: 1,
  pointCount: 1,
  isLoaded: 1,
  jam: 1,
});

/** The cosine of 173°. */
const OPPOSED = UNIT_ONE / 128 - UNIT_ONE;
/** The share of its half width by which a jammed body overlaps, up to MAX_SLOP, so that friction holds it. */
const JAMMED_SHARE = 1 / 32;
/** A body is told that it sinks into scenery from this share of its half width on. */
const SINKING_SHARE = 1 / 16;

/** m/s. One iteration loads the first point most, so after a larger change a box that landed flat would spin away. */
const SETTLED_CHANGE = FIXED_ONE / 256;

/** rad/s. Under this, the centripetal term is less than 0.1 mm/s² a metre. */
const MIN_DRIFTING_SPIN = FIXED_ONE / 128;

const origin = new Vector();
const fromCenterA = new Vector();
const fromCenterB = new Vector();
const normal = new Vector();
const other = new Vector();
const spinA = new Vector();
const spinB = new Vector();
const velocity = new Vector();
const orbit = new Vector();

/** `at` is the constraint's entry among the pending contacts. The centres of mass are those at the time of its manifold. */
export function loadPair(engine: Engine, constraint: number, at: number, centerA: Vector, centerB: Vector): void {
  const { manifolds, patches, solver } = engine;
  const { records, solverBodies } = solver;
  const { items } = solver.pendingContacts;
  const pair = solver.pairs + constraint - blockOf(constraint);
  const manifold = items[at + PENDING.manifold];
  const patch: PatchRow = items[at + PENDING.patch];
  const bodyA = items[at + PENDING.bodyA];
  const bodyB = items[at + PENDING.bodyB];

  // Impulses are measured on the lighter body.
  const massExponent = solverBodies[lighterBody(solverBodies, bodyA, bodyB) + SOLVER_BODY.massExponent] | 0;
  let ownK = 0;
  for (let side = 0; side < 2; side++) {
    const body = side === 0 ? bodyA : bodyB;
    const lightness = twoTo(massExponent - (solverBodies[body + SOLVER_BODY.massExponent] | 0));
    records[constraint + PART.scaleA + side * SCALAR] = solverBodies[body + SOLVER_BODY.isDynamic] * TO_SUM * lightness;
    const loneK = solverBodies[body + SOLVER_BODY.loneK];
    ownK +=
      loneK !== 0 ? shift(loneK, lightness) : typicalK(engine, items[at + PENDING.geometryA + side], massExponent);
  }
  records[constraint + CONTACT_CONSTRAINT.massExponent] = massExponent;
  records[constraint + CONTACT_CONSTRAINT.hasLocks] =
    solverBodies[bodyA + SOLVER_BODY.locks] + solverBodies[bodyB + SOLVER_BODY.locks];
  records[pair + CONTACT_PAIR.ownK] = ownK;
  // The unit of stored impulses differs with the level, and after a merge or a split.
  const storedExponent = patches.link(patch, PATCH.massExponent) - massExponent - solver.level;
  records[pair + CONTACT_PAIR.fromStored] = items[at + PENDING.isLoaded] * twoTo(storedExponent);
  records[constraint + CONTACT_CONSTRAINT.patch] = patch;
  records[constraint + CONTACT_CONSTRAINT.isPatchStale] =
    items[at + PENDING.isLoaded] + Math.abs(storedExponent + solver.level);

  load(origin, manifolds.data, manifold + MANIFOLD.origin);
  subtract(fromCenterA, origin, centerA);
  subtract(fromCenterB, origin, centerB);
  storeInterleaved(
    records,
    pair + CONTACT_PAIR.drift,
    turnAsOne(solver, bodyA, bodyB) ? findDrift(solver, bodyA, bodyB) : ZERO,
  );
  add(fromCenterA, fromCenterA, load(other, manifolds.data, manifold + MANIFOLD.lead));
  storeInterleaved(records, pair + CONTACT_PAIR.fromCenterA, fromCenterA);
  storeInterleaved(records, pair + CONTACT_PAIR.fromCenterB, fromCenterB);
  records[pair + CONTACT_PAIR.jam] = items[at + PENDING.jam];
  loadMaterials(engine, constraint, pair, at);
}

function loadMaterials(engine: Engine, constraint: number, pair: number, at: number): void {
  const { geometries, solver } = engine;
  const { records, solverBodies } = solver;
  const { items } = solver.pendingContacts;
  const { data } = geometries;
  const bodyA = items[at + PENDING.bodyA];
  const bodyB = items[at + PENDING.bodyB];
  const geometryA: GeometryRow = items[at + PENDING.geometryA];
  const geometryB: GeometryRow = items[at + PENDING.geometryB];
  const shapeA = geometries.attachment(geometryA);
  const shapeB = geometries.attachment(geometryB);
  const isDynamicA = solverBodies[bodyA + SOLVER_BODY.isDynamic];
  const isDynamicB = solverBodies[bodyB + SOLVER_BODY.isDynamic];
  const slop = Math.min(shapeA.slop, shapeB.slop);
  const hasSurface = shapeA.surface !== undefined || shapeB.surface !== undefined;
  // What is squeezed is a lasting contact. It would be struck from side to side without end (inelastic collapse).
  const isSqueezed =
    items[at + PENDING.isLoaded] !== 0 && engine.manifolds.separation(items[at + PENDING.manifold]) < -slop;
  const restitution = isSqueezed ? 0 : pairRestitution(engine, geometryA, geometryB);
  const resistance = Math.max(
    data[geometryA + GEOMETRY.rollingResistance],
    data[geometryB + GEOMETRY.rollingResistance],
  );
  const radius = Math.max(shapeA.rollingRadius * isDynamicA, shapeB.rollingRadius * isDynamicB);
  const thickness = Math.min(
    isDynamicA === 0 ? MAX_MOVING_WIDTH : shapeA.thickness,
    isDynamicB === 0 ? MAX_MOVING_WIDTH : shapeB.thickness,
  );
  records[constraint + CONTACT_CONSTRAINT.slop] = slop;
  records[constraint + CONTACT_CONSTRAINT.thickness] = thickness;

  records[constraint + CONTACT_CONSTRAINT.hasSurface] = hasSurface ? 1 : 0;
  records[pair + CONTACT_PAIR.frictionCoefficient] = pairFriction(engine, geometryA, geometryB);
  records[pair + CONTACT_PAIR.rollingResistance] = resistance === 0 ? 0 : multiplyFixed(resistance, radius);
  records[constraint + CONTACT_CONSTRAINT.restitution] = restitution;
  records[constraint + CONTACT_CONSTRAINT.sinkingSeparation] =
    bodyA !== 0 && bodyB !== 0 ? -MAX_KEPT_SEPARATION : -shift(thickness * solver.substepRate, SINKING_SHARE);

  // A pair is fast if it moves so far in one of the longest sub-steps that the order of its hits matters.
  const isInLargeIsland =
    solverBodies[bodyA + SOLVER_BODY.isInLargeIsland] + solverBodies[bodyB + SOLVER_BODY.isInLargeIsland] !== 0;
  const distance = isInLargeIsland ? thickness : hasSurface && radius > 0 ? 2 * slop : shift(thickness, 1 / 4);
  const isFast = speedBetween(solverBodies, bodyA, bodyB) > distance * (solver.substepRate >> solver.level);
  // A joint needs the ordinary solve.
  const isLoose = solverBodies[bodyA + SOLVER_BODY.jointCount] + solverBodies[bodyB + SOLVER_BODY.jointCount] === 0;
  if (restitution > 0 || (isFast && isLoose && !isSqueezed)) admitImpacts(engine, constraint);
  records[constraint + CONTACT_CONSTRAINT.settledChange] = (isInLargeIsland ? 4 : 1) * SETTLED_CHANGE;
}

function admitImpacts(engine: Engine, constraint: number): void {
  const { solver, manifolds } = engine;
  load(normal, manifolds.data, (solver.records[constraint + CONTACT_CONSTRAINT.manifold] | 0) + MANIFOLD.normal);
  const fall = divide(2 * Math.abs(dotUnit(engine.gravity(other), normal)), engine.substepRate);
  solver.records[constraint + CONTACT_CONSTRAINT.minImpactSpeed] = MIN_IMPACT_SPEED + fall;
  solver.impactCandidates.push(constraint);
}

/** What a geometry's body, with all that is welded to it, adds to K at a typical point of its surface. */
function typicalK(engine: Engine, geometry: GeometryRow, massExponent: number): number {
  const cluster = engine.bodies.link(engine.bodyOf(geometry), BODY.cluster);
  if (engine.typeOf(cluster) !== DYNAMIC) return 0;
  const { data } = engine.bodies;
  const mass = data[cluster + BODY.clusterMass];
  const isAlone = mass === data[cluster + BODY.totalMass];
  const exponent = isAlone ? data[cluster + BODY.massExponent] | 0 : bitLength(mass) - 1;
  const inverseMass = isAlone ? data[cluster + BODY.inverseMass] : multiplyDivide(twoTo(exponent), FIXED_ONE, mass);
  const scale = twoTo(Math.min(massExponent - exponent, 20));
  return shift(inverseMass * engine.geometries.attachment(geometry).leverage, scale);
}

/** Whether two bodies that both move have one spin, to within a quarter. It leaves A's in `spinA`. */
function turnAsOne({ solverBodies, substepRate }: SolverMemory, bodyA: SolverBodyRow, bodyB: SolverBodyRow): boolean {
  if (bodyA === 0 || bodyB === 0) return false;
  const spin = taxicabLength(angularVelocityOf(spinA, solverBodies, bodyA));
  // Past a radian in a sub-step, as just after a blow, the first term of the drift says nothing.
  if (spin < MIN_DRIFTING_SPIN || spin > substepRate * FIXED_ONE) return false;
  return 4 * taxicabLength(subtract(spinB, angularVelocityOf(spinB, solverBodies, bodyB), spinA)) < spin;
}

/**
 * How much B's true velocity against A gains on J v in half a sub-step, if the two move as one. J is fixed for a step, so a
 * crate on a turntable would follow the tangent and creep outward. This is the centripetal term that keeps it on its circle.
 */
function findDrift({ solverBodies, substepRate }: SolverMemory, bodyA: SolverBodyRow, bodyB: SolverBodyRow): Vector {
  load(velocity, solverBodies, bodyB + SOLVER_BODY.moved);
  subtract(velocity, velocity, load(other, solverBodies, bodyA + SOLVER_BODY.moved));
  crossFixed(orbit, spinA, subtract(other, fromCenterA, fromCenterB));
  if (4 * taxicabLength(subtract(other, velocity, orbit)) >= taxicabLength(orbit)) return ZERO;
  return divideBy(orbit, crossFixed(orbit, orbit, spinA), 2 * substepRate);
}

/**
 * How much of a manifold's overlap cannot be pushed out, because another of the same contact pushes straight back: a body
 * lies through a two-sided mesh, or in too narrow a gap. To fight over it would load a spring that can fling the body.
 */
export function jamOf(
  { manifolds, geometries }: Engine,
  geometryA: GeometryRow,
  geometryB: GeometryRow,
  manifold: number,
  first: number,
  end: number,
): number {
  const body = geometries.attachment(geometries.attachment(geometryA).surface ? geometryB : geometryA);
  const kept = Math.min(shift(body.thickness, JAMMED_SHARE), MAX_SLOP);
  const depth = -manifolds.separation(manifold);
  if (depth <= kept) return 0;
  load(normal, manifolds.data, manifold + MANIFOLD.normal);

  let shared = 0;
  for (let sibling = first; sibling < end; sibling += MANIFOLD.stride) {
    if (dotUnit(load(other, manifolds.data, sibling + MANIFOLD.normal), normal) < OPPOSED)
      shared = Math.max(shared, Math.min(depth, -manifolds.separation(sibling)));
  }
  return clamp(shared - kept, 0, MAX_MOVING_WIDTH);
}
