// Mechanisms of ordinary size with nothing to drive them, so that their energy can only fall.
import { World } from 'cairn-physics';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { energies } from '../support/energy.js';
import { ball, run, size } from '../support/scenes.js';
import { slab } from '../support/worlds.js';

const rod = (radius, halfHeight) => ({ type: 'capsule', radius, halfHeight });
const upTo = (most) => fc.noBias(fc.integer({ min: -1000, max: 1000 })).map((part) => (most * part) / 1000);
const vectorUpTo = (most) => fc.tuple(upTo(most), upTo(most), upTo(most));

/** Each body hangs by its joint from the one before it, and the first from a post. */
function hang(links, gravity = [0, 0, 0]) {
  const world = new World({ gravity, sleep: false });
  let last = world.createBody({ type: 'static' });
  for (const [body, joint] of links) {
    const bodyA = last;
    last = world.createBody({ ...body, mask: 0 });
    world.createJoint({ ...joint, bodyA, bodyB: last });
  }
  return { world, last };
}

function expectNoGain(world, ticks) {
  const { start, most } = energies(world, ticks);
  expect(most).toBeLessThan(1.02 * start + 1e-6);
}

it('a body that tumbles on a ball joint does not speed up', () => {
  const shapes = fc.constantFrom(rod(0.05, 0.25), slab(0.06, 0.3, 0.2), slab(0.1, 0.3, 0.04));
  fc.assert(
    fc.property(shapes, vectorUpTo(20), vectorUpTo(0.15), (shape, angularVelocity, anchor) => {
      const { world } = hang([
        [
          { shape, angularVelocity },
          { type: 'ball', anchor },
        ],
      ]);
      // The joint first takes the motion that it forbids.
      run(world, 10);
      expectNoGain(world, 300);
    }),
    { numRuns: 30 },
  );
});

it('a ball that circles a post for a minute does not speed up', () => {
  const orbiting = { shape: ball(0.1), position: [0.45, 0, 0], velocity: [0, 9, 0], angularVelocity: [0, 0, 20] };
  expectNoGain(hang([[orbiting, { type: 'ball', anchor: [0, 0, 0] }]]).world, 3600);
});

it.each(
  ['ball', 'hinge', 'lock'].flatMap((type) => [
    [type, 6, 1],
    [type, 8, 8],
  ]),
)('a free lattice of %s joints, %d by %d, keeps its spin', (type, columns, rows) => {
  const world = new World({ gravity: [0, 0, 0] });
  const balls = [];
  for (let index = 0; index < columns * rows; index++) {
    const [x, y] = [(index % columns) - (columns - 1) / 2, Math.floor(index / columns) - (rows - 1) / 2];
    const motion = { position: [x, y, 0], velocity: [-12 * y, 12 * x, 0], angularVelocity: [0, 0, 12] };
    const bodyB = world.createBody({ shape: ball(0.375), ...motion });
    const joint = { type, bodyB, ...(type === 'hinge' && { axis: [0, 0, 1] }) };
    if (index % columns > 0) world.createJoint({ ...joint, bodyA: balls[index - 1], anchor: [x - 0.5, y, 0] });
    if (index >= columns) world.createJoint({ ...joint, bodyA: balls[index - columns], anchor: [x, y - 0.5, 0] });
    balls.push(bodyB);
  }
  // Per unit of a ball's mass.
  const momentumOf = ({ position: p, velocity: v, angularVelocity }) =>
    p.x * v.y - p.y * v.x + 0.4 * 0.375 ** 2 * angularVelocity.z;
  const momentum = () => balls.reduce((sum, body) => sum + momentumOf(body), 0);
  const start = momentum();
  run(world, 600);
  expect(momentum() / start).toBeCloseTo(1, 3);
});

function hangOnLever(control) {
  const body = { shape: ball(0.1), velocity: [0.2, -0.1, 0.1], angularVelocity: [-0.9, 0, 0.3] };
  return hang([[body, { type: 'ball', anchor: [0.4, -1.9, -0.6], axis: [-1, -5, 1], ...control }]]);
}

it('a small body on a long lever goes on swinging on a stiff spring with no damping, and gains nothing', () => {
  const { world, last } = hangOnLever({ spring: { hertz: 60, dampingRatio: 0 } });
  expectNoGain(world, 180);
  // It began at 0.245 m/s. A tick is one period, so each finds it near the same phase.
  expect(size(last.velocity)).toBeGreaterThan(0.245 / 2);
});

it.each([
  ['a damped spring', { spring: { hertz: 1000 } }],
  ['a brake', { motor: { speed: 0 } }],
  ['a servo', { motor: { target: 0 } }],
])('a small body on a long lever is calmed by a ball joint with %s', (_, control) => {
  const { world, last } = hangOnLever(control);
  expectNoGain(world, 180);
  expect(size(last.velocity)).toBeLessThan(0.01);
});

