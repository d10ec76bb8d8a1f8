import { expect, test } from 'vitest';
import { expectNear, expectRefusal, expectWithin } from '../support/expectations.js';
import { ball, cube, run } from '../support/scenes.js';
import { addCube, createSpace, createYard, idsOf, motionOf, ofType, slab, turnAbout } from '../support/worlds.js';

/** Cubes 2 m apart along X, each welded to the one before. */
function addChain(world, count: number, headOptions = {}) {
  const links = Array.from({ length: count }, (_, index) =>
    addCube(world, [2 * index, 0, 0], index ? {} : headOptions),
  );
  for (let index = 1; index < count; index++) expect(world.mergeSplit.merge(links[index], links[index - 1])).toBe(true);
  return links;
}

test('merge and split say whether they did anything, and report it in the next step', () => {
  const world = createSpace();
  const { mergeSplit } = world;
  const [head, middle, tail] = addChain(world, 3);
  const [ground, bed] = ['static', 'kinematic'].map((type) => addCube(world, [0, 5, 0], { type }));
  const [shy, earthy] = ['never', 'static'].map((merge, y) => addCube(world, [0, 8 + 2 * y, 0], { merge }));
  const hash = world.hash();
  const refused = [
    [head, head],
    [head, tail],
    [tail, head],
    [middle, ground],
    [ground, head],
    [bed, ground],
    [shy, ground],
    [earthy, bed],
    [earthy, head],
  ];
  expect(refused.map(([child, parent]) => mergeSplit.merge(child, parent))).toEqual(refused.map(() => false));
  expect([mergeSplit.split(head), mergeSplit.split(ground), world.hash()]).toEqual([false, false, hash]);
  expect([mergeSplit.merge(earthy, ground), mergeSplit.split(tail)]).toEqual([true, true]);
  expect(run(world, 1)).toEqual([
    { type: 'merge', child: middle.id, parent: head.id },
    { type: 'merge', child: tail.id, parent: middle.id },
    { type: 'merge', child: earthy.id, parent: ground.id },
    { type: 'split', child: tail.id, parent: middle.id, reason: 'call' },
  ]);
});

test('a group is flat, but a split gives back what hung on the child', () => {
  const world = createSpace();
  const [head, ...rest] = addChain(world, 4);
  expect(idsOf(world.mergeSplit.groupOf(rest[2]).children)).toEqual(idsOf(rest));
  world.mergeSplit.split(rest[1]);
  expect(idsOf(world.mergeSplit.groupOf(head).children)).toEqual([rest[0].id]);
  expect(world.mergeSplit.groupOf(rest[2]).parent).toBe(rest[1]);
  world.removeBody(rest[1]);
  expect([rest[2].isMerged, world.mergeSplit.groupOf(rest[2])]).toEqual([false, null]);
});

test('a push on a child moves the group by its mass and inertia', () => {
  const world = createSpace();
  const [parent, child] = addChain(world, 2);
  child.applyImpulse([0, 1000, 0]);
  const spin = 1000 / (2000 / 6 + 2000);
  expectNear(parent.angularVelocity, [0, 0, spin], 1e-5);
  expectNear([parent.velocity.y, child.velocity.y], [0.5 - spin, 0.5 + spin], 1e-5);
  run(world, 120);
  expectNear(world.mergeSplit.groupOf(child).centerOfMass, [1, 1, 0], 1e-4);
});

test.each(['dynamic', 'kinematic', 'static'])('moving a %s parent carries what is welded to it', (type) => {
  const world = createSpace();
  const [head, middle, tail] = addChain(world, 3, { type });
  head.setPosition([0, 10, 0]);
  head.setRotation(turnAbout([0, 0, 1], Math.PI / 2));
  expectNear(tail.position, [0, 14, 0], 1e-5);
  middle.setPosition([5, 12, 0]);
  world.step();
  expectNear(head.position, [0, 10, 0], 1e-5);
  expectNear(tail.position, [5, 14, 0], 1e-5);
  expect([middle.isMerged, tail.isMerged]).toEqual([true, true]);
});

test('a welded cluster merges as one body and is given back whole', () => {
  const { world, floor } = createYard();
  const [base, arm] = [addCube(world, [0, 0.5, 0]), addCube(world, [0.7, 2, 0], { mass: 100 })];
  world.mergeSplit.merge(arm, base);
  run(world, 90);
  expect(idsOf(world.mergeSplit.groupOf(floor).children)).toEqual([base.id, arm.id]);
  arm.applyImpulse([0, 1100, 0]);
  expect(world.mergeSplit.groupOf(arm).parent).toBe(base);
  expect(base.velocity.y).toBeGreaterThan(0.5);
});

test.each([true, false])('an impact ends a weld only if it is breakable (%s)', (breakable) => {
  const world = createSpace();
  const [wall, sign] = [addCube(world, [0, 5, 0], { type: 'static' }), addCube(world, [0, 0, 0])];
  world.mergeSplit.merge(sign, wall, { breakable });
  world.createBody({ shape: ball(), position: [-1.1, 0, 0], velocity: [0.2, 0, 0] });
  run(world, 60);
  expect(sign.isMerged).toBe(true);
  world.createBody({ shape: ball(), mass: 1000, position: [0, 0, -3], velocity: [0, 0, 10] });
  const splits = ofType(run(world, 30), 'split');
  expect(splits).toEqual(breakable ? [{ type: 'split', child: sign.id, parent: wall.id, reason: 'impact' }] : []);
  expectWithin(sign.velocity.z, breakable ? 5 : 0, 0.01);
});

