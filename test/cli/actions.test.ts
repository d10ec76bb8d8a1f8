// @module-tag slow
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Recorder, Simulation } from 'cairn-physics';
import { beforeAll, expect, test } from 'vitest';
import { scratchFolder } from '../node/scratch.js';
import { linesOf } from '../replay/support.js';
import { cairnIn } from './run.js';

const folder = scratchFolder();
const cairn = cairnIn(folder);
const jsonOf = (line: string) => JSON.parse(cairn(`${line} --json`).stdout);
const linesIn = (name: string) => linesOf(readFileSync(join(folder, name)));

const RULES = { name: 'chat', actions: { say: { text: { maxLength: 30 } }, wave: {} } };
const moduleOf = (body: string) => `export default {
  ...${JSON.stringify(RULES)},
  setup: () => ({ said: 0 }),
  update(world, state, inputs, { actions, connected }) { ${body} },
}`;

function writeChat(name: string, text: string | undefined, hasRollback = false): void {
  const update = (_world, state, _inputs, { actions }) =>
    void Object.assign(state, { said: state.said + actions.length });
  const sim = new Simulation({ ...RULES, setup: () => ({ said: 0 }), update });
  const recorder = new Recorder(sim);
  sim.step([{}], [{ player: 0, type: 'wave' }]);
  if (hasRollback) {
    const saved = sim.checkpoint();
    sim.step();
    sim.restore(saved);
  }
  sim.step([{}], text === undefined ? [] : [{ player: 0, type: 'say', text }]);
  writeFileSync(join(folder, name), recorder.toBytes());
}

beforeAll(() => {
  writeFileSync(join(folder, 'game.mjs'), moduleOf('state.said += actions.length;'));
  writeChat('a.cairn', 'hello');
  writeChat('b.cairn', '\u001b[2J\u009b\u202ebye');
  writeChat('silent.cairn', undefined);
  writeChat('rolled.cairn', 'hello', true);
});

test.each(['', ' --no-calls'])('record%s has actions and absences, which verify, info and migrate keep', (flag) => {
  cairn(`record game.mjs --ticks 600 --players 2 --out bots.cairn --force${flag}`);
  const lines = linesIn('bots.cairn');
  const count = (type: string) =>
    lines.flatMap(({ actions = [] }) => actions).filter((one) => one.type === type).length;
  expect(Math.min(count('say'), count('wave'))).toBeGreaterThan(0);
  if (!flag) expect(lines.flatMap(({ inputs = [] }) => inputs)).toContain(null);
  expect(cairn('verify bots.cairn --game game.mjs --from-setup').status).toBe(0);
  expect(cairn('info bots.cairn').stdout).toContain(`say (${count('say')}), wave (${count('wave')})`);
  cairn('migrate bots.cairn --game game.mjs --out new.cairn --force');
  expect(linesIn('new.cairn')).toEqual(lines);
});

test('diff shows the action that differs, with its text made harmless', () => {
  const { status, stdout } = cairn('diff a.cairn b.cairn --game game.mjs');
  expect([status, stdout]).toEqual([1, expect.stringContaining("first differ at tick 2, in the players' actions.")]);
  expect(stdout).toMatch(/actions\[0\]\.text +"hello" +"\\u001b\[2J\\u009b\\u202ebye"/);
  expect(stdout).not.toContain('does not give its logged hash');
  expect(jsonOf('diff a.cairn silent.cairn').differences).toMatchObject([{ path: 'actions[0]', a: { text: 'hello' } }]);
  expect(jsonOf('diff a.cairn rolled.cairn').status).toBe('same');
});

test.each(['!connected[0]', 'actions.length > 0'])('synctest fails a Math.random when %s', (condition) => {
  writeFileSync(join(folder, 'random.mjs'), moduleOf(`if (${condition}) Math.random();`));
  expect(cairn('synctest random.mjs')).toMatchObject({ status: 1, stdout: expect.stringContaining('Math.random') });
});
