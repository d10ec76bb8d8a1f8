// One step of the shadows: a sweep of projected Gauss-Seidel over the links, and then the move.
//   J v + gap ≥ 0  ⊥  λₙ ≥ 0,   |λₜ| ≤ μ λₙ,   v ← v + M⁻¹ (w + Jᵀ λ),   x ← x + v
// The impulses carry over from step to step, so they come to balance the load w if any can (dynamic relaxation).

import { clamp, FIXED_ONE, roundFixed, shift, twoTo } from '../../fixed/rounding.js';
import { divide, hypotenuse, squareRoot } from '../../fixed/wide.js';
import { layout } from '../../state/schema.js';

/** A node's motions and forces are along and about its principal axes. A turn is taken times its radius of gyration. */
export const FREEDOMS = 6;
/** 1 in the format of Jacobians and masses. An entry of a Jacobian is at most 32. */
export const ROW_ONE = 0x1_0000;
/** These keep every product under 2^53. A node's own load is under 2^17. */
export const MAX_IMPULSE = 0x40_0000;
export const MAX_SPEED = 0x100_0000;

/** A body, with all that is welded to it. See nodes.ts. */
export const NODE = layout({
  /** Against its frame. Less `previous`, with which it last moved, it is what its forces leave over. */
  velocity: FREEDOMS,
  previous: FREEDOMS,
  offset: FREEDOMS,
  isMoving: 1,
  /** Whether a push from outside has reached it, and whether it has left its dead band. */
  isPushed: 1,
  isLeaving: 1,
  deadBand: 1,
  /** Its shadow's. */
  isSharp: 1,
  isSteep: 1,
  /** Whether its links are all there; and until then, what its velocity lacks of their first forces. */
  isOpen: 1,
  forces: FREEDOMS,
  /** The part of those forces that comes from outside its group. */
  pushes: FREEDOMS,
  body: 1,
  /** 0 for a free body. */
  shadow: 1,
  /** The root against which it moves. */
  frame: 1,
  /** log₂ of its mass, and of its size. */
  exponent: 1,
  sizeExponent: 1,
  /** See `forceScaleOf`. */
  outsideScale: 1,
  center: 3,
  axes: 9,
  /** Its size over each radius of gyration. */
  leverage: 3,
});

/** A manifold. Its rows follow it: the points, two of friction, and maybe one of twisting and two of rolling. See links.ts. */
export const LINK = layout({
  nodeA: 1,
  nodeB: 1,
  /** Shifts from Jᵀ λ to a node's velocity. */
  scaleA: 1,
  scaleB: 1,
  pointsEnd: 1,
  end: 1,
  /** The impulses that a unit of normal impulse can hold. */
  friction: 1,
  rolling: 1,
  /** log₂ of the mass on which its impulses are measured. */
  exponent: 1,
  /** Where they are kept, and the tangents in its axes; 0 if the real solve keeps them. */
  patch: 1,
  tangents: 6,
});

/** `grip` is the twisting impulse that a unit of a point's can hold. */
export const ROW = layout({ jacobianA: FREEDOMS, jacobianB: FREEDOMS, mass: 1, impulse: 1, gap: 1, grip: 1 });

const halves = new Float64Array(2);

/** J v, for the two sides' numbers that start at `atA` and `atB`. */
export function speedOf(links: Float64Array, row: number, nodes: Float64Array, atA: number, atB: number): number {
  for (let lane = 0; lane < 2; lane++) {
    const [at, a, b] = [row + lane, atA + lane, atB + lane];
    const sideA = links[at] * nodes[a] + links[at + 2] * nodes[a + 2] + links[at + 4] * nodes[a + 4];
    halves[lane] = sideA + (links[at + 6] * nodes[b] + links[at + 8] * nodes[b + 2] + links[at + 10] * nodes[b + 4]);
  }
  return shift(halves[0] + halves[1], 1 / ROW_ONE);
}

/** Sets λ, and adds M⁻¹ Jᵀ times its change to the same. */
export function setImpulse(
  links: Float64Array,
  link: number,
  row: number,
  nodes: Float64Array,
  atA: number,
  atB: number,
  impulse: number,
): void {
  const change = impulse - links[row + ROW.impulse];
  const [scaleA, scaleB] = [links[link + LINK.scaleA], links[link + LINK.scaleB]];
  links[row + ROW.impulse] = impulse;
  for (let lane = 0; lane < FREEDOMS; lane++) {
    nodes[atA + lane] += shift(links[row + ROW.jacobianA + lane] * change, scaleA);
    nodes[atB + lane] += shift(links[row + ROW.jacobianB + lane] * change, scaleB);
  }
}

/** λ − speed ÷ K. */
function unclamped(links: Float64Array, row: number, speed: number): number {
  return links[row + ROW.impulse] - shift(links[row + ROW.mass] * speed, 1 / ROW_ONE);
}

