// Whether a child holds when the pull on it, and on all that it carries, leans to one side.
import type { Engine } from '../engine/engine.js';
import { FIXED_ONE, shift } from '../fixed/rounding.js';
import {
  add,
  copy,
  crossFixed,
  dotUnit,
  length,
  moveAlong,
  scaleByRatio,
  subtract,
  Vector,
  ZERO,
} from '../fixed/vector.js';
import { multiplyDivide, multiplyFixed } from '../fixed/wide.js';
import { type Bearing, FIRM, FREE, MERGED } from './bearing.js';
import { Bearings, FULL_STRENGTH } from './bearings.js';
import { Footing } from './footing.js';
import type { MergeState } from './state.js';

/** A body that bears a tower feels its height. The search up it ends after this many. */
const MOST_STOREYS = 24;
/** In half reaches. */
const HIGHEST_RISE = 64 * FIXED_ONE;

const upper = new Bearings();
const middle = new Vector();
const force = new Vector();
const torque = new Vector();
const term = new Vector();

export class Leaning {
  private readonly bearings = new Bearings();
  private readonly footing = new Footing();
  /** Its own weight and that of the children on it, and the arm at which that acts. */
  private weight = 0;
  private readonly weightCenter = new Vector();

  survey(state: MergeState, child: number, down: Vector, pull: number): void {
    const { bearings, footing, weightCenter } = this;
    bearings.survey(state, child, down, pull);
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
      moveAlong(middle, middleOf(middle, bearing), down, -Math.min(rise, HIGHEST_RISE));
      this.weight += carried;
      add(
        weightCenter,
        weightCenter,
        scaleByRatio(middle, subtract(middle, middle, weightCenter), carried, this.weight),
      );
    }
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

/** The arm of a bearing's centre of pressure. */
function middleOf(out: Vector, { points, pointCount, pressure }: Bearing): Vector {
  copy(out, ZERO);
  for (let index = 0; index < pointCount && pressure > 0; index++)
    add(out, out, scaleByRatio(term, points[index].arm, points[index].pressure, pressure));
  return out;
}

/** m: how far below the centre of the tower's base a bearing's centre of pressure lies. */
function depthOf(bearing: Bearing, bearer: Bearings, base: Bearings): number {
  const belowBearer = multiplyDivide(dotUnit(middleOf(middle, bearing), base.down), bearer.halfReach, FIXED_ONE);
  return belowBearer + dotUnit(subtract(term, bearer.center, base.center), base.down);
}

function heaviestRiderOf(bearer: Bearings): Bearing | undefined {
  let heaviest: Bearing | undefined;
  for (let index = 0; index < bearer.count; index++) {
    const next = bearer.list[index];
    if (bearer.liesOn(next) && bearer.downForceOf(next) > (heaviest ? bearer.downForceOf(heaviest) : 0))
      heaviest = next;
  }
  return heaviest;
}

/**
 * m above a bearing at which the weight on it acts. Only a face passes on a tower's leverage; a point cannot. The search
 * follows the heaviest rider of each storey.
 */
function riseOver(state: MergeState, base: Bearings, lowest: Bearing, pull: number): number {
  let bearing: Bearing | undefined = lowest;
  let depth = depthOf(lowest, base, base);
  let rise = 0;
  // Of the tower's weight, that which lies above `bearing`.
  let share = FIXED_ONE;
  for (let storey = 0; storey < MOST_STOREYS && bearing?.isFace && bearing.kind === MERGED; storey++) {
    upper.survey(state, bearing.other, base.down, pull);
    const centerDepth = dotUnit(subtract(term, upper.center, base.center), base.down);
    rise += multiplyFixed(Math.max(depth - centerDepth, 0), share);
    bearing = heaviestRiderOf(upper);
    if (!bearing) break;
    depth = depthOf(bearing, upper, base);
    share = multiplyDivide(share, upper.borneWeight - upper.weight, upper.borneWeight);
    rise += multiplyFixed(Math.max(centerDepth - depth, 0), share);
  }
  return rise;
}
