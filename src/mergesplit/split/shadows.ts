// Each automatic child has a shadow: where it would be if it were free, and the loads that it has borne.
//
// The loads that fixed contacts can bear form a convex cone. So a child is safe under any apparent gravity that lies between
// those that it has borne, whatever its strength. These are kept as tilts: the sideways part over the downward part.

import type { Engine } from '../../engine/engine.js';
import { localPoseOf } from '../../engine/lifecycle/carrying.js';
import type { BodyRow } from '../../engine/tables.js';
import { BODY, STATIC, WORLD, WORLD_ROW } from '../../engine/tables.js';
import { transformPoint } from '../../fixed/pose.js';
import { FIXED_ONE, roundFixed, shift } from '../../fixed/rounding.js';
import {
  copy,
  crossShort,
  dotUnit,
  length,
  load,
  moveAlong,
  normalize,
  perpendicular,
  scaleByRatio,
  store,
  subtract,
  Vector,
  ZERO,
} from '../../fixed/vector.js';
import { divide, hypotenuse, multiplyDivide, multiplyFixed } from '../../fixed/wide.js';
import { type MergeState, SECTORS, SETTINGS, SHADOW, type ShadowRow, UNKNOWN } from '../state.js';
import { LOOK_AHEAD, MAX_DELAY_TICKS, MAX_GRAVITY_RATIO, MIN_BUSY_COUNT, MIN_LOOK_AHEAD } from '../tuning.js';
import { FrameMotion } from './frame-motion.js';

/** Units of speed that rounding may leave over in a sweep. */
const ROUNDING = 16;

/** See `selectMotion`. */
const motion = new FrameMotion();
const gravity = new Vector();
const down = new Vector();
const across = new Vector();
const along = new Vector();
const tilt = new Vector();
const term = new Vector();

export function shadowOf({ engine }: MergeState, body: BodyRow): ShadowRow {
  return engine.bodies.link(body, BODY.shadow);
}

/** The speed that half the acceleration threshold gives in a sweep. */
export function stictionOf(state: MergeState): number {
  return divide(state.setting(SETTINGS.accelerationThreshold), 2 * state.engine.substepRate) + ROUNDING;
}

/** Whether so many bodies are awake that a search at each tick, or a second solve, would be dear. */
export function isBusy({ awakeBodies }: Engine): boolean {
  return awakeBodies.current().length >= MIN_BUSY_COUNT;
}

/** What can wait is looked at in the same ticks, so that one search serves it all. */
export function isDue({ world }: Engine): boolean {
  return world.get(WORLD_ROW, WORLD.tick) % MAX_DELAY_TICKS === 0;
}

export function dropShadow(state: MergeState, child: BodyRow): void {
  const shadow = shadowOf(state, child);
  if (shadow === 0) return;
  state.stirringShadows.delete(shadow);
  state.shadows.remove(shadow);
  state.engine.bodies.set(child, BODY.shadow, 0);
}

export function linkShadow({ engine, shadows }: MergeState, shadow: ShadowRow, child: BodyRow): void {
  engine.bodies.set(child, BODY.shadow, shadow);
  shadows.set(shadow, SHADOW.child, child);
}

/** Gives a child that has just merged its shadow. */
export function openShadow(state: MergeState, child: BodyRow, present: FrameMotion): void {
  const { engine, shadows } = state;
  dropShadow(state, child);
  const shadow = shadows.add(engine.idOf(child));
  linkShadow(state, shadow, child);
  if (engine.typeOf(engine.rootOf(child)) === STATIC) {
    scaleByRatio(gravity, engine.gravity(gravity), engine.bodies.get(child, BODY.gravityScale), FIXED_ONE);
  } else {
    load(term, engine.bodies.data, child + BODY.localCenterOfMass);
    store(shadows.data, shadow + SHADOW.center, transformPoint(term, localPoseOf(engine, child), term));
    present.gravityAt(gravity, term);
  }
  restartFrom(shadows.data, shadow, gravity);
}

function restartFrom(data: Float64Array, shadow: ShadowRow, borne: Vector): void {
  store(data, shadow + SHADOW.gravity, borne);
  data[shadow + SHADOW.pressing] = length(borne);
  if (!normalize(down, borne)) copy(down, ZERO);
  store(data, shadow + SHADOW.down, down);
  store(data, shadow + SHADOW.across, perpendicular(across, down));
  data.fill(0, shadow + SHADOW.tilts, shadow + SHADOW.tilts + 2 * SECTORS);
  data.fill(0, shadow + SHADOW.strain, shadow + SHADOW.strain + 6);
  data[shadow + SHADOW.turning] = 0;
}

