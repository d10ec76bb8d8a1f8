import { pile, rocks, small, truck } from './heaps.js';
import { joints } from './joints.js';
import type { Scene } from './scene.js';
import { pyramid, pyramid3d, rest } from './stacks.js';

export const SCENES = { pyramid, pile, small, truck, rest, pyramid3d, rocks, joints };
export type SceneName = keyof typeof SCENES;
export const SCENE_NAMES = Object.keys(SCENES) as SceneName[];

/** Keeps at most `steps` of settling, and as many timed steps, with the same share of warm-up. */
export function cutShort(scene: Scene, steps = Number.POSITIVE_INFINITY): Scene {
  const settleSteps = Math.min(scene.settleSteps, steps);
  const script = scene.script && {
    body: scene.script.body,
    velocities: scene.script.velocities.slice(scene.settleSteps - settleSteps),
  };
  const timedSteps = Math.min(scene.timedSteps, steps);
  const warmUpSteps = Math.floor(((scene.warmUpSteps ?? 0) * timedSteps) / scene.timedSteps);
  return { ...scene, settleSteps, timedSteps, warmUpSteps, script };
}
