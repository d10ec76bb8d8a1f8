import { readFileSync } from 'node:fs';
import { defineGame, math, World } from 'cairn-physics';
import { openReplay } from 'cairn-physics/revisions';
import { SceneView } from 'cairn-physics/three';
import fc from 'fast-check';
import * as THREE from 'three';
import { expect, test, vi } from 'vitest';
import { Match } from '../net/support.js';

const SHAPES = [
  { type: 'sphere', radius: 0.8 },
  { type: 'box', halfExtents: [0.9, 0.3, 0.6] },
  { type: 'capsule', radius: 0.5, halfHeight: 0.4 },
  { type: 'cylinder', radius: 0.7, halfHeight: 0.3 },
  { type: 'hull', points: [-1, 0, -1, 1, 0, -1, 0, 0, 1, 0, 0.9, 0] },
  { type: 'mesh', vertices: [-1, 0, -1, 0, 0.5, 1, 1, 0, -1], indices: [0, 1, 2] },
  { type: 'heightfield', rows: 2, columns: 3, heights: [0, 0.5, 0.1, 0.4, 0, 0.6], cellSize: 1 },
] as const;
const DOWN = new THREE.Vector3(0, -1, 0);

function cast(view, x: number, z: number) {
  view.root.updateMatrixWorld();
  const [hit] = new THREE.Raycaster(new THREE.Vector3(x, 50, z), DOWN).intersectObject(view.root);
  return hit && { id: view.bodyAt(hit), y: hit.point.y };
}

/** What is drawn under a point is what the world's own ray finds there, but for the facets of a round shape. */
function expectSameUnder(view, world, x: number, z: number) {
  const [drawn, hit] = [cast(view, x, z), world.castRay({ origin: [x, 50, z], direction: DOWN, maxDistance: 100 })];
  expect(drawn?.id).toBe(hit?.body.id);
  if (hit) expect(Math.abs(drawn.y - hit.point.y)).toBeLessThan(0.025);
}

const instancesIn = (view) => view.root.children.reduce((sum, { count }) => sum + count, 0);

test.each(SHAPES)('a $type is drawn where it collides', (shape) => {
  const world = new World();
  const geometries = [{ shape, position: [0.1, 1, 0], rotation: math.fromAxisAngle([1, 0, 1], 0.3) }];
  world.createBody({ type: 'static', geometries, position: [5, 2, 0], rotation: math.fromAxisAngle([0, 1, 0], 2) });
  const view = new SceneView(world);
  view.update();
  for (const x of [4.8, 5.15, 9]) for (const z of [-0.25, 0.1]) expectSameUnder(view, world, x, z);
  expect(cast(view, 5, 0).id).toBe(1);
});

test('it follows any run of edits and restores, and frees what falls out of use', () => {
  const edit = fc.tuple(fc.nat(7), fc.nat(5), fc.nat(3), fc.boolean());
  const property = fc.property(fc.array(edit, { minLength: 10, maxLength: 30 }), (edits) => {
    const world = new World();
    const view = new SceneView(world);
    const live = new Set();
    let saved = world.checkpoint();
    for (const [kind, at, pick, isDrawn] of edits) {
      const [bodies, shape] = [world.bodies(), SHAPES[pick === 3 ? 4 : pick]];
      const body = bodies[at % bodies.length];
      const x = 3 * (bodies.at(-1)?.id ?? 0);
      if (kind < 2 || !body) world.createBody({ type: 'kinematic', shape, position: [x, at, 0], velocity: [0, at, 0] });
      else if (kind === 2) world.removeBody(body);
      else if (kind === 3 && body.geometries.length > 1) body.removeGeometry(body.geometries[0]);
      else if (kind === 3) body.addGeometry({ shape, position: [0, 1 + pick, 0] });
      else if (kind === 4) saved = at % 2 === 0 ? world.checkpoint() : world.snapshot();
      else if (kind === 5) world.restore(saved);
      else if (kind === 6) body.setEnabled(!body.isEnabled);
      else world.step();
      if (!isDrawn) continue;
      view.update();
      for (const { position } of world.bodies()) expectSameUnder(view, world, position.x + 0.1, 0.05);
      const enabled = world.bodies().filter(({ isEnabled }) => isEnabled);
      expect(instancesIn(view)).toBe(enabled.flatMap(({ geometries }) => geometries).length);
      const used = new Set(view.root.children.flatMap((mesh) => [mesh, mesh.geometry]));
      for (const made of used) if (!live.has(made)) made.addEventListener('dispose', () => live.delete(made));
      for (const made of used) live.add(made);
      expect(live.size).toBe(used.size);
    }
    view.dispose();
    expect([live.size, view.root.children.length]).toEqual([0, 0]);
  });
  fc.assert(property, { seed: 1, numRuns: 15 });
});

