// @module-tag slow
import { spawnSync } from 'node:child_process';
import { copyFileSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { loadEngine } from '../../src/revisions/sealed.js';
import { CLI, cairnIn, ROOT } from '../cli/run.js';
import { scratchFolder } from '../node/scratch.js';
import { type Line, linesOf, textOf } from '../replay/support.js';

const FIXTURES = `${ROOT}test/fixtures/`;
const folder = scratchFolder();
const cairn = cairnIn(folder);
copyFileSync(`${FIXTURES}revision-1/yard.cairn`, join(folder, 'yard.cairn'));

function json(line: string, ...more: string[]) {
  const { status, stdout } = cairn(`${line} --json`, ...more);
  return { exit: status, ...JSON.parse(stdout) };
}

function writeEdited(name: string, edit: (lines: Line[]) => unknown): void {
  const lines = linesOf(readFileSync(join(folder, 'yard.cairn')));
  edit(lines);
  writeFileSync(join(folder, name), textOf(lines));
}

test.each(['haul', 'offroad', 'platform', 'quarry', 'ragdolls', 'rocks', 'tractor', 'truck', 'yard'])(
  'verify runs %s through the scene as it was',
  (name) => {
    const found = json(`verify --from-setup --game ${name}`, `${FIXTURES}revision-1/${name}.cairn`);
    expect(found).toMatchObject({ exit: 0, results: [{ status: 'ok', fromSetup: true }] });
  },
);

test("verify takes the engine of each file, with a user's game too", () => {
  cairn('record yard --ticks 10 --out new.cairn');
  const results = [900, 10].map((ticks) => ({ status: 'ok', ticks }));
  expect(json('verify yard.cairn new.cairn --jobs 1')).toMatchObject({ exit: 0, results });
  expect(json('verify yard.cairn new.cairn --jobs 1 --game yard')).toMatchObject({ exit: 0, results });
  const own = json('verify', `${FIXTURES}format-1/game.cairn`, '--game', `${FIXTURES}format-1/game.js`);
  expect(own).toMatchObject({ exit: 0, results: [{ status: 'ok', ticks: 34 }] });
  expect(cairn('info yard.cairn').stdout).toContain('sealed engine');
});

test('diff works out the fields of two old replays between their keyframes', () => {
  writeEdited('lifted.cairn', (lines) => lines[50].commands.push({ op: 'setGravity', value: [0, 1, 0] }));
  const { differences, ...found } = json('diff yard.cairn lifted.cairn');
  expect(found).toMatchObject({ exit: 1, tick: 50 });
  expect(differences).toContainEqual(expect.objectContaining({ path: 'world.gravity.y', b: 1 }));
  expect(json('diff yard.cairn yard.cairn --game yard')).toMatchObject({ exit: 0, status: 'same' });
});

test('diff compares an old replay with a new one at every tick', async () => {
  // Nothing moves in this world, so every revision agrees on it.
  const world = new (await loadEngine(1)).World();
  const [{ stateHash: _, ...header }] = linesOf(readFileSync(join(folder, 'yard.cairn')));
  const snapshot = Buffer.from(world.snapshot()).toString('base64');
  const lines: Line[] = [{ ...header, game: null, fromSetup: false, hash: world.hash(), snapshot }];
  while (world.tick < 9) {
    world.step();
    lines.push({ tick: world.tick, commands: [], hash: world.hash() });
  }
  writeFileSync(join(folder, 'still.cairn'), textOf(lines));
  lines[7].commands.push({ op: 'setGravity', value: [0, 1, 0] });
  writeFileSync(join(folder, 'turned.cairn'), textOf(lines));
  for (const name of ['still', 'turned']) {
    expect(json(`migrate ${name}.cairn --out ${name}-new.cairn`)).toMatchObject({ exit: 0, from: 1 });
  }
  expect(json('diff still.cairn still-new.cairn')).toMatchObject({ exit: 0, status: 'same' });
  const { differences, ...found } = json('diff still.cairn turned-new.cairn');
  expect(found).toMatchObject({ exit: 1, status: 'different', tick: 7, parts: ['commands', 'world'] });
  expect(differences).toContainEqual(expect.objectContaining({ path: 'world.gravity.y', b: 1 }));
  writeFileSync(join(folder, 'still.snapshot'), world.snapshot());
  expect(json('diff still.snapshot still-new.cairn')).toMatchObject({ exit: 0, status: 'same' });
  expect(json('diff still.snapshot turned-new.cairn')).toMatchObject({ exit: 1, tick: 9 });
});

test('a later revision still exits with 3', () => {
  writeEdited('later.cairn', ([header]) => (header.simulationRevision = 9999));
  expect([cairn('verify later.cairn').status, cairn('diff yard.cairn later.cairn').status]).toEqual([3, 3]);
});

test('a host that makes no code from text is told what the sealed engine needs', () => {
  const args = ['--disallow-code-generation-from-strings', CLI, 'diff', 'yard.cairn', 'yard.cairn', '--json'];
  const { error } = JSON.parse(spawnSync(process.execPath, args, { cwd: folder, encoding: 'utf8' }).stdout);
  expect(error).toEqual({ code: 'missing-engine', message: expect.stringContaining("'unsafe-eval'") });
});
