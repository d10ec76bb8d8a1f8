// Replays of revision 1 in the page. What it must show was written down by release 0.1.0, in the fixtures.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { SIMULATION_REVISION } from 'cairn-physics';
import { expect, onTestFinished, test } from 'vitest';
import { pictureOf, serveViewer } from '../../scripts/browser.js';
import { ROOT } from '../cli/run.js';
import { scratchFolder } from '../node/scratch.js';
import { drop, goTo, textOf, usePages } from './pages.js';
import { edited, recordCrate, TICKS } from './support.js';

const FIXTURES = `${ROOT}test/fixtures`;
const YARD = `${FIXTURES}/revision-1/yard.cairn`;
const unzip = (path: string) => gunzipSync(readFileSync(path)).toString();
const recorded = JSON.parse(unzip(`${FIXTURES}/revision-1/poses.json.gz`)).yard;
const yard = unzip(YARD);
const folder = scratchFolder();
const openPage = await usePages();

async function view(...args: string[]) {
  const served = await serveViewer(...args);
  onTestFinished(served.stop);
  return openPage(served.url);
}

/** Keeps the frames that the next workers send, and counts their requests for a sealed engine. */
async function watch(page) {
  const seen = { sealed: 0 };
  page.on('request', (request) => request.url().includes('/revision-') && seen.sealed++);
  await page.evaluate(() => {
    globalThis.sentPoses = new Map();
    globalThis.Worker = class extends Worker {
      constructor(url, options) {
        super(url, options);
        this.addEventListener('message', ({ data }) => {
          for (const { index, poses } of data.progress?.frames ?? []) globalThis.sentPoses.set(index, poses);
        });
      }
    };
  });
  return seen;
}

async function expectYard(page) {
  const { tick, ticks, ids, poses } = recorded;
  await textOf(page, '#checked').toBe(`All ${ticks} ticks checked`);
  await goTo(page, tick);
  await textOf(page, '#hash').toBe(JSON.parse(yard.split('\n')[tick]).hash);
  await textOf(page, '#match').toBe('✓ matches the recording');
  expect(await page.evaluate((at) => [...globalThis.sentPoses.get(at)], tick)).toEqual(poses);
  expect(poses).toHaveLength(7 * ids.length);
  expect(await page.isVisible('#notice')).toBe(false);
}

test('a dropped replay of revision 1 shows the recorded match, on an engine that is fetched only for it', async () => {
  expect(SIMULATION_REVISION).toBeGreaterThan(1);
  const page = await view();
  const seen = await watch(page);
  await drop(page, 'new.cairn', recordCrate());
  await textOf(page, '#checked').toBe(`All ${TICKS} ticks checked`);
  expect(seen.sealed).toBe(0);
  await drop(page, 'yard.cairn', readFileSync(YARD));
  await expectYard(page);
  expect(seen.sealed).toBe(1);
});

test('with --game and a scene, its inputs give the recorded match, though its logged calls are spoilt', async () => {
  const page = await view('--game', 'yard');
  await watch(page);
  await drop(page, 'yard.cairn', edited(yard, 5, { commands: [{ op: 'explode' }] }));
  await expectYard(page);
});

test("with --game and a module, the game runs on the replay's engine, through restores", async () => {
  const game = join(folder, 'game.ts');
  const source = JSON.stringify(`${FIXTURES}/format-1/game.js`);
  const floating =
    'update(world, ...rest) { game.update(world, ...rest); if (world.tick === 19) world.setGravity([0, 0, 0]); }';
  writeFileSync(game, `import game from ${source}; export default { ...game, ${floating} };`);
  const replay = `${FIXTURES}/format-1/game.cairn`;
  await textOf(await view(replay, '--game', `${FIXTURES}/format-1/game.js`), '#checked').toBe('All 32 ticks checked');
  await textOf(await view(replay, '--game', game), '#mismatch').toBe('Diverges at tick 20');
});

test('two replays of revision 1 are compared on its engine', async () => {
  const other = join(folder, 'other.cairn');
  const { commands = [] } = JSON.parse(yard.split('\n')[70]);
  writeFileSync(other, edited(yard, 70, { commands: [...commands, { op: 'setGravity', value: [0, -1, 0] }] }));
  const page = await view(YARD, other);
  await textOf(page, '#verdict').toBe('They first differ at tick 70, in the calls.');
  await pictureOf(page, 70);
  await textOf(page, '#match').toBe('✓ matches the recording');
  await page.locator('#fields tr', { hasText: 'world.gravity.y' }).waitFor();
});
