// Runs on each engine that is installed. CAIRN_TEST_ENGINES names them instead, and then none may be missing.
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, mkdirSync, readdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test, vi } from 'vitest';
import { scratchFolder } from '../node/scratch.js';
import { cairnIn, ROOT } from './run.js';

const ENGINES = process.env.CAIRN_TEST_ENGINES ?? 'installed';
const folder = scratchFolder();
const library = join(folder, 'node_modules/cairn-physics');
const installedCli = join(library, 'dist/cli.js');
const cairn = cairnIn(folder, installedCli);

/** Its state keeps every bit of many sines, so one last digit is enough to change the hash. */
const gameWith = (sine: string) => `import { defineGame, math } from 'cairn-physics';
import { Samples } from './samples';
console.log('A game may print.');
export default defineGame({
  name: 'waves',
  input: { push: 'axis' },
  setup: (world) => ({ ball: world.createBody({ shape: { type: 'sphere', radius: 1 } }).id, waves: [] as number[] }),
  update(world, state, [{ push }]) {
    state.waves = Array.from({ length: Samples.PerTick }, (_, index) => ${sine}(world.tick + index / 7));
    world.getBody(state.ball)?.applyImpulse([push, state.waves[0], 0]);
  },
});`;

function verify(line: string) {
  const { status, stdout } = cairn(`verify ${line} --json --engines ${ENGINES}`);
  const report = JSON.parse(stdout);
  expect(report.error).toBeUndefined();
  return { exit: status, ...report };
}

beforeAll(() => {
  for (const part of ['dist', 'package.json']) cpSync(join(ROOT, part), join(library, part), { recursive: true });
  symlinkSync(join(ROOT, 'node_modules'), join(library, 'node_modules'), 'junction');
  writeFileSync(join(folder, 'package.json'), '{"type":"module"}');
  writeFileSync(join(folder, 'samples.ts'), 'export enum Samples { PerTick = 500 }');
  writeFileSync(join(folder, 'exact.ts'), gameWith('math.sin'));
  writeFileSync(join(folder, 'inexact.ts'), gameWith('Math.sin'));
  for (const name of ['exact', 'inexact']) {
    expect(cairn(`record ${name}.ts --ticks 20 --keyframes 5 --out ${name}.cairn`).status).toBe(0);
  }
  expect(cairn('record yard --ticks 60 --out yard.cairn').status).toBe(0);
});

test('a TypeScript game that uses math.sin is the same on every engine', () => {
  const { exit, engines, results } = verify('exact.cairn --game exact.ts');
  expect(engines.length, 'Install another engine than Node, such as Chromium.').toBeGreaterThan(1);
  expect([exit, results]).toMatchObject([
    0,
    engines.map(({ name }: { name: string }) => ({ engine: name, ticks: 20 })),
  ]);
});

test('the same game with Math.sin passes on Node alone, and its state is blamed', () => {
  const { exit, results } = verify('inexact.cairn --game inexact.ts');
  const failures = results.filter(({ ok }: { ok: boolean }) => !ok);
  expect([exit, results[0].engine, results[0].ok]).toEqual([1, 'node', true]);
  for (const { cause, differences } of failures) {
    expect([cause, differences[0].path]).toEqual(['state', expect.stringMatching(/^state\.waves\[\d+\]$/)]);
    expect(differences[0].a).toBeCloseTo(differences[0].b, 14);
  }
});

test('each engine runs a built-in scene, and tells of files that are not its replays', () => {
  const { exit, engines, results } = verify('yard.cairn exact.cairn samples.ts --game yard --jobs 1');
  const statuses = engines.flatMap(() => ['ok', 'other-game', 'unreadable']);
  expect([exit, results.map(({ status }: { status: string }) => status)]).toEqual([2, statuses]);
});

test('each engine runs the kernel, and not only its TypeScript', () => {
  // A world makes its kernel in a step, so after this module has loaded.
  const game = `const { Instance } = WebAssembly;
    let calls = 0;
    const counted = (value) => (typeof value === 'function' ? (...given) => (calls++, value(...given)) : value);
    WebAssembly.Instance = function (...given) {
      const entries = Object.entries(new Instance(...given).exports);
      return { exports: Object.fromEntries(entries.map(([name, value]) => [name, counted(value)])) };
    };
    export default {
      name: 'balls',
      setup(world) {
        for (let x = 0; x < 40; x++) world.createBody({ shape: { type: 'sphere', radius: 1 }, position: [x, 0, 0] });
        return {};
      },
      update(world) {
        if (world.tick === 5) calls = 0;
        if (world.tick === 9 && calls === 0) throw new Error('The kernel was not called.');
      },
    };`;
  writeFileSync(join(folder, 'balls.js'), game);
  expect(cairn('record balls.js --ticks 10 --out balls.cairn').status).toBe(0);
  const { exit, engines, results } = verify('balls.cairn --game balls.js');
  expect([exit, results]).toMatchObject([0, engines.map(() => ({ status: 'ok', ticks: 10 }))]);

  // The same check fails on a host that has WebAssembly, but cannot run the kernel.
  writeFileSync(join(folder, 'refused.js'), `${game} WebAssembly.Instance = undefined;`);
  expect(cairn('verify balls.cairn --game refused.js').stdout).toContain('The kernel was not called.');
});

test("Firefox leaves nothing in the user's home", ({ skip }) => {
  const home = join(folder, 'home');
  mkdirSync(home);
  const args = [installedCli, 'verify', 'exact.cairn', '--engines', 'firefox', '--json'];
  const env = { ...process.env, HOME: home };
  const { ok, error } = JSON.parse(spawnSync(process.execPath, args, { cwd: folder, env, encoding: 'utf8' }).stdout);
  skip(error?.code === 'missing-engine' && !ENGINES.includes('firefox'));
  expect([ok, readdirSync(home)]).toEqual([true, []]);
});

test("a game that imports one of Node's modules is refused with the line", () => {
  writeFileSync(join(folder, 'files.ts'), `import 'node:fs';\n${gameWith('math.sin')}`);
  const stderr = expect.stringMatching(/files\.ts:1: .*node:fs/);
  expect(cairn(`verify exact.cairn --game files.ts --engines ${ENGINES}`)).toMatchObject({ status: 2, stderr });
});

test.skipIf(process.platform === 'win32')('an interrupted run stops its engines, and leaves no files', async () => {
  const temporary = join(folder, 'tmp');
  mkdirSync(temporary);
  const endless = "export default { name: 'waves', input: { push: 'axis' }, setup() { for (;;); }, update() {} };";
  writeFileSync(join(folder, 'endless.js'), endless);
  const args = [installedCli, 'verify', 'exact.cairn', '--game', 'endless.js', '--engines', `node=${process.execPath}`];
  const child = spawn(process.execPath, args, { cwd: folder, env: { ...process.env, TMPDIR: temporary } });
  const exit = once(child, 'exit');
  try {
    await vi.waitFor(() => expect(String(readdirSync(temporary, { recursive: true }))).toContain('node.mjs'), 60_000);
  } finally {
    child.kill('SIGTERM');
  }
  expect([(await exit)[0], readdirSync(temporary)]).toEqual([130, []]);
});
