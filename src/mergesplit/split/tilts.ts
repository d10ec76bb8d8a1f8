// The gate for a parent's motion. It stirs the children whose apparent gravity lies outside what they have borne.

import { type BodyRow, WORLD, WORLD_ROW } from '../../engine/tables.js';
import { shift } from '../../fixed/rounding.js';
import { add, copy, crossUnit, dotUnit, length, load, normalize, Vector, ZERO } from '../../fixed/vector.js';
import { divide, multiplyFixed } from '../../fixed/wide.js';
import { IntList } from '../../state/arrays.js';
import { GROUP, LEVEL, type MergeState, RUBBLE, SETTINGS, SHADOW, type ShadowRow, STEEP, UNKNOWN } from '../state.js';
import { LEVEL_TILT, MAX_DELAY_TICKS, MAX_GRAVITY_RATIO, MAX_REPOSE, MIN_RUBBLE_COUNT, STEEP_TILT } from '../tuning.js';
import { excessOf, gravityOn, isDue, selectMotion, shadowOf, takeOnLoad } from './shadows.js';
import { ensureSurveyed, findTexture } from './survey.js';

const children = new IntList<ShadowRow>();
/** The mean normal of the faces on which a parent's cargo lies, in its frame. */
const up = new Vector();
const term = new Vector();

/** Says whether it stirred any child. */
export function checkTilts(state: MergeState, root: BodyRow): boolean {
  const { engine, groups, shadows } = state;
  const group = state.groupOf(root);
  const data = groups.edit(group);
  const threshold = state.setting(SETTINGS.velocityThreshold);
  const tolerance = shift(state.setting(SETTINGS.accelerationThreshold), 1 / 2);
  const isJolted = data[group + GROUP.unseen] > MAX_DELAY_TICKS * threshold * engine.tickRate;
  const seesAll = isDue(engine) || isJolted || data[group + GROUP.repose] === 0;
  if (!seesAll && data[group + GROUP.stackedCount] === 0) return false;
  const repose = listChildren(state, root, seesAll);
  if (seesAll) {
    data[group + GROUP.repose] = repose;
    data[group + GROUP.unseen] = 0;
  }
  const count = children.length;
  let [excess, isRubbleOut] = [0, false];
  selectMotion(state, root);
  data[group + GROUP.stackedCount] = children.length = 0;
  for (let index = 0; index < count; index++) {
    const shadow = children.items[index];
    if (shadows.get(shadow, SHADOW.texture) === UNKNOWN) findTexture(state, shadow);
    const isRubble = data[group + GROUP.repose] > 0 && shadows.get(shadow, SHADOW.texture) === RUBBLE;
    if (!isRubble) data[group + GROUP.stackedCount]++;
    else if (!seesAll) continue;
    const tilting = isRubble ? tiltingOf(state, shadow, repose) : 0;
    if (tilting !== shadows.get(shadow, SHADOW.tilting)) shadows.set(shadow, SHADOW.tilting, tilting);
    if (tilting === LEVEL) continue;
    const own = excessOf(state, shadow);
    if (own <= tolerance) continue;
    children.push(shadow);
    excess = Math.max(excess, own);
    isRubbleOut ||= isRubble;
  }
  // A tick may be searched several times, so each search starts from the slip at the end of the tick before.
  const tick = engine.world.get(WORLD_ROW, WORLD.tick);
  if (data[group + GROUP.slipTick] !== tick) data[group + GROUP.previousSlip] = data[group + GROUP.slip];
  data[group + GROUP.slipTick] = tick;
  // Nothing gains speed faster than its load exceeds what it has borne. So a jolt is let pass until that sums to the threshold.
  const gain = Math.max(divide(excess, engine.tickRate), divide(threshold, MAX_DELAY_TICKS) + 1);
  const slip = excess === 0 ? 0 : data[group + GROUP.previousSlip] + gain;
  const stirs = isRubbleOut || slip > threshold;
  data[group + GROUP.slip] = stirs ? 0 : slip;
  for (let index = 0; index < children.length && stirs; index++) {
    takeOnLoad(state, children.items[index]);
    state.search.urgent.push(children.items[index]);
  }
  return stirs;
}

/**
 * Surveys a root's automatic children, and lists them in `children`, with or without the rubble. With it, this sets `up`, and
 * returns the tilt from there at which the rubble would slide; 0 if there is too little to count as rubble.
 */
function listChildren(state: MergeState, root: BodyRow, withRubble: boolean): number {
  const { childrenOfBody } = state.engine;
  const { data } = state.shadows;
  let [smoothness, sharpCount] = [0, 0];
  children.length = 0;
  copy(up, ZERO);
  for (let child = childrenOfBody.first(root); child !== 0; child = childrenOfBody.next(child)) {
    const shadow = shadowOf(state, child);
    if (shadow === 0) continue;
    ensureSurveyed(state, shadow);
    if (!withRubble && data[shadow + SHADOW.texture] === RUBBLE) continue;
    children.push(shadow);
    sharpCount += data[shadow + SHADOW.isSharp];
    smoothness = Math.max(smoothness, data[shadow + SHADOW.smoothness]);
    add(up, up, load(term, data, shadow + SHADOW.support));
  }
  return sharpCount >= MIN_RUBBLE_COUNT && normalize(up, up) ? MAX_REPOSE - smoothness : 0;
}

/** LEVEL, STEEP, or 0 between the two, by the tilt of a child's apparent gravity from `up`. */
function tiltingOf(state: MergeState, shadow: ShadowRow, repose: number): number {
  const gravity = gravityOn(state, shadow);
  const pressing = -dotUnit(gravity, up);
  if (pressing * MAX_GRAVITY_RATIO <= state.shadows.get(shadow, SHADOW.pressing)) return STEEP;
  const [sideways, grip] = [length(crossUnit(term, gravity, up)), multiplyFixed(repose, pressing)];
  return sideways <= shift(grip, LEVEL_TILT) ? LEVEL : sideways > shift(grip, STEEP_TILT) ? STEEP : 0;
}
