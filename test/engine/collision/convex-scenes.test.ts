import { World } from 'cairn-physics';
import { describe, expect, it } from 'vitest';
import { addFloor, ball, cube, inEachMode, run, size } from '../../support/scenes.js';
import { randomSource, times } from './convex-reference.js';

const GRAVITY = 9.81;
/** Lays a cylinder's axis along Z. */
const LYING = [Math.SQRT1_2, 0, 0, Math.SQRT1_2];
const cylinder = (radius, halfHeight) => ({ type: 'cylinder', radius, halfHeight });
const aboutY = (angle) => [0, Math.sin(angle / 2), 0, Math.cos(angle / 2)];
const aboutZ = (angle) => [0, 0, Math.sin(angle / 2), Math.cos(angle / 2)];
const uprightness = ({ rotation: { x, z } }) => 1 - 2 * (x * x + z * z);

function prism(sides, radius, halfHeight) {
  const angles = Array.from({ length: sides }, (_, at) => (2 * Math.PI * at) / sides);
  const points = angles.flatMap((angle) =>
    [-halfHeight, halfHeight].flatMap((y) => [radius * Math.cos(angle), y, radius * Math.sin(angle)]),
  );
  return { type: 'hull', points };
}

/** Each has its top at y = 0.5. */
const GROUNDS = {
  box: { type: 'box', halfExtents: [20, 0.5, 20] },
  hull: prism(6, 20, 0.5),
  'cap of a cylinder': cylinder(20, 0.5),
  triangle: { type: 'mesh', vertices: [-40, 0.5, -20, 0, 0.5, 40, 40, 0.5, -20], indices: [0, 1, 2] },
};

/** The greatest speed of any of the bodies over some ticks. */
function topSpeed(world, bodies, ticks) {
  let top = 0;
  run(world, ticks, () => {
    for (const body of bodies) top = Math.max(top, size(body.velocity));
  });
  return top;
}

inEachMode((createWorld) => {
  it.each(Object.keys(GROUNDS))('rolls a cylinder down a sloping %s at 2/3 g sin θ, without a bump', (ground) => {
    const [slope, world] = [0.3, createWorld()];
    const [sine, cosine] = [Math.sin(slope), Math.cos(slope)];
    world.createBody({ type: 'static', shape: GROUNDS[ground], rotation: aboutZ(slope) });
    const wheel = world.createBody({ shape: cylinder(0.5, 0.3), position: [-sine, cosine, 0], rotation: LYING });
    let hop = 0;
    run(world, 120, (done) => {
      if (done > 10) hop = Math.max(hop, Math.abs(cosine * wheel.velocity.y - sine * wheel.velocity.x));
    });
    expect(size(wheel.velocity) / ((2 / 3) * GRAVITY * sine * 2)).toBeCloseTo(1, 1.7);
    expect(hop).toBeLessThan(0.01);
    expect(Math.abs(wheel.position.z)).toBeLessThan(0.005);
  });
});

