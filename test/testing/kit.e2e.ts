// The kit in projects that have some of its optional peers, and its golden replays under the real vitest.
import { spawnSync } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { ROOT } from '../cli/run.js';
import { scratchFolder } from '../node/scratch.js';

const { dependencies } = JSON.parse(readFileSync(`${ROOT}package.json`, 'utf8'));
const VITEST = 'node_modules/vitest/vitest.mjs';

/** The package is copied, since through a link it would find the repository's peers. */
function createProject(peers: string[]) {
  const folder = scratchFolder();
  const modules = join(folder, 'node_modules');
  mkdirSync(modules);
  for (const name of ['dist', 'package.json'])
    cpSync(ROOT + name, join(modules, 'cairn-physics', name), { recursive: true });
  for (const name of [...Object.keys(dependencies), ...peers])
    symlinkSync(`${ROOT}node_modules/${name}`, join(modules, name), 'junction');
  const write = (name: string, text: string) => writeFileSync(join(folder, name), text);
  write('package.json', '{ "type": "module" }');
  write('game.ts', readFileSync(`${ROOT}examples/testing/game.ts`, 'utf8'));
  const node = (line: string, env = {}) => {
    const options = { cwd: folder, encoding: 'utf8', env: { PATH: process.env.PATH, NO_COLOR: '1', ...env } } as const;
    const { status, stdout, stderr } = spawnSync(process.execPath, line.split(' '), options);
    return { status, output: stdout + stderr };
  };
  return { folder, write, node };
}

const passes = (text: string) => ({ status: 0, output: expect.stringContaining(text) });
const fails = (text: string) => ({ status: 1, output: expect.stringContaining(text) });

describe.each([[[]], [['fast-check']], [['vitest']]])('with the peers %j', (peers: string[]) => {
  const { write, node } = createProject(peers);
  const script = `import { World } from 'cairn-physics';
    import { arbitraries, checkInvariants, syncTest } from 'cairn-physics/testing';
    checkInvariants(new World());
    const { ok } = syncTest({ name: 'empty', setup: () => ({}), update() {} }, { ticks: 2 });
    if (!ok) throw new Error('out of sync');
    export const load = () => arbitraries.shape();`;

  test('the entry point loads without waiting, and says what an arbitrary needs', () => {
    write('use.js', script);
    // Node refuses to require a module that awaits at its top level.
    write(
      'use.cjs',
      "try { require('./use.js').load(); console.log('made'); } catch (error) { console.log(error.message); }",
    );
    expect(node('use.cjs')).toEqual(
      passes(peers.includes('fast-check') ? 'made' : 'npm install --save-dev fast-check'),
    );
  });

  test('its types compile', () => {
    write('use.ts', script);
    const tsc = `${ROOT}node_modules/typescript/bin/tsc --noEmit --strict --module nodenext --target es2022 use.ts`;
    expect(node(tsc)).toEqual({ status: 0, output: '' });
  });

  test('cairn synctest runs', () => {
    expect(node('node_modules/cairn-physics/dist/cli.js synctest game.ts --ticks 20')).toEqual(passes('stay in sync'));
  });
});

describe('with fast-check', () => {
  const { write, node } = createProject(['fast-check']);
  const script = (options: string) => `import fc from 'fast-check';
    import { arbitraries, assertWorld } from 'cairn-physics/testing';
    fc.configureGlobal({ numRuns: 3 });
    const worlds = new Set();
    const commands = fc.tuple(arbitraries.commands({ maxLength: 1, mass: fc.constant(1) })).map(([own]) => own);
    assertWorld((world) => void worlds.add(world), { commands, ${options} });
    console.log(worlds.size, 'runs');`;

  test("the caller's global settings hold", () => {
    write('global.js', script(''));
    expect(node('global.js')).toEqual({ status: 0, output: '3 runs\n' });
  });

  test('a Node that cannot require an ES module takes the CommonJS build', () => {
    write('own.js', script('runs: 4'));
    expect(node('--no-experimental-require-module own.js')).toEqual({ status: 0, output: '4 runs\n' });
  });
});

describe('under vitest', () => {
  const { folder, write, node } = createProject(['vitest']);
  const golden = join(folder, 'replays/fall.cairn');
  const plan = (gravity: number) =>
    write(
      'fall.test.ts',
      `import { Recorder, World } from 'cairn-physics';
      import { matchers } from 'cairn-physics/testing';
      import { expect, test } from 'vitest';
      expect.extend(matchers);
      test('falls', () => {
        const world = new World();
        const recorder = new Recorder(world);
        world.setGravity([0, ${gravity}, 0]);
        world.step();
        expect(recorder).toMatchReplay('replays/fall.cairn');
      });`,
    );

  test('a golden replay is written, compared and updated as a snapshot is', () => {
    plan(-1);
    expect(node(`${VITEST} run`, { CI: 'true' })).toEqual(fails('There is no golden replay'));
    expect(existsSync(golden)).toBe(false);
    expect(node(`${VITEST} run`)).toEqual(passes('1 written'));
    const first = readFileSync(golden);
    expect(node(`${VITEST} run`, { CI: 'true' })).toEqual(passes('1 passed'));
    plan(-2);
    expect(node(`${VITEST} run`)).toEqual(fails('commands[0].value[1]: -1 in the golden replay, -2 in the run'));
    expect(readFileSync(golden)).toEqual(first);
    expect(node(`${VITEST} run -u`)).toEqual(passes('1 updated'));
    expect(node(`${VITEST} run`, { CI: 'true' })).toEqual(passes('1 passed'));
  });

  test("the manual's test passes", () => {
    write(
      'manual.test.js',
      /```js\n(.*?)```/s.exec(readFileSync(`${ROOT}docs/testing.md`, 'utf8'))[1].replace('fall.cairn', 'manual.cairn'),
    );
    expect(node(`${VITEST} run manual`)).toEqual(passes('1 passed'));
  });

  test('the matchers have types', () => {
    write('wrong.ts', "import './fall.test.js'; import { expect } from 'vitest'; expect(1).toMatchReplay(5);");
    const tsc = `${ROOT}node_modules/typescript/bin/tsc --noEmit --strict --skipLibCheck --module nodenext wrong.ts`;
    expect(node(tsc).output.trim().split('\n')).toEqual([expect.stringMatching(/^wrong.ts.*'string \| URL'/)]);
  });
});
