// The project has its own copy of the library, so the game does not come from the one that the command runs.
// @module-tag slow
import { cpSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { readReplay } from 'cairn-physics/node';
import { beforeAll, expect, test } from 'vitest';
import { scratchFolder } from '../node/scratch.js';
import { cairnIn, ROOT } from './run.js';

const folder = scratchFolder();
const cairn = cairnIn(folder);

const GAME = `defineGame({
  name: 'drop',
  input: { push: 'axis' },
  setup: (world, { config }) => ({ ball: world.createBody({ shape: { type: 'sphere', radius: config.radius } }).id }),
  update(world, state, [{ push }]) {
    if (world.tick === 5) throw new Error('planted');
    world.getBody(state.ball).applyImpulse([push, 0, 0]);
  },
})`;
const MODULE = `import { defineGame } from 'cairn-physics';\nexport default ${GAME};`;
const TYPESCRIPT = `${MODULE}\nenum Needs { Compiling }`;

function write(path: string, text: string): void {
  mkdirSync(join(folder, path, '..'), { recursive: true });
  writeFileSync(join(folder, path), text);
}

function record(path: string, ticks = 5): ReturnType<typeof cairn> {
  return cairn(`record --ticks ${ticks} --config level.json --force --out out.cairn`, path);
}

beforeAll(() => {
  const library = join(folder, 'node_modules/cairn-physics');
  for (const part of ['dist', 'package.json']) cpSync(join(ROOT, part), join(library, part), { recursive: true });
  symlinkSync(join(ROOT, 'node_modules'), join(library, 'node_modules'), 'junction');
  write('esm/package.json', '{"type":"module"}');
  write('cjs/package.json', '{"type":"commonjs"}');
  write('level.json', '{"radius":0.5}');
});

test.each([
  ['esm/my game.ts', TYPESCRIPT],
  ['cjs/my game.ts', TYPESCRIPT],
  ['cjs/game.mjs', MODULE],
  ['cjs/bundled.js', MODULE],
  ['cjs/game.cjs', `const defineGame = (game) => game;\nmodule.exports = ${GAME};`],
])('%s is recorded', (path, source) => {
  write(path, source);
  expect(record(path)).toMatchObject({ status: 0 });
  const header = { game: { name: 'drop' }, config: { radius: 0.5 } };
  expect(readReplay(join(folder, 'out.cairn'))).toMatchObject({ ticks: 5, header });
});

test('a game that throws is reported with its tick and line, and the ticks before are kept', () => {
  write('esm/throws.ts', TYPESCRIPT);
  const stderr = expect.stringMatching(/Tick 6 failed.*planted\n.*throws\.ts:7/);
  expect(record('esm/throws.ts', 10)).toMatchObject({ status: 2, stderr });
  const stdout = expect.stringContaining('5 ticks agree');
  expect(cairn('verify out.cairn --game esm/throws.ts')).toMatchObject({ status: 0, stdout });
});

test('all that a game prints while it is verified reaches standard error', () => {
  write('esm/talks.js', MODULE.replace("if (world.tick === 5) throw new Error('planted')", 'console.log(world.tick)'));
  record('esm/talks.js', 500);
  const { stdout, stderr } = cairn('verify out.cairn --game esm/talks.js --json');
  expect([JSON.parse(stdout).ok, stderr]).toEqual([
    true,
    Array.from({ length: 500 }, (_, tick) => `${tick}\n`).join(''),
  ]);
});

test.each([
  ['esm/named.js', 'export const game = {};', 'no default export'],
  ['esm/invalid.js', MODULE.replace("'axis'", "'stick'"), 'game.input.push'],
  ['esm/broken.ts', 'export default {', 'broken.ts'],
])('%s is refused with the cause', (path, source, cause) => {
  write(path, source);
  expect(record(path)).toMatchObject({ status: 2, stderr: expect.stringContaining(cause) });
});
