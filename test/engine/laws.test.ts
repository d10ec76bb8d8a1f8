// The laws of mechanics, over random scenes of every size from a centimetre to ten metres.
import { math, World } from 'cairn-physics';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { energies, kineticEnergy } from '../support/energy.js';
import { addFloor, run, size } from '../support/scenes.js';
import { searchOf } from '../support/search.js';
import { slab } from '../support/worlds.js';

const between = (min, max) => fc.noBias(fc.integer({ min: 0, max: 1000 })).map((at) => min + ((max - min) * at) / 1000);
const logBetween = (min, max) => between(Math.log(min), Math.log(max)).map(Math.exp);
const vector = (most) => fc.tuple(between(-most, most), between(-most, most), between(-most, most));
const scaled = (parts, factor) => parts.map((part) => part * factor);
const total = (vectors) => vectors.reduce((sum, next) => sum.map((part, axis) => part + next[axis]), [0, 0, 0]);
const partsOf = ({ x, y, z }) => [x, y, z];

const options = fc.record({ sleep: fc.boolean(), mergeSplit: fc.boolean() });
/** m. */
const scale = logBetween(0.01, 10);

/** A body that fits in a ball of radius 1. */
const piece = fc.record({
  type: fc.constantFrom('sphere', 'box', 'capsule', 'cylinder'),
  sizes: fc.tuple(between(0.15, 0.5), between(0.15, 0.5), between(0.15, 0.5)),
  rotation: vector(1).map((axis) => [...axis, 0.5]),
  density: logBetween(300, 10_000),
  friction: fc.constantFrom(0, 0.5, 1),
  restitution: fc.constantFrom(0, 0.5, 1),
  aim: vector(0.2),
  spin: vector(1),
});

function addPiece(world, { type, sizes, density, aim, spin, ...rest }, unit, motion) {
  const [x, y, z] = scaled(sizes, unit);
  const shape = { sphere: { type, radius: 2 * x }, box: slab(x, y, z) }[type] ?? { type, radius: x, halfHeight: y };
  return world.createBody({ shape, mass: Math.max(8 * x * y * z * density, 0.0001), ...rest, ...motion });
}

const PLACES = [
  [1, 0, 0],
  [-1, 0, 0],
  [0, 1, 0],
  [0, -1, 0],
  [0, 0, 1],
];

/** Pieces that fly at a point, and meet there within half a second. */
function converge(world, pieces, unit, rate, height = 0) {
  return pieces.map((each, index) =>
    addPiece(world, each, unit, {
      position: total([scaled(PLACES[index], 1.5 * unit), [0, height, 0]]),
      velocity: scaled(total([scaled(PLACES[index], -1), each.aim]), rate * unit),
      angularVelocity: scaled(each.spin, rate),
    }),
  );
}

const crash = fc.record({
  options,
  scale,
  rate: between(3, 20),
  pieces: fc.array(piece, { minLength: 2, maxLength: 5 }),
});

function momentaOf(bodies) {
  const linear = bodies.map(({ mass, velocity }) => scaled(partsOf(velocity), mass));
  const angular = bodies.flatMap(({ centerOfMass: { x, y, z }, inertia, angularVelocity }, index) => {
    const [[p, q, r], spin] = [linear[index], partsOf(angularVelocity)];
    const own = [0, 3, 6].map((row) => spin.reduce((sum, part, axis) => sum + inertia[row + axis] * part, 0));
    return [own, [y * r - z * q, z * p - x * r, x * q - y * p]];
  });
  return { linear: total(linear), angular: total(angular) };
}

const distance = (first, second) => Math.hypot(...total([first, scaled(second, -1)]));

function holds(arbitrary, runs, check, examples = []) {
  const search = searchOf(runs);
  fc.assert(fc.property(arbitrary, check), { numRuns: search.runs, seed: search.seed, endOnFailure: true, examples });
}

describe('with no outside force', () => {
  test('momentum is kept to 0.01%, and angular momentum to 1%, of what the bodies could have', () => {
    let hits = 0;
    holds(crash, 60, ({ options, scale, rate, pieces }) => {
      const world = new World({ gravity: [0, 0, 0], ...options });
      const bodies = converge(world, pieces, scale, rate);
      const before = momentaOf(bodies);
      const most = bodies.reduce((sum, body) => sum + Math.sqrt(2 * body.mass * kineticEnergy(body)), 0);
      hits += run(world, 30).some(({ type }) => type === 'contactStart') ? 1 : 0;
      const after = momentaOf(bodies);
      expect(distance(after.linear, before.linear) / most).toBeLessThan(0.0001);
      expect(distance(after.angular, before.angular) / (most * 1.5 * scale)).toBeLessThan(0.01);
    });
    expect(hits).toBeGreaterThan(45);
  });
});

