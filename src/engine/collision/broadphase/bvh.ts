// Dynamic BVHs of AABBs, over the rows of one node table. A BVH is known by its root, which its owner keeps. Insertion
// descends by least growth in perimeter, and tree rotations keep it tight (Kopta and others, 2012).

import { load, subtract, taxicabLength, Vector } from '../../../fixed/vector.js';
import { IntList } from '../../../state/arrays.js';
import type { Table } from '../../../state/table.js';
import type { AABB } from '../../shapes/aabb.js';
import type { GeometryRow, NodeRow } from '../../tables.js';
import { NODE } from '../../tables.js';
import { prefetch } from '../prefetch.js';

/** Anything that can tell whether it meets the AABB stored at an offset. */
export interface Region {
  overlaps(data: ArrayLike<number>, at: number): boolean;
}

/** Fewer stay in the processor's cache; and to read this many in order takes about as long as one query that misses it. */
const MIN_FETCHED_NODES = 512;
const NODES_PER_QUERY = 256;

const span = new Vector();

/** 2 (width + height + depth) of the AABB around two nodes: the cost of keeping them together. */
function perimeter(data: Float64Array, first: NodeRow, second: NodeRow): number {
  let sum = 0;
  for (let at = NODE.bounds; at < NODE.bounds + 3; at++) {
    const highFirst = data[first + at + 3];
    const highSecond = data[second + at + 3];
    const lowFirst = data[first + at];
    const lowSecond = data[second + at];
    // For two numbers, a + b + |a − b| is twice the larger. This needs no branch.
    sum += highFirst + highSecond + Math.abs(highFirst - highSecond);
    sum -= lowFirst + lowSecond - Math.abs(lowFirst - lowSecond);
  }
  return sum;
}

/** Says whether the node's AABB has changed. */
function refit(nodes: Table<'nodes'>, node: NodeRow): boolean {
  const data = nodes.edit(node);
  const left: NodeRow = data[node + NODE.left] | 0;
  const right: NodeRow = data[node + NODE.right] | 0;
  let change = 0;
  for (let at = NODE.bounds; at < NODE.bounds + 3; at++) {
    const low = Math.min(data[left + at], data[right + at]);
    const high = Math.max(data[left + at + 3], data[right + at + 3]);
    change += Math.abs(low - data[node + at]) + Math.abs(high - data[node + at + 3]);
    data[node + at] = low;
    data[node + at + 3] = high;
  }
  return change > 0;
}

function replaceChild(nodes: Table<'nodes'>, parent: NodeRow, child: NodeRow, replacement: NodeRow): void {
  nodes.set(replacement, NODE.parent, parent);
  if (parent !== 0) nodes.set(parent, nodes.link(parent, NODE.left) === child ? NODE.left : NODE.right, replacement);
}

/** Swaps `uncle` with one of `branch`'s children if that makes `branch` smaller. */
function tryRotation(nodes: Table<'nodes'>, node: NodeRow, branch: NodeRow, uncle: NodeRow): boolean {
  const data = nodes.data;
  const left: NodeRow = data[branch + NODE.left] | 0;
  if (left === 0) return false;
  const right: NodeRow = data[branch + NODE.right] | 0;
  const keepingLeft = perimeter(data, left, uncle);
  const keepingRight = perimeter(data, right, uncle);
  if (Math.min(keepingLeft, keepingRight) >= perimeter(data, branch, branch)) return false;
  const raised = keepingLeft < keepingRight ? right : left;
  replaceChild(nodes, node, uncle, raised);
  replaceChild(nodes, branch, raised, uncle);
  refit(nodes, branch);
  return true;
}

/** Refits the AABBs from `start` upward, and returns the root. */
function refitUpward(nodes: Table<'nodes'>, start: NodeRow, mayRotate: boolean): NodeRow {
  for (let node = start; ; node = nodes.link(node, NODE.parent)) {
    const left = nodes.link(node, NODE.left);
    const right = nodes.link(node, NODE.right);
    if (mayRotate && !tryRotation(nodes, node, left, right)) tryRotation(nodes, node, right, left);
    refit(nodes, node);
    if (nodes.link(node, NODE.parent) === 0) return node;
  }
}