/** Call this when a body's neighbour has merged, so that the forces between them no longer come from outside. */
export function forgetOutsideForces(state: MergeState, body: BodyRow): void {
  const shadow = shadowOf(state, state.engine.bodies.link(body, BODY.cluster));
  if (shadow === 0) return;
  state.shadows.edit(shadow).fill(0, shadow + SHADOW.outsideForces, shadow + SHADOW.outsideForces + 6);
  state.shadows.set(shadow, SHADOW.isSurveyed, 0);
  state.shadows.set(shadow, SHADOW.texture, UNKNOWN);
}

/** Has the next search step a shadow. */
export function stir({ shadows, stirringShadows }: MergeState, shadow: ShadowRow): void {
  if (!stirringShadows.has(shadow)) shadows.data.fill(0, shadow + SHADOW.velocity, shadow + SHADOW.velocity + 6);
  shadows.touch(shadow);
  stirringShadows.add(shadow);
}

/** Takes the motion that a root had at its last search as that which the functions below go by. */
export function selectMotion(state: MergeState, root: BodyRow): void {
  motion.load(state, state.groupOf(root));
}

/** Call this when pushes have changed a child's forces, so that what it has borne no longer counts. */
export function forgetTilts(state: MergeState, shadow: ShadowRow): void {
  const data = state.shadows.edit(shadow);
  const scale = forceScaleOf(state, shadow);
  scaleByRatio(gravity, gravity, scale, FIXED_ONE);
  const change = length(subtract(term, gravity, load(term, data, shadow + SHADOW.gravity)));
  restartFrom(data, shadow, gravity);
  if (2 * change > state.setting(SETTINGS.accelerationThreshold)) stir(state, shadow);
}

/** The apparent gravity at a child. It is good until the next call of a function here. */
export function gravityOn({ shadows }: MergeState, shadow: ShadowRow): Vector {
  return motion.gravityAt(gravity, load(term, shadows.data, shadow + SHADOW.center));
}

/** Sets `gravity`, and `tilt` to its parts across and along the child's own down. False if it is too unlike that for a tilt. */
function findTilt(data: Float64Array, shadow: ShadowRow): boolean {
  motion.gravityAt(gravity, load(term, data, shadow + SHADOW.center));
  const pressing = data[shadow + SHADOW.pressing];
  const z = dotUnit(gravity, load(down, data, shadow + SHADOW.down));
  const x = dotUnit(gravity, load(across, data, shadow + SHADOW.across));
  const y = dotUnit(gravity, crossShort(along, down, across));
  if (z * MAX_GRAVITY_RATIO <= pressing || z >= pressing * MAX_GRAVITY_RATIO || Math.abs(x) + Math.abs(y) > 2 * z)
    return false;
  tilt.x = multiplyDivide(x, FIXED_ONE, z);
  tilt.y = multiplyDivide(y, FIXED_ONE, z);
  tilt.z = z;
  return true;
}

/** The factor that brings the forces on a child to the strength of gravity at which its shadow is kept. It sets `gravity`. */
export function forceScaleOf(state: MergeState, shadow: ShadowRow): number {
  const { data } = state.shadows;
  const root = state.engine.rootOf(state.shadows.link(shadow, SHADOW.child));
  load(gravity, data, shadow + SHADOW.gravity);
  if (state.engine.typeOf(root) === STATIC) return FIXED_ONE;
  selectMotion(state, root);
  return findTilt(data, shadow)
    ? multiplyDivide(data[shadow + SHADOW.pressing], FIXED_ONE, length(gravity))
    : FIXED_ONE;
}

/** Counter-clockwise. The axes lie in the middle of their sectors. */
function sectorOf({ x, y }: Vector): number {
  const across = Math.abs(x);
  const along = Math.abs(y);
  const first =
    5 * along <= across ? 0 : 3 * along <= 2 * across ? 1 : 2 * along <= 3 * across ? 2 : along <= 5 * across ? 3 : 4;
  const upper = x >= 0 ? first : 8 - first;
  return (y >= 0 ? upper : -upper) & (SECTORS - 1);
}

