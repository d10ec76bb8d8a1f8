// The bodies that a search has reached. Only rest is asked about, so their masses are free to choose (mass scaling).
// A node weighs as much as all that it bears, which lets a load through a pile in few sweeps, and keeps every force near
// 2^16 in its node's unit. An impulse is that of one of the longest sub-steps.

import { principalAxesAt } from '../../engine/bodies/dynamics.js';
import { centerOf, clearLocked, poseOf } from '../../engine/bodies/motion.js';
import { FIXED_BITS } from '../../engine/constants.js';
import { massExponentOf } from '../../engine/constraints/contact/store.js';
import type { Engine } from '../../engine/engine.js';
import { BODY, type BodyRow, PATCH, type PatchRow, STATIC } from '../../engine/tables.js';
import { Axes, loadAxes, Pose, rotate, transformPoint, unrotate } from '../../fixed/pose.js';
import { bitLength, clamp, FIXED_ONE, shift, twoTo, UNIT_ONE } from '../../fixed/rounding.js';
import {
  component,
  dotUnit,
  largestComponent,
  length,
  load,
  normalize,
  scaleByRatio,
  set,
  store,
  subtract,
  Vector,
} from '../../fixed/vector.js';
import { divide, multiplyDivide } from '../../fixed/wide.js';
import { grown } from '../../state/arrays.js';
import { type MergeState, PUSHED, SHADOW, type ShadowRow, STEEP } from '../state.js';
import { BUSY_DEAD_BAND, DEAD_BAND, LOOK_AHEAD, RUBBLE_LEEWAY } from '../tuning.js';
import { forceScaleOf, isBusy, shadowOf } from './shadows.js';
import { LOAD_BITS, membersOfCluster, ownExponentOf, survey } from './survey.js';
import { FREEDOMS, MAX_SPEED, NODE, sizeAt } from './sweep.js';

/** A body turns as if no radius of gyration were under its size ÷ this. */
const MAX_SLENDERNESS = 16;

const pose = new Pose();
const axes = new Axes();
const center = new Vector();
const gravity = new Vector();
const term = new Vector();
const push = new Vector();
const down = new Vector();

/** log₂ of the mass on which a patch's impulses are measured: those of its constraint, if this pass has solved one. */
export function unitOf(engine: Engine, patch: PatchRow, constraint: number): number {
  return constraint === 0 ? engine.patches.link(patch, PATCH.massExponent) : massExponentOf(engine, constraint);
}

/** Node 0 stands for all that is fixed in the frame of a child's parent. */
export function clearNodes({ search }: MergeState): void {
  search.nodes = grown(search.nodes, NODE.stride);
  search.nodesEnd = NODE.stride;
  search.linksEnd = 0;
}

/** A cluster's node, or 0. */
export function findNode({ engine, search }: MergeState, head: BodyRow): number {
  const node = engine.bodies.link(head, BODY.searchIndex) * NODE.stride;
  return node !== 0 && node < search.nodesEnd && search.nodes[node + NODE.body] === head ? node : 0;
}

