import type { Scene } from '../scenes/scene.js';
import { measureGarbage, measureGrowth, measureResting } from './memory.js';
import { measurePhases } from './phases.js';
import type { Player } from './player.js';
import { type Missing, timeRollbacks, timeSaving, timeSteps } from './time.js';

interface Setup {
  readonly start: (scene: Scene) => Player;
  readonly scene: Scene;
  readonly isShort: boolean;
}

function onNode<Result>(measure: (setup: Setup) => Result): (setup: Setup) => Result | Missing {
  return (setup) => (process.versions.bun || process.versions.deno ? { missing: 'needs Node' } : measure(setup));
}

/** All that is measured in a process of its own. */
export const MEASURES = {
  step: ({ start, scene }: Setup) => timeSteps(start(scene)),
  rollback: ({ start, scene }: Setup) => timeRollbacks(start(scene)),
  saving: ({ start, scene }: Setup) => timeSaving(start(scene)),
  growth: onNode(({ start, isShort }) => measureGrowth(start, isShort)),
  memory: onNode(({ start, isShort }) => measureResting(start, isShort)),
  garbage: onNode(({ start, scene, isShort }) => measureGarbage(start, scene, isShort)),
  phases: onNode(({ start, scene }) => measurePhases(start(scene))),
};
export type MeasureName = keyof typeof MEASURES;
export type Measured<Name extends MeasureName> = Exclude<Awaited<ReturnType<(typeof MEASURES)[Name]>>, Missing>;
