import { expect, test } from 'vitest';
import { expectNear, expectWithin } from '../support/expectations.js';
import { addFloor, ball, cube, inEachMode, run } from '../support/scenes.js';
import { addCube, ofType } from '../support/worlds.js';

const typesOf = (events) => events.map(({ type }) => type).filter((type) => type !== 'merge' && type !== 'split');

inEachMode((createWorld, isMerging) => {
  test('a landing starts one contact, which a removal ends in the next step', () => {
    const world = createWorld();
    addFloor(world);
    const body = world.createBody({ shape: ball(), position: [3, 2.5, 4] });
    const events = run(world, 120);
    const ids = { bodyA: 1, bodyB: body.id, geometryA: 1, geometryB: 2 };
    expect(typesOf(events)).toEqual(['contactStart']);
    expect(events[0]).toMatchObject({ ...ids, normal: { x: 0, y: 1, z: 0 } });
    expectNear(events[0].point, [3, 0, 4], 0.01);
    expectWithin(events[0].speed, Math.sqrt(4 * 9.81), 0.04);
    world.removeBody(body);
    expect(world.events).toEqual([]);
    expect(ofType(run(world, 1), 'contactEnd')).toEqual([{ type: 'contactEnd', ...ids }]);
    expect(run(world, 1)).toEqual([]);
  });

  test('a body that lands in a sensor, rests and is lifted out enters once and exits once', () => {
    const world = createWorld();
    addFloor(world);
    const body = addCube(world, [0, 4, 0]);
    const sensor = world.createBody({ type: 'static', shape: cube(3), sensor: true });
    const events = run(world, 150);
    expect([body.isSleeping, body.isMerged]).toEqual([true, isMerging]);
    body.setPosition([0, 30, 0]);
    events.push(...run(world, 5));
    expect(typesOf(events).toSorted()).toEqual(['contactEnd', 'contactStart', 'sensorEnter', 'sensorExit']);
    expect(events[0]).toMatchObject({ type: 'sensorEnter', sensor: sensor.id, visitor: body.id });
  });

  test('a sensor sees a body in a world in which nothing has ever moved', () => {
    const world = createWorld();
    const crate = addCube(world, [0, 0.5, 0]);
    world.mergeSplit.merge(crate, addFloor(world));
    world.createBody({ type: 'static', shape: cube(), sensor: true, position: [0, 1.2, 0] });
    expect(ofType(run(world, 1), 'sensorEnter')).toHaveLength(1);
  });

  test('a moving sensor sees a resting body, and leaves it at rest', () => {
    const world = createWorld();
    addFloor(world, { category: 2 });
    const body = addCube(world, [0, 0.5, 0]);
    run(world, 60);
    addCube(world, [-3, 0.5, 0], { type: 'kinematic', sensor: true, mask: 1, velocity: [6, 0, 0] });
    expect(run(world, 60).map(({ type }) => type)).toEqual(['sensorEnter', 'sensorExit']);
    expect([body.isSleeping, body.isMerged]).toEqual([true, isMerging]);
  });

  test("a pair collides only when each one's category is in the other's mask", () => {
    const world = createWorld();
    addFloor(world, { category: 0x8000_0000, mask: 0b11 });
    const filters = [{}, { category: 4 }, { mask: 0x7fff_ffff }, { category: 6, mask: 1 << 31 }];
    const cubes = filters.map((filter, index) => addCube(world, [2 * index, 0.5, 0], filter));
    run(world, 30);
    expect(cubes.map((body) => body.position.y > 0)).toEqual([true, false, false, true]);
  });

  test.each([
    ['setMask', 0, 1],
    ['setCategory', 0, 1],
    ['setSensor', true, false],
  ])('%s on the floor drops what rests on it, and holds again when set back', (setter, open, closed) => {
    const world = createWorld();
    const [floor] = addFloor(world).geometries;
    const body = addCube(world, [0, 0.5, 0]);
    run(world, 60);
    floor[setter](open);
    expect(typesOf(run(world, 12))[0]).toBe('contactEnd');
    expectWithin(body.velocity.y, -9.81 * 0.2, 0.01);
    floor[setter](closed);
    run(world, 90);
    expectNear(body.position.y, 0.5, 0.01);
  });
});
