import fc from 'fast-check';
import { expect, test } from 'vitest';
import { defineGame, type ReadonlyWorld, Simulation, type SimulationCheckpoint, World } from '../../../src/index.js';
import { BodyTracker } from '../../../src/net/drawing/body-tracker.js';

const sphere = { type: 'sphere', radius: 0.5 } as const;
const box = { type: 'box', halfExtents: [0.5, 0.5, 0.5] } as const;

const builder = defineGame({
  name: 'builder',
  actions: { add: { isBox: 'button' }, drop: { at: { min: 0, max: 99 } }, extend: { at: { min: 0, max: 99 } } },
  setup(world) {
    world.createBody({ type: 'static', shape: { type: 'box', halfExtents: [50, 0.5, 50] }, position: [0, -0.5, 0] });
    return {};
  },
  update(world, _state, _inputs, { actions }) {
    for (const action of actions) {
      if (action.type === 'add') {
        world.createBody({ shape: action.isBox ? box : sphere, position: [world.tick % 40, 1, 0] });
        continue;
      }
      const body = world.bodies()[action.at % world.bodies().length];
      if (!body) continue;
      if (action.type === 'drop') world.removeBody(body);
      else if (body.geometries.length > 1) body.removeGeometry(body.geometries[0]);
      else body.addGeometry({ shape: action.at % 2 === 0 ? box : sphere, position: [0, 1, 0] });
    }
  },
});

const add = (isBox: boolean) => ({ player: 0, type: 'add', isBox }) as const;

test('the first call gives every body, and moving bodies give nothing more', () => {
  const simulation = new Simulation(builder);
  const tracker = new BodyTracker(simulation.world);
  simulation.step(undefined, [add(true), add(false)]);
  expect(tracker.take()).toEqual({ created: [1, 2, 3], removed: [] });
  for (let tick = 0; tick < 30; tick++) {
    simulation.step();
    expect(tracker.take()).toEqual({ created: [], removed: [] });
  }
});

test('an id that is a sphere before a rollback and a box after it is removed and created', () => {
  const simulation = new Simulation(builder);
  const [tracker, start] = [new BodyTracker(simulation.world), simulation.checkpoint()];
  simulation.step(undefined, [add(false), add(false)]);
  tracker.take();
  simulation.restore(start);
  simulation.step(undefined, [add(true)]);
  expect(simulation.world.getBody(2)?.geometries[0].shape.type).toBe('box');
  expect(tracker.take()).toEqual({ created: [2], removed: [2, 3] });
});

test('what comes back the same after a rollback or a snapshot is not built again', () => {
  const simulation = new Simulation(builder);
  const [tracker, start] = [new BodyTracker(simulation.world), simulation.checkpoint()];
  const play = () => {
    simulation.step(undefined, [add(false), add(true)]);
    simulation.step(undefined, [{ player: 0, type: 'drop', at: 1 }]);
  };
  play();
  expect(tracker.take()).toEqual({ created: [1, 3], removed: [] });
  simulation.restore(start);
  play();
  expect(tracker.take()).toEqual({ created: [], removed: [] });
  simulation.restore(simulation.snapshot());
  expect(tracker.take()).toEqual({ created: [], removed: [] });
});

test('it needs no checkpoint between two changes', () => {
  const world = new World();
  const tracker = new BodyTracker(world);
  for (let id = 1; id <= 3; id++) {
    world.createBody({ shape: box });
    expect(tracker.take().created).toEqual([id]);
  }
});

test('a renderer that follows it holds the meshes of the world, whatever is rolled back or loaded', () => {
  const looksOf = (world: ReadonlyWorld, id: number) => world.getBody(id)?.geometries.map(({ shape }) => shape);
  const action = fc.oneof(
    fc.record({ type: fc.constant('add' as const), isBox: fc.boolean() }),
    fc.record({ type: fc.constantFrom('drop' as const, 'extend' as const), at: fc.nat(99) }),
  );
  const move = fc.oneof(
    { weight: 3, arbitrary: fc.record({ actions: fc.array(action, { maxLength: 6 }) }) },
    { weight: 1, arbitrary: fc.record({ to: fc.nat(), isSnapshot: fc.boolean() }) },
  );
  let replaced = 0;
  const property = fc.property(fc.array(fc.array(move, { maxLength: 4 }), { minLength: 8 }), (frames) => {
    const simulation = new Simulation(builder);
    const { world } = simulation;
    const tracker = new BodyTracker(world);
    const meshes = new Map<number, unknown>();
    const saved: [SimulationCheckpoint, Uint8Array][] = [];
    for (const moves of frames) {
      for (const one of moves) {
        saved.push([simulation.checkpoint(), simulation.snapshot()]);
        if ('to' in one) simulation.restore(saved[one.to % saved.length][Number(one.isSnapshot)]);
        else
          simulation.step(
            undefined,
            one.actions.map((each) => ({ ...each, player: 0 })),
          );
      }
      const { created, removed } = tracker.take();
      for (const id of removed) expect(meshes.delete(id)).toBe(true);
      for (const id of created) {
        expect(meshes.has(id)).toBe(false);
        meshes.set(id, looksOf(world, id));
      }
      replaced += created.filter((id) => removed.includes(id)).length;
      expect(meshes).toEqual(new Map(world.bodies().map(({ id }) => [id, looksOf(world, id)])));
    }
  });
  fc.assert(property, { seed: 1, numRuns: 12 });
  expect(replaced).toBeGreaterThan(0);
});
