// What a game's first calls cost, while the runtime still interprets them. Each measure needs a process of its own.
import { mean, percentile } from '../figures.js';
import { create } from '../peers/cairn.js';
import { millisecondsOf } from '../peers/measures/player.js';
import { small, truck } from '../peers/scenes/heaps.js';
import { box } from '../peers/scenes/parts.js';
import type { Scene } from '../peers/scenes/scene.js';
import { pyramid } from '../peers/scenes/stacks.js';

function timeCreating(scene: Scene): number[] {
  return [millisecondsOf(() => create(scene))];
}

/** No box can use what was worked out for another. */
function unevenPyramid(): Scene {
  const scene = pyramid();
  const bodies = scene.bodies.map((body, index) =>
    body.type === 'static' ? body : { ...body, shapes: [box(0.5 - index / 4096, 0.5, 0.375)] },
  );
  return { ...scene, bodies };
}

/** The mean and the median of the scene's own calls, each between two steps, in its timed steps after the warm-up. */
function timeScript(scene: Scene): number[] {
  const { body, velocities } = scene.script as NonNullable<Scene['script']>;
  const sim = create(scene);
  const times = velocities.map((velocity) => {
    const start = performance.now();
    sim.setVelocity(body, velocity);
    const end = performance.now();
    // Reading the clock costs about as much as the call.
    const clock = performance.now() - end;
    sim.step();
    sim.hash?.();
    return 1000 * (end - start - clock);
  });
  const timed = times.slice(scene.settleSteps + (scene.warmUpSteps ?? 0));
  return [mean(timed), percentile(timed, 0.5)];
}

export const COLD_MEASURES = {
  equal: () => ({ 'a world of 465 equal boxes': timeCreating(pyramid()) }),
  uneven: () => ({ 'a world of 465 boxes, each of its own size': timeCreating(unevenPyramid()) }),
  truck: () => ({ '`setVelocity` in `truck`': timeScript(truck()) }),
  small: () => ({ '`setVelocity` in `small`': timeScript(small()) }),
};
