// @module-tag slow
// An edit of one part disturbs, and costs, that part.
import { World } from 'cairn-physics';
import fc from 'fast-check';
import { describe, expect, test, vi } from 'vitest';
import { Table } from '../../src/state/table.js';
import { readCommand } from '../../src/world/commands.js';
import { hostOf } from '../../src/world/host.js';
import { World as SourceWorld } from '../../src/world/world.js';
import { expectNear, expectRefusal, expectWithin } from '../support/expectations.js';
import { ball, cube, run } from '../support/scenes.js';
import { addCube, idsOf, ofType, slab } from '../support/worlds.js';

const placeOf = (index: number, y: number) => [3 * (index % 20), y, 3 * Math.floor(index / 20)];

/** A floor of tiles that lie apart, with a crate of side 1 merged on each. */
function createTiles(type, count = 4, options = {}, Kind = World) {
  const world = new Kind({ checked: true, mergeSplit: true, ...options });
  const geometries = Array.from({ length: count }, (_, index) => ({
    shape: slab(1, 0.25, 1),
    position: placeOf(index, -0.25),
  }));
  const floor = world.createBody({ type, geometries });
  const crates = geometries.map((_, index) => addCube(world, placeOf(index, 0.5)));
  run(world, 45);
  expect(world.mergeSplit.groupOf(floor).children).toHaveLength(count);
  return { world, floor, crates, tiles: floor.geometries, freed: () => crates.filter((crate) => !crate.isMerged) };
}

describe.each(['static', 'kinematic'])('on a %s floor of tiles', (type) => {
  test('edits that no crate can feel free none', () => {
    const { world, floor, tiles, freed } = createTiles(type);
    const far = floor.addGeometry({ shape: cube(), position: [130, 0, 0] });
    far.setFriction(0.1);
    far.setMask(2);
    far.setSensor(true);
    floor.removeGeometry(far);
    tiles[0].setDensity(5);
    floor.setMass(7);
    floor.setCenterOfMass([1, 2, 3]);
    floor.setLinearDamping(1);
    floor.setGravityScale(2);
    world.step();
    expect([freed(), world.events]).toEqual([[], []]);
  });

  test.each([
    ['is removed', (floor, tile) => floor.removeGeometry(tile)],
    ['meets nothing', (_, tile) => tile.setMask(0)],
    ['becomes a sensor', (_, tile) => tile.setSensor(true)],
  ])('a crate falls freely, and alone, when its tile %s', (_, edit) => {
    const { world, floor, crates, tiles, freed } = createTiles(type);
    edit(floor, tiles[1]);
    run(world, 30);
    expect(idsOf(freed())).toEqual([crates[1].id]);
    expectNear(crates[1].velocity, [0, -9.81 / 2, 0], 0.001);
  });

  test('a crate slides, alone, when its tile loses its friction', () => {
    const { world, crates, tiles, freed } = createTiles(type, 4, { gravity: [0, -9.81, 1] });
    tiles[2].setFriction(0);
    run(world, 30);
    expect(idsOf(freed())).toEqual([crates[2].id]);
    expectWithin(crates[2].velocity.z, 0.5, 0.02);
  });

  test.each([
    ['is added', (floor, part) => floor.addGeometry(part)],
    ['is unmasked', (floor, part) => floor.addGeometry({ ...part, mask: 0 }).setMask(1)],
  ])('a part that %s inside a crate lifts that crate out', (_, edit) => {
    const { world, floor, crates, freed } = createTiles(type);
    edit(floor, { shape: slab(0.75, 0.1, 0.75), position: placeOf(3, 0) });
    expect(idsOf(freed())).toEqual([crates[3].id]);
    run(world, 60);
    expectNear(crates[3].position, placeOf(3, 0.6), 0.01);
  });

  test('a sensor that is added around a crate reports it', () => {
    const { world, floor, crates } = createTiles(type);
    floor.addGeometry({ shape: ball(0.8), position: placeOf(1, 1), sensor: true });
    world.step();
    expect(ofType(world.events, 'sensorEnter').map(({ visitor }) => visitor)).toEqual([crates[1].id]);
  });

  test('a sleeper that never merged falls when its tile goes', () => {
    const { world, floor, crates, tiles } = createTiles(type);
    for (const crate of crates) crate.setMerge('never');
    run(world, 90);
    floor.removeGeometry(tiles[0]);
    expect(crates.map((crate) => crate.isSleeping)).toEqual([false, true, true, true]);
    run(world, 30);
    expectNear(crates[0].velocity, [0, -9.81 / 2, 0], 0.001);
  });

  test('ten times the tiles make no call read or write three times the rows', () => {
    const workOf = (count: number) => {
      const { world, floor, crates, tiles } = createTiles(type, count, { checked: false }, SourceWorld);
      const calls = [
        (index) => world.mergeSplit.groupOf(crates[index]).parent,
        (index) => floor.addGeometry({ shape: cube(), position: placeOf(index, 9) }),
        (index) => tiles[index].setFriction(1),
        (index) => tiles[index].setCategory(3),
        (index) => tiles[index].setDensity(3),
        (index) => world.removeJoint(world.createJoint({ type: 'lock', bodyA: crates[index], bodyB: floor })),
        (index) => floor.removeGeometry(tiles[count - 1 - index]),
        (index) => world.removeBody(crates[10 + index]),
      ];
      return calls.map((call) => {
        const spies = (['touch', 'get', 'link', 'attachment', 'compare'] as const).map((name) =>
          vi.spyOn(Table.prototype, name),
        );
        for (let index = 0; index < 10; index++) call(index);
        const work = spies.reduce((sum, spy) => sum + spy.mock.calls.length, 0);
        vi.restoreAllMocks();
        return work;
      });
    };
    const [few, many] = [workOf(30), workOf(300)];
    for (const [call, work] of many.entries()) expect(work, `call ${call}`).toBeLessThanOrEqual(3 * few[call]);
  });
});

