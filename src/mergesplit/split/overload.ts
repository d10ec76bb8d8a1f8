// The search for children that their contacts can no longer hold. Two gates stir the shadows whose load is new. Those are
// then stepped, with all that they stir in turn, until they are still or have left their dead band.

import { Twist } from '../../engine/bodies/motion.js';
import { NEAR } from '../../engine/collision/near-contacts.js';
import { solverBodyOf } from '../../engine/constraints/solver-body.js';
import { CONTACT_END } from '../../engine/events.js';
import { solvedTwist } from '../../engine/solver/bodies.js';
import { BODY, type BodyRow, EVENT, WORLD, WORLD_ROW } from '../../engine/tables.js';
import { clamp, shift, twoTo } from '../../fixed/rounding.js';
import { divide } from '../../fixed/wide.js';
import { GROUP, type MergeState, PARTED, PUSHED, SETTINGS, SHADOW, type ShadowRow } from '../state.js';
import {
  LOOK_AHEAD,
  MAX_DELAY_TICKS,
  MAX_REPOSE,
  MAX_SWEEPS,
  MIN_SWEEPS,
  PUSH_TOLERANCE,
  RUBBLE_DELAY,
  RUBBLE_LEEWAY,
  RUBBLE_STICTION,
  SWEEP_WORK,
} from '../tuning.js';
import { noteMotion } from './frame-motion.js';
import { addLinks, saveLink } from './links.js';
import { addLoad, clearNodes, LOAD_BITS, nodeOf, ownExponentOf, rescaled, saveNode } from './nodes.js';
import { excessOf, forgetTilts, selectMotion, shadowOf, stir, takeOnLoad } from './shadows.js';
import { FREEDOMS, LINK, moveNode, NODE, sizeAt, solveLink } from './sweep.js';

/** Units of speed that rounding may leave over in a sweep. */
const ROUNDING = 16;

const solved = new Twist();
const change = new Float64Array(FREEDOMS);

/** Lists the children that the solve which has just ended tells against. */
export function findOverloaded(state: MergeState): void {
  const { engine } = state;
  state.search.leavers.length = 0;
  if (state.shadows.count === 0 || engine.solver.isRejected) return;
  const awake = engine.awakeBodies.current();
  let isTilted = false;
  for (let index = 0; index < awake.length; index++) {
    const root = awake.items[index];
    if (!state.hasAutomaticChildren(root)) continue;
    if (noteMotion(state, root, solvedTwist(solved, engine, solverBodyOf(engine, root))) && checkMotion(state, root))
      isTilted = true;
  }
  checkContacts(state);
  if (state.search.leavers.length === 0 && state.stirringShadows.current().length > 0) relax(state, isTilted);
}

/** Lists those that the motion which has been noted for the search's parent tells against. */
export function findSlipping(state: MergeState): void {
  state.search.leavers.length = 0;
  if (checkMotion(state, state.search.parent)) relax(state, true);
}

/** The speed that half the acceleration threshold gives in a sweep. */
function stictionOf(state: MergeState): number {
  return divide(state.setting(SETTINGS.accelerationThreshold), 2 * state.engine.substepRate) + ROUNDING;
}

/**
 * Nothing gains speed faster than its load exceeds what it has borne. So a jolt is let pass until that `gain` in each tick
 * sums to the velocity threshold, or has lasted.
 */
function addSlip(state: MergeState, slip: number, gain: number): number {
  return slip + Math.max(gain, divide(state.setting(SETTINGS.velocityThreshold), MAX_DELAY_TICKS) + 1);
}

/** The gate for a parent's motion. Says whether it stirred any child. */
function checkMotion(state: MergeState, root: BodyRow): boolean {
  const { engine, groups } = state;
  const children = engine.childrenOfBody;
  const group = state.groupOf(root);
  const tolerance = shift(state.setting(SETTINGS.accelerationThreshold), 1 / 2);
  selectMotion(state, root);
  let [excess, friction] = [0, MAX_REPOSE];
  for (let child = children.first(root); child !== 0; child = children.next(child))
    if (shadowOf(state, child) !== 0)
      friction = Math.min(friction, MAX_REPOSE - state.shadows.get(shadowOf(state, child), SHADOW.smoothness));
  for (let child = children.first(root); child !== 0; child = children.next(child))
    excess = Math.max(excess, excessOf(state, child, friction, RUBBLE_LEEWAY));
  const data = groups.edit(group);
  // A tick may be searched several times, so each search starts from the slip at the end of the tick before.
  const tick = engine.world.get(WORLD_ROW, WORLD.tick);
  if (data[group + GROUP.slipTick] !== tick) data[group + GROUP.previousSlip] = data[group + GROUP.slip];
  const slip =
    excess > tolerance ? addSlip(state, data[group + GROUP.previousSlip], divide(excess, engine.tickRate)) : 0;
  data[group + GROUP.slipTick] = tick;
  const threshold = state.setting(SETTINGS.velocityThreshold);
  // A bump rocks rubble, and is over before any of it has left the dead band.
  const isRubbleDue = slip > RUBBLE_DELAY * threshold;
  let hasStirred = false;
  data[group + GROUP.slip] = isRubbleDue ? 0 : slip;
  for (let child = children.first(root); child !== 0 && slip > threshold; child = children.next(child)) {
    const own = excessOf(state, child, friction, RUBBLE_LEEWAY / 2);
    // Only what has some leeway may wait.
    if (own <= tolerance || (!isRubbleDue && own < excessOf(state, child, 0, 0))) continue;
    takeOnLoad(state, shadowOf(state, child));
    hasStirred = true;
  }
  return hasStirred;
}

