import { expect, it } from 'vitest';
import { addFloor, ball, cube, inEachMode, run, size } from '../support/scenes.js';

const G = 9.81;

inEachMode((createWorld, isMerging) => {
  it('a stack bears its weight, awake and at rest', () => {
    const world = createWorld();
    const floor = addFloor(world);
    const lower = world.createBody({ shape: cube(), position: [0, 0.5, 0], mass: 30 });
    const upper = world.createBody({ shape: ball(), position: [0, 1.5, 0], mass: 20 });
    world.createBody({ type: 'static', shape: cube(5), sensor: true });
    for (const ticks of [12, 120]) {
      run(world, ticks);
      const [below, above, ...rest] = lower.contacts;
      expect([below.otherBody.id, above.otherBody.id, rest]).toEqual([floor.id, upper.id, []]);
      expect(below.geometry).toBe(lower.geometries[0]);
      expect(below.otherGeometry).toBe(floor.geometries[0]);
      expect(below.normal).toEqual({ x: 0, y: 1, z: 0 });
      expect(above.normal.y).toBeCloseTo(-1, 4);
      expect(below.force.y / (50 * G)).toBeCloseTo(1, 1);
      expect(above.force.y / (20 * G)).toBeCloseTo(-1, 1);
      expect(floor.contacts[0].force.y).toBe(-below.force.y);
      expect([below.points.length, above.points.length]).toEqual([4, 1]);
      for (const { x, y, z } of below.points)
        expect(Math.hypot(Math.abs(x) - 0.5, y, Math.abs(z) - 0.5)).toBeLessThan(0.005);
    }
    expect([lower.isSleeping, lower.isMerged]).toEqual([true, isMerging]);
  });

  it('the force includes friction', () => {
    const world = createWorld();
    addFloor(world);
    const crate = world.createBody({ shape: cube(), position: [0, 0.5, 0], velocity: [5, 0, 0], mass: 10 });
    run(world, 20);
    expect(crate.contacts[0].force.x / (10 * G)).toBeCloseTo(-0.5, 1);
  });

  it('points go along with cargo', () => {
    const world = createWorld();
    const velocity = [3, 0, 0];
    world.createBody({ type: 'kinematic', shape: cube(4), position: [0, -2, 0], velocity });
    const crate = world.createBody({ shape: cube(), position: [0, 0.5, 0], velocity });
    run(world, 120);
    expect(crate.isMerged).toBe(isMerging);
    const [{ points, force }] = crate.contacts;
    expect(points.reduce((sum, { x }) => sum + x / 4, 0)).toBeCloseTo(6, 2);
    expect(size(force) / (1000 * G)).toBeCloseTo(1, 1);
  });

  it('a contact goes at once when a body is moved away or removed', () => {
    const world = createWorld();
    const floor = addFloor(world);
    const [moved, removed] = [0, 3].map((x) => world.createBody({ shape: cube(), position: [x, 0.5, 0] }));
    run(world, 60);
    expect(floor.contacts.length).toBe(2);
    moved.setPosition([0, 1, 0]);
    world.removeBody(removed);
    expect(floor.contacts).toEqual([]);
  });
});
