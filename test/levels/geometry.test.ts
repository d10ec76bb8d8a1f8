// The triangles that an import gives, against those that three.js draws.
import { World } from 'cairn-physics';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { scratchFolder } from '../node/scratch.js';
import {
  CUBE,
  compressed,
  drawnTriangles,
  ELL,
  expectSameTriangles,
  FLOOR,
  Gltf,
  importerIn,
  single,
  trianglesOf,
  volumeOf,
} from './support.js';

const load = importerIn(scratchFolder());

async function expectAsDrawn(gltf) {
  const level = await load(gltf);
  expectSameTriangles(trianglesOf(level), await drawnTriangles(gltf.glb()));
  return level;
}

const unit = (parts) => parts.map((part) => part / Math.hypot(...parts));
const listOf = (item, length) => fc.array(item, { minLength: length, maxLength: length });
const transforms = fc.record({
  translation: listOf(
    fc.integer({ min: -999, max: 999 }).map((n) => n / 70),
    3,
  ),
  rotation: listOf(fc.integer({ min: -3, max: 3 }), 4)
    .filter((parts) => parts.some(Boolean))
    .map(unit),
  scale: listOf(fc.constantFrom(1, -1, 0.3, 2, -1.7), 3),
});

test('nested, sheared and mirrored nodes are where they are drawn, and face outwards', async () => {
  const property = fc.asyncProperty(fc.array(transforms, { minLength: 1, maxLength: 4 }), async (chain) => {
    const gltf = single(ELL, chain[0]);
    for (const [child, transform] of chain.slice(1).entries()) gltf.node({ ...transform, children: [child] });
    const volume = chain.flatMap(({ scale }) => scale).reduce((product, factor) => product * Math.abs(factor), 1.75);
    expect(volumeOf(trianglesOf(await expectAsDrawn(gltf))) / volume).toBeCloseTo(1, 2);
  });
  await fc.assert(property, { seed: 1, numRuns: 40 });
});

test('a root keeps its own rotation and scale, mirrored or not, so a body can drive what is drawn', async () => {
  const property = fc.asyncProperty(transforms, async (transform) => {
    const [{ rotation, scale = [1, 1, 1] }] = (await load(single(CUBE, transform))).nodes;
    expect(Math.abs(rotation.reduce((sum, part, at) => sum + part * transform.rotation[at], 0))).toBeCloseTo(1, 6);
    expect(scale).toEqual(transform.scale.map((factor) => expect.closeTo(factor, 5)));
  });
  await fc.assert(property, { seed: 2, numRuns: 30 });
});

test('a matrix keeps its shear, and one that flattens keeps what has an area', async () => {
  const sheared = await load(single(CUBE, { matrix: [1, 0, 0, 0, 3, 1, 0, 0, 0, 0, -2, 0, 5, 0, 0, 1] }));
  expect(volumeOf(trianglesOf(sheared))).toBeCloseTo(2, 5);
  expect(
    Math.max(
      ...trianglesOf(sheared)
        .flat()
        .map(({ x }) => x),
    ),
  ).toBeCloseTo(9, 5);
  await expectAsDrawn(single(FLOOR, { scale: [2, 0, 2], rotation: unit([1, 0, 0, 4]) }));
  const hidden = await load(single(CUBE, { scale: [0, 0, 0] }), { Rock: 'hull' });
  expect([hidden.colliders, hidden.notes[0]]).toEqual([[], expect.stringContaining('"Rock" has no triangle')]);
});

test('copies at one scale share a collider, as nodes and as instances', async () => {
  const gltf = new Gltf();
  const mesh = gltf.mesh(ELL);
  const turns = [1, 2, 3, 4].map((n) => unit([n, 1, -2, 3]));
  for (const [at, rotation] of turns.entries()) gltf.node({ mesh, rotation, translation: [at * 3.3, 0, 0.1] });
  const attributes = {
    TRANSLATION: gltf.accessor(turns.flatMap((_, at) => [0, 7.7 * at, 9])),
    ROTATION: gltf.accessor(turns.flat(), 'VEC4'),
    SCALE: gltf.accessor([1, 1, 1, 1.3, 1, 1, 1.3, 1, 1, 1, -1, 1]),
  };
  gltf.node({ name: 'Tree', mesh, rotation: turns[0], extensions: { EXT_mesh_gpu_instancing: { attributes } } });
  gltf.json.extensionsUsed = gltf.json.extensionsRequired = ['EXT_mesh_gpu_instancing'];
  const { nodes } = await expectAsDrawn(gltf);
  expect(nodes.map(({ collider }) => collider)).toEqual([0, 0, 0, 0, 0, 1, 1, 2]);
  expect(nodes.filter(({ name }) => name === 'Tree')).toHaveLength(4);
});

