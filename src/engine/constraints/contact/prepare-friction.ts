// A manifold has one friction constraint at its centre, one against twisting, and maybe one against rolling.
import { clamp, FIXED_ONE, shift } from '../../../fixed/rounding.js';
import {
  add,
  copy,
  crossUnit,
  divideBy,
  dotUnit,
  length,
  load,
  moveAlong,
  perpendicular,
  set,
  shiftBy,
  store,
  subtract,
  Vector,
  ZERO,
} from '../../../fixed/vector.js';
import { divide, multiplyDivide, multiplyFixed } from '../../../fixed/wide.js';
import { POINT_WIDTH, SEPARATION } from '../../collision/manifold/manifold.js';
import { MANIFOLD } from '../../collision/manifold/pool.js';
import type { Engine } from '../../engine.js';
import { PATCH } from '../../tables.js';
import { MASS_ONE, SLOT } from '../solver-body.js';
import { type ContactSite, driftOf } from './context.js';
import { massOf, type RowWriter } from './jacobian-writer.js';
import { AXIS, BLOCK, CONSTRAINT, DISC, FRICTION_ONE, LEVER, POINT, TWIST } from './layout.js';

/** The weight in the centre of friction of a point that is as deep as the deepest. */
const FULL_WEIGHT = 64;

const center = new Vector();
/** m: the mean separation of the points, by the same weights as `center`. */
const mean = { separation: 0 };
const point = new Vector();
const offsetA = new Vector();
const offsetB = new Vector();
const tangent1 = new Vector();
const tangent2 = new Vector();
const direction = new Vector();

/** Writes the blocks that follow a constraint's points, and returns where they end. */
export function setUpFriction(engine: Engine, site: ContactSite, constraint: number): number {
  const { rows } = site.writer;
  let end = rows[constraint + CONSTRAINT.pointsEnd] | 0;
  const hasPoints = end > constraint + CONSTRAINT.stride + POINT.stride;
  const slides = site.friction > 0;
  const rolls = site.rollingLever > 0;
  const twists = rolls || (slides && hasPoints);
  rows[constraint + CONSTRAINT.friction] = slides ? end : 0;
  if (slides) end += DISC.stride;
  rows[constraint + CONSTRAINT.twist] = twists ? end : 0;
  if (twists) end += TWIST.stride;
  rows[constraint + CONSTRAINT.rolling] = rolls ? end : 0;
  if (rolls) end += DISC.stride;
  if (!twists)
    for (let at = constraint + CONSTRAINT.stride; at < rows[constraint + CONSTRAINT.pointsEnd]; at += POINT.stride)
      rows[at + POINT.twistGrip] = 0;
  if (!slides && !rolls) return end;

  store(rows, constraint + CONSTRAINT.tangent1, perpendicular(tangent1, site.normal));
  store(rows, constraint + CONSTRAINT.tangent2, crossUnit(tangent2, site.normal, tangent1));
  findCenter(engine, site, hasPoints);
  if (slides) setUpSliding(engine, site, constraint);
  if (twists) setUpTwist(engine, site, constraint);
  if (rolls) setUpRolling(engine, site, constraint);
  return end;
}

/** The mean of the points, leaving out by degrees those that hover above the deepest. */
function findCenter({ manifolds }: Engine, { manifold, slop }: ContactSite, hasPoints: boolean): void {
  const { data } = manifolds;
  const first = manifold + MANIFOLD.points;
  load(center, data, first);
  mean.separation = data[first + SEPARATION];
  if (!hasPoints) return;
  const level = Math.max(manifolds.separation(manifold), 0);
  let weights = 0;
  let separations = 0;
  set(center, 0, 0, 0);
  for (let at = first; at < first + data[manifold + MANIFOLD.pointCount] * POINT_WIDTH; at += POINT_WIDTH) {
    const height = clamp(data[at + SEPARATION] - level, 0, slop);
    const weight = height === 0 ? FULL_WEIGHT : FULL_WEIGHT - divide(FULL_WEIGHT * height, slop);
    set(center, center.x + weight * data[at], center.y + weight * data[at + 1], center.z + weight * data[at + 2]);
    weights += weight;
    separations += weight * data[at + SEPARATION];
  }
  divideBy(center, center, weights);
  mean.separation = divide(separations, weights);
}

