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

it.each([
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
