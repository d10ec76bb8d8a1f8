// Which nodes an import takes, and as what.
import { expect, test } from 'vitest';
import { matches } from '../../src/levels/kinds.js';
import { scratchFolder } from '../node/scratch.js';
import { CUBE, drawnTriangles, ELL, expectSameTriangles, Gltf, importerIn, single, trianglesOf } from './support.js';

const load = importerIn(scratchFolder());

const summaryOf = ({ nodes, colliders }) =>
  nodes.map(({ name, collider }) => `${name}: ${colliders[collider]?.map(({ shape }) => shape.type) ?? 'empty'}`);

function sceneOf(...nodes) {
  const gltf = new Gltf();
  const mesh = gltf.mesh(CUBE);
  for (const node of nodes) gltf.node({ mesh, ...(typeof node === 'string' ? { name: node } : node) });
  return gltf;
}

test.each([
  ['Crate*', 'Crate.001', true],
  ['Crate', 'Crate.001', false],
  ['a.c', 'abc', false],
  ['*a*b*', 'xaxbx', true],
  ['*a*b*', 'xbxax', false],
  ['ab*ba', 'aba', false],
  ['T\u00fcr', 'Tu\u0308r', true],
])('whether %s matches %s is %s', (pattern, name, expected) => {
  expect(matches(pattern, name)).toBe(expected);
});

test('a flag beats a custom property, which beats a suffix, which beats the parent', async () => {
  const gltf = sceneOf(
    { name: 'Props', mesh: undefined, children: [1, 2, 3, 4] },
    'A',
    'B-col',
    { name: 'C-col', extras: { cairn: 'empty' } },
    { name: 'D', extras: { cairn: 'ignore' } },
    'E_ConvColOnly.001',
    'F-noimp',
    'Protocol',
  );
  const level = await load(gltf, { Props: 'hull', 'D*': 'empty', D: 'mesh' }, { others: 'empty' });
  expect(summaryOf(level).join('; ')).toBe(
    'Props: empty; A: hull; B-col: mesh; C-col: empty; D: mesh; E_ConvColOnly.001: hull; Protocol: empty',
  );
});

test('what is left out is not read, and a child can be taken back in', async () => {
  const gltf = sceneOf({ name: 'Decor', mesh: 99, children: [1, 2] }, 'Fern', 'Pot');
  expect(summaryOf(await load(gltf, { Decor: 'ignore', Pot: 'hull' }))).toEqual(['Pot: hull']);
});

test('an empty keeps its pose in the world, its scale and its custom properties', async () => {
  const gltf = new Gltf();
  gltf.node({ name: 'Spawn', translation: [1, 0, 0], extras: { team: 2 } });
  gltf.node({ children: [0], translation: [0, 5, 0], rotation: [0, 1, 0, 0], scale: [2, 2, 2] });
  const spawn = { name: 'Spawn', position: [-2, 5, 0], rotation: [0, 1, 0, 0], scale: [2, 2, 2], extras: { team: 2 } };
  expect((await load(gltf)).nodes[1]).toEqual(spawn);
});

test('unnamed leaves are parts of their parent, unless they are copies', async () => {
  const gltf = sceneOf(
    { name: 'Crate', mesh: undefined, children: [1, 2] },
    { scale: [-2, 2, 2] },
    { translation: [0, 5, 0] },
  );
  expect(summaryOf(await load(gltf, { '*': 'hull' }))).toEqual(['Crate: empty', 'Crate: hull', 'Crate: hull']);
  gltf.json.nodes[2].mesh = gltf.mesh(ELL);
  expect(summaryOf(await load(gltf, { '*': 'hull' }))).toEqual(['Crate: hull']);
  expectSameTriangles(trianglesOf(await load(gltf)), await drawnTriangles(gltf.glb()));
});

test('a joined node has the geometries of its descendants, and its empties stay', async () => {
  const gltf = sceneOf(
    { name: 'Cart', children: [1], translation: [3, 0, 0], rotation: [0, 0.6, 0, 0.8] },
    { name: 'Axle', mesh: undefined, children: [2, 3], translation: [0, -2, 0] },
    { name: 'Left', scale: [-1, 1, 1] },
    { name: 'Right', translation: [2, 0, 0] },
    'Road',
  );
  const join = ['Cart'];
  expect(summaryOf(await load(gltf, { Cart: 'hull' }, { join }))).toEqual([
    'Cart: hull,hull,hull',
    'Axle: empty',
    'Road: mesh',
  ]);
  expectSameTriangles(trianglesOf(await load(gltf, {}, { join })), await drawnTriangles(gltf.glb()));
});

test('the scene is the default one or that which is named, and a file with none gives all its nodes', async () => {
  const gltf = sceneOf('A', 'B', 'C');
  Object.assign(gltf.json, { scene: 1, scenes: [{ name: 'Day', nodes: [0] }, { nodes: [1] }] });
  const level = await load(gltf);
  expect([summaryOf(level), level.notes]).toEqual([['B: mesh'], [expect.stringContaining('2 scenes')]]);
  for (const scene of ['Day', '0']) expect(summaryOf(await load(gltf, {}, { scene }))).toEqual(['A: mesh']);
  await expect(load(gltf, {}, { scene: 'Night' })).rejects.toThrow('no scene "Night". It has: "Day", 1.');
  Object.assign(gltf.json, { scene: undefined, scenes: undefined });
  expect((await load(gltf)).nodes).toHaveLength(3);
});

test('a chain of nodes may be deeper than the stack', async () => {
  const gltf = single();
  for (let child = 0; child < 12_000; child++) gltf.node({ children: [child], translation: [0, 0.5, 0] });
  expect((await load(gltf, { '*': 'ignore', Rock: 'mesh' })).nodes[0].position).toEqual([0, 6000, 0]);
});
