// What few geometries have, and so lies in a table of its own: rules for combining, a moving surface, a one-way side.
// A step tests `materials.count` first, so a world that has none pays nothing.
import { Axes, loadAxes, rotate } from '../../fixed/pose.js';
import { FIXED_ONE, shift, twoTo, UNIT_ONE } from '../../fixed/rounding.js';
import { dotUnit, isZero, load, moveAlong, normalize, Vector } from '../../fixed/vector.js';
import { multiplyFixed, squareRoot } from '../../fixed/wide.js';
import type { Engine } from '../engine.js';
import { CONTACT, type ContactRow, GEOMETRY, type GeometryRow, MATERIAL, type MaterialRow } from '../tables.js';
import { place } from './placement.js';

// Stored in snapshots, after 0 for none. Of two rules, the later one wins.
const MEAN = 1;
const MIN = 2;
const MULTIPLY = 3;

const MAX_COEFFICIENT = 100 * FIXED_ONE;
/** The cosine of 75°. A one-way geometry lets pass what meets it further round than this from its direction. */
const MIN_FACING = UNIT_ONE / 4;

const axes = new Axes();
const direction = new Vector();

/** Row 0, which holds the defaults, if it has none. */
export function materialOf({ geometries }: Engine, geometry: GeometryRow): MaterialRow {
  return geometries.link(geometry, GEOMETRY.material);
}

/**
 * A coefficient by the rule of a pair. With no rule, friction takes the geometric mean, and restitution the larger.
 * @cold
 */
function combine(
  engine: Engine,
  geometryA: GeometryRow,
  geometryB: GeometryRow,
  column: number,
  first: number,
  second: number,
): number {
  const { data } = engine.materials;
  const rule = Math.max(data[materialOf(engine, geometryA) + column], data[materialOf(engine, geometryB) + column]);
  if (rule === MEAN) return shift(first + second, 1 / 2);
  if (rule === MULTIPLY) return Math.min(multiplyFixed(first, second), MAX_COEFFICIENT);
  if (rule === MIN) return Math.min(first, second);
  if (rule !== 0 || column === MATERIAL.restitutionRule || first === second) return Math.max(first, second);
  return first * second <= twoTo(52) ? squareRoot(first * second) : 1024 * squareRoot(multiplyFixed(first, second));
}

export function pairFriction(engine: Engine, geometryA: GeometryRow, geometryB: GeometryRow): number {
  const first = engine.geometries.data[geometryA + GEOMETRY.friction];
  const second = engine.geometries.data[geometryB + GEOMETRY.friction];
  const isPlain = Math.abs(first - second) + engine.materials.count === 0;
  return isPlain ? first : combine(engine, geometryA, geometryB, MATERIAL.frictionRule, first, second);
}

export function pairRestitution(engine: Engine, geometryA: GeometryRow, geometryB: GeometryRow): number {
  const first = engine.geometries.data[geometryA + GEOMETRY.restitution];
  const second = engine.geometries.data[geometryB + GEOMETRY.restitution];
  if (engine.materials.count === 0) return Math.max(first, second);
  return combine(engine, geometryA, geometryB, MATERIAL.restitutionRule, first, second);
}

/**
 * One of a geometry's two vectors, in world axes.
 * @cold
 */
export function materialVector(out: Vector, engine: Engine, geometry: GeometryRow, column: number): Vector {
  if (isZero(load(out, engine.materials.data, materialOf(engine, geometry) + column))) return out;
  place(engine, geometry);
  return rotate(out, loadAxes(axes, engine.geometries.data, geometry + GEOMETRY.axes), out);
}

/** m/s at which a geometry's surface runs where it has this normal. */
export function beltVelocityOf(engine: Engine, geometry: GeometryRow, normal: Vector): Vector {
  const velocity = materialVector(new Vector(), engine, geometry, MATERIAL.surfaceVelocity);
  return moveAlong(velocity, velocity, normal, -dotUnit(velocity, normal));
}

/** @cold */
export function hasVector(engine: Engine, geometry: GeometryRow, column: number): boolean {
  return !isZero(load(direction, engine.materials.data, materialOf(engine, geometry) + column));
}

/**
 * Whether either geometry of a contact has a `surfaceVelocity`, or a `oneWay`.
 * @cold
 */
export function hasEitherVector(engine: Engine, contact: ContactRow, column: number): boolean {
  return (
    hasVector(engine, engine.contacts.link(contact, CONTACT.geometryA), column) ||
    hasVector(engine, engine.contacts.link(contact, CONTACT.geometryB), column)
  );
}

export function isOnBelt(engine: Engine, contact: ContactRow): boolean {
  return engine.materials.count > 0 && hasEitherVector(engine, contact, MATERIAL.surfaceVelocity);
}

/**
 * Whether a geometry stops what meets it where its outward normal is `sign` × `normal`.
 * @cold
 */
export function stopsAlong(engine: Engine, geometry: GeometryRow, normal: Vector, sign: number): boolean {
  if (!normalize(direction, materialVector(direction, engine, geometry, MATERIAL.oneWay))) return true;
  return sign * dotUnit(direction, normal) > MIN_FACING;
}
