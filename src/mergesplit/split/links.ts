// The manifolds between nodes, with their Jacobians frozen. The rows are those of the contact solver, so that the forces
// which it left balance here too. A point that does not touch yet is a row as well, and stops a body that creeps up to it.

import { clearLocked, poseOf } from '../../engine/bodies/motion.js';
import { type Manifold, newManifolds, POINT_WIDTH } from '../../engine/collision/manifold/manifold.js';
import { firstPatch, nextPatch } from '../../engine/collision/manifold/warm-start.js';
import { recallManifold } from '../../engine/collision/recall.js';
import { ShapePair } from '../../engine/collision/shape-pair.js';
import { HOVER_SLOPS } from '../../engine/constants.js';
import { constraintOf, meanFrictionOf, pointImpulseOf, slipOf } from '../../engine/constraints/contact/store.js';
import type { Engine } from '../../engine/engine.js';
import {
  BODY,
  type BodyRow,
  CONTACT,
  type ContactRow,
  DYNAMIC,
  GEOMETRY,
  MAX_POINTS,
  PATCH,
  type PatchRow,
} from '../../engine/tables.js';
import { Axes, loadAxes, Pose, unrotateShort } from '../../fixed/pose.js';
import { clamp, FIXED_ONE, roundFixed, shift, twoTo, UNIT_ONE } from '../../fixed/rounding.js';
import {
  add,
  capLength,
  component,
  copy,
  crossShort,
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
} from '../../fixed/vector.js';
import { divide, hypotenuse, multiplyDivide, multiplyFixed } from '../../fixed/wide.js';
import { grown, IntList } from '../../state/arrays.js';
import { heapSort } from '../../state/ordered-rows.js';
import { LEVEL, type MergeState, SETTINGS, SHADOW } from '../state.js';
import { DEAD_BAND } from '../tuning.js';
import { findNode, nodeOf, unitOf } from './nodes.js';
import { shadowOf } from './shadows.js';
import { contactsOfCluster, frictionOf, isSharp, MAX_FRICTION, rescaled, roundnessOf } from './survey.js';
import { FREEDOMS, LINK, MAX_IMPULSE, MAX_SPEED, NODE, ROW, ROW_ONE, setImpulse, speedOf } from './sweep.js';

/** In a node's sizes. Only a point that hovers over it lies further out. */
const MAX_ARM = 2 * FIXED_ONE;

const contacts = new IntList<ContactRow>();
const recalled = newManifolds();
const pair = new ShapePair();
const rootPose = new Pose();
const axes = new Axes();
const point = new Vector();
const middle = new Vector();
const tangent = new Vector();
const impulse = new Vector();
const arm = new Vector();
const term = new Vector();

/** Links a node to all that it touches or nearly does, and sums their forces on it. */
export function addLinks(state: MergeState, node: number): void {
  const { engine, search } = state;
  const head: BodyRow = search.nodes[node + NODE.body] | 0;
  const root = engine.rootOf(head);
  const isChild = search.nodes[node + NODE.shadow] !== 0;
  const own = contactsOfCluster(state, head);
  contacts.length = 0;
  for (let index = 0; index < own.length; index++) contacts.push(own.items[index]);
  heapSort(engine.contacts, contacts.items, contacts.length);
  poseOf(rootPose, engine, root);
  for (let index = 0; index < contacts.length; index++) {
    const contact = contacts.items[index];
    const headA = engine.bodies.link(engine.bodyA(contact), BODY.cluster);
    const other = headA === head ? engine.bodies.link(engine.bodyB(contact), BODY.cluster) : headA;
    const otherRoot = engine.rootOf(other);
    const isOtherChild = shadowOf(state, other) !== 0;
    const isOtherFree =
      !isOtherChild && engine.typeOf(otherRoot) === DYNAMIC && otherRoot !== search.nodes[node + NODE.frame];
    const isInner = otherRoot === root || (engine.typeOf(root) !== DYNAMIC && engine.typeOf(otherRoot) !== DYNAMIC);
    if (other === head || (!isChild && (isInner || isOtherFree))) continue;
    // Between two groups, or a free group and the ground, a change of force would move a parent. So that force is given.
    const isGiven = isChild && !isInner && !isOtherFree;
    const otherNode =
      isGiven || !(isOtherChild || isOtherFree) || isHeld(state, other) ? 0 : nodeOf(state, other, node);
    if (search.nodes[otherNode + NODE.isOpen] !== 0) continue;
    for (let patch = firstPatch(engine, contact), place = 0; patch !== 0; patch = nextPatch(engine, patch), place++) {
      const link = search.linksEnd;
      const manifold = recallManifold(recalled, pair, engine, contact, patch);
      if (manifold.count === 0) continue;
      search.links = grown(search.links, link + LINK.stride + (MAX_POINTS + 5) * ROW.stride);
      beginLink(state, link, headA === head ? node : otherNode, headA === head ? otherNode : node);
      search.links[link + LINK.patch] = isInner ? patch : 0;
      writeRows(state, link, contact, patch, constraintOf(engine, contact, place), manifold);
      if (!isGiven) search.linksEnd = search.links[link + LINK.end] | 0;
    }
  }
}

