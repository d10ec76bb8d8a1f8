// A character among things that stand still.
import { World } from 'cairn-physics';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { between, convexShapes, inCube, rotations } from '../engine/queries/reference.js';
import { addFloor, ball, cube } from '../support/scenes.js';
import {
  about,
  addBlock,
  addRamp,
  CAPSULE,
  expectAt,
  isAlwaysGrounded,
  STANDING,
  Walker,
} from './character-support.js';

function onFloor(options = {}) {
  const world = new World({ checked: true });
  const floor = addFloor(world);
  return { world, floor, walker: new Walker(world, [0, 0, 0], options) };
}

const tan = (degrees) => Math.tan((degrees * Math.PI) / 180);

describe('on level ground', () => {
  it('falls, lands, says on what, and stands quite still', () => {
    const { world, floor } = onFloor();
    const walker = new Walker(world, [5, 2, 0]);
    const moves = walker.walk(60);
    expect(moves.findIndex(({ isGrounded }) => isGrounded)).toBe(37);
    expect(moves[0].ground).toBeNull();
    expectAt(walker, [5, 0, 0], 0.002);
    expect(walker.move.ground.body).toBe(floor);
    expect(walker.move.ground.normal).toEqual({ x: 0, y: 1, z: 0 });
    expect(walker.move.displacement).toEqual({ x: 0, y: 0, z: 0 });
  });

  const grounds = {
    'a height field': (world) =>
      world.createBody({
        type: 'static',
        shape: { type: 'heightfield', rows: 81, columns: 81, cellSize: 0.2, heights: new Float32Array(81 * 81) },
      }),
    'flush boxes': (world) =>
      Array.from({ length: 64 }, (_, at) => addBlock(world, [0.5, 0.5, 0.5], [at % 8, -0.5, at >> 3])),
  };
  it.each(Object.keys(grounds))('keeps its pace and height over %s', (name) => {
    const world = new World({ checked: true });
    grounds[name](world);
    const walker = new Walker(world);
    const moves = walker.walk(90, 4, 3);
    expect(isAlwaysGrounded(moves)).toBe(true);
    expect(Math.max(...moves.map(({ displacement }) => Math.abs(displacement.y)))).toBeLessThan(0.002);
    expectAt(walker, [6, 0, 4.5], 0.002);
  });

  it('jumps, and reports a ceiling', () => {
    const { world, walker } = onFloor();
    const ceiling = addBlock(world, [5, 0.5, 5], [0, 2.8, 0]);
    walker.fallSpeed = -6;
    const moves = walker.walk(8);
    expect(moves.some(({ isGrounded }) => isGrounded)).toBe(false);
    expectAt(walker, [0, 0.46, 0]);
    expect(walker.move.collisions.map(({ body, normal }) => [body.id, normal.y])).toEqual([[ceiling.id, -1]]);
  });

  it('takes any direction as up', () => {
    const world = new World({ checked: true });
    addBlock(world, [0.5, 9, 9], [-0.5, 0, 0]);
    addBlock(world, [0.2, 1, 9], [0, 2, 0]);
    const body = world.createBody({
      type: 'kinematic',
      shape: CAPSULE,
      position: [1, 0, 0],
      rotation: about([0, 0, 1], 90),
    });
    for (let tick = 0; tick < 40; tick++) {
      world.moveCharacter(body, [-0.05, 0.05, 0], { up: [2, 0, 0] });
      world.step();
    }
    expect(body.position.x).toBeCloseTo(STANDING + 0.2, 2);
    expect(body.position.y).toBeCloseTo(2, 2);
  });
});

