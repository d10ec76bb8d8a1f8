// A checked world runs the TypeScript, and a busy unchecked one the WebAssembly that was compiled from it.
import { World } from 'cairn-physics';
import { arbitraries, buildWorld, runCommand } from 'cairn-physics/testing';
import fc from 'fast-check';
import { describe, expect, test, vi } from 'vitest';
import { addFloor, ball, cube, run } from '../support/scenes.js';
import { addBed, addCube, addScatter, slab } from '../support/worlds.js';
import { refuseGrowth, watchKernels } from './support.js';

const watch = watchKernels();

const HILLS = {
  type: 'heightfield',
  rows: 9,
  columns: 9,
  cellSize: 2,
  heights: Array.from({ length: 81 }, (_, index) => ((index * 7) % 5) / 4),
};
const RAMP = { type: 'mesh', vertices: [-6, 0, -6, -6, 0, 6, 6, 2, 6, 6, 2, -6], indices: [0, 1, 2, 0, 2, 3] };

function twinsOf(make) {
  return [make({ checked: false }), make({ checked: true })];
}

function expectSameSteps(twins, ticks: number) {
  for (let tick = 0; tick < ticks; tick++) {
    for (const world of twins) world.step();
    expect(twins[0].hash()).toBe(twins[1].hash());
  }
}

function createScatter(options) {
  const world = new World(options);
  addScatter(world, [0, 0, 0], 16);
  return world;
}

function addPile(world, count: number) {
  for (let index = 0; index < count; index++)
    world.createBody({ shape: cube(), position: [(index % 10) - 20, 0.45, Math.floor(index / 10)] });
}

test('the kernel gives the bits of the TypeScript, for any bodies, joints and calls', { tags: ['slow'] }, () => {
  const crowd = fc.array(arbitraries.body(), { minLength: 16, maxLength: 20 });
  const ground = fc.constantFrom(HILLS, RAMP, cube(3));
  const seen = new Set();
  const property = fc.property(
    arbitraries.world(),
    crowd,
    ground,
    arbitraries.commands(),
    (plan, more, shape, commands) => {
      const bodies = [...plan.bodies, { type: 'static', shape }, ...more];
      const twins = twinsOf((mode) => buildWorld({ options: { ...plan.options, ...mode }, bodies }));
      expectSameSteps(twins, 4);
      for (const command of commands) {
        const [outcome, expected] = twins.map((world) => runCommand(world, command));
        expect(outcome).toEqual(expected);
        if (!outcome.refusal) seen.add(command.op);
        expectSameSteps(twins, 1);
      }
      expect(twins[0].snapshot()).toEqual(twins[1].snapshot());
    },
  );
  fc.assert(property, { numRuns: Number(process.env.KERNEL_RUNS ?? 16) });
  expect(watch.made).toBeGreaterThanOrEqual(12);
  expect([...seen]).toEqual(expect.arrayContaining(['createJoint', 'removeBody', 'restore', 'applyForce', 'merge']));
});

describe('the search for slipping cargo', () => {
  /** Lets the cargo merge into a bed, drives off ever harder, and gives the number of bodies that were split off. */
  function driveOff(addCargo) {
    const twins = twinsOf((mode) => new World({ mergeSplit: true, ...mode }));
    const beds = twins.map((world) => addBed(world));
    const [cargo] = twins.map(addCargo);
    expectSameSteps(twins, 120);
    expect(cargo.filter((body) => !body.isMerged)).toEqual([]);
    const freed = new Set();
    for (let tick = 1; tick <= 60; tick++) {
      for (const bed of beds) bed.setVelocity([tick ** 2 / 1000, 0, 0]);
      expectSameSteps(twins, 1);
      for (const body of cargo) if (!body.isMerged) freed.add(body);
    }
    expect(twins[0].snapshot()).toEqual(twins[1].snapshot());
    return freed.size;
  }

  function addTowers(world) {
    const heights = [1, 2, 3, 4, 5, 6];
    return heights.flatMap((height) =>
      heights.slice(0, height).map((storey) => addCube(world, [height, storey - 0.5, 0])),
    );
  }

  test('frees the same bodies in the kernel', () => {
    expect(driveOff(addTowers)).toBeGreaterThan(10);
    expect(watch.searches).toBeGreaterThan(10);
  });

  test('does so for a pallet that bears 30 crates', () => {
    const addPallet = (world) => [
      ...addTowers(world),
      world.createBody({ shape: slab(4, 0.25, 3.5), position: [-6, 0.25, 0] }),
      ...Array.from({ length: 30 }, (_, index) =>
        addCube(world, [1.25 * (index % 6) - 9, 1, 1.25 * Math.floor(index / 6) - 2.5]),
      ),
    ];
    expect(driveOff(addPallet)).toBeGreaterThan(40);
  });
});

