// Stores the contact constraints' impulses for the next step's warm start, and reads them out for MergeSplit.

import { LANES, loadInterleaved, SCALAR } from '../../../fixed/lanes.js';
import { clamp, roundFixed, twoTo } from '../../../fixed/rounding.js';
import { copy, divideBy, moveAlong, set, store, Vector, ZERO } from '../../../fixed/vector.js';
import { divide, hypotenuse, multiplyDivide } from '../../../fixed/wide.js';
import { POINT_WIDTH } from '../../collision/manifold/manifold.js';
import { MANIFOLD } from '../../collision/manifold/pool.js';
import { CONTACT_SPRING } from '../../constants.js';
import type { Engine } from '../../engine.js';
import type { ContactRow, PatchRow } from '../../tables.js';
import { CONTACT, MAX_POINTS, PATCH } from '../../tables.js';
import { MASS_ONE } from '../solver-body.js';
import { speedOf } from './jacobians.js';
import { CONTACT_CONSTRAINT, FRICTION, firstPointOf, PART, POINT, pointsEndOf, TWIST } from './layout.js';

const MAX_STORED_IMPULSE = 0x200_0000_0000;

const tangent = new Vector();

export function storeContacts(engine: Engine): void {
  const { solvedBlocks, records } = engine.solver;
  for (let index = 0; index < solvedBlocks.length; index++) {
    const block = solvedBlocks.items[index];
    for (let constraint = block; constraint < block + LANES; constraint++) {
      // One that bore nothing before, and nothing now, leaves its patch as it is.
      const load =
        records[constraint + CONTACT_CONSTRAINT.normalImpulse] + records[constraint + CONTACT_CONSTRAINT.isPatchStale];
      if (records[constraint + CONTACT_CONSTRAINT.isLive] !== 0 && load !== 0) storeContact(engine, constraint);
    }
  }
}

/** Impulses are stored as those of the longest sub-step, so that a change of level keeps the forces. */
export function storeContact({ solver: { records }, patches }: Engine, constraint: number): void {
  const scale = records[constraint + CONTACT_CONSTRAINT.toStored];
  const patch: PatchRow = records[constraint + CONTACT_CONSTRAINT.patch] | 0;
  const data = patches.edit(patch);
  records[constraint + CONTACT_CONSTRAINT.isPatchStale] = 1;
  data[patch + PATCH.massExponent] = records[constraint + CONTACT_CONSTRAINT.massExponent];
  data[patch + PATCH.initialDepth] = records[constraint + CONTACT_CONSTRAINT.initialDepth];
  const pointsEnd = pointsEndOf(records, constraint);
  for (let index = 0; index < MAX_POINTS; index++) {
    const at = firstPointOf(constraint) + index * POINT.stride;
    data[patch + PATCH.normalImpulses + index] =
      at < pointsEnd ? stored(records, constraint, records[at + POINT.impulse], scale) : 0;
  }
  const twist = records[constraint + CONTACT_CONSTRAINT.twist] | 0;
  data[patch + PATCH.twistImpulse] = twist === 0 ? 0 : stored(records, twist, records[twist + TWIST.impulse], scale);
  const friction = records[constraint + CONTACT_CONSTRAINT.friction] | 0;
  for (let kind = 0; kind < 2; kind++) {
    const part = kind === 0 ? friction : records[constraint + CONTACT_CONSTRAINT.rolling] | 0;
    const at = patch + (kind === 0 ? PATCH.frictionImpulse : PATCH.rollingImpulse);
    if (part === 0) {
      store(data, at, ZERO);
      continue;
    }
    for (let axis = 0; axis < 3; axis++) {
      const first = records[friction + FRICTION.linear1 + axis * SCALAR] * records[part + FRICTION.impulse1];
      const second = records[friction + FRICTION.linear2 + axis * SCALAR] * records[part + FRICTION.impulse2];
      data[at + axis] = stored(records, part, roundFixed(first + second), scale);
    }
  }
}

/** @inline */
function stored(records: Float64Array, part: number, impulse: number, scale: number): number {
  return clamp(impulse * (records[part + PART.boost] * scale), -MAX_STORED_IMPULSE, MAX_STORED_IMPULSE);
}

/** One of a constraint's two directions of friction, with 24 fractional bits. */
export function loadTangent(out: Vector, records: Float64Array, constraint: number, index: number): Vector {
  const friction = records[constraint + CONTACT_CONSTRAINT.friction] | 0;
  const { x, y, z } = loadInterleaved(out, records, friction + (index === 0 ? FRICTION.linear1 : FRICTION.linear2));
  return set(out, 16 * x, 16 * y, 16 * z);
}