/** What waits for a later search stands until then. Level rubble stands, whatever leans on it, until something pushes. */
function isHeld(state: MergeState, head: BodyRow): boolean {
  const shadow = shadowOf(state, head);
  if (state.stirringShadows.has(shadow)) return findNode(state, head) === 0;
  return !state.search.isPushed && state.shadows.get(shadow, SHADOW.tilting) === LEVEL;
}

/** Impulses are measured on the lighter node. */
function beginLink({ search: { links, nodes } }: MergeState, link: number, nodeA: number, nodeB: number): void {
  const exponent = Math.min(nodes[(nodeA || nodeB) + NODE.exponent], nodes[(nodeB || nodeA) + NODE.exponent]) | 0;
  links[link + LINK.exponent] = exponent;
  for (let side = 0; side < 2; side++) {
    const node = side === 0 ? nodeA : nodeB;
    links[link + LINK.nodeA + side] = node;
    links[link + LINK.scaleA + side] = node === 0 ? 0 : twoTo(exponent - (nodes[node + NODE.exponent] | 0)) / ROW_ONE;
  }
}

function writeRows(
  state: MergeState,
  link: number,
  contact: ContactRow,
  patch: PatchRow,
  constraint: number,
  manifold: Manifold,
): void {
  const { engine } = state;
  const { nodes, links } = state.search;
  const { data } = engine.patches;
  const [nodeA, nodeB] = [links[link + LINK.nodeA] | 0, links[link + LINK.nodeB] | 0];
  const geometryA = engine.contacts.link(contact, CONTACT.geometryA);
  const geometryB = engine.contacts.link(contact, CONTACT.geometryB);
  const [radiusA, radiusB] = [radiusOf(engine, engine.bodyA(contact)), radiusOf(engine, engine.bodyB(contact))];
  const radius = Math.min(radiusA || radiusB, radiusB || radiusA);
  const { geometries } = engine;
  const friction = frictionOf(engine, contact);
  const resistance = Math.max(
    geometries.get(geometryA, GEOMETRY.rollingResistance),
    geometries.get(geometryB, GEOMETRY.rollingResistance),
  );
  const roundness = roundnessOf(engine, contact, pair);
  // A corner or an edge that rocks soon finds more to rest on. So it may bear anywhere within the dead band.
  const isSteep = nodes[nodeA + NODE.isSteep] + nodes[nodeB + NODE.isSteep] > 0;
  const rocks = roundness === 0 && !isSteep && isSharp(manifold, pair);
  const rolling = rocks ? shift(radius, DEAD_BAND) : multiplyFixed(resistance, roundness);
  findMiddle(manifold);
  const unit = unitOf(engine, patch, constraint);
  let spread = radius;
  let row = link + LINK.stride;
  for (let index = 0; index < manifold.count; index++, row += ROW.stride) {
    const distance = length(subtract(term, load(point, manifold.points, index * POINT_WIDTH), middle));
    const first =
      constraint === 0 ? data[patch + PATCH.normalImpulses + index] : pointImpulseOf(engine, constraint, index);
    writeRow(state, link, row, manifold.normal, point, 0, first, unit);
    const gap = clamp(manifold.separation(index), 0, FIXED_ONE) * engine.substepRate;
    const moved =
      first > 0 || links[link + LINK.patch] === 0
        ? 0
        : speedOf(links, row, nodes, nodeA + NODE.offset, nodeB + NODE.offset);
    links[row + ROW.gap] = first > 0 ? 0 : clamp(gap + moved, 0, MAX_SPEED);
    links[row + ROW.grip] = multiplyFixed(friction, distance) + rolling;
    spread = Math.max(spread, distance);
  }
  links[link + LINK.pointsEnd] = row;
  links[link + LINK.friction] = friction;
  links[link + LINK.rolling] = Math.min(divide(rolling * FIXED_ONE, radius), MAX_FRICTION);
  for (let at = link + LINK.stride + ROW.grip; at < row; at += ROW.stride)
    links[at] = Math.min(multiplyDivide(links[at], FIXED_ONE, spread), MAX_FRICTION);
  const twist = row + 2 * ROW.stride;
  const rolls = links[link + LINK.rolling] > 0;
  links[link + LINK.end] = rolls ? twist + 3 * ROW.stride : manifold.count > 1 ? twist + ROW.stride : twist;
  if (twist < links[link + LINK.end])
    writeRow(
      state,
      link,
      twist,
      manifold.normal,
      middle,
      spread,
      data[patch + PATCH.twistImpulse],
      unitOf(engine, patch, 0),
    );
  perpendicular(tangent, manifold.normal);
  for (let index = 0; index < 2; index++, row += ROW.stride) {
    if (index > 0) crossUnit(tangent, manifold.normal, tangent);
    store(
      links,
      link + LINK.tangents + 3 * index,
      data[patch + PATCH.isInner] === 0 ? copy(point, tangent) : unrotateShort(point, rootPose.axes, tangent),
    );
    if (constraint === 0) load(impulse, data, patch + PATCH.frictionImpulse);
    else meanFrictionOf(impulse, engine, constraint);
    writeRow(state, link, row, tangent, middle, 0, dotUnit(impulse, point), unit);
    load(impulse, data, patch + PATCH.rollingImpulse);
    if (rolls)
      writeRow(
        state,
        link,
        row + 3 * ROW.stride,
        tangent,
        middle,
        radius,
        dotUnit(impulse, point),
        unitOf(engine, patch, 0),
      );
  }
  // What slides over a child cannot hold it back, so that friction is given. Rubble's stiction would hide the difference.
  const maySlide = constraint !== 0 && nodes[nodeA + NODE.isSharp] + nodes[nodeB + NODE.isSharp] === 0;
  if (
    maySlide &&
    isOnFrictionCone(links, link) &&
    slipOf(engine, constraint) > state.setting(SETTINGS.velocityThreshold)
  )
    links[twist - ROW.stride + ROW.mass] = 0;
  shareMass(links, twist - 2 * ROW.stride);
  if (rolls) shareMass(links, twist + ROW.stride);
}

