// Begins a contact constraint with what follows from its two geometries and bodies: materials, masses and arms.
import { anyLane, LANES, loadInterleaved, SCALAR, storeInterleaved } from '../../../fixed/lanes.js';
import { bitLength, clamp, FIXED_ONE, roundFixed, shift, twoTo, UNIT_ONE } from '../../../fixed/rounding.js';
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
import { divide, multiplyDivide } from '../../../fixed/wide.js';
import { layout } from '../../../state/schema.js';
import { pairFriction, pairRestitution } from '../../bodies/materials.js';
import { MANIFOLD } from '../../collision/manifold/pool.js';
import { MAX_MOVING_WIDTH, MAX_SLOP, MIN_BLOW_SPEED, MIN_IMPACT_SPEED } from '../../constants.js';
import type { Engine } from '../../engine.js';
import type { GeometryRow, PatchRow } from '../../tables.js';
import { BODY, DYNAMIC, GEOMETRY, MAX_POINTS, PATCH } from '../../tables.js';
import type { SolverBodyRow } from '../solver-body.js';
import { angularVelocityOf, SOLVER_BODY, speedBetween } from '../solver-body.js';
import type { SolverMemory } from '../solver-memory.js';
import { bodyOn, TO_SUM } from './jacobians.js';
import { CONTACT_CONSTRAINT, CONTACT_PAIR, firstPointOf, MAX_KEPT_SEPARATION, PART, POINT } from './layout.js';
import { clusterOf, sharingPointsOf } from './load-sharing.js';

/** An entry of `solver.pendingContacts`: one manifold. */
export const PENDING = layout({
  contact: 1,
  geometryA: 1,
  geometryB: 1,
  manifold: 1,
  bodyA: 1,
  bodyB: 1,
  patch: 1,
  pointCount: 1,
  isLoaded: 1,
  /** If it may share a load, the welded clusters that it joins; otherwise 0. See load-sharing.ts. */
  sharers: 2,
  jam: 1,
});

/** Past that of any mass. */
const IMMOVABLE_EXPONENT = 64;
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
const spin = new Vector();
const term = new Vector();

/** Where the pending contacts of the block that is being prepared start. */
export const members = new Int32Array(LANES);