describe('with neither sleep nor merging', () => {
  const createWorld = () => new World({ checked: true, sleep: false });

  it.each([0.01, 0.5, 10])('keeps standing and lying cylinders of radius %d m still', (radius) => {
    const world = createWorld();
    addFloor(world);
    const standing = world.createBody({
      shape: cylinder(radius, radius),
      position: [-2 * radius, radius, 0],
      rotation: aboutY(0.3),
    });
    const lying = world.createBody({
      shape: cylinder(radius, radius),
      position: [2 * radius, radius, 0],
      rotation: LYING,
    });
    run(world, 60);
    expect(topSpeed(world, [standing, lying], 240)).toBeLessThan(0.001);
    for (const { position } of [standing, lying]) {
      expect(Math.hypot(Math.abs(position.x) - 2 * radius, position.y - radius, position.z)).toBeLessThan(0.001);
    }
  });

  it.each([0, 0.4, 1])('tips a cylinder over its rim only past atan(r ÷ h), turned by %d rad', (turn) => {
    const [radius, halfHeight] = [0.25, 0.5];
    const endsUpright = (tilt) => {
      const world = createWorld();
      addFloor(world, { friction: 1 });
      const [[, sine, , cosine], [, , z, w]] = [aboutY(turn), aboutZ(tilt)];
      const position = [0, halfHeight * Math.cos(tilt) + radius * Math.sin(tilt), 0];
      const body = world.createBody({
        shape: cylinder(radius, halfHeight),
        position,
        rotation: [-z * sine, w * sine, z * cosine, w * cosine],
        friction: 1,
      });
      run(world, 240);
      return uprightness(body) > 0.9;
    };
    expect(endsUpright(Math.atan(radius / halfHeight) - 0.02)).toBe(true);
    expect(endsUpright(Math.atan(radius / halfHeight) + 0.02)).toBe(false);
  });

  it.each([
    ['cylinders', () => cylinder(0.5, 0.25)],
    ['hulls', () => prism(7, 0.5, 0.25)],
    ['boxes', () => ({ type: 'box', halfExtents: [0.5, 0.25, 0.5] })],
    [
      'all three',
      (level) => [cylinder(0.5, 0.25), prism(40, 0.5, 0.25), { type: 'box', halfExtents: [0.4, 0.25, 0.4] }][level % 3],
    ],
  ])('holds a twisted, uneven stack of eight: %s', (_, shapeAt) => {
    const world = createWorld();
    addFloor(world);
    const starts = Array.from({ length: 8 }, (_, level) => [
      0.04 * Math.sin(2 * level),
      0.25 + 0.5 * level,
      0.04 * Math.cos(level),
    ]);
    const bodies = starts.map((position, level) =>
      world.createBody({ shape: shapeAt(level), position, rotation: aboutY(0.7 * level) }),
    );
    run(world, 180);
    expect(topSpeed(world, bodies, 300)).toBeLessThan(0.005);
    const { x, y, z } = bodies[7].position;
    expect(Math.hypot(x - starts[7][0], y - starts[7][1], z - starts[7][2])).toBeLessThan(0.02);
  });

  it('rests a log in the groove between two others', () => {
    const world = createWorld();
    for (const x of [-0.6, 0.6])
      world.createBody({ type: 'static', shape: cylinder(0.5, 2), position: [x, 0, 0], rotation: LYING });
    const log = world.createBody({ shape: cylinder(0.5, 1.5), position: [0.05, 0.9, 0.3], rotation: LYING });
    run(world, 120);
    expect(topSpeed(world, [log], 120)).toBeLessThan(0.001);
    expect(log.position.y).toBeCloseTo(0.8, 2.5);
  });

  it.each([
    ['boxes', ['box']],
    ['rocks', ['rock']],
    ['mixed shapes', ['rock', 'box', 'cylinder', 'capsule', 'sphere']],
  ])('brings a pile of %s to rest, and leaves it so', { tags: ['slow'] }, (name, kinds) => {
    const [world, { between, direction }] = [createWorld(), randomSource(name)];
    addFloor(world);
    for (const [x, z] of [
      [3, 0],
      [-3, 0],
      [0, 3],
      [0, -3],
    ])
      world.createBody({ type: 'static', shape: cube(4), position: [x, 2, z] });
    const makers = {
      rock: () => ({ type: 'hull', points: Array.from({ length: 16 }, () => times(direction(), 0.35)).flat() }),
      box: () => cube(between(0.35, 0.45)),
      cylinder: () => cylinder(0.22, 0.22),
      capsule: () => ({ type: 'capsule', radius: 0.15, halfHeight: 0.18 }),
      sphere: () => ball(0.25),
    };
    const bodies = Array.from({ length: 40 }, (_, at) =>
      world.createBody({
        shape: makers[kinds[at % kinds.length]](),
        position: [at & 1 ? 0.45 : -0.45, 0.5 + 0.8 * (at >> 2), at & 2 ? 0.45 : -0.45],
        rotation: [...times(direction(), 0.6), 0.8],
        rollingResistance: 0.05,
      }),
    );
    run(world, 480);
    expect(topSpeed(world, bodies, 240)).toBeLessThan(0.01);
    for (const { position } of bodies) expect(position.y).toBeGreaterThan(0.1);
  });
});
