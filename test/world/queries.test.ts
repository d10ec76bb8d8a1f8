import { defineGame, Simulation, World } from 'cairn-physics';
import { describe, expect, it } from 'vitest';
import { addFloor, ball, cube, inEachMode, run } from '../support/scenes.js';

const DOWN = [0, -1, 0];
const EAST = [1, 0, 0];
const idsOf = (results) => results.map(({ body }) => body.id);

/** Every kind of query must find a body of about this half size where its getter says that it is. */
function expectFound(world, body, half) {
  const { x, y, z } = body.position;
  const ignore = world.bodies().filter((other) => other !== body);
  const position = [x, y + 5, z];
  const probe = ball(half / 4);
  expect(world.castRay({ origin: position, direction: DOWN, ignore })?.body).toBe(body);
  expect(idsOf(world.castRayAll({ origin: position, direction: DOWN, ignore }))).toEqual([body.id]);
  expect(world.castShape({ shape: probe, position, direction: DOWN, ignore })?.body).toBe(body);
  expect(idsOf(world.overlapPoint({ point: [x, y, z], ignore }))).toEqual([body.id]);
  expect(idsOf(world.overlapShape({ shape: probe, position: [x, y, z], ignore }))).toEqual([body.id]);
}

describe('a ray', () => {
  it('gives the nearest hit in full', () => {
    const world = new World({ checked: true });
    addFloor(world);
    const crate = world.createBody({ shape: cube(), position: [1, 2, 3] });
    expect(world.castRay({ origin: [1.25, 10, 3], direction: [0, -7, 0], maxDistance: 20 })).toEqual({
      body: crate,
      geometry: crate.geometries[0],
      distance: 7.5,
      point: { x: 1.25, y: 2.5, z: 3 },
      normal: { x: 0, y: 1, z: 0 },
    });
  });

  it('skips what it starts inside, but hits a surface that it starts on and enters', () => {
    const world = new World({ checked: true });
    const floor = addFloor(world);
    world.createBody({ shape: cube(), position: [0, 2, 0] });
    expect(world.castRay({ origin: [0, 2, 0], direction: DOWN })).toMatchObject({
      body: { id: floor.id },
      distance: 2,
    });
    expect(world.castRay({ origin: [5, 0, 0], direction: DOWN, maxDistance: 0 }).distance).toBe(0);
    expect(world.castRay({ origin: [5, 0, 0], direction: [0, 1, 0] })).toBeNull();
  });

  it('crosses the whole world to a 1 cm ball', () => {
    const world = new World({ checked: true });
    world.createBody({ shape: ball(0.005), position: [7e6, 3e6, -5e6] });
    const hit = world.castRay({ origin: [-7e6, -4e6, 6e6], direction: [14, 7, -11], maxDistance: 1e300 });
    expect(hit.distance).toBeCloseTo(Math.hypot(14e6, 7e6, 11e6) - 0.005, 4);
  });

  it('gives all hits by distance, and equals by id', () => {
    const world = new World({ checked: true });
    const bodies = [6, 2, 4, 2, 8, 2].map((x) => world.createBody({ shape: cube(), position: [x, 0, 0] }));
    bodies[1].setPosition([50, 50, 0]);
    bodies[1].setPosition([2, 0, 0]);
    const ray = { origin: [0, 0, 0], direction: EAST, maxDistance: 7 };
    expect(idsOf(world.castRayAll(ray))).toEqual([1, 3, 5, 2, 0].map((index) => bodies[index].id));
    expect(world.castRay(ray).body).toBe(bodies[1]);
    expect(idsOf(world.overlapPoint({ point: [2, 0, 0] }))).toEqual([1, 3, 5].map((index) => bodies[index].id));
  });
});

describe('a moving shape that starts in touch', () => {
  it('hits only if it moves deeper', () => {
    const world = new World({ checked: true });
    addFloor(world);
    for (const position of [
      [0, 0.5, 0],
      [0, 0.4, 0],
    ]) {
      const cast = (direction) => world.castShape({ shape: cube(), position, direction });
      expect([cast(DOWN)?.distance, cast(EAST), cast([0, 1, 0])]).toEqual([0, null, null]);
    }
  });
});

describe('filters', () => {
  const world = new World({ checked: true });
  const [sensor, first, second] = [{ sensor: true }, { category: 2 }, { category: 2 ** 31 }].map((options) =>
    world.createBody({ type: 'static', shape: cube(), ...options }),
  );
  const queries = {
    castRayAll: { origin: [0, 5, 0], direction: DOWN },
    overlapPoint: { point: [0, 0, 0] },
    overlapShape: { shape: ball(), position: [0, 0, 0] },
    castRay: { origin: [0, 5, 0], direction: DOWN },
    castShape: { shape: ball(), position: [0, 5, 0], direction: DOWN },
  };

  it.each(Object.keys(queries))('work alike in %s', (name) => {
    for (const [filter, bodies] of [
      [{}, [first, second]],
      [{ includeSensors: true }, [sensor, first, second]],
      [{ mask: 1 << 31 }, [second]],
      [{ mask: 1 }, []],
      [{ ignore: first }, [second]],
      [{ ignore: [first, second] }, []],
    ]) {
      const result = world[name]({ ...queries[name], ...filter });
      const ids = bodies.map(({ id }) => id);
      if (Array.isArray(result)) expect(idsOf(result)).toEqual(ids);
      else expect(result?.body.id).toBe(ids[0]);
    }
  });

  it('refuse bad input by name', () => {
    const removed = world.createBody({ shape: ball() });
    world.removeBody(removed);
    const mesh = { type: 'mesh', vertices: [0, 0, 0, 1, 0, 0, 0, 1, 0], indices: [0, 1, 2] };
    for (const [name, change, code, words] of [
      ['castRay', { direction: [0, 0, 0] }, 'invalid-argument', 'direction'],
      ['castRay', { origin: [Number.NaN, 0, 0] }, 'invalid-argument', 'origin.x'],
      ['castRay', { maxDistance: -1 }, 'out-of-range', 'maxDistance'],
      ['castRay', { maxToi: 1 }, 'unknown-option', 'maxToi'],
      ['castRayAll', { ignore: [first, 3] }, 'invalid-argument', 'ignore[1]'],
      ['overlapPoint', { ignore: removed }, 'invalid-handle', 'gone'],
      ['overlapPoint', { ignore: new World().createBody({ shape: ball() }) }, 'wrong-world', 'ignore'],
      ['overlapShape', { shape: mesh }, 'invalid-argument', 'convex'],
      ['castShape', { mask: 0.5 }, 'invalid-argument', 'mask'],
    ]) {
      const error = expect.objectContaining({ code, message: expect.stringContaining(words) });
      expect(() => world[name]({ ...queries[name], ...change })).toThrow(error);
    }
  });
});

