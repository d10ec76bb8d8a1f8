// @module-tag slow
import { spawnSync } from 'node:child_process';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Recorder, Simulation } from 'cairn-physics';
import { beforeAll, describe, expect, test } from 'vitest';
import { scratchFolder } from '../node/scratch.js';
import { linesOf, recordRolling, textOf } from '../replay/support.js';
import { CLI, cairnIn } from './run.js';

const folder = scratchFolder();
const cairn = cairnIn(folder);
const save = (name: string, contents: Uint8Array | string) => writeFileSync(join(folder, name), contents);
const NAMES = ['a', 'b', 'c', 'd', 'e'].map((name) => join('all', `${name}.cairn`));

beforeAll(() => {
  mkdirSync(join(folder, 'all'));
  for (const name of NAMES) save(name, recordRolling(5));
});

test('shards take each replay once, however the replays are named', () => {
  const filesOf = (line: string): string[] =>
    JSON.parse(cairn(`verify --json ${line}`).stdout).results.map(({ file }: { file: string }) => file);
  expect(filesOf('all --shard 1/2 --jobs 3')).toEqual([NAMES[0], NAMES[2], NAMES[4]]);
  expect(filesOf(`${NAMES[3]} all --shard 2/2`)).toEqual([NAMES[3], NAMES[1]]);
  expect(cairn('verify all --shard 6/6')).toMatchObject({ status: 0, stdout: expect.stringContaining('takes 0 of 5') });
  expect(cairn('verify all --shard 0/2')).toMatchObject({ status: 2, stderr: expect.stringContaining('from 1 to n') });
});

test('JUnit tells a divergence from an error, escapes names, and overwrites only with --force', () => {
  const lines = linesOf(recordRolling(5));
  lines[3].hash = '<&\u0001';
  save("a&b's.cairn", textOf(lines));
  const line = `verify ${NAMES[0]} a&b's.cairn missing.cairn --junit reports/junit.xml`;
  expect(cairn(line).status).toBe(1);
  const xml = readFileSync(join(folder, 'reports/junit.xml'), 'utf8');
  expect(xml).toContain('<testsuite name="node" tests="3" failures="1" errors="1"');
  expect(xml).toMatch(/name="a&#38;b's\.cairn".*\n *<failure type="diverged" message="Diverged at tick 3.*&#60;&#38;/);
  expect(xml).toMatch(/name="missing\.cairn".*\n *<error type="unreadable"/);
  expect(cairn(line)).toMatchObject({ status: 2, stdout: '', stderr: expect.stringContaining('--force') });
});

describe('engines', () => {
  test('that are missing are an error that says how to get each', () => {
    const args = [CLI, 'verify', 'all', '--json', '--engines', 'node,bun,spidermonkey'];
    const run = spawnSync(process.execPath, args, { cwd: folder, env: { PATH: '' }, encoding: 'utf8' });
    const error = { code: 'missing-engine', message: expect.stringMatching(/install --save-dev bun.*libmozjs/) };
    expect([run.status, JSON.parse(run.stdout)]).toEqual([2, { ok: false, error }]);
    expect(cairn('verify all --engines rhino')).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('firefox'),
    });
  });

  test('run the bundle, and another program cannot pass for one', () => {
    const engines = `node=${process.execPath},deno=${process.execPath}`;
    const { status, stdout, stderr } = cairn(`verify ${NAMES[0]} ${NAMES[1]} --jobs 1 --engines`, engines);
    expect([status, stderr]).toEqual([2, expect.stringContaining('did not start')]);
    expect(stdout).toMatch(/a\.cairn +ok +engine-failed\n.*b\.cairn +ok +engine-failed\n/);
  });

  test.each([
    ['ends its thread', 'process.exit(0)', 'ended with code 0', 300],
    ['never returns', 'for (;;);', 'reported nothing for 1 s', 1],
  ])('fail if the game %s', (_, code, cause, timeout) => {
    const sim = new Simulation({ name: 'bad', setup: () => ({}), update() {} });
    const recorder = new Recorder(sim);
    sim.step();
    save('bad.cairn', recorder.toBytes());
    save('bad.mjs', `export default { name: 'bad', setup: () => ({}), update() { console.log('hi'); ${code} } };`);
    const { status, stdout } = cairn(`verify bad.cairn --game bad.mjs --json --timeout ${timeout}`);
    const results = [{ status: 'engine-failed', message: expect.stringContaining(cause) }];
    expect([status, JSON.parse(stdout)]).toMatchObject([2, { ok: false, results }]);
  });
});