function setUpSliding(engine: Engine, site: ContactSite, constraint: number): void {
  const { writer, normal, slop } = site;
  const { rows } = writer;
  const disc = rows[constraint + CONSTRAINT.friction] | 0;
  // Both act at one point, which keeps angular momentum. Across a wide gap each stays by its own surface instead.
  // In a deep overlap, that of the deepest point could lie far outside a thin body.
  const separation = Math.max(engine.manifolds.separation(site.manifold), Math.min(mean.separation, -2 * slop));
  const halfway = clamp(shift(separation, 1 / 2), -slop, slop);
  moveAlong(offsetB, add(offsetB, site.fromCenterB, center), normal, -halfway);
  moveAlong(offsetA, add(offsetA, site.fromCenterA, center), normal, halfway - separation);
  writer.beginBlock(disc);
  writer.writeAxis(disc + DISC.axis1, shiftBy(direction, tangent1, -4));
  writer.writeLever(disc + DISC.lever1, offsetA, offsetB, direction);
  writer.writeAxis(disc + DISC.axis2, shiftBy(direction, tangent2, -4));
  writer.writeLever(disc + DISC.lever2, offsetA, offsetB, direction);
  rows[disc + DISC.axis1 + AXIS.drift] = driftOf(site, tangent1);
  rows[disc + DISC.axis2 + AXIS.drift] = driftOf(site, tangent2);
  finishDisc(engine, site, disc, PATCH.frictionImpulse);
  rows[disc + DISC.grip] = gripOf(rows, constraint, disc, site.friction);
}

/** A coefficient, as the ratio of a block's unit of impulse to the normal impulses' unit. */
function gripOf(rows: Float64Array, constraint: number, block: number, coefficient: number): number {
  return shift(coefficient, ((FRICTION_ONE / FIXED_ONE) * rows[constraint + BLOCK.boost]) / rows[block + BLOCK.boost]);
}

/** The least radius of gyration of the bodies that move: a lever at which a torque is about as strong as a push. */
function leastGyrationRadius({ slots, slotA, slotB }: RowWriter): number {
  const radiusA = slots[slotA + SLOT.gyrationRadius];
  const radiusB = slots[slotB + SLOT.gyrationRadius];
  return radiusA === 0 || radiusB === 0 ? radiusA + radiusB : Math.min(radiusA, radiusB);
}

/** A couple at this many radii of gyration is as strong as the solver's products allow. */
const MAX_SAFE_LEVER = 32;

/** Whether one body's arm, which its response follows, is still within that strength at twice its length. */
function mayDouble(rows: Float64Array, arm: number): boolean {
  const strength = rows[arm] * rows[arm + 3] + rows[arm + 1] * rows[arm + 4] + rows[arm + 2] * rows[arm + 5];
  return 4 * strength <= MAX_SAFE_LEVER * MAX_SAFE_LEVER * FIXED_ONE * FIXED_ONE;
}

/** Returns the radius at which a twist is measured: the points' spread, or less if a thin body turns easily that way. */
function writeTwistLever({ writer, normal }: ContactSite, twist: number, spread: number): number {
  const lever = twist + TWIST.lever;
  const least = leastGyrationRadius(writer);
  let radius = clamp(spread, least, MAX_SAFE_LEVER * least);
  writer.writeCouple(lever, shiftBy(direction, normal, -4), radius);
  while (radius < spread && mayDouble(writer.rows, lever + LEVER.armA) && mayDouble(writer.rows, lever + LEVER.armB)) {
    radius = Math.min(2 * radius, spread);
    writer.writeCouple(lever, direction, radius);
  }
  return radius;
}

function setUpTwist({ manifolds: { data }, patches }: Engine, site: ContactSite, constraint: number): void {
  const { writer } = site;
  const { rows } = writer;
  const twist = rows[constraint + CONSTRAINT.twist] | 0;
  const lever = twist + TWIST.lever;
  const pointsEnd = rows[constraint + CONSTRAINT.pointsEnd] | 0;
  let spread = 0;
  let source = site.manifold + MANIFOLD.points;
  for (let at = constraint + CONSTRAINT.stride; at < pointsEnd; at += POINT.stride, source += POINT_WIDTH) {
    const distance = length(subtract(point, load(point, data, source), center));
    rows[at + POINT.twistGrip] = multiplyFixed(site.friction, distance) + site.rollingLever;
    spread = Math.max(spread, distance);
  }
  writer.beginBlock(twist);
  const radius = writeTwistLever(site, twist, spread);
  if (writer.hasLocks) writer.boostBlock(twist, writer.leverCoupling(twist, lever, lever));
  writer.endBlock(twist);
  const perRadius = divide(FIXED_ONE * FIXED_ONE, radius);
  for (let at = constraint + CONSTRAINT.stride; at < pointsEnd; at += POINT.stride) {
    const grip = gripOf(rows, constraint, twist, multiplyFixed(rows[at + POINT.twistGrip], perRadius));
    rows[at + POINT.twistGrip] = grip;
  }
  const mass = massOf(writer.leverCoupling(twist, lever, lever));
  const impulse = mass === 0 ? 0 : site.fromStored(twist, patches.get(site.patch, PATCH.twistImpulse));
  rows[twist + TWIST.mass] = mass;
  rows[twist + TWIST.impulse] = impulse;
  writer.push(twist, 0, lever, impulse);
}

