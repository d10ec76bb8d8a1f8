// Files as tools save them, and files that cannot be read.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createDracoDecoder } from '../../src/levels/draco.js';
import { scratchFolder } from '../node/scratch.js';
import { CUBE, ELL, FLOOR, importerIn, single } from './support.js';

const folder = scratchFolder();
const load = importerIn(folder);

test('every form of a file gives the same level', async () => {
  const gltf = single(ELL, { name: 'Скала' });
  const expected = await load(gltf);
  for (const name of ['my data.bin', '100%.bin']) writeFileSync(join(folder, name), gltf.bytes);
  const forms = [
    gltf.glb(0),
    gltf.text(),
    `\ufeff${gltf.text().replaceAll('\n', '\r\n')}`,
    Buffer.from(`\ufeff${gltf.text()}`, 'utf16le'),
    ...['my%20data.bin', 'my data.bin', '.\\my data.bin', '100%.bin'].map((uri) => gltf.text(uri)),
  ];
  for (const form of forms) expect(await load(form)).toEqual(expected);
});

test('textures, and required extensions that move no triangle, do not matter', async () => {
  const gltf = single({ ...CUBE, material: 0 }, { extensions: { KHR_lights_punctual: { light: 0 } } });
  Object.assign(gltf.json, {
    images: [{ uri: 'missing.png' }, { uri: 'https://textures.invalid/a.png' }, {}],
    materials: [{ normalTexture: { index: 7 }, extensions: { ACME_sparkle: {} } }],
    extensionsRequired: ['ACME_sparkle', 'KHR_texture_basisu', 'KHR_lights_punctual'],
  });
  expect(await load(gltf)).toEqual(await load(single()));
});

function edited(edit, primitive = CUBE) {
  const gltf = single(primitive);
  edit(gltf.json, gltf);
  return gltf;
}

const withRock = (fields) => single(CUBE, fields);
const withPositions = (fields) => edited(({ accessors }) => Object.assign(accessors[0], fields));

function instanced(count, scales = undefined) {
  return edited(({ nodes, accessors }, gltf) => {
    const zeros = () => gltf.accessor([], 'VEC3', { bufferView: undefined, count });
    const attributes = scales ? { SCALE: gltf.accessor(scales) } : { TRANSLATION: zeros() };
    nodes[0].extensions = { EXT_mesh_gpu_instancing: { attributes } };
    if (scales) Object.assign(accessors[1], { bufferView: undefined, count: 3_000_000 });
  });
}

test.each(
  [
    ['', 'not a glTF file'],
    ['v 0 0 0\nf 1 2 3\n', 'not a glTF file'],
    ['{"nodes":[]}', 'not a glTF file'],
    ['version https://git-lfs.github.com/spec/v1\n', 'git lfs pull'],
    ['{"asset":{"version":"1.0"}}', 'version "1.0"'],
    ['{\n"asset":{},\n}', 'line 3'],
    [single().glb().subarray(0, -1), 'cut short'],
    [single().text('gone.bin'), /"Rock": Cannot read .*gone.bin: there is no such file/],
    [single().text('.'), /"Rock": .* not a file/],
    [single().text('https://levels.invalid/a.bin'), /"Rock": .*Nothing is fetched/],
    [single().text('\\\\levels.invalid\\a.bin'), /"Rock": .*Nothing is fetched/],
    [single().text('data:;base64,AAAA'), '"Rock": buffers[0] is cut short'],
    [withRock({ mesh: 4 }), '"Rock": It refers to meshes[4]'],
    [withRock({ children: [0] }), '"Rock": It is its own ancestor'],
    [edited((_, gltf) => gltf.node({ name: 'Pile', children: [0, 0] })), '"Pile": Its child "Rock" is already a child'],
    [withRock({ scale: [1, null, 1] }), '"Rock": scale.y must be a finite number'],
    [withRock({ translation: [9e6, 0, 0] }), '"Rock": position.x must be from'],
    [withRock({ scale: [20_000, 1, 1] }), /"Rock": .*10000/],
    [withRock({ extras: { cairn: 'box' } }), /"Rock": Its custom property "cairn" must be one of 'mesh'/],
    [
      withRock({ extras: { mass: 'HUGE' } })
        .text()
        .replace('"HUGE"', '1e999'),
      /"Rock": .*extras.mass is Infinity/,
    ],
    [single({ ...CUBE, indices: [0, 1, 8] }), '"Rock": A triangle uses vertex 8, but its primitive has 8'],
    [single({ positions: [0, 0, 0, 1, 0, 0, 0, Number.NaN, 0] }), /"Rock": .*not a finite number/],
    [single(FLOOR, { name: 'Rock-convcol' }), '"Rock-convcol": It is flat'],
    [withPositions({ count: 9 }), '"Rock": accessors[0] runs past the end'],
    [withPositions({ count: 2 ** 31, bufferView: undefined }), '"Rock": accessors[0] has 2147483648 elements'],
    [instanced(200_000), '"Rock": The scene has more than 131072 nodes and instances'],
    [instanced(2, [1, 1, 1, 2, 2, 2]), /"Rock": .*more than 1048576 triangles/],
    [
      edited((json) => Object.assign(json, { extensionsRequired: ['ACME_pack'] }), {
        ...CUBE,
        extensions: { ACME_pack: {} },
      }),
      '"Rock": meshes[0].primitives[0] requires the extension "ACME_pack"',
    ],
  ].map(([file, message]) => ({ file, message })),
)('a refusal: $message', async ({ file, message }) => {
  await expect(load(file)).rejects.toThrow(message);
});

test('a level that would not fit in a config is refused', async () => {
  await expect(load(single(), {}, { maxBytes: 200 })).rejects.toMatchObject({ code: 'limit-exceeded' });
});

const times = (count, make) => Array.from({ length: count }, (_, at) => make(at));

test.for([
  [
    'vertices that it does not hold',
    ({ meshes }, gltf) => {
      const zeros = () => gltf.accessor([], 'VEC3', { bufferView: undefined, count: 3_000_000 });
      meshes[0].primitives = times(2, () => ({ indices: 1, attributes: { POSITION: zeros() } }));
    },
  ],
  [
    'many primitives, in each of many poses',
    ({ meshes, nodes, accessors }) => {
      accessors[1].count = 0;
      meshes[0].primitives = times(200, () => meshes[0].primitives[0]);
      nodes.push(...times(200, (weight) => ({ mesh: 0, weights: [weight] })));
    },
  ],
  [
    'many joints, in each of many poses',
    (json, gltf) => {
      const zeros = gltf.accessor(new Uint8Array(32), 'VEC4');
      Object.assign(json.meshes[0].primitives[0].attributes, { JOINTS_0: zeros, WEIGHTS_0: zeros });
      json.skins = [{ joints: times(2000, () => 0) }];
      json.nodes.push(...times(300, (weight) => ({ mesh: 0, skin: 0, weights: [weight] })));
    },
  ],
  [
    'a gigabyte of meshopt data',
    ({ bufferViews: [view] }) => {
      view.extensions = { EXT_meshopt_compression: { ...view, count: 2 ** 26, byteStride: 12, mode: 'ATTRIBUTES' } };
    },
  ],
])('a small file is refused if it asks for %s', { tags: ['slow'] }, async ([, edit]) => {
  await expect(load(edited(edit))).rejects.toThrow('more reading than its size accounts for');
});

test("Draco's decoder gets no more memory than it is allowed", async () => {
  const decoder = await createDracoDecoder(() => 2 ** 25);
  expect(decoder._malloc(2 ** 24)).not.toBe(0);
  expect(decoder._malloc(2 ** 25)).toBe(0);
});
