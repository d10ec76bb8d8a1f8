// What the equations of one contact have in common while they are prepared: its bodies, its materials and its spring.
import { bitLength, clamp, FIXED_ONE, shift, twoTo } from '../../../fixed/rounding.js';
import { add, crossFixed, dotUnit, isZero, load, set, subtract, taxicabLength, Vector } from '../../../fixed/vector.js';
import { divide, multiplyDivide, multiplyFixed, squareRoot } from '../../../fixed/wide.js';
import { MANIFOLD } from '../../collision/manifold/pool.js';
import { CONTACT_SPRING, MAX_MOVING_WIDTH } from '../../constants.js';
import type { Engine } from '../../engine.js';
import type { ContactRow, GeometryRow, PatchRow } from '../../tables.js';
import { BODY, CONTACT, DYNAMIC, GEOMETRY, PATCH } from '../../tables.js';
import type { SolverBodyRow } from '../solver-body.js';
import { angularVelocityOf, MASS_ONE, SOLVER_BODY, speedBetween } from '../solver-body.js';
import { JacobianWriter } from './jacobian-writer.js';
import { PART } from './layout.js';

const MAX_OWN_K = 0x100_0000_0000;
const MIN_MASS_SCALE = MASS_ONE / 1024;

const center = new Vector();
const spinA = new Vector();
const spinB = new Vector();
const velocity = new Vector();
const difference = new Vector();
const orbit = new Vector();

/** The geometric mean of two friction coefficients. */
export function pairFriction(first: number, second: number): number {
  if (first === second) return first;
  return first * second <= twoTo(52) ? squareRoot(first * second) : 1024 * squareRoot(multiplyFixed(first, second));
}

export class ContactContext {
  readonly writer = new JacobianWriter();
  /** From each root's centre of mass to the centre of shape B, from which a manifold's points are given. */
  readonly fromCenterA = new Vector();
  readonly fromCenterB = new Vector();
  /** m/s: see `driftOf`. */
  readonly drift = new Vector();
  readonly normal = new Vector();
  /** Set only for a manifold with friction. The centre is given as its points are. */
  readonly tangent1 = new Vector();
  readonly tangent2 = new Vector();
  readonly frictionCenter = new Vector();

  /** K₀: the K that a point would have between the original bodies. See `massScale`. */
  private ownK = 0;
  frictionCoefficient = 0;
  restitution = 0;
  /** m: the torque that a unit of normal force can hold against rolling. */
  rollingResistance = 0;
  slop = 0;
  /** m: the least half width of a dynamic side. */
  thickness = 0;
  hasSurface = false;
  rollsOnSurface = false;
  isInCrowd = false;
  /** See `speedBetween`. */
  speed = 0;
  contact: ContactRow = 0;
  manifold = 0;
  patch: PatchRow = 0;
  /** The shift from the patch's stored impulses to this step's unit, which differs with the level, and after a merge or a split. */
  private storedExponent = 0;

  /** The centres of mass are those at the time of the contact's manifolds. */
  set(
    engine: Engine,
    contact: ContactRow,
    bodyA: SolverBodyRow,
    bodyB: SolverBodyRow,
    centerA: Vector,
    centerB: Vector,
  ): void {
    const { geometries, contacts } = engine;
    const { data } = geometries;
    const { solverBodies } = engine.solver;
    const geometryA = contacts.link(contact, CONTACT.geometryA);
    const geometryB = contacts.link(contact, CONTACT.geometryB);
    const shapeA = geometries.attachment(geometryA);
    const shapeB = geometries.attachment(geometryB);
    this.contact = contact;
    this.writer.setPair(bodyA, bodyB);
    load(center, engine.manifolds.data, contacts.link(contact, CONTACT.firstManifold) + MANIFOLD.origin);
    subtract(this.fromCenterA, center, centerA);
    subtract(this.fromCenterB, center, centerB);
    this.slop = Math.min(shapeA.slop, shapeB.slop);
    this.hasSurface = shapeA.surface !== undefined || shapeB.surface !== undefined;

    this.ownK = this.typicalK(engine, geometryA) + this.typicalK(engine, geometryB);
    this.frictionCoefficient = pairFriction(data[geometryA + GEOMETRY.friction], data[geometryB + GEOMETRY.friction]);
    this.restitution = Math.max(data[geometryA + GEOMETRY.restitution], data[geometryB + GEOMETRY.restitution]);
    const resistance = Math.max(
      data[geometryA + GEOMETRY.rollingResistance],
      data[geometryB + GEOMETRY.rollingResistance],
    );
    const radius = Math.max(
      shapeA.rollingRadius * solverBodies[bodyA + SOLVER_BODY.isDynamic],
      shapeB.rollingRadius * solverBodies[bodyB + SOLVER_BODY.isDynamic],
    );
    this.rollsOnSurface = this.hasSurface && radius > 0;
    this.isInCrowd = solverBodies[bodyA + SOLVER_BODY.isInCrowd] + solverBodies[bodyB + SOLVER_BODY.isInCrowd] !== 0;
    this.speed = speedBetween(solverBodies, bodyA, bodyB);
    this.thickness = Math.min(
      solverBodies[bodyA + SOLVER_BODY.isDynamic] === 0 ? MAX_MOVING_WIDTH : shapeA.thickness,
      solverBodies[bodyB + SOLVER_BODY.isDynamic] === 0 ? MAX_MOVING_WIDTH : shapeB.thickness,
    );
    this.rollingResistance = resistance === 0 ? 0 : multiplyFixed(resistance, radius);
    set(this.drift, 0, 0, 0);
    if (bodyA !== 0 && bodyB !== 0) this.findDrift(engine);
  }