it.each([
  [100, 0],
  [300, 0],
  [300, 1],
])(
  'a stiff spring 7 m from small bodies, beside a hinge, gains nothing at %d m/s with damping %d',
  (speed, dampingRatio) => {
    const world = new World({ gravity: [0, 0, 0], sleep: false });
    const [plate, bead, block] = [
      { shape: slab(0.03, 0.067, 0.026), mass: 0.14 },
      { shape: ball(0.03), mass: 0.005, velocity: [0, speed, 0] },
      { shape: slab(0.03, 0.03, 0.02), mass: 0.14 },
    ].map((options) => world.createBody({ ...options, mask: 0 }));
    const spring = { hertz: 758, dampingRatio };
    world.createJoint({ type: 'ball', bodyA: bead, bodyB: block, anchor: [-0.3, -4.1, -5.9], spring });
    world.createJoint({ type: 'hinge', bodyA: plate, bodyB: bead, axis: [0, 1, 0] });
    expectNoGain(world, 10);
  },
);

it.each([200, 300, 396])('a far spring beside an off-centre hinge gains nothing at %d m/s', (speed) => {
  const world = new World({ gravity: [0, 0, 0], sleep: false });
  const points = [29, 67, 26, 29, -67, -26, -29, 67, -26, -29, -67, 26].map((millimetres) => millimetres / 1000);
  const [wedge, bead, block] = [
    { shape: { type: 'hull', points } },
    { shape: ball(0.03), mass: 0.005, velocity: [0, speed, 0] },
    { shape: slab(0.03, 0.03, 0.02) },
  ].map((options) => world.createBody({ ...options, mask: 0 }));
  const spring = { hertz: 758, dampingRatio: 0 };
  world.createJoint({ type: 'ball', bodyA: bead, bodyB: block, anchor: [-0.3, -4.1, -5.9], spring });
  world.createJoint({ type: 'hinge', bodyA: wedge, bodyB: bead, anchor: [0.007, 0.012, -0.005], axis: [0, 1, 0] });
  expectNoGain(world, 10);
});

it.each([1, 2])('a braked ball joint on a long arm gains nothing from a nudge, at scale %d', (scale) => {
  const world = new World({ gravity: [0, 0, 0], sleep: false });
  const [first, second, third] = [
    { position: [0.05, 0.04, 0], mass: 2 },
    { velocity: [0, 1.8, 2.4], mass: 1 },
    { position: [-0.03, 0.02, 0.06], mass: 0.3 },
  ].map((options) => world.createBody({ ...options, shape: slab(0.04, 0.06, 0.08), mask: 0 }));
  const anchor = [2 * scale, -3 * scale, scale];
  world.createJoint({ type: 'ball', bodyA: second, bodyB: third, anchor, motor: { speed: 0 } });
  world.createJoint({ type: 'hinge', bodyA: first, bodyB: second, axis: [0, 1, 0] });
  expectNoGain(world, 12);
});

it.each([1, 30])('a brake holds a wound spring 7 m from small bodies that spin at %d rad/s', (spin) => {
  const world = new World({ gravity: [0, 0, 0], sleep: false });
  const [first, second, third] = [0.08, 0.005, 0.005].map((mass) =>
    world.createBody({ shape: slab(0.03, 0.025, 0.02), mass, angularVelocity: [spin, 0, 0], mask: 0 }),
  );
  const controls = { spring: { hertz: 758, dampingRatio: 0 }, motor: { speed: 0 } };
  world.createJoint({ type: 'ball', bodyA: second, bodyB: third, anchor: [0, -4.2, -5.6], ...controls });
  world.createJoint({ type: 'hinge', bodyA: first, bodyB: second, axis: [0, 0, 1] });
  // 0.01 rad about the arm. The brake never slips, so the spring does no work.
  third.setRotation([0, 0.003, 0.004, 1]);
  expectNoGain(world, 20);
});

it('two bodies that tumble on a ball joint gain nothing from its undamped spring', () => {
  const world = new World({ gravity: [0, 0, 0], sleep: false });
  const [bodyA, bodyB] = [
    [20, 0, 10],
    [29, 11, 3],
  ].map((angularVelocity) => world.createBody({ shape: slab(0.3, 0.25, 0.2), angularVelocity, mask: 0 }));
  world.createJoint({ type: 'ball', bodyA, bodyB, spring: { hertz: 5, dampingRatio: 0 } });
  expectNoGain(world, 300);
});

it('rows that mend at different rates do not work against each other', () => {
  const { world } = hang([
    [
      { shape: rod(0.086, 0.51), position: [0.67, 0.33, 0.17], velocity: [0.21, 0.09, -0.07] },
      { type: 'wheel', anchor: [-0.89, 0.15, -0.47], axis: [0, 0, 1] },
    ],
    [
      { shape: rod(0.051, 0.29), position: [0.29, -0.21, 0.22], velocity: [-0.43, 0.14, -0.1] },
      { type: 'slider', anchor: [-0.66, 0.53, -1], axis: [-0.83, -0.99, 0.2] },
    ],
  ]);
  expectNoGain(world, 180);
});

