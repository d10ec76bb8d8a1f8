import { expect, it } from 'vitest';
import { ball, cube, inEachMode, run, size } from '../support/scenes.js';

const box = (x, y, z) => ({ type: 'box', halfExtents: [x, y, z] });
const NO_GRAVITY = { gravity: [0, 0, 0] };
const typesOf = (events, prefix) => events.map(({ type }) => type).filter((type) => type.startsWith(prefix));
const WALLS = {
  box: { shape: box(0.01, 5, 5) },
  mesh: { shape: { type: 'mesh', vertices: [0, -5, -5, 0, -5, 5, 0, 5, 5, 0, 5, -5], indices: [0, 1, 2, 0, 2, 3] } },
};

inEachMode((createWorld) => {
  it.each([
    ['cube', cube(), 0.5, 10],
    ['small cube', cube(0.1), 0.05, 10],
    ['slow cube', cube(), 0.5, 0.8],
    ['capsule', { type: 'capsule', radius: 0.25, halfHeight: 0.5 }, 0.25, 10],
    ['ball', ball(), 0.5, 10],
  ])('slides a frictionless %s over flush boxes with no loss and no hop', (name, shape, height, speed) => {
    const world = createWorld();
    for (let tile = 0; tile < 24; tile++)
      world.createBody({ type: 'static', shape: box(0.5, 0.5, 2), position: [tile, -0.5, 0], friction: 0 });
    const rotation = name === 'capsule' ? [0, 0, Math.SQRT1_2, Math.SQRT1_2] : [0, 0, 0, 1];
    const body = world.createBody({ shape, position: [0.93, height, 0], rotation, friction: 0 });
    run(world, 10);
    body.setVelocity([speed, 0, 0]);
    run(world, 120, () => expect(Math.abs(body.velocity.y)).toBeLessThan(0.02));
    expect(body.velocity.x / speed).toBeGreaterThan(0.995);
  });

  it.each([3, 10, 25])('bounces a ball at %i m/s off a floor near a seam as off one piece', (speed) => {
    const [along, down] = [0.8 * speed, 0.6 * speed];
    for (let landing = -1; landing < 0.2; landing += 0.05) {
      const world = createWorld(NO_GRAVITY);
      for (const x of [-5, 5])
        world.createBody({ type: 'static', shape: box(5, 0.5, 2), position: [x, -0.5, 0], friction: 0 });
      const position = [(landing * along - 2.2 * along) / 60, 0.1 + (2.2 * down) / 60, 0];
      const body = world.createBody({ shape: ball(0.1), position, velocity: [along, -down, 0], restitution: 0.5 });
      run(world, 5);
      expect(Math.hypot(body.velocity.x - along, body.velocity.y - down / 2)).toBeLessThan(speed / 50);
    }
  });

  it.each([0.05, 2])('lets no ball that has just landed through a kerb %f m high', (height) => {
    for (let landing = -0.4; landing < -0.1; landing += 0.02) {
      const world = createWorld(NO_GRAVITY);
      world.createBody({ type: 'static', shape: box(5, 0.5, 2), position: [-5, -0.5, 0], friction: 0 });
      world.createBody({ type: 'static', shape: box(5, 2, 2), position: [5, height - 2, 0], friction: 0 });
      const body = world.createBody({ shape: ball(0.04), position: [landing - 0.1, 0.1, 0], velocity: [30, -18, 0] });
      run(world, 5, () => expect(body.position.x).toBeLessThan(-0.03));
    }
  });

  it('lets a cube be pushed over a seam from rest', () => {
    const world = createWorld();
    for (const x of [-1, 1])
      world.createBody({ type: 'static', shape: box(1, 0.5, 2), position: [x, -0.5, 0], friction: 0 });
    const body = world.createBody({ shape: cube(), position: [-0.5, 0.5, 0], friction: 0 });
    run(world, 10);
    run(world, 120, () => body.applyForce([50, 0, 0]));
    expect(body.velocity.x).toBeCloseTo(0.1, 3);
  });

  it.each(Object.keys(WALLS))('never lets a ball at 200 m/s through a thin %s wall', (wall) => {
    for (let offset = 0; offset < 20; offset++) {
      const world = createWorld();
      world.createBody({ type: 'static', ...WALLS[wall] });
      const body = world.createBody({
        shape: ball(0.025),
        position: [-5 - offset * 0.173, 0, 0],
        velocity: [200, offset, 0],
      });
      run(world, 8, () => expect(body.position.x).toBeLessThan(0));
    }
  });

  it.each(Object.keys(WALLS))('never lets what is hit during a step through a thin %s wall', (wall) => {
    for (const shape of [ball(0.025), cube(0.05), { type: 'capsule', radius: 0.01, halfHeight: 0.2 }]) {
      for (let offset = 0; offset < 6; offset++) {
        const world = createWorld(NO_GRAVITY);
        world.createBody({ type: 'static', ...WALLS[wall] });
        const target = world.createBody({ shape, position: [-0.5, 0, 0] });
        const hammer = world.createBody({
          shape: ball(0.1),
          position: [-1 - offset, 0.01 * offset, 0],
          velocity: [400, 0, 0],
          mass: 50,
        });
        run(world, 12, () => expect(Math.max(target.position.x, hammer.position.x)).toBeLessThan(0));
        expect(target.position.x).not.toBe(-0.5);
      }
    }
  });

  it('lets a fast ball pass close by a corner untouched', () => {
    const world = createWorld(NO_GRAVITY);
    world.createBody({ type: 'static', shape: cube() });
    const body = world.createBody({ shape: ball(0.1), position: [-2.2, 0.61, 0], velocity: [100, 0, 0] });
    expect(run(world, 5)).toEqual([]);
    expect(body.velocity).toEqual({ x: 100, y: 0, z: 0 });
  });

  it('swaps the velocities of two elastic balls at 100 m/s each', () => {
    const world = createWorld(NO_GRAVITY);
    const [left, right] = [-1, 1].map((side) =>
      world.createBody({
        shape: ball(0.05),
        position: [side * 4.1, 0, 0],
        velocity: [-100 * side, 0, 0],
        restitution: 1,
      }),
    );
    run(world, 6);
    expect(left.velocity.x).toBeCloseTo(-100, 1);
    expect(right.velocity.x).toBeCloseTo(100, 1);
  });

  it('sends a ball that is struck half full off at 30°', () => {
    const world = createWorld(NO_GRAVITY);
    const options = { shape: ball(0.03), restitution: 1, friction: 0 };
    world.createBody({ ...options, position: [-0.51, -0.03, 0], velocity: [8, 0, 0] });
    const struck = world.createBody(options);
    run(world, 10);
    expect((Math.atan2(struck.velocity.y, struck.velocity.x) * 180) / Math.PI).toBeCloseTo(30, -0.3);
    expect(size(struck.velocity)).toBeCloseTo(8 * Math.cos(Math.PI / 6), 0.7);
    expect(size(struck.angularVelocity)).toBeLessThan(0.1);
  });

  it.each([true, false])('scores a fast ball only if no paddle is in the way (paddle: %s)', (hasPaddle) => {
    for (let offset = 0; offset < 8; offset++) {
      const world = createWorld(NO_GRAVITY);
      if (hasPaddle) world.createBody({ type: 'kinematic', shape: box(0.02, 0.5, 0.5) });
      world.createBody({ type: 'static', shape: box(0.01, 2, 2), position: [0.2, 0, 0], sensor: true });
      world.createBody({
        shape: ball(0.03),
        position: [-3 - offset * 0.31, 0, 0],
        velocity: [120, 0, 0],
        restitution: 1,
      });
      expect(typesOf(run(world, 8), 'sensor')).toEqual(hasPaddle ? [] : ['sensorEnter', 'sensorExit']);
    }
  });

  it('reports one enter and one exit for a body that lands in a sensor, rests there and is lifted out', () => {
    const world = createWorld();
    world.createBody({ type: 'static', shape: box(5, 0.5, 5), position: [0, -0.5, 0] });
    const sensor = world.createBody({ type: 'static', shape: cube(2), sensor: true });
    const body = world.createBody({ shape: cube(), position: [0, 3, 0] });
    const landing = run(world, 150);
    expect([body.isSleeping, body.isMerged]).toEqual([true, world.mergeSplit.isEnabled]);
    const lifting = run(world, 60, () => body.setVelocity([0, 3, 0]));
    expect([typesOf(landing, 'sensor'), typesOf(lifting, 'sensor')]).toEqual([['sensorEnter'], ['sensorExit']]);
    expect(landing[0]).toMatchObject({ sensor: sensor.id, visitor: body.id });
  });
});