/** A cluster's node, which is made if it has none. A free one takes its mass and its frame from the node `from`. */
export function nodeOf(state: MergeState, head: BodyRow, from: number): number {
  const { engine, search } = state;
  const known = findNode(state, head);
  if (known !== 0) return known;
  const node = search.nodesEnd;
  search.nodesEnd += NODE.stride;
  search.nodes = grown(search.nodes, search.nodesEnd);
  const { nodes } = search;
  const shadow = shadowOf(state, head);
  engine.bodies.data[head + BODY.searchIndex] = node / NODE.stride;
  for (let at = 0; at < NODE.stride; at++) nodes[node + at] = 0;
  nodes[node + NODE.body] = head;
  nodes[node + NODE.shadow] = shadow;
  measureShape(state, nodes, node, head);
  nodes[node + NODE.frame] = shadow === 0 ? nodes[from + NODE.frame] : engine.rootOf(head);
  nodes[node + NODE.exponent] = nodes[from + NODE.exponent];
  if (shadow === 0) return node;
  const { data } = state.shadows;
  const isStirring = state.stirringShadows.has(shadow);
  if (isStirring || data[shadow + SHADOW.isSurveyed] === 0) survey(state, shadow);
  nodes[node + NODE.exponent] = ownExponentOf(engine, head) + data[shadow + SHADOW.bearing];
  for (let at = 0; at < FREEDOMS; at++) {
    const velocity = data[shadow + SHADOW.velocity + at];
    nodes[node + at] = velocity;
    nodes[node + (isStirring ? NODE.previous : NODE.forces) + at] = isStirring ? velocity : -velocity;
    nodes[node + NODE.offset + at] = data[shadow + SHADOW.offset + at];
  }
  nodes[node + NODE.isPushed] = Math.min(data[shadow + SHADOW.cause], PUSHED);
  nodes[node + NODE.isSharp] = data[shadow + SHADOW.isSharp];
  nodes[node + NODE.isSteep] = data[shadow + SHADOW.tilting] === STEEP ? 1 : 0;
  nodes[node + NODE.outsideScale] = forceScaleOf(state, shadow);
  return node;
}

function measureShape(state: MergeState, nodes: Float64Array, node: number, head: BodyRow): void {
  const { engine } = state;
  const members = membersOfCluster(state, head);
  const { data } = engine.bodies;
  transformPoint(center, poseOf(pose, engine, head), load(center, data, head + BODY.localCenterOfMass));
  principalAxesAt(axes, data, head, pose.rotation);
  store(nodes, node + NODE.axes, axes.x);
  store(nodes, node + NODE.axes + 3, axes.y);
  store(nodes, node + NODE.axes + 6, axes.z);
  let size = twoTo((data[head + BODY.sizeExponent] | 0) + FIXED_BITS);
  store(nodes, node + NODE.center, center);
  for (let index = 1; index < members.length; index++) {
    const member = members.items[index];
    size = Math.max(size, length(subtract(term, centerOf(term, engine, member), center)) + data[member + BODY.reach]);
    scaleByRatio(term, term, data[member + BODY.mass], data[head + BODY.clusterMass]);
    for (let axis = 0; axis < 3; axis++) nodes[node + NODE.center + axis] += component(term, axis);
  }
  nodes[node + NODE.sizeExponent] = bitLength(size - 1) - FIXED_BITS;
  const radius = data[head + BODY.smallestGyrationRadius];
  const largest = largestComponent(load(term, data, head + BODY.sqrtInverseInertia));
  if (members.length > 1) set(term, 2 * FIXED_ONE, 2 * FIXED_ONE, 2 * FIXED_ONE);
  else scaleByRatio(term, term, divide(size * FIXED_ONE, radius), largest);
  for (let axis = 0; axis < 3; axis++)
    nodes[node + NODE.leverage + axis] = clamp(component(term, axis), FIXED_ONE / 2, MAX_SLENDERNESS * FIXED_ONE);
  nodes[node + NODE.deadBand] = shift(radius * engine.substepRate, DEAD_BAND);
}