  setManifold({ manifolds, patches, solver }: Engine, manifold: number): void {
    this.manifold = manifold;
    this.patch = manifolds.data[manifold + MANIFOLD.patch] | 0;
    this.storedExponent = patches.link(this.patch, PATCH.massExponent) - this.writer.massExponent - solver.level;
    load(this.normal, manifolds.data, manifold + MANIFOLD.normal);
    // Only a contact with one manifold has a lead.
    add(this.fromCenterA, this.fromCenterA, load(center, manifolds.data, manifold + MANIFOLD.lead));
  }

  /**
   * K ÷ (K + s K₀). The spring goes by the original bodies, K₀, so that it bears the same load at the same depth when
   * they merge or split, and nothing is jolted.
   */
  massScale(part: number, k: number): number {
    const own = Math.min(this.ownK * this.writer.records[part + PART.boost], MAX_OWN_K);
    const sum = k + shift(Math.max(own, k), CONTACT_SPRING.softness);
    return sum <= 0 ? 0 : Math.max(divide(k * MASS_ONE, sum), MIN_MASS_SCALE);
  }

  /** What a geometry's body, with all that is welded to it, adds to K at a typical point of its surface. */
  private typicalK(engine: Engine, geometry: GeometryRow): number {
    const cluster = engine.bodies.link(engine.bodyOf(geometry), BODY.cluster);
    if (engine.typeOf(cluster) !== DYNAMIC) return 0;
    const { data } = engine.bodies;
    const mass = data[cluster + BODY.clusterMass];
    const isAlone = mass === data[cluster + BODY.totalMass];
    const exponent = isAlone ? data[cluster + BODY.massExponent] | 0 : bitLength(mass) - 1;
    const inverseMass = isAlone ? data[cluster + BODY.inverseMass] : multiplyDivide(twoTo(exponent), FIXED_ONE, mass);
    const scale = twoTo(Math.min(this.writer.massExponent - exponent, 20));
    return shift(inverseMass * engine.geometries.attachment(geometry).leverage, scale);
  }

  /** A stored impulse in the unit of a part. */
  fromStored(part: number, stored: number): number {
    if (stored === 0) return 0;
    const { records } = this.writer;
    const scale = twoTo(this.storedExponent) / records[part + PART.boost];
    const limit = records[part + PART.limit];
    return scale > 1 ? clamp(stored * scale, -limit, limit) : clamp(shift(stored, scale), -limit, limit);
  }

  /** Sets `drift` if the two bodies turn as one, each within a quarter of what that would take. */
  private findDrift({ solver: { solverBodies, substepRate } }: Engine): void {
    const { bodyA, bodyB } = this.writer;
    const spinSize = taxicabLength(angularVelocityOf(spinA, solverBodies, bodyA));
    angularVelocityOf(spinB, solverBodies, bodyB);
    if (4 * taxicabLength(subtract(difference, spinB, spinA)) >= spinSize) return;

    subtract(
      velocity,
      load(velocity, solverBodies, this.writer.bodyB + SOLVER_BODY.moved),
      load(difference, solverBodies, this.writer.bodyA + SOLVER_BODY.moved),
    );
    crossFixed(orbit, spinA, subtract(difference, this.fromCenterA, this.fromCenterB));
    if (4 * taxicabLength(subtract(difference, velocity, orbit)) >= taxicabLength(orbit)) return;
    const { x, y, z } = crossFixed(difference, orbit, spinA);
    set(this.drift, divide(x, 2 * substepRate), divide(y, 2 * substepRate), divide(z, 2 * substepRate));
  }
}

/**
 * How much an equation's true speed gains on J v in half a sub-step. J is fixed for a step, so a crate on a
 * turntable would follow the tangent and creep outward. This is the centripetal term that keeps it on its circle.
 */
export function driftOf({ drift }: ContactContext, unit: Vector): number {
  return isZero(drift) ? 0 : dotUnit(drift, unit);
}
