import { World } from 'cairn-physics';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import {
  between,
  convexShapes,
  cross,
  directions,
  dot,
  inCube,
  leastOf,
  list,
  logBetween,
  minus,
  norm,
  places,
  plus,
  rotations,
  rounded,
  solid,
  times,
  unit,
} from './reference.js';

/** From 1 cm across to 10 km. */
const targets = fc.record({ made: convexShapes(0.01, 4900), position: places, rotation: rotations });
const probes = fc.record({ made: convexShapes(0.01, 100), rotation: rotations });

function setUp({ made: { shape, size }, position, rotation }) {
  const world = new World({ checked: true });
  world.createBody({ type: 'static', shape, position, rotation });
  return { world, size, target: solid(shape, position, rotation) };
}

/** Positions have 20 fractional bits, and rotations 24. */
const toleranceAt = (size) => 1e-5 + 1e-6 * size;

describe('against a convex shape of any size, anywhere', () => {
  it('a ray hits where it first enters, from any distance', () => {
    let hits = 0;
    const property = fc.property(
      targets,
      inCube(0.7),
      directions,
      logBetween(0.01, 9e5),
      logBetween(1e-9, 1e9),
      (given, aim, way, range, scale) => {
        const { world, size, target } = setUp(given);
        const tolerance = toleranceAt(size);
        const origin = plus(plus(target.middle, aim, size), way, -range).map(rounded);
        const heightAt = (distance) => target.height(plus(origin, way, distance));
        const hit = world.castRay({ origin, direction: times(way, scale) });
        if (!hit) {
          if (heightAt(0) > tolerance) expect(leastOf(heightAt, 0, range + 4 * size)).toBeGreaterThan(-tolerance);
          return;
        }
        hits++;
        const [point, normal] = [list(hit.point), list(hit.normal)];
        expect(norm(minus(point, plus(origin, way, hit.distance)))).toBeLessThan(tolerance);
        expect(Math.abs(target.height(point))).toBeLessThan(tolerance);
        expect(leastOf(heightAt, 0, hit.distance)).toBeGreaterThan(-tolerance);
        expect(norm(normal)).toBeCloseTo(1, 6);
        expect(dot(minus(target.support(normal), point), normal)).toBeLessThan(10 * tolerance);
        expect(dot(normal, way)).toBeLessThan(0.05);
        expect(world.castRay({ origin, direction: times(way, scale), maxDistance: hit.distance })).toEqual(hit);
        if (hit.distance > 0)
          expect(
            world.castRay({ origin, direction: times(way, scale), maxDistance: hit.distance - 2 ** -20 }),
          ).toBeNull();
      },
    );
    fc.assert(property, { numRuns: 600 });
    expect(hits).toBeGreaterThan(120);
  });

  it('a point is held if it is inside', () => {
    const property = fc.property(targets, inCube(0.6), (given, offset) => {
      const { world, size, target } = setUp(given);
      const point = plus(target.middle, offset, size);
      fc.pre(Math.abs(target.height(point)) > toleranceAt(size));
      expect(world.overlapPoint({ point }).length).toBe(target.height(point) < 0 ? 1 : 0);
    });
    fc.assert(property, { numRuns: 250 });
  });

  /** The probe's position at which it touches the target, with this normal between them. */
  function touch(target, { made: { shape }, rotation }, normal) {
    const probe = solid(shape, [0, 0, 0], rotation);
    const tip = probe.support(times(normal, -1));
    return { probe, position: minus(target.support(normal), tip) };
  }

  it('a shape overlaps when it is just inside, and not when it is just outside', () => {
    const property = fc.property(targets, probes, directions, (given, moving, normal) => {
      const { world, size, target } = setUp(given);
      const { probe, position } = touch(target, moving, normal);
      const tolerance = 4 * toleranceAt(size + moving.made.size);
      const countAt = (at) =>
        world.overlapShape({ shape: moving.made.shape, rotation: moving.rotation, position: at }).length;
      expect(countAt(plus(position, normal, tolerance))).toBe(0);
      const inward = unit(minus(target.middle, target.support(normal)));
      expect(countAt(plus(position, inward, 10 * tolerance))).toBe(1);
      expect(countAt(minus(target.middle, probe.middle))).toBe(1);
    });
    fc.assert(property, { numRuns: 250 });
  });

  it('a moving shape hits where it first touches, and misses what it passes', () => {
    const property = fc.property(
      targets,
      probes,
      directions,
      directions,
      logBetween(0.01, 1e5),
      between(0, 2),
      (given, moving, normal, other, range, slant) => {
        fc.pre(norm(cross(normal, other)) > 0.1);
        const { world, size, target } = setUp(given);
        const { position } = touch(target, moving, normal);
        const tolerance = 4 * toleranceAt(size + moving.made.size);
        const {
          made: { shape },
          rotation,
        } = moving;
        const castTo = (end, direction) =>
          world.castShape({ shape, rotation, direction, position: plus(end, direction, -range) });
        const sideways = unit(cross(normal, other));
        expect(castTo(plus(position, normal, tolerance), sideways)).toBeNull();

        // Towards the inside of the target, so that the hit is no graze of a corner.
        const way = unit(plus(unit(minus(target.middle, target.support(normal))), normal, -slant / 8));
        const hit = castTo(position, way);
        expect(Math.abs(hit.distance - range) * -dot(way, normal)).toBeLessThan(tolerance);
        const moved = solid(shape, plus(position, way, hit.distance - range), rotation);
        const [point, found] = [list(hit.point), list(hit.normal)];
        expect(Math.abs(target.height(point))).toBeLessThan(4 * tolerance);
        expect(Math.abs(moved.height(point))).toBeLessThan(4 * tolerance);
        expect(dot(minus(target.support(found), moved.support(times(found, -1))), found)).toBeLessThan(4 * tolerance);
      },
    );
    fc.assert(property, { numRuns: 250 });
  });
});
