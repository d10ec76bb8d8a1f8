import { diff, SIMULATION_REVISION, World } from 'cairn-physics';
import { describe, expect, test } from 'vitest';
import { decodeSnapshot, encodeSnapshot } from '../../src/state/snapshot.js';
import { expectNear, expectRefusal } from '../support/expectations.js';
import { run } from '../support/scenes.js';
import { addBed, addCube, addScatter, createSpace, createYard, motionOf } from '../support/worlds.js';

function createBusyWorld(options = {}) {
  const world = new World({ checked: true, mergeSplit: true, ...options });
  addScatter(world);
  return world;
}

function rewrite(bytes: Uint8Array, change: (snapshot) => object) {
  const snapshot = decodeSnapshot(bytes);
  return encodeSnapshot({ ...snapshot, ...change(snapshot) });
}

const asOtherRevision = (bytes: Uint8Array) => rewrite(bytes, () => ({ revision: SIMULATION_REVISION + 1 }));

test('checkpoints go back and forth, are reused, and mix with snapshots', () => {
  const world = createBusyWorld();
  const [hashes, marks, snapshots] = [[], [], []];
  run(world, 100, (tick) => {
    if (tick === 50) addCube(world, [0, 9, 0]);
    hashes.push(world.hash());
    marks.push(world.checkpoint());
    snapshots.push(world.snapshot());
  });
  let spare = world.checkpoint();
  for (const [turn, tick] of [90, 3, 70, 40, 95, 0, 55, 51].entries()) {
    world.restore(turn % 3 === 2 ? snapshots[tick] : marks[tick]);
    spare = world.checkpoint(spare);
    expect([spare.tick, world.tick, world.hash()]).toEqual([tick, tick, hashes[tick]]);
    world.restore(marks[99 - tick]);
    world.restore(spare);
    run(world, 3);
    expect(diff(world.snapshot(), snapshots[tick + 3])).toEqual([]);
  }
});

test('a snapshot brings its options, events, pending forces and generator', () => {
  const world = createBusyWorld({ tickRate: 30, gravity: [0, -3, 0], seed: 'x' });
  world.step();
  world.bodies()[5].applyForce([100, 0, 0]);
  const copy = World.fromSnapshot(world.snapshot());
  expect(world.events).not.toEqual([]);
  const summary = (each) => [each.tickRate, each.gravity, each.events, each.random.next(), run(each, 9), each.hash()];
  expect(summary(copy)).toEqual(summary(world));
});

test('reading changes nothing, and neither does checked mode', () => {
  const [quiet, watched] = [createBusyWorld({ checked: false }), createBusyWorld()];
  const readAll = (handle) => Object.getOwnPropertyNames(Object.getPrototypeOf(handle)).map((name) => handle[name]);
  run(quiet, 120);
  run(watched, 120, () => {
    const bodies = watched.bodies();
    for (const body of bodies) [readAll(body), body.geometries.map(readAll), watched.mergeSplit.groupOf(body)];
    watched.readPoses([2, 5], new Float32Array(14), 0.5);
    [readAll(watched), watched.hash(), watched.snapshot(), watched.checkpoint()];
  });
  expect(watched.hash()).toMatch(/^[0-9a-f]{16}$/);
  expect(watched.hash()).toBe(quiet.hash());
});

test('a diff names each field, in ordinary units, with what users see first', () => {
  const world = createSpace();
  const body = addCube(world, [0, 0, 0]);
  const before = world.snapshot();
  expect(diff(before, before)).toEqual([]);
  body.setVelocity([0, 1.5, 0]);
  world.mergeSplit.setEnabled(true);
  expect(diff(before, world.snapshot())).toEqual([
    { path: 'bodies[1].velocity.y', a: 0, b: 1.5 },
    { path: 'mergeSplit.isEnabled', a: 0, b: 1 },
  ]);
  world.removeBody(body);
  expect(diff(before, world.snapshot())).toContainEqual({ path: 'bodies[1]', a: 'present', b: undefined });
});

test('bytes that were cut, changed or never a snapshot are refused', () => {
  const world = createBusyWorld();
  const bytes = world.snapshot();
  world.step();
  const refuse = (source, code, message) => expectRefusal(world, () => world.restore(source), code, message);
  for (let at = 9; at < bytes.length; at += 397) {
    refuse(bytes.subarray(0, at), 'invalid-snapshot', /cut short/);
    refuse(bytes.with(at, bytes[at] ^ 4), 'invalid-snapshot', /checksum/);
  }
  refuse(new Uint8Array(0), 'invalid-snapshot', /does not start/);
  refuse(bytes.with(8, 99), 'unsupported-version', /version 99/);
  refuse('text', 'invalid-argument', /"text"/);
  refuse(new World().checkpoint(), 'wrong-world', /another world/);
  const without = (name) => rewrite(bytes, ({ tables }) => ({ tables: tables.filter((table) => table.name !== name) }));
  for (const name of ['world', 'bodies', 'geometries', 'mergeSplit']) refuse(without(name), 'invalid-snapshot', /read/);
  const renamed = rewrite(bytes, ({ tables }) => ({ tables: [...tables, { ...tables[0], name: 'ropes' }] }));
  refuse(renamed, 'unsupported-version', /"ropes", which needs a later release/);
});

describe('a snapshot of another simulation revision', () => {
  test('opens with every body where it was, and merges again', () => {
    const { world } = createYard();
    addBed(world, { position: [0, 5, 0], velocity: [1, 0, 0] });
    const cubes = [addCube(world, [0, 0.5, 0]), addCube(world, [0, 6, 0], { velocity: [1, 0, 0] })];
    run(world, 60);
    const [bytes, before] = [world.snapshot(), cubes.map((body) => motionOf(body))];
    expect(cubes.map((body) => body.isMerged)).toEqual([true, true]);
    expect(diff(bytes, asOtherRevision(bytes)).map(({ path }) => path)).toEqual(['revision']);
    world.restore(asOtherRevision(bytes));
    expect(cubes.map((body) => motionOf(body))).toEqual(before);
    expect(cubes.map((body) => body.isMerged)).toEqual([false, false]);
    run(world, 60);
    expect(cubes.map((body) => body.isMerged)).toEqual([true, true]);
    expectNear(cubes[1].position, [2, 6, 0], 0.005);
  });

  test.each(['static', 'kinematic', 'dynamic'])('keeps the welds of a %s parent, and their motion', (type) => {
    const world = createSpace();
    const bodies = [addCube(world, [0, 0, 0], { type }), addCube(world, [3, 0, 0]), addCube(world, [3, 3, 0])];
    world.mergeSplit.merge(bodies[1], bodies[0]);
    world.mergeSplit.merge(bodies[2], bodies[1]);
    if (type !== 'static') bodies[0].setAngularVelocity([0, 1, 1]);
    run(world, 10);
    const copy = World.fromSnapshot(asOtherRevision(world.snapshot()), { checked: true });
    for (const each of [world, copy]) run(each, 10);
    expect(copy.bodies().map((body) => body.isMerged)).toEqual([false, true, true]);
    for (const body of bodies) expectNear(copy.getBody(body.id).position, body.position, 1e-5);
  });
});