/** λ₁ t₁ + λ₂ t₂, for the two impulses that start at `field` of a friction constraint, which may be 0 for none. */
export function worldImpulse(
  out: Vector,
  records: Float64Array,
  constraint: number,
  friction: number,
  field: number,
): Vector {
  if (friction === 0) return copy(out, ZERO);
  const boost = records[friction + PART.boost];
  moveAlong(out, ZERO, loadTangent(tangent, records, constraint, 0), records[friction + field] * boost);
  return moveAlong(out, out, loadTangent(tangent, records, constraint, 1), records[friction + field + SCALAR] * boost);
}

/** The constraint that this pass has solved for one of a contact's patches, or 0. */
export function constraintOf({ contacts, manifolds, pass }: Engine, contact: ContactRow, index: number): number {
  const isCollided = contacts.get(contact, CONTACT.collidedAt) === pass;
  if (!isCollided || index >= contacts.link(contact, CONTACT.manifoldCount)) return 0;
  return (
    manifolds.data[contacts.link(contact, CONTACT.firstManifold) + index * MANIFOLD.stride + MANIFOLD.constraint] | 0
  );
}

export function massExponentOf({ solver: { records } }: Engine, constraint: number): number {
  return records[constraint + CONTACT_CONSTRAINT.massExponent] | 0;
}

/** A solved constraint's mean normal impulse in one of the longest sub-steps, on a mass of 2^massExponent. */
export function normalImpulseOf({ solver: { records }, substeps }: Engine, constraint: number): number {
  return divide(records[constraint + CONTACT_CONSTRAINT.normalImpulseSum], substeps) * records[constraint + PART.boost];
}

/** The share of that at one of its points, as they shared the load in the last sub-step. */
export function pointImpulseOf(engine: Engine, constraint: number, index: number): number {
  const { records } = engine.solver;
  const point = firstPointOf(constraint) + index * POINT.stride;
  const lastImpulse = records[constraint + CONTACT_CONSTRAINT.normalImpulse];
  if (point >= records[constraint + CONTACT_CONSTRAINT.pointsEnd]) return 0;
  if (lastImpulse > 0)
    return multiplyDivide(normalImpulseOf(engine, constraint), records[point + POINT.impulse], lastImpulse);
  const manifold = records[constraint + CONTACT_CONSTRAINT.manifold] | 0;
  const isDeepest = engine.manifolds.data[manifold + MANIFOLD.deepestPoint] === MANIFOLD.points + index * POINT_WIDTH;
  return isDeepest ? normalImpulseOf(engine, constraint) : 0;
}

/** Its mean friction impulse on side B. */
export function meanFrictionOf(out: Vector, { solver: { records }, substeps }: Engine, constraint: number): Vector {
  const friction = records[constraint + CONTACT_CONSTRAINT.friction] | 0;
  return divideBy(out, worldImpulse(out, records, constraint, friction, FRICTION.sums), substeps);
}

/** m/s at which its sides slide over each other. */
export function slipOf({ solver }: Engine, constraint: number): number {
  const friction = solver.records[constraint + CONTACT_CONSTRAINT.friction] | 0;
  if (friction === 0) return 0;
  return hypotenuse(
    speedOf(solver, constraint, friction + FRICTION.linear1, friction + FRICTION.angular1),
    speedOf(solver, constraint, friction + FRICTION.linear2, friction + FRICTION.angular2),
    0,
  );
}

/** C ÷ h at which the contact's spring bears an impulse: β C ÷ h = (1 ÷ massScale − 1) K λ. */
function deflectionUnder(records: Float64Array, point: number, impulse: number): number {
  const massScale = records[point + POINT.massScale];
  const mass = records[point + POINT.effectiveMass];
  if (impulse === 0 || mass === 0) return 0;
  const speed = multiplyDivide(Math.min(impulse, twoTo(31)), MASS_ONE, mass);
  return multiplyDivide(Math.min(speed, twoTo(36)), MASS_ONE - massScale, massScale) / CONTACT_SPRING.biasRate;
}

/** The deepest that the last sub-step's impulses press any point. */
export function steadyDeflection(records: Float64Array, constraint: number): number {
  let deepest = 0;
  for (
    let point = firstPointOf(constraint);
    point < records[constraint + CONTACT_CONSTRAINT.pointsEnd];
    point += POINT.stride
  )
    deepest = Math.max(deepest, deflectionUnder(records, point, records[point + POINT.impulse]));
  return deepest;
}

/** The deepest that all of the tick's impulses could have pressed it. */
export function peakDeflection(records: Float64Array, constraint: number): number {
  return deflectionUnder(records, firstPointOf(constraint), records[constraint + CONTACT_CONSTRAINT.normalImpulseSum]);
}