describe('with no motor', () => {
  test('energy never rises by 1%, in a crash in space', () => {
    holds(crash, 60, ({ options, scale, rate, pieces }) => {
      const world = new World({ gravity: [0, 0, 0], ...options });
      converge(world, pieces, scale, rate);
      const { start, most } = energies(world, 30);
      expect(most / start).toBeLessThan(1.01);
    });
  });

  test('nor in one above a floor', () => {
    holds(crash, 30, ({ options, scale, rate, pieces }) => {
      const world = new World(options);
      addFloor(world, { shape: slab(2000, 0.5, 2000) });
      converge(world, pieces, scale, Math.min(rate, 10 / Math.sqrt(scale)), 2.6 * scale);
      const { start, most } = energies(world, 120);
      expect(most / start).toBeLessThan(1.01);
    });
  });
});

test('a column stands if the centre of mass of each upper part is well within the face under it', () => {
  const storey = fc.record({
    halfWidth: between(0.4, 0.6),
    halfHeight: between(0.15, 0.5),
    shift: vector(0.1),
    density: logBetween(500, 5000),
  });
  holds(
    fc.record({ options, scale, storeys: fc.array(storey, { minLength: 2, maxLength: 10 }) }),
    20,
    ({ options, scale, storeys }) => {
      const world = new World(options);
      addFloor(world);
      let top = 0;
      // No centre is over 0.2 from another, and no face is under 0.4 to each side.
      const column = storeys.map(({ halfWidth, halfHeight, shift, density }) => {
        top += 2 * halfHeight;
        const shape = slab(...scaled([halfWidth, halfHeight, halfWidth], scale));
        return world.createBody({ shape, density, position: scaled([shift[0], top - halfHeight, shift[2]], scale) });
      });
      const start = column.at(-1).position;
      run(world, 120);
      expect(math.distance(column.at(-1).position, start) / scale).toBeLessThan(0.1);
      expect(size(column.at(-1).velocity)).toBeLessThan(0.02);
    },
  );
});

/** A glancing hit spins the second piece by many turns in one of the longest sub-steps, just before it meets the plate. */
const SPINNING_SLUG = {
  options: { sleep: true, mergeSplit: true },
  scale: 0.033728730865886895,
  speed: 50.43485091008904,
  thickness: 0.004222146190001156,
  type: 'dynamic',
  pieces: [
    {
      type: 'sphere',
      sizes: [0.2067, 0.22735, 0.3628],
      rotation: [-0.216, 0.748, -0.74, 0.5],
      density: 3046.1,
      friction: 0.5,
      restitution: 0.5,
      aim: [0, -0.122, 0.0168],
    },
    {
      type: 'cylinder',
      sizes: [0.2669, 0.346, 0.3705],
      rotation: [-0.61, 0.122, 0.982, 0.5],
      density: 421.54,
      friction: 0,
      restitution: 0,
      aim: [0, -0.0164, 0.1208],
    },
  ],
};

test('nothing passes through a plate, whether it is shot at it or is knocked into it', () => {
  const shot = fc.record({
    options,
    scale: logBetween(0.01, 1),
    speed: logBetween(1, 180),
    thickness: logBetween(0.002, 0.1),
    type: fc.constantFrom('static', 'kinematic', 'dynamic'),
    pieces: fc.array(piece, { minLength: 1, maxLength: 2 }),
  });
  holds(
    shot,
    80,
    ({ options, scale, speed, thickness, type, pieces }) => {
      const world = new World({ gravity: [0, 0, 0], ...options });
      const locks = type === 'dynamic' ? { lockRotation: true, mass: 20_000 * scale ** 3 } : {};
      const plate = world.createBody({ type, shape: slab(thickness / 2, 90, 90), ...locks });
      const bodies = pieces.map((each, index) =>
        addPiece(world, each, scale, {
          position: [-0.05 - scale * (1.5 + 2.5 * index), ...scaled(each.aim.slice(1), scale)],
          velocity: [index === pieces.length - 1 ? speed : 0, 0, 0],
        }),
      );
      run(world, Math.min(Math.ceil((60 * (6 * scale + 0.1)) / speed) + 5, 25), () => {
        for (const { position } of bodies) expect(position.x).toBeLessThan(plate.position.x);
      });
    },
    [[SPINNING_SLUG]],
  );
});
