// The viewer reads layouts and groups only when they may have changed. It must miss no change.
import { Recorder, World } from 'cairn-physics';
import { expect, test } from 'vitest';
import { Stock } from '../../viewer/worker/stock.js';
import { open } from './connect.js';

const box = { type: 'box', halfExtents: [0.5, 0.5, 0.5] };

/** What the page shows of a world, straight from its getters. */
function factsOf(world) {
  return {
    bodies: world.bodies().map((body) => ({
      id: body.id,
      type: body.type,
      mass: body.mass,
      tag: body.tag,
      sensors: body.geometries.map(({ sensor }) => sensor),
      root: world.mergeSplit.groupOf(body)?.parent.id ?? body.id,
      isAsleep: body.isSleeping,
      velocity: expect.closeTo(body.velocity.x, 4),
    })),
    joints: world.joints().map(({ id, isEnabled }) => ({ id, isEnabled })),
  };
}

function factsShown({ layout, roots, awake, motions }) {
  return {
    bodies: layout.bodies.map(({ id, type, mass, tag }, slot) => ({
      id,
      type,
      mass,
      tag,
      sensors: layout.parts.filter(({ body }) => body === slot).map(({ isSensor }) => isSensor),
      root: layout.bodies[roots[slot]].id,
      isAsleep: type === 'dynamic' && awake[slot] === 0,
      velocity: motions[6 * slot],
    })),
    joints: layout.joints.map(({ id, isEnabled }) => ({ id, isEnabled })),
  };
}

test('each kind of edit, merge and break shows at its tick, in any order of seeks', async () => {
  const world = new World({ mergeSplit: true });
  const ground = world.createBody({ type: 'static', shape: { type: 'box', halfExtents: [30, 0.5, 30] } });
  const [a, b, c] = [0, 3, 6].map((x) => world.createBody({ shape: box, position: [x, 1, 0] }));
  const recorder = new Recorder(world);
  let [late, extra, joint] = [];
  const edits = [
    () => a.setTag(4),
    () => a.setMass(7),
    () => b.geometries[0].setDensity(3),
    () => (extra = b.addGeometry({ shape: box, position: [0, 1, 0] })),
    () => extra.setSensor(true),
    () => b.removeGeometry(extra),
    () => (late = world.createBody({ shape: box, position: [9, 5, 0] })),
    () => late.setType('kinematic'),
    () => late.setVelocity([1, 0, 0]),
    () => world.mergeSplit.merge(c, late),
    () => world.mergeSplit.split(c),
    () => (joint = world.createJoint({ type: 'ball', bodyA: ground, bodyB: c, breakForce: 100_000 })),
    () => joint.setEnabled(false),
    () => joint.setEnabled(true),
    () => c.applyImpulse([0, 50_000, 0]),
    () => world.removeBody(late),
  ];
  const [expected, events] = [[factsOf(world)], new Set()];
  for (let tick = 1; tick <= 150; tick++) {
    if (tick % 3 === 0) edits[tick / 3 - 1]?.();
    world.step();
    expected.push(factsOf(world));
    for (const { type } of world.events) events.add(type);
  }
  expect([...events]).toEqual(expect.arrayContaining(['merge', 'split', 'jointBreak']));
  expect(a.isMerged).toBe(true);

  const { run } = await open(recorder.toBytes(), new Stock(30_000));
  for (const tick of [...expected.keys(), 22, 150, 2, 47, 13, 12, 30]) {
    expect(factsShown(run(tick)), `tick ${tick}`).toEqual(expected[tick]);
  }
});

test('calls that change nothing send no new layout, and a moved centre of mass does', async () => {
  const world = new World();
  const body = world.createBody({ shape: box, centerOfMass: [0.1, 0.2, 0], angularVelocity: [1, 2, 3] });
  const recorder = new Recorder(world);
  for (let tick = 1; tick <= 10; tick++) {
    body.setCenterOfMass([tick < 10 ? 0.1 : 0.3, 0.2, 0]);
    world.step();
  }
  const { run } = await open(recorder.toBytes());
  expect(run(9).layout).toBe(run(0).layout);
  expect(run(10).layout.bodies[0].center).toEqual([0.3, 0.2, 0].map((value) => expect.closeTo(value, 4)));
});
