// What is kept about each automatic child of a moving parent: the apparent gravity under which it merged, and how far
// that may tilt (tilt.ts).

import { poseOf } from '../../engine/bodies/motion.js';
import { localPoseOf } from '../../engine/lifecycle/carrying.js';
import type { BodyRow } from '../../engine/tables.js';
import { BODY, STATIC } from '../../engine/tables.js';
import { Pose, rotate, transformPoint } from '../../fixed/pose.js';
import { FIXED_ONE } from '../../fixed/rounding.js';
import {
  dotUnit,
  length,
  load,
  normalize,
  perpendicular,
  scaleByRatio,
  store,
  subtract,
  Vector,
} from '../../fixed/vector.js';
import { touchedBy } from '../groups/clusters.js';
import type { MarginRow } from '../state.js';
import { DIRECTION_COUNT, GROUP, MARGIN, type MergeState } from '../state.js';
import { apparentGravityAt } from './frame-motion.js';
import type { FrameMotion } from './search.js';

const down = new Vector();
const across = new Vector();
const place = new Vector();
const term = new Vector();
const rootPose = new Pose();

export function marginOf({ margins, engine }: MergeState, child: BodyRow): MarginRow {
  return margins.find(engine.idOf(child));
}

export function dropMargin(state: MergeState, child: BodyRow): void {
  const margin = marginOf(state, child);
  if (margin === 0) return;
  state.marginsInDoubt.delete(margin);
  state.margins.remove(margin);
}

/** Call this when a child's neighbours or their forces have changed. */
export function forgetTilts(state: MergeState, child: BodyRow): void {
  const { engine, groups, margins } = state;
  const margin = marginOf(state, child);
  if (margin === 0) return;
  const tilts = margin + MARGIN.tilts;
  let known = tilts;
  while (known < tilts + DIRECTION_COUNT && margins.data[known] === 0) known++;
  if (known === tilts + DIRECTION_COUNT) return;
  margins.edit(margin).fill(0, tilts, tilts + DIRECTION_COUNT);
  // They may have vouched for the parent's present motion, so even a steady one must be looked at again.
  state.marginsInDoubt.add(margin);
  const group = state.groupOf(engine.rootOf(child));
  if (group !== 0) groups.set(group, GROUP.isInDoubt, 1);
}

/** Call this when a child has lost a neighbour, which the lower storeys of its tower may have counted on as a prop. */
export function forgetTower(state: MergeState, child: BodyRow): void {
  const { margins } = state;
  const margin = marginOf(state, child);
  forgetTilts(state, child);
  if (margins.link(margin, MARGIN.isInTower) === 0) return;
  margins.set(margin, MARGIN.isInTower, 0);
  for (const other of touchedBy(state, child)) {
    const isStorey = margins.link(marginOf(state, other), MARGIN.isInTower) !== 0;
    if (isStorey && liesUnder(state, other, child, load(down, margins.data, margin + MARGIN.down)))
      forgetTower(state, other);
  }
}

/** Whether one child's centre is well below another's. `along` is in their parent's frame. */
export function liesUnder(state: MergeState, lower: BodyRow, upper: BodyRow, along: Vector): boolean {
  const { data } = state.margins;
  const lowerMargin = marginOf(state, lower);
  load(place, data, lowerMargin + MARGIN.center);
  subtract(place, place, load(term, data, marginOf(state, upper) + MARGIN.center));
  return lowerMargin !== 0 && dotUnit(place, along) > state.engine.bodies.get(upper, BODY.smallestGyrationRadius);
}

/** Notes the apparent gravity under which an automatic child has just merged. */
export function openMargin(state: MergeState, child: BodyRow, present: FrameMotion): void {
  const { engine, margins } = state;
  dropMargin(state, child);
  if (engine.typeOf(engine.rootOf(child)) === STATIC) return;
  const margin = margins.add(engine.idOf(child));
  const { data } = margins;
  transformPoint(place, localPoseOf(engine, child), load(place, engine.bodies.data, child + BODY.localCenterOfMass));
  store(data, margin + MARGIN.center, place);
  const apparentGravity = apparentGravityAt(term, present, place);
  data[margin + MARGIN.apparentGravity] = length(apparentGravity);
  if (!normalize(down, apparentGravity)) return;
  store(data, margin + MARGIN.down, down);
  store(data, margin + MARGIN.across, perpendicular(across, down));
}

/** m/s² along `out`, which is in world axes: the apparent gravity that a child's stored forces balance. */
export function mergedGravityOf(out: Vector, state: MergeState, child: BodyRow): number {
  const { engine, margins } = state;
  const margin = marginOf(state, child);
  if (margin === 0) {
    const apparentGravity = length(
      scaleByRatio(out, engine.gravity(out), engine.bodies.get(child, BODY.gravityScale), FIXED_ONE),
    );
    normalize(out, out);
    return apparentGravity;
  }
  rotate(out, poseOf(rootPose, engine, engine.rootOf(child)).axes, load(out, margins.data, margin + MARGIN.down));
  return margins.get(margin, MARGIN.apparentGravity);
}
