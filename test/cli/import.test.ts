import { cpSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { toJavaScript } from '../../scripts/examples.js';
import { CUBE, ELL, FLOOR, single } from '../levels/support.js';
import { scratchFolder } from '../node/scratch.js';
import { cairnIn, ROOT } from './run.js';

const folder = scratchFolder();
const cairn = cairnIn(folder);
const read = (name) => readFileSync(join(folder, name), 'utf8');
const write = (name, contents) => writeFileSync(join(folder, name), contents);

// biome-ignore lint/suspicious/noTemplateCurlyInString: it must stay text in a module
const AWKWARD = '`${x}\\"\u001b[2J';

function yard() {
  const gltf = single(FLOOR, { name: 'Floor' });
  gltf.node({ name: 'Crate', mesh: gltf.mesh(CUBE), translation: [0, 2, 0] });
  gltf.node({ name: AWKWARD, mesh: gltf.mesh({ ...CUBE, mode: 0 }) });
  return gltf;
}

test('a level is written as JSON or as a module, the last flag holds, and names stay text', async () => {
  write('yard.glb', yard().glb());
  const { stdout } = cairn('import yard.glb --out yard.json --hull * --mesh Floor --json');
  const counts = { nodes: 3, empties: 1, colliders: 2, triangles: 2, hulls: 1, bytes: read('yard.json').length };
  expect(JSON.parse(stdout)).toMatchObject({ ok: true, file: 'yard.json', ...counts });

  const run = cairn('import yard.glb --out yard.ts --hull Crate');
  expect(run.stdout).toContain('\\u001b[2J" has no triangle');
  const module = await import(`data:text/javascript,${encodeURIComponent(toJavaScript(read('yard.ts')))}`);
  expect(module.default).toEqual(JSON.parse(read('yard.json')));
  expect(module.default.nodes[2].name).toBe(AWKWARD);
});

test('a failure writes nothing, and no file is replaced unasked', () => {
  write('split.gltf', yard().text('split.bin'));
  write('split.bin', yard().bytes);
  write('old.json', 'old');
  const before = readdirSync(folder);
  for (const [flags, message] of [
    ['--out old.json', 'Add --force'],
    ['--out old.json --force --hull Floor', 'Cannot import split.gltf: Node "Floor": It is flat'],
    ['--out split.bin --force', 'a file that this command reads'],
  ])
    expect(cairn(`import split.gltf ${flags}`)).toMatchObject({ status: 2, stderr: expect.stringContaining(message) });
  expect([readdirSync(folder), read('old.json')]).toEqual([before, 'old']);
});

test('pieces are the same bytes on each run, and a game records and verifies with them', { tags: ['slow'] }, () => {
  const gltf = yard();
  gltf.node({ name: 'Bench', mesh: gltf.mesh(ELL), translation: [4, 1, 0] });
  write('bench.glb', gltf.glb());
  for (const out of ['a.json', 'b.json'])
    expect(cairn(`import bench.glb --out ${out} --pieces Bench --max-pieces 3`).status).toBe(0);
  expect(read('a.json')).toBe(read('b.json'));
  write(
    'game.mjs',
    `export default {
      name: 'yard',
      setup: (world, { config }) => config.nodes.map(({ name, position, rotation, collider }) =>
        world.createBody({ type: name === 'Bench' ? 'dynamic' : 'static', position, rotation, geometries: config.colliders[collider] }).id),
      update() {},
    };`,
  );
  expect(cairn('record game.mjs --config a.json --ticks 60 --out a.cairn').status).toBe(0);
  expect(cairn('verify a.cairn --game game.mjs --from-setup').status).toBe(0);
});

test('a plain install says at once all that a file needs', { tags: ['slow'] }, () => {
  const plain = join(folder, 'plain');
  cpSync(`${ROOT}dist`, join(plain, 'dist'), { recursive: true });
  cpSync(`${ROOT}package.json`, join(plain, 'package.json'));
  mkdirSync(join(plain, 'node_modules'));
  for (const name of Object.keys(JSON.parse(read('plain/package.json')).dependencies))
    symlinkSync(`${ROOT}node_modules/${name}`, join(plain, 'node_modules', name), 'junction');
  const gltf = single();
  gltf.json.extensionsUsed = ['EXT_meshopt_compression'];
  write('packed.glb', gltf.glb());
  const { status, stdout } = cairnIn(
    folder,
    join(plain, 'dist/cli.js'),
  )('import packed.glb --out no.json --pieces Rock --json');
  const message = expect.stringMatching(/npm install --save-dev @gltf-transform\/core meshoptimizer vhacd-js$/);
  expect([status, JSON.parse(stdout).error]).toEqual([2, { code: 'missing-package', message }]);
});
