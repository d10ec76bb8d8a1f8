// The busy parts of a search for slipping children. A kernel can run them, and may give up part of the way, so each
// must come to the same end if it is begun again.

import type { BodyRow } from '../../engine/tables.js';
import { BODY, WORLD, WORLD_ROW } from '../../engine/tables.js';
import { FIXED_ONE } from '../../fixed/rounding.js';
import { length, load, moveAlong, subtract, Vector, ZERO } from '../../fixed/vector.js';
import { divide, multiplyFixed } from '../../fixed/wide.js';
import { MARGIN, type MergeState, SETTINGS } from '../state.js';
import { apparentGravityAt } from './frame-motion.js';
import { marginOf } from './margins.js';
import { addProps, excessOf } from './tilt.js';
import { Props } from './towers.js';

const apparentGravity = new Vector();
const term = new Vector();
const props = new Props();

/** Lists those of the searched children that slip at all. */
export function findOverloaded(state: MergeState): void {
  const { motion: present, children, overloaded } = state.search;
  const spin = length(present.angularVelocity);
  const turning = length(present.angularAcceleration) + multiplyFixed(spin, spin);
  overloaded.length = 0;
  for (let index = 0; index < children.length; index++)
    if (updateSlip(state, children.items[index], turning) > 0) overloaded.push(children.items[index]);
}

/** Only what does not slip is a prop, so no slip may change until all props are found. */
export function propOverloaded(state: MergeState): void {
  const { motion: present, overloaded } = state.search;
  props.begin(state.engine, present.apparentGravity);
  for (let index = 0; index < overloaded.length; index++) addProps(state, overloaded.items[index], props);
}

/**
 * m/s at which a child would move against its parent by the end of this tick, had it been free while it was overloaded.
 * It is the excess acceleration summed over time, so a jolt that would shift it by a hair frees nothing.
 */
function updateSlip(state: MergeState, child: BodyRow, turning: number): number {
  const { engine, margins, marginsInDoubt } = state;
  const { data } = margins;
  const margin = marginOf(state, child);
  apparentGravityAt(apparentGravity, state.search.motion, load(term, data, margin + MARGIN.center));
  // The body must also be turned with its parent.
  const wobble = multiplyFixed(turning, engine.bodies.get(child, BODY.smallestGyrationRadius) >> 1);
  const change = length(
    subtract(
      term,
      apparentGravity,
      moveAlong(term, ZERO, load(term, data, margin + MARGIN.down), data[margin + MARGIN.apparentGravity]),
    ),
  );
  const isAsMerged = 2 * (change + wobble) <= state.setting(SETTINGS.accelerationThreshold);
  const excess = isAsMerged ? 0 : excessOf(state, child, margin, apparentGravity, wobble);
  if (excess > 0) marginsInDoubt.add(margin);
  else if (marginsInDoubt.has(margin)) marginsInDoubt.delete(margin);
  else return 0;
  // A tick may be searched several times, so each search starts from the slip at the end of the tick before.
  const tick = engine.world.get(WORLD_ROW, WORLD.tick);
  if (data[margin + MARGIN.slipTick] !== tick) data[margin + MARGIN.previousSlip] = data[margin + MARGIN.slip];
  margins.set(margin, MARGIN.slipTick, tick);
  data[margin + MARGIN.slip] =
    excess === 0
      ? 0
      : Math.min(data[margin + MARGIN.previousSlip] + divide(excess, engine.tickRate) + 1, FIXED_ONE * 512);
  return data[margin + MARGIN.slip];
}