test('a dynamic parent keeps the cargo that an edited part does not touch', () => {
  const world = new World({ checked: true, mergeSplit: true, gravity: [0, 0, 0] });
  const geometries = [0, 1].map((index) => ({ shape: slab(1, 0.25, 1), position: placeOf(index, -0.25) }));
  const raft = world.createBody({ geometries, velocity: [1, 0, 0] });
  const crates = [0, 1].map((index) => addCube(world, placeOf(index, 0.5), { velocity: [1, 0, 0] }));
  run(world, 45);
  expect(crates.map((crate) => crate.isMerged)).toEqual([true, true]);
  raft.geometries[1].setFriction(0);
  expect(crates.map((crate) => crate.isMerged)).toEqual([true, false]);
});

test('a kinematic body with a weld cannot grow past the limit of a group that moves', () => {
  const { world, floor, crates } = createTiles('kinematic');
  world.mergeSplit.merge(crates[0], floor);
  floor.addGeometry({ shape: cube(), position: [150, 0, 0] });
  const grow = () => floor.addGeometry({ shape: cube(), position: [-60, 0, 0] });
  expectRefusal(world, grow, 'out-of-range', /at most 200 m/);
});

test('the spin of a kinematic body is capped by its farthest part, as parts come and go', () => {
  const edits = fc.array(fc.oneof(fc.integer({ min: 2, max: 90 }), fc.record({ remove: fc.nat() })), {
    size: 'medium',
  });
  fc.assert(
    fc.property(edits, (list) => {
      const world = new World({ checked: true });
      const body = world.createBody({ type: 'kinematic', geometries: [{ shape: ball(1), position: [0, 0, 1] }] });
      for (const edit of list) {
        const parts = body.geometries;
        if (typeof edit === 'number') body.addGeometry({ shape: ball(1), position: [0, 0, edit] });
        else if (parts.length > 1) body.removeGeometry(parts[edit.remove % parts.length]);
        body.setAngularVelocity([0, 1000, 0]);
        const rim = Math.max(...body.geometries.map(({ position }) => position.z + 1));
        expectWithin(body.angularVelocity.y * rim, 400, 1e-5);
      }
    }),
    { seed: 1, numRuns: 20 },
  );
});