test('a row that a rollback gives another shape is not taken for the old one', () => {
  const twins = twinsOf(createScatter);
  expectSameSteps(twins, 5);
  const saved = twins.map((world) => world.checkpoint());
  const drop = (shape) => twins.map((world) => world.createBody({ shape, position: [-5, 1, 0] }));
  drop(cube(1.5));
  expectSameSteps(twins, 5);
  const withCube = twins.map((world) => world.checkpoint());
  twins.forEach((world, index) => void world.restore(saved[index]));
  const [small] = drop(ball(0.125));
  expectSameSteps(twins, 60);
  expect(small.position.y).toBeCloseTo(0.125, 2);
  twins.forEach((world, index) => void world.restore(withCube[index]));
  expectSameSteps(twins, 30);
  expect(twins[0].bodies().at(-1).position.y).toBeCloseTo(0.75, 2);
  expect(watch.made).toBe(1);
});

test('a world keeps its state as its kernel grows', () => {
  const twins = twinsOf(createScatter);
  expectSameSteps(twins, 1);
  const firstSize = watch.memories[0].buffer.byteLength;
  for (let index = 0; index < 300; index++) {
    const position = [(index % 10) - 20, 0.45, Math.floor(index / 10)];
    for (const world of twins) world.createBody({ shape: cube(), position });
    if (index % 60 === 0) expectSameSteps(twins, 1);
  }
  expectSameSteps(twins, 2);
  expect(watch.memories[0].buffer.byteLength).toBeGreaterThan(2 * firstSize);
});

test('terrain that comes and goes does not pile up in a kernel', { tags: ['slow'] }, () => {
  const twins = twinsOf(createScatter);
  const [side, tiles] = [512, 12];
  for (let tile = 1; tile <= tiles; tile++) {
    const heights = new Float64Array(side * side).fill(tile / 64);
    const shape = { type: 'heightfield', rows: side, columns: side, cellSize: 1, heights };
    const grounds = twins.map((world) => world.createBody({ type: 'static', shape }));
    expectSameSteps(twins, 1);
    twins.forEach((world, index) => void world.removeBody(grounds[index]));
  }
  expect(watch.made).toBe(1);
  expect(watch.advances).toBeGreaterThanOrEqual(tiles);
  expect(watch.memories.at(-1).buffer.byteLength).toBeLessThan((tiles * side * side * 8) / 2);
});

test('hulls that come and go use the same memory again, across rollbacks too', { tags: ['slow'] }, () => {
  const twins = twinsOf(createScatter);
  const dropHull = (world) => {
    const points = Array.from(
      { length: 3 * 200 },
      (_, index) => (index % 3 === 1 ? 0.2 : 2) * (world.random.next() - 0.5),
    );
    return world.createBody({ shape: { type: 'hull', points }, position: [-5, 0.1, 0] });
  };
  const sizes = [];
  for (let round = 0; round < 400; round++) {
    const hulls = twins.map(dropHull);
    const saved = twins.map((world) => world.checkpoint());
    expectSameSteps(twins, 1);
    if (round % 7 === 0) twins.forEach((world, index) => void world.restore(saved[index]));
    twins.forEach((world, index) => void world.removeBody(hulls[index]));
    sizes.push(watch.memories[0].buffer.byteLength);
  }
  expect(watch.made).toBe(1);
  expect(sizes.at(-1)).toBe(sizes[200]);
});

test('a large shape is copied in as it is added, and not in the step that first meets it', () => {
  const world = new World();
  const heights = new Float64Array(512 * 512);
  world.createBody({ type: 'static', shape: { type: 'heightfield', rows: 512, columns: 512, cellSize: 1, heights } });
  const size = watch.memories[0].buffer.byteLength;
  expect(size).toBeGreaterThan(heights.byteLength);
  const body = world.createBody({ shape: ball(0.5), position: [0, 1, 0] });
  run(world, 60);
  expect(body.position.y).toBeCloseTo(0.5, 2);
  expect(watch.advances).toBeGreaterThan(0);
  expect(watch.memories[0].buffer.byteLength - size).toBeLessThan(heights.byteLength / 2);
});

test('small worlds and checked ones get no kernel', () => {
  const small = new World();
  addFloor(small);
  small.createBody({ shape: cube(), position: [0, 1, 0] });
  run(small, 10);
  run(createScatter({ checked: true }), 10);
  expect(watch.made).toBe(0);
});

test('a world whose kernel cannot grow goes on without', () => {
  const twins = twinsOf(createScatter);
  expectSameSteps(twins, 3);
  const grow = refuseGrowth(watch.memories[0]);
  for (const world of twins) addPile(world, 300);
  expectSameSteps(twins, 3);
  expect(grow).toHaveBeenCalledTimes(1);
  expect([watch.made, watch.advances]).toEqual([1, 3]);
});

test('a checkpoint mends a world whose kernel ran out of memory within a step', () => {
  const twins = twinsOf(createScatter);
  for (const world of twins) addPile(world, 300);
  const saved = twins[0].checkpoint();
  watch.beforeAdvance = () => refuseGrowth(watch.memories[0]);
  expect(() => twins[0].step()).toThrow('Out of memory');
  watch.beforeAdvance = undefined;
  watch.memories[0].grow.mockRestore();
  twins[0].restore(saved);
  expectSameSteps(twins, 3);
  expect(watch.advances).toBe(3);
});