/** Begins a block's constraints from its `members`, whose centres of mass have moved by these travels since the tick began. */
export function loadPairs(engine: Engine, block: number, travelA: Vector, travelB: Vector): void {
  const { manifolds, patches, solver } = engine;
  const { records, solverBodies, pairs, level } = solver;
  const { items } = solver.pendingContacts;
  for (let lane = 0; lane < LANES; lane++) {
    const constraint = block + lane;
    const pair = pairs + lane;
    const at = members[lane];
    const manifold = items[at + PENDING.manifold];
    const patch: PatchRow = items[at + PENDING.patch];
    const bodyA: SolverBodyRow = items[at + PENDING.bodyA];
    const bodyB: SolverBodyRow = items[at + PENDING.bodyB];
    const isLoaded = items[at + PENDING.isLoaded];
    const separation = manifolds.separation(manifold);
    records[constraint + CONTACT_CONSTRAINT.bodyA] = bodyA;
    records[constraint + CONTACT_CONSTRAINT.bodyB] = bodyB;
    records[constraint + CONTACT_CONSTRAINT.isLive] = Math.min(items[at + PENDING.pointCount], 1);
    records[constraint + CONTACT_CONSTRAINT.pointsEnd] =
      firstPointOf(constraint) + items[at + PENDING.pointCount] * POINT.stride;
    records[constraint + CONTACT_CONSTRAINT.minSeparation] = Math.min(separation, 0) * solver.substepRate;
    records[constraint + CONTACT_CONSTRAINT.contact] = items[at + PENDING.contact];
    records[constraint + CONTACT_CONSTRAINT.manifold] = manifold;
    records[constraint + CONTACT_CONSTRAINT.patch] = patch;
    records[pair + CONTACT_PAIR.jam] = items[at + PENDING.jam];

    // Impulses are measured on the lighter body.
    const massExponent = Math.min(massExponentAt(solverBodies, bodyA), massExponentAt(solverBodies, bodyB));
    let ownK = 0;
    for (let side = 0; side < 2; side++) {
      const body = side === 0 ? bodyA : bodyB;
      const geometry: GeometryRow = items[at + PENDING.geometryA + side];
      const lightness = twoTo((massExponent - solverBodies[body + SOLVER_BODY.massExponent]) | 0);
      const loneK = solverBodies[body + SOLVER_BODY.loneK];
      records[constraint + PART.scaleA + side * SCALAR] =
        solverBodies[body + SOLVER_BODY.isDynamic] * TO_SUM * lightness;
      const share = sharingPointsOf(engine, items[at + PENDING.sharers + side]);
      ownK += shift(loneK * share, lightness / MAX_POINTS);
      if (loneK + engine.geometries.data[geometry + GEOMETRY.isScenery] === 0)
        ownK += shift(typicalK(engine, geometry, massExponent | 0), 1 / MAX_POINTS) * share;
    }
    records[constraint + CONTACT_CONSTRAINT.massExponent] = massExponent;
    records[constraint + CONTACT_CONSTRAINT.hasLocks] =
      solverBodies[bodyA + SOLVER_BODY.locks] + solverBodies[bodyB + SOLVER_BODY.locks];
    records[pair + CONTACT_PAIR.ownK] = ownK;
    // The unit of stored impulses differs with the level, and after a merge or a split.
    const change = patches.data[patch + PATCH.massExponent] - massExponent;
    records[pair + CONTACT_PAIR.fromStored] = isLoaded * twoTo((change - level) | 0);
    records[constraint + CONTACT_CONSTRAINT.isPatchStale] = isLoaded + Math.abs(change);

    load(origin, manifolds.data, manifold + MANIFOLD.origin);
    subtract(fromCenterB, origin, add(other, load(other, solverBodies, bodyB + SOLVER_BODY.center), travelB));
    storeInterleaved(records, pair + CONTACT_PAIR.fromCenterB, fromCenterB);
    add(origin, origin, load(other, manifolds.data, manifold + MANIFOLD.lead));
    subtract(fromCenterA, origin, add(other, load(other, solverBodies, bodyA + SOLVER_BODY.center), travelA));
    storeInterleaved(records, pair + CONTACT_PAIR.fromCenterA, fromCenterA);
    storeInterleaved(records, pair + CONTACT_PAIR.drift, ZERO);
    if (turnAsOne(solver, bodyA, bodyB)) writeDrift(engine, constraint, pair);
    loadMaterials(engine, constraint, pair, at, separation);
  }
}

/** A body that is not dynamic counts as heavier than any that is. */
function massExponentAt(solverBodies: Float64Array, body: SolverBodyRow): number {
  return (
    solverBodies[body + SOLVER_BODY.massExponent] +
    (1 - solverBodies[body + SOLVER_BODY.isDynamic]) * IMMOVABLE_EXPONENT
  );
}

