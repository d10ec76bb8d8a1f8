// Follows a tower of children up from its base, by the heaviest rider of each storey.
import { FIXED_ONE } from '../../fixed/rounding.js';
import { add, copy, dotUnit, scaleByRatio, subtract, Vector, ZERO } from '../../fixed/vector.js';
import { multiplyDivide, multiplyFixed } from '../../fixed/wide.js';
import type { MergeState } from '../state.js';
import { Bearings } from './bearings.js';
import { type Bearing, MERGED } from './support-contacts.js';

/** A body that bears a tower feels its height. The search up it ends after this many. */
export const MAX_STOREYS = 24;

const upper = new Bearings();
const middle = new Vector();
const term = new Vector();

/** The arm of a bearing's centre of pressure. */
export function middleOf(out: Vector, { points, pointCount, pressure }: Bearing): Vector {
  copy(out, ZERO);
  for (let index = 0; index < pointCount && pressure > 0; index++)
    add(out, out, scaleByRatio(term, points[index].arm, points[index].pressure, pressure));
  return out;
}

/** m: how far below the centre of the tower's base a bearing's centre of pressure lies. */
export function depthOf(bearing: Bearing, bearer: Bearings, base: Bearings): number {
  const belowBearer = multiplyDivide(dotUnit(middleOf(middle, bearing), base.down), bearer.halfReach, FIXED_ONE);
  return belowBearer + dotUnit(subtract(term, bearer.center, base.center), base.down);
}

export function heaviestRiderOf(bearer: Bearings): Bearing | undefined {
  let heaviest: Bearing | undefined;
  for (let index = 0; index < bearer.count; index++) {
    const next = bearer.list[index];
    if (bearer.liesOn(next) && bearer.downForceOf(next) > (heaviest ? bearer.downForceOf(heaviest) : 0))
      heaviest = next;
  }
  return heaviest;
}

/** m above a bearing at which the weight on it acts. Only a face passes on a tower's leverage; a point cannot. */
export function riseOver(state: MergeState, base: Bearings, lowest: Bearing, pull: number): number {
  let bearing: Bearing | undefined = lowest;
  let depth = depthOf(lowest, base, base);
  let rise = 0;
  // Of the tower's weight, that which lies above `bearing`.
  let share = FIXED_ONE;
  for (let storey = 0; storey < MAX_STOREYS && bearing.isFace && bearing.kind === MERGED; storey++) {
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
