import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Recorder, Replay, Simulation, World } from 'cairn-physics';
import { expect, onTestFinished, test } from 'vitest';
import { pictureOf, serveViewer } from '../../scripts/browser.js';
import { SCENES } from '../../src/scenes/index.js';
import { scratchFolder } from '../node/scratch.js';
import { drop, goTo, PATIENCE, textOf, usePages } from './pages.js';
import { BALL, CRATE, edited, GROUND, KICK_TICK, recordCrate, TICKS } from './support.js';

const folder = scratchFolder();
const openPage = await usePages();
const crate = recordCrate();

async function view(files: Record<string, string | Uint8Array>, query = '') {
  for (const [name, contents] of Object.entries(files)) writeFileSync(join(folder, name), contents);
  const served = await serveViewer(...Object.keys(files).map((name) => join(folder, name)));
  onTestFinished(served.stop);
  return openPage(served.url + query);
}

/** The colour in the middle of the stage, from a screenshot. */
async function middleColor(page) {
  const { x, y, width, height } = await page.locator('#stage').boundingBox();
  const png = await page.screenshot({ clip: { x: x + width / 2, y: y + height / 2, width: 1, height: 1 } });
  const [red, green, blue] = await page.evaluate(
    async (bytes) => {
      const context = new OffscreenCanvas(1, 1).getContext('2d');
      context.drawImage(await createImageBitmap(new Blob([Uint8Array.from(bytes)])), 0, 0);
      return [...context.getImageData(0, 0, 1, 1).data];
    },
    [...png],
  );
  return { red, green, blue };
}

test('it plays a replay to its end, and is scrubbed and stepped to the ticks that Replay.seek gives', async () => {
  const page = await view({ 'crate.cairn': crate });
  const expectTick = async (tick: number) => {
    await pictureOf(page, tick);
    await textOf(page, '#hash').toBe(Replay.parse(crate).seek(tick).hash());
    await textOf(page, '#match').toBe('✓ matches the recording');
  };
  await expectTick(TICKS);
  await textOf(page, '#checked').toBe(`All ${TICKS} ticks checked`);

  const { x, y, width } = await page.locator('#slider').boundingBox();
  await page.mouse.move(x + 0.9 * width, y + 20);
  await page.mouse.down();
  await page.mouse.move(x + 0.2 * width, y + 20, { steps: 3 });
  await page.mouse.up();
  await expectTick(0.2 * TICKS);
  for (const [key, tick] of [
    ['ArrowRight', 31],
    ['Shift+ArrowRight', 91],
    ['ArrowLeft', 90],
    ['Home', 0],
    ['End', TICKS],
  ] as const) {
    await page.keyboard.press(key);
    await expectTick(tick);
  }
});

test('a body changes colour as it splits, and a click shows its state, its group and why it split', async () => {
  const page = await view({ 'crate.cairn': crate }, `?tick=${KICK_TICK - 1}`);
  await pictureOf(page, KICK_TICK - 1);
  await textOf(page, '#merged').toBe('2');
  const merged = await middleColor(page);
  expect(merged.blue).toBeGreaterThan(merged.red);
  await goTo(page, KICK_TICK);
  const free = await middleColor(page);
  expect(free.red).toBeGreaterThan(2 * free.blue);

  await page.click('#stage');
  await textOf(page, '#body-name').toBe(`Body ${CRATE}`);
  await textOf(page, '#body-state').toBe('dynamic, simulated');
  // 300 N·s on 100 kg, less a tick of gravity.
  await textOf(page, '#body-velocity').toMatch(/^0.000 {2}2.83\d {2}0.000$/);
  await textOf(page, '#body-split').toMatch(/^load: /);
  await textOf(page, '#body-split-tick').toBe(`tick ${KICK_TICK}`);
  for (const key of ['f', 'c', 'j', 'm', 'ArrowLeft']) await page.keyboard.press(key);
  await textOf(page, '#following').toBe(`Following body ${CRATE}`);
  await textOf(page, '#body-group').toBe('101 kg: one of the 2 children of');
  await textOf(page, '#body-split').toBe('never');
  await page.click('#body-parent');
  await textOf(page, '#body-name').toBe(`Body ${GROUND}`);
});

test('with two replays it jumps to a planted divergence, and shows the fields side by side', async () => {
  const page = await view({ 'a.cairn': crate, 'b.cairn': recordCrate({ 70: { push: 0.5 } }) });
  await textOf(page, '#verdict').toBe("They first differ at tick 70, in the players' inputs, the calls and the world.");
  await pictureOf(page, 70);
  const row = (path: string) => page.locator('#fields tr', { hasText: path }).locator('td');
  await row(`bodies[${BALL}].velocity.x`).first().waitFor();
  const [speedA, speedB] = (await row(`bodies[${BALL}].velocity.x`).allTextContents()).map(Number);
  expect(speedA).toBe(0);
  // Between sliding at 0.5 m/s, and rolling at 5/7 of that.
  expect(speedB).toBeGreaterThan(0.35);
  expect(speedB).toBeLessThan(0.5);
  expect(await row('inputs[0].push').allTextContents()).toEqual(['0', '0.5']);
  await page.keyboard.press('ArrowLeft');
  await textOf(page, '#field-count').toBe('Tick 69: no input, call or field of the world differs.');
  await page.keyboard.press('d');
  await page.getByRole('button', { name: `bodies[${BALL}].velocity.x` }).click();
  await textOf(page, '#body-name').toBe(`Body ${BALL}`);
});