/** How far `tilt` is from the segment between two others. */
function distanceToSegment(fromX: number, fromY: number, toX: number, toY: number): number {
  const x = toX - fromX;
  const y = toY - fromY;
  const square = roundFixed(x * x + y * y);
  const reached = Math.min(Math.max(roundFixed((tilt.x - fromX) * x + (tilt.y - fromY) * y), 0), square);
  const share = square === 0 ? 0 : divide(reached * FIXED_ONE, square);
  return hypotenuse(tilt.x - fromX - roundFixed(share * x), tilt.y - fromY - roundFixed(share * y), 0);
}

/** Where the borne tilt starts that is next to `tilt` on one side, 1 for counter-clockwise; or an empty sector's. */
function borneBeside(data: Float64Array, shadow: ShadowRow, side: number): number {
  const sector = sectorOf(tilt);
  let at = 0;
  for (let step = 0; step < SECTORS / 2; step++) {
    at = shadow + SHADOW.tilts + 2 * ((sector + side * step) & (SECTORS - 1));
    if (side * (tilt.x * data[at + 1] - tilt.y * data[at]) >= 0 && (data[at] !== 0 || data[at + 1] !== 0)) break;
  }
  return at;
}

/** How far `tilt` lies outside the triangle of no tilt and the borne ones on either side of it. */
function distanceFromBorne(data: Float64Array, shadow: ShadowRow): number {
  const from = borneBeside(data, shadow, -1);
  const to = borneBeside(data, shadow, 1);
  const [fromX, fromY, toX, toY] = [data[from], data[from + 1], data[to], data[to + 1]];
  if (fromX * toY > fromY * toX && (toX - fromX) * (tilt.y - fromY) >= (toY - fromY) * (tilt.x - fromX)) return 0;
  return Math.min(
    distanceToSegment(0, 0, fromX, fromY),
    distanceToSegment(0, 0, toX, toY),
    distanceToSegment(fromX, fromY, toX, toY),
  );
}

/** m/s² by which the load on a child lies outside what it has borne. */
export function excessOf(state: MergeState, shadow: ShadowRow): number {
  const { data } = state.shadows;
  // The body must also be turned with its parent.
  const turning = Math.max(motion.turning - data[shadow + SHADOW.turning], 0);
  const radius = state.engine.bodies.get(state.shadows.link(shadow, SHADOW.child), BODY.smallestGyrationRadius);
  const wobble = multiplyFixed(turning, radius);
  if (!findTilt(data, shadow))
    return wobble + length(subtract(term, gravity, load(term, data, shadow + SHADOW.gravity)));
  return wobble + multiplyFixed(distanceFromBorne(data, shadow), tilt.z);
}

/** Stirs a shadow with its child's load, and somewhat more. So a load that grows is seldom looked at, and no split is late. */
export function takeOnLoad(state: MergeState, shadow: ShadowRow): void {
  const { data } = state.shadows;
  stir(state, shadow);
  if (findTilt(data, shadow)) {
    const pressing = data[shadow + SHADOW.pressing];
    const size = hypotenuse(tilt.x, tilt.y, 0);
    tilt.z = 0;
    if (size > 0)
      scaleByRatio(tilt, tilt, size + Math.max(shift(size, LOOK_AHEAD), Math.min(MIN_LOOK_AHEAD, size)), size);
    const at = shadow + SHADOW.tilts + 2 * sectorOf(tilt);
    if (size > 0 && distanceFromBorne(data, shadow) > 0) {
      // It replaces its sector's tilt, so it must reach as far.
      const reached = hypotenuse(data[at], data[at + 1], 0);
      if (reached > length(tilt)) scaleByRatio(tilt, tilt, reached, length(tilt));
      data[at] = tilt.x;
      data[at + 1] = tilt.y;
    }
    moveAlong(gravity, ZERO, down, pressing);
    moveAlong(gravity, gravity, across, multiplyFixed(tilt.x, pressing));
    store(data, shadow + SHADOW.gravity, moveAlong(gravity, gravity, along, multiplyFixed(tilt.y, pressing)));
  } else restartFrom(data, shadow, gravity);
  store(data, shadow + SHADOW.angularAcceleration, motion.angularAcceleration);
  const turning = motion.turning + shift(motion.turning, LOOK_AHEAD);
  data[shadow + SHADOW.turning] = Math.max(data[shadow + SHADOW.turning], turning);
}
