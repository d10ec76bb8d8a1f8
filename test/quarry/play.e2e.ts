import { readFileSync } from 'node:fs';
import { math, Replay, Simulation } from 'cairn-physics';
import { WebSocketTransport } from 'cairn-physics/net';
import { afterAll, expect, test } from 'vitest';
import { WebSocket } from 'ws';
import game, { PLAYERS } from '../../examples/quarry/game.js';
import { ROCK } from '../../examples/quarry/machines.js';
import { serve } from '../../scripts/browser.js';
import { PATIENCE, textOf } from '../viewer/pages.js';
import { coverOf, duplicate, leaveAndComeBack, NO_WEBGL, readSession, useTabs } from './tabs.js';

const openTab = await useTabs();
const { url, stop } = await serve('--import', 'tsx', 'examples/quarry/serve.ts', '--no-open');
afterAll(stop);
const start = new Simulation(game, { players: 2 });
const [LOADER, TRUCK, BOTH_TAKEN] = [
  'You drive the loader.',
  'You drive the truck.',
  'You are watching: both machines are taken.',
];

const roleOf = (page) => textOf(page, '#role');
const confirmed = (page) => readSession(page, '[session.confirmedTick, session.confirmedHash]');
const tickOf = (page) => expect.poll(async () => Number(await page.textContent('#tick')), PATIENCE);
const angleOf = (page, arm: string) => readSession(page, `session.confirmedState.angles.${arm}`);
const xOf = (page, machine: number) =>
  readSession(
    page,
    `session.simulation.world.getBody(session.simulation.state.machines[${machine}].chassis).position.x`,
  );

async function join(room: string, role: string, viewport?) {
  const page = await openTab(`${url}?room=${encodeURIComponent(room)}`, viewport);
  await roleOf(page).toBe(role);
  return page;
}

async function playOn(page, ticks: number) {
  const [tick] = await confirmed(page);
  await tickOf(page).toBeGreaterThan(tick + ticks);
}

/** Leaves a mark on the match: the angle at which the arm stays. */
async function raise(page, arm: string): Promise<number> {
  await page.keyboard.down('ArrowUp');
  await expect.poll(() => angleOf(page, arm), PATIENCE).toBeGreaterThan(0);
  await page.keyboard.up('ArrowUp');
  for (let before = 0; ; await playOn(page, 10)) {
    const angle = await angleOf(page, arm);
    if (angle === before) return angle;
    before = angle;
  }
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

test('one plays alone, a second joins, and both come to the same confirmed hashes through rollbacks', async () => {
  const loader = await join('two', LOADER);
  await loader.locator('#vacancy').waitFor();
  const truck = await join('two', TRUCK);
  const pages = [loader, truck];
  await loader.locator('#vacancy').waitFor({ state: 'hidden' });
  for (const page of pages) await page.click('summary');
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
      await tickOf(other).toBeGreaterThan(tick);
      const replay = await savedReplay(other);
      expect(replay.verify({ game })).toMatchObject({ ok: true, cutShort: false });
      simulation = seekUnlessMissed(replay, tick);
      if (simulation) expect(simulation.hash()).toBe(hash);
    }
  }

  // The hash on screen is held, and is the world's at the tick that is named beside it.
  const shown = (page) =>
    page.evaluate(() => ['landmark', 'hash'].map((id) => document.getElementById(id).textContent));
  let [tick, hash] = await shown(loader);
  while (String(await shown(truck)) !== String([tick, hash])) [tick, hash] = await shown(loader);
  expect(tick % 600).toBe(0);
  expect(hash).toMatch(/^[0-9a-f]{16}$/);
  const expected =
    tick === '0'
      ? new Simulation(game, { seed: 'two', players: PLAYERS })
      : seekUnlessMissed(await savedReplay(loader), Number(tick));
  if (expected) expect(hash).toBe(expected.world.hash());

  // A hidden tab gets no frames, but stays in the match for longer than the timeout of 180 ticks.
  await truck.evaluate(() => {
    globalThis.requestAnimationFrame = () => 0;
  });
  await playOn(loader, 200);
  await expect.poll(() => readSession(loader, 'session.confirmedState.seats[1].away'), PATIENCE).toBe(0);
});

test('a lone player keeps the match and the machine through a reload, and through the back/forward cache', async () => {
  const page = await join('<b>alone</b> & ü', LOADER);
  // The key that raises the boom is still down when the player takes the truck.
  await page.keyboard.down('ArrowUp');
  await expect.poll(() => angleOf(page, 'boom'), PATIENCE).toBeGreaterThan(0);
  await page.keyboard.press('x');
  await roleOf(page).toBe(TRUCK);
  await page.keyboard.down('ArrowUp');
  await playOn(page, 30);
  expect(await angleOf(page, 'bed')).toBe(0);
  await page.keyboard.up('ArrowUp');

  const boom = await angleOf(page, 'boom');
  for (const interrupt of [() => page.reload(), () => leaveAndComeBack(page)]) {
    await interrupt();
    await roleOf(page).toBe(TRUCK);
    expect(await angleOf(page, 'boom')).toBe(boom);
  }
  await raise(page, 'bed');
});

