// Heaps of small bodies that are scattered so fast that each can reach hundreds of others within a tick.
import { World } from 'cairn-physics';
import { describe, expect, test } from 'vitest';
import { kineticEnergy } from '../support/energy.js';
import { expectNear, expectWithin } from '../support/expectations.js';
import { addFloor, ball, cube, run } from '../support/scenes.js';

const total = (bodies, read) => bodies.reduce((sum, body) => sum + read(body), 0);

function addHeap(world, side: number, bottom: number, options = {}) {
  return Array.from({ length: 512 }, (_, index) => {
    const cell = [(index % 8) - 3.5, (index >> 6) + 0.5, ((index >> 3) % 8) - 3.5];
    const [x, y, z] = cell.map((part) => 1.01 * side * part);
    return world.createBody({ shape: cube(side), position: [x, bottom + y, z], ...options });
  });
}

describe('512 dice of 2 cm', { tags: ['slow'] }, () => {
  test('are thrown down at 10 m/s, stay over the floor and lose most of their energy', () => {
    const world = new World();
    addFloor(world);
    const dice = addHeap(world, 0.02, 0.5, { velocity: [0, -10, 0] });
    const before = total(dice, kineticEnergy);
    run(world, 12);
    expect(Math.min(...dice.map(({ position }) => position.y))).toBeGreaterThan(0.005);
    expect(total(dice, kineticEnergy)).toBeLessThan(before / 2);
  });

  test('take momentum from a steel ball at 50 m/s, and add no energy', () => {
    const world = new World({ gravity: [0, 0, 0] });
    const dice = addHeap(world, 0.02, -0.08);
    const shot = world.createBody({ shape: ball(0.04), density: 8000, position: [-0.6, 0, 0], velocity: [50, 0, 0] });
    const before = kineticEnergy(shot);
    run(world, 4);
    const all = [shot, ...dice];
    expectWithin(
      total(all, ({ mass, velocity }) => mass * velocity.x),
      50 * shot.mass,
      0.001,
    );
    expect(total(all, kineticEnergy)).toBeLessThan(before);
    // Even if it only swept aside the dice in its way, a column as wide as itself, it would be this slow.
    const swept = 1000 * Math.PI * 0.04 ** 2 * 0.16;
    expect(shot.velocity.x).toBeLessThan((50 * shot.mass) / (shot.mass + swept / 2));
  });
});

test('a heap that is scattered far away does not let a load crush a crate', { tags: ['slow'] }, () => {
  const world = new World();
  addFloor(world);
  addHeap(world, 0.02, 0.05, { velocity: [0, -30, 0], restitution: 0.3 });
  world.createBody({ shape: cube(0.2), position: [20, 0.1, 0], mass: 1 });
  const load = world.createBody({ shape: cube(0.6), position: [20, 0.55, 0], mass: 1000, velocity: [0, -8, 0] });
  run(world, 3, () => expect(load.position.y - 0.3).toBeGreaterThan(0.1));
});

test('a box that is shaken at 4 Hz keeps its 100 marbles, behind walls of 1 cm', { tags: ['slow'] }, () => {
  const world = new World();
  const geometries = [0, 1, 2].flatMap((axis) =>
    [-1, 1].map((side) => ({
      shape: { type: 'box', halfExtents: [0, 1, 2].map((other) => (other === axis ? 0.005 : 0.07)) },
      position: [0, 1, 2].map((other) => (other === axis ? 0.065 * side : 0)),
    })),
  );
  const box = world.createBody({ type: 'kinematic', geometries });
  const marbles = Array.from({ length: 100 }, (_, index) => {
    const position = [index % 5, Math.floor(index / 25), Math.floor(index / 5) % 5].map((cell) => 0.02 * (cell - 2));
    return world.createBody({ shape: ball(0.008), position, restitution: 0.8 });
  });
  for (let tick = 1; tick <= 60; tick++) {
    const phase = (8 * Math.PI * tick) / 60;
    box.moveTo([0.1 * Math.sin(phase), 0.1 * Math.sin(1.3 * phase), 0]);
    world.step();
  }
  for (const { position } of marbles) expectNear(position, box.position, 0.06);
});
