import { World } from 'cairn-physics';
import { describe, expect, it } from 'vitest';
import { addFloor, ball, cube, run } from '../support/scenes.js';

function createWorld() {
  const world = new World({ checked: true, mergeSplit: true });
  return { world, floor: addFloor(world), post: world.createBody({ type: 'static' }) };
}
const tether = (world, bodyA, bodyB) => world.createJoint({ type: 'distance', bodyA, bodyB, limits: { max: 50 } });

describe('a body with an enabled joint', () => {
  it('is the parent, even of a heavier body, and never merges into the ground', () => {
    const { world, post } = createWorld();
    const tray = world.createBody({ shape: cube(), position: [0, 0.5, 0], mass: 100 });
    const load = world.createBody({ shape: cube(), position: [0, 1.5, 0], mass: 300 });
    tether(world, post, tray);
    run(world, 120);
    expect([tray.isMerged, load.isMerged, load.geometries[0].mergedInto]).toEqual([false, true, tray]);
    expect([tray.isSleeping, load.isSleeping]).toEqual([true, true]);
  });

  it('never merges with another, but does once its joint is disabled', () => {
    const { world, floor, post } = createWorld();
    const bodies = [0.5, 1.5].map((y) => world.createBody({ shape: cube(), position: [0, y, 0] }));
    const joints = bodies.map((body) => tether(world, post, body));
    run(world, 120);
    expect(bodies.map((body) => body.isMerged)).toEqual([false, false]);
    expect(world.mergeSplit.merge(bodies[1], floor)).toBe(false);
    for (const joint of joints) joint.setEnabled(false);
    run(world, 60);
    expect(world.mergeSplit.groupOf(floor).children).toEqual(bodies);
  });

  it.each(['automatic', 'welded'])('is split when it is given one, if it was a child (%s)', (kind) => {
    const { world, floor, post } = createWorld();
    const crate = world.createBody({ shape: cube(), position: [0, 0.5, 0] });
    run(world, 1);
    if (kind === 'welded') world.mergeSplit.merge(crate, floor);
    run(world, 40);
    expect(crate.isMerged).toBe(true);
    tether(world, post, crate);
    expect(crate.isMerged).toBe(false);
    expect(run(world, 1)).toEqual([{ type: 'split', child: crate.id, parent: floor.id, reason: 'joint' }]);
  });

  it('sinks its spring as far under merged cargo as under loose cargo', () => {
    const sags = [false, true].map((mergeSplit) => {
      const world = new World({ checked: true, mergeSplit, sleep: false });
      const bed = world.createBody({ shape: { type: 'box', halfExtents: [2, 0.1, 2] }, mass: 500 });
      const joint = world.createJoint({
        type: 'slider',
        bodyA: world.createBody({ type: 'static' }),
        bodyB: bed,
        axis: [0, 1, 0],
        spring: { hertz: 4, dampingRatio: 2 },
      });
      const crates = [-1, 0, 1].map((x) => world.createBody({ shape: cube(0.8), position: [x, 0.5, 0], mass: 500 }));
      run(world, 240);
      expect(crates.map((crate) => crate.isMerged)).toEqual([mergeSplit, mergeSplit, mergeSplit]);
      return joint.position;
    });
    expect(sags[0] / ((-4 * 9.81) / (8 * Math.PI) ** 2)).toBeCloseTo(1, 2);
    expect(sags[1] / sags[0]).toBeCloseTo(1, 2);
  });
});

describe('a blow to a merged wall', () => {
  function strike(mergeSplit, mass, speed) {
    const world = new World({ mergeSplit, sleep: false });
    addFloor(world);
    const bricks = Array.from({ length: 60 }, (_, index) =>
      world.createBody({
        shape: cube(0.5),
        position: [(index % 3) * 0.5, 0.25 + (Math.floor(index / 3) % 4) * 0.5, Math.floor(index / 12) * 0.5 - 1],
      }),
    );
    run(world, 90);
    expect(bricks.every((brick) => brick.isMerged === mergeSplit)).toBe(true);
    const missile = world.createBody({
      shape: ball(0.2),
      position: [-0.6, 1.25, 0],
      velocity: [speed, 0, 0],
      mass,
      gravityScale: 0,
    });
    const splits = run(world, 20).filter(({ type }) => type === 'split');
    return { splitCount: splits.length, speed: missile.velocity.x };
  }

  it('frees a few bricks if it is light', () => {
    const { splitCount } = strike(true, 0.05, 3);
    expect(splitCount).toBeGreaterThan(0);
    expect(splitCount).toBeLessThan(10);
  });

  it('meets no false wall if it is heavy', () => {
    const [loose, merged] = [false, true].map((mergeSplit) => strike(mergeSplit, 3000, 10));
    expect(merged.splitCount).toBeGreaterThan(10);
    expect(merged.speed / loose.speed).toBeCloseTo(1, 1);
  });
});
