// How far the apparent gravity on each automatic child of a moving parent may tilt before the child slides or tips.
// A tilt is a tangent: the sideways part over the downward part.
//
// The loads that fixed contacts can balance form a convex cone. So tilts that hold in eight directions vouch for all
// between them, and for any strength of gravity. Each is found by doubling and bisection, only as far as is asked.

import type { Engine } from '../../engine/engine.js';
import type { BodyRow } from '../../engine/tables.js';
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
import type { MarginRow, MergeState } from '../state.js';
import { DIRECTION_COUNT, MARGIN } from '../state.js';
import { FIRST_TILT, MAX_TILT, TILT_ALLOWANCE, TILT_RESOLUTION } from '../tuning.js';
import { EquilibriumTest } from './equilibrium.js';
import { marginOf, mergedGravityOf } from './margins.js';
import { FIRM, FREE } from './rubble.js';
import { FULL_STRENGTH, type SupportContact, SupportSet } from './support-contacts.js';
import type { Props } from './towers.js';
import { centerOfPressure, riseOver } from './towers.js';

/** In half reaches. */
const MAX_RISE = 64 * FIXED_ONE;
/** The low bits of a stored tilt: it holds and more may; it is the limit of the child's own supports; or of its props too. */
const [OPEN, UNPROPPED, FINAL] = [0, 1, 2];
const STAGE_BITS = 3;
const HALF_ROOT_TWO = squareRoot((FIXED_ONE * FIXED_ONE) / 2);
const COSINES = [FIXED_ONE, HALF_ROOT_TWO, 0, -HALF_ROOT_TWO, -FIXED_ONE, -HALF_ROOT_TWO, 0, HALF_ROOT_TWO];

const middle = new Vector();
const force = new Vector();
const torque = new Vector();
const term = new Vector();
const worldDown = new Vector();
const down = new Vector();
const across = new Vector();
const along = new Vector();
const sideways = new Vector();

/** Whether a child holds when the apparent gravity on it, and on all that it carries, tilts to one side. */
export class TiltTest {
  readonly supports = new SupportSet();
  private readonly equilibrium = new EquilibriumTest();
  /** Its own weight and that of the children on it, and the arm at which that acts. */
  weight = 0;
  private readonly weightCenter = new Vector();
  /** m/s². */
  apparentGravity = 0;
  /** In the world: the two axes across the apparent gravity from which the directions are counted. */
  private readonly across = new Vector();
  private readonly along = new Vector();

  survey(state: MergeState, child: BodyRow, margin: MarginRow): void {
    const { supports, equilibrium, weightCenter, across } = this;
    const apparentGravity = mergedGravityOf(worldDown, state, child);
    supports.survey(state, child, worldDown, apparentGravity);
    rotate(across, supports.rootPose.axes, load(across, state.margins.data, margin + MARGIN.across));
    crossUnit(this.along, worldDown, across);
    this.apparentGravity = apparentGravity;
    equilibrium.clear();
    // A body that still rocked as it merged has forces that do not quite balance. What they leave over is part of the load.
    equilibrium.addImbalance(supports, supports, FIXED_ONE);
    copy(weightCenter, ZERO);
    this.weight = supports.weight;
    for (let index = 0; index < supports.count; index++) {
      const support = supports.list[index];

      if (!supports.liesOn(support)) {
        // What pushes it from the side goes on pushing when it gives way.
        if (support.kind === FREE && !supports.isRubble && !supports.standsOn(support)) continue;
        equilibrium.addReactions(support, 0, Math.min(this.strengthOf(state.engine, support), FULL_STRENGTH));
        continue;
      }
      // A crate goes along with the one under it. A rock that lies on several also steadies each of them.
      const most = shift(3 * support.normalForce + supports.lesserWeight(state.engine, support), 1 / 2);
      if (supports.isRubble) equilibrium.addReactions(support, FIXED_ONE / 2, most);
      // What a tilt does to a free body shows in its forces, which balance.ts follows.
      if (support.kind === FREE) continue;
      const carried = Math.max(supports.downForceOf(support), 0);
      if (carried === 0) continue;
      const rise = supports.isRubble
        ? 0
        : multiplyDivide(
            riseOver(equilibrium, state, supports, support, apparentGravity),
            FIXED_ONE,
            supports.halfReach,
          );
      moveAlong(middle, centerOfPressure(middle, support), worldDown, -Math.min(rise, MAX_RISE));
      this.weight += carried;
      add(
        weightCenter,
        weightCenter,
        scaleByRatio(middle, subtract(middle, middle, weightCenter), carried, this.weight),
      );
    }
  }

  /** m: how far above the child's base that weight acts. */
  get weightHeight(): number {
    const { halfReach, down } = this.supports;
    return multiplyFixed(halfReach, FIXED_ONE + Math.max(-dotUnit(this.weightCenter, down), 0));
  }

  /** A tilt in one of the eight directions, in world axes. */
  toward(out: Vector, direction: number, tilt: number): Vector {
    moveAlong(out, ZERO, this.across, roundFixed(tilt * COSINES[direction]));
    return moveAlong(out, out, this.along, roundFixed(tilt * COSINES[(direction + 6) % DIRECTION_COUNT]));
  }

  holds(tilt: Vector): boolean {
    if (length(tilt) > this.supports.avalancheTilt) return false;
    scaleByRatio(force, tilt, this.weight, FIXED_ONE);
    const { equilibrium } = this;
    add(torque, crossFixed(torque, this.weightCenter, force), equilibrium.torque);
    return equilibrium.holds(add(force, force, equilibrium.force), torque, this.supports.tolerance);
  }

