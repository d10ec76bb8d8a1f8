// @module-tag slow
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { scratchFolder } from '../node/scratch.js';
import { linesOf } from '../replay/support.js';
import { cairnIn } from './run.js';

const folder = scratchFolder();
const cairn = cairnIn(folder);
const jsonOf = (line: string) => JSON.parse(cairn(`${line} --json`).stdout);

const GAME = `export default {
  name: 'nudge',
  input: { lean: 'axis' },
  setup: (world) => ({ ball: world.createBody({ shape: { type: 'sphere', radius: 1 }, mass: 1 }).id, sum: 0 }),
  update(world, state, [{ lean }]) {
    world.getBody(state.ball).applyImpulse([lean, 0, 0]);
    state.sum += lean;
  },
}`;

beforeAll(() => {
  writeFileSync(join(folder, 'game.mjs'), GAME);
  cairn('record game.mjs --ticks 30 --out whole.cairn');
  cairn('record game.mjs --ticks 30 --no-calls --out small.cairn');
  cairn('record game.mjs --ticks 30 --no-calls --seed other --out other.cairn');
});

test('info says that it has no calls, and verify and migrate that it needs its game', () => {
  expect([jsonOf('info whole.cairn').calls, jsonOf('info small.cairn').calls]).toEqual([true, false]);
  expect(cairn('verify small.cairn --game game.mjs --from-setup').status).toBe(0);
  for (const line of ['verify small.cairn', 'migrate small.cairn --out none.cairn']) {
    const { status, stdout, stderr } = cairn(line);
    expect([status, stdout + stderr]).toEqual([2, expect.stringContaining('needs its game')]);
  }
});

test('migrate keeps it small', () => {
  expect(cairn('migrate small.cairn --game game.mjs --out new.cairn').status).toBe(0);
  const [before, after] = ['small', 'new'].map((name) => linesOf(readFileSync(join(folder, `${name}.cairn`))));
  expect(after).toEqual(before);
});

test('diff finds it the same as the replay with calls, and another than a different match', () => {
  for (const flags of ['', ' --game game.mjs']) {
    expect(jsonOf(`diff whole.cairn small.cairn${flags}`).status).toBe('same');
    expect(jsonOf(`diff small.cairn other.cairn${flags}`)).toMatchObject({ status: 'different', tick: 0 });
  }
});
