import { spawnSync } from 'node:child_process';
import { readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { gunzipSync } from 'node:zlib';
import { Recorder, Replay, Simulation } from 'cairn-physics';
import { readReplay, recordToFile } from 'cairn-physics/node';
import { afterEach, expect, test, vi } from 'vitest';
import { errorOf, playBots, recordRolling, rolling } from '../replay/support.js';
import { scratchFolder } from './scratch.js';

const folder = scratchFolder();

afterEach(() => vi.useRealTimers());

test.each([true, false])('a file holds what a recorder in memory holds (gzip: %s)', (gzip) => {
  const path = join(folder, `whole ${gzip}.cairn`);
  const sim = new Simulation(rolling, { players: 2 });
  const [toFile, inMemory] = [recordToFile(sim, path, { gzip }), new Recorder(sim)];
  playBots(sim, 600);
  toFile.stop();
  const text = gzip ? gunzipSync(readFileSync(path)) : readFileSync(path);
  expect(text.equals(inMemory.toBytes({ gzip: false }))).toBe(true);
  const replay = readReplay(pathToFileURL(path));
  expect(replay.verify({ game: rolling })).toMatchObject({ ok: true, ticks: 600, cutShort: false });
  expect(replay.seek(600).hash()).toBe(sim.world.hash());
  for (const opened of [replay, Replay.parse(readFileSync(path))]) {
    opened.toBytes().fill(0);
    expect(readFileSync(path).equals(opened.toBytes())).toBe(true);
  }
});

test('a recording reaches the file within a second when the game pauses', () => {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  const path = join(folder, 'paused.cairn');
  const sim = new Simulation(rolling);
  const recorder = recordToFile(sim, path);
  playBots(sim, 5);
  vi.advanceTimersByTime(1000);
  const early = readReplay(path);
  playBots(sim, 5);
  recorder.stop();
  expect(early.verify()).toMatchObject({ ok: true, ticks: 5, cutShort: true });
});

test('a recording reaches the file within a second in a loop that never yields', () => {
  vi.useFakeTimers({ toFake: ['performance'] });
  const path = join(folder, 'busy.cairn');
  const sim = new Simulation(rolling);
  const recorder = recordToFile(sim, path);
  playBots(sim, 5);
  vi.advanceTimersByTime(1000);
  sim.step();
  expect(readReplay(path).ticks).toBe(6);
  recorder.stop();
});

test.each(['throw new Error()', 'process.exit(1)'])('every tick reaches the files when a program ends by %s', (end) => {
  const paths = Array.from({ length: 12 }, (_, index) => join(folder, `${end.slice(0, 5)} ${index}.cairn`));
  const program = `
    import { World } from 'cairn-physics';
    import { recordToFile } from 'cairn-physics/node';
    for (const path of process.argv.slice(1)) {
      const world = new World();
      recordToFile(world, path);
      for (let tick = 0; tick < 30; tick++) world.step();
    }
    ${end};`;
  const { status, stderr } = spawnSync(process.execPath, ['--input-type=module', '-e', program, ...paths]);
  expect([status, `${stderr}`.includes('Warning')]).toEqual([1, false]);
  for (const path of paths) expect(readReplay(path).verify()).toMatchObject({ ok: true, ticks: 30, cutShort: true });
});

test('a file is overwritten only when asked', () => {
  const path = join(folder, 'precious.cairn');
  writeFileSync(path, 'precious');
  const sim = new Simulation(rolling);
  expect(errorOf(() => recordToFile(sim, path)).message).toContain('already exists');
  expect(errorOf(() => recordToFile({} as never, path, { overwrite: true })).code).toBe('invalid-argument');
  expect(readFileSync(path, 'utf8')).toBe('precious');
  recordToFile(sim, path, { overwrite: true }).stop();
  expect(readReplay(path).ticks).toBe(0);
});

test('a missing file, a folder and a replaced file are file errors', () => {
  const [path, next] = [join(folder, 'replaced.cairn'), join(folder, 'next.cairn')];
  expect(errorOf(() => readReplay(path))).toMatchObject({ code: 'file-error', cause: { code: 'ENOENT' } });
  expect(errorOf(() => readReplay(folder)).message).toContain('a folder');
  writeFileSync(path, recordRolling(3));
  writeFileSync(next, recordRolling(4));
  const replay = readReplay(path);
  renameSync(next, path);
  expect(errorOf(() => replay.verify()).code).toBe('file-error');
});