inEachMode((createWorld, isMerging) => {
  it('finds a body just after it is made, moved, restored and removed', () => {
    const world = createWorld();
    const crate = world.createBody({ shape: cube(), position: [0, 5, 0] });
    expectFound(world, crate, 0.5);
    const mark = world.checkpoint();
    crate.setPosition([40, 0, 0]);
    expectFound(world, crate, 0.5);
    expect(world.overlapPoint({ point: [0, 5, 0] })).toEqual([]);
    world.restore(mark);
    expectFound(world, crate, 0.5);
    world.removeBody(crate);
    expect(world.overlapPoint({ point: [0, 5, 0] })).toEqual([]);
  });

  it('finds bodies that were struck in the last step, and their cargo', () => {
    const world = createWorld({ gravity: [0, 0, 0] });
    const struck = world.createBody({ shape: ball(0.1) });
    const parent = world.createBody({ shape: ball(0.1), position: [0, 0, 9] });
    const cargo = world.createBody({ shape: ball(0.1), position: [0.25, 0, 9] });
    world.mergeSplit.merge(cargo, parent);
    for (const z of [0, 9])
      world.createBody({ shape: ball(0.1), position: [-0.25, 0, z], velocity: [200, 0, 0], mass: 500 });
    const before = world.checkpoint();
    expectFound(world, struck, 0.1);
    world.step();
    const after = world.checkpoint();
    const all = [struck, parent, cargo];
    for (const body of all) expect(body.position.x).toBeGreaterThan(2);
    for (const source of [undefined, before, after, world.snapshot()]) {
      if (source) world.restore(source);
      for (const body of all) expectFound(world, body, 0.1);
    }
    const place = struck.position;
    world.removeBody(struck);
    expect(world.overlapPoint({ point: place })).toEqual([]);
    world.mergeSplit.split(cargo);
    for (const body of [parent, cargo]) expectFound(world, body, 0.1);
  });

  it('finds cargo on a turning bed, and bodies at rest on the ground', () => {
    const world = createWorld();
    addFloor(world);
    const shape = { type: 'box', halfExtents: [3, 0.1, 3] };
    world.createBody({ type: 'kinematic', shape, position: [0, 1, 0], angularVelocity: [0, 0.3, 0] });
    const cargo = world.createBody({ shape: cube(0.5), position: [2, 1.35, 0] });
    const resting = world.createBody({ shape: cube(0.5), position: [20, 0.25, 0] });
    run(world, 150);
    expect([cargo.isMerged, resting.isMerged, resting.isSleeping]).toEqual([isMerging, isMerging, true]);
    expectFound(world, cargo, 0.25);
    expectFound(world, resting, 0.25);
  });

  it('agrees with a world of the same bodies at every tick of a collapse, and changes nothing', () => {
    const [asked, unasked] = [createWorld(), createWorld()];
    for (const world of [asked, unasked]) {
      addFloor(world);
      for (let index = 0; index < 12; index++) {
        world.createBody({
          shape: index % 3 ? cube(0.3) : ball(0.15),
          position: [(index % 4) * 0.31, 0.15 + (index >> 2) * 0.3, 0],
        });
      }
      world.createBody({ shape: ball(0.3), position: [-30, 1.7, 0.05], velocity: [60, 0, 0], density: 8000 });
    }
    const summary = (world, { x, y, z }) =>
      world
        .castRayAll({ origin: [x - 3, y + 1, z - 0.5], direction: [3, -1, 0.5] })
        .map(({ body, distance }) => [body.id, distance]);
    for (let tick = 0; tick < 45; tick++) {
      asked.step();
      unasked.step();
      const still = new World();
      for (const { geometries, position, rotation } of asked.bodies()) {
        still.createBody({ type: 'static', shape: geometries[0].shape, position, rotation });
      }
      for (const body of asked.bodies()) {
        expect(summary(asked, body.position)).toEqual(summary(still, body.position));
        asked.castShape({ shape: cube(), position: body.position, direction: DOWN });
        void body.contacts;
      }
      asked.debugLines();
      expect(asked.hash()).toBe(unasked.hash());
    }
    expect(asked.getBody(2).position.x).toBeGreaterThan(3);
  });
});

it('serves a simulation from outside its update', () => {
  const game = defineGame({ name: 'floor', setup: (world) => ({ floor: addFloor(world).id }), update() {} });
  expect(new Simulation(game).world.castRay({ origin: [0, 3, 0], direction: DOWN }).distance).toBe(3);
});
