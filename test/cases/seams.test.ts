import { World } from 'cairn-physics';
import { expect, it } from 'vitest';
import { addFloor, ball, cube, inEachMode, run, size } from '../support/scenes.js';

const corners = (x, y, z) => [-x, x].flatMap((a) => [-y, y].flatMap((b) => [-z, z].flatMap((c) => [a, b, c])));
const BOX_TRIANGLES = [
  0, 1, 3, 0, 3, 2, 4, 6, 7, 4, 7, 5, 0, 4, 5, 0, 5, 1, 2, 3, 7, 2, 7, 6, 0, 2, 6, 0, 6, 4, 1, 5, 7, 1, 7, 3,
];
const closedMesh = (x, y, z) => ({ type: 'mesh', vertices: corners(x, y, z), indices: BOX_TRIANGLES });
const heightField = (heights) => ({ type: 'heightfield', rows: 3, columns: 3, heights, cellSize: 1 });
/** Each is 2 m square, and comes with the height of its top. */
const TILES = {
  boxes: [{ type: 'box', halfExtents: [1, 0.5, 1] }, 0.5],
  'height fields': [heightField(new Array(9).fill(0)), 0],
  'closed meshes': [closedMesh(1, 0.5, 1), 0.5],
};
const ON_ITS_SIDE = [Math.SQRT1_2, 0, 0, Math.SQRT1_2];
const WHEEL = { type: 'cylinder', radius: 0.3, halfHeight: 0.2 };