describe('at walls', () => {
  it('slides along one, and stops in a corner', () => {
    const { world, walker } = onFloor();
    addBlock(world, [0.5, 2, 9], [1.5, 2, 0]);
    addBlock(world, [9, 2, 0.5], [0, 2, 4.5]);
    walker.walk(60, 3, 2);
    expectAt(walker, [0.68, 0, 2]);
    walker.walk(90, 3, 2);
    expectAt(walker, [0.68, 0, 3.68]);
    expect(walker.move.displacement).toEqual({ x: 0, y: 0, z: 0 });
  });

  it('comes to rest in a sharp wedge', () => {
    const { world, walker } = onFloor();
    for (const side of [-1, 1]) addBlock(world, [9, 2, 0.001], [5, 2, 0], { rotation: about([0, 1, 0], 10 * side) });
    const moves = walker.walk(120, 4, 0.5);
    expectAt(walker, [5 - 0.321 / Math.sin(Math.PI / 18), 0, 0], 0.02);
    for (const { displacement } of moves.slice(-20))
      expect(Math.hypot(displacement.x, displacement.z)).toBeLessThan(1e-4);
  });

  it('slides along the crease of the floor and an overhang', () => {
    const { world, walker } = onFloor();
    addRamp(world, 150, 5);
    walker.walk(120, 3, 1);
    expectAt(walker, [5 - (1.52 + 0.32 / Math.cos(Math.PI / 6)) / tan(30), 0, 2], 0.01);
  });

  it('never passes a thin one, at any speed', () => {
    const { world, walker } = onFloor();
    addBlock(world, [0.001, 2, 50], [4, 2, 0]);
    walker.walk(3, 390);
    expectAt(walker, [3.679, 0, 0]);
  });

  it('passes down a passage that is narrower than its gaps', () => {
    const { world, walker } = onFloor();
    for (const side of [-1, 1]) addBlock(world, [9, 2, 0.5], [0, 2, 0.81 * side]);
    walker.walk(60, 3, 1);
    expectAt(walker, [3, 0, 0], 0.011);
  });

  it('comes out of what it was put into', () => {
    const { world, walker } = onFloor();
    addBlock(world, [0.5, 2, 9], [0.6, 2, 0]);
    walker.body.setPosition([0, 0.4, 0]);
    walker.walk(1);
    expectAt(walker, [-0.22, 0, 0]);
  });

  it('passes sensors, which see it, and what is filtered out', () => {
    const { world, walker } = onFloor({ mask: ~4 });
    const [sensor, , , , ignored] = [{ sensor: true }, { category: 2 }, { category: 4 }, { mask: 2 }, {}].map(
      (options, index) => addBlock(world, [0.1, 2, 2], [1 + index, 2, 0], options),
    );
    walker.body.geometries[0].setMask(~2);
    walker.options.ignore = ignored;
    walker.mayOverlap = true;
    const events = [];
    walker.walk(120, 3, 0, () => events.push(...world.events));
    expectAt(walker, [6, 0, 0]);
    expect(events.map((event) => [event.type, event.sensor])).toEqual([
      ['sensorEnter', sensor.id],
      ['sensorExit', sensor.id],
    ]);
  });
});

describe('on slopes', () => {
  it.each([10, 30, 45])('climbs %i° on its heading, stands, and stays on it going down', (degrees) => {
    const { world, walker } = onFloor();
    addRamp(world, degrees);
    expect(isAlwaysGrounded(walker.walk(100, 3, 1.5))).toBe(true);
    const top = [5, 4 * tan(degrees) + 0.32 * (1 / Math.cos((degrees * Math.PI) / 180) - 1), 2.5];
    walker.walk(60);
    expectAt(walker, top);
    expect(isAlwaysGrounded(walker.walk(50, -6, -3))).toBe(true);
    expectAt(walker, [0, 0, 0]);
  });

  it.each([
    [47, undefined],
    [60, undefined],
    [80, undefined],
    [30, 0.4],
  ])('cannot climb %i° with a limit of %s, but slides along its foot, and down it', (degrees, maxSlope) => {
    const { world, walker } = onFloor({ maxSlope });
    addRamp(world, degrees);
    expect(isAlwaysGrounded(walker.walk(90, 3, 1))).toBe(true);
    const foot = 1 - 0.32 * tan(degrees / 2);
    expectAt(walker, [foot, 0, 1.5], 0.01);
    const dropped = new Walker(world, [1 + 2 / tan(degrees), 4, -5], { maxSlope });
    dropped.walk(150);
    expect(dropped.feet.y).toBeLessThan(0.005);
  });

  it('is grounded in a crease between two steep slopes', () => {
    const world = new World({ checked: true });
    for (const degrees of [60, -60]) addRamp(world, degrees, 0);
    const walker = new Walker(world, [0.2, 1.5, 0]);
    walker.walk(60);
    expect(isAlwaysGrounded(walker.walk(30, 0, 2))).toBe(true);
    expectAt(walker, [0, 0.32, 1], 0.01);
  });
});

