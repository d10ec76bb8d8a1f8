// Heaps of small bodies that are scattered so fast that each can reach hundreds of others within a tick.
import { World } from 'cairn-physics';
import { describe, expect, test } from 'vitest';
import { kineticEnergy } from '../support/energy.js';
import { expectWithin } from '../support/expectations.js';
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
