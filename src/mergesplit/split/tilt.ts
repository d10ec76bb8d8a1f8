// Whether a child holds when the pull on it, and on all that it carries, leans to one side.
import type { Engine } from '../../engine/engine.js';
import { BODY } from '../../engine/tables.js';
import { rotate } from '../../fixed/pose.js';
import { FIXED_ONE, roundFixed, shift } from '../../fixed/rounding.js';
import {
  add,
  copy,
  crossFixed,
  crossUnit,
  dotUnit,
  length,
  load,
  moveAlong,
  normalize,
  scaleByRatio,
  subtract,
  Vector,
  ZERO,
} from '../../fixed/vector.js';
import { multiplyDivide, multiplyFixed, squareRoot } from '../../fixed/wide.js';
import type { MergeState } from '../state.js';
import { DIRECTION_COUNT, MARGIN } from '../state.js';
import { Footing } from './equilibrium.js';
import { marginOf, mergedPullOf } from './margins.js';
import { type Bearing, Bearings, FIRM, FREE, FULL_STRENGTH } from './support-contacts.js';
import type { Props } from './towers.js';
import { middleOf, riseOver } from './towers.js';

/** In half reaches. */
const MAX_RISE = 64 * FIXED_ONE;

const middle = new Vector();
const force = new Vector();
const torque = new Vector();
const term = new Vector();

export class LeanTrial {
  readonly bearings = new Bearings();
  private readonly footing = new Footing();
  /** Its own weight and that of the children on it, and the arm at which that acts. */
  weight = 0;
  private readonly weightCenter = new Vector();
  /** m/s². */
  pull = 0;

  survey(state: MergeState, child: number, down: Vector, pull: number): void {
    const { bearings, footing, weightCenter } = this;
    bearings.survey(state, child, down, pull);
    this.pull = pull;
    footing.clear();
    copy(weightCenter, ZERO);
    this.weight = bearings.weight;
    for (let index = 0; index < bearings.count; index++) {
      const bearing = bearings.list[index];
      if (!bearings.liesOn(bearing)) {
        // What pushes it from the side goes on pushing when it gives way.
        if (bearing.kind === FREE && !bearings.isRubble && !bearings.standsOn(bearing)) continue;
        footing.addFeet(bearing, 0, Math.min(this.strengthOf(state.engine, bearing), FULL_STRENGTH));
        continue;
      }
      // A crate goes along with the one under it. A rock that lies on several also steadies each of them.
      const most = shift(3 * bearing.pressure + bearings.lesserWeight(state.engine, bearing), 1 / 2);
      if (bearings.isRubble) footing.addFeet(bearing, FIXED_ONE / 2, most);
      // The lean of a free body shows in its forces, which balance.ts follows.
      if (bearing.kind === FREE) continue;
      const carried = Math.max(bearings.downForceOf(bearing), 0);
      if (carried === 0) continue;
      const rise = bearings.isRubble
        ? 0
        : multiplyDivide(riseOver(state, bearings, bearing, pull), FIXED_ONE, bearings.halfReach);
      moveAlong(middle, middleOf(middle, bearing), down, -Math.min(rise, MAX_RISE));
      this.weight += carried;
      add(
        weightCenter,
        weightCenter,
        scaleByRatio(middle, subtract(middle, middle, weightCenter), carried, this.weight),
      );
    }
  }

  /** m: how far above the child's foot that weight acts. */
  get weightHeight(): number {
    const { halfReach, down } = this.bearings;
    return multiplyFixed(halfReach, FIXED_ONE + Math.max(-dotUnit(this.weightCenter, down), 0));
  }

  /** `lean` is the sideways pull as a share of the downward one. */
  holds(lean: Vector): boolean {
    if (length(lean) > this.bearings.sweepingLean) return false;
    scaleByRatio(force, lean, this.weight, FIXED_ONE);
    return this.footing.holds(force, crossFixed(torque, this.weightCenter, force), this.bearings.tolerance);
  }

  /** The most that a support may be asked to push. What only stands beside the body could itself be pushed away. */
  private strengthOf(engine: Engine, bearing: Bearing): number {
    const { bearings } = this;
    if (bearing.kind === FIRM) return FULL_STRENGTH;
    if (bearing.kind === FREE) return bearings.isRubble ? 2 * bearing.pressure : 0;
    const fromBelow = Math.max(-dotUnit(moveAlong(term, ZERO, bearings.down, bearings.borneWeight), bearing.normal), 0);
    return (
      bearing.pressure + fromBelow + (bearings.isRubble ? bearing.pressure + bearings.lesserWeight(engine, bearing) : 0)
    );
  }
}

// How far the pull on each automatic child of a moving parent may lean before it slides or tips.
//
// The pulls that fixed contacts can balance form a convex cone. So a lean that holds in each of eight directions vouches
// for all between them, and for any strength of pull. Each is tried only as far as a load asks, and kept.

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