/** The gate for pushes: it looks at each child that touches another root, or has just ceased to. */
function checkContacts(state: MergeState): void {
  const { events, bodies, near } = state.engine;
  const stamp = state.engine.newStamp();
  for (let at = 0; at < near.end; at += NEAR.stride)
    for (let side = 0; side < 2; side++) checkOutsideForces(state, near.data[at + NEAR.bodyA + side], stamp);
  for (let event = events.stride; event <= events.count * events.stride; event += events.stride)
    for (let side = 0; side < 2 && events.get(event, EVENT.type) === CONTACT_END; side++)
      checkOutsideForces(state, bodies.find(events.data[event + EVENT.bodyA + side]), stamp);
}

function checkOutsideForces(state: MergeState, body: BodyRow, stamp: number): void {
  const { engine, shadows } = state;
  const head = engine.bodies.link(body, BODY.cluster);
  const shadow = shadowOf(state, head);
  if (shadow === 0 || engine.bodies.data[head + BODY.mark] === stamp) return;
  engine.bodies.data[head + BODY.mark] = stamp;
  clearNodes(state);
  const node = nodeOf(state, head, 0);
  // A blow that has come through a free body is still a blow.
  if (state.search.nodes[node + NODE.blow] * engine.substeps > state.setting(SETTINGS.impactThreshold))
    state.search.leavers.push(head);
  const forces = node + NODE.forces;
  state.search.nodes.fill(0, forces, forces + FREEDOMS);
  addLinks(state, node, true);
  const { nodes } = state.search;
  const lightness = ownExponentOf(engine, head) - (nodes[node + NODE.exponent] | 0);
  for (let at = 0; at < FREEDOMS; at++)
    change[at] = nodes[forces + at] - rescaled(shadows.data[shadow + SHADOW.outsideForces + at], lightness, twoTo(32));
  const size = sizeAt(nodes, forces);
  const excess = sizeAt(change, 0) - stictionOf(state) - shift(size, PUSH_TOLERANCE);
  const slip = excess <= 0 ? 0 : addSlip(state, shadows.get(shadow, SHADOW.slip), excess * engine.substeps);
  // What has parted is not looked at again.
  const isDue = slip > (size === 0 ? 0 : state.setting(SETTINGS.velocityThreshold));
  if (slip !== shadows.get(shadow, SHADOW.slip)) shadows.set(shadow, SHADOW.slip, isDue ? 0 : slip);
  if (!isDue) return;
  stir(state, shadow);
  shadows.data[shadow + SHADOW.cause] = size === 0 ? PARTED : PUSHED;
  for (let at = 0; at < FREEDOMS; at++)
    shadows.data[shadow + SHADOW.outsideForces + at] = rescaled(nodes[forces + at], -lightness, twoTo(50));
}

/** A new tilt is followed to its end at once. Pushes are new at every tick, so a large region gets only a few sweeps of each. */
function relax(state: MergeState, isTilted: boolean): void {
  const { search, shadows } = state;
  const stirring = state.stirringShadows.current();
  const stiction = stictionOf(state);
  clearNodes(state);
  for (let index = 0; index < stirring.length; index++)
    nodeOf(state, shadows.link(stirring.items[index], SHADOW.child), 0);
  for (let index = 1; index <= stirring.length; index++) openNode(state, index * NODE.stride);
  let sweeps = 0;
  let most = MAX_SWEEPS;
  do {
    solveLinks(state);
    sweeps++;
    if (!isTilted) most = clamp(divide(SWEEP_WORK * NODE.stride, search.nodesEnd), MIN_SWEEPS, MAX_SWEEPS);
  } while (moveNodes(state, stiction, sweeps) && sweeps < most);
  keepResults(state, stiction, sweeps);
}

function openNode(state: MergeState, node: number): void {
  const { search } = state;
  search.nodes[node + NODE.isMoving] = 1;
  addLinks(state, node, false);
  search.nodes[node + NODE.isOpen] = 1;
  // The real solve has balanced a free body's forces, or found its acceleration: it feels only how they change.
  if (search.nodes[node + NODE.shadow] !== 0) addLoad(state, node);
}