test.each(['static', 'kinematic', 'dynamic'])(
  'the group of a %s parent tells of the moment it was asked for, however late it is read',
  (type) => {
    const action = fc.constantFrom('ask', 'ask', 'weld', 'weld', 'split', 'remove', 'weigh', 'move', 'step', 'restore');
    const plain = ({ parent, children, ...sums }) => ({ parent: parent.id, children: idsOf(children), ...sums });
    let readCount = 0;
    fc.assert(
      fc.property(fc.array(fc.tuple(action, fc.nat(5)), { minLength: 30, maxLength: 60 }), (actions) => {
        // One world's groups are read at once, and the other's at the end.
        const [early, late] = [plain, (group) => group].map((read) => {
          const world = new World({ gravity: [0, 0, 0] });
          const parent = world.createBody({ type, shape: cube(), velocity: [type === 'static' ? 0 : 1, 0, 0] });
          const ids = Array.from({ length: 6 }, (_, index) => addCube(world, [2 + 2 * index, index, 0]).id);
          for (const id of ids.slice(0, 3)) world.mergeSplit.merge(world.getBody(id), parent);
          const start = world.checkpoint();
          return actions.flatMap(([name, index], time) => {
            const body = world.getBody(ids[index]);
            if (name === 'weld' && body) world.mergeSplit.merge(body, parent);
            if (name === 'split' && body) world.mergeSplit.split(body);
            if (name === 'remove' && body) world.removeBody(body);
            if (name === 'weigh') body?.setMass(1 + time);
            if (name === 'move') parent.setPosition([0, 0, index]);
            if (name === 'step') world.step();
            if (name === 'restore') world.restore(start);
            const group = name === 'ask' && world.mergeSplit.groupOf(parent);
            return group ? [read(group)] : [];
          });
        });
        expect(late.map(plain)).toEqual(early);
        readCount += early.length;
      }),
      { seed: 1, numRuns: 15 },
    );
    expect(readCount).toBeGreaterThan(50);
  },
);

test.each([
  { mass: 5 },
  { centerOfMass: [0.1, 0, 0] },
  { linearDamping: 1 },
  { angularDamping: 1 },
  { gravityScale: 2 },
  { lockRotation: [true, false, false] },
  { part: { density: 10 } },
  { part: { position: [1, 0, 0] } },
  { part: { rotation: [1, 2, 3, 4] } },
])('a body with %j takes nothing from the last one of its shape', ({ part, ...options }) => {
  const world = new World();
  const shape = slab(0.5, 0.25, 1);
  for (const [index, isPlain] of [true, false, false, true].entries()) {
    const given = isPlain ? { shape } : { geometries: [{ shape, ...part }], ...options };
    world.createBody({ ...given, position: [9 * index, 0, 0], angularVelocity: [1, 2, 3] });
  }
  // A snapshot's reader works out every body's inertia afresh.
  const twin = World.fromSnapshot(world.snapshot());
  for (const each of [world, twin]) run(each, 5);
  expect(world.hash()).toBe(twin.hash());
  const sums = world.bodies().map(({ mass, centerOfMass }, index) => [mass, centerOfMass.x - 9 * index]);
  expectWithin(sums[3][0], 1000, 1e-6);
  expectWithin(sums[2][0], options.mass ?? part?.density ?? 1000, 1e-6);
});

test('queries see a body from the moment that it is made, and so do those of a snapshot', () => {
  const world = new World({ checked: true });
  const heightAt = (each, x) => each.castRay({ origin: [x, 9, 0], direction: [0, -1, 0] })?.point.y;
  for (const [x, type] of ['dynamic', 'kinematic', 'static'].entries()) {
    expect(heightAt(world, 3 * x)).toBeUndefined();
    addCube(world, [3 * x, x, 0], { type });
    expect([heightAt(world, 3 * x), heightAt(World.fromSnapshot(world.snapshot()), 3 * x)]).toEqual([x + 0.5, x + 0.5]);
  }
});