it.each(['ball', 'hinge'])('a hanging chain of 40 %s joints stops bouncing', (type) => {
  const links = Array.from({ length: 40 }, (_, index) => [
    { shape: rod(0.05, 0.2), mass: 1, position: [0, -0.25 - index / 2, 0] },
    { type, anchor: [0, -index / 2, 0], axis: [0, 0, 1] },
  ]);
  const { world, last } = hang(links, [0, -9.81, 0]);
  const heights = [];
  run(world, 240);
  run(world, 60, () => heights.push(last.position.y));
  expect(Math.max(...heights) - Math.min(...heights)).toBeLessThan(0.005);
});

function levelArm(count, control) {
  const links = Array.from({ length: count }, (_, index) => [
    { shape: slab(0.25, 0.04, 0.04), mass: 5, position: [0.25 + index / 2, 0, 0] },
    { type: 'hinge', anchor: [index / 2, 0, 0], axis: [0, 0, 1], ...control },
  ]);
  return hang(links, [0, -9.81, 0]);
}

it('an arm of ten servos holds still, and nearly level', { tags: ['slow'] }, () => {
  const { world, last } = levelArm(10, { motor: { target: 0 } });
  run(world, 600);
  run(world, 60, () => expect(size(last.velocity)).toBeLessThan(0.02));
  expect(Math.abs(last.position.y)).toBeLessThan(0.03);
});

it('an arm that rests on its limits does not creep past them', { tags: ['slow'] }, () => {
  const { world, last } = levelArm(6, { limits: [0, 1] });
  run(world, 600);
  const settled = last.position.y;
  run(world, 1200);
  expect(Math.abs(last.position.y - settled)).toBeLessThan(0.01);
});

const distance = (from, to = [0, 0, 0]) => Math.hypot(...from.map((part, axis) => part - to[axis]));

/** Drops a box of 1 kg that a distance joint holds by a far anchor. Gives its greatest energy, as a share of its fall's. */
function gainOfDrop(half, joint) {
  const world = new World();
  const bodyA = world.createBody({ shape: slab(half, 0.7 * half, 0.6 * half), mass: 1 });
  world.createJoint({ type: 'distance', bodyA, bodyB: world.createBody({ type: 'static' }), ...joint });
  const { most } = energies(world, 70);
  return most / (9.81 * (distance(joint.anchor) + distance(joint.anchor, joint.anchorB)));
}

it.each(['rod', 'rope'])('a %s that snaps taut on a long arm gives its body no energy', (kind) => {
  const halves = fc.constantFrom(0.003, 0.01, 0.04);
  const arms = fc.constantFrom(10, 30, 100);
  const directions = vectorUpTo(1).filter((direction) => distance(direction) > 0.5);
  fc.assert(
    fc.property(halves, arms, directions, vectorUpTo(2), (half, arm, direction, post) => {
      const [anchor, anchorB] = [direction.map((part) => part * arm * half), post.map((part) => part * half)];
      const limits = { min: 0, max: distance(anchor, anchorB) };
      expect(gainOfDrop(half, { anchor, anchorB, ...(kind === 'rope' && { limits }) })).toBeLessThan(0.05);
    }),
    { numRuns: 20 },
  );
});

it.each([110, 180])('a spring of %d Hz that snaps taut on a long arm does not fling its body', (hertz) => {
  const joint = { anchor: [0.25, -0.1, 0.3], anchorB: [0.03, 0.04, -0.02], spring: { hertz, dampingRatio: 0 } };
  expect(gainOfDrop(0.002, joint)).toBeLessThan(0.5);
});

it('a hinge that axis locks have jammed does not wind up under a swinging load', () => {
  const locks = fc.constantFrom([true, true, true], [false, true, true]);
  const anchors = vectorUpTo(0.7).filter(([, y, z]) => Math.hypot(y, z) > 0.3);
  fc.assert(
    fc.property(locks, anchors, vectorUpTo(0.6), (lockTranslation, anchor, hook) => {
      const world = new World({ sleep: false });
      const bodyA = world.createBody({ shape: ball(1), mass: 100, lockTranslation });
      const bodyB = world.createBody({ type: 'static' });
      const hinge = world.createJoint({ type: 'hinge', bodyA, bodyB, anchor, axis: [1, 0, 0] });
      const bob = world.createBody({ shape: ball(0.3), mass: 100, position: [2, -1, 0.5] });
      world.createJoint({ type: 'distance', bodyA, bodyB: bob, anchor: hook });
      // The bob pulls with at most three times its weight, on a lever up to four times the hinge's.
      run(world, 240, () => expect(hinge.force).toBeLessThan(2 * 3 * 4 * 981));
    }),
    { numRuns: 20 },
  );
});