export function solveLink(links: Float64Array, link: number, nodes: Float64Array, nodeA: number, nodeB: number): void {
  const friction = links[link + LINK.pointsEnd] | 0;
  const twist = friction + 2 * ROW.stride;
  let [previous, pressure, grip] = [0, 0, 0];
  for (let row = link + LINK.stride; row < friction; row += ROW.stride) {
    const gap = links[row + ROW.gap] + speedOf(links, row, nodes, nodeA, nodeB);
    if (gap >= 0 && links[row + ROW.impulse] === 0) {
      links[row + ROW.gap] = gap;
      continue;
    }
    const impulse = within(unclamped(links, row, gap), 0, MAX_IMPULSE);
    previous += links[row + ROW.impulse];
    pressure += impulse;
    grip += impulse * links[row + ROW.grip];
    links[row + ROW.gap] = 0;
    setImpulse(links, link, row, nodes, nodeA, nodeB, impulse);
  }
  if (pressure + previous === 0) return;
  solvePair(links, link, friction, nodes, nodeA, nodeB, pressure * links[link + LINK.friction]);
  if (twist === links[link + LINK.end]) return;
  const limit = limitOf(grip);
  const impulse = unclamped(links, twist, speedOf(links, twist, nodes, nodeA, nodeB));
  setImpulse(links, link, twist, nodes, nodeA, nodeB, within(impulse, -limit, limit));
  const rolling = links[link + LINK.rolling];
  if (rolling > 0) solvePair(links, link, twist + ROW.stride, nodes, nodeA, nodeB, pressure * rolling);
}

/** As `clamp`, for a value that seldom needs it. */
function within(value: number, low: number, high: number): number {
  if (value < low) return low;
  if (value > high) return high;
  return value;
}

/** `hold` has 20 more fractional bits. */
function limitOf(hold: number): number {
  return within(roundFixed(hold), 0, MAX_IMPULSE);
}

/** Two rows whose impulse is limited to a circle. */
function solvePair(
  links: Float64Array,
  link: number,
  row: number,
  nodes: Float64Array,
  nodeA: number,
  nodeB: number,
  hold: number,
): void {
  const next = row + ROW.stride;
  let first = unclamped(links, row, speedOf(links, row, nodes, nodeA, nodeB));
  let second = unclamped(links, next, speedOf(links, next, nodes, nodeA, nodeB));
  const limit = limitOf(hold);
  // A square past 2^53 is rounded, but is past the limit's all the same.
  if (first * first + second * second > limit * limit) {
    const share = divide(limit * FIXED_ONE, hypotenuse(first, second, 0));
    first = roundFixed(first * share);
    second = roundFixed(second * share);
  }
  const [firstChange, secondChange] = [first - links[row + ROW.impulse], second - links[next + ROW.impulse]];
  const [scaleA, scaleB] = [links[link + LINK.scaleA], links[link + LINK.scaleB]];
  links[row + ROW.impulse] = first;
  links[next + ROW.impulse] = second;
  for (let lane = 0; lane < FREEDOMS; lane++) {
    const [a, b] = [row + ROW.jacobianA + lane, row + ROW.jacobianB + lane];
    nodes[nodeA + lane] += shift(links[a] * firstChange + links[a + ROW.stride] * secondChange, scaleA);
    nodes[nodeB + lane] += shift(links[b] * firstChange + links[b + ROW.stride] * secondChange, scaleB);
  }
}

/** The length of six numbers. */
export function sizeAt(data: Float64Array, at: number): number {
  let square = 0;
  for (let index = 0; index < FREEDOMS; index++) square += data[at + index] * data[at + index];
  if (square < twoTo(52)) return squareRoot(square);
  return hypotenuse(
    hypotenuse(data[at], data[at + 1], data[at + 2]),
    hypotenuse(data[at + 3], data[at + 4], data[at + 5]),
    0,
  );
}

/**
 * Moves a node, and adds what its forces leave over to its velocity again. `stiction` is taken off its speed, so that one
 * whose forces all but balance comes to a full stop. Returns the speed with which it moved.
 */
export function moveNode(nodes: Float64Array, node: number, stiction: number): number {
  const speed = sizeAt(nodes, node);
  const kept = clamp(speed - stiction, 0, MAX_SPEED);
  const share = kept === 0 ? 0 : divide(kept * FIXED_ONE, speed);
  for (let lane = 0; lane < FREEDOMS; lane++) {
    const velocity = roundFixed(nodes[node + lane] * share);
    const gain = clamp(nodes[node + lane] - nodes[node + NODE.previous + lane], -MAX_SPEED, MAX_SPEED);
    nodes[node + lane] = velocity + gain;
    nodes[node + NODE.previous + lane] = velocity;
    nodes[node + NODE.offset + lane] += velocity;
  }
  return kept;
}