test('duplicated tabs take the truck and watch, reloads disturb nobody, and the watcher takes what comes free', async () => {
  const loader = await join('three', LOADER);
  const truck = await duplicate(loader);
  await roleOf(truck).toBe(TRUCK);
  const watcher = await duplicate(loader);
  await roleOf(watcher).toBe(BOTH_TAKEN);
  await roleOf(loader).toBe(LOADER);

  // X is pressed while nothing is free, and the keys are held all the while that the truck has no driver.
  for (const page of [loader, watcher]) {
    await page.keyboard.press('x');
    for (const key of ['s', 'ArrowUp']) await page.keyboard.down(key);
  }
  await playOn(loader, 30);
  const parkedAt = await xOf(loader, 1);
  await truck.reload();
  await roleOf(truck).toBe(TRUCK);
  expect(await xOf(loader, 0)).toBeLessThan(-0.1);
  expect(await xOf(loader, 1)).toBeCloseTo(parkedAt, 1);
  expect(await angleOf(loader, 'bed')).toBe(0);

  await watcher.evaluate(() => {
    const role = document.querySelector('#role');
    globalThis.told = [];
    new MutationObserver(() => globalThis.told.push(role.textContent)).observe(role, { childList: true });
  });
  await truck.close();
  await roleOf(watcher).toBe('You are watching. The truck is free.');
  expect(await watcher.evaluate('told')).toContain('You are watching. The truck waits a moment for its driver.');
  await watcher.keyboard.press('x');
  await roleOf(watcher).toBe(TRUCK);
  await playOn(watcher, 30);
  expect(await angleOf(watcher, 'bed')).toBe(0);
  await watcher.keyboard.up('ArrowUp');
  const bed = await raise(watcher, 'bed');

  // The last one there is a watcher, who reloads.
  const last = await join('three', BOTH_TAKEN);
  for (const page of [loader, watcher]) await page.close();
  await roleOf(last).toBe('You are watching. The loader is free.');
  await last.reload();
  await roleOf(last).toBe(LOADER);
  expect(await angleOf(last, 'bed')).toBe(bed);
});

test('a small window shows the game, the arrows leave the slider alone, and one rock is a rock', async () => {
  const page = await join('small', LOADER, { width: 640, height: 400 });
  await page.locator('#vacancy').waitFor();
  const panels = 'header > *, footer > *';
  expect(await coverOf(page, panels)).toMatchObject({ isMiddleClear: true, isAllInside: true, overlaps: 0 });
  expect((await coverOf(page, panels)).share).toBeLessThan(0.2);
  await page.click('summary');
  expect(await coverOf(page, panels)).toMatchObject({ isMiddleClear: true, isAllInside: true, overlaps: 0 });

  await page.focus('#delay');
  await raise(page, 'boom');
  await page.keyboard.press('ArrowRight');
  expect(await page.inputValue('#delay')).toBe('0');
  await page.keyboard.press('PageUp');
  await textOf(page, '#added').toMatch(/^[1-9]0 ms$/);

  await textOf(page, '#score').toBe('0 rocks delivered');
  for (const [score, text] of [
    [1, '1 rock delivered'],
    [2, '2 rocks delivered'],
  ]) {
    const value = `{ ...session.confirmedState, score: ${score} }`;
    await readSession(
      page,
      `void Object.defineProperty(session, 'confirmedState', { value: ${value}, configurable: true })`,
    );
    await textOf(page, '#score').toBe(text);
  }
});

test('a bad name, a full room, a full server and no WebGL each get a plain message', async () => {
  const page = await openTab(`${url}?room=${'x'.repeat(101)}`);
  const message = () => textOf(page, '[role=alert]');
  await message().toMatch(/^That room’s name is too long/);

  const relayUrl = await page.evaluate('RELAY_URL');
  const visit = (room: string) => WebSocketTransport.join(() => new WebSocket(relayUrl), { room });
  const visitors = await Promise.all(Array.from({ length: PLAYERS }, () => visit('full')));
  await page.goto(`${url}?room=full`);
  await message().toMatch(/^This room is full/);

  // Earlier tests have left rooms, which may be freed at any time.
  const isRefused = async () => {
    const rooms = await Promise.allSettled(Array.from({ length: 16 }, (_, room) => visit(`${room}`)));
    for (const room of rooms) if (room.status === 'fulfilled') visitors.push(room.value);
    await page.goto(`${url}?room=${visitors.length}th`);
    await page.locator('[role=alert], body.loader').waitFor();
    return page.locator('[role=alert]').isVisible();
  };
  await expect.poll(isRefused, PATIENCE).toBe(true);
  await message().toMatch(/^The room cannot be joined.*no room to spare/);
  for (const visitor of visitors) visitor.close();

  await page.addInitScript(NO_WEBGL);
  await page.goto(url);
  await message().toMatch(/^This game needs WebGL 2/);
});