inEachMode((createWorld) => {
  function tiledWorld(tiles, friction) {
    const world = createWorld();
    const [shape, top] = TILES[tiles];
    for (let tile = 0; tile < 6; tile++)
      world.createBody({ type: 'static', shape, position: [2 * tile, -top, 0], friction });
    return world;
  }

  function expectSmoothRide(world, body, speed) {
    run(world, Math.min(40, 540 / speed), () => expect(Math.abs(body.velocity.y)).toBeLessThan(0.02));
    expect(body.position.x).toBeGreaterThan(1.3);
    expect(size(body.velocity) / speed).toBeGreaterThan(0.995);
  }

  it.each(['height fields', 'closed meshes'])('slides bodies over flush %s without a bump', (tiles) => {
    for (const shape of [cube(0.6), ball(0.3), { type: 'hull', points: corners(0.4, 0.3, 0.4) }]) {
      for (const speed of [2, 10, 40]) {
        const world = tiledWorld(tiles, 0);
        const body = world.createBody({ shape, position: [0.13, 0.3, 0], rotation: [0, 0.25, 0, 1] });
        run(world, 5);
        body.setVelocity([speed, 0, 0]);
        expectSmoothRide(world, body, speed);
      }
    }
  });

  it.each(Object.keys(TILES))('slides a spinning cube over flush %s without a bump', (tiles) => {
    for (const speed of [2, 10]) {
      const world = tiledWorld(tiles, 0);
      const body = world.createBody({ shape: cube(), position: [0.1, 0.5, 0] });
      run(world, 5);
      body.setVelocity([speed, 0, 0]);
      body.setAngularVelocity([0, 10, 0]);
      expectSmoothRide(world, body, speed);
    }
  });

  it.each(Object.keys(TILES))('lets bodies tumble over flush %s, which push only upward', (tiles) => {
    const capsule = { type: 'capsule', radius: 0.1, halfHeight: 0.3 };
    for (const shape of [cube(0.4), capsule, WHEEL, { type: 'hull', points: corners(0.4, 0.1, 0.2) }]) {
      for (let start = 0; start < 6; start++) {
        const world = tiledWorld(tiles, 0);
        const motion = { velocity: [8, 0, 0], angularVelocity: [2 * start, 2, -15] };
        const body = world.createBody({ shape, position: [start / 3, 0.5, 0], ...motion });
        let lowest = 1;
        run(world, 55, () => {
          expect(Math.hypot(body.velocity.x - 8, body.velocity.z)).toBeLessThan(0.02);
          lowest = Math.min(lowest, body.position.y);
        });
        expect(lowest).toBeGreaterThan(0.09);
        expect(lowest).toBeLessThan(0.4);
      }
    }
  });

  it.each(Object.keys(TILES))('lets a spinning cube land on the seam of flush %s, which push only upward', (tiles) => {
    for (const [x, rotation, angularVelocity] of [
      [0.68, [0.01, 0.58, 0.52, 0.07], [1, 3, -4]],
      [0.71, [0.49, 0.29, 0.25, 0.44], [3, 3, 0]],
      [0.76, [0.41, 0.82, 0.81, 0.84], [0, 3, -12]],
      [0.6, [0.8, 0.64, 0.67, 0.65], [5, 6, -4]],
    ]) {
      const world = tiledWorld(tiles, 0);
      const motion = { velocity: [1, -2, 0], angularVelocity };
      const body = world.createBody({ shape: cube(0.4), position: [x, 0.4, 0], rotation, ...motion });
      run(world, 12, () => expect(Math.hypot(body.velocity.x - 1, body.velocity.z)).toBeLessThan(0.02));
      expect(body.velocity.y).toBeGreaterThan(-2);
    }
  });

  it.each([
    ['plank', { type: 'box', halfExtents: [0.1, 0.75, 0.1] }, 0.75 * Math.cos(0.3) + 0.1 * Math.sin(0.3), 0],
    ['capsule', { type: 'capsule', radius: 0.25, halfHeight: 0.5 }, 0.25 + 0.5 * Math.cos(0.3), -4],
  ])('lets the foot of a toppling %s slip over flush boxes', (_, shape, height, speed) => {
    for (const start of [0.32, 0.38, 0.45]) {
      const world = tiledWorld('boxes', 0);
      const position = [3 + start - speed / 4, height, 0];
      const rotation = [0, 0, -Math.sin(0.15), Math.cos(0.15)];
      const body = world.createBody({ shape, position, rotation, velocity: [speed, 0, 0], friction: 0 });
      // With no friction, a level floor cannot push sideways.
      run(world, 26, () => expect(Math.abs(body.velocity.x - speed)).toBeLessThan(0.01));
      expect(body.angularVelocity.z).toBeLessThan(-2.5);
    }
  });

  it.each(Object.keys(TILES))('rolls wheels and balls over flush %s without a bump', (tiles) => {
    for (const shape of [WHEEL, ball(0.3)]) {
      for (const speed of [2, 25]) {
        const world = tiledWorld(tiles, 1);
        const body = world.createBody({ shape, position: [0.1, 0.3, 0], rotation: ON_ITS_SIDE });
        run(world, 5);
        body.setVelocity([speed, 0, 0]);
        body.setAngularVelocity([0, 0, -speed / 0.3]);
        expectSmoothRide(world, body, speed);
      }
    }
  });

  it.each([
    ['a step of 3 mm', 0.5, 0.003],
    ['a strip of 5 mm', 0.0025, 0.005],
  ])('stops a sliding cube at %s on a floor', (_, halfWidth, height) => {
    const world = createWorld();
    addFloor(world, { friction: 0 });
    const shape = { type: 'box', halfExtents: [halfWidth, 0.05, 2] };
    world.createBody({ type: 'static', shape, position: [1 + halfWidth, height - 0.05, 0], friction: 0 });
    const body = world.createBody({ shape: cube(), position: [0, 0.5, 0], velocity: [1, 0, 0], lockRotation: true });
    run(world, 60);
    expect(body.position.x).toBeLessThan(0.51);
  });

  it('rolls a wheel and a ball over tiles that are smaller than they are', () => {
    for (const shape of [WHEEL, ball(0.3)]) {
      const world = createWorld();
      const tile = { type: 'box', halfExtents: [0.1, 0.05, 0.25] };
      for (let x = 0; x < 3; x += 0.2) world.createBody({ type: 'static', shape: tile, position: [x, -0.05, 0] });
      const body = world.createBody({ shape, position: [0.13, 0.3, 0], rotation: ON_ITS_SIDE });
      run(world, 5);
      body.setVelocity([3, 0, 0]);
      body.setAngularVelocity([0, 0, -10]);
      expectSmoothRide(world, body, 3);
    }
  });

  it.each([
    ['a closed mesh', closedMesh(0.5, 0.5, 0.5)],
    ['a mesh that is smaller than it', closedMesh(0.02, 0.02, 0.02), 0.48],
    ['a ridge', heightField([-0.5, 0.5, -0.5, -0.5, 0.5, -0.5, -0.5, 0.5, -0.5])],
  ])('lets a fast body pass 2 cm over %s, and deflects one that is lower', (_, ground, lift = 0) => {
    for (const shape of [ball(0.1), cube(0.2)]) {
      for (const speed of [10, 100]) {
        const [over, into] = [0.62, 0.55].map((height) => {
          const world = createWorld({ gravity: [0, 0, 0] });
          world.createBody({ type: 'static', shape: ground, position: [0, lift, 0] });
          const body = world.createBody({ shape, position: [-2.2, height, 0], velocity: [speed, 0, 0] });
          run(world, 200 / speed);
          return body.velocity;
        });
        expect(over).toEqual({ x: speed, y: 0, z: 0 });
        expect(into.x).toBeLessThan(0.9 * speed);
      }
    }
  });
});

/** Flush dynamic crates, whose tops are at y = 0.5. */
function addCrates(world, columns, rows) {
  addFloor(world);
  for (let index = 0; index < columns * rows; index++)
    world.createBody({ shape: cube(0.5), position: [(index % columns) / 2, 0.25, Math.floor(index / columns) / 2] });
}

inEachMode((createWorld) => {
  it.each([0, 60])('a box slides along crates that have rested for %i ticks, as far as friction lets it', (ticks) => {
    const world = createWorld();
    addCrates(world, 6, 1);
    const box = world.createBody({ shape: cube(0.2), position: [0, 0.6, 0] });
    run(world, ticks);
    box.setVelocity([3, 0, 0]);
    run(world, 50);
    // v² ÷ 2μg.
    expect(box.position.x).toBeCloseTo(9 / 9.81, 1);
  });
});

it('a smooth ball keeps its speed over an island of 324 crates', () => {
  const world = new World({ sleep: false });
  addCrates(world, 18, 18);
  const glider = world.createBody({ shape: ball(0.1), friction: 0, position: [1, 0.6, 2.1], velocity: [2, 0, 0] });
  run(world, 40);
  expect(glider.velocity.x).toBeCloseTo(2, 2);
});
