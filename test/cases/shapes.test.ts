import { expect, it } from 'vitest';
import { ball, cube, inEachMode, run, size } from '../support/scenes.js';
import { boxCorners, field, quad, randomBetween, rock, soup, strip, trianglesOf } from '../support/shapes.js';

const LYING = [Math.SQRT1_2, 0, 0, Math.SQRT1_2];
const capsule = { type: 'capsule', radius: 0.5, halfHeight: 0.5 };
const cylinder = { type: 'cylinder', radius: 0.5, halfHeight: 0.5 };
const hullCube = { type: 'hull', points: boxCorners(0.5).flat() };

/** Strips of different widths, so that corners lie along edges; with a repeated triangle and one of no area. */
function untidyFloor() {
  const triangles = Array.from({ length: 24 }, (_, index) => {
    const [x, cut] = [index - 12, 0.37 * (index % 5) - 0.6];
    return [...strip(x, 0, x + 1, 0, -12, cut), ...strip(x, 0, x + 1, 0, cut, 12)];
  }).flat();
  return soup([...triangles, triangles[40], [triangles[50][0], triangles[50][0], triangles[50][1]]]);
}

const FLOORS = {
  'height field': field(24, 1),
  mesh: soup(trianglesOf(field(12, 2))),
  'mesh with T-junctions': untidyFloor(),
};

const SLIDERS = {
  cube: { shape: cube() },
  'turned cube': { shape: cube(), rotation: [0, 0.3, 0, 1] },
  'lying capsule': { shape: capsule, rotation: LYING },
  'upright capsule': { shape: { ...capsule, radius: 0.3, halfHeight: 0.2 }, lockRotation: true },
  ball: { shape: ball() },
  'lying cylinder': { shape: cylinder, rotation: LYING },
  'upright cylinder': { shape: cylinder },
  hull: { shape: hullCube },
};

const DROPPED = {
  sphere: ball(0.3),
  box: cube(0.6),
  capsule: { type: 'capsule', radius: 0.2, halfHeight: 0.1 },
  cylinder: { type: 'cylinder', radius: 0.3, halfHeight: 0.3 },
  hull: { type: 'hull', points: boxCorners(0.3).flat() },
};

/** Each with the height at which its top lies at y = 0. */
const TARGETS = {
  sphere: [ball(2), -2],
  box: [cube(4), -2],
  capsule: [{ type: 'capsule', radius: 2, halfHeight: 1 }, -3],
  cylinder: [{ type: 'cylinder', radius: 2, halfHeight: 1 }, -1],
  hull: [{ type: 'hull', points: [...boxCorners(2).flat(), 0, -5, 0] }, -2],
  mesh: [soup(trianglesOf(field(4, 1, () => 3))), -3],
  heightfield: [field(4, 1, () => -5), 5],
};