test("a handle's calls are logged as commands that read again unchanged, and do the same", () => {
  const [world, twin] = [new SourceWorld(), new SourceWorld()];
  const log = [];
  hostOf(world).observers.add({ command: (command) => log.push(command), stepped() {}, restored() {} });
  const [first, second] = [addCube(world, [0, 0, 0]), addCube(world, [3, 0, 0])];
  const joint = world.createJoint({ type: 'hinge', bodyA: first, bodyB: second, axis: [1, 0, 0] });
  first.setVelocity({ x: 0.1, y: -0, z: 1 / 3 });
  first.applyImpulse(new Float32Array([1e-3, 7.7, 0]), [0.1, 0.2, 0.3]);
  second.applyTorque([0.1, 1e9, 0]);
  second.geometries[0].setFriction(0.3);
  joint.setMotor({ speed: 0.1, maxTorque: 0.7 });
  joint.setLimits(null);
  expect(log).toHaveLength(9);
  expect(JSON.stringify(log.map(readCommand))).toBe(JSON.stringify(log));
  for (const command of log) hostOf(twin).run(command);
  expect(twin.hash()).toBe(world.hash());
});

test('a dynamic body has the mass and centre of its parts, whatever was added, removed or weighed before', () => {
  const edits = fc.array(fc.tuple(fc.constantFrom('add', 'add', 'remove', 'weigh'), fc.nat(1), fc.nat(20)), {
    minLength: 20,
  });
  fc.assert(
    fc.property(edits, (list) => {
      const world = new World({ checked: true });
      const bodies = [0, 50].map((y) => addCube(world, [0, y, 0]));
      for (const [edit, which, index] of list) {
        const body = bodies[which];
        const part = body.geometries[index % body.geometries.length];
        if (edit === 'add') body.addGeometry({ shape: cube(), position: [index, 0, 0] });
        else if (edit === 'weigh') part.setDensity(100 + index);
        else if (body.geometries.length > 1) body.removeGeometry(part);
        const sumOf = (term) => body.geometries.reduce((sum, each) => sum + each.density * term(each.position.x), 0);
        const mass = sumOf(() => 1);
        const center = sumOf((x) => x) / mass;
        expectWithin(body.mass, mass, 1e-9);
        expect(body.centerOfMass.x).toBeCloseTo(center, 5);
        expectWithin(
          body.inertia[4],
          sumOf((x) => 1 / 6 + (x - center) ** 2),
          1e-6,
        );
      }
    }),
    { seed: 1, numRuns: 10 },
  );
});

describe('a speck at the top spin keeps within the caps when its centre of mass moves 199 m by', () => {
  const [SPIN, FAR] = [
    [0, 5700, 5700],
    [199, 0, 0],
  ];
  const addSpeck = (world, options) => world.createBody({ shape: ball(0.001), angularVelocity: SPIN, ...options });
  const addAnvil = (world, position) => world.createBody({ shape: ball(0.001), mass: 1e6, position });
  const edits = {
    setCenterOfMass: (_, speck) => speck.setCenterOfMass(FAR),
    addGeometry: (_, speck) => speck.addGeometry({ shape: ball(0.1), position: FAR }),
    'a weld': (world, speck) => world.mergeSplit.merge(addAnvil(world, FAR), speck),
    'a spin that is set on a weld': (world, speck) => {
      world.mergeSplit.merge(speck, addAnvil(world, FAR));
      speck.setAngularVelocity(SPIN);
    },
    'a weld that is let go': (world, speck) => {
      const anvil = addAnvil(world, [0, 0, 0]);
      speck.setCenterOfMass(FAR);
      world.mergeSplit.merge(speck, anvil);
      anvil.setAngularVelocity(SPIN);
      world.mergeSplit.split(speck);
    },
  };
  test.each(Object.keys(edits))('%s', (name) => {
    const world = new World({ checked: true, gravity: [0, 0, 0] });
    const speck = addSpeck(world, { density: 1e5 });
    edits[name](world, speck);
    world.step();
    const { x, y, z } = speck.angularVelocity;
    expect(Math.hypot(x, y, z) * 198.9).toBeLessThan(400);
    expect(Math.hypot(...Object.values(speck.velocity))).toBeLessThan(800.01);
  });
});
