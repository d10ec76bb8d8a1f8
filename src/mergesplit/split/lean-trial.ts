// Whether a child holds when the pull on it, and on all that it carries, leans to one side.
import type { Engine } from '../../engine/engine.js';
import { FIXED_ONE, shift } from '../../fixed/rounding.js';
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
} from '../../fixed/vector.js';
import { multiplyDivide, multiplyFixed } from '../../fixed/wide.js';
import type { MergeState } from '../state.js';
import { Bearings, FULL_STRENGTH } from './bearings.js';
import { Footing } from './equilibrium.js';
import { type Bearing, FIRM, FREE } from './support-contacts.js';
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
