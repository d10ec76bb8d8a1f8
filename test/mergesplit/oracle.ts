// Runs a scene with merging on and off, so that what a player would see can be compared.
import { World } from 'cairn-physics';
import { expect } from 'vitest';
import { run } from '../support/scenes.js';
import { ofType } from '../support/worlds.js';

export const range = (count) => Array.from({ length: count }, (_, index) => index);
export const splitIds = (events) => [...new Set(ofType(events, 'split').map(({ child }) => child))];

/** What a scene gives with merging on, and off. It calls `settle` with the bodies that must be merged by then. */
export function onAndOff(scene, options = {}) {
  return [true, false].map((mergeSplit) => {
    const world = new World({ checked: mergeSplit, mergeSplit, ...options });
    return scene(world, (bodies, ticks = 90) => {
      run(world, ticks);
      expect(bodies.filter(({ isMerged }) => isMerged)).toHaveLength(mergeSplit ? bodies.length : 0);
    });
  });
}

/** Takes a kinematic bed from rest along X at a steady acceleration, and returns the events. */
export const accelerate = (world, bed, acceleration, ticks) =>
  run(world, ticks, (done) => bed.setVelocity([(acceleration * (done + 1)) / 60, 0, 0]));
