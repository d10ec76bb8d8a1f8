import { World } from 'cairn-physics';
import { expect, it } from 'vitest';
import { addFloor, ball, cube, run, size } from '../support/scenes.js';

it('lands a box that falls flat without a kick, from any height', () => {
  for (let step = 0; step < 24; step++) {
    const world = new World({ checked: true });
    addFloor(world);
    const box = world.createBody({ shape: cube(0.6), position: [0, 1 + step * 0.037, 0] });
    run(world, 60, () => expect(size(box.angularVelocity)).toBeLessThan(0.1));
    expect(Math.hypot(box.position.x, box.position.z)).toBeLessThan(0.001);
  }
});

it('stays awake until it has been pushed out of an overlap', () => {
  const world = new World({ checked: true, gravity: [0, 0, 0] });
  world.createBody({ type: 'static', shape: cube(100), position: [0, -50, 0] });
  const body = world.createBody({ shape: ball(), position: [0, -3, 0] });
  run(world, 150);
  expect([body.isSleeping, body.position.y > 0.49]).toEqual([true, true]);
  expect(world.overlapPoint({ point: [0, 0.9, 0] }).map((hit) => hit.body)).toEqual([body]);
});

it('a crate that is dropped on another does not rebound, wherever in a sub-step it lands', () => {
  for (let millimetres = 340; millimetres < 380; millimetres++) {
    const world = new World();
    addFloor(world);
    world.createBody({ shape: cube(0.5), mass: 8, position: [0, 0.25, 0] });
    run(world, 40);
    const crate = world.createBody({ shape: cube(0.5), mass: 8, position: [0, 0.75 + millimetres / 1000, 0] });
    run(world, 25, () => expect(crate.velocity.y).toBeLessThan(0.02 * Math.sqrt(2 * 9.81 * 0.34)));
  }
});

it.each([0.01, 0.1, 0.15])('a ball on a slope of %d° rolls on, and does not fall asleep', (degrees) => {
  const slope = (degrees * Math.PI) / 180;
  const world = new World({ gravity: [9.81 * Math.sin(slope), -9.81 * Math.cos(slope), 0] });
  addFloor(world);
  const body = world.createBody({ shape: ball(0.5), position: [0, 0.5, 0] });
  run(world, 600);
  expect(body.position.x / (((5 / 7) * 9.81 * Math.sin(slope) * 10 ** 2) / 2)).toBeCloseTo(1, 1);
});

it.each([
  [0.8, 4],
  [2, 1],
  [5, 1],
  [5, 4],
  [8, 4],
])('a crate that lands on another at %d m/s, with %d times its mass, does not rebound', (speed, ratio) => {
  const world = new World({ checked: true });
  addFloor(world);
  world.createBody({ shape: cube(0.2), mass: 8, position: [0, 0.1, 0] });
  run(world, 10);
  const crate = world.createBody({
    shape: cube(0.2),
    mass: 8 * ratio,
    position: [0, 0.31, 0],
    velocity: [0, -speed, 0],
  });
  for (let tick = 0; tick < 20; tick++) {
    world.step();
    expect(crate.velocity.y).toBeLessThan(0.02 * speed);
  }
  expect(crate.position.y).toBeCloseTo(0.3, 2);
});

it('a flat stone that lies across the low ridge of a mesh comes to rest on it', () => {
  const vertices = [-5, 0, 5].flatMap((x) => [-5, 5].flatMap((z) => [x, -0.06 * Math.abs(x), z]));
  const ground = { type: 'mesh', vertices, indices: [0, 1, 2, 2, 1, 3, 2, 3, 4, 4, 3, 5] };
  const corners = [
    [-0.3, -0.1],
    [0.05, -0.25],
    [0.3, 0.05],
    [0.1, 0.3],
    [-0.2, 0.2],
  ];
  const points = corners.flatMap(([x, z]) => [x, 0, z, 0.7 * x, 0.2, 0.7 * z]);
  for (let turn = 0; turn < 3; turn += 0.1) {
    const world = new World({ checked: true });
    world.createBody({ type: 'static', shape: ground });
    const rotation = [0, Math.sin(turn), 0, Math.cos(turn)];
    const stone = world.createBody({ shape: { type: 'hull', points }, position: [0, 0.01, 0], rotation });
    run(world, 240);
    expect(stone.isSleeping).toBe(true);
  }
});

it('friction acts at the corner that a box slides on, and not at those that hover 2 mm above the floor', () => {
  const world = new World({ checked: true });
  addFloor(world, { friction: 0.5 });
  const box = world.createBody({
    shape: cube(1),
    position: [0, 0.502, 0],
    rotation: [0.001, 0, 0.001, 1],
    velocity: [0, 0, 5],
    lockRotation: [true, false, true],
    friction: 0.5,
  });
  run(world, 3);
  // The corner's path is 0.5 m from the axis, about which a cube has I = m ÷ 6.
  const lost = 5 - box.velocity.z;
  expect(lost).toBeGreaterThan(0.2);
  expect(Math.abs(box.angularVelocity.y) / (3 * lost)).toBeCloseTo(1, 1);
});

it('a drum that lands nearly flat on another sinks by under 2 mm', () => {
  const shape = { type: 'cylinder', radius: 0.5, halfHeight: 0.25 };
  for (let turn = 0; turn < 6; turn += 0.25) {
    const world = new World({ checked: true });
    world.createBody({ type: 'static', shape });
    const rotation = [0.02 * Math.cos(turn), 0, 0.02 * Math.sin(turn), 1];
    const drum = world.createBody({ shape, position: [0.05, 0.6 + turn / 10, 0], rotation });
    run(world, 60, () => expect(drum.position.y).toBeGreaterThan(0.498));
  }
});
