// Towers that bear on something split only under a load that would move them.
// A tower of six cubes alone tips at a sixth of gravity, or 1.6 m/s².
import { describe, expect, test } from 'vitest';
import { expectNear, expectWithin } from '../support/expectations.js';
import { run } from '../support/scenes.js';
import { addBed, addCube, slab, turnAbout } from '../support/worlds.js';
import { accelerate, onAndOff, range, splitIds } from './oracle.js';

const addTower = (world, x) => range(6).map((storey) => addCube(world, [x, storey + 0.5, 0]));

describe('a tower with a rail beside its top storey', () => {
  function drive(world, settle, acceleration) {
    const geometries = [
      { shape: slab(20, 0.5, 10), position: [0, -0.5, 0] },
      { shape: slab(0.1, 0.1, 2), position: [-0.6, 5.5, 0] },
    ];
    const bed = world.createBody({ type: 'kinematic', geometries });
    const tower = addTower(world, 0);
    settle(tower);
    const freed = splitIds(accelerate(world, bed, acceleration, 120));
    return { freed, lag: bed.position.x - tower[5].position.x };
  }

  test('stays merged while it leans on the rail', () => {
    const [on, off] = onAndOff((world, settle) => drive(world, settle, 2.2));
    expect(on.freed).toEqual([]);
    expectNear([on.lag, off.lag], [0, 0], 0.005);
  });

  test('topples away from it', () => {
    const [on, off] = onAndOff((world, settle) => drive(world, settle, -2.2));
    expect(off.lag).toBeLessThan(-1);
    expectWithin(on.lag, off.lag, 0.1);
  });
});

describe('a tower that a beam shores up', () => {
  /** The beam lies at 45°, from a sole plate and a kerb to the fifth storey. Those two may be welded to the bed. */
  function shore(world, settle, mass, isWelded) {
    const bed = addBed(world);
    const blocks = [
      { shape: slab(1, 0.05, 1), position: [-4, 0.05, 0] },
      { shape: slab(1, 0.3, 2), position: [-6.025, 0.3, 0], density: 8000 },
    ].map((options) => world.createBody(options));
    if (isWelded) for (const block of blocks) world.mergeSplit.merge(block, bed);
    const tower = addTower(world, 0);
    const rotation = turnAbout([0, 0, 1], Math.PI / 4);
    const beam = world.createBody({ shape: slab(3.1, 0.1, 0.4), position: [-2.763, 2.363, 0], rotation, mass });
    settle([...tower, beam], 180);
    return { bed, tower, beam };
  }

  test('topples when a lone beam cannot hold it', () => {
    // The beam either slips off or stays on, by chance, so this takes the mean of masses from 520 to 640 kg.
    const masses = range(13).map((index) => 520 + 10 * index);
    const lags = masses.map((mass) =>
      onAndOff(
        (world, settle) => {
          const { bed, tower } = shore(world, settle, mass, true);
          accelerate(world, bed, 3, 120);
          return bed.position.x - tower[5].position.x;
        },
        { checked: false },
      ),
    );
    const [on, off] = [0, 1].map((way) => lags.reduce((sum, lag) => sum + lag[way], 0) / lags.length);
    expect(off).toBeGreaterThan(1);
    expectWithin(on, off, 0.2);
  });

  test('stays merged while a heavy beam and its kerb hold it', () => {
    const [on, off] = onAndOff((world, settle) => {
      const { bed, tower } = shore(world, settle, 1500, false);
      const before = tower[5].position.x;
      expect(splitIds(accelerate(world, bed, 3.25, 90))).toEqual([]);
      return bed.position.x + before - tower[5].position.x;
    });
    expectNear(on, off, 0.05);
  });

  test('is freed under a load at which it would lean by half a metre', () => {
    const [on, off] = onAndOff((world, settle) => {
      const { bed, tower } = shore(world, settle, 1500, false);
      const freed = splitIds(accelerate(world, bed, 4, 6));
      run(world, 114, (done) => bed.setVelocity([(4 * (done + 7)) / 60, 0, 0]));
      return { isFreed: freed.includes(tower[5].id), lag: bed.position.x - tower[5].position.x };
    });
    expect(off.lag).toBeGreaterThan(0.5);
    expect(on.isFreed).toBe(true);
  });
});

test('two towers with a beam wedged between their tops topple together', () => {
  const [on, off] = onAndOff((world, settle) => {
    const bed = addBed(world);
    const towers = [-0.9, 0.9].flatMap((x) => addTower(world, x));
    const rotation = turnAbout([0, 0, 1], Math.PI / 4);
    const wedge = world.createBody({ shape: slab(0.4, 0.4, 0.4), position: [0, 6.166, 0], rotation, mass: 300 });
    settle([...towers, wedge], 180);
    accelerate(world, bed, 2.6, 120);
    return bed.position.x - towers[11].position.x;
  });
  expect(off).toBeGreaterThan(1);
  expectWithin(on, off, 0.1);
});

test.each([
  [1, 3],
  [3, 2],
])('a stack of %i merges while its bed gains %i m/s², a step at each tick', (count, acceleration) => {
  const [on, off] = onAndOff((world) => {
    const bed = addBed(world);
    const stack = range(count).map((storey) =>
      world.createBody({ shape: slab(0.5, 0.25, 0.5), position: [0, (storey + 0.5) / 2, 0] }),
    );
    accelerate(world, bed, acceleration, 90);
    return {
      mergedCount: stack.filter(({ isMerged }) => isMerged).length,
      lag: bed.position.x - stack[count - 1].position.x,
    };
  });
  expect(on.mergedCount).toBe(count);
  // Friction takes Δv ÷ μg to make up each step of the bed, so a free stack slips by Δv² ÷ 2μg at each tick.
  const slip = (acceleration / 60) ** 2 / (2 * 0.5 * 9.81);
  expect(off.lag).toBeLessThan(90 * slip);
  expect(Math.abs(on.lag)).toBeLessThan(0.005);
});