function loadMaterials(engine: Engine, constraint: number, pair: number, at: number, separation: number): void {
  const { solver } = engine;
  const { records, solverBodies } = solver;
  const { items } = solver.pendingContacts;
  const { data } = engine.geometries;
  const bodyA = items[at + PENDING.bodyA];
  const bodyB = items[at + PENDING.bodyB];
  const geometryA: GeometryRow = items[at + PENDING.geometryA];
  const geometryB: GeometryRow = items[at + PENDING.geometryB];
  const isDynamicA = solverBodies[bodyA + SOLVER_BODY.isDynamic];
  const isDynamicB = solverBodies[bodyB + SOLVER_BODY.isDynamic];
  const slop = Math.min(data[geometryA + GEOMETRY.slop], data[geometryB + GEOMETRY.slop]);
  const hasSurface = Math.max(data[geometryA + GEOMETRY.isSurface], data[geometryB + GEOMETRY.isSurface]);
  // What is squeezed is a lasting contact. It would be struck from side to side without end (inelastic collapse).
  const isSqueezed = items[at + PENDING.isLoaded] * (separation + slop) < 0;
  const anyRestitution = pairRestitution(engine, geometryA, geometryB);
  const restitution = isSqueezed ? 0 : anyRestitution;
  const resistance = Math.max(
    data[geometryA + GEOMETRY.rollingResistance],
    data[geometryB + GEOMETRY.rollingResistance],
  );
  const radius = Math.max(
    data[geometryA + GEOMETRY.rollingRadius] * isDynamicA,
    data[geometryB + GEOMETRY.rollingRadius] * isDynamicB,
  );
  const thicknessA = data[geometryA + GEOMETRY.thickness];
  const thicknessB = data[geometryB + GEOMETRY.thickness];
  const thickness = Math.min(
    isDynamicA === 0 ? MAX_MOVING_WIDTH : thicknessA,
    isDynamicB === 0 ? MAX_MOVING_WIDTH : thicknessB,
  );
  records[constraint + CONTACT_CONSTRAINT.slop] = slop;
  records[constraint + CONTACT_CONSTRAINT.thickness] = thickness;
  records[constraint + CONTACT_CONSTRAINT.hasSurface] = hasSurface;
  records[pair + CONTACT_PAIR.frictionCoefficient] = pairFriction(engine, geometryA, geometryB);
  records[pair + CONTACT_PAIR.frictionDepth] = Math.min(
    bodyA === 0 ? MAX_MOVING_WIDTH : thicknessA,
    bodyB === 0 ? MAX_MOVING_WIDTH : thicknessB,
  );
  records[pair + CONTACT_PAIR.rollingResistance] = roundFixed(resistance * radius);
  records[constraint + CONTACT_CONSTRAINT.restitution] = restitution;
  const sinking = shift(thickness * solver.substepRate, -SINKING_SHARE);
  records[constraint + CONTACT_CONSTRAINT.sinkingSeparation] = isOnFixed(records, constraint)
    ? sinking
    : -MAX_KEPT_SEPARATION;

  // A pair is fast if it moves so far in one of the longest sub-steps that the order of its hits matters.
  const isInLargeIsland =
    solverBodies[bodyA + SOLVER_BODY.isInLargeIsland] + solverBodies[bodyB + SOLVER_BODY.isInLargeIsland] !== 0;
  const nearDistance = hasSurface * radius > 0 ? 2 * slop : shift(thickness, 1 / 4);
  const distance = isInLargeIsland ? thickness : nearDistance;
  const speed = speedBetween(solverBodies, bodyA, bodyB);
  const isFast = speed > distance * (solver.substepRate >> solver.level);
  // A joint needs the ordinary solve.
  const isLoose = solverBodies[bodyA + SOLVER_BODY.jointCount] + solverBodies[bodyB + SOLVER_BODY.jointCount] === 0;
  if (restitution > 0 || (isFast && isLoose && !isSqueezed)) admitImpacts(engine, constraint, 0);
  else if (
    speed * isDynamicA * isDynamicB > MIN_BLOW_SPEED &&
    isLoose &&
    !isInLargeIsland &&
    items[at + PENDING.isLoaded] === 0
  )
    admitImpacts(engine, constraint, 1);
  records[constraint + CONTACT_CONSTRAINT.settledChange] = isInLargeIsland ? 4 * SETTLED_CHANGE : SETTLED_CHANGE;
}

/** Whether just one of a constraint's bodies is the one that stands for all that does not move. */
function isOnFixed(records: Float64Array, constraint: number): boolean {
  const bodyA = records[constraint + CONTACT_CONSTRAINT.bodyA];
  const bodyB = records[constraint + CONTACT_CONSTRAINT.bodyB];
  return Math.min(bodyA * bodyB, 1) < Math.min(bodyA + bodyB, 1);
}