  /** The most that a support may be asked to push. What only stands beside the body could itself be pushed away. */
  private strengthOf(engine: Engine, support: SupportContact): number {
    const { supports } = this;
    if (support.kind === FIRM) return FULL_STRENGTH;
    if (support.kind === FREE) return supports.isRubble ? 2 * support.normalForce : 0;
    const fromBelow = Math.max(-dotUnit(moveAlong(term, ZERO, supports.down, supports.borneWeight), support.normal), 0);
    return (
      support.normalForce +
      fromBelow +
      (supports.isRubble ? support.normalForce + supports.lesserWeight(engine, support) : 0)
    );
  }
}

const test = new TiltTest();

/** Tries a steeper tilt than one that is known to hold, as steep as `wanted` if it can. If that fails, finds the limit. */
function steeperTilt(test: TiltTest, direction: number, known: number, wanted: number): number {
  let tried = Math.max(2 * known, FIRST_TILT);
  while (tried < Math.min(wanted, MAX_TILT)) tried *= 2;
  if (test.holds(test.toward(sideways, direction, tried))) return tried === MAX_TILT ? tried + FINAL : tried;
  let held = known;
  while (tried - held > TILT_RESOLUTION) {
    const halfway = held + (((tried - held) / TILT_RESOLUTION) >> 1) * TILT_RESOLUTION;
    if (test.holds(test.toward(sideways, direction, halfway))) held = halfway;
    else tried = halfway;
  }
  return Math.max(held - TILT_ALLOWANCE, 0) + UNPROPPED;
}

/** Adds what props give to those tilts of a child that its own supports limit. */
export function addProps(state: MergeState, child: BodyRow, props: Props): void {
  const margin = marginOf(state, child);
  const { data } = state.margins;
  let isSurveyed = false;
  for (let direction = 0; direction < DIRECTION_COUNT; direction++) {
    const tilt = data[margin + MARGIN.tilts + direction];
    if ((tilt & STAGE_BITS) !== UNPROPPED) continue;
    if (!isSurveyed) test.survey(state, child, margin);
    isSurveyed = true;
    normalize(sideways, test.toward(sideways, direction, FIXED_ONE));
    const propped = Math.min(props.widen(state, test, sideways, tilt), MAX_TILT);
    state.margins.set(margin, MARGIN.tilts + direction, (propped & ~STAGE_BITS) + FINAL);
  }
}

/**
 * m/s²: how much of an apparent gravity, given in the parent's frame, a child's supports cannot bear. `wobble` is added
 * to it in the worst direction.
 */
export function excessOf(
  state: MergeState,
  child: BodyRow,
  margin: MarginRow,
  apparentGravity: Vector,
  wobble: number,
): number {
  const { data } = state.margins;
  const pressing = dotUnit(apparentGravity, load(down, data, margin + MARGIN.down));
  if (pressing <= 0) return length(apparentGravity) + wobble;
  const x = dotUnit(apparentGravity, load(across, data, margin + MARGIN.across));
  const y = dotUnit(apparentGravity, crossUnit(along, down, across));
  // The sideways part is a sum of the nearest axis and the nearest diagonal.
  const onAxis = Math.abs(Math.abs(x) - Math.abs(y));
  const onDiagonal = multiplyDivide(Math.min(Math.abs(x), Math.abs(y)), FIXED_ONE, HALF_ROOT_TWO);
  const axis = Math.abs(x) >= Math.abs(y) ? (x >= 0 ? 0 : 4) : y >= 0 ? 2 : 6;
  const diagonal = y >= 0 ? (x >= 0 ? 1 : 3) : x >= 0 ? 7 : 5;
  const size = onAxis + onDiagonal + wobble;
  if (size === 0) return 0;
  const tilts = margin + MARGIN.tilts;
  for (let isSurveyed = false; ; isSurveyed = true) {
    const axisTilt = data[tilts + axis];
    const diagonalTilt = data[tilts + diagonal];
    // The apparent gravity that it would take to press the body down firmly enough.
    const needed =
      neededFor(onAxis, axisTilt) +
      neededFor(onDiagonal, diagonalTilt) +
      neededFor(wobble, Math.min(axisTilt, diagonalTilt));
    if (needed <= pressing) return 0;
    const isAxisOpen = (axisTilt & STAGE_BITS) === OPEN && onAxis + wobble > 0;
    const isDiagonalOpen = (diagonalTilt & STAGE_BITS) === OPEN && onDiagonal + wobble > 0;
    if (!isAxisOpen && !isDiagonalOpen) return size - multiplyDivide(size, pressing, needed);
    const isAxisNext = axisTilt === diagonalTilt ? onAxis >= onDiagonal : axisTilt < diagonalTilt;
    const next = isAxisOpen && (isAxisNext || !isDiagonalOpen) ? axis : diagonal;
    // The equilibrium test is for one body, so a welded cluster gets no margin.
    if (state.engine.bodies.link(child, BODY.firstWeld) !== 0) {
      state.margins.set(margin, MARGIN.tilts + next, FINAL);
      continue;
    }
    if (!isSurveyed) test.survey(state, child, margin);
    const wanted = multiplyDivide(Math.min(size, pressing), FIXED_ONE, pressing);
    state.margins.set(margin, MARGIN.tilts + next, steeperTilt(test, next, data[tilts + next], wanted));
  }
}

function neededFor(sidewaysGravity: number, tilt: number): number {
  return multiplyDivide(Math.min(sidewaysGravity, 0x4000_0000), FIXED_ONE, Math.max(tilt, 1));
}
