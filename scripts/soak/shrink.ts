import { type Library, play } from './play.js';
import type { Scene } from './scene.js';

type Parts = Record<string, unknown>;

/** The objects of a scene from which a part may be dropped. */
function holdersOf({ world, bodies, joints = [], actions = [] }: Scene): object[] {
  const present = bodies.filter((body) => body !== null);
  const geometryLists = present.map(({ geometries = [] }) => geometries);
  return [bodies, joints, actions, ...geometryLists, world, ...present, ...geometryLists.flat(), ...joints];
}

/** Drops every body, joint, action and option without which the scene still has this kind of fault. */
export function shrink(library: Library, scene: Scene, kind: string): Scene {
  let smallest: Scene = JSON.parse(JSON.stringify(scene));
  for (let holder = 0; holder < holdersOf(smallest).length; holder++) {
    for (const key of Object.keys(holdersOf(smallest)[holder]).reverse()) {
      const trial = structuredClone(smallest);
      const parts = holdersOf(trial)[holder];
      if (parts === trial.bodies) trial.bodies[Number(key)] = null;
      else if (Array.isArray(parts)) parts.splice(Number(key), 1);
      else delete (parts as Parts)[key];
      if (play(library, trial).fault?.kind === kind) smallest = trial;
    }
  }
  return { ...smallest, ticks: play(library, smallest).ticks };
}
