import { World } from 'cairn-physics';
import { describe } from 'vitest';

export const cube = (side = 1) => ({ type: 'box', halfExtents: [side / 2, side / 2, side / 2] });
export const ball = (radius = 0.5) => ({ type: 'sphere', radius });
export const size = ({ x, y, z }) => Math.hypot(x, y, z);

/** A static floor whose top is at y = 0. */
export function addFloor(world, options = {}) {
  const shape = { type: 'box', halfExtents: [100, 0.5, 100] };
  return world.createBody({ type: 'static', shape, position: [0, -0.5, 0], ...options });
}

/** Steps a world, calling `beforeTick` with the number of ticks done, and returns the events of all steps. */
export function run(world, ticks, beforeTick = (_done) => {}) {
  const events = [];
  for (let done = 0; done < ticks; done++) {
    beforeTick(done);
    world.step();
    events.push(...world.events);
  }
  return events;
}

/** A world that is rebuilt from its own snapshot before every step. */
class ReloadingWorld extends World {
  step() {
    this.restore(this.snapshot());
    super.step();
  }
}

const MODES = [
  { name: 'merging off', mergeSplit: false, Kind: World },
  { name: 'merging on', mergeSplit: true, Kind: World },
  { name: 'merging on, restored before every tick', mergeSplit: true, Kind: ReloadingWorld, tags: ['slow'] },
];

/** Declares tests once for each way of running. `createWorld` gives checked worlds of that way. */
export function inEachMode(declare) {
  for (const { name, mergeSplit, Kind, tags = [] } of MODES) {
    describe(name, { tags }, () => {
      declare((options = {}) => new Kind({ checked: true, mergeSplit, ...options }), mergeSplit);
    });
  }
}
