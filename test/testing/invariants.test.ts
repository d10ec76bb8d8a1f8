// From the sources, since a world can be broken only from the inside.
import { expect, test } from 'vitest';
import { BODY, GEOMETRY } from '../../src/engine/tables.js';
import { GROUP } from '../../src/mergesplit/state.js';
import { checkInvariants, matchers, runCommand } from '../../src/testing/index.js';
import { hostOf } from '../../src/world/host.js';
import { World } from '../../src/world/world.js';
import { addFloor, run } from '../support/scenes.js';
import { addCube } from '../support/worlds.js';

/** A floor, and two cubes that are welded together. */
function createScene() {
  const world = new World();
  addFloor(world);
  world.mergeSplit.merge(addCube(world, [0, 1.5, 0]), addCube(world, [0, 0.5, 0]));
  run(world, 2);
  const { engine, merging } = hostOf(world).core;
  return { world, engine, merging, child: engine.bodies.find(2), parent: engine.bodies.find(3) };
}

test('a sound world passes, and goes on as one that was never checked', () => {
  const [checked, other] = [createScene().world, createScene().world];
  run(checked, 3, () => checkInvariants(checked));
  run(other, 3);
  expect([checked.hash(), checked.snapshot()]).toEqual([other.hash(), other.snapshot()]);
});

test.each([
  ['a value out of range', ({ engine, parent }) => engine.bodies.set(parent, BODY.velocity, 0.5), /velocity.x is 0.5/],
  ['a write that the hash missed', ({ engine, parent }) => engine.bodies.data[parent + BODY.tag]++, /cached hash/],
  ['a wrong parent', ({ engine, child }) => engine.bodies.set(child, BODY.parentId, 1), /names its parent/],
  [
    'drift in the books',
    ({ merging }) => merging.groups.edit(merging.groups.find(3))[merging.groups.find(3) + GROUP.ledger]++,
    /sum of its children/,
  ],
  ['a short quaternion', ({ engine, parent }) => engine.bodies.set(parent, BODY.rotation + 3, 9), /length 1/],
  [
    'a state that no snapshot holds',
    ({ engine }) => engine.geometries.set(engine.geometries.find(1), GEOMETRY.bodyId, 9),
    /snapshot/,
  ],
])('%s is found', (_, damage, message) => {
  const scene = createScene();
  scene.world.hash();
  damage(scene);
  expect(() => checkInvariants(scene.world)).toThrow(message);
  // The first check made the cached hash anew.
  if (!/hash/.test(message.source)) expect(matchers.toHoldInvariants(scene.world).message()).toMatch(message);
});

test('runCommand finds a refusal that changed the world', () => {
  const { world } = createScene();
  world.setGravity = () => world.getBody(1).setMass(-world.random.next());
  expect(() => runCommand(world, { op: 'setGravity' })).toThrow(/setGravity was refused, but changed the world/);
});

test('anything else is refused', () => {
  expect(() => checkInvariants({})).toThrow('world must be a World or a Simulation, but is an object.');
});