function setUpRolling(engine: Engine, site: ContactSite, constraint: number): void {
  const { writer } = site;
  const { rows } = writer;
  const disc = rows[constraint + CONSTRAINT.rolling] | 0;
  const radius = leastGyrationRadius(writer);
  writer.beginBlock(disc);
  writer.writeAxis(disc + DISC.axis1, copy(direction, ZERO));
  writer.writeAxis(disc + DISC.axis2, direction);
  writer.writeCouple(disc + DISC.lever1, shiftBy(direction, tangent1, -4), radius);
  writer.writeCouple(disc + DISC.lever2, shiftBy(direction, tangent2, -4), radius);
  rows[disc + DISC.axis1 + AXIS.drift] = 0;
  rows[disc + DISC.axis2 + AXIS.drift] = 0;
  finishDisc(engine, site, disc, PATCH.rollingImpulse);
  rows[disc + DISC.grip] = gripOf(rows, constraint, disc, multiplyDivide(site.rollingLever, FIXED_ONE, radius));
}

/** How an impulse on one of a disc's rows, 0 or 1, moves another. */
function discCoupling(writer: RowWriter, disc: number, row: number, pushed: number): number {
  const rowWidth = DISC.axis2 - DISC.axis1;
  const linear = writer.axisCoupling(disc, disc + DISC.axis1 + row * rowWidth, disc + DISC.axis1 + pushed * rowWidth);
  return (
    linear + writer.leverCoupling(disc, disc + DISC.lever1 + row * rowWidth, disc + DISC.lever1 + pushed * rowWidth)
  );
}

function finishDisc({ patches }: Engine, site: ContactSite, disc: number, storedColumn: number): void {
  const { writer } = site;
  const { rows } = writer;
  if (writer.hasLocks)
    writer.boostBlock(disc, Math.max(discCoupling(writer, disc, 0, 0), discCoupling(writer, disc, 1, 1)));
  writer.endBlock(disc);
  writeDiscMasses(
    rows,
    disc,
    discCoupling(writer, disc, 0, 0),
    discCoupling(writer, disc, 0, 1),
    discCoupling(writer, disc, 1, 1),
  );
  load(point, patches.data, site.patch + storedColumn);
  const impulse1 = site.fromStored(disc, dotUnit(point, tangent1));
  const impulse2 = site.fromStored(disc, dotUnit(point, tangent2));
  rows[disc + DISC.impulse1] = impulse1;
  rows[disc + DISC.impulse2] = impulse2;
  rows[disc + DISC.sums] = rows[disc + DISC.sums + 1] = 0;
  writer.push(disc, disc + DISC.axis1, disc + DISC.lever1, impulse1);
  writer.push(disc, disc + DISC.axis2, disc + DISC.lever2, impulse2);
}

/** Inverts the 2×2 coupling by elimination. Where it is nearly singular, both rows get the plain mass. */
function writeDiscMasses(rows: Float64Array, disc: number, first: number, cross: number, second: number): void {
  const slidingMass = massOf(Math.max(first, second) + Math.abs(cross));
  const ratio = first < FIXED_ONE / 4 ? 0 : multiplyDivide(cross, FIXED_ONE, first);
  const remainder = second - multiplyFixed(cross, ratio);
  const isRegular = first >= FIXED_ONE / 4 && remainder >= FIXED_ONE / 4;
  const mass22 = isRegular ? massOf(remainder) : slidingMass;
  const mass12 = isRegular ? -multiplyFixed(ratio, mass22) : 0;
  rows[disc + DISC.slidingMass] = slidingMass;
  rows[disc + DISC.mass22] = mass22;
  rows[disc + DISC.mass12] = mass12;
  rows[disc + DISC.mass11] = isRegular
    ? Math.min(massOf(first) - multiplyFixed(ratio, mass12), 4 * MASS_ONE)
    : slidingMass;
}