describe('at steps', () => {
  it.each([
    [0.1, 0.3],
    [0.2, 0.5],
    [0.2, 3],
    [0.3, 0.5],
    [0.3, 3],
    [0.2, 12],
  ])('goes up and down stairs of %f m at %f m/s', (rise, speed) => {
    const { world, walker } = onFloor();
    for (let step = 0; step < 4; step++) addBlock(world, [5, rise / 2, 5], [5.6 + 0.35 * step, rise * (step + 0.5), 0]);
    const ticks = 180 / speed;
    expect(isAlwaysGrounded(walker.walk(ticks, speed, speed / 3))).toBe(true);
    expectAt(walker, [3, 4 * rise, 1], 0.02);
    expect(isAlwaysGrounded(walker.walk(ticks, -speed))).toBe(true);
    expect(walker.feet.y).toBeCloseTo(0, 2);
    expect(Math.abs(walker.feet.x)).toBeLessThan(0.05);
  });

  it.each([
    [0.32, undefined, false],
    [0.45, 0.5, true],
    [0.52, 0.5, false],
    [0.15, 0, false],
  ])('a step of %f m with a limit of %s: climbed is %s', (height, stepHeight, isClimbed) => {
    const { world, walker } = onFloor({ stepHeight });
    addBlock(world, [5, height, 5], [6, 0, 0]);
    walker.walk(60, 3);
    expect(walker.feet.y).toBeCloseTo(isClimbed ? height : 0, 2);
    expect(walker.feet.x > 2.9).toBe(isClimbed);
  });

  it('climbs a step in a mesh', () => {
    const world = new World({ checked: true });
    const profile = [
      [-5, 0],
      [1, 0],
      [1, 0.25],
      [9, 0.25],
    ];
    const vertices = profile.flatMap(([x, y]) => [x, y, -5, x, y, 5]);
    const indices = [0, 2, 4].flatMap((at) => [at, at + 1, at + 2, at + 2, at + 1, at + 3]);
    world.createBody({ type: 'static', shape: { type: 'mesh', vertices, indices } });
    const walker = new Walker(world);
    expect(isAlwaysGrounded(walker.walk(60, 3))).toBe(true);
    expectAt(walker, [3, 0.25, 0]);
  });

  it('does not climb a narrow ledge, or a step with no headroom', () => {
    for (const [halfExtents, position] of [
      [
        [1, 1, 5],
        [2.03, 1, 0],
      ],
      [
        [5, 0.5, 5],
        [0, 2.4, 0],
      ],
    ]) {
      const { world, walker } = onFloor();
      addBlock(world, [5, 0.25, 5], [6, 0, 0]);
      addBlock(world, halfExtents, position);
      walker.walk(60, 3);
      expect(walker.feet.y).toBeLessThan(0.07);
      expect(walker.feet.x).toBeLessThan(0.8);
    }
  });

  it.each([0.5, 2, 6])('takes a step under a lintel that just leaves it room, at %f m/s', (speed) => {
    for (const height of [0.12, 0.28]) {
      const { world, walker } = onFloor();
      addBlock(world, [5, height, 5], [6, 0, 0]);
      addBlock(world, [0.1, 0.5, 5], [1.1, height + 2.36, 0]);
      walker.walk(120 / speed, speed);
      expect(walker.feet.y).toBeCloseTo(height, 2);
      expect(walker.feet.x).toBeGreaterThan(1.7);
    }
  });

  it('jumps on past the edge of a box that it brushes', () => {
    const { world, walker } = onFloor();
    addBlock(world, [5, 0.8, 5], [5.4, 0, 0]);
    walker.fallSpeed = -5;
    let peak = 0;
    walker.walk(60, 2, 0, () => (peak = Math.max(peak, walker.feet.y)));
    expect(peak).toBeCloseTo(25 / 2 / 9.81, 1);
    expect(walker.feet.y).toBeCloseTo(0.8, 2);
  });

  it('falls from a ledge that is higher than it snaps', () => {
    const { world } = onFloor();
    addBlock(world, [1, 2, 1], [10, 0, 0]);
    const walker = new Walker(world, [10, 2, 0]);
    const moves = walker.walk(90, 3);
    expect(moves.filter(({ isGrounded }) => !isGrounded).length).toBeGreaterThan(25);
    expectAt(walker, [14.5, 0, 0], 0.05);
  });
});

it('never overlaps a jumble of shapes or gains speed there, and does the same a million metres away', () => {
  const things = fc.array(fc.tuple(convexShapes(0.2, 2), inCube(3), rotations), { minLength: 12, maxLength: 20 });
  const property = fc.property(
    things,
    fc.array(fc.tuple(between(-8, 8), between(-8, 8)), { minLength: 6, maxLength: 6 }),
    (shapes, speeds) => {
      const [near, far] = [0, 1e6].map((offset) => {
        const world = new World({ checked: true });
        addFloor(world, { position: [offset, -0.5, 0] });
        for (const [{ shape }, [x, y, z], rotation] of shapes) {
          world.createBody({ type: 'static', shape, rotation, position: [offset + Math.round(x * 64) / 64, y / 4, z] });
        }
        const walker = new Walker(world, [offset, 4, 0]);
        walker.fallSpeed = 8;
        return speeds.flatMap(([x, z]) =>
          [...walker.walk(15, x, z), ...walker.walk(10, -x, -z)].map(({ displacement }) => displacement),
        );
      });
      expect(far).toEqual(near);
      for (const { x, y, z } of near) expect(Math.max(Math.hypot(x, z), y)).toBeLessThan(0.6);
    },
  );
  fc.assert(property, { numRuns: 8 });
});

it('refuses bad input, and changes nothing', () => {
  const { world, walker } = onFloor();
  const others = [
    { shape: CAPSULE },
    { type: 'kinematic', shape: cube() },
    { type: 'kinematic', geometries: [{ shape: CAPSULE, sensor: true }, { shape: ball() }] },
  ].map((options) => world.createBody(options));
  const hash = world.hash();
  for (const body of others) expect(() => world.moveCharacter(body, [0, 0, 0])).toThrow(/kinematic body.*capsule/);
  expect(() => world.moveCharacter(walker.body, [7, 0, 0])).toThrow(/displacement\.x/);
  expect(() => world.moveCharacter(walker.body, [1, 0, 0], { maxSlope: 45 })).toThrow(/maxSlope must be from 0 to 1.5/);
  expect(() => world.moveCharacter(walker.body, [1, 0, 0], { offset: 1 })).toThrow(/no option/);
  expect(world.hash()).toBe(hash);
});
