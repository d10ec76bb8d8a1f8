// Hits that spread: through sleepers, along rows of balls, and on to a third body within one tick.
import { expect, test } from 'vitest';
import { kineticEnergy } from '../support/energy.js';
import { expectNear, expectWithin } from '../support/expectations.js';
import { addFloor, ball, cube, inEachMode, run, size } from '../support/scenes.js';
import { slab, turnAbout } from '../support/worlds.js';

const RADIUS = 0.03;
const SPACE = { gravity: [0, 0, 0] };
const total = (bodies, read) => bodies.reduce((sum, body) => sum + read(body), 0);

inEachMode((createWorld) => {
  const addBall = (world, x, z = 0) =>
    world.createBody({ shape: ball(RADIUS), mass: 0.2, position: [x, RADIUS, z], restitution: 1, friction: 0 });

  test.each([2, 6])('a crate shares its momentum with %i that rest in a row on ice', (count) => {
    for (const phase of [0, 0.3, 0.7]) {
      const world = createWorld();
      addFloor(world, { friction: 0 });
      const add = (x) => world.createBody({ shape: cube(), mass: 5, position: [x, 0.5, 0], friction: 0 });
      const row = Array.from({ length: count }, (_, place) => add(1.005 * place));
      const striker = add(-1.2 - (phase * 4) / 60);
      run(world, 45);
      expect(row.every(({ isSleeping, isMerged }) => isSleeping || isMerged)).toBe(true);
      striker.setVelocity([4, 0, 0]);
      run(world, 20);
      expectWithin(
        total([striker, ...row], ({ velocity }) => velocity.x),
        4,
        0.001,
      );
      expect(row.at(-1).velocity.x).toBeGreaterThan(3.9 / (count + 1));
    }
  });

  test.each([0, 0.0005, 0.01])("Newton's cradle with gaps of %d m frees its last ball alone", (gap) => {
    const world = createWorld();
    addFloor(world, { friction: 0 });
    const row = [-3, 0, 1, 2, 3, 4].map((place) => addBall(world, place * (2 * RADIUS + gap)));
    run(world, 45);
    row[0].setVelocity([2, 0, 0]);
    run(world, 15);
    expectNear(
      row.map(({ velocity }) => velocity.x),
      [0, 0, 0, 0, 0, 2],
      0.02,
    );
  });

  test.each([
    [0.03, 0.018, 8],
    [0.11, 0.035, 8],
    [0.5, 0.15, 20],
  ])('a struck ball of radius %d m crosses a gap of %d m at %d m/s, and strikes the next', (radius, gap, speed) => {
    for (const phase of [0.2, 0.7]) {
      const world = createWorld(SPACE);
      const places = [-2 * radius - ((2 + phase) * speed) / 60, 0, 2 * radius + gap];
      const row = places.map((x) =>
        world.createBody({ shape: ball(radius), position: [x, 0, 0], restitution: 1, friction: 0 }),
      );
      row[0].setVelocity([speed, 0, 0]);
      run(world, 8);
      expectNear(
        row.map(({ velocity }) => velocity.x / speed),
        [0, 0, 1],
        0.01,
      );
    }
  });

  test('a ball that hits two at once leaves with a fifth of its speed, backwards', () => {
    const world = createWorld(SPACE);
    const [striker, left] = [addBall(world, -0.3), addBall(world, 0, -RADIUS), addBall(world, 0, RADIUS)];
    striker.setVelocity([5, 0, 0]);
    run(world, 10);
    // Momentum and energy, with both normals at 30°.
    expectNear(striker.velocity, [-1, 0, 0], 0.02);
    expectNear(left.velocity, [3, 0, -Math.sqrt(3)], 0.02);
  });

  test('an elastic break keeps its energy and its momentum', () => {
    const world = createWorld();
    addFloor(world, { friction: 0 });
    const balls = [addBall(world, -0.4, 0.004)];
    for (let row = 0; row < 5; row++)
      for (let place = 0; place <= row; place++)
        balls.push(addBall(world, row * Math.sqrt(3) * RADIUS, (2 * place - row) * RADIUS));
    run(world, 45);
    balls[0].setVelocity([10, 0, 0]);
    run(world, 15);
    expectWithin(total(balls, kineticEnergy), 10, 0.01);
    expectWithin(
      total(balls, ({ velocity }) => velocity.x),
      10,
      0.001,
    );
  });

  test('a ball that is knocked on hits a third in the same tick', () => {
    const world = createWorld(SPACE);
    const row = [-0.1, 0, 0.15].map((x) => addBall(world, x));
    row[0].setVelocity([40, 0, 0]);
    run(world, 1);
    expectNear(
      row.map(({ velocity }) => velocity.x),
      [0, 0, 40],
      0.05,
    );
    // The blow travels at 40 m/s, and skips the width of each ball that it passes.
    expectNear(row[2].position.x, -0.1 + 40 / 60 + 4 * RADIUS, 0.002);
  });

  test.each([0.03, 0.06])('a flipper that a motor starts hits a ball at %d m forward', (reach) => {
    const world = createWorld(SPACE);
    const geometries = [{ shape: slab(0.04, 0.005, 0.01), position: [0.04, 0, 0], friction: 0 }];
    const bat = world.createBody({ geometries, mass: 0.2, rotation: turnAbout([0, 0, 1], -0.3) });
    const target = world.createBody({ shape: ball(0.01), mass: 0.01, position: [reach, 0.015, 0], friction: 0 });
    const motor = { speed: 30, maxTorque: 5 };
    const bodyA = world.createBody({ type: 'static' });
    world.createJoint({
      type: 'hinge',
      bodyA,
      bodyB: bat,
      anchor: [0, 0, 0],
      axis: [0, 0, 1],
      limits: [0, 0.6],
      motor,
    });
    run(world, 4);
    // With no bounce, it leaves with the bat's face, on which it has slid outward: r = reach × cosh θ.
    expectWithin(size(target.velocity), 30 * reach * Math.sqrt(Math.cosh(2 * 0.3)), 0.15);
    expect(target.velocity.y).toBeGreaterThan(25 * reach);
  });

  // Each bounce sets the other side closing, so only a lasting contact ends the impacts.
  test.each([0.5, 1])('a ball of restitution %d is squeezed by a press, and does not rattle', (restitution) => {
    const world = createWorld();
    addFloor(world);
    world.createBody({ type: 'kinematic', shape: slab(2, 0.5, 2), position: [0, 0.9, 0], velocity: [0, -0.5, 0] });
    const body = world.createBody({ shape: ball(0.2), position: [0, 0.2, 0], restitution });
    run(world, 6);
    run(world, 10, () => {
      const overlap = (0.5 * world.tick) / 60;
      expectNear(body.position.y, 0.2 - overlap / 2, overlap / 2);
      expect(size(body.velocity)).toBeLessThan(0.51);
    });
  });

  test('an elastic ball keeps its height over twenty bounces', () => {
    const world = createWorld();
    addFloor(world);
    const body = world.createBody({ shape: ball(0.05), mass: 1, position: [0, 0.25, 0], restitution: 1 });
    run(world, 490);
    expectWithin(body.position.y - 0.05 + kineticEnergy(body) / 9.81, 0.2, 0.01);
  });
});