inEachMode((createWorld) => {
  it.each(Object.keys(TARGETS))('stops every dynamic shape that is dropped on a %s', (target) => {
    const world = createWorld();
    const [shape, y] = TARGETS[target];
    const bodies = Object.values(DROPPED).map((dropped, index) => {
      world.createBody({ type: 'static', shape, position: [10 * index, y, 0] });
      return world.createBody({ shape: dropped, position: [10 * index, 1.3, 0] });
    });
    run(world, 75);
    for (const body of bodies) {
      expect(body.position.y).toBeCloseTo(0.3, 2);
      expect(size(body.velocity)).toBeLessThan(0.02);
    }
  });

  it.each(Object.keys(FLOORS))('slides shapes at 10 m/s over a flat %s without a bump', (floor) => {
    const world = createWorld();
    world.createBody({ type: 'static', shape: FLOORS[floor], friction: 0 });
    const bodies = Object.values(SLIDERS).flatMap((options) =>
      [0, 2.8].map((across) => {
        const velocity = [Math.sqrt(100 - across * across), 0, across];
        return world.createBody({
          ...options,
          position: [-10, 0.5, -across],
          velocity,
          friction: 0,
          category: 2,
          mask: 1,
        });
      }),
    );
    run(world, 110, () => {
      for (const body of bodies) expect(Math.abs(body.velocity.y)).toBeLessThan(0.02);
    });
    for (const body of bodies) expect(size(body.velocity)).toBeGreaterThan(9.95);
  });

  it('rolls a cylinder down a sloping height field as down a plane', () => {
    const world = createWorld();
    const slope = 0.2;
    world.createBody({ type: 'static', shape: field(20, 0.5, (x) => -x * Math.tan(slope)) });
    const start = [-3, 3 * Math.tan(slope) + 0.5 / Math.cos(slope), 0.1];
    const wheel = world.createBody({ shape: cylinder, rotation: LYING, position: start });
    run(world, 120);
    expect(size(wheel.velocity) / ((2 / 3) * 9.81 * Math.sin(slope) * 2)).toBeCloseTo(1, 1.7);
    expect(wheel.position.z).toBeCloseTo(0.1, 2);
  });

  it('turns a fast ball up a ramp without sinking into it', () => {
    const world = createWorld();
    world.createBody({ type: 'static', shape: soup([...strip(-20, 0, 0, 0), ...strip(0, 0, 20, 4)]), friction: 0 });
    const balls = [0, 1, 2, 3].map((lane) =>
      world.createBody({ shape: ball(), position: [-2 - lane / 12, 0.5, 2 * lane - 3], velocity: [20, 0, 0] }),
    );
    run(world, 15, () => {
      for (const { position } of balls)
        expect((position.y - 0.2 * position.x) / Math.hypot(1, 0.2)).toBeGreaterThan(0.497);
    });
    for (const { velocity } of balls) expect(velocity.y).toBeGreaterThan(3);
  });

  it('holds a plank that lies across two ridges, and a cube that overhangs a ledge', () => {
    const world = createWorld();
    world.createBody({ type: 'static', shape: field(8, 1, (x) => (Math.abs(x) === 1 ? 1 : 0)) });
    world.createBody({ type: 'static', shape: soup([...strip(8, 1, 10, 1), ...strip(10, 1, 10, 0)]) });
    const plank = world.createBody({ shape: { type: 'box', halfExtents: [2, 0.1, 1.3] }, position: [0.2, 1.2, 0] });
    const box = world.createBody({ shape: cube(), position: [9.9, 1.6, 0] });
    run(world, 90);
    expect(plank.position.y).toBeCloseTo(1.1, 2);
    expect(plank.position.x).toBeCloseTo(0.2, 2);
    expect(box.position.y).toBeCloseTo(1.5, 2);
    expect(box.position.x).toBeCloseTo(9.9, 2);
  });

  it('pushes out a body that is pressed into terrain, and lets go of one that is behind it', () => {
    const world = createWorld();
    world.createBody({ type: 'static', shape: field(40, 0.5) });
    const drop = (y: number, z: number) =>
      Object.values(DROPPED).map((shape, index) => world.createBody({ shape, position: [2 * index - 4, y, z] }));
    const [pressed, behind] = [drop(0.05, 2), drop(-0.2, -2)];
    run(world, 60);
    for (const body of pressed) expect(body.position.y).toBeCloseTo(0.3, 2);
    for (const body of behind) expect(body.velocity.y).toBeCloseTo(-9.81, 2);
  });

  it('rests 1 cm bodies on a tilted triangle that is kilometres long', () => {
    const world = createWorld();
    world.createBody({ type: 'static', shape: soup(strip(-5000, -500, 5000, 500, -5000, 5000)) });
    const rotation = [0, 0, Math.sin(Math.atan(0.1) / 2), Math.cos(Math.atan(0.1) / 2)];
    const places = [-4000, 0, 3000].map((x) => [x, 0.1 * x + 0.005 * Math.hypot(1, 0.1), x]);
    const bodies = places.map((position) => world.createBody({ shape: cube(0.01), position, rotation }));
    run(world, 60);
    bodies.forEach(({ position: { x, y, z } }, index) => {
      expect(Math.hypot(x - places[index][0], y - places[index][1], z - places[index][2])).toBeLessThan(0.0003);
    });
  });

  it('carries a box on a kinematic mesh that is smaller than the box', () => {
    const world = createWorld();
    const top = quad([-0.3, 0, -0.3], [-0.3, 0, 0.3], [0.3, 0, 0.3], [0.3, 0, -0.3]);
    world.createBody({ type: 'kinematic', shape: soup(top), velocity: [0, 0.5, 0] });
    const box = world.createBody({ shape: cube(2), position: [0.1, 1, 0] });
    run(world, 60);
    expect(box.position.y).toBeCloseTo(1.5, 1.7);
    expect(box.velocity.y).toBeCloseTo(0.5, 2);
  });

  it('lets sensors and meshes meet in every way', () => {
    const world = createWorld();
    const tripwire = world.createBody({ type: 'static', shape: field(4, 1), sensor: true });
    const zone = world.createBody({ type: 'static', shape: cube(), position: [10, 0, 0], sensor: true });
    const falling = world.createBody({ shape: ball(), position: [0, 1, 0] });
    const rising = (x: number) =>
      world.createBody({ type: 'kinematic', shape: field(2, 1), position: [x, -1, 0], velocity: [0, 2, 0] });
    const [lift] = [rising(10), rising(1.6)];
    const entered = run(world, 40).filter(({ type }) => type === 'sensorEnter');
    expect(entered.map(({ sensor, visitor }) => [sensor, visitor]).sort()).toEqual([
      [tripwire.id, falling.id],
      [zone.id, lift.id],
    ]);
  });

  it('brings a pile of rocks to rest on bumpy terrain', () => {
    const world = createWorld();
    const random = randomBetween('pile');
    const bowl = (x: number, z: number) => 0.06 * (x * x + z * z);
    world.createBody({ type: 'static', shape: field(16, 0.6, (x, z) => bowl(x, z) + random(0, 0.15)) });
    const kinds = [rock(random), rock(random), rock(random)];
    const rocks = Array.from({ length: 12 }, (_, index) => {
      const position = [0.85 * (index % 2) - 0.4, 0.8 + 0.85 * (index >> 2), 0.85 * ((index >> 1) % 2) - 0.4];
      return world.createBody({ shape: kinds[index % 3], position, rotation: [random(), random(), random(), 1] });
    });
    for (let tick = 0; tick < 480 && !rocks.every((body) => body.isSleeping || body.isMerged); tick++) world.step();
    for (const { position, isSleeping, isMerged } of rocks) {
      expect(position.y).toBeGreaterThan(bowl(position.x, position.z) + 0.1);
      expect(isSleeping || isMerged).toBe(true);
    }
  });
});
