// @module-tag slow
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { readReplay } from 'cairn-physics/node';
import { beforeAll, describe, expect, test, vi } from 'vitest';
import { scratchFolder } from '../node/scratch.js';
import { type Line, linesOf, textOf } from '../replay/support.js';
import { CLI, cairnIn } from './run.js';

const folder = scratchFolder();
const cairn = cairnIn(folder);
const RECORD = 'record yard --ticks 50 --seed a --players 2';

function writeEdited(name: string, edit: (lines: Line[]) => unknown): void {
  const lines = linesOf(readFileSync(join(folder, 'good.cairn')));
  edit(lines);
  writeFileSync(join(folder, name), textOf(lines));
}

beforeAll(() => {
  expect(cairn(`${RECORD} --out good.cairn`)).toMatchObject({ status: 0, stderr: '' });
  writeEdited('hash.cairn', (lines) => (lines[20].hash = '0'.repeat(16)));
  writeEdited('input.cairn', (lines) => (lines[30].inputs[1].grab = !lines[30].inputs[1].grab));
  writeEdited('revision.cairn', ([header]) => header.simulationRevision++);
  writeEdited('stored.cairn', ([header]) => (header.fromSetup = false));
  writeEdited('cut.cairn', (lines) => lines.splice(41));
});

describe('record', () => {
  test('gives the same run again, plain and checked', () => {
    const { hash } = JSON.parse(cairn(`${RECORD} --plain --checked --json --out`, 'plain copy.cairn').stdout);
    const lines = linesOf(readFileSync(join(folder, 'good.cairn')));
    expect(readFileSync(join(folder, 'plain copy.cairn'), 'utf8')).toBe(textOf(lines));
    expect(hash).toBe(lines[50].hash);
  });

  test('overwrites only with --force', () => {
    writeFileSync(join(folder, 'precious.cairn'), 'precious');
    expect(cairn(`${RECORD} --out precious.cairn`)).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('--force'),
    });
    expect(readFileSync(join(folder, 'precious.cairn'), 'utf8')).toBe('precious');
    expect(cairn(`${RECORD} --out precious.cairn --force`).status).toBe(0);
  });

  test.each([
    ['record yard --out bad.cairn --ticks 1e3', 'must be an integer'],
    ['record lorry --out bad.cairn --ticks 1', 'truck, yard'],
    ['record yard --out bad.cairn --ticks 1 --config good.cairn', 'config good.cairn is not UTF-8'],
    ['record yard --ticks 1', '--out'],
  ])('refuses "%s", and writes nothing', (line, cause) => {
    expect(cairn(line)).toMatchObject({ status: 2, stderr: expect.stringContaining(cause) });
    expect(existsSync(join(folder, 'bad.cairn'))).toBe(false);
  });

  test.each([
    ['{"rocks":"3"}', 'config.rocks must be an integer'],
    ['{"rock":3}', 'config has no option "rock"'],
  ])("refuses a scene's config %s in one line", (config, cause) => {
    writeFileSync(join(folder, 'config.json'), config);
    const { status, stderr } = cairn('record haul --ticks 1 --out bad.cairn --config config.json');
    expect([status, stderr.trimEnd().split('\n')]).toEqual([2, [expect.stringContaining(cause)]]);
  });

  describe.skipIf(process.platform === 'win32')('keeps what it wrote', () => {
    test.each([
      ['SIGINT', 130, false],
      ['SIGKILL', null, true],
    ] as const)('after %s', async (signal, exitCode, cutShort) => {
      const out = join(folder, `${signal}.cairn`);
      const child = spawn(process.execPath, [CLI, 'record', 'yard', '--ticks', '10000000', '--out', out]);
      const exit = once(child, 'exit');
      try {
        await vi.waitFor(() => expect(readReplay(out).ticks).toBeGreaterThan(0), { timeout: 60_000 });
      } finally {
        child.kill(signal);
      }
      expect((await exit)[0]).toBe(exitCode);
      expect(readReplay(out).verify()).toMatchObject({ ok: true, cutShort });
    });

    test('and says so, when Ctrl-C comes again as it cleans up', () => {
      const twice = `process.on('exit', () => process.kill(process.pid, 'SIGINT'));
        export default { name: 'a', setup: () => ({}), update: ({ tick }) => void (tick || process.kill(process.pid, 'SIGINT')) };`;
      writeFileSync(join(folder, 'twice.mjs'), twice);
      const { status, stdout } = cairn('record twice.mjs --ticks 10000000 --out twice.cairn --json');
      expect([status, JSON.parse(stdout)]).toMatchObject([130, { ok: false, interrupted: true }]);
    });

    test('when the file can grow no more', () => {
      const command = [process.execPath, CLI, ...'record yard --ticks 100000 --plain --out full.cairn'.split(' ')];
      const run = spawnSync('sh', ['-c', 'ulimit -f 64; exec "$@"', 'sh', ...command], { cwd: folder });
      expect([run.status, String(run.stderr)]).toEqual([2, expect.stringContaining('Cannot write full.cairn')]);
      expect(readReplay(join(folder, 'full.cairn')).verify()).toMatchObject({ ok: true, cutShort: true });
    });
  });
});

