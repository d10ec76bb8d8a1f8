import { Recorder, Replay, World } from 'cairn-physics';
import { describe, expect, it } from 'vitest';
import { shapeFromStored } from '../../../src/engine/shapes/build.js';
import { HEIGHTFIELD, HULL, MESH, SPHERE } from '../../../src/engine/shapes/shape.js';
import { Vector, vector } from '../../../src/fixed/vector.js';
import { buildShape, readShape } from '../../../src/world/shape/options.js';
import { cube, run } from '../../support/scenes.js';
import { boxCorners, field, randomBetween, rock, soup, trianglesOf } from '../../support/shapes.js';

const random = randomBetween('options');
const terrain = field(6, 1.1, () => random(0, 0.3));
const mesh = soup(trianglesOf(terrain));
const SHAPES = {
  cylinder: { type: 'cylinder', radius: 0.3, halfHeight: 0.1 },
  hull: { type: 'hull', points: Float32Array.from([...rock(random).points, 0, -0, 0]) },
  mesh: { type: 'mesh', vertices: Float32Array.from(mesh.vertices), indices: Uint16Array.from(mesh.indices) },
  heightfield: { ...terrain, heights: Float64Array.from(terrain.heights) },
};
const triangle = { type: 'mesh', vertices: [0, 0, 0, 0, 0, 1, 1, 0, 0], indices: [0, 1, 2] };

describe('shape options', () => {
  it.each(Object.keys(SHAPES))('of a %s become plain data that reads again unchanged', (type) => {
    const read = readShape('shape', SHAPES[type]);
    const copy = JSON.parse(JSON.stringify(read));
    expect(copy).toStrictEqual(read);
    expect(readShape('shape', copy)).toStrictEqual(read);
    const world = new World();
    world.createBody({ type: 'static', shape: SHAPES[type] });
    expect(World.fromSnapshot(world.snapshot()).bodies()[0].geometries[0].shape).toStrictEqual(read);
  });

  it('are copied, so a later change to an array makes a new shape', () => {
    const world = new World();
    const shape = { type: 'hull', points: boxCorners(0.5).flat() };
    const small = world.createBody({ shape });
    shape.points.forEach((part, at) => {
      shape.points[at] = 2 * part;
    });
    expect([small.mass, world.createBody({ shape }).mass]).toEqual([1000, 8000]);
  });

  it.each([
    [{ type: 'cylinder', radius: 1, halfHeight: 0 }, /shape.halfHeight must be from 0.0005/],
    [{ type: 'hull', points: boxCorners(1) }, /shape.points must be a flat array/],
    [{ type: 'hull', points: boxCorners(1, 0, 1).flat() }, /shape.points must enclose a volume/],
    [{ type: 'hull', points: boxCorners(1, 1e-5, 1).flat() }, /but points makes it/],
    [
      { type: 'hull', points: [...boxCorners(1).flat(), 0, Number.NaN, 0] },
      /shape.points\[25\] must be a finite number/,
    ],
    [{ ...triangle, vertices: 'none' }, /shape.vertices must be a plain or typed array/],
    [{ ...triangle, indices: [0, 1, 3] }, /shape.indices\[2\] must be from 0 to 2, but is 3/],
    [{ ...triangle, indices: [0, 1, 1.5] }, /shape.indices\[2\] must be an integer/],
    [{ ...triangle, indices: [0, 1, 1] }, /must make a triangle with an area/],
    [{ ...terrain, rows: 1 }, /shape.rows must be from 2/],
    [{ ...terrain, rows: 8 }, /rows × columns = 56 numbers, but holds 49/],
    [{ ...terrain, cellSize: 2000 }, /but cellSize or heights makes it 12000 m/],
  ])('are refused with a reason: %#', (shape, message) => {
    const world = new World();
    expect(() => world.createBody({ type: 'static', shape })).toThrow(message);
    expect(world.hash()).toBe(new World().hash());
  });

  it.each([triangle, terrain])('keep a $type off dynamic bodies', (shape) => {
    const world = new World();
    const [ground, box] = [world.createBody({ type: 'kinematic', shape }), world.createBody({ shape: cube() })];
    const before = world.hash();
    for (const change of [
      () => world.createBody({ shape }),
      () => ground.setType('dynamic'),
      () => box.addGeometry({ shape }),
    ]) {
      expect(change).toThrow(/static or kinematic/);
    }
    expect(world.hash()).toBe(before);
  });
});

describe('stored shapes', () => {
  it.each(['hull', 'mesh', 'heightfield'])('give back the %s that was made, without building it again', (type) => {
    const shape = buildShape(readShape('shape', SHAPES[type]));
    expect(shapeFromStored(shape.type, shape.size, shape.data.slice())).toBe(shape);
  });

  it.each([
    [SPHERE, [1, 2, 3]],
    [HULL, undefined],
    [HULL, [...boxCorners(1000).flat(), 0, 0, 0]],
    [MESH, []],
    [MESH, [4, ...triangle.vertices, 0, 1, 2]],
    [MESH, [3, ...triangle.vertices, 0, 1, 3]],
    [HEIGHTFIELD, [2, 2, 0, 0, 0, 0, 0]],
    [HEIGHTFIELD, [2, 3, 1000, 0, 0, 0, 0]],
    [HEIGHTFIELD, [2, 2, 1000, 0, 0, 0, 2 ** 40]],
  ])('are refused if malformed: %#', (type, data) => {
    const size = type === SPHERE ? vector(1000, 0, 0) : new Vector();
    expect(() => shapeFromStored(type, size, data && Float64Array.from(data))).toThrow(/data of a shape/);
  });

  it('replay, and give the same bits a million metres away', () => {
    const [near, far] = [0, 1_000_000].map((x) => {
      const world = new World({ checked: true });
      const recorder = new Recorder(world);
      const bodies = [SHAPES.mesh, SHAPES.heightfield].flatMap((shape, index) => [
        world.createBody({ type: 'static', shape, position: [x, 0, 10 * index], rotation: [0.05, 0.3, 0, 1] }),
        world.createBody({ shape: SHAPES.hull, position: [x, 1, 10 * index] }),
        world.createBody({ shape: SHAPES.cylinder, position: [x + 1, 1, 10 * index] }),
      ]);
      run(world, 90);
      expect(Replay.parse(recorder.toBytes()).verify().ok).toBe(true);
      return bodies.map(({ position, rotation }) => [position.x - x, position.y, position.z, rotation]);
    });
    expect(far).toEqual(near);
  });
});
