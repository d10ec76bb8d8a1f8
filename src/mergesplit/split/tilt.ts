// How far the pull on each automatic child of a moving parent may lean before it slides or tips.
//
// The pulls that fixed contacts can balance form a convex cone. So a lean that holds in each of eight directions vouches
// for all between them, and for any strength of pull. Each is tried only as far as a load asks, and kept.
import { BODY } from '../../engine/tables.js';
import { rotate } from '../../fixed/pose.js';
import { FIXED_ONE, roundFixed } from '../../fixed/rounding.js';
import { crossUnit, dotUnit, length, load, moveAlong, normalize, Vector, ZERO } from '../../fixed/vector.js';
import { multiplyDivide, squareRoot } from '../../fixed/wide.js';
import { DIRECTION_COUNT, MARGIN, type MergeState } from '../state.js';
import { LeanTrial } from './lean-trial.js';
import { marginOf, mergedPullOf } from './margins.js';
import type { Props } from './props.js';

/** The tangent of 45°: no margin is taken to be wider. */
const MAX_LEAN = FIXED_ONE;
/** A lean is tried at this, and then at twice as much whenever that is not enough. */
const FIRST_LEAN = FIXED_ONE / 8;
const MIN_STEP = FIXED_ONE / 64;
/** A footing may leave this share of its load unbalanced, and so seems to hold as much more lean than it does. */
const FOOTING_TOLERANCE = FIXED_ONE / 128;
/** The low bits of a stored lean: it holds and more may; it is the limit of the child's own footing; or of its props too. */
const [OPEN, UNPROPPED, FINAL] = [0, 1, 2];
const STAGE_BITS = 3;
const HALF_ROOT_TWO = squareRoot((FIXED_ONE * FIXED_ONE) / 2);
const COSINES = [FIXED_ONE, HALF_ROOT_TWO, 0, -HALF_ROOT_TWO, -FIXED_ONE, -HALF_ROOT_TWO, 0, HALF_ROOT_TWO];

const trial = new LeanTrial();
const worldDown = new Vector();
const worldAcross = new Vector();
const worldAlong = new Vector();
const down = new Vector();
const across = new Vector();
const along = new Vector();
const sideways = new Vector();

function surveyChild(state: MergeState, child: number, margin: number): void {
  trial.survey(state, child, worldDown, mergedPullOf(worldDown, state, child));
  rotate(worldAcross, trial.bearings.rootPose.axes, load(worldAcross, state.margins.data, margin + MARGIN.across));
  crossUnit(worldAlong, worldDown, worldAcross);
}

/** A lean in one of the directions of the child that was surveyed last, in world axes. */
function leanTo(direction: number, lean: number): Vector {
  moveAlong(sideways, ZERO, worldAcross, roundFixed(lean * COSINES[direction]));
  return moveAlong(sideways, sideways, worldAlong, roundFixed(lean * COSINES[(direction + 6) % DIRECTION_COUNT]));
}

/** Tries a steeper lean than one that is known to hold, as steep as `wanted` if it can. If that fails, finds the limit. */
function steeperLean(direction: number, known: number, wanted: number): number {
  let tried = Math.max(2 * known, FIRST_LEAN);
  while (tried < Math.min(wanted, MAX_LEAN)) tried *= 2;
  if (trial.holds(leanTo(direction, tried))) return tried === MAX_LEAN ? tried + FINAL : tried;
  let held = known;
  while (tried - held > MIN_STEP) {
    const middle = held + (((tried - held) / MIN_STEP) >> 1) * MIN_STEP;
    if (trial.holds(leanTo(direction, middle))) held = middle;
    else tried = middle;
  }
  return Math.max(held - FOOTING_TOLERANCE, 0) + UNPROPPED;
}

/** Adds what props give to those leans of a child that its own footing limits. */
export function addProps(state: MergeState, child: number, props: Props): void {
  const margin = marginOf(state, child);
  const { data } = state.margins;
  let isSurveyed = false;
  for (let direction = 0; direction < DIRECTION_COUNT; direction++) {
    const lean = data[margin + MARGIN.leans + direction];
    if ((lean & STAGE_BITS) !== UNPROPPED) continue;
    if (!isSurveyed) surveyChild(state, child, margin);
    isSurveyed = true;
    normalize(sideways, leanTo(direction, FIXED_ONE));
    const propped = Math.min(props.widen(state, trial, sideways, lean), MAX_LEAN);
    state.margins.set(margin, MARGIN.leans + direction, (propped & ~STAGE_BITS) + FINAL);
  }
}

/**
 * m/s²: how much of a pull, given in the parent's frame, a child's footing cannot bear. `wobble` is added to it in the
 * worst direction.
 */
export function excessOf(state: MergeState, child: number, margin: number, pull: Vector, wobble: number): number {
  const { data } = state.margins;
  const pressing = dotUnit(pull, load(down, data, margin + MARGIN.down));
  if (pressing <= 0) return length(pull) + wobble;
  const x = dotUnit(pull, load(across, data, margin + MARGIN.across));
  const y = dotUnit(pull, crossUnit(along, down, across));
  // The sideways part is a sum of the nearest axis and the nearest diagonal.
  const onAxis = Math.abs(Math.abs(x) - Math.abs(y));
  const onDiagonal = multiplyDivide(Math.min(Math.abs(x), Math.abs(y)), FIXED_ONE, HALF_ROOT_TWO);
  const axis = Math.abs(x) >= Math.abs(y) ? (x >= 0 ? 0 : 4) : y >= 0 ? 2 : 6;
  const diagonal = y >= 0 ? (x >= 0 ? 1 : 3) : x >= 0 ? 7 : 5;
  const size = onAxis + onDiagonal + wobble;
  if (size === 0) return 0;
  const leans = margin + MARGIN.leans;
  for (let isSurveyed = false; ; isSurveyed = true) {
    const axisLean = data[leans + axis];
    const diagonalLean = data[leans + diagonal];
    // The pull that it would take to press the body down firmly enough.
    const needed =
      neededFor(onAxis, axisLean) +
      neededFor(onDiagonal, diagonalLean) +
      neededFor(wobble, Math.min(axisLean, diagonalLean));
    if (needed <= pressing) return 0;
    const isAxisOpen = (axisLean & STAGE_BITS) === OPEN && onAxis + wobble > 0;
    const isDiagonalOpen = (diagonalLean & STAGE_BITS) === OPEN && onDiagonal + wobble > 0;
    if (!isAxisOpen && !isDiagonalOpen) return size - multiplyDivide(size, pressing, needed);
    const isAxisNext = axisLean === diagonalLean ? onAxis >= onDiagonal : axisLean < diagonalLean;
    const next = isAxisOpen && (isAxisNext || !isDiagonalOpen) ? axis : diagonal;
    // A footing is that of one body, so a welded cluster gets no margin.
    if (state.engine.bodies.link(child, BODY.firstWeld) !== 0) {
      state.margins.set(margin, MARGIN.leans + next, FINAL);
      continue;
    }
    if (!isSurveyed) surveyChild(state, child, margin);
    const wanted = multiplyDivide(Math.min(size, pressing), FIXED_ONE, pressing);
    state.margins.set(margin, MARGIN.leans + next, steeperLean(next, data[leans + next], wanted));
  }
}

function neededFor(sidewaysPull: number, lean: number): number {
  return multiplyDivide(Math.min(sidewaysPull, 0x4000_0000), FIXED_ONE, Math.max(lean, 1));
}