function solveLinks({ search: { nodes, links, linksEnd } }: MergeState): void {
  for (let link = 0; link < linksEnd; link = links[link + LINK.end] | 0) {
    const nodeA = links[link + LINK.nodeA] | 0;
    const nodeB = links[link + LINK.nodeB] | 0;
    const movingCount = nodes[nodeA + NODE.isMoving] + nodes[nodeB + NODE.isMoving];
    if (movingCount === 0) continue;
    const still = nodes[nodeA + NODE.isMoving] === 0 ? nodeA : nodeB;
    if (movingCount === 1 && still !== 0) nodes[still + NODE.isPushed] ||= nodes[nodeA + nodeB - still + NODE.isPushed];
    solveLink(links, link, nodes, nodeA, nodeB);
  }
}

/** Rubble is slow to settle to the last per cent, and a change in it spreads far. A stack would show as much as a late start. */
function stictionAt(nodes: Float64Array, node: number, stiction: number): number {
  if (nodes[node + NODE.sharpness] <= 0) return shift(stiction, 1 / 2);
  return nodes[node + NODE.isOpen] === 0 ? RUBBLE_STICTION * stiction : 2 * stiction;
}

/**
 * Says whether any node is undecided. What gives way gains speed at every sweep, so one that has gained less than its
 * stiction in each has only settled.
 */
function moveNodes(state: MergeState, stiction: number, sweeps: number): boolean {
  const { search } = state;
  const { nodesEnd } = search;
  let isUndecided = false;
  for (let node = NODE.stride; node < nodesEnd; node += NODE.stride) {
    const { nodes } = search;
    const held = stictionAt(nodes, node, stiction);
    const moved = nodes[node + NODE.isMoving] === 0 ? 0 : moveNode(nodes, node, held);
    const speed = sizeAt(nodes, node);
    if (moved > 0 && nodes[node + NODE.shadow] !== 0 && sizeAt(nodes, node + NODE.offset) > nodes[node + NODE.deadBand])
      nodes[node + NODE.isLeaving] = 1;
    nodes[node + NODE.isMoving] = moved > 0 || speed > held ? 1 : 0;
    isUndecided ||=
      nodes[node + NODE.isMoving] > nodes[node + NODE.isLeaving] &&
      (speed > sweeps * held || nodes[node + NODE.isOpen] === 0);
    if (nodes[node + NODE.isMoving] > nodes[node + NODE.isOpen]) openNode(state, node);
  }
  return isUndecided;
}

function keepResults(state: MergeState, stiction: number, sweeps: number): void {
  const { nodes, nodesEnd, links, linksEnd, leavers } = state.search;
  let hasLeaver = false;
  // A push that frees a child has met a false wall, so the forces that it made are too large to keep.
  let isPushVoid = false;
  for (let node = NODE.stride; node < nodesEnd; node += NODE.stride) {
    hasLeaver ||= nodes[node + NODE.isLeaving] !== 0;
    isPushVoid ||= nodes[node + NODE.isLeaving] * nodes[node + NODE.isPushed] !== 0;
  }
  for (let node = NODE.stride; node < nodesEnd; node += NODE.stride) {
    const shadow: ShadowRow = nodes[node + NODE.shadow] | 0;
    if (shadow === 0) continue;
    if (nodes[node + NODE.isMoving] !== 0 && sizeAt(nodes, node) <= sweeps * stictionAt(nodes, node, stiction)) {
      nodes[node + NODE.isMoving] = 0;
      nodes.fill(0, node, node + FREEDOMS);
    }
    // What still moves once the rest has settled goes with those that leave, as the foot of a tower does with its top.
    if (hasLeaver && 4 * sweeps >= MAX_SWEEPS) nodes[node + NODE.isLeaving] ||= nodes[node + NODE.isMoving];
    if (nodes[node + NODE.isLeaving] !== 0) leavers.push(nodes[node + NODE.body] | 0);
    if (isPushVoid) nodes[node + NODE.isLeaving] ||= nodes[node + NODE.isPushed];
    if (nodes[node + NODE.isLeaving] !== 0) continue;
    saveNode(state, node);
    if (
      nodes[node + NODE.isPushed] !== 0 &&
      sizeAt(state.shadows.data, shadow + SHADOW.strain) >
        twoTo(LOAD_BITS) * LOOK_AHEAD * (nodes[node + NODE.sharpness] <= 0 ? 1 : RUBBLE_STICTION)
    )
      forgetTilts(state, shadow);
  }
  for (let link = 0; link < linksEnd; link = links[link + LINK.end] | 0) {
    const voidCount =
      nodes[(links[link + LINK.nodeA] | 0) + NODE.isLeaving] + nodes[(links[link + LINK.nodeB] | 0) + NODE.isLeaving];
    if (links[link + LINK.patch] !== 0 && voidCount === 0) saveLink(state, link);
  }
}