/** Gives a child whose links are all there the speed that its load and their forces leave over. */
export function addLoad({ engine, shadows: { data }, search: { nodes } }: MergeState, node: number): void {
  const head: BodyRow = nodes[node + NODE.body] | 0;
  const shadow: ShadowRow = nodes[node + NODE.shadow] | 0;
  const own = ownExponentOf(engine, head);
  const lightness = own - (nodes[node + NODE.exponent] | 0);
  const mass = shift(
    multiplyDivide(engine.bodies.get(head, BODY.clusterMass), FIXED_ONE, twoTo(own)),
    twoTo(lightness),
  );
  const divisor = engine.substepRate * FIXED_ONE;
  // Real contacts sag by the bodies' own masses. Where a push bears on faces, that moves the lines of force, and can fell an arch.
  // In a busy scene a search has too few sweeps to look ahead, so pushed rubble is given less room instead.
  const busyShare = isBusy(engine) ? BUSY_DEAD_BAND / DEAD_BAND : 1;
  if (nodes[node + NODE.isPushed] !== 0)
    nodes[node + NODE.deadBand] = shift(
      nodes[node + NODE.deadBand],
      nodes[node + NODE.isSharp] === 0 ? twoTo(lightness) : busyShare,
    );
  load(gravity, data, shadow + SHADOW.gravity);
  load(term, data, shadow + SHADOW.angularAcceleration);
  if (engine.typeOf(engine.rootOf(head)) !== STATIC) {
    rotate(gravity, poseOf(pose, engine, engine.rootOf(head)).axes, gravity);
    rotate(term, pose.axes, term);
  }
  loadAxes(axes, nodes, node + NODE.axes);
  scaleByRatio(
    gravity,
    unrotate(gravity, axes, clearLocked(gravity, engine.bodies.link(head, BODY.locks))),
    mass,
    divisor,
  );
  scaleByRatio(term, unrotate(term, axes, term), mass, divisor);
  // A push is taken further than it has come, as a tilt is. A force that holds the child up is not: that would lift it.
  load(push, nodes, node + NODE.pushes);
  const ahead =
    normalize(down, gravity) && normalize(push, push) && 4 * dotUnit(push, down) > -UNIT_ONE ? LOOK_AHEAD : 0;
  const size = twoTo((nodes[node + NODE.sizeExponent] | 0) + FIXED_BITS);
  for (let at = 0; at < FREEDOMS; at++) {
    const weight =
      at < 3
        ? component(gravity, at)
        : -multiplyDivide(component(term, at - 3), size, nodes[node + NODE.leverage + at - 3]);
    const further = shift(clamp(nodes[node + NODE.pushes + at], -MAX_SPEED, MAX_SPEED), ahead);
    nodes[node + NODE.forces + at] += weight + further;
  }
  // A search leaves rubble a little out of balance. To take that up whenever it is reached would stir the whole pile.
  const excess = sizeAt(nodes, node + NODE.forces);
  const isReached = data[shadow + SHADOW.isSharp] > data[shadow + SHADOW.isStirring];
  const kept = isReached ? Math.max(excess - twoTo(LOAD_BITS) * RUBBLE_LEEWAY, 0) : excess;
  for (let at = 0; at < FREEDOMS && kept > 0; at++)
    nodes[node + at] = clamp(
      nodes[node + at] + multiplyDivide(nodes[node + NODE.forces + at], kept, excess),
      -MAX_SPEED,
      MAX_SPEED,
    );
}

/** Keeps a child's motion for the next search; or if it is still, what its forces leave over. */
export function saveNode({ shadows, stirringShadows, search: { nodes } }: MergeState, node: number): void {
  const shadow: ShadowRow = nodes[node + NODE.shadow] | 0;
  const data = shadows.edit(shadow);
  const isMoving = nodes[node + NODE.isMoving] !== 0;
  for (let at = 0; at < FREEDOMS; at++) {
    const offset = nodes[node + NODE.offset + at];
    data[shadow + SHADOW.velocity + at] = clamp(
      nodes[node + (isMoving ? NODE.previous : NODE.velocity) + at],
      -MAX_SPEED,
      MAX_SPEED,
    );
    data[shadow + SHADOW.strain + at] += nodes[node + NODE.isPushed] * (offset - data[shadow + SHADOW.offset + at]);
    data[shadow + SHADOW.offset + at] = offset;
  }
  data[shadow + SHADOW.cause] = isMoving ? Math.max(data[shadow + SHADOW.cause], nodes[node + NODE.isPushed]) : 0;
  if (nodes[node + NODE.isOpen] !== 0) data[shadow + SHADOW.isSurveyed] = 0;
  if (isMoving) stirringShadows.add(shadow);
  else stirringShadows.delete(shadow);
}
