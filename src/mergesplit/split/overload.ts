// The search for children that their contacts can no longer hold. Two gates stir the shadows whose load is new. Those are
// then stepped, with all that they stir in turn, until they are still or have left their dead band.

import { Twist } from '../../engine/bodies/motion.js';
import { solverBodyOf } from '../../engine/constraints/solver-body.js';
import { solvedTwist } from '../../engine/solver/bodies.js';
import { bitLength, clamp, shift, twoTo } from '../../fixed/rounding.js';
import { divide } from '../../fixed/wide.js';
import type { IntList } from '../../state/arrays.js';
import { heapSort } from '../../state/ordered-rows.js';
import { type MergeState, SHADOW, type ShadowRow } from '../state.js';
import { LOOK_AHEAD, MAX_SWEEPS, MIN_SWEEPS, RUBBLE_STICTION, SWEEP_WORK } from '../tuning.js';
import { noteMotion } from './frame-motion.js';
import { addLinks, saveLink } from './links.js';
import { addLoad, clearNodes, nodeOf, saveNode } from './nodes.js';
import { checkPushes } from './pushes.js';
import { forgetTilts, isBusy, isDue, stictionOf } from './shadows.js';
import { LOAD_BITS } from './survey.js';
import { FREEDOMS, LINK, moveNode, NODE, sizeAt, solveLink } from './sweep.js';
import { checkTilts } from './tilts.js';

const solved = new Twist();

/** Lists the children that the solve which has just ended tells against. */
export function findOverloaded(state: MergeState): void {
  const { engine, search } = state;
  search.leavers.length = search.urgent.length = 0;
  search.isUrgent = true;
  if (state.shadows.count === 0 || engine.solver.isRejected) return;
  const awake = engine.awakeBodies.current();
  let isTilted = false;
  for (let index = 0; index < awake.length; index++) {
    const root = awake.items[index];
    if (!state.hasAutomaticChildren(root)) continue;
    if (noteMotion(state, root, solvedTwist(solved, engine, solverBodyOf(engine, root))) && checkTilts(state, root))
      isTilted = true;
  }
  checkPushes(state);
  const isSearched = search.urgent.length > 0;
  if (isSearched && search.leavers.length === 0) relaxUrgent(state, isTilted);
  if (search.leavers.length > 0 || !isDue(engine) || (isSearched && !isBusy(engine))) return;
  search.isUrgent = !isBusy(engine);
  if (state.stirringShadows.current().length > 0) relax(state, state.stirringShadows.current(), false);
}

/** Lists those that the motion which has been noted for the search's parent tells against. */
export function findSlipping(state: MergeState): void {
  state.search.leavers.length = state.search.urgent.length = 0;
  if (checkTilts(state, state.search.parent)) relaxUrgent(state, true);
}

/** In a busy scene the other shadows wait, so that a pebble does not pay for a bulldozer's search. */
function relaxUrgent(state: MergeState, isTilted: boolean): void {
  const { urgent } = state.search;
  state.search.isUrgent = true;
  heapSort(state.shadows, urgent.items, urgent.length);
  relax(state, isBusy(state.engine) ? urgent : state.stirringShadows.current(), isTilted);
}

/** A new tilt is followed to its end at once. Pushes are new at every tick, so a large region gets only a few sweeps of each. */
function relax(state: MergeState, { items, length }: IntList<ShadowRow>, isTilted: boolean): void {
  const { search, shadows } = state;
  const stiction = stictionOf(state);
  clearNodes(state);
  search.isPushed = false;
  for (let index = 0; index < length; index++) {
    nodeOf(state, shadows.link(items[index], SHADOW.child), 0);
    search.isPushed ||= shadows.get(items[index], SHADOW.cause) !== 0;
  }
  for (let node = NODE.stride, end = search.nodesEnd; node < end; node += NODE.stride) openNode(state, node);
  let sweeps = 0;
  let most = MAX_SWEEPS;
  do {
    solveLinks(state);
    sweeps++;
    if (!isTilted) most = clamp(SWEEP_WORK >> bitLength(divide(search.nodesEnd, NODE.stride)), MIN_SWEEPS, MAX_SWEEPS);
  } while (moveNodes(state, stiction, sweeps) && sweeps < most);
  keepResults(state, stiction, sweeps);
}

function openNode(state: MergeState, node: number): void {
  const { search } = state;
  search.nodes[node + NODE.isMoving] = 1;
  addLinks(state, node);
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
  if (nodes[node + NODE.isSharp] === 0) return shift(stiction, 1 / 2);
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
  // If the step is solved again, a push that frees a child has met a false wall, and its forces are too large to keep.
  let isPushVoid = false;
  for (let node = NODE.stride; node < nodesEnd; node += NODE.stride) {
    hasLeaver ||= nodes[node + NODE.isLeaving] !== 0;
    isPushVoid ||= state.search.isUrgent && nodes[node + NODE.isLeaving] * nodes[node + NODE.isPushed] !== 0;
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
        twoTo(LOAD_BITS) * LOOK_AHEAD * (nodes[node + NODE.isSharp] === 0 ? 1 : RUBBLE_STICTION)
    )
      forgetTilts(state, shadow);
  }
  for (let link = 0; link < linksEnd; link = links[link + LINK.end] | 0) {
    const voidCount =
      nodes[(links[link + LINK.nodeA] | 0) + NODE.isLeaving] + nodes[(links[link + LINK.nodeB] | 0) + NODE.isLeaving];
    if (links[link + LINK.patch] !== 0 && voidCount === 0) saveLink(state, link);
  }
}
