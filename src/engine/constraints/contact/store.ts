import { shift, twoTo } from '../../../fixed/rounding.js';
import { divideBy, load, moveAlong, store, Vector, ZERO } from '../../../fixed/vector.js';
import { divide, hypotenuse, multiplyDivide } from '../../../fixed/wide.js';
import { POINT_WIDTH } from '../../collision/manifold/manifold.js';
import { MANIFOLD } from '../../collision/manifold/pool.js';
import { startsBatch } from '../../collision/prefetch.js';
import type { Engine } from '../../engine.js';
import { CONTACT, MAX_POINTS, PATCH } from '../../tables.js';
import { fetchForStoring } from '../prefetch.js';
import { BLOCK, CONSTRAINT, DISC, POINT, TWIST } from './layout.js';

const tangent = new Vector();
const impulse = new Vector();

export function storeContacts(engine: Engine): void {
  const { constraints } = engine.solver;
  for (let index = 0; index < constraints.length; index++) {
    if (startsBatch(index)) fetchForStoring(engine, index);
    storeImpulses(engine, constraints.items[index]);
  }
}

function storeImpulses({ solver: { rows }, manifolds, patches }: Engine, constraint: number): void {
  const patch = manifolds.data[(rows[constraint + CONSTRAINT.manifold] | 0) + MANIFOLD.patch] | 0;
  const data = patches.edit(patch);
  const massExponent = rows[constraint + CONSTRAINT.massExponent];
  if (massExponent !== data[patch + PATCH.massExponent]) {
    for (let at = patch + PATCH.mergedNormalImpulse; at <= patch + PATCH.mergedFrictionImpulse; at++) {
      data[at] = rescaled(data[at], data[patch + PATCH.massExponent] - massExponent);
    }
    data[patch + PATCH.massExponent] = massExponent;
  }
  for (let index = 0, at = constraint + CONSTRAINT.stride; index < MAX_POINTS; index++, at += POINT.stride) {
    const isUsed = at < rows[constraint + CONSTRAINT.pointsEnd];
    data[patch + PATCH.normalImpulses + index] = isUsed ? rows[at + POINT.impulse] * rows[constraint + BLOCK.boost] : 0;
  }
  const twist = rows[constraint + CONSTRAINT.twist] | 0;
  data[patch + PATCH.twistImpulse] = twist === 0 ? 0 : rows[twist + TWIST.impulse] * rows[twist + BLOCK.boost];
  store(data, patch + PATCH.frictionImpulse, discImpulse(rows, constraint, rows[constraint + CONSTRAINT.friction] | 0));
  store(data, patch + PATCH.rollingImpulse, discImpulse(rows, constraint, rows[constraint + CONSTRAINT.rolling] | 0));
}

/** The size of an impulse, on a mass that is 2^exponent times smaller. One that is not zero stays so. */
export function rescaled(size: number, exponent: number): number {
  if (exponent > 0) return Math.min(size * twoTo(exponent), twoTo(44));
  return Math.max(shift(size, twoTo(exponent)), Math.sign(size));
}

function discImpulse(rows: Float64Array, constraint: number, disc: number, field = DISC.impulse1): Vector {
  if (disc === 0) return ZERO;
  const boost = rows[disc + BLOCK.boost];
  moveAlong(impulse, ZERO, load(tangent, rows, constraint + CONSTRAINT.tangent1), rows[disc + field] * boost);
  return moveAlong(
    impulse,
    impulse,
    load(tangent, rows, constraint + CONSTRAINT.tangent2),
    rows[disc + field + 1] * boost,
  );
}

/** The constraint that this pass has solved for one of a contact's patches, or 0. */
export function constraintOf({ contacts, manifolds, pass }: Engine, contact: number, index: number): number {
  const isCollided = contacts.get(contact, CONTACT.collidedAt) === pass;
  if (!isCollided || index >= contacts.link(contact, CONTACT.manifoldCount)) return 0;
  return (
    manifolds.data[contacts.link(contact, CONTACT.firstManifold) + index * MANIFOLD.stride + MANIFOLD.constraint] | 0
  );
}

/** A solved constraint's mean normal impulse in a sub-step, on a mass of 2^massExponent. */
export function normalImpulseOf({ solver: { rows }, substeps }: Engine, constraint: number): number {
  return divide(rows[constraint + CONSTRAINT.loadSum], substeps) * rows[constraint + BLOCK.boost];
}

/** The share of that at one of its points, as they shared the load in the last sub-step. */
export function pointImpulseOf(engine: Engine, constraint: number, index: number): number {
  const { rows } = engine.solver;
  const point = constraint + CONSTRAINT.stride + index * POINT.stride;
  const lastLoad = rows[constraint + CONSTRAINT.load];
  if (point >= rows[constraint + CONSTRAINT.pointsEnd]) return 0;
  if (lastLoad > 0) return multiplyDivide(normalImpulseOf(engine, constraint), rows[point + POINT.impulse], lastLoad);
  const manifold = rows[constraint + CONSTRAINT.manifold] | 0;
  const isDeepest = engine.manifolds.data[manifold + MANIFOLD.deepestPoint] === MANIFOLD.points + index * POINT_WIDTH;
  return isDeepest ? normalImpulseOf(engine, constraint) : 0;
}

/** Its mean friction impulse on side B. The vector is reused. */
export function meanFrictionOf({ solver: { rows }, substeps }: Engine, constraint: number): Vector {
  const sum = discImpulse(rows, constraint, rows[constraint + CONSTRAINT.friction] | 0, DISC.sums);
  return divideBy(impulse, sum, substeps);
}

/** The size of that. */
export function frictionImpulseOf({ solver: { rows }, substeps }: Engine, constraint: number): number {
  const disc = rows[constraint + CONSTRAINT.friction] | 0;
  if (disc === 0) return 0;
  return divide(hypotenuse(rows[disc + DISC.sums], rows[disc + DISC.sums + 1], 0), substeps) * rows[disc + BLOCK.boost];
}
