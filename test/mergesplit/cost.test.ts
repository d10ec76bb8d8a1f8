// Counts the work of a step from inside, where a timing would be unreliable.
import { expect, test, vi } from 'vitest';
import { Table } from '../../src/state/table.js';
import { hostOf } from '../../src/world/host.js';
import { World } from '../../src/world/world.js';
import { run } from '../support/scenes.js';
import { addBed, addCube } from '../support/worlds.js';

function workOfCruising(crateCount: number, type: string) {
  const world = new World({ mergeSplit: true, gravity: [0, type === 'dynamic' ? 0 : -9.81, 0] });
  const velocity = [3, 0, 0];
  const bed = addBed(world, { type, velocity });
  for (let index = 0; index < crateCount; index++) {
    addCube(world, [1.5 * (index % 10) - 7, 0.5, 1.5 * Math.floor(index / 10) - 7], { velocity });
  }
  run(world, 40);
  world.hash();
  expect(world.mergeSplit.groupOf(bed).children).toHaveLength(crateCount);
  const spies = (['touch', 'get', 'link', 'attachment'] as const).map((name) => vi.spyOn(Table.prototype, name));
  run(world, 30, () => world.hash());
  const calls = spies.map((spy) => spy.mock.calls.length);
  vi.restoreAllMocks();
  const { awakeBodies, activeContacts } = hostOf(world).core.engine;
  return { calls, solverBodies: awakeBodies.current().length, contacts: activeContacts.current().length };
}

test.each(['kinematic', 'dynamic'])('a cruising %s parent costs the same with 4 children as with 60', (type) => {
  const few = workOfCruising(4, type);
  expect(few).toMatchObject({ solverBodies: 1, contacts: 0 });
  expect(Math.min(...few.calls)).toBeGreaterThan(0);
  expect(workOfCruising(60, type)).toEqual(few);
});
