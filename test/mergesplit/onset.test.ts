// Under a load that grows, a merged pile and its unmerged twin start to move at the same load, and at the same time.
import { math } from 'cairn-physics';
import { arbitraries } from 'cairn-physics/testing';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { expectNear } from '../support/expectations.js';
import { addFloor, ball, cube } from '../support/scenes.js';
import { addBed, slab } from '../support/worlds.js';
import { onAndOff, range } from './oracle.js';

const EFFORT = Number(process.env.PROPERTY_EFFORT ?? 1);
const G = 9.81;
const { number } = arbitraries;

const anyPile = fc.record({
  columns: fc.integer({ min: 1, max: 3 }),
  storeys: fc.integer({ min: 1, max: 4 }),
  side: number(0.25, 1),
  mass: number(5, 200),
  friction: number(0.2, 0.8),
  ramShare: number(0.2, 5),
  /** Where the load acts, or which way. */
  place: number(0, 0.99),
  /** The load reaches about what the pile can bear after so many. */
  ticks: number(60, 150),
});

function addWall(world, { columns, storeys, side, mass, friction }) {
  return range(columns * storeys).map((index) => {
    const position = [side * (index % columns), side * (Math.floor(index / columns) + 0.5), 0];
    return world.createBody({ shape: cube(side), position, mass, friction });
  });
}

/** A smooth ball that moves along one axis. Returns a function that pushes it. */
function addRam(world, { side, mass, ramShare }, position, axis) {
  const options = { gravityScale: 0, friction: 0, merge: 'never', lockTranslation: axis.map((part) => part === 0) };
  const ram = world.createBody({ shape: ball(side / 4), position, mass: mass * ramShare, ...options });
  return (force) => ram.applyForce(math.scale(axis, force));
}

/** Each gives the bodies, what they stand on, and a function that applies a share of the load. */
const SCENES = {
  'a wall that is pushed'(world, pile) {
    const { columns, storeys, side, mass, friction, place } = pile;
    const [base, bodies, storey] = [addFloor(world, { friction }), addWall(world, pile), Math.floor(place * storeys)];
    const push = addRam(world, pile, [-0.75 * side, (storey + 0.5) * side, 0], [1, 0, 0]);
    return { base, bodies, apply: (share) => push(share * friction * mass * G * columns * (storeys - storey)) };
  },

  'a plank with a load on its end'(world, pile) {
    const { side, mass, place } = pile;
    const base = addFloor(world);
    const bodies = [
      world.createBody({ shape: cube(side), position: [0, side / 2, 0], mass }),
      world.createBody({ shape: slab(2 * side, side / 10, side / 2), position: [0, 1.1 * side, 0], mass }),
    ];
    const push = addRam(world, pile, [(1 + 0.8 * place) * side, 1.45 * side, 0], [0, -1, 0]);
    return { base, bodies, apply: (share) => push((share * mass * G) / (1 + 1.6 * place)) };
  },

  'an arch with a load on its crown'(world, pile) {
    const { columns, side, mass } = pile;
    const [base, count, radius] = [addFloor(world, { friction: 0.8 }), 7 + 2 * columns, 4 * side];
    const corners = (joint) =>
      [1, 1.2].flatMap((out) =>
        [-0.2, 0.2].flatMap((z) =>
          [out * Math.cos((joint * Math.PI) / count), out * Math.sin((joint * Math.PI) / count), z].map(
            (part) => part * radius,
          ),
        ),
      );
    const bodies = range(count).map((stone) =>
      world.createBody({
        shape: { type: 'hull', points: [...corners(stone), ...corners(stone + 1)] },
        mass,
        friction: 0.8,
      }),
    );
    const push = addRam(world, pile, [0, 1.2 * radius * Math.cos(Math.PI / count / 2) + side / 4, 0], [0, -1, 0]);
    return { base, bodies, apply: (share) => push(share * mass * G * count) };
  },

  'a wall on a bed that tips'(world, pile) {
    const { storeys, friction, place, ticks } = pile;
    const [base, bodies] = [addBed(world, { friction }), addWall(world, pile)];
    const axis = [Math.sin(2 * Math.PI * place), 0, Math.cos(2 * Math.PI * place)];
    const spin = (Math.min(friction, 1 / storeys) * 60) / ticks;
    return { base, bodies, apply: (share) => base.setAngularVelocity(math.scale(axis, spin * Math.min(3 * share, 1))) };
  },

  'a wall on a bed that shakes'(world, pile) {
    const { storeys, friction, place, ticks } = pile;
    const [base, bodies] = [addBed(world, { friction }), addWall(world, pile)];
    // One swing that it can bear, and then wider ones.
    const pace = (2 * Math.PI * 60) / ticks;
    const speedAt = (share) => ((share < 1 ? 0.3 : 3 + place) * Math.min(friction, 1 / storeys) * G) / pace;
    return { base, bodies, apply: (share) => base.setVelocity([speedAt(share) * Math.sin(2 * Math.PI * share), 0, 0]) };
  },
};

/** The tick by which some body has moved by a quarter of a side, which no sag explains. The load grows in proportion to it. */
function onsetOf(world, settle, scene, pile) {
  const { base, bodies, apply } = scene(world, pile);
  settle(bodies);
  const placeOf = (body) =>
    math.rotate({ ...base.rotation, w: -base.rotation.w }, math.subtract(body.position, base.position));
  const starts = bodies.map(placeOf);
  for (let tick = 1; tick < 3 * pile.ticks; tick++) {
    apply(tick / pile.ticks);
    world.step();
    if (bodies.some((body, index) => math.distance(placeOf(body), starts[index]) > pile.side / 4)) return tick;
  }
  return Number.NaN;
}

test.each(Object.keys(SCENES))(
  '%s gives way at the load and the time that its twin does',
  { tags: ['slow'] },
  (name) => {
    const runs = 12 * EFFORT;
    let misses = 0;
    const property = fc.property(anyPile, (pile) => {
      const options = { sleep: false, checked: false };
      const [on, off] = onAndOff((world, settle) => onsetOf(world, settle, SCENES[name], pile), options);
      // A tenth of the load, and 6 ticks. A twin that has sagged far may pass the tighter of the two, but seldom does.
      expectNear(on, off, Math.max(off / 10, 6));
      if (Math.abs(on - off) > Math.min(off / 10, 6)) misses++;
    });
    fc.assert(property, { numRuns: runs, endOnFailure: true });
    expect(misses).toBeLessThanOrEqual(runs / 6);
  },
);