/** @cold */
function admitImpacts(engine: Engine, constraint: number, isBlow: number): void {
  const { solver, manifolds } = engine;
  if (solver.records[constraint + CONTACT_CONSTRAINT.isLive] === 0) return;
  load(normal, manifolds.data, (solver.records[constraint + CONTACT_CONSTRAINT.manifold] | 0) + MANIFOLD.normal);
  const fall = divide(2 * Math.abs(dotUnit(engine.gravity(term), normal)), engine.substepRate);
  solver.records[constraint + CONTACT_CONSTRAINT.minImpactSpeed] =
    (isBlow === 0 ? MIN_IMPACT_SPEED : MIN_BLOW_SPEED) + fall;
  solver.records[constraint + CONTACT_CONSTRAINT.isBlow] = isBlow;
  solver.impactCandidates.push(constraint);
}

/**
 * What a geometry's body, with all that is welded to it, adds to K at a typical point of its surface.
 * @cold
 */
function typicalK(engine: Engine, geometry: GeometryRow, massExponent: number): number {
  const cluster = clusterOf(engine, geometry);
  if (engine.typeOf(cluster) !== DYNAMIC) return 0;
  const { data } = engine.bodies;
  const mass = data[cluster + BODY.clusterMass];
  const isAlone = mass === data[cluster + BODY.totalMass];
  const exponent = isAlone ? data[cluster + BODY.massExponent] | 0 : bitLength(mass) - 1;
  const inverseMass = isAlone ? data[cluster + BODY.inverseMass] : multiplyDivide(twoTo(exponent), FIXED_ONE, mass);
  const scale = twoTo(Math.min(massExponent - exponent, 20));
  return shift(inverseMass * engine.geometries.attachment(geometry).leverage, scale);
}

/** Whether two bodies that both move have one spin, to within a quarter. */
function turnAsOne({ solverBodies, substepRate }: SolverMemory, bodyA: SolverBodyRow, bodyB: SolverBodyRow): boolean {
  const spin = taxicabLength(angularVelocityOf(spinA, solverBodies, bodyA));
  if (!anyLane(spin >= MIN_DRIFTING_SPIN)) return false;
  const difference = taxicabLength(subtract(spinB, angularVelocityOf(spinB, solverBodies, bodyB), spinA));
  // Past a radian in a sub-step, as just after a blow, the first term of the drift says nothing.
  return Math.min(spin - MIN_DRIFTING_SPIN, substepRate * FIXED_ONE - spin, spin - 4 * difference - 1) >= 0;
}

/**
 * How much B's true velocity against A gains on J v in half a sub-step, if the two move as one. J is fixed for a step, so a
 * crate on a turntable would follow the tangent and creep outward. This is the centripetal term that keeps it on its circle.
 * @cold
 */
function writeDrift(
  { solver: { records, solverBodies, substepRate }, manifolds }: Engine,
  constraint: number,
  pair: number,
): void {
  const bodyA = bodyOn(records, constraint, 0);
  const manifold = records[constraint + CONTACT_CONSTRAINT.manifold] | 0;
  load(velocity, solverBodies, bodyOn(records, constraint, 1) + SOLVER_BODY.moved);
  subtract(velocity, velocity, load(term, solverBodies, bodyA + SOLVER_BODY.moved));
  subtract(
    orbit,
    loadInterleaved(orbit, records, pair + CONTACT_PAIR.fromCenterA),
    load(term, manifolds.data, manifold + MANIFOLD.lead),
  );
  subtract(orbit, orbit, loadInterleaved(term, records, pair + CONTACT_PAIR.fromCenterB));
  crossFixed(orbit, angularVelocityOf(spin, solverBodies, bodyA), orbit);
  if (4 * taxicabLength(subtract(term, velocity, orbit)) >= taxicabLength(orbit)) return;
  storeInterleaved(
    records,
    pair + CONTACT_PAIR.drift,
    divideBy(orbit, crossFixed(orbit, orbit, spin), 2 * substepRate),
  );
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
    if (dotUnit(load(term, manifolds.data, sibling + MANIFOLD.normal), normal) < OPPOSED)
      shared = Math.max(shared, Math.min(depth, -manifolds.separation(sibling)));
  }
  return clamp(shared - kept, 0, MAX_MOVING_WIDTH);
}
