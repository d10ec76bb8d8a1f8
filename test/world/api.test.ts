import { World } from 'cairn-physics';
import { describe, expect, test } from 'vitest';
import { expectNear, expectRefusal, expectWithin } from '../support/expectations.js';
import { ball, cube, run } from '../support/scenes.js';
import { addCube, createSpace, createYard, idsOf, motionOf, slab, turnAbout } from '../support/worlds.js';

describe('setters', () => {
  const capitalized = (name: string) => name[0].toUpperCase() + name.slice(1);
  const bodyValues = {
    type: 'kinematic',
    position: { x: 1, y: 2, z: 3 },
    rotation: { x: 0.5, y: 0.5, z: 0.5, w: 0.5 },
    velocity: { x: 1, y: 2, z: 3 },
    angularVelocity: { x: 1, y: 2, z: 3 },
    mass: 2.5,
    centerOfMass: { x: 0.25, y: 0, z: 0 },
    linearDamping: 0.5,
    angularDamping: 0.25,
    gravityScale: -2,
    lockRotation: [true, false, true],
    lockTranslation: [false, true, false],
    merge: 'never',
    tag: -(2 ** 40),
  };
  const materialValues = {
    density: 5,
    friction: 2,
    restitution: 0.5,
    rollingResistance: 0.25,
    sensor: true,
    category: 2 ** 31,
    mask: 6,
  };

  test.each(Object.entries({ ...bodyValues, ...materialValues }))('%s does what the option does', (name, value) => {
    const [made, edited] = [{ [name]: value }, {}].map((options) => {
      const world = new World({ checked: true });
      const body = addCube(world, [0, 0, 0], { angularVelocity: [0, 1, 0], ...options });
      return { world, body, target: name in bodyValues ? body : body.geometries[0] };
    });
    edited.target[`set${capitalized(name)}`](value);
    expect([made.target[name], edited.target[name]]).toEqual([value, value]);
    const hash = edited.world.hash();
    edited.target[`set${capitalized(name)}`](value);
    expect(edited.world.hash()).toBe(hash);
    if (name === 'centerOfMass') made.body.setVelocity(edited.body.velocity);
    for (const { world } of [made, edited]) run(world, 10);
    expect([motionOf(edited.body), edited.body.inertia]).toEqual([motionOf(made.body), made.body.inertia]);
  });

  test('adding and removing a geometry changes mass, centre and inertia', () => {
    const body = addCube(createSpace(), [0, 0, 0]);
    const added = body.addGeometry({ shape: cube(), position: [2, 0, 0], density: 3000 });
    expect([body.mass, body.centerOfMass.x, added.body]).toEqual([4000, 1.5, body]);
    expectWithin(body.inertia[4], 4000 / 6 + 3000, 1e-6);
    body.removeGeometry(added);
    expect([body.mass, body.centerOfMass.x, added.isValid]).toEqual([1000, 0, false]);
  });
});

describe('handles', () => {
  test('each body has one, and an id that is not used again', () => {
    const world = createSpace();
    const [first, second] = [addCube(world, [0, 0, 0]), addCube(world, [2, 0, 0])];
    const [geometry] = first.geometries;
    expect(world.getGeometry(geometry.id)).toBe(geometry);
    world.removeBody(first);
    addCube(world, [4, 0, 0]);
    expect(idsOf(world.bodies())).toEqual([2, 3]);
    expect(world.bodies()[0]).toBe(second);
    expect([first.isValid, geometry.isValid, world.getBody(1)]).toEqual([false, false, undefined]);
  });

  test.each(['snapshot', 'checkpoint'])('one made since a %s stays ended, even if its id comes again', (save) => {
    const world = createSpace();
    const saved = world[save]();
    const ended = addCube(world, [0, 0, 0]);
    world.restore(saved);
    const again = addCube(world, [0, 0, 0]);
    expect([again.id, again.isValid, ended.isValid]).toEqual([ended.id, true, false]);
  });

  test('one does not pass to another body with its id on another timeline', () => {
    const [world, other] = [createSpace(), createSpace()];
    const body = addCube(world, [0, 0, 0]);
    other.createBody({ shape: ball() });
    world.restore(other.snapshot());
    expect([body.isValid, world.getBody(body.id).geometries[0].shape.type]).toEqual([false, 'sphere']);
  });
});

test('a world holds 131,072 bodies, and refuses one more', { tags: ['slow'] }, () => {
  const world = new World();
  for (let count = 0; count < 131_072; count++) world.createBody({ type: 'static' });
  expect(() => world.createBody({ type: 'static' })).toThrow(expect.objectContaining({ code: 'limit-exceeded' }));
  world.removeBody(world.getBody(1));
  expect(world.createBody({ shape: cube() }).id).toBe(131_073);
});

test('readPoses blends between ticks, children too, and snaps a teleport', () => {
  const world = createSpace();
  const parent = addCube(world, [0, 0, 0], { type: 'kinematic', velocity: [60, 0, 0], angularVelocity: [0, 0, 6] });
  const child = addCube(world, [0, 0, 2]);
  world.mergeSplit.merge(child, parent);
  world.step();
  const read = (alpha?: number) => {
    const out = new Float64Array(14);
    world.readPoses([child.id, parent.id], out, alpha);
    return [...out];
  };
  const half = turnAbout([0, 0, 1], 0.05);
  expect(read().slice(0, 7)).toEqual([...Object.values(child.position), ...Object.values(child.rotation)]);
  expectNear(read(0.5), [0.5, 0, 2, ...half, 0.5, 0, 0, ...half], 1e-5);
  parent.setPosition([9, 9, 9]);
  expectNear(read(0), read(1), 1e-12);
});