test('a bad file gets a message and replaces nothing, a wrong hash is flagged, and text stays text', async () => {
  const markup = '<img src=x onerror=console.error(1)>';
  const page = await view({ 'notes.cairn': 'hello' });
  await textOf(page, '#message').toMatch(/^notes.cairn: The replay cannot be read: its first line is not the header/);
  await drop(page, markup, edited(crate, 40, { hash: markup }));
  await textOf(page, '#title').toBe(markup);
  await page.click('#mismatch');
  await pictureOf(page, 40);
  await textOf(page, '#match').toBe('✗ differs from the recording');
  await drop(page, markup, '');
  await textOf(page, '#message').toContain(`${markup}: The replay cannot be read: it is empty`);
  await drop(page, 'small.cairn', recordCrate({}, { calls: false }));
  await textOf(page, '#message').toMatch(/^small.cairn: It holds inputs and no calls, so it needs its game.* --game/);
  await goTo(page, 41);
  expect(await page.locator('img').count()).toBe(1);
});

test('the page answers during a seek that would take hours, and another seek takes its place', async () => {
  const page = await view({}, '?scene=yard&tick=100000000');
  await textOf(page, '#activity').toBe('Seeking… 0%');
  await goTo(page, 24);
  await textOf(page, '#activity').toBe('');
});

test('5,000 bodies are drawn in a few calls', async () => {
  const world = new World();
  for (let index = 0; index < 5000; index++) {
    const points = [0, 0, 0, 0.5, 0, 0, 0, 0.5, 0, 0, 0, 0.25 + index / 10_000];
    const shape = index % 10 === 0 ? { type: 'hull', points } : { type: 'box', halfExtents: [0.3, 0.3, 0.3] };
    world.createBody({ shape, position: [index % 100, 0, Math.floor(index / 100)] });
  }
  const page = await view({ 'many.cairn': new Recorder(world).toBytes() });
  await pictureOf(page, 0);
  await textOf(page, '#simulated').toBe('5,000');
  await page.evaluate(() => {
    globalThis.calls = 0;
    const gl = document.querySelector('canvas').getContext('webgl2');
    for (const name of ['drawElements', 'drawElementsInstanced', 'drawArrays']) gl[name] = () => globalThis.calls++;
  });
  await page.keyboard.press('g');
  await expect.poll(() => page.evaluate(() => globalThis.calls), PATIENCE).toBeGreaterThan(0);
  expect(await page.evaluate(() => globalThis.calls)).toBeLessThan(10);
});

test('each built-in scene runs live', async () => {
  const page = await view({}, '?scene=nowhere');
  await textOf(page, '#message').toContain('There is no scene "nowhere". The scenes are');
  await page.getByRole('button', { name: 'platform' }).click();
  await expect.poll(async () => Number(await page.inputValue('#tick')), PATIENCE).toBeGreaterThan(10);
  for (const name of SCENES.keys()) {
    await page.goto(new URL(`?scene=${name}&rocks=10&tick=3`, page.url()).href);
    await pictureOf(page, 3);
    await textOf(page, '#title').toBe(name);
    expect(Number(await page.textContent('#simulated'))).toBeGreaterThan(0);
  }
});

test('actions are listed up to the playhead, and their text stays text', async () => {
  const actions = { say: { text: { maxLength: 99 } } };
  const sim = new Simulation({ name: 'chat', actions, setup: () => ({}), update() {} }, { players: 2 });
  const recorder = new Recorder(sim);
  const said = { 3: '<img src=x onerror=alert(1)>', 7: 'second' };
  for (let tick = 1; tick <= 10; tick++)
    sim.step([{}, {}], said[tick] && [{ player: 1, type: 'say', text: said[tick] }]);
  const page = await view({ 'chat.cairn': recorder.toBytes() }, '?tick=5');
  await textOf(page, '#action-list').toBe(`tick 3Player 1: say text: "${said[3]}"`);
  expect(await page.locator('#action-list img').count()).toBe(0);
  await page.click('#next-action');
  await pictureOf(page, 7);
  await textOf(page, '#action-list').toContain('tick 7Player 1: say text: "second"');
  await page.getByRole('button', { name: 'tick 3' }).click();
  await pictureOf(page, 3);
  await textOf(page, '#action-list').not.toContain('second');
});