test('boxes of all sizes take one draw call, are blended, not uploaded while they stand, and not drawn if disabled', () => {
  const world = new World();
  const add = (x: number) => ({ shape: { type: 'box', halfExtents: [0.1, 0.1 + x, 0.1] }, position: [x, 0, 0] });
  for (let x = 0; x < 20; x++) world.createBody({ ...add(x), type: 'kinematic', velocity: [0, 6, 0] });
  world.createBody({ ...add(30), type: 'static', sensor: true });
  const view = new SceneView(world);
  world.step();
  view.update(0.25);
  expect(view.root.children.map(({ count }) => count)).toEqual([20]);
  expect(cast(view, 3, 0.01).y).toBeCloseTo(3.125, 4);
  const object = new THREE.Object3D();
  expect([view.place(object, 4), view.place(object, 99)]).toEqual([true, false]);
  expect(object.position.y).toBeCloseTo(0.025, 4);
  const { version } = view.root.children[0].instanceMatrix;
  view.update(0.25);
  expect(view.root.children[0].instanceMatrix.version).toBe(version);
  world.getBody(4).setEnabled(false);
  view.update();
  expect([instancesIn(view), view.place(object, 4)]).toEqual([19, false]);
});

test('it follows a sensor that turns solid, and a change of type', () => {
  const world = new World();
  const door = world.createBody({ type: 'static', shape: SHAPES[1], sensor: true });
  const [fixed, moving] = [new THREE.MeshBasicMaterial(), new THREE.MeshBasicMaterial()];
  const material = ({ sensor, body }) => (sensor ? undefined : body.type === 'static' ? fixed : moving);
  const view = new SceneView(world, { material });
  const drawn = () => {
    view.update();
    return view.root.children.map((mesh) => mesh.material.uuid);
  };
  expect(drawn()).toEqual([]);
  door.geometries[0].setSensor(false);
  expect(drawn()).toEqual([fixed.uuid]);
  door.setType('dynamic');
  expect(drawn()).toEqual([moving.uuid]);
});

test("a model is instanced, mirrored parts too, and stays its owner's", () => {
  const left = new THREE.Mesh(new THREE.BoxGeometry(1, 1, 1).translate(0, 0, 1));
  const [right, hidden] = [left.clone(), Object.assign(left.clone().translateY(5), { visible: false })];
  right.scale.z = -1;
  const model = new THREE.Group().add(left, right, hidden).translateX(70);
  model.scale.y = 2;
  const world = new World();
  for (const tag of [0, 1, 2]) world.createBody({ shape: SHAPES[0], position: [5 * tag, 0, 0], tag });
  const view = new SceneView(world, { model: ({ tag }) => (tag < 2 ? model : null) });
  view.update();
  expect([cast(view, 5, 1.1), cast(view, 0, -1.1), cast(view, 10, 0)]).toEqual([
    { id: 2, y: 1 },
    { id: 1, y: 1 },
    undefined,
  ]);
  // three.js would draw an instance inside out if its own matrix were a mirror.
  for (const mesh of view.root.children)
    expect(new THREE.Matrix4().fromArray(mesh.instanceMatrix.array).determinant()).toBeGreaterThan(0);
  const freed = vi.fn();
  for (const owned of [left.geometry, left.material]) owned.addEventListener('dispose', freed);
  view.dispose();
  expect(freed).not.toHaveBeenCalled();
  view.update();
  expect(instancesIn(view)).toBe(4);
});