test.each([4, 5, 6])('primitives of mode %i, with indices and without', async (mode) => {
  const positions = [0, 0, 0, 0, 0, 1, 1, 0, 0, 1, 1, 1, 2, 0.5, 0, 3, 0, 2];
  await expectAsDrawn(single({ positions, mode }));
  await expectAsDrawn(single({ positions, mode, indices: [5, 3, 1, 0, 2, 4] }));
});

test('points and lines are skipped', async () => {
  const gltf = new Gltf();
  gltf.node({ mesh: gltf.mesh(FLOOR, ...[0, 1, 2, 3].map((mode) => ({ ...CUBE, mode }))) });
  gltf.node({ name: 'Path', mesh: gltf.mesh({ ...CUBE, mode: 3 }) });
  expect((await expectAsDrawn(gltf)).nodes[1]).toEqual({ name: 'Path', position: [0, 0, 0], rotation: [0, 0, 0, 1] });
});

test('seams are welded, and triangles that repeat or have no area are dropped', async () => {
  const corners = [
    ...CUBE.indices,
    ...CUBE.indices.slice(0, 6),
    CUBE.indices[1],
    CUBE.indices[2],
    CUBE.indices[0],
    0,
    0,
    1,
  ];
  const positions = corners.flatMap((vertex, at) =>
    CUBE.positions.slice(3 * vertex, 3 * vertex + 3).map((x) => x + (at % 2) * 1e-7),
  );
  const level = await load(single({ positions: [...positions, 0, 0, 0, 5, 0, 0, 9, 0, 0] }));
  const { vertices, indices } = level.colliders[0][0].shape;
  expect([vertices.length / 3, indices.length / 3, volumeOf(trianglesOf(level))]).toEqual([
    8,
    12,
    expect.closeTo(1, 9),
  ]);
});

test.each([false, true])('quantised, padded positions, with normalized %s', async (normalized) => {
  const gltf = new Gltf();
  const padded = CUBE.positions.flatMap((x, at) => [x ? 32767 : -20000, ...(at % 3 === 2 ? [0] : [])]);
  const positions = gltf.accessor(new Int16Array(padded), 'VEC3', { count: 8, normalized });
  gltf.json.bufferViews[0].byteStride = 8;
  gltf.json.extensionsUsed = gltf.json.extensionsRequired = ['KHR_mesh_quantization'];
  gltf.node({ mesh: gltf.mesh({ ...CUBE, positions }), scale: Array(3).fill(normalized ? 3 : 1e-4) });
  await expectAsDrawn(gltf);
});

test('a sparse accessor over data at an offset, and a sparse morph target over none', async () => {
  const gltf = new Gltf();
  const sparse = (vertex, values) => ({
    count: 1,
    indices: { bufferView: gltf.view(new Uint8Array([vertex])), componentType: 5121 },
    values: { bufferView: gltf.view(new Float32Array(values)) },
  });
  const more = { byteOffset: 12, count: 8, sparse: sparse(2, [3, 2, 0]) };
  const positions = gltf.accessor([9, 9, 9, ...CUBE.positions], 'VEC3', more);
  const POSITION = gltf.accessor([], 'VEC3', { bufferView: undefined, count: 8, sparse: sparse(6, [0, 4, 2]) });
  const mesh = gltf.mesh({ ...CUBE, positions, targets: [{ POSITION }] });
  gltf.json.meshes[mesh].weights = [0.5];
  gltf.node({ mesh });
  gltf.node({ mesh, weights: [1], translation: [9, 0, 0] });
  expect((await expectAsDrawn(gltf)).colliders).toHaveLength(2);
});

test.each([1, -1])('a skin is in its saved pose, under a scale of %i', async (mirror) => {
  const gltf = new Gltf();
  const vertices = [0, 1, 2, 3, 4, 5, 6, 7];
  const attributes = {
    JOINTS_0: gltf.accessor(new Uint8Array(vertices.flatMap(() => [0, 1, 0, 0])), 'VEC4'),
    WEIGHTS_0: gltf.accessor(
      vertices.flatMap((at) => (at < 4 ? [1, 0, 0, 0] : [0.25, 0.75, 0, 0])),
      'VEC4',
    ),
  };
  const tip = gltf.node({ translation: [0, 0, 2], rotation: unit([0, 0, 1, 5]) });
  const root = gltf.node({ children: [tip], translation: [1, 2, 3] });
  const body = gltf.node({ mesh: gltf.mesh({ ...CUBE, attributes }), skin: 0, translation: [50, 0, 0] });
  gltf.node({ children: [root, body], scale: [mirror, 1, 1] });
  const inverses = [0, -1].flatMap((z) => [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, z, 1]);
  gltf.json.skins = [{ joints: [root, tip], inverseBindMatrices: gltf.accessor(inverses, 'MAT4') }];
  expect(volumeOf(trianglesOf(await expectAsDrawn(gltf)))).toBeGreaterThan(0);
});