test('random numbers follow the seed and the state, and are evenly spread', () => {
  const draw = (world) => Array.from({ length: 5 }, () => world.random.next());
  const world = new World({ seed: 'a' });
  const mark = world.checkpoint();
  const first = draw(world);
  expect(first).toEqual(draw(new World({ seed: 'a' })));
  expect(first).not.toEqual(draw(new World({ seed: 'b' })));
  expect(first.every((value) => value >= 0 && value < 1)).toBe(true);
  world.restore(mark);
  expect(draw(world)).toEqual(first);
  const counts = [0, 0, 0];
  for (let count = 0; count < 3000; count++) counts[world.random.int(-1, 1) + 1]++;
  expectNear(counts, [1000, 1000, 1000], 100);
});

describe('bad input names its cause and changes nothing', () => {
  const { world, floor } = createYard();
  const [body, gone] = [addCube(world, [0, 0.5, 0]), addCube(world, [5, 0.5, 0])];
  const foreign = addCube(createSpace(), [0, 0, 0]);
  const create = (options) => () => world.createBody({ shape: cube(), ...options });
  world.removeBody(gone);
  run(world, 60);

  test.each([
    [/position\.y .* NaN/, 'invalid-argument', create({ position: [0, Number.NaN, 0] })],
    [
      /position\.x must be from -8000000 to 8000000, but is 9000000/,
      'out-of-range',
      () => body.setPosition([9e6, 0, 0]),
    ],
    [/position must be .* an array of 2/, 'invalid-argument', () => body.setPosition([1, 2])],
    [/no option "postion"/, 'unknown-option', create({ postion: [0, 0, 0] })],
    [/rotation .* all zeros/, 'invalid-argument', () => body.setRotation([0, 0, 0, 0])],
    [/velocity must be from 0 to 400 m\/s .* 500/, 'out-of-range', () => body.setVelocity([300, 400, 0])],
    [/angularVelocity .* 10000/, 'out-of-range', create({ angularVelocity: [6000, 8000, 0] })],
    [/static body cannot be given velocity/, 'invalid-argument', () => floor.setVelocity([1, 0, 0])],
    [/step takes no argument, but was given 0.02.*tickRate/, 'invalid-argument', () => world.step(0.02)],
    [/id must be the number in a body's id/, 'invalid-argument', () => world.getBody(body)],
    [/mass must be from 0.0001 to 10000000, but is 0/, 'out-of-range', () => body.setMass(0)],
    [/mass must be from/, 'out-of-range', () => body.geometries[0].setDensity(0)],
    [/mass must be from/, 'out-of-range', () => floor.setType('dynamic')],
    [/0\.001 m to 200 m across/, 'out-of-range', create({ shape: slab(150, 1, 1) })],
    [/span at most 200 m/, 'out-of-range', () => body.addGeometry({ shape: cube(), position: [250, 0, 0] })],
    [/centerOfMass .* 300 m/, 'out-of-range', () => body.setCenterOfMass([300, 0, 0])],
    [/needs a shape/, 'invalid-argument', () => world.createBody({})],
    [/needs a shape/, 'invalid-argument', () => body.removeGeometry(body.geometries[0])],
    [/does not belong/, 'invalid-argument', () => body.removeGeometry(floor.geometries[0])],
    [/cannot also have/, 'invalid-argument', create({ geometries: [] })],
    [/type must be one of .* "rigid"/, 'invalid-argument', create({ type: 'rigid' })],
    [/friction must be from 0 to 100, but is -1/, 'out-of-range', () => body.geometries[0].setFriction(-1)],
    [/tag .* 0\.5/, 'invalid-argument', () => body.setTag(0.5)],
    [/lockRotation .* null/, 'invalid-argument', () => body.setLockRotation(null)],
    [/force\.x .* Infinity/, 'invalid-argument', () => body.applyForce([Number.POSITIVE_INFINITY, 0, 0])],
    [/point\.z .* "1"/, 'invalid-argument', () => body.applyImpulse([1, 0, 0], [0, 0, '1'])],
    [/gravity\.y .* -2000/, 'out-of-range', () => world.setGravity([0, -2000, 0])],
    [/id 3 is gone/, 'invalid-handle', () => world.removeBody(gone)],
    [/id 3 is gone/, 'invalid-handle', () => world.mergeSplit.merge(body, gone)],
    [/another world/, 'wrong-world', () => world.mergeSplit.merge(foreign, body)],
    [/child must be a body, but is 2/, 'invalid-argument', () => world.mergeSplit.split(2)],
    [/no option "brittle"/, 'unknown-option', () => world.mergeSplit.merge(body, floor, { brittle: true })],
    [/enabled must be true or false/, 'invalid-argument', () => world.mergeSplit.setEnabled(0)],
    [/max must be from 5/, 'out-of-range', () => world.random.int(5, 4)],
    [/ids\[0\] is 3/, 'invalid-handle', () => world.readPoses([3], new Float32Array(7))],
    [/out must hold 7/, 'invalid-argument', () => world.readPoses([2], new Float32Array(6))],
    [/alpha .* 2/, 'out-of-range', () => world.readPoses([2], new Float32Array(7), 2)],
    [/tickRate must be from 10 to 240/, 'out-of-range', () => new World({ tickRate: 5 })],
    [/seed must be a string/, 'invalid-argument', () => new World({ seed: 5 })],
    [/mergeSplit has no option "speed"/, 'unknown-option', () => new World({ mergeSplit: { speed: 1 } })],
  ])('%s', (message, code, call) => {
    expectRefusal(world, call, code, message);
    expect(body.isMerged).toBe(true);
  });
});