test('no body is lost when a model throws, and bad arguments are named', () => {
  const world = new World();
  for (const x of [0, 5]) world.createBody({ shape: SHAPES[0], position: [x, 0, 0] });
  const model = vi.fn().mockReturnValueOnce(undefined).mockReturnValueOnce({ scene: 0 });
  const view = new SceneView(world, { model });
  expect(() => view.update()).toThrow('A model must be an Object3D');
  view.update();
  expect([cast(view, 0, 0.1).id, cast(view, 5, 0.1).id]).toEqual([1, 2]);
  expect(() => new SceneView(undefined)).toThrow('source must be');
  expect(() => new SceneView(world, { mesh: model })).toThrow('no option "mesh"');
  expect(() => new SceneView(world, { smoothing: -1 })).toThrow('smoothing must be');
  expect(() => new SceneView(world, { material: () => 'red' }).update()).toThrow('must give a Material');
});

test("a session's view swaps a body that a rollback replaces, and spreads a correction over its time", () => {
  const game = defineGame({
    name: 'builders',
    world: { gravity: [0, 0, 0] },
    input: { push: 'axis' },
    actions: { build: {} },
    setup: (world) => ({ car: world.createBody({ shape: SHAPES[0], position: [0, 0, 10] }).id }),
    update(world, { car }, inputs, { actions }) {
      world.getBody(car).setVelocity([6 * inputs[1].push, 0, 0]);
      for (const { player } of actions)
        world.createBody({ type: 'static', shape: SHAPES[player], position: [3 * player, 0, 0] });
    },
  });
  const match = new Match(2, { delay: 75 }, { game });
  match.startHost();
  const seats = match.joinAll();
  for (const seat of seats) seat.input = () => ({});
  match.settle();
  const { session } = seats[0];
  const views = [0, 0.1].map((smoothing) => new SceneView(session, { smoothing }));
  const [paths, car, owners] = [[[], []], new THREE.Object3D(), new Set()];
  const draw = () => {
    views.forEach((view, index) => {
      view.update();
      view.place(car, 1);
      paths[index].push(car.position.x);
    });
    for (const x of [0.1, 3.1]) expectSameUnder(views[1], session.simulation.world, x, 0.05);
    owners.add(cast(views[1], 0.1, 0.05)?.id);
  };
  seats[1].session.send('build');
  match.run(2, draw);
  session.send('build');
  seats[1].input = () => ({ push: 1 });
  match.run(60, draw);
  expect([...owners]).toEqual([undefined, 2, 3]);
  // It goes 0.1 m a frame, and the rest of the longest step is the correction. 0.1 s is six frames.
  const [pop, rest] = paths.map((path) => Math.max(...path.slice(1).map((x, frame) => x - path[frame])) - 0.1);
  expect(pop).toBeGreaterThan(0.3);
  expect(rest).toBeLessThan(pop / 5);
  expect(paths[1].at(-1)).toBe(paths[0].at(-1));
});

test('a playback on the engine of an earlier revision is drawn too', async () => {
  const replay = await openReplay(readFileSync(new URL('../fixtures/revision-1/ragdolls.cairn', import.meta.url)));
  const playback = replay.play();
  const view = new SceneView(playback);
  view.update();
  const meshes = [...view.root.children];
  playback.step();
  view.update();
  const bodies = playback.world.bodies();
  expect(instancesIn(view)).toBe(bodies.flatMap(({ geometries }) => geometries).length);
  expect(view.root.children.every((mesh, index) => mesh === meshes[index])).toBe(true);
  const object = new THREE.Object3D();
  view.place(object, bodies.at(-1).id);
  expect({ ...object.position }).toEqual(bodies.at(-1).position);
});