test.each(['draco', 'meshopt'])('meshes that are compressed with %s', async (method) => {
  const gltf = single(ELL, { scale: [-1, 2, 1] });
  gltf.node({ mesh: gltf.mesh(CUBE, FLOOR), translation: [0, -4, 0] });
  const glb = await compressed(gltf.glb(), method);
  expect(glb.toString('latin1')).toContain(`${method}_`);
  // Draco keeps 14 bits of the floor's 18 m.
  expectSameTriangles(trianglesOf(await load(glb)), await drawnTriangles(gltf.glb()), 2e-3);
  const renamed = Buffer.from(glb.toString('latin1').replaceAll('EXT_meshopt', 'KHR_meshopt'), 'latin1');
  expect(await load(renamed)).toEqual(await load(glb));
});

test.each(['mesh', 'hull'])('the library keeps the numbers of a %s as they are', async (kind) => {
  const transform = { translation: [0.1, 0.2, 0.3], rotation: unit([1, 2, 3, 4]), scale: [0.7, 0.1, 1.3] };
  const { nodes, colliders } = await load(single(ELL, transform), { Rock: kind });
  const [{ position, rotation }] = nodes;
  const body = new World().createBody({ type: 'static', position, rotation, geometries: colliders[0] });
  expect([Object.values(body.position), Object.values(body.rotation)]).toEqual([position, rotation]);
  expect(body.geometries[0].shape).toEqual({ ...colliders[0][0].shape, type: kind });
});

test('a hull and pieces have the mass of what they stand for, and pieces leave its hollow free', {
  tags: ['slow'],
}, async () => {
  const gltf = single(ELL);
  gltf.node({ name: 'Bench', mesh: 0 });
  gltf.node({ name: 'Bench', mesh: 0, scale: [-2, 1, 1] });
  const { colliders } = await load(gltf, { Rock: 'hull', Bench: 'pieces' }, { maxPieces: 4 });
  const masses = colliders.map((geometries) => new World().createBody({ geometries }).mass);
  expect(masses[0]).toBeCloseTo(2875, 1);
  expect(Math.abs(masses[1] / 1750 - 1)).toBeLessThan(0.05);
  expect(masses[2] / masses[1]).toBeCloseTo(2, 3);
  expect(colliders[1].length).toBeLessThanOrEqual(4);
  const world = new World();
  world.createBody({ geometries: colliders[1] });
  expect(world.castRay({ origin: [1, 3, 0.5], direction: [0, -1, 0], maxDistance: 9 }).point.y).toBeCloseTo(0.5, 1);
});

test('a piece that is too thin for a body is dropped, with a note', { tags: ['slow'] }, async () => {
  const gltf = new Gltf();
  const leaf = CUBE.positions.map((x, at) => [x + 3, x / 10, x][at % 3]);
  gltf.node({ name: 'Rock', mesh: gltf.mesh(CUBE, { ...CUBE, positions: leaf }), scale: [0.005, 0.005, 0.005] });
  const { colliders, notes } = await load(gltf, { Rock: 'pieces' }, { maxPieces: 2 });
  expect([colliders[0].length, notes]).toEqual([1, [expect.stringContaining('"Rock" lost 1 of its 2 pieces')]]);
});

test.each([
  ['mesh', [-1, 1, 1], true],
  ['mesh', [1, -1, 1], false],
  ['two-sided', [1, -1, 1], true],
])('whether a %s floor at scale %j holds a ball is %s', async (kind, scale, holds) => {
  const { nodes, colliders } = await load(single(FLOOR, { scale }), { Rock: kind });
  const world = new World();
  world.createBody({ type: 'static', rotation: nodes[0].rotation, geometries: colliders[0] });
  const ball = world.createBody({ shape: { type: 'sphere', radius: 0.5 }, position: [1, 1, 0] });
  for (let tick = 0; tick < 60; tick++) world.step();
  expect(ball.position.y > 0.49).toBe(holds);
});