test.each([0, 3])(
  'a kernel that runs out of memory on a crowd added at tick %i leaves the step to the TypeScript',
  (tick) => {
    const twins = twinsOf(createScatter);
    expectSameSteps(twins, tick);
    for (const world of twins) addPile(world, 520);
    watch.beforeAdvance = vi.fn(() => refuseGrowth(watch.memories[0]));
    expectSameSteps(twins, 3);
    expect(watch.beforeAdvance).toHaveBeenCalledTimes(1);
    expect(watch.memories[0].grow).toHaveBeenCalledTimes(1);
    expect([watch.made, watch.advances]).toEqual([1, tick]);
    expect(twins[0].snapshot()).toEqual(twins[1].snapshot());
  },
);

test('a kernel that has room for a crowd goes on', () => {
  const twins = twinsOf(createScatter);
  expectSameSteps(twins, 3);
  for (const world of twins) addPile(world, 520);
  expectSameSteps(twins, 3);
  expect([watch.made, watch.advances]).toEqual([1, 6]);
});

test('a kernel asks for 1 GiB at most', () => {
  const [GIB, PAGE] = [2 ** 30, 2 ** 16];
  createScatter({}).step();
  const [memory] = watch.memories;
  memory.grow((GIB - memory.buffer.byteLength) / PAGE);
  expect(() => memory.grow(1)).toThrow(RangeError);
});

test('a chain of balls swings alike whether or not a slab hangs in its batch', () => {
  function swing(hasSlab: boolean) {
    const world = new World({ sleep: false });
    const addChain = (z: number, shape) => {
      const links = [world.createBody({ type: 'static', shape, position: [0, 0, z] })];
      for (let x = 1; x < 6; x++) {
        links.push(world.createBody({ shape, position: [x, 0, z], velocity: [0, 0, x / 4] }));
        world.createJoint({ type: 'ball', bodyA: links[x - 1], bodyB: links[x], anchor: [x - 0.5, 0.1, z + 0.1] });
      }
      return links;
    };
    const balls = addChain(0, ball(0.4));
    if (hasSlab) addChain(20, slab(0.4, 0.3, 0.35));
    run(world, 20);
    return balls.map(({ position, rotation, velocity }) => [position, rotation, velocity]);
  }
  const alone = swing(false);
  expect(alone[5][0].y).toBeLessThan(-0.3);
  expect(swing(true)).toEqual(alone);
});

test('a struck net of joints moves alike in the kernel, whatever shares its blocks', () => {
  /** Five links by five, hung from a corner. Every seventh joint has limits, and so general equations. */
  function addNet(world, origin: number) {
    const links = [];
    for (let index = 0; index < 25; index++) {
      const [x, z] = [origin + (index % 5), Math.floor(index / 5)];
      const shape = index % 2 === 0 ? ball(0.3) : slab(0.4, 0.1, 0.3);
      links.push(world.createBody({ type: index === 0 ? 'kinematic' : 'dynamic', shape, position: [x, 0, z] }));
      const joint = { type: 'ball', bodyB: links[index], limits: index % 7 === 0 ? { cone: 1 } : undefined };
      if (x > origin) world.createJoint({ ...joint, bodyA: links[index - 1], anchor: [x - 0.5, 0, z] });
      if (z > 0) world.createJoint({ ...joint, bodyA: links[index - 5], anchor: [x, 0, z - 0.5] });
    }
    const shot = { shape: ball(0.2), restitution: 0.8, position: [origin + 2, -2, 2], velocity: [0, 30, 0] };
    return [world.createBody(shot), ...links];
  }
  const twins = twinsOf((mode) => new World(mode));
  const [alone] = twins.map((world) => addNet(world, 0));
  expectSameSteps(twins, 12);
  expect(alone[0].velocity.y).toBeLessThan(10);

  const shared = new World();
  addNet(shared, 100);
  const beside = addNet(shared, 0);
  run(shared, 12);
  const stateOf = ({ position, rotation, velocity }) => [position, rotation, velocity];
  expect(beside.map(stateOf)).toEqual(alone.map(stateOf));
  expect(watch.made).toBe(2);
});

test('a kernel that is mostly dead space is made anew as its world comes to rest', { tags: ['slow'] }, () => {
  const world = new World();
  addFloor(world);
  // These overlap, so their one step takes far more memory than the cube does.
  const crowd = Array.from({ length: 250 }, (_, index) =>
    world.createBody({ shape: cube(), position: [index / 500, 9, 0] }),
  );
  const body = addCube(world, [9, 0.5, 0]);
  world.step();
  for (const other of crowd) world.removeBody(other);
  const made = watch.made;
  run(world, 60);
  expect([body.isSleeping, watch.made]).toEqual([true, made + 1]);
  body.setVelocity([0, 1, 0]);
  run(world, 5);
  expect(watch.made).toBe(made + 1);
});