function bestSibling(data: Float64Array, root: NodeRow, leaf: NodeRow): NodeRow {
  let node = root;
  for (let left: NodeRow = data[node + NODE.left] | 0; left !== 0; left = data[node + NODE.left] | 0) {
    const right: NodeRow = data[node + NODE.right] | 0;
    const viaLeft = descentCost(data, left, leaf);
    const viaRight = descentCost(data, right, leaf);
    if (perimeter(data, node, node) < Math.min(viaLeft, viaRight)) break;
    node = viaLeft < viaRight ? left : right;
  }
  return node;
}

/** A lower bound on what putting `leaf` at or under `node` adds to the BVH. */
function descentCost(data: Float64Array, node: NodeRow, leaf: NodeRow): number {
  const joined = perimeter(data, node, leaf);
  if (data[node + NODE.left] === 0) return joined;
  // The last term breaks ties between branches that both hold the leaf, in favour of the smaller.
  return joined - perimeter(data, node, node) + perimeter(data, leaf, leaf) + Math.floor(joined / 16);
}

export function createLeaf(nodes: Table<'nodes'>, item: number, bounds: AABB): NodeRow {
  const leaf = nodes.add(item);
  bounds.store(nodes.data, leaf + NODE.bounds);
  return leaf;
}

/** Returns the new root. */
export function insertLeaf(nodes: Table<'nodes'>, root: NodeRow, leaf: NodeRow): NodeRow {
  if (root === 0) return leaf;
  const sibling = bestSibling(nodes.data, root, leaf);
  const branch = nodes.add(0);
  replaceChild(nodes, nodes.link(sibling, NODE.parent), sibling, branch);
  nodes.set(branch, NODE.left, sibling);
  nodes.set(branch, NODE.right, leaf);
  nodes.set(sibling, NODE.parent, branch);
  nodes.set(leaf, NODE.parent, branch);
  return refitUpward(nodes, branch, true);
}

/**
 * Gives a leaf another AABB where it hangs, and refits what is above it. Once it has drifted by twice its own size it is no
 * longer among its neighbours: then this gives false, and it must be inserted again.
 */
export function moveLeaf(nodes: Table<'nodes'>, leaf: NodeRow, bounds: AABB): boolean {
  const data = nodes.edit(leaf);
  data[leaf + NODE.drift] += taxicabLength(subtract(span, bounds.min, load(span, data, leaf + NODE.bounds)));
  if (data[leaf + NODE.drift] > 2 * taxicabLength(subtract(span, bounds.max, bounds.min))) return false;
  bounds.store(data, leaf + NODE.bounds);
  let node = nodes.link(leaf, NODE.parent);
  while (node !== 0 && refit(nodes, node)) node = nodes.link(node, NODE.parent);
  return true;
}

/** Frees the leaf, and returns the new root. */
export function removeLeaf(nodes: Table<'nodes'>, leaf: NodeRow): NodeRow {
  const branch = nodes.link(leaf, NODE.parent);
  nodes.remove(leaf);
  if (branch === 0) return 0;
  const left = nodes.link(branch, NODE.left);
  const sibling = left === leaf ? nodes.link(branch, NODE.right) : left;
  const parent = nodes.link(branch, NODE.parent);
  replaceChild(nodes, parent, branch, sibling);
  nodes.remove(branch);
  return parent === 0 ? sibling : refitUpward(nodes, parent, false);
}

/** Before many queries: reading all nodes in order takes less than waiting for them one at a time. */
export function fetchNodes({ data, usedRows }: Table<'nodes'>, queryCount: number): void {
  if (usedRows > MIN_FETCHED_NODES && usedRows < NODES_PER_QUERY * queryCount)
    prefetch(data, 0, usedRows * NODE.stride);
}

const pending = new IntList<NodeRow>();

/** Fills `items` with those of the leaves that meet a region, in no set order. */
export function queryBVH(items: IntList, nodes: Table<'nodes'>, root: NodeRow, region: Region): IntList<GeometryRow> {
  const data = nodes.data;
  items.length = 0;
  for (let node = root; node !== 0; ) {
    const overlaps = region.overlaps(data, node + NODE.bounds);
    const left: NodeRow = data[node + NODE.left] | 0;
    if (overlaps && left !== 0) {
      pending.push(data[node + NODE.right] | 0);
      node = left;
      continue;
    }
    if (overlaps) items.push(data[node + NODE.item] | 0);
    node = pending.length > 0 ? pending.pop() : 0;
  }
  return items;
}