test('editing a member keeps its welds and the motion of the group', () => {
  const world = createSpace();
  const [head, middle, tail] = addChain(world, 3);
  head.setVelocity([1, 2, 3]);
  head.setAngularVelocity([0, 0, 1]);
  const before = motionOf(tail);
  middle.setLockTranslation(true);
  head.setLinearDamping(1);
  expect(motionOf(tail)).toEqual(before);
  middle.setMass(5000);
  expect(world.mergeSplit.groupOf(tail).mass).toBe(7000);
  expectNear(tail.velocity, before.velocity, 1e-5);
  middle.setType('static');
  expect([middle.isMerged, tail.geometries[0].mergedInto.id]).toEqual([false, middle.id]);
});

test('many cycles of weld and split leave no drift in the books', () => {
  const world = createSpace({ checked: false });
  const [head] = addChain(world, 2, { rotation: [1, 2, 3, 4] });
  const visitor = addCube(world, [0.3, 7.1, -2.9], { rotation: [4, 1, 1, 2], mass: 0.37 });
  const { mass, centerOfMass, inertia } = world.mergeSplit.groupOf(head);
  for (let cycle = 0; cycle < 500; cycle++) {
    world.mergeSplit.merge(visitor, head);
    world.mergeSplit.split(visitor);
  }
  expect(world.mergeSplit.groupOf(head)).toMatchObject({ mass, centerOfMass, inertia });
  expectNear(visitor.position, [0.3, 7.1, -2.9], 1e-5);
});

test('a group that can move, now or after one split, is held to 200 m and 1,000,000 t', () => {
  const world = createSpace();
  const { mergeSplit } = world;
  const [near, far] = [addCube(world, [0, 0, 0]), addCube(world, [5000, 0, 0])];
  const ground = addCube(world, [0, -9, 0], { type: 'static' });
  const expectTooLarge = (call) => expectRefusal(world, call, 'out-of-range', /cannot be one group/);
  expectTooLarge(() => mergeSplit.merge(far, near));
  mergeSplit.merge(near, ground);
  expectTooLarge(() => mergeSplit.merge(far, near));
  mergeSplit.merge(far, ground);
  expectTooLarge(() => ground.setType('kinematic'));
  expectRefusal(world, () => ground.setPosition([8e6, 0, 0]), 'out-of-range', /carry body 2 to 8005000 m/);
  const addWeight = () => world.createBody({ shape: cube(), mass: 1e7, mask: 0 });
  const weights = Array.from({ length: 100 }, addWeight);
  for (const weight of weights.slice(1)) mergeSplit.merge(weight, near);
  expectTooLarge(() => mergeSplit.merge(weights[0], near));
  expectTooLarge(() => weights[1].setPosition([300, 0, 0]));
});

test('an edit that adds no size is never refused for the size of the group', () => {
  const world = createSpace();
  const ground = addCube(world, [0, 0, 0], { type: 'kinematic' });
  const turned = addCube(world, [0, 3, 0], { rotation: turnAbout([0, 1, 0], Math.PI / 4) });
  const beam = world.createBody({ shape: slab(80, 0.1, 0.1), position: [0, 6, 0] });
  const post = addCube(world, [0, 6, 150]);
  world.mergeSplit.merge(turned, ground);
  world.mergeSplit.merge(beam, turned);
  world.mergeSplit.merge(post, ground);
  turned.setLinearDamping(1);
  turned.setCenterOfMass([0, 0.1, 0]);
  expect(idsOf(world.mergeSplit.groupOf(ground).children)).toEqual(idsOf([turned, beam, post]));
});

test('a weld to a parent with a locked axis keeps angular momentum about the free axes', () => {
  const world = createSpace();
  const parent = world.createBody({ shape: ball(0.5), mass: 1, lockRotation: [false, false, true] });
  const child = world.createBody({ shape: ball(0.5), mass: 1, position: [10, 0, 10], angularVelocity: [50, 0, 50] });
  expect(world.mergeSplit.merge(child, parent)).toBe(true);
  // Each ball has 0.1 kg·m² about its centre, and lies 5 m from the pair's X axis.
  expect(parent.angularVelocity.x).toBeCloseTo((0.1 * 50) / (2 * 0.1 + 2 * 5 ** 2), 4);
  expect(parent.angularVelocity.z).toBe(0);
});

test('a child with a locked axis leaves its weld with the angular momentum that it had about the free axes', () => {
  const world = createSpace();
  const rotation = turnAbout([0, 0, 1], Math.PI / 4);
  const hub = world.createBody({ shape: ball(0.01) });
  const needle = world.createBody({ shape: slab(2, 0.02, 0.02), rotation, lockRotation: [false, true, false] });
  world.mergeSplit.merge(needle, hub);
  hub.setAngularVelocity([10, 10, 0]);
  const [xx, xy] = needle.inertia;
  world.mergeSplit.split(needle);
  // Zeroing the spin about Y alone would leave 10 rad/s about X, with 1,250 times the energy.
  expectNear(needle.angularVelocity.x, (10 * (xx + xy)) / xx, 0.001);
  expect(needle.angularVelocity.y).toBe(0);
});
