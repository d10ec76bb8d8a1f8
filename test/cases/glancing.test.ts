import { World } from 'cairn-physics';
import { describe, expect, it } from 'vitest';
import { ball, run, size } from '../support/scenes.js';

const DEGREE = Math.PI / 180;
const RADII = [0.0286, 0.5];
const CUTS = [5, 20, 45, 60, 70, 77, 80];
const upright = (radius) => ({ type: 'capsule', radius, halfHeight: radius });
const post = (radius) => ({ type: 'cylinder', radius, halfHeight: 2 * radius });

/**
 * Sends a body along x at another of its mass and radius, so that they touch after `ticks` with the line of centres
 * `cut` degrees off its course. With no friction the impulse lies along that line, and is (1 + e) v cos(cut) times the
 * reduced mass.
 */
function expectCut({ striker, target, type, radius, cut, speed, ticks, restitution }) {
  const world = new World({ checked: true, gravity: [0, 0, 0] });
  const material = { friction: 0, restitution };
  world.createBody({ type, shape: target(radius), ...material, ...(type === 'dynamic' && { mass: 1 }) });
  const [cosine, sine] = [Math.cos(cut * DEGREE), Math.sin(cut * DEGREE)];
  const position = [-2 * radius * cosine - (ticks * speed) / 60, 0, -2 * radius * sine];
  const body = world.createBody({ shape: striker(radius), mass: 1, position, velocity: [speed, 0, 0], ...material });
  run(world, 6);
  const [x, z] = [speed - body.velocity.x, -body.velocity.z];
  const expected = ((1 + restitution) * speed * cosine) / (type === 'dynamic' ? 2 : 1);
  const label = JSON.stringify({ radius, cut, speed, ticks, restitution });
  expect(Math.abs(Math.atan2(z, x) / DEGREE - cut), label).toBeLessThan(0.2);
  expect(Math.abs(Math.hypot(x, z) / expected - 1), label).toBeLessThan(0.015);
}

describe('a glancing hit', () => {
  it.each([
    ['a ball on a ball', ball, ball, 'dynamic', CUTS, [0, 0.95]],
    ['a ball on a capsule', ball, upright, 'dynamic', CUTS, [0, 0.95]],
    ['a capsule on a capsule', upright, upright, 'dynamic', CUTS, [0.95]],
    ['a ball on a static ball', ball, ball, 'static', CUTS, [0, 0.95]],
    ['a capsule on a static ball', upright, ball, 'static', CUTS, [0, 0.95]],
    ['a ball on a static post', ball, post, 'static', CUTS, [0.95]],
  ])('of %s pushes along the normal at first touch', (_, striker, target, type, cuts, restitutions) => {
    for (const radius of RADII)
      for (const cut of cuts)
        for (const speed of [0.5, 3, 10])
          for (const ticks of [2.37, 2.99])
            for (const restitution of restitutions)
              expectCut({ striker, target, type, radius, cut, speed, ticks, restitution });
  });

  it('moves a pool ball that is cut by a hair', () => {
    expectCut({
      striker: ball,
      target: ball,
      type: 'dynamic',
      radius: 0.0286,
      cut: 87,
      speed: 3,
      ticks: 2.5,
      restitution: 0.95,
    });
  });

  it.each(RADII)('leaves a ball of radius %f alone that passes 0.1 mm from another', (radius) => {
    for (const speed of [0.5, 3, 10]) {
      const world = new World({ checked: true, gravity: [0, 0, 0] });
      const other = world.createBody({ shape: ball(radius) });
      world.createBody({ shape: ball(radius), position: [-speed / 5, 0, 2 * radius + 1e-4], velocity: [speed, 0, 0] });
      run(world, 24);
      expect(size(other.velocity)).toBe(0);
    }
  });

  it('does not catch a ball that slides along a rail of flush capsules', () => {
    for (const speed of [2, 10]) {
      const world = new World({ checked: true });
      const rotation = [0, 0, Math.SQRT1_2, Math.SQRT1_2];
      const shape = { type: 'capsule', radius: 0.1, halfHeight: 0.5 };
      for (let piece = 0; piece < 8; piece++)
        for (const side of [-0.15, 0.15])
          world.createBody({ type: 'static', shape, rotation, position: [piece, 0, side] });
      const body = world.createBody({ shape: ball(0.15), position: [0, 0.2, 0], friction: 0 });
      run(world, 5);
      body.setVelocity([speed, 0, 0]);
      run(world, 40, () => expect(Math.abs(body.velocity.y)).toBeLessThan(0.02));
      expect(body.velocity.x / speed).toBeGreaterThan(0.995);
    }
  });
});
