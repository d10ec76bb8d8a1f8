import { World } from 'cairn-physics';
import { expect, test } from 'vitest';
import { expectNear, expectWithin } from '../support/expectations.js';
import { addFloor, ball, cube, inEachMode, run, size } from '../support/scenes.js';
import { addScatter, motionOf, turnAbout } from '../support/worlds.js';

inEachMode((createWorld) => {
  test('a body falls 19.62 m in 2 s', () => {
    const world = createWorld();
    const body = world.createBody({ shape: cube() });
    run(world, 120);
    expectWithin(-body.position.y, 19.62, 0.01);
  });

  test('a column of ten cubes stands for a minute', () => {
    const world = createWorld({ sleep: false });
    addFloor(world);
    for (let level = 0; level < 10; level++) world.createBody({ shape: cube(), position: [0, level + 0.5, 0] });
    run(world, 3600);
    const { x, y, z } = world.bodies()[10].position;
    expectNear(y, 9.5, 0.05);
    expect(Math.hypot(x, z)).toBeLessThan(0.02);
  });

  test('a thrown cube stops after 2.55 m, on its heading', () => {
    const world = createWorld();
    addFloor(world);
    const body = world.createBody({ shape: cube(), position: [0, 0.5, 0], velocity: [3, 0, 4] });
    run(world, 120);
    const { x, z } = body.position;
    expect(size(body.velocity)).toBeLessThan(0.001);
    expectWithin(Math.hypot(x, z), 2.55, 0.03);
    expectNear(Math.atan2(z, x), Math.atan2(4, 3), 0.005);
  });

  test('a ball rolls 4.81 m down a slope in 2 s', () => {
    const world = createWorld();
    addFloor(world, { position: [0, 0, 0], rotation: turnAbout([0, 0, 1], 0.35) });
    const body = world.createBody({ shape: ball(), position: [-Math.sin(0.35), Math.cos(0.35), 0] });
    const start = body.position;
    run(world, 120);
    expectWithin(Math.hypot(body.position.x - start.x, body.position.y - start.y), 4.81, 0.02);
  });

  test('a ball dropped 2 m with restitution 0.8 rises 1.28 m, wherever in a tick it lands', () => {
    const world = createWorld();
    addFloor(world);
    const drops = Array.from({ length: 24 }, (_, index) => 2 + index / 200);
    const balls = drops.map((drop, index) =>
      world.createBody({ shape: ball(), position: [2 * index, drop + 0.5, 0], restitution: 0.8 }),
    );
    run(world, 45);
    let rises = drops.map(() => 0);
    run(world, 45, () => {
      rises = rises.map((rise, index) => Math.max(rise, balls[index].position.y - 0.5));
    });
    for (const [index, drop] of drops.entries()) expectWithin(rises[index], 0.64 * drop, 0.03);
  });

  test.each([
    [0.01, 0.001],
    [0.01, 1e7],
    [0.1, 1],
    [1, 1000],
    [10, 1e6],
    [100, 0.001],
    [100, 1e7],
  ])('an impulse off centre moves and spins a cube of %f m and %f kg', (side, mass) => {
    const world = createWorld({ gravity: [0, 0, 0] });
    const body = world.createBody({ shape: cube(side), mass });
    body.applyImpulse([0.1 * mass, 0, 0], [0, side / 4, 0]);
    run(world, 60);
    expectWithin(body.velocity.x, 0.1, 0.01);
    expectWithin(body.position.x, 0.1, 0.01);
    expectWithin(-body.angularVelocity.z, 0.15 / side, 0.01);
  });

  test('a slow spin is damped, and its two signs mirror exactly', () => {
    const [forward, backward] = [0.002, -0.002].map((spin) => {
      const world = createWorld({ gravity: [0, 0, 0] });
      const body = world.createBody({ shape: cube(), angularVelocity: [0, spin, 0], angularDamping: 0.5 });
      run(world, 120);
      return body;
    });
    expectWithin(forward.angularVelocity.y, 0.37 * 0.002, 0.1);
    expectWithin(2 * Math.asin(forward.rotation.y), 0.0025, 0.1);
    expect(backward.angularVelocity.y).toBe(-forward.angularVelocity.y);
    expect(backward.rotation).toEqual({ ...forward.rotation, y: -forward.rotation.y });
  });

  test('a 100 kg cube rests on a 1 kg cube', () => {
    const world = createWorld();
    addFloor(world);
    world.createBody({ shape: cube(), position: [0, 0.5, 0], mass: 1 });
    const top = world.createBody({ shape: cube(), position: [0, 1.5, 0], mass: 100 });
    run(world, 300);
    expectNear(top.position, [0, 1.5, 0], 0.05);
    expect(size(top.velocity)).toBeLessThan(0.01);
  });

  test('a scene a million metres away has the same bits', () => {
    const offset = [1e6, -1e6, 1e6];
    const [near, far] = [createWorld(), createWorld()];
    addScatter(near);
    addScatter(far, offset);
    for (let tick = 0; tick < 240; tick++) {
      near.step();
      far.step();
      expect(far.bodies().map((body) => motionOf(body, offset))).toEqual(near.bodies().map((body) => motionOf(body)));
    }
  });

  test('distant bodies, made last, change nothing for the first', () => {
    const [alone, crowded] = [createWorld(), createWorld()];
    const [first, second] = [addScatter(alone), addScatter(crowded)];
    addScatter(crowded, [700, 3, 0], 2);
    // Some share the first floor, and so its group.
    for (let index = 0; index < 4; index++) crowded.createBody({ shape: cube(), position: [-90, 1 + 3 * index, 90] });
    for (let tick = 0; tick < 240; tick++) {
      alone.step();
      crowded.step();
      expect(second.map((body) => motionOf(body))).toEqual(first.map((body) => motionOf(body)));
    }
  });

  test('a snapshot at each tick of a collision goes on as the run that was never restored', () => {
    const world = createWorld();
    addScatter(world);
    const [snapshots, hashes] = [[], []];
    run(world, 90, () => {
      snapshots.push(world.snapshot());
      hashes.push(world.hash());
    });
    for (let tick = 0; tick + 3 < snapshots.length; tick++) {
      world.restore(snapshots[tick]);
      for (const restored of [world, World.fromSnapshot(snapshots[tick])]) {
        run(restored, 3, (done) => expect(restored.hash()).toBe(hashes[tick + done]));
        expect(Buffer.compare(restored.snapshot(), snapshots[tick + 3])).toBe(0);
      }
    }
  });

  test.each(['snapshot', 'checkpoint'])(
    'a %s brings back what was removed or edited, and ends what was added',
    (save) => {
      const world = createWorld();
      addFloor(world);
      const [a, b] = [0, 3].map((x) => world.createBody({ shape: cube(), position: [x, 0.5, 0] }));
      run(world, 30);
      const [saved, before] = [world[save](), [motionOf(a), motionOf(b), b.mass]];
      const c = world.createBody({ shape: ball() });
      world.removeBody(a);
      b.setMass(3);
      b.setPosition([5, 5, 5]);
      world.restore(saved);
      expect([motionOf(a), motionOf(b), b.mass]).toEqual(before);
      expect(world.getBody(a.id)).toBe(a);
      a.setVelocity([1, 0, 0]);
      expect(a.velocity.x).toBe(1);
      expect(() => c.position).toThrow(expect.objectContaining({ code: 'invalid-handle' }));
    },
  );

  test('zero, negative zero and what rounds to zero give the same bytes', () => {
    const [plain, ...others] = [
      [0, 0, 0],
      [-0, -0, -0],
      [-1e-12, 0, 0],
    ].map((velocity) => {
      const world = createWorld();
      world.createBody({ shape: cube(), velocity });
      const made = world.snapshot();
      world.step();
      return [made, world.snapshot()];
    });
    expect(others).toEqual([plain, plain]);
  });

  test('no inexact Math function and no clock is used', () => {
    const hashes = () => {
      const world = createWorld({ seed: 'a' });
      addScatter(world);
      const found = [];
      run(world, 150, () => found.push(world.random.next(), world.hash()));
      return found;
    };
    const expected = hashes();
    const banned = [
      ...['sin', 'cos', 'pow', 'exp', 'hypot', 'atan2', 'random'].map((name) => [Math, name]),
      [Date, 'now'],
    ];
    const originals = banned.map(([owner, name]: [object, string]) => {
      const original = owner[name];
      owner[name] = () => {
        throw new Error(`${name} was called.`);
      };
      return () => Object.assign(owner, { [name]: original });
    });
    let found: unknown[];
    try {
      found = hashes();
    } finally {
      for (const putBack of originals) putBack();
    }
    expect(found).toEqual(expected);
  });
});
