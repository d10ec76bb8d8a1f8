// The equality tests and the soak, on the build that traps where the shipped kernel could differ without a sign.
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { expect, test, vi } from 'vitest';
import { generateScene } from '../../scripts/soak/generate.js';
import { play } from '../../scripts/soak/play.js';

const run = (command, ...given) => execFileSync(command, given, { encoding: 'utf8' });

run('npm', 'run', 'build:trapping');
vi.doMock('cairn-physics', () => import('../../dist-trapping/index.js'));
vi.doMock('cairn-physics/testing', () => import('../../dist-trapping/testing.js'));
await import('./equality.test.js');

test('these tests run a kernel that can trap', async () => {
  const { World } = await import('cairn-physics');
  const { addScatter } = await import('../support/worlds.js');
  const world = new World();
  addScatter(world, [0, 0, 0], 16);
  world.step();
  const [module] = vi.mocked(WebAssembly.Instance).mock.lastCall;
  expect(WebAssembly.Module.imports(module).map(({ name }) => name)).toContain('trap');
});

test('the package has no trapping kernel', () => {
  const hasTraps = (folder) => readFileSync(`${folder}/chunks/core.js`, 'utf8').includes('trapMessages');
  expect([hasTraps('dist'), hasTraps('dist-trapping')]).toEqual([false, true]);
});

test('a short soak finds no fault', () => {
  const report = run('npx', 'tsx', 'scripts/soak/main.ts', '--ticks', '1000');
  expect(report).toMatch(/Ticks: 1\d{3}\. Faults: 0\./);
});

test('a deep overlap of two moving bodies, at the finest level, tells no third body that it sinks', async () => {
  const library = await import('cairn-physics');
  expect(play(library, { ...generateScene('502047'), ticks: 1 }).fault).toBeUndefined();
});