/** |λₜ| > 15/16 μ λₙ. */
function isOnFrictionCone(links: Float64Array, link: number): boolean {
  const friction = links[link + LINK.pointsEnd] | 0;
  let pressure = 0;
  for (let row = link + LINK.stride; row < friction; row += ROW.stride) pressure += links[row + ROW.impulse];
  const drag = hypotenuse(links[friction + ROW.impulse], links[friction + ROW.stride + ROW.impulse], 0);
  return 16 * drag > 15 * roundFixed(pressure * links[link + LINK.friction]);
}

/** With one mass for both rows of a pair, friction comes to oppose the slip exactly. */
function shareMass(links: Float64Array, row: number): void {
  const mass = Math.min(links[row + ROW.mass], links[row + ROW.stride + ROW.mass]);
  links[row + ROW.mass] = links[row + ROW.stride + ROW.mass] = mass;
}

/** The least radius of gyration; 0 for what is not dynamic. */
function radiusOf({ bodies }: Engine, body: BodyRow): number {
  return bodies.get(body, BODY.smallestGyrationRadius);
}

/** Friction acts at the mean of the points, leaving out by degrees those that hover. */
function findMiddle(manifold: Manifold): void {
  const level = Math.max(manifold.minSeparation(), 0);
  const maxHeight = shift(pair.slop, HOVER_SLOPS);
  let weights = 0;
  copy(middle, ZERO);
  for (let index = 0; index < manifold.count; index++) {
    const weight = maxHeight - clamp(manifold.separation(index) - level, 0, maxHeight);
    const { x, y, z } = load(point, manifold.points, index * POINT_WIDTH);
    set(middle, middle.x + weight * x, middle.y + weight * y, middle.z + weight * z);
    weights += weight;
  }
  divideBy(middle, middle, weights);
}

/**
 * A force at a place, which is given from shape B's centre; or with a radius, a torque that is measured there. It starts
 * with the impulse `first`, on a mass of 2^unit.
 */
