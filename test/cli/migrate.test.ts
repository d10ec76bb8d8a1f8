// @module-tag slow
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Recorder, Replay, Simulation, World } from 'cairn-physics';
import { readReplay } from 'cairn-physics/node';
import { expect, test } from 'vitest';
import { snapshotIn } from '../../src/replay/reader.js';
import { decodeSnapshot, encodeSnapshot } from '../../src/state/snapshot.js';
import { scratchFolder } from '../node/scratch.js';
import { type Line, linesOf, textOf } from '../replay/support.js';
import { cairnIn } from './run.js';

const folder = scratchFolder();
const cairn = cairnIn(folder);
const read = (name: string) => readFileSync(join(folder, name));

/** As revision 0 would have written it: no hash is one of today's. */
function saveAsOld(name: string, bytes: Uint8Array, edit?: (lines: Line[]) => unknown): void {
  const lines = linesOf(bytes);
  lines[0].simulationRevision = 0;
  for (const entry of Replay.parse(bytes).entries()) {
    const line = lines[entry.line - 1];
    if (line.hash) line.hash = [...line.hash].reverse().join('');
    const stored = snapshotIn(entry);
    if (!stored) continue;
    const snapshot = encodeSnapshot({ ...decodeSnapshot(stored), revision: 0 });
    line[entry.kind === 'tick' ? 'keyframe' : 'snapshot'] = Buffer.from(snapshot).toString('base64');
  }
  edit?.(lines);
  writeFileSync(join(folder, name), textOf(lines));
}

const GAME = `{
  name: 'count',
  version: VERSION,
  input: { add: { min: 0, max: 9 } },
  setup: () => ({ sum: 0 }),
  update(world, state, [{ add }]) {
    state.sum += add * VERSION;
    world.setGravity([0, add, 0]);
  },
}`;
const gameOf = (version: number) => new Function(`return ${GAME.replaceAll('VERSION', String(version))}`)();

test('a built-in scene is run again from its inputs', () => {
  cairn('record yard --ticks 30 --players 2 --keyframes 10 --out today.cairn');
  saveAsOld('old.cairn', read('today.cairn'));
  expect(cairn('verify old.cairn').status).toBe(3);
  const { status, stdout } = cairn('migrate old.cairn --out new.cairn --keyframes 10 --json');
  expect([status, JSON.parse(stdout)]).toMatchObject([0, { game: 'yard', from: 0, ticks: 30 }]);
  expect(linesOf(read('new.cairn'))).toEqual(linesOf(read('today.cairn')));
  expect(cairn('diff old.cairn new.cairn')).toMatchObject({ status: 3, stdout: expect.stringContaining('agree') });
});

test("a user's game keeps the inputs that lasted, under a new version too; without it the calls are run", () => {
  const sim = new Simulation(gameOf(1));
  const recorder = new Recorder(sim);
  for (const add of [1, 2, 3]) {
    const confirmed = sim.checkpoint();
    sim.step([{ add: 9 }]);
    sim.restore(confirmed);
    sim.step([{ add }]);
  }
  saveAsOld('count.cairn', recorder.toBytes());
  writeFileSync(join(folder, 'game.mjs'), `export default ${GAME.replaceAll('VERSION', '2')};`);
  expect(cairn('migrate count.cairn --game game.mjs --out v2.cairn').stdout).toContain('Left out 3 ticks');
  const migrated = readReplay(join(folder, 'v2.cairn'));
  expect([migrated.verify({ game: gameOf(2) }).ok, migrated.restores]).toEqual([true, 0]);
  expect(migrated.seek(3, { game: gameOf(2) }).state).toEqual({ sum: 12 });

  expect(cairn('migrate count.cairn --out bare.cairn').stdout).toContain('add --game');
  expect(readReplay(join(folder, 'bare.cairn')).seek(3).gravity.y).toBe(3);
  expect(cairn('migrate count.cairn --game yard --out yard.cairn').stderr).toContain('not of "yard"');
});

test('a restore of a state from elsewhere is kept, with the calls after the last step', () => {
  const world = new World();
  const recorder = new Recorder(world);
  world.step();
  world.restore(new World({ gravity: [7, 0, 0] }).snapshot());
  world.step();
  world.createBody({ type: 'static' });
  saveAsOld('loaded.cairn', recorder.toBytes());
  expect(cairn('migrate loaded.cairn --out reloaded.cairn').status).toBe(0);
  const migrated = readReplay(join(folder, 'reloaded.cairn'));
  expect([migrated.verify().ok, migrated.restores, migrated.hash]).toEqual([true, 1, world.hash()]);
});

test('a failure costs no file, and leaves none', () => {
  const world = new World();
  const recorder = new Recorder(world);
  world.step();
  saveAsOld('bad.cairn', recorder.toBytes(), (lines) => lines[1].commands.push({ op: 'removeBody', body: 9 }));
  writeFileSync(join(folder, 'precious'), 'precious');
  const before = [readdirSync(folder), read('bad.cairn'), read('precious')];
  for (const [line, cause] of [
    ['--out precious', '--force'],
    ['--out precious --force', 'Cannot migrate tick 1 (line 2)'],
    ['--out ./bad.cairn --force', 'Name a new file'],
  ]) {
    expect(cairn(`migrate bad.cairn ${line}`)).toMatchObject({ status: 2, stderr: expect.stringContaining(cause) });
  }
  expect([readdirSync(folder), read('bad.cairn'), read('precious')]).toEqual(before);
});