describe('verify', () => {
  test.each([
    ['good.cairn input.cairn --checked', 0, '2 of 2 replays are ok'],
    ['cut.cairn', 2, 'cut short after tick 40. To accept that, add --allow-cut-short'],
    ['cut.cairn --game yard --allow-cut-short', 0, 'cut short after tick 40'],
    ['good.cairn --game yard --from-setup', 0, 'Every tick follows from setup'],
    ['stored.cairn --game yard', 0, 'does not follow from setup'],
    ['stored.cairn --game yard --from-setup', 1, 'not-from-setup'],
    ['good.cairn --from-setup', 2, 'needs --game'],
    ['hash.cairn revision.cairn missing.cairn', 1, 'hash.cairn: diverged at tick 20'],
    ['input.cairn --game yard', 1, 'diverged at tick 30'],
    ['good.cairn --game truck', 2, 'other-game'],
    ['missing.cairn', 2, 'no such file'],
    ['good.cairn revision.cairn', 3, 'simulation revision'],
  ])('%s exits with %d', (line, exitCode, output) => {
    const { status, stdout, stderr } = cairn(`verify ${line}`);
    expect([status, stdout + stderr]).toEqual([exitCode, expect.stringContaining(output)]);
  });

  test('fails a replay that is only its header, in JSON and JUnit too', () => {
    writeEdited('header.cairn', (lines) => lines.splice(1));
    const { status, stdout } = cairn('verify header.cairn good.cairn --json --junit cut.xml');
    const results = [{ ok: false, status: 'cut-short', ticks: 0, cutShort: true }, { ok: true }];
    expect([status, JSON.parse(stdout)]).toMatchObject([2, { ok: false, results }]);
    const junit = readFileSync(join(folder, 'cut.xml'), 'utf8');
    expect(junit).toMatch(/tests="2" failures="1" errors="0".*<failure type="cut-short"/s);
  });

  test('searches folders, and does not pass an empty one', () => {
    mkdirSync(join(folder, 'all/deep'), { recursive: true });
    expect(JSON.parse(cairn('verify all --json').stdout)).toMatchObject({ ok: false, error: { code: 'file-error' } });
    writeEdited('all/a.cairn', () => {});
    writeEdited('all/deep/b.cairn', (lines) => lines[7].commands.push({ op: 'explode' }));
    writeFileSync(join(folder, 'all/notes.txt'), 'not a replay');
    const { status, stdout } = cairn('verify all --json');
    const results = [
      { file: join('all', 'a.cairn'), ok: true, ticks: 50 },
      { status: 'diverged', tick: 7 },
    ];
    expect([status, JSON.parse(stdout)]).toMatchObject([1, { ok: false, results }]);
  });
});

describe('info', () => {
  test('describes a replay, even of another revision', () => {
    const { status, stdout } = cairn('info revision.cairn --json');
    const expected = { ticks: 50, cutShort: false, game: { name: 'yard', players: 2, seed: 'a' } };
    expect([status, JSON.parse(stdout)]).toMatchObject([0, expected]);
  });

  test("lets none of a file's control characters reach the terminal", () => {
    const text = '\u001b[2J\u009b\u202e\n';
    writeEdited('escapes.cairn', (lines) => {
      Object.assign(lines[0], { packageVersion: text, config: text });
      Object.assign(lines[0].game, { name: text, seed: text, input: { [text]: 'axis' } });
      lines.pop();
    });
    const { stdout } = cairn('info escapes.cairn');
    expect(stdout).toContain('cut short after tick 50');
    expect(stdout).toMatch(/^[ -~\n]+$/);
  });
});