function writeRow(
  { engine, search: { nodes, links } }: MergeState,
  link: number,
  row: number,
  direction: Vector,
  place: Vector,
  radius: number,
  first: number,
  unit: number,
): void {
  let [k, scale] = [0, 0];
  for (let at = 0; at < ROW.stride; at++) links[row + at] = 0;
  for (let side = 0; side < 2; side++) {
    const node = links[link + LINK.nodeA + side] | 0;
    if (node === 0) continue;
    const at = row + side * FREEDOMS;
    const sign = 2 * side - 1;
    const locks = engine.bodies.link(nodes[node + NODE.body] | 0, BODY.locks);
    const sizeExponent = nodes[node + NODE.sizeExponent] | 0;
    loadAxes(axes, nodes, node + NODE.axes);
    if (radius === 0) {
      unrotateShort(term, axes, clearLocked(copy(term, direction), locks));
      for (let axis = 0; axis < 3; axis++) links[at + axis] = shift(sign * component(term, axis), ROW_ONE / UNIT_ONE);
      subtract(arm, add(arm, place, pair.poseB.position), load(term, nodes, node + NODE.center));
      crossShort(arm, capLength(shiftBy(arm, arm, -sizeExponent), MAX_ARM), direction);
    } else moveAlong(arm, ZERO, direction, rescaled(radius, -sizeExponent, MAX_ARM));
    store(links, at + 3, unrotateShort(arm, axes, clearLocked(arm, locks >> 3)));
    let square = 0;
    for (let axis = 0; axis < 3; axis++) {
      const turn = shift(
        sign * links[at + 3 + axis] * nodes[node + NODE.leverage + axis],
        ROW_ONE / FIXED_ONE / FIXED_ONE,
      );
      links[at + 3 + axis] = turn;
      square += turn * turn + links[at + axis] * links[at + axis];
    }
    k += shift(square, links[link + LINK.scaleA + side]);
    if (links[link + LINK.patch] === 0) scale = Math.max(scale, nodes[node + NODE.outsideScale]);
  }
  links[row + ROW.mass] = divide(ROW_ONE * ROW_ONE, Math.max(k, ROW_ONE / 4));
  if (first === 0) return;
  const [nodeA, nodeB] = [links[link + LINK.nodeA] | 0, links[link + LINK.nodeB] | 0];
  const scaled = roundFixed(
    rescaled(first, unit - (links[link + LINK.exponent] | 0), MAX_IMPULSE) * (scale || FIXED_ONE),
  );
  const end = links[link + LINK.patch] === 0 ? NODE.pushes : NODE.forces;
  for (let sum = NODE.forces; sum <= end; sum += FREEDOMS) {
    links[row + ROW.impulse] = 0;
    setImpulse(links, link, row, nodes, nodeA + sum, nodeB + sum, clamp(scaled, -MAX_IMPULSE, MAX_IMPULSE));
  }
}

/** Keeps the forces that the sweeps have found between two children, or a child and its parent. */
export function saveLink({ engine, search: { links } }: MergeState, link: number): void {
  const patch: PatchRow = links[link + LINK.patch] | 0;
  const data = engine.patches.edit(patch);
  const friction = links[link + LINK.pointsEnd] | 0;
  const twist = friction + 2 * ROW.stride;
  data[patch + PATCH.massExponent] = links[link + LINK.exponent];
  for (let index = 0, row = link + LINK.stride; index < MAX_POINTS; index++, row += ROW.stride)
    data[patch + PATCH.normalImpulses + index] = row < friction ? links[row + ROW.impulse] : 0;
  data[patch + PATCH.twistImpulse] = twist < links[link + LINK.end] ? links[twist + ROW.impulse] : 0;
  store(data, patch + PATCH.frictionImpulse, pairImpulse(links, link, friction));
  store(
    data,
    patch + PATCH.rollingImpulse,
    links[link + LINK.rolling] > 0 ? pairImpulse(links, link, twist + ROW.stride) : ZERO,
  );
}

function pairImpulse(links: Float64Array, link: number, row: number): Vector {
  moveAlong(impulse, ZERO, load(tangent, links, link + LINK.tangents), links[row + ROW.impulse]);
  return moveAlong(
    impulse,
    impulse,
    load(tangent, links, link + LINK.tangents + 3),
    links[row + ROW.stride + ROW.impulse],
  );
}
