import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { afterAll, expect, test, vi } from 'vitest';
import { CLI, cairnIn, ROOT } from '../cli/run.js';
import { scratchFolder } from '../node/scratch.js';
import { linesOf } from '../replay/support.js';

const folder = scratchFolder();
const children = [];
afterAll(() => {
  for (const child of children) child.kill('SIGKILL');
});

/** Starts Node, and keeps the last line of JSON that it printed. */
function start(...args: string[]) {
  const child = spawn(process.execPath, args, { cwd: ROOT, stdio: ['pipe', 'pipe', 'inherit'] });
  children.push(child);
  const run = { child, last: undefined, exit: once(child, 'exit').then(([code]) => code) };
  createInterface(child.stdout).on('line', (line) => (run.last = JSON.parse(line)));
  return run;
}

const until = (isDone) => vi.waitUntil(isDone, { timeout: 60_000, interval: 20 });
const noticeOf = (run, name, player) => run.last?.notices.findLast((one) => one.name === name && one.player === player);

test('two processes play the quarry through cairn relay, and one is killed and rejoins', async () => {
  const relay = start(CLI, 'relay', '--port', '0', '--json');
  const { url, port } = await until(() => relay.last);
  const play = (name, ...token) =>
    start('--import', 'tsx', 'test/net/quarry-player.ts', url, join(folder, name), ...token);

  const victim = play('victim.cairn');
  await until(() => victim.last);
  const stayer = play('stayer.cairn');
  await until(() => victim.last.confirmedTick > 270);
  victim.child.kill('SIGKILL');
  const left = await until(() => noticeOf(stayer, 'leave', 0));
  await until(() => stayer.last.confirmedTick > left.tick + 30);

  const back = play('back.cairn', victim.last.token);
  const joined = await until(() => noticeOf(back, 'join', 0));
  await until(() => [stayer, back].every(({ last }) => last.confirmedTick > joined.tick + 120));
  expect(noticeOf(stayer, 'join', 0)).toEqual(joined);
  expect(noticeOf(back, 'resync').tick).toBeGreaterThan(left.tick);
  for (const { child, last } of [stayer, back]) {
    expect(last.status).not.toBe('desynced');
    child.stdin.end();
  }
  expect(await Promise.all([stayer.exit, back.exit])).toEqual([0, 0]);

  const cairn = cairnIn(folder);
  expect(cairn('verify stayer.cairn back.cairn --game quarry')).toMatchObject({ status: 0, stderr: '' });
  const [whole, part] = ['stayer.cairn', 'back.cairn'].map((name) =>
    linesOf(readFileSync(join(folder, name)))
      .filter((line) => 'tick' in line && line.tick <= joined.tick + 120)
      // A keyframe's pages, and so its checksum, depend on where its recording began. `verify` has checked their state.
      .map(({ define, keyframe, ...line }) => line),
  );
  expect(part.length).toBeGreaterThan(120);
  expect(whole.slice(-part.length)).toEqual(part);
  const absent = whole.filter(({ inputs }) => inputs[0] === null).map(({ tick }) => tick);
  expect([absent[0], absent.at(-1), absent.length]).toEqual([left.tick, joined.tick - 1, joined.tick - left.tick]);

  expect(cairn(`relay --port ${port}`)).toMatchObject({ status: 2, stderr: expect.stringContaining('in use') });
  relay.child.kill('SIGINT');
  expect(await relay.exit).toBe(0);
});
