import { readFileSync } from 'node:fs';
import { math, Replay, Simulation } from 'cairn-physics';
import { expect, onTestFinished, test } from 'vitest';
import game from '../../examples/quarry/game.js';
import { ROCK } from '../../examples/quarry/machines.js';
import { serve } from '../../scripts/browser.js';
import { PATIENCE, textOf, usePages } from '../viewer/pages.js';

const openPage = await usePages();
const start = new Simulation(game, { players: 2 });

const numberIn = (page, selector: string) =>
  expect.poll(async () => Number(await page.textContent(selector)), PATIENCE);
const confirmed = (page): Promise<[number, string]> =>
  page.evaluate(() => [
    Number(document.querySelector('#tick').textContent),
    document.querySelector('#hash').textContent,
  ]);

/** Once the first frames are drawn, drawing stops: without a GPU it would take the time that the two games need. */
async function join(url: string) {
  const page = await openPage(url, { width: 480, height: 270 });
  await textOf(page, '#hash').toMatch(/^[0-9a-f]{16}$/);
  await page.evaluate(() => {
    const gl = document.querySelector('canvas').getContext('webgl2');
    gl.clear = gl.drawElementsInstanced = gl.drawArraysInstanced = () => {};
  });
  return page;
}

async function playOn(page, ticks: number) {
  const [tick] = await confirmed(page);
  await numberIn(page, '#tick').toBeGreaterThan(tick + ticks);
}

async function savedReplay(page) {
  const [download] = await Promise.all([page.waitForEvent('download'), page.click('#save')]);
  return Replay.parse(readFileSync(await download.path()));
}

/** On a slow machine a player may be dropped, and come back by a snapshot that skips some ticks. */
function seekUnlessMissed(replay: Replay, tick: number): Simulation | undefined {
  try {
    return replay.seek(tick, { game });
  } catch (error) {
    if (error.code !== 'out-of-range') throw error;
  }
}

test('one plays alone, a second joins, and both come to the same confirmed hashes through rollbacks', async () => {
  const { url, stop } = await serve('--import', 'tsx', 'examples/quarry/serve.ts', '--no-open');
  onTestFinished(stop);
  const loader = await join(url);
  await textOf(loader, '#status').toBe('running');
  await loader.keyboard.press('x');
  await loader.locator('body.truck.alone').waitFor();

  const truck = await join(url);
  const pages = [loader, truck];
  await loader.locator('body.loader:not(.alone)').waitFor();
  await truck.locator('body.truck:not(.alone)').waitFor();
  for (const page of pages) await page.fill('#delay', '100');
  for (const page of pages) await page.keyboard.down('w');
  // Each change of keys is one that the other cannot have predicted.
  const rollbacks = () => Promise.all(pages.map(async (page) => Number(await page.textContent('#rollbacks'))));
  const before = await rollbacks();
  for (let turn = 0; turn < 2 || (await rollbacks()).some((count, player) => count === before[player]); turn++) {
    for (const page of pages) await page.keyboard[turn % 2 === 0 ? 'down' : 'up']('ArrowUp');
    await playOn(loader, 30);
  }

  const isDriven = ({ state, world }) =>
    state.machines.every(
      ({ chassis }) => world.getBody(chassis).position.x > start.world.getBody(chassis).position.x + 1,
    );
  for (const [page, other] of [pages, [truck, loader]]) {
    let simulation: Simulation | undefined;
    while (!simulation || !isDriven(simulation)) {
      const [tick, hash] = await confirmed(page);
      await numberIn(other, '#tick').toBeGreaterThan(tick);
      const replay = await savedReplay(other);
      expect(replay.verify({ game })).toMatchObject({ ok: true, cutShort: false });
      simulation = seekUnlessMissed(replay, tick);
      if (simulation) expect(simulation.hash()).toBe(hash);
    }
  }

  // A hidden tab gets no frames, but stays in the match for longer than the timeout of 180 ticks.
  await truck.evaluate(() => {
    globalThis.requestAnimationFrame = () => 0;
  });
  await playOn(loader, 200);
  await loader.locator('body.loader:not(.alone)').waitFor();
});

test('the game can be won: the loader fills the truck, which tips on the pad', () => {
  const simulation = new Simulation(game, { players: 2 });
  const [loader, truck] = simulation.state.machines.map(({ chassis }) => simulation.world.getBody(chassis));
  const hold = (inputs, ticks: number, isDone = () => false) => {
    for (let tick = 0; tick < ticks && !isDone(); tick++) simulation.step([inputs.loader ?? {}, inputs.truck ?? {}]);
  };
  hold({}, 120);
  hold({ loader: { throttle: 1 } }, 150);
  hold({ loader: { throttle: 1, tilt: 1 } }, 45);
  hold({ loader: { lift: 1 } }, 60);
  hold({ loader: { throttle: -0.5, lift: 1 } }, 600, () => loader.position.x < 1.5);
  hold({ loader: { throttle: -0.5, steer: 1 } }, 600, () => math.rotate(loader.rotation, [1, 0, 0]).x < 0.1);
  hold({ loader: { throttle: 0.5 } }, 600, () => loader.position.z < -3);
  const gap = () => loader.position.x - truck.position.x;
  hold({ truck: { throttle: 0.3 * Math.sign(gap()) } }, 600, () => Math.abs(gap()) < 0.2);
  hold({ loader: { throttle: 0.25 } }, 600, () => loader.position.z < -4.4);
  hold({ loader: { tilt: -1 } }, 200);
  hold({ loader: { throttle: -1 } }, 60);
  expect(simulation.state.score).toBe(0);
  hold({ truck: { throttle: 1 } }, 900, () => truck.position.x > 25);
  const carried = simulation.world.bodies().filter(({ tag, position }) => tag === ROCK && position.x > 18);
  expect(carried.length).toBeGreaterThan(3);
  hold({ truck: { lift: 1 } }, 330);
  hold({ truck: { throttle: 0.5 } }, 90);
  // Each rock counts once, and then goes back to the bay.
  hold({}, 1200);
  const returned = carried.filter(({ position }) => position.x < 12);
  expect(returned.length).toBeGreaterThan(carried.length / 2);
  expect(simulation.state).toMatchObject({ score: returned.length, delivered: [] });
});
