// How far the pull on each automatic child of a moving parent may lean before it slides or tips.
//
// The pulls that fixed contacts can balance form a convex cone. So the steepest lean in each of eight directions vouches
// for all between them, and for any strength of pull. Each is found when it is first needed, and kept.
import { localPoseOf } from '../engine/bodies/carrying.js';
import { poseOf } from '../engine/bodies/motion.js';
import { BODY, STATIC } from '../engine/tables.js';
import { Pose, rotate, transformPoint } from '../fixed/pose.js';
import { FIXED_ONE, roundFixed } from '../fixed/rounding.js';
import {
  crossUnit,
  dotUnit,
  length,
  load,
  moveAlong,
  normalize,
  perpendicular,
  scaleByRatio,
  store,
  Vector,
  ZERO,
} from '../fixed/vector.js';
import { multiplyDivide, squareRoot } from '../fixed/wide.js';
import { Leaning } from './leaning.js';
import { type Load, pullAt } from './load.js';
import { DIRECTION_COUNT, GROUP, MARGIN, type MergeState } from './state.js';

/** The tangent of 45°: no margin is taken to be wider. */
const STEEPEST_LEAN = FIXED_ONE;
/** Stored for a body that holds this lean, and has not been tried further. It is odd, as no other but NO_LEAN is. */
const FAIR_LEAN = (3 * FIXED_ONE) / 8 + 1;
const FINEST_STEP = FIXED_ONE / 64;
/** Stored for a body that holds no lean at all, since 0 stands for "not known yet". */
const NO_LEAN = 1;
const HALF_ROOT_TWO = squareRoot((FIXED_ONE * FIXED_ONE) / 2);
const COSINES = [FIXED_ONE, HALF_ROOT_TWO, 0, -HALF_ROOT_TWO, -FIXED_ONE, -HALF_ROOT_TWO, 0, HALF_ROOT_TWO];

const leaning = new Leaning();
const worldDown = new Vector();
const worldAcross = new Vector();
const worldAlong = new Vector();
const down = new Vector();
const across = new Vector();
const along = new Vector();
const sideways = new Vector();
const place = new Vector();
const rootPose = new Pose();

export function marginOf({ margins, engine }: MergeState, child: number): number {
  return margins.find(engine.idOf(child));
}

export function dropMargin(state: MergeState, child: number): void {
  const margin = marginOf(state, child);
  if (margin !== 0) state.margins.remove(margin);
}

/** Call this when a child's neighbours or their forces have changed. */
export function forgetLeans(state: MergeState, child: number): void {
  const { engine, groups, margins } = state;
  const margin = marginOf(state, child);
  if (margin === 0) return;
  const leans = margin + MARGIN.leans;
  let known = leans;
  while (known < leans + DIRECTION_COUNT && margins.data[known] === 0) known++;
  if (known === leans + DIRECTION_COUNT) return;
  margins.edit(margin).fill(0, leans, leans + DIRECTION_COUNT);
  // They may have vouched for the parent's present load, so even a steady one must be looked at again.
  const group = state.groupOf(engine.rootOf(child));
  if (group !== 0) groups.set(group, GROUP.isSlipping, 1);
}

/** Notes the pull under which an automatic child has just merged. */
export function openMargin(state: MergeState, child: number, present: Load): void {
  const { engine, margins } = state;
  dropMargin(state, child);
  if (engine.typeOf(engine.rootOf(child)) === STATIC) return;
  const margin = margins.add(engine.idOf(child));
  const { data } = margins;
  transformPoint(place, localPoseOf(engine, child), load(place, engine.bodies.data, child + BODY.localCenterOfMass));
  store(data, margin + MARGIN.center, place);
  const pull = pullAt(sideways, present, place);
  data[margin + MARGIN.pull] = length(pull);
  if (!normalize(down, pull)) return;
  store(data, margin + MARGIN.down, down);
  store(data, margin + MARGIN.across, perpendicular(across, down));
}

/** m/s² along `out`, which is in world axes: the pull that a child's stored forces balance. */
export function mergedPullOf(out: Vector, state: MergeState, child: number): number {
  const { engine, margins } = state;
  const margin = marginOf(state, child);
  if (margin === 0) {
    const pull = length(scaleByRatio(out, engine.gravity(out), engine.bodies.get(child, BODY.gravityScale), FIXED_ONE));
    normalize(out, out);
    return pull;
  }
  rotate(out, poseOf(rootPose, engine, engine.rootOf(child)).axes, load(out, margins.data, margin + MARGIN.down));
  return margins.get(margin, MARGIN.pull);
}

/** Finds the leans in a direction and to either side of it, or only makes sure of FAIR_LEAN if that is `enough`. */
function findLeans(state: MergeState, child: number, margin: number, direction: number, isFairEnough: boolean): void {
  const data = state.margins.edit(margin);
  // A footing is that of one body, so a welded cluster gets no margin.
  const isAlone = state.engine.bodies.link(child, BODY.firstWeld) === 0;
  if (isAlone) {
    leaning.survey(state, child, worldDown, mergedPullOf(worldDown, state, child));
    rotate(worldAcross, rootPose.axes, load(worldAcross, data, margin + MARGIN.across));
    crossUnit(worldAlong, worldDown, worldAcross);
  }
  for (let turn = DIRECTION_COUNT - 1; turn <= DIRECTION_COUNT + 1; turn++) {
    const next = (direction + turn) % DIRECTION_COUNT;
    const known = data[margin + MARGIN.leans + next];
    if (known === 0 || (known === FAIR_LEAN && !isFairEnough))
      data[margin + MARGIN.leans + next] = isAlone ? steepestLean(next, isFairEnough) : NO_LEAN;
  }
}

function steepestLean(direction: number, isFairEnough: boolean): number {
  const isFair = holdsLean(direction, FAIR_LEAN);
  if (isFair && isFairEnough) return FAIR_LEAN;
  let held = isFair ? FAIR_LEAN - 1 : 0;
  for (let step = (isFair ? STEEPEST_LEAN - held : FAIR_LEAN - 1) >> 1; step >= FINEST_STEP; step >>= 1)
    if (holdsLean(direction, held + step)) held += step;
  return Math.max(held, NO_LEAN);
}

function holdsLean(direction: number, lean: number): boolean {
  moveAlong(sideways, ZERO, worldAcross, roundFixed(lean * COSINES[direction]));
  moveAlong(sideways, sideways, worldAlong, roundFixed(lean * COSINES[(direction + 6) % DIRECTION_COUNT]));
  return leaning.holds(sideways);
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
  if (data[leans + axis] === 0) findLeans(state, child, margin, axis, true);
  if (data[leans + diagonal] === 0) findLeans(state, child, margin, diagonal, true);
  for (;;) {
    const [axisLean, diagonalLean] = [data[leans + axis], data[leans + diagonal]];
    // The pull that it would take to press the body down firmly enough.
    const needed =
      neededFor(onAxis, axisLean) +
      neededFor(onDiagonal, diagonalLean) +
      neededFor(wobble, Math.min(axisLean, diagonalLean));
    if (needed <= pressing) return 0;
    if (axisLean !== FAIR_LEAN && diagonalLean !== FAIR_LEAN) return size - multiplyDivide(size, pressing, needed);
    findLeans(state, child, margin, axis, false);
  }
}

function neededFor(sidewaysPull: number, lean: number): number {
  return multiplyDivide(Math.min(sidewaysPull, 0x4000_0000), FIXED_ONE, lean);
}
